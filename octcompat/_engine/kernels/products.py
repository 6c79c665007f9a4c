"""Matrix products that keep Octave's order of summation.

Vector lanes and registers hold separate sums, so no sum is ever split. The innermost loops are
generated as LLVM code, because Numba alone will not keep a tile of sums in registers.

Where the left side is largely zeros, as after ReLU or dropout, products with zero are left out.
That changes no bit of a sum, unless the other factor is not finite or the sum is -0.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import (
    INDEX_POINTER,
    POINTER,
    IndexPointer,
    Pointer,
    linked,
    machine_type,
    on_demand,
    subroutine,
)
from octcompat._engine.kernels.machine import (
    LANES,
    Strided,
    Vectors,
    allocate,
    at,
    copy_vector,
    corner,
    floats_in,
    indices_in,
    machine_code,
    release,
)
from octcompat._engine.kernels.vectors import finite_run

_TILE_VECTORS = LANES // 2  # AVX-512 also has twice the registers
TILE_ROWS = 6
_TILE_COLUMNS = _TILE_VECTORS * LANES

# A panel of the right-hand matrix this size stays in the second-level cache.
_PANEL_DEPTH = _PANEL_COLUMNS = 128
# Copying a panel into the order in which tiles read it pays once this many rows use it, and
# once it is too large for the first-level cache.
_PACK_FROM_ROWS, _PACK_FROM_SIZE = 4 * TILE_ROWS, 3000

_STRIP_VECTORS = 8
_STRIP_COLUMNS = _STRIP_VECTORS * LANES
# A strip this deep stays in the first-level cache while this many rows use it.
_STRIP_DEPTH, _STRIP_ROWS = 64, 128
_SAMPLES = 128
_SAMPLE_FROM_SIZE = 3000  # a smaller left side is not worth searching for zeros


class Product(NamedTuple):
    """out[i, j] = first[i, j] + left[i, 0]·right[0, j] + left[i, 1]·right[1, j] + ..., in order.

    `right` and `out` have rows of `width` elements, a multiple of `LANES`.
    """

    left: Strided
    right: Pointer
    out: Pointer
    first: Pointer
    first_row_step: int
    from_zero: bool  # `first` reads as zeros
    rows: int
    depth: int
    width: int


def _tile(height: int, vectors: int) -> Callable[..., None]:
    """Code for the first `height` rows and `vectors` vectors of a product."""

    @machine_code(types.void(machine_type(Product), types.int64))
    def tile(builder: Any, product: Any, right_row_step: Any) -> None:
        simd, left = Vectors(builder), product.left
        # A short tile repeats its last row, which stores the same values twice.
        last_row = builder.sub(product.rows, ir.IntType(64)(1))
        rows = [
            builder.select(builder.icmp_signed("<", row, last_row), row, last_row)
            for row in map(ir.IntType(64), range(height))
        ]
        totals = {}
        for i, row in enumerate(rows):
            for j in range(vectors):
                first = simd.load(simd.row(product.first, row, product.first_row_step), j)
                initial = builder.select(product.from_zero, simd.kind(None), first)
                totals[i, j] = simd.accumulator(initial)
        left_rows = [simd.row(left.start, row, left.row_step) for row in rows]
        with simd.loop(product.depth) as loop:
            right_row = simd.row(product.right, loop.index, right_row_step)
            right = [simd.load(right_row, j) for j in range(vectors)]
            for i in range(height):
                value = builder.load(simd.row(left_rows[i], loop.index, left.column_step))
                repeated = simd.repeat(value)
                for j in range(vectors):
                    simd.add_product(totals[i, j], repeated, right[j])
        for (i, j), total in totals.items():
            simd.store(builder.load(total), simd.row(product.out, rows[i], product.width), j)

    return tile


_tall_wide, _tall_double, _tall_single = (_tile(TILE_ROWS, n) for n in (_TILE_VECTORS, 2, 1))
_flat_wide, _flat_single = (_tile(1, n) for n in (_TILE_VECTORS, 1))


@machine_code(
    types.void(POINTER, INDEX_POINTER, types.int64, POINTER, POINTER, types.boolean, POINTER)
)
def _add_rows(
    builder: Any, values: Any, offsets: Any, count: Any, strip: Any, first: Any, from_zero: Any,
    out: Any,
) -> None:  # fmt: skip
    """out = first + Σ values[k] times the row of the strip that starts at offsets[k]."""
    simd = Vectors(builder)
    totals = [
        simd.accumulator(builder.select(from_zero, simd.kind(None), simd.load(first, j)))
        for j in range(_STRIP_VECTORS)
    ]
    with simd.loop(count) as loop:
        value, offset = (builder.load(builder.gep(p, [loop.index])) for p in (values, offsets))
        left, row = simd.repeat(value), builder.gep(strip, [offset])
        for j, total in enumerate(totals):
            simd.add_product(total, left, simd.load(row, j))
    for j, total in enumerate(totals):
        simd.store(builder.load(total), out, j)


@subroutine
def _zeros_can_be_skipped(product: Product, columns: int) -> bool:
    """Judged from a sample. Listing a row's nonzeros costs about as much as 3 vectors' work."""
    left, right, _, first, first_row_step, from_zero, rows, depth, width = product
    filled = 0
    for sample in range(_SAMPLES):
        row, step = sample * rows // _SAMPLES, sample * 49 % _SAMPLES * depth // _SAMPLES
        filled += left.start[row * left.row_step + step * left.column_step] != 0.0
    if filled / _SAMPLES + 3 * LANES / columns >= 0.75:
        return False
    for j in range(0 if from_zero or first_row_step else columns):  # only a bias can start at -0
        if first[j] == 0.0:
            return False
    return finite_run(right, 1, depth * width)


@subroutine
def _multiply_nonzeros(
    product: Product, columns: int, strip: Pointer, values: Pointer, offsets: IndexPointer,
    ends: IndexPointer,
) -> None:  # fmt: skip
    left, right, out, first, first_row_step, from_zero, rows, depth, width = product
    ends[0] = 0
    for low in range(0, rows, _STRIP_ROWS):
        height, block = min(_STRIP_ROWS, rows - low), at(out, low * width)
        sums, sums_step = at(first, low * first_row_step), first_row_step
        for k in range(0, depth, _STRIP_DEPTH):
            steps, count = min(_STRIP_DEPTH, depth - k), 0
            for i in range(height):
                row = corner(left, low + i, k).start
                for step in range(steps):
                    value = values[count] = row[step * left.column_step]
                    offsets[count] = step * _STRIP_COLUMNS
                    count += value != 0.0
                ends[i + 1] = count
            for j in range(0, columns, _STRIP_COLUMNS):
                for step in range(steps):
                    source = at(right, (k + step) * width + j)
                    target = at(strip, step * _STRIP_COLUMNS)
                    for lane in range(0, _STRIP_COLUMNS, LANES):
                        copy_vector(at(source, lane), at(target, lane))
                for i in range(height):
                    _add_rows(
                        at(values, ends[i]), at(offsets, ends[i]), ends[i + 1] - ends[i], strip,
                        at(sums, i * sums_step + j), from_zero and k == 0, at(block, i * width + j),
                    )  # fmt: skip
            sums, sums_step = block, width


@on_demand
def multiply_skipping_zeros(product: Product) -> int:
    """Do whole strips of a product, if that is faster. Returns how many columns."""
    columns = product.width // _STRIP_COLUMNS * _STRIP_COLUMNS
    if not _zeros_can_be_skipped(product, columns):
        return 0
    strip, ends = allocate(_STRIP_DEPTH * _STRIP_COLUMNS), allocate(_STRIP_ROWS + 1)
    values, offsets = allocate(_STRIP_DEPTH * _STRIP_ROWS), allocate(_STRIP_DEPTH * _STRIP_ROWS)
    has_room = (strip != 0) & (values != 0) & (offsets != 0) & (ends != 0)
    if has_room:
        _multiply_nonzeros(
            product, columns, floats_in(strip), floats_in(values), indices_in(offsets),
            indices_in(ends),
        )  # fmt: skip
    for handle in offsets, values, ends, strip:
        release(handle)
    return columns if has_room else 0


@subroutine
def _packed(panel: Pointer, steps: int, column: int) -> Pointer:
    """Where a column starts in a panel that holds one tile's columns after another's."""
    within = column & (_TILE_COLUMNS - 1)
    start: Pointer = at(panel, (column - within) * steps + within)
    return start


@linked
def compute(product: Product) -> None:
    left, right, out, first, first_row_step, from_zero, rows, depth, width = product
    done = room = 0
    if rows >= _PACK_FROM_ROWS:
        if width >= _STRIP_COLUMNS and rows * depth >= _SAMPLE_FROM_SIZE:
            done = multiply_skipping_zeros(product)
        if width > max(done, _TILE_COLUMNS) and depth * width > _PACK_FROM_SIZE:
            room = allocate(_PANEL_DEPTH * _PANEL_COLUMNS)
    k, copy = 0, floats_in(room)
    while k < depth:
        steps = min(_PANEL_DEPTH, depth - k)
        pack = room != 0 and steps * width > _PACK_FROM_SIZE
        right_step, panel = _TILE_COLUMNS if pack else width, done
        while panel < width:
            panel_end = min(panel + _PANEL_COLUMNS, width)
            for step in range(steps if pack else 0):
                for j in range(panel, panel_end, LANES):
                    target = at(_packed(copy, steps, j - panel), step * _TILE_COLUMNS)
                    copy_vector(at(right, (k + step) * width + j), target)
            i = 0
            while i < rows:
                band, tall, j = corner(left, i, k), rows - i > 2, panel
                while j < panel_end:
                    columns = _packed(copy, steps, j - panel) if pack else at(right, k * width + j)
                    rest = Product(
                        band, columns, at(out, i * width + j), at(first, i * first_row_step + j),
                        first_row_step, from_zero, rows - i, steps, width,
                    )  # fmt: skip
                    vectors = (panel_end - j) // LANES
                    if vectors >= _TILE_VECTORS:
                        _tall_wide(rest, right_step) if tall else _flat_wide(rest, right_step)
                        j += _TILE_COLUMNS
                    elif vectors >= 2 and tall:
                        _tall_double(rest, right_step)
                        j += 2 * LANES
                    else:
                        _tall_single(rest, right_step) if tall else _flat_single(rest, right_step)
                        j += LANES
                i += TILE_ROWS if tall else 1
            panel = panel_end
        first, first_row_step, from_zero = out, width, False
        k += steps
    if room:
        release(room)


@subroutine
def multiply(
    left: Pointer, row_step: int, column_step: int, right: Pointer, out: Pointer, first: Pointer,
    first_row_step: int, from_zero: bool, rows: int, depth: int, width: int,
) -> None:  # fmt: skip
    """`compute`, with a `Product`'s fields in a row, as BLAS takes them."""
    matrix = Strided(left, row_step, column_step)
    compute(Product(matrix, right, out, first, first_row_step, from_zero, rows, depth, width))
