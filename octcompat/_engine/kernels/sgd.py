"""The per-sample pass: stochastic gradient descent in Octave's order.

A sample's update is applied during the next sample's pass, so the weights are written once per
sample. Rows 0 and 1 of the scratch block take turns as the current and the previous sample.
"""

import math
from typing import NamedTuple

from octcompat._engine.codes import SCORING, Activation
from octcompat._engine.compiler import IndexPointer, Pointer, linked, record_kernel, subroutine
from octcompat._engine.kernels.activations import activate, differentiate
from octcompat._engine.kernels.batch import sweep_alone
from octcompat._engine.kernels.losses import NO_LABEL, row_loss
from octcompat._engine.kernels.machine import (
    at,
    layer_at,
    prefetch,
    prefetch_index,
    start_of,
    with_pointers,
)
from octcompat._engine.kernels.team import is_shared, regroup, row_list, share_return, share_visit
from octcompat._engine.kernels.vectors import finite_run
from octcompat._engine.kernels.visit import (
    Return,
    Visit,
    pass_back,
    update_and_apply,
)
from octcompat._engine.layout import ALIGNMENT, Floats, Integers
from octcompat._engine.records import Data, Descent, Results, Sweep, Visits, Workspace

_PREFETCH_AHEAD = 6
_FEW_ROWS, _FEW_COLUMNS = 16, 8  # of a matrix in which finding rows to skip does not pay


class Turn(NamedTuple):
    """What all the layers share during one sample's pass."""

    now: int  # the sample's row of the scratch block
    rate: float
    shrink: float
    bias_shrink: float
    board: IndexPointer
    listed: IndexPointer


@linked
def _scale(values: Pointer, count: int, factor: float) -> None:
    for j in range(count):
        values[j] *= factor


@subroutine
def _forward(workspace: Workspace, inputs: Pointer, old_inputs: Pointer, turn: Turn) -> None:
    layers, depth, parameters, memory, _ = workspace
    now, before = turn.now, 1 - turn.now
    for index in range(depth):
        layer = layer_at(layers, index)
        stride, weights = layer.stride, at(parameters, layer.weights)
        visit = Visit(
            matrix=weights,
            rows=layer.inputs,
            width=stride,
            row_factors=old_inputs,
            column_factors=at(memory, layer.delta + before * stride),
            rate=turn.rate,
            biases=at(weights, layer.inputs * stride),
            inputs=inputs,
            outputs=at(memory, layer.y + now * stride),
            rectifies=layer.activation == Activation.RELU,
        )
        if turn.bias_shrink != 1.0:
            _scale(visit.biases, stride, turn.bias_shrink)
        if turn.shrink != 1.0:
            _scale(weights, layer.inputs * stride, turn.shrink)
        if is_shared(turn.board, layer.team):
            share_visit(turn.board, visit)
        else:
            update_and_apply(visit, turn.listed)
        if not visit.rectifies:
            slope = at(memory, layer.slope)
            activate(layer.activation, visit.outputs, slope, 1, layer.neurons, stride, True, False)
        inputs, old_inputs = visit.outputs, at(memory, layer.y + before * stride)


@subroutine
def _backward(workspace: Workspace, counting: IndexPointer, turn: Turn) -> None:
    layers, depth, parameters, memory, _ = workspace
    now, is_gated = turn.now, False
    for index in range(depth - 1, -1, -1):
        layer = layer_at(layers, index)
        stride, slope = layer.stride, at(memory, layer.slope)
        y, delta = at(memory, layer.y + now * stride), at(memory, layer.delta + now * stride)
        if not is_gated:
            differentiate(layer.activation, y, slope, delta, 1, layer.neurons, stride)
        if index > 0:
            below, count = layer_at(layers, index - 1), 0
            inputs = at(memory, below.y + now * below.stride)
            # A rectifier that gave 0 takes no gradient.
            is_small = layer.inputs <= _FEW_ROWS or layer.neurons <= _FEW_COLUMNS
            is_gated = is_small and below.activation == Activation.RELU
            for_all = is_small or below.activation != Activation.RELU
            for k in range(0 if for_all else layer.inputs):
                turn.listed[count] = k
                count += inputs[k] > 0.0
            job = Return(
                at(parameters, layer.weights), stride, layer.neurons, delta,
                at(memory, below.delta + now * below.stride), counting if for_all else turn.listed,
                layer.inputs if for_all else count, for_all, False, inputs, is_gated,
            )  # fmt: skip
            if is_shared(turn.board, layer.team):
                share_return(turn.board, job, layer.inputs)
            else:
                pass_back(job)


@linked
def _shuffle(order: IndexPointer, count: int, uniforms: Pointer) -> None:
    for i in range(count - 1, 0, -1):
        other = min(int(uniforms[count - 1 - i] * (i + 1)), i)
        order[i], order[other] = order[other], order[i]


@linked
def _begin_visits(workspace: Workspace, board: IndexPointer, spare: Pointer) -> None:
    layers, depth, parameters, memory, _ = workspace
    for index in range(depth):
        layer = layer_at(layers, index)
        for j in range(layer.stride, 2 * layer.stride):  # no update is pending
            memory[layer.y + j] = memory[layer.delta + j] = 0.0
        if is_shared(board, layer.team):
            regroup(board, at(parameters, layer.weights), layer.inputs, layer.stride, spare, False)


@subroutine
def _end_visits(workspace: Workspace, board: IndexPointer, spare: Pointer) -> None:
    layers, depth, parameters, _, _ = workspace
    for index in range(depth):
        layer = layer_at(layers, index)
        if is_shared(board, layer.team):
            regroup(board, at(parameters, layer.weights), layer.inputs, layer.stride, spare, True)


@subroutine
def _prefetch_row(data: Data, row: int, inputs: int, outputs: int) -> None:
    for i in range(0, inputs + ALIGNMENT - 1, ALIGNMENT):
        prefetch(at(data.X, row * data.row_step + i))
    prefetch_index(at(data.labels, row if data.labelled else 0))
    prefetch(at(data.targets, 0 if data.labelled else row * outputs))
    prefetch(at(data.scales, row if data.weighted else 0))


@record_kernel
def descend(
    workspace: Workspace, data: Data, descent: Descent, visits: Visits, team: Integers
) -> float:
    """Make the visits, as the leader of the team whose board is given. X has contiguous rows.

    Returns the running loss plus the unweighted losses met on the way, if asked for.
    """
    parameter_count, inputs, board = len(workspace.parameters), data.X.shape[1], start_of(team)
    space, rows = with_pointers(workspace), with_pointers(data)
    rate, shrink, bias_shrink, order, counting, spare = with_pointers(descent)
    start, stop, uniforms, epochs, snapshots, with_loss, running_loss = with_pointers(visits)
    last, listed = layer_at(space.layers, space.depth - 1), row_list(board, 0)
    for epoch in range(max(1, epochs)):
        if start == 0:
            _shuffle(order, rows.rows, at(uniforms, epoch * (rows.rows - 1)))
        _begin_visits(space, board, spare)
        old_sample, now = rows.X, 0
        for visit in range(start, stop + 1):
            row = order[min(visit, stop - 1)]
            _prefetch_row(rows, order[min(visit + _PREFETCH_AHEAD, stop - 1)], inputs, last.neurons)
            sample = at(rows.X, row * rows.row_step)
            factors = (1.0, 1.0) if visit == start else (shrink, bias_shrink)
            turn = Turn(now, rate, factors[0], factors[1], board, listed)
            _forward(space, sample, old_sample, turn)
            if visit == stop:  # this pass only applied the last update
                break
            running_loss += row_loss(
                rows.loss, at(space.memory, last.y + now * last.stride),
                rows.labels[row] if rows.labelled else NO_LABEL,
                at(rows.targets, row * last.neurons), last.neurons,
                rows.scales[row] if rows.weighted else 1.0,
                at(space.memory, last.delta + now * last.stride), with_loss,
            )  # fmt: skip
            _backward(space, counting, turn)
            old_sample, now = sample, 1 - now
        _end_visits(space, board, spare)
        for j in range(parameter_count if epochs else 0):
            snapshots[epoch * parameter_count + j] = space.parameters[j]
    return float(running_loss)


@record_kernel
def score_snapshots(workspace: Workspace, data: Data, totals: Floats) -> None:
    """The workspace holds a set of parameters for each pair of totals. NaN hits mean divergence."""
    layers, depth, snapshots, memory, block_rows = with_pointers(workspace)
    epochs, scoring = len(totals) // 2, Sweep(SCORING, 0, data.rows, 0, depth, 1.0)
    size = len(workspace.parameters) // epochs
    for epoch in range(epochs):
        parameters, sums = at(snapshots, epoch * size), at(start_of(totals), 2 * epoch)
        space = Workspace(layers, depth, parameters, memory, block_rows)
        sweep_alone(space, with_pointers(data), Results(sums, layers, sums), scoring)
        if not finite_run(parameters, 1, size):
            sums[1] = math.nan
