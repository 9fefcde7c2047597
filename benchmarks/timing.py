"""Time ways of doing one job side by side, after checking that they give the same answer."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

_SECONDS_A_WAY = 1.0
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 2000


@dataclass
class Job:
    """One job. `floors` do less than the job, so their answers are not compared."""

    title: str
    ours: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    floors: dict[str, Callable] = field(default_factory=dict)
    targets: dict[str, float] = field(default_factory=dict)
    """For a peer, how many times faster to be. For a floor, how many times slower at the most."""
    tolerance: float = 1e-9
    in_process: bool = True


def python(*arguments):
    """A whole process."""
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def best_time(way: Callable) -> float:
    """The quickest of several runs, which is the one that other work disturbed least."""
    times = []
    while len(times) < _FEWEST_ROUNDS or (
        sum(times) < _SECONDS_A_WAY and len(times) < _MOST_ROUNDS
    ):
        start = time.perf_counter()
        way()
        times.append(time.perf_counter() - start)
        if times[0] > 2 * _SECONDS_A_WAY:  # the run that compared the answers has warmed it up
            break
    return min(times)


def peak_bytes(way: Callable) -> int:
    """The most memory that a run takes from Python and NumPy, beyond its input."""
    tracemalloc.start()
    way()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def as_time(seconds: float) -> str:
    """A time in a unit that suits it."""
    if seconds < 1e-3:
        return f"{seconds * 1e6:,.0f} µs"
    return f"{seconds * 1e3:,.{int(seconds < 0.1)}f} ms"


def table_row(job: Job) -> str:
    """Run a job, and give its row of the Markdown table."""
    answer = job.ours()
    for name, peer in job.peers.items():
        np.testing.assert_allclose(
            peer(), answer, atol=job.tolerance, err_msg=f"{job.title}: {name}"
        )
    ours, others = best_time(job.ours), []
    for name, way in (job.peers | job.floors).items():
        theirs, target = best_time(way), job.targets.get(name)
        if name in job.floors:
            text, is_met = f"{ours / theirs:.2f}× its time", ours / theirs <= (target or np.inf)
        else:
            text, is_met = f"{theirs / ours:,.1f}× as fast", theirs / ours >= (target or 1)
        verdict = f" (target {target}×)" * bool(target) + " **missed**" * (not is_met)
        others.append(f"{name} {as_time(theirs)}: {text}{verdict}")
    memory = f"{peak_bytes(job.ours) / 1e6:,.1f} MB" if job.in_process else ""
    return f"| {job.title} | {as_time(ours)} | {memory} | {'<br>'.join(others)} |"
