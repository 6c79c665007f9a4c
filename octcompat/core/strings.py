"""Comparing, joining, splitting and searching text. Positions count bytes of UTF-8."""

import re
from collections.abc import Callable

import numpy as np

from octcompat._octave.calls import parse_options
from octcompat._octave.errors import OctaveError
from octcompat.core.formatting import unescaped
from octcompat.core.operators import truth
from octcompat.core.registry import function, row
from octcompat.core.values import (
    CHAR,
    EMPTY_ROW,
    Array,
    Cell,
    Value,
    array,
    as_cell,
    canonical,
    cast,
    cells,
    elements,
    is_cell,
    text,
    texts,
    value,
    whole,
)
from octcompat.io._values import char_matrix, decode, encode

_BLANKS = " \t\n\v\f\r\0"
_REAL = r"(?:[+-]\s*)?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[ed][+-]?\d+)?|inf(?:inity)?|nan?)"


def _rows(caller: str, x: Value) -> list[str]:
    """The rows of text, of character codes, or of everything in a cell."""
    if is_cell(a := array(x)):
        return [line for item in elements(a) for line in _rows(caller, item)]
    if a.dtype.kind in "Oc" or a.ndim > 2:
        raise OctaveError(
            f"{caller}: wrong type argument '{'matrix' if a.ndim > 2 else 'struct or handle'}'"
        )

    return [decode(line.tobytes()) for line in cast(a, CHAR)] or [""]


@function()
def char(x: Value, *more: Value) -> Value:
    """Text from character codes, or a padded matrix with a row for each text."""
    a = array(x)
    if not more and not is_cell(a):
        _rows("char", a.reshape(1, -1))
        return cast(a, CHAR)
    return char_matrix([line for part in (x, *more) for line in _rows("char", part)])


@function()
def cellstr(x: Value) -> Value:
    """A cell of the rows of a char matrix, without their trailing blanks."""
    a = array(x)
    return texts("cellstr", a if a.size or a.dtype.kind in "OS" else "")


blanks = row("blanks", lambda n: " " * whole("blanks", n), "`n` spaces.")
newline = row("newline", lambda: "\n", "The end of a line.")


def on_each(caller: str, x: Value, change: Callable[[str], Value]) -> Value:
    """Apply a function to a text, or to each text in a cell."""
    if not is_cell(a := array(x)):
        return change(text(caller, x))
    return cells([on_each(caller, item, change) for item in elements(a)], a.shape)


def _cellwise(name: str, change: Callable[[Array], Value], summary: str) -> Callable[..., Value]:
    """A public function of an array, or of each array in a cell."""

    def body(x: Value) -> Value:
        if not is_cell(a := array(x)):
            return change(a)
        return cells([canonical(body(item)) for item in elements(a)], a.shape)

    return row(name, body, summary)


def _recasing(name: str, change: Callable[[str], str]) -> Callable[[Value], Value]:
    def body(a: Array) -> Value:
        if a.dtype != CHAR:
            return a
        a = np.moveaxis(a, 1, -1)
        changed = encode(change(decode(a.tobytes())))
        if len(changed) != a.size:  # a letter whose other case has another length stays
            changed = getattr(a.tobytes(), change.__name__)()
        return np.moveaxis(np.frombuffer(changed, CHAR).reshape(a.shape), -1, 1).copy()

    return _cellwise(name, body, f"Text in {change.__name__} case.")


upper = _recasing("upper", str.upper)
lower = _recasing("lower", str.lower)
toupper = _recasing("toupper", str.upper)
tolower = _recasing("tolower", str.lower)


def _trimming(name: str, summary: str) -> Callable[[Value], Value]:
    def body(a: Array) -> Value:
        if a.dtype != CHAR and (a.size or name == "strtrim"):
            raise OctaveError(f"{name}: S argument must be a string or cellstring")
        if a.dtype != CHAR:
            return a
        used = np.flatnonzero((~np.isin(a.view(np.uint8), list(_BLANKS.encode()))).any(0))
        return a[:, used[0] * (name == "strtrim") : used[-1] + 1] if len(used) else ""

    return _cellwise(name, body, summary)


strtrim = _trimming("strtrim", "Text without the blanks at its ends.")
deblank = _trimming("deblank", "Text without the blanks at its end.")


def _letters(name: str, test: Callable[[str], bool], what: str) -> Callable[[Value], Value]:
    def body(a: Array) -> Value:
        if a.dtype.kind not in "Sfiu":
            return np.zeros(a.shape, bool)
        if a.dtype != CHAR:  # numbers are codes
            a = cast(np.where((a >= 0) & (a < 127.5), a, 0), CHAR)
        found = [test(letter) for letter in decode(a.tobytes()) for _ in encode(letter)]
        return np.array(found, bool).reshape(a.shape)

    return _cellwise(name, body, f"Which bytes belong to {what}.")


isspace = _letters(
    "isspace",
    lambda letter: letter.isspace() and letter not in "\x1c\x1d\x1e\x1f\x85\xa0",
    "blanks",
)
isdigit = _letters("isdigit", "0123456789".__contains__, "digits")
isalpha = _letters("isalpha", str.isalpha, "letters")


def _comparing(name: str, summary: str) -> Callable[..., Value]:
    def key(x: Value, count: int | None) -> object:
        """What must be equal, or NaN for a value that equals nothing."""
        if type(x) is str and count is None and x.isascii():
            return x.lower() if name.endswith("i") else x
        if (a := array(x)).dtype != CHAR:
            return float("nan")
        data = a.tobytes("F")[:count]
        found = decode(data.lower() if name.endswith("i") else data)
        return (
            found
            if count is not None or not a.size or isinstance(value(a), str)
            else (a.shape, found)
        )

    def keys(x: Value, beside_cell: bool, count: int | None) -> Array:
        a = array(x)
        if beside_cell and a.dtype == CHAR and len(a) > 1:
            a = cells(_rows(name, a), (len(a), 1))
        a = a if is_cell(a) else cells([x], (1, 1))
        return cells([key(item, count) for item in elements(a)], a.shape)

    def compare(x: Value, y: Value, count: int | None = None) -> Value:
        if type(x) is str is type(y):
            return np.bool_(key(x, count) == key(y, count))
        if count is not None and count < 0:
            raise OctaveError(f"{name}: N must be greater than or equal to 0")
        a, b = keys(x, is_cell(array(y)), count), keys(y, is_cell(array(x)), count)
        if a.size == b.size and is_cell(array(x)) != is_cell(array(y)):
            a, b = (
                z.reshape(array(x if is_cell(array(x)) else y).shape, order="F") for z in (a, b)
            )
        if a.shape != b.shape and 1 not in (a.size, b.size):
            raise OctaveError(f"{name}: nonconformant cell string arrays")
        return a == b

    if name.startswith("strn"):
        return row(name, lambda x, y, n: compare(x, y, whole(name, n)), summary)
    return row(name, lambda x, y: compare(x, y), summary)


strcmp = _comparing("strcmp", "Whether texts are the same, or which texts in a cell are.")
strcmpi = _comparing("strcmpi", "`strcmp` in any letter case.")
strncmp = _comparing("strncmp", "`strcmp` of the first `n` characters.")
strncmpi = _comparing("strncmpi", "`strncmp` in any letter case.")


@function()
def strcat(*parts: Value) -> Value:
    """Join texts, without the trailing blanks of those that are not in a cell."""
    arrays = [array(part) for part in parts]
    if any(a.dtype.kind == "O" and not is_cell(a) for a in arrays):
        raise OctaveError("strcat: inputs must be strings or cells of strings")
    columns = [texts("strcat", a if is_cell(a) else array(char(a))) for a in arrays]
    if len({a.shape for a in columns} - {(1, 1)}) > 1:
        raise OctaveError("strcat: arguments must be the same size, or be scalars")
    joined = sum(columns, cells([""], (1, 1)))
    return (
        joined
        if any(map(is_cell, arrays))
        else char_matrix(elements(joined))
        if any(joined.flat)
        else ""
    )


@function()
def strjoin(c: Value, delimiter: Value = " ") -> Value:
    """The texts of a cell with a delimiter between them, or with each of a cell of delimiters."""
    if not is_cell(c := as_cell(c)):
        raise OctaveError("Invalid call to strjoin. CSTR must be a cell array of strings.")
    words, gaps = elements(texts("strjoin", c)), _delimiters("strjoin", delimiter)
    if len(gaps) == 1:
        return gaps[0].join(words)
    if len(gaps) != len(words) - 1:
        raise OctaveError("strjoin: the number of delimiters does not match the number of strings")
    return "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=True))


def _delimiters(caller: str, given: Value) -> list[str]:
    return [unescaped(given)] if isinstance(given, str) else elements(texts(caller, given))


@function()
def strsplit(s: Value, *args: Value, **options: Value) -> Value:
    """The texts between delimiters. Takes `CollapseDelimiters`."""
    settings = parse_options("strsplit", args[len(args) % 2 :], options, ["CollapseDelimiters"])
    gaps = sorted(
        map(unescaped, elements(texts("strsplit", args[0] if len(args) % 2 else " "))), key=len
    )
    pattern = f"(?:{'|'.join(map(re.escape, gaps[::-1]))})" + "+" * truth(
        settings.get("CollapseDelimiters", True)
    )
    if not isinstance(s, str):
        raise OctaveError("strsplit: S and DEL must be string values")
    return Cell(re.split(pattern, s) if any(gaps) else [s])


@function(2)
def strtok(s: Value, delimiters: Value = _BLANKS, *, nargout: int = 1) -> Value:
    """The first word, and all that follows it."""
    gaps = text("strtok", delimiters)

    def split(line: str) -> tuple[str, str]:
        rest = line.lstrip(gaps)
        stop = next((k for k, letter in enumerate(rest) if letter in gaps), len(rest))
        return rest[:stop] or (line and EMPTY_ROW), rest[stop:]

    return tuple(on_each("strtok", s, lambda line, k=k: split(line)[k]) for k in (0, 1))  # type: ignore[misc]


def _starts(line: str, pattern: str) -> list[int]:
    """Where each occurrence starts, overlapping ones too."""
    search = re.finditer(b"(?=%s)" % re.escape(encode(pattern)), encode(line))
    return [found.start() for found in search] if pattern else []


@function()
def strfind(s: Value, pattern: Value) -> Value:
    """Where a pattern starts in a text, or in each text of a cell."""
    wanted = text("strfind", pattern)
    return on_each(
        "strfind", s, lambda line: canonical([k + 1 for k in _starts(line, wanted)] or None)
    )


@function()
def strrep(s: Value, pattern: Value, replacement: Value) -> Value:
    """Replace each occurrence of a pattern, overlapping ones too."""
    old, new = text("strrep", pattern), encode(text("strrep", replacement))

    def replace(line: str) -> str:
        data, pieces, done = encode(line), [], 0
        for start in _starts(line, old):
            pieces += [data[done:start], new]
            done = start + len(encode(old))
        return decode(b"".join([*pieces, data[done:]]))

    return on_each("strrep", s, replace)


@function()
def str2double(s: Value) -> Value:
    """The real number that a text spells, or NaN; for a cell, that of each text."""

    def read(x: Value) -> float:
        word = x.replace(",", "").strip().lower() if isinstance(x, str) else ""
        if re.fullmatch(r"[-+*.\s\de]*[ij][-+*.\s\de]*", re.sub("inf|nan?", "1", word)):
            raise OctaveError(f"str2double: complex numbers such as '{x}' are not read here")
        is_number = re.fullmatch(_REAL, word, re.ASCII) and "na" not in word
        return float("".join(word.split()).replace("d", "e")) if is_number else np.nan

    a = array(s)
    a = texts("str2double", a) if a.dtype == CHAR else a if is_cell(a) else array(None)
    return (
        np.array([read(x) for x in elements(a)]).reshape(a.shape, order="F")
        if a.size
        else np.float64(np.nan)
    )


def _searching(name: str, test: Callable[[str, str], bool], what: str) -> Callable[..., Value]:
    def body(s: Value, pattern: Value, *pairs: Value) -> Value:
        is_folded = truth(parse_options(name, pairs, {}, ["IgnoreCase"]).get("IgnoreCase", False))
        lines, wanted = (texts(name, lower(x) if is_folded else x) for x in (s, pattern))
        found = [any(test(line, one) for one in wanted.flat) for line in lines.flat]
        return np.array(found, bool).reshape(lines.shape)

    return row(name, body, f"Whether each text {what} a pattern, or any of a cell of them.")


contains = _searching("contains", str.__contains__, "holds")
startsWith = _searching("startsWith", str.startswith, "starts with")
endsWith = _searching("endsWith", str.endswith, "ends with")
isupper = _letters("isupper", str.isupper, "capitals")
islower = _letters("islower", str.islower, "small letters")
isalnum = _letters("isalnum", str.isalnum, "letters and digits")
isletter = _letters("isletter", str.isalpha, "letters")
strvcat = row(
    "strvcat",
    lambda *parts: char_matrix(
        [line for x in parts if array(x).size for line in _rows("strvcat", x) if line]
    ),
    "`char`, without empty texts.",
)
findstr = row(
    "findstr",
    lambda s, t: strfind(*sorted((s, t), key=lambda x: -array(x).size)),
    "`strfind` of the shorter text in the longer.",
)
_KEYWORD = (
    "(end)?(for|if|while|switch|function|parfor)|break|case|catch|continue|do|else|elseif|end"
)
_KEYWORD += "|global|otherwise|persistent|return|try|until"
_NAME = re.compile(rf"(?!({_KEYWORD})$)[a-zA-Z_]\w*", re.ASCII)
isvarname = row(
    "isvarname",
    lambda s: np.bool_(isinstance(s, str) and bool(_NAME.fullmatch(s))),
    "Whether a text can name a variable.",
)


@function()
def strjust(s: Value, side: Value = "right") -> Value:
    """The rows of a char matrix, moved to the `"left"`, `"center"` or `"right"`."""
    if (halves := {"left": 0, "center": 1, "right": 2}.get(text("strjust", side))) is None:
        raise OctaveError('strjust: POS must be "left", "center" or "right"')
    width, lines = array(s).shape[1], [line.strip(" \0") for line in _rows("strjust", s)]
    return (
        char_matrix([(" " * ((width - len(x)) * halves // 2) + x).ljust(width) for x in lines])
        if width
        else ""
    )


@function()
def strmatch(s: Value, among: Value, exact: Value = "") -> Value:
    """Which rows or cells start with a text, or with `"exact"` are it."""
    wanted = text("strmatch", s).rstrip(" \0") or s
    lines = enumerate(elements(texts("strmatch", among)), 1)
    found = [
        k
        for k, x in lines
        if (
            x.rstrip(" \0") == wanted
            if text("strmatch", exact) or not wanted
            else x.startswith(wanted)
        )
    ]
    return array(found if array(among).size else None).T
