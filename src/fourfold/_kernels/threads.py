"""Run a few jobs side by side. Threads last for one call, so a fork never inherits a dead one."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ROWS_A_THREAD = 1 << 18
_MOST_THREADS = 8  # memory is the limit well before this


def threads_for(rows: int) -> int:
    """How many threads are worth starting, and allowed."""
    if rows < 2 * ROWS_A_THREAD:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    allowed = int(asked) if asked.isdecimal() and int(asked) else _MOST_THREADS
    return min(cores or 1, allowed, rows // ROWS_A_THREAD, _MOST_THREADS)


def stretches(rows: int, parts: int) -> list[slice]:
    """Rows in nearly equal parts."""
    return [slice(rows * part // parts, rows * (part + 1) // parts) for part in range(parts)]


def side_by_side(
    job: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`job` of each item: one thread for each, if more than one is allowed."""
    if threads < 2:
        return [job(item) for item in items]
    results: list[Any] = [None] * len(items)
    errors: list[Exception] = []

    def run(place: int) -> None:
        try:
            results[place] = job(items[place])
        except Exception as error:
            errors.append(error)

    helpers = []
    for place in range(1, len(items)):
        try:
            (helper := threading.Thread(target=run, args=(place,))).start()
            helpers.append(helper)
        except RuntimeError:  # no thread can be had
            run(place)
    run(0)
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
    return results


def in_turns(
    job: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Iterator[Result]:
    """`job` of each of any number of items, with only as many at hand as there are threads."""
    while some := list(islice(items, threads)):
        yield from side_by_side(job, some, threads)


def over_stretches(job: Callable[[slice], Result], rows: int) -> list[Result]:
    """`job` of each stretch of the rows, with as many stretches as threads."""
    if (threads := threads_for(rows)) == 1:
        return [job(slice(0, rows))]
    return side_by_side(job, stretches(rows, threads), threads)


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The items, each being made on another thread while the one before it is used."""
    if threads_for(2 * ROWS_A_THREAD) < 2:
        yield from items
        return
    from concurrent.futures import ThreadPoolExecutor

    def following() -> list[Item]:
        return list(islice(items, 1))

    context = copy_context()  # it holds the progress display and how options are spelled
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(context.run, following)
        while made := coming.result():
            coming = worker.submit(context.run, following)
            yield from made
