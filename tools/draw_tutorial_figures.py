"""Run the code of docs/tutorial.md and draw its figures from the networks it makes. Needs matplotlib."""

import io
import re
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

DOCS = Path(__file__).parents[1] / "docs"
BLUE, RED, COLOURS = "#2166ac", "#b2182b", "RdBu_r"
PIXELS = 200


def run_tutorial() -> SimpleNamespace:
    names: dict[str, object] = {}
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    for block in re.findall(r"^```python\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
        exec(block, names)
    return SimpleNamespace(**names)


def plane(low: float, high: float) -> np.ndarray:
    side = np.linspace(low, high, PIXELS)
    return np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)


def paint(axes: Axes, grid: np.ndarray, shares: np.ndarray, points: np.ndarray, answers: np.ndarray) -> None:
    """Shade the plane from blue (0) to red (1), and mark the examples with their right answers."""
    extent = (grid.min(), grid.max()) * 2
    axes.imshow(shares.reshape(PIXELS, PIXELS), COLOURS, vmin=-0.4, vmax=1.4, origin="lower", extent=extent)
    axes.scatter(*points.T, 220, [RED if answer else BLUE for answer in answers], edgecolors="white")
    for point, answer in zip(points, answers, strict=True):
        axes.text(*point, str(answer), color="white", weight="bold", ha="center", va="center_baseline")
    axes.set(xticks=[0, 1], yticks=[0, 1], xlabel="$x_1$", ylabel="$x_2$")


def decisions(made: SimpleNamespace) -> Figure:
    figure, panels = plt.subplots(1, 2, figsize=(6, 3))
    grid = plane(-0.4, 1.4)
    for axes, network, title in zip(
        panels, (made.hard, made.soft), ("Hard: step", "Soft: sigmoid"), strict=True
    ):
        paint(axes, grid, network.forward(grid), made.corners, made.hard.predict(made.corners))
        axes.set_title(title)
    figure.colorbar(panels[1].images[0], boundaries=np.linspace(0, 1, 41), ticks=[0, 0.5, 1], label="output")
    return figure


def xor(made: SimpleNamespace) -> Figure:
    figure, panels = plt.subplots(1, 4, figsize=(9.6, 2.7))
    grid, hidden_grid = plane(-0.4, 1.4), plane(-1.4, 1.4)
    hidden, output = made.two_layers.activations(grid)
    for axes, shares in zip(panels, [*(hidden.T + 1) / 2, output], strict=False):
        paint(axes, grid, shares, made.corners, made.xor)
    last_layer = made.Network(made.two_layers.layers[1:])
    paint(panels[3], hidden_grid, last_layer.forward(hidden_grid), made.hidden, made.xor)
    panels[3].set(xticks=[-1, 1], yticks=[-1, 1], xlabel="hidden neuron 1", ylabel="hidden neuron 2")
    titles = "Hidden neuron 1", "Hidden neuron 2", "Output", "The corners, moved"
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title)
    return figure


def curves(made: SimpleNamespace) -> Figure:
    figure, panels = plt.subplots(1, 3, figsize=(9.6, 2.6), sharey=True)
    wider = np.linspace(-4, 4, 400)[:, None]
    for axes, (neurons, network) in zip(panels, made.fits.items(), strict=True):
        axes.plot(made.x, made.curve, color="0.8", linewidth=6, label="examples")
        axes.plot(wider, network.forward(wider), color=RED, label="network")
        axes.set(title=f"{neurons} hidden neuron{'s' * (neurons > 1)}", xlabel="x")
    panels[0].legend(frameon=False)
    return figure


def digits(made: SimpleNamespace) -> Figure:
    figure = plt.figure(figsize=(9.6, 3.1))
    losses, neurons, mistakes = figure.subfigures(1, 3, width_ratios=[1.15, 1, 0.9])
    axes, history = losses.subplots(), made.reader.history
    numbers = [epoch.number for epoch in history]
    axes.plot(numbers, [epoch.loss for epoch in history], color=BLUE, label="training digits")
    axes.plot(numbers, [epoch.validation_loss for epoch in history], color=RED, label="held-out digits")
    axes.set(xlabel="epoch", xticks=numbers[4::5], ylim=0)
    axes.legend(frameon=False)
    losses.suptitle("Loss")

    for axes, weights in zip(neurons.subplots(3, 3).flat, made.reader.weights[0].T, strict=False):
        axes.imshow(weights.reshape(28, 28), COLOURS, vmin=-abs(weights).max(), vmax=abs(weights).max())
        axes.axis("off")
    neurons.suptitle("Weights of nine hidden neurons")

    read = made.reader.predict(made.test_images)
    for axes, row in zip(
        mistakes.subplots(3, 3).flat, np.flatnonzero(read != made.test_labels), strict=False
    ):
        axes.imshow(made.test_images[row], "gray_r")
        axes.set_title(f"{made.test_labels[row]} read as {read[row]}", fontsize=8, pad=1)
        axes.axis("off")
    mistakes.suptitle("Nine mistakes")
    return figure


def main() -> None:
    plt.switch_backend("agg")
    plt.rcParams.update(
        {"figure.constrained_layout.use": True, "font.size": 9, "axes.titlesize": 10, "figure.titlesize": 10}
        | {"axes.spines.top": False, "axes.spines.right": False}
    )
    made = run_tutorial()
    for draw in decisions, xor, curves, digits:
        picture = io.BytesIO()
        draw(made).savefig(picture, dpi=100)
        with_palette = Image.open(picture).convert("RGB").quantize(128)  # a third of the size
        with_palette.save(DOCS / "images" / f"tutorial-{draw.__name__}.png", optimize=True)


if __name__ == "__main__":
    main()
