"""Kernels on generated odd shapes, at every vector width, with guard zones round all that they touch."""

import sys

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from support import oracle
from support.guards import fenced, guarded
from support.networks import arrays_of, normal, stirred

from mlpjet import Network, optimizers
from mlpjet import layers as L

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="guard pages need mprotect")

# (vector bits, batch sizes, registers in a panel); only batches that nearly fill them get the wide panels.
MACHINES = {
    "128": ("128", st.integers(4, 29), 2),
    "256": ("256", st.integers(4, 60), 2),
    "512": ("512", st.integers(4, 60), 2),
    "512-wide": ("512", st.sampled_from([128, 181, 191, 192]), 4),
}
every_machine = pytest.mark.parametrize("machine", MACHINES)
few_examples = settings(max_examples=12, phases=[Phase.generate])  # shrinking would take minutes
widths = st.integers(1, 20) | st.sampled_from([31, 33, 47, 64, 65, 97, 129, 150])


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def as_sparse(X, at_end):
    matrix = sparse.csr_array(X)
    parts = matrix.data, matrix.indices, matrix.indptr
    return sparse.csr_array(tuple(fenced(part, at_end) for part in parts), shape=X.shape)


def check(draw, machine, layers, make_X, precision="float32", form=fenced):
    """Predict, then train on a full batch and a short one, and hold each result against the oracle."""
    bits, batch_sizes, vectors = MACHINES[machine]
    batch_size, at_end = draw(batch_sizes), draw(st.booleans())
    X = make_X(batch_size + draw(st.integers(3, batch_size - 1))).astype(precision)
    tolerance = 3e-4 if precision == "float32" else 1e-6
    with pytest.MonkeyPatch.context() as patch, guarded(at_end) as programs:
        patch.setenv("MLPJET_VECTOR_BITS", bits)
        network = Network(layers, optimizer=optimizers.SGD(1.0), precision=precision, random_state=0)
        for each in stirred(network.build(X.shape[1:])).parameters():
            setattr(each.layer, each.name, fenced(each.array, at_end))
        # Few rows, a batch and many rows are each predicted in their own way.
        for rows in X[:1], X[-3:], X, np.resize(X, (259, *X.shape[1:])):
            expected = oracle.forward(network, rows)
            assert_allclose(network.forward(form(rows, at_end)), expected, rtol=tolerance, atol=tolerance)
        assert_allclose(network.activations(form(rows, at_end))[-1], expected, rtol=tolerance, atol=tolerance)

        outputs, order = expected.shape[1], np.random.default_rng(0).permutation(len(X))
        y = normal(len(X), outputs, seed=1, dtype=precision)
        batches = order[:batch_size], order[batch_size:]
        orders = (fenced(rows, at_end) for rows in batches)
        epochs = network.train(form(X, at_end), fenced(y, at_end), 2, batch_size=batch_size, shuffle=orders)
        for rows in batches:
            check_step(network, epochs, X[rows], y[rows], tolerance)
        epochs.close()
    trained_on = programs[-1].machine
    assert trained_on.vector_bytes * 8 == int(bits)
    assert trained_on.vectors in (1, vectors)  # one register serves a batch that fits in it


def check_step(network, epochs, X, y, tolerance):
    """With a learning rate of 1, a step changes each weight by minus its gradient."""

    def measure():
        return oracle.loss(network, X, y, training=True)

    parameters, before, loss = network.parameters(), arrays_of(network), measure()
    directions = [normal(*each.shape, seed=2) for each in parameters]
    slopes = [oracle.slope_along(measure, *pair) for pair in zip(parameters, directions, strict=True)]
    assert_allclose(next(epochs).loss, loss, rtol=tolerance)
    for each, start, direction, slope in zip(parameters, before, directions, slopes, strict=True):
        if each.learned:
            gradient = start.astype(float) - each.array
            allowed = tolerance * (1 + np.linalg.norm(gradient))
            assert_allclose(np.vdot(gradient, direction), slope, atol=allowed, err_msg=f"{each.layer} {each}")
            each.array[...] = start


def check_dense(draw, machine, precision):
    features, *hidden, outputs = draw(st.lists(widths, min_size=3, max_size=4))
    layers = [*(L.Dense(units, "tanh") for units in hidden), L.Dense(outputs)]
    check(draw, machine, layers, lambda rows: normal(rows, features), precision)


@every_machine
@settings(few_examples, max_examples=25)
@given(data=st.data())
def test_dense(machine, data):
    check_dense(data.draw, machine, "float32")


@pytest.mark.parametrize("machine", ["128", "512-wide"])
@few_examples
@given(data=st.data())
def test_dense_in_float64(machine, data):
    check_dense(data.draw, machine, "float64")


@every_machine
@few_examples
@given(data=st.data(), units=widths, features=st.integers(40, 200), density=st.sampled_from([0.02, 0.5]))
def test_sparse(machine, data, units, features, density):
    def make_X(rows):
        return normal(rows, features) * (np.random.default_rng(3).random((rows, features)) < density)

    check(data.draw, machine, [L.Dense(units), L.Dense(2)], make_X, form=as_sparse)


@every_machine
@settings(few_examples, max_examples=6)
@given(data=st.data(), features=st.integers(32, 150), units=st.integers(32, 140), at_end=st.booleans())
def test_dense_input_that_is_mostly_zeros(machine, data, features, units, at_end):
    """From 512 rows on, the first layer skips the features that are blank in a whole panel."""
    bits, batch_sizes, _ = MACHINES[machine]
    rng, batch_size = np.random.default_rng(0), data.draw(batch_sizes)
    filled = rng.random((520, features)) < rng.choice([0, 0, 0, 0.02, 0.5], features)
    X, y = (normal(520, features) * filled).astype("float32"), normal(520, 5, dtype="float32")
    X[:200] = 0
    batches = np.arange(batch_size), np.arange(520 - batch_size, 520), np.arange(300, 299 + batch_size)
    with pytest.MonkeyPatch.context() as patch, guarded(at_end):
        patch.setenv("MLPJET_VECTOR_BITS", bits)
        network = Network([L.Dense(units, "tanh"), L.Dense(5)], optimizer=optimizers.SGD(1.0), random_state=0)
        stirred(network.build(features))
        assert_allclose(network.forward(fenced(X, at_end)), oracle.forward(network, X), atol=3e-4)
        epochs = network.train(fenced(X, at_end), y, 3, batch_size=batch_size, shuffle=batches)
        for rows in batches:
            check_step(network, epochs, X[rows], y[rows], 3e-4)


@every_machine
@few_examples
@given(
    data=st.data(),
    image=pairs(3, 7),
    channels=st.integers(1, 8),
    filters=st.integers(1, 9) | st.sampled_from([17, 35, 67]),
    window=st.tuples(pairs(1, 3), pairs(1, 3), pairs(0, 2)),
)
def test_images(machine, data, image, channels, filters, window):
    size, stride, padding = window
    convolution = L.Conv2D(filters, size, "tanh", stride=stride, padding=padding)
    pool = tuple(data.draw(st.integers(1, side)) for side in convolution.output_shape(image)[:2])
    layers = [
        L.Conv2D(channels, 3, "tanh", padding="same"),
        convolution,
        L.MaxPool2D(pool, data.draw(pairs(1, 3))),
        L.GlobalAveragePool2D(),
        L.Dense(2),
    ]
    check(data.draw, machine, layers, lambda rows: normal(rows, *image, 2))


@every_machine
@few_examples
@given(
    data=st.data(),
    numbers=st.integers(1, 7),
    levels=st.lists(st.integers(1, 20), min_size=1, max_size=3),
    sizes=st.tuples(st.integers(1, 19), st.integers(1, 5), st.integers(1, 19)),
    units=widths.filter(lambda units: units > 2),
)
def test_tables(machine, data, numbers, levels, sizes, units):
    def make_X(rows):
        codes = [np.arange(rows) % (count + 2) - 1 for count in levels]
        return np.column_stack([3 * normal(rows, numbers), *codes])

    bins, curves, width = sizes
    layers = [
        L.Embedding(numbers, tuple(levels), bins=bins, curves=curves, width=width),
        L.Dense(units),
        L.Residual([L.LayerNorm(epsilon=0.01), L.BatchNorm(epsilon=0.01)]),
        L.Dense(2),
    ]
    check(data.draw, machine, layers, make_X)


@pytest.mark.parametrize("bits", ["128", "256", "512"])
@few_examples
@given(image=pairs(1, 9), channels=st.integers(1, 3), rows=st.integers(4, 29), at_end=st.booleans())
def test_augmentation_reads_only_its_own_image(bits, image, channels, rows, at_end):
    """An image of one colour stays as it is however far it is moved, unless something else is read."""
    X = normal(rows, 1, 1, channels, dtype="float32") * np.ones((*image, 1), "float32")
    with pytest.MonkeyPatch.context() as patch, guarded(at_end):
        patch.setenv("MLPJET_VECTOR_BITS", bits)
        augment = L.Augment(shift=50, rotation=180, scale=0.9, elastic=20, flip=True)
        network = Network([augment, L.Dense(2)], optimizer=optimizers.SGD(0.0), random_state=0)
        network.fit(fenced(X, at_end), network.forward(X), 2, batch_size=rows)
    assert max(epoch.loss for epoch in network.history) < 1e-9


def test_guards_notice_a_stray_write():
    with pytest.raises(AssertionError, match="wrote outside"), guarded() as programs:
        Network([L.Dense(2)]).forward(normal(5, 3, dtype="float32"))
        programs[0].arena[-1] = 0


def test_a_row_longer_than_the_block_of_listed_inputs():
    network, X = Network([L.Dense(70)], random_state=0), normal(2, 2500, dtype="float32").clip(0)
    assert_allclose(network.forward(X), oracle.forward(network, X), atol=1e-4)


def test_many_rows_are_predicted_from_weights_that_are_up_to_date():
    network = stirred(Network([L.Dense(64, "tanh"), L.Dense(32)], input_shape=9, random_state=0))
    X = normal(1501, 9, dtype="float32")
    for rows in X, X[:100], X:
        assert_allclose(network.forward(rows), oracle.forward(network, rows), atol=1e-4)
        network.weights[1][...] *= -1
