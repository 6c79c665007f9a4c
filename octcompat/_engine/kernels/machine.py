"""What Numba lacks: bare pointers, explicit vectors and scratch memory from the heap."""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import (
    INDEX_POINTER,
    POINTER,
    IndexPointer,
    Pointer,
    machine_type,
    subroutine,
)
from octcompat._engine.layout import ALIGNMENT, Layer, lanes
from octcompat._engine.loader import cpu_features
from octcompat._engine.numba_internals import (
    at,
    call,
    loop,
    machine_code,
    record_reader,
    start_of,
    variable,
    with_pointers,
)

__all__ = ["at", "call", "machine_code", "start_of", "with_pointers"]

LANES = lanes()
HAS_FMA = not {"+fma", "+neon"}.isdisjoint(cpu_features())
LAYER_FIELDS = len(Layer._fields)

_INT, _BYTES = ir.IntType(64), ir.IntType(8).as_pointer()
_LINE_BYTES = 8 * ALIGNMENT
_read_layer = record_reader(machine_type(Layer))


class Strided(NamedTuple):
    """A matrix whose element (i, j) is `start[i * row_step + j * column_step]`."""

    start: Pointer
    row_step: int
    column_step: int


@subroutine
def corner(matrix: Strided, row: int, column: int) -> Strided:
    """The part of a matrix from one element on."""
    start, row_step, column_step = matrix
    return Strided(at(start, row * row_step + column * column_step), row_step, column_step)


@subroutine
def layer_at(table: IndexPointer, index: int) -> Layer:
    """One `Layer` of a plan's table."""
    layer: Layer = _read_layer(at(table, index * LAYER_FIELDS))
    return layer


def _prefetch(builder: Any, pointer: Any) -> None:
    read, keep_close, data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
    address = builder.bitcast(pointer, _BYTES)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep_close, data)


prefetch = machine_code(types.void(POINTER))(_prefetch)
prefetch_index = machine_code(types.void(INDEX_POINTER))(_prefetch)


@machine_code(types.int64(types.int64))
def allocate(builder: Any, count: Any) -> Any:
    """A handle to room for `count` elements, or 0. A thread's stack may be too small for them."""
    size = builder.add(builder.mul(count, _INT(8)), _INT(_LINE_BYTES))
    return builder.ptrtoint(call(builder, "malloc", _BYTES, size), _INT)


@machine_code(types.void(types.int64))
def release(builder: Any, handle: Any) -> None:
    call(builder, "free", ir.VoidType(), builder.inttoptr(handle, _BYTES))


def _aligned(builder: Any, handle: Any, element: Any) -> Any:
    address = builder.and_(builder.add(handle, _INT(_LINE_BYTES)), _INT(-_LINE_BYTES))
    return builder.inttoptr(address, element.as_pointer())


@machine_code(POINTER(types.int64))
def floats_in(builder: Any, handle: Any) -> Any:
    return _aligned(builder, handle, ir.DoubleType())


@machine_code(INDEX_POINTER(types.int64))
def indices_in(builder: Any, handle: Any) -> Any:
    return _aligned(builder, handle, _INT)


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

    def keep(self, pointer: Any, wanted: Any) -> None:
        """Zero a vector's other lanes. The fence prevents a masked store, which is slow on AMD."""
        kept = self.builder.select(wanted, self.load(pointer, 0), self.kind(None))
        fence = f"llvm.arithmetic.fence.v{self.kind.count}f64"
        self.store(call(self.builder, fence, self.kind, kept), pointer, 0)

    def repeat(self, scalar: Any) -> Any:
        first = self.builder.insert_element(self.kind(ir.Undefined), scalar, ir.IntType(32)(0))
        lane_zero = ir.VectorType(ir.IntType(32), self.kind.count)(None)
        return self.builder.shuffle_vector(first, first, lane_zero)

    def accumulator(self, initial: Any) -> Any:
        return variable(self.builder, initial)

    def add_product(self, total: Any, left: Any, right: Any) -> None:
        build = self.builder
        build.store(build.fadd(build.load(total), build.fmul(left, right)), total)

    def loop(self, count: Any) -> Any:
        return loop(self.builder, count)


@machine_code(types.void(POINTER, POINTER))
def copy_vector(builder: Any, source: Any, target: Any) -> None:
    simd = Vectors(builder)
    simd.store(simd.load(source, 0), target, 0)


@machine_code(types.void(POINTER, POINTER))
def keep_where_positive(builder: Any, values: Any, signs: Any) -> None:
    simd = Vectors(builder)
    simd.keep(values, builder.fcmp_ordered(">", simd.load(signs, 0), simd.kind(None)))


def _with_scalar(operation: str) -> Any:
    def combine(builder: Any, source: Any, scalar: Any, target: Any) -> None:
        simd = Vectors(builder)
        simd.store(
            getattr(builder, operation)(simd.load(source, 0), simd.repeat(scalar)), target, 0
        )

    return machine_code(types.void(POINTER, types.float64, POINTER))(combine)


subtract_vector, divide_vector = _with_scalar("fsub"), _with_scalar("fdiv")


@machine_code(types.void(POINTER, types.int64))
def _keep_lanes(builder: Any, pointer: Any, kept: Any) -> None:
    simd = Vectors(builder)
    places = simd.kind([float(lane) for lane in range(LANES)])
    keep = builder.fcmp_ordered("<", places, simd.repeat(builder.sitofp(kept, ir.DoubleType())))
    simd.keep(pointer, keep)


@subroutine
def clear_padding(block: Pointer, rows: int, count: int, stride: int) -> None:
    last = stride - LANES
    for row in range(rows if count < stride else 0):
        _keep_lanes(at(block, row * stride + last), count - last)


@subroutine
def whole_vectors(count: int) -> int:
    return (count + LANES - 1) & -LANES
