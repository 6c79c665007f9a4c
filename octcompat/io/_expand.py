"""Building the values that files hold in a packed form."""

import math
import sys
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

import numpy as np

from octcompat.io._source import BLOCK_BYTES, Request
from octcompat.io._values import Array, FileError, Shape, StructArray, elements_of, struct

SMALL_BYTES = 2**13
BETWEEN_RUNS = 32  # elements, after which a run of like matrices is looked for
_TOLERANCE = 3 * sys.float_info.epsilon
_BYTES_PER_STRUCT = 2**10  # generous, since an array without fields takes no room in the file


class SmallMatrix(NamedTuple):
    """What a header says of a real matrix. Cells and structs hold thousands with the same one."""

    size: int  # in bytes
    shape: Shape
    stored: np.dtype[Any]
    dtype: np.dtype[Any]

    def __call__(self, data: bytes) -> Array:
        matrix: Array = np.ndarray(self.shape, self.stored, bytearray(data), 0, None, "F")
        return matrix if self.stored is self.dtype else matrix.astype(self.dtype)

    def run(self, file: IO[bytes], header: bytes, padding: int, most: int) -> list[Array]:
        """Read on while matrices follow `header`, in ever larger blocks that they are views of."""
        found: list[Array] = []
        stride = len(header) + self.size + padding
        while wanted := min(most - len(found), 64 + 8 * len(found), BLOCK_BYTES // stride):
            data = file.read(wanted * stride)
            count = len(data) // stride if data.startswith(header, stride) else 0
            if count:
                is_alike = np.ndarray(count, f"S{len(header)}", data, 0, stride) == header
                count = count if is_alike.all() else int(is_alike.argmin())
                shape, steps = (count, math.prod(self.shape)), (stride, self.stored.itemsize)
                rows = np.ndarray(shape, self.stored, data, len(header), steps).astype(self.dtype)
                found.extend(rows.reshape(count, *self.shape[::-1]).mT)
            file.seek(count * stride - len(data), 1)
            if count < wanted:
                break
        return found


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


def struct_array(request: Request, shape: Shape, cells: Mapping[str, Any]) -> Any:
    """A struct, or a struct array, from one cell for each field."""
    count = math.prod(shape)
    for name, values in cells.items():
        if not (isinstance(values, np.ndarray) and values.dtype == object and values.size == count):
            raise FileError(f"the file is corrupt: field {name!r} does not fit its struct array")
    if cells:
        rows = zip(*map(elements_of, cells.values()), strict=True)
        elements = [struct(zip(cells, row, strict=True)) for row in rows]
    else:
        request.unpack(_BYTES_PER_STRUCT * count)
        elements = [struct({}) for _ in range(count)]
    return elements[0] if count == 1 else StructArray(elements, shape, list(cells))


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
