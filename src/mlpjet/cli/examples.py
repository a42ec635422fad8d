"""DATA in the form that a saved model takes, with the true values where it holds them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlpjet.cli.image_data import images_from, labels_of
from mlpjet.cli.models import is_for_images, is_for_tables, n_inputs
from mlpjet.cli.options import refuse
from mlpjet.cli.terminal import counted, note
from mlpjet.columns import Table, as_table
from mlpjet.columns.messages import listed, quoted, renumbering
from mlpjet.files.image_sets import ImageSet, Part, holds_images
from mlpjet.files.pictures import read_picture

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".jsonl", ".json")


@dataclass(frozen=True)
class TableOptions:
    target: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    keep: Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Examples:
    inputs: Any
    truths: list[Any]  # a column for each target; empty if DATA has none
    beside: dict[str, Any]  # columns to write beside predictions
    rows: range = range(0)  # of the whole table, if these are only a part of it


def examples_from(
    model: Any, sources: Sequence[str], options: TableOptions, labelled: bool = False, part: Part = "test"
) -> Examples:
    """Read one source, or any number of single pictures. If `labelled`, it must hold the true values."""
    source = sources[0]
    if _is_table(model, source):
        from mlpjet.cli.table_data import table_from

        return _table_examples(model, table_from(source, options.encoding, options.sheet), options, labelled)
    if is_for_tables(model):
        raise ValueError(f"This model was trained on a table, but {source} holds images.")
    if source == "-" or Path(source).suffix.lower() in _TABLE_SUFFIXES:
        raise ValueError(f"This model was trained on images. Give pictures, IDX files or .npz, not {source}.")
    refuse({f"--{name}": value for name, value in vars(options).items()}, "to images")
    images = images_from(sources, part)
    if labelled:
        labels_of(images, source)
    return image_examples(model, images)


def examples_in_parts(
    model: Any, sources: Sequence[str], options: TableOptions, labelled: bool = False
) -> Iterator[Examples]:
    """As `examples_from`, but a large table comes a part at a time."""
    parts, start = None, 0
    if _is_table(model, sources[0]):
        from mlpjet.cli.table_data import parts_from

        parts = parts_from(sources[0], options.encoding, options.sheet)
    if parts is None:
        yield examples_from(model, sources, options, labelled, "test" if labelled else "predict")
        return
    for frame in parts:
        rows = range(start, start := start + frame.height)
        with renumbering(rows):
            examples = _table_examples(model, as_table(frame), options, labelled)
        yield replace(examples, rows=rows)
    for line in parts.notes:
        note(line)


def _is_table(model: Any, source: str) -> bool:
    return not holds_images(source) and not is_for_images(model)


def image_examples(model: Any, images: ImageSet) -> Examples:
    inputs = images.images if is_for_images(model) else _flat_pixels(model, images)
    truths = [] if images.labels is None else list(images.labels.reshape(len(inputs), -1).T)
    return Examples(inputs, truths, {} if images.names is None else {"file": images.names})


def _flat_pixels(model: Any, images: ImageSet) -> np.ndarray:
    pixels: Any = images.images
    if isinstance(pixels, list):
        pixels = [each if isinstance(each, np.ndarray) else read_picture(each) for each in pixels]
    for each in pixels if isinstance(pixels, list) else pixels[:1]:
        if each.size != n_inputs(model):
            raise ValueError(f"The model takes {n_inputs(model):,} numbers, but an image has {each.shape}.")
    flat = np.reshape(pixels, (len(pixels), -1))
    if flat.dtype == np.uint8:
        note(
            "Warning: This model does not record how its images were scaled, so it gets pixels from 0 to 255."
            " If it learned from other values, give it an .npz file that holds those."
        )
    return flat


def _table_examples(model: Any, table: Table, options: TableOptions, labelled: bool) -> Examples:
    from mlpjet.cli.table_data import named_columns

    targets, ignored, kept = (named_columns(x, table) for x in (options.target, options.ignore, options.keep))
    if not targets and is_for_tables(model):
        spelt = {name.casefold(): name for name in table.names} | {name: name for name in table.names}
        found = [spelt.get(one.target) or spelt.get(one.target.casefold()) for one in model.ensembles_]
        targets = [name for name in found if name] if all(found) else []
    if labelled and not targets:
        names = [one.target for one in getattr(model, "ensembles_", ())]
        lack = f"The table lacks the target {listed(names)}" if names else "This model's target has no name"
        raise ValueError(
            f"{lack}. Name the column of true values with --target."
            f" The columns are {listed(table.names, 20)}."
        )
    left = table.without([*targets, *ignored])
    width = model.n_features_in_ if is_for_tables(model) else n_inputs(model)
    if not hasattr(model, "feature_names_in_") and len(left.names) > width:
        left = table.without([*targets, *ignored, *kept])  # columns go by position, so these are no inputs
    beside = {name: table.column(table.names.index(name)) for name in kept}
    return Examples(
        left if is_for_tables(model) else _matrix(model, left), [table[name] for name in targets], beside
    )


def _matrix(model: Any, table: Table) -> Any:
    """Numbers for a model that has no column types of its own: by name if it has names, else in order."""
    import polars as pl

    from mlpjet.cli.table_data import numbers_in

    known = list(getattr(model, "feature_names_in_", ()))
    names = known or table.names
    if len(names) != n_inputs(model):
        raise ValueError(
            f"The model takes {counted(n_inputs(model), 'column')} in the order of training, but the table"
            f" has {len(names):,}: {listed(names, 20)}. Leave any others out with --ignore."
        )
    matrix = numbers_in(table, names)
    if len(faults := np.argwhere(~np.isfinite(matrix))):
        row, place = faults[0]
        raise ValueError(f"Column {quoted(names[place])}, row {row + 1:,}: this model needs a finite number.")
    return pl.DataFrame(matrix, schema=known, orient="row") if known else matrix
