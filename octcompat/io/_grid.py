"""What text files and sheets share: the way from rows of fields to typed columns."""

import abc
import contextlib
import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np

from octcompat.io._fields import (
    BadField,
    Cell,
    Notation,
    decimal_mark,
    is_plainly_text,
    text_column,
    typed_column,
)
from octcompat.io._layout import Hints, Layout, Row, find_layout, line_name, uneven_row
from octcompat.io._values import Array, FileError

if TYPE_CHECKING:
    import pandas as pd

# Text is a list or a Series, and all else an array. One of objects holds 64-bit integers and None.
Column: TypeAlias = "Array | list[str | None] | pd.Series[str]"
# A list awaits the rules for fields. The others are finished.
RawColumn: TypeAlias = "Array | list[Cell] | pd.Series[str]"


class Area(NamedTuple):
    """The part of a file to read: slices of its lines and columns, from 0."""

    lines: slice = slice(0, None)
    columns: slice = slice(0, None)


class Grid(abc.ABC):
    """The rows of a text file, or of a sheet, which has no separator."""

    separator: str | None = None
    allows_text = True
    numbers: Array | None = None  # the columns as one matrix, if they were read so
    order: Literal["C", "F"] = "C"  # the layout that spares the caller a copy of it

    def __init__(self, notation: Notation) -> None:
        self.notation = notation

    @abc.abstractmethod
    def rows(self) -> Iterator[Row]:
        """Every row that is not empty, as stripped text."""

    @abc.abstractmethod
    def raw_columns(self, layout: Layout, as_text: Collection[int]) -> list[RawColumn]:
        """The columns of the data, of which there is at least one row."""

    def layout(self, hints: Hints) -> Layout:
        return find_layout(self.rows(), self.notation, self.separator, hints)

    def data_rows(self, layout: Layout) -> Iterator[Row]:
        """The rows of data, each of the table's width."""
        first, width = layout.sample[0].line, layout.width
        for row in self.rows():
            if row.line < first or (row.fields[0][:1] in "#%" and layout.is_comment(row.fields)):
                continue
            yield row if len(row.fields) == width else self._fitted(row, layout)

    def _fitted(self, row: Row, layout: Layout) -> Row:
        fields, width = row.fields, layout.width
        if len(fields) >= layout.needed and not any(fields[width:]):
            return Row(row.line, (fields + [""] * width)[:width])
        if self.separator == "\t" and len(filled := list(filter(None, fields))) == width:
            return Row(row.line, filled)  # more tabs than one, to line the columns up
        raise self.uneven(row, layout)

    def uneven(self, row: Row, layout: Layout) -> FileError:
        return uneven_row(row, layout.width, self.separator)

    def columns(
        self,
        layout: Layout,
        as_text: Collection[int] = (),
        *,
        trims: bool = True,
    ) -> list[Column]:
        """The typed columns. `trims` drops those at the end that have neither name nor content."""
        if not layout.sample:
            return [np.empty(0) for _ in range(layout.needed)]
        raw, notation = self.raw_columns(layout, as_text), self.notation
        while trims and len(raw) > layout.needed and _is_empty(raw[-1]):
            raw.pop()
        columns: dict[int, Column] = {}
        pending: dict[int, list[Cell]] = {}
        for k, cells in enumerate(raw):
            if not isinstance(cells, list):
                columns[k] = cells
            elif k in as_text or (self.allows_text and is_plainly_text(cells, notation)):
                columns[k] = text_column(cells, notation)
            else:
                pending[k] = cells
        if notation.decimal is None:
            with self._locating(layout, pending):
                notation = replace(notation, decimal=decimal_mark(pending.values(), self.separator))
        for k, cells in pending.items():
            with self._locating(layout, {k: cells}):
                columns[k] = typed_column(cells, notation, strict=not self.allows_text)
        return [columns[k] for k in range(len(raw))]

    @contextlib.contextmanager
    def _locating(self, layout: Layout, columns: dict[int, list[Cell]]) -> Iterator[None]:
        try:
            yield
        except BadField as error:
            field = error.field
            index, k = min((c.index(field), k) for k, c in columns.items() if field in c)
            line = next(itertools.islice(self.data_rows(layout), index, None)).line
            raise self.bad_field(line, k, field, str(error)) from None

    def bad_field(self, line: int, position: int, field: str, problem: str) -> FileError:
        where = f"{line_name(line, self.separator)} has {field[:40]!r} in column {position + 1}"
        return MixedColumn(f"{where}, {problem}")


class MixedColumn(FileError):
    """A column of numbers has a field that cannot be read as one."""


def _is_empty(cells: RawColumn) -> bool:
    return isinstance(cells, list) and all(cell == "" for cell in cells)
