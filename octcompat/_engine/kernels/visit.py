"""SGD's visit to one matrix, which serves the last sample's update and this sample's product."""

from typing import Any, NamedTuple

from numba import types

from octcompat._engine.compiler import INDEX_POINTER, IndexPointer, Pointer, linked, machine_type
from octcompat._engine.kernels.machine import LANES, Vectors, machine_code

_STRIP_VECTORS = 8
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


def _emit_strip(
    builder: Any, visit: Any, column: Any, listed: Any, count: Any, vectors: int
) -> None:
    simd = Vectors(builder)
    matrix, column_factors, biases, outputs = (
        builder.gep(pointer, [column])
        for pointer in (visit.matrix, visit.column_factors, visit.biases, visit.outputs)
    )
    rates = simd.repeat(visit.rate)
    factors = [simd.load(column_factors, j) for j in range(vectors)]

    def descend(row: Any, row_factors: Any, j: int) -> Any:
        step = builder.fmul(builder.fmul(row_factors, factors[j]), rates)
        updated = builder.fsub(simd.load(row, j), step)
        simd.store(updated, row, j)
        return updated

    bias_factors = simd.repeat(visit.bias_factor)
    totals = [simd.accumulator(descend(biases, bias_factors, j)) for j in range(vectors)]
    with simd.loop(count) as loop:
        k = builder.load(builder.gep(listed, [loop.index]))
        k = builder.select(builder.icmp_signed("==", count, visit.rows), loop.index, k)
        row = simd.row(matrix, k, visit.width)
        row_factors = simd.repeat(builder.load(builder.gep(visit.row_factors, [k])))
        values = simd.repeat(builder.load(builder.gep(visit.inputs, [k])))
        for j in range(vectors):
            simd.add_product(totals[j], values, descend(row, row_factors, j))
    for j in range(vectors):
        simd.store(builder.load(totals[j]), outputs, j)


@machine_code(types.void(machine_type(Visit), types.int64, types.int64, INDEX_POINTER, types.int64))
def _strip(builder: Any, visit: Any, column: Any, vectors: Any, listed: Any, count: Any) -> None:
    """Some vectors of a visit from one column on, over every row or `count` listed ones."""
    for known in range(1, _STRIP_VECTORS + 1):
        with builder.if_then(builder.icmp_signed("==", vectors, vectors.type(known))):
            _emit_strip(builder, visit, column, listed, count, known)


@linked
def update_and_apply(visit: Visit, listed: IndexPointer) -> None:
    """`listed` is room for a number for each row."""
    count = visit.rows
    if visit.width >= _SKIP_ZEROS_FROM_WIDTH:
        count = 0
        for k in range(visit.rows):
            listed[count] = k
            count += abs(visit.row_factors[k]) + abs(visit.inputs[k]) != 0.0
    column = 0
    while column < visit.width:
        vectors = (visit.width - column) // LANES
        if vectors > _STRIP_VECTORS:  # a narrow last strip would wait on its own sums
            vectors = min(_STRIP_VECTORS, vectors - _STRIP_VECTORS // 2)
        _strip(visit, column, vectors, listed, count)
        column += vectors * LANES
