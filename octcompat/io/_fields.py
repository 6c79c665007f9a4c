"""What the fields of a table mean: numbers however they are spelt, missing values and text."""

import contextlib
import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from octcompat.io._values import Array, FileError

Cell: TypeAlias = str | float
Kind: TypeAlias = Literal["empty", "missing", "number", "date", "word"]

_ERRORS_BY_LANGUAGE = """
    #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #FIELD! #BLOCKED!
    #CONNECT! #BUSY! #UNKNOWN! #PYTHON! #GETTING_DATA
    #NV #WERT! #BEZUG! #ZAHL! #ÜBERLAUF! #KALK!
    #VALEUR! #NOM? #NOMBRE! #NUL!
    #N/D #¡DIV/0! #¡VALOR! #¡REF! #¿NOMBRE? #¡NUM! #¡NÚM! #¡NULO!
    #VALOR! #NOME? #NÚM! #NULO! #VALORE! #RIF! #NULLO!
    #N/B #DEEL/0! #WAARDE! #VERW! #NAAM? #GETAL! #LEEG!
    #SAKNAS! #DIVISION/0! #VÄRDEFEL! #REFERENS! #NAMN? #OGILTIGT! #SKÄRNING!
    #I/T #VÆRDI! #REFERENCE! #NAVN? #VERDI!
    #PUUTTUU! #JAKO/0! #ARVO! #VIITTAUS! #NIMI? #LUKU! #TYHJÄ!
    #N/D! #DZIEL/0! #ARG! #ADR! #NAZWA? #LICZBA! #ZERO!
    #NENÍ_K_DISPOZICI #DĚLENÍ_NULOU! #HODNOTA! #ODKAZ! #NÁZEV? #ČÍSLO!
    #HIÁNYZIK #ZÉRÓOSZTÓ! #ÉRTÉK! #HIV! #NÉV? #SZÁM! #NULLA!
    #YOK #SAYI/0! #DEĞER! #BAŞV! #AD? #SAYI! #BOŞ!
    #Н/Д #ДЕЛ/0! #ЗНАЧ! #ССЫЛКА! #ИМЯ? #ЧИСЛО! #ПУСТО!
    #Δ/Υ #ΔΙΑΙΡ./0! #ΤΙΜΗ! #ΑΝΑΦ! #ΟΝΟΜΑ? #ΑΡΙΘ! #ΚΕΝΟ!
"""  # noqa: RUF001
ERROR_CELLS = frozenset([*_ERRORS_BY_LANGUAGE.split(), *(f"Err:{k}" for k in range(501, 541))])
NA_SPELLINGS = frozenset(sign + na for sign in ("", "+", "-") for na in ("NA", "na"))
# These mean missing only among numbers: among text, NA may be a name.
_MISSING = frozenset(
    [sign + nan for sign in ("", "+", "-") for nan in ("NaN", "nan", "NAN", "Nan")]
    + ["", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NULL", "null", "?", ".", *NA_SPELLINGS]
).union(ERROR_CELLS)
_ERROR_SHAPE = re.compile(r"#[¡¿]?[^\Wa-z\d][^\sa-z,;|]*[!?](?=[,;|\t]| +[-+.\d#])")
_FIRST_WORD = re.compile(r'[^\s,;|"]*')
_DATE = re.compile(r"\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{2,4}([ T].*)?|\d+:\d\d([:. ].*)?")
_GROUP_MARKS = "'\u2019\u00a0\u2009\u202f"
_TO_ASCII = str.maketrans("\u2212\uff0d\uff0e", "--.")
# A number in some notation that is not read: 1 234, (5.1) or 5.1-.
_ODD_NUMBER = re.compile(r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?|\([\d.,]*\d\)|[\d.,]*\d-")
_LARGEST_WHOLE = 2**53
_MOST_LEVELS = 12
_GLANCE = 64  # the cells of a column that mostly tell whether it is text


class BadField(FileError):
    """A field that cannot be read without a guess. Whoever knows the line completes the text."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(problem)
        self.field = field


@dataclass(frozen=True)
class Notation:
    """How a file spells values. `decimal` is None until known, and `na` is what NA stands for."""

    decimal: str | None = None
    thousands: str | None = None
    missing: tuple[str, ...] = ()
    na: float | None = None

    def number(self, cell: Cell) -> float | None:
        """The nearest double, NaN for a missing value, or None for anything else."""
        if not isinstance(cell, str):
            return cell
        if self.is_missing(cell):
            return self.na if self.na is not None and cell in NA_SPELLINGS else math.nan
        return _parse(cell, self.decimal or ".", self.thousands)

    def is_missing(self, field: str) -> bool:
        return field in _MISSING or field in self.missing

    def plain_missing(self) -> list[str]:
        """The commonest fields that give an ordinary NaN, for a parser that takes a list."""
        common = ["", "NaN", "nan", "?", "#N/A", "#DIV/0!", "#VALUE!", "NULL", "null", "N/A"]
        return [*common, *self.missing, *(["NA"] if self.na is None else [])]

    def kind(self, field: str) -> Kind:
        """What a field looks like, whichever decimal mark the file turns out to have."""
        if self.is_missing(field):
            return "missing" if field else "empty"
        if _is_number(self.decimal, self.thousands).fullmatch(field):
            return "number"
        return "date" if _DATE.fullmatch(field) else "word"


@functools.cache
def _pattern(decimal: str, thousands: str | None) -> re.Pattern[str]:
    marks = re.escape(thousands or _GROUP_MARKS + ".,".replace(decimal, ""))
    grouped = rf"\d+(?:[{marks}]\d+)+" if thousands else rf"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"
    point = "[.\uff0e]" if decimal == "." else re.escape(decimal)
    digits = rf"(?:\d++|{grouped})(?:{point}\d*+)?|{point}\d++"
    return re.compile(rf"[-+\u2212\uff0d]?(?:(?:{digits})(?:[eEdD][-+]?\d+)?|(?ai:inf(?:inity)?))")


@functools.cache
def _is_number(decimal: str | None, thousands: str | None) -> re.Pattern[str]:
    marks = dict.fromkeys([decimal or ".", ".", ","])
    return re.compile("|".join(_pattern(mark, thousands).pattern for mark in marks))


@functools.cache
def _to_python(decimal: str, thousands: str | None) -> dict[int, int | None]:
    groups = dict.fromkeys(map(ord, thousands or _GROUP_MARKS + ".,"))
    return {**groups, **_TO_ASCII, **str.maketrans(f"dD{decimal}", "ee.")}


def _parse(field: str, decimal: str, thousands: str | None) -> float | None:
    if _pattern(decimal, thousands).fullmatch(field) is None:
        return None
    return float(field.translate(_to_python(decimal, thousands)))


def is_comment(text: str) -> bool:
    """Whether text is a comment from its start on. A spreadsheet's error starts with # too."""
    if not text.startswith(("#", "%")):
        return False
    word = _FIRST_WORD.findall(text)[0]
    if word in ERROR_CELLS:
        return re.match(r" +(?!(?i:nan?|inf)\b)[^\W\d]", text[len(word) :]) is not None
    return _ERROR_SHAPE.match(text) is None


def proven_marks(fields: Iterable[Cell]) -> Counter[str]:
    """How many fields are numbers with only one of the two decimal marks, as 2,5 is."""
    point, comma = _pattern(".", None).fullmatch, _pattern(",", None).fullmatch
    marked = [f for f in fields if isinstance(f, str) and ("." in f or "," in f)]
    return Counter("." if point(f) else "," for f in marked if bool(point(f)) != bool(comma(f)))


def decimal_mark(columns: Iterable[list[Cell]], separator: str | None) -> str:
    """The decimal mark of a table. Where only the likes of 1,234 occur, custom may settle it."""
    fields = [cell for cells in columns for cell in dict.fromkeys(cells) if isinstance(cell, str)]
    if marks := proven_marks(fields):
        return marks.most_common(1)[0][0]
    customary, other = ",." if separator == ";" else ".,"
    for field in fields:
        if other in field and _parse(field, other, None) is not None:
            raise BadField(
                field,
                f"in which {other!r} may mark decimals or thousands. "
                f"Give DecimalSeparator={other!r} or ThousandsSeparator={other!r}",
            )
    return customary


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def text_column(cells: list[Cell], notation: Notation) -> list[str | None]:
    """Text, with None for empty fields and a spreadsheet's errors."""
    missing = ERROR_CELLS.union(notation.missing, [""])
    texts = {cell: unicodedata.normalize("NFC", as_text(cell)) for cell in set(cells)}
    return list(map({c: text for c, text in texts.items() if text not in missing}.get, cells))


def typed_column(
    cells: list[Cell], notation: Notation, *, strict: bool = False
) -> Array | list[str | None]:
    """Numbers or text. Numbers with a stray word are refused, and if `strict`, any word is."""
    numbers = _plain_numbers(cells, notation)
    if numbers is None:
        values = {cell: notation.number(cell) for cell in dict.fromkeys(cells)}
        if words := [str(cell) for cell, value in values.items() if value is None]:
            if not strict and _is_text(cells, values, notation):
                return text_column(cells, notation)
            raise BadField(words[0], _why_no_number(words[0], notation))
        numbers = np.fromiter(map(values.get, cells), np.float64, len(cells))
    if not strict and may_have_lost_digits(numbers):
        with contextlib.suppress(ValueError):
            whole = [None if notation.is_missing(c) else int(c) for c in map(str, cells)]
            return np.array(whole, object)
    return numbers


def may_have_lost_digits(numbers: Array) -> bool:
    """Whether any column could be 64-bit integers that a double cannot hold."""
    largest = np.fmax.reduce(np.abs(numbers), 0, initial=0)
    return bool(np.count_nonzero((largest >= _LARGEST_WHOLE) & (largest <= 2.0**64)))


def _plain_numbers(cells: list[Cell], notation: Notation) -> Array | None:
    """The short way, for a column that Python's own `float` reads rightly."""
    if notation.missing or notation.thousands or notation.decimal not in (".", ","):
        return None
    try:
        joined = "\n".join(cells)  # type: ignore[arg-type]  # a sheet's floats raise TypeError
        if "_" in joined or "a" in joined or "A" in joined:  # 1_0, and NaN with its sign
            return None
        if notation.decimal == ",":
            if "." in joined or joined.count("\n") >= len(cells):
                return None
            cells = [*joined.replace(",", ".").split("\n")]
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except (TypeError, ValueError):
        return None


def is_plainly_text(cells: list[Cell], notation: Notation) -> bool:
    """Whether some cells from all over a column leave no doubt."""
    glance = cells[:: 1 + len(cells) // _GLANCE]
    if _plain_numbers(glance, notation) is not None:
        return False
    words, numbers = _tally(Counter(glance), notation)
    return words > 3 * numbers + 4


def _tally(counts: Counter[Cell], notation: Notation) -> tuple[int, int]:
    """How many cells are words or dates, and how many are numbers, even if misspelt."""
    kinds = Counter[Kind]()
    for cell, count in counts.items():
        is_field = isinstance(cell, str) and not _ODD_NUMBER.fullmatch(cell)
        kinds[notation.kind(str(cell)) if is_field else "number"] += count
    return kinds["word"] + kinds["date"], kinds["number"]


def _is_text(cells: list[Cell], values: dict[Cell, float | None], notation: Notation) -> bool:
    """Whether a column with words in it is text, as opposed to numbers with a slip among them."""
    counts = Counter(cells)
    word_count, number_count = _tally(counts, notation)
    if word_count > number_count:
        return True
    words = {str(cell): counts[cell] for cell, value in values.items() if value is None}
    numbers = {value for value in values.values() if value is not None and not math.isnan(value)}
    has_misspelt_numbers = sum(words.values()) > word_count
    if has_misspelt_numbers or not all(number.is_integer() for number in numbers):
        return False
    are_codes = len(words) >= 5 and word_count * 9 >= number_count  # 113803, PC 17599, A/5 21171
    is_scale = len(numbers) + len(words) <= _MOST_LEVELS and min(words.values()) >= 3  # 1, 2, 3+
    return are_codes or (is_scale and all(any(map(str.isalnum, word)) for word in words))


def _why_no_number(word: str, notation: Notation) -> str:
    if notation.kind(word) == "number":
        return (
            f"though the decimal mark is {notation.decimal!r}. Correct it, or give DecimalSeparator"
        )
    if " " in word and _ODD_NUMBER.fullmatch(word):
        return "which may be one number or several. Give ThousandsSeparator=' ' or Delimiter"
    return "which is not a number. Correct it, list it in TreatAsMissing, or leave it out by Range"
