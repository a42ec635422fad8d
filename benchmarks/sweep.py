"""Seeded random networks beside scikit-learn and JAX, the worst ratio first.

    python benchmarks/sweep.py [--seed 0] [--cases 24]

Each case is one epoch of a model that is already set up: a call of `partial_fit`, or for JAX one compiled
scan on dense input. L-BFGS, which JAX lacks, is a whole `fit` of five iterations.
Where scikit-learn lacks an activation, a solver or a loss, it runs its nearest cheaper one.
"""

import argparse
import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from measuring import apart, fastest, print_table
from peers import jax_epoch

import mlpjet
from mlpjet.layers import Dense

ACTIVATIONS = {
    "identity": "identity",
    "relu": "relu",
    "leaky_relu": "relu",
    "sigmoid": "logistic",
    "tanh": "tanh",
    "silu": "logistic",
    "gelu": "logistic",
}
CLASSIFICATION = "softmax", "binary", "multilabel"
LOSSES = *CLASSIFICATION, "squared_error", "huber", "quantile", "poisson"
WORK_PER_CASE = 2e9  # products; a step counts as at least 32 rows


class Case(NamedTuple):
    sizes: tuple[int, ...]
    batch: int
    activation: str
    solver: str
    loss: str
    form: str

    @classmethod
    def draw(cls, generator: np.random.Generator) -> "Case":
        def log_uniform(low: int, high: int) -> int:
            return round(math.exp(generator.uniform(math.log(low), math.log(high))))

        loss, sizes = (
            str(generator.choice(LOSSES)),
            [log_uniform(3, 2048) for _ in range(generator.integers(1, 9))],
        )
        outputs = log_uniform(3, 30) if loss in ("softmax", "multilabel") else 1
        choices = (
            list(ACTIVATIONS),
            ["adam", "adam", "adamw", "sgd", "lbfgs"],
            ["float32"] * 3 + ["float64", "fortran", "sparse"],
        )
        activation, solver, form = (str(generator.choice(each)) for each in choices)
        return cls((*sizes, outputs), log_uniform(1, 4096), activation, solver, loss, form)

    def __str__(self) -> str:
        return f"{'-'.join(map(str, self.sizes))}, batch {self.batch}, {', '.join(self[2:])}"

    def data(self) -> tuple[Any, np.ndarray]:
        weights = sum(a * b for a, b in pairwise(self.sizes))
        steps = int(np.clip(WORK_PER_CASE / (3 * weights * max(self.batch, 32)), 4, 2000))
        rows = (
            max(min(steps, 100_000 // self.batch, 20_000_000 // (self.batch * self.sizes[0])), 2) * self.batch
        )
        generator, outputs = np.random.default_rng(0), self.sizes[-1]
        X = generator.standard_normal(
            (rows, self.sizes[0]), "float64" if self.form == "float64" else "float32"
        )
        if self.form == "sparse":
            X = scipy.sparse.csr_matrix(X * (generator.random(X.shape, "float32") < 0.03))
        y = {
            "softmax": np.arange(rows) % outputs,
            "binary": np.arange(rows) % 2,
            "multilabel": generator.integers(0, 2, (rows, outputs)),
        }.get(self.loss, generator.random(rows).astype(X.dtype))
        return np.asfortranarray(X) if self.form == "fortran" else X, y


def estimator_seconds(case: Case, ours: bool, precision: str) -> float:
    import sklearn.neural_network

    library = mlpjet if ours else sklearn.neural_network
    options = {
        "hidden_layer_sizes": case.sizes[1:-1],
        "batch_size": case.batch,
        "learning_rate_init": 1e-4,
        "tol": 0,
    }
    options |= {"max_iter": 5 if case.solver == "lbfgs" else 1, "random_state": 0}
    if ours:
        options |= {"activation": case.activation, "solver": case.solver}
        options["precision"] = "float64" if case.form == "float64" else precision
    else:
        options |= {
            "activation": ACTIVATIONS[case.activation],
            "solver": case.solver.replace("adamw", "adam"),
        }
    if case.loss in CLASSIFICATION:
        model = library.MLPClassifier(**options)
    else:
        model = library.MLPRegressor(
            case.loss if ours or case.loss == "poisson" else "squared_error", **options
        )
    X, y = case.data()
    if case.solver == "lbfgs":
        return fastest(lambda: model.fit(X, y), 2)
    model.partial_fit(
        X, y, **({"classes": np.arange(max(case.sizes[-1], 2))} if case.loss in CLASSIFICATION else {})
    )
    return fastest(lambda: model.partial_fit(X, y), 2)


def jax_seconds(case: Case) -> float:
    import jax
    import optax

    if case.solver == "lbfgs":
        return math.nan
    X, y = case.data()
    X = X.toarray() if case.form == "sparse" else X
    loss = {
        "softmax": optax.softmax_cross_entropy_with_integer_labels,
        "binary": optax.sigmoid_binary_cross_entropy,
        "multilabel": optax.sigmoid_binary_cross_entropy,
        "squared_error": optax.l2_loss,
        "huber": optax.huber_loss,
        "quantile": lambda z, target: abs(z - target),
        "poisson": lambda z, target: jax.numpy.exp(z) - target * z,
    }[case.loss]
    optimizer = (
        optax.sgd(1e-4, 0.9, nesterov=True) if case.solver == "sgd" else getattr(optax, case.solver)(1e-4)
    )
    layers = [Dense(units, case.activation) for units in case.sizes[1:]]
    network = mlpjet.Network(layers, input_shape=case.sizes[0], precision=X.dtype.name)
    y = y if case.loss == "softmax" else y.reshape(len(y), -1).astype(X.dtype)
    with jax.enable_x64(case.form == "float64"):
        return fastest(jax_epoch(network, X, y, case.batch, optimizer, loss), 2)


def time_cases(library: str, cases: list[Case], precision: str) -> list[float]:
    return [
        jax_seconds(case) if library == "JAX" else estimator_seconds(case, library == "mlpjet", precision)
        for case in cases
    ]


def wide_sparse_seconds(ours: bool) -> float:
    from sklearn.neural_network import MLPClassifier

    X = scipy.sparse.random_array((4000, 100_000), density=0.001, format="csr", dtype="float32", rng=0)
    model = (mlpjet.MLPClassifier if ours else MLPClassifier)(max_iter=5, random_state=0)
    return fastest(lambda: model.fit(X, np.arange(4000) % 2), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=24)
    parser.add_argument(
        "--precision", default="bfloat16", help="float32 runs where the processor has no bfloat16"
    )
    parser.add_argument("--sparse", action="store_true", help="also time 100,000 columns at 0.1%% density")
    arguments = parser.parse_args()
    generator = np.random.default_rng(arguments.seed)
    cases = [Case.draw(generator) for _ in range(arguments.cases)]
    ours, *peers = (
        np.array(apart(time_cases, name, cases, arguments.precision))
        for name in ("mlpjet", "JAX", "scikit-learn")
    )
    leads = np.array(peers) / ours
    rows = [[cases[i], ours[i] * 1e3, *leads[:, i]] for i in np.argsort(np.nanmin(leads, axis=0))]
    rows.append(["Geometric mean", "", *np.exp(np.nanmean(np.log(leads), axis=1))])
    if arguments.sparse:
        seconds = [apart(wide_sparse_seconds, is_ours) for is_ours in (True, False)]
        rows.append(
            ["100000-100-1, batch 200, 0.1% dense, 5 epochs", seconds[0] * 1e3, "", seconds[1] / seconds[0]]
        )
    print_table(["Case", "mlpjet, ms", "Lead over JAX", "Lead over scikit-learn"], rows)


if __name__ == "__main__":
    main()
