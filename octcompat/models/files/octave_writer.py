"""`savemodel`: a model's fields as the variables of Octave's own model files."""

import os
from typing import Any

import numpy as np

from octcompat._data.tables import level_texts
from octcompat._octave.errors import OctaveError
from octcompat.io import cell, write_variables
from octcompat.models.fields import Fields, FullFields, NetworkFields

# Every other vector is a row.
_COLUMNS = {"Y", "W", "RowsUsed", "ClassNames", "ValidationY", "ValidationW"}
_NOTHING = np.empty((0, 0))
_OF_EVERY_MODEL = (
    *("PredictorNames", "ResponseName", "CategoricalPredictors", "ExpandedPredictorNames"),
    *("Mu", "Sigma", "LayerSizes", "Activations", "OutputLayerActivation"),
    *("LayerWeights", "LayerBiases"),
)
SOLVER_SETTINGS = ("LearningRate", "IterationLimit", "DisplayInfo", "Solver")


def write_model(class_name: str, fields: NetworkFields, fname: object) -> None:
    caller = f"{class_name}.savemodel"
    if fname is None:
        raise OctaveError(f"{caller}: too few input arguments.")
    if not isinstance(fname, str | os.PathLike) or fname == "":
        raise OctaveError(f"{caller}: FNAME must be a character vector.")
    variables = model_variables(caller, class_name, fields)
    if variables.pop("LabelsByCost", False) and np.ptp(fields.Cost[np.eye(len(fields.Cost)) == 0]):
        raise OctaveError(
            f"{caller}: this model is MATLAB's, and picks its labels by Cost, which Octave would "
            "ignore. Assign Cost = None first, or keep it as it is with save."
        )
    write_variables(caller, fname, variables, "binary")


def require_named_transform(caller: str, fields: Fields) -> str:
    """Return which property holds the transform."""
    option = "ScoreTransform" if fields.is_classifier else "ResponseTransform"
    if callable(getattr(fields, option)):
        raise OctaveError(
            f"{caller}: '{option}' is a custom function, which a model file cannot hold. Set it "
            "to 'none' before saving and assign it again after loading."
        )
    return option


def model_variables(caller: str, class_name: str, fields: NetworkFields) -> dict[str, Any]:
    """The exact values of a model file."""
    fields.require_layers(class_name)
    option = require_named_transform(caller, fields)
    names = [*_OF_EVERY_MODEL, option, *["ClassNames", "Prior", "Cost"] * fields.is_classifier]
    if fields.LevelReading != "lost":  # Octave's own files lack them, but its loadmodel takes them
        names.append("PredictorLevels")
    names += ["LabelsByCost"] * fields.LabelsByCost
    saved = {name: getattr(fields, name) for name in names}
    saved |= {"NumPredictors": len(fields.PredictorNames), "Coding_": _saved_coding(fields)}
    if not fields.is_classifier:
        saved["MissingResponse_"] = fields.MissingResponse
    if isinstance(fields, FullFields):
        saved |= _saved_training(fields)
    return {"classdef_name": class_name, **_exact("", saved)}


def _saved_coding(fields: NetworkFields) -> Any:
    coding = fields.coding()
    if not coding.levels:
        return _NOTHING
    return {
        "Index": fields.CategoricalPredictors,
        "NumPredictors": coding.column_count,
        "Levels": [coding.levels.get(place, _NOTHING) for place in range(coding.column_count)],
        "ExpandedNames": fields.ExpandedPredictorNames,
        "Dummy": coding.is_dummy,
    }


def _saved_training(fields: FullFields) -> dict[str, Any]:
    parameters = {name: x for name, x in vars(fields.ModelParameters).items() if x is not None}
    history = _saved_table(fields.TrainingHistory)
    summary: Any = fields.ConvergenceInfo | {"History": history}
    if not len(fields.TrainingHistory["Iteration"]):
        # Octave cannot load a summary beside an empty history, so put it where it won't look.
        history, summary = history | {"UserData": summary}, _NOTHING
    trials = {name: column[None] for name, column in fields.SearchTrials.items()}  # of any class
    return {
        **({"HyperparameterOptimizationResults": trials} if trials else {}),
        **{name: getattr(fields, name) for name in ("X", "Y", "W", "RowsUsed")},
        **{name: parameters[name] for name in SOLVER_SETTINGS},
        "NumObservations": len(fields.X),
        "ModelParameters": parameters,
        "TrainingHistory": history,
        "ConvergenceInfo": summary,
    }


def _exact(name: str, value: Any) -> Any:
    """A field with the class and the orientation that Octave gives it."""
    if isinstance(value, dict):
        return {key: _exact(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return cell([_exact("", item) for item in value], None if value else (0, 0))
    if hasattr(value, "categories"):
        return _saved_categorical(value)
    if not isinstance(value, np.ndarray) or value.ndim != 1:
        return value
    if not len(value):
        return _NOTHING
    shape = (-1, 1) if name in _COLUMNS else (1, -1)
    is_whole_double = value.dtype == np.int64 and np.all(np.abs(value) <= 2**53)
    return (value.astype(np.float64) if is_whole_double else value).reshape(shape)


def _saved_categorical(labels: Any) -> dict[str, Any]:
    saved = {
        "LabelType": "categorical",
        "Size": np.array([[len(labels), 1.0]]),
        "Codes": labels.codes[:, None] + 1.0,
        "Categories": cell(level_texts(labels.categories), (-1, 1)),
        "Ordinal": bool(labels.ordered),
        "Protected": bool(labels.ordered),
    }
    if labels.categories.dtype.kind in "fiub":  # Octave has only text, and passes over this field
        saved["Values"] = np.array(labels.categories.tolist())[:, None]
    return saved


def _saved_table(columns: dict[str, Any]) -> dict[str, Any]:
    return {
        "VariableNames": np.array(list(columns)),
        "VariableValues": [values.astype(np.float64)[:, None] for values in columns.values()],
        "RowNames": [],
    }
