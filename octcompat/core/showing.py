"""What `disp` prints, and a line with no semicolon, in `format short` and `format long`."""

import math
import re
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
    category_texts,
    cells,
    class_name,
    elements,
    field_names,
    is_cell,
    is_cellstr,
    is_struct,
    object_class,
    row_names,
    size_text,
    text,
    type_name,
    variables,
)
from octcompat.io._values import decode

_TERMINAL_WIDTH = 80
_STRUCT_LEVELS = 2
_style = SimpleNamespace(is_long=False, is_compact=False, has_statistics=False, notation="")


@function(0)
def format(*words: Value) -> Value:
    """Choose `"short"` or `"long"` numbers, with `"e"` or `"g"`, and `"loose"` or `"compact"`."""
    chosen: dict[str, object] = {}
    for word in re.sub(
        r"(short|long) ([eg])\b", r"\1\2", " ".join(map(str, words)).lower()
    ).split() or ["default"]:
        if found := re.fullmatch("(short|long)([eg]?)|default", word):
            word = found[1] or word
            chosen |= {"is_long": word == "long", "notation": found[2] or ""}
        if word in ("loose", "compact", "default"):
            chosen["is_compact"] = word == "compact"
        if word not in ("short", "long", "loose", "compact", "default"):
            raise OctaveError(
                f"format: unrecognized format state '{word}'. Use short, long, loose or compact."
            )
    vars(_style).update(chosen)


@function(0)
def pkg(action: Value, *names: Value) -> Value:
    """`"load"` or `"unload"` packages. All that changes is how `"statistics"` shows a cell."""
    if text("pkg", action) not in ("load", "unload"):
        raise OctaveError(f"pkg: only load and unload are here, not {action}.")
    if {"statistics", "datatypes"} & {text("pkg", name) for name in names}:
        _style.has_statistics = action == "load"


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
    least_width = 0
    if _style.notation:
        is_e = _style.notation == "e"
        template, width = f"%.{precision - is_e}{_style.notation}", precision + 6
        least_width = (precision + 5 * is_e) * is_scalar

    def show(x: float) -> str:
        if math.isfinite(x):
            return (template % x if x else "0").rjust(least_width)
        word = "NaN" if math.isnan(x) else "Inf" if x > 0 else "-Inf"
        return word.rjust(least_width * (_style.notation == "g"))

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


def _matrix_lines(a: Array, indent: int, whole: Array, spare: int = 0) -> Iterator[str]:
    if a.dtype.kind == "S":
        yield from (decode(line.tobytes()) for line in a)
        return
    width, texts = _columns(a, whole)
    width, count, margin = width + spare, a.shape[1], " " * indent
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
        return None if name is None else f"@{name.removesuffix('_').removeprefix('@')}"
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
        yield from str(x).split("\n")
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


def _number(x: Value) -> str:
    return f"{x:g}".replace("nan", "NaN").replace("inf", "Inf").replace("j", "i")


def _in_braces(items: list[Value]) -> list[str]:
    """A column of a cell, as the statistics package shows it."""
    room, entries = _TERMINAL_WIDTH - 4, []
    for x in items:
        a, kind = array(x), object_class(x)
        if kind == "table" or a.ndim > 2 or len(a) != 1 or not a.size:
            entries.append((f"{size_text(a.shape)} {kind or class_name(a)}", ""))
        elif a.dtype.kind == "S":
            entries.append((f"'{x}'" if a.size + 2 <= room else f"'{x[: room - 10]} ... '", ""))
        elif kind == "categorical":
            entries.append(("    ".join(category_texts(x).flat), "<"))
        elif a.dtype.kind == "O":
            entries.append((f"{size_text(a.shape)} {class_name(a)}", ""))
        else:
            line = " ".join(map(_number, a[0, :room].tolist()))
            short = line[: room - 8].rpartition(" ")[0] + " ... "
            entries.append((line if len(line) + 2 <= room else short, ">"))
    width = max((len(line) + 2 * bool(side) for line, side in entries), default=0)
    return [
        f"{{[{line:{side}{width - 2}}]}}" if side else f"{{{line:<{width}}}}"
        for line, side in entries
    ]


def _side_by_side(columns: list[list[str]], widths: list[int]) -> Iterator[str]:
    for line in zip(*columns, strict=True):
        yield "    " + "".join(f"{x:<{width}}    " for x, width in zip(line, widths, strict=False))


def _array_lines(a: Array, kind: str) -> Iterator[str]:
    """A categorical, string or cell array, in as many blocks of columns as it needs."""
    if not a.size:
        yield from ["", f"  {size_text(a.shape)} empty {kind} array", ""]
        return
    if kind == "categorical":
        columns = category_texts(a).T.tolist()
    else:
        show = _in_braces if kind == "cell" else lambda items: [f'"{x}"' for x in items]
        columns = list(map(show, a.T.tolist()))
    if a.size == 1 and kind != "cell":
        yield from [f"  {kind}", "", f"   {columns[0][0]}"]
        return
    yield from [f"  {size_text(a.shape)} {kind} array", ""]
    widths = [max(map(len, column)) - 2 * (kind == "cell") for column in columns]
    room = _TERMINAL_WIDTH - 4
    if sum(widths) + (6 if kind == "cell" else 4) * len(widths) <= room:
        yield from [*_side_by_side(columns, widths), ""]
        return
    first = before = 0
    while first < len(widths):
        fitting = int(np.searchsorted(np.cumsum(np.add(widths[first:][:room], 6)), room, "right"))
        last = first + max(fitting, 1)
        is_rest = first + fitting == len(widths)  # which Octave pads as it did the block before
        title = (
            f"Column {last}" if is_rest and fitting == 1 else f"Columns {first + 1} through {last}"
        )
        padding = widths[before if is_rest else first : last]
        yield from [f"{title}:", "", *_side_by_side(columns[first:last], padding), ""]
        before, first = first, last


def _table_lines(table: Value) -> Iterator[str]:
    yield from [f"  {size_text(table.shape)} {'empty ' * table.empty}table", ""]
    columns = [["", "", *row_names(table)]] if row_names(table) else []
    for name, x in variables(table).items():
        a, side, least = array(x), ">", len(name)
        if object_class(a) == "categorical":
            entries = elements(category_texts(a))
        elif a.dtype.kind == "O":
            entries, side = _in_braces(elements(a)), "<"
            if is_cellstr(a):
                entries = [f"'{line}'" for line in elements(a)]
                inner = max(least - 2, *map(len, entries), 0)
                entries = [f"{{{line:<{inner}}}}" for line in entries]
        elif a.dtype.kind == "b":
            entries, side, least = [str(x).lower() for x in elements(a)], "<", max(least, 5)
        else:
            entries = list(map(str if a.dtype.kind in "iu" else _number, elements(a)))
        if a.shape[1] > 1:
            parts = [entries[k : k + len(a)] for k in range(0, a.size, len(a))]
            parts = [[x.rjust(max(map(len, part))) for x in part] for part in parts]
            entries = list(map("    ".join, zip(*parts, strict=True)))
        width = max([least, *map(len, entries)])
        columns.append([f"{name:^{width}}", "_" * width, *(f"{x:{side}{width}}" for x in entries)])
    lines = list(_side_by_side(columns, [max(map(len, column)) for column in columns]))
    yield from [*lines[:2], "", *lines[2:], ""] if lines else []


def _own_lines(x: Value, is_outermost: bool) -> list[str] | None:
    """What a value shows if its class has a display of its own."""
    if (kind := object_class(x)) == "table":
        return list(_table_lines(x))
    a = cells([x], (1, 1)) if kind and isinstance(x, str) else array(x)
    if a.ndim == 2 and (kind or (is_outermost and _style.has_statistics and is_cell(a))):
        return list(_array_lines(a, kind or "cell"))
    return None


def _named(name: str, x: Value, indent: int, levels: int) -> Iterator[str]:
    if (own := _own_lines(x, not indent)) is not None:
        yield from (f"{' ' * indent}{line}" for line in [f"{name} =", *own])
        return
    a, start = array(x), f"{' ' * indent}{name} ="
    if (line := _one_line(x, a)) is not None:
        is_apart = callable(x) and line.startswith("@(")
        yield from (
            [start, *_gap(), " " * indent + line, *_gap()] if is_apart else [f"{start} {line}"]
        )
        return
    is_object = a.dtype.kind == "O" and not is_cell(a) and not is_struct(a)
    yield from [start, *([] if is_cell(a) or is_object else _gap())]
    if is_struct(a) and a.size == 1:
        yield from [f"{' ' * indent}  scalar structure containing the fields:", *_gap()]
    yield from _body(x, a, indent, levels)
    yield from [""] if is_cell(a) else [] if is_object else _gap()


@function(0, calls_back=True)
def display(
    x: Value, name: str | None = None, *, diagonal: bool = False, range: bool = False
) -> Value:
    """Print a value under a name, as a line with no semicolon does.

    Octave shows a matrix from `eye` or `diag` under a heading, and a range of fractions one place
    wider. `diagonal` and `range` say that the value came about so.
    """
    if name is None:
        return disp(x, diagonal=diagonal, range=range)
    own = _as_stored(array(x), diagonal, range) if diagonal or range else None
    lines = [f"{name} =", *_gap(), *own, *_gap()] if own else _named(name, x, 0, _STRUCT_LEVELS)
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    return None


def _as_stored(a: Array, is_diagonal: bool, is_range: bool) -> list[str] | None:
    if a.ndim != 2 or a.dtype.kind not in "fc":
        return None
    if is_diagonal and min(a.shape) > 1 and np.count_nonzero(a) == np.count_nonzero(a.diagonal()):
        return ["Diagonal Matrix", *_gap(), *_matrix_lines(a, 0, a)]
    if is_range and len(a) == 1 < a.size and (a != np.trunc(a)).any():
        return list(_matrix_lines(a, 0, a, spare=1))
    return None


@function(calls_back=True, listed=False)
def shown(x: Value) -> Value:
    """The text that `disp` prints, which in Octave is `text = disp (x)`."""
    if (own := _own_lines(x, True)) is not None:
        return "".join(f"{line}\n" for line in own)
    line = _one_line(x, a := array(x))
    return "".join(
        f"{one}\n" for one in (_body(x, a, 0, _STRUCT_LEVELS) if line is None else [line])
    )


@function(0, calls_back=True)
def disp(x: Value, *, diagonal: bool = False, range: bool = False) -> Value:
    """Print a value without its name."""
    own = _as_stored(array(x), diagonal, range) if diagonal or range else None
    sys.stdout.write("".join(f"{line}\n" for line in own) if own else shown(x))
