"""Matrix products, cut into panels that fit the caches and tiles that fit the registers."""

from octcompat._engine.compiler import Pointer, linked, on_demand, subroutine
from octcompat._engine.kernels.machine import Strided, allocate, at, corner, floats_in, release
from octcompat._engine.kernels.simd import LANES, copy_vector
from octcompat._engine.kernels.sparse import may_skip_zeros, multiply_skipping_zeros
from octcompat._engine.kernels.tiles import (
    FLAT_VECTORS,
    TILE_VECTORS,
    Product,
    Tiling,
    multiply_packed_tiles,
    multiply_tiles,
)
from octcompat._engine.layout import TILE_ROWS, WIDE_VECTORS

_TILE_COLUMNS, _WIDEST_FLAT = TILE_VECTORS * LANES, FLAT_VECTORS[0]

# A panel of the right-hand matrix this size stays in the second-level cache.
_PANEL_DEPTH = _PANEL_COLUMNS = 128
# Copying a panel into the order in which tiles read it pays from this size on.
_PACK_FROM_BANDS, _PACK_FROM_TILES, _PACK_FROM_DEPTH = 4, max(2, WIDE_VECTORS // TILE_VECTORS), 16


@on_demand
def multiply_packed(product: Product, bands: int, across: int) -> bool:
    """Whole tiles of a panel, by way of a copy. False if there is no room for it."""
    left, right, out, first, first_row_step, from_zero, rows, depth, width = product
    tile_step = depth * _TILE_COLUMNS
    room = allocate(across * tile_step)
    if room == 0:
        return False
    copy = floats_in(room)
    for step in range(depth):
        for tile in range(across):
            source = at(right, step * width + tile * _TILE_COLUMNS)
            target = at(copy, step * _TILE_COLUMNS + tile * tile_step)
            for lane in range(0, _TILE_COLUMNS, LANES):
                copy_vector(at(source, lane), at(target, lane))
    packed = Product(left, copy, out, first, first_row_step, from_zero, rows, depth, width)
    multiply_packed_tiles(packed, Tiling(True, TILE_VECTORS, bands, across, 0, tile_step))
    release(room)
    return True


@linked
def compute(product: Product) -> None:
    if may_skip_zeros(product) and multiply_skipping_zeros(product):
        return
    left, right, out, first, first_row_step, from_zero, rows, depth, width = product
    k, may_pack = 0, (depth >= _PACK_FROM_DEPTH) & ((left.row_step == 1) | (left.column_step == 1))
    for panels in range((depth + _PANEL_DEPTH - 1) // _PANEL_DEPTH, 0, -1):
        steps = ((depth - k) // panels + 7) & -8 if panels > 1 else depth - k  # whole cache lines
        i = 0
        while i < rows:
            tall, j = rows - i > 2, 0
            bands = max(1, (rows - i) // TILE_ROWS) if tall else rows - i
            while j < width:
                vectors = min(width - j, _PANEL_COLUMNS) // LANES
                widest = TILE_VECTORS if tall else _WIDEST_FLAT
                tile = widest if vectors >= widest else min(vectors, 2 if tall else 3)
                across = vectors // widest if tile == widest else 1
                rest = Product(
                    corner(left, i, k), at(right, k * width + j), at(out, i * width + j),
                    at(first, i * first_row_step + j), first_row_step, from_zero, rows - i, steps,
                    width,
                )  # fmt: skip
                pack = may_pack & (bands >= _PACK_FROM_BANDS) & (across >= _PACK_FROM_TILES)
                if not (pack and multiply_packed(rest, bands, across)):
                    multiply_tiles(rest, Tiling(tall, tile, bands, across, width, tile * LANES))
                j += across * tile * LANES
            i += bands * TILE_ROWS if tall else bands
        first, first_row_step, from_zero = out, width, False
        k += steps


@subroutine
def multiply(
    left: Pointer, row_step: int, column_step: int, right: Pointer, out: Pointer, first: Pointer,
    first_row_step: int, from_zero: bool, rows: int, depth: int, width: int,
) -> None:  # fmt: skip
    """`compute`, with a `Product`'s fields in a row, as BLAS takes them."""
    matrix = Strided(left, row_step, column_step)
    compute(Product(matrix, right, out, first, first_row_step, from_zero, rows, depth, width))
