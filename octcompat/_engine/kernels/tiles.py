"""The innermost loops of matrix products, in Octave's order of summation.

Vector lanes and registers hold separate sums, so no sum is ever split. The loops are generated as
LLVM code, because Numba alone will not keep a tile of sums in registers.
"""

import itertools
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import INDEX_POINTER, Pointer, machine_type
from octcompat._engine.kernels.machine import Strided, emit_prefetch, machine_code
from octcompat._engine.kernels.simd import LANES, Vectors
from octcompat._engine.layout import TILE_ROWS

TILE_VECTORS = LANES // 2  # AVX-512 also has twice the registers
FLAT_VECTORS = (8, 3, 2, 1)
FEWEST_STRIP_VECTORS, MOST_STRIP_VECTORS = 3, {4: 12, 8: 8}[LANES]
_ROWS_FETCHED = TILE_VECTORS - 1  # of the next band, by each tile

_INT = ir.IntType(64)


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


class Tiling(NamedTuple):
    """`bands` by `across` tiles, from a product's first row and column on."""

    tall: bool  # `TILE_ROWS` high, or else one row
    vectors: int
    bands: int
    across: int
    right_row_step: int
    right_tile_step: int


def _from(simd: Vectors, product: Any, row: Any, column: Any) -> Any:
    """The product with `first` and `out` moved on to one element."""
    first = simd.builder.gep(simd.row(product.first, row, product.first_row_step), [column])
    out = simd.builder.gep(simd.row(product.out, row, product.width), [column])
    return product._replace(first=first, out=out)


def _start_sums(simd: Vectors, product: Any, rows: list[Any], count: int) -> list[Any]:
    sums = [[simd.accumulator(simd.kind(None)) for _ in range(count)] for _ in rows]
    with simd.builder.if_then(simd.builder.not_(product.from_zero)):
        for row, totals in zip(rows, sums, strict=True):
            first = simd.row(product.first, row, product.first_row_step)
            for j, total in enumerate(totals):
                simd.builder.store(simd.load(first, j), total)
    return sums


def _store_sums(simd: Vectors, product: Any, rows: list[Any], sums: list[Any]) -> None:
    for row, totals in zip(rows, sums, strict=True):
        for j, total in enumerate(totals):
            simd.store(simd.builder.load(total), simd.row(product.out, row, product.width), j)


def _emit_tiles(
    builder: Any, product: Any, tiling: Any, height: int, vectors: int, unrolled: int = 1
) -> None:
    simd, left = Vectors(builder), product.left
    # A short band repeats its last row, which stores the same values twice.
    last_row = builder.sub(product.rows, _INT(1))
    places = [
        builder.select(builder.icmp_signed("<", row, last_row), row, last_row)
        for row in map(_INT, range(height))
    ]

    def add_terms(band: Any, columns: Any, step: Any, sums: list[Any]) -> None:
        right_row = simd.row(columns, step, tiling.right_row_step)
        right = [simd.load(right_row, j) for j in range(vectors)]
        values = simd.row(band, step, left.column_step)
        for place, totals in zip(places, sums, strict=True):
            repeated = simd.repeat(builder.load(simd.row(values, place, left.row_step)))
            for total, factor in zip(totals, right, strict=True):
                simd.add_product(total, repeated, factor)

    with simd.loop(tiling.bands) as down, simd.loop(tiling.across) as tile:
        top = builder.mul(down.index, _INT(height))
        here = _from(simd, product, top, builder.mul(tile.index, _INT(vectors * LANES)))
        band = simd.row(left.start, top, left.row_step)
        columns = simd.row(product.right, tile.index, tiling.right_tile_step)
        sums = _start_sums(simd, here, places, vectors)
        odd = builder.urem(product.depth, _INT(unrolled))
        with simd.loop(odd) as single:
            add_terms(band, columns, single.index, sums)
        coming = []
        for number in range(_ROWS_FETCHED if unrolled > 1 else 0):
            ahead = builder.add(builder.mul(tile.index, _INT(_ROWS_FETCHED)), _INT(number))
            ahead = builder.urem(ahead, _INT(height))
            row = simd.row(band, builder.add(ahead, _INT(height)), left.row_step)
            coming.append(simd.row(row, builder.urem(ahead, _INT(unrolled)), left.column_step))
        with simd.loop(builder.udiv(product.depth, _INT(unrolled))) as turn:
            step = builder.add(builder.mul(turn.index, _INT(unrolled)), odd)
            for row in coming:
                emit_prefetch(builder, simd.row(row, step, left.column_step))
            for more in range(unrolled):
                add_terms(band, columns, builder.add(step, _INT(more)), sums)
        _store_sums(simd, here, places, sums)


@machine_code(types.void(machine_type(Product), machine_type(Tiling)))
def multiply_packed_tiles(builder: Any, product: Any, tiling: Any) -> None:
    """Whole tiles of the largest size. One of the left side's steps must be 1.

    The processor decodes a tile's loop fast enough only if it is unrolled, with constant steps.
    """
    left, tiling = product.left, tiling._replace(right_row_step=_INT(TILE_VECTORS * LANES))
    by_rows = product._replace(left=left._replace(column_step=_INT(1)))
    by_columns = product._replace(left=left._replace(row_step=_INT(1)), rows=_INT(TILE_ROWS))
    with builder.if_else(builder.icmp_signed("==", left.column_step, _INT(1))) as branches:
        for branch, known in zip(branches, (by_rows, by_columns), strict=True):
            with branch:
                _emit_tiles(builder, known, tiling, TILE_ROWS, TILE_VECTORS, unrolled=2)


@machine_code(types.void(machine_type(Product), machine_type(Tiling)))
def multiply_tiles(builder: Any, product: Any, tiling: Any) -> None:
    tall = itertools.product([TILE_ROWS], {TILE_VECTORS, 2, 1})
    for height, vectors in (*tall, *itertools.product([1], FLAT_VECTORS)):
        is_tall = tiling.tall if height > 1 else builder.not_(tiling.tall)
        is_wide = builder.icmp_signed("==", tiling.vectors, _INT(vectors))
        with builder.if_then(builder.and_(is_tall, is_wide)):
            _emit_tiles(builder, product, tiling, height, vectors)


def _emit_strip(builder: Any, product: Any, masks: Any, forced: Any, vectors: int) -> None:
    simd, left = Vectors(builder), product.left
    with simd.loop(product.rows) as row:
        here = _from(simd, product, row.index, _INT(0))
        sums = _start_sums(simd, here, [_INT(0)], vectors)
        values = simd.row(left.start, row.index, left.row_step)
        with simd.set_bits(
            builder.or_(builder.load(builder.gep(masks, [row.index])), forced)
        ) as step:
            repeated = simd.repeat(builder.load(builder.gep(values, [step])))
            right_row = simd.row(product.right, step, _INT(vectors * LANES))
            for j, total in enumerate(sums[0]):
                simd.add_product(total, repeated, simd.load(right_row, j))
        _store_sums(simd, here, [_INT(0)], sums)


@machine_code(types.void(machine_type(Product), types.int64, INDEX_POINTER, types.int64))
def multiply_strip(builder: Any, product: Any, vectors: Any, masks: Any, forced: Any) -> None:
    """Some vectors of a product, with `right` packed to that width.

    Row i takes only the terms whose bits are set in `masks[i]` or in `forced`.
    """
    for known in range(FEWEST_STRIP_VECTORS, MOST_STRIP_VECTORS + 1):
        with builder.if_then(builder.icmp_signed("==", vectors, _INT(known))):
            _emit_strip(builder, product, masks, forced, known)
