"""The largest tables that are accepted."""

MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_CELL_CHARACTERS = 100_000


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"A table may have at most {MAX_COLUMNS:,} columns; this one has {n_columns:,}. "
            "Keep the columns that matter, and check that each row is one example."
        )
