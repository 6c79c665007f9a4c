"""Quick routes for the commonest calls on doubles, where reading the arguments is most of the cost.

A shortcut takes the call's arguments. It returns the finished result, or None or an exception to
leave the call to the general function, which alone knows the edge cases and the messages.
"""

import contextvars
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy import float64, ndarray

from octcompat._engine.effort import compiled, in_parts, pays_to_compile, quiet
from octcompat.core.libm import KERNELS, apply, kernel_for
from octcompat.core.matrices import SMALL_PRODUCT, product, solve
from octcompat.core.sums import column_means, ordered_sum
from octcompat.core.values import DOUBLE, LOGICAL, REAL_SCALARS, Array, Value, rounded, value

Shortcut: TypeAlias = Callable[..., Value]
DECLINING = (ArithmeticError, LookupError, MemoryError, TypeError, ValueError)
_SMALL = 256
_ROOM = 2**24  # elements that surely fit in memory
_WHOLE = np.dtype(np.int64)
_SCALARS = REAL_SCALARS | {bool, np.bool_}
_FLOATS = frozenset((float, float64))
_TRUTHS = {False: np.False_, True: np.True_}
# NumPy takes a 0-d array quicker than a float. The two zeros would be one key.
_HELD: dict[Value, Value] = {n: np.array(n, DOUBLE) for n in (-1, 0.5, *range(1, 11))}
_REAL = contextvars.Context()  # raises where NaN may stand for a complex number
_REAL.run(np.seterr, all="ignore", invalid="raise")
_COUNTING = np.arange(_SMALL)


def _is_plain(x: Value) -> bool:
    """Whether `x` is doubles in the form that results have: a row, a column or a matrix."""
    return type(x) is ndarray and x.dtype is DOUBLE and 0 < x.ndim < 3 and len(x) > 1


def _decline(*_: Value, **__: Value) -> None:
    return None


def _pairs(on_arrays: Shortcut, on_floats: Shortcut, otherwise: Shortcut = _decline) -> Shortcut:
    """A second Python call would cost a third of an operator, so this one does everything."""
    held = _HELD if isinstance(on_arrays, np.ufunc) else {}

    def shortcut(*args: Value, **options: Value) -> Value:
        try:
            a, b = args
            if type(a) is not ndarray:
                a = float(a) if type(a) in _SCALARS else None
            elif a.ndim > 2 or len(a) < 2:
                a = None
            elif a.dtype is not DOUBLE:
                a = a.astype(DOUBLE) if a.dtype is LOGICAL or a.dtype is _WHOLE else None
            if type(b) is not ndarray:
                b = float(b) if type(b) in _SCALARS else None
                if type(a) is float is type(b) and not options:
                    found = on_floats(a, b)
                    return float64(found) if type(found) is float else _TRUTHS[found]
                b = held.get(b, b)
            elif (
                b.ndim > 2
                or len(b) < 2
                or (type(a) is ndarray and len(a) * len(b) > _ROOM and a.ndim != b.ndim)
            ):
                b = None
            elif b.dtype is not DOUBLE:
                b = b.astype(DOUBLE) if b.dtype is LOGICAL or b.dtype is _WHOLE else None
            a = held.get(a, a) if type(a) is float else a
            found = None if a is None or b is None or options else quiet().run(on_arrays, a, b)
        except DECLINING:
            found = None
        return otherwise(*args, **options) if found is None else found

    return shortcut


def _real(result: Array) -> Array | None:
    """None where NaN may stand for a complex number."""
    lowest = result.item(result.argmin()) if result.size < _SMALL else result.min()
    return result if lowest == lowest else None


def _array_power(x: Value, y: Value) -> Value:
    if type(y) is float and y in (2.0, 3.0, -1.0):
        return x * x if y == 2.0 else x * x * x if y == 3.0 else 1 / x
    is_small = type(x) is ndarray and x.size < _SMALL
    return _REAL.copy().run(np.float_power, x, y) if is_small and type(y) is float else None


def _mod(x: Value, y: Value) -> Value:
    if type(y) not in REAL_SCALARS or not ((y := float(y)) > 0 and y.is_integer()):
        return None
    if type(x) in REAL_SCALARS:
        return float64(abs((x := float(x)) - y * math.floor(x / y)))
    return np.abs(x - y * np.floor(x / y)) if _is_plain(x) and x.size < _SMALL else None


def _each(compute: Shortcut, on_float: Shortcut | None = None) -> Shortcut:
    def shortcut(x: Value) -> Value:
        if type(x) in REAL_SCALARS:
            return float64((on_float or compute)(float(x)))
        return compute(x) if _is_plain(x) else None

    return shortcut


def _library(name: str) -> Shortcut:
    def compute(x: Array) -> Value:
        if name == "sqrt":
            return _REAL.copy().run(np.sqrt, x)
        if name in KERNELS and x.size < _SMALL and (flags := x.flags).forc and flags.aligned:
            KERNELS[name](x.ravel("K"), (out := np.empty_like(x)).ravel("K"))
        else:
            out = apply(name, x)
        return _real(out) if name == "log" else out

    return _each(compute, getattr(math, name))


def _mtimes(otherwise: Shortcut) -> Shortcut:
    scaled = _pairs(np.multiply, operator.mul, otherwise)

    def shortcut(*args: Value, **options: Value) -> Value:
        if len(args) != 2 or options:
            return otherwise(*args, **options)
        a, b = args
        if type(a) is not ndarray or type(b) is not ndarray:
            factor, x = (b, a) if type(a) is ndarray else args
            if type(factor) in _FLOATS:
                if type(x) in _FLOATS:
                    return float64(float(factor) * float(x))
                if type(x) is ndarray and x.dtype is DOUBLE and 0 < x.ndim < 3 and len(x) > 1:
                    return quiet().run(np.multiply, factor, x)
            return scaled(a, b)
        if not (a.dtype is b.dtype is DOUBLE and 0 < a.ndim < 3 > b.ndim > 0):
            return otherwise(a, b)
        a, b = a if a.ndim == 2 else a[None], b if b.ndim == 2 else b[None]
        (rows, depth), (height, columns) = a.shape, b.shape
        if depth != height or (depth == 1 and (rows == 1 or columns == 1)):
            return otherwise(a, b)
        if rows * columns * (depth + 1) < SMALL_PRODUCT and "small_product" in KERNELS:
            # In the order of `rand` and `zeros`, since NumPy is slow to add arrays of two orders.
            KERNELS["small_product"](a, b, out := np.empty((rows, columns), DOUBLE, "F"))
        else:
            out = product(a, b)
        return out if rows != 1 else out[0] if columns != 1 else out[0, 0]

    return shortcut


def _mldivide(a: Value, b: Value) -> Value:
    is_plain = _is_plain(a) and _is_plain(b) and b.ndim == 2 and a.shape == (len(b), len(b))
    return solve(a, b) if is_plain else None


def _unary(on_arrays: Shortcut, on_floats: Shortcut, otherwise: Shortcut) -> Shortcut:
    """For what can neither overflow nor fail."""

    def shortcut(*args: Value, **options: Value) -> Value:
        if len(args) == 1 and not options:
            if type(x := args[0]) in _FLOATS:
                return float64(on_floats(x))
            if type(x) is ndarray and x.dtype is DOUBLE and 0 < x.ndim < 3 and len(x) > 1:
                return on_arrays(x)
        return otherwise(*args, **options)

    return shortcut


def _transpose(x: Array) -> Array:
    return x[:, None].copy() if x.ndim == 1 else x.flatten() if x.shape[1] == 1 else x.T.copy("K")


def _is_mask(x: Value) -> bool:
    return type(x) is ndarray and x.dtype is LOGICAL and 0 < x.ndim < 3 and len(x) > 1


def _logic(ufunc: Shortcut) -> Shortcut:
    def shortcut(a: Value, b: Value) -> Value:
        are_scalars = type(a) is np.bool_ is type(b)
        return (
            ufunc(a, b)
            if are_scalars or (_is_mask(a) and _is_mask(b) and a.shape == b.shape)
            else None
        )

    return shortcut


def _joining(axis: int) -> Shortcut:
    def shortcut(*parts: Value) -> Value:
        if len(parts) < 2:
            return None
        if (kinds := set(map(type, parts))) <= REAL_SCALARS:
            return np.array(parts, DOUBLE) if axis else np.array(parts, DOUBLE)[:, None]
        if kinds == {str}:
            return "".join(parts) if axis and "".join(parts).isascii() and all(parts) else None
        blocks = []
        for x in parts:
            if type(x) in REAL_SCALARS:
                blocks.append(np.array(x, DOUBLE, ndmin=2))
            elif _is_plain(x):
                blocks.append(x if x.ndim == 2 else x[None])
            else:
                return None
        return out if len(out := np.concatenate(blocks, axis)) > 1 else out[0]

    return shortcut


def _colon(first: Value, last: Value) -> Value:
    is_whole = (
        type(first) in REAL_SCALARS and type(last) in REAL_SCALARS and first % 1 == 0 == last % 1
    )
    return (
        np.arange(float(first), float(last) + 1) if is_whole and 0 < first < last < _ROOM else None
    )


def _filling(make: Shortcut) -> Shortcut:
    def shortcut(m: Value, n: Value = ...) -> Value:
        if n is ...:
            m, n = m.tolist() if type(m) is ndarray and m.shape == (2,) else (m, m)
        if not (type(m) in REAL_SCALARS and type(n) in REAL_SCALARS and m % 1 == 0 == n % 1):
            return None
        return (
            make(int(n) if m == 1 else (int(m), int(n)), DOUBLE, "F")
            if 1 < int(m) * int(n) < _ROOM
            else None
        )

    return shortcut


def _ones(shape: Value, dtype: Value, order: Value) -> Value:
    (made := np.empty(shape, dtype, order)).fill(1.0)
    return made


def _reducing(reduce: Callable[..., Value]) -> Shortcut:
    """`reduce` works along an axis, and may decline."""

    def shortcut(x: Value, dim: Value = None, *, nargout: int = 1) -> Value:
        if not (_is_plain(x) and x.size) or not (dim is None or (type(dim) is int and x.ndim == 2)):
            return None
        axis = 0 if dim is None else {1: 0, 2: 1}[dim]
        if x.ndim == 2 and x.shape[1] == 1 and not axis:
            x = x[:, 0]
        found = reduce(x, axis) if nargout == 1 else reduce(x, axis, nargout)
        if found is None or not axis:
            return found
        return found[:, None] if nargout == 1 else (found[0][:, None], found[1][:, None])

    return shortcut


def _total(x: Value, dim: Value = None) -> Value:
    if type(x) in _SCALARS and dim is None:
        return float64(0.0 + float(x))
    return _sums(x.astype(DOUBLE) if _is_mask(x) and x.size < 2**12 else x, dim)


def _sum(x: Array, axis: int) -> Value:
    if x.size < 2**18 or x.ndim == 1 or x.strides[axis] > 8:
        return ordered_sum(x, axis)
    columns, out = x.T if axis else x, np.empty(x.shape[1 - axis])
    in_parts(
        len(out), lambda k: np.copyto(out[k], quiet().run(ordered_sum, columns[:, k])), len(columns)
    )
    return out


def _mean(x: Array, axis: int) -> Value:
    means = column_means(x.T if axis else x)
    return means if math.isfinite(means if x.ndim == 1 else means.sum()) else None


def _extreme(largest: bool) -> Shortcut:
    holds = operator.ge if largest else operator.le

    def reduce(x: Array, axis: int, nargout: int = 1) -> Value:
        if x.size > _SMALL and x.ndim > 1:
            return None
        places = x.argmax(axis) if largest else x.argmin(axis)
        if x.ndim == 1:
            found = x[places]
            return None if found != found else found if nargout == 1 else (found, int(places) + 1)
        others = _COUNTING[: len(places)]
        found = _real(x[others, places] if axis else x[places, others])
        return found if nargout == 1 or found is None else (found, places + 1)

    along = _reducing(reduce)

    def shortcut(x: Value, y: Value = None, *dim: Value, nargout: int = 1) -> Value:
        if y is None:
            return along(x, *dim, nargout=nargout) if nargout in (1, 2) else None
        if dim or nargout != 1 or type(y) not in REAL_SCALARS or y != y:
            return None
        # Where they tie the first wins, which matters for 0 and -0.
        if type(x) in REAL_SCALARS:
            return float64(x if holds(x, y) else y)
        return np.where(holds(x, y := float(y)), x, y) if _is_plain(x) and x.size < _SMALL else None

    return shortcut


def _cumsum(x: Value) -> Value:
    if not _is_plain(x):
        return None
    if (
        x.size > _SMALL
        and x.flags.f_contiguous
        and x.flags.aligned
        and (loop := kernel_for("running_sums", 3e-9 * x.size))
    ):
        loop(x.ravel("F"), len(x), (out := np.empty_like(x)).ravel("F"))
        return out
    return np.add.accumulate(x)


def _any_in_columns(mask: Array) -> Array:
    """For at least four rows. Four at once make the branch easy to predict."""
    found = np.empty(mask.shape[1], np.bool_)
    for j in range(len(found)):
        seen = mask[0, j] | mask[1, j] | mask[2, j] | mask[3, j]
        i = 4
        while not seen and i < len(mask):
            seen, i = mask[i, j], i + 1
        found[j] = seen
    return found


def _any(x: Value) -> Value:
    if not _is_mask(x):
        return None
    if x.size == len(x):
        return np.True_ if np.count_nonzero(x) else np.False_
    if (
        x.size > _SMALL
        and len(x) > 3
        and x.flags.f_contiguous
        and pays_to_compile(_any, 4e-8 * x.shape[1])
    ):
        return compiled(_any_in_columns)(x)
    return np.logical_or.reduce(x)


def _sort(x: Value, *, nargout: int = 1) -> Value:
    if not _is_plain(x) or x.size > _SMALL or nargout not in (1, 2):
        return None
    ordered = x.copy()
    ordered.sort(0, "stable")
    return ordered if nargout == 1 else (ordered, x.argsort(0, "stable") + 1)


def _dot(a: Value, b: Value) -> Value:
    if _is_plain(a) and _is_plain(b) and len(a) == a.size == len(b) == b.size:
        return product(a.reshape(1, -1), b.reshape(-1, 1))[0, 0]
    return None


def _norm(x: Value) -> Value:
    squares = _dot(x, x)
    return float64(math.sqrt(squares)) if squares is not None and 1e-200 < squares < 1e200 else None


def _linspace(low: Value, high: Value, n: Value) -> Value:
    if not (type(low) in REAL_SCALARS and type(high) in REAL_SCALARS and type(n) is int):
        return None
    if not (1 < n <= 2**24 and 0 < abs(float(high) - float(low)) < math.inf):
        return None
    if not (spread := kernel_for("spread", 3e-5 + 1e-9 * n)):
        return None
    spread(float(low), float(high), out := np.empty(n))
    return out


def _find(x: Value) -> Value:
    if not _is_mask(x):
        return None
    places = x.ravel("F").nonzero()[0]
    places += 1
    return None if len(places) == 1 else places if x.ndim == 1 else places[:, None]


def _reshape(x: Value, rows: Value, columns: Value) -> Value:
    if not _is_plain(x) or not all(
        n is None or (type(n) is int and n > 0) for n in (rows, columns)
    ):
        return None
    return value(x.flatten("F").reshape(columns or -1, rows or -1).T)


def _size(x: Value, dim: Value = ..., *, nargout: int = 1) -> Value:
    if not _is_plain(x):
        return None
    shape = x.shape if x.ndim == 2 else (1, len(x))
    if dim is ...:
        return np.array(shape, _WHOLE) if nargout == 1 else shape if nargout == 2 else None
    return shape[dim - 1] if type(dim) is int and 0 < dim < 3 and nargout == 1 else None


_sums = _reducing(_sum)
_ORDERS: dict[str, Shortcut] = {"eq": np.equal, "ne": np.not_equal, "lt": np.less}
_ORDERS |= {"le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
# Each of these makes the public function itself, from the general one to fall back on.
OPERATORS: dict[str, Callable[[Shortcut], Shortcut]] = {
    "plus": partial(_pairs, np.add, operator.add),
    "minus": partial(_pairs, np.subtract, operator.sub),
    "times": partial(_pairs, np.multiply, operator.mul),
    "rdivide": partial(_pairs, np.divide, operator.truediv),
    "power": partial(_pairs, _array_power, math.pow),
    **{name: partial(_pairs, ufunc, getattr(operator, name)) for name, ufunc in _ORDERS.items()},
    "mtimes": _mtimes,
    "mrdivide": partial(_pairs, lambda a, b: a / b if type(b) is float else None, operator.truediv),
    "mpower": partial(_pairs, _decline, math.pow),
    "transpose": partial(_unary, _transpose, float),
    "ctranspose": partial(_unary, _transpose, float),
    "uminus": partial(_unary, np.negative, operator.neg),
    "abs": partial(_unary, np.abs, abs),
}
SHORTCUTS: dict[str, Shortcut] = {
    "mod": _mod,
    "mldivide": _mldivide,
    "and": _logic(operator.and_),
    "or": _logic(operator.or_),
    "not": lambda x: ~x if type(x) is np.bool_ or _is_mask(x) else None,
    "double": lambda x: x.astype(DOUBLE) if _is_mask(x) else None,
    "horzcat": _joining(1),
    "vertcat": _joining(0),
    "colon": _colon,
    "zeros": _filling(np.zeros),
    "ones": _filling(_ones),
    "round": lambda x: rounded(x) if _is_plain(x) else None,
    **{name: _each(getattr(np, name)) for name in ("floor", "ceil", "sign")},
    **{name: _library(name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
    "sum": _total,
    "mean": _reducing(_mean),
    "max": _extreme(True),
    "min": _extreme(False),
    "cumsum": _cumsum,
    "any": _any,
    "find": _find,
    "sort": _sort,
    "dot": _dot,
    "norm": _norm,
    "linspace": _linspace,
    "reshape": _reshape,
    "size": _size,
}
