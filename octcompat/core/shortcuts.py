"""Quick routes for the commonest calls on doubles, where reading the arguments is most of the cost.

A shortcut takes the call's arguments. It returns the finished result, or None or an exception to
leave the call to the general function, which alone knows the edge cases and the messages.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy import float64, ndarray

from octcompat._engine.effort import in_parts, pays_to_compile, quiet
from octcompat.core.libm import apply, compiled_kernels
from octcompat.core.matrices import product, solve
from octcompat.core.sums import column_means, ordered_sum
from octcompat.core.values import DOUBLE, LOGICAL, REAL_SCALARS, Array, Value, rounded, value

Shortcut: TypeAlias = Callable[..., Value]
_SMALL = 256
_COUNTING = np.arange(_SMALL)


def _is_plain(x: Value) -> bool:
    """Whether `x` is doubles in the form that results have: a row, a column or a matrix."""
    return type(x) is ndarray and x.dtype is DOUBLE and 0 < x.ndim < 3 and len(x) > 1


def _fits(a: Array, b: Array) -> bool:
    """Whether a row against a column surely fits in memory."""
    return len(a) * len(b) < 2**24


def _pairs(ufunc: Shortcut, on_floats: Shortcut) -> Shortcut:
    def shortcut(a: Value, b: Value) -> Value:
        if type(a) is ndarray:
            if a.dtype is not DOUBLE or a.ndim > 2 or len(a) < 2:
                return None
            if type(b) is ndarray:
                is_plain = b.dtype is DOUBLE and b.ndim < 3 and len(b) > 1
                return ufunc(a, b) if is_plain and (a.ndim == b.ndim or _fits(a, b)) else None
            return ufunc(a, float(b)) if type(b) in REAL_SCALARS else None
        if type(a) not in REAL_SCALARS:
            return None
        if type(b) in REAL_SCALARS:
            found = on_floats(float(a), float(b))
            return float64(found) if type(found) is float else np.True_ if found else np.False_
        return ufunc(float(a), b) if _is_plain(b) else None

    return shortcut


def _real(result: Array) -> Array | None:
    """None where NaN may stand for a complex number."""
    lowest = result.item(result.argmin()) if result.size < _SMALL else result.min()
    return result if lowest == lowest else None


def _array_power(x: Value, y: Value) -> Value:
    if type(y) is float and y in (2, 3, -1):
        return x * x if y == 2 else None
    is_small = type(x) is ndarray and x.size < _SMALL
    return _real(np.float_power(x, y)) if is_small and type(y) is float else None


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
    compute: Shortcut = np.sqrt if name == "sqrt" else functools.partial(apply, name)
    return _each(
        (lambda x: _real(compute(x))) if name in ("log", "sqrt") else compute, getattr(math, name)
    )


_times, _rdivide = _pairs(np.multiply, operator.mul), _pairs(np.divide, operator.truediv)


def _mtimes(a: Value, b: Value) -> Value:
    if type(a) is not ndarray or type(b) is not ndarray:
        return _times(a, b)
    if not (a.dtype is b.dtype is DOUBLE and a.ndim < 3 > b.ndim and len(a) > 1 < len(b)):
        return None
    if b.ndim == 1:  # an outer product, whose sums of one term still start from 0
        return a * b + 0.0 if a.shape[1:] == (1,) and _fits(a, b) else None
    if a.shape[-1] != len(b):
        return None
    return product(a, b) if a.ndim == 2 else value(product(a[np.newaxis], b))


def _mldivide(a: Value, b: Value) -> Value:
    is_plain = _is_plain(a) and _is_plain(b) and b.ndim == 2 and a.shape == (len(b), len(b))
    return solve(a, b) if is_plain else None


def _transpose(x: Value) -> Value:
    if not _is_plain(x):
        return None
    return x[:, None].copy() if x.ndim == 1 else x.flatten() if x.shape[1] == 1 else x.T.copy("K")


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
    beats = operator.gt if largest else operator.lt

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

    def of_arrays(a: Value, b: Value) -> Value:
        # Where they tie the first wins, which matters for 0 and -0.
        is_small = type(b) is float and a.size < _SMALL
        if not (is_small and b == b) or _real(a) is None:
            return None
        out = a.copy()
        out[beats(b, a)] = b
        return out

    along = _reducing(reduce)
    of_pairs = _pairs(of_arrays, lambda a, b: b if beats(b, a) or a != a else a)

    def shortcut(x: Value, y: Value = None, *dim: Value, nargout: int = 1) -> Value:
        if y is None:
            return along(x, *dim, nargout=nargout) if nargout in (1, 2) else None
        return of_pairs(x, y) if not dim and nargout == 1 else None

    return shortcut


def _cumsum(x: Value) -> Value:
    if not _is_plain(x):
        return None
    if x.size > _SMALL and x.flags.f_contiguous and pays_to_compile(_cumsum, 3e-9 * x.size):
        out = np.empty_like(x)
        compiled_kernels().running_sums(x.ravel("F"), len(x), out.ravel("F"))
        return out
    return np.add.accumulate(x)


def _any(x: Value) -> Value:
    if type(x) is not ndarray or x.dtype is not LOGICAL or x.ndim > 2 or len(x) < 2:
        return None
    if x.size == len(x):
        return np.True_ if np.count_nonzero(x) else np.False_
    if (
        x.size > _SMALL
        and len(x) > 3
        and x.flags.f_contiguous
        and pays_to_compile(_any, 4e-8 * x.shape[1])
    ):
        return compiled_kernels().any_in_columns(x)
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
    if not pays_to_compile(_linspace, 3e-5 + 1e-9 * n):
        return None
    compiled_kernels().spread(float(low), float(high), out := np.empty(n))
    return out


def _find(x: Value) -> Value:
    if type(x) is not ndarray or x.dtype is not LOGICAL or x.ndim > 2 or len(x) < 2:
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


def _size(x: Value, dim: Value) -> Value:
    return (
        x.shape[dim - 1]
        if type(dim) is int and 0 < dim < 3 and _is_plain(x) and x.ndim == 2
        else None
    )


_power = _pairs(_array_power, math.pow)
SHORTCUTS: dict[str, Shortcut] = {
    "plus": _pairs(np.add, operator.add),
    "minus": _pairs(np.subtract, operator.sub),
    "times": _times,
    "rdivide": _rdivide,
    "power": _power,
    "mod": _mod,
    **{
        name: _pairs(*[getattr(operator, name)] * 2)
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    },
    "mtimes": _mtimes,
    "mrdivide": lambda a, b: _rdivide(a, b) if type(b) in REAL_SCALARS else None,
    "mpower": lambda a, b: _power(a, b) if type(a) is not ndarray is not type(b) else None,
    "mldivide": _mldivide,
    "transpose": _transpose,
    "ctranspose": _transpose,
    "uminus": _each(operator.neg),
    "abs": _each(abs),
    "round": lambda x: rounded(x) if _is_plain(x) else None,
    **{name: _library(name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
    "sum": _reducing(_sum),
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
