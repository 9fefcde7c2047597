"""Put one question to fourfold as arrays, as a frame, as a file and on the command line."""

import csv
import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
from running import run

import fourfold as ff

COMMANDS = {ff.evaluate: "report", ff.compare: "compare"}
_FLAGS = {
    "y_true": "truth",
    "y_pred": "pred",
    "y_score": "score",
    "pos_label": "positive",
    "sample_weight": "weight",
}


def flag(option):
    return "--" + _FLAGS.get(option, option).replace("_", "-")


@dataclass(frozen=True)
class Column:
    name: str
    values: list


@dataclass(frozen=True)
class Case:
    """An option, among the other arguments that it needs, and the effect that it must have."""

    option: str
    arguments: dict[str, Any]
    expected: dict[str, Any]
    """Parts of the JSON, by paths such as "metrics/recall/value"."""
    save: Callable[[dict[str, list], str], str] | None = None
    """For an option about files: writes the columns so that only that option reads them right."""
    notes: tuple[str, ...] = ()
    """The findings that say how such a file was read."""
    status: int = 0
    """How the command line ends."""
    function: Callable = ff.evaluate

    def without_option(self):
        return replace(
            self, arguments={k: v for k, v in self.arguments.items() if k != self.option}
        )

    @property
    def columns(self):
        found = {}
        mapped(self.arguments, lambda column: found.setdefault(column.name, column.values))
        return found

    @property
    def names(self):
        """The arguments, with each column by its name."""
        if self.option == "data" or "transpose" in self.arguments:  # the columns are detected
            return {k: v for k, v in self.arguments.items() if not k.startswith("y_")}
        return mapped(self.arguments, lambda column: column.name)


def mapped(value, change):
    if isinstance(value, dict):
        return {name: mapped(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(mapped(item, change) for item in value)
    return change(value) if isinstance(value, Column) else value


def save_csv(columns, stem, *, sep=",", encoding="utf-8", spell=lambda value: value):
    with Path(f"{stem}.csv").open("w", newline="", encoding=encoding) as file:
        rows = [map(spell, row) for row in zip(*columns.values(), strict=True)]
        csv.writer(file, delimiter=sep).writerows([columns, *rows])
    return f"{stem}.csv"


def _save_parquet(columns, stem):
    pl.DataFrame(columns).write_parquet(f"{stem}.parquet")
    return f"{stem}.parquet"


# The routes. Each gives the JSON. `split` is `together` or `apart`.


def arrays(case):
    arguments = mapped(case.arguments, lambda column: column.values)
    for option in arguments.keys() & {"by", "show"}:
        arguments[option] = {name: case.columns[name] for name in case.names[option]}
    if case.function is ff.evaluate and isinstance(case.arguments.get("y_score"), list):
        arguments["y_score"] = list(zip(*arguments["y_score"], strict=True))  # a row for each case
    return case.function(**arguments).to_dict()


def _frame(make):
    return lambda case, split: _call(case, *split(case, lambda columns, stem: make(columns)))


def _file(save):
    return lambda case, split: _call(case, *split(case, case.save or save))


def _call(case, data, names):
    return case.function(data=data, **names).to_dict()


def _command_line(case, split):
    data, names = split(case, case.save or save_csv)
    words = [COMMANDS[case.function], *(data if isinstance(data, tuple) else [data])]
    for option, value in names.items():
        if option == "labels" and isinstance(value, list):
            value = ",".join(map(str, value))
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        for item in value if isinstance(value, list | tuple) else [value]:
            switch = flag(option if item else f"no_{option}")
            words += [switch] if isinstance(item, bool) else [flag(option), str(item)]
    ran = run(shlex.join([*words, "--format", "json"]))
    if ran.status == 2:
        raise ff.InputError(ran.err)
    assert ran.status == case.status, ran.err
    return json.loads(ran.out)


def together(case, make):
    """All the columns in one table."""
    return make(case.columns, "a"), case.names


def apart(case, make):
    """A table for each of two models. If the rows have ids, the second has them in reverse."""
    tables = []
    for side, stem in enumerate("ab"):
        arguments = {
            option: replace(value[side], name=value[0].name) if isinstance(value, tuple) else value
            for option, value in case.arguments.items()
        }
        own, order = replace(case, arguments=arguments), -1 if side and "id" in arguments else 1
        tables.append(make({name: values[::order] for name, values in own.columns.items()}, stem))
    return tuple(tables), own.names


FRAMES = {
    "pandas": _frame(pd.DataFrame),
    "Polars": _frame(pl.DataFrame),
    "lazy Polars": _frame(pl.LazyFrame),
}
FILES = {
    "CSV": _file(save_csv),
    "Parquet": _file(_save_parquet),
    "command line": _command_line,
}
