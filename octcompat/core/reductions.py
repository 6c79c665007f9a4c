"""Sums, products, extremes, differences and sorting along a dimension."""

import builtins
import math
from collections.abc import Callable, Collection, Sequence

import numpy as np

from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat.core.operators import aligned, arithmetic, minus
from octcompat.core.registry import function, row
from octcompat.core.sums import column_squares, compensated_sum, ordered_sum
from octcompat.core.values import (
    DOUBLE,
    LOGICAL,
    Array,
    Value,
    array,
    cast,
    common_class,
    elements,
    floats,
    is_cell,
    is_cellstr,
    is_vector,
    numbers,
    padded,
    reals,
    text,
    texts,
    type_name,
    whole,
)

NAN_FLAGS = ("omitnan", "includenan")


def first_axis(a: Array) -> int:
    """The first dimension that is not of size 1."""
    for axis, size in enumerate(a.shape):
        if size != 1:
            return axis
    return 0


class Along:
    """An array seen as a matrix, with a column for each run of elements that is worked on.

    `options` may hold one or several dimensions, `"all"`, and any of the `flags`.
    """

    def __init__(
        self,
        caller: str,
        a: Array,
        options: Sequence[Value],
        flags: Collection[str] = (),
        *,
        invalid: str = "",
        empty_is_vector: bool = True,
    ) -> None:
        self.flags: Collection[str] = ()
        if options and (axes := self._read(caller, a, options, flags, invalid)):
            a = padded(a, builtins.min(axes[-1], a.ndim + 20) + 1)
        elif empty_is_vector and a.shape == (0, 0):
            a, axes = a.reshape(0, 1), [0]
        else:
            axes = [first_axis(a)]
        if "all" in self.flags:
            a, axes = a.reshape(-1, 1, order="F"), [0]
        self.axes = axes = [axis for axis in axes if axis < a.ndim] or [a.ndim - 1]
        self.shape = a.shape
        if a.ndim == 2 and len(axes) == 1:
            self._order, self.matrix = [axes[0], 1 - axes[0]], a.T if axes[0] else a
            return
        self._order = axes + [axis for axis in range(a.ndim) if axis not in axes]
        sizes = [a.shape[axis] for axis in self._order]
        shape = math.prod(sizes[: len(axes)]), math.prod(sizes[len(axes) :])
        self.matrix = a.transpose(self._order).reshape(shape, order="F")

    def _read(
        self, caller: str, a: Array, options: Sequence[Value], flags: Collection[str], invalid: str
    ) -> list[int]:
        if len(options) == 1 and type(options[0]) is int and options[0] > 0:
            return [options[0] - 1]
        self.flags = [option.lower() for option in options if isinstance(option, str)]
        # Built-in functions share their complaints; those of the library pass one as `invalid`.
        usage = f"Invalid call to {caller}."
        for flag in self.flags:
            if flag != "all" and flag not in flags:
                start = usage if invalid else f"{caller}: unrecognized optional argument '{flag}'."
                raise OctaveError(f"{start} {unknown_name_hint(flag, ['all', *flags])}")
        given = [x for x in options if x is not None and not isinstance(x, str)]
        if len(given) + ("all" in self.flags) > 1:
            start = usage if invalid or len(given) > 1 else f"{caller}:"
            raise OctaveError(f"{start} cannot set DIM or VECDIM with 'all' flag, or twice")
        dims = elements(reals(caller, given[0])) if given else []
        for dim in dims:
            which = "DIM" if len(dims) == 1 else "in VECDIM"
            if not (dim >= 1 and dim % 1 == 0):
                raise OctaveError(f"{caller}: {invalid or f'invalid dimension {which} = {dim:g}'}")
            if dims.count(dim) > 1:
                repeated = "VECDIM must contain non-repeating positive integers"
                raise OctaveError(
                    f"{caller}: {repeated if invalid else f'duplicate dimension {which} = {dim:g}'}"
                )
        return sorted(int(dim) - 1 for dim in dims)

    def fold(self, results: Array) -> Array:
        """One result for each column, in the array's own dimensions."""
        return self.unfold(results[np.newaxis], 1)

    def unfold(self, matrix: Array, length: int | None = None) -> Array:
        """A matrix with the same columns, which are now `length` long if that is given."""
        if len(self._order) == 2 and len(self.axes) == 1:
            return matrix.T if self.axes[0] else matrix
        sizes = [self.shape[axis] for axis in self._order]
        if length is not None:
            sizes[: len(self.axes)] = [length] + [1] * (len(self.axes) - 1)
        return matrix.reshape(sizes, order="F").transpose(np.argsort(self._order))

    def without_nan(self, neutral: float) -> Array:
        """The matrix, with NaN replaced if it is to be omitted."""
        is_omitted = "omitnan" in self.flags and self.matrix.dtype.kind in "fc"
        return np.where(np.isnan(self.matrix), neutral, self.matrix) if is_omitted else self.matrix


def _stepwise(name: str, step: np.ufunc, matrix: Array) -> Array:
    """Running results of integers, which saturate at each step."""
    symbol = "+" if step is np.add else ".*"
    running = step.accumulate(matrix, 0, DOUBLE)
    limits = np.iinfo(matrix.dtype)
    if not (
        (running < builtins.max(limits.min, -(2**53))) | (running > builtins.min(limits.max, 2**53))
    ).any():
        return cast(running, matrix.dtype)
    out = matrix.copy()
    for k in range(1, len(out)):
        out[k] = arithmetic(symbol, name, step, out[k - 1], out[k])
    return out


def _product(matrix: Array) -> Array:
    return (
        np.multiply.accumulate(matrix)[-1]
        if len(matrix)
        else np.ones(matrix.shape[1], matrix.dtype)
    )


def _total(name: str, step: np.ufunc, neutral: int, summary: str) -> Callable[..., Value]:
    def body(x: Value, *options: Value) -> Value:
        if (a := array(x)).dtype.kind == "O":
            raise OctaveError(f"{name}: wrong type argument '{type_name(a)}'")
        along = Along(name, a, options, (*NAN_FLAGS, "native", "double", "default", "extra"))
        matrix, flags = along.without_nan(neutral), along.flags
        if matrix.dtype.kind == "b" and name != "prod" and "native" not in flags:
            return along.fold(np.count_nonzero(matrix, axis=0).astype(DOUBLE))
        if "native" in flags and a.dtype.kind == "b":
            return along.fold((np.logical_and if name == "prod" else np.logical_or).reduce(matrix))
        if "native" in flags and a.dtype.kind in "iu":
            first = np.full((1, matrix.shape[1]), neutral, a.dtype)
            matrix = (
                array(arithmetic(".*", name, np.multiply, matrix, matrix))
                if name == "sumsq"
                else matrix
            )
            return along.fold(_stepwise(name, step, np.vstack([first, matrix]).view(a.dtype))[-1])
        matrix = floats(name, matrix)
        if "double" in flags or "extra" in flags:
            matrix = cast(matrix, DOUBLE)
        if name == "sumsq" and matrix.dtype.kind == "f":
            return along.fold(column_squares(matrix))
        if name == "sumsq":
            matrix = matrix.real**2 + matrix.imag**2
        if "extra" in flags and a.dtype.char == "d":
            return along.fold(compensated_sum(matrix))
        return along.fold(_product(matrix) if name == "prod" else ordered_sum(matrix))

    return row(name, body, summary)


sum = _total("sum", np.add, 0, "The sum, added from first to last.")
sumsq = _total("sumsq", np.add, 0, "The sum of squares.")
prod = _total("prod", np.multiply, 1, "The product.")


def _running(name: str, step: np.ufunc, neutral: int, summary: str) -> Callable[..., Value]:
    def body(x: Value, *options: Value) -> Value:
        flags = (*NAN_FLAGS, "forward", "reverse")
        along = Along(name, numbers(name, x), options, flags, empty_is_vector=False)
        if len(along.axes) > 1:
            raise OctaveError(f"{name}: give one dimension, or 'all'")
        order = slice(None, None, -1 if "reverse" in along.flags else 1)
        matrix = along.without_nan(neutral)[order]
        if matrix.dtype.kind in "iu":
            return along.unfold(_stepwise(name, step, matrix)[order])
        return along.unfold(step.accumulate(floats(name, matrix))[order])

    return row(name, body, summary)


cumsum = _running("cumsum", np.add, 0, "Running sums.")
cumprod = _running("cumprod", np.multiply, 1, "Running products.")


def _quantifier(name: str, combine: np.ufunc, summary: str) -> Callable[..., Value]:
    def body(x: Value, *options: Value) -> Value:
        a = array(x)
        if a.dtype is not LOGICAL:
            a = numbers(name, a)
            a = (
                np.abs(a) > 0 if name == "any" and a.dtype.kind in "fc" else a != 0
            )  # NaN is neither
        along = Along(name, a, options)
        return along.fold(combine.reduce(along.matrix))

    return row(name, body, summary)


any = _quantifier("any", np.logical_or, "Whether any element is not zero.")
all = _quantifier("all", np.logical_and, "Whether no element is zero.")


def _extreme_places(matrix: Array, name: str, omit_nan: bool) -> Array:
    keys = sort_keys(name, matrix)
    if omit_nan:
        keys = keys == (np.fmax if name == "max" else np.fmin).reduce(keys)
        if keys.flags.c_contiguous and keys.shape[1] > 64:  # where `argmax` would transpose them
            rows, columns = np.divmod(np.flatnonzero(keys), keys.shape[1])
            first = np.full(keys.shape[1], len(keys))
            np.minimum.at(first, columns, rows)
            return first % len(keys)
    places: Array = keys.argmax(0) if omit_nan or name == "max" else keys.argmin(0)
    return places


def _of_pair(name: str, x: Value, y: Value, omit_nan: bool) -> Value:
    beats = np.greater if name == "max" else np.less

    def choose(a: Array, b: Array) -> Array:
        if a.dtype.kind != "c" and b.dtype.kind != "c" and omit_nan:
            out: Array = (np.fmax if name == "max" else np.fmin)(a, b)
            if a.all() or b.all():  # or else 0 may have met -0, where the first one wins
                return out
            if b.size == 1 and not np.signbit(b).any() and not (np.signbit(a) & (a == 0)).any():
                return out
        keys = sort_keys(name, np.array(np.broadcast_arrays(a, b)))
        wins = beats(keys[1], keys[0]) | np.isnan(a if omit_nan else b)
        return np.where(wins, b, a)

    a, b = array(x), array(y)
    if a.dtype.kind == "O" or b.dtype.kind == "O":
        raise OctaveError(f"{name}: cannot compute {name} ({type_name(a)}, {type_name(b)})")
    if a.dtype == b.dtype == LOGICAL:
        return (np.logical_or if name == "max" else np.logical_and)(*aligned(name, a, b))
    a, b = numbers(name, a), numbers(name, b)
    if (dtype := common_class((a, b))).kind in "iu":
        if {a.dtype.kind, b.dtype.kind} == {"i", "u"}:
            raise OctaveError(f"{name}: cannot compute {name} ({type_name(a)}, {type_name(b)})")
        if a.dtype.kind == b.dtype.kind and b.itemsize > a.itemsize:
            dtype = b.dtype
        a, b = cast(a, dtype), cast(b, dtype)
    return arithmetic(name, name, choose, a, b)


def _extreme(name: str, x: Value, y: Value, options: Sequence[Value], nargout: int) -> Value:
    if y is not None and (
        not options or (array(y).shape != (0, 0) and isinstance(options[0], str))
    ):
        if nargout > 1:
            raise OctaveError(f"{name}: 2 output arguments are not supported for two input arrays")

        return _of_pair(
            name,
            x,
            y,
            "includenan" not in Along(name, array(0), options, NAN_FLAGS).flags
            if options
            else True,
        )
    if y is not None and array(y).size:
        raise OctaveError(f"{name}: with a dimension, the second argument must be empty")
    a = array(x)
    a = a if a.dtype is LOGICAL else numbers(name, a)
    flags = (*NAN_FLAGS, "linear")
    along = Along(name, a, options, flags, empty_is_vector=False)
    matrix = along.matrix
    if not len(matrix):
        return along.unfold(matrix), along.unfold(np.empty(matrix.shape))
    if nargout < 2 and matrix.dtype.kind == "f" and "includenan" not in along.flags:
        found = (np.fmax if name == "max" else np.fmin).reduce(matrix)
        if np.count_nonzero(found) == len(found):  # or else the sign of a zero is in doubt
            return along.fold(found)
    places = _extreme_places(matrix, name, "includenan" not in along.flags)
    picked = places, np.arange(len(places))
    if "linear" in along.flags:
        places = Along(name, np.arange(a.size).reshape(a.shape, order="F"), options, flags).matrix[
            picked
        ]
    return along.fold(matrix[picked]), along.fold(places + 1)


@function(2)
def max(x: Value, y: Value = None, *options: Value, nargout: int = 1) -> Value:
    """The largest elements and where they first stand, or the larger of each pair. Skips NaN."""
    return _extreme("max", x, y, options, nargout)


@function(2)
def min(x: Value, y: Value = None, *options: Value, nargout: int = 1) -> Value:
    """The smallest elements and where they first stand, or the smaller of each pair. Skips NaN."""
    return _extreme("min", x, y, options, nargout)


def _running_extreme(name: str, choose: np.ufunc, x: Value, options: Sequence[Value]) -> Value:
    a = array(x)
    along = Along(
        name, a if a.dtype is LOGICAL else numbers(name, a), options, empty_is_vector=False
    )
    matrix = along.matrix
    if matrix.dtype.kind == "c" or len(along.axes) > 1:
        raise OctaveError(f"{name}: takes real numbers and one dimension")
    best = choose.accumulate(matrix)
    is_new = np.ones(matrix.shape, bool)
    is_new[1:] = (best[1:] != best[:-1]) & (best[1:] == best[1:])
    places = np.maximum.accumulate(is_new * np.arange(len(matrix))[:, None])
    return along.unfold(np.take_along_axis(matrix, places, 0)), along.unfold(places + 1)


@function(2)
def cummax(x: Value, *options: Value, nargout: int = 1) -> Value:
    """The largest so far, and where it stands."""
    return _running_extreme("cummax", np.fmax, x, options)


@function(2)
def cummin(x: Value, *options: Value, nargout: int = 1) -> Value:
    """The smallest so far, and where it stands."""
    return _running_extreme("cummin", np.fmin, x, options)


@function()
def diff(x: Value, k: Value = None, dim: Value = None) -> Value:
    """Differences of neighbours, taken `k` times."""
    if (a := array(x)).dtype.kind in "OS":
        raise OctaveError("diff: X must be numeric or logical")
    if array(k).size > 1 or (order := whole("diff", k) if array(k).size else 1) < 0:
        raise OctaveError("diff: order K must be non-negative, and a scalar or empty")
    axis = first_axis(a) if dim is None else whole("diff", dim) - 1
    if not 0 <= axis < a.ndim:
        raise OctaveError("diff: DIM must be a valid dimension")
    for _ in range(builtins.min(order, builtins.sum(a.shape))):
        if dim is None and a.size == 1:
            return np.empty((0, 0), a.dtype)
        axis = first_axis(a) if dim is None else axis
        before = (slice(None),) * axis
        later, earlier = a[(*before, slice(1, None))], a[(*before, slice(-1))]
        a = padded(array(minus(later, earlier)), a.ndim)
    return numbers("diff", a)


@function()
def dot(x: Value, y: Value, dim: Value = None) -> Value:
    """The sum of the products of two vectors, or of two arrays along a dimension."""
    a, b = array(x), array(y)
    if a.dtype.kind in "OSb" or b.dtype.kind in "OSb":
        raise OctaveError("dot: X and Y must be numeric")
    if a.shape != b.shape and dim is None and is_vector(a) and is_vector(b):
        a, b = a.reshape(-1, 1), b.reshape(-1, 1)
    if a.shape != b.shape:
        raise OctaveError("dot: sizes of X and Y must match")
    products = arithmetic(".*", "dot", np.multiply, a.conj() if a.dtype.kind == "c" else a, b)
    return sum(products, first_axis(a) + 1 if dim is None else dim)


def _trapezoids(x: Value, y: Value, dim: Value) -> tuple[Along, Value, Array]:
    """The layout, and a factor and terms whose product is the area of each trapezoid."""
    if y is not None and dim is None and array(y).size == 1 < array(x).size:
        y, dim = None, y
    invalid = "DIM must be an integer and a valid dimension"
    along = Along(
        "trapz",
        floats("trapz", x if y is None else y),
        [dim],
        invalid=invalid,
        empty_is_vector=False,
    )
    heights, points = along.matrix[1:] + along.matrix[:-1], floats("trapz", 1 if y is None else x)
    if points.size == 1:
        return along, points.item() * 0.5, heights
    if is_vector(points) and points.size != len(along.matrix):
        raise OctaveError("trapz: length of X and length of Y along DIM must match")
    if not is_vector(points) and points.shape != array(y).shape:
        raise OctaveError("trapz: X and Y must have same shape")
    points = points.reshape(-1, 1) if is_vector(points) else Along("trapz", points, [dim]).matrix
    return along, 0.5, np.diff(points, axis=0) * heights


@function()
def trapz(x: Value, y: Value = None, dim: Value = None) -> Value:
    """The integral by the trapezoid rule, of `x` alone or of `y` over `x`."""
    along, factor, terms = _trapezoids(x, y, dim)
    return along.fold(factor * ordered_sum(terms))


@function()
def cumtrapz(x: Value, y: Value = None, dim: Value = None) -> Value:
    """`trapz` up to each point."""
    along, factor, terms = _trapezoids(x, y, dim)
    return along.unfold(np.vstack([np.zeros_like(along.matrix[:1]), factor * terms.cumsum(0)]))


def sort_keys(caller: str, a: Array) -> Array:
    """Real numbers that are in the order of the elements, and equal where those are."""
    if a.dtype.kind == "c":
        pairs = np.abs(a) + 1j * np.where(np.angle(a) == -np.pi, np.pi, np.angle(a))
        ranks = np.unique(pairs.ravel(), return_inverse=True)[1].reshape(a.shape)
        return np.where(np.isnan(a), np.nan, ranks)
    if a.dtype.kind != "O":
        return a.view(np.uint8) if a.dtype.kind in "Sb" else a
    if not is_cellstr(a):
        if is_cell(a):
            raise OctaveError(f"{caller}: only cell arrays of character strings may be sorted")
        raise OctaveError(f"{caller}: wrong type argument '{type_name(a)}'")
    words = elements(texts(caller, a))
    rank = {word: k for k, word in enumerate(sorted(set(words)))}
    return np.array([rank[word] for word in words], np.intp).reshape(a.shape, order="F")


def in_order(matrix: Array) -> Array:
    """Each column sorted. 0 and -0 are equal, but keep their order."""
    ordered = np.sort(matrix, 0)
    if matrix.dtype.kind == "f" and (is_zero := matrix == 0).any():
        ordered.T[ordered.T == 0] = matrix.T[is_zero.T]
    return ordered


def stable_order(keys: Array, descending: bool = False) -> Array:
    """The order of each column, with ties as they stand and NaN as the largest."""
    if descending:
        return len(keys) - 1 - stable_order(keys[::-1])[::-1]
    if len(keys) > 64 and keys.itemsize > 2:  # the unstable sort is far quicker, if nothing ties
        order = np.argsort(keys, 0)
        ordered = np.take_along_axis(keys, order, 0)
        if (ordered[1:] > ordered[:-1]).all():
            return order
    return np.argsort(keys, 0, kind="stable")


@function(2)
def sort(x: Value, *options: Value, nargout: int = 1) -> Value:
    """The elements in order, and where each came from. Ties keep their order."""
    modes = [option.lower() for option in options if isinstance(option, str)]
    if len(modes) > 1:
        raise OctaveError("sort: DIM must be a valid dimension")
    if modes not in ([], ["ascend"], ["descend"]):
        raise OctaveError('sort: MODE must be either "ascend" or "descend"')
    a, invalid = array(x), "DIM must be a positive scalar integer"
    along = Along("sort", a, options, modes, invalid=invalid, empty_is_vector=False)
    if len(along.axes) > 1:
        raise OctaveError(f"sort: {invalid}")
    matrix, descending = along.matrix, modes == ["descend"]
    if nargout < 2 and a.dtype.kind == "f":
        return along.unfold(in_order(matrix[::-1])[::-1] if descending else in_order(matrix))
    order = stable_order(sort_keys("sort", matrix), descending)
    return along.unfold(matrix[order, np.arange(matrix.shape[1])]), along.unfold(order + 1)


@function(2)
def sortrows(x: Value, columns: Value = None, way: Value = "ascend", *, nargout: int = 1) -> Value:
    """The rows in order of the given columns; a negative one descends, or with `"descend"` all."""
    columns, way = (None, columns) if isinstance(columns, str) else (columns, way)
    if text("sortrows", way) not in ("ascend", "descend"):
        raise OctaveError('sortrows: the direction must be "ascend" or "descend"')
    if (a := array(x)).ndim > 2:
        raise OctaveError("sortrows: A must be a 2-D matrix")
    chosen = range(1, a.shape[1] + 1) if columns is None else elements(reals("sortrows", columns))
    if not builtins.all(1 <= abs(k) <= a.shape[1] and k % 1 == 0 for k in chosen):
        raise OctaveError("sortrows: all elements of C must be in the range [1, columns (A)]")
    order = np.arange(len(a))
    for k in reversed(chosen if way == "ascend" else [-abs(k) for k in chosen]):
        order = order[stable_order(sort_keys("sortrows", a[order, abs(int(k)) - 1]), k < 0)]
    return a[order], order[:, None] + 1


@function()
def issorted(x: Value) -> Value:
    """Whether a vector ascends."""
    if (a := array(x)).size and not is_vector(a):
        raise OctaveError("issorted: needs a vector")
    return np.bool_(
        np.array_equal(stable_order(sort_keys("issorted", a).ravel()), np.arange(a.size))
    )


@function()
def lookup(table: Value, y: Value) -> Value:
    """How many of a table's ascending or descending numbers each element has reached."""
    marks, a = reals("lookup", table).ravel(), reals("lookup", y)
    sign = -1 if len(marks) and marks[0] > marks[-1] else 1
    return np.searchsorted(sign * marks, sign * a, "right")
