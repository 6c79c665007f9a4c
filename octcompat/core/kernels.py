"""The engine's product and `exp`, and loops that NumPy is slow at. `libm.kernel_for` loads them.

They check only each array's dimensions and item size, so callers answer for the rest.
"""

import math

import numpy as np

from octcompat._engine.compiler import record_kernel
from octcompat._engine.kernels.libm import exponentiate
from octcompat._engine.kernels.machine import allocate, at, floats_in, release, start_of
from octcompat._engine.kernels.products import multiply
from octcompat._engine.kernels.simd import LANES
from octcompat._engine.layout import Floats, Matrix


@record_kernel
def exp(values: Floats, out: Floats) -> None:
    whole = len(values) - len(values) % LANES
    exponentiate(start_of(values), 1.0, 0.0, start_of(out), whole)
    for place in range(whole, len(values)):
        out[place] = math.exp(values[place])


@record_kernel
def log(values: Floats, out: Floats) -> None:
    for place in range(len(values)):
        out[place] = math.log(values[place])


@record_kernel
def tanh(values: Floats, out: Floats) -> None:
    for place in range(len(values)):
        out[place] = math.tanh(values[place])


@record_kernel
def small_product(a: Matrix, b: Matrix, out: Matrix) -> None:
    """`a * b`, with every sum in order."""
    (rows, depth), columns, totals = a.shape, b.shape[1], start_of(out)
    down, across = out.strides[0] // 8, out.strides[1] // 8
    for i in range(rows):
        for j in range(columns):
            total = 0.0
            for k in range(depth):
                total += a[i, k] * b[k, j]
            totals[i * down + j * across] = total


@record_kernel
def product(a: Matrix, b: Matrix, out: Matrix) -> bool:
    """Like `small_product`, into a matrix in C order. None is empty. False if memory ran out."""
    (rows, depth), columns, totals = a.shape, b.shape[1], start_of(out)
    down, across = a.strides[0] // 8, a.strides[1] // 8
    if columns == 1 and down == 1:  # the rows' sums advance side by side
        for i in range(rows):
            totals[i] = 0.0
        for k in range(depth):
            column, factor = at(start_of(a), k * across), b[k, 0]
            for i in range(rows):
                totals[i] += column[i] * factor
        return True
    width = -(-columns // LANES) * LANES  # the engine works in rows of whole vectors
    room = allocate((depth + (rows if width != columns else 0)) * width)
    if room == 0:
        return False
    wide = floats_in(room)
    sums = totals
    if width != columns:
        sums = at(wide, depth * width)
    for left in range(0, width, 32):
        for k in range(depth):
            for j in range(left, min(left + 32, width)):
                wide[k * width + j] = b[k, j] if j < columns else 0.0
    multiply(start_of(a), down, across, wide, sums, wide, 0, True, rows, depth, width)
    for i in range(rows if width != columns else 0):
        for j in range(columns):
            totals[i * columns + j] = sums[i * width + j]
    release(room)
    return True


@record_kernel
def running_sums(values: Floats, rows: int, out: Floats) -> None:
    for column in range(len(values) // rows):
        terms, sums = at(start_of(values), column * rows), at(start_of(out), column * rows)
        total = -0.0
        for i in range(rows):
            total += terms[i]
            sums[i] = total


@record_kernel
def spread(low: float, high: float, out: Floats) -> None:
    n = len(out)
    step, upper = (high - low) / (n - 1), at(start_of(out), n - n // 2)
    for i in range(n // 2):  # only 32-bit counts become doubles a vector at a time
        out[i] = low + np.int32(i) * step
    for i in range(n // 2):
        upper[i] = high - np.int32(n // 2 - 1 - i) * step
    if n % 2:
        out[n // 2] = (low + high) / 2
    out[0], out[n - 1] = low, high
