"""The commands."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import fourfold
from fourfold._cli import flags
from fourfold._cli.terminal import emit, open_in_browser, progress_display, scratch_page, show, warn
from fourfold._render.markdown import as_markdown
from fourfold._writing import write_one
from fourfold.errors import InputError

if TYPE_CHECKING:
    from fourfold._api.report import Result

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        emit(f"fourfold {fourfold.__version__}\n".encode())
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Evaluate a classifier from its predictions.

    ```
    fourfold report predictions.csv                How good is it?
    fourfold report predictions.csv --cost-fn 10   Which threshold?
    fourfold report predictions.csv --open         Explore it
    fourfold simulate                              Learn why
    ```

    Exit status: 0 done, 2 bad input or usage.
    """


@app.command()
def report(
    files: flags.Files,
    truth: flags.Truth = None,
    pred: flags.Pred = None,
    score: flags.Score = None,
    weight: flags.Weight = None,
    count: flags.Count = None,
    positive: flags.Positive = None,
    lower_is_positive: flags.LowerIsPositive = False,
    labels: flags.Labels = None,
    ignore: flags.Ignore = None,
    missing: flags.Missing = None,
    threshold: flags.Threshold = None,
    cost_fp: flags.CostFp = None,
    cost_fn: flags.CostFn = None,
    maximize: flags.Maximize = None,
    minimize: flags.Minimize = None,
    sep: flags.Sep = None,
    decimal: flags.DecimalMark = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    na: flags.Na = None,
    ignore_case: flags.IgnoreCase = False,
    transpose: flags.Transpose = False,
    output_format: flags.Format = "text",
    output: flags.Outputs = None,
    open_page: flags.Open = False,
) -> None:
    """Say how good a classifier is, where it fails, and which threshold to ship.

    ```
    fourfold report predictions.csv
    fourfold report predictions.csv --cost-fp 1 --cost-fn 10
    fourfold report trial.csv --truth outcome --score marker --positive ill
    fourfold report predictions.csv -o page.html -o matrix.png
    ```
    """
    from fourfold._api.report import Report
    from fourfold._sources.reading import paths_in

    Report._check_outputs(output or (), paths_in(files))
    with progress_display():
        result = fourfold.evaluate(
            truth,
            pred,
            y_score=score,
            data=files,
            pos_label=positive,
            lower_is_positive=lower_is_positive,
            labels=flags.split_labels(labels),
            ignore=ignore,
            missing=missing,
            sample_weight=weight,
            count=count,
            threshold=threshold,
            cost_fp=cost_fp,
            cost_fn=cost_fn,
            maximize=maximize,
            minimize=minimize,
            sep=sep,
            decimal=decimal,
            encoding=encoding,
            sheet=sheet,
            na=na,
            ignore_case=ignore_case,
            transpose=transpose,
        )
    _deliver(result, result._evaluation.notes, output_format, output or (), open_page)


@app.command()
def simulate(
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the page here.")
    ] = None,
    open_page: flags.Open = False,
) -> None:
    """Open a page that teaches thresholds on made-up scores, or write it with -o."""
    from fourfold._render.page import simulator_page

    path = output or scratch_page()
    if path.suffix.lower() != ".html":
        raise InputError(f"The simulator is a web page. End the name {path} with .html.")
    write_one(path, simulator_page().encode())
    if open_page or output is None:
        open_in_browser(path)


@app.command()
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


def _deliver(
    result: "Result",
    notes: Sequence[tuple[str, str]],
    output_format: str,
    outputs: Sequence[Path],
    open_page: bool,
) -> None:
    from fourfold._api.report import as_bytes

    # On a terminal the report itself is about to show them.
    if output_format != "text" or not sys.stdout.isatty():
        for _, message in notes:
            warn(message)
    page = next((path for path in outputs if path.suffix.lower() == ".html"), None)
    if open_page and page is None:
        page = scratch_page()
        outputs = [*outputs, page]
    result._save_all(outputs)
    if open_page and page is not None:
        open_in_browser(page)
    if output_format == "text":
        show(result._blocks())
    else:
        emit(as_bytes(result._writers()[".json" if output_format == "json" else ".md"]()))
