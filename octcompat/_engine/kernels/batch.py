"""The batched pass: forward, loss, backward and gradient over blocks of rows."""

import math

from octcompat._engine.codes import Stage
from octcompat._engine.compiler import linked, record_kernel, subroutine
from octcompat._engine.kernels.activations import activate, differentiate, first_largest
from octcompat._engine.kernels.losses import NO_LABEL, row_loss
from octcompat._engine.kernels.machine import Strided, at, corner, layer_at, with_pointers
from octcompat._engine.kernels.products import TILE_ROWS, Product, compute
from octcompat._engine.layout import ABSENT, ALIGNMENT, Floats, Layer
from octcompat._engine.records import Data, Results, Sweep, Workspace


@linked
def transpose_weights(workspace: Workspace) -> None:
    layers, depth, parameters, memory, _ = workspace
    for index in range(1, depth):
        layer, width = layer_at(layers, index), layer_at(layers, index - 1).stride
        source, target = at(parameters, layer.weights), at(memory, layer.transposed)
        for low in range(0, layer.inputs, ALIGNMENT):  # so that whole cache lines are written
            for j in range(layer.neurons):
                for i in range(low, min(low + ALIGNMENT, layer.inputs)):
                    target[j * width + i] = source[i * layer.stride + j]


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
def _share(count: int, part: int, parts: int) -> tuple[int, int]:
    """The range of `count` things that falls to one part, in whole tiles."""
    tiles = (count + TILE_ROWS - 1) // TILE_ROWS
    return tiles * part // parts * TILE_ROWS, min(count, tiles * (part + 1) // parts * TILE_ROWS)


@subroutine
def _add_gradient(
    layer: Layer, memory: Floats, source: Strided, gradient: Floats, rows: int, restart: bool,
    part: int, parts: int,
) -> None:  # fmt: skip
    """Parts split the weights, never the rows, so each weight's sum keeps its order."""
    delta, stride, inputs = at(memory, layer.delta), layer.stride, layer.inputs
    if layer.mask != ABSENT:
        inputs += 1
        source = Strided(at(memory, layer.masked_input), inputs, 1)
    elif part == 0:
        ones, biases = Strided(memory, 0, 0), at(gradient, layer.weights + inputs * stride)
        compute(Product(ones, delta, biases, biases, stride, restart, 1, rows, stride))
    low, high = _share(inputs, part, parts)
    sums = at(gradient, layer.weights + low * stride)
    transposed = corner(Strided(source.start, source.column_step, source.row_step), low, 0)
    compute(Product(transposed, delta, sums, sums, stride, restart, high - low, rows, stride))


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


@linked
def sweep_rows(
    workspace: Workspace, data: Data, results: Results, sweep: Sweep, part: int, parts: int
) -> None:
    layers, depth, _, memory, block_rows = workspace
    stages, start, stop, first_layer, stop_layer, _ = sweep
    last, restart = layer_at(layers, depth - 1), stages & Stage.RESTART != 0
    memory[0] = 1.0
    if stages & Stage.TRANSPOSE:
        transpose_weights(workspace)
    while start < stop:
        rows = min(block_rows, stop - start)
        block = corner(Strided(data.X, data.row_step, data.column_step), start, 0)
        low, high = _share(rows, part, parts)
        for index in range(first_layer, stop_layer if stages & Stage.FORWARD else 0):
            _forward(workspace, index, block, low, high - low, stages)
        for row in range(low, high if stages & Stage.OUTPUT else 0):
            y = at(memory, last.y + row * last.stride)
            results.places[start + row] = first_largest(y, last.neurons)
            for j in range(last.neurons):
                results.values[(start + row) * last.neurons + j] = y[j]
        if stages & Stage.LOSS:
            _losses(workspace, data, sweep, start, low, high)
        if stages & Stage.BACKWARD:
            _backward(workspace, low, high - low)
        for index in range(depth if stages & Stage.GRADIENT else 0):
            layer, source = layer_at(layers, index), _input_of(workspace, index, block)
            _add_gradient(layer, memory, source, results.values, rows, restart, part, parts)
        if stages & Stage.TOTAL and part == 0:
            totals = results.totals
            loss_sum, hits = (0.0, 0.0) if restart else (totals[0], totals[1])
            for row in range(rows):
                loss_sum += memory[ALIGNMENT + row]
                hits += memory[ALIGNMENT + block_rows + row]
            totals[0], totals[1] = loss_sum, hits
        start += rows
        restart = False


@record_kernel
def sweep(
    workspace: Workspace, data: Data, results: Results, sweep: Sweep, part: int, parts: int
) -> None:
    """Run the chosen stages over the chosen rows, block by block.

    With several `parts` the rows must fit one block, and GRADIENT and TOTAL must wait until every
    part has finished the earlier stages.
    """
    sweep_rows(
        with_pointers(workspace), with_pointers(data), with_pointers(results), sweep, part, parts
    )
