"""Threads that share one sample's pass through a large layer, each taking some of its columns.

A hand-over must cost well under a microsecond, so members wait by watching a board in memory.
The leader takes back any share that has not been begun, so a missing member costs only time.
"""

import os
from typing import Any

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import (
    INDEX_POINTER,
    IndexPointer,
    Pointer,
    machine_type,
    on_demand,
    record_kernel,
    subroutine,
)
from octcompat._engine.kernels.machine import at, call, machine_code, start_of
from octcompat._engine.kernels.visit import Visit, update_and_apply
from octcompat._engine.layout import ALIGNMENT, BOARD_DISMISSED, BOARD_STATES, Integers
from octcompat._engine.numba_internals import record_reader, write_record

_SIZE, _WIDEST, _JOB = 0, 1, 16  # places on the board
_IDLE, _POSTED, _BEGUN = 0, 1, 2
_SPINS_BETWEEN_YIELDS = 4096
_read_job = record_reader(machine_type(Visit))


@machine_code(types.int64(INDEX_POINTER))
def _observe(builder: Any, place: Any) -> Any:
    return builder.load_atomic(place, "acquire", 8)


@machine_code(types.void(INDEX_POINTER, types.int64))
def _announce(builder: Any, place: Any, value: Any) -> None:
    builder.store_atomic(value, place, "release", 8)


@machine_code(types.boolean(INDEX_POINTER))
def _claim(builder: Any, state: Any) -> Any:
    posted, begun = ir.IntType(64)(_POSTED), ir.IntType(64)(_BEGUN)
    return builder.extract_value(builder.cmpxchg(state, posted, begun, "acquire", "acquire"), 1)


@machine_code(types.void())
def _yield_core(builder: Any) -> None:
    if hasattr(os, "sched_yield"):
        call(builder, "sched_yield", ir.IntType(32))


@subroutine
def _wait(spins: int) -> int:
    if spins % _SPINS_BETWEEN_YIELDS == _SPINS_BETWEEN_YIELDS - 1:
        _yield_core()
    return spins + 1


@subroutine
def _state(board: IndexPointer, member: int) -> Any:
    return at(board, BOARD_STATES + 2 * ALIGNMENT * member)


@subroutine
def row_list(board: IndexPointer, member: int) -> Any:
    return at(_state(board, board[_SIZE]), member * board[_WIDEST])


@subroutine
def is_shared(board: IndexPointer, useful_team: int) -> bool:
    return board[_SIZE] > 1 and useful_team > 1


@subroutine
def _columns(board: IndexPointer, member: int, width: int) -> tuple[int, int]:
    """A member's first column, and how many it has."""
    lines, size = (width + ALIGNMENT - 1) // ALIGNMENT, board[_SIZE]
    low = lines * member // size * ALIGNMENT
    return low, min(width, lines * (member + 1) // size * ALIGNMENT) - low


@on_demand
def regroup(
    board: IndexPointer, matrix: Pointer, rows: int, width: int, spare: Pointer, undo: bool
) -> None:
    """Put each member's columns together, or else each core prefetches what another writes."""
    for j in range(rows * width):
        spare[j] = matrix[j]
    for member in range(board[_SIZE]):
        low, columns = _columns(board, member, width)
        for k in range(rows):
            plain, grouped = k * width + low, rows * low + k * columns
            target = at(matrix, plain if undo else grouped)
            source = at(spare, grouped if undo else plain)
            for j in range(columns):
                target[j] = source[j]


@on_demand
def _do_share(board: IndexPointer, member: int) -> None:
    whole = _read_job(at(board, _JOB))
    low, columns = _columns(board, member, whole.width)
    share = Visit(
        at(whole.matrix, whole.rows * low), whole.rows, columns, whole.row_factors,
        at(whole.column_factors, low), whole.rate, at(whole.biases, low), whole.bias_factor,
        whole.inputs, at(whole.outputs, low),
    )  # fmt: skip
    update_and_apply(share, row_list(board, member))
    _announce(_state(board, member), _IDLE)


@subroutine
def share_visit(board: IndexPointer, visit: Visit) -> None:
    """Visit a regrouped matrix with the whole team."""
    write_record(at(board, _JOB), visit)
    for member in range(1, board[_SIZE]):
        _announce(_state(board, member), _POSTED)
    _do_share(board, 0)
    for member in range(1, board[_SIZE]):
        state, spins = _state(board, member), 0
        if _observe(state) == _POSTED and _claim(state):
            _do_share(board, member)
        while _observe(state) != _IDLE:
            spins = _wait(spins)


@record_kernel
def assist(array: Integers, member: int) -> None:
    """Do one member's shares until the team is dismissed."""
    board, spins = start_of(array), 0
    while not _observe(at(board, BOARD_DISMISSED)):
        if _observe(_state(board, member)) == _POSTED and _claim(_state(board, member)):
            _do_share(board, member)
            spins = 0
        spins = _wait(spins)
