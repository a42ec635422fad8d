"""`explore`, and the page that it returns."""

import base64
import hashlib
import html
import os
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

import jinja2
from threadpoolctl import threadpool_limits

from mlpjet.explorer.bundle import bundle_scripts, bundle_styles
from mlpjet.explorer.content import describe
from mlpjet.files.atomic import replacing


@dataclass(frozen=True)
class Page:
    """A whole HTML file, which needs no other file and no connection."""

    html: str = field(repr=False)
    n_examples: int  # the rows of the caller's data that are inside it

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, atomically."""
        with replacing(path) as stream:
            stream.write(self.html.encode())

    def _repr_html_(self) -> str:
        return (
            '<iframe title="mlpjet explorer" sandbox="allow-scripts" '
            f'style="width: 100%; height: 860px; border: 0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


def explore(model: Any, X: Any = None, y: Any = None) -> Page:
    """The page of a `Network` or a fitted estimator.

    Some rows of `X` go into the page as examples; without `X`, none do. `y` has their true answers, or names
    the column of `X` that has them.
    """
    if X is None and y is not None:
        raise ValueError("y was given without X. Pass the rows that it belongs to as well.")
    with threadpool_limits(1, "blas"):  # the products are small, and waiting threads slow a busy machine
        content = describe(model, X, y)
    source = (resources.files("mlpjet.explorer") / "page.html.jinja").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["digest"] = _digest
    text = environment.from_string(source).render(
        content=content, script=bundle_scripts(), style=bundle_styles()
    )
    return Page(text, content["examples"]["count"])


def _digest(text: str) -> str:
    """How a Content-Security-Policy names the one script or style sheet that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
