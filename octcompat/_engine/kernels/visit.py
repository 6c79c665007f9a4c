"""SGD's two products with one sample. The forward one also applies the last sample's update."""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import (
    INDEX_POINTER,
    IndexPointer,
    Pointer,
    linked,
    machine_type,
    subroutine,
)
from octcompat._engine.kernels.machine import machine_code
from octcompat._engine.kernels.simd import LANES, SQUARE, Vectors

_INT = ir.IntType(64)
_STRIP_VECTORS = 8
# Going backward: enough sums to hide the latency of an addition, with a register for each row.
ROWS_AT_ONCE = 12 // LANES * LANES
_SKIP_ZEROS_FROM_WIDTH = 32  # below this, finding the zeros costs more than using them


class Visit(NamedTuple):
    """First matrix[k] -= (row_factors[k]·column_factors)·rate, and likewise the biases.

    Then outputs = biases + Σ inputs[k]·matrix[k].
    """

    matrix: Pointer
    rows: int
    width: int
    # The update: the last sample's inputs and its δ.
    row_factors: Pointer
    column_factors: Pointer
    rate: float
    biases: Pointer
    # The product.
    inputs: Pointer
    outputs: Pointer
    rectifies: bool  # the outputs, while they are still in registers


class Return(NamedTuple):
    """outputs[k] = Σ matrix[k, j]·deltas[j], for the listed rows k."""

    matrix: Pointer
    width: int
    columns: int  # the rest of the width is zeros
    deltas: Pointer
    outputs: Pointer
    listed: IndexPointer
    rows: int
    is_whole: bool  # the list skips no row
    resumes: bool  # the sums go on from `outputs`
    inputs: Pointer
    is_gated: bool  # a whole list's outputs are zero where its inputs are not positive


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

    ones = simd.kind([1.0] * LANES)
    totals = [simd.accumulator(descend(biases, ones, j)) for j in range(vectors)]
    with simd.loop(count) as loop:
        k = builder.load(builder.gep(listed, [loop.index]))
        k = builder.select(builder.icmp_signed("==", count, visit.rows), loop.index, k)
        row = simd.row(matrix, k, visit.width)
        row_factors = simd.repeat(builder.load(builder.gep(visit.row_factors, [k])))
        values = simd.repeat(builder.load(builder.gep(visit.inputs, [k])))
        for j in range(vectors):
            simd.add_product(totals[j], values, descend(row, row_factors, j))
    with builder.if_then(visit.rectifies):
        for total in totals:
            builder.store(simd.where_positive(*[builder.load(total)] * 2), total)
    for j in range(vectors):
        simd.store(builder.load(totals[j]), outputs, j)


@machine_code(types.void(machine_type(Visit), types.int64, types.int64, INDEX_POINTER, types.int64))
def _strip(builder: Any, visit: Any, column: Any, vectors: Any, listed: Any, count: Any) -> None:
    """Some vectors of a visit from one column on, over every row or `count` listed ones."""
    for known in range(1, _STRIP_VECTORS + 1):
        with builder.if_then(builder.icmp_signed("==", vectors, vectors.type(known))):
            _emit_strip(builder, visit, column, listed, count, known)


@subroutine
def _is_needed(visit: Visit, row: int) -> bool:
    return abs(visit.row_factors[row]) + abs(visit.inputs[row]) != 0.0


@subroutine
def _list_rows(visit: Visit, listed: IndexPointer) -> int:
    """The rows that change something, and how many. If that is all of them, none is written."""
    count = 0
    for k in range(visit.rows):  # several times as fast as listing them
        count += _is_needed(visit, k)
    if count < visit.rows:
        count = 0
        for k in range(visit.rows):
            listed[count] = k
            count += _is_needed(visit, k)
    return count


@linked
def update_and_apply(visit: Visit, listed: IndexPointer) -> None:
    """`listed` is room for a number for each row."""
    count = _list_rows(visit, listed) if visit.width >= _SKIP_ZEROS_FROM_WIDTH else visit.rows
    column = 0
    while column < visit.width:
        vectors = (visit.width - column) // LANES
        if vectors > _STRIP_VECTORS:  # a narrow last strip would wait on its own sums
            vectors = min(_STRIP_VECTORS, vectors - _STRIP_VECTORS // 2)
        _strip(visit, column, vectors, listed, count)
        column += vectors * LANES


def _emit_rows(builder: Any, job: Any, rows: list[Any], totals: list[Any]) -> None:
    """Add to a vector of sums for each `LANES` rows."""
    simd, narrow = Vectors(builder), Vectors(builder, SQUARE)
    starts = [simd.row(job.matrix, row, job.width) for row in rows]
    squares = builder.udiv(builder.add(job.columns, _INT(SQUARE - 1)), _INT(SQUARE))
    with simd.loop(squares) as square:
        column = builder.mul(square.index, _INT(SQUARE))
        deltas, *parts = (narrow.load(builder.gep(p, [column]), 0) for p in (job.deltas, *starts))
        for low, total in zip(range(0, ROWS_AT_ONCE, LANES), totals, strict=True):
            weights = simd.stacked(parts[low : low + LANES])
            terms = list(map(builder.fmul, weights, simd.stacked([deltas] * LANES)))
            for term in simd.transposed(terms):
                builder.store(builder.fadd(builder.load(total), term), total)


def _store_vectors(builder: Any, job: Any, row: Any, left: Any, totals: list[Any]) -> None:
    """The sums of the rows that are `left`. A vector load would wait long on separate stores."""
    simd = Vectors(builder)
    for number, total in enumerate(totals):
        count = builder.sub(left, _INT(number * LANES))
        with builder.if_then(builder.icmp_signed(">", count, _INT(0))):
            inputs = simd.load(builder.gep(job.inputs, [row]), number)
            ones = simd.only(simd.kind([1.0] * LANES), simd.lanes_that_are("<", count))
            signs = builder.select(job.is_gated, inputs, ones)
            sums = simd.where_positive(builder.load(total), signs)
            simd.store(sums, builder.gep(job.outputs, [row]), number)


@machine_code(types.void(machine_type(Return)))
def _multiply_rows(builder: Any, job: Any) -> None:
    simd, last = Vectors(builder), builder.sub(job.rows, _INT(1))
    with simd.loop(builder.sdiv(builder.add(last, _INT(ROWS_AT_ONCE)), _INT(ROWS_AT_ONCE))) as turn:
        first = builder.mul(turn.index, _INT(ROWS_AT_ONCE))
        rows = []
        for i in range(ROWS_AT_ONCE):  # past the end, the last row is repeated
            place = builder.add(first, _INT(i))
            place = builder.select(builder.icmp_signed("<", place, last), place, last)
            rows.append(builder.load(builder.gep(job.listed, [place])))
        groups = [rows[low : low + LANES] for low in range(0, ROWS_AT_ONCE, LANES)]
        totals = [simd.accumulator(simd.kind(None)) for _ in groups]
        with builder.if_then(job.resumes):
            for group, total in zip(groups, totals, strict=True):
                sums = simd.kind(None)
                for lane, row in enumerate(group):
                    value = builder.load(builder.gep(job.outputs, [row]))
                    sums = builder.insert_element(sums, value, _INT(lane))
                builder.store(sums, total)
        _emit_rows(builder, job, rows, totals)
        with builder.if_else(job.is_whole) as (by_vectors, one_by_one):
            with by_vectors:
                _store_vectors(builder, job, rows[0], builder.sub(job.rows, first), totals)
            with one_by_one:
                for group, total in zip(groups, totals, strict=True):
                    for lane, row in enumerate(group):
                        value = builder.extract_element(builder.load(total), _INT(lane))
                        builder.store(value, builder.gep(job.outputs, [row]))


@linked
def pass_back(job: Return) -> None:
    _multiply_rows(job)
