"""`load` of plain text: Octave's rules for comments and separators, on the reader of tables."""

import itertools
import re
from typing import IO

import numpy as np

from octcompat.io._delimited import DelimitedText, with_line_feeds
from octcompat.io._fields import Notation, is_comment
from octcompat.io._layout import FEW_ROWS, Layout, Row, used_width
from octcompat.io._numbers import mark_na
from octcompat.io._values import Array, FileError

_NA = float(mark_na(np.array([-np.nan]))[0])
_ADVICE = "readmatrix reads files with headers, text or decimal commas, and takes options"
_FROM_MARK = re.compile("[#%].*")
_PERCENTAGE = re.compile(r"%[,;\t][-+.\d]")
_SEMICOLON_IN_ROW = re.compile(r";[ \t]*+[^\s;]")
# Together, as in "1,5 2,5", these two suggest decimal commas.
_TIGHT_COMMA = re.compile(r"\d,\d")
_BLANK_BETWEEN = re.compile(r"[^,\s][ \t]+[^,\s]")
_EMPTY_FIELD = re.compile(r"(?:^|,)[ \t]*,", re.MULTILINE)


class _Numbers(DelimitedText):
    """Text that must be all numbers. Its messages name no option, since `load` has none."""

    allows_text = False

    def matrix(self) -> Array:
        if self.clean and not self.clean.names:
            return self.clean.matrix
        sample = list(itertools.islice(self.rows(), FEW_ROWS))
        if not sample:
            raise FileError("it holds no variables and no numbers")
        first = sample[0].fields
        columns = self.columns(Layout(sample, len(first), used_width(first)))
        return np.array(columns).T.copy() if self.numbers is None else self.numbers

    def uneven(self, row: Row, layout: Layout) -> FileError:
        for line, fields in (layout.sample[0], row):
            for field in fields:
                if self.notation.kind(field) in ("word", "date"):
                    return self.bad_field(line, 0, field, "")
        return FileError(
            f"line {row.line} has {len(row.fields)} numbers, but the first row has {layout.width}"
        )

    def bad_field(self, line: int, position: int, field: str, problem: str) -> FileError:
        if self.notation.kind(field) == "number":
            return FileError(f"{field!r} on line {line} may have either decimal mark. {_ADVICE}")
        if self.separator == ";" and self._are_numbers(field):
            return FileError(f"the semicolons on line {line} may end rows. Use line ends")
        error = _Mixed if self._are_numbers(field) else FileError
        return error(f"{field[:40]!r} on line {line} is not a number. {_ADVICE}")

    def _are_numbers(self, field: str) -> bool:
        kinds = set(map(self.notation.kind, field.replace(",", " ").split()))
        return kinds <= {"number", "missing"}


class _Mixed(FileError):
    """Both commas and blanks lie between numbers."""


def read_plain(file: IO[bytes]) -> Array:
    """The matrix in a file whose numbers are separated by blanks, commas or semicolons."""
    text = with_line_feeds(file.read().decode("utf-8", "replace"))  # comments may be any bytes
    if "#" in text or "%" in text:
        text = _FROM_MARK.sub(_without_comment, text)
    if text[:4].lower() == "sep=":
        return _Numbers(text, Notation(na=_NA)).matrix()
    if ";" in text:
        if _SEMICOLON_IN_ROW.search(text):
            if "," in text and "\n" not in text.strip():  # as in [1,2;3,4]
                raise FileError(
                    f"the semicolons may end rows, or the commas may be decimal marks. {_ADVICE}"
                )
            return _Numbers(text, Notation(None if "," in text else ".", na=_NA), ";").matrix()
        text = text.replace(";", "")  # they only end rows
    if "," in text:
        try:
            return _Numbers(text, Notation(None if '"' in text else ".", na=_NA), ",").matrix()
        except _Mixed:
            text = _commas_as_blanks(text)
    return _blank_separated(text)


def _without_comment(match: re.Match[str]) -> str:
    """What is left of a line from its first # or % on: error cells, and percentages."""
    rest = match[0]
    follows_digit = match.string[match.start() - 1 : match.start()].isdigit()
    if follows_digit and _PERCENTAGE.match(rest):
        return rest
    marks = (mark.start() for mark in re.finditer("[#%]", rest))
    return rest[: next((k for k in marks if is_comment(rest[k : k + 80])), None)]


def _commas_as_blanks(text: str) -> str:
    """To Octave the two are alike, which is sound unless a comma means something else."""
    for number, line in enumerate(text.split("\n"), 1):
        if _EMPTY_FIELD.search(line) and line.strip(", \t"):
            raise FileError(f"line {number} has an empty field. {_ADVICE}")
        if _TIGHT_COMMA.search(line) and _BLANK_BETWEEN.search(line):
            raise FileError(f"the commas on line {number} may be decimal marks. {_ADVICE}")
    return text.replace(",", " ")


def _blank_separated(text: str) -> Array:
    """Runs of tabs line columns up, unless each row has as many tabs and the gaps move."""
    notation = Notation(".", na=_NA)
    lines = f"\n{text}\n" if "\t" in text and " " not in text else ""
    if any(pair in lines for pair in ("\t\t", "\t\n", "\n\t")):
        rows = (line.split("\t") for line in text.split("\n") if line.strip())
        shapes = {tuple(map(bool, fields)) for fields in rows}
        if len(shapes) > 1 and len(set(map(len, shapes))) == 1:
            if len(set(map(sum, shapes))) == 1:
                raise FileError(
                    "its extra tabs may line up the columns or leave fields empty. "
                    "Use readmatrix, with Delimiter='space' or 'tab'"
                )
            return _Numbers(text, notation, "\t").matrix()
    return _Numbers(text, notation, " ").matrix()
