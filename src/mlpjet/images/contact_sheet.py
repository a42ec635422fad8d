"""Showing prepared images: what the network saw."""

import math
import os

import numpy as np
from PIL import Image

from mlpjet.files.atomic import replacing
from mlpjet.images.form import ImageForm
from mlpjet.images.levels import change_levels

_TILE_SIDE = 112
_GAP = 4
_GAP_GREY = 128


def write_contact_sheet(
    prepared: np.ndarray, form: ImageForm, path: str | os.PathLike[str], limit: int = 400
) -> int:
    """Write the first `limit` of `form.prepare(...)` as one PNG, enlarged, in rows. Return how many."""
    tiles = change_levels(prepared[:limit], (form.low, form.high), (0, 255), "uint8")
    if form.channels != 3:
        tiles = tiles[..., :3] if form.channels > 3 else tiles[..., :1]
    zoom = max(1, _TILE_SIDE // max(form.height, form.width))
    tiles = tiles.repeat(zoom, axis=1).repeat(zoom, axis=2)
    n_columns = min(len(tiles), max(10, math.isqrt(len(tiles))))
    n_rows = math.ceil(len(tiles) / n_columns)
    padding = ((0, n_rows * n_columns - len(tiles)), (0, _GAP), (0, _GAP), (0, 0))
    cells = np.pad(tiles, padding, constant_values=_GAP_GREY)
    _, height, width, channels = cells.shape
    sheet = cells.reshape(n_rows, n_columns, height, width, channels).swapaxes(1, 2)
    sheet = sheet.reshape(n_rows * height, n_columns * width, channels)[:-_GAP, :-_GAP]
    with replacing(path) as stream:
        Image.fromarray(sheet[..., 0] if channels == 1 else sheet).save(stream, "PNG")
    return len(tiles)
