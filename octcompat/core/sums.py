"""Sums, means and standard deviations down the first axis, rounded as Octave rounds them.

Each reduction returns a scalar for a vector, and otherwise one value per column.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octcompat._engine.effort import compiled, pays_to_compile
from octcompat._octave.values import Floats, Mask


def ordered_sum(x: NDArray[Any], axis: int = 0) -> Any:
    """Octave's `sum`. NumPy adds in pairs, but has to subtract one value after another."""
    return 0 - np.subtract.reduce(x, axis, initial=0)


def normalized(weights: Floats) -> Floats:
    """Each weight's share of their sum."""
    shares: Floats = weights / ordered_sum(weights)
    return shares


def compensated_sum(x: NDArray[Any]) -> Any:
    """Octave's `sum(x, 1, "extra")`, which also adds up the rounding error of each addition."""
    with np.errstate(all="ignore"):
        return _compensated(_totals(x))


def column_means(x: NDArray[Any], counts: Any = None) -> Any:
    """Octave's `mean(x, 1)`. `counts` replaces the number of rows, where some were set to 0."""
    with np.errstate(all="ignore"):
        return _means(x, _totals(x), len(x) if counts is None else counts)


def column_deviations(x: NDArray[Any], *, population: bool = False) -> Any:
    """Octave's `std(x, population, 1)`."""
    with np.errstate(all="ignore"):
        return np.sqrt(column_moments(x, population=population)[2])


def column_squares(x: NDArray[Any]) -> Any:
    """Octave's `sumsq(x, 1)`. The caller silences NumPy's warnings."""
    return ordered_sum(x * x) if x.size < 2**12 else _squares(x, 0)


def column_moments(
    x: NDArray[Any], *, population: bool = False, omitted: Mask | None = None
) -> tuple[Any, Any, Any]:
    """Octave's `mean`, the plainer mean on which its `var` centres, and that `var`.

    The caller silences NumPy's warnings.
    """
    counts: Any = len(x)
    if omitted is not None:
        counts, x = (len(x) - omitted.sum(axis=0)).astype(x.dtype), np.where(omitted, 0, x)
    totals = _totals(x)
    centres = (ordered_sum(x) if x.dtype == np.float32 else totals[0]) / counts
    filled = x if omitted is None else np.where(omitted, centres, x)
    squares = _squares(filled, centres)
    variances = np.where(counts == 1, squares * 0, squares / (counts - (not population)))[()]
    return _means(x, totals, counts), centres, variances


def _means(x: NDArray[Any], totals: NDArray[Any], counts: Any) -> Any:
    return (
        np.float32(totals[0] / counts) if x.dtype == np.float32 else _compensated(totals) / counts
    )


def _compensated(totals: NDArray[Any]) -> Any:
    total, error = totals
    if totals.ndim == 1:
        return total + error if math.isfinite(total) else total
    return np.where(np.isfinite(total), total + error, total)


def _totals(x: NDArray[Any]) -> NDArray[Any]:
    """The plain sums and their rounding errors, in double precision."""
    x = x.astype(np.float64, copy=False)
    if pays_to_compile(_add_with_errors, 1e-5 + 2e-8 * x.size):
        return _sweep(_add_with_errors, x, 0)
    running = np.add.accumulate(np.concatenate((np.zeros((1, *x.shape[1:])), x)))
    before, total = running[:-1], running[1:]
    added = total - before
    return np.array([running[-1], ordered_sum((before - (total - added)) + (x - added))])


def _squares(x: NDArray[Any], centres: Any) -> Any:
    """The sums of the squared distances from the centres."""
    if pays_to_compile(_add_squares, 2e-6 + 5e-9 * x.size):
        return _sweep(_add_squares, x, centres)[1]
    return ordered_sum(np.square(x - np.asarray(centres, x.dtype)))


def _sweep(loop: Callable[..., None], x: NDArray[Any], first: Any) -> NDArray[Any]:
    """Run a compiled loop over the columns. It works in two rows, which start as `first` and 0."""
    matrix = x if x.ndim == 2 else x.reshape(len(x), math.prod(x.shape[1:]))
    rows, columns = matrix.shape
    sums = np.zeros((2, *x.shape[1:]), x.dtype)
    sums[0] = first
    # Take as many rows of a column at a time as the memory order favours.
    steps = (1, rows, rows + 1) if matrix.flags.f_contiguous else (columns, 1, 8)
    values = matrix.ravel("F" if matrix.flags.f_contiguous else "C")
    compiled(loop)(values, rows, *steps, sums.reshape(2, columns))
    return sums


def _add_with_errors(
    values: Floats, rows: int, row_step: int, column_step: int, height: int, sums: Floats
) -> None:
    for top in range(0, rows, height):
        for j in range(sums.shape[1]):
            total, error = sums[0, j], sums[1, j]
            for i in range(top, min(top + height, rows)):
                # An unsigned index needs no check for wrapping round.
                before, value = total, values[np.uint64(i * row_step + j * column_step)]
                total = before + value
                added = total - before
                error += (before - (total - added)) + (value - added)
            sums[0, j], sums[1, j] = total, error


def _add_squares(
    values: Floats, rows: int, row_step: int, column_step: int, height: int, sums: Floats
) -> None:
    for top in range(0, rows, height):
        for j in range(sums.shape[1]):
            centre, total = sums[0, j], sums[1, j]
            for i in range(top, min(top + height, rows)):
                deviation = values[np.uint64(i * row_step + j * column_step)] - centre
                total += deviation * deviation
            sums[1, j] = total
