"""The classes that a model file may name."""

from dataclasses import is_dataclass
from importlib import import_module

from mlpjet.model import Model


def stored_name(kind: type) -> str | None:
    if kind.__module__.startswith("mlpjet.") and (is_dataclass(kind) or issubclass(kind, Model)):
        return f"{kind.__module__}:{kind.__name__}"
    return None


def stored_class(name: str) -> type:
    module, _, attribute = name.partition(":")
    kind = getattr(import_module(module), attribute) if module.startswith("mlpjet.") else object
    if stored_name(kind) != name:
        raise LookupError(f"it names the unknown class {name!r}")
    return kind
