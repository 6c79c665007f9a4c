"""The batched pass: forward, loss, backward and gradient over blocks of rows."""

import math
from typing import NamedTuple

from octcompat._engine.codes import Stage
from octcompat._engine.compiler import IndexPointer, linked, record_kernel, subroutine
from octcompat._engine.kernels.activations import activate, differentiate, first_largest
from octcompat._engine.kernels.losses import NO_LABEL, row_loss
from octcompat._engine.kernels.machine import Strided, at, corner, layer_at, with_pointers
from octcompat._engine.kernels.products import compute
from octcompat._engine.kernels.simd import transpose
from octcompat._engine.kernels.tiles import Product
from octcompat._engine.kernels.vectors import finite_run
from octcompat._engine.kernels.waiting import announce, wait_until
from octcompat._engine.layout import ABSENT, ALIGNMENT, Floats
from octcompat._engine.records import Data, Results, Sweep, Workspace

LAP = 2**24  # more than the turns of any one block
# A layer's gradient is summed for so many inputs at a time. The last fills tiles and vectors.
_INPUTS_PER_TURN, _INPUTS_ALONE, _EVEN_INPUTS = 144, 576, 12


class Baton(NamedTuple):
    """A block's place in a relay of threads. See `relay.py`."""

    low: int  # its first row of scratch memory
    before: IndexPointer  # the progress of the block before: its mark, plus the turns it has had
    own: IndexPointer
    mark: int  # `LAP` more than that block's, or 0 if it need not wait its turn


@linked
def transpose_weights(workspace: Workspace) -> None:
    layers, depth, parameters, memory, _ = workspace
    for index in range(1, depth):
        layer, width = layer_at(layers, index), layer_at(layers, index - 1).stride
        source, target = at(parameters, layer.weights), at(memory, layer.transposed)
        transpose(source, layer.stride, layer.inputs, layer.neurons, target, width)


@subroutine
def _input_of(workspace: Workspace, index: int, block: Strided) -> Strided:
    """A layer's input, for a block of X."""
    if index == 0:
        return block
    below = layer_at(workspace.layers, index - 1)
    return Strided(at(workspace.memory, below.y), below.stride, 1)


@subroutine
def _forward(
    workspace: Workspace, index: int, block: Strided, low: int, rows: int, stages: int
) -> None:
    layer, memory = layer_at(workspace.layers, index), workspace.memory
    source = corner(_input_of(workspace, index, block), low, 0)
    weights, inputs = at(workspace.parameters, layer.weights), layer.inputs
    biases, masked = at(weights, inputs * layer.stride), layer.mask != ABSENT
    if masked:  # the bias input can be dropped too, so it joins the others
        inputs += 1
        mask = at(memory, layer.mask + low * inputs)
        kept, (values, row_step, step) = at(memory, layer.masked_input + low * inputs), source
        for row in range(rows):
            for i in range(inputs):
                value = values[row * row_step + i * step] if i < layer.inputs else 1.0
                kept[row * inputs + i] = mask[row * inputs + i] * value
        source = Strided(kept, inputs, 1)
    y = at(memory, layer.y + low * layer.stride)
    compute(Product(source, weights, y, biases, 0, masked, rows, inputs, layer.stride))
    for row in range(rows if index == 0 and stages & Stage.MARK_INPUTS else 0):
        memory[ALIGNMENT + low + row] = y[row * layer.stride]  # not finite if an input is not
    activate(
        layer.activation, y, at(memory, layer.slope + low * layer.stride), rows, layer.neurons,
        layer.stride, stages & Stage.SLOPES != 0, stages & Stage.KEEP_NAN != 0,
    )  # fmt: skip


@subroutine
def _backward(workspace: Workspace, low: int, rows: int) -> None:
    """From the gradient at the output, find every layer's δ."""
    layers, depth, _, memory, _ = workspace
    for index in range(depth - 1, -1, -1):
        layer = layer_at(layers, index)
        begin, stride = low * layer.stride, layer.stride
        delta = at(memory, layer.delta + begin)
        if index < depth - 1:
            above = layer_at(layers, index + 1)
            left = Strided(at(memory, above.delta + low * above.stride), above.stride, 1)
            right = at(memory, above.transposed)
            compute(Product(left, right, delta, delta, stride, True, rows, above.neurons, stride))
            if above.mask != ABSENT:
                for row in range(rows):
                    mask = at(memory, above.mask + (low + row) * (above.inputs + 1))
                    for i in range(layer.neurons):
                        delta[row * stride + i] *= mask[i]
        if layer.extra != ABSENT:
            for j in range(rows * stride):
                delta[j] += memory[layer.extra + begin + j]
        y, slope = at(memory, layer.y + begin), at(memory, layer.slope + begin)
        differentiate(layer.activation, y, slope, delta, rows, layer.neurons, stride)


@subroutine
def _await_turn(baton: Baton, turn: int) -> None:
    """Say that this block has had its earlier turns, and wait for the one before to have this."""
    if baton.mark:
        announce(baton.own, baton.mark + turn)
        wait_until(baton.before, baton.mark - LAP + turn + 1)


@subroutine
def _add_gradient(
    workspace: Workspace, block: Strided, gradient: Floats, rows: int, restart: bool, baton: Baton
) -> None:
    memory, turn = workspace.memory, 0
    for index in range(workspace.depth):
        layer = layer_at(workspace.layers, index)
        stride, inputs, source = layer.stride, layer.inputs, _input_of(workspace, index, block)
        delta, masked = at(memory, layer.delta + baton.low * stride), layer.mask != ABSENT
        if masked:
            inputs += 1
            source = Strided(at(memory, layer.masked_input), inputs, 1)
        turned = corner(Strided(source.start, source.column_step, source.row_step), 0, baton.low)
        low, most = 0, _INPUTS_PER_TURN if baton.mark else _INPUTS_ALONE
        for turns in range((inputs + most - 1) // most, 0, -1):
            count = (inputs - low) // turns
            count -= count % _EVEN_INPUTS if turns > 1 else 0
            _await_turn(baton, turn)
            sums = at(gradient, layer.weights + low * stride)
            part = corner(turned, low, 0)
            compute(Product(part, delta, sums, sums, stride, restart, count, rows, stride))
            low, turn = low + count, turn + 1
        if not masked:
            ones, biases = Strided(memory, 0, 0), at(gradient, layer.weights + inputs * stride)
            compute(Product(ones, delta, biases, biases, stride, restart, 1, rows, stride))


@subroutine
def _losses(
    workspace: Workspace, data: Data, sweep: Sweep, start: int, low: int, high: int
) -> None:
    """Rows `low` to `high` of the block that begins at row `start` of the data."""
    last, memory = layer_at(workspace.layers, workspace.depth - 1), workspace.memory
    for row in range(low, high):
        y, g = at(memory, last.y + row * last.stride), at(memory, last.delta + row * last.stride)
        label = data.labels[start + row] if data.labelled else NO_LABEL
        weight = data.scales[start + row] if data.weighted else 1.0
        target = at(data.targets, (start + row) * last.neurons)
        value = row_loss(data.loss, y, label, target, last.neurons, weight * sweep.scale, g, True)
        memory[ALIGNMENT + row] = weight * value
        if not sweep.stages & Stage.SLOPES:
            top = first_largest(y, last.neurons)
            hit, is_sound = 1.0 if top == label else 0.0, (y[top] == y[top]) & (value == value)
            memory[ALIGNMENT + workspace.block_rows + row] = hit if is_sound else math.nan


@subroutine
def _output(
    workspace: Workspace, block: Strided, results: Results, stages: int, start: int, low: int,
    high: int,
) -> None:  # fmt: skip
    layers, depth, _, memory, _ = workspace
    last = layer_at(layers, depth - 1)
    for row in range(low, high):
        y = at(memory, last.y + row * last.stride)
        if stages & Stage.MARK_INPUTS and not abs(memory[ALIGNMENT + row]) < math.inf:
            inputs = corner(block, row, 0).start
            if not finite_run(inputs, block.column_step, layer_at(layers, 0).inputs):
                for j in range(last.neurons):
                    y[j] = math.nan
        results.places[start + row] = first_largest(y, last.neurons)
        for j in range(last.neurons):
            results.values[(start + row) * last.neurons + j] = y[j]


@linked
def sweep_rows(
    workspace: Workspace, data: Data, results: Results, sweep: Sweep, baton: Baton
) -> None:
    _, _, _, memory, block_rows = workspace
    stages, first_row, stop, first_layer, stop_layer, _ = sweep
    restart, low = stages & Stage.RESTART != 0, baton.low
    if stages & Stage.TRANSPOSE:
        transpose_weights(workspace)
    while first_row < stop:
        rows, start = min(block_rows, stop - first_row), first_row - low
        block = corner(Strided(data.X, data.row_step, data.column_step), start, 0)
        for index in range(first_layer, stop_layer if stages & Stage.FORWARD else 0):
            _forward(workspace, index, block, low, rows, stages)
        if stages & Stage.OUTPUT:
            _output(workspace, block, results, stages, start, low, low + rows)
        if stages & Stage.LOSS:
            _losses(workspace, data, sweep, start, low, low + rows)
        if stages & Stage.BACKWARD:
            _backward(workspace, low, rows)
        if stages & Stage.GRADIENT:
            _add_gradient(workspace, block, results.values, rows, restart, baton)
        _await_turn(baton, LAP - 1)
        if stages & Stage.TOTAL:
            totals = results.totals
            loss_sum, hits = (0.0, 0.0) if restart else (totals[0], totals[1])
            for row in range(low, low + rows):
                loss_sum += memory[ALIGNMENT + row]
                hits += memory[ALIGNMENT + block_rows + row]
            totals[0], totals[1] = loss_sum, hits
        first_row += rows
        restart = False
    if baton.mark:
        announce(baton.own, baton.mark + LAP)


@subroutine
def sweep_alone(workspace: Workspace, data: Data, results: Results, sweep: Sweep) -> None:
    sweep_rows(workspace, data, results, sweep, Baton(0, workspace.layers, workspace.layers, 0))


@record_kernel
def sweep(workspace: Workspace, data: Data, results: Results, sweep: Sweep) -> None:
    """Run the chosen stages over the chosen rows, block by block."""
    sweep_alone(with_pointers(workspace), with_pointers(data), with_pointers(results), sweep)
