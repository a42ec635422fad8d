"""A folder in which a fit keeps its work, so that a run that was killed can go on to the same model."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import mlpjet
from mlpjet.files.atomic import replacing
from mlpjet.model import Model
from mlpjet.network.network import Network

T = TypeVar("T")
Folder = str | os.PathLike[str] | None
_RECORD = "checkpoint.json"
_WITHOUT_EFFECT = ("n_threads", "verbose", "progress")
_LEAST_SECONDS_APART = 1.0
_WORK_PER_SAVE = 50  # saving takes no more than one part in this many of the time


@dataclass
class _Kept(Model):
    """Lets a model file hold any plain data."""

    content: Any


def digest(*things: Any) -> str:
    """A short fingerprint of arrays, and of anything that its `repr` describes in full."""
    hashed = hashlib.sha256()
    for thing in things:
        is_array = isinstance(thing, np.ndarray)
        hashed.update(repr((thing.shape, thing.dtype.str) if is_array else thing).encode())
        if is_array:
            hashed.update(np.ascontiguousarray(thing).data)
    return hashed.hexdigest()[:16]


@dataclass(frozen=True)
class Checkpoint:
    """One step of a fit, which has a file in `folder`. Without a folder, nothing is kept."""

    folder: Path | None = None
    step: str = ""

    @classmethod
    def open(cls, path: Folder, estimator: Any) -> "Checkpoint":
        """Start a checkpoint, or take up one that was made with this estimator's settings."""
        if path is None:
            return cls()
        checkpoint, folder = cls(Path(path)), Path(path)
        if not (folder / _RECORD).is_file() and (folder.is_file() or any(folder.glob("[!.]*"))):
            raise ValueError(f"{folder} exists and is not a checkpoint. Give the name of a new folder.")
        folder.mkdir(exist_ok=True)
        settings = {k: v for k, v in estimator.get_params(deep=False).items() if k not in _WITHOUT_EFFECT}
        if not isinstance(settings["random_state"], Integral):  # the seed that was drawn is kept instead
            settings["random_state"] = None
        settings = {"mlpjet": mlpjet.__version__, "model": type(estimator).__name__} | settings
        now = {name: repr(value) for name, value in settings.items()}
        then = checkpoint.settled("settings", now)
        for name, value in now.items():
            if then.get(name) != value:
                raise checkpoint._refusal(f"with {name}={then.get(name)}, but this run has {name}={value}")
        return checkpoint

    def settled(self, name: str, value: Any) -> Any:
        """What the first run recorded under this name: `value`, if this is the first run."""
        if self.folder is None:
            return value
        path = self.folder / _RECORD
        try:
            record = json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError:
            raise ValueError(f"{path} is damaged. Delete the checkpoint to start afresh.") from None
        if name not in record:
            record[name] = value
            with replacing(path) as stream:
                stream.write(json.dumps(record, indent=2).encode())
        return record[name]

    def require_data(self, *things: Any) -> None:
        """Refuse to go on if this step was begun on other data."""
        if self.folder and self.settled(f"data {self.step}", found := digest(*things)) != found:
            raise self._refusal("from other data")

    def _refusal(self, how: str) -> ValueError:
        return ValueError(
            f"The checkpoint {self.folder} was made {how}."
            " Repeat that run as it was, or delete the checkpoint to start afresh."
        )

    def within(self, name: object) -> "Checkpoint":
        """The step of this one that `repr(name)` tells from the others."""
        return replace(self, step=digest(self.step, name)) if self.folder else self

    @property
    def _file(self) -> Path:
        assert self.folder
        return self.folder / f"{self.step}.safetensors"

    @property
    def is_kept(self) -> bool:
        return self.folder is not None and self._file.exists()

    def kept(self) -> Any:
        return mlpjet.load(self._file).content

    def keep(self, content: T) -> T:
        """Save the step's result, in place of any work in progress."""
        if self.folder:
            _Kept(content).save(self._file)
            self._draft._file.unlink(missing_ok=True)
        return content

    def once(self, work: Callable[[], T]) -> T:
        """The step's result: that of an earlier run, or else of `work`."""
        return self.kept() if self.is_kept else self.keep(work())

    @property
    def _draft(self) -> "Checkpoint":
        return self.within("in progress")

    def resumed(self, network: Network) -> Network:
        """`network`, or what an earlier run had made of it."""
        if not self._draft.is_kept:
            return network
        saved = self._draft.kept()
        saved.n_threads = network.n_threads
        return saved

    def saver(self) -> Callable[..., None]:
        """A callback that now and then saves the network that it is given, for `resumed` to find."""
        due = time.perf_counter() + _LEAST_SECONDS_APART

        def save(network: Network, *_: object) -> None:
            nonlocal due
            if self.folder and (began := time.perf_counter()) >= due:
                _Kept(network).save(self._draft._file, optimizer=True)
                due = began + max(_LEAST_SECONDS_APART, _WORK_PER_SAVE * (time.perf_counter() - began))

        return save

    def fit(self, network: Network, *data: Any, **options: Any) -> Network:
        """`network.fit` for a new network, from the last epoch that an earlier run saved."""
        network = self.resumed(network)
        return network.fit(*data, first_epoch=network.counters.epochs, callbacks=[self.saver()], **options)
