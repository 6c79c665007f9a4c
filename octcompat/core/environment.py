"""What reaches beyond a value: printing, files, the clock, errors and the random streams."""

import datetime
import itertools
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import IO

import numpy as np

import octcompat._random as _random
import octcompat.io as io
from octcompat._octave.calls import octave_arity, parse_options
from octcompat._octave.errors import OctaveError, warn
from octcompat.core.arrays import isequaln
from octcompat.core.formatting import formatted
from octcompat.core.indexing import field
from octcompat.core.operators import aligned
from octcompat.core.registry import FUNCTIONS, function, row
from octcompat.core.showing import shown
from octcompat.core.values import (
    INT64,
    Value,
    array,
    canonical,
    cells,
    check_room,
    elements,
    field_names,
    fields_of,
    floats,
    is_cell,
    is_struct,
    number,
    reals,
    size_text,
    structs,
    text,
    value,
    whole,
    wholes,
)
from octcompat.io._values import struct

stdout, stderr = 1, 2
_FORMATS = ("-ascii", "-mat", "-text", "-binary")  # `load` tells them from the content
_files: dict[int, IO[str]] = {}
state = SimpleNamespace(started=None, silenced=set(), orders={}, last_error="")


def path_text(caller: str, name: Value) -> str:
    return os.fspath(name) if isinstance(name, os.PathLike) else text(caller, name)


def open_file(caller: str, fid: Value, use: str = "") -> IO[str]:
    key = whole(caller, fid)
    if (found := {1: sys.stdout, 2: sys.stderr}.get(key) or _files.get(key)) is None:
        raise OctaveError(f"{caller}: invalid stream number = {key}")
    if use and not (found.writable() if use == "writing" else found.readable()):
        raise OctaveError(f"{caller}: invalid stream: it is not open for {use}")
    return found


@function(0, calls_back=True)
def printf(template: Value, *args: Value) -> Value:
    """Print what `sprintf` returns."""
    sys.stdout.write(formatted("printf", template, args))


@function(0, calls_back=True)
def fprintf(first: Value, *args: Value) -> Value:
    """`printf`, to the file whose number comes first, if one does."""
    fid, template, *data = (
        (1, first, *args) if array(first).dtype.kind == "S" else (first, *(args or [""]))
    )
    open_file("fprintf", fid, "writing").write(formatted("fprintf", template, data))


@function(0, calls_back=True)
def fputs(fid: Value, s: Value) -> Value:
    """Write a text to a file as it is."""
    open_file("fputs", fid, "writing").write(text("fputs", s))


@function(0, calls_back=True)
def puts(s: Value) -> Value:
    """Print a text as it is."""
    fputs(1, s)


@function(0, calls_back=True)
def fdisp(fid: Value, x: Value) -> Value:
    """`disp`, to a file."""
    fputs(fid, shown(x))


@function(0, calls_back=True)
def fflush(fid: Value) -> Value:
    """Send on what was written to a file."""
    open_file("fflush", fid).flush()


def byte_order(caller: str, name: Value) -> Value:
    orders = {"n": "=", "native": "=", "b": ">", "ieee-be": ">", "l": "<", "ieee-le": "<"}
    if text(caller, name) not in orders:
        raise OctaveError(f"{caller}: the architecture must be one of {', '.join(orders)}")
    return orders[name]


@function(2)
def fopen(name: Value, mode: Value = "r", order: Value = "n", *, nargout: int = 1) -> Value:
    """Open a file. Returns its number, or -1, and a message."""
    byte_order("fopen", order)
    if not re.fullmatch(r"[rwa]\+?", plain := re.sub("[bt]", "", text("fopen", mode))):
        raise OctaveError("fopen: invalid mode specified")
    fid = next(k for k in itertools.count(3) if k not in _files)
    try:
        _files[fid] = open(  # noqa: SIM115
            path_text("fopen", name), plain, encoding="utf-8", errors="surrogateescape", newline=""
        )
    except OSError as failure:
        return -1, failure.strerror
    state.orders[fid] = order
    return fid, ""


@function()
def fclose(fid: Value) -> Value:
    """Close a file, or `"all"` of them."""
    for key in list(_files) if isinstance(fid, str) and fid == "all" else [whole("fclose", fid)]:
        if open_file("fclose", key) and key > 2:
            _files.pop(key).close()
    return 0


fgets = row(
    "fgets",
    lambda fid: open_file("fgets", fid, "reading").readline() or -1,
    "The next line, or -1.",
)


@function()
def fgetl(fid: Value) -> Value:
    """The next line without its end, or -1."""
    line = open_file("fgetl", fid, "reading").readline()
    return line.rstrip("\r\n") if line else -1


@function()
def feof(fid: Value) -> Value:
    """Whether a file has been read to its end."""
    file = open_file("feof", fid)
    if whole("feof", fid) < 3:
        return np.False_
    return np.bool_(file.tell() >= os.fstat(file.fileno()).st_size)


@function()
def fileread(name: Value) -> Value:
    """The text of a file."""
    with _opened("fileread", name, "r") as file:
        return file.read()


def _opened(caller: str, name: Value, mode: str) -> IO[str]:
    fid, reason = fopen(name, mode, nargout=2)
    if fid < 0:
        raise OctaveError(f"{caller}: cannot open file {name}: {reason}")
    return _files.pop(fid)


def _lines(caller: str, path: Value) -> list[str]:
    with _opened(caller, path, "r") as file:
        if "\0" in (content := file.read()):
            raise OctaveError(f"{caller}: {path} is binary or UTF-16. Save it as UTF-8 text.")
    return content.removeprefix("\ufeff").splitlines()


@function()
def exist(name: Value, kind: Value = "any") -> Value:
    """2 for a file, 7 for a folder, 5 for a function of `core`, else 0. It cannot see variables."""
    name = path_text("exist", name)
    if text("exist", kind) not in ("any", "file", "dir", "builtin"):
        raise OctaveError('exist: the kind must be "file", "dir" or "builtin" here')
    if kind != "builtin" and os.path.isdir(name):
        return 7
    if kind in ("any", "file") and os.path.isfile(name):
        return 2
    return 5 if kind in ("any", "builtin") and name in FUNCTIONS else 0


@function()
def fullfile(first: Value, *more: Value) -> Value:
    """The parts of a path, joined."""
    joined = os.sep.join(filter(None, (text("fullfile", part) for part in (first, *more))))
    return re.sub(f"(?<=.){re.escape(os.sep)}+(?={re.escape(os.sep)})", "", joined)


def throughout(x: Value, leaf: Callable[[Value], Value]) -> Value:
    """Apply a function to a value, after everything that it holds."""
    if isinstance(x, SimpleNamespace | Mapping):
        return struct({name: throughout(item, leaf) for name, item in fields_of(x).items()})
    if isinstance(x, list | np.ndarray) and (is_cell(a := array(x)) or is_struct(a)):
        items = [throughout(item, leaf) for item in elements(a)]
        return (
            leaf(cells(items, a.shape))
            if is_cell(a)
            else value(structs(items, a.shape, field_names(a)))
        )
    return leaf(x)


def from_exact(x: Value) -> Value:
    """A value from `load(..., squeeze=False)`, by this module's rule for shapes."""

    def leaf(item: Value) -> Value:
        if isinstance(item, np.ndarray) and item.dtype == INT64:
            return value(item.view(INT64))
        return item if isinstance(item, str) else canonical(item)

    return throughout(x, leaf)


def to_exact(x: Value) -> Value:
    """A value in the form that `save` writes with Octave's class and size."""

    def leaf(item: Value) -> Value:
        is_kept = isinstance(item, io.FunctionHandle) or hasattr(item, "columns")
        return item if is_kept or ((a := array(item)).dtype.metadata and a.dtype.kind == "O") else a

    return throughout(x, leaf)


def loaded(read: Callable[..., Value], *words: Value) -> Value:
    """What a `load` reads, given a path and names among which may stand a format."""
    kept = [x for x in words if not (isinstance(x, str) and x in _FORMATS)]
    return from_exact(read(*(kept or words), squeeze=False))


@function()
def load(path: Value, *names: Value) -> Value:
    """`octcompat.load`, with columns that stay n x 1."""
    return loaded(io.load, path, *names)


@function(0)
def save(path: Value, variables: Value, **options: Value) -> Value:
    """`octcompat.save`, with 1-D arrays as rows."""
    io.save(path, to_exact(variables), **options)


@function()
def readmatrix(path: Value, *pairs: Value, **options: Value) -> Value:
    """`octcompat.readmatrix`, by this module's rule for shapes."""
    return io.readmatrix(path, *pairs, **options)


@function()
def dlmread(path: Value, separator: Value = None, row: Value = 0, column: Value = 0) -> Value:
    """The numbers in a delimited file, from a row and column counted from 0. Others read as 0."""
    from octcompat.io._delimited import clean_table

    lines = _lines("dlmread", path)
    corners = (
        wholes("dlmread", row)
        if array(row).size == 4
        else [whole("dlmread", row), whole("dlmread", column), sys.maxsize, sys.maxsize]
    )
    if min(corners) < 0:
        raise OctaveError("dlmread: left (C0) and top (R0) edges must be positive")
    lines = [line for line in lines[corners[0] :] if line.strip()][: corners[2] - corners[0] + 1]
    marks = formatted("dlmread", separator, []) if array(separator).size else ""
    marks = marks or next((mark for mark in ";,:" if lines and mark in lines[0]), "")
    clean = clean_table("\n".join(lines), marks or " ") if marks in ("", ",", "\t") else None
    if clean and not clean.names:
        return clean.matrix[:, corners[1] : corners[3] + 1]
    rows = [
        re.split(f"[{re.escape(marks)}]", line.removesuffix(marks)) if marks else line.split()
        for line in lines
    ]
    check_room("dlmread", shape := (len(rows), max(map(len, rows), default=0)))
    out = np.zeros(shape)
    for target, words in zip(out, rows, strict=True):
        target[: len(words)] = list(map(_number_or_zero, words))
    return out[:, corners[1] : corners[3] + 1]


def _number_or_zero(word: str) -> float:
    try:
        return float(word.partition("_")[0])  # Python alone reads 1_0 as 10
    except ValueError:
        if re.fullmatch(r'\s*"[+-]?\.?\d[\d.e+-]*"\s*', word):
            raise OctaveError(
                f"dlmread: a number is in quotes: {word[:40]}. readmatrix reads those."
            ) from None
        if joined := re.fullmatch(r"[\s\d.e+-]*\d\s*([,;\t ])\s*[\d.+-][\s\d.,;e+-]*", word[:200]):
            raise OctaveError(
                f"dlmread: a field holds numbers joined by {joined[1]!r}: {word[:40]!r}. "
                "readmatrix finds the separator, and takes a DecimalSeparator."
            ) from None
        found = re.match(r"\s*(NA\b|[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)", word)
        return float(found[1].replace("NA", "nan")) if found else 0.0


csvread = row(
    "csvread",
    lambda path, *start: dlmread(path, ",", *(start[2:] or start)),
    "`dlmread` with commas.",
)


@function(0)
def dlmwrite(path: Value, x: Value, *options: Value) -> Value:
    """Write delimited text. Takes a separator, `"-append"`, `delimiter`, `precision`."""
    rest = [one for one in options if not (isinstance(one, str) and one == "-append")]
    pairs = ["delimiter"] * (len(rest) % 2) + rest
    given = parse_options("dlmwrite", pairs, {}, ("delimiter", "precision"))
    a, mark = (
        floats("dlmwrite", x),
        text("dlmwrite", given.get("delimiter", ",")).replace("%", "%%"),
    )
    if not isinstance(form := given.get("precision", 16), str):
        form = f"%.{whole('dlmwrite', form)}g"
    content = formatted("dlmwrite", mark.join([form] * a.shape[1]) + "\n", [a.T]) if a.size else ""
    with _opened("dlmwrite", path, "w" if len(rest) == len(options) else "a") as file:
        file.write(content)


csvwrite = row("csvwrite", lambda path, x, *options: dlmwrite(path, x, *options), "`dlmwrite`.", 0)


@function(0)
def writematrix(x: Value, path: Value) -> Value:
    """`csvwrite`, with MATLAB's order of arguments."""
    if not path_text("writematrix", path).lower().endswith((".csv", ".txt", ".dat")):
        raise OctaveError("writematrix: the file must be .csv, .txt or .dat here")
    dlmwrite(path, x)


@function()
def xlsread(path: Value, sheet: Value = 1, area: Value = "") -> Value:
    """The numbers of a sheet, or of a range such as `"A2:C9"`, without the text around them."""
    if isinstance(sheet, str) and ":" in sheet:
        sheet, area = 1, sheet
    sheet, name = (
        sheet if isinstance(sheet, str) else whole("xlsread", sheet),
        path_text("xlsread", path),
    )
    name = next((name + end for end in ("", ".xls", ".xlsx") if os.path.isfile(name + end)), name)
    options: Value = {} if name.lower().endswith(".csv") else {"Sheet": sheet}
    found = io.readmatrix(name, **options, **({"Range": area} if text("xlsread", area) else {}))
    rows, columns = (~np.isnan(found)).nonzero()
    return (
        found[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        if len(rows)
        else array(None)
    )


@function()
def importdata(path: Value, separator: Value = None, header_rows: Value = None) -> Value:
    """The numbers of a text file. With lines of text above them, a struct that has `data`."""
    if path_text("importdata", path).lower().endswith(".mat"):
        found = load(path)
        return next(iter(vars(found).values())) if len(vars(found)) == 1 else found
    lines = _lines("importdata", path)
    starts = (k for k, line in enumerate(lines) if re.match(r"\s*([+-]?\.?\d|[+-]?Inf|NaN)", line))
    count = next(starts, len(lines)) if header_rows is None else whole("importdata", header_rows)
    options = {} if separator is None else {"Delimiter": formatted("importdata", separator, [])}
    data = canonical(io.readmatrix(path, NumHeaderLines=count, **options))
    if not count:
        return data
    found = {"data": data, "textdata": canonical(cells(lines[:count], (count, 1)))}
    names = re.split(
        re.escape(options["Delimiter"]) if options else r"\s*[,;\t]\s*|\s+",
        lines[count - 1].strip(),
    )
    return struct(
        found | ({"colheaders": canonical(names)} if len(names) == array(data).shape[1] else {})
    )


@function()
def tic() -> Value:
    """Start the stopwatch. The result, in microseconds, may be given to `toc`."""
    state.started = np.uint64(time.perf_counter() * 1e6)
    return state.started


@function(2, calls_back=True)
def toc(started: Value = None, *, nargout: int = 1) -> Value:
    """The seconds since `tic`. With `nargout=0` they are printed."""
    if (started := state.started if started is None else started) is None:
        raise OctaveError("toc: function called before timer initialization with 'tic()'")
    seconds = np.float64(time.perf_counter() - number("toc", started) / 1e6)
    return seconds if nargout else printf("Elapsed time is %g seconds\n", seconds)


@function()
def clock() -> Value:
    """The year, month, day, hour, minute and second."""
    now = datetime.datetime.fromtimestamp(time.time())
    return np.array([*now.timetuple()[:5], now.second + now.microsecond / 1e6])


@function()
def etime(later: Value, earlier: Value) -> Value:
    """The seconds from one reading of `clock` to a later one, which is given first."""
    first, second = (reals("etime", x).ravel() for x in (earlier, later))
    if not len(first) == len(second) == 6:
        raise OctaveError("etime: give two readings of clock, of six numbers each")
    try:
        starts = [datetime.datetime(*wholes("etime", x[:5])) for x in (first, second)]  # type: ignore[arg-type]
    except ValueError as failure:
        raise OctaveError(f"etime: {failure}") from None
    return (starts[1] - starts[0]).total_seconds() + second[5] - first[5]


cputime = row("cputime", lambda: np.float64(time.process_time()), "Seconds of processor time.")


def message_of(caller: str, template: Value, args: tuple[Value, ...]) -> tuple[str, str]:
    """The identifier, if there is one, and the text."""
    if isinstance(template, Exception):
        return getattr(template, "identifier", ""), str(template)
    if is_struct(array(template)):
        given = fields_of(array(template).flat[0]) if array(template).size else {}
        return given.get("identifier", ""), text(caller, given.get("message", "unspecified error"))
    template = text(caller, template)
    has_identifier = args and re.fullmatch(r"[^\s%]*:[^\s%]*[^\s%:]", template)
    identifier, template, *data = (template, *args) if has_identifier else ("", template, *args)
    return identifier, (
        formatted(caller, template, data)
        if data
        else formatted(caller, template.replace("%", "%%"), [])
    ).removesuffix("\n")


@function(0)
def error(template: Value, *args: Value) -> Value:
    """Raise an `OctaveError` that has a `message` and an `identifier`, unless the text is empty."""
    identifier, message = message_of("error", template, args)
    if message:
        raised, state.last_error = OctaveError(message), message
        vars(raised).update(message=message, identifier=identifier)
        raise raised


@function(calls_back=True)
def warning(template: Value, *args: Value) -> Value:
    """Issue an `OctaveWarning`, or turn those of this function `"off"` or `"on"`."""
    if isinstance(template, str) and template in ("on", "off"):
        chosen = text("warning", args[0]) if args else "all"
        before = "off" if state.silenced & {"all", chosen} else "on"
        if template == "off":
            state.silenced.add(chosen)
        else:
            state.silenced -= state.silenced if chosen == "all" else {chosen}
        return SimpleNamespace(identifier=chosen, state=before)
    if isinstance(template, str) and template in ("error", "query") and args:
        raise OctaveError(f'warning: the state "{template}" is not supported here')
    if isinstance(template, SimpleNamespace) and hasattr(template, "state"):
        return warning(template.state, field(template, "identifier"))
    identifier, message = message_of("warning", template, args)
    if not state.silenced & {"all", identifier}:
        warn(message)
    return None


@function(0)
def assert_(observed: Value, *args: Value) -> Value:
    """Raise unless a condition holds or a value is as expected. A tolerance below 0 is relative."""
    a = array(observed)
    if not args or (a.dtype == bool and isinstance(args[0], str)):
        if not (a.size and a.dtype.kind in "fciub" and a.all()):
            error(*(args or ["assert (cond) failed"]))
        return
    b = array(args[0])
    if a.shape != b.shape:
        raise OctaveError(
            f"ASSERT errors for: assert: Dimensions don't match ({size_text(a.shape)} vs "
            f"{size_text(b.shape)})"
        )
    if len(args) > 1 and a.dtype.kind != "O" != b.dtype.kind:
        a, b, tolerance = floats("assert", a), floats("assert", b), floats("assert", args[1])
        b, tolerance = aligned("assert", b, tolerance)
        allowed = np.where(tolerance < 0, -tolerance * np.where(b == 0, 1, np.abs(b)), tolerance)
        holds = (
            (a == b) | (np.isfinite(b) & (np.abs(a - b) <= allowed)) | (np.isnan(a) & np.isnan(b))
        ).all()
    else:
        holds = isequaln(a, b)
    if not holds:
        raise OctaveError(
            f"ASSERT errors for: assert: observed\n{shown(observed)}expected\n{shown(args[0])}"
        )


def _drawing(name: str) -> Callable[..., Value]:
    draw = octave_arity(name, prints_usage=True)(getattr(_random, name))

    def body(*args: Value, **options: Value) -> Value:
        drawn = draw(*args, **options)
        is_state = name != "rng" and args and isinstance(args[0], str) and np.ndim(drawn) == 1
        return drawn[:, None] if is_state else np.float64(drawn) if type(drawn) is float else drawn

    return row(name, body, f"`octcompat.{name}`, by this module's rule for shapes.")


rand = _drawing("rand")
randn = _drawing("randn")
randi = _drawing("randi")
randperm = _drawing("randperm")
rng = _drawing("rng")
