"""Masks: arrays of several axes, in which each value is a case and the first axis is the unit.

The pixels of one image are not independent, so the images become groups. An "image" here is any
entry along the first axis, such as a volume or a sentence.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Self, TypeVar

import numpy as np

from fourfold._columns.column import Column, Origin, squeezed
from fourfold._columns.labels import Labels
from fourfold._columns.roles import OUTPUT_ROLES, Role
from fourfold._columns.rows import check_aligned
from fourfold._columns.weights import Weights
from fourfold._data.provenance import Unit
from fourfold._input.parsing.single_answers import check_not_one_hot
from fourfold._input.sources.source_table import SourceTable
from fourfold._kernels import Array
from fourfold._kernels.blocks import sum_in_each_block
from fourfold._kernels.sums import earlier_occurrences
from fourfold._options import Options
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError

AnyColumn = TypeVar("AnyColumn", bound=Column)

_ONLY_BY_PIXEL = (Role.TRUTH, *OUTPUT_ROLES, Role.CONFIDENCE)
_FEWEST_PIXELS_TO_COUNT = 64
"""The table of a smaller image has about as many cells as the image has pixels."""


def with_rows_as_groups(table: SourceTable, count: int, unit: Unit) -> SourceTable:
    """A table of `count` images or lists, with a column that makes each a group of its own.

    Groups that the user gave come first, and so do ids that repeat, which will become the groups.
    Several runs or models share their images, which are matched by id or else by position. So do
    the repetitions of a cross-validation, in which only ids can match them.
    """
    if Role.GROUP in table.columns or len(table.columns.get(Role.FOLD, ())) > 1:
        return table

    def by_image(column: Labels) -> Labels:
        """A column's value in the first row of each image."""
        return column.take(np.arange(count) * (len(column.data) // count))

    positions = np.arange(count)
    for runs in table.labels(Role.RUN):
        positions = earlier_occurrences(by_image(runs).with_missing_as_value().dense_codes())
    groups = Labels(name=Role.GROUP.argument, data=positions.astype(np.min_scalar_type(count)))
    for ids in table.labels(Role.ID):
        are_meant_to_repeat = Role.MODEL in table.columns or Role.RUN in table.columns
        if not are_meant_to_repeat and ids.count_distinct() < len(ids.data):
            return table
        groups = by_image(ids)
    columns = dict(table.columns)
    columns[Role.GROUP] = [replace(groups, shape=(count,))]
    return replace(table, columns=columns, provenance=replace(table.provenance, unit=unit))


@record()
class Masks:
    """The layout of a truth that is a stack of masks."""

    truth: Labels

    @classmethod
    def find(cls, table: SourceTable, options: Options) -> Self | None:
        """The masks in a table as it was read. A shape such as (n, 1) or (1, n) is only a list."""
        truths = table.labels(Role.TRUTH)
        if options.multilabel or not truths or not len(truths[0].data):
            return None
        return cls(truths[0]) if len(squeezed(truths[0].shape)) > 1 else None

    @property
    def images(self) -> int:
        """How many images there are."""
        return self.truth.shape[0]

    @property
    def pixels(self) -> int:
        """How many values each image has."""
        return math.prod(self.truth.shape[1:])

    def grouped(self, table: SourceTable, options: Options, *, may_merge: bool) -> SourceTable:
        """The table with a value of every column in each row, and with its images as groups.

        With `may_merge`, the pixels of an image that agree in every column may become one row.
        """
        self._check_shapes(table)
        grouped = with_rows_as_groups(table, self.images, self._unit)
        if grouped.provenance.unit:
            self._check_folds_keep_images_whole(table)
        if may_merge and self._can_be_counted(grouped):
            if options.labels is None:
                check_not_one_hot(self.truth)  # which the counts would no longer show
            return self._counted(grouped)
        columns = {
            role: list(map(self.for_each_pixel, columns))
            for role, columns in grouped.columns.items()
        }
        return replace(grouped, columns=columns)

    def for_each_pixel(self, column: AnyColumn) -> AnyColumn:
        """A column with a value for each pixel, even if it came with one for each image."""
        if not self._is_by_image(column):
            return column
        return replace(
            column,
            data=np.repeat(column.data, self.pixels),
            missing=None if column.missing is None else np.repeat(column.missing, self.pixels),
            shape=self.truth.shape,
            index=None,
        )

    @property
    def _unit(self) -> Unit:
        """What a report calls the images. Two axes may be sequences, or the rows of one image."""
        return "row" if len(self.truth.shape) == 2 else "image"

    def _is_by_image(self, column: Column) -> bool:
        """Whether a column has one value for each image."""
        return column.shape[:1] == (self.images,) and column.data.size == self.images

    def _check_shapes(self, table: SourceTable) -> None:
        """Refuse a column that fits neither the pixels nor, if its role allows, the images."""
        by_pixel: list[Column] = [self.truth]
        for role, columns in table.columns.items():
            for column in columns:
                if role in _ONLY_BY_PIXEL or len(squeezed(column.shape)) > 1:
                    by_pixel.append(column)
                elif not self._is_by_image(column):
                    raise InputError(
                        f"{self.truth.name} has shape {self.truth.shape} but {column.name} has "
                        f"{column.shape}. Give it that shape, or one value for each {self._unit}."
                    )
        check_aligned(by_pixel)
        # Pandas indexes run along the images.
        check_aligned([replace(column, shape=(self.images,)) for column in table.all_columns])

    def _check_folds_keep_images_whole(self, table: SourceTable) -> None:
        """Refuse folds that share an image, whose values are then not independent."""
        for folds in table.labels(Role.FOLD):
            by_image = folds.data.reshape(self.images, -1)
            if (by_image != by_image[:, :1]).any():
                raise InputError(
                    f"{option('fold')} differs within some {self._unit}s, so each model was "
                    f"trained on {self._unit}s that it is tested on. Give each one fold. If every "
                    "value is an independent case, flatten the arrays."
                )

    def _can_be_counted(self, table: SourceTable) -> bool:
        """Whether only categories and valid weights vary within an image, which a table holds."""
        if self.pixels < _FEWEST_PIXELS_TO_COUNT:
            return False
        if Role.GROUP not in table.columns or Role.COUNT in table.columns:
            return False
        weights = table.columns.get(Role.WEIGHT, [])
        if not all(map(_are_valid_weights, weights)):  # `align` will say where they are not
            return False
        listed = [*table.columns.get(Role.ID, ()), *table.columns.get(Role.SHOW, ())]
        if not all(map(self._is_by_image, listed)):  # single pixels are to be listed
            return False
        others = (column for column in table.all_columns if column not in weights)
        return all(self._is_by_image(column) or isinstance(column, Labels) for column in others)

    def _counted(self, table: SourceTable) -> SourceTable:
        """The table with a row for each cell of each image's own table, with the cell's weights."""
        pixel_weights = None
        columns = dict(table.columns)
        for column in columns.get(Role.WEIGHT, ()):
            if not self._is_by_image(column):
                pixel_weights = column.data
                # What stays of the column tells which cells to leave out, for a weight of 0.
                columns[Role.WEIGHT] = [replace(column, data=(column.data > 0).view(np.uint8))]
        all_columns = replace(table, columns=columns).all_columns
        by_pixel = [column for column in all_columns if not self._is_by_image(column)]
        keys = [column.data for column in by_pixel]
        keys += [column.missing.view(np.uint8) for column in by_pixel if column.missing is not None]
        pixel_count = len(self.truth.data)
        (image, *cell_keys), weights = Weights.of_rows(pixel_count, None, pixel_weights).aggregate(
            partial(sum_in_each_block, keys, self.pixels)
        )
        codes = dict(zip(by_pixel, cell_keys, strict=False))
        missing_flags = iter(cell_keys[len(by_pixel) :])

        def in_cells(column: Column) -> Column:
            """A column with a value for each cell."""
            if column not in codes:
                return replace(column.take(image), shape=self.truth.shape, index=None)
            missing = None if column.missing is None else next(missing_flags) > 0
            return replace(column, data=codes[column], missing=missing, index=None)

        columns = {role: list(map(in_cells, of_role)) for role, of_role in columns.items()}
        counts = weights.counts
        if pixel_weights is None and Role.WEIGHT in columns:
            weights = Weights.of_rows(len(counts), counts, columns[Role.WEIGHT][0].data)
        origin = _CountedImages(image, counts, self._unit)
        return replace(table, columns=columns, origin=origin, merged_rows=counts, weights=weights)


def _are_valid_weights(column: Column) -> bool:
    """Whether every weight is there, finite and not negative."""
    return column.missing is None and bool(0 <= column.data.min() <= column.data.max() < math.inf)


@record()
class _CountedImages(Origin):
    """Describes the cells of the images' tables in error messages, by their pixels and images."""

    image: Array
    counts: Array
    unit: Unit

    def describe(self, mask: Array) -> tuple[int, str]:
        """The position of a mask's first cell, and a phrase that counts and locates its pixels."""
        first = int(np.argmax(mask))
        place = f"{self.unit} {self.image[first]:,}"
        return first, self.phrase(int(self.counts[mask].sum()), place)
