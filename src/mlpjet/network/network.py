"""`Network`: layers in a list, with weights and activations as NumPy arrays."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from mlpjet.formulas.rules import SUM_GRADIENT
from mlpjet.layers.base import Layer, Shape, require_whole
from mlpjet.model import Model
from mlpjet.network import data, fitting
from mlpjet.network.blueprint import Blueprint
from mlpjet.network.lbfgs import LbfgsResult
from mlpjet.network.losses import Loss, choose_loss
from mlpjet.network.optimizers import Optimizer, choose_optimizer
from mlpjet.network.prediction import Predictor
from mlpjet.network.stepping import OptimizerState, Recipe, Stepper, raw_layer
from mlpjet.network.summary import Summary, summarize
from mlpjet.network.training import Counters, Epoch, full_gradient
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Array, Parameter

PRECISIONS = {"float32": "float32", "float64": "float64", "bfloat16": "float32"}  # and the dtype of each


def _dtype_of(precision: str) -> str:
    if not isinstance(precision, str) or precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}.")
    return PRECISIONS[precision]


class _LiveArrays(list[np.ndarray]):
    """A list of parameters' arrays in which replacing an item replaces the layer's array."""

    def __init__(self, parameters: Iterable[Parameter]) -> None:
        self._parameters = list(parameters)
        super().__init__(each.array for each in self._parameters)

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value)
        for parameter, array in zip(self._parameters, self, strict=True):
            if array is not parameter.array:
                setattr(parameter.layer, parameter.name, array)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _distinct(layers: Sequence[Layer], seen: set[Layer]) -> list[Layer]:
    """A layer that is listed again, as in `[block] * 50`, becomes a copy with weights of its own."""
    result = []
    for layer in layers:
        if not isinstance(layer, Layer):
            raise TypeError(f"A network is a list of layers from mlpjet.layers, but it holds {layer!r}.")
        result.append(layer := copy.deepcopy(layer) if layer in seen else layer)
        seen.add(layer)
        if isinstance(inner := layer.inner(), list):
            inner[:] = _distinct(inner, seen)
    return result


class Network(Model):
    """A neural network that trains and predicts on the compiled engine.

    The last activation chooses the loss unless one is named: softmax, sigmoid, exp and step bring
    cross-entropy, binary cross-entropy, Poisson and the perceptron rule; any other, the squared error.
    The optimizer is Adam, or plain SGD for the perceptron rule. The shape of the input is taken from the
    first data seen. Results depend on `random_state` and never on `n_threads`.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        loss: str | Loss = "auto",
        optimizer: str | Optimizer = "auto",
        *,
        input_shape: int | Sequence[int] | None = None,
        precision: str = "float32",
        n_threads: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.layers = _distinct(layers, set())
        if not self.layers:
            raise ValueError("A network needs at least one layer.")
        for name, value, least in ("n_threads", n_threads, -1), ("random_state", random_state, 0):
            if value is not None:
                require_whole(name, value, least)
        self.loss: Any = loss  # a name becomes a Loss or an Optimizer as it is set
        self.optimizer: Any = optimizer
        self.precision, self.n_threads = precision, n_threads
        self.seed = int(np.random.default_rng().integers(2**63) if random_state is None else random_state)
        self.input_shape: Shape | None = None
        self.history: list[Epoch] = []
        self.counters = Counters()
        self.precision_used: str | None = None  # by the products of the last fit
        self.lbfgs_result: LbfgsResult | None = None
        self._ready: tuple[Blueprint, Predictor] | None = None
        self._stepper: Stepper | None = None
        self._optimizer_state: OptimizerState | None = None
        if input_shape is not None:
            self.build(input_shape)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "loss":
            value = choose_loss(value, getattr(self.layers[-1], "activation", None))
        elif name == "optimizer":
            value = choose_optimizer(value, perceptron=self.loss.link == "step")
        elif name == "precision":
            _dtype_of(value)
        super().__setattr__(name, value)

    @property
    def dtype(self) -> str:
        """The type of the weights and of prediction."""
        return PRECISIONS[self.precision]

    @property
    def optimizer_state(self) -> OptimizerState | None:
        """A copy of what the optimizer remembers. Set it to None to start the optimizer afresh."""
        return self._stepper.state() if self._stepper else self._optimizer_state

    @optimizer_state.setter
    def optimizer_state(self, state: OptimizerState | None) -> None:
        self._stepper, self._optimizer_state = None, state

    def __getstate__(self) -> dict[str, Any]:
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return public | {"optimizer_state": self.optimizer_state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._ready = None
        for name, value in state.items():
            setattr(self, name, value)

    _stored_state, _restore = __getstate__, __setstate__

    def __repr__(self) -> str:
        return f"Network({self.layers!r}, loss={self.loss!r}, optimizer={self.optimizer!r})"

    # Shapes and weights

    def build(self, input_shape: int | Sequence[int]) -> Self:
        """Fix the shape of one sample, and give every layer that lacks them its starting weights."""
        sizes = [input_shape] if isinstance(input_shape, int | Integral) else input_shape
        for size in sizes:
            require_whole("Each size of input_shape", size)
        self._prepare(tuple(map(int, sizes)))
        return self

    def _prepare(self, input_shape: Shape | None) -> tuple[Blueprint, Predictor]:
        if input_shape is None:
            raise ValueError("The network has no input shape yet: fit it, or give input_shape=.")
        self.layers = _distinct(self.layers, set())
        blueprint = Blueprint(self.layers, input_shape, self.dtype, self.seed)
        self.input_shape, self._ready = input_shape, (blueprint, Predictor(blueprint))
        return self._ready

    def _current(self) -> tuple[Blueprint, Predictor]:
        ready = self._ready
        if ready and ready[0].describes(self.layers) and ready[0].dtype == self.dtype:
            return ready
        return self._prepare(self.input_shape)

    @property
    def blueprint(self) -> Blueprint:
        return self._current()[0]

    def parameters(self) -> list[Parameter]:
        """Every array of every layer, in order; `parameter.array` is the live array."""
        return self.blueprint.parameters

    @property
    def weights(self) -> list[np.ndarray]:
        """The live weight arrays of the layers that have them, to edit or replace."""
        return _LiveArrays(each for each in self.parameters() if each.name == "weights")

    @property
    def biases(self) -> list[np.ndarray]:
        return _LiveArrays(
            each for each in self.parameters() if each.name == "bias" and hasattr(each.layer, "weights")
        )

    def summary(self) -> Summary:
        """A table of the layers, their output shapes and their numbers of parameters."""
        return summarize(self.layers, self.blueprint.input_shape)

    def prediction_plan(self) -> Plan:
        """The ops that `forward` runs; `plan.outputs` has each layer's tensor."""
        plan = Plan(batch_size=1)
        self.blueprint.emit_forward(plan, Array("X", self.dtype))
        return plan

    # Prediction

    def _inputs(self, X: Any, dtype: str) -> data.Inputs:
        inputs = data.as_inputs(X, dtype)
        if self.input_shape is None:
            self.build(inputs.shape)
        expected = self.blueprint.input_shape
        if (
            inputs.shape not in (expected, (math.prod(expected),), (*expected, 1))
            and (*inputs.shape, 1) != expected
        ):
            raise ValueError(
                f"The network takes samples of shape {expected}, but X has samples of shape {inputs.shape}."
            )
        return inputs

    def forward(self, X: Any, *, raw: bool = False) -> np.ndarray:
        """The last layer's output for each row of `X`; with `raw`, before its activation."""
        if type(X) is np.ndarray and X.shape[1:] == self.input_shape and X.dtype == self.dtype:
            predictor = self._current()[1]
            if 0 < len(X) <= predictor.small_input:
                output = predictor.forward_small(X if X.ndim == 2 else X.reshape(len(X), -1), raw)
                if output is not None:
                    return output
        inputs = self._inputs(X, self.dtype)
        return self._current()[1].outputs(inputs, (self.layers[-1],), raw, self.n_threads)[0]

    __call__ = forward

    def predict(self, X: Any) -> np.ndarray:
        """Class numbers, yes-or-no decisions or values, as the loss implies. One output comes back flat."""
        if self.loss.link == "softmax":
            raw = self.forward(X, raw=True)
            return raw.reshape(len(raw), math.prod(raw.shape[1:])).argmax(axis=1)
        if self.loss.link in ("sigmoid", "step"):
            output = (self.forward(X, raw=True) > 0).astype(np.int64)
        else:
            output = np.exp(self.forward(X, raw=True)) if self.loss.link == "exp" else self.forward(X)
        return output[:, 0] if output.shape[1:] == (1,) else output

    def activations(self, X: Any, layers: Iterable[Layer] | None = None) -> list[np.ndarray]:
        """The output of every layer for each row of `X`, or of just `layers`, which may be nested ones."""
        inputs = self._inputs(X, self.dtype)
        return self._current()[1].outputs(inputs, tuple(layers or self.layers), False, self.n_threads)

    # Learning

    def examples(
        self, X: Any, y: Any, sample_weight: Any = None, precision: str | None = None
    ) -> data.Examples:
        """Check data against the network, building it if need be."""
        dtype = _dtype_of(precision or self.precision)
        inputs = data.as_inputs(X, dtype)
        if len(inputs) == 0:
            raise ValueError("X has no rows.")
        inputs.require_finite(dtype)
        targets, weights = (
            data.as_columns("y", y, len(inputs), dtype),
            data.as_weights(sample_weight, len(inputs), dtype),
        )
        self._inputs(inputs, dtype)
        return data.Examples(
            inputs, self.loss.targets(targets, math.prod(self.blueprint.output_shape)), weights
        )

    def evaluate(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean loss on this data, without dropout or penalty."""
        examples = X if isinstance(X, data.Examples) else self.examples(X, y, sample_weight)
        raw = self.forward(examples.inputs, raw=raw_layer(self.blueprint, self.loss) is not None)
        with np.errstate(all="ignore"):  # a diverged network has a loss of NaN
            losses = self.loss.of_rows(raw.reshape(len(raw), -1), examples.targets)
            return float(
                np.average(losses, weights=None if examples.weights is None else examples.weights[:, 0])
            )

    def gradients(
        self, X: Any, y: Any, sample_weight: Any = None, *, noise: bool = False
    ) -> tuple[float, list[np.ndarray]]:
        """Backpropagate once: the mean loss of `X` as one batch, and its gradient for each learned parameter.

        With `noise`, dropout and augmentation apply, the same way on every call.
        """
        examples = self.examples(X, y, sample_weight)
        recipe = Recipe(
            self.blueprint, self.loss, SUM_GRADIENT, len(examples.inputs), examples, self.precision
        )
        stepper = Stepper(recipe)
        stepper.attach(examples, self.n_threads)
        loss = full_gradient(stepper, np.arange(len(examples.inputs)), float(noise))
        return loss, stepper.gradients([each for each in self.parameters() if each.learned])

    def fit(
        self,
        X: Any,
        y: Any,
        epochs: int = 10,
        *,
        callbacks: Sequence[Callable[["Network", Epoch], Any]] = (),
        **options: Any,
    ) -> Self:
        """Train for `epochs` more epochs; `options` are those of `train`.

        Each `callback(network, epoch)` is called after every epoch, and stops the fit by returning True.
        """
        fitting.fit(self, fitting.Options(epochs, **options), X, y, callbacks)
        return self

    def train(self, X: Any, y: Any, epochs: int = 10, **options: Any) -> Iterator[Epoch]:
        """`fit`, an epoch at a time: weights and the optimizer's settings may be changed in between."""
        return fitting.epochs_of(self, fitting.Options(epochs, **options), X, y)
