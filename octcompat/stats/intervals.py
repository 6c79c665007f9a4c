"""Bootstrap confidence bounds, rounded as Octave rounds them.

`replicates` has a row for each resample and a column for each quantity. Each function returns the
lower and the upper bounds.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from octcompat._octave.values import Floats
from octcompat.core.sums import column_deviations, column_means, ordered_sum

_COLUMNS_AT_ONCE = 256  # keeps the temporaries of a large jackknife small
# Acklam's rational approximation of the normal quantile, scaled for the inverse of erfc.
_CENTRE = (
    (-28.06989788730439, 156.2324844726888, -195.1109208597547, 97.83370457507161,
     -21.68328665628878, 1.772453852905383),
    (-54.47609879822406, 161.5858368580409, -155.6989798598866, 66.80131188771972,
     -13.28068155288572, 1.0),
)  # fmt: skip
_TAIL = (
    (-5.504751339936943e-03, -0.2279687217114118, -1.697592457770869, -1.802933168781950,
     3.093354679843505, 2.077595676404383),
    (7.784695709041462e-03, 0.3224671290700398, 2.445134137142996, 3.754408661907416, 1.0),
)  # fmt: skip


def percentile(replicates: Floats, alpha: float) -> tuple[Floats, Floats]:
    return _quantiles(replicates, alpha / 2, 1 - alpha / 2)


def normal(replicates: Floats, alpha: float) -> tuple[Floats, Floats]:
    centre = column_means(replicates)
    reach = _normal_quantile(1 - alpha / 2) * column_deviations(replicates)
    return centre - reach, centre + reach


def accelerated(
    replicates: Floats, jackknife: Floats, estimates: Floats, alpha: float
) -> tuple[Floats, Floats]:
    """Efron's bias-corrected and accelerated bounds. `jackknife` leaves out one row in each row."""
    count = len(replicates)
    below = ((replicates < estimates).sum(axis=0) / count).clip(
        1 / (count + 1), count / (count + 1)
    )
    bias = _each(_normal_quantile, below)
    starts = range(0, len(estimates), _COLUMNS_AT_ONCE)
    skew = np.concatenate([_acceleration(jackknife[:, i : i + _COLUMNS_AT_ONCE]) for i in starts])
    levels = []
    for level in alpha / 2, 1 - alpha / 2:
        shifted = bias + _normal_quantile(level)
        adjusted = 0.5 * _each(math.erfc, -(bias + shifted / (1 - skew * shifted)) / math.sqrt(2))
        levels.append(np.where(np.isfinite(adjusted), adjusted, level))
    return _quantiles(replicates, *levels)


def _acceleration(jackknife: Floats) -> Floats:
    gaps = column_means(jackknife) - jackknife
    squares = gaps * gaps
    spread = _each(lambda total: math.pow(total, 1.5), ordered_sum(squares).clip(max=1e200))
    ratios = ordered_sum(squares * gaps) / (6 * spread)
    return np.where(np.isfinite(ratios), ratios, 0)


def _each(function: Callable[[float], float], values: Floats) -> Floats:
    """`math` calls the C library, as Octave does. NumPy's own functions differ in the last bit."""
    return np.fromiter(map(function, values.tolist()), np.float64, len(values))


def _quantiles(
    replicates: Floats, lower: float | Floats, upper: float | Floats
) -> tuple[Floats, Floats]:
    """Octave's default `quantile` of each column, leaving out NaN."""
    ascending, columns = np.sort(replicates, axis=0), np.arange(replicates.shape[1])
    counts = np.maximum((~np.isnan(replicates)).sum(axis=0), 1)

    def at(level: float | Floats) -> Floats:
        position = level * counts + 0.5
        place = np.maximum(np.minimum(np.floor(position), counts - 1), 1).astype(np.int64)
        share = (position - place).clip(0, 1)
        after = ascending[np.minimum(place, counts - 1), columns]
        bounds: Floats = (1 - share) * ascending[place - 1, columns] + share * after
        return bounds

    return at(lower), at(upper)


def _normal_quantile(p: float) -> float:
    """Octave's `norminv`: the approximation, and one step of Halley's method."""
    x = 2 * p
    if not 0 < x < 2:
        return math.copysign(math.inf, x - 1)
    if 0.0485 <= x <= 1.9515:
        q = 0.5 * (1 - x)
        y = _polynomial(_CENTRE[0], q * q) * q / _polynomial(_CENTRE[1], q * q)
    else:
        q = math.sqrt(-2 * math.log(0.5 * min(x, 2 - x)))
        y = math.copysign(_polynomial(_TAIL[0], q) / _polynomial(_TAIL[1], q), 1 - x)
    step = (math.erf(y) - (1 - x)) * 0.8862269254527579 * math.exp(min(y * y, 700))
    return -math.sqrt(2) * (y - step / (1 + y * step))


def _polynomial(coefficients: Sequence[float], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total
