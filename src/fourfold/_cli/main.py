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
CLOSED_PIPE = 141  # as a shell reports SIGPIPE


def main() -> None:
    """The `fourfold` command."""
    with _guard_standard_streams():
        try:
            with _exit_quietly_on_interrupt():
                _run_command()
        except SystemExit as ending:
            # Typer and Rich end with 1 on a closed pipe, which here means a failed check.
            if isinstance(ending.__context__, BrokenPipeError):
                sys.exit(CLOSED_PIPE)
            raise
        except Exception as error:
            from fourfold._cli.terminal import complain

            complain("error", _error_message(error))
            for number, command in enumerate(getattr(error, "__notes__", ())):
                complain("   or" if number else "  run", command)
            sys.exit(2)


def _run_command() -> None:
    """Import the commands and run the one that was typed, printing each warning as one line."""
    # Imports make many objects and hardly any garbage, so collecting often only wastes time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from fourfold._cli.command_line import flag_spelling
    from fourfold._cli.commands import app
    from fourfold._cli.terminal import warn

    with flag_spelling(sys.argv[1:]), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        # On Windows, Typer would expand patterns, ~ and $NAME in every value, even in a label.
        app(prog_name="fourfold", windows_expand_args=False)


def _error_message(error: Exception) -> str:
    """What to tell the user about an error. With FOURFOLD_DEBUG set, a bug is raised instead."""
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
def _exit_quietly_on_interrupt() -> Iterator[None]:
    """Exit with no traceback after Ctrl-C, even if an import has turned it into another error."""
    was_pressed = False

    def interrupt(*_: object) -> None:
        """Handle SIGINT: record that Ctrl-C was pressed, and raise KeyboardInterrupt."""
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
def _guard_standard_streams() -> Iterator[None]:
    """Make writes to a closed stdout or stderr raise OSError, and keep a failure from recurring.

    Python sets a closed stream to None, so it is replaced by one that cannot be written to. A
    stream that cannot be flushed at the end is pointed at the null device.
    """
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
