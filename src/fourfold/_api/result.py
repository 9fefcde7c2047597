"""What a report and a comparison share: their numbers, their dataframes and their formats."""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, overload

from fourfold._columns.single_values import read_switch
from fourfold._intervals.estimate import Estimate, Estimates
from fourfold._metrics.statistic import Statistic
from fourfold._render.folders import Folders
from fourfold._render.markdown import as_markdown
from fourfold._render.spreadsheet import RESULT_AS_CSV, as_polars
from fourfold._report.document import Document, FlatTable
from fourfold._support.blocks import Block
from fourfold._support.findings import Finding
from fourfold._support.json_values import START_OF_A_RESULT, strict_json
from fourfold._support.wording import check_choice, option
from fourfold._support.writing import (
    FileKind,
    FilePath,
    as_path,
    check_replaceable,
    check_suffix,
    check_target,
    real_path,
    write_whole,
)
from fourfold.errors import InputError

if TYPE_CHECKING:
    import pandas
    import polars

TableName: TypeAlias = Literal[
    "metrics", "classes", "slices", "thresholds", "mistakes", "folds", "runs", "ranking", "pairs"
]
_PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
_TABLE_NEEDS = {
    "metrics": "a report or a comparison",
    "classes": "a report or a comparison",
    "slices": "slices. Give a column with by=, or use find_slices=True",
    "thresholds": "a report on one score. Give the score to evaluate as y_score=",
    "mistakes": "a way to tell cases apart. Give their ids with id=, or columns with show=",
    "folds": "the fold of each case. Give them with fold=",
    "runs": "the run of each row. Give them with run=",
    "ranking": "several models. Give them to compare",
    "pairs": "several models. Give them to compare",
}
"""For each table that a result can give as a dataframe, what a result that lacks it would need."""


class _MetricsOnDemand(dict[str, Estimate]):
    """A result's reported estimates by name. Any other is computed when it is looked up."""

    def __init__(self, reported: Estimates, estimate: Callable[[Statistic], Estimate]) -> None:
        super().__init__((statistic.name, reported[statistic]) for statistic in reported)
        self._estimate = estimate

    def __missing__(self, name: str) -> Estimate:
        """Estimate a statistic that was not reported. One that is refused is a KeyError."""
        try:
            return self._estimate(Statistic.named_or_cost(name))
        except InputError as error:
            raise KeyError(str(error)) from None

    def get(self, name: str, default: Any = None) -> Any:
        """Look up or compute an estimate. The inherited `get` would never compute one."""
        try:
            return self[name]
        except KeyError:
            return default


class Result(ABC):
    """A document of sections, and the formats that it can be written in."""

    _SUFFIXES: ClassVar[Sequence[str]] = (".html", ".json", ".md", *_PICTURE_SUFFIXES, ".csv")

    def __init__(
        self, document: Document, inputs: Sequence[Path], notes: Sequence[Finding]
    ) -> None:
        self._document = document
        self._inputs = inputs
        self._notes = notes
        # Paths are resolved now, since the working folder may change before the result is saved.
        self._real_inputs = [real_path(path) for path in inputs]
        # Findings are worded now, while options are spelled as the caller typed them.
        self._findings = document.findings

    @property
    def n(self) -> int:
        """The number of cases, whatever their weights.

        Examples:
            >>> import fourfold as ff
            >>> ff.evaluate([1, 1, 0], [1, 0, 0]).n
            3
        """
        case_summary = self._document.sections[0]
        return int(case_summary.flat()["n"])

    @property
    def findings(self) -> Sequence[Finding]:
        """What to know before trusting the numbers, the gravest first.

        Examples:
            >>> import fourfold as ff
            >>> [finding.code for finding in ff.evaluate([1, 1, 0], [1, 1, 0]).findings]
            ['baseline_within_noise', 'too_few_positives', 'too_few_negatives']
        """
        return self._findings

    @property
    def passed(self) -> bool:
        """Whether every check and every requirement holds. It is True if there are none.

        Examples:
            >>> import fourfold as ff
            >>> ff.evaluate([1, 1, 0], [1, 0, 0], check="recall>=0.9").passed
            False
        """
        return not failed_checks(self)

    @property
    def metrics(self) -> Mapping[str, Estimate]:
        """The metrics with their intervals, by name.

        Any other metric can be looked up too, though it is not among the keys.

        Examples:
            >>> import fourfold as ff
            >>> recall = ff.evaluate([1, 1, 0], [1, 0, 0]).metrics["recall"]
            >>> recall.value, round(recall.low, 2), round(recall.high, 2)
            (0.5, 0.09, 0.91)
        """
        return _MetricsOnDemand(self._reported_estimates(), self._estimate)

    @overload
    def to_dict(self, *, flat: Literal[True]) -> dict[str, float]: ...
    @overload
    def to_dict(self, *, flat: bool = False) -> dict[str, Any]: ...
    def to_dict(self, *, flat: bool = False) -> dict[str, Any]:
        """The result as plain data that is strict JSON.

        Args:
            flat: Give only finite numbers, under keys such as "f1", "f1_low" and "f1_high", as an
                experiment tracker takes them. One class's are as in "recall_low/severe".

        Examples:
            >>> import fourfold as ff
            >>> report = ff.evaluate([1, 1, 0], [1, 0, 0])
            >>> report.to_dict()["counts"]
            {'tp': 1, 'fp': 0, 'fn': 1, 'tn': 1}
            >>> report.to_dict(flat=True)["recall"]
            0.5
        """
        if not read_switch(flat, "flat"):
            return {key: strict_json(value) for key, value in self._document.to_dict().items()}
        numbers = self._document.flat().items()
        return {key: float(value) for key, value in numbers if math.isfinite(value)}

    def to_pandas(self, table: TableName = "metrics") -> "pandas.DataFrame":
        """One of its tables as a pandas frame with flat columns. An undefined value is NaN.

        Args:
            table: "metrics", "classes", "slices" (with `by=` or `find_slices=`), "thresholds" (with
                one score), "mistakes" (with `id=` or `show=`), "folds" (with `fold=`) or "runs"
                (with `run=`); of a comparison, "ranking" and "pairs" too.

        Examples:
            >>> import fourfold as ff
            >>> frame = ff.evaluate(["a", "a", "b"], ["a", "b", "b"]).to_pandas("classes")
            >>> frame[["label", "recall"]].to_numpy().tolist()
            [['a', 0.5], ['b', 1.0]]
        """
        import pandas

        return pandas.DataFrame(dict(self._table_columns(table)))

    def to_polars(self, table: TableName = "metrics") -> "polars.DataFrame":
        """One of its tables as a Polars frame with flat columns. An undefined value is null.

        Args:
            table: One of the names that `to_pandas` takes.

        Examples:
            >>> import fourfold as ff
            >>> frame = ff.evaluate(["a", "a", "b"], ["a", "b", "b"]).to_polars("classes")
            >>> frame["recall"].to_list()
            [0.5, 1.0]
        """
        return as_polars(self._table_columns(table))

    def to_markdown(self) -> str:
        """The whole result in GitHub's Markdown. It mentions nobody, and names no input's folder.

        Examples:
            >>> import fourfold as ff
            >>> ff.evaluate([1, 1, 0], [1, 0, 0]).to_markdown().splitlines()[0]
            '**The model catches 50.0% of the positive cases, and 100.0% of its flags are right.**'
        """
        folders = Folders.from_inputs(self._inputs)
        return as_markdown(folders.hide_in(self._document.blocks()))

    def save(self, path: FilePath) -> None:
        """Write the result, whole or not at all, in the format that the name ends with.

        It never replaces an input, nor a table in CSV or JSON that fourfold did not write.

        Examples:
            >>> import fourfold as ff, pathlib, tempfile
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ff.evaluate([1, 1, 0], [1, 0, 0]).save(pathlib.Path(folder, "report.md"))
        """
        save_all(self, [as_path(path)])

    def __str__(self) -> str:
        """The whole result as plain text."""
        from fourfold._render.text import as_text

        return as_text(self._document.blocks()).rstrip("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """The result's page in an iframe, which a notebook shows in place of the text."""
        from fourfold._render.page import in_iframe

        return in_iframe(self._as_page(), self._document, self._inputs)

    @abstractmethod
    def _reported_estimates(self) -> Estimates:
        """The estimates that the result already has, which are the keys of `metrics`."""

    @abstractmethod
    def _estimate(self, statistic: Statistic) -> Estimate:
        """The value and the interval of any statistic, whether or not it was reported."""

    @abstractmethod
    def _as_page(self) -> str:
        """The result as one HTML file."""

    def _file_content(self, suffix: str) -> str | bytes:
        """The result in the format of a file name's suffix: a picture, JSON, HTML or Markdown."""
        if suffix in _PICTURE_SUFFIXES:
            from fourfold._render.plots import picture

            return picture(self._document, suffix.removeprefix("."))
        if suffix == ".json":
            return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        if suffix == ".html":
            return self._as_page()
        return self.to_markdown()

    def _table_columns(self, table: str) -> FlatTable:
        """The columns of the result's table with this name. One that it lacks is refused."""
        check_choice("table", str(table), _TABLE_NEEDS)
        build_table = self._document.tables().get(table)
        if build_table is None:
            raise InputError(f"{option('table', table)} needs {_TABLE_NEEDS[table]}.")
        return build_table()


def document_of(result: Result) -> Document:
    """The document of sections behind a result."""
    return result._document


def blocks_of(result: Result, *, brief: bool) -> Iterable[Block]:
    """A result's headings, paragraphs and tables. If `brief`, they end at the headline metrics."""
    return result._document.blocks(brief=brief)


def input_notes(result: Result) -> Sequence[Finding]:
    """A result's findings about how its input was read."""
    return result._notes


def failed_checks(result: Result) -> list[str]:
    """A sentence for each of a result's checks or requirements that is not met."""
    return result._document.failures


def content_of(result: Result, suffix: str) -> bytes:
    """The bytes of a result's file, in the format of a suffix such as ".json".

    Text is in UTF-8. A lone surrogate, which UTF-8 cannot hold, is written as its escape.
    """
    content = result._file_content(suffix)
    if isinstance(content, bytes):
        return content
    return content.encode(errors="backslashreplace")


def save_all(result: Result, paths: Sequence[Path]) -> None:
    """Write a result to several files, each in its suffix's format. If one fails, write none."""
    check_outputs(type(result), paths, result._real_inputs)
    contents = {path: content_of(result, path.suffix.lower()) for path in paths}
    write_whole(contents)


def check_outputs(result_type: type[Result], paths: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Refuse output paths that cannot be written, name no format, or would replace user data."""
    for path in paths:
        check_target(path, inputs)
        check_suffix(path, result_type._SUFFIXES)
        suffix = path.suffix.lower()
        if suffix in _REPLACEABLE_FILES:
            check_replaceable(path, _REPLACEABLE_FILES[suffix])


def _is_json_without_cases(first_bytes: bytes) -> bool:
    """Whether a JSON file is a saved result, or is too flat to hold a table of cases."""
    if START_OF_A_RESULT.match(first_bytes):
        return True
    has_list_or_second_object = re.search(rb"\[|\{[^{]*\{", first_bytes)
    return not has_list_or_second_object


_REPLACEABLE_FILES = {
    ".csv": RESULT_AS_CSV,
    ".json": FileKind("a result that fourfold wrote", _is_json_without_cases),
}
"""The existing files that a result may replace, in the formats that can also hold cases.

Cases that came through a dataframe or a pipe have no known path, so only content can protect them.
"""
