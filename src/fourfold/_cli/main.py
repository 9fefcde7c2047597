"""Run a command, and turn whatever goes wrong into one message and an exit status.

Imports wait until Ctrl-C is handled, since they take most of a short run.
"""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # as a shell reports SIGINT
CLOSED_PIPE = 141  # and SIGPIPE


def main() -> None:
    """The `fourfold` command."""
    with _standard_streams():
        try:
            with _interruptible():
                _run()
        except SystemExit as ending:
            # Typer and Rich end with 1 on a closed pipe, which here means a failed check.
            if isinstance(ending.__context__, BrokenPipeError):
                sys.exit(CLOSED_PIPE)
            raise
        except Exception as error:
            from fourfold._cli.terminal import complain

            complain("error", _explanation(error))
            for number, command in enumerate(getattr(error, "__notes__", ())):
                complain("   or" if number else "  run", command)
            sys.exit(2)


def _run() -> None:
    # Imports make many objects and hardly any garbage, so searching them only wastes time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from fourfold._cli.command_line import flag_spelling
    from fourfold._cli.commands import app
    from fourfold._cli.terminal import warn

    with flag_spelling(sys.argv[1:]), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        # On Windows, Typer would expand patterns, ~ and $NAME in every value, even in a label.
        app(prog_name="fourfold", windows_expand_args=False)


def _explanation(error: Exception) -> str:
    from fourfold.errors import InputError

    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this input. Evaluate it in parts and add the tables."
    if os.environ.get("FOURFOLD_DEBUG"):
        raise error
    return (
        f"This is a fault in fourfold, not in your input: {type(error).__name__}: {error}. "
        "Please report it; FOURFOLD_DEBUG=1 shows where it happened."
    )


@contextmanager
def _interruptible() -> Iterator[None]:
    """End quietly after Ctrl-C, even if an import has turned it into another error."""
    was_pressed = False

    def interrupt(*_: object) -> None:
        nonlocal was_pressed
        was_pressed = True
        # Polars raises it too, and the second one may land in a finalizer, which would print it.
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        was_pressed = True
    finally:
        if was_pressed:
            sys.exit(INTERRUPTED)
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def _standard_streams() -> Iterator[None]:
    """Make a closed stream fail like any other, and a failed one fail only once."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", encoding="utf-8"))
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Python flushes again on its way out, and would change the status
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
