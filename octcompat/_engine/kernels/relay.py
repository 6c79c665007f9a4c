"""The batched pass on several threads.

Each takes the next block of rows, and passes it forward and back on its own. Sums over rows must
keep their order, so a block adds to each part of them just after the block before it has.
The leader takes any block that no one else has, so an absent helper costs only time.
"""

from typing import NamedTuple

from octcompat._engine.codes import FIRST_BLOCK_ONLY, Stage
from octcompat._engine.compiler import IndexPointer, linked, machine_type, record_kernel, subroutine
from octcompat._engine.kernels.batch import LAP, Baton, sweep_rows, transpose_weights
from octcompat._engine.kernels.machine import at, start_of, with_pointers
from octcompat._engine.kernels.waiting import announce, count_up, observe, replace, wait, wait_until
from octcompat._engine.layout import ALIGNMENT, MOST_RUNNERS, RELAY_PROGRESS, Integers
from octcompat._engine.numba_internals import record_reader, write_record
from octcompat._engine.records import Data, Results, Sweep, Workspace

# Places on the board, after a flag for each helper. Blocks are numbered on from job to job.
_LED, _TAKEN = MOST_RUNNERS, MOST_RUNNERS + ALIGNMENT
_POSTED, _RUNNERS, _FINISHED, _JOB = _TAKEN + 1, _TAKEN + 2, _TAKEN + 3, _TAKEN + ALIGNMENT
_SUMS_OVER_ROWS = int(Stage.GRADIENT | Stage.TOTAL)
_IDLE_SPINS = 2**19  # a few hundred microseconds: a solver's next pass usually comes sooner


class Job(NamedTuple):
    workspace: Workspace
    data: Data
    results: Results
    sweep: Sweep
    first_block: int
    block_rows: int


_read_job = record_reader(machine_type(Job))


@subroutine
def _progress(board: IndexPointer, block: int) -> IndexPointer:
    place: IndexPointer = at(board, RELAY_PROGRESS + block % MOST_RUNNERS * ALIGNMENT)
    return place


@linked
def _run_blocks(board: IndexPointer, runner: int) -> bool:
    """Until none is left. Returns whether there were any."""
    has_run = False
    while True:
        block = observe(at(board, _TAKEN))
        if block >= observe(at(board, _POSTED)) or runner >= observe(at(board, _RUNNERS)):
            return has_run
        if replace(at(board, _TAKEN), block, block + 1):  # now the job cannot end or change
            workspace, data, results, sweep, first_block, rows = _read_job(at(board, _JOB))
            number, has_run = block - first_block, True
            start = sweep.start + number * rows
            own = Sweep(
                sweep.stages & ~(Stage.TRANSPOSE if number == 0 else FIRST_BLOCK_ONLY), start,
                min(start + rows, sweep.stop), sweep.first_layer, sweep.stop_layer, sweep.scale,
            )  # fmt: skip
            fits = sweep.stop - sweep.start <= workspace.block_rows
            low = (number if fits else runner) * rows
            if number == 0:  # so that the very first waits for no one
                announce(_progress(board, block - 1), (block + 1) * LAP)
            mark = (block + 1) * LAP if sweep.stages & _SUMS_OVER_ROWS else 0
            baton = Baton(low, _progress(board, block - 1), _progress(board, block), mark)
            sweep_rows(workspace, data, results, own, baton)
            count_up(at(board, _FINISHED))


@record_kernel
def lead(
    workspace: Workspace, data: Data, results: Results, sweep: Sweep, array: Integers,
    block_rows: int, runners: int,
) -> bool:  # fmt: skip
    """Like `sweep`, unless the board is in use. Scratch memory has a block for each runner."""
    board, space = start_of(array), with_pointers(workspace)
    if not replace(at(board, _LED), 0, 1):
        return False
    if sweep.stages & Stage.TRANSPOSE:
        transpose_weights(space)
    first = board[_POSTED]
    stop = first + (sweep.stop - sweep.start + block_rows - 1) // block_rows
    job = Job(space, with_pointers(data), with_pointers(results), sweep, first, block_rows)
    write_record(at(board, _JOB), job)
    announce(at(board, _RUNNERS), runners)
    announce(at(board, _POSTED), stop)
    _run_blocks(board, 0)
    wait_until(at(board, _FINISHED), stop)
    announce(at(board, _LED), 0)
    return True


@record_kernel
def assist(array: Integers, runner: int) -> None:
    """Run blocks until none has come for a while, or this helper's flag is lowered."""
    board, spins = start_of(array), 0
    while spins < _IDLE_SPINS and observe(at(board, runner)):
        is_waiting = observe(at(board, _TAKEN)) < observe(at(board, _POSTED))
        spins = 0 if is_waiting and _run_blocks(board, runner) else wait(spins)
    announce(at(board, runner), 0)
