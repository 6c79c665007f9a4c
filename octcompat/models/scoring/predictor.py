"""`predict`, `loss`, `margin` and `edge` for any trained network."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from octcompat._data.classes import class_of_each
from octcompat._data.tables import Table, as_pandas, in_order
from octcompat._octave.calls import TOO_MANY_OUTPUTS, check_nargout
from octcompat._octave.checks import require_same_order
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import (
    Floats,
    as_choice,
    as_real_array,
    as_vector,
    is_empty,
    is_table,
    row_count,
)
from octcompat._training.trained import Trained
from octcompat.models.inputs.arguments import (
    Data,
    observations_in_columns,
    read_options,
    scoring_weights,
    upright,
)
from octcompat.models.scoring import metrics


class PredictOptions(TypedDict, total=False):
    ObservationsIn: Literal["rows", "columns"]


class EdgeOptions(PredictOptions, total=False):
    Weights: Data | None


class LossOptions(EdgeOptions, total=False):
    LossFun: str | Callable[..., float]


class _Scored(NamedTuple):
    """The checked arguments of a function that judges predictions."""

    caller: str
    X: Floats
    Y: Any
    options: dict[str, Any]

    def weights(self) -> Floats:
        return scoring_weights(self.caller, self.options.get("Weights"), len(self.X))

    def outcome(self, trained: Trained) -> metrics.Outcome:
        truth = class_of_each(self.caller, self.Y, trained.classes)
        cost = 1 - np.eye(len(trained.classes)) if trained.cost is None else trained.cost
        return metrics.Outcome(truth, *trained.forward(self.caller, self.X), cost)


def predict(
    trained: Trained, XC: object, pairs: Sequence[object], keywords: Mapping[str, object],
    nargout: int, method: str = "predict",
) -> Any:  # fmt: skip
    check_nargout(method, nargout, 1 if trained.classes is None else 2, TOO_MANY_OUTPUTS)
    caller, transposed = f"{trained.name}.{method}", False
    if XC is None:
        raise OctaveError(f"{caller}: too few input arguments.")
    if pairs or keywords:
        options = read_options(caller, pairs, keywords, ["ObservationsIn"])
        transposed = observations_in_columns(caller, options)
    if trained.may_be_regression and nargout == 1:
        raise OctaveError(
            f"{caller}: this struct does not show whether it was trained on labels or responses. "
            "Give nargout=2 for the labels and the outputs, and keep the ones that apply."
        )
    places, outputs = trained.forward(caller, trained.read(caller, XC, "XC", transposed=transposed))
    if trained.classes is None:
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
    labels = trained.classes.take(places)
    return labels if nargout == 1 else (labels, outputs)


def margin(
    trained: Trained, X: object, Y: object, pairs: Sequence[object], keywords: Mapping[str, object]
) -> Floats:
    outcome = _read(trained, "margin", X, Y, pairs, keywords, ()).outcome(trained)
    return metrics.margins(outcome.truth, outcome.scores)


def edge(
    trained: Trained, X: object, Y: object, pairs: Sequence[object], keywords: Mapping[str, object]
) -> float:
    unpaired = "optional arguments must be given in Name-Value pairs."
    scored = _read(trained, "edge", X, Y, pairs, keywords, ["Weights"], unpaired=unpaired)
    weights, outcome = scored.weights(), scored.outcome(trained)
    prior = np.ones(len(trained.classes)) if trained.prior is None else trained.prior
    margins = metrics.margins(outcome.truth, outcome.scores)
    return metrics.edge(margins, outcome.truth, weights, prior)


def loss(
    trained: Trained, X: object, Y: object, pairs: Sequence[object], keywords: Mapping[str, object]
) -> Any:
    is_regression = trained.classes is None
    if trained.may_be_regression:
        is_regression = as_real_array(Y) is not None and as_vector(Y) is None
    names = ["LossFun", "Weights", *["OutputType"] * is_regression]
    scored = _read(trained, "loss", X, Y, pairs, keywords, names, is_regression)
    caller = scored.caller
    if is_regression:
        return _regression_loss(trained, scored)
    name = scored.options.get("LossFun", "mincost")
    if not isinstance(name, str):
        raise OctaveError(f"{caller}: 'LossFun' must be a character vector.")
    if name.lower() not in metrics.CLASSIFICATION_LOSSES:
        known = ", ".join(metrics.CLASSIFICATION_LOSSES)
        raise OctaveError(f"{caller}: unsupported Loss function. Choose from {known}.")
    weights = scored.weights()
    return metrics.classification_loss(caller, name.lower(), scored.outcome(trained), weights)


def _regression_loss(trained: Trained, scored: _Scored) -> float | Floats:
    caller, truth, options = scored.caller, scored.Y, scored.options
    function = metrics.parse_loss(caller, options.get("LossFun", "mse"), ("mse",))
    form = as_choice(options.get("OutputType", "average"), ("average", "per-response"))
    if form is None or (form == "per-response" and callable(function)):
        raise OctaveError(f"{caller}: 'OutputType' must be 'average' or, for mse, 'per-response'.")
    weights, fitted = scored.weights(), trained.forward(caller, scored.X)[1]
    if fitted.size != truth.size:
        hint = f" It needs a column for each of {fitted.shape[1]} responses." * (
            fitted.shape[1] > 1
        )
        raise OctaveError(f"{caller}: Y must be a real numeric vector.{hint}")
    if form == "per-response":
        return metrics.squared_errors(truth, fitted.reshape(truth.shape), weights)
    return metrics.regression_loss(caller, function, truth, fitted.reshape(truth.shape), weights)


def _read(
    trained: Trained, method: str, X: object, Y: Any, pairs: Sequence[object],
    keywords: Mapping[str, object], names: Sequence[str], is_regression: bool = False,
    **texts: str,
) -> _Scored:  # fmt: skip
    """A table may hold the responses."""
    caller = f"{trained.name}.{method}"
    if is_table(X := as_pandas(X)):
        if isinstance(Y, str) and len(pairs) % 2:
            Y, pairs = None, (Y, *pairs)
        are_names = isinstance(Y, list) and len(Y) == len(trained.response_names) != len(X)
        if isinstance(Y, str) or are_names or (Y is None and trained.response_names):
            Y = Table(caller, X).responses(Y or trained.response_names)
    if X is None or Y is None:
        raise OctaveError(f"{caller}: too few input arguments.")
    options = read_options(caller, pairs, keywords, (*names, "ObservationsIn"), **texts)
    transposed = observations_in_columns(caller, options)
    require_same_order(caller, X=X, Y=Y, Weights=options.get("Weights"))
    matrix = trained.read(caller, X, "X", transposed=transposed)
    if is_empty(Y):
        raise OctaveError(f"{caller}: Y is empty.")
    Y = upright(in_order(Y, trained.response_names), len(matrix), transposed)
    if is_regression:
        array = as_real_array(Y)
        if array is None or array.ndim > 2:
            raise OctaveError(f"{caller}: Y must be a real numeric vector.")
        has_several = array.ndim == 2 and array.shape[1] > 1 and len(array) == len(matrix)
        Y = array if has_several else as_vector(array)
        if Y is None:
            raise OctaveError(f"{caller}: Y must be a real numeric vector.")
    if row_count(Y) != len(matrix):
        raise OctaveError(f"{caller}: Y must have the same number of rows as X.")
    return _Scored(caller, matrix, Y, options)
