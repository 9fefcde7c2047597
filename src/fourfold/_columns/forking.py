"""Polars' threads do not survive a fork, and a child that needs them would wait for ever."""

import os

from fourfold.errors import InputError

_started_in: list[int] = []
"""The process in which Polars was first given work, if any."""


def check_polars_can_run() -> None:
    """Call this before giving Polars work."""
    if not _started_in:
        _started_in.append(os.getpid())
    elif _started_in[0] != os.getpid():
        raise InputError(
            "This process was forked after its parent had read a file or Polars' data, and Polars "
            'would hang in it. Start workers with multiprocessing.get_context("spawn"), or give '
            "them NumPy arrays or a pandas frame."
        )
