"""Which of a folder's files are its tables, which hold no table, and which might hold one."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fourfold._support.wording import joined
from fourfold.errors import InputError

_TABLE_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".psv", ".parquet", ".parq", ".pq", ".arrow", ".arrows"),
    *(".feather", ".ipc", ".jsonl", ".ndjson", ".xlsx", ".xlsm"),
)
_FALLBACK_ENDINGS = (".fourfold", ".part", ".conll", ".json", ".txt", ".npz", ".npy")
"""Endings that other things have too. The first that a folder has is read, if it has no tables."""
_NAME_OF_NO_TABLE = re.compile(
    r"""(?ix)
    .*\.( crc | md5 | sha\d*(sum)? | sig | asc | lock | pid | done | ok | decision  # markers
        | md | rst | tex | bib | pdf | docx? | pptx? | rtf | html? | err  # notes
        | ya?ml | toml | ini | cfg | conf | env  # settings
        | png | jpe?g | gif | svg | bmp | tiff? | webp | eps | ico | wav | mp[34] | flac  # media
        | py[ci]? | ipynb | r | rmd | qmd | jl | sh | bat | ps1 | sbatch | sql | js | css  # code
        | c | cpp | h | java | scala | go | rs
        | ckpt | safetensors | onnx | keras | gguf | tflite  # models
    )
    | (readme | licen[cs]e | copying | notice | notes | changelog | requirements)(\.txt)?
    | makefile | dockerfile | mlmodel | manifest | (md5|sha\d+)sums(\.txt)? | thumbs\.db
    | events\.out\.tfevents\..*
    | _success(\.\d+)? | _(common_)?metadata | _(started|committed)_\w+ | ~\$.*
    | \.ds_store | \._.* | \.git\w+ | \.~lock\..*
    """
)
_FOLDERS_OF_TOOLS = re.compile(r"\.(git|hg|svn|venv|\w+_cache)|__pycache__|__MACOSX")


@dataclass(frozen=True)
class Folder:
    """The files in a folder and below it, apart from those that are known to hold no table."""

    path: Path
    tables: list[Path]
    """The files to read."""
    others: list[Path]
    """The files whose names do not tell whether they hold cases."""
    hidden: list[Path]
    """The files set aside under a name that starts with a dot or an underscore."""
    logs: list[Path]
    """The files named as logs, which a program may also have printed its predictions to."""


def list_folder(folder: Path) -> Folder:
    """Classify the files in and below a folder by their names: tables, others, hidden and logs."""
    visible = []
    hidden = []
    logs = []
    for path in sorted(_files_below(folder), key=natural_order):
        if holds_no_table(path):
            continue
        if path.suffix.lower() in (".log", ".out"):
            logs.append(path)
        elif any(map(_is_hidden, path.relative_to(folder).parts)):
            hidden.append(path)
        else:
            visible.append(path)
    tables = _tables_among(visible, folder)
    _check_no_copies(tables)
    others = sorted(set(visible) - set(tables), key=natural_order)
    if others and tables[0].suffix == ".fourfold":
        raise InputError(
            f"The folder {folder} holds saved tables, and {others[0]}, which is none and would not "
            f"be counted. Name the files to read, as in '{folder / '*.fourfold'}'."
        )
    return Folder(folder, tables, others, hidden, logs)


def holds_no_table(path: Path) -> bool:
    """Whether a file's name shows it to be a marker, a checksum, a note, a picture or code."""
    return _NAME_OF_NO_TABLE.fullmatch(path.name) is not None


def natural_order(path: str | Path) -> list[str]:
    """A sort key for paths that puts part 2 before part 10, the order they were written in."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in Path(path).parts]


def without_format_suffix(path: Path) -> Path:
    """A path without the endings that name its format, such as `.csv` or `.csv.gz`."""
    if path.suffix == ".gz":
        path = path.with_suffix("")
    return path.with_suffix("")


def _files_below(folder: Path) -> Iterator[Path]:
    """Every file below a folder. Links are followed last, and no folder is entered twice."""
    waiting = deque([folder])
    entered = set()
    while waiting:
        current = waiting.popleft()
        if current.resolve() in entered:
            continue
        entered.add(current.resolve())
        for path in sorted(current.iterdir()):
            if not path.is_dir():
                yield path
            elif _FOLDERS_OF_TOOLS.fullmatch(path.name):
                continue
            elif path.is_symlink() or _is_hidden(path.name):
                waiting.append(path)
            else:
                waiting.appendleft(path)


def _is_hidden(name: str) -> bool:
    """Whether a name starts with a dot or an underscore, and is no partition such as `_day=1`."""
    return name.startswith((".", "_")) and "=" not in name


def _tables_among(files: list[Path], folder: Path) -> list[Path]:
    """The files of a folder that have a table's ending, or else the likeliest other ending."""
    regular = [path for path in files if path.is_file()]
    for endings in (_TABLE_ENDINGS, *_FALLBACK_ENDINGS):
        tables = [
            path for path in regular if path.name.lower().removesuffix(".gz").endswith(endings)
        ]
        if tables:
            return tables
    raise InputError(
        f"The folder {folder} holds no {joined((*_TABLE_ENDINGS, *_FALLBACK_ENDINGS), 'or')} file. "
        "Name the files themselves."
    )


def _check_no_copies(paths: Iterable[Path]) -> None:
    """Refuse two files whose names differ only in their format, such as `a.csv` and `a.parquet`."""
    first_by_stem: dict[Path, Path] = {}
    for path in paths:
        first = first_by_stem.setdefault(without_format_suffix(path), path)
        if first != path:
            raise InputError(
                f"{first} and {path} may be one table saved twice, which would count twice. "
                "Name the files themselves."
            )
