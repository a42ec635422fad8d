"""mlpjet: a fast, accurate multilayer perceptron that shows what each neuron does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlpjet import layers as layers
    from mlpjet.clustering import markov_clusters as markov_clusters
    from mlpjet.comparison.ranking import compare as compare
    from mlpjet.estimators.image import ImageClassifier as ImageClassifier
    from mlpjet.estimators.image import ImageRegressor as ImageRegressor
    from mlpjet.estimators.mlp import MLPClassifier as MLPClassifier
    from mlpjet.estimators.mlp import MLPRegressor as MLPRegressor
    from mlpjet.estimators.mlp import from_sklearn as from_sklearn
    from mlpjet.estimators.tabular import TabularClassifier as TabularClassifier
    from mlpjet.estimators.tabular import TabularRegressor as TabularRegressor
    from mlpjet.formulas.activations import register_activation as register_activation
    from mlpjet.network import losses as losses
    from mlpjet.network import optimizers as optimizers
    from mlpjet.network import schedules as schedules
    from mlpjet.network.network import Network as Network
    from mlpjet.storage import load as load

__version__ = "0.1.0"

# Imported on first use, so that `mlpjet --help` needs neither Numba nor scikit-learn.
_HOMES = {
    "ImageClassifier": "estimators.image",
    "ImageRegressor": "estimators.image",
    "MLPClassifier": "estimators.mlp",
    "MLPRegressor": "estimators.mlp",
    "Network": "network.network",
    "TabularClassifier": "estimators.tabular",
    "TabularRegressor": "estimators.tabular",
    "compare": "comparison.ranking",
    "from_sklearn": "estimators.mlp",
    "load": "storage",
    "markov_clusters": "clustering",
    "register_activation": "formulas.activations",
}
_MODULES = {
    "layers": "layers",
    "losses": "network.losses",
    "optimizers": "network.optimizers",
    "schedules": "network.schedules",
}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        globals()[name] = import_module(f"mlpjet.{_MODULES[name]}")
    elif name in _HOMES:
        globals()[name] = getattr(import_module(f"mlpjet.{_HOMES[name]}"), name)
    else:
        raise AttributeError(f"module 'mlpjet' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
