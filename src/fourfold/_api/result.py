"""What every result can do: print itself, become plain data, and be saved."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fourfold._render.blocks import Block
from fourfold._render.markdown import as_markdown
from fourfold._report.model import as_json_data
from fourfold._report.records import Record
from fourfold._wording import Finding, joined
from fourfold._writing import FilePath, as_path, check_target, write_whole
from fourfold.errors import InputError


class Result(ABC):
    """A model of plain data, and the formats that it can be written in."""

    _SUFFIXES: Sequence[str] = (".html", ".json", ".md")

    def __init__(self, model: Record, inputs: Sequence[Path], notes: Sequence[Finding]) -> None:
        self._model, self._inputs = model, inputs
        self._notes = notes
        """The findings about how the input was read."""

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data that is strict JSON.

        >>> import fourfold as ff
        >>> ff.evaluate([1, 1, 0], [1, 0, 0]).to_dict()["counts"]
        {'tp': 1, 'fp': 0, 'fn': 1, 'tn': 1}
        """
        data: dict[str, Any] = as_json_data(self._model)
        return data

    def save(self, path: FilePath) -> None:
        """Write the result, whole or not at all, in the format that the name ends with.

        >>> import fourfold as ff, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ff.evaluate([1, 1, 0], [1, 0, 0]).save(pathlib.Path(folder, "report.md"))
        """
        self._save_all([as_path(path)])

    def __str__(self) -> str:
        from fourfold._render.text import as_text

        return as_text(self._blocks()).rstrip("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from fourfold._render.page import framed

        return framed(self._as_page())

    def _as_page(self) -> str:
        from fourfold._render.page import static_page

        return static_page(self._blocks())

    @abstractmethod
    def _blocks(self) -> Iterable[Block]: ...

    def _as_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def _writers(self) -> Mapping[str, Callable[[], str | bytes]]:
        return {
            ".html": self._as_page,
            ".json": self._as_json,
            ".md": lambda: as_markdown(self._blocks()),
        }

    def _save_all(self, paths: Sequence[Path]) -> None:
        self._check_outputs(paths, self._inputs)
        contents = {path: self._writers()[path.suffix.lower()]() for path in paths}
        write_whole({path: as_bytes(content) for path, content in contents.items()})

    @classmethod
    def _check_outputs(cls, paths: Iterable[Path], inputs: Sequence[Path]) -> None:
        for path in paths:
            check_target(path, inputs)
            if path.suffix.lower() not in cls._SUFFIXES:
                raise InputError(
                    f"The name {path} does not say which format to write. "
                    f"End it with {joined(cls._SUFFIXES, 'or')}."
                )


def as_bytes(content: str | bytes) -> bytes:
    """Content as UTF-8. Half a surrogate pair, which UTF-8 cannot hold, is spelled out."""
    return content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
