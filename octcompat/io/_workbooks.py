"""A sheet of an Excel workbook, as rows and columns."""

import datetime
import functools
import io
import math
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import IO, Any

import numpy as np

from octcompat._octave.errors import listed
from octcompat._octave.limits import import_extra
from octcompat.io._fields import Cell, Notation, as_text
from octcompat.io._grid import Area, Grid, RawColumn
from octcompat.io._layout import Layout, Row
from octcompat.io._source import ZIP_MARK
from octcompat.io._values import FileError

MAX_UNPACKED = 2**30
MAX_CELLS = 50_000_000

_MOST_NOTES = 30
_BLOCK = 2**22
# The address of a cell that has content, past column Z or row 999.
_FAR_CELL = re.compile(
    rb"""r=["']([A-Za-z]{2,9}+|[A-Za-z](?=\d{4}))(\d{1,12})["'][^<>]{0,200}+(?<!/)>"""
)


def column_number(letters: str) -> int:
    """1 for A, 27 for AA."""
    return sum((ord(c) - ord("A") + 1) * 26**k for k, c in enumerate(reversed(letters.upper())))


class Sheet(Grid):
    """One sheet, by name or by 1-based number. Rows keep the numbers that Excel shows."""

    def __init__(
        self, content: bytes, sheet: str | int | None, notation: Notation, area: Area
    ) -> None:
        super().__init__(notation)
        name, rows = _read_sheet(content, sheet)
        numbered = enumerate(rows[area.lines], area.lines.start + 1)
        self._rows = {line: row[area.columns] for line, row in numbered}
        self._rows = {line: row for line, row in self._rows.items() if not _is_blank(row)}
        if not self._rows:
            raise FileError(
                f"sheet {name!r} holds no rows{'' if area == Area() else ' in this range'}"
            )
        if area.columns == Area().columns and (margin := _margin(list(self._rows.values()))):
            self._rows = {line: row[margin:] for line, row in self._rows.items()}

    def rows(self) -> Iterator[Row]:
        for line, row in self._rows.items():
            yield Row(line, [as_text(_cell(value)) for value in row])

    def raw_columns(self, layout: Layout, as_text: Collection[int]) -> list[RawColumn]:
        rows = [
            row
            for line, row in self._rows.items()
            if line >= layout.sample[0].line
            and not (isinstance(row[0], str) and layout.is_comment([row[0], *[""] * len(row[1:])]))
        ]
        return [
            list(map(_cell, values)) if k in as_text else self._column(values)
            for k, values in enumerate(zip(*rows, strict=True))
        ]

    def _column(self, values: Sequence[object]) -> RawColumn:
        """An array if the cells have one type, apart from missing ones. Otherwise, fields."""
        types = set(map(type, values))
        if types - {str} and types <= {float, int, str} and not self.notation.missing:
            if str not in types:
                return np.array(values, np.float64)
            if not any(value for value in values if type(value) is str):
                return np.array([math.nan if value == "" else value for value in values], float)
        if types == {bool}:
            return np.array(values, bool)
        cells = list(map(_cell, values))
        if self.notation.missing:
            cells = ["" if as_text(cell) in self.notation.missing else cell for cell in cells]
        if types <= {float, int, str}:
            return cells
        known: list[Any] = [
            None if isinstance(cell, str) and self.notation.is_missing(cell) else value
            for value, cell in zip(values, cells, strict=True)
        ]
        types = set(map(type, known)) - {type(None)}
        if types and types <= {datetime.date, datetime.datetime}:
            return np.array(known, "datetime64[us]")
        if types and types <= {datetime.time, datetime.timedelta}:
            return np.array(list(map(_duration, known)), "timedelta64[us]")
        return (
            np.array(known, np.float64) if bool in types and types <= {bool, float, int} else cells
        )


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float | int):
        return float(value)
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    return str(value) if is_time else "#N/A"  # any other cell is an error


def _duration(value: datetime.time | datetime.timedelta | None) -> datetime.timedelta | None:
    if isinstance(value, datetime.time):
        return datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    return value


def _is_blank(values: Sequence[object]) -> bool:
    return all(isinstance(value, str) and not value.strip() for value in values)


def _margin(rows: list[list[object]]) -> int:
    """The number of empty columns on the left."""
    return next(k for k in range(len(rows[0])) if any(_cell(row[k]) != "" for row in rows))


def _read_sheet(content: bytes, sheet: str | int | None) -> tuple[str, list[list[object]]]:
    """The sheet's name, and its cells from A1 on."""
    import pandas as pd

    calamine = import_extra("python_calamine", "excel")
    if content.startswith(ZIP_MARK):
        _check_package(content)
    try:
        with pd.ExcelFile(io.BytesIO(content), "calamine") as workbook:
            names = list(map(str, workbook.sheet_names))
            name = _sheet_name(names, sheet or 1)
            # `parse` would make error cells empty, so that a row of them would be lost.
            book: Any = workbook.book
            read = functools.partial(book.get_sheet_by_name, load_merged_cells=False)
            rows = read(name).to_python(False, preserve_errors=True)
            others = map(read, names[1:])
            if sheet is None and _is_cover(rows) and any(other.height > 1 for other in others):
                raise FileError(
                    f"its first sheet, {name!r}, holds no numbers and may be a cover. "
                    f"Give Sheet as one of {listed(names)}"
                )
    except calamine.PasswordError:
        raise FileError("it is protected by a password. Save a copy without one") from None
    except BaseException as error:
        # A panic in calamine derives from BaseException, and its class cannot be imported.
        if isinstance(error, calamine.CalamineError) or type(error).__name__ == "PanicException":
            raise FileError(f"it is damaged, or no Excel workbook ({error})") from None
        raise
    return name, rows


def _is_cover(rows: list[list[object]]) -> bool:
    """Whether a sheet holds no more than a few notes, or labels with their values."""
    if len(rows) > _MOST_NOTES or any(type(cell) in (int, float) for row in rows for cell in row):
        return False
    return all(len(row) - row.count("") <= 2 for row in rows)


def _sheet_name(names: list[str], sheet: str | int) -> str:
    for number, name in enumerate(names, 1):
        if sheet == number or (isinstance(sheet, str) and sheet.casefold() == name.casefold()):
            return name
    raise FileError(f"it has no sheet {sheet!r}. Its sheets are {listed(names)}")


def _check_package(content: bytes) -> None:
    """Refuse an .xlsx file that is too large. calamine allocates a sheet's whole rectangle."""
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            parts = package.infolist()
            if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
                raise FileError("it is no .xlsx or .xls workbook. Save it as one, or as CSV")
            if (size := sum(part.file_size for part in parts)) > MAX_UNPACKED:
                raise FileError(
                    f"it unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED:,}. "
                    "Save the sheet as CSV"
                )
            for part in parts:
                if part.filename.lower().endswith((".xml", ".rels")):
                    with package.open(part) as stream:  # this also holds it to its stated size
                        _check_extent(stream)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise FileError(f"it is damaged, or no Excel workbook ({error})") from None


def _check_extent(stream: IO[bytes]) -> None:
    height, width, tail = 999, 26, b""
    while block := stream.read(_BLOCK):
        if found := _FAR_CELL.findall(tail + block):
            letters, digits = map(set, zip(*found, strict=True))
            width = max(width, *(column_number(column.decode()) for column in letters))
            height = max(height, *map(int, digits))
        if height * width > MAX_CELLS:
            raise FileError(
                f"a sheet spans {height:,} rows and {width:,} columns, and the limit is "
                f"{MAX_CELLS:,} cells. Clear any stray cell far from the data, or save it as CSV"
            )
        tail = block[-256:]
