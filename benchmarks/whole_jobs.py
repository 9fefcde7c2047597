"""The jobs that people run from start to end, each beside the least that it could take."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from made_up import NAMES, M, labels, scored
from timing import Job, python

import fourfold as ff

ROWS = 5 * M
EXAMPLE = Path(__file__).parent.parent / "examples" / "breast_cancer.csv"


def whole_jobs():
    """Reports in memory, then commands as whole processes."""
    true, score = scored(ROWS)
    yield beside(
        "`evaluate(y, y_score=s).to_dict()`, 5M rows",
        lambda: ff.evaluate(true, y_score=score).to_dict(),
        ("`np.sort`", lambda: np.sort(score), 6),
        in_process=True,
    )
    many = [column.reshape(M, 20) for column in scored(20 * M, 0.2)]
    yield beside(
        "Multilabel scores, 1M × 20",
        lambda: ff.evaluate(many[0], y_score=many[1], multilabel=True).to_dict(),
        ("`np.sort`", lambda: np.sort(many[1], axis=0), 5),
        in_process=True,
    )
    yield slice_search(true[:M])
    with tempfile.TemporaryDirectory() as folder:
        yield from score_files(Path(folder), true, score)
        yield two_files(Path(folder), true[:M], score[:M])
        yield label_file(Path(folder, "labels.csv"))
        yield from few_labels(Path(folder))
    yield beside(
        "`fourfold report`, 569 rows",
        command("report", EXAMPLE),
        ("`import polars, numpy`", python("-c", "import polars, numpy"), 2),
    )


def beside(title, ours, floor, *, in_process=False):
    """A job with one floor: its name, how to run it, and how many times slower the job may be."""
    name, way, target = floor
    return Job(title, ours, floors={name: way}, targets={name: target}, in_process=in_process)


def command(*words):
    """The command line, as a whole process."""
    return python("-m", "fourfold", *map(str, words))


def text_ids(rows):
    """Distinct ids, in no order."""
    return "case-" + pl.Series(np.random.default_rng(1).permutation(rows)).cast(pl.String)


def slice_search(true):
    """Ten columns of text and ten of numbers, with more errors where two of them meet."""
    random, rows = np.random.default_rng(4), len(true)
    columns = {f"c{n}": random.choice(5 * n + 3, rows).astype(str) for n in range(10)}
    columns |= {f"x{n}": random.normal(size=rows) for n in range(10)}
    is_wrong = random.random(rows) < 0.1 + 0.3 * ((columns["c1"] == "1") & (columns["x3"] > 1))
    frame = pl.DataFrame(columns | {"label": true, "pred": true ^ is_wrong})
    return beside(
        "`find_slices=True`, 1M rows of 20 columns",
        lambda: ff.evaluate(data=frame, find_slices=True),
        ("counting each column", lambda: [column.value_counts() for column in frame], None),
        in_process=True,
    )


def score_files(folder, true, score):
    """A report on distinct scores: plain, with ids and with groups."""
    frame = pl.DataFrame({"label": true, "score": score})
    for kind in ("parquet", "csv"):
        getattr(frame, f"write_{kind}")(path := folder / f"scores.{kind}")
        least = f"import polars, numpy; numpy.sort(polars.read_{kind}({str(path)!r})['score'])"
        yield beside(
            f"`fourfold report scores.{kind}`, 5M rows",
            command("report", path),
            ("reading and sorting", python("-c", least), 2.5),
        )
    patients = np.random.default_rng(2).integers(0, ROWS // 10, ROWS)
    frame.with_columns(case=text_ids(ROWS), patient=patients).write_csv(path)
    for flag, column, target in (("--id", "case", 1.5), ("--group", "patient", 2)):
        yield beside(
            f"`fourfold report scores.csv {flag} {column}`",
            command("report", path, flag, column),
            (f"without `{flag}`", command("report", path), target),
        )


def two_files(folder, true, score):
    """Two models whose files list the same text ids in different orders."""
    first = pl.DataFrame({"id": text_ids(len(true)), "label": true, "score": score})
    noise = np.random.default_rng(3).random(len(true))
    second = first.with_columns(score=0.9 * score + 0.1 * noise).sample(fraction=1, shuffle=True)
    first.write_csv(a := folder / "a.csv")
    second.write_csv(b := folder / "b.csv")
    least = (
        f"import polars as pl, numpy as np; both = pl.read_csv({str(a)!r}).join("
        f"pl.read_csv({str(b)!r}), on='id'); [np.argsort(both[s].to_numpy()) "
        "for s in ('score', 'score_right')]"
    )
    return beside(
        "`fourfold compare a.csv b.csv --id id`, 1M rows",
        command("compare", a, b, "--id", "id"),
        ("joining and sorting", python("-c", least), 3),
    )


def label_file(path):
    """Ten classes named in words."""
    names, (true, pred) = pl.Series(NAMES), labels(10 * M, 10)
    pl.DataFrame({"label": names.gather(true), "pred": names.gather(pred)}).write_csv(path)
    least = (
        f"import polars; polars.scan_csv({str(path)!r}).group_by('label', 'pred').len().collect()"
    )
    return beside(
        "`fourfold report`, 10M text labels",
        command("report", path),
        ("a bare Polars group-by", python("-c", least), 1.75),
    )


def few_labels(folder):
    """Choosing rows to label, and a report on an audit, each beside a report with every label."""
    true, score = scored(10 * M, 0.02)
    frame = pl.DataFrame({"id": np.arange(len(true)), "score": score, "label": true})
    frame.write_csv(labelled := folder / "labelled.csv")
    frame.drop("label").write_csv(unlabelled := folder / "unlabelled.csv")
    is_audited = pl.Series(np.random.default_rng(5).random(len(true)) < 1e-4)
    frame.with_columns(pl.when(is_audited).then("label")).write_csv(audit := folder / "audit.csv")
    plain = "a report with every label", command("report", labelled)
    draw = command("sample", unlabelled, "-o", sheet := folder / "sheet.csv")

    def draw_anew():
        sheet.unlink(missing_ok=True)
        return draw()

    yield beside("`fourfold sample`, 10M rows", draw_anew, (*plain, 2))
    yield beside(
        "`fourfold report --missing unlabelled`, 10M rows",
        command("report", audit, "--missing", "unlabelled"),
        (*plain, None),
    )
