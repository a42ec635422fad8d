"""The keywords that both estimators take: their ranges, and what they mean to the engine."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, InvalidParameterError, Options, StrOptions

from mlpjet.formulas.activations import activation_names
from mlpjet.network.optimizers import LBFGS, SGD, Adam, AdamW, Optimizer

_COUNT = Interval(Integral, 1, None, closed="left")
_FRACTION = Interval(Real, 0, 1, closed="left")
_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")

CONSTRAINTS: dict[str, list[Any]] = {
    "hidden_layer_sizes": ["array-like", _COUNT],
    "activation": [str],
    "solver": [StrOptions({"adam", "adamw", "lbfgs", "sgd"})],
    "batch_size": [StrOptions({"auto"}), _COUNT],
    "learning_rate": [StrOptions({"adaptive", "constant", "invscaling"})],
    "random_state": ["random_state"],
    "verbose": ["verbose"],
    "momentum": [Interval(Real, 0, 1, closed="both")],
    "n_iter_no_change": [_COUNT, Options(Real, {math.inf})],
    "dropout": [_FRACTION, "array-like"],
    "scoring": [str, callable, None],
    "time_limit": [Interval(Real, 0, None, closed="neither"), None],
    "callbacks": [list, tuple, callable, None],
    "precision": [StrOptions({"float32", "float64", "bfloat16"})],
    "n_threads": [_COUNT, Options(Integral, {-1}), None],
    **{name: [_COUNT] for name in ("max_iter", "max_fun")},
    **{name: [POSITIVE] for name in ("learning_rate_init", "epsilon")},
    **{name: [_NOT_NEGATIVE] for name in ("alpha", "power_t", "tol", "weight_decay")},
    **{name: [_FRACTION] for name in ("validation_fraction", "beta_1", "beta_2")},
    **{
        name: ["boolean"]
        for name in ("shuffle", "warm_start", "nesterovs_momentum", "early_stopping", "progress")
    },
}


def check_together(model: Any) -> None:
    """What the table of ranges cannot say."""
    if model.activation not in (known := ["logistic", *activation_names()]):
        raise InvalidParameterError(
            f"The 'activation' parameter of {type(model).__name__} must be one of {', '.join(known)},"
            f" or a name given to mlpjet.register_activation. Got {model.activation!r} instead."
        )
    if model.solver == "lbfgs" and np.any(model.dropout):
        raise ValueError("dropout needs batches: use solver='adam', 'adamw' or 'sgd', not 'lbfgs'.")
    for callback in callbacks(model):
        if not callable(callback):
            raise TypeError(f"callbacks must be functions of the model and the epoch, not {callback!r}.")


def hidden_sizes(model: Any) -> list[int]:
    given = model.hidden_layer_sizes
    sizes = list(given) if hasattr(given, "__iter__") else [given]
    if not all(isinstance(size, int | np.integer) and size > 0 for size in sizes):
        raise ValueError(f"hidden_layer_sizes must be > 0, got {sizes}. Give a whole number for each layer.")
    return [int(size) for size in sizes]


def dropout_rates(model: Any, hidden_layers: int) -> list[float]:
    rates = list(model.dropout) if hasattr(model.dropout, "__iter__") else [model.dropout] * hidden_layers
    if len(rates) != hidden_layers:
        raise ValueError(
            f"dropout must be one rate, or a rate for each of the {hidden_layers} hidden layers,"
            f" not {model.dropout!r}."
        )
    return rates


def callbacks(model: Any) -> Sequence[Callable[..., Any]]:
    return [model.callbacks] if callable(model.callbacks) else model.callbacks or ()


def optimizer(model: Any, slowdown: float = 1.0) -> Optimizer:
    rate, l2 = float(model.learning_rate_init) / slowdown, float(model.alpha)
    if model.solver == "lbfgs":
        return LBFGS(model.tol, model.max_fun, l2=l2)
    if model.solver == "sgd":
        return SGD(rate, model.momentum, bool(model.nesterovs_momentum), l2=l2)
    moments = float(model.beta_1), float(model.beta_2), float(model.epsilon)
    if model.solver == "adamw":
        return AdamW(rate, *moments, model.weight_decay, l2=l2)
    return Adam(rate, *moments, l2=l2)
