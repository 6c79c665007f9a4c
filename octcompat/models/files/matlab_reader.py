"""A network that MATLAB's `fitcnet` or `fitrnet` trained, as the variables of a model file.

Whatever would change its predictions, and has no counterpart here, is a ValueError that says so.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat._data.encoding import default_names
from octcompat._octave.values import is_empty, is_table
from octcompat.io import FunctionHandle, MatlabObject, cell, saved_properties

_NOTHING = np.empty((0, 0))
_TRANSFORMS = "@classreg.learning.transform."
_BYTES_PER_NAME = 256
_TEXT_LABELS = (1, 2)  # a char matrix or a cell of strings, though both are stored as categoricals
_SETTINGS = (
    *("IterationLimit", "GradientTolerance", "LossTolerance", "StepTolerance", "StandardizeData"),
    *("Lambda", "Verbose", "VerboseFrequency", "StoreHistory", "ValidationFrequency"),
    *("ValidationPatience", "LayerWeightsInitializer", "LayerBiasesInitializer"),
)


def model_variables(saved: SimpleNamespace, reserve: Callable[[int], None]) -> dict[str, Any]:
    """`reserve` is told the bytes of whatever may be far larger than it is in the file."""
    data, network = saved.DataSummary, _inside(saved.NeuralNetworkImpl)
    if not is_empty(data.CategoricalPredictors):
        raise ValueError("MATLAB's coding of categorical predictors is not supported")
    if not is_empty(getattr(network, "OutputTransformation", None)):
        raise ValueError("MATLAB's StandardizeResponses is not supported")
    names = data.PredictorNames
    if names.dtype != object:  # only their count
        count = network.LayerWeights.flat[0].shape[1]
        reserve(_BYTES_PER_NAME * count)
        names = cell(default_names(count))
    variables = {
        "PredictorNames": names,
        "ExpandedPredictorNames": names,
        "PredictorLevels": cell([], (0, 0)),
        "ResponseName": data.ResponseName,
        "CategoricalPredictors": _NOTHING,
        "Coding_": _NOTHING,
        "Mu": saved.Mu,
        "Sigma": np.where(saved.Sigma == 0, 1.0, saved.Sigma),  # a constant is only centred
        "LayerSizes": saved.LayerSizes,
        "Activations": saved.Activations,
        "OutputLayerActivation": saved.OutputLayerActivation,
        "LayerWeights": network.LayerWeights,
        "LayerBiases": network.LayerBiases,
    }
    if hasattr(saved, "ClassSummary"):
        variables |= _classes(saved.ClassSummary, reserve)
        variables["ScoreTransform"] = _transform(saved.PrivScoreTransform)
    else:
        fallback = getattr(saved, "DefaultResponse", None)  # which earlier releases lack
        variables["MissingResponse_"] = getattr(fallback, "Median", np.full((1, 1), np.nan))
        variables["ResponseTransform"] = _transform(saved.PrivResponseTransform)
    return variables | (_training(saved) if hasattr(saved, "PrivX") else {})


def _inside(part: MatlabObject) -> SimpleNamespace:
    return SimpleNamespace(**saved_properties(part))


def _labels(labels: MatlabObject) -> Any:
    saved = _inside(labels)
    return cell(list(saved.L), (-1, 1)) if saved.Type.item() in _TEXT_LABELS else saved.L


def _classes(summary: SimpleNamespace, reserve: Callable[[int], None]) -> dict[str, Any]:
    names, learnt = _labels(summary.ClassNames), _labels(summary.NonzeroProbClasses)
    if not np.array_equal(names, learnt):
        raise ValueError(
            "ClassNames in another order than the data's, or unused, are not supported"
        )
    reserve(32 * len(names) ** 2)
    default = 1 - np.eye(len(names))
    cost = default if is_empty(summary.Cost) else summary.Cost
    by_cost = not np.array_equal(cost, cost.max() * default)
    return {"ClassNames": names, "Prior": summary.Prior, "Cost": cost, "LabelsByCost": by_cost}


def _transform(function: object) -> object:
    if not isinstance(function, FunctionHandle):
        return "none" if is_empty(function) else function
    return str(function).removeprefix(_TRANSFORMS)


def _training(saved: SimpleNamespace) -> dict[str, Any]:
    given, summary = _inside(saved.ModelParams), saved.ConvergenceInfo
    settings = {name: getattr(given, name) for name in _SETTINGS if hasattr(given, name)}
    chosen = {"Solver": "LBFGS", "MayStandardizeData": False, "MayStandardizeResponses": False}
    history = summary.History if is_table(summary.History) else {"Iteration": np.empty(0)}
    in_rows = getattr(saved.DataSummary, "ObservationsInRows", True)
    is_upright = in_rows or saved.PrivX.shape[1] != saved.W.size
    return {
        "X": saved.PrivX if is_upright else saved.PrivX.T,
        "Y": _labels(saved.PrivY) if isinstance(saved.PrivY, MatlabObject) else saved.PrivY,
        "W": saved.W,
        "RowsUsed": saved.DataSummary.RowsUsed,
        "ModelParameters": SimpleNamespace(**settings, **chosen),
        "ConvergenceInfo": summary,
        "TrainingHistory": SimpleNamespace(
            VariableNames=cell(list(history)),
            VariableValues=cell([np.asarray(column) for _, column in history.items()]),
        ),
    }
