"""One Chromium for all tests of the page, and the small models that they share."""

import os
import shutil

import pytest
from explorer.reader import Reader
from explorer.tables import customers

from mlpjet import ImageClassifier, TabularClassifier
from mlpjet.files.datasets import load_digit_sample

QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


def without_browser(reason):
    if os.environ.get("MLPJET_REQUIRE_BROWSER") == "1":
        pytest.fail(f"MLPJET_REQUIRE_BROWSER is 1, but {reason}")
    pytest.skip(f"The page is not tested, because {reason}")


@pytest.fixture(scope="package")
def browser():
    chosen = os.environ.get("MLPJET_BROWSER")
    names = [chosen] if chosen else ["chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        without_browser(f"{names[0]} was not found. Install Chromium, or set MLPJET_BROWSER to its path.")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        without_browser("Playwright is not installed. Install mlpjet[dev].")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        yield (chromium := playwright.chromium.launch(executable_path=path, args=flags))
        chromium.close()


@pytest.fixture
def read(browser, tmp_path):
    """Opens a page from disk. Every test fails if its page logs anything or asks for anything."""
    readers = []

    def open_page(page, **options):
        path = tmp_path / f"page{len(readers)}.html"
        page.save(path)
        readers.append(Reader(browser, path, **options))
        return readers[-1]

    yield open_page
    for reader in readers:
        reader.tab.context.close()
    for reader in readers:
        assert reader.messages == []
        assert reader.requests == [reader.address]


@pytest.fixture(scope="package")
def digits():
    """A model, with images and labels that it has not seen."""
    X, y, new_X, new_y = load_digit_sample()
    model = ImageClassifier(hidden_layer_sizes=(96, 48), epochs=6, augment=False, random_state=0)
    return model.fit(X, y), new_X[:300], new_y[:300]


@pytest.fixture(scope="package")
def ensemble():
    """A table model with every kind of column, and its table."""
    table = customers()
    return TabularClassifier("fast", random_state=0).fit(table, "left"), table
