"""The kinds of op. `x` is an input and `y` an output; `dx` and `dy` are their gradients.

`sloped` says that the result must be multiplied by the slope that waits in its buffer (see `Tensor`).
"""

from dataclasses import dataclass
from typing import dataclass_transform

from mlpjet.formulas.activations import ActivationFormula
from mlpjet.formulas.losses import LossFormula
from mlpjet.formulas.rules import Rule
from mlpjet.plan.memory import (
    Array,
    Batch,
    Indices,
    Parameter,
    Partials,
    Rows,
    SparseInput,
    Squares,
    Strips,
    Sums,
    Table,
    Totals,
)


@dataclass_transform(frozen_default=True)
class Record:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


class Op(Record):
    """One pass over the batch, or over one parameter."""


class Window(Record):
    """A window that slides over an image, with zero padding on every side."""

    height: int
    width: int
    channels: int
    size_y: int
    size_x: int
    stride_y: int
    stride_x: int
    pad_y: int
    pad_x: int
    out_height: int
    out_width: int


class Learning(Record):
    """How a gradient changes `parameter`; `pace` multiplies the learning rate."""

    parameter: Parameter
    rule: Rule
    pace: float
    penalty: Totals | None  # collects the L2 term of the loss; None if the parameter has none


# Moving rows in and out


class Gather(Op):
    """y = the batch's rows of `source`. `check` becomes NaN if any value is not finite."""

    source: Array
    order: Array | None
    y: Batch
    check: Totals | None


class GatherSparse(Op):
    source: SparseInput
    order: Array | None
    y: Batch


class Scatter(Op):
    x: Batch
    target: Array


class ToRows(Op):
    x: Batch
    y: Rows


# Dense layers


class Filled(Record):
    """For each panel: the features that are not zero in all of its samples, and how many come before each."""

    features: Indices
    before: Indices


class FindFilled(Op):
    x: Batch
    filled: Filled


class Dense(Op):
    """y = activation(x @ weights + bias), and its slope if asked for."""

    x: Batch
    filled: Filled | None
    weights: Parameter | Strips
    bias: Parameter
    activation: ActivationFormula
    y: Batch
    slope: Batch | None
    paired: bool


class DenseByRow(Op):
    """y = x @ weights + bias, a sample at a time: for sparse input and for very few rows."""

    x: Batch | SparseInput
    order: Array | None
    weights: Parameter
    bias: Parameter
    y: Batch


class DenseBackward(Op):
    dy: Batch
    weights: Parameter | Strips
    dx: Batch
    sloped: bool
    paired: bool


class DenseUpdate(Op):
    """Computes the gradients of the weights and the bias and applies them without storing them."""

    x: Batch
    filled: Filled | None
    dy: Rows
    weights: Learning
    bias: Learning
    paired: bool


class NarrowUpdate(Op):
    """`DenseUpdate` for a layer of very few units."""

    MOST_COLUMNS = 4

    x: Batch
    dy: Batch
    weights: Learning
    bias: Learning


class SparseUpdate(Op):
    x: SparseInput
    order: Array | None
    dy: Rows
    gradient: Table
    touched: Totals
    weights: Learning
    bias: Learning


class Update(Op):
    """Applies a stored gradient, and clears it if it is a shared table."""

    gradient: Table | Sums
    learning: Learning


# bfloat16: the operands of a `paired` product hold two rounded numbers in each place


class PairFeatures(Op):
    x: Batch
    y: Batch


class PairSamples(Op):
    x: Batch
    y: Batch


class PairWeights(Op):
    weights: Parameter
    by_inputs: Strips
    by_outputs: Strips | None


# One value at a time


class Activate(Op):
    x: Batch
    activation: ActivationFormula
    y: Batch
    slope: Batch | None
    sloped: bool


class Drop(Op):
    x: Batch
    rate: float
    salt: int
    y: Batch
    slope: Batch | None
    sloped: bool


class Add(Op):
    """y = x + other, or a copy of x."""

    x: Batch
    other: Batch | None
    y: Batch
    sloped: bool


class Scale(Op):
    """y = x * gain + bias, with one gain and bias for each channel (the last axis)."""

    x: Batch
    gain: Parameter
    bias: Parameter | None
    y: Batch
    sloped: bool


# Outputs and losses


class Softmax(Op):
    x: Batch
    y: Batch


class Loss(Op):
    """Adds the batch's weighted loss to `total` and writes its gradient."""

    x: Batch
    target: Batch
    weight: Batch | None
    formula: LossFormula
    setting: float
    dx: Batch
    sloped: bool
    total: Totals


class SoftmaxLoss(Op):
    """As `Loss`, for class numbers. One row's loss is at most `ceiling`."""

    x: Batch
    target: Batch
    weight: Batch | None
    smoothing: float
    ceiling: float
    scratch: Batch
    dx: Batch
    sloped: bool
    total: Totals


# Normalisation


class ChannelSums(Op):
    """For each channel, the sums of x and of x * other over positions and samples."""

    x: Batch
    other: Batch
    channels: int
    precise: bool
    sums: Sums | None
    products: Sums


class Normalize(Op):
    """Gives each run of `channels` features mean 0 and variance 1; `scale` keeps 1 / deviation."""

    x: Batch
    channels: int
    epsilon: float
    y: Batch
    scale: Batch


class NormalizeBackward(Op):
    dy: Batch
    y: Batch
    scale: Batch
    channels: int
    dx: Batch
    sloped: bool


class Standardize(Op):
    """y = (x - mean) / sqrt(variance + epsilon) for each channel."""

    x: Batch
    mean: Parameter
    variance: Parameter
    epsilon: float
    y: Batch


class StandardizeBatch(Op):
    """As `Standardize` with the batch's own statistics, towards which `mean` and `variance` move."""

    x: Batch
    sums: Sums
    squares: Sums
    mean: Parameter
    variance: Parameter
    momentum: float
    batch_size: int
    epsilon: float
    y: Batch
    scale: Sums


class StandardizeBatchBackward(Op):
    dy: Batch
    y: Batch
    sums: Sums
    products: Sums
    scale: Sums
    dx: Batch
    sloped: bool


# Images


class Convolve(Op):
    x: Batch
    window: Window
    weights: Parameter
    bias: Parameter
    activation: ActivationFormula
    y: Batch
    slope: Batch | None


class ConvolveBackward(Op):
    dy: Batch
    window: Window
    weights: Parameter
    dx: Batch
    sloped: bool


class ConvolveGradient(Op):
    """The gradients of the weights and the bias; `x` is already padded."""

    x: Batch
    dy: Batch
    window: Window
    scratch: Squares
    weights: Partials
    bias: Partials


class Pad(Op):
    x: Batch
    window: Window
    y: Batch


class Pool(Op):
    """The largest or the mean value of each window. `choice` keeps where the largest was."""

    x: Batch
    window: Window
    largest: bool
    y: Batch
    choice: Batch | None


class PoolBackward(Op):
    dy: Batch
    window: Window
    choice: Batch | None
    dx: Batch
    sloped: bool


class Warp(Op):
    """Moves each image by its own random amounts, up to these limits (pixels, radians, fractions)."""

    x: Batch
    height: int
    width: int
    shift: float
    rotation: float
    scale: float
    elastic: float
    flip: float
    whole_pixels: bool
    salt: int
    y: Batch


# Embeddings of table columns; each reads and writes a stretch of features


class Copy(Op):
    x: Batch
    count: int
    y: Batch


class RunningSum(Op):
    """knots[i] = the sum of the first i rows of `rises`."""

    rises: Parameter
    knots: Table


class Curves(Record):
    """`width` piecewise-linear functions of each of the first `count` inputs, written from `y_start` on.

    Their `bins` even pieces cover -span to span; outside they are flat.
    """

    count: int
    width: int
    bins: int
    span: float
    y_start: int


class Interpolate(Op):
    x: Batch
    curves: Curves
    knots: Table
    y: Batch


class InterpolateGradient(Op):
    x: Batch
    curves: Curves
    dy: Batch
    gradient: Table


class Codes(Record):
    """Input `column` picks one of `levels` rows of a table, from `first_row` on, written from `y_start` on.

    Any other code gives zeros, and so does a share `dropout` of the samples.
    """

    column: int
    first_row: int
    levels: int
    y_start: int
    dropout: float
    salt: int


class Lookup(Op):
    x: Batch
    codes: Codes
    table: Parameter
    y: Batch


class LookupGradient(Op):
    x: Batch
    codes: Codes
    dy: Batch
    gradient: Table
