"""Joins the page's scripts and style sheets, so that users need no build step.

The scripts are ES modules that keep to `import { names } from "./module.js"` and to `export` before a
`function` or a `const`. Each gets a scope of its own, after those that it imports.
"""

import re
from graphlib import TopologicalSorter
from importlib import resources

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function\*?|const) (\w+))", re.MULTILINE)


def _sources(folder: str, suffix: str) -> dict[str, str]:
    files = sorted((resources.files("mlpjet.explorer") / folder).iterdir(), key=lambda file: file.name)
    return {f.name.removesuffix(suffix): f.read_text("utf-8") for f in files if f.name.endswith(suffix)}


def bundle_scripts() -> str:
    sources = _sources("scripts", ".js")
    imports = {name: [module for _, module in _IMPORT.findall(text)] for name, text in sources.items()}
    parts = ["const modules = {};"]
    for name in TopologicalSorter(imports).static_order():
        body = _IMPORT.sub(r"const \1 = modules.\2;", _EXPORT.sub("", sources[name]))
        exported = ", ".join(_EXPORT.findall(sources[name]))
        parts.append(f"modules.{name} = (() => {{\n{body}return {{ {exported} }};\n}})();")
    return "\n".join(parts)


def bundle_styles() -> str:
    return "\n".join(_sources("styles", ".css").values())
