"""Losses, margins and edges, rounded as Octave rounds them. Classes are counted from 0."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from octcompat._engine import batch
from octcompat._engine.codes import Activation
from octcompat._engine.network import Network
from octcompat._engine.threads import available_cores
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, as_real_scalar
from octcompat.core.libm import exp, log
from octcompat.core.sums import normalized, ordered_sum


class Outcome(NamedTuple):
    """What a classifier said about some rows, beside the truth."""

    truth: Integers
    predicted: Integers
    scores: Floats
    cost: Floats

    def true_scores(self) -> Floats:
        return self.scores[np.arange(len(self.truth)), self.truth]


def expected_costs(scores: Floats, cost: Floats) -> tuple[Integers, Floats]:
    """The first class of least expected cost, and `scores @ cost` summed in Octave's order."""
    product = Network.from_layers([-cost.T], [np.zeros(len(cost))], [Activation.LINEAR])
    cheapest, negated = batch.predict(product, scores, available_cores())
    return cheapest, np.subtract(0.0, negated, out=negated)


def cheapest_classes(predicted: Integers, scores: Floats, cost: Floats) -> Integers:
    """Each row's class of least expected cost. One with no scores keeps its predicted class."""
    choice, expected = expected_costs(scores, cost)
    unscored = np.isnan(expected)
    return np.where(unscored.any(axis=1), predicted, choice) if unscored.any() else choice


def _least_cost(outcome: Outcome) -> Floats:
    choice = cheapest_classes(outcome.predicted, outcome.scores, outcome.cost)
    costs: Floats = outcome.cost[outcome.truth, choice]
    return costs


def _softplus(values: Floats) -> Floats:
    return log(1 + exp(values))


# The loss of each row. That of "crossentropy" is then divided by the number of classes.
CLASSIFICATION_LOSSES: dict[str, Callable[[Outcome], Any]] = {
    "binodeviance": lambda outcome: _softplus(-2 * outcome.true_scores()),
    "classifcost": lambda outcome: outcome.cost[outcome.truth, outcome.predicted],
    "classiferror": lambda outcome: outcome.truth != outcome.predicted,
    "crossentropy": lambda outcome: -log(np.maximum(outcome.true_scores(), np.finfo(float).tiny)),
    "exponential": lambda outcome: exp(-outcome.true_scores()),
    "hinge": lambda outcome: np.maximum(0, 1 - outcome.true_scores()),
    "logit": lambda outcome: _softplus(-outcome.true_scores()),
    "mincost": _least_cost,
    "quadratic": lambda outcome: np.square(1 - outcome.true_scores()),
}


def parse_loss(caller: str, value: object, names: tuple[str, ...]) -> str | Callable[..., object]:
    """A `LossFun` that may be the user's own function."""
    if callable(value):
        return value
    if not isinstance(value, str):
        raise OctaveError(f"{caller}: 'LossFun' must be a character vector or a function handle.")
    if value.lower() not in names:
        raise OctaveError(
            f"{caller}: unsupported 'LossFun' value. Give {', '.join(names)} or a function."
        )
    return value.lower()


def classification_loss(
    caller: str, loss: str | Callable[..., object], outcome: Outcome, weights: Floats
) -> float:
    shares, rows, classes = normalized(weights), len(weights), len(outcome.cost)
    if not isinstance(loss, str):
        membership = outcome.truth[:, None] == np.arange(classes)
        return _scalar(caller, loss(membership, outcome.scores, shares, outcome.cost.copy()))
    with np.errstate(over="ignore"):
        losses = CLASSIFICATION_LOSSES[loss](outcome)
    if loss == "crossentropy":
        return _weighted_sum(losses, shares * rows) / (classes * rows)
    return _weighted_sum(losses, shares)


def regression_loss(
    caller: str, loss: str | Callable[..., object], truth: Floats, fitted: Floats, weights: Floats
) -> float:
    if not isinstance(loss, str):
        return _scalar(caller, loss(truth.copy(), fitted, normalized(weights)))
    return float(np.mean(squared_errors(truth, fitted, weights)))


def squared_errors(truth: Floats, fitted: Floats, weights: Floats) -> Floats:
    """The weighted mean squared error of each response."""
    with np.errstate(over="ignore"):
        errors = np.square(truth - fitted).reshape(len(truth), -1)
    return np.array([_weighted_sum(column, normalized(weights)) for column in errors.T])


def margins(truth: Integers, scores: Floats) -> Floats:
    """The score of the true class less the best other score."""
    rows = np.arange(len(truth))
    others = scores.T.copy()  # NumPy reduces a short last axis slowly
    own = others[truth, rows]
    others[truth, rows] = -np.inf
    with np.errstate(invalid="ignore"):
        difference: Floats = own - others.max(axis=0)
    return difference


def edge(row_margins: Floats, truth: Integers, weights: Floats, prior: Floats) -> float:
    """The mean margin, with each class's weights scaled to sum to its prior."""
    totals = np.bincount(truth, weights, len(prior))
    scaled = weights / np.where(totals > 0, totals, 1)[truth] * prior[truth]
    return (
        _weighted_sum(row_margins, scaled) / float(ordered_sum(scaled)) if scaled.any() else np.nan
    )


def _weighted_sum(values: Floats, weights: Floats) -> float:
    """Rows of weight 0 do not count, whatever their value."""
    if not weights.all():
        values, weights = values[weights > 0], weights[weights > 0]
    with np.errstate(invalid="ignore", over="ignore"):
        return float(ordered_sum(values * weights))


def _scalar(caller: str, result: object) -> float:
    number = as_real_scalar(result)
    if number is None:
        raise OctaveError(f"{caller}: 'LossFun' must return a numeric scalar.")
    return number
