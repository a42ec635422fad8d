"""The result of a comparison: a list that prints as a table."""

from typing import TypedDict

OURS = "mlpjet"


class Entry(TypedDict):
    model: str
    score: float | None  # the mean over the folds, higher being better; None if the method failed
    spread: float | None  # the standard deviation over the folds
    seconds: float | None  # of one fit, with its preprocessing
    metric: str  # "accuracy" or "r2"
    scores: list[float]  # by fold
    rows: int  # trained on: in the first fold, or the fewest that the time limit left
    limited: bool  # whether the time limit applied
    note: str


class Ranking(list[Entry]):
    """A dict for each method, the best first."""

    heading = ""

    def __str__(self) -> str:
        is_share = all(entry["metric"] == "accuracy" for entry in self)

        def shown(value: float | None) -> str:
            return "-" if value is None else f"{value:.2%}" if is_share else f"{value:.4f}"

        width = max((len(entry["model"]) for entry in self), default=0)
        cells = [("", "Method", "Accuracy" if is_share else "R2", "Spread", "Fit time", "")]
        for entry in self:
            rank = 1 + sum(_is_ahead(other, entry) for other in self)
            seconds = "-" if entry["seconds"] is None else f"{entry['seconds']:.3f} s"
            scores = shown(entry["score"]), shown(entry["spread"])
            cells.append((str(rank), entry["model"], *scores, seconds, entry["note"]))
        lines = [f"{a:>2}  {b:<{width}}  {c:>8}  {d:>7}  {e:>9}  {f}".rstrip() for a, b, c, d, e, f in cells]
        return "\n".join([self.heading, "", *lines, "", self._verdict()]).strip("\n")

    __repr__ = __str__

    def _verdict(self) -> str:
        scored = [entry for entry in self if entry["score"] is not None]
        ours = next((entry for entry in scored if entry["model"] == OURS), None)
        rival = next((entry for entry in scored if entry["model"] != OURS), None)
        if ours is None or rival is None:
            return ""
        lead = (ours["score"] or 0) - (rival["score"] or 0)
        if abs(lead) <= max(ours["spread"] or 0, rival["spread"] or 0):
            return f"{OURS} and the best other method, {rival['model']}, differ by no more than the spread."
        side = "ahead of" if lead > 0 else "behind"
        return f"{OURS} is {side} the best other method, {rival['model']}, by more than the spread."


def _is_ahead(one: Entry, other: Entry) -> bool:
    return one["score"] is not None and (other["score"] is None or one["score"] > other["score"] + 1e-12)
