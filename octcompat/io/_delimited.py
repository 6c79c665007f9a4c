"""Delimited text: finding its separator, and splitting it into rows and columns."""

import contextlib
import csv
import io
import itertools
import re
import sys
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from octcompat._engine.effort import in_parts
from octcompat.io._fields import (
    ERROR_CELLS,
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
_LONE_RETURN = re.compile("\r(?!\n)")
_GAP = "-7e-77"
_ALL = Area().columns
_BLOCK = 2**12
# The lengths of text from which pandas is quicker than the csv module, and is worth importing.
_LONG = 2**15
_VERY_LONG = 2**22
_LONG_COLUMN = 10_000  # and the length for each column from which its methods for text are
_LONG_IF_CLEAN = 2**18  # and the length from which it is quicker than `clean_table`
_PIECE, _PIECE_PER_COLUMN = 2**21, 2**13  # characters that one thread gives to pandas at a time
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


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
        may_be_clean = is_default and self._columns == _ALL and not self._is_long(_LONG_IF_CLEAN)
        self.clean = clean_table(self._text, separator) if may_be_clean else None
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

    def _is_long(self, least: int) -> bool:
        return len(self._text) > (least if "pandas" in sys.modules else _VERY_LONG)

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
            self.numbers = clean.matrix
            return list(clean.matrix.T)
        if self.notation.decimal is None:
            sample = layout.sample[:FEW_ROWS]
            fields = (f for row in sample for k, f in enumerate(row.fields) if k not in as_text)
            if len(marks := proven_marks(fields)) == 1:
                self.notation = replace(self.notation, decimal=next(iter(marks)))
        if self._is_long(_LONG) and self._columns == _ALL and self.separator.isascii():
            # A cut may fall inside quotes, or leave a piece of a text column with only numbers.
            for pieces in dict.fromkeys([_piece_count(len(self._text), layout.width), 1]):
                with contextlib.suppress(ValueError):
                    return self._quick_columns(layout, as_text, pieces)
        elif replace(self.notation, na=None) == Notation(".") and self._columns == _ALL:
            body = self._text[_offset(self._text, layout.sample[0].line - self._first_line) :]
            matrix = None if as_text else _matrix(body, self.separator)
            if matrix is not None and matrix.shape[1] == layout.width:
                self.numbers = matrix
                return list(matrix.T)
        return list(map(list, zip(*(row.fields for row in self.data_rows(layout)), strict=True)))

    def _quick_columns(
        self, layout: Layout, as_text: Collection[int], pieces: int
    ) -> list[RawColumn]:
        """The columns by way of pandas. It raises ValueError for a file that needs more care."""
        import pandas as pd

        text, separator, notation = self._text, self.separator, self.notation
        tail = text[-_BLOCK * 16 :]
        end = text.find("\n", len(text) - len(tail) + len(tail.rstrip(f"\n\t {separator}")))
        start = _offset(text, layout.sample[0].line - self._first_line)
        end = end if end > 0 else len(text)
        # Pieces start with a line end, or pandas would drop a byte order mark from their first row.
        cuts = (text.find("\n", start + (end - start) * k // pieces, end) for k in range(1, pieces))
        bounds = sorted({start, *cuts, end} - {-1})
        sample = [row.fields for row in layout.sample[:FEW_ROWS] if len(row.fields) == layout.width]
        starts = dict(enumerate(map(set, zip(*sample, strict=True))))
        numeric = {k for k in starts if k not in as_text and self._are_plain_numbers(starts[k])}
        wordy = {k for k in starts.keys() - numeric if any(map(self._is_word, starts[k]))}
        if not self.allows_text or len(text) < _LONG_COLUMN * len(wordy):
            wordy = set()
        missing, is_matrix = notation.plain_missing(), len(numeric) == layout.width
        options: dict[str, Any] = {"dtype": np.float64, "na_values": missing}
        if not is_matrix:  # pandas does much for each column named here. Text is quickest untyped
            types = {k: float if k in numeric else object for k in {*range(layout.width)} - wordy}
            options = {"dtype": types, "na_values": dict.fromkeys(numeric, missing)}
        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # which round inexactly
            options["float_precision"] = "round_trip"

        def read(piece: tuple[int, int]) -> tuple[Any, bool]:
            body = text[slice(*piece)].encode()
            frame = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if separator == " " else separator,
                header=None,
                keep_default_na=False,
                skipinitialspace=separator != " " and b" " in body,
                decimal=notation.decimal or ".",
                low_memory=False,  # or a column's type may change from chunk to chunk
                **options,
            )
            if frame.shape[1] != layout.width:
                raise ValueError
            if not all(isinstance(frame[k].iat[0], str) for k in wordy):
                raise ValueError
            cells = _exact(frame.to_numpy()) if is_matrix else frame
            return cells, self._is_regular(body.removeprefix(b"\n"), frame)

        parts, regular = zip(*_side_by_side(read, [*itertools.pairwise(bounds)]), strict=True)
        height = sum(map(len, parts))
        if not all(regular) and height != sum(1 for _ in self.data_rows(layout)):
            raise ValueError
        if is_matrix:
            self.numbers = np.empty((height, layout.width), order=self.order)
            return list(np.concatenate(parts, out=self.numbers).T)
        if not (wordy and unicodedata.is_normalized("NFC", text)):
            wordy = set()

        def finish(column: "pd.Series[Any]") -> RawColumn:
            if column.name in numeric:
                return _exact(column.to_numpy())
            return self._fields(column, column.name in wordy)

        table: pd.DataFrame = pd.concat(parts, ignore_index=True)
        columns = [column for _, column in table.items()]
        return _side_by_side(finish, columns) if pieces > 1 else [*map(finish, columns)]

    def _are_plain_numbers(self, fields: set[str]) -> bool:
        """With `thousands` pandas is not exact, and it would take -1.0 for the marker -1."""
        decimal, markers = self.notation.decimal, self.notation.missing
        if not decimal or self.notation.thousands:
            return False
        if markers and "number" in map(Notation(decimal).kind, markers):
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
        import pandas as pd

        if column.hasnans:
            raise ValueError
        raw = np.asarray(column).tolist()
        fields: list[Any] = [*map(str.strip, raw)]  # several times as quick as pandas' own
        if not (is_wordy and is_plainly_text(fields, self.notation)):
            return fields
        if fields != raw:
            column = pd.Series(fields, column.index, column.dtype, column.name)
        may_have_errors = "#" in self._text or (":" in self._text and "Err:" in self._text)
        markers = {"", *self.notation.missing, *(ERROR_CELLS if may_have_errors else ())}
        return column if markers.isdisjoint(fields) else column.mask(column.isin(markers))

    def _is_regular(self, body: bytes, frame: "pd.DataFrame") -> bool:
        """Whether each row surely is one whole line of data. pandas fills up those that are not."""

        def count(character: str) -> int:  # many times quicker than bytes.count
            return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord(character)))

        if any(m in body and (b"\n" + m in body or body.startswith(m)) for m in (b"#", b"%")):
            return False
        if b'"' in body and count("\n") + 1 != len(frame):
            return False
        ends_in_gap = _gaps(frame[frame.columns[-1]])
        if not ends_in_gap.any():
            return True
        doubtful = np.flatnonzero(ends_in_gap & _gaps(frame[0]))
        if self.separator == " " or (len(doubtful) and _gaps(frame.take(doubtful)).all(1).any()):
            return False
        surplus = count(self.separator) - len(frame) * (frame.shape[1] - 1)
        texts = (c for _, c in frame.items() if c.dtype.kind == "O") if b'"' in body else ()
        return surplus == sum(column.str.cat().count(self.separator) for column in texts)


def _piece_count(length: int, width: int) -> int:
    """pandas spends more on fresh memory for a long piece, and on its columns for a short one."""
    return 2 * round(length / max(_PIECE, _PIECE_PER_COLUMN * width) / 2) or 1


def _side_by_side(job: Callable[[_Item], _Result], items: list[_Item]) -> list[_Result]:
    """`map` on every core. Each thread takes the next item, and a failure stops them all."""
    results: dict[int, _Result] = {}
    waiting = enumerate(items)

    def work(_: slice) -> None:
        with contextlib.suppress(ValueError):
            for k, item in waiting:
                results[k] = job(item)
        list(waiting)

    with warnings.catch_warnings():  # pandas does this too, and two threads may restore out of turn
        in_parts(len(items), work, cost=2**20)
    if len(results) < len(items):
        raise ValueError
    return [results[k] for k in range(len(items))]


class _CleanTable(NamedTuple):
    separator: str
    names: list[str]
    matrix: Array


def clean_table(text: str, separator: str | None) -> _CleanTable | None:
    """The commonest file, which leaves nothing to find out: plain numbers, perhaps below names."""
    first, _, body = text.partition("\n")
    if not (first or separator):
        return None
    separator = separator or next((mark for mark in ",\t" if mark in first), " ")
    if not first.translate(_NOT_IN_NUMBERS) and any(map(str.isdigit, first)):
        if separator != " " and not all(first.split(separator)):  # a title, or an index's names
            return None
        first, body = "", text
    if re.search('["#%;|]', first) or (matrix := _matrix(body, separator)) is None:
        return None
    names = [name.strip() for name in first.split(separator.strip(" ") or None)] if first else []
    are_names = len(names) == matrix.shape[1] and set(map(Notation().kind, names)) == {"word"}
    return _CleanTable(separator, names, matrix) if are_names or not names else None


def _matrix(body: str, separator: str) -> Array | None:
    """Lines of plain numbers and gaps, with no integer that is too long for a double."""
    for part in body[:_BLOCK], body:
        if (letters := part.translate(_NOT_IN_NUMBERS)).replace("NaN", "").replace("nan", ""):
            return None
    if not body.strip():
        return None
    with contextlib.suppress(ValueError, TypeError):
        matrix = None if letters else _json_matrix(body, separator)
        return _exact(_matrix_with_gaps(body, separator) if matrix is None else matrix)
    return None


def _matrix_with_gaps(body: str, separator: str) -> Array:
    """A number stands in for NaN and empty fields. Its sign and exponent join no other digits."""
    fillings = [(word, _GAP) for word in ("NaN", "nan") if word[0] in body]
    if separator != " ":
        pairs = [separator * 2] * 2 + ["\n" + separator, separator + "\n"]
        fillings += [(pair, _GAP.join(pair)) for pair in pairs]
    filled, count = f"\n{body}\n", 0
    for gap, filling in fillings:
        before, filled = len(filled), filled.replace(gap, filling)
        count += (len(filled) - before) // (len(filling) - len(gap))
    if (matrix := _json_matrix(filled[1:], separator) if count else None) is None:
        matrix = np.loadtxt(filled.split("\n"), float, None, separator.strip(" ") or None, ndmin=2)
    if count:
        if np.count_nonzero(gaps := matrix == float(_GAP)) != count or _GAP in body:
            raise ValueError
        if gaps[:, -1].all() or gaps.all(axis=1).any():  # an empty row or last column is dropped
            raise ValueError
        matrix[gaps] = np.nan
    return matrix


def _json_matrix(body: str, separator: str) -> Array | None:
    data = body.rstrip("\n").encode()
    mark = b"\t" if separator == " " and " " not in body else separator.encode()
    frame = data.translate(None, b"0123456789+-.eE") + b"\n"
    columns, rows = frame.index(b"\n") + 1, frame.count(b"\n")
    if len(frame) != rows * columns or frame != (mark * (columns - 1) + b"\n") * rows:
        return None
    listed = data.replace(mark, b",").replace(b"\n", b",")
    if (numbers := json_numbers(listed, np.dtype(float))) is None and b"-0" in listed:
        signed = (listed + b",").replace(b"-0,", b"-0.0,")[:-1]  # JSON's -0 has no sign
        numbers = json_numbers(signed, np.dtype(float)) if len(signed) > len(listed) else None
    if numbers is None or numbers.size != rows * columns:
        return None
    return numbers.reshape(rows, columns)


def with_line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    if _LONE_RETURN.search(text):
        return text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\r", "")  # one character is found many times quicker than two


def _exact(numbers: Array) -> Array:
    if may_have_lost_digits(numbers):
        raise ValueError
    return numbers


def _gaps(cells: Any) -> Any:
    if cells.ndim == 1 and cells.dtype == float:
        return np.isnan(cells.to_numpy())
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
