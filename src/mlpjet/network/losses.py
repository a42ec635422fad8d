"""The losses that a `Network` can be trained on."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from mlpjet.formulas import losses as formulas
from mlpjet.formulas.activations import SOFTMAX
from mlpjet.layers.base import require_within
from mlpjet.plan import ops
from mlpjet.plan.memory import Batch, Tensor, Totals


@dataclass
class Loss:
    """A row's loss is the sum over its outputs. `report_scale` scales the value, but not the gradient."""

    report_scale: float = field(default=1.0, repr=False, kw_only=True)
    formula: ClassVar[formulas.LossFormula]

    @property
    def link(self) -> str | None:
        """The output activation that this loss includes."""
        return self.formula.link

    def _formula_and_setting(self) -> tuple[formulas.LossFormula, float]:
        return self.formula, 0.0

    def targets(self, y: np.ndarray, outputs: int) -> np.ndarray:
        """`y`, a matrix of finite numbers, checked and as the kernels read it."""
        if y.shape[1] != outputs:
            raise ValueError(f"y has {y.shape[1]} column(s), but the network has {outputs} output(s).")
        if self.link in ("sigmoid", "step") and not 0 <= y.min() <= y.max() <= 1:
            raise ValueError(
                f"{type(self).__name__} needs targets from 0 to 1, not {y.min():g} to {y.max():g}."
            )
        if self.link == "exp" and y.min() < 0:
            raise ValueError(
                f"The Poisson loss needs targets that are not negative, but y holds {y.min():g}."
            )
        return y

    def of_rows(self, raw: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Each row's loss, from the outputs before the link."""
        formula, setting = self._formula_and_setting()
        return formula.value(raw.astype(np.float64), targets, setting).sum(axis=1) * self.report_scale

    def op(self, x: Tensor, target: Batch, weight: Batch | None, total: Totals) -> ops.Op:
        assert x.gradient
        return ops.Loss(x.values, target, weight, *self._formula_and_setting(), x.gradient, x.sloped, total)


@dataclass
class Squared(Loss):
    """Half the squared error."""

    formula = formulas.SQUARED


@dataclass
class Huber(Loss):
    """Squared up to an error of `delta` and linear beyond, so that outliers pull less."""

    delta: float = 1.0
    formula = formulas.HUBER

    def __post_init__(self) -> None:
        require_within("delta", self.delta, 1e-30)

    def _formula_and_setting(self) -> tuple[formulas.LossFormula, float]:
        return self.formula, float(self.delta)


@dataclass
class Quantile(Loss):
    """The pinball loss, which is least where a share `quantile` of the targets lies below the output."""

    quantile: float = 0.5
    formula = formulas.QUANTILE

    def __post_init__(self) -> None:
        require_within("quantile", self.quantile, 1e-30, below=1)

    def _formula_and_setting(self) -> tuple[formulas.LossFormula, float]:
        return self.formula, float(self.quantile)


@dataclass
class Poisson(Loss):
    """Half the Poisson deviance, for counts."""

    formula = formulas.POISSON


@dataclass
class Perceptron(Loss):
    """With a step activation and plain SGD, this is the perceptron rule."""

    formula = formulas.PERCEPTRON


@dataclass
class BinaryCrossEntropy(Loss):
    """For one yes-or-no output or many. The loss reported keeps probabilities `clip` away from 0 and 1."""

    clip: float = 0.0
    formula = formulas.BINARY

    def _formula_and_setting(self) -> tuple[formulas.LossFormula, float]:
        return formulas.CLIPPED_BINARY if self.clip else self.formula, float(self.clip)


@dataclass
class CrossEntropy(Loss):
    """Softmax cross-entropy. Targets are class numbers, or one-hot rows.

    `smoothing` spreads that share of each target evenly over the classes. The loss reported keeps
    probabilities above `clip`.
    """

    smoothing: float = 0.0
    clip: float = 0.0

    def __post_init__(self) -> None:
        require_within("smoothing", self.smoothing, 0, below=1)

    @property
    def link(self) -> str:
        return SOFTMAX

    @property
    def _ceiling(self) -> float:
        return -math.log(self.clip) if self.clip else math.inf

    def targets(self, y: np.ndarray, outputs: int) -> np.ndarray:
        if y.shape[1] == outputs > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
            return y.argmax(axis=1, keepdims=True).astype(y.dtype)
        if y.shape[1] != 1:
            raise ValueError(
                f"y must be class numbers or one-hot rows of {outputs}, but has shape {y.shape}."
            )
        wrong = (y < 0) | (y >= outputs) | (y != np.floor(y))
        if wrong.any():
            raise ValueError(
                f"With {outputs} outputs, classes are 0 to {outputs - 1}, but y holds {y[wrong][0]:g}."
            )
        return y

    def of_rows(self, raw: np.ndarray, targets: np.ndarray) -> np.ndarray:
        logs = log_softmax(raw)
        right = np.take_along_axis(logs, targets.astype(np.intp), axis=1)[:, 0]
        losses = -(1 - self.smoothing) * right - self.smoothing * logs.mean(axis=1)
        return np.minimum(losses, self._ceiling) * self.report_scale

    def op(self, x: Tensor, target: Batch, weight: Batch | None, total: Totals) -> ops.Op:
        assert x.gradient
        settings = float(self.smoothing), self._ceiling
        return ops.SoftmaxLoss(
            x.values, target, weight, *settings, Batch(x.size), x.gradient, x.sloped, total
        )


def log_softmax(raw: np.ndarray) -> np.ndarray:
    """The logarithms of the class probabilities, in float64."""
    shifted = raw.astype(np.float64) - raw.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


LOSSES: dict[str, type[Loss]] = {
    "cross_entropy": CrossEntropy,
    "binary_cross_entropy": BinaryCrossEntropy,
    "multilabel_cross_entropy": BinaryCrossEntropy,
    "squared": Squared,
    "huber": Huber,
    "quantile": Quantile,
    "poisson": Poisson,
    "perceptron": Perceptron,
}


def choose_loss(loss: str | Loss, last_activation: str | None) -> Loss:
    """The loss named; "auto" is the one whose link is the last activation, or else the squared error."""
    if isinstance(loss, Loss):
        return loss
    if loss == "auto":
        return next((kind() for kind in LOSSES.values() if kind().link == last_activation), Squared())
    if not isinstance(loss, str) or loss not in LOSSES:
        raise ValueError(f"loss must be one of auto, {', '.join(LOSSES)}, or a Loss, not {loss!r}.")
    return LOSSES[loss]()
