"""The commands: `report`, `compare`, `sample`, `simulate` and `metrics`, with their help."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import fourfold
from fourfold._cli.flags import Command, Group, as_options, with_flags
from fourfold._cli.terminal import (
    complain,
    emit,
    open_in_browser,
    progress_display,
    scratch_page,
    show,
    warn,
)
from fourfold._render.markdown import as_markdown
from fourfold._support.writing import paths_among, write_one
from fourfold.errors import InputError

if TYPE_CHECKING:
    from fourfold._api.result import Result

app = typer.Typer(
    cls=Group,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_requested: bool) -> None:
    """If `--version` was given, print the version and the kind of kernels in use, and exit."""
    if is_requested:
        from fourfold._kernels import backend

        emit(f"fourfold {fourfold.__version__} ({backend.name()} kernels)\n".encode())
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_print_version,
            is_eager=True,
            metavar="",
            help="Show the version.",
        ),
    ] = False,
) -> None:
    """Evaluate a classifier from its predictions.

    ```
    fourfold report predictions.csv                How good is it?
    fourfold report predictions.csv --cost-fn 10   Which threshold?
    fourfold report predictions.csv --open         Explore it
    fourfold compare old.csv new.csv               Which is best?
    fourfold sample predictions.csv -o todo.csv    Which cases to label?
    fourfold simulate                              Learn why
    ```

    Exit status: 0 done, 1 a check or a requirement is not met, 2 bad input or usage.
    """


@app.command(cls=Command)
@with_flags
def report(files: list[str], **flag_values: object) -> None:
    """Say how good a classifier is, where it fails, and which threshold to ship.

    ```
    fourfold report predictions.csv
    fourfold report predictions.csv --cost-fp 1 --cost-fn 10
    fourfold report trial.csv --truth outcome --score marker --positive ill
    fourfold report fraud.csv --cost-fn amount --require 'flagged<=300'
    fourfold report a.csv --require 'recall>=0.9' --guarantee 0.95 -o a.decision
    fourfold report b.csv --threshold a.decision
    fourfold report predictions.csv --by region --check 'macro_f1>=0.8'
    fourfold report predictions.csv -o page.html -o matrix.png
    ```
    """
    from fourfold._api.evaluate import Report

    _run_and_deliver(fourfold.evaluate, Report, files, files, as_options("report", flag_values))


@app.command(cls=Command)
@with_flags
def compare(files: list[str], **flag_values: object) -> None:
    """Rank models on the same cases, and say which could be best.

    A check holds each model against the first, and passes only if the whole interval of their
    difference meets it.

    ```
    fourfold compare old.csv new.csv --id case
    fourfold compare all.csv --score linear --score forest --score svm
    fourfold compare long.csv --model arm --id case --rank-by brier
    fourfold compare cv.csv --score a --score b --fold repeat,fold
    fourfold compare old.csv new.csv --maximize f1 --find-slices
    fourfold compare old.csv new.csv --check 'macro_f1>=-0.01'
    ```
    """
    from fourfold._api.compare import Comparison

    data = files if len(files) > 1 else files[0]
    _run_and_deliver(fourfold.compare, Comparison, files, data, as_options("compare", flag_values))


@app.command(cls=Command)
@with_flags
def sample(files: list[str], **flag_values: object) -> None:
    """Choose the rows to label, and say how much their labels will tell. It needs no truth.

    Fill in the column `truth` of the file that it writes. A report on that file then estimates each
    metric for all the rows.

    ```
    fourfold sample predictions.csv -n 400 -o to_label.xlsx
    fourfold report to_label.xlsx
    ```
    """
    from fourfold._cli.sample import write_sample

    options = as_options("sample", flag_values)
    write_sample(files, _input_paths(files, options), options)


@app.command(cls=Command)
def simulate(
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the page here.")
    ] = None,
) -> None:
    """Open a page that teaches thresholds on made-up scores, or write it with -o."""
    from fourfold._render.page import simulator_page

    path = output or scratch_page()
    if path.suffix.lower() != ".html":
        raise InputError(f"The simulator is a web page. End the name {path} with .html.")
    write_one(path, simulator_page().encode())
    if output is None:
        open_in_browser(path)


@app.command(cls=Command)
def metrics(
    output_format: Annotated[
        Literal["text", "markdown"], typer.Option("--format", help="What to print.")
    ] = "text",
) -> None:
    """List each metric: its formula, range and aliases, and when it is undefined."""
    from fourfold._render.glossary import glossary_blocks

    if output_format == "text":
        show(glossary_blocks())
    else:
        emit(as_markdown(glossary_blocks()).encode())


def _run_and_deliver(
    api_function: Callable[..., "Result"],
    result_type: type["Result"],
    files: list[str],
    data: object,
    options: dict[str, Any],
) -> None:
    """Call `evaluate` or `compare`, then save and print its result as the output flags ask.

    The exit status is 1 if a check or a requirement is not met.
    """
    from fourfold._api.evaluate import InfeasibleReportError
    from fourfold._api.result import check_outputs, failed_checks

    output_format = options.pop("format", "text")
    outputs = options.pop("output", [])
    opens_page = options.pop("open")
    inputs = _input_paths(files, options)
    check_outputs(result_type, outputs, inputs)  # before the work, which may take long
    try:
        with progress_display():
            result = api_function(data=data, **options)
    except InfeasibleReportError as error:
        result = error.closest
        outputs = _without_decision_files(outputs)
    _save_and_print(result, output_format, outputs, opens_page=opens_page)
    for failure in failed_checks(result):
        complain("failed", failure)
    if not result.passed:
        sys.exit(1)


def _input_paths(files: Sequence[str], options: Mapping[str, object]) -> list[Path]:
    """Every file that a command will read, so that no output replaces one."""
    from fourfold._input.sources.paths import paths_in

    data_arguments = [*files, options.get("truth_from")]
    data_paths = [path for argument in data_arguments for path in paths_in(argument)]
    return [*data_paths, *paths_among(options.get("threshold"), options.get("cost_matrix"))]


def _without_decision_files(outputs: Sequence[Path]) -> list[Path]:
    """The output paths other than .decision files, with a warning for each one left out."""
    kept = []
    for path in outputs:
        if path.suffix.lower() == ".decision":
            warn(f"{path} is not written, as there is no decision that can be shipped.")
        else:
            kept.append(path)
    return kept


def _save_and_print(
    result: "Result", output_format: str, outputs: Sequence[Path], *, opens_page: bool
) -> None:
    """Write a result's files, open its page if asked to, and then print it."""
    from fourfold._api.result import blocks_of, content_of, input_notes, save_all

    is_text = output_format in ("text", "brief")
    report_shows_notes = is_text and sys.stdout.isatty()
    if not report_shows_notes:
        for note in input_notes(result):
            warn(note.message)

    page = next((path for path in outputs if path.suffix.lower() == ".html"), None)
    if opens_page and page is None:
        page = scratch_page()
        outputs = [*outputs, page]
    save_all(result, outputs)
    if opens_page and page is not None:
        open_in_browser(page)

    if is_text:
        show(blocks_of(result, brief=output_format == "brief"))
    elif output_format == "json":
        emit(content_of(result, ".json"))
    else:
        emit(content_of(result, ".md"))
