"""The time and size of `explore`, and how soon its page answers a stroke or a new row.

python benchmarks/explorer.py [TABLE TARGET]...

Needs Playwright, and Chromium on PATH or in MLPJET_BROWSER.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measuring import fastest, print_table
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_iris, make_friedman1

from mlpjet import ImageClassifier, Network, TabularClassifier, TabularRegressor
from mlpjet.columns import as_table, read_target
from mlpjet.files.datasets import load_digit_sample
from mlpjet.files.tables import read_table
from mlpjet.layers import Dense, Residual

# From an input event until the frame that shows its answer has been drawn.
RECORD_DELAYS = """(name) => {
    window.delays = [];
    addEventListener(name, () => {
        const began = performance.now();
        requestAnimationFrame(() => {
            const { port1, port2 } = new MessageChannel();
            port1.onmessage = () => delays.push(performance.now() - began);
            port2.postMessage(0);
        });
    }, true);
}"""


def cases() -> Iterator[tuple[str, Any, Any, Any]]:
    X, y, new_X, new_y = load_digit_sample()
    yield "Demo, 784-256-128-10", ImageClassifier(quality="fast", random_state=0).fit(X, y), new_X, new_y
    yield "Default CNN", ImageClassifier("cnn", epochs=1, augment=False).fit(X[:2000], y[:2000]), new_X, new_y
    X, y = load_iris(return_X_y=True)
    yield "Iris ensemble", TabularClassifier(random_state=0).fit(X, y), X, y
    X, y = make_friedman1(1_000_000, 20, noise=1, random_state=0)
    yield "Ensemble, 20 columns", TabularRegressor(random_state=0).fit(X[:5000], y[:5000]), X, y
    layers = [Dense(64), *[Residual(Dense(64, "relu"), Dense(64))] * 100, Dense(1)]
    yield "100 residual blocks", Network(layers, input_shape=20), X[:5000], y[:5000]
    for path, target in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        frame = read_table(path).frame
        has_classes = read_target(as_table(frame)[target]).classes is not None
        model = (TabularClassifier if has_classes else TabularRegressor)(random_state=0)
        yield Path(path).name, model.fit(frame, target), frame, target


def draw(tab: Any) -> None:
    box = tab.locator("#pad").bounding_box()
    for step, angle in enumerate(np.linspace(0, 4 * np.pi, 100)):
        across, down = 0.5 + 0.3 * np.sin(angle), 0.5 + 0.35 * np.sin(angle / 2)
        tab.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        if not step:
            tab.mouse.down()


def step_through_examples(tab: Any) -> None:
    """Each changes every control at once, and not every table has a slider."""
    tab.get_by_label("Next example").focus()
    for _ in range(40):
        tab.keyboard.press("Enter")
        tab.wait_for_timeout(30)


def delays(browser: Any, path: Path) -> list[float]:
    """Milliseconds to load, and for an answer with a neuron open: median, 95th percentile and CPU time."""
    tab = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    tab.goto(path.as_uri())
    loading = float(tab.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd"))
    tab.get_by_text("Open the busiest neuron").click()
    is_drawn = tab.locator("#pad").count()
    tab.evaluate(RECORD_DELAYS, "pointermove" if is_drawn else "click")
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    (draw if is_drawn else step_through_examples)(tab)
    found = tab.evaluate("delays")
    spent = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
    tab.close()
    return [loading, *np.quantile(found, (0.5, 0.95)).tolist(), 1e3 * spent["TaskDuration"] / len(found)]


def rows(browser: Any, path: Path) -> Iterator[list[object]]:
    for name, model, X, y in cases():
        seconds = fastest(lambda model=model, X=X, y=y: model.explore(X, y).save(path), 2)
        yield [name, f"{len(X):,}", seconds, path.stat().st_size / 1e6, *delays(browser, path)]


def main() -> None:
    header = ["Model", "Rows given", "explore, s", "Page, MB", "Load, ms", "Answer, ms", "95th", "CPU, ms"]
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = shutil.which(os.environ.get("MLPJET_BROWSER", "chromium"))
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        print_table(header, rows(browser, Path(folder) / "page.html"))
        browser.close()


if __name__ == "__main__":
    main()
