"""Building the values that files hold in a packed form."""

import math
import sys
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat.io._everyday import is_trained_network
from octcompat.io._simplify import as_trained
from octcompat.io._source import Request
from octcompat.io._values import Array, FileError, Shape, StructArray, elements_of

_TOLERANCE = 3 * sys.float_info.epsilon
_BYTES_PER_STRUCT = 2**10  # generous, since an array without fields takes no room in the file


def expand_range(request: Request, base: float, limit: float, step: float) -> Array:
    """The row `base:step:limit`, with the bits that Octave gives it."""
    if any(map(math.isnan, (base, limit, step))):
        return np.full((1, 1), np.nan)
    # Releases that had constant ranges stored their length in place of the limit.
    count = limit if step == 0 else _range_length(base, limit, step)
    if not 0 <= count < math.inf:
        raise FileError(f"the range {base}:{step}:{limit} has no finite length")
    request.unpack(8 * count)
    row = np.arange(int(count), dtype=np.float64)
    row[1:] *= step
    row += base
    row[:1] = base  # keeps the sign of -0
    if row.size > 1 and step and (row[-1] >= limit if step > 0 else row[-1] <= limit):
        row[-1] = np.round(limit) if base.is_integer() and step.is_integer() else limit
    return row.reshape(1, -1)


def _range_length(base: float, limit: float, step: float) -> float:
    if (limit < base) if step > 0 else (limit > base):
        return 0
    if (base + step > limit) if step > 0 else (base + step < limit):
        return 1
    steps = (limit - base + step) / step
    if not math.isfinite(steps):
        return math.inf

    def ends_on_limit(count: int) -> bool:
        last = base + (count - 1) * step
        return abs(last - limit) < max(abs(last), abs(limit)) * _TOLERANCE

    # A last element that misses the limit by rounding alone still counts.
    count = math.floor(steps + min(0.5, _TOLERANCE * (math.floor(steps) + 1)))
    return next(filter(ends_on_limit, (count, count - 1, count + 1)), count)


def expand_diagonal(request: Request, diagonal: Array, shape: Shape) -> Array:
    request.unpack(math.prod(shape) * diagonal.itemsize)
    matrix = np.zeros(shape, diagonal.dtype)
    np.fill_diagonal(matrix, diagonal)
    return matrix


def expand_permutation(request: Request, positions: Array, by_column: bool) -> Array:
    """The matrix whose column (or row) k has its 1 at the 0-based `positions[k]`."""
    count = len(positions)
    if not np.array_equal(np.sort(positions), np.arange(count)):
        raise FileError("the file is corrupt: its permutation repeats or skips an index")
    request.unpack(8 * count**2)
    matrix = np.zeros((count, count))
    matrix[np.arange(count), positions] = 1
    return matrix.T if by_column else matrix


def sparse_matrix(shape: Shape, values: Array, rows: Array, starts: Array) -> Any:
    """A matrix from compressed columns. SciPy would trust the indices, so check them."""
    from scipy.sparse import csc_array

    if not (
        len(shape) == 2
        and len(starts) == shape[1] + 1
        and starts[0] == 0
        and starts[-1] == len(rows) == len(values)
        and (starts[1:] >= starts[:-1]).all()
        and ((rows >= 0) & (rows < shape[0])).all()
    ):
        raise FileError("the file is corrupt: the indices of a sparse matrix do not fit its size")
    return csc_array((values, rows, starts), shape=(shape[0], shape[1]))


def sparse_from_triples(request: Request, shape: Shape, places: Array, values: Array) -> Any:
    """A matrix from 1-based (row, column) pairs, which come column by column."""
    rows, columns = places.T
    valid = (places >= 1) & (places <= shape) & (places == np.floor(places))
    if not valid.all() or (columns[1:] < columns[:-1]).any():
        raise FileError("the file is corrupt: a sparse matrix has indices out of range or order")
    request.unpack(24 * shape[1])
    starts = np.searchsorted(columns, np.arange(shape[1] + 1), side="right")
    return sparse_matrix(shape, values, rows.astype(np.int64) - 1, starts)


def struct_array(
    request: Request, shape: Shape, cells: Mapping[str, Any], is_simple: bool = False
) -> Any:
    """A struct, or a struct array, from one cell for each field."""
    count = math.prod(shape)
    for name, values in cells.items():
        if not (isinstance(values, np.ndarray) and values.dtype == object and values.size == count):
            raise FileError(f"the file is corrupt: field {name!r} does not fit its struct array")
    columns = {name: elements_of(values) for name, values in cells.items()}
    return from_columns(request, shape, columns, is_simple)


def from_columns(
    request: Request, shape: Shape, columns: Mapping[str, Sequence[Any]], is_simple: bool
) -> Any:
    count = math.prod(shape)
    if not columns:
        request.unpack(_BYTES_PER_STRUCT * count)
    elements = [SimpleNamespace() for _ in range(count)]
    rows = [element.__dict__ for element in elements]
    for name, column in columns.items():
        for fields, value in zip(rows, column, strict=True):
            fields[name] = value
    for fields in rows if is_simple and is_trained_network(columns) else ():
        as_trained(fields)
    return elements[0] if count == 1 else StructArray(elements, shape, list(columns))


def as_logical(array: Array) -> Array:
    """Any byte but 0 means true, whereas NumPy's bool must hold 0 or 1."""
    return np.not_equal(array, 0)


def join_complex(real: Array, imaginary: Array) -> Array:
    """Put parts together without arithmetic, which would spoil Inf, NaN and -0."""
    if real.shape != imaginary.shape:
        raise FileError("the file is corrupt: its real and imaginary parts differ in size")
    joined = real.astype(np.complex64 if real.dtype.char == "f" else np.complex128)
    joined.imag = imaginary
    return joined
