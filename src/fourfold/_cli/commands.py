"""The commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import fourfold
from fourfold._cli import flags, parsing
from fourfold._cli.delivery import deliver, work
from fourfold._cli.terminal import emit, open_in_browser, scratch_page, show
from fourfold._render.markdown import as_markdown
from fourfold._writing import write_one
from fourfold.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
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
    fourfold compare old.csv new.csv               Is it better?
    fourfold simulate                              Learn why
    ```

    Exit status: 0 done, 1 a check failed or no threshold meets the requirements,
    2 bad input or usage.
    """


@app.command(cls=parsing.Command)
def report(
    files: flags.Files,
    truth: flags.Truth = None,
    pred: flags.Pred = None,
    score: flags.Score = None,
    confidence: flags.Confidence = None,
    weight: flags.Weight = None,
    count: flags.Count = None,
    by: flags.By = None,
    group: flags.Group = None,
    id_column: flags.Id = None,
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
    require: flags.Require = None,
    prevalence: flags.Prevalence = None,
    interval: flags.Interval = None,
    seed: flags.Seed = 0,
    resamples: flags.Resamples = None,
    check: flags.Check = None,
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
    fourfold report fraud.csv --cost-fn amount --require 'flagged<=300'
    fourfold report predictions.csv --by region --check 'macro_f1>=0.8'
    fourfold report predictions.csv -o page.html -o matrix.png
    ```
    """
    from fourfold._api.report import Report
    from fourfold._sources.reading import paths_in

    Report._check_outputs(output or (), paths_in(files))
    result = work(
        lambda: fourfold.evaluate(
            truth,
            pred,
            y_score=score,
            confidence=confidence,
            data=files,
            pos_label=positive,
            lower_is_positive=lower_is_positive,
            labels=parsing.split_labels(labels),
            ignore=ignore,
            missing=missing,
            sample_weight=weight,
            count=count,
            threshold=threshold,
            by=parsing.split_crossings(by),
            group=group,
            id=id_column,
            cost_fp=parsing.number_or_column(cost_fp),
            cost_fn=parsing.number_or_column(cost_fn),
            require=require,
            prevalence=parsing.share(prevalence, "--prevalence"),
            interval=interval,
            seed=seed,
            resamples=resamples,
            check=check,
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
    )
    deliver(result, output_format, output or (), open_page=open_page)


@app.command(cls=parsing.Command)
def compare(
    files: flags.Files,
    truth: flags.Truth = None,
    pred: flags.Preds = None,
    score: flags.Scores = None,
    weight: flags.Weight = None,
    count: flags.Count = None,
    by: flags.By = None,
    group: flags.Group = None,
    id_column: flags.Id = None,
    positive: flags.Positive = None,
    lower_is_positive: flags.LowerIsPositive = False,
    labels: flags.Labels = None,
    ignore: flags.Ignore = None,
    missing: flags.Missing = None,
    threshold: flags.Threshold = None,
    seed: flags.Seed = 0,
    resamples: flags.Resamples = None,
    check: flags.Check = None,
    sep: flags.Sep = None,
    decimal: flags.DecimalMark = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    na: flags.Na = None,
    ignore_case: flags.IgnoreCase = False,
    output_format: flags.Format = "text",
    output: flags.ComparisonOutputs = None,
    open_page: flags.Open = False,
) -> None:
    """Test whether model b differs from model a on the same cases.

    A check passes only if the whole interval of b - a meets it.

    ```
    fourfold compare a.csv b.csv --id case
    fourfold compare both.csv --score old --score new
    fourfold compare a.csv b.csv --check 'macro_f1>=-0.01'
    ```
    """
    from fourfold._api.compare import Comparison
    from fourfold._sources.reading import paths_in

    if len(files) > 2 or any(len(names or ()) > 2 for names in (pred, score)):
        raise InputError("compare takes two models. Give two files, or two columns of one.")
    Comparison._check_outputs(output or (), [path for file in files for path in paths_in(file)])
    preds, scores = (names[0] if names and len(names) == 1 else names for names in (pred, score))
    result = work(
        lambda: fourfold.compare(
            truth,
            preds,
            y_score=scores,
            data=files if len(files) == 2 else files[0],
            pos_label=positive,
            lower_is_positive=lower_is_positive,
            labels=parsing.split_labels(labels),
            ignore=ignore,
            missing=missing,
            sample_weight=weight,
            count=count,
            by=parsing.split_crossings(by),
            group=group,
            id=id_column,
            threshold=threshold,
            check=check,
            seed=seed,
            resamples=resamples,
            sep=sep,
            decimal=decimal,
            encoding=encoding,
            sheet=sheet,
            na=na,
            ignore_case=ignore_case,
        )
    )
    deliver(result, output_format, output or (), open_page=open_page)


@app.command(cls=parsing.Command)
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


@app.command(cls=parsing.Command)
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
