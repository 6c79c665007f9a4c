"""`fcnnpredict`."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from octcompat._engine.codes import Activation
from octcompat._octave.calls import check_nargout, octave_arity
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import (
    Floats,
    Integers,
    as_count,
    as_observations,
    as_real_array,
    as_struct,
    as_vector,
    first_nonfinite_row,
)
from octcompat._training.structs import checked_network, layer_cell, layer_matrix, read_struct
from octcompat._training.trained import checked_scores
from octcompat.fcnn.activations import parse_activations

Model: TypeAlias = SimpleNamespace | Mapping[str, Any]
Layers: TypeAlias = Sequence[ArrayLike]
Names: TypeAlias = str | Sequence[str]

_ONE = np.array(1)  # NumPy adds this in half the time that a Python int takes


@overload
def fcnnpredict(
    LayerWeights: Layers, LayerBiases: Layers, Activations: Names, OutputLayerActivation: str,
    XC: ArrayLike, NumThreads: int = 1, *, nargout: Literal[1] = 1,
) -> Integers: ...  # fmt: skip
@overload
def fcnnpredict(
    LayerWeights: Layers, LayerBiases: Layers, Activations: Names, OutputLayerActivation: str,
    XC: ArrayLike, NumThreads: int = 1, *, nargout: Literal[2],
) -> tuple[Integers, Floats]: ...  # fmt: skip
@overload
def fcnnpredict(
    Mdl: Model, XC: ArrayLike, NumThreads: int = 1, *, nargout: Literal[1] = 1
) -> Integers: ...
@overload
def fcnnpredict(
    Mdl: Model, XC: ArrayLike, NumThreads: int = 1, *, nargout: Literal[2]
) -> tuple[Integers, Floats]: ...
@octave_arity("fcnnpredict", several_outputs=True)
def fcnnpredict(*args: Any, nargout: int = 1, **kwargs: Any) -> Any:
    """Predict with a fully connected network, with the same bits as Octave.

    Call it as `fcnnpredict(LayerWeights, LayerBiases, Activations, OutputLayerActivation, XC,
    NumThreads=1)`, or with the result of `fcnntrain` as `fcnnpredict(Mdl, XC, NumThreads=1)`.

    Other Parameters
    ----------------
    LayerWeights : list of arrays
        One matrix per layer, with a row per neuron and no bias column.
    LayerBiases : list of arrays
        One vector per layer.
    Activations : str or list of str
        The hidden layers' activation, or one per layer. See `fcnntrain`.
    OutputLayerActivation : str
        The output layer's activation.
    Mdl : SimpleNamespace or dict
        A struct with the fields `LayerWeights` and `Activations`, as `fcnntrain` returns them.
    XC : array
        One row per observation. Every value must be finite.
    NumThreads : int
        The most threads to use. It never changes the result.
    nargout : int
        1 for `pred_Y` alone, 2 for both outputs. A network with one output needs 2.

    Returns
    -------
    pred_Y : ndarray
        The 1-based position of each row's first largest score.
    scores : ndarray
        The output layer's values, a row per observation.
    """
    check_nargout("fcnnpredict", nargout, 2)
    from_struct = as_struct(args[0]) is not None if args else "Mdl" in kwargs
    labels, scores = (_from_struct if from_struct else _from_layers)(*args, **kwargs)
    if nargout == 1 and scores.shape[1] == 1 and (scores != 1).any():  # a softmax of one is 1
        raise _error(
            "the network has one output, so every label would be 1. Its predictions are the "
            "second output: _, values = fcnnpredict(..., nargout=2)."
        )
    return labels if nargout == 1 else (labels, scores)


def _error(text: str) -> OctaveError:
    return OctaveError(f"fcnnpredict: {text}")


@octave_arity("fcnnpredict")
def _from_layers(
    LayerWeights: object,
    LayerBiases: object,
    Activations: object,
    OutputLayerActivation: object,
    XC: object,
    NumThreads: object = 1,
) -> tuple[Integers, Floats]:
    matrices = layer_cell("fcnnpredict", "LayerWeights", LayerWeights)
    vectors = layer_cell("fcnnpredict", "LayerBiases", LayerBiases)
    if len(matrices) != len(vectors):
        raise _error("'LayerBiases' must match 'LayerWeights'.")
    weights, biases = [], []
    for layer, (matrix, vector) in enumerate(zip(matrices, vectors, strict=True), 1):
        bias = as_vector(vector)
        weights.append(
            layer_matrix("fcnnpredict", layer, matrix, None if bias is None else len(bias))
        )
        if bias is None or len(bias) != len(weights[-1]):
            raise _error(
                "'LayerBiases' must match 'LayerWeights'. "
                f"Layer {layer} needs a vector of {len(weights[-1])} biases."
            )
        biases.append(bias)
    codes = parse_activations("fcnnpredict", Activations, OutputLayerActivation, len(weights) - 1)
    return _predict(weights, biases, codes, XC, NumThreads, maybe_joined=True)


@octave_arity("fcnnpredict")
def _from_struct(Mdl: object, XC: object, NumThreads: object = 1) -> tuple[Integers, Floats]:
    return _predict(*read_struct("fcnnpredict", Mdl), XC, NumThreads, maybe_joined=False)


def _predict(
    weights: list[Floats],
    biases: list[Floats],
    codes: list[Activation],
    XC: object,
    NumThreads: object,
    maybe_joined: bool,
) -> tuple[Integers, Floats]:
    X = _inputs(XC, weights[0].shape[1], maybe_joined)
    if (threads := as_count(NumThreads)) is None:
        raise _error("NumThreads must be a positive integer scalar value.")

    def require_finite() -> None:
        if row := first_nonfinite_row(X):
            raise _error(f"XC must be finite. Row {row} holds NaN or Inf.")

    network = checked_network("fcnnpredict", weights, biases, codes)
    labels, scores, _ = checked_scores("fcnnpredict", network, X, threads, require_finite)
    labels += _ONE
    return labels, scores


def _inputs(XC: object, columns: int, maybe_joined: bool) -> Floats:
    X = as_real_array(XC)
    if X is None:
        raise _error("XC must be a real numeric matrix.")
    if X.size == 0:
        raise _error("XC cannot be empty.")
    if X.ndim > 2:
        raise _error(f"XC must be a real numeric matrix. It has {X.ndim} dimensions.")
    X = as_observations(X, columns=columns)
    if X.shape[1] != columns:
        hint = f"XC has {X.shape[1]} columns and the first layer takes {columns}."
        if maybe_joined and X.shape[1] == columns - 1:
            hint += (
                " Mdl.LayerWeights holds the biases as a last column: split it off,"
                " or call fcnnpredict(Mdl, XC)."
            )
        raise _error(f"the features in XC do not match the trained model. {hint}")
    return X
