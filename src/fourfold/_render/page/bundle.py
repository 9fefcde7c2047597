"""Inline the page's styles, scripts and data. This is all the building that there is."""

import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template

from fourfold._metrics.entry import CountMetric
from fourfold._render.page.formulas import entries_module
from fourfold._render.page.html import text
from fourfold._support.json_values import Json, strict_json

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:function|const|class) (\w+))", re.MULTILINE)
_COMMENT = re.compile(r"^ *(//[^\n]*|/\*\*((?!\*/).)*\*/)\n", re.MULTILINE | re.DOTALL)
"""A JavaScript comment that shares no line with code."""
_STYLES = ("base", "controls", "figures", "charts", "classes", "comparison", "print")


def assemble(
    title: str,
    head: str,
    body: str,
    entry: str = "",
    data: Json = None,
    extra_metrics: Sequence[CountMetric] = (),
    plots: Mapping[str, Sequence[Json]] | None = None,
) -> str:
    """A whole page, which hands its data to `start` in the entry module and draws its plots.

    `plots` is keyed by the id of the element whose sections they go in. `extra_metrics` are those
    whose formulas the page needs beyond the catalogue's.
    """
    apps = [(entry, "app", data)] if entry else []
    if plots is not None:
        apps += [("plots", root, list(charts)) for root, charts in plots.items() if charts]
    modules: dict[str, str] = {}
    for name in ("frame", "scrolling", "printing", *(name for name, _, _ in apps)):
        _add_module(name, modules, extra_metrics)
    starts = [
        f'${name}.start(document.getElementById("{root}"), {_script_literal(app_data)});'
        for name, root, app_data in apps
    ]
    return Template(_read_asset("page.html")).substitute(
        title=text(title),
        head=head,
        body=body,
        style="".join(_read_asset(f"css/{name}.css") for name in _STYLES),
        script="\n".join(['"use strict";', *modules.values(), *starts]),
    )


def _add_module(name: str, modules: dict[str, str], extra_metrics: Sequence[CountMetric]) -> None:
    """Add a JavaScript module after its imports, as a function that returns its exports."""
    if name in modules:
        return
    source = entries_module(extra_metrics) if name == "entries" else _read_asset(f"js/{name}.js")
    for _, imported in _IMPORT.findall(source):
        _add_module(imported, modules, extra_metrics)
    source = _COMMENT.sub("", source)
    exports = ", ".join(_EXPORT.findall(source))
    source = _EXPORT.sub("", _IMPORT.sub(r"const \1 = $\2;", source))
    modules[name] = f"const ${name} = (() => {{\n{source}\nreturn {{ {exports} }};\n}})();"


def _script_literal(data: Json) -> str:
    """Data as a JavaScript literal. With no "<" in it, no text can end the script."""
    encoded = json.dumps(strict_json(data), separators=(",", ":"), allow_nan=False)
    return encoded.replace("<", "\\u003c")


def _read_asset(name: str) -> str:
    """The text of a template, style sheet or script that ships in this package."""
    return files(__package__).joinpath(name).read_text("utf-8")
