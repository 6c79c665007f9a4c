"""Comparing two runs, and naming the first thing that parts."""

import itertools
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from octcompat.core.values import Array, Value, array, elements, is_struct, size_text, texts
from octcompat.io._values import decode
from octcompat.parity.comparison import CLOCKS, subscript
from octcompat.parity.report import ROUNDING_CAUSE, likely_cause
from octcompat.parity.scripts.shadows import HANDLE
from octcompat.port.check.child import CLASS_FIELD
from octcompat.port.check.runs import Run, is_made_up

TOLERANCE = 1e-9
_LIKELY = "Likely cause:"
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)")
_HANDLE = re.compile(rf"\s*(?<![\d.]){HANDLE}(?!\d)")


class TextLine(NamedTuple):
    """A printed line, counted from 1. A side whose text had ended has None."""

    number: int
    expected: str | None
    actual: str | None


@dataclass(frozen=True)
class Comparison:
    """How two runs compare. It is "different" too if either failed, or if nothing was compared.

    `variables` differ beyond rounding and `rounded` within it, under their names in the second
    run. `text_line` is the first line that differs beyond rounding, or else within it.
    """

    verdict: Literal["identical", "rounding", "different"]
    variables: tuple[str, ...]
    rounded: tuple[str, ...]
    text_line: TextLine | None
    compared: int
    cause: str


class _Parting(NamedTuple):
    is_rounding: bool
    said: str


@np.errstate(all="ignore")
def compare(
    expected: Run, actual: Run, *, renamed: Mapping[str, str] = MappingProxyType({}),
    required: Collection[str] = (), lenient: bool = False,
) -> Comparison:  # fmt: skip
    """Compare printed text, and variables of the same name.

    `renamed` gives the second run's name for a variable of the first, and one in `required` must
    not be missing from the second. With `lenient`, a last printed digit may differ, and so may
    numbers that are themselves rounding noise.
    """
    names = {}
    for name in expected.variables:
        choices = [renamed[name]] if name in renamed else [f"{name}_", name]
        if choices[0] in expected.variables and name not in renamed:
            del choices[0]
        names[next((x for x in choices if x in actual.variables), choices[-1])] = name
    shared = [name for name in actual.variables if name in names]
    judge = _Judge(
        lenient, lenient and not any(map(_is_tiny_constant, expected.variables.values()))
    )
    partings = {}
    for name in shared:
        found = judge.walk(name, expected.variables[names[name]], actual.variables[name])
        if first := min(found, key=lambda parting: parting.is_rounding, default=None):
            partings[name] = first
    for name, original in names.items():
        if name not in actual.variables and (name in required or original in required):
            partings[name] = _Parting(False, f"{name} is missing.")
    is_rounded = any(parting.is_rounding for parting in partings.values())
    line, in_text = judge.text(expected.printed, actual.printed, is_rounded)
    stops = [
        _Parting(False, f"The {side} stopped: {run.failure or run.escaped}")
        for side, run in (("original", expected), ("port", actual))
        if run.failure or run.escaped
    ]
    every = [*stops, *partings.values(), *in_text]
    if not (every or shared or expected.printed.strip()):
        every = [_Parting(False, "Nothing was printed, and no variable is in both runs.")]
    first = min(every, key=lambda parting: parting.is_rounding, default=None)
    said = first.said if first else ""
    if first in partings.values() and _LIKELY not in said:  # a later variable may show the cause
        hints = (x.said for x in partings.values() if _LIKELY in x.said and not x.is_rounding)
        said = f"{said} {next(hints, '')}".strip()
    return Comparison(
        "identical" if first is None else "rounding" if first.is_rounding else "different",
        tuple(name for name, parting in partings.items() if not parting.is_rounding),
        tuple(name for name, parting in partings.items() if parting.is_rounding),
        line,
        len(shared),
        said,
    )


@dataclass(frozen=True)
class _Judge:
    lenient: bool
    allows_noise: bool

    def walk(self, path: str, expected: Value, actual: Value) -> Iterator[_Parting]:
        if expected is ... or CLOCKS.search(path):
            return
        e, a = array(expected), array(actual)
        if e.size == a.size == 0:
            return
        if _is_one_struct(e) and _is_one_struct(a):
            yield from self._fields(path, vars(e.item()), vars(a.item()))
        elif e.dtype.kind in "biufc" and a.dtype.kind in "biufc" and _fits(e, a):
            yield from self._numbers(path, e, a.reshape(e.shape))
        elif e.dtype.kind == a.dtype.kind == "S":
            if e.shape != a.shape or e.tobytes() != a.tobytes():
                wanted, got = ("\n".join(decode(row.tobytes()) for row in x) for x in (e, a))
                is_close = self.lenient and wanted != got and self._rounds_to(wanted, got)
                yield _Parting(is_close, f"{path} is {got[:80]!r}, not {wanted[:80]!r}.")
        elif pairs := _paired(e, a):
            brackets = "()" if is_struct(e) else "{}"
            for index, pair in enumerate(pairs):
                place = subscript(index, e.shape if e.size == len(pairs) else (1, len(pairs)))
                yield from self.walk(f"{path}{brackets[0]}{place}{brackets[1]}", *pair)
        else:
            said = f"{path} is {_described(a)}, not {_described(e)}."
            yield _Parting(False, _with_cause(said, _cause_of_shape(e, a)))

    def _fields(
        self, path: str, expected: Mapping[str, Value], actual: Mapping[str, Value]
    ) -> Iterator[_Parting]:
        # Our models also hold what only MATLAB's have.
        may_add = CLASS_FIELD in expected or path.endswith(".ModelParameters")
        for name in {**expected, **actual}:
            if name in expected and name in actual:
                yield from self.walk(f"{path}.{name}", expected[name], actual[name])
            elif name in expected or not may_add:
                yield _Parting(
                    False, f"{path}.{name} is {'extra' if name in actual else 'missing'}."
                )

    def _numbers(self, path: str, e: Array, a: Array) -> Iterator[_Parting]:
        apart = (e != a) & ((e == e) | (a == a))
        if not apart.any() or not (apart := apart & ~is_made_up(e)).any():
            return
        tolerance = 1e-5 if self.lenient and e.dtype.char in "fF" else TOLERANCE
        given, is_integer = (e, a), e.dtype.kind in "iu"
        e, a = (x.astype(np.result_type(e, a, float)) for x in given)
        scale = np.abs(e[np.isfinite(e)]).max(initial=0)
        beyond = apart & ~(np.abs(e - a) <= tolerance * scale)
        if is_integer or (scale < 1e12 and all((x == np.round(x)).all() for x in (e, a))):
            beyond = apart  # rounding does not move a count
        index = int(np.argmax((beyond if beyond.any() else apart).ravel("F")))
        wanted, got = (f"{x.ravel('F')[index].item()!r}".removesuffix(".0") for x in given)
        place = f"({subscript(index, e.shape)})" if e.size > 1 else ""
        said = f"{path}{place} is {got}, not {wanted}."
        if not beyond.any():
            yield _Parting(True, _with_cause(said, ROUNDING_CAUSE))
        elif self._is_noise(scale, np.abs(a).max()) and not _looks_meant(e, a):
            yield _Parting(True, f"{said} Both are taken for rounding noise.")
        else:
            yield _Parting(False, _with_cause(said, _cause_of_values(path, e, a, apart, scale)))

    def _is_noise(self, *sizes: float) -> bool:
        """Whether both are what is left when numbers near 1 cancel, or the square of that."""
        low, high = min(sizes), max(sizes)
        is_residual = 1e-19 < high < 1e-13 or 1e-36 < high < 1e-26
        return self.allows_noise and (is_residual or 1e-13 <= high < min(TOLERANCE, 100 * low))

    def text(
        self, expected: str, actual: str, is_rounded: bool
    ) -> tuple[TextLine | None, list[_Parting]]:
        if expected == actual:
            return None, []
        lines, found = actual.split("\n")[::-1], None
        for number, wanted in enumerate(itertools.chain(expected.split("\n"), [None]), 1):
            if wanted and (handle := _HANDLE.search(wanted)):  # a port may print it, or not
                if lines and lines[-1].startswith(wanted[: handle.start()]):
                    lines.pop()
            elif wanted != (got := lines.pop() if lines else None):
                pair = wanted or "", got or ""
                is_close = self.lenient and (
                    self._rounds_to(*pair) or (is_rounded and _shows_alike(*pair))
                )
                if not (found and is_close):
                    found = TextLine(number, wanted, got), is_close
                if not is_close:
                    break
        if found is None:
            return None, []
        line, is_close = found
        got, wanted = (repr(x[:200]) if x else "empty" for x in (line.actual, line.expected))
        same_numbers = _NUMBER.findall(expected) and _numbers_in(expected) == _numbers_in(actual)
        cause = "the same numbers in another format" if same_numbers else None
        cause = "only the spacing differs" if expected.split() == actual.split() else cause
        said = f"Printed line {line.number} is {got}, not {wanted}."
        return line, [_Parting(is_close, _with_cause(said, ROUNDING_CAUSE if is_close else cause))]

    def _rounds_to(self, expected: str, actual: str) -> bool:
        """Whether two texts differ in some numbers, only by rounding, and else only in spacing."""
        wanted, got = _NUMBER.split(expected), _NUMBER.split(actual)
        if [x.split() for x in wanted[::2]] != [x.split() for x in got[::2]]:
            return False
        pairs = [(e, a) for e, a in zip(wanted[1::2], got[1::2], strict=True) if e != a]
        return bool(pairs) and all(self._prints_alike(Decimal(e), Decimal(a)) for e, a in pairs)

    def _prints_alike(self, e: Decimal, a: Decimal) -> bool:
        last = min(int(x.as_tuple().exponent) for x in (e, a))
        if e == a:
            return not e and e.is_signed() != a.is_signed()
        # In a short number, such as 97.3 per cent, the last digit is a real difference.
        digits = max(len(x.as_tuple().digits) for x in (e, a))
        is_long = last != 0 and (digits >= 5 or (last <= -4 and min(abs(e), abs(a)) >= 1e-3))
        allowed = max(Decimal(10) ** last, abs(e) * Decimal(TOLERANCE))
        is_noise = self._is_noise(abs(float(e)), abs(float(a))) and (digits > 1 or abs(e) < 1e-14)
        return (is_long and abs(e - a) <= allowed) or is_noise


def _shows_alike(expected: str, actual: str) -> bool:
    """Octave shows 1 as 1.0000, and wider, once any element beside it is off by a rounding."""
    is_bare = not any(_NUMBER.sub("", x.rpartition(" = ")[2]).strip() for x in (expected, actual))
    is_alike = expected.rpartition(" = ")[0] == actual.rpartition(" = ")[0]
    return is_bare and is_alike and _numbers_in(expected) == _numbers_in(actual) != []


def _numbers_in(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]


def _is_typed(x: Array) -> bool:
    """Whether these are short decimals, as someone would type them and rounding would not."""
    return bool(x.any()) and all(complex(f"{item:.9g}") == item for item in x[x != 0][:9].tolist())


def _looks_meant(e: Array, a: Array) -> bool:
    """Whether tiny numbers were typed, or differ by a whole factor with all their bits in use."""
    low, high = sorted(np.abs(x).max() for x in (e, a))
    is_multiple = high > 1.5 * low and abs(high / low - np.round(high / low)) < 1e-6
    return _is_typed(e) or _is_typed(a) or (is_multiple and np.float32(low) != low)


def _is_tiny_constant(x: Value) -> bool:
    """A number such as 6.674e-11 shows that small values are meant. A tolerance does not."""
    is_tiny = isinstance(x, float) and 0 < abs(x) < TOLERANCE
    return is_tiny and _is_typed(array(x)) and float(f"{x:.0e}") != x


def _is_one_struct(x: Array) -> bool:
    return is_struct(x) and x.size == 1


def _fits(e: Array, a: Array) -> bool:
    return e.shape == a.shape or max(e.shape) == e.size == a.size == max(a.shape)


def _paired(e: Array, a: Array) -> list[tuple[Value, Value]]:
    """The items of two containers. A list may also stand for an array, item by item or by rows."""
    holds = [x.dtype.kind == "O" and (is_struct(x) or not x.dtype.metadata) for x in (e, a)]
    if all(holds) and _fits(e, a):
        return list(zip(elements(e), elements(a), strict=True))
    if _is_one_struct(a) and e.dtype.kind == "f" and e.shape[1:] == (len(vars(a.item())),):
        return list(zip(e.T, vars(a.item()).values(), strict=True))  # a DataFrame for a matrix
    for side, (box, other) in enumerate([(e, a), (a, e)]):
        if holds[side] and not is_struct(box) and (other.dtype.kind != "O" or all(holds)):
            if other.dtype.kind == "S":
                other = texts("compare", other)
            is_list = box.size == max(box.shape) == len(other)
            parts = elements(other) if _fits(box, other) else list(other) if is_list else []
            if parts:
                pairs = list(zip(elements(box), parts, strict=True))
                return [(y, x) for x, y in pairs] if side else pairs
    return []


def _described(x: Array) -> str:
    if x.dtype.kind == "O" and x.dtype.metadata and x.size == 1:
        return "a struct, table or model" if is_struct(x) else "a function or a figure"
    kind = {"S": "text", "O": "struct" if is_struct(x) else "cell"}.get(x.dtype.kind, "")
    return f"{size_text(x.shape)} {kind}".strip()


def _with_cause(said: str, cause: str | None) -> str:
    return f"{said} {_LIKELY} {cause}." if cause else said


def _cause_of_shape(e: Array, a: Array) -> str | None:
    if (e.dtype.kind in "OS" or a.dtype.kind in "OS") and e.dtype.kind != a.dtype.kind:
        return None
    if a.shape == e.shape[::-1]:
        return "the matrix is transposed"
    if e.size == max(e.shape) > 1 and a.shape == (e.size, e.size):
        return "a column was broadcast against a row or a 1-D array"
    if a.size == 1 and e.size == max(e.shape):
        return "NumPy reduces a whole matrix unless it is given an axis, and Octave each column"
    if e.ndim == a.ndim and (_is_one_off(e.shape, a.shape) or abs(e.size - a.size) == 1):
        return "off by one: Octave's ranges start at 1 and include their end"
    return None


def _is_one_off(expected: tuple[int, ...], actual: tuple[int, ...]) -> bool:
    return all(abs(x - y) <= 1 for x, y in zip(expected, actual, strict=True))


def _cause_of_values(path: str, e: Array, a: Array, apart: Array, scale: float) -> str | None:
    gaps, ratios = np.abs(e - a).ravel("F"), np.abs(a[e != 0] / e[e != 0])
    if not np.isfinite(gaps[apart.ravel("F")]).all():
        return "an overflow, a division by zero or a missing value on one side"
    if np.array_equal(a, -e):
        return "the sign is reversed"
    if np.array_equal(a, np.trunc(e)):
        return "an array of integers cut the fractions off"
    is_whole = (e == np.round(e)).all() and (a == np.round(a)).all()
    if ratios.size and not is_whole and np.ptp(ratios) < 1e-12 * ratios[0]:
        for power in (1, 2):
            n = 1 / (1 - min(ratios[0], 1 / ratios[0]) ** power)
            if 2 < n < 1e6 and math.isclose(n, round(n), abs_tol=1e-14 * n * n + 1e-9):
                return f"n against n - 1, with n = {n:.0f}: Octave's std and var have ddof=1"
        if ratios.size > 1 and abs(ratios[0] - 1) > 1e-6:
            return f"every element is {ratios[0]:.6g} times as large"
    first = gaps[gaps > 0][:1].sum()
    if not is_whole and (
        np.nanmax(gaps) < 1e-6 * scale
        or (
            e.size == max(e.shape) > 9
            and first < 1e-13 * scale
            and (gaps[: e.size // 9] < TOLERANCE * scale).all()
        )
    ):
        return "rounding that has grown"
    cause = None if e.dtype.kind == "c" else likely_cause(path, a, e, apart)
    return cause and cause.replace(
        "seed, or other draws before this call", "random stream or seed, or other draws before"
    )
