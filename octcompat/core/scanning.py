"""Finding patterns in text, and reading numbers from text and from binary files."""

import itertools
import math
import os
import re
from collections.abc import Callable

import numpy as np

from octcompat._octave.calls import parse_options
from octcompat._octave.errors import OctaveError
from octcompat.core.environment import byte_order, fileread, open_file, state
from octcompat.core.formatting import unescaped
from octcompat.core.operators import truth
from octcompat.core.registry import ANY_NUMBER, function, row
from octcompat.core.strings import on_each
from octcompat.core.values import (
    CELL,
    CHAR,
    CLASSES,
    DOUBLE,
    Array,
    Cell,
    Class,
    Value,
    array,
    cast,
    cells,
    class_name,
    elements,
    is_cell,
    number,
    numbers,
    reals,
    structs,
    text,
    texts,
    value,
    whole,
)
from octcompat.io._values import char_matrix, decode, encode

_NUMBER = r"(?i:[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|nan))"
_PATTERNS = {"d": r"[+-]?\d+", "u": r"\+?\d+", "x": r"(?:0x)?[\da-fA-F]+", "o": "[0-7]+"}
_PATTERNS |= {"i": r"[+-]?(?!0[\dx])\d+", "s": r"\S+", **dict.fromkeys("feg", _NUMBER)}
_DIRECTIVE = re.compile(
    r"%(\*?)(\d*)(?:\.\d+)?[lhL]?(\[\^?.[^\]]*\]|[a-z](?:8|16|32|64)?)|%?(\S)|\s+"
)
_SYNTAX = {"[:alpha:]": "a-zA-Z", "[:digit:]": r"\d", "[:alnum:]": r"a-zA-Z\d", "[:space:]": r"\s"}
_SYNTAX |= {"[:upper:]": "A-Z", "[:lower:]": "a-z", "[:punct:]": r"!-/:-@\[-`{-~"}
_SYNTAX |= {"(?<": "(?P<", r"\<": r"(?<!\w)", r"\>": r"(?!\w)"}
_FLAGS = {"ignorecase": re.I, "lineanchors": re.M, "freespacing": re.X, "dotexceptnewline": re.S}
_MODES = ("once", "emptymatch", "noemptymatch", "matchcase", "stringanchors", "dotall")
_OUTPUTS = ("start", "end", "tokenextents", "match", "tokens", "names", "split")
_SETTINGS: dict[str, Value] = {"Delimiter": "", "EmptyValue": np.nan, "TreatAsEmpty": ""}
_SETTINGS |= {"HeaderLines": 0, "MultipleDelimsAsOne": False, "CollectOutput": False}
_PRECISIONS = {"uchar": "uint8", "unsigned char": "uint8", "char": "uint8", "schar": "int8"}
_PRECISIONS |= {"int": "int32", "uint": "uint32", "float": "single", "float32": "single"}
_PRECISIONS |= {"short": "int16", "ushort": "uint16", "float64": "double"}


def _matches(
    s: str, pattern: Value, words: list[str]
) -> tuple[re.Pattern[str], list[re.Match[str]]]:
    if unknown := set(words) - {*_FLAGS, *_MODES, *_OUTPUTS}:
        raise ValueError(f'unknown option "{unknown.pop()}"')
    source = re.sub(
        r"\\.|\(\?<(?=\w)|\[:\w+:\]", lambda x: _SYNTAX.get(x[0], x[0]), text("regexp", pattern)
    )
    chosen = set(words) - ({"ignorecase"} if "matchcase" in words else set())
    compiled = re.compile(source, re.A | re.S ^ sum(_FLAGS.get(word, 0) for word in chosen))
    found = (match for match in compiled.finditer(s) if match[0] or "emptymatch" in words)
    return compiled, list(itertools.islice(found, 1 if "once" in words else None))


def _found(s: str, pattern: Value, words: list[str]) -> list[Value]:
    (compiled, matches), is_once = _matches(s, pattern, words), "once" in words
    ends = np.cumsum([0.0, *map(len, map(encode, s))])  # in bytes
    spans = [[pair for pair in m.regs[1:] if pair[0] >= 0] for m in matches]
    columns: list[list[Value]] = [
        [ends[m.start()] + 1 for m in matches],
        [ends[m.end()] for m in matches],
        [value(ends[np.array(x, int).reshape(-1, 2)] + [1, 0]) for x in spans],
        [m[0] for m in matches],
        [
            value(cells([s[a:b] for a, b in x], (len(x), int(bool(x))) if is_once else (1, len(x))))
            for x in spans
        ],
    ]
    if is_once:
        found = [
            x[0] if x else none
            for x, none in zip(columns, [array(None)] * 3 + ["", Cell()], strict=True)
        ]
    else:
        found = [
            value(cells(x, (1, len(x)), DOUBLE if k < 2 else CELL)) for k, x in enumerate(columns)
        ]
    names = [m.groupdict("") for m in matches]
    found.append(value(structs(names, (min(len(names), 1), len(names)), compiled.groupindex)))
    marks = [0, *(k for m in matches for k in m.span()), len(s)]
    found.append(
        Cell(s[a:b] for a, b in zip(marks[::2], marks[1::2], strict=True))
        if matches or not is_once
        else s
    )
    return [found[_OUTPUTS.index(x)] for x in dict.fromkeys([*words, *_OUTPUTS]) if x in _OUTPUTS]


@function(7, library=True)
def regexp(s: Value, pattern: Value, *options: Value, nargout: int = 1) -> Value:
    """Starts, ends, tokens' extents, matches, tokens, names and splits, or those that are named."""
    words = [text("regexp", option).lower() for option in options]
    if not is_cell(a := array(s)):
        return tuple(_found(text("regexp", s), pattern, words))
    found = [_found(text("regexp", line), pattern, words) for line in elements(a)]
    return tuple(cells([one[k] for one in found], a.shape) for k in range(7))


regexpi = row(
    "regexpi",
    lambda s, pattern, *more, nargout=1: regexp(s, pattern, *more, "ignorecase", nargout=nargout),
    "`regexp` in any letter case.",
    7,
)


@function(library=True)
def regexprep(s: Value, pattern: Value, replacement: Value, *options: Value) -> Value:
    """Replace each match of a pattern, or of a cell of them. `$1` is the first token."""
    words = [text("regexprep", option).lower() for option in options]
    pairs = np.broadcast_arrays(*(texts("regexprep", x).ravel("F") for x in (pattern, replacement)))

    def replace(line: str) -> str:
        for old, new in zip(*pairs, strict=True):
            parts, pieces, done = re.split(r"(\\.|\$\d)", new), [], 0
            parts[1::2] = [x if x[0] == "$" else unescaped(x)[-1] for x in parts[1::2]]
            for match in _matches(line, old, words)[1]:
                tokens = {
                    f"${k}": x for k, x in enumerate((match[0], *match.groups(""), *[""] * 9))
                }
                pieces += [line[done : match.start()], *(tokens.get(x, x) for x in parts)]
                done = match.end()
            line = "".join(pieces) + line[done:]
        return line

    return on_each("regexprep", s, replace)


def _sized(found: Array, size: Value) -> Array:
    """What was read, as a column or in columns of the height that `size` gives."""
    height = elements(reals("size", size))
    if len(height) < 2 or len(found) <= height[0]:
        return found.reshape(-1, 1)
    spare = np.zeros(-len(found) % int(height[0]), found.dtype)
    return np.concatenate([found, spare]).reshape(int(height[0]), -1, order="F")


def _scanned(s: str, template: Value, size: Value) -> tuple[tuple[Value, ...], int]:
    """The outputs of `sscanf`, and how much of the text it used."""
    steps = []
    for found in _DIRECTIVE.finditer(unescaped(text("sscanf", template))):
        star, width, kind, literal = found.groups()
        if kind == "c" or (kind and kind[0] == "["):
            body = f"({'.' if kind == 'c' else kind}{{1,{width or ('1' if kind == 'c' else '')}}})"
        else:
            body = rf"\s*({_PATTERNS[kind]})" if kind else r"\s*" + re.escape(literal or "")
        steps.append((re.compile(body, re.S), None if star else kind, int(width or 0)))
    singly = isinstance(size, str)
    most, place, items = math.inf if singly else reals("sscanf", size).prod(), 0, []
    codes: list[Value] = []
    start, kinds = -1, [kind for _, kind, _ in steps if kind]
    while place > start and not (singly and start == 0):
        start = place
        for pattern, kind, width in steps:
            if (kind and len(codes) >= most) or not (match := pattern.match(s, place)):
                start = len(s)
                place = len(s) if len(codes) < most and s[place:].isspace() else place
                break
            if width:
                match = pattern.match(s, place, match.start(1) + width) or match
            place = match.end()
            if kind and kind[0] in "sc[":
                items.append(match[1])
                codes += encode(match[1])
            elif kind:
                items.append(
                    np.float64(
                        int(match[1], 16 if kind == "x" else 8) if kind in "xo" else match[1]
                    )
                )
                codes.append(items[-1])
    if singly:
        return (*items, *[array(None)] * (len(kinds) - len(items)), len(items)), place
    out = _sized(np.array(codes), size)
    if kinds and all(kind[0] in "sc[" for kind in kinds):
        out = cast(out.T if array(size).size == 1 else out, CHAR)
    return (out, len(items)), place


@function(ANY_NUMBER, library=True)
def sscanf(s: Value, template: Value, size: Value = math.inf, *, nargout: int = 1) -> Value:
    """The values in a text by a C template, and their count. With `"C"`, an output for each."""
    return _scanned(decode(cast(array(s), CHAR).tobytes("F")), template, size)[0]


def _from_file(
    caller: str, fid: Value, scan: Callable[[str], tuple[Value, int]], count: int = -1
) -> Value:
    """Scan a file from `count` characters, or more if need be, and leave it after what was used."""
    start = (file := open_file(caller, fid, "reading")).tell()
    rest = file.read(count)
    skipped = len(rest) - len(rest.removeprefix("\ufeff"))
    found, used = scan(rest[skipped:])
    is_cut = len(rest) == count and len(rest[used:].lstrip()) < 400  # perhaps inside a number
    file.seek(start if is_cut else start + len(encode(rest[: skipped + used])))
    return _from_file(caller, fid, scan, 8 * count) if is_cut else found


@function(ANY_NUMBER, library=True)
def fscanf(fid: Value, template: Value, size: Value = math.inf, *, nargout: int = 1) -> Value:
    """`sscanf`, from a file."""
    return _from_file("fscanf", fid, lambda rest: _scanned(rest, template, size), 1024)


def _columns(caller: str, s: str, template: Value = "", *args: Value) -> tuple[list[Array], int]:
    """The columns of delimited text, and how much of it was used."""
    has_count = bool(args) and not isinstance(args[0], str)
    most = number(caller, args[0]) if has_count else -1
    given = parse_options(caller, args[has_count:], {}, _SETTINGS)
    marks, empty, absent, headers, repeats, collects = (_SETTINGS | given).values()
    if is_cell(array(marks)) and any(len(unescaped(x)) > 1 for x in texts(caller, marks).flat):
        raise ValueError("each Delimiter must be one character here")
    marks, absent = unescaped("".join(texts(caller, marks).flat)), elements(texts(caller, absent))
    blank, stops = "[" + "".join(set(" \t\r") - set(marks)) + "]*", re.escape(marks or " \t")
    place = sum(map(len, s.splitlines(True)[: whole(caller, headers)]))
    first = re.split(f"[{stops}]" + "+" * (not marks), s[place:].strip().partition("\n")[0].strip())
    kinds, source = [], rf"[\n{stops * truth(repeats)}]*(?:{blank}\n)*"
    for star, width, kind, literal in _DIRECTIVE.findall(
        unescaped(text(caller, template)) or "%f" * len(first)
    ):
        word = f"[^{stops}\r\n]{{0,{width}}}+"
        bodies = {
            "s": word,
            "q": f'(?:"[^"]*")+|{word}',
            "c": f".{{{width or 1}}}",
            "[": f"{kind}*",
        }
        if not width:
            numeral = "|".join(
                [
                    *map(re.escape, filter(None, absent)),
                    f"(?>{_NUMBER})",
                    f"(?=[{stops}\r\n]|$)" if marks else "(?!)",
                ]
            )
            bodies |= dict.fromkeys("fndu", numeral)
        gap = r"\s*+" if not marks else f"{blank}+"
        if kind:
            after = f"{blank}[{stops}]{'*' if truth(repeats) else '?'}+" if marks else ""
            body = bodies[kind[0] if kind[0] in bodies else width + kind]
            source += f"{gap}({'?:' if star else ''}{body}){after}"
            kinds += [] if star else [kind]
        elif literal:
            source += gap + re.escape(literal)
    record, rows, last = re.compile(source), list[tuple[str, ...]](), len(s.rstrip())
    while place < last and len(rows) != most:
        if not (match := record.match(s, place)) or match.end() == place:
            raise ValueError(f"the text does not fit the format at {s[place:].lstrip()[:40]!r}")
        rows.append(match.groups())
        place = match.end()
    found = []
    for k, kind in enumerate(kinds):
        words = [
            x[1:-1].replace('""', '"') if kind + x[:1] == 'q"' else x
            for x in (one[k] for one in rows)
        ]
        if kind[0] in "sqc[":
            found.append(char_matrix(words) if kind == "c" else cells(words, (len(words), 1)))
        else:
            name = {"d": "int", "u": "uint"}.get(kind[0], "float") + (
                kind[1:] or ("64" if kind in "fn" else "32")
            )
            if kind[1:] == "64" and kind[0] != "f":
                raise ValueError("64-bit integers are not read here")
            column = np.array([x if x and x not in absent else empty for x in words], DOUBLE)
            found.append(cast(column[:, None], CLASSES[_PRECISIONS.get(name, name)]))
    if truth(collects):
        found = [np.hstack(list(run)) for _, run in itertools.groupby(found, class_name)]
    return found, len(s) if place >= last else place


@function(library=True)
def textscan(source: Value, *args: Value) -> Value:
    """A cell of the columns of a text or an open file. A line that does not fit is an error."""
    if isinstance(source, str):
        return Cell(map(value, _columns("textscan", source, *args)[0]))
    return Cell(
        map(value, _from_file("textscan", source, lambda s: _columns("textscan", s, *args)))
    )


@function(ANY_NUMBER, library=True)
def strread(s: Value, template: Value = "%f", *args: Value, nargout: int = 1) -> Value:
    """`textscan` of a text, with an output for each column."""
    found = _columns("strread", text("strread", s).removeprefix("\ufeff"), template or "%f", *args)[
        0
    ]
    return tuple(found)


@function(ANY_NUMBER)
def textread(path: Value, template: Value = "", *args: Value, nargout: int = 1) -> Value:
    """`strread` of a file. With no template, its numbers as a matrix."""
    found = _columns("textread", fileread(path).removeprefix("\ufeff"), template, *args)[0]
    return tuple(found) if template else np.hstack(found)


def typed_numbers(caller: str, code: str) -> Array:
    """A number or a matrix as it is typed. Anything that would have to be run is an error."""
    lines = re.split("[;\n]", re.sub(r"^\[(.*)\]$", r"\1", code.strip().rstrip(";"), flags=re.S))
    rows = [words for line in lines if (words := line.replace(",", " ").split())]
    named = {"pi": "3.141592653589793", "-pi": "-3.141592653589793"}
    rows = [[named.get(word, word) for word in words] for words in rows]
    if len(set(map(len, rows))) > 1 or not all(
        re.fullmatch(_NUMBER, x) for words in rows for x in words
    ):
        raise OctaveError(
            f"{caller}: only a number or a matrix of numbers is read, not {code[:40]!r}"
        )
    return np.array(rows, DOUBLE) if rows else np.empty((0, 0))


@function(2)
def str2num(s: Value, *, nargout: int = 1) -> Value:
    """The numbers that a text spells, and whether it spells any. It is never run."""
    code = ";".join(elements(texts("str2num", s)))
    is_words = re.fullmatch(r"(?is)(?!.*\b(inf|nan|pi|true|false|e|eps)\b)[a-z\s]+", code)
    return (array(None), np.False_) if is_words else (typed_numbers("str2num", code), np.True_)


def _binary(
    caller: str, fid: Value, precision: Value, skip: Value, order: Value
) -> tuple[Class, Class]:
    """The type in the file, and the class to read it as."""
    stored, _, wanted = text(caller, precision).lstrip("*").partition("=>")
    if number(caller, skip):
        raise ValueError("SKIP must be 0 here")
    wanted = wanted or (stored if precision.startswith("*") else "double")
    dtype = CLASSES[_PRECISIONS.get(stored, stored)].newbyteorder(
        byte_order(caller, order or state.orders.get(whole(caller, fid), "n"))
    )
    return dtype, CLASSES.get(wanted) or CLASSES[_PRECISIONS[wanted]]


@function(2, library=True)
def fread(
    fid: Value,
    size: Value = math.inf,
    precision: Value = "uchar",
    skip: Value = 0,
    order: Value = "",
    *,
    nargout: int = 1,
) -> Value:
    """Binary numbers from a file, and their count."""
    if isinstance(size, str):
        size, precision = math.inf, size
    file: Value = open_file("fread", fid, "reading")
    (stored, wanted), start = _binary("fread", fid, precision, skip, order), file.tell()
    file.seek(start)  # which drops the text that was read ahead
    count = int(
        min(
            reals("fread", size).prod(),
            (os.fstat(file.fileno()).st_size - start) // stored.itemsize,
        )
    )
    found = np.frombuffer(file.buffer.read(count * stored.itemsize), stored)
    file.seek(start + found.nbytes)
    return _sized(cast(found.astype(stored.newbyteorder("=")), wanted), size), len(found)


@function(library=True)
def fwrite(
    fid: Value, x: Value, precision: Value = "uchar", skip: Value = 0, order: Value = ""
) -> Value:
    """Write binary numbers to a file. Returns their count."""
    stored = _binary("fwrite", fid, precision, skip, order)[0]
    found = cast(numbers("fwrite", x), stored.newbyteorder("=")).astype(stored)
    open_file("fwrite", fid, "writing").write(decode(found.tobytes("F")))
    return found.size


@function(library=True)
def fseek(fid: Value, offset: Value, origin: Value = "bof") -> Value:
    """Move in a file, from `"bof"`, `"cof"` or `"eof"`."""
    (file := open_file("fseek", fid)).flush()
    starts = {"bof": 0, "cof": file.tell(), "eof": os.fstat(file.fileno()).st_size}
    file.seek(
        starts[origin if isinstance(origin, str) else ("bof", "cof", "eof")[whole("fseek", origin)]]
        + whole("fseek", offset)
    )
    return 0


frewind = row("frewind", lambda fid: fseek(fid, 0), "Go back to the start of a file.")
ftell = row(
    "ftell", lambda fid: open_file("ftell", fid).tell(), "The place in a file.", library=True
)
