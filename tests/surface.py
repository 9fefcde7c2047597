"""All that programs can rely on, a line each. `make surface` prints it into surface.txt."""

import contextlib
import inspect
import pkgutil
import re
import tempfile
import typing
from pathlib import Path

import numpy as np
import typer

import fourfold as ff
from fourfold._cli.commands import app
from fourfold._metrics.catalog import METRICS

OPERATORS = ("__add__", "__radd__")
NAMED_BY_THE_DATA = ("metrics", "key")
"""The JSON objects whose keys are the names of metrics or of columns."""


def surface():
    """Every line, in order."""
    results = some_results()
    return [
        *modules(),
        *python_names(results),
        *flags(),
        *outputs(results),
        *json_keys(results),
        *(f"finding {code}" for code in finding_codes()),
        *metric_names(results),
    ]


def modules():
    for module in pkgutil.walk_packages(ff.__path__, "fourfold."):
        if "._" not in module.name:
            yield f"module {module.name}"
            imported = __import__(module.name, fromlist=["*"])
            for name, value in sorted(vars(imported).items()):
                if not name.startswith("_") and inspect.isfunction(value):
                    yield described(f"{module.name}.{name}", value)
                elif not name.startswith("_"):
                    yield f"{module.name}.{name}"


def python_names(results):
    for name in sorted(ff.__all__):
        value = getattr(ff, name)
        is_made_directly = value not in (ff.InputError, ff.Sweep)
        yield described(f"fourfold.{name}", value) if is_made_directly else f"fourfold.{name}"
    report = results["Report"][0]
    counts = report.decision.counts
    others = [report.matrix, report.sweep, report.decision, counts, ff.interval(counts, "recall")]
    for value in (*(examples[0] for examples in results.values()), *others):
        for name in dir(value):
            if name in OPERATORS or not name.startswith("_"):
                member, title = getattr(value, name), f"{type(value).__name__}.{name}"
                yield described(title, member) if inspect.ismethod(member) else title


def described(title, function):
    """A signature without its types, but with the words that each option takes."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=Words(words_in(parameter.annotation)) or parameter.empty)
        for parameter in signature.parameters.values()
    ]
    return f"{title}{inspect.Signature(parameters)}"


class Words(tuple):
    def __repr__(self):
        return "|".join(self)


def words_in(annotation):
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return parts
    return [word for part in parts for word in words_in(part)]


def flags():
    group = typer.main.get_command(app)
    for title, command in {"": group, **group.commands}.items():
        hints = typing.get_type_hints(inspect.unwrap(command.callback))
        for flag in command.params:
            words = "|".join(words_in(hints[flag.name]))
            parts = ["$ fourfold", title, *sorted(flag.opts), words, "..." * flag.multiple]
            yield " ".join(filter(None, parts))


def outputs(results):
    for title, (result, *_) in results.items():
        yield f"{title} is saved as {' '.join(sorted(result._SUFFIXES))}"


def json_keys(results):
    for title, examples in results.items():
        found = {path for result in examples for path in paths_in(result.to_dict())}
        yield from (f"{title} JSON {path}" for path in sorted(found))


def paths_in(node, path=""):
    if isinstance(node, list):
        for item in node:
            yield from paths_in(item, f"{path}[]")
    elif isinstance(node, dict):
        for key, value in node.items():
            here = f"{path}.{'*' if path.endswith(NAMED_BY_THE_DATA) else key}"
            yield here
            yield from paths_in(value, here)


def finding_codes():
    source = "".join(path.read_text("utf-8") for path in Path(ff.__file__).parent.rglob("*.py"))
    return sorted(set(re.findall(r'Finding\(\s*"(\w+)"', source)))


def metric_names(results):
    yield from (f"metric {name}" for metric in METRICS for name in (metric.name, *metric.aliases))
    for title, examples in results.items():
        names = {name for result in examples for name in result.to_dict()["metrics"]}
        yield from (f"metric {name} is in a {title}" for name in sorted(names))


def some_results():
    """Results that between them have every key."""
    random, rows = np.random.default_rng(0), np.arange(400)
    truth, site = rows % 2, np.where(rows < 100, "new", "old")
    score = (0.5 * np.where(site == "new", 1 - truth, truth) + random.random(400) / 2).round(2)
    pred, each = (score > 0.6).astype(int), random.dirichlet([1, 1, 1], 400)
    columns = {"y": truth, "p": pred, "s": score, "site": site, "one": rows * 0 + 1, "case": rows}
    gappy, sets = [None, *pred[1:]], np.stack([truth, pred], axis=1)
    decided = {"cost_fn": 5, "require": "recall>=0.5", "check": "f1>=0.5"}
    reports = [
        ff.evaluate(truth, pred, y_score=score, by=site, id=rows, **decided),
        ff.evaluate(truth, y_score=score, lower_is_positive=True, prevalence=0.1, labels=[0, 1]),
        ff.evaluate(truth, gappy, missing="wrong", sample_weight=score + 1, group=rows // 4),
        ff.evaluate(truth, pred, by=site),
        ff.evaluate(rows % 3, y_score=each),
        ff.evaluate([[0, 1], [0, 0]], [[0, 1], [1, 0]], interval="bootstrap"),
        ff.evaluate([0, 1], [0, 0], by=["a", "b"]),
        ff.evaluate([0, 1, 0], [0, 1, 1], by=["a", "a", "a"], interval="bootstrap"),
        ff.evaluate(binned(ff.Sweep.from_scores(truth, score))),
        ff.evaluate("y", "p", confidence="s", count="one", group="site", data=columns),
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        lines = [columns, *zip(*columns.values(), strict=True)]
        Path("a.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
        named = {"sample_weight": "one", "cost_fp": "one", "cost_fn": "case", "id": "case"}
        reports.append(ff.evaluate("y", y_score="s", data="a.csv", **named))
    return {
        "Report": reports,
        "MultilabelReport": [
            ff.evaluate(sets, y_score=each[:, :2], multilabel=True, check="macro_f1>=0.5"),
            ff.evaluate([{"a"}, {"b"}, None], [{"a"}, (), ()], multilabel=True, missing="drop"),
            ff.evaluate(sets, sets, multilabel=True, sample_weight=score + 1, group=rows // 4),
            ff.evaluate([{"a"}, ()], [(), ()], multilabel=True),
        ],
        "Comparison": [
            ff.compare(truth, y_score=(score, each[:, 0]), id=rows, check="f1>=-0.01", by=site),
            ff.compare([0, 1, 1], ([0, 0, 0], [0, 1, None]), missing="wrong"),
            ff.compare([0, 1, 0], ([0, 1, 0], [0, 1, 1])),
            ff.compare(truth, (pred, truth), sample_weight=score + 1, group=rows // 4),
        ],
    }


def binned(sweep):
    sweep._binned = True  # as a file of 20 million distinct scores would make it
    return sweep


if __name__ == "__main__":
    print(*surface(), sep="\n")
