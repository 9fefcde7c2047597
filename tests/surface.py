"""All that programs can rely on, a line each. `make surface` prints it into surface.txt."""

import contextlib
import inspect
import pkgutil
import tempfile
import typing
from pathlib import Path

import numpy as np
import typer
from strategies import binned

import fourfold as ff
from fourfold._cli.commands import app
from fourfold._metrics.catalog import METRICS
from fourfold._support.findings import FindingCode

RESULTS = (ff.Report, ff.Comparison, ff.Decision, ff.Estimate, ff.Finding)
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
        *(f"finding {code}" for code in sorted(typing.get_args(FindingCode))),
        *metric_names(results),
    ]


def modules():
    for module in pkgutil.walk_packages(ff.__path__, "fourfold."):
        if "._" not in module.name:
            yield f"module {module.name}"
            imported = __import__(module.name, fromlist=["*"])
            for name, value in sorted(vars(imported).items()):
                if not name.startswith("_") and inspect.isfunction(value):
                    yield from described(f"{module.name}.{name}", value)
                elif not name.startswith("_"):
                    yield f"{module.name}.{name}"


def python_names(results):
    for name in sorted(ff.__all__):
        value = getattr(ff, name)
        is_made_directly = value not in (ff.InputError, ff.Sweep, *RESULTS)
        title = f"fourfold.{name}"
        yield from described(title, value) if is_made_directly else [title]
    report = results["Report"][0]
    counts = report.decision.counts
    others = [report.matrix, report.sweep, report.decision, counts, ff.interval(counts, "recall")]
    named = {title: examples[0] for title, examples in results.items()}
    named |= {type(value).__name__: value for value in (*others, report.findings[0])}
    for kind, value in named.items():
        for name in dir(value):
            if name in OPERATORS or not name.startswith("_"):
                member, title = getattr(value, name), f"{kind}.{name}"
                yield from described(title, member) if inspect.ismethod(member) else [title]


def described(title, function):
    """Its positional parameters on one line, and a line for each option and each word it takes."""
    parameters = inspect.signature(function).parameters.values()
    public = [each for each in parameters if not each.name.startswith("_")]
    plain = {each.name: each.replace(annotation=each.empty) for each in public}
    positional = [each for each in plain.values() if each.kind is not each.KEYWORD_ONLY]
    yield f"{title}{inspect.Signature(positional)}"
    for each in public:
        if each.kind is each.KEYWORD_ONLY:
            yield f"{title}(*, {plain[each.name]})"
        yield from (f"{title} takes {each.name}={word!r}" for word in words_in(each.annotation))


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
            typed = " ".join(filter(None, ["$ fourfold", title, *sorted(flag.opts)]))
            yield typed
            if flag.multiple:
                yield f"{typed} may be repeated"
            yield from (f"{typed} {word}" for word in words_in(hints[flag.name]))


def outputs(results):
    for title, (result, *_) in results.items():
        if title != "MultilabelReport":
            yield from (f"{title} is saved as {suffix}" for suffix in sorted(result._SUFFIXES))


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
    few = np.where(rows % 3, np.nan, truth)
    decided = {"cost_fn": 5, "require": "recall>=0.5", "check": "f1>=0.5"}
    guaranteed = {"require": "recall>=0.5", "guarantee": 0.9, "expected_saving": True}
    matrix = {0: {0: 0, 1: 5, "ask": 1}, 1: {0: 5, 1: 0, "ask": 1}}
    reports = [
        ff.evaluate(truth, pred, y_score=score, by=site, id=rows, **decided),
        ff.evaluate(truth, y_score=score, lower_is_positive=True, prevalence=0.1, labels=[0, 1]),
        ff.evaluate(truth, gappy, missing="wrong", sample_weight=score + 1, group=rows // 4),
        ff.evaluate(truth, pred, by=site),
        saving := ff.evaluate(truth, y_score=score, cost_fn=rows, **guaranteed),
        ff.evaluate(truth, y_score=score, cost_fn=rows, threshold=saving.decision),
        ff.evaluate(truth, y_score=score, cost_matrix=matrix),
        ff.evaluate(rows % 3, y_score=each),
        ff.evaluate([[0, 1], [0, 0]], [[0, 1], [1, 0]], interval="bootstrap"),
        ff.evaluate([0, 1], [0, 0], by=["a", "b"]),
        ff.evaluate([0, 1, 0], [0, 1, 1], by=["a", "a", "a"], interval="bootstrap"),
        ff.evaluate(binned(ff.Sweep.from_scores(truth, score))),
        ff.evaluate(few, y_score=score, missing="unlabelled", by=site, cost_fn=5),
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
            ff.compare(few, (pred, truth), missing="unlabelled"),
            ff.compare([0, 1, 0], ([0, 1, 0], [0, 1, 1])),
            ff.compare(truth, (pred, truth), sample_weight=score + 1, group=rows // 4),
        ],
    }


if __name__ == "__main__":
    print(*surface(), sep="\n")
