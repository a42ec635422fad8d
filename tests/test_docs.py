"""Every Python block of the README and the manual runs, and so does every example."""

import re
import sys
import types
from pathlib import Path

import pytest
from support.processes import run_python

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text_of(p))], ids=lambda path: path.name)
def test_page(page, tmp_path, monkeypatch, own_activations):
    text, module = text_of(page), types.ModuleType("page")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "page", module)  # dataclasses and pickle look a class's module up
    for block in BLOCK.finditer(text):
        lines_before = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback shows the page's line
        exec(compile(lines_before + block[1], str(page), "exec"), vars(module))


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, tmp_path):
    output, _ = run_python(script, *["--quick"] * ("--quick" in text_of(script)), cwd=tmp_path)
    assert output or any(tmp_path.iterdir()), "the example neither printed nor wrote anything"
