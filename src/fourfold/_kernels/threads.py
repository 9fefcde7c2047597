"""Run jobs in parallel. Threads last for one call, so a forked process inherits no dead one."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ROWS_PER_THREAD = 1 << 18  # the fewest rows that are worth a thread
_MOST_THREADS = 8  # memory is the limit well before this


def threads_for(rows: int) -> int:
    """How many threads to use on this many rows, within the cores and OMP_NUM_THREADS."""
    if rows < 2 * ROWS_PER_THREAD:
        return 1
    threads = min(_usable_cores(), rows // ROWS_PER_THREAD, _MOST_THREADS)
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if limit.isdecimal() and int(limit) > 0:
        return min(threads, int(limit))
    return threads


def _usable_cores() -> int:
    """The number of processor cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def stretches(rows: int, parts: int) -> list[slice]:
    """Split a number of rows into `parts` consecutive slices of nearly equal length."""
    return [slice(rows * part // parts, rows * (part + 1) // parts) for part in range(parts)]


def parallel_map(
    job: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """Apply `job` to each item in parallel, and return the results in order.

    With `threads` of 2 or more, every item gets a thread. Otherwise they are done one by one.
    """
    if threads < 2:
        return [job(item) for item in items]
    results: list[Any] = [None] * len(items)
    errors: list[Exception] = []

    def run_job(position: int) -> None:
        """Apply the job to the item at a position, and store its result or its error."""
        try:
            results[position] = job(items[position])
        except Exception as error:
            errors.append(error)

    workers = []
    for position in range(1, len(items)):
        try:
            worker = threading.Thread(target=run_job, args=(position,))
            worker.start()
            workers.append(worker)
        except RuntimeError:  # the system cannot start another thread
            run_job(position)
    run_job(0)
    for worker in workers:
        worker.join()
    if errors:
        raise errors[0]
    return results


def parallel_map_in_batches(
    job: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Iterator[Result]:
    """Apply `job` to a stream of items in parallel, taking only `threads` items at a time."""
    while batch := list(islice(items, threads)):
        yield from parallel_map(job, batch, threads)


def parallel_map_row_ranges(job: Callable[[slice], Result], rows: int) -> list[Result]:
    """Split a number of rows into one slice for each thread, and return `job` of each slice."""
    threads = threads_for(rows)
    if threads == 1:
        return [job(slice(0, rows))]
    return parallel_map(job, stretches(rows, threads), threads)


def prefetched(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items, prefetching each on another thread while the one before it is used."""
    if threads_for(2 * ROWS_PER_THREAD) < 2:
        yield from items
        return
    from concurrent.futures import ThreadPoolExecutor

    def fetch_next() -> list[Item]:
        """The next item in a list of one, or an empty list when there are no more."""
        return list(islice(items, 1))

    context = copy_context()  # it holds the progress display and how options are spelled
    with ThreadPoolExecutor(1) as worker:
        pending = worker.submit(context.run, fetch_next)
        while fetched := pending.result():
            pending = worker.submit(context.run, fetch_next)
            yield from fetched
