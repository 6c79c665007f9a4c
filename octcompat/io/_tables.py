"""`readmatrix` and `readtable`."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

import numpy as np

from octcompat._octave.calls import octave_arity, parse_options
from octcompat._octave.errors import OctaveError, unknown_name_hint, warn
from octcompat._octave.values import Floats, as_cellstr, as_flag, as_vector, as_whole_number
from octcompat.io._delimited import DelimitedText, with_line_feeds
from octcompat.io._fields import Notation
from octcompat.io._grid import Area, Column, Grid, MixedColumn
from octcompat.io._layout import Hints
from octcompat.io._load import FilePath, file_name
from octcompat.io._source import WORKBOOK_MARKS
from octcompat.io._values import FileError
from octcompat.io._workbooks import Sheet, column_number

if TYPE_CHECKING:
    import pandas as pd


class MatrixOptions(TypedDict, total=False):
    """The options of `readmatrix`."""

    Delimiter: str
    NumHeaderLines: int
    DecimalSeparator: str
    ThousandsSeparator: str
    TreatAsMissing: str | Sequence[str]
    Encoding: str
    Sheet: str | int
    Range: str | Sequence[int]


class TableOptions(MatrixOptions, total=False):
    """The options of `readtable`."""

    ReadVariableNames: bool
    ReadRowNames: bool
    VariableUnitsLine: int
    VariableNamingRule: Literal["modify", "preserve"]
    TextType: Literal["char", "string"]
    TextVariables: str | Sequence[str]


_NAMED_DELIMITERS = {"comma": ",", "space": " ", "tab": "\t", "\\t": "\t", "semi": ";", "bar": "|"}
_SPREADSHEETS = (".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".fods")
_CORNER = re.compile(r"\$?([A-Za-z]{1,3})?\$?([1-9][0-9]{0,9})?")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totaal|totale|average|mean|合计):?")
_KEYWORDS = """
    __FILE__ __LINE__ break case catch classdef continue do else elseif end end_try_catch
    end_unwind_protect endarguments endclassdef endenumeration endevents endfor endfunction endif
    endmethods endparfor endproperties endspmd endswitch endwhile for function global if otherwise
    parfor persistent return spmd switch try until unwind_protect unwind_protect_cleanup while
""".replace("\n", " ")


@octave_arity("readmatrix")
def readmatrix(filename: FilePath, *pairs: object, **options: Unpack[MatrixOptions]) -> Floats:
    """Read the numbers in a CSV file, other delimited text or an Excel workbook, exactly.

    Comments, and rows of text above the numbers, are skipped. Empty fields and a spreadsheet's
    errors become NaN. So does a column of text or dates, with a warning.

    Parameters
    ----------
    filename : str or path
        The file.
    *pairs, **options
        `Delimiter`, `NumHeaderLines`, `DecimalSeparator`, `ThousandsSeparator`, `TreatAsMissing`,
        `Encoding`, `Sheet` and `Range`, as for `readtable`.

    Returns
    -------
    ndarray
        A 2-D float64 array, even for one row or one column.
    """
    given = parse_options("readmatrix", pairs, options, MatrixOptions.__annotations__)
    with _reading("readmatrix", filename, given) as grid:
        if isinstance(grid, DelimitedText) and grid.clean:
            return grid.clean.matrix
        layout = grid.layout(Hints(wants_names=False))
        columns = grid.columns(layout, trims="Range" not in given)
        if not layout.sample or not any(map(_holds_numbers, columns)):
            raise FileError("it holds no numbers. readtable reads text and dates")
    if grid.numbers is not None:
        return grid.numbers
    _warn_of_total("readmatrix", columns)
    matrix = np.full((len(columns[0]), len(columns)), np.nan)
    for k, column in enumerate(columns):
        if _holds_numbers(column):
            matrix[:, k] = column
        else:
            content = "dates or times" if isinstance(column, np.ndarray) else "text"
            warn(f"readmatrix: column {k + 1} is {content} and reads as NaN. readtable keeps it.")
    return matrix


def _holds_numbers(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind not in "Mm"


@octave_arity("readtable")
def readtable(
    filename: FilePath, *pairs: object, **options: Unpack[TableOptions]
) -> "pd.DataFrame":
    """Read a CSV file, other delimited text or an Excel workbook as a table, with exact numbers.

    The separator, the decimal mark, a title and the row of names are found from the content.

    Parameters
    ----------
    filename : str or path
        The file. A workbook needs the `excel` extra.
    *pairs, **options
        `'Name', value` pairs or keywords, in any letter case:

        - `Delimiter`: one character, or "comma", "semi", "tab", "bar" or "space".
        - `NumHeaderLines`: the number of lines above the table.
        - `DecimalSeparator`, `ThousandsSeparator`: one character each.
        - `TreatAsMissing`: text, or a list of it, that stands for a missing value.
        - `Encoding`: default UTF-8.
        - `Sheet`: a name, or a number from 1. The default is the first.
        - `Range`: "B2:D10", a first cell "B2", columns "B:D", rows "2:10", or the numbers
          `[row, column]` or `[row, column, last_row, last_column]`.
        - `ReadVariableNames`: whether the table starts with names. If not, they are Var1, Var2, ...
        - `ReadRowNames`: if true, the first column becomes the index.
        - `VariableUnitsLine`: the number of a line below the names that is not data.
        - `VariableNamingRule`: "modify" (the default) makes names valid as Octave does, so that
          "Sepal length" becomes "SepalLength"; "preserve" keeps them.
        - `TextType`: "char" or "string", which are alike in Python.
        - `TextVariables`: the names of columns to keep as text, though they hold numbers.

    Returns
    -------
    pandas.DataFrame
        Numbers are float64, except that integers beyond 2**53 keep a column int64, or Int64 if
        it has gaps. A workbook's dates, times and logicals keep their types. Everything else is
        text. A row of units is in `attrs["VariableUnits"]`.
    """
    import pandas as pd

    unpaired = "name-value arguments must be in pairs."
    valid = TableOptions.__annotations__
    given = parse_options("readtable", pairs, options, valid, unpaired=unpaired)
    has_index = _flag(given, "ReadRowNames")
    preserves = _choice(given, "VariableNamingRule", "modify", "preserve") == "preserve"
    _choice(given, "TextType", "char", "string")
    hints = Hints(
        has_names=_flag(given, "ReadVariableNames") if "ReadVariableNames" in given else None,
        may_have_title="NumHeaderLines" not in given,
        units_line=_count("readtable", given, "VariableUnitsLine"),
    )
    with _reading("readtable", filename, given) as grid:
        layout, grid.order = grid.layout(hints), "F"
        headings = [unicodedata.normalize("NFC", name) for name in layout.names]
        names = _distinct(
            [
                f"Var{k}" if not name else name if preserves else _valid_name(name)
                for k, name in enumerate(headings or [""] * layout.width, 1 - has_index)
            ]
        )
        as_text = {*_text_positions(given, names), *[0] * has_index}
        columns = grid.columns(layout, as_text, trims="Range" not in given)
    _warn_of_total("readtable", columns)
    if grid.numbers is None:
        table = pd.DataFrame(dict(zip(names, map(_with_integers, columns), strict=False)))
    else:
        table = pd.DataFrame(np.asfortranarray(grid.numbers), columns=names, copy=False)
    if layout.units:
        table.attrs["VariableUnits"] = dict([*zip(table, layout.units, strict=False)][has_index:])
    return table.set_index(names[0]).rename_axis(None) if has_index else table


def _with_integers(column: Column) -> object:
    import pandas as pd

    if not isinstance(column, np.ndarray) or column.dtype != object:
        return column
    return pd.array(column.tolist()) if None in column else column.tolist()


@contextlib.contextmanager
def _reading(caller: str, filename: FilePath, given: Mapping[str, object]) -> Iterator[Grid]:
    """The file's rows. Faults found while they are in use are reported under the file's name."""
    name = file_name(caller, filename)
    separator, notation = _spelling(caller, given) if given else (None, Notation())
    area, sheet = _area(caller, given) if given else Area(), _sheet(caller, given)
    try:
        with open(name, "rb", buffering=0) as file:
            content = file.read()
        if content.startswith(WORKBOOK_MARKS):
            yield Sheet(content, sheet, notation, area)
        elif name.lower().endswith(_SPREADSHEETS) and b"<" in content[:8]:
            raise FileError("it is HTML or XML, despite its name. Save it as .xlsx or CSV")
        elif sheet not in (None, 1):
            raise FileError("it is text, which has no Sheet")
        else:
            text = _decoded(content, str(given.get("Encoding", "utf-8")))
            del content  # each form of a large file is let go as soon as the next is there
            text = with_line_feeds(text)
            yield DelimitedText(text, notation, separator, area)
    except FileError as error:
        can_keep = isinstance(error, MixedColumn) and caller == "readtable"
        hint = ". TextVariables keeps a column as text" if can_keep else ""
        raise OctaveError(f"{caller}: cannot read '{name}': {error}{hint}.") from None
    except OSError as error:
        reason = error.strerror or error
        raise OctaveError(f"{caller}: cannot open file '{name}' for reading. {reason}.") from error


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = f"line {line} has the byte {content[error.start]:#x}, which is not {encoding}"
    except (UnicodeError, LookupError) as error:
        cause = str(error)
    raise FileError(f"{cause}. Give its Encoding, such as 'cp1252' or 'utf-16'")


def _spelling(caller: str, given: Mapping[str, object]) -> tuple[str | None, Notation]:
    def character(option: str) -> str | None:
        value = given.get(option)
        if option == "Delimiter" and isinstance(value, str):
            value = _NAMED_DELIMITERS.get(value.lower(), value)
        if value is None or (isinstance(value, str) and len(value) == 1 and value not in '"\r\n\0'):
            return value
        raise OctaveError(f"{caller}: unsupported '{option}' value {value!r}.")

    separator, decimal, thousands = map(
        character, ("Delimiter", "DecimalSeparator", "ThousandsSeparator")
    )
    if decimal and decimal in (separator, thousands):
        raise OctaveError(f"{caller}: 'DecimalSeparator' must differ from the other separators.")
    decimal = decimal or {".": ",", ",": "."}.get(thousands or "")
    return separator, Notation(decimal, thousands, tuple(_texts(caller, given, "TreatAsMissing")))


def _sheet(caller: str, given: Mapping[str, object]) -> str | int | None:
    if (value := given.get("Sheet")) is None:
        return None
    sheet = value if isinstance(value, str) else as_whole_number(value)
    if not sheet or (isinstance(sheet, int) and sheet < 1):
        raise OctaveError(f"{caller}: 'Sheet' must be a name, or a number from 1.")
    return sheet


def _area(caller: str, given: Mapping[str, object]) -> Area:
    bounds = _bounds(given.get("Range", "A1"))
    if bounds is None:
        raise OctaveError(
            f"{caller}: 'Range' must be like 'B2:D10', 'B2', 'B:D', '2:10' or [2, 2, 10, 4], "
            f"not {given['Range']!r}."
        )
    top, left, bottom, right = bounds
    skipped = max((top or 1) - 1, _count(caller, given, "NumHeaderLines"))
    return Area(slice(skipped, bottom or None), slice((left or 1) - 1, right or None))


def _bounds(value: object) -> list[int] | None:
    """The first row and column and the last row and column of a range, with 0 for any."""
    bounds: list[int] = []
    if isinstance(value, str):
        for corner in map(_CORNER.fullmatch, value.strip().split(":")):
            if corner is None:
                return None
            bounds += [int(corner[2] or 0), column_number(corner[1] or "")]
    elif (numbers := as_vector(value)) is not None:
        bounds = [int(k) if 1 <= k < 2**40 and k.is_integer() else -1 for k in numbers.tolist()]
    if len(bounds) == 2:
        return [*bounds, 0, 0] if min(bounds) > 0 else None
    if len(bounds) != 4 or min(bounds) < 0 or not any(bounds):
        return None
    pairs = [(bounds[0], bounds[2]), (bounds[1], bounds[3])]
    return bounds if all(0 < first <= last or first == last for first, last in pairs) else None


def _count(caller: str, given: Mapping[str, object], option: str) -> int:
    count = as_whole_number(given.get(option, 0))
    if count is None or not 0 <= count < 2**31:
        raise OctaveError(f"{caller}: '{option}' must be a non-negative integer.")
    return count


def _texts(caller: str, given: Mapping[str, object], option: str) -> list[str]:
    value = given.get(option, [])
    texts = [value] if isinstance(value, str) else as_cellstr(value)
    if texts is None:
        raise OctaveError(f"{caller}: '{option}' must be text or a list of text.")
    return texts


def _flag(given: Mapping[str, object], option: str) -> bool:
    if (value := as_flag(given.get(option, False))) is None:
        raise OctaveError(f"readtable: '{option}' must be true or false.")
    return value


def _choice(given: Mapping[str, object], option: str, *choices: str) -> str:
    value = str(given.get(option, choices[0])).lower()
    if value not in choices:
        raise OctaveError(f"readtable: '{option}' must be '{choices[0]}' or '{choices[1]}'.")
    return value


def _valid_name(name: str) -> str:
    """The name that Octave's makeValidName gives. It works on bytes."""
    if name.isascii() and name.isidentifier():
        return f"x{name[0].upper()}{name[1:]}" if f" {name} " in _KEYWORDS else name
    data = re.sub(rb"\s+(.?)", lambda match: match[1].upper(), name.encode())
    valid = re.sub(rb"\W", b"_", data).decode()
    return valid if data[:1].isalpha() or data[:1] == b"_" else f"x{valid}"


def _text_positions(given: Mapping[str, object], names: list[str]) -> list[int]:
    wanted = _texts("readtable", given, "TextVariables")
    for name in wanted:
        if name not in names:
            raise FileError(f"TextVariables: {unknown_name_hint(name, names).rstrip('.')}")
    return [names.index(name) for name in wanted]


def _distinct(names: list[str]) -> list[str]:
    """A repeated name gets _1, _2, ..., as in MATLAB."""
    taken, repeats, distinct = set(names), dict[str, int](), []
    for name in names:
        new = name
        while name in repeats and new in taken:
            repeats[name] += 1
            new = f"{name}_{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(new)
        distinct.append(new)
    return distinct


def _warn_of_total(caller: str, columns: list[Column]) -> None:
    """A last row of totals is kept, like every row, but is seldom meant as data."""
    for column in columns:
        if isinstance(column, np.ndarray) or len(column) < 3:
            continue
        [label] = column[-1:]
        if _TOTAL.fullmatch(str(label)) and list(column).count(label) == 1:
            warn(f"{caller}: the last row, {label!r}, is read as data. Range can leave it out.")
            return
