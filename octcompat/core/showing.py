"""What `disp` prints, and a line with no semicolon, in `format short` and `format long`."""

import math
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.registry import function
from octcompat.core.values import (
    Array,
    Value,
    array,
    elements,
    field_names,
    is_cell,
    is_struct,
    size_text,
    type_name,
)
from octcompat.io._values import decode

_TERMINAL_WIDTH = 80
_STRUCT_LEVELS = 2
_style = SimpleNamespace(is_long=False, is_compact=False)


@function(0)
def format(*words: Value) -> Value:
    """Choose `"short"` or `"long"` numbers, and `"loose"` or `"compact"` lines."""
    chosen = {"is_long": _style.is_long, "is_compact": _style.is_compact}
    for word in [str(word).lower() for word in words] or ["default"]:
        if word in ("short", "long", "default"):
            chosen["is_long"] = word == "long"
        if word in ("loose", "compact", "default"):
            chosen["is_compact"] = word == "compact"
        if word not in ("short", "long", "loose", "compact", "default"):
            raise OctaveError(
                f"format: unrecognized format state '{word}'. Use short, long, loose or compact."
            )
    vars(_style).update(chosen)


def _digits(size: float) -> int:
    return math.floor(math.log10(size)) + 1 if size else 0


def _number_format(a: Array) -> tuple[int, Callable[[float], str]]:
    """The width of a column, and the text of a number in it."""
    precision = (16 if a.real.itemsize == 8 else 8) if _style.is_long else 5
    is_scalar, is_complex = a.size == 1, a.dtype.kind == "c"
    parts = np.array([a.real, a.imag], float) if is_complex else a.astype(float)
    sizes = np.abs(parts)
    if is_complex and not is_scalar:  # the larger part of each kind counts
        sizes = sizes.reshape(2, -1).max(1)
    all_finite = bool(np.isfinite(parts).all())
    most, least = (_digits(sizes.max()), _digits(sizes.min())) if all_finite else (0, 0)
    if (np.isnan(parts) | ((parts == np.rint(parts)) & np.isfinite(parts))).all():
        decimals, width = 0, max(max(most, 1) + 1, 0 if all_finite else 4)
        needed = width - is_scalar
    else:
        decimals = max(
            precision - d if 0 != d < precision else precision - (d == 0) for d in (most, least)
        )
        needed = max(most, 1) + decimals
        width = needed + 2
    template = f"%.{decimals}f"
    if needed > min(precision + 2, 16):
        template, width = f"%.{precision - 1}e", precision + 6 + (most > 100 or least < -98)

    def show(x: float) -> str:
        if math.isfinite(x):
            return template % x if x else "0"
        return "NaN" if math.isnan(x) else "Inf" if x > 0 else "-Inf"

    return width, show


def _columns(a: Array, whole: Array) -> tuple[int, list[list[str]]]:
    """The width of a column with its margin, and the text of each element of a page of `whole`."""
    if a.dtype.kind in "biu":
        texts = [[str(int(x)) for x in line] for line in a.tolist()]
        width = len(str(max(int(whole.max()), -int(whole.min())))) + bool(whole.min() < 0)
    elif a.dtype.kind == "f":
        width, show = _number_format(a)
        texts = [list(map(show, line)) for line in a.tolist()]
    else:
        part, show = _number_format(a)
        texts = [
            [
                f"{show(z.real):>{part}} {'+-'[z.imag < 0]} {show(abs(z.imag)):>{part - 1}}i"
                for z in line
            ]
            for line in a.tolist()
        ]
        width = 2 * part + 3
    return width + 2, texts


def _gap() -> list[str]:
    return [] if _style.is_compact else [""]


def _matrix_lines(a: Array, indent: int, whole: Array) -> Iterator[str]:
    if a.dtype.kind == "S":
        yield from (decode(line.tobytes()) for line in a)
        return
    width, texts = _columns(a, whole)
    count, margin = a.shape[1], " " * indent
    step = max(1, (_TERMINAL_WIDTH - indent) // width)
    for first in range(0, count, step):
        last = min(first + step, count)
        if count > step:
            between = "and" if last - first == 2 else "through"
            title = (
                f"Column {last}" if last - first == 1 else f"Columns {first + 1} {between} {last}"
            )
            yield from [*(_gap() if first else []), f"{margin} {title}:", *_gap()]
        for line in texts:
            yield margin + "".join(["  " + x.rjust(width - 2) for x in line[first:last]])


def _one_line(x: Value, a: Array) -> str | None:
    """The text of a value that is shown beside its name."""
    if a.dtype.kind == "S":
        return decode(a.tobytes()) if a.ndim == 2 and len(a) < 2 else None
    if is_cell(a):
        return (
            f"{{}}({size_text(a.shape)})"
            if not a.size
            else f"{{{size_text(a.shape)} Cell Array}}"
            if a.ndim > 2
            else None
        )
    if a.dtype.kind == "O":
        name = getattr(x, "__name__", "function") if callable(x) else None
        return None if is_struct(a) or name is None else f"@{name.removesuffix('_')}"
    if not a.size:
        return f"[]({size_text(a.shape)})"
    return _columns(a, a)[1][0][0] if a.size == 1 else None


def _body(x: Value, a: Array, indent: int, levels: int) -> Iterator[str]:
    """The lines of a value that needs several."""
    margin = " " * indent
    if is_cell(a):
        yield margin + "{"
        for k, item in enumerate(elements(a)):
            yield from _named(f"[{k % len(a) + 1},{k // len(a) + 1}]", item, indent + 2, levels)
        yield margin + "}"
    elif is_struct(a) and a.size != 1:
        yield from [f"{margin}  {size_text(a.shape)} struct array containing the fields:", *_gap()]
        yield from (f"{margin}    {name}" for name in field_names(a))
    elif is_struct(a):
        for name, item in vars(a.item()).items():
            if levels:
                yield from _named(name, item, indent + 4, levels - 1)
            else:
                yield f"{margin}    {name}: {size_text(array(item).shape)} {type_name(array(item))}"
    elif a.dtype.kind == "O":
        yield from str(x).splitlines()
    elif a.ndim == 2:
        yield from _matrix_lines(a, indent, a)
    else:
        places = [place[::-1] for place in np.ndindex(a.shape[:1:-1])]
        for place in places:
            name = f"ans(:,:,{','.join(str(k + 1) for k in place)})"
            lines = list(_named(name, a[(..., *place)], indent, levels))
            if a.dtype.kind in "iu":  # whose pages share one width, and have no margin
                page = _matrix_lines(a[(..., *place)], indent, a)
                lines = (
                    [f"{name} =", *_gap(), *page, *_gap()]
                    if len(lines) > 1
                    else [lines[0].lstrip()]
                )
            yield from lines[:-1] if place == places[-1] and not lines[-1] else lines


def _named(name: str, x: Value, indent: int, levels: int) -> Iterator[str]:
    a, start = array(x), f"{' ' * indent}{name} ="
    if (line := _one_line(x, a)) is not None:
        yield f"{start} {line}"
        return
    yield from [start, *([] if is_cell(a) else _gap())]
    if is_struct(a) and a.size == 1:
        yield from [f"{' ' * indent}  scalar structure containing the fields:", *_gap()]
    yield from _body(x, a, indent, levels)
    yield from [""] if is_cell(a) else _gap()


@function(0, calls_back=True)
def display(x: Value, name: str | None = None) -> Value:
    """Print a value under a name, as a line with no semicolon does."""
    if name is None:
        return disp(x)
    sys.stdout.write("".join(f"{line}\n" for line in _named(name, x, 0, _STRUCT_LEVELS)))
    return None


@function(calls_back=True, listed=False)
def shown(x: Value) -> Value:
    """The text that `disp` prints, which in Octave is `text = disp (x)`."""
    line = _one_line(x, a := array(x))
    return "".join(
        f"{one}\n" for one in (_body(x, a, 0, _STRUCT_LEVELS) if line is None else [line])
    )


@function(0, calls_back=True)
def disp(x: Value) -> Value:
    """Print a value without its name."""
    sys.stdout.write(shown(x))
