"""Explicit vectors: an emitter of their code, and small operations made with it."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import POINTER, Pointer, linked, subroutine
from octcompat._engine.layout import ALIGNMENT, lanes
from octcompat._engine.loader import cpu_features
from octcompat._engine.numba_internals import at, call, loop, machine_code, variable

LANES = lanes()
HAS_FMA = not {"+fma", "+neon"}.isdisjoint(cpu_features())
IS_AVX512 = LANES == 8 and "+avx512f" in cpu_features()
SQUARE = 4  # the side of a block that is transposed in registers

_TRANSPOSED_AT_ONCE = 32  # columns
_INT = ir.IntType(64)


class Vectors:
    """Vector loads, stores and accumulators on one IR builder."""

    def __init__(self, builder: Any, lanes: int = LANES) -> None:
        self.builder = builder
        self.kind = ir.VectorType(ir.DoubleType(), lanes)

    def row(self, pointer: Any, index: Any, stride: Any) -> Any:
        return self.builder.gep(pointer, [self.builder.mul(index, stride)])

    def _address(self, pointer: Any, vector: int) -> Any:
        element = self.builder.gep(pointer, [_INT(vector * self.kind.count)])
        return self.builder.bitcast(element, self.kind.as_pointer())

    def load(self, pointer: Any, vector: int) -> Any:
        return self.builder.load(self._address(pointer, vector), align=8)

    def store(self, value: Any, pointer: Any, vector: int) -> None:
        self.builder.store(value, self._address(pointer, vector), align=8)

    def only(self, vector: Any, wanted: Any) -> Any:
        """Zero the other lanes. The fence prevents a masked store, which is slow on AMD."""
        kept = self.builder.select(wanted, vector, self.kind(None))
        return call(self.builder, f"llvm.arithmetic.fence.v{self.kind.count}f64", self.kind, kept)

    def where_positive(self, vector: Any, signs: Any) -> Any:
        """ReLU, and its derivative."""
        return self.only(vector, self.builder.fcmp_ordered(">", signs, self.kind(None)))

    def repeat(self, scalar: Any) -> Any:
        first = self.builder.insert_element(self.kind(ir.Undefined), scalar, ir.IntType(32)(0))
        lane_zero = ir.VectorType(ir.IntType(32), self.kind.count)(None)
        return self.builder.shuffle_vector(first, first, lane_zero)

    def transposed(self, square: list[Any]) -> list[Any]:
        """Of as many vectors as a power of two. Longer vectors hold squares side by side."""
        rows, lanes = list(square), self.kind.count
        for bit in (1 << power for power in range(len(rows).bit_length() - 1)):
            lower = [lanes + lane - bit if lane & bit else lane for lane in range(lanes)]
            upper = [place + bit for place in lower]
            for a in (row for row in range(len(rows)) if not row & bit):
                pair = rows[a], rows[a + bit]
                rows[a], rows[a + bit] = self.shuffled(*pair, lower), self.shuffled(*pair, upper)
        return rows

    def shuffled(self, first: Any, second: Any, places: Sequence[int]) -> Any:
        indices = ir.VectorType(ir.IntType(32), len(places))(list(places))
        return self.builder.shuffle_vector(first, second, indices)

    def stacked(self, rows: list[Any]) -> list[Any]:
        """`SQUARE` whole vectors, from a vector of `SQUARE` lanes for each lane of ours."""
        pairs = zip(rows[:SQUARE], rows[-SQUARE:], strict=True)
        return [self.shuffled(*halves, range(self.kind.count)) for halves in pairs]

    def lanes_that_are(self, comparison: str, number: Any) -> Any:
        places = self.kind([float(lane) for lane in range(self.kind.count)])
        numbers = self.repeat(self.builder.sitofp(number, ir.DoubleType()))
        return self.builder.fcmp_ordered(comparison, places, numbers)

    def accumulator(self, initial: Any) -> Any:
        return variable(self.builder, initial)

    def add_product(self, total: Any, left: Any, right: Any) -> None:
        build = self.builder
        build.store(build.fadd(build.load(total), build.fmul(left, right)), total)

    def loop(self, count: Any) -> Any:
        return loop(self.builder, count)

    @contextlib.contextmanager
    def set_bits(self, mask: Any) -> Iterator[Any]:
        """Emit a loop over the places of a mask's ones, from the lowest up."""
        build, remaining = self.builder, variable(self.builder, mask)
        test, body, end = (build.append_basic_block() for _ in range(3))
        build.branch(test)
        build.position_at_end(test)
        bits = build.load(remaining)
        build.cbranch(build.icmp_signed("!=", bits, _INT(0)), body, end)
        build.position_at_end(body)
        build.store(build.and_(bits, build.sub(bits, _INT(1))), remaining)
        yield build.cttz(bits, ir.IntType(1)(1))
        build.branch(test)
        build.position_at_end(end)


@machine_code(types.void(POINTER, POINTER))
def copy_vector(builder: Any, source: Any, target: Any) -> None:
    simd = Vectors(builder)
    simd.store(simd.load(source, 0), target, 0)


@machine_code(types.void(POINTER, POINTER))
def keep_where_positive(builder: Any, values: Any, signs: Any) -> None:
    simd = Vectors(builder)
    simd.store(simd.where_positive(simd.load(values, 0), simd.load(signs, 0)), values, 0)


@machine_code(types.void(POINTER, types.float64, POINTER))
def subtract_vector(builder: Any, source: Any, scalar: Any, target: Any) -> None:
    simd = Vectors(builder)
    simd.store(builder.fsub(simd.load(source, 0), simd.repeat(scalar)), target, 0)


@machine_code(types.void(POINTER, types.float64, POINTER, types.int64))
def divide_lanes(builder: Any, source: Any, divisor: Any, target: Any, count: Any) -> None:
    """The lanes from `count` on become zero."""
    simd = Vectors(builder)
    wanted = simd.lanes_that_are("<", count)
    values = simd.only(simd.load(source, 0), wanted)  # the others might be slow subnormal numbers
    simd.store(simd.only(builder.fdiv(values, simd.repeat(divisor)), wanted), target, 0)


@machine_code(types.void(POINTER, types.float64, POINTER))
def shift_and_scale(builder: Any, values: Any, shift: Any, factors: Any) -> None:
    """values = (values - shift)·factors, for one vector."""
    simd = Vectors(builder)
    shifted = builder.fsub(simd.load(values, 0), simd.repeat(shift))
    simd.store(builder.fmul(shifted, simd.load(factors, 0)), values, 0)


@machine_code(types.void(POINTER, types.int64, types.float64))
def fill_one_lane(builder: Any, target: Any, lane: Any, value: Any) -> None:
    """And the others with zero. There may be no such lane."""
    simd = Vectors(builder)
    is_chosen = simd.lanes_that_are("==", lane)
    simd.store(builder.select(is_chosen, simd.repeat(value), simd.kind(None)), target, 0)


@machine_code(types.float64(POINTER, types.int64))
def largest_by_vectors(builder: Any, values: Any, count: Any) -> Any:
    """Of at least `LANES` values. A NaN may or may not be passed over."""
    simd = Vectors(builder)

    def larger(one: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", one, other), one, other)

    best = simd.accumulator(simd.load(builder.gep(values, [builder.sub(count, _INT(LANES))]), 0))
    with simd.loop(builder.udiv(count, _INT(LANES))) as vector:
        found = simd.load(simd.row(values, vector.index, _INT(LANES)), 0)
        builder.store(larger(found, builder.load(best)), best)
    lanes = [builder.extract_element(builder.load(best), _INT(lane)) for lane in range(LANES)]
    return functools.reduce(larger, lanes)


@machine_code(types.void(POINTER, types.int64))
def _keep_lanes(builder: Any, pointer: Any, kept: Any) -> None:
    simd = Vectors(builder)
    simd.store(simd.only(simd.load(pointer, 0), simd.lanes_that_are("<", kept)), pointer, 0)


@machine_code(types.void(POINTER, types.int64, POINTER, types.int64))
def _transpose_block(builder: Any, source: Any, step: Any, target: Any, target_step: Any) -> None:
    """`ALIGNMENT` rows of `SQUARE` columns, so that whole cache lines are written."""
    simd, narrow = Vectors(builder), Vectors(builder, SQUARE)
    parts = [narrow.load(simd.row(source, _INT(i), step), 0) for i in range(ALIGNMENT)]
    for vector, low in enumerate(range(0, ALIGNMENT, LANES)):
        for j, column in enumerate(simd.transposed(simd.stacked(parts[low : low + LANES]))):
            simd.store(column, simd.row(target, _INT(j), target_step), vector)


@linked
def transpose(
    source: Pointer, step: int, rows: int, columns: int, target: Pointer, target_step: int
) -> None:
    """The steps are from one row to the next. The two matrices must not overlap."""
    if rows < ALIGNMENT or columns < SQUARE:
        for i in range(rows):
            for j in range(columns):
                target[j * target_step + i] = source[i * step + j]
        return
    for low in range(0, columns, _TRANSPOSED_AT_ONCE):
        for row in range(0, rows, ALIGNMENT):
            i = min(row, rows - ALIGNMENT)  # the last blocks overlap their neighbours
            for column in range(low, min(low + _TRANSPOSED_AT_ONCE, columns), SQUARE):
                j = min(column, columns - SQUARE)
                block = at(source, i * step + j)
                _transpose_block(block, step, at(target, j * target_step + i), target_step)


@subroutine
def clear_padding(block: Pointer, rows: int, count: int, stride: int) -> None:
    last = stride - LANES
    for row in range(rows if count < stride else 0):
        _keep_lanes(at(block, row * stride + last), count - last)


@subroutine
def nonzeros(values: Pointer, count: int) -> int:
    """A mask with a bit for each of up to 64 values."""
    mask = 0
    for j in range(count):
        mask |= int(values[j] != 0.0) << j
    return mask


@subroutine
def whole_vectors(count: int) -> int:
    return (count + LANES - 1) & -LANES
