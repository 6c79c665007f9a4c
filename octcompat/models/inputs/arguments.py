"""Argument checks that fitting, predicting and scoring share."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from octcompat._octave.calls import parse_options
from octcompat._octave.checks import WeightTexts, as_weights
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, as_choice, has_float_class, is_empty, is_table


class _Frame(Protocol):
    @property
    def shape(self) -> Any: ...


Data: TypeAlias = ArrayLike | _Frame | Sequence[object]

_MATLAB_ONLY = {
    "InitialStepSize": (
        "Leave it out: the line search picks its own steps. For steps of a fixed size, use "
        "Solver='sgd' with LearningRate."
    ),
    "Network": "Describe the layers with LayerSizes and Activations.",
    "PredictionForMissingValue": (
        "A row with a missing predictor gets the median response; remove or fill such rows first."
    ),
}
_MATLAB_SPELLINGS = {name.lower(): name for name in _MATLAB_ONLY}

_UNSIGNED = "'Weights' must be nonnegative and must not be all zero."
_ONE_PER_ROW = "'Weights' must be a vector with one element per row of X."
_TRAINING_TEXTS = WeightTexts(
    _ONE_PER_ROW, _ONE_PER_ROW, _UNSIGNED, _UNSIGNED, "'Weights' must be finite."
)
_SCORING_TEXTS = _TRAINING_TEXTS._replace(
    not_vector="'Weights' must be a numeric vector.",
    wrong_length="size of 'Weights' must equal the number of rows in X.",
)


def read_options(
    caller: str, pairs: Sequence[object], keywords: Mapping[str, object], valid: Collection[str],
    **texts: str,
) -> dict[str, Any]:  # fmt: skip
    """`parse_options`, which says what to do instead of an option that only MATLAB has."""
    for given in [*pairs[::2], *keywords]:
        if isinstance(given, str) and (name := _MATLAB_SPELLINGS.get(given.lower())):
            raise OctaveError(
                f"{caller}: invalid optional paired argument. MATLAB's '{name}' is not "
                f"supported. {_MATLAB_ONLY[name]}"
            )
    return parse_options(caller, pairs, keywords, valid, **texts)


def observations_in_columns(caller: str, options: Mapping[str, object]) -> bool:
    choice = as_choice(options.get("ObservationsIn", "rows"), ("rows", "columns"))
    if choice is None:
        raise OctaveError(f"{caller}: 'ObservationsIn' must be either 'rows' or 'columns'.")
    return choice == "columns"


def upright(Y: Any, rows: int, transposed: bool) -> Any:
    """Responses that lie in columns, as X's observations do, with a row for each instead."""
    if not transposed or is_table(Y) or np.ndim(lying := np.asarray(Y)) != 2:
        return Y
    return lying.T if lying.shape[1] == rows else Y


def training_weights(caller: str, value: object, rows: int) -> Any:
    """The `Weights` of a fit, in which NaN drops a row. Single ones stay single."""
    if value is None:
        return None
    weights = as_weights(
        caller, _of_float_class(caller, value), rows, _TRAINING_TEXTS, allow_nan=True
    )
    return weights.astype(np.float32) if getattr(value, "dtype", None) == np.float32 else weights


def scoring_weights(caller: str, value: object, rows: int) -> Floats:
    """The `Weights` of a loss or an edge: all ones if left out."""
    if is_empty(value):
        return np.ones(rows)
    return as_weights(caller, _of_float_class(caller, value), rows, _SCORING_TEXTS)


def _of_float_class(caller: str, value: object) -> object:
    if not has_float_class(value):
        hint = f" Give the column itself, as T[{value!r}]." if isinstance(value, str) else ""
        raise OctaveError(
            f"{caller}: 'Weights' must be a real vector of class single or double.{hint}"
        )
    return value
