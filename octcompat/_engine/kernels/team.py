"""Threads that share one sample's pass through a large layer, each taking some of its columns.

The leader takes back any share that has not been begun, so a missing member costs only time.
"""

from typing import Any

from octcompat._engine.compiler import (
    IndexPointer,
    Pointer,
    machine_type,
    on_demand,
    record_kernel,
    subroutine,
)
from octcompat._engine.kernels.machine import at, start_of
from octcompat._engine.kernels.visit import (
    Return,
    Visit,
    pass_back,
    update_and_apply,
)
from octcompat._engine.kernels.waiting import announce, observe, replace, wait, wait_until
from octcompat._engine.layout import ALIGNMENT, BOARD_DISMISSED, BOARD_STATES, Integers
from octcompat._engine.numba_internals import record_reader, write_record

# Places on the board. The job is a `Return` through a matrix of so many rows, or else a `Visit`.
_SIZE, _WIDEST, _RETURN_ROWS, _JOB = 0, 1, 16, 17
_ROWS_DONE, _ROWS_PER_HANDOVER = ALIGNMENT, 48  # the first is after a member's state
_IDLE, _POSTED, _BEGUN = 0, 1, 2
_read_visit, _read_return = (record_reader(machine_type(job)) for job in (Visit, Return))


@subroutine
def _claim(state: IndexPointer) -> bool:
    return bool(observe(state) == _POSTED and replace(state, _POSTED, _BEGUN))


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
def _columns(board: IndexPointer, member: int, rows: int, width: int) -> tuple[int, int, int]:
    """A member's first column, how many it has, and where they start in a regrouped matrix.

    The leader's come last, next to the layers that it works on alone.
    """
    lines, size = (width + ALIGNMENT - 1) // ALIGNMENT, board[_SIZE]
    low = lines * member // size * ALIGNMENT
    high = min(width, lines * (member + 1) // size * ALIGNMENT)
    return low, high - low, rows * (width - high)


@on_demand
def regroup(
    board: IndexPointer, matrix: Pointer, rows: int, width: int, spare: Pointer, undo: bool
) -> None:
    """Put each member's columns together, or else each core prefetches what another writes."""
    for j in range(rows * width):
        spare[j] = matrix[j]
    for member in range(board[_SIZE]):
        low, columns, start = _columns(board, member, rows, width)
        for k in range(rows):
            plain, grouped = k * width + low, start + k * columns
            target = at(matrix, plain if undo else grouped)
            source = at(spare, grouped if undo else plain)
            for j in range(columns):
                target[j] = source[j]


@subroutine
def _visit_share(board: IndexPointer, member: int) -> None:
    whole = _read_visit(at(board, _JOB))
    low, columns, start = _columns(board, member, whole.rows, whole.width)
    share = Visit(
        at(whole.matrix, start), whole.rows, columns, whole.row_factors,
        at(whole.column_factors, low), whole.rate, at(whole.biases, low), whole.inputs,
        at(whole.outputs, low), whole.rectifies,
    )  # fmt: skip
    update_and_apply(share, row_list(board, member))


@subroutine
def _return_share(board: IndexPointer, member: int) -> None:
    """Each row's sum runs through every member's columns, so they follow one another."""
    whole = _read_return(at(board, _JOB))
    low, columns, start = _columns(board, member, board[_RETURN_ROWS], whole.width)
    matrix, deltas = at(whole.matrix, start), at(whole.deltas, low)
    for done in range(0, whole.rows, _ROWS_PER_HANDOVER):
        listed, count = at(whole.listed, done), min(_ROWS_PER_HANDOVER, whole.rows - done)
        if member:
            wait_until(at(_state(board, member - 1), _ROWS_DONE), done + count)
        share = Return(
            matrix, columns, columns, deltas, whole.outputs, listed, count, whole.is_whole,
            member > 0, whole.inputs, whole.is_gated,
        )  # fmt: skip
        pass_back(share)
        announce(at(_state(board, member), _ROWS_DONE), done + count)


@on_demand
def _do_share(board: IndexPointer, member: int) -> None:
    if board[_RETURN_ROWS]:
        _return_share(board, member)
    else:
        _visit_share(board, member)
    announce(_state(board, member), _IDLE)


@subroutine
def share_visit(board: IndexPointer, visit: Visit) -> None:
    """Visit a regrouped matrix with the whole team."""
    write_record(at(board, _JOB), visit)
    _share(board, 0)


@subroutine
def share_return(board: IndexPointer, job: Return, rows: int) -> None:
    write_record(at(board, _JOB), job)
    for member in range(board[_SIZE]):
        _state(board, member)[_ROWS_DONE] = 0
    _share(board, rows)


@subroutine
def _share(board: IndexPointer, return_rows: int) -> None:
    board[_RETURN_ROWS] = return_rows
    for member in range(1, board[_SIZE]):
        announce(_state(board, member), _POSTED)
    _do_share(board, 0)
    for member in range(1, board[_SIZE]):
        state, spins = _state(board, member), 0
        if _claim(state):
            _do_share(board, member)
        while observe(state) != _IDLE:
            spins = wait(spins)


@record_kernel
def assist(array: Integers, member: int) -> None:
    """Do one member's shares until the team is dismissed."""
    board, spins = start_of(array), 0
    while not observe(at(board, BOARD_DISMISSED)):
        if _claim(_state(board, member)):
            _do_share(board, member)
            spins = 0
        spins = wait(spins)
