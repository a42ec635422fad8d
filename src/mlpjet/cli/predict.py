"""`mlpjet predict`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mlpjet.cli import options
from mlpjet.cli.options import IMAGES, TABLES, refuse
from mlpjet.cli.outputs import check_output
from mlpjet.cli.running import load_model
from mlpjet.cli.terminal import counted, note

_MOST_SEEN = 400


def predict(
    model_path: options.ModelPath,
    data: Annotated[list[str], options.data_argument("Tables (- is standard input), pictures or folders.")],
    output: Annotated[
        str, options.output_option("FILE", "A .csv, .tsv, .jsonl or .parquet file; - is standard output.")
    ] = "-",
    probabilities: Annotated[
        bool, Option("--probabilities", "--proba", help="Add the probability of each class.")
    ] = False,
    interval: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            help="Add bounds that hold this share of true values, such as 0.9.",
            rich_help_panel=TABLES,
        ),
    ] = None,
    keep: Annotated[
        options.Columns, options.column_option("--keep", "Copy this column to the output. Repeatable.")
    ] = None,
    ignore: options.Ignore = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    seen: Annotated[
        str | None,
        Option(metavar="PNG", help="Write the images as the network saw them.", rich_help_panel=IMAGES),
    ] = None,
) -> None:
    """Write a prediction for each row or image, in the order of the input."""
    for path in filter(None, (None if output == "-" else output, seen)):
        check_output(path, [model_path, *data])
    if seen and Path(seen).resolve() == Path(output).resolve():
        raise ValueError(f"--seen and --output need a file each, but both name {seen}.")
    model = load_model(model_path)
    import numpy as np
    import polars as pl

    from mlpjet.cli.examples import TableOptions, examples_in_parts
    from mlpjet.cli.models import is_for_images
    from mlpjet.columns.messages import renumbering
    from mlpjet.files.tables import write_parts
    from mlpjet.images import write_contact_sheet

    if not is_for_images(model):
        refuse({"--seen": seen}, "here: it needs an image model")
    if not hasattr(model, "predict_interval"):
        refuse({"--interval": interval}, "here: it needs a regression model trained on a table")
    heights, given = [], TableOptions(None, ignore, keep, encoding, sheet)

    def frames() -> Iterator[pl.DataFrame]:
        """Small inputs wait for each other, so that a fault in any of them leaves nothing half printed."""
        waiting, prepared = [], []
        for examples in (part for each in _batches(data) for part in examples_in_parts(model, each, given)):
            with renumbering(examples.rows):
                answers = _answer_columns(model, examples.inputs, probabilities, interval)
            waiting.append(pl.DataFrame(_apart(examples.beside, answers) | answers))
            heights.append(waiting[-1].height)
            if seen:
                prepared.append(model.prepare(examples.inputs[:_MOST_SEEN]))
            if examples.rows:
                yield pl.concat(waiting, how="diagonal_relaxed")
                waiting = []
        if seen:
            count = write_contact_sheet(np.concatenate(prepared), model.form_, seen, _MOST_SEEN)
            note(f"Wrote what the network saw of {counted(count, 'image')} to {seen}")
        if waiting:
            yield pl.concat(waiting, how="diagonal_relaxed")

    write_parts(frames(), output)
    if output != "-":
        note(f"Wrote {counted(sum(heights), 'prediction')} to {output}")


def _batches(data: list[str]) -> Iterator[list[str]]:
    """Each source alone, except that neighbouring pictures are read together."""
    from mlpjet.files.picture_folders import is_picture_name

    for are_pictures, group in groupby(data, lambda name: is_picture_name(name) and Path(name).is_file()):
        sources = list(group)
        yield from [sources] if are_pictures else ([source] for source in sources)


def _answer_columns(model: Any, inputs: Any, probabilities: bool, coverage: float | None) -> dict[str, Any]:
    from mlpjet.cli.models import answers_of

    answers = answers_of(model, inputs, probabilities)
    columns: dict[str, Any] = {}
    if coverage is not None:
        bounds = model.predict_interval(inputs, coverage).reshape(-1, len(answers), 2)
    for place, answer in enumerate(answers):
        suffix = f"_{answer.target}" if len(answers) > 1 else ""
        predictions = answer.predictions
        own = {f"prediction{suffix}": predictions.tolist() if predictions.dtype == object else predictions}
        if probabilities:
            if answer.classes is None or answer.probabilities is None:
                raise ValueError("--probabilities does not apply here: this model gives no probabilities.")
            names = (f"probability{suffix}_{label}" for label in answer.classes)
            own |= dict(zip(names, answer.probabilities.T, strict=True))
        if coverage is not None:
            own |= {f"lower{suffix}": bounds[:, place, 0], f"upper{suffix}": bounds[:, place, 1]}
        columns |= _apart(own, columns, "_2")
    return columns


def _apart(columns: dict[str, Any], taken: dict[str, Any], mark: str = "_input") -> dict[str, Any]:
    """The columns, with `mark` added to any name that is taken, so that none replaces another."""
    renamed: dict[str, Any] = {}
    for name, values in columns.items():
        while name in taken or name in renamed:
            name += mark
        renamed[name] = values
    return renamed
