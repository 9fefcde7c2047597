"""fourfold beside its peers, through the public API with all validation on."""

import argparse
import compileall
import importlib.util
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pyarrow as pa
import pycm
import rapidstats
import scors
from made_up import NAMES, M, labels, scored
from sklearn import metrics
from timing import Job, python, table_row
from whole_jobs import whole_jobs

import fourfold as ff
from fourfold import compat


def torchmetrics_peer(name, *arrays, **options):
    """A function of torchmetrics as a peer, with its checks off, if it is installed."""
    if not importlib.util.find_spec("torchmetrics"):
        return {}
    import torch
    from torchmetrics.functional import classification

    tensors, function = list(map(torch.from_numpy, arrays)), getattr(classification, name)
    return {"torchmetrics": lambda: function(*tensors, validate_args=False, **options).numpy()}


def matrix(title, true, pred, *, weights=None, with_pycm=False, **more):
    """The confusion matrix."""
    plain = [np.asarray(column).ravel() for column in (true, pred)]
    peers = {"scikit-learn": lambda: metrics.confusion_matrix(*plain, sample_weight=weights)}
    if with_pycm:
        lists = [column.tolist() for column in plain]
        peers["PyCM"] = lambda: pycm.ConfusionMatrix(*lists).to_array()
    if plain[0].dtype.kind in "iu" and weights is None:
        classes = int(plain[0].max()) + 1
        peers |= torchmetrics_peer("multiclass_confusion_matrix", *plain[::-1], num_classes=classes)
    if plain[0].dtype == bool:
        cells = lambda c: [[c.tn, c.fp], [c.fn, c.tp]]  # noqa: E731
        peers["rapidstats"] = lambda: cells(rapidstats.metrics.confusion_matrix(true, pred))

    def ours():
        return ff.ConfusionMatrix.from_predictions(true, pred, sample_weight=weights).to_numpy()

    return Job(f"Matrix, {title}", ours, peers, tolerance=1e-3, **more)


def auc(title, true, score, *, weights=None, **more):
    """The sweep and its exact ROC AUC."""
    frame, flags = pl.DataFrame({"true": true, "score": score}), true.astype(np.uint8)
    same_type = None if weights is None else weights.astype(score.dtype)
    peers = {
        "scikit-learn": lambda: metrics.roc_auc_score(true, score, sample_weight=weights),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(true, score, sample_weight=weights),
        "scors": lambda: scors.roc_auc(flags, score, weights=same_type),
    }
    if weights is None:
        peers["polars-ds"] = lambda: frame.select(polars_ds.query_roc_auc("true", "score")).item()

    def ours():
        return ff.Sweep.from_scores(true, score, sample_weight=weights).metric("roc_auc")

    return Job(f"AUC, {title}", ours, peers, tolerance=1e-6, **more)


def main_jobs():
    """The jobs that have targets."""
    true, pred = labels(10 * M, 10)
    floor = {"summing both": lambda: (true.sum(), pred.sum())}
    yield matrix("10M int64, 10 classes", true, pred, floors=floor, targets={"summing both": 1.5})
    yield Job(
        "`evaluate(...).to_dict()` on the same",
        lambda: ff.evaluate(true, pred).to_dict()["metrics"]["macro_f1"]["value"],
        {
            "scikit-learn": lambda: metrics.classification_report(true, pred, output_dict=True)[
                "macro avg"
            ]["f1-score"]
        },
        targets={"scikit-learn": 100},
    )
    texts = NAMES[true[:M]].tolist(), NAMES[pred[:M]].tolist()
    yield matrix("1M Python strings", *texts, with_pycm=True, targets={"PyCM": 8})
    binary, score = scored(10 * M)
    floor = {"`np.sort`": lambda: np.sort(score)}
    yield auc(
        "10M distinct float64",
        binary,
        score,
        floors=floor,
        targets={"rapidstats": 5, "`np.sort`": 1.5},
    )
    few = labels(100, 10)
    yield Job(
        "Macro F1 of 100 rows",
        lambda: ff.ConfusionMatrix.from_predictions(*few).metric("f1", average="macro"),
        {"scikit-learn": lambda: metrics.f1_score(*few, average="macro")}
        | torchmetrics_peer("multiclass_f1_score", *few[::-1], num_classes=10),
        targets={"scikit-learn": 30},
        tolerance=1e-6,
    )
    yield from resampling_jobs(binary[:100_000], score[:100_000])
    yield from import_jobs()
    for name, columns, target in (
        ("f1_score", labels(M, 2), 30),
        ("roc_auc_score", (binary[:M], score[:M]), 10),
    ):
        ours, theirs = (lambda m=m, n=name, c=columns: getattr(m, n)(*c) for m in (compat, metrics))
        yield Job(
            f"`compat.{name}`, 1M rows",
            ours,
            {"scikit-learn": theirs},
            targets={"scikit-learn": target},
        )


def resampling_jobs(true, score):
    """Intervals from 1,000 resamples, counting included. Their ends agree only up to chance."""
    flagged, peer = score >= 0.5, rapidstats.Bootstrap(iterations=1000, method="percentile", seed=0)

    def ends(table, name):
        found = ff.interval(table, name, method="bootstrap", resamples=1000)
        return found.low, found.high

    yield Job(
        "1,000 resamples of 100k rows: F1",
        lambda: ends(ff.ConfusionMatrix.from_predictions(true, flagged), "f1"),
        {"rapidstats": lambda: peer.confusion_matrix(true, flagged).fbeta[::2]},
        targets={"rapidstats": 100},
        tolerance=1e-3,
    )
    yield Job(
        "1,000 resamples of 100k rows: AUC",
        lambda: ends(ff.Sweep.from_scores(true, score), "roc_auc"),
        {"rapidstats": lambda: peer.roc_auc(true, score)[::2]},
        targets={"rapidstats": 10},
        tolerance=1e-3,
    )


def import_jobs():
    """Whole processes that only import."""
    floor = {"`import numpy`": python("-c", "import numpy")}
    for program in ("import fourfold", "from fourfold import ConfusionMatrix, Sweep"):
        yield Job(
            f"`{program}`",
            python("-c", program),
            floors=floor,
            targets=dict.fromkeys(floor, 1.5),
            in_process=False,
        )


def masks_with_a_score(true, score):
    """A whole report that allows for 40 images, beside one that takes the pixels as independent."""
    masks, scores = (column.reshape(40, 500, 500) for column in (true, score))
    return Job(
        "`evaluate` of 40 masks with a score, 10M pixels",
        lambda: ff.evaluate(masks, y_score=scores).metrics["roc_auc"].value,
        {"scikit-learn's AUC alone": lambda: metrics.roc_auc_score(true, score)},
        floors={"flattened": lambda: ff.evaluate(true, y_score=score)},
    )


def other_jobs():
    """Other shapes, on which no peer should be quicker."""
    true, pred = labels(10 * M, 10)
    weights = np.random.default_rng(1).random(10 * M)
    runs = (
        np.repeat(column[: M // 10], 100).reshape(40, 500, 500)
        for column in labels(M, 21, np.uint8)
    )
    yield matrix("10M uint8 mask pixels", *runs)
    yield matrix("10M bool", *labels(10 * M, 2, bool))
    yield matrix("10M int64, 1,000 classes", *labels(10 * M, 1000))
    yield matrix("10M int64, weighted", true, pred, weights=weights)
    texts = NAMES[true[:M]], NAMES[pred[:M]]
    for kind, make in (("NumPy", np.array), ("pandas", pd.Series), ("Arrow", pa.array)):
        yield matrix(f"1M {kind} strings", *map(make, texts), with_pycm=True)
    binary, score = scored(10 * M)
    yield auc("10M float32", binary, score.astype(np.float32))
    yield masks_with_a_score(binary, score.astype(np.float32))
    floor = {"`np.sort`": lambda: np.sort(score)}
    yield auc(
        "10M, weighted", binary, score, weights=weights, floors=floor, targets={"`np.sort`": 3}
    )
    yield auc("10M, 101 distinct scores", binary, score.round(2))
    yield auc("10M, 0.1% positive", *scored(10 * M, 0.001))
    few = binary[: M // 10]
    risks = list(1 / (1 + np.exp(-np.random.default_rng(2).normal(few - 0.5, 1, (20, len(few))))))
    yield Job(
        "compare, 20 models on 100k rows",
        lambda: [ff.compare(few, y_score=risks).to_dict()["ranking"]["models"][0]["value"]],
        floors={"scikit-learn's 20 areas": lambda: [metrics.roc_auc_score(few, r) for r in risks]},
    )


def scaling_jobs():
    """Ten times the rows. Both sizes are beyond the processor's caches."""
    large = {"Matrix": labels(50 * M, 10), "AUC": scored(50 * M)}
    ways = {
        "Matrix": lambda *columns: ff.ConfusionMatrix.from_predictions(*columns).metric("accuracy"),
        "AUC": lambda *columns: ff.Sweep.from_scores(*columns).metric("roc_auc"),
    }
    for name, way in ways.items():
        columns = large.pop(name)
        small = [column[: 5 * M] for column in columns]
        floor = {"5M rows": lambda w=way, c=small: w(*c)}
        yield Job(
            f"{name}, 50M rows",
            lambda w=way, c=columns: w(*c),
            floors=floor,
            targets={"5M rows": 13},
        )


def main():
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", default=[""], help="run only jobs with one in the title"
    )
    words = parser.parse_args().words
    compileall.compile_dir(Path(ff.__file__).parent, quiet=1)  # as an installer does
    print(python("-m", "fourfold", "--version")().stdout.decode())
    print("| Job | fourfold | Extra memory | Beside |\n|---|--:|--:|---|")
    for jobs in (main_jobs, whole_jobs, other_jobs, scaling_jobs):
        for job in jobs():
            if any(word in job.title for word in words):
                print(table_row(job), flush=True)


if __name__ == "__main__":
    main()
