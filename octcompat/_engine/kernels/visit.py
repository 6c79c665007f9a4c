"""SGD's visit to one matrix, which serves the last sample's update and this sample's product."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types

from octcompat._engine.compiler import (
    INDEX_POINTER,
    IndexPointer,
    Pointer,
    machine_type,
    subroutine,
)
from octcompat._engine.kernels.machine import LANES, Vectors, machine_code

_SKIP_ZEROS_FROM_WIDTH = 32  # below this, finding the zeros costs more than using them


class Visit(NamedTuple):
    """First matrix[k] -= (row_factors[k]·column_factors)·rate, and likewise the biases.

    Then outputs = biases + Σ inputs[k]·matrix[k].
    """

    matrix: Pointer
    rows: int
    width: int
    # The update. Going forward, these are the last sample's inputs and its δ.
    row_factors: Pointer
    column_factors: Pointer
    rate: float
    biases: Pointer
    bias_factor: float
    # The product.
    inputs: Pointer
    outputs: Pointer


class RowLists(NamedTuple):
    every: IndexPointer  # counts from 0
    chosen: IndexPointer  # room for as many


def _strip(vectors: int) -> Callable[..., None]:
    """Code for `vectors` vectors of a visit from one column on, over `count` listed rows."""

    @machine_code(types.void(machine_type(Visit), types.int64, INDEX_POINTER, types.int64))
    def strip(builder: Any, visit: Any, column: Any, listed: Any, count: Any) -> None:
        simd = Vectors(builder)
        matrix, column_factors, biases, outputs = (
            builder.gep(pointer, [column])
            for pointer in (visit.matrix, visit.column_factors, visit.biases, visit.outputs)
        )
        rates = simd.repeat(visit.rate)
        factors = [simd.load(column_factors, j) for j in range(vectors)]

        def descend(row: Any, row_factor: Any, j: int) -> Any:
            step = builder.fmul(builder.fmul(simd.repeat(row_factor), factors[j]), rates)
            updated = builder.fsub(simd.load(row, j), step)
            simd.store(updated, row, j)
            return updated

        totals = [simd.accumulator(descend(biases, visit.bias_factor, j)) for j in range(vectors)]
        with simd.loop(count) as loop:
            k = builder.load(builder.gep(listed, [loop.index]))
            row_factor = builder.load(builder.gep(visit.row_factors, [k]))
            value = builder.load(builder.gep(visit.inputs, [k]))
            for j in range(vectors):
                updated = descend(simd.row(matrix, k, visit.width), row_factor, j)
                simd.add_product(totals[j], simd.repeat(value), updated)
        for j in range(vectors):
            simd.store(builder.load(totals[j]), outputs, j)

    return strip


_strip_wide, _strip_half, _strip_double, _strip_single = map(_strip, (8, 4, 2, 1))


@subroutine
def update_and_apply(visit: Visit, lists: RowLists) -> None:
    listed, count = lists.every, visit.rows
    if visit.width >= _SKIP_ZEROS_FROM_WIDTH:
        listed, count = lists.chosen, 0
        for k in range(visit.rows):
            listed[count] = k
            count += abs(visit.row_factors[k]) + abs(visit.inputs[k]) != 0.0
    column = 0
    while column < visit.width:
        vectors = (visit.width - column) // LANES
        if vectors >= 8:
            _strip_wide(visit, column, listed, count)
            column += 8 * LANES
        elif vectors >= 4:
            _strip_half(visit, column, listed, count)
            column += 4 * LANES
        elif vectors >= 2:
            _strip_double(visit, column, listed, count)
            column += 2 * LANES
        else:
            _strip_single(visit, column, listed, count)
            column += LANES
