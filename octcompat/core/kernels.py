"""The engine's ordered product and exact `exp`, for whole arrays. Importing this imports Numba."""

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
from octcompat._octave.values import Floats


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
    if columns == 1 and down == 1:  # the rows' sums advance side by side
        totals = start_of(out)
        for k in range(depth):
            column, factor = at(start_of(a), k * across), b[k, 0]
            for i in range(rows):
                totals[i] += column[i] * factor
    elif rows == 1 and columns == 1:
        total = 0.0
        for k in range(depth):
            total += a[0, k] * b[k, 0]
        out[0, 0] = total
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
