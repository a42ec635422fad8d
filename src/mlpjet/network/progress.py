"""Progress of a fit, on standard error."""

import sys
import time

_BAR_WIDTH = 24


class ProgressBar:
    """Call it with the share done and the loss. A terminal gets one line redrawn, a log a few lines."""

    def __init__(self, label: str = "Training") -> None:
        self._label, self._began = label, time.perf_counter()
        self._redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._next_at, self._last = 0.0, (0.0, float("nan"))

    def __call__(self, done: float, loss: float) -> None:
        self._last, spent = (done, loss), time.perf_counter() - self._began
        if spent >= self._next_at and done > 0:
            self._next_at = spent + (0.1 if self._redraws else min(max(1.0, spent / 4), 30.0))
            self._show(
                done, f"{_duration(spent * (1 - done) / done)} left", end="" if self._redraws else "\n"
            )

    def close(self) -> None:
        if self._last[0] > 0:
            self._show(1.0, f"took {_duration(time.perf_counter() - self._began)}", end="\n")

    def _show(self, done: float, timing: str, end: str) -> None:
        bar = ("#" * round(done * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
        line = f"{self._label} [{bar}] {done:4.0%}  loss {self._last[1]:<9.4g} {timing:<16}"
        print(f"\r{line}" if self._redraws else line.rstrip(), end=end, file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.1f} min"
