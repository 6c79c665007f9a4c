"""Numbers as text: `sprintf` and the functions built on it."""

import functools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.registry import function
from octcompat.core.values import (
    CHAR,
    EMPTY_ROW,
    REAL_SCALARS,
    Array,
    Value,
    array,
    class_name,
    elements,
    number,
    numbers,
    rounded,
    type_name,
    wholes,
)
from octcompat.io._values import char_matrix, decode, encode

_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|[abfnrtv\\'\"])")
_ESCAPED = dict(zip("abfnrtv\\'\"", "\a\b\f\n\r\t\v\\'\"", strict=True))
_CONVERSION = re.compile(
    r"((?:[^%]|%%)*)(?:%([-+ 0#]*)(\*|\d*)(\.\*|\.\d*)?[lhL]?(.?))?", re.DOTALL
)
_WIDEST = 2**20


def unescaped(template: str) -> str:
    """Text with escapes such as `\\n` replaced by what they stand for."""

    def replace(found: re.Match[str]) -> str:
        code = found[1]
        return _ESCAPED.get(code) or decode(
            bytes([int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256])
        )

    return _ESCAPE.sub(replace, template) if "\\" in template else template


class _Conversion(NamedTuple):
    before: str
    flags: str
    width: str
    precision: str
    kind: str


def _bytewise(text: str) -> str:
    """One character for each byte, since Octave's widths count bytes."""
    return text if text.isascii() else encode(text).decode("latin-1")


@functools.lru_cache(256)
def _parsed(template: str) -> tuple[list[_Conversion], str] | None:
    """The conversions, each with the text before it, and the text after the last."""
    conversions, after = [], ""
    for found in _CONVERSION.finditer(_bytewise(unescaped(template))):
        before, flags, width, precision, kind = found.groups()
        if kind is None:
            after += before.replace("%%", "%")
        elif kind and kind in "diouxXcsfeEgG":
            conversions.append(
                _Conversion(before.replace("%%", "%"), flags, width, precision or "", kind)
            )
        else:
            return None
    return conversions, after


def _converted(flags: str, width: str, precision: str, kind: str, datum: Value) -> str:
    if int(width or 0) > _WIDEST or int(precision[1:] or 0) > _WIDEST:
        raise OctaveError(f"sprintf: a width or precision must be at most {_WIDEST}")
    side = "-" if "-" in flags else ""
    if isinstance(datum, str):
        return f"%{side}{width}{precision if kind == 's' else ''}s" % datum
    if not math.isfinite(datum):
        word = "NaN" if math.isnan(datum) else "Inf"
        return f"%{side}{width}s" % (("-" if datum < 0 else "+" if "+" in flags else "") + word)
    if kind in "feEgG":
        return f"%{flags}{width}{precision}{kind}" % float(datum)
    is_whole = datum == int(datum)
    if kind in "sc" and is_whole and 0 <= datum < 0x110000 and not 0xD800 <= datum < 0xE000:
        character = chr(int(datum))
        return _converted(
            flags, width, precision, kind, character if datum < 256 else _bytewise(character)
        )
    low, high = (-(2**63), 2**63) if kind in "di" else (0, 2**64)
    if kind in "sc" or not (is_whole and low <= datum <= high):
        return f"%{flags}{width}{precision}g" % float(datum)
    if precision:
        flags = flags.replace("0", "")
    if precision and not datum and not int(precision[1:] or 0):  # C then prints no digit
        return f"%{side}{width}s" % (
            "" if kind not in "di" else "+" if "+" in flags else " " * (" " in flags)
        )
    if kind not in "di":
        flags = flags.replace("+", "").replace(" ", "")
    return (f"%{flags}{width}{precision}{kind}" % min(int(datum), high - 1)).replace("0o", "0")


def formatted(caller: str, template: Value, args: Sequence[Value]) -> str:
    """The template is used again while data remain, and ends at the first conversion with none."""
    if not isinstance(template, str):
        if array(template).dtype != CHAR:
            raise OctaveError(f"{caller}: format TEMPLATE must be a string")
        template = decode(array(template).tobytes("F"))
    if (parsed := _parsed(template)) is None:
        raise OctaveError(f"{caller}: invalid format specified")
    conversions, after = parsed
    has_text = any(conversion.kind == "s" for conversion in conversions)
    data: list[Value] = []  # numbers, whole texts, and None for an empty array
    for x in args:
        if type(x) in REAL_SCALARS or (type(x) is str and x):
            data.append(_bytewise(x) if type(x) is str else x)
        elif (a := array(x)).dtype.kind == "O":
            raise OctaveError(f"{caller}: wrong type argument '{type_name(a)}'")
        elif a.dtype.kind == "S" or not a.size:
            data.append(a.tobytes("F").decode("latin-1") or None)
        elif has_text and a.size > 1 and a.dtype.kind != "c" and np.isin(a, range(256)).all():
            data.append(a.astype(np.uint8).tobytes("F").decode("latin-1"))  # %s takes it whole
        else:
            data += elements(a) if a.dtype.kind != "c" else a.ravel("F").view(a.real.dtype).tolist()
    text = _at_once(conversions, after, data) if len(data) > 32 else None
    text = _in_turn(conversions, after, data[::-1]) if text is None else text
    return text if text.isascii() else decode(text.encode("latin-1"))


def _starred(datum: Value) -> int:
    """The width or precision that `*` takes from the data."""
    if not math.isfinite(count := number("sprintf", datum)):
        raise OctaveError("sprintf: a width or precision must be finite")
    return int(count)


def _in_turn(conversions: list[_Conversion], after: str, stack: list[Value]) -> str:
    pieces = []
    while True:
        for before, flags, width, precision, kind in conversions:
            pieces.append(before)
            if width == "*" and stack:
                count = _starred(stack.pop())
                flags, width = flags + "-" * (count < 0), str(abs(count))
            if precision == ".*" and stack:
                count = _starred(stack.pop())
                precision = f".{count}" if count >= 0 else ""
            if not stack:
                return "".join(pieces)
            datum = stack.pop()
            if type(datum) is str and kind != "s":  # text is then taken letter by letter
                stack += [datum[1:]] if len(datum) > 1 else []
                datum = ord(datum[0])
            if datum is not None or kind == "s":
                datum = "" if datum is None else datum
                pieces.append(_converted(flags, width, precision, kind, datum))
        pieces.append(after)
        if not stack or not conversions:
            return "".join(pieces)


def _at_once(conversions: list[_Conversion], after: str, data: list[Value]) -> str | None:
    """Python's own `%` on all the data, if they are numbers that it prints as Octave does."""
    count = len(conversions)
    if not count or len(data) % count or set(map(type, data)) != {float}:
        return None
    table, template = np.array(data).reshape(-1, count), ""
    for column, (before, flags, width, precision, kind) in zip(table.T, conversions, strict=True):
        is_whole = (
            kind == "d"
            and not precision
            and (np.abs(column) < 2**53).all()
            and (column == np.trunc(column)).all()
        )
        if (
            not (is_whole or (kind in "feEgG" and np.isfinite(column).all()))
            or len(width + precision) > 6
            or "*" in width + precision
        ):
            return None
        template += f"{before.replace('%', '%%')}%{flags}{width}{precision}{kind}"
    return (template + after.replace("%", "%%")) * len(table) % tuple(data)


@function()
def sprintf(template: Value, *args: Value) -> Value:
    """Text from a C template, which is used again while data remain. Escapes in it are read."""
    return formatted("sprintf", template, args) or EMPTY_ROW


def _rows_of_text(template: str, a: Array) -> Value:
    """Each row through the template, padded, and without the blanks that all rows share."""
    lines = [
        line for line in formatted("num2str", template, [np.moveaxis(a, 0, -1)]).split("\n") if line
    ]
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return char_matrix([line[margin:].rstrip() for line in lines])


def _digits(a: Array) -> int:
    largest = np.abs(a[np.isfinite(a)] * 1.0).max(initial=0)
    return math.floor(math.log10(largest)) if largest else 0


@function()
def num2str(x: Value, precision: Value = None) -> Value:
    """Numbers as text, to about five significant digits, or by a precision or a template."""
    if type(x) in REAL_SCALARS and precision is None and abs(x) < 1e15:
        return (
            f"{x:.0f}"
            if x == int(x)
            else f"{x:.{min(max(math.floor(math.log10(abs(x))) + 5, 5), 16)}g}"
        )
    if (a := array(x)).dtype.kind == "O":
        raise OctaveError("num2str: X must be a numeric, logical, or character array")
    if a.dtype == CHAR or not a.size:
        return a if a.dtype == CHAR else ""
    if a.dtype.kind == "c":
        if a.size > 1:
            raise OctaveError("num2str: a complex X must be a scalar here. Use mat2str.")
        digits = (
            min(max(_digits(np.abs([a.real, a.imag])) + 5, 5), 16)
            if precision is None
            else precision
        )
        real, imaginary = (num2str(part, digits) for part in (a.real, a.imag))
        return f"{real}{'+' * (not imaginary.startswith('-'))}{imaginary}i"
    is_float = a.dtype.kind == "f"
    if isinstance(precision, str):
        template = precision
    elif precision is not None:
        if array(precision).size != 1 or (n := number("num2str", precision)) < 0 or n % 1:
            raise OctaveError("num2str: PRECISION must be a scalar integer >= 0")
        template = f"%{n + 7:.0f}.{n:.0f}g" if is_float else f"%{n:.0f}d"
    elif ((digits := _digits(a)) > 15 and is_float) or (
        np.isfinite(a) & (a != np.trunc(a * 1.0))
    ).any():
        digits = min(max(digits + 5, 5), 16)
        template = f"%{digits + 7}.{digits}g"
    else:
        template = (
            f"%{max(digits + 3, 0 if np.isfinite(a).all() else 5)}{'.0f' if is_float else 'd'}"
        )
    if template.replace("%%", "").count("%") < 2 and template not in ("%s", "%c"):
        template = (unescaped(template) * (a.shape[1] * (a.ndim - 1))).rstrip() + "\n"
    return _rows_of_text(template, a)


@function()
def int2str(x: Value) -> Value:
    """Numbers as text, rounded to whole ones."""
    if (a := array(x)).dtype.kind == "O":
        raise OctaveError("int2str: N must be a numeric, logical, or character array")
    if a.dtype == CHAR or not a.size:
        return a if a.dtype == CHAR else ""
    a = rounded(numbers("int2str", a).real * 1.0)
    width = max(_digits(a) + 3, 0 if np.isfinite(a).all() else 5)
    return _rows_of_text(f"%{width}.0f" * (a.shape[1] * (a.ndim - 1)) + "\n", a)


@function()
def mat2str(x: Value, n: Value = 15, with_class: Value = "") -> Value:
    """A matrix as Octave code, to `n` significant digits. `"class"` may follow."""
    a = array(x)
    if a.dtype.kind in "OS":
        raise OctaveError("Invalid call to mat2str. X must be numeric or logical.")
    if a.ndim > 2:
        raise OctaveError("mat2str: X must be 2-D array")
    n, with_class = (15, n) if isinstance(n, str) else (n, with_class)
    digits = wholes("mat2str", n) or [15]
    if a.dtype.kind == "b":
        rows = [" ".join(line) for line in np.where(a, "true", "false").tolist()]
    else:
        one = f"%.{digits[0]}g" + f"%+.{digits[-1]}gi" * (a.dtype.kind == "c")
        rows = formatted("mat2str", " ".join([one] * a.shape[1]) + "\n", [a.T]).splitlines()
    code = rows[0] if a.size == 1 else f"[{';'.join(rows) if a.size else ''}]"
    return f"{class_name(a)}({code})" if str(with_class) == "class" else code
