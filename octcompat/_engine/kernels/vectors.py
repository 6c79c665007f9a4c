"""Whole-vector work for the solvers: copying layers in, and the arithmetic of L-BFGS."""

import math

from octcompat._engine.compiler import Pointer, record_kernel, subroutine
from octcompat._engine.kernels.machine import LAYER_FIELDS, at, layer_at, start_of
from octcompat._engine.kernels.simd import transpose
from octcompat._engine.layout import Floats, Matrix
from octcompat._engine.records import Line, Ring

_COPY_BLOCK = 8  # neurons at a time, so that whole cache lines are written


@subroutine
def finite_run(values: Pointer, step: int, count: int) -> bool:
    finite = 0
    for j in range(count):  # counting is several times as fast as `and` on AVX-512
        finite += abs(values[j * step]) < math.inf
    return finite == count


@record_kernel
def store_layer(
    parameters: Floats, offset: int, stride: int, weights: Matrix, biases: Matrix
) -> bool:
    """Copy in a row per neuron and a row of biases. Returns whether all of it is finite."""
    neurons, inputs = weights.shape
    source, row, step = start_of(weights), weights.strides[0] // 8, weights.strides[1] // 8
    target, finite = at(start_of(parameters), offset), True
    for low in range(0, neurons, _COPY_BLOCK):
        for i in range(inputs + 1):
            for j in range(low, min(low + _COPY_BLOCK, neurons)):
                value = source[j * row + i * step] if i < inputs else biases[0, j]
                target[i * stride + j] = value
                finite &= value - value == 0.0
    return finite


@record_kernel
def all_finite(matrix: Matrix) -> bool:
    (rows, count), row, step = matrix.shape, matrix.strides[0] // 8, matrix.strides[1] // 8
    if row == 1:
        rows, count, row, step = count, rows, step, row
    if step == 1 and row == count:
        rows, count = 1, rows * count
    finite = True
    for i in range(rows):
        finite &= finite_run(at(start_of(matrix), i * row), step, count)
    return finite


@record_kernel
def add_ridge(weights: Floats, l2: float, gradient: Floats) -> float:
    """Add `l2` times the weights to `gradient`, unless it is empty. Returns their squared norm."""
    for j in range(len(gradient)):
        gradient[j] += l2 * weights[j]
    total = 0.0
    for j in range(len(weights)):
        total += weights[j] * weights[j]
    return total


@subroutine
def _reorder(line: Line, ordered: Floats, padded: Floats, to_padded: bool) -> None:
    """Copy between Octave's order and the layout of a network's parameters."""
    plain = start_of(ordered)
    for index in range(len(line.layers) // LAYER_FIELDS):
        layer = layer_at(start_of(line.layers), index)
        block, span = at(start_of(padded), layer.weights), layer.inputs + 1
        if to_padded:
            transpose(plain, span, layer.neurons, span, block, layer.stride)
        else:
            transpose(block, layer.stride, span, layer.neurons, plain, span)
        plain = at(plain, span * layer.neurons)


@record_kernel
def move(line: Line, step: float, parameters: Floats) -> None:
    """Make `point + step * direction` the trial, and the network's parameters."""
    point, direction, trial, _, _ = line
    for i in range(len(point)):
        trial[i] = point[i] + step * direction[i]
    _reorder(line, trial, parameters, True)


@record_kernel
def gather_gradient(line: Line, padded: Floats) -> float:
    """Collect the trial's gradient in Octave's order, and return its slope along the line."""
    _, direction, _, gradient, _ = line
    _reorder(line, gradient, padded, False)
    slope = 0.0
    for i in range(len(gradient)):
        slope += gradient[i] * direction[i]
    return slope


@record_kernel
def quasi_newton_direction(
    gradient: Floats, ring: Ring, newest: int, pairs: int, scaling: float, direction: Floats
) -> float:
    """Nocedal and Wright's two-loop recursion. Returns the slope along the direction.

    Each update of the vector shares a loop with the dot product that follows it.
    """
    steps, changes, inverse_curvatures, coefficients = ring
    capacity, size = steps.shape
    q, g = start_of(direction), start_of(gradient)
    all_steps, all_changes = start_of(steps), start_of(changes)
    following, dot = at(all_steps, newest * size) if pairs else g, 0.0
    for i in range(size):
        q[i] = g[i]
        dot += following[i] * q[i]
    for age in range(pairs):
        slot, oldest = (newest - age) % capacity, age == pairs - 1
        coefficients[slot] = amount = inverse_curvatures[slot] * dot
        change, factor, dot = at(all_changes, slot * size), scaling if oldest else 1.0, 0.0
        following = change if oldest else at(all_steps, (slot - 1) % capacity * size)
        for i in range(size):
            q[i] = value = (q[i] - amount * change[i]) * factor
            dot += following[i] * value
    for age in range(pairs - 1, -1, -1):
        slot = (newest - age) % capacity
        amount = coefficients[slot] - inverse_curvatures[slot] * dot
        step, dot = at(all_steps, slot * size), 0.0
        following = at(all_changes, (slot + 1) % capacity * size) if age else g
        for i in range(size):
            q[i] = value = q[i] + amount * step[i]
            dot += following[i] * value
    for i in range(size):
        q[i] = -q[i]
    return -dot


@record_kernel
def advance(
    line: Line, gradient: Floats, ring: Ring, slot: int
) -> tuple[float, float, float, float]:
    """Move to the trial, keeping the step s and the gradient's change y.

    Returns s·y, y·y, and the largest magnitudes in the new gradient and in s.
    """
    (point, _, trial, new_gradient, _), size = line, len(gradient)
    step, change = at(start_of(ring.steps), slot * size), at(start_of(ring.changes), slot * size)
    curvature = change_squared = largest_gradient = largest_step = 0.0
    for i in range(size):
        new, slope = trial[i], new_gradient[i]
        s, y = new - point[i], slope - gradient[i]
        step[i], change[i], point[i], gradient[i] = s, y, new, slope
        curvature += s * y
        change_squared += y * y
        largest_gradient = max(largest_gradient, math.fabs(slope))
        largest_step = max(largest_step, math.fabs(s))
    return curvature, change_squared, largest_gradient, largest_step
