"""Microseconds per training step on five shapes, beside scikit-learn, PyTorch and JAX.

    python benchmarks/training.py [--chart docs/images/speed.svg]

All train ReLU networks in float32 with Adam, shuffling each epoch. mlpjet and scikit-learn are timed through
whole calls of `MLPClassifier.fit` with two epochs; the other two without their set-up or compilation.
"""

import argparse
import subprocess
import sys
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from measuring import apart, fastest, print_table
from peers import jax_epoch, torch_epoch

import mlpjet
from mlpjet.layers import Dense


class Shape(NamedTuple):
    sizes: tuple[int, ...]
    batch: int
    rows: int

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        generator = np.random.default_rng(1)
        X = generator.normal(size=(self.rows, self.sizes[0])).astype(np.float32)
        return X, np.argmax(X @ generator.normal(size=(self.sizes[0], self.sizes[-1])), axis=1)

    def flops_per_step(self) -> int:
        products = [inputs * outputs for inputs, outputs in pairwise(self.sizes)]
        return 2 * self.batch * (3 * sum(products) - products[0])


SHAPES = {
    "tiny": Shape((8, 32, 32, 2), 32, 64_000),
    "default": Shape((20, 100, 2), 200, 100_000),
    "table": Shape((54, 256, 256, 256, 7), 256, 25_600),
    "mnist": Shape((784, 256, 128, 10), 128, 25_600),
    "wide": Shape((784, 1024, 1024, 10), 256, 12_800),
}
PEERS = "JAX", "PyTorch", "scikit-learn"


def microseconds(library: str, shape: Shape, **options: Any) -> float:
    (X, y), steps = shape.table(), shape.rows / shape.batch
    if library in ("JAX", "PyTorch"):
        network = mlpjet.Network(
            [Dense(units, "relu") for units in shape.sizes[1:]], input_shape=shape.sizes[0]
        )
        return (
            fastest((jax_epoch if library == "JAX" else torch_epoch)(network, X, y, shape.batch), 3)
            / steps
            * 1e6
        )
    from sklearn.neural_network import MLPClassifier

    kind = mlpjet.MLPClassifier if library == "mlpjet" else MLPClassifier
    model = kind(shape.sizes[1:-1], batch_size=shape.batch, max_iter=2, **options)
    return fastest(lambda: model.fit(X, y), 3) / (2 * steps) * 1e6


def on_every_shape(library: str) -> list[float]:
    return [microseconds(library, shape) for shape in SHAPES.values()]


def beside_a_busy_process(name: str) -> list[object]:
    quiet = microseconds("mlpjet", SHAPES[name], n_threads=1)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            disturbed = microseconds("mlpjet", SHAPES[name])
        finally:
            busy.kill()
    return [name, quiet, disturbed, disturbed / quiet]


def draw(times: dict[str, list[float]], path: str) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mlpjet", "font.size": 10})
    figure, panels = plt.subplots(1, len(SHAPES), figsize=(10, 2.3), sharey=True, layout="constrained")
    for i, (axes, shape) in enumerate(zip(panels, SHAPES.values(), strict=True)):
        speeds = [times["scikit-learn"][i] / each[i] for each in times.values()]
        bars = axes.barh(list(times), speeds, color=["#0072b2", *["#a9b1ba"] * len(PEERS)])
        axes.bar_label(bars, fmt="%.1fx", padding=3)
        axes.set(xlim=(0, 1.35 * max(speeds)), xticks=[], ylim=(len(times) - 0.4, -0.6))
        axes.set_title(f"{'-'.join(map(str, shape.sizes))}\nbatch {shape.batch}", loc="left", fontsize=10)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.tick_params(left=False)
    figure.suptitle(
        "Training speed, relative to scikit-learn (longer is faster)", x=0.01, ha="left", weight="bold"
    )
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", help="draw the result into this SVG file")
    chart = parser.parse_args().chart
    times = {library: apart(on_every_shape, library) for library in ("mlpjet", *PEERS)}
    rows = []
    for i, (name, shape) in enumerate(SHAPES.items()):
        ours = times["mlpjet"][i]
        peers = [f"{times[peer][i]:,.0f} ({times[peer][i] / ours:.2f}x)" for peer in PEERS]
        rows.append([name, ours, shape.flops_per_step() / ours / 1e3, *peers])
    print_table(["Shape", "mlpjet, µs a step", "GFLOP/s", *PEERS], rows)
    header = ["Shape", "One thread, quiet", "Default threads, beside a busy process", "Ratio"]
    print_table(header, map(beside_a_busy_process, SHAPES))
    if chart:
        draw(times, chart)


if __name__ == "__main__":
    main()
