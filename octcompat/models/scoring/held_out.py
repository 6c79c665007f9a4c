"""What the folds of a cross-validated model predict for the rows that they left out."""

import functools
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from octcompat._data.classes import class_of_each, places_of
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, Mask, as_choice, as_vector
from octcompat._training.trained import Predictor
from octcompat.models.fields import NetworkFields, PartitionedFields
from octcompat.models.inputs.transforms import apply_transform
from octcompat.models.scoring import metrics

_PREDICTORS: dict[int, Predictor] = {}  # by the identity of a fold, for as long as it lives


class FoldChoice(TypedDict, total=False):
    Folds: int | Sequence[int] | Integers


class FoldLossOptions(FoldChoice, total=False):
    LossFun: str | Callable[..., float]


def classes_of(fields: PartitionedFields, fold: NetworkFields) -> Integers:
    """Where the classes that a fold saw are among all."""
    saw_all = len(fold.ClassNames) == len(fields.ClassNames)
    return np.arange(len(fold.Prior)) if saw_all else places_of(fold.ClassNames, fields.ClassNames)


def class_scores(caller: str, fields: PartitionedFields) -> tuple[Integers, Floats]:
    """Classes and untransformed scores: -1 and NaN for a row that no fold left out."""
    places = np.full(len(fields.X), -1)
    scores = np.full((len(places), len(fields.ClassNames)), np.nan)
    for rows, fold, fold_places, fold_scores in _each_fold(caller, fields):
        seen = classes_of(fields, fold)
        widened = np.zeros((len(fold_scores), scores.shape[1]))
        widened[np.isnan(fold_scores[:, 0])] = np.nan
        widened[:, seen] = fold_scores
        places[rows], scores[rows] = seen[fold_places], widened
    return places, scores


def outcome(caller: str, fields: PartitionedFields) -> metrics.Outcome:
    places, scores = class_scores(caller, fields)
    scores = apply_transform(caller, "ScoreTransform", fields.ScoreTransform, scores)
    truth = class_of_each(caller, fields.Y, fields.ClassNames)
    return metrics.Outcome(truth, places, scores, fields.Cost)


def responses(caller: str, fields: PartitionedFields) -> Floats:
    """NaN for a row that no fold left out."""
    fitted = np.full((len(fields.X), len(fields.response_names)), np.nan)
    for rows, _, _, outputs in _each_fold(caller, fields):
        fitted[rows] = outputs
    fitted = fitted.reshape(fields.Y.shape)
    return apply_transform(caller, "ResponseTransform", fields.ResponseTransform, fitted)


def loss(caller: str, fields: PartitionedFields, options: Mapping[str, Any]) -> Any:
    return (_class_loss if fields.is_classifier else _regression_loss)(caller, fields, options)


def _class_loss(caller: str, fields: PartitionedFields, options: Mapping[str, Any]) -> Any:
    names = ("classiferror", "classifcost", "mincost")
    loss = metrics.parse_loss(caller, options.get("LossFun", "classiferror"), names)
    truth, predicted, scores, cost = outcome(caller, fields)

    def measure(rows: Mask) -> float:
        part = metrics.Outcome(truth[rows], predicted[rows], scores[rows], cost)
        return metrics.classification_loss(caller, loss, part, np.ones(len(part.truth)))

    return summarize(caller, fields, options, measure)


def _regression_loss(caller: str, fields: PartitionedFields, options: Mapping[str, Any]) -> Any:
    if as_choice(options.get("LossFun"), ["epsiloninsensitive"]):
        raise OctaveError(
            f"{caller}: the 'epsiloninsensitive' loss applies to a RegressionSVM model only."
        )
    loss = metrics.parse_loss(caller, options.get("LossFun", "mse"), ("mse",))
    fitted, weights = responses(caller, fields), fields.W.astype(np.float64)

    def measure(rows: Mask) -> float:
        return metrics.regression_loss(caller, loss, fields.Y[rows], fitted[rows], weights[rows])

    return summarize(caller, fields, options, measure)


def summarize(
    caller: str, fields: PartitionedFields, options: Mapping[str, Any],
    measure: Callable[[Mask], float],
) -> Any:  # fmt: skip
    """One measure over the test rows of the chosen folds, or one for each of them."""
    mode = as_choice(options.get("Mode", "average"), ("average", "individual"))
    if mode is None:
        raise OctaveError(f"{caller}: 'Mode' must be either 'average' or 'individual'.")
    every = np.arange(1, len(fields.Trained) + 1)
    folds = as_vector(options.get("Folds", every))
    if folds is None or not len(folds) or not np.isin(folds, every).all():
        raise OctaveError(
            f"{caller}: 'Folds' must be a vector of fold indices between 1 and KFold."
        )
    sets = (fields.Partition.test(int(fold)) for fold in folds)
    if mode == "individual":
        return np.array([measure(rows) if rows.any() else np.nan for rows in sets])
    union = functools.reduce(np.logical_or, sets)
    return measure(union) if union.any() else np.nan


def vote(caller: str, X: Floats, fields: PartitionedFields) -> tuple[Integers, Floats]:
    """For new rows, the class that most folds choose, and each class's share of the folds."""
    votes = np.zeros((len(X), len(fields.ClassNames)))
    for fold in fields.Trained:
        votes[np.arange(len(X)), classes_of(fields, fold)[_predictor(fold)(caller, X)[0]]] += 1
    return votes.argmax(axis=1), votes / len(fields.Trained)


def _predictor(fold: NetworkFields) -> Predictor:
    if id(fold) not in _PREDICTORS:
        _PREDICTORS[id(fold)] = fold.predictor()
        weakref.finalize(fold, _PREDICTORS.pop, id(fold), None)
    return _PREDICTORS[id(fold)]


def _each_fold(
    caller: str, fields: PartitionedFields
) -> Iterator[tuple[Mask, NetworkFields, Integers, Floats]]:
    """For each fold: its test rows, its network, and that network's classes and outputs."""
    for number, fold in enumerate(fields.Trained, 1):
        rows = fields.Partition.test(number)
        if rows.any():
            yield rows, fold, *_predictor(fold)(caller, fields.X[rows])
