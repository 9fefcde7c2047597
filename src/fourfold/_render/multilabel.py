"""A multilabel report as a document."""

from collections.abc import Iterator

from fourfold._render.blocks import Block, Heading, Paragraph, Table
from fourfold._render.checks import check_blocks
from fourfold._render.classes import class_row, worst_by_f1
from fourfold._render.document import finding_blocks, weights_and_groups
from fourfold._render.records import dashes_explained, methods_used, shown, span, title_of
from fourfold._report.figures import exact
from fourfold._report.records import Record
from fourfold._wording import plural

_HEADLINE = ("subset_accuracy", "hamming_loss", "micro_f1", "macro_f1", "weighted_f1", "samples_f1")
_OF_SCORES = ("macro_roc_auc", "macro_average_precision")
_COLUMNS = ("precision", "recall", "f1", "roc_auc")
_MOST_LABELS = 30


def multilabel_blocks(model: Record) -> Iterator[Block]:
    """The whole report."""
    yield Heading(f"{plural(model['n'], 'case')} with {plural(len(model['labels']), 'label')}")
    yield from (Paragraph(line, quiet=True) for line in weights_and_groups(model))
    records = {
        name: model["metrics"][name]
        for name in (*_HEADLINE, *_OF_SCORES)
        if name in model["metrics"]
    }
    methods = methods_used(records)
    yield from finding_blocks(model)
    yield Heading("Overall")
    rows = [
        [title_of(n), shown(r, n), span(r, n), r.get("undefined", "")] for n, r in records.items()
    ]
    yield Table(["", "Value", "95% interval" * bool(methods), ""], rows, words=(0, 3))
    if methods:
        yield Paragraph(methods, quiet=True)
    yield from check_blocks(model)
    yield from _labels(model["classes"])


def _labels(classes: list[Record]) -> Iterator[Block]:
    if len(classes) > _MOST_LABELS:
        yield Heading(f"The {_MOST_LABELS} worst of {len(classes):,} labels, by F1")
        classes = worst_by_f1(classes, _MOST_LABELS)
    else:
        yield Heading("Labels")
    names = [name for name in _COLUMNS if name in classes[0]["metrics"]]
    header = ["", *map(title_of, names), "Actual", "Predicted"]
    rows = [class_row(entry, names) for entry in classes]
    if "threshold" in classes[0]:
        header.append("Threshold")
        rows = [[*row, exact(entry["threshold"])] for row, entry in zip(rows, classes, strict=True)]
    yield Table(header, rows)
    if key := dashes_explained(entry["metrics"][name] for entry in classes for name in names):
        yield Paragraph(key, quiet=True)
