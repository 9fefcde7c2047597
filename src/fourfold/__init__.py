"""Evaluate a classifier from its predictions: how good it is, where it fails, what to ship.

>>> import fourfold as ff
>>> report = ff.evaluate([1, 1, 0, 0], y_score=[0.9, 0.4, 0.6, 0.2], cost_fn=10)
>>> report.decision.threshold
0.3
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__version__ = "0.2.0"

_MODULE_OF_NAME = {
    "Comparison": "_api.compare",
    "ConfusionMatrix": "_tables.matrix",
    "Counts": "_tables.counts",
    "Decision": "_api.decision",
    "Estimate": "_intervals.estimate",
    "Finding": "_support.findings",
    "InputError": "errors",
    "Report": "_api.evaluate",
    "Sweep": "_tables.sweep",
    "choose_threshold": "_api.decision",
    "compare": "_api.compare",
    "evaluate": "_api.evaluate",
    "interval": "_api.interval",
    "load": "_api.load",
    "plot": "_api.plot",
    "sample": "_api.sample",
}
__all__ = list(_MODULE_OF_NAME)

if _TYPE_CHECKING:
    from fourfold._api.compare import Comparison as Comparison
    from fourfold._api.compare import compare as compare
    from fourfold._api.decision import Decision as Decision
    from fourfold._api.decision import choose_threshold as choose_threshold
    from fourfold._api.evaluate import Report as Report
    from fourfold._api.evaluate import evaluate as evaluate
    from fourfold._api.interval import interval as interval
    from fourfold._api.load import load as load
    from fourfold._api.plot import plot as plot
    from fourfold._api.sample import sample as sample
    from fourfold._intervals.estimate import Estimate as Estimate
    from fourfold._support.findings import Finding as Finding
    from fourfold._tables.counts import Counts as Counts
    from fourfold._tables.matrix import ConfusionMatrix as ConfusionMatrix
    from fourfold._tables.sweep import Sweep as Sweep
    from fourfold.errors import InputError as InputError
else:

    def __getattr__(name: str) -> object:
        """Import a public name on first use, so that a training loop never loads the report."""
        if name not in _MODULE_OF_NAME:
            raise AttributeError(f"module 'fourfold' has no attribute {name!r}")
        module = _import_module(f"fourfold.{_MODULE_OF_NAME[name]}")
        value = getattr(module, name)
        globals()[name] = value  # later lookups then skip this function
        return value

    def __dir__() -> list[str]:
        """The public names, including those that have not been imported yet."""
        return [*__all__, "__version__"]
