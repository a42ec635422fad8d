"""The classes that a model file may name. Files hold the names alone, so a class is free to move."""

from importlib import import_module

_CLASSES_BY_MODULE = {
    "columns.kinds": "NumberColumn BooleanColumn DateColumn CategoryColumn TextColumn IgnoredColumn",
    "columns.schema": "Schema",
    "encoding.features": "Curve Lookup PairLookup WordFlags Encoding",
    "estimators.checkpoint": "_Kept",
    "estimators.image": "ImageClassifier ImageRegressor",
    "estimators.mlp": "MLPClassifier MLPRegressor",
    "estimators.mlp.training": "Pace",
    "estimators.tabular": "TabularClassifier TabularRegressor",
    "estimators.tabular.ensemble": "Validation Ensemble",
    "estimators.tabular.intervals": "Intervals",
    "estimators.tabular.members": "Job Member _Selection",
    "estimators.tabular.settings": "Setting",
    "estimators.tabular.summaries": "ColumnSummary",
    "images.form": "ImageForm",
    "images.subject": "Subject",
    "layers": (
        "Activation Augment AveragePool2D BatchNorm Conv2D Dense Dropout Embedding Flatten"
        " GlobalAveragePool2D GlobalMaxPool2D LayerNorm MaxPool2D Rescale Residual Scale"
    ),
    "network.lbfgs": "LbfgsResult",
    "network.losses": "Squared Huber Quantile Poisson Perceptron BinaryCrossEntropy CrossEntropy",
    "network.network": "Network",
    "network.optimizers": "SGD Adam AdamW LBFGS",
    "network.stepping": "OptimizerState",
    "network.training": "Epoch Counters",
}
_MODULES = {name: module for module, names in _CLASSES_BY_MODULE.items() for name in names.split()}


def stored_name(kind: type) -> str | None:
    name = kind.__name__
    return name if name in _MODULES and stored_class(name) is kind else None


def stored_class(name: str) -> type:
    if name not in _MODULES:
        raise LookupError(f"it names the unknown class {name!r}")
    return getattr(import_module(f"mlpjet.{_MODULES[name]}"), name)
