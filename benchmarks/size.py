"""Time and peak memory of `fourfold report` on large files, for the whole process.

    python benchmarks/size.py [--millions 1 10 100] [--only scores.parquet]

Each file is made in a temporary folder (see TMPDIR), read once from a warm cache, and deleted. The
largest takes 2 GB of disk. The exit status is 1 if a label file needs more than 2 GB of memory.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KINDS = ("labels.csv", "labels.parquet", "scores.csv", "scores.parquet")
MOST_BYTES_FOR_LABELS = 2e9
BATCH = 1_000_000


def write(path: Path, rows: int) -> None:
    """Ten classes named in words, or two classes and scores that all differ."""
    import numpy as np
    import polars as pl
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    names = pl.Series(
        ["plane", "car", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "bus"]
    )

    def batch(size: int) -> pl.DataFrame:
        if path.stem == "labels":
            truth, guess = random.integers(0, 10, (2, size))
            pred = np.where(random.random(size) < 0.8, truth, guess)
            return pl.DataFrame({"truth": names.gather(truth), "pred": names.gather(pred)})
        truth = (random.random(size) < 0.2).astype(np.int8)
        score = 1 / (1 + np.exp(random.normal(1 - 2.0 * truth)))
        return pl.DataFrame({"truth": truth, "score": score})

    batches = (batch(min(BATCH, rows - start)) for start in range(0, rows, BATCH))
    if path.suffix == ".csv":
        with path.open("wb") as file:
            for number, frame in enumerate(batches):
                frame.write_csv(file, include_header=not number)
    else:
        with pq.ParquetWriter(path, batch(1).to_arrow().schema) as writer:
            for frame in batches:
                writer.write_table(frame.to_arrow())


def measure(path: Path) -> tuple[dict, float, int]:
    """The report, the seconds it took, and the most bytes resident at once."""
    command = [sys.executable, "-m", "fourfold", "report", str(path), "--format", "json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"fourfold failed on {path.name}.")
    return json.loads(output), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--millions", type=float, nargs="+", default=[1, 10, 100])
    parser.add_argument("--only", choices=KINDS, nargs="+", default=KINDS)
    options = parser.parse_args()
    print("| File | Rows | On disk | Time | Peak memory | Result |\n|---|--:|--:|--:|--:|---|")
    fits = True
    for kind in options.only:
        for rows in (round(millions * 1e6) for millions in options.millions):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, kind)
                # Written by another process, since a child's peak starts from its parent's size.
                writer = multiprocessing.Process(target=write, args=(path, rows))
                writer.start()
                writer.join()
                report, seconds, peak = measure(path)
                size = path.stat().st_size
            if report["n"] != rows:
                sys.exit(f"fourfold counted {report['n']:,} of {rows:,} rows in {kind}.")
            fits &= path.stem != "labels" or peak <= MOST_BYTES_FOR_LABELS
            print(
                f"| {kind} | {rows:,} | {size / 1e6:,.0f} MB | {seconds:.1f} s "
                f"| {peak / 1e6:,.0f} MB | {'binned' if 'binned' in report else 'exact'} |",
                flush=True,
            )
    return 0 if fits else 1


if __name__ == "__main__":
    sys.exit(main())
