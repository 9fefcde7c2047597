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
from fourfold._support.json_values import START_OF_A_RESULT, strict
from fourfold._support.wording import check_choice, joined, option
from fourfold._support.writing import (
    FileKind,
    FilePath,
    as_path,
    check_replaceable,
    check_target,
    real_path,
    write_whole,
)
from fourfold.errors import InputError

if TYPE_CHECKING:
    import pandas
    import polars

TableName: TypeAlias = Literal[
    "metrics", "classes", "slices", "thresholds", "mistakes", "folds", "ranking", "pairs"
]
_PICTURES = (".png", ".svg", ".pdf")
_TABLE_NEEDS = {
    "metrics": "a report or a comparison",
    "classes": "a report or a comparison",
    "slices": "slices. Give a column with by=, or use find_slices=True",
    "thresholds": "a report on one score. Give the score to evaluate as y_score=",
    "mistakes": "a way to tell cases apart. Give their ids with id=, or columns with show=",
    "folds": "the fold of each case. Give them with fold=",
    "ranking": "several models. Give them to compare",
    "pairs": "several models. Give them to compare",
}


class _Metrics(dict[str, Estimate]):
    """The estimates that a result holds. Any other is worked out when it is looked up."""

    def __init__(self, held: Estimates, estimate: Callable[[Statistic], Estimate]) -> None:
        super().__init__((statistic.name, found) for statistic, found in held.items())
        self._estimate = estimate

    def __missing__(self, name: str) -> Estimate:
        try:
            return self._estimate(Statistic.named_or_cost(name))
        except InputError as error:
            raise KeyError(str(error)) from None

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


class Result(ABC):
    """A document of sections, and the formats that it can be written in."""

    _SUFFIXES: ClassVar[Sequence[str]] = (".html", ".json", ".md", *_PICTURES, ".csv")

    def __init__(
        self, document: Document, inputs: Sequence[Path], notes: Sequence[Finding]
    ) -> None:
        self._document, self._inputs, self._notes = document, inputs, notes
        self._real_inputs = [real_path(path) for path in inputs]  # the working folder may change
        self._findings = document.findings  # now, while messages are spelled for the caller

    @property
    def n(self) -> int:
        """The number of cases, whatever their weights.

        Examples:
            >>> import fourfold as ff
            >>> ff.evaluate([1, 1, 0], [1, 0, 0]).n
            3
        """
        return int(self._document.sections[0].flat()["n"])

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
        return _Metrics(self._held(), self._estimate)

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
            return {key: strict(value) for key, value in self._document.to_dict().items()}
        numbers = self._document.flat().items()
        return {key: float(value) for key, value in numbers if math.isfinite(value)}

    def to_pandas(self, table: TableName = "metrics") -> "pandas.DataFrame":
        """One of its tables as a pandas frame with flat columns. An undefined value is NaN.

        Args:
            table: "metrics", "classes", "slices" (with `by=` or `find_slices=`), "thresholds" (with
                one score), "mistakes" (with `id=` or `show=`) or "folds" (with `fold=`); of a
                comparison, "ranking" and "pairs" too.

        Examples:
            >>> import fourfold as ff
            >>> frame = ff.evaluate(["a", "a", "b"], ["a", "b", "b"]).to_pandas("classes")
            >>> frame[["label", "recall"]].to_numpy().tolist()
            [['a', 0.5], ['b', 1.0]]
        """
        import pandas

        return pandas.DataFrame(dict(self._columns(table)))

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
        return as_polars(self._columns(table))

    def to_markdown(self) -> str:
        """The whole result in GitHub's Markdown. It mentions nobody, and names no input's folder.

        Examples:
            >>> import fourfold as ff
            >>> ff.evaluate([1, 1, 0], [1, 0, 0]).to_markdown().splitlines()[0]
            '**The model catches 50.0% of the positive cases, and 100.0% of its flags are right.**'
        """
        return as_markdown(Folders.of(self._inputs).hidden_in(self._document.blocks()))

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
        from fourfold._render.text import as_text

        return as_text(self._document.blocks()).rstrip("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from fourfold._render.page import framed

        return framed(self._as_page(), self._document, self._inputs)

    @abstractmethod
    def _held(self) -> Estimates: ...

    @abstractmethod
    def _estimate(self, statistic: Statistic) -> Estimate: ...

    @abstractmethod
    def _as_page(self) -> str: ...

    def _content(self, suffix: str) -> str | bytes:
        if suffix in _PICTURES:
            from fourfold._render.plots import picture

            return picture(self._document, suffix[1:])
        if suffix == ".json":
            return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        return self._as_page() if suffix == ".html" else self.to_markdown()

    def _columns(self, table: str) -> FlatTable:
        check_choice("table", str(table), _TABLE_NEEDS)
        if (make := self._document.tables().get(table)) is None:
            raise InputError(f"{option('table', table)} needs {_TABLE_NEEDS[table]}.")
        return make()


def document_of(result: Result) -> Document:
    """The sections behind a result."""
    return result._document


def blocks_of(result: Result, *, brief: bool) -> Iterable[Block]:
    """A result as a document, whole or only down to its headline metrics."""
    return result._document.blocks(brief=brief)


def input_notes(result: Result) -> Sequence[Finding]:
    """The findings about how the input was read."""
    return result._notes


def failed_checks(result: Result) -> list[str]:
    """A sentence for each check or requirement that is not met."""
    return result._document.failures


def content_of(result: Result, suffix: str) -> bytes:
    """A result in one format. Half a surrogate pair, which UTF-8 cannot hold, is spelled out."""
    content = result._content(suffix)
    return content if isinstance(content, bytes) else content.encode(errors="backslashreplace")


def save_all(result: Result, paths: Sequence[Path]) -> None:
    """Write a result to several files, or to none of them."""
    check_outputs(type(result), paths, result._real_inputs)
    write_whole({path: content_of(result, path.suffix.lower()) for path in paths})


def check_outputs(kind: type[Result], paths: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Refuse names that a kind of result cannot be saved under."""
    for path in paths:
        check_target(path, inputs)
        if path.suffix.lower() not in kind._SUFFIXES:
            raise InputError(
                f"The name {path} does not say which format to write. "
                f"End it with {joined(kind._SUFFIXES, 'or')}."
            )
        if replaceable := _REPLACEABLE.get(path.suffix.lower()):
            check_replaceable(path, replaceable)


def _holds_no_cases(start: bytes) -> bool:
    """Whether JSON is a saved result, or lacks the lists or further objects that a table needs."""
    return bool(START_OF_A_RESULT.match(start)) or not re.search(rb"\[|\{[^{]*\{", start)


_REPLACEABLE = {
    ".csv": RESULT_AS_CSV,
    ".json": FileKind("a result that fourfold wrote", _holds_no_cases),
}
"""What a result may replace, in the formats that its cases may have had before a frame or pipe."""
