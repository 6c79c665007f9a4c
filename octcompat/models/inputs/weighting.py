"""Priors and observation weights.

These feed the trainer, which amplifies the last bit, so each formula keeps Octave's brackets and
each sum its order.
"""

from typing import Any, NamedTuple

import numpy as np

from octcompat._octave.values import Floats, Mask
from octcompat.core.sums import normalized, ordered_sum
from octcompat.models.inputs.dataset import Dataset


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
