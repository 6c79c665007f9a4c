"""Every activation and its derivative, over a block of rows.

A block has `rows` rows of `count` values, `stride` apart. The padding after each row is zero.
"""

import math

from octcompat._engine.codes import Activation
from octcompat._engine.compiler import Pointer, linked, on_demand, subroutine
from octcompat._engine.kernels.libm import erfc, exponentiate, one_minus_squares
from octcompat._engine.kernels.machine import at
from octcompat._engine.kernels.simd import (
    LANES,
    clear_padding,
    copy_vector,
    divide_lanes,
    keep_where_positive,
    largest_by_vectors,
    shift_and_scale,
    subtract_vector,
    whole_vectors,
)

_ROOT_HALF = math.sqrt(0.5)
_NORMAL_DENSITY_AT_ZERO = 0.3989422804014327
_SKIP_ZEROS_FROM = 16
_KSPARSE_KEPT = 25
_NORM_FLOOR = 1e-8


@subroutine
def first_largest(values: Pointer, count: int) -> int:
    place, largest = 0, values[0]
    for j in range(1, count):
        larger = values[j] > largest
        place = j if larger else place
        largest = values[j] if larger else largest
    return place


@subroutine
def _largest(values: Pointer, count: int) -> float:
    largest = values[0]
    for j in range(1, count):
        largest = values[j] if values[j] > largest else largest
    return largest


@subroutine
def sigmoid_from(falling: float) -> float:
    """The sigmoid of z, given exp(-z)."""
    return 1.0 / (1.0 + falling)


@linked
def softmax(z: Pointer, y: Pointer, rows: int, count: int, stride: int) -> float:
    """Fill `y`, which may be `z`, and return the sum that its first row was divided by."""
    largest = total = 0.0
    for row in range(rows):  # the rows close up, so that no exponential is spent on padding
        source = at(z, row * stride)
        largest = largest_by_vectors(source, count) if count >= LANES else _largest(source, count)
        for j in range(0, stride if rows > 1 else 0, LANES):
            subtract_vector(at(source, j), largest, at(y, row * count + j))
    if rows > 1:  # a single row was spared that copy: its largest is taken off in the exponent
        z, largest = y, 0.0
    exponentiate(z, 1.0, -largest, y, rows * count)
    for row in range(rows - 1, -1, -1):
        source, total = at(y, row * count), 0.0
        for j in range(count):
            total += source[j]
        for j in range(stride - LANES, -1, -LANES):
            divide_lanes(at(source, j), total, at(y, row * stride + j), count - j)
    return total


@subroutine
def _spread(block: Pointer, rows: int, count: int, stride: int) -> None:
    """Move rows that have closed up back to their places."""
    for row in range(rows - 1 if count < stride else 0, 0, -1):
        for j in range(stride - LANES, -1, -LANES):
            copy_vector(at(block, row * count + j), at(block, row * stride + j))
    clear_padding(block, rows, count, stride)


@on_demand
def _exponential_family(
    code: int, y: Pointer, slope: Pointer, rows: int, count: int, stride: int,
    with_slope: bool, keep_nan: bool,
) -> None:  # fmt: skip
    for row in range(1, rows if count < stride else 0):  # close up, as in `softmax`
        for j in range(0, stride, LANES):
            copy_vector(at(y, row * stride + j), at(y, row * count + j))
    size = whole_vectors(rows * count)
    if code == Activation.SIGMOID:
        exponentiate(y, -1.0, 0.0, y, size)
        for j in range(size):
            y[j] = value = sigmoid_from(y[j])
            slope[j] = value * (1.0 - value)
    elif code == Activation.ELU:
        exponentiate(y, 1.0, 0.0, slope, size)
        for j in range(size):
            z, rising = y[j], slope[j]
            y[j] = z if z >= 0.0 else rising - 1.0
            slope[j] = 1.0 if z >= 0.0 else rising
    else:  # tanh
        exponentiate(y, 1.0, 0.0, slope, size)
        exponentiate(y, -1.0, 0.0, y, size)
        overflow = math.nan if keep_nan else math.inf  # nothing equals NaN
        for j in range(size):
            rising, falling = slope[j], y[j]
            value = (rising - falling) / (rising + falling)
            value = 1.0 if rising == overflow else value
            y[j] = -1.0 if falling == overflow else value
        one_minus_squares(y, slope, size if with_slope else 0)
    _spread(y, rows, count, stride)
    _spread(slope, rows if with_slope else 0, count, stride)


@subroutine
def _gelu(y: Pointer, slope: Pointer, count: int, stride: int, with_slope: bool) -> None:
    if with_slope:
        for j in range(stride):
            slope[j] = (-0.5 * y[j]) * y[j]
        exponentiate(slope, 1.0, 0.0, slope, stride)
    for j in range(count):
        z = y[j]
        tail = erfc(-z * _ROOT_HALF)
        y[j] = (z * 0.5) * tail
        slope[j] = 0.5 * tail + z * (_NORMAL_DENSITY_AT_ZERO * slope[j]) if with_slope else 0.0


@subroutine
def _keep_largest(y: Pointer, slope: Pointer, count: int) -> None:
    """Zero all but the row's largest magnitudes. `slope` first holds those, in falling order."""
    kept = min(_KSPARSE_KEPT, count)
    for j in range(kept):
        slope[j] = 0.0
    for j in range(count):
        magnitude, place = abs(y[j]), kept - 1
        if magnitude > slope[place]:
            while place > 0 and magnitude > slope[place - 1]:
                slope[place] = slope[place - 1]
                place -= 1
            slope[place] = magnitude
    threshold = slope[kept - 1]
    for j in range(count):
        y[j] = 0.0 if abs(y[j]) < threshold else y[j]
        slope[j] = 1.0 if y[j] != 0.0 else 0.0


@subroutine
def _normalise(y: Pointer, slope: Pointer, count: int) -> None:
    """Scale the row to unit length. `slope[0]` keeps the factor."""
    total = _NORM_FLOOR
    for j in range(count):
        total += y[j] * y[j]
    factor = 1.0 / math.sqrt(total)
    for j in range(count):
        y[j] *= factor
    slope[0] = factor


@on_demand
def _row_by_row(
    code: int, y: Pointer, slope: Pointer, rows: int, count: int, stride: int, with_slope: bool
) -> None:
    for row in range(rows):
        values, slopes = at(y, row * stride), at(slope, row * stride)
        if code == Activation.GELU:
            _gelu(values, slopes, count, stride, with_slope)
        elif code == Activation.KSPARSE:
            _keep_largest(values, slopes, count)
        else:
            _normalise(values, slopes, count)


@linked
def activate(
    code: int, y: Pointer, slope: Pointer, rows: int, count: int, stride: int,
    with_slope: bool, keep_nan: bool,
) -> None:  # fmt: skip
    """Replace z by f(z) in `y`, leaving in `slope` what `differentiate` needs."""
    if code == Activation.LINEAR or code == Activation.CUSTOM:
        return
    if code == Activation.RELU:
        for j in range(0, rows * stride, LANES):
            keep_where_positive(at(y, j), at(y, j))
    elif code == Activation.LRELU or code == Activation.LEAKY_RELU:
        # Octave's variant counts 0 as positive; the other does not.
        leak, lowest = (0.01, 0.0) if code == Activation.LRELU else (0.1, 5e-324)
        for j in range(rows * stride):
            slope[j] = factor = 1.0 if y[j] >= lowest else leak
            y[j] *= factor
    elif code == Activation.REHU:
        for j in range(rows * stride):
            z = y[j]
            bend = min(max(z, 0.0), 0.5)
            slope[j] = 2.0 * bend
            y[j] = z - 0.25 if z > 0.5 else bend * bend
    elif code == Activation.SOFTMAX:
        softmax(y, y, rows, count, stride)
    elif code == Activation.SIGMOID or code == Activation.TANH or code == Activation.ELU:
        _exponential_family(code, y, slope, rows, count, stride, with_slope, keep_nan)
    else:
        _row_by_row(code, y, slope, rows, count, stride, with_slope)


@subroutine
def _along(y: Pointer, g: Pointer, count: int) -> float:
    total = 0.0
    for j in range(count):
        if count < _SKIP_ZEROS_FROM or g[j] != 0.0:  # cross entropy leaves just one
            total += y[j] * g[j]
    return total


@on_demand
def _differentiate_norm(
    y: Pointer, slope: Pointer, g: Pointer, rows: int, count: int, stride: int
) -> None:
    for row in range(rows):
        values, slopes = at(y, row * stride), at(g, row * stride)
        along = _along(values, slopes, count)
        for j in range(count):
            slopes[j] = (slopes[j] - values[j] * along) * slope[row * stride]


@linked
def differentiate(
    code: int, y: Pointer, slope: Pointer, g: Pointer, rows: int, count: int, stride: int
) -> None:
    """Replace the gradient at y by the gradient at z, in `g`."""
    if code == Activation.LINEAR:
        return
    if code == Activation.RELU:
        for j in range(0, rows * stride, LANES):
            keep_where_positive(at(g, j), at(y, j))
    elif code == Activation.SOFTMAX:
        for row in range(rows):
            values, slopes = at(y, row * stride), at(g, row * stride)
            along = _along(values, slopes, count)
            for j in range(0, stride, LANES):
                shift_and_scale(at(slopes, j), along, at(values, j))
    elif code == Activation.NORM:
        _differentiate_norm(y, slope, g, rows, count, stride)
    else:
        for j in range(0, rows * stride, LANES):
            shift_and_scale(at(g, j), 0.0, at(slope, j))
