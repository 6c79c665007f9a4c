"""Priors, observation weights and standardisation.

These feed the trainer, which amplifies the last bit, so each formula keeps Octave's brackets and
each sum its order.
"""

from typing import Any, NamedTuple

import numpy as np

from octcompat._octave.values import Floats, Mask
from octcompat.core.sums import column_deviations, column_means, normalized, ordered_sum
from octcompat.models.dataset import Dataset


class Weighting(NamedTuple):
    W: Any  # for every row; the rest are for the complete rows
    for_training: Floats | None  # None if all count alike
    for_moments: Floats | None  # None for the plain mean and deviation
    prior: Floats | None = None


def is_uneven(weights: Floats) -> bool:
    """Whether weights differ by more than rounding."""
    return bool(weights.max() - weights.min() > 1e-12 * weights.max())


def weigh_responses(data: Dataset, complete: Mask) -> Weighting:
    if data.weights is None:
        return Weighting(np.full(len(data.X), 1 / len(data.X)), None, None)
    shares = normalized(data.weights.astype(np.float64))
    used = shares[complete]
    return Weighting(
        shares.astype(data.weights.dtype), used if is_uneven(used) else None, normalized(used)
    )


def weigh_classes(data: Dataset, complete: Mask) -> Weighting:
    """Scale each class's weights to sum to its prior."""
    labels, count = data.targets, len(data.class_names)
    weights = np.ones(len(labels)) if data.weights is None else data.weights.astype(np.float64)
    used, used_labels = weights[complete], labels[complete]
    totals = np.bincount(labels, weights, count)  # bincount adds in the order of the rows
    used_totals = np.bincount(used_labels, used, count)
    if data.prior is None:
        prior, shares = used_totals / ordered_sum(used), totals / ordered_sum(weights)
    else:
        prior = shares = data.prior
    W = weights * prior[labels] / totals[labels]
    if data.weights is not None:
        W = normalized(W).astype(data.weights.dtype)
    for_training = W[complete].astype(np.float64)
    for_moments = normalized(shares[used_labels] * used / used_totals[used_labels])
    return Weighting(W, for_training if is_uneven(for_training) else None, for_moments, prior)


def moments(X: Floats, shares: Floats | None, is_dummy: Mask) -> tuple[Floats, Floats]:
    """`Mu` and `Sigma`. A constant column is only centred, and a dummy one is left alone."""
    with np.errstate(all="ignore"):
        if shares is None:
            mu, sigma = column_means(X), column_deviations(X)
        else:
            mu = ordered_sum(shares[:, None] * X)
            spread = np.square(X - mu)
            spread *= shares[:, None]
            sigma = np.sqrt(ordered_sum(spread) / (1 - ordered_sum(np.square(shares))))
    counted = X if shares is None or shares.all() else X[shares > 0]
    sigma[(sigma == 0) | (counted == counted[0]).all(axis=0) | is_dummy] = 1.0
    mu[is_dummy] = 0.0
    return mu, sigma


def lower_median(values: Floats, weights: Floats) -> float:
    """The smallest value at or below which half of the weight lies."""
    order = np.argsort(values, kind="stable")
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, running[-1] / 2 * (1 - 1e-12))]])
