"""Reading tables from files, and writing predictions to them."""

from mlpjet.files.tables.reading import TableFile, read_table
from mlpjet.files.tables.writing import write_table

__all__ = ["TableFile", "read_table", "write_table"]
