"""The ways to follow a gradient. Their settings may be changed between epochs."""

from dataclasses import dataclass, field

import numpy as np

from mlpjet.formulas import rules
from mlpjet.layers.base import require_whole, require_within


@dataclass
class Optimizer:
    """`l2` adds `l2 * sum(weights ** 2) / 2` to each batch's summed loss, like scikit-learn's `alpha`."""

    l2: float = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        require_within("l2", self.l2, 0)

    @property
    def rule(self) -> rules.Rule:
        return rules.SUM_GRADIENT

    def fill(self, steps: np.ndarray, numbers: np.ndarray, pace: np.ndarray | float) -> None:
        """Write the settings of the steps with these `numbers`, from 1; `pace` is the schedule's factor."""


@dataclass
class SGD(Optimizer):
    """Stochastic gradient descent."""

    learning_rate: float = 0.01
    momentum: float = 0.0
    nesterov: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("learning_rate", self.learning_rate, 0)
        require_within("momentum", self.momentum, 0, below=np.nextafter(1, 2))

    @property
    def rule(self) -> rules.Rule:
        return rules.NESTEROV if self.nesterov else rules.MOMENTUM

    def fill(self, steps: np.ndarray, numbers: np.ndarray, pace: np.ndarray | float) -> None:
        steps["rate"], steps["beta_1"] = self.learning_rate * pace, self.momentum


@dataclass
class Adam(Optimizer):
    """Scales each weight's step by the recent size of its gradient."""

    learning_rate: float = 0.001
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("learning_rate", self.learning_rate, 0)
        require_within("beta_1", self.beta_1, 0, below=1)
        require_within("beta_2", self.beta_2, 0, below=1)
        require_within("epsilon", self.epsilon, 0)

    @property
    def rule(self) -> rules.Rule:
        return rules.ADAM

    def fill(self, steps: np.ndarray, numbers: np.ndarray, pace: np.ndarray | float) -> None:
        unbiasing = np.sqrt(1 - self.beta_2**numbers) / (1 - self.beta_1**numbers)
        steps["rate"] = self.learning_rate * pace * unbiasing
        steps["beta_1"], steps["rest_1"] = self.beta_1, 1 - self.beta_1
        steps["beta_2"], steps["rest_2"] = self.beta_2, 1 - self.beta_2
        steps["epsilon"] = max(self.epsilon, 1e-37)  # a weight without a gradient would get 0 / 0


@dataclass
class AdamW(Adam):
    """Adam, while each step also shrinks the weights by the share `learning_rate * weight_decay`."""

    weight_decay: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("weight_decay", self.weight_decay, 0)

    def fill(self, steps: np.ndarray, numbers: np.ndarray, pace: np.ndarray | float) -> None:
        super().fill(steps, numbers, pace)
        steps["decay"] = self.learning_rate * pace * self.weight_decay


@dataclass
class LBFGS(Optimizer):
    """SciPy's L-BFGS-B on the whole data set, in float64. An epoch is one of its iterations."""

    tolerance: float = 1e-5
    max_evaluations: int = 15_000

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("tolerance", self.tolerance, 0)
        require_whole("max_evaluations", self.max_evaluations)


OPTIMIZERS: dict[str, type[Optimizer]] = {"sgd": SGD, "adam": Adam, "adamw": AdamW, "lbfgs": LBFGS}


def choose_optimizer(optimizer: str | Optimizer, *, perceptron: bool) -> Optimizer:
    if optimizer == "auto":
        return SGD(1.0) if perceptron else Adam()
    if isinstance(optimizer, Optimizer):
        return optimizer
    if not isinstance(optimizer, str) or optimizer not in OPTIMIZERS:
        raise ValueError(
            f"optimizer must be one of {', '.join(OPTIMIZERS)}, or an Optimizer, not {optimizer!r}."
        )
    return OPTIMIZERS[optimizer]()
