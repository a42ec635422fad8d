"""The three ways to compute `z = x @ weights + bias` and to learn from it."""

from mlpjet.formulas.activations import ActivationFormula
from mlpjet.plan import ops
from mlpjet.plan.builder import Plan
from mlpjet.plan.memory import Batch, Parameter, Rows, SparseInput, Strips, Table, Tensor, Totals

Finish = tuple[ActivationFormula, Batch, Batch | None]  # from `Plan.fused_activation`


def emit_plain(plan: Plan, x: Tensor, weights: Parameter, bias: Parameter, z: Tensor, finish: Finish) -> None:
    filled = plan.find_filled(x.values)
    plan.forward.append(ops.Dense(x.values, filled, weights, bias, *finish, paired=False))
    if not z.gradient:
        return
    if x.gradient:
        plan.on_the_way_back(ops.DenseBackward(z.gradient, weights, x.gradient, x.sloped, paired=False))
    dz, learning = Rows(z.size), (plan.learning(weights), plan.learning(bias))
    if z.size <= ops.NarrowUpdate.MOST_COLUMNS:
        plan.updates.append(ops.NarrowUpdate(x.values, z.gradient, *learning))
    else:
        plan.on_the_way_back(ops.ToRows(z.gradient, dz))
        plan.updates.append(ops.DenseUpdate(x.values, filled, dz, *learning, paired=False))


def emit_paired(
    plan: Plan, x: Tensor, weights: Parameter, bias: Parameter, z: Tensor, finish: Finish
) -> None:
    """As `emit_plain`, for training, with each operand first rounded to bfloat16."""
    assert z.gradient
    x_pairs, dz_pairs = Batch(-(-x.size // 2)), Batch(-(-z.size // 2))
    by_inputs, by_outputs = Strips(z.size, x_pairs.columns), Strips(dz_pairs.columns, x.size)
    plan.prepare.append(ops.PairWeights(weights, by_inputs, by_outputs if x.gradient else None))

    x_by_samples, dz_by_samples, dz = Batch(x.size), Batch(z.size), Rows(z.size)
    plan.forward += [ops.PairFeatures(x.values, x_pairs), ops.PairSamples(x.values, x_by_samples)]
    filled = plan.find_filled(x_pairs)
    plan.forward.append(ops.Dense(x_pairs, filled, by_inputs, bias, *finish, paired=True))
    if x.gradient:
        plan.on_the_way_back(
            ops.PairFeatures(z.gradient, dz_pairs),
            ops.DenseBackward(dz_pairs, by_outputs, x.gradient, x.sloped, paired=True),
        )
    plan.on_the_way_back(ops.PairSamples(z.gradient, dz_by_samples), ops.ToRows(dz_by_samples, dz))
    learning = plan.learning(weights), plan.learning(bias)
    plan.updates.append(ops.DenseUpdate(x_by_samples, filled, dz, *learning, paired=True))


def emit_by_row(plan: Plan, x: Batch | SparseInput, weights: Parameter, bias: Parameter, z: Tensor) -> None:
    """For sparse input, and for predicting very few rows."""
    plan.forward.append(ops.DenseByRow(x, plan.order, weights, bias, z.values))
    if z.gradient:
        assert isinstance(x, SparseInput)
        dz, scratch = Rows(z.size), (Table(z.size, weights.rows), Totals(weights.rows))
        learning = plan.learning(weights), plan.learning(bias)
        plan.on_the_way_back(ops.ToRows(z.gradient, dz))
        plan.updates.append(ops.SparseUpdate(x, plan.order, dz, *scratch, *learning))
