"""Finding the table in a text file or a sheet: its title, names, units and rows of data."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from octcompat.io._fields import Kind, Notation, is_comment
from octcompat.io._values import FileError

FEW_ROWS = 24
MANY_ROWS = 1000
_SYMBOL = (
    r"(?:[kMGcdmnpuµμ]?(?:m|g|s|[lL]|A|V|W|Wh|J|N|K|Pa|Hz|mol|bar|S|Ω)|h|hr|min|sec|d|yr|t|ha|in|ft"
    r"|lbs?|psi|rpm|ppm|ppb|mph|dB|rad|mmHg|kcal|[°º]?[CF]|deg ?[CF]?|USD|EUR|GBP|[%‰°$€£1]"
    r"|(?i:units?|count|years?|months?|days?|hours?|minutes?|seconds?|percent|met(?:er|re)s?))"
    r"(?:\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|-|{_SYMBOL}(?:[/*·. ]{_SYMBOL})*")
_YEAR = re.compile(r"(19|20)\d\d")
_PROSE = re.compile(r"[#%]+\s+(?!of\b)\S")  # unlike #3, %fat and "# of rooms"


class Row(NamedTuple):
    line: int
    fields: list[str]


@dataclass(frozen=True)
class Hints:
    """What the caller knows. Without `wants_names`, all text above the numbers is skipped."""

    has_names: bool | None = None
    may_have_title: bool = True
    units_line: int = 0
    wants_names: bool = True


@dataclass(frozen=True)
class Layout:
    """Where the data are. A row may stop after `needed` fields if the rest are always empty."""

    sample: Sequence[Row]
    width: int
    needed: int
    names: Sequence[str] = ()
    units: Sequence[str] = ()
    starts_with_number: bool = False
    may_comment_out: bool = False

    def is_comment(self, fields: list[str]) -> bool:
        """A row that starts with # or % but fills the table may well be data."""
        if not _is_marked(fields):
            return False
        is_surely_no_data = self.may_comment_out or bool(_PROSE.match(" ".join(fields)))
        return len(fields) != self.width or (self.starts_with_number and is_surely_no_data)


def find_layout(
    source: Iterator[Row], notation: Notation, separator: str | None, hints: Hints
) -> Layout:
    """A few rows mostly tell. A long preamble, or a table with no numbers, takes more."""
    rows = list(itertools.islice(source, FEW_ROWS))
    if not rows:
        raise FileError("it holds no rows")
    finder = _Finder(rows, notation, separator, hints)
    if len(rows) == FEW_ROWS and not finder.is_settled():
        rows += itertools.islice(source, MANY_ROWS)
        finder = _Finder(rows, notation, separator, hints)
    return finder.layout()


def line_name(line: int, separator: str | None) -> str:
    return f"line {line}" if separator else f"row {line}"


def uneven_row(row: Row, width: int, separator: str | None) -> FileError:
    start = (separator or " ").join(row.fields)[:40]
    return FileError(
        f"line {row.line} has {len(row.fields)} fields ({start!r}), but the table has {width}. "
        "Correct it, or leave it out by Range or NumHeaderLines; "
        f"if the separator is not {separator!r}, give Delimiter"
    )


def used_width(fields: Sequence[str]) -> int:
    """The number of fields up to the last that is not empty."""
    width = len(fields)
    while width and not fields[width - 1]:
        width -= 1
    return width


def _filled(fields: Sequence[str]) -> int:
    return len(fields) - fields.count("")


def _is_marked(fields: list[str]) -> bool:
    return fields[0].startswith(("#", "%")) and is_comment(",".join(fields))


class _Finder:
    """Tells the rows above the data from the data, by what the columns of a sample hold.

    A column of numbers or dates is *typed*. A field in it *fits* if it is of that kind, and is a
    *misfit* if it is neither that nor missing.
    """

    def __init__(
        self, rows: list[Row], notation: Notation, separator: str | None, hints: Hints
    ) -> None:
        self._notation, self._separator, self._hints = notation, separator, hints
        self._kind = functools.cache(notation.kind)
        self._units = next((row for row in rows if row.line == hints.units_line), None)
        self._rows = [row for row in rows if row is not self._units] or rows
        marked = [row for row in self._rows if _is_marked(row.fields)]
        labels = [r for r in marked if len(r.fields) > 1 and re.fullmatch(r"#\w+", r.fields[0])]
        are_labels = len(labels) * 2 >= len(self._rows) and separator != " "  # #1, #2, ...
        self._comments = set() if are_labels else {row.line for row in marked}
        plain = [row.fields for row in self._rows if row.line not in self._comments]
        # A title has few fields, so wide rows count for more. Ties go to the later rows.
        widths = Counter(map(len, reversed(plain or [self._rows[-1].fields])))
        self._width = max(widths, key=lambda n: widths[n] * min(n, 4) * (n > 1))
        self._even = [fields for fields in plain if len(fields) == self._width]
        self._later = self._even[min(len(self._even) // 2, FEW_ROWS) :]  # surely data
        self._filled_width = max(sum(map(any, zip(*self._even, strict=True))), 1)
        self._typed: dict[int, Kind] = {}
        for k, column in enumerate(zip(*self._later, strict=True)):
            kinds = list(map(self._kind, column[:: 1 + len(column) // (4 * FEW_ROWS)]))
            numbers, dates, words = kinds.count("number"), kinds.count("date"), kinds.count("word")
            if max(numbers, dates) >= max(words, 1):
                self._typed[k] = "number" if numbers >= dates else "date"

    def is_settled(self) -> bool:
        starts_soon = any(map(self._is_data, self._rows[: FEW_ROWS // 2]))
        return starts_soon and len(self._even) * 2 > len(self._rows)

    def layout(self) -> Layout:
        header = self._header() if self._hints.has_names is not False else None
        rows = self._below(header) if header else self._below_title()
        if rows and self._hints.has_names and not header:
            header, rows = rows[0], self._below(rows[0])
        names = self._names(header) if header else []
        layout = Layout(
            sample=(),
            width=self._width,
            needed=max(map(used_width, [names, *(row.fields[: self._width] for row in rows)])),
            names=names,
            units=self._units.fields if self._units else (),
            starts_with_number=0 in self._typed,
            may_comment_out=not self._hints.wants_names,
        )
        rows = [row for row in rows if not layout.is_comment(row.fields)]
        return replace(layout, sample=rows)

    def _compare(self, fields: list[str]) -> tuple[list[str], list[str]]:
        """The fields that fit, and the misfits."""
        fits: list[str] = []
        misfits: list[str] = []
        for k, kind in self._typed.items():
            if k < len(fields) and (found := self._kind(fields[k])) not in ("empty", "missing"):
                (fits if found == kind else misfits).append(fields[k])
        return fits, misfits

    def _is_data(self, row: Row) -> bool:
        """Whether a row is data beyond doubt. "Samples,150,,," may belong to a title."""
        if row.line in self._comments or len(row.fields) < self._width:
            return False
        fits, misfits = self._compare(row.fields)
        return bool(fits) and not misfits and _filled(row.fields) >= min(3, self._filled_width)

    def _is_broad(self, fields: list[str]) -> bool:
        """Whether a row spans the table as names do. That of an index may be empty or absent."""
        fewest = min(self._width, max(self._width - 1, 2))
        if used_width(fields) > self._width or len(fields) < fewest:
            return False
        return (_filled(fields) + (not fields[0])) * 2 > self._filled_width

    def _below_title(self) -> list[Row]:
        return list(itertools.dropwhile(self._is_title, self._rows))

    def _is_title(self, row: Row) -> bool:
        """Whether a row above a table without names is no data."""
        fields = row.fields
        if row.line in self._comments:
            return 0 in self._typed or len(fields) != self._width
        if not self._hints.may_have_title:
            return False
        if self._kind(next(filter(None, fields))) != "word":
            return False
        if len(fields) == self._width:
            return bool(self._compare(fields)[1]) and not self._is_broad(fields)
        kinds = Counter(map(self._kind, fields))
        if self._separator != " " and _filled(fields) > max(2, self._width // 2):
            return not (self._hints.wants_names or kinds["number"])  # names, but too few or many
        return not kinds["number"] or (0 in self._typed and kinds["number"] <= kinds["word"])

    def _header(self) -> Row | None:
        if not self._typed:
            return self._header_of_text()
        head = list(itertools.takewhile(lambda row: not self._is_data(row), self._rows))
        plain = [row for row in head if row.line not in self._comments]
        plain = plain if self._hints.may_have_title else plain[:1]
        comments = [row for row in head if row.line in self._comments]
        for rows in (plain, comments[-1:]):
            if named := [row for row in rows if self._are_names(self._unmarked(row))]:
                return self._fullest(named)
        first = next(itertools.dropwhile(self._is_title, self._rows), None)
        if first is None or len(first.fields) != self._width or self._hints.has_names:
            return None
        return first if self._numbers_are_names(first) else None

    def _header_of_text(self) -> Row | None:
        """Where all columns are text, names are known by not coming again."""
        for row in self._rows if self._hints.may_have_title else self._rows[:1]:
            fields = row.fields
            if len(fields) < self._width or _PROSE.match(fields[0]) or not self._is_broad(fields):
                continue
            if self._hints.has_names or not (recurring := self._recurring(fields)):
                return row
            if len(recurring) * 2 < _filled(fields) and self._hints.wants_names:
                raise self._names_or_data(row, recurring[0])
            break
        return None

    def _unmarked(self, row: Row) -> list[str]:
        """The fields without a lone comment mark, as in "# x y"."""
        is_bare = self._separator == " " and not row.fields[0].strip("#%")
        return row.fields[1:] if is_bare and len(row.fields) > self._width else row.fields

    def _are_names(self, fields: list[str]) -> bool:
        if not self._is_broad(fields):
            return False
        if len(fields) < self._width:
            if self._lacks_index_name(fields):
                return self._are_names(["", *fields])
            is_whole = len(fields) >= max(map(used_width, self._later))
            return is_whole and self._are_names([*fields, ""])
        fits, misfits = self._compare(fields)
        if not misfits:
            return self._heads_index(fields)
        if len(fits) >= 3 and not re.search(r"\d", "".join(misfits)):  # "class,400,402,404"
            steps = self._steps(fits)
            if len(steps) == 1 or (steps and len(fits) >= 8):
                return True
        are_few = len(set(misfits)) >= 2 * len(fits) or all(map(_YEAR.fullmatch, fits))
        return are_few and all(map(str.isdecimal, fits))

    def _heads_index(self, fields: list[str]) -> bool:
        """Whether these are names as pandas writes them above 0, 1, ...: ",label" or ",0,1"."""
        if fields[0] or self._steps([other[0] for other in self._later]) - {1}:
            return False
        are_positions = fields[1:] == list(map(str, range(self._width - 1)))
        are_words = list(self._typed) == [0] and not self._recurring(fields)
        return (are_positions or are_words) and any(other[0] == "0" for other in self._even[:3])

    def _lacks_index_name(self, fields: Sequence[str]) -> bool:
        """Whether these are names as R writes them, with none for the rows' own."""
        index = [row[0] for row in self._later]
        is_index = len(set(index)) == len(index) and not any("." in label for label in index)
        return len(fields) == self._width - 1 and is_index and any(row[-1] for row in self._later)

    def _value(self, field: str) -> float:
        """A number, roughly, while the decimal mark is unknown."""
        return Notation().number(field.replace(",", ".")) or 0

    def _steps(self, fields: list[str]) -> set[float]:
        """The differences between numbers that rise throughout. Otherwise, none."""
        steps = {round(b - a, 9) for a, b in itertools.pairwise(map(self._value, fields))}
        return steps if all(step > 0 for step in steps) else set()

    def _numbers_are_names(self, row: Row) -> bool:
        """Whether a first row with numbers in it holds names, such as years or 1, 2, 3."""
        fits, misfits = self._compare(row.fields)
        verdict = "unclear" if misfits else self._judge_numbers(row.fields, fits)
        if verdict == "unclear" and self._hints.wants_names:
            raise self._names_or_data(row, (misfits or [", ".join(fits[:4])])[0])
        return verdict == "names"

    def _judge_numbers(
        self, fields: list[str], fits: list[str]
    ) -> Literal["names", "data", "unclear"]:
        """Names rise in even steps. A label, years, or whole numbers above fractions add weight."""
        others = [self._compare(other)[0] for other in self._later]
        below = list(itertools.chain(*others))
        are_years = all(map(_YEAR.fullmatch, fits)) and not any(map(_YEAR.fullmatch, below))
        above_gaps = sum(
            self._kind(field) == "number" and all(map(self._notation.is_missing, column))
            for field, *column in zip(fields, *self._later, strict=True)
        )
        has_label = len(fits) + above_gaps < _filled(fields) and not self._recurring(fields)
        if len(fits) == 1:  # "state,2022"
            fractions = [field for field in below if "." in field or "," in field]
            if not (has_label and are_years and len(fractions) * 2 > len(below)):
                return "data"
            largest = max(abs(self._value(field)) for field in below)
            return "names" if largest < 100 else "unclear"
        if len(steps := self._steps(fits)) != 1 or steps in map(self._steps, others[-3:]):
            return "data"
        stand_out = all(map(str.isdecimal, fits)) and not any(map(str.isdecimal, below))
        if has_label and (are_years or len(fits) >= (5 if stand_out else 12)):
            return "names"
        is_long = len(fits) + has_label >= (3 if stand_out else 5)
        return "unclear" if are_years or is_long else "data"

    def _names_or_data(self, row: Row, shown: str) -> FileError:
        return FileError(
            f"{line_name(row.line, self._separator)}, with {shown[:40]!r}, may be names or data. "
            "Give ReadVariableNames=True if it is names, or False if it is data"
        )

    def _recurring(self, fields: list[str]) -> list[str]:
        """The words of a row that other rows have in the same column, as names would not."""
        others = [other for other in self._even if other is not fields]
        pairs = enumerate(zip(fields, zip(*others, strict=True), strict=False))
        return [f for k, (f, column) in pairs if k not in self._typed and f and f in column]

    def _fullest(self, named: list[Row]) -> Row:
        """Of several rows of words, the names: groups above them and units below say less."""

        def variety(row: Row) -> int:
            return len(set(filter(None, row.fields))) + (not row.fields[0])

        best = named[0]
        for above, row in itertools.pairwise(named):
            is_apart = row.line > above.line + 1 or above.fields[0].endswith(":")
            says_more = variety(row) + is_apart > variety(best)
            # Words right below the names may be data, such as "Ann,absent".
            if says_more and not self._are_units(row) and not self._recurring(row.fields):
                best = row
        return best

    def _are_units(self, row: Row) -> bool:
        fits, misfits = self._compare(row.fields)
        units = [field for field in misfits if len(field) < 40 and _UNIT.fullmatch(field)]
        return not fits and len(units) * 2 > len(misfits) and bool(set(units) - {"-"})

    def _below(self, header: Row) -> list[Row]:
        """The rows below the names and the units."""
        rows = [row for row in self._rows if row.line > header.line]
        for start, row in enumerate(rows):
            fits, misfits = self._compare(row.fields)
            has_label = _filled(row.fields) > len(misfits)
            is_rule = all(re.fullmatch(r"[-=_+]{3,}|", field) for field in row.fields)
            if self._units is None and self._are_units(row):
                self._units = row
            elif is_rule or (misfits and not (has_label or self._hints.wants_names)):
                continue
            elif fits or len(misfits) < 2 or row.line in self._comments:
                return rows[start:]  # the columns' own rules judge it
            else:
                units = f"VariableUnitsLine={row.line} if it describes the columns, "
                raise FileError(
                    f"{line_name(row.line, self._separator)} has {misfits[0][:40]!r} and no "
                    f"number. Give {units * self._hints.wants_names}NumHeaderLines={row.line - 1} "
                    "if it names the columns, or TreatAsMissing if it is data"
                )
        return []

    def _names(self, header: Row) -> list[str]:
        fields = self._unmarked(header)
        if self._lacks_index_name(fields):
            return ["", *fields]
        fewest = max(map(used_width, self._later), default=0)
        if used_width(fields) > self._width or len(fields) < fewest:
            raise uneven_row(header, self._width, self._separator)
        return (fields + [""] * self._width)[: self._width]
