"""The engine's product and `exp`, and loops that NumPy is slow at. Importing this imports Numba."""

import numpy as np

from octcompat._engine.compiler import kernel, typed_kernel
from octcompat._engine.kernels.libm import exponentiate
from octcompat._engine.kernels.machine import (
    INPUT_MATRIX,
    INPUT_VECTOR,
    LANES,
    VECTOR,
    at,
    start_of,
)
from octcompat._engine.kernels.products import multiply
from octcompat._octave.values import Floats, Mask


@typed_kernel(INPUT_VECTOR, VECTOR)
def exp(values: Floats, out: Floats) -> None:
    whole = len(values) - len(values) % LANES
    exponentiate(start_of(values), 1.0, start_of(out), whole)
    for place in range(whole, len(values)):
        out[place] = np.exp(values[place])


@kernel
def _widened(b: Floats) -> Floats:
    """A copy in rows of whole vectors."""
    depth, columns = b.shape
    wide = np.zeros((depth, -(-columns // LANES) * LANES))
    for left in range(0, columns, 32):
        for k in range(depth):
            for j in range(left, min(left + 32, columns)):
                wide[k, j] = b[k, j]
    return wide


@typed_kernel(INPUT_MATRIX, INPUT_MATRIX)
def product(a: Floats, b: Floats) -> Floats:
    """`a * b` for matrices that conform and are not empty, with every sum in order."""
    (rows, depth), columns = a.shape, b.shape[1]
    down, across = a.strides[0] // 8, a.strides[1] // 8
    out = np.zeros((rows, columns))
    if rows * depth * columns < 100 or rows * columns == 1:
        for i, j in np.ndindex(rows, columns):
            total = 0.0
            for k in range(depth):
                total += a[i, k] * b[k, j]
            out[i, j] = total
    elif columns == 1 and down == 1:  # the rows' sums advance side by side
        totals = start_of(out)
        for k in range(depth):
            column, factor = at(start_of(a), k * across), b[k, 0]
            for i in range(rows):
                totals[i] += column[i] * factor
    else:
        wide = _widened(b)
        width = wide.shape[1]
        sums = out if width == columns else np.empty((rows, width))
        multiply(
            start_of(a), down, across, start_of(wide), start_of(sums), start_of(wide), 0, True,
            rows, depth, width,
        )  # fmt: skip
        for i in range(rows if width != columns else 0):
            for j in range(columns):
                out[i, j] = sums[i, j]
    return out


@kernel
def running_sums(values: Floats, rows: int, out: Floats) -> None:
    for top in range(0, len(values), rows):
        column, sums = values[top : top + rows], out[top : top + rows]
        total = -0.0
        for i in range(rows):
            total += column[i]
            sums[i] = total


@kernel
def any_in_columns(mask: Mask) -> Mask:
    """For at least four rows. Four at once make the branch easy to predict."""
    found = np.empty(mask.shape[1], np.bool_)
    for j in range(len(found)):
        seen = mask[0, j] | mask[1, j] | mask[2, j] | mask[3, j]
        i = 4
        while not seen and i < len(mask):
            seen, i = mask[i, j], i + 1
        found[j] = seen
    return found


@kernel
def spread(low: float, high: float, out: Floats) -> None:
    n = len(out)
    step, upper = (high - low) / (n - 1), out[n - n // 2 :]
    for i in range(n // 2):  # only 32-bit counts become doubles a vector at a time
        out[i] = low + np.int32(i) * step
    for i in range(n // 2):
        upper[i] = high - np.int32(n // 2 - 1 - i) * step
    if n % 2:
        out[n // 2] = (low + high) / 2
    out[0], out[-1] = low, high
