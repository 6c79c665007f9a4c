"""The mini-batch trainers' own arithmetic: their updates, and the DEV penalty."""

import math

from octcompat._engine.compiler import record_kernel
from octcompat._engine.kernels.activations import activate, differentiate
from octcompat._engine.kernels.machine import LAYER_FIELDS, at, layer_at, start_of
from octcompat._engine.layout import Floats, Integers
from octcompat._engine.records import AdamSettings, Passes

_NEGLIGIBLE = 1e-290  # a dead neuron's averages would decay into slow subnormal numbers
_NORM_FLOOR = 1e-8


@record_kernel
def adam_step(
    parameters: Floats, gradient: Floats, first: Floats, second: Floats, settings: AdamSettings,
    count: float,
) -> None:  # fmt: skip
    rate, beta1, beta2, epsilon = settings
    step, spread = rate / (1.0 - beta1**count), 1.0 / (1.0 - beta2**count)
    for j in range(len(parameters)):
        slope = gradient[j]
        mean = beta1 * first[j] + (1.0 - beta1) * slope
        power = beta2 * second[j] + (1.0 - beta2) * (slope * slope)
        first[j] = 0.0 if abs(mean) < _NEGLIGIBLE else mean
        second[j] = 0.0 if power < _NEGLIGIBLE else power
        parameters[j] -= step * mean / (math.sqrt(power * spread) + epsilon)


@record_kernel
def momentum_step(
    table: Integers, parameters: Floats, gradient: Floats, velocity: Floats, rate: float,
    momentum: float, max_norm: float, spare: Floats,
) -> None:  # fmt: skip
    """Step along the averaged gradient, then cap each neuron's norm. `spare` holds a row."""
    for j in range(len(parameters)):
        mean = momentum * velocity[j] + (1.0 - momentum) * gradient[j]
        velocity[j] = 0.0 if abs(mean) < _NEGLIGIBLE else mean
        parameters[j] -= rate * mean
    for index in range(len(table) // LAYER_FIELDS):
        layer = layer_at(start_of(table), index)
        weights, stride = at(start_of(parameters), layer.weights), layer.stride
        factors = start_of(spare)
        for j in range(stride):
            factors[j] = _NORM_FLOOR
        for i in range(layer.inputs + 1):
            for j in range(stride):
                factors[j] += weights[i * stride + j] * weights[i * stride + j]
        for j in range(stride):
            factors[j] = min(1.0, max_norm / math.sqrt(factors[j]))
        for i in range(layer.inputs + 1):
            for j in range(stride):
                weights[i * stride + j] *= factors[j]


@record_kernel
def deviations(
    layer: Passes, transform: int, shepherd: bool, scale: float, squares: Floats, spare: Floats,
    part: int, parts: int,
) -> None:  # fmt: skip
    """Put each row's squared deviations in `squares`, and their scaled slope in the gradient.

    Deviations are from the mean over the passes or, with `shepherd`, from the first pass.
    `spare` holds zeros: three rows for each pass, and one more.
    """
    activations, gradient, passes, rows, count, stride = layer
    values, size = start_of(spare), passes * stride
    slope, g, centre = at(values, size), at(values, 2 * size), at(values, 3 * size)
    averaged = 1 if shepherd else passes
    for row in range(rows * part // parts, rows * (part + 1) // parts):
        for number in range(passes):
            source = at(start_of(activations), (number * rows + row) * stride)
            for j in range(stride):
                values[number * stride + j] = source[j]
        activate(transform, values, slope, passes, count, stride, True, False)
        for j in range(stride):
            centre[j] = values[j] / averaged
        for number in range(1, averaged):
            for j in range(stride):
                centre[j] += values[number * stride + j] / averaged
        total = 0.0
        for number in range(passes):
            for j in range(stride):
                deviation = values[number * stride + j] - centre[j]
                g[number * stride + j] = 2.0 * scale * deviation
                total += deviation * deviation
        squares[row] = total
        for number in range(1, passes if shepherd else 0):  # the first pass is the centre too
            for j in range(stride):
                g[j] -= g[number * stride + j]
        differentiate(transform, values, slope, g, passes, count, stride)
        for number in range(passes):
            target = at(start_of(gradient), (number * rows + row) * stride)
            for j in range(stride):
                target[j] = g[number * stride + j]
