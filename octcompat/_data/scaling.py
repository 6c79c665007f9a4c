"""Standardising inputs and responses, and moving that scaling into a network's weights."""

from dataclasses import dataclass, field

import numpy as np

from octcompat._octave.values import Floats, Mask
from octcompat.core.sums import column_deviations, column_means, ordered_sum


@dataclass(frozen=True)
class Scaling:
    """The mean and deviation of each input and of each response; empty where they stay as is."""

    mu: Floats = field(default_factory=lambda: np.empty(0))
    sigma: Floats = field(default_factory=lambda: np.empty(0))
    y_mean: Floats = field(default_factory=lambda: np.empty(0))
    y_sd: Floats = field(default_factory=lambda: np.empty(0))

    def inputs(self, X: Floats) -> Floats:
        return _standardised(X, self.mu, self.sigma)

    def responses(self, Y: Floats) -> Floats:
        return _standardised(Y, self.y_mean, self.y_sd)

    def fold_inputs(self, first: Floats) -> None:
        """Change a first layer's [W b] so that it takes raw inputs."""
        if len(self.mu):
            first[:, :-1] /= self.sigma
            first[:, -1] -= ordered_sum(first[:, :-1].T * self.mu[:, None])

    def fold_responses(self, last: Floats) -> None:
        """Change a linear last layer's [W b] so that it gives raw responses."""
        if len(self.y_sd):
            last *= self.y_sd[:, None]
            last[:, -1] += self.y_mean


UNSCALED = Scaling()


def moments(
    X: Floats, shares: Floats | None = None, is_dummy: Mask | None = None
) -> tuple[Floats, Floats]:
    """Octave's `Mu` and `Sigma`. A constant column is only centred, and a dummy one left alone."""
    if is_dummy is not None and is_dummy.any():
        mu, sigma = np.zeros(len(is_dummy)), np.ones(len(is_dummy))
        if not is_dummy.all():
            mu[~is_dummy], sigma[~is_dummy] = moments(X[:, ~is_dummy], shares)
        return mu, sigma
    with np.errstate(all="ignore"):
        if shares is None:
            mu, sigma = column_means(X), column_deviations(X)
        else:
            mu = ordered_sum(shares[:, None] * X)
            spread = np.square(X - mu)
            spread *= shares[:, None]
            sigma = np.sqrt(ordered_sum(spread) / (1 - ordered_sum(np.square(shares))))
    counted = X if shares is None or shares.all() else X[shares > 0]
    sigma[(sigma == 0) | (counted == counted[0]).all(axis=0)] = 1.0
    return mu, sigma


def lower_medians(Y: Floats, weights: Floats | None = None) -> Floats:
    """For each column, the smallest value at or below which half of the weight lies."""
    medians = []
    for values in Y.T:
        order = np.argsort(values, kind="stable")
        running = np.cumsum(np.ones(len(Y)) if weights is None else weights[order])
        medians.append(values[order[np.searchsorted(running, running[-1] / 2 * (1 - 1e-12))]])
    return np.array(medians)


def _standardised(values: Floats, mean: Floats, deviation: Floats) -> Floats:
    if len(mean):
        with np.errstate(over="ignore"):  # what is computed from them is checked
            values = values - mean
            values /= deviation
    return values
