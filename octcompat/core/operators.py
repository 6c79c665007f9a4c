"""Octave's operators under their function names, ranges and concatenation."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from octcompat._engine.effort import in_parts, quiet
from octcompat._octave.errors import OctaveError
from octcompat.core.indexing import Deferred, in_field_order
from octcompat.core.matrices import inverse, product, solve
from octcompat.core.registry import function, row
from octcompat.core.values import (
    CHAR,
    DOUBLE,
    LOGICAL,
    Array,
    Class,
    Shape,
    Value,
    array,
    canonical,
    cast,
    cells,
    check_dimensions,
    check_room,
    common_class,
    field_names,
    is_cell,
    is_struct,
    numbers,
    padded,
    size_text,
    trimmed,
    type_name,
    whole,
)

_Binary = Callable[[Value, Value], Value]


def nonconformant(name: str, x: Array, y: Array) -> OctaveError:
    sizes = f"op1 is {size_text(x.shape)}, op2 is {size_text(y.shape)}"
    return OctaveError(f"{name}: nonconformant arguments ({sizes})")


def aligned(name: str, x: Array, y: Array) -> tuple[Array, Array]:
    """Two arrays that NumPy broadcasts as Octave does."""
    if x.shape == y.shape:
        return x, y
    if any(m != n and m != 1 and n != 1 for m, n in zip(x.shape, y.shape, strict=False)):
        raise nonconformant(name, x, y)
    x, y = padded(x, y.ndim), padded(y, x.ndim)
    if x.size * y.size > 2**24:
        check_room(name, np.broadcast_shapes(x.shape, y.shape))
    return x, y


def _not_implemented(symbol: str, x: Array, y: Array) -> OctaveError:
    kinds = f"'{type_name(x)}' by '{type_name(y)}'"
    return OctaveError(f"binary operator '{symbol}' not implemented for {kinds} operations")


def _operands(symbol: str, a: Value, b: Value) -> tuple[Array, Array]:
    x, y = array(a), array(b)
    if x.dtype.kind == "O" or y.dtype.kind == "O":
        raise _not_implemented(symbol, x, y)
    if x.dtype == CHAR or y.dtype == CHAR:
        return numbers(symbol, x), numbers(symbol, y)
    return x, y


def arithmetic(symbol: str, name: str, compute: _Binary, a: Value, b: Value) -> Value:
    """An operation on each pair of elements, in the class that Octave gives the result."""
    x, y = _operands(symbol, a, b)
    if x.dtype is DOUBLE and y.dtype is DOUBLE:
        result: Array = compute(*aligned(name, x, y))
        return result
    if x.dtype.kind in "iu" and y.dtype.kind in "iu" and x.dtype != y.dtype:
        raise _not_implemented(symbol, x, y)
    dtype = common_class((x, y))
    x, y = aligned(name, x, y)
    if dtype.kind not in "iu":
        precision = np.finfo(DOUBLE if dtype == LOGICAL else dtype).dtype
        result = compute(cast(x, precision), cast(y, precision))
        return result
    result = (np.float_power if symbol == ".^" else compute)(cast(x, DOUBLE), cast(y, DOUBLE))
    if symbol == ".^" and x.dtype == y.dtype:  # an integer to a negative integer power
        result[(y < 0) & (x != 1) & (x != -1)] = 0
    if dtype.itemsize == 8 and symbol in _EXACT:
        return _exactly(_EXACT[symbol], x, y, result, dtype)
    return cast(result, dtype)


_EXACT: dict[str, _Binary] = {
    **{"+": operator.add, "-": operator.sub, ".*": operator.mul, "./": operator.truediv},
    ".^": lambda x, y: x**y if abs(y) < 65 else float(x) ** float(y),
    "mod": lambda x, y: x % y if y else x,
    "rem": lambda x, y: x - y * int(x / y),
    **{"max": max, "min": min},
}


def _exactly(compute: _Binary, x: Array, y: Array, estimate: Array, dtype: Class) -> Array:
    """64-bit integers, computed again as fractions wherever a double cannot hold them."""
    result, limits = cast(estimate, dtype), np.iinfo(dtype)
    x, y = np.broadcast_arrays(x, y)
    largest = np.maximum(np.maximum(np.abs(x * 1.0), np.abs(y * 1.0)), np.abs(estimate))
    for place in map(tuple, np.argwhere((largest >= 2**52) & np.isfinite(largest))):
        exact = compute(Fraction(x[place].item()), Fraction(y[place].item()))
        nearest = math.floor(abs(exact) + Fraction(1, 2)) * (-1 if exact < 0 else 1)
        result[place] = min(max(nearest, limits.min), limits.max)
    return result


def _arithmetic(name: str, symbol: str, title: str, ufunc: np.ufunc) -> _Binary:
    def body(a: Value, b: Value) -> Value:
        if type(a) is Deferred or type(b) is Deferred:
            return Deferred.of(general, a, b)
        return arithmetic(symbol, title, ufunc, a, b)

    general: _Binary = row(name, body, f"`a {symbol} b`.")
    return general


plus = _arithmetic("plus", "+", "operator +", np.add)
minus = _arithmetic("minus", "-", "operator -", np.subtract)
times = _arithmetic("times", ".*", "product", np.multiply)
rdivide = _arithmetic("rdivide", "./", "quotient", np.divide)
ldivide = row("ldivide", lambda a, b: rdivide(b, a), "`a .\\ b`.")


def _comparison(name: str, symbol: str, compare: _Binary) -> _Binary:
    def body(a: Value, b: Value) -> Value:
        x, y = aligned(f"mx_el_{name}", *_operands(symbol, a, b))
        dtype = common_class((x, y))
        if dtype.kind == "c" and name not in ("eq", "ne"):  # by size, then by angle
            x, y = (np.abs(z) + 1j * np.angle(z) for z in (x, y))
        elif dtype.char == "f":
            x, y = cast(x, dtype), cast(y, dtype)
        return compare(x, y)

    return row(name, body, f"`a {symbol} b`.")


eq = _comparison("eq", "==", operator.eq)
ne = _comparison("ne", "!=", operator.ne)
lt = _comparison("lt", "<", operator.lt)
le = _comparison("le", "<=", operator.le)
gt = _comparison("gt", ">", operator.gt)
ge = _comparison("ge", ">=", operator.ge)


def _logic(name: str, symbol: str, ufunc: np.ufunc) -> Callable[..., Value]:
    def pair(a: Value, b: Value) -> Value:
        x, y = _operands(symbol, a, b)
        return ufunc(*aligned(f"mx_el_{name.rstrip('_')}", cast(x, LOGICAL), cast(y, LOGICAL)))

    return row(
        name, lambda a, b, *more: functools.reduce(pair, more, pair(a, b)), f"`a {symbol} b`."
    )


and_ = _logic("and_", "&", np.logical_and)
or_ = _logic("or_", "|", np.logical_or)
xor = _logic("xor", "xor", np.logical_xor)


def _operand(symbol: str, x: Value) -> Array:
    if (a := array(x)).dtype.kind == "O":
        raise OctaveError(
            f"unary operator '{symbol}' not implemented for '{type_name(a)}' operands"
        )
    return a


not_ = row("not_", lambda x: ~cast(_operand("!", x), LOGICAL), "`! x`.")
uplus = row("uplus", lambda x: numbers("+", _operand("+", x)), "`+x`.")


@function()
def uminus(x: Value) -> Value:
    """`-x`."""

    a = numbers("-", _operand("-", x))
    return minus(0, a) if a.dtype.kind in "iu" else -a


def truth(x: Value) -> bool:
    """Whether `if (x)` runs: `x` is not empty, and holds no zero. Also for `&&` and `||`."""
    if type(x) is np.bool_ or type(x) is bool:
        return bool(x)
    if (a := array(x)).dtype.kind == "O":
        kind = "cell array" if is_cell(a) else type_name(a)
        raise OctaveError(f"invalid conversion from {kind} to logical value")
    return bool(a.size and cast(a, LOGICAL).all())


@function()
def transpose(x: Value) -> Value:
    """`x.'`."""
    if (a := array(x)).ndim > 2:
        raise OctaveError("transpose not defined for N-D objects")
    return a.T


@function()
def ctranspose(x: Value) -> Value:
    """`x'`."""
    return transpose(a.conj() if (a := array(x)).dtype.kind == "c" else a)


def _power(x: Array, y: Array) -> Array:
    if x.dtype.kind == "c" or y.dtype.kind == "c":
        return np.power(x, y)
    if y.size == 1 and x.size > 1 and y.item() in (2, 3, -1):
        return x * x if y.item() == 2 else x * x * x if y.item() == 3 else 1 / x
    if (y != np.trunc(y)).any() and (is_complex := (x < 0) & (np.abs(y - np.trunc(y)) > 0)).any():
        sizes = _power(np.where(is_complex, -x, x), y)
        return np.where(is_complex, sizes * np.exp(1j * np.pi * y), sizes)
    # Unlike `power`, `float_power` always calls the C library.
    if max(x.size, y.size) < 2**16 or (x.shape != y.shape and min(x.size, y.size) > 1):
        return np.float_power(x, y).astype(x.dtype, copy=False)
    shape = x.shape if x.size > 1 else y.shape
    order: Value = "F" if x.flags.f_contiguous and y.flags.f_contiguous else "C"
    out = np.empty(max(x.size, y.size))
    bases, exponents = (np.broadcast_to(z.ravel(order), out.shape) for z in (x, y))
    in_parts(len(out), lambda k: quiet().run(np.float_power, bases[k], exponents[k], out[k]))
    return out.reshape(shape, order=order).astype(x.dtype, copy=False)


power = row("power", lambda a, b: arithmetic(".^", "operator .^", _power, a, b), "`a .^ b`.")


def _matrices(symbol: str, x: Array, y: Array, x_axis: int, y_axis: int) -> Class:
    """Check the operands of a matrix operation, and give the class of its result."""
    if x.ndim > 2 or y.ndim > 2:
        raise OctaveError("invalid conversion of NDArray to Matrix")
    if x.shape[x_axis] != y.shape[y_axis]:
        raise nonconformant(f"operator {symbol}", x, y)
    if x.dtype.kind in "iu" and y.dtype.kind in "iu":
        raise _not_implemented(symbol, x, y)
    dtype = common_class((x, y))
    return DOUBLE if dtype == LOGICAL else dtype


def _matrix_operation(compute: _Binary, x: Array, y: Array, dtype: Class) -> Array:
    working = DOUBLE if dtype.kind in "iu" else dtype
    return cast(compute(cast(x, working), cast(y, working)), dtype)


@function()
def mtimes(a: Value, b: Value) -> Value:
    """`a * b`, with each sum in the reference BLAS's order."""
    if type(a) is Deferred or type(b) is Deferred:
        return times(a, b)
    x, y = _operands("*", a, b)
    if x.size == 1 or y.size == 1:
        return times(x, y)
    return _matrix_operation(product, x, y, _matrices("*", x, y, 1, 0))


@function()
def mldivide(a: Value, b: Value) -> Value:
    """`a \\ b`: the solution if `a` is square, and else the shortest least-squares one."""
    x, y = _operands("\\", a, b)
    if x.size == 1:
        return rdivide(y, x)
    return _matrix_operation(solve, x, y, _matrices("\\", x, y, 0, 0))


@function()
def mrdivide(a: Value, b: Value) -> Value:
    """`a / b`."""
    if type(a) is Deferred or type(b) is Deferred:
        return rdivide(a, b)
    x, y = _operands("/", a, b)
    if y.size == 1:
        return rdivide(x, y)
    return _matrix_operation(solve, y.T, x.T, _matrices("/", x, y, 1, 1)).T


@function()
def mpower(a: Value, b: Value) -> Value:
    """`a ^ b`."""

    x, y = _operands("^", a, b)
    if x.size == 1 == y.size:
        return power(x, y)
    matrix = y if x.size == 1 else x
    if 1 not in (x.size, y.size) or matrix.shape != (len(matrix),) * 2:
        raise OctaveError(
            "for x^y, only square matrix arguments are permitted and one argument must be scalar.  "
            "Use .^ for elementwise power."
        )
    matrix = cast(matrix, _matrices("^", matrix, matrix, 0, 0))
    if matrix.size and (x.size == 1 or y.dtype.kind == "c" or not float(y.item()).is_integer()):
        roots, vectors = np.linalg.eig(matrix)
        scales = power(x, roots) if x.size == 1 else power(roots, y)
        result = (vectors * scales) @ np.linalg.inv(vectors)
        return np.real_if_close(result, 1000)
    count = int(y.item()) if matrix.size else 0
    if count == 0:
        return np.eye(len(matrix), dtype=matrix.dtype)
    result = square = matrix if count > 0 else inverse(matrix)
    count = abs(count) - 1
    while count:
        result = product(square, result) if count & 1 else result
        count >>= 1
        square = product(square, square) if count else square
    return result


@function()
def colon(base: Value, step: Value, limit: Value = ...) -> Value:
    """`base:limit` or `base:step:limit`. Any of them may depend on `end`."""
    given = (base, 1, step) if limit is ... else (base, step, limit)
    if any(type(part) is Deferred for part in given):
        return Deferred.of(colon, *given)
    if all(type(part) is int and abs(part) < 2**24 for part in given) and given[1]:
        return np.arange(base, given[2] + (1 if given[1] > 0 else -1), given[1], dtype=np.float64)
    parts = [array(part) for part in given]
    if any(part.dtype.kind == "O" for part in parts):
        raise OctaveError("invalid types found in range subscript")
    is_text = parts[0].dtype == parts[2].dtype == CHAR
    parts = [numbers("colon", part).real for part in parts]
    dtype = CHAR if is_text else common_class(parts)
    if not all(part.size for part in parts):
        return np.empty((1, 0), dtype)
    kind = np.float32 if dtype.char == "f" else np.float64
    return cast(_range(*(kind(part.flat[0]) for part in parts)), dtype)


def _range(base: Value, step: Value, limit: Value) -> Array:
    if math.isnan(base) or math.isnan(step) or math.isnan(limit):
        return np.array([np.nan], base.dtype)
    if step == 0 or (limit > base and step < 0) or (limit < base and step > 0):
        return np.empty(0, base.dtype)
    if (
        abs(limit - base) < abs(step)
        and (base + step > limit) == (step > 0)
        and base + step != limit
    ):
        return np.array([base])
    steps = (limit - base + step) / step
    if not math.isfinite(steps):
        raise OctaveError("out of memory or dimension too large for Octave's index type")
    # A limit that is missed by a few roundings counts as reached.
    slack = 3 * np.finfo(base.dtype).eps
    count = math.floor(steps + min(0.5, slack * (1 + math.floor(steps))))

    def reaches(n: int) -> bool:
        return bool(abs((last := base + n * step) - limit) < max(abs(last), abs(limit)) * slack)

    if not reaches(count - 1):
        count += -1 if reaches(count - 2) else reaches(count)
    check_room("colon", (1, count))
    values = np.arange(count, dtype=base.dtype)
    values *= step
    values += base
    values[0] = base
    if base % 1 or step % 1:
        values[-1] = min(values[-1], limit) if step > 0 else max(values[-1], limit)
    return values


def concatenate(name: str, axis: int, parts: Sequence[Value]) -> Array:
    """Join values along an axis, passing over the empty ones that Octave passes over."""
    arrays = [array(part) for part in parts]
    if not arrays:
        return np.empty((0, 0))
    first = arrays[0]
    for a in arrays:
        if (
            a.dtype is not DOUBLE
            or a.ndim != 2
            or axis > 1
            or a.shape[1 - axis] != first.shape[1 - axis]
        ):
            break
    else:
        return np.concatenate(arrays, axis)
    arrays, dtype = _in_one_class(parts, arrays)
    shape: Shape = arrays[0].shape
    for a in arrays[1:]:
        if shape[:2] == (0, 0) and a.size:
            shape = (0, 0)
        shape = _joined_size(name, axis, shape, a.shape)
    kept = [padded(a, max(len(shape), axis + 1)) for a in arrays if a.size]
    return np.concatenate(kept, axis).view(dtype) if kept else np.empty(shape, dtype)


def _in_one_class(parts: Sequence[Value], arrays: list[Array]) -> tuple[list[Array], Class]:
    if any(map(is_cell, arrays)):
        arrays = [
            a if is_cell(a) else cells([canonical(part)], (1, 1))
            for part, a in zip(parts, arrays, strict=True)
            if is_cell(a) or a.size
        ]
        return [a for a in arrays if a.size] or arrays, arrays[0].dtype
    if objects := [a for a in arrays if a.dtype.kind == "O"]:
        arrays = [a for a in arrays if a.size or a.dtype.kind == "O"]
        if len(arrays) > 1 and not all(map(is_struct, arrays)):
            kinds = "' by '".join(map(type_name, arrays[:2]))
            raise OctaveError(f"concatenation operator not implemented for '{kinds}' operations")
        if len(arrays) > 1:
            arrays = [a for a in arrays if a.size or field_names(a)] or arrays
            if any(set(field_names(a)) != set(field_names(arrays[0])) for a in arrays):
                raise OctaveError(
                    "concatenation operator not implemented for 'struct' by 'struct' operations. "
                    "Their field names differ."
                )
            return [in_field_order(a, field_names(arrays[0])) for a in arrays], arrays[0].dtype
        return arrays, objects[0].dtype
    dtype = common_class(arrays)
    return [cast(a, dtype) for a in arrays], dtype


def _joined_size(name: str, axis: int, first: Shape, second: Shape) -> Shape:
    count = max(len(first), len(second), axis + 1)
    left, right = (shape + (1,) * (count - len(shape)) for shape in (first, second))
    if left[:axis] == right[:axis] and left[axis + 1 :] == right[axis + 1 :]:
        return trimmed((*left[:axis], left[axis] + right[axis], *left[axis + 1 :]))
    if (0, 0) in (first, second):
        return first if second == (0, 0) else second
    if name == "cat":
        raise OctaveError("cat: dimension mismatch")
    if count == 2 and 1 in (sum(first), sum(second)):
        return (0, 0) if sum(first) == sum(second) else first if sum(second) == 1 else second
    sizes = f"{size_text(first)} vs {size_text(second)}"
    raise OctaveError(f"{'horizontal' if axis else 'vertical'} dimensions mismatch ({sizes})")


horzcat = row("horzcat", lambda *parts: concatenate("horzcat", 1, parts), "`[a, b, ...]`.")
vertcat = row("vertcat", lambda *parts: concatenate("vertcat", 0, parts), "`[a; b; ...]`.")


@function()
def cat(dim: Value, *parts: Value) -> Value:
    """Join values along a dimension."""
    if (axis := whole("cat", dim) - 1) < 0:
        raise OctaveError("cat: DIM must be a valid dimension")
    check_dimensions(axis + 1)
    return concatenate("cat", axis, parts)


@function(listed=False)
def cell_array(*rows: Sequence[Value]) -> Value:
    """`{a, b; c, d}`, as `cell_array([a, b], [c, d])`."""
    if not all(isinstance(items, list | tuple) for items in rows):
        raise OctaveError("cell_array: give a list of values for each row.")
    made = [cells([canonical(x) for x in items], (1, len(items))) for items in rows]
    if len({a.size for a in made if a.size}) > 1:
        raise OctaveError("number of columns must match")
    return concatenate("vertcat", 0, made) if made else cells([], (0, 0))
