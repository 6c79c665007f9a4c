"""`column_means` and `column_deviations` fused into two passes. Importing this imports Numba."""

import math

import numpy as np

from octcompat._engine.compiler import kernel
from octcompat._octave.values import Floats


def fused_moments(x: Floats, *, population: bool) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each column of a matrix with at least two rows."""
    mu, sigma = np.empty(x.shape[1]), np.empty(x.shape[1])
    # Columns are independent, so take as many side by side as the memory order favours.
    _moments(x, len(x) - (not population), 1024 if x.flags.c_contiguous else 8, mu, sigma)
    return mu, sigma


@kernel
def _moments(x: Floats, divisor: int, width: int, mu: Floats, sigma: Floats) -> None:
    rows, columns = x.shape
    totals, errors, squares = np.empty(width), np.empty(width), np.empty(width)
    for start in range(0, columns, width):
        count = min(width, columns - start)
        first = np.uint64(start)  # unsigned indices need no check for wrapping round
        for j in range(count):
            totals[j] = errors[j] = squares[j] = 0.0
        for i in range(rows):
            for j in range(count):
                before, value = totals[j], x[i, first + np.uint64(j)]
                after = before + value
                added = after - before
                errors[j] += (before - (after - added)) + (value - added)
                totals[j] = after
        for j in range(count):
            mu[start + j] = (
                totals[j] + errors[j] if math.isfinite(totals[j]) else totals[j]
            ) / rows
            totals[j] /= rows
        for i in range(rows):
            for j in range(count):
                deviation = x[i, first + np.uint64(j)] - totals[j]
                squares[j] += deviation * deviation
        for j in range(count):
            sigma[start + j] = math.sqrt(squares[j] / divisor)
