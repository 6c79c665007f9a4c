"""The keyboard, folders, the date, errors as values, and checks of arguments."""

import datetime
import glob
import math
import os
import re
import sys
import tempfile
from collections.abc import Callable
from time import sleep
from time import time as epoch_seconds
from types import SimpleNamespace

import numpy as np

from octcompat._octave.errors import OctaveError, warn
from octcompat.core.arrays import isa
from octcompat.core.environment import error, fullfile, message_of, path_text, state
from octcompat.core.formatting import formatted
from octcompat.core.registry import FUNCTIONS, function, row
from octcompat.core.scanning import typed_numbers
from octcompat.core.showing import shown
from octcompat.core.values import (
    Array,
    Value,
    array,
    as_cell,
    elements,
    is_cell,
    is_vector,
    number,
    reals,
    structs,
    text,
    texts,
    whole,
)

_DATE_FORMS = {0: "dd-mmm-yyyy HH:MM:SS", 1: "dd-mmm-yyyy", 13: "HH:MM:SS", 29: "yyyy-mm-dd"}
_DATE_FORMS |= {15: "HH:MM", 30: "yyyymmddTHHMMSS", 31: "yyyy-mm-dd HH:MM:SS"}
_DATE_CODES = dict(
    zip(
        ["yyyy", "yy", "mmmm", "mmm", "mm", "dddd", "ddd", "dd", "HH", "MM", "SS", "FFF"],
        "YyBbmAadHMSf",
        strict=True,
    )
)
_FIRST_DAY = 367  # Octave's number for the first day of the year 1
_pausing = SimpleNamespace(is_on=True)


@function(0, calls_back=True)
def pause(seconds: Value = math.inf) -> Value:
    """Let figures draw, and wait for some seconds or, only at a terminal, for Enter."""
    if isinstance(seconds, str) and seconds in ("on", "off"):
        _pausing.is_on = seconds == "on"
    elif (wait := number("pause", seconds)) >= 0 and _pausing.is_on:
        sys.stdout.flush()
        plt = sys.modules.get("matplotlib.pyplot")
        if plt and plt.get_fignums() and plt.gcf().canvas.required_interactive_framework:
            plt.pause(max(wait, 1e-3) if wait < math.inf else 0.05)
        elif wait < math.inf:
            sleep(wait)
        if wait == math.inf and sys.stdin and sys.stdin.isatty():
            sys.stdin.readline()


@function(calls_back=True)
def input(prompt: Value, kind: Value = None) -> Value:
    """Typed numbers or quoted text, or with `"s"` the line itself. The answer is never run."""
    print(text("input", prompt), end="", flush=True)
    line = sys.stdin.readline().rstrip("\r\n") if sys.stdin else ""
    if kind is not None:
        return line
    quoted = re.fullmatch(r"""\s*(['"])(.*)\1\s*""", line)
    return quoted[2] if quoted else typed_numbers("input", line)


def _on_path(name: str, act: Callable[[str], object], summary: str) -> Callable[..., Value]:
    return row(
        name, lambda path: act(os.path.expanduser(path_text(name, path))), summary, library=True
    )


def _make_folder(path: Value, *more: Value, nargout: int = 1) -> Value:
    os.makedirs(os.path.expanduser(fullfile(path, *more)), exist_ok=True)
    return np.True_, "", ""


def _matching(pattern: str) -> list[str]:
    return [pattern] if os.path.lexists(pattern) else sorted(glob.glob(pattern))


def _delete(*patterns: Value) -> None:
    for pattern in (path_text("delete", one) for one in patterns):
        if not (paths := _matching(os.path.expanduser(pattern))):
            warn(f"delete: no such file: {pattern}")
        for path in paths:
            os.remove(path)


cd = _on_path("cd", os.chdir, "Change the working folder.")
isfile = _on_path("isfile", lambda path: np.bool_(os.path.isfile(path)), "Whether a file exists.")
isfolder = _on_path(
    "isfolder", lambda path: np.bool_(os.path.isdir(path)), "Whether a folder does."
)
mkdir = row("mkdir", _make_folder, "Make a folder, and those above it.", 3, library=True)
delete = row("delete", _delete, "Delete the files that match.", 0, library=True)
pwd = row("pwd", lambda: os.getcwd(), "The working folder.")
filesep = row("filesep", lambda: os.sep, "What separates the parts of a path.")
pathsep = row("pathsep", lambda: os.pathsep, "What separates paths in a list.")
tempdir = row("tempdir", lambda: tempfile.gettempdir(), "The folder for temporary files.")
tempname = row("tempname", lambda: fullfile(tempdir(), f"oct-{os.urandom(8).hex()}"), "A new path.")
ispc = row("ispc", lambda: np.bool_(os.name == "nt"), "Whether this is Windows.")
isunix = row("isunix", lambda: np.bool_(os.name == "posix"), "Whether this is Linux or macOS.")
ismac = row("ismac", lambda: np.bool_(sys.platform == "darwin"), "Whether this is macOS.")
version = row("version", lambda: "11.3.0", "The version of Octave that `core` follows.")
OCTAVE_VERSION = row("OCTAVE_VERSION", lambda: version(), "`version`.")


@function(3)
def fileparts(path: Value, *, nargout: int = 1) -> Value:
    """The folder, the name and the extension."""
    folder, name = os.path.split(path_text("fileparts", path))
    stem, dot, extension = name.rpartition(".")
    return (folder, stem, dot + extension) if dot else (folder, name, "")


@function(library=True)
def dir(pattern: Value = ".") -> Value:
    """A column of structs for the files that match, or for what a folder holds."""
    paths = _matching(os.path.expanduser(path_text("dir", pattern)))
    if len(paths) == 1 and os.path.isdir(paths[0]):
        paths = [
            os.path.join(paths[0], name) for name in sorted([".", "..", *os.listdir(paths[0])])
        ]
    names, items = ("name", "folder", "date", "bytes", "isdir", "datenum"), []
    for path in filter(os.path.exists, paths):
        (folder, name), day = os.path.split(path), _day_number(int(os.path.getmtime(path)))
        facts = os.path.getsize(path), np.bool_(os.path.isdir(path)), day
        items.append(
            dict(zip(names, (name, os.path.realpath(folder), datestr(day, 0), *facts), strict=True))
        )
    return structs(items, (len(items), 1), names)


def _day_number(seconds: float) -> Value:
    since = datetime.datetime.fromtimestamp(seconds) - datetime.datetime.min
    return np.float64(since / datetime.timedelta(1) + _FIRST_DAY)


@function(library=True)
def datestr(day: Value, form: Value = None) -> Value:
    """One day number or reading of `clock` as text, in a form such as `"yyyy-mm-dd HH:MM"`."""
    *whole_parts, last = elements(reals("datestr", day))
    if len(whole_parts) not in (0, 5):
        raise OctaveError("datestr: give one day number, or one reading of clock")
    start = datetime.datetime(*map(int, whole_parts)) if whole_parts else datetime.datetime.min  # type: ignore[arg-type]
    seconds = last if whole_parts else (last - _FIRST_DAY) * 86400
    when = start + datetime.timedelta(seconds=round(seconds, 3))
    if not isinstance(form, str):
        form = _DATE_FORMS.get(
            when.time() == datetime.time() if form is None else whole("datestr", form)
        )
    if form is None or re.search("[AP]M|QQ", form):
        raise OctaveError(
            f"datestr: the forms here are {[*_DATE_FORMS]}, and text of {[*_DATE_CODES]}"
        )
    codes = re.sub(
        "|".join(_DATE_CODES),
        lambda x: "%" + _DATE_CODES[x[0]],
        re.sub("[YD]", lambda x: x[0].lower(), form.replace("%", "%%")),
    )
    return when.strftime(codes.replace("%f", f"{when.microsecond // 1000:03}"))


time = row("time", lambda: np.float64(epoch_seconds()), "The seconds since 1970.")
now = row("now", lambda: _day_number(epoch_seconds()), "The days since the year 0, in local time.")
date = row("date", lambda: datestr(now(), 1), "Today, as `dd-mmm-yyyy`.")


@function()
def MException(identifier: Value, template: Value, *args: Value) -> Value:
    """An error as a struct, to `throw`."""
    return SimpleNamespace(
        message=formatted("MException", template, args), identifier=text("MException", identifier)
    )


throw = row("throw", lambda fault: error(fault), "Raise an error that was made or caught.", 0)
rethrow = row("rethrow", lambda fault: error(fault), "`throw`.", 0)
getReport = row(
    "getReport",
    lambda fault, *_: f"error: {message_of('getReport', fault, ())[1]}",
    "An error's text.",
)
lasterr = row(
    "lasterr",
    lambda: str(sys.exception() or state.last_error),
    "The text of the error being handled, or of the last `error`.",
)


_ATTRIBUTES: dict[str, Callable[[Array], object]] = {
    "positive": lambda a: (a > 0).all(),
    "nonnegative": lambda a: (a >= 0).all(),
    "integer": lambda a: (a == np.floor(a)).all(),
    "finite": lambda a: np.isfinite(a).all(),
    "nonempty": lambda a: a.size,
    "2d": lambda a: a.ndim == 2,
    **{
        x: FUNCTIONS[f"is{x}"].call for x in ("scalar", "vector", "row", "column", "square", "real")
    },
}


@function(0, library=True)
def validateattributes(x: Value, classes: Value, attributes: Value, *names: Value) -> Value:
    """Raise unless `x` is of one of the classes, and has attributes such as `"positive"`."""
    if array(classes).size and not np.any(isa(x, classes)):
        raise ValueError(f"input must be of class {' or '.join(texts('classes', classes).flat)}")
    for name in elements(as_cell(attributes)):
        if not _ATTRIBUTES[name](array(x)):
            raise ValueError(f"input must be {name}")


@function(0, calls_back=True)
def celldisp(c: Value, name: Value = "ans") -> Value:
    """Print each element of a cell under its subscripts."""
    if not is_cell(a := array(c)):
        raise OctaveError("celldisp: C must be a cell array")
    for k, item in enumerate(elements(a)):
        place = np.unravel_index(k, a.shape if not is_vector(a) else a.size, "F")
        label = f"{text('celldisp', name)}{{{','.join(str(i + 1) for i in place)}}}"
        celldisp(item, label) if is_cell(array(item)) else print(f"{label} = \n\n{shown(item)}")
