"""Run a command, and turn whatever goes wrong into one message and an exit status."""

import os
import sys
import warnings

from fourfold.errors import InputError, flag_spelling

INTERRUPTED = 130  # as a shell reports SIGINT


def main() -> None:
    """The `fourfold` command."""
    try:
        from fourfold._cli.commands import app
        from fourfold._cli.terminal import warn

        with flag_spelling(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            app(prog_name="fourfold")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.")
    except MemoryError:
        _fail("There is not enough memory for this input. Evaluate it in parts and add the tables.")
    except Exception as error:
        if os.environ.get("FOURFOLD_DEBUG"):
            raise
        _fail(
            f"This is a fault in fourfold, not in your input: {type(error).__name__}: {error}. "
            "Please report it; FOURFOLD_DEBUG=1 shows where it happened."
        )


def _fail(message: str) -> None:
    from fourfold._cli.terminal import complain

    complain("error", message)
    sys.exit(2)
