"""Making arrays, asking about them, converting them and rearranging them."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat._octave.values import is_table
from octcompat.core.indexing import offsets, out_of_bound
from octcompat.core.operators import power, vertcat
from octcompat.core.reductions import Along, first_axis
from octcompat.core.registry import ANY_NUMBER, function, row
from octcompat.core.values import (
    CELL,
    CLASSES,
    DOUBLE,
    LOGICAL,
    Array,
    Cell,
    Class,
    Shape,
    Value,
    array,
    cast,
    check_dimensions,
    check_room,
    class_name,
    common_class,
    elements,
    field_names,
    filled,
    floats,
    folded,
    is_cell,
    is_cellstr,
    is_struct,
    is_vector,
    number,
    numbers,
    padded,
    read_size,
    reals,
    size_text,
    text,
    texts,
    type_name,
    whole,
    wholes,
)
from octcompat.io import StructArray

pi = np.float64(math.pi)
e = np.float64(math.e)


def _class_named(caller: str, name: Value) -> Class:
    if (dtype := CLASSES.get(text(caller, name))) is None:
        raise OctaveError(f"{caller}: invalid class name '{name}'")
    return dtype


def _size_and_class(caller: str, args: Sequence[Value], dtype: Class) -> tuple[Shape, Class]:
    if len(args) > 1 and isinstance(args[-2], str) and args[-2] == "like":
        args, like = args[:-2], array(args[-1])
        dtype = LOGICAL if like.dtype == LOGICAL else numbers(caller, like).real.dtype
    elif args and isinstance(args[-1], str):
        args, dtype = args[:-1], _class_named(caller, args[-1])
    return read_size(caller, args), dtype


def _constant(name: str, fill: Value, dtype: Class = DOUBLE) -> Callable[..., Value]:
    def body(*sizes: Value) -> Value:
        shape, wanted = _size_and_class(name, sizes, dtype)
        if fill == 0:
            return np.zeros(shape, wanted, "F")
        if wanted.kind != "f" and fill != 1:
            raise OctaveError(f"{name}: invalid class name '{sizes[-1]}'")
        made = np.empty(shape, wanted, "F")
        made.fill(fill if not isinstance(fill, str) else getattr(np.finfo(wanted), fill))
        return made

    return row(name, body, f"An array of a given size and class, all {name.removesuffix('s')}.")


zeros = _constant("zeros", 0)
ones = _constant("ones", 1)
true = _constant("true", 1, LOGICAL)
false = _constant("false", 0, LOGICAL)
Inf = _constant("Inf", math.inf)
inf = _constant("inf", math.inf)
NaN = _constant("NaN", math.nan)
nan = _constant("nan", math.nan)
realmax = _constant("realmax", "max")
realmin = _constant("realmin", "tiny")
_eps = _constant("eps", "eps")
cell = row(
    "cell",
    lambda *sizes: filled(read_size("cell", sizes or (0,)), CELL),
    "A cell of empty matrices.",
)


@function()
def eps(*args: Value) -> Value:
    """The gap from 1, or from each element, to the next larger number."""
    if len(args) != 1 or isinstance(args[0], str):
        return _eps(*args)
    if (a := array(args[0])).dtype.kind != "f":
        raise OctaveError("eps: X must be of a floating point type")
    return np.spacing(np.minimum(np.abs(a), np.finfo(a.dtype).max / 1.5)) + (a - a)


def _limit(
    name: str, default: str, kinds: str, find: Callable[[Class], Value]
) -> Callable[..., Value]:
    def body(kind: Value = default) -> Value:
        dtype = CLASSES.get(kind, CELL) if isinstance(kind, str) else array(kind).dtype
        if dtype.kind not in kinds:
            raise OctaveError(
                f"{name}: not defined for class '{kind if isinstance(kind, str) else class_(kind)}'"
            )
        return np.array(find(dtype), dtype)

    return row(name, body, f"The limit of the whole numbers of a class, by default {default}.")


intmax = _limit("intmax", "int32", "iu", lambda dtype: np.iinfo(dtype).max)
intmin = _limit("intmin", "int32", "iu", lambda dtype: np.iinfo(dtype).min)
flintmax = _limit("flintmax", "double", "f", lambda dtype: 2 / np.finfo(dtype).eps)


@function()
def eye(*sizes: Value) -> Value:
    """The identity matrix."""
    shape, dtype = _size_and_class("eye", sizes, DOUBLE)
    if len(shape) > 2:
        raise OctaveError("Invalid call to eye. It makes only matrices.")
    return np.eye(*shape, dtype=dtype)


@function()
def linspace(start: Value, stop: Value, n: Value = 100) -> Value:
    """`n` evenly spaced points, stepping inwards from both ends. Vectors give a row each."""
    if array(n).size != 1 or math.isnan(count := number("linspace", n)):
        raise OctaveError(
            f"linspace: N must {'be a scalar' if array(n).size != 1 else 'not be NaN'}"
        )
    ends = floats("linspace", start), floats("linspace", stop)
    if not all(map(is_vector, ends)):
        raise OctaveError("linspace: START, END must be scalars or vectors")
    low, high = (cast(a, common_class(ends)).reshape(-1, 1) for a in ends)
    if len(low) != len(high) and 1 not in (len(low), len(high)):
        raise OctaveError("linspace: vectors must be of equal length")
    check_room("linspace", shape := (max(len(low), len(high)), int(min(max(count, 0), 2**62))))
    out, half = np.empty(shape, low.dtype), shape[1] // 2
    if half:
        step = np.where(low == high, 0, (high - low) / (shape[1] - 1))
        step[np.isinf(step)] = np.nan
        steps = np.arange(half, dtype=low.real.dtype) * step
        steps[:, 0] = 0
        np.add(low, steps, out=out[:, :half])
        np.subtract(high, steps, out=out[:, : -half - 1 : -1])
        if shape[1] % 2:
            out[:, half : half + 1] = np.where(low == -high, 0, (low + high) / 2 + 0 * step)
        out[:, :1] = low
    out[:, -1:] = high
    return out


@function()
def logspace(start: Value, stop: Value, n: Value = 50) -> Value:
    """`n` points from 10 ^ `start` to 10 ^ `stop`, or to pi if `stop` is pi."""
    if any(array(x).size != 1 for x in (start, stop, n)):
        raise OctaveError("logspace: arguments A, B, and N must be scalars")
    return power(10, linspace(start, math.log10(pi) if array(stop).item() == pi else stop, n))


def _grids(caller: str, vectors: Sequence[Value], nargout: int) -> list[Array]:
    arrays = [array(x) for x in vectors] * (max(nargout, 2) if len(vectors) == 1 else 1)
    if not all(map(is_vector, arrays)):
        raise OctaveError(
            f"{caller}: {'X and Y' if caller == 'meshgrid' else 'arguments'} must be vectors"
        )
    check_room(caller, tuple(a.size for a in arrays))
    return list(np.meshgrid(*arrays, indexing="xy" if caller == "meshgrid" else "ij"))


@function(3)
def meshgrid(x: Value, *more: Value, nargout: int = 1) -> Value:
    """Grids in which `x` runs along the rows and `y` down the columns."""
    return tuple(_grids("meshgrid", (x, *more), nargout))


@function(ANY_NUMBER)
def ndgrid(x: Value, *more: Value, nargout: int = 1) -> Value:
    """Grids in which each vector runs along its own dimension."""
    return (
        array(x).reshape(-1, 1)
        if not more and nargout < 2
        else tuple(_grids("ndgrid", (x, *more), nargout))
    )


def _size(x: Value) -> Shape:
    """The size, without converting a matrix, a cell, a struct array or a table."""
    if type(x) is Cell and x:
        return 1, len(x)
    is_sized = x.ndim == 2 if type(x) is np.ndarray else type(x) is StructArray or is_table(x)
    return tuple(x.shape) if is_sized else array(x).shape


@function(ANY_NUMBER)
def size(x: Value, *dims: Value, nargout: int = 1) -> Value:
    """The size as a row, or along some dimensions, or as several outputs."""
    shape = _size(x)
    if dims:
        wanted = [k for dim in dims for k in wholes("size", dim)]
        if wanted and min(wanted) < 1:
            raise OctaveError(f"size: requested dimension DIM (= {min(wanted)}) out of range")
        shape = tuple([shape[k - 1] if k <= len(shape) else 1 for k in wanted])
        if nargout not in (0, 1, len(shape)):
            raise OctaveError("size: nargout > 1 but does not match number of requested dimensions")
        if nargout > 1 or len(shape) == 1:
            return shape
    if nargout < 2:
        return np.array(shape, np.int64)
    return folded(shape, nargout)


def _of_size(name: str, find: Callable[[Shape], Value], summary: str) -> Callable[[Value], Value]:
    return row(name, lambda x: find(_size(x)), summary)


def _is(name: str, test: Callable[[Array], object], what: str) -> Callable[[Value], Value]:
    return row(name, lambda x: np.True_ if test(array(x)) else np.False_, f"Whether `x` is {what}.")


numel = _of_size("numel", math.prod, "The number of elements.")
ndims = _of_size("ndims", len, "The number of dimensions.")
rows = _of_size("rows", lambda shape: shape[0], "The number of rows.")
columns = _of_size("columns", lambda shape: shape[1], "The number of columns.")
length = _of_size(
    "length", lambda shape: min(shape) and max(shape), "The longest side; 0 if empty."
)
isempty = _of_size("isempty", lambda shape: np.bool_(0 in shape), "Whether `x` has no elements.")
isscalar = _is("isscalar", lambda a: a.size == 1, "1 x 1")
isvector = _is("isvector", is_vector, "1 x n or n x 1")
isrow = _is("isrow", lambda a: a.ndim == 2 and len(a) == 1, "1 x n")
iscolumn = _is("iscolumn", lambda a: a.shape[1:] == (1,), "n x 1")
ismatrix = _is("ismatrix", lambda a: a.ndim == 2, "of two dimensions")
issquare = _is("issquare", lambda a: a.shape == (len(a),) * 2, "n x n")
isnumeric = _is("isnumeric", lambda a: a.dtype.kind in "fciu", "made of numbers")
isfloat = _is("isfloat", lambda a: a.dtype.kind in "fc", "double or single")
isinteger = _is("isinteger", lambda a: a.dtype.kind in "iu", "of an integer class")
isreal = _is("isreal", lambda a: a.dtype.kind in "fiubS", "real, logical or text")
iscomplex = _is("iscomplex", lambda a: a.dtype.kind == "c", "complex")
islogical = _is("islogical", lambda a: a.dtype.kind == "b", "logical")
isbool = _is("isbool", lambda a: a.dtype.kind == "b", "logical")
ischar = _is("ischar", lambda a: a.dtype.kind == "S", "text")
iscell = _is("iscell", is_cell, "a cell")
iscellstr = _is("iscellstr", is_cellstr, "a cell of text")
isstruct = _is("isstruct", is_struct, "a struct or struct array")
issparse = _is("issparse", lambda a: False, "sparse, which here nothing is")
is_function_handle = _is(
    "is_function_handle", lambda a: class_name(a) == "function_handle", "a function"
)
class_ = row("class_", lambda x: class_name(array(x)), "Octave's name for the class of `x`.")
size_equal = row(
    "size_equal", lambda *xs: np.bool_(len(set(map(_size, xs))) < 2), "Whether all have one size."
)


@function()
def isa(x: Value, kind: Value) -> Value:
    """Whether `x` is of a class, or is `"numeric"`, `"float"` or `"integer"`."""
    a, names = array(x), texts("isa", kind)
    groups = {"numeric": "fciu", "float": "fc", "integer": "iu"}
    found = [
        name == class_name(a) or a.dtype.kind in groups.get(name, "") for name in elements(names)
    ]
    return np.array(found, bool).reshape(names.shape, order="F")


def _converter(name: str) -> Callable[[Value], Value]:
    def body(x: Value) -> Value:
        if (a := array(x)).dtype.kind == "O" or (name == "logical" and a.dtype.kind == "S"):
            if name == "logical":
                raise OctaveError(f"logical: wrong type argument '{type_name(a)}'")
            raise OctaveError(f"invalid conversion from {type_name(a)} to {name}")
        return cast(a, CLASSES[name])

    return row(name, body, f"`x` as {name}{', rounded and saturated' * ('int' in name)}.")


double = _converter("double")
single = _converter("single")
logical = _converter("logical")
int8 = _converter("int8")
int16 = _converter("int16")
int32 = _converter("int32")
int64 = _converter("int64")
uint8 = _converter("uint8")
uint16 = _converter("uint16")
uint32 = _converter("uint32")
uint64 = _converter("uint64")
full = row("full", lambda x: array(x), "`x` itself, since arrays here are never sparse.")


def _same(x: Value, y: Value, *, nan_too: bool) -> bool:
    a, b = array(x), array(y)
    if a.shape != b.shape or (a.dtype.kind == "O") != (b.dtype.kind == "O"):
        return False
    if a.dtype.kind != "O":
        a, b = numbers("isequal", a), numbers("isequal", b)
        if (dtype := common_class((a, b))).char == "f":
            a, b = cast(a, dtype), cast(b, dtype)
        return bool(np.array_equal(a, b, equal_nan=nan_too))
    if class_name(a) != class_name(b) or (is_struct(a) and {*field_names(a)} != {*field_names(b)}):
        return False
    pairs = list(zip(elements(a), elements(b), strict=True))
    if is_struct(a):
        pairs = [(vars(p)[name], vars(q)[name]) for p, q in pairs for name in field_names(a)]
    elif not is_cell(a):
        return x is y
    return all(_same(p, q, nan_too=nan_too) for p, q in pairs)


def _equality(name: str, nan_too: bool) -> Callable[..., Value]:
    def body(x: Value, y: Value, *more: Value) -> Value:
        return np.bool_(all(_same(x, other, nan_too=nan_too) for other in (y, *more)))

    return row(
        name, body, f"Whether all have the same size and values{', NaN included' * nan_too}."
    )


isequal = _equality("isequal", False)
isequaln = _equality("isequaln", True)
nnz = row("nnz", lambda x: int(np.count_nonzero(_truths("nnz", x))), "How many are not zero.")


def _truths(caller: str, x: Value) -> Array:
    a = array(x)
    return a if a.dtype is LOGICAL else numbers(caller, a) != 0


@function(3)
def find(x: Value, n: Value = None, direction: Value = "first", *, nargout: int = 1) -> Value:
    """Where the elements that are not zero stand; or their rows, columns and values."""
    a = array(x)
    places = _truths("find", a).ravel("F").nonzero()[0]
    if n is not None:
        if (most := number("find", n)) < 1 or most != np.floor(most):
            raise OctaveError("find: N must be an integer")
        most = min(most, a.size + 1)
        if text("find", direction) not in ("first", "last"):
            raise OctaveError('find: DIRECTION must be "first" or "last"')
        places = places[: int(most)] if direction == "first" else places[-int(most) :]
    shape: Shape = (1, -1) if len(a) == 1 and a.ndim == 2 else (-1, 1)
    if not len(places) and (a.size == 1 or a.shape == (0, 0)):
        shape = (0, 0)
    if nargout < 2:
        places += 1
        return places.reshape(shape)
    across, down = np.divmod(places, len(a) or 1)
    return tuple(z.reshape(shape) for z in (down + 1, across + 1, a.ravel("F")[places]))


@function()
def reshape(x: Value, first: Value, *more: Value) -> Value:
    """The same elements, column by column, in another size. One side may be None."""
    a = array(x)
    if not more and len(sizes := wholes("reshape", first)) < 2:
        raise OctaveError("reshape: SIZE must have 2 or more dimensions")
    if more:
        given = [
            n if type(n) is int else whole("reshape", n) if array(n).size else None
            for n in (first, *more)
        ]
        known = math.prod([n for n in given if n is not None])
        if given.count(None) > 1:
            raise OctaveError("reshape: only a single dimension can be unknown")
        if None in given and known > 0 and a.size % known:
            raise OctaveError(
                f"reshape: SIZE is not divisible by the product of known dimensions (= {known})"
            )
        sizes = [(known and a.size // known) if n is None else n for n in given]
    if min(sizes) < 0:
        raise OctaveError("reshape: SIZE must be non-negative")
    if math.prod(sizes) != a.size:
        raise OctaveError(
            f"reshape: can't reshape {size_text(a.shape)} array to {size_text(tuple(sizes))} array"
        )
    return a.reshape(sizes, order="F")


@function()
def repmat(x: Value, first: Value, *more: Value) -> Value:
    """Copies of `x` side by side."""
    if not all(type(part) is int or is_vector(array(part)) for part in (first, *more)):
        raise OctaveError("repmat: the counts must be scalars or vectors")
    counts = [n for part in (first, *more) for n in wholes("repmat", part)]
    a = padded(array(x), len(counts))
    counts = [max(n, 0) for n in counts * (2 if len(counts) == 1 else 1)] + [1] * a.ndim
    pairs = list(zip(a.shape, counts, strict=False))
    check_room("repmat", shape := tuple([size * count for size, count in pairs]))
    out = np.empty([n for pair in pairs for n in pair], a.dtype, "F")
    out[...] = a[(slice(None), None) * a.ndim]
    return out.reshape(shape, order="F")


@function()
def repelem(x: Value, first: Value, *more: Value) -> Value:
    """Each element, or each row and column, repeated."""
    a = padded(array(x), 1 + len(more))
    if not more and not is_vector(a):
        raise OctaveError("repelem: when called with only two inputs, X must be a vector")
    for axis, counts in enumerate((first, *more), 0 if more else int(len(a) == 1)):
        if (
            len(counts := wholes("repelem", counts)) not in (1, a.shape[axis])
            or min(counts, default=0) < 0
        ):
            raise OctaveError(
                "repelem: R must be a non-negative scalar, or one for each element of X"
            )
        total = sum(counts) * (a.shape[axis] if len(counts) == 1 else 1)
        check_room("repelem", (*a.shape[:axis], total, *a.shape[axis + 1 :]))
        a = a.repeat(counts, axis)
    return a


def _order(caller: str, a: Array, order: Value) -> list[int]:
    axes = [k - 1 for k in wholes(caller, order)]
    if len(axes) < a.ndim or sorted(axes) != list(range(len(axes))):
        raise OctaveError(f"{caller}: PERM is not a valid permutation vector")
    return axes


@function()
def permute(x: Value, order: Value) -> Value:
    """`x` with its dimensions in another order."""
    axes = _order("permute", array(x), order)
    return padded(array(x), len(axes)).transpose(axes)


@function()
def ipermute(x: Value, order: Value) -> Value:
    """The inverse of `permute`."""
    return permute(x, np.argsort(_order("ipermute", array(x), order)) + 1)


@function()
def squeeze(x: Value) -> Value:
    """An array of more than two dimensions without those of size 1."""
    a = array(x)
    return a if a.ndim == 2 else padded(a.squeeze(), 2)


@function()
def flip(x: Value, dim: Value = None) -> Value:
    """`x` in reverse order along a dimension."""
    a = array(x)
    if (axis := first_axis(a) if dim is None else whole("flip", dim) - 1) < 0:
        raise OctaveError("flip: DIM must be a positive integer")
    return a[(slice(None),) * axis + (slice(None, None, -1),)] if axis < a.ndim else a


fliplr = row("fliplr", lambda x: array(x)[:, ::-1], "The columns in reverse order.")
flipud = row("flipud", lambda x: array(x)[::-1], "The rows in reverse order.")
rot90 = row("rot90", lambda x, k=1: np.rot90(array(x), whole("rot90", k)), "`k` turns to the left.")


@function()
def circshift(x: Value, n: Value, dim: Value = None) -> Value:
    """`x` rotated by `n` places along a dimension, or by a number for each dimension."""
    a, shifts = array(x), elements(reals("circshift", n))
    if dim is not None and len(shifts) != 1:
        raise OctaveError("circshift: N must be a scalar when DIM is also specified")
    if len(shifts) == 1:
        axis = first_axis(a) if dim is None else whole("circshift", dim) - 1
        check_dimensions(axis + 1)
        shifts = [0] * axis + shifts
    if a.size and len(shifts) > a.ndim:
        raise OctaveError(
            "circshift: N must be a vector, no longer than the number of dimensions in X"
        )
    if any(k % 1 for k in shifts):
        raise OctaveError("circshift: all values of N must be integers")
    return np.roll(a, [int(k) for k in shifts], tuple(range(len(shifts)))) if a.size else a


@function()
def diag(x: Value, k: Value = 0) -> Value:
    """A matrix with a vector on its `k`th diagonal, or that diagonal of a matrix."""
    if (a := array(x)).ndim > 2:
        raise OctaveError("Matrix must be 2-dimensional")
    offset = whole("diag", k)
    if not is_vector(a):
        return a if a.shape == (0, 0) else a.diagonal(offset)[:, None].copy()
    out, steps = filled((a.size + abs(offset),) * 2, a.dtype), np.arange(a.size)
    out[steps + max(-offset, 0), steps + max(offset, 0)] = a.ravel()
    return out


def _triangle(name: str, summary: str) -> Callable[..., Value]:
    def body(x: Value, k: Value = 0) -> Value:
        if (a := array(x)).ndim > 2:
            raise OctaveError(f"{name}: need a 2-D matrix")
        below = np.tri(len(a), a.shape[1], whole(name, k) - (name == "triu"), dtype=np.bool_)
        return np.where(below if name == "tril" else ~below, a, filled((1, 1), a.dtype)).view(
            a.dtype
        )

    return row(name, body, summary)


tril = _triangle("tril", "What lies on and below the `k`th diagonal.")
triu = _triangle("triu", "What lies on and above the `k`th diagonal.")


@function()
def sub2ind(dims: Value, first: Value, *more: Value) -> Value:
    """The linear indices of subscripts."""
    places = [
        offsets(numbers("sub2ind", x), k, len(more) + 1) for k, x in enumerate((first, *more))
    ]
    if len({a.shape for a in places}) > 1:
        raise OctaveError("sub2ind: all subscripts must be of the same size")
    extents = folded(wholes("sub2ind", dims), len(places))
    for k, (a, extent) in enumerate(zip(places, extents, strict=True)):
        if a.size and a.max() >= extent:
            raise out_of_bound(a.max() + 1, k, extents, tuple(wholes("sub2ind", dims)))
    return sum(a * math.prod(extents[:k]) for k, a in enumerate(places)) + 1


@function(ANY_NUMBER)
def ind2sub(dims: Value, ind: Value, *, nargout: int = 1) -> Value:
    """The subscripts of linear indices."""
    places = offsets(numbers("ind2sub", ind), 0, 1)
    extents = folded(wholes("ind2sub", dims), max(nargout, 1))
    if min(extents) < 1 and places.size:
        raise OctaveError("ind2sub: dimension vector DIMS must contain integers above 0")
    found = []
    for extent in extents[:-1]:
        places, within = np.divmod(places, extent)
        found.append(within + 1)
    return (*found, places + 1)


@function()
def nchoosek(n: Value, k: Value) -> Value:
    """The number of ways to choose `k` of `n`, or for a vector a row for each way."""
    if not is_vector(a := array(n)):
        raise OctaveError("nchoosek: first argument must be a scalar or a vector")
    if array(k).size != 1 or (count := number("nchoosek", k)) < 0 or count % 1:
        raise OctaveError("nchoosek: K must be an integer >= 0")
    if a.size == 1 and a.dtype.kind in "fiu":
        if a.item() < count or a.item() % 1:
            raise OctaveError("nchoosek: N must be a non-negative integer >= K")
        fewer = min(int(count), int(a.item() - count))
        ways = math.comb(int(a.item()), fewer) if fewer < 1100 else 2**1024
        return cast(
            array(float(ways) if ways.bit_length() < 1024 else math.inf),
            common_class((a, array(k))),
        )
    check_room("nchoosek", shape := (math.comb(a.size, int(count)), int(count)))
    picks = itertools.combinations(range(a.size), int(count)) if shape[0] else ()
    chosen = np.fromiter(itertools.chain.from_iterable(picks), np.intp, math.prod(shape))
    return a.ravel()[chosen.reshape(shape)]


@function()
def postpad(x: Value, length: Value, fill: Value = 0, dim: Value = None) -> Value:
    """`x`, cut or padded at its end to a length."""
    along = Along("postpad", array(x), [dim], empty_is_vector=False)
    if (count := whole("postpad", length)) < 0:
        raise OctaveError("postpad: length L must be a non-negative scalar")
    spare = repmat(
        fill if array(fill).size else 0, count - len(along.matrix), along.matrix.shape[1]
    )
    return along.unfold(
        array(vertcat(along.matrix[:count], spare))
        if count > len(along.matrix)
        else along.matrix[:count],
        count,
    )


@function(2)
def shiftdim(x: Value, n: Value = None, *, nargout: int = 1) -> Value:
    """`x` with its first `n` dimensions moved to the end, by default those of size 1; and `n`."""
    a = array(x)
    count = first_axis(a) if n is None else whole("shiftdim", n)
    if count < 0:
        check_dimensions(a.ndim - count)
        return a.reshape((1,) * -count + a.shape), count
    return a.transpose(np.roll(np.arange(a.ndim), -count)), count % a.ndim


@function()
def merge(mask: Value, if_true: Value, if_false: Value) -> Value:
    """One of two values by a condition, or element by element by a mask."""
    if (chosen := _truths("merge", mask)).size == 1:
        return array(if_true if chosen.item() else if_false)
    a, b = numbers("merge", if_true), numbers("merge", if_false)
    if {a.shape, b.shape} - {(1, 1), chosen.shape}:
        raise OctaveError("merge: MASK, TVAL, and FVAL dimensions must match")
    return np.where(chosen, *(cast(z, common_class((a, b))) for z in (a, b)))


@function(library=True)
def spdiags(columns: Value, offsets: Value, m: Value, n: Value) -> Value:
    """The full `m` x `n` matrix with these columns on its diagonals."""
    out, a = np.zeros(read_size("spdiags", (m, n))), reals("spdiags", columns)
    for column, k in zip(a.T, wholes("spdiags", offsets), strict=True):
        i = np.arange(max(-k, 0), min(len(out), out.shape[1] - k))
        out[i, i + k] += column[i + k if len(out) >= out.shape[1] else i]
    return out


ifelse = row("ifelse", lambda mask, a, b: merge(mask, a, b), "`merge`.")
flipdim = row("flipdim", lambda x, dim: flip(x, dim), "`flip`.")
vec = row("vec", lambda x: array(x).reshape(-1, 1, order="F"), "`x(:)`.")
nonzeros = row(
    "nonzeros",
    lambda x: array(x).T[_truths("nonzeros", x).T][:, None],
    "A column of the elements that are not zero.",
)
speye = row("speye", lambda *sizes: eye(*sizes), "`eye`.")
spones = row("spones", lambda x: _truths("spones", x) * 1.0, "1 for each element that is not zero.")
isstring = _is("isstring", lambda a: False, "what `string` makes")
