"""Model files: arrays in safetensors, and everything else as JSON in its header. Loading runs no code."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

import mlpjet
from mlpjet.files.atomic import replacing
from mlpjet.model import Model
from mlpjet.storage.tree import Decoder, Encoder

FORMAT_VERSION = 1


def save(model: Model, path: str | os.PathLike[str], *, optimizer: bool = False) -> None:
    if hasattr(model, "__sklearn_tags__"):
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(model)
    encoder = Encoder(leave_out=() if optimizer else ("OptimizerState",))
    tree = json.dumps(encoder.encode(model, "model"), allow_nan=False, separators=(",", ":"))
    header = {
        "format": "mlpjet",
        "format_version": str(FORMAT_VERSION),
        "writer": mlpjet.__version__,
        "model": tree,
        "checksum": _checksum(tree, encoder.tensors),
    }
    content = safetensors.numpy.save(encoder.tensors, header)
    with replacing(path) as stream:
        stream.write(content)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a file written by a model's `save`."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no model file at {path}.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            _check_version(path, header)
            tensors = file.get_tensors()
        if _checksum(header["model"], tensors) != header["checksum"]:
            raise LookupError("its checksum does not match")
        model = Decoder(tensors).decode(json.loads(header["model"]))
    except (
        safetensors.SafetensorError,
        json.JSONDecodeError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise ValueError(f"{path} is not an mlpjet model, or it is truncated or damaged ({error}).") from None
    if not isinstance(model, Model):
        raise ValueError(f"{path} holds no model.")
    return model


def _checksum(tree: str, tensors: dict[str, np.ndarray]) -> str:
    value = zlib.crc32(tree.encode())
    for name, array in sorted(tensors.items()):
        value = zlib.crc32(f"{name}{array.dtype.name}{array.shape}".encode(), value)
        value = zlib.crc32(array.reshape(-1).view(np.uint8).data, value)
    return f"{value:08x}"


def _check_version(path: str | os.PathLike[str], header: dict[str, str]) -> None:
    if header.get("format") != "mlpjet" or not header.get("format_version", "").isdecimal():
        raise ValueError(f"{path} is a safetensors file, but not an mlpjet model.")
    if int(header["format_version"]) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has the newer format version {header['format_version']}; mlpjet {mlpjet.__version__}"
            f" reads up to version {FORMAT_VERSION}. Upgrade mlpjet to open it."
        )
