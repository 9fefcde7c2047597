"""Detect a forked process. Polars' threads do not survive a fork, so it would hang there."""

import os

from fourfold.errors import InputError

_started_in: list[int] = []
"""The id of the process in which Polars was first used. The list is empty until then."""


def check_polars_can_run() -> None:
    """Refuse to go on in a fork of a process that used Polars. Call this before using Polars."""
    if not _started_in:
        _started_in.append(os.getpid())
    elif _started_in[0] != os.getpid():
        raise InputError(
            "This process was forked after its parent had read a file or Polars' data, and Polars "
            'would hang in it. Start workers with multiprocessing.get_context("spawn"), or give '
            "them NumPy arrays or a pandas frame."
        )
