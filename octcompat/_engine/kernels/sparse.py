"""Products in which one side is largely zeros, as after ReLU or dropout.

Leaving out a product with zero changes no bit of a sum, unless the other factor is not finite or
the sum is -0. Only a bias can make it -0.
"""

import math

from octcompat._engine.compiler import IndexPointer, Pointer, on_demand, subroutine
from octcompat._engine.kernels.machine import (
    Strided,
    allocate,
    at,
    corner,
    floats_in,
    indices_in,
    release,
)
from octcompat._engine.kernels.simd import LANES, copy_vector, nonzeros, transpose, whole_vectors
from octcompat._engine.kernels.tiles import MOST_STRIP_VECTORS, Product, multiply_strip
from octcompat._engine.kernels.vectors import finite_run
from octcompat._engine.layout import WIDE_VECTORS

# A strip has a row for each bit of a mask, and stays in the first-level cache.
_STRIP_DEPTH, _BLOCK_ROWS = 64, 256
_STRIP_SIZE = _STRIP_DEPTH * MOST_STRIP_VECTORS * LANES
_COPY_STEP = _STRIP_DEPTH + 8  # or the rows would share a few sets of the cache
_SAMPLES, _WORTH_IT_BELOW = 128, 0.85
_FEWEST_ROWS, _LEAST_DEPTH, _LEAST_WIDTH = 24, 16, max(20, WIDE_VECTORS * LANES)


@subroutine
def may_skip_zeros(product: Product) -> bool:
    rows, width = product.rows, product.width
    is_deep = product.depth >= _LEAST_DEPTH
    is_plain = product.left.row_step == 1 or product.left.column_step == 1
    return is_plain and is_deep and rows >= _FEWEST_ROWS and width >= _LEAST_WIDTH


@subroutine
def _share_filled(matrix: Strided, rows: int, columns: int) -> float:
    filled = 0
    for sample in range(_SAMPLES):
        row, column = sample * rows // _SAMPLES, sample * 49 % _SAMPLES * columns // _SAMPLES
        filled += corner(matrix, row, column).start[0] != 0.0
    return filled / _SAMPLES


@subroutine
def _costs(product: Product) -> tuple[float, float]:
    """Of skipping the left's zeros and the right's, as shares of the plain product's cost.

    The terms after the first are measured: short loops, packing, and transposing, which wider
    vectors speed up less than they do the plain product.
    """
    left, right, _, first, first_row_step, from_zero, rows, depth, width = product
    by_left = _share_filled(left, rows, depth) + LANES / width + 4 / depth + 4 / rows
    by_left += 0.0 if left.column_step == 1 else 4 / width
    if from_zero or first_row_step:
        filled = _share_filled(Strided(right, width, 1), depth, width)
        return by_left, filled + LANES / rows + 16 / depth + 4 / width + (LANES - 4) / 40
    for j in range(width):  # a bias
        if first[j] == 0.0 and math.copysign(1.0, first[j]) < 0.0:
            return math.inf, math.inf
    return by_left, math.inf


@subroutine
def _pack(right: Strided, steps: int, columns: int, strip: Pointer, span: int) -> None:
    """Rows of `span` elements, of which those after `columns` are zero."""
    start, row_step, column_step = right
    done = columns & -LANES if column_step == 1 else columns
    if column_step != 1:
        transpose(start, column_step, columns, steps, strip, span)
    for step in range(steps):
        source, target = at(start, step * row_step), at(strip, step * span)
        for j in range(0, done if column_step == 1 else 0, LANES):
            copy_vector(at(source, j), at(target, j))
        for j in range(done, span):
            target[j] = source[j] if j < columns else 0.0


@subroutine
def _multiply_nonzeros(
    product: Product, right: Strided, columns: int, strip: Pointer, masks: IndexPointer
) -> None:
    """`right` stands in for the product's, and reads as zeros after its `columns`."""
    left, _, out, first, first_row_step, from_zero, rows, depth, width = product
    blocks, chunks = -(-rows // _BLOCK_ROWS), -(-depth // _STRIP_DEPTH)
    most = (-(-depth // chunks) + 7) & -8  # whole cache lines
    strips = -(-width // (MOST_STRIP_VECTORS * LANES))
    for block in range(blocks):
        low, high = rows * block // blocks, rows * (block + 1) // blocks
        sums, sums_step = at(first, low * first_row_step), first_row_step
        for k in range(0, depth, most):
            steps, part, j = min(most, depth - k), corner(left, low, k), 0
            if left.column_step != 1:
                copy = at(strip, _STRIP_SIZE)
                transpose(part.start, left.column_step, steps, high - low, copy, _COPY_STEP)
                part = Strided(copy, _COPY_STEP, 1)
            for i in range(high - low):
                masks[i] = nonzeros(corner(part, i, 0).start, steps)
            for number in range(1, strips + 1):
                span = width // LANES * number // strips * LANES - j
                _pack(corner(right, k, j), steps, min(columns - j, span), strip, span)
                # Zero times Inf is NaN, so such a strip takes every term.
                forced = 0 if finite_run(strip, 1, steps * span) else ~(-2 << (steps - 1))
                rest = Product(
                    part, strip, at(out, low * width + j), at(sums, j), sums_step,
                    from_zero and k == 0, high - low, steps, width,
                )  # fmt: skip
                multiply_strip(rest, span // LANES, masks, forced)
                j += span
            sums, sums_step = at(out, low * width), width


@on_demand
def multiply_skipping_zeros(product: Product) -> bool:
    """Compute a product if skipping zeros is faster, and say whether it was."""
    left, right, out, first, first_row_step, from_zero, rows, depth, width = product
    by_left, by_right = _costs(product)
    if min(by_left, by_right) >= _WORTH_IT_BELOW:
        return False
    mirrored, dense, columns = by_right < by_left, Strided(right, width, 1), width
    strip, masks = allocate(_STRIP_SIZE + _BLOCK_ROWS * _COPY_STEP), allocate(_BLOCK_ROWS)
    span = whole_vectors(rows)
    turned = allocate(width * span if mirrored else 0)
    has_room = (strip != 0) & (masks != 0) & (turned != 0)
    if has_room:
        sums = floats_in(turned)
        if mirrored:  # the transpose of the product has the zeros on its left
            for j in range(width):
                for i in range(rows, span):
                    sums[j * span + i] = 0.0
            transpose(first, first_row_step, 0 if from_zero else rows, width, sums, span)
            product = Product(
                Strided(right, 1, width), right, sums, sums, span, from_zero, width, depth, span
            )
            dense, columns = Strided(left.start, left.column_step, left.row_step), rows
        _multiply_nonzeros(product, dense, columns, floats_in(strip), indices_in(masks))
        transpose(sums, span, width if mirrored else 0, rows, out, width)
    for handle in turned, masks, strip:
        release(handle)
    return bool(has_room)
