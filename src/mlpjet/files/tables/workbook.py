"""Excel workbooks."""

import polars as pl

from mlpjet.columns.limits import check_width
from mlpjet.columns.messages import listed, quoted
from mlpjet.files.tables.header import HEAD_ROWS, find_layout
from mlpjet.files.tables.tidying import tidy


def read_workbook(data: bytes, sheet: str | None, notes: list[str]) -> pl.DataFrame:
    """Read the named sheet, or else the first visible one that holds a table."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(
                f"it has no sheet named {quoted(sheet)}; its sheets are {listed(book.sheet_names)}."
            )
        names = book.sheet_names if sheet is None else [sheet]
        sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in names]
        chosen = max(sheets, key=lambda s: (s.visible == "visible", s.height > 1 and s.width > 1))
        check_width(chosen.width)
        texts = chosen.to_polars()
        numbers = book.load_sheet(chosen.name, header_row=None, dtypes="float").to_polars()
    except fastexcel.FastExcelError:
        raise ValueError(
            "it is a damaged or locked workbook, or a zip archive. Save it again as xlsx."
        ) from None
    if others := [other.name for other in sheets if other is not chosen and other.height]:
        notes.append(
            f"Read the sheet {quoted(chosen.name)}, and skipped {len(others)} more: {listed(others)}."
        )
    pairs = enumerate(zip(texts.iter_columns(), numbers.iter_columns(), strict=True))
    cells = pl.DataFrame([_exact(text, number).alias(str(place)) for place, (text, number) in pairs])
    layout = find_layout(cells.head(HEAD_ROWS).fill_null("").rows(), notes)
    frame = tidy(cells.slice(layout.first_row), layout, notes)
    return pl.DataFrame([_as_stored(column) for column in frame.iter_columns()])


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    """fastexcel rounds a number when it gives it as text, so put the lost digits back."""
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return number.cast(pl.String).zip_with(rounded, text)


def _as_stored(column: pl.Series) -> pl.Series:
    """Numbers stay numbers, so that no decimal mark applies to them. Codes such as 007 stay text."""
    if not column.str.contains("^0[0-9]").any():
        for dtype in (pl.Int64, pl.Float64):
            numbers = column.cast(dtype, strict=False)
            if numbers.null_count() == column.null_count():
                return numbers
    return column
