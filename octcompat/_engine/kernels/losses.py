"""Every loss and its gradient, for one row."""

import math

from octcompat._engine.codes import Loss
from octcompat._engine.compiler import Pointer, on_demand, subroutine
from octcompat._engine.kernels.activations import sigmoid_from, softmax
from octcompat._engine.kernels.libm import exp, log, square
from octcompat._engine.kernels.machine import at
from octcompat._engine.kernels.simd import LANES, fill_one_lane, whole_vectors

NO_LABEL = -1
_SMALLEST_PROBABILITY = 1e-15
_HUBER_BEND = 0.5


@subroutine
def _term_and_gradient(code: int, y: float, target: float, with_term: bool) -> tuple[float, float]:
    """The losses that are a sum of one term per output."""
    residual = y - target
    if code == Loss.SQUARED_ERROR:
        return square(residual) if with_term else 0.0, 2.0 * residual
    if code == Loss.LOGISTIC_LOG:
        term = max(y, 0.0) - y * target + math.log1p(exp(-abs(y))) if with_term else 0.0
        return term, sigmoid_from(exp(-y)) - target
    if code == Loss.SQUARED_HINGE:
        shortfall = max(1.0 - target * y, 0.0)
        return shortfall * shortfall, -2.0 * target * shortfall
    clipped = min(max(residual, -_HUBER_BEND), _HUBER_BEND)
    return clipped * (2.0 * residual - clipped), 2.0 * clipped


@on_demand
def _summed_loss(
    code: int, y: Pointer, label: int, targets: Pointer, count: int, scale: float, g: Pointer,
    with_value: bool,
) -> float:  # fmt: skip
    total = log_normaliser = 0.0
    if code == Loss.SOFTMAX_LOG:
        largest = y[0]
        for j in range(1, count):
            largest = max(largest, y[j])
        normaliser = softmax(y, g, 1, count, whole_vectors(count))
        log_normaliser = largest + log(normaliser) if with_value else 0.0
    for j in range(count):
        target = targets[j] if label == NO_LABEL else (1.0 if j == label else 0.0)
        if code == Loss.SOFTMAX_LOG:
            term, gradient = target * (log_normaliser - y[j]), g[j] - target
        else:
            term, gradient = _term_and_gradient(code, y[j], target, with_value)
        total += term
        g[j] = gradient * scale
    return total


@subroutine
def row_loss(
    code: int, y: Pointer, label: int, targets: Pointer, count: int, scale: float, g: Pointer,
    with_value: bool,
) -> float:  # fmt: skip
    """Return the loss, if asked for, and fill `g` with `scale` times its gradient.

    The target is one-hot at `label`, or `targets` if that is `NO_LABEL`. Cross entropy needs
    a label.
    """
    if code == Loss.CROSS_ENTROPY:
        probability = y[label] if y[label] > _SMALLEST_PROBABILITY else _SMALLEST_PROBABILITY
        gradient = (-1.0 / probability) * scale
        for j in range(0, count, LANES):
            fill_one_lane(at(g, j), label - j, gradient)
        return 0.0 - log(probability) if with_value else 0.0
    return _summed_loss(code, y, label, targets, count, scale, g, with_value)
