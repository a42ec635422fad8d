"""Taking over a model that scikit-learn has fitted."""

import copy
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from mlpjet.cpu.layout import aligned_copy
from mlpjet.estimators.mlp import settings
from mlpjet.estimators.mlp.classifier import MLPClassifier
from mlpjet.estimators.mlp.regressor import MLPRegressor
from mlpjet.estimators.mlp.training import Pace, schedule_of
from mlpjet.network.stepping import OptimizerState


def from_sklearn(fitted: Any, **changes: Any) -> MLPClassifier | MLPRegressor:
    """A copy of a fitted scikit-learn MLP that predicts the same and can go on training.

    `changes` are keywords of the new estimator, such as `precision="float64"`.
    """
    classifies = hasattr(fitted, "__sklearn_tags__") and is_classifier(fitted)
    return converted(MLPClassifier if classifies else MLPRegressor, fitted, changes)


def converted(kind: Any, fitted: Any, changes: dict[str, Any]) -> Any:
    from sklearn import neural_network  # only this function needs it

    name = "MLPClassifier" if issubclass(kind, MLPClassifier) else "MLPRegressor"
    if not isinstance(fitted, getattr(neural_network, name)):
        raise TypeError(
            f"from_sklearn takes a fitted MLPClassifier or MLPRegressor of scikit-learn and gives one of the"
            f" same kind, but got {type(fitted).__module__}.{type(fitted).__name__} for an {name}."
            " From a pipeline, pass its last step."
        )
    check_is_fitted(fitted, "coefs_")
    given = {key: value for key, value in vars(fitted).items() if key in kind._get_param_names()}
    learned = {key: value for key, value in vars(fitted).items() if key[-1] == "_" and key[0] != "_"}
    model = kind(**copy.deepcopy(given)).set_params(**changes)
    vars(model).update(model._no_history() | copy.deepcopy(learned))
    model.coefs_ = [aligned_copy(np.asarray(each)) for each in model.coefs_]
    model._sizes_asked = settings.hidden_sizes(fitted)
    if hasattr(fitted, "_label_binarizer"):
        model._sparse_labels = bool(fitted._label_binarizer.sparse_input_)
    network = model.current_network()
    network.loss, network.optimizer = model._engine_loss(), settings.optimizer(model)
    if hasattr(fitted, "_optimizer") and fitted.solver != "lbfgs":
        _take_optimizer(model, fitted)
    return model


def _take_optimizer(model: Any, fitted: Any) -> None:
    source, layers = fitted._optimizer, len(model.coefs_)
    is_adam = hasattr(source, "ms")
    moments = (source.ms, source.vs) if is_adam else (source.velocities,)
    # scikit-learn lists all weights and then all biases; the network goes layer by layer.
    places = [place for layer in range(layers) for place in (layer, layers + layer)]
    arrays = [np.stack([np.atleast_2d(moment[place]) for moment in moments]) for place in places]
    rule = "adam" if is_adam else "nesterov" if source.nesterov else "momentum"
    model.network_.optimizer_state = OptimizerState(rule, source.t if is_adam else 0, arrays)
    slowdown = 1.0 if is_adam else float(source.learning_rate_init / source.learning_rate)
    stalls, schedule = getattr(fitted, "_no_improvement_count", 0), schedule_of(fitted)
    model._pace = Pace(
        schedule, slowdown, stalls, schedule == "adaptive" and stalls > fitted.n_iter_no_change
    )
