"""Delimited text: finding its separator, and splitting it into rows and columns."""

import contextlib
import csv
import io
import itertools
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from octcompat.io._fields import (
    ERROR_CELLS,
    GLANCE,
    Notation,
    is_comment,
    is_plainly_text,
    may_have_lost_digits,
    proven_marks,
)
from octcompat.io._grid import Area, Grid, RawColumn
from octcompat.io._layout import FEW_ROWS, MANY_ROWS, Hints, Layout, Row
from octcompat.io._numbers import json_numbers
from octcompat.io._values import Array, FileError

if TYPE_CHECKING:
    import pandas as pd

# In order of preference: a file with semicolons may have a decimal comma in each field as well.
_SEPARATORS = "\t;,|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n|\Z)', re.IGNORECASE)
_PADDING = re.compile(r'(?<=[^\0][^\W\d])\0++(?=[\n",;\t|])')  # fixed-width exports leave it
_NOT_IN_NUMBERS = str.maketrans("", "", "0123456789+-.eE, \t\n")
_ALL = Area().columns
_BLOCK = 2**12
# The lengths of text from which pandas is quicker than the csv module, and is worth importing.
_LONG = 2**15
_VERY_LONG = 2**22
_LONG_COLUMN = 10_000  # and the length for each column from which its methods for text are


class DelimitedText(Grid):
    """Text with plain line ends. The csv module defines the result; NumPy and pandas hasten it."""

    separator: str

    def __init__(
        self, text: str, notation: Notation, separator: str | None = None, area: Area | None = None
    ) -> None:
        if "\0" in text and "\0" in (text := _PADDING.sub("", text)):
            raise FileError("it has NUL bytes, so it is not delimited text in this Encoding")
        if stated := _SEP_LINE.match(text):
            separator, text = separator or stated[1], text[stated.end() :]
        lines, self._columns = area or Area()
        self._first_line = lines.start + 1
        self._text = text[_offset(text, lines.start) : lines.stop and _offset(text, lines.stop)]
        is_default = notation.decimal in (None, ".") and not (
            notation.missing or notation.thousands
        )
        may_be_clean = is_default and self._columns == _ALL and not self._is_long()
        self.clean = _clean_table(self._text, separator) if may_be_clean else None
        separator = self.clean.separator if self.clean else separator
        self.separator = separator or _likeliest_separator(self._text, notation)
        self._may_be_decimal_comma = self.separator == "," and not (separator or notation.decimal)
        if self.separator == ";" and self._text[: _offset(self._text, 1)].endswith(",\n"):
            # Excel, set up for commas, has saved this file again and padded its lines.
            self._text = "\n".join(line.rstrip(",") for line in self._text.split("\n"))
        has_commas = "," in text and (self.separator != "," or '"' in text)
        if notation.decimal is None and not (has_commas or (self.separator == ";" and "." in text)):
            notation = replace(notation, decimal=".")
        super().__init__(notation)

    def _is_long(self) -> bool:
        return len(self._text) > (_LONG if "pandas" in sys.modules else _VERY_LONG)

    def layout(self, hints: Hints) -> Layout:
        clean = self.clean
        if clean and clean.names and hints == Hints():
            width = clean.matrix.shape[1]
            return Layout([Row(self._first_line + 1, [])], width, width, clean.names)
        layout = super().layout(hints)
        if self._may_be_decimal_comma and layout.sample and not layout.names:
            first, pairs = next(self.rows()).fields, [",".join(r.fields) for r in layout.sample]
            is_named = len(first) == 1 and not is_comment(first[0])
            if is_named and all(re.fullmatch(r"-?\d+(,\d+)?", pair) for pair in pairs):
                raise FileError(
                    f"line {layout.sample[0].line} has {pairs[0][:40]!r}, below {first[0][:40]!r}, "
                    "which may be one number or two. Give DecimalSeparator=',' or Delimiter=','"
                )
        return layout

    def rows(self) -> Iterator[Row]:
        text = self._text
        if self.separator == " " and '"' not in text and text.isascii() and self._columns == _ALL:
            split = enumerate(map(str.split, _lines(text)), self._first_line)
            yield from (Row(line, fields) for line, fields in split if fields)
            return
        lines, again = itertools.tee(_lines(text))
        reader = _reader(itertools.chain(lines, ["\n"]), self.separator)
        done = 0
        try:
            for fields in reader:
                span = reader.line_num - done
                if span == 1:
                    next(again, None)
                else:  # a field may span lines, but an unclosed quotation must not swallow rows
                    list(_reader(itertools.islice(again, span), self.separator, strict=True))
                fields = list(map(str.strip, fields[self._columns]))
                if any(fields):
                    yield Row(done + self._first_line, fields)
                done += span
        except csv.Error as error:
            raise FileError(
                f"a quotation mark on line {done + self._first_line} is never closed, "
                f"or a field is too long ({error})"
            ) from None

    def raw_columns(self, layout: Layout, as_text: Collection[int]) -> list[RawColumn]:
        clean = None if as_text else self.clean
        if clean and layout.sample[0].line == self._first_line + bool(clean.names):
            return list(clean.matrix.T)
        if self.notation.decimal is None:
            sample = layout.sample[:FEW_ROWS]
            fields = (f for row in sample for k, f in enumerate(row.fields) if k not in as_text)
            if len(marks := proven_marks(fields)) == 1:
                self.notation = replace(self.notation, decimal=next(iter(marks)))
        if self._is_long() and self._columns == _ALL and self.separator.isascii():
            with contextlib.suppress(ValueError):
                return self._quick_columns(layout, as_text)
        return list(map(list, zip(*(row.fields for row in self.data_rows(layout)), strict=True)))

    def _quick_columns(self, layout: Layout, as_text: Collection[int]) -> list[RawColumn]:
        """The columns by way of pandas. It raises ValueError for a file that needs more care."""
        import pandas as pd

        text, separator, notation = self._text, self.separator, self.notation
        tail = text[-_BLOCK * 16 :]
        end = text.find("\n", len(text) - len(tail) + len(tail.rstrip(f"\n\t {separator}")))
        start = _offset(text, layout.sample[0].line - self._first_line)
        body = _Stretch(text, start, end if end > 0 else len(text))
        sample = [row.fields for row in layout.sample[:FEW_ROWS] if len(row.fields) == layout.width]
        starts = dict(enumerate(map(set, zip(*sample, strict=True))))
        numeric = {k for k in starts if k not in as_text and self._are_plain_numbers(starts[k])}
        wordy = {k for k in starts.keys() - numeric if any(map(self._is_word, starts[k]))}
        if not self.allows_text or len(text) < _LONG_COLUMN * len(wordy):
            wordy = set()
        options: dict[str, Any] = {}
        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            # Earlier versions round inexactly, and may cut a long row that starts a chunk.
            options = {"float_precision": "round_trip", "low_memory": False}
        missing = notation.plain_missing()
        if len(numeric) == layout.width:  # pandas does much for each column that is named here
            options |= {"dtype": np.float64, "na_values": missing}
        else:  # text is read quickest with no type given, but then must be judged as a whole
            types = {k: float if k in numeric else object for k in {*range(layout.width)} - wordy}
            options |= {"dtype": types, "na_values": dict.fromkeys(numeric, missing)}
            options["low_memory"] = False
        frame = pd.read_csv(
            body,
            sep=r"\s+" if separator == " " else separator,
            header=None,
            keep_default_na=False,
            skipinitialspace=separator != " " and " " in body,
            decimal=notation.decimal or ".",
            **options,
        )
        if frame.shape[1] != layout.width:
            raise ValueError
        rows = self.data_rows(layout)  # read only if they must be counted
        if not self._is_regular(body, frame) and len(frame) != sum(1 for _ in rows):
            raise ValueError
        if len(numeric) == layout.width:
            return list(map(_exact, frame.to_numpy().T))
        if not (wordy and unicodedata.is_normalized("NFC", text)):
            wordy = set()
        return [
            _exact(column.to_numpy()) if k in numeric else self._fields(column, k in wordy)
            for k, column in frame.items()
        ]

    def _are_plain_numbers(self, fields: set[str]) -> bool:
        """With `thousands` pandas is not exact, and it would take -1.0 for the marker -1."""
        decimal, markers = self.notation.decimal, self.notation.missing
        if (
            not decimal
            or self.notation.thousands
            or "number" in map(Notation(decimal).kind, markers)
        ):
            return False
        plain = re.compile(rf"[-+]?[\d{re.escape(decimal)}]+(?:[eE][-+]?\d+)?", re.ASCII)
        known = fields.difference(self.notation.plain_missing())
        return bool(known) and all(map(plain.fullmatch, known))

    def _is_word(self, field: str) -> bool:
        """Whether this field makes pandas leave a column as text."""
        kind = self.notation.kind(field)
        return kind in ("word", "date") and field.lower() not in ("true", "false")

    def _fields(self, column: "pd.Series[Any]", is_wordy: bool) -> RawColumn:
        """A column's fields, or what `text_column` would make of them, without leaving pandas."""
        if column.dtype.kind != "O" or column.hasnans:
            raise ValueError
        if is_wordy:
            glance = column.array[:: 1 + len(column) // GLANCE]
            is_wordy = is_plainly_text([field.strip() for field in glance], self.notation)
        if not is_wordy:
            return [*map(str.strip, column.tolist())]
        fields = column.str.strip()
        errors = ERROR_CELLS if fields.str.startswith(("#", "Err:")).any() else ()
        is_missing = fields.isin(["", *self.notation.missing, *errors])
        return fields.mask(is_missing) if is_missing.any() else fields

    def _is_regular(self, body: "_Stretch", frame: "pd.DataFrame") -> bool:
        """Whether each row surely is one whole line of data. pandas fills up those that are not."""
        if "\n#" in body or "\n%" in body or ('"' in body and body.count("\n") + 1 != len(frame)):
            return False
        ends_in_gap = _gaps(frame[frame.columns[-1]])
        if not ends_in_gap.any():
            return True
        doubtful = np.flatnonzero(ends_in_gap & _gaps(frame[0]))
        if self.separator == " " or (len(doubtful) and _gaps(frame.take(doubtful)).all(1).any()):
            return False
        surplus = body.count(self.separator) - len(frame) * (frame.shape[1] - 1)
        texts = (c for _, c in frame.items() if c.dtype.kind == "O") if '"' in body else ()
        return surplus == sum(column.str.cat().count(self.separator) for column in texts)


class _Stretch(io.TextIOBase):
    """Part of a text, to search or to read as a file. StringIO would copy it fourfold."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._start, self._end = text, start, end
        self._place = start

    def read(self, size: int | None = -1, /) -> str:
        start = self._place
        self._place = self._end if size is None or size < 0 else min(start + size, self._end)
        return self._text[start : self._place]

    def __contains__(self, part: str) -> bool:
        # One character is found many times quicker than several.
        return all(self._text.find(p, self._start, self._end) >= 0 for p in [*part, part])

    def count(self, part: str) -> int:
        return self._text.count(part, self._start, self._end)


class _CleanTable(NamedTuple):
    separator: str
    names: list[str]
    matrix: Array


def _clean_table(text: str, separator: str | None) -> _CleanTable | None:
    """The commonest file, which leaves nothing to find out: plain numbers, perhaps below names."""
    first, _, body = text.partition("\n")
    separator = separator or next((mark for mark in ",\t" if mark in first), " ")
    if not first.translate(_NOT_IN_NUMBERS) and any(map(str.isdigit, first)):
        first, body = "", text
    if body.translate(_NOT_IN_NUMBERS) or not body.strip() or re.search('["#%;|]', first):
        return None
    names = [name.strip() for name in first.split(separator.strip(" ") or None)] if first else []
    try:
        matrix = _matrix(body, separator)
    except (ValueError, TypeError):
        return None
    are_names = len(names) == matrix.shape[1] and set(map(Notation().kind, names)) == {"word"}
    if (names and not are_names) or may_have_lost_digits(matrix):
        return None
    return _CleanTable(separator, names, matrix)


def _matrix(body: str, separator: str) -> Array:
    data, mark = body.rstrip("\n").encode(), separator.encode()
    frame = data.translate(None, b"0123456789+-.eE") + b"\n"
    columns, rows = frame.index(b"\n") + 1, frame.count(b"\n")
    if len(frame) == rows * columns and frame == (mark * (columns - 1) + b"\n") * rows:
        numbers = json_numbers(data.replace(mark, b",").replace(b"\n", b","), np.dtype(float))
        if numbers is not None and numbers.size == rows * columns:
            return numbers.reshape(rows, columns)
    return np.loadtxt(body.split("\n"), float, None, separator.strip(" ") or None, ndmin=2)


def with_line_feeds(text: str) -> str:
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _exact(numbers: Array) -> Array:
    if may_have_lost_digits(numbers):
        raise ValueError
    return numbers


def _gaps(cells: Any) -> Any:
    return cells.isna().to_numpy() | (cells == "").to_numpy(bool)


def _offset(text: str, lines: int) -> int:
    """Where the text goes on after some lines."""
    place = 0
    for _ in range(lines):
        place = text.find("\n", place) + 1
        if not place:
            return len(text)
    return place


def _lines(text: str) -> Iterator[str]:
    """The lines with their ends, split a block at a time, since often only a few are wanted."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="\n").readlines()
        start = end


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _likeliest_separator(text: str, notation: Notation) -> str:
    """The separator that splits most lines evenly, judged at the start and past any preamble."""
    lines = list(filter(str.strip, itertools.islice(_lines(text), MANY_ROWS)))
    if len(lines) > FEW_ROWS:
        spans_lines = '"' in text and any(line.count('"') % 2 for line in lines)
        lines = lines[: FEW_ROWS * 8] if spans_lines else lines[:4] + lines[4 - FEW_ROWS :]
    lines = [line for line in lines if not is_comment(line)] or lines
    sample = "".join(lines)
    candidates = [mark for mark in _SEPARATORS if mark in sample and mark != notation.decimal]
    splits = {}
    for mark in [*candidates, " "] if " " in sample or "\t" in sample else candidates:
        with contextlib.suppress(csv.Error):
            splits[mark] = _Split(list(_reader(lines, mark)), notation)
    blanks = splits.pop(" ", None)
    best = max(
        splits, key=lambda mark: (len(splits[mark].even), -splits[mark].clutter()), default=""
    )
    split = splits.get(best)
    if split and not split.is_table():
        split = None
    if blanks and blanks.is_better_than(split, best):
        return " "
    # A lone column: any separator will do that does not cut it.
    return best if split else next((m for m in _SEPARATORS if m not in text), best or "\t")


class _Split:
    """Some lines as one separator splits them."""

    def __init__(self, rows: list[list[str]], notation: Notation) -> None:
        self._rows, self._notation = rows, notation
        widths = Counter(len(row) for row in rows if len(row) > 1)
        self._width = max(widths, key=lambda width: (widths[width], width), default=0)
        self.even = [row for row in rows if len(row) == self._width]

    def _is_number(self, field: str) -> bool:
        return self._notation.kind(field.strip()) == "number"

    def is_table(self) -> bool:
        """A short table may lie below a longer title, so the last lines count most."""
        later = self._rows[len(self._rows) // 2 :]
        return sum(len(row) > 1 for row in later) * 2 >= max(len(later), 1)

    def clutter(self) -> int:
        """How much of a row is in fields that another separator would split."""
        fields = self.even[-1] if self.even else []
        return sum(len(f) for f in fields if re.search("[\t;,|]", f) and not self._is_number(f))

    def is_better_than(self, other: "_Split | None", mark: str) -> bool:
        """Whether blanks separate the columns. Some must hold numbers, or these are phrases."""
        if not self.even or (other and len(self.even) < len(other.even)):
            return False
        numbers = list(map(self._is_number, self.even[-1]))
        if not any(numbers) and not any(map(self._is_number, self.even[len(self.even) // 2])):
            return False
        if other is None:
            is_named_column = len(self._rows[0]) == 1 and self._width == 2 and not all(numbers)
            return len(self.even) * 2 >= len(self._rows) and not is_named_column
        if any(mark in f and not n for f, n in zip(self.even[-1], numbers, strict=True)):
            return False
        if mark == "\t" and not any(row[0] for row in other.even) and all(numbers):
            return True  # indented
        joins_numbers = any(sum(map(self._is_number, f.split())) > 1 for f in other.even[-1])
        is_grouped = self._notation.thousands == " " or len(other.even) == len(self._rows) > 1
        if joins_numbers and not (is_grouped and len(self.even) < len(self._rows)):
            return self._notation.thousands != " "
        return len(self.even) > len(other.even) and mark == "\t"
