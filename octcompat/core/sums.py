"""Sums, means and standard deviations down the first axis, rounded as Octave rounds them.

NumPy's `sum` adds in pairs. `np.add.accumulate` adds one row after another, as Octave does.
Each reduction takes a vector or a matrix, and returns a scalar or one value per column.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.values import Floats

_BLOCK = 2**14  # elements whose temporaries stay in cache


def ordered_sum(x: NDArray[Any]) -> Any:
    """Octave's `sum(x, 1)`."""
    total = np.zeros(x.shape[1:], x.dtype)
    for block in _row_blocks(x):
        total = _running_sums(total, block)[-1]
    return total[()]


def normalized(weights: Floats) -> Floats:
    """Each weight's share of their sum."""
    shares: Floats = weights / ordered_sum(weights)
    return shares


def compensated_sum(x: NDArray[Any]) -> Any:
    """Octave's `sum(x, 1, "extra")`, which also adds up the rounding error of each addition."""
    total = error = np.zeros(x.shape[1:])
    with np.errstate(invalid="ignore", over="ignore"):
        for block in _row_blocks(x):
            sums = _running_sums(total, block)
            before, after = sums[:-1], sums[1:]
            added = after - before
            error = _running_sums(error, (before - (after - added)) + (block - added))[-1]
            total = sums[-1]
        return np.where(np.isfinite(total), total + error, total)[()]


def column_means(x: NDArray[Any], counts: Any = None) -> Any:
    """Octave's `mean(x, 1)`. `counts` replaces the number of rows, where some were set to 0."""
    if x.dtype == np.float32:
        return np.float32(
            ordered_sum(x.astype(np.float64)) / (len(x) if counts is None else counts)
        )
    return compensated_sum(x) / (len(x) if counts is None else counts)


def column_deviations(
    x: NDArray[Any], *, population: bool = False, omitted: NDArray[np.bool_] | None = None
) -> Any:
    """Octave's `std(x, population, 1)`. Entries marked in `omitted` must be 0, and do not count."""
    counts: Any = len(x) if omitted is None else (len(x) - omitted.sum(axis=0)).astype(x.dtype)
    with np.errstate(all="ignore"):
        centre = ordered_sum(x) / counts  # `std` does not use `mean`
        total = np.zeros(x.shape[1:], x.dtype)
        start = 0
        for block in _row_blocks(x):
            squares = np.square(block - centre)
            if omitted is not None:
                squares[omitted[start : start + len(block)] & (counts > 0)] = 0
            total = _running_sums(total, squares)[-1]
            start += len(block)
        variances = total / (counts - (not population))
        return np.sqrt(np.where(counts == 1, total * 0, variances))[()]


def _row_blocks(x: NDArray[Any]) -> Iterator[NDArray[Any]]:
    rows = max(64, _BLOCK * len(x) // max(1, x.size))
    return (x[start : start + rows] for start in range(0, len(x), rows))


def _running_sums(first: NDArray[Any], block: NDArray[Any]) -> NDArray[Any]:
    """`first`, then its sum with each row of `block` in turn."""
    sums = np.concatenate((first[np.newaxis], block))
    return np.add.accumulate(sums, axis=0, out=sums)
