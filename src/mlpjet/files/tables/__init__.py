"""Reading tables from files, and writing predictions to them."""

from mlpjet.files.tables.parts import TableParts, large_table
from mlpjet.files.tables.reading import TableFile, read_table
from mlpjet.files.tables.writing import write_parts, write_table

__all__ = ["TableFile", "TableParts", "large_table", "read_table", "write_parts", "write_table"]
