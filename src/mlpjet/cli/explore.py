"""`mlpjet explore`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from mlpjet.cli import options
from mlpjet.cli.outputs import check_output
from mlpjet.cli.running import load_model
from mlpjet.cli.terminal import counted, say

PagePath = Annotated[str, options.output_option("PAGE", "The HTML file to write.")]


def explore(
    model_path: options.ModelPath,
    output: PagePath,
    data: Annotated[str | None, options.data_argument("Examples to put in the page.")] = None,
    no_open: options.NoOpen = False,
    target: options.Answers = None,
    ignore: options.Ignore = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Write a page that shows what each neuron does. It is one file, and works offline."""
    check_output(output, [model_path, data])
    model = load_model(model_path)
    if data is None:
        given = {"--target": target, "--ignore": ignore, "--encoding": encoding, "--sheet": sheet}
        options.refuse(given, "without DATA")
        publish(model.explore(), output, no_open)
        return
    from mlpjet.cli.examples import TableOptions, examples_from

    examples = examples_from(model, [data], TableOptions(target, ignore, None, encoding, sheet))
    publish(model.explore(examples.inputs, _as_y(model, examples.truths)), output, no_open)


def _as_y(model: Any, truths: list[Any]) -> Any:
    """The true values in the form that the model's `fit` would take."""
    import numpy as np

    from mlpjet.cli.models import is_for_tables
    from mlpjet.cli.table_data import plain_values

    if not truths:
        return None
    if is_for_tables(model):
        return {truth.name: truth for truth in truths}
    columns = [each if isinstance(each, np.ndarray) else plain_values(each) for each in truths]
    return np.column_stack(columns) if columns[1:] else columns[0]


def publish(page: Any, output: str, no_open: bool) -> None:
    """Save the page, say what went into it, and open it where there is a screen."""
    page.save(output)
    if page.n_examples:
        say(f"Wrote {output} with {counted(page.n_examples, 'example row')}. Anyone with the page sees them.")
    else:
        say(f"Wrote {output} with 0 example rows.")
    if not no_open and _has_screen() and Path(output).is_file():
        import webbrowser

        webbrowser.open(Path(output).resolve().as_uri())


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in the terminal."""
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
