"""Looking up categories and words with ONNX's few operators for text."""

from collections.abc import Sequence

import numpy as np

from mlpjet.export.onnx_writer import ML_DOMAIN, Writer, tensor

# StringSplit may know only the space itself as white space.
_OTHER_SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace() and chr(code) != " "]
_HOLDS_OTHER_SPACE = "(?s).*[" + "".join(rf"\x{{{ord(space):x}}}" for space in _OTHER_SPACES) + "].*"


def _codes(op: Writer, texts: str, spellings: Sequence[str], codes: np.ndarray, default: int) -> str:
    table = {"keys_strings": list(spellings), "values_int64s": codes.tolist(), "default_int64": default}
    return op("LabelEncoder", texts, domain=ML_DOMAIN, **table)


def match(op: Writer, x: str, spellings: Sequence[str], codes: np.ndarray, default: int) -> str:
    trimmed, _ = op.pair("StringSplit", x, maxsplit=0)
    # If every text is empty, so is the axis of pieces.
    padded = op("Concat", trimmed, op("Expand", np.array([""]), _rows_by(op, x, 1)), axis=1)
    return _codes(op, op("Gather", padded, np.int64(0), axis=1), spellings, codes, default)


def _rows_by(op: Writer, x: str, columns: int) -> str:
    return op("Concat", op("Shape", x), [columns], axis=0)


def _split(op: Writer, texts: str, rows: str, delimiter: str) -> tuple[str, str]:
    """The pieces of all texts in one list, and the row of the table that each came from."""
    pieces, counts = op.pair("StringSplit", texts, delimiter=delimiter)
    shape = op("Shape", pieces)
    places = op("Range", np.int64(0), op("Gather", shape, np.int64(1)), np.int64(1))
    real = op("Reshape", op("Less", places, op("Unsqueeze", counts, [1])), [-1])
    return op("Compress", pieces, real), op("Compress", op("Expand", op("Unsqueeze", rows, [1]), shape), real)


def words(op: Writer, x: str, spellings: Sequence[str], codes: np.ndarray) -> str:
    count = int(codes.max()) + 1
    rows = op("Range", np.int64(0), op("Squeeze", op("Shape", x)), np.int64(1))
    pieces, rows = _split(op, x, rows, " ")
    joined = op("RegexFullMatch", pieces, pattern=_HOLDS_OTHER_SPACE)
    more, their_rows = op("Compress", pieces, joined), op("Compress", rows, joined)
    for space in _OTHER_SPACES:
        more, their_rows = _split(op, more, their_rows, space)
    # Unknown pieces are marked in a spare column.
    columns = _codes(op, op("Concat", pieces, more, axis=0), spellings, codes, count)
    places = op("Add", op("Mul", op("Concat", rows, their_rows, axis=0), [count + 1]), columns)
    zeros = op("ConstantOfShape", op("Mul", op("Shape", x), [count + 1]))
    ones = op("ConstantOfShape", op("Shape", places), value=tensor("one", np.ones(1, np.float32)))
    found = op("Reshape", op("ScatterElements", zeros, places, ones, reduction="max"), [-1, count + 1])
    return op("Slice", found, [0], [count], [1])
