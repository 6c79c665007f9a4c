"""What Numba lacks: bare pointers, and scratch memory from the heap."""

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
from octcompat._engine.layout import ALIGNMENT, Layer
from octcompat._engine.numba_internals import (
    at,
    call,
    machine_code,
    record_reader,
    start_of,
    with_pointers,
)

__all__ = ["at", "call", "machine_code", "start_of", "with_pointers"]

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


def emit_prefetch(builder: Any, pointer: Any) -> None:
    read, keep_close, data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
    address = builder.bitcast(pointer, _BYTES)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep_close, data)


prefetch = machine_code(types.void(POINTER))(emit_prefetch)
prefetch_index = machine_code(types.void(INDEX_POINTER))(emit_prefetch)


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
