"""Checking the variables of a model file, and turning them into a model's fields."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from octcompat._data.classes import class_of_each, places_of
from octcompat._data.encoding import DummyCoding, default_names
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import (
    Floats,
    as_cellstr,
    as_count,
    as_flag,
    as_real_array,
    as_struct,
    as_vector,
    is_empty,
)
from octcompat.io import MAX_UNPACKED, simplify
from octcompat.models.fields import FullFields, NetworkFields
from octcompat.models.files.octave_writer import SOLVER_SETTINGS
from octcompat.models.inputs.class_names import parse_cost, parse_prior
from octcompat.models.inputs.dataset import categorical_columns
from octcompat.models.inputs.options import (
    LAYER_SETTINGS,
    SETTINGS,
    Kind,
    Parameters,
    model_parameters,
)
from octcompat.models.inputs.transforms import TRANSFORM_OPTION, parse_transform
from octcompat.stats.labels import as_labels

# These follow from other variables, or are function handles, which are never looked at.
_UNREAD = {
    *("STfun", "RTfun", "BinEdges"),
    *("NumPredictors", "NumObservations", *SOLVER_SETTINGS),
}


class InvalidModel(Exception):
    """Which variable of a model file is wrong, and how."""


class _Unusable(Exception):
    """How the variable being read is wrong."""


class _Variables:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self.unread = set(values) - _UNREAD

    @contextlib.contextmanager
    def reading(self, name: str, default: object = None) -> Iterator[Any]:
        """Give a variable's exact value, and blame it for any refusal in the block."""
        if name not in self._values and default is None:
            raise InvalidModel(f"The variable '{name}' is missing.")
        self.unread.discard(name)
        try:
            yield self._values.get(name, default)
        except (_Unusable, OctaveError) as cause:
            text = str(cause).removeprefix(": ").rstrip(".")
            raise InvalidModel(f"The variable '{name}' is wrong: {text}.") from None


def read_fields(values: Mapping[str, Any], kind: Kind, is_full: bool) -> NetworkFields:
    saved = _Variables(values)
    fields = _predictor_fields(saved, kind)
    if kind == "classification":
        fields |= _class_fields(saved)
    else:
        with saved.reading("MissingResponse_") as value:
            fields["MissingResponse"] = _vector(value, np.size(fields["ResponseName"])).squeeze()[
                ()
            ]
    with saved.reading(option := TRANSFORM_OPTION[kind]) as value:
        if isinstance(value, str) and value.startswith("@"):
            raise _Unusable(f"it is the custom function {value}, and code in a file is never run")
        fields[option] = parse_transform("", option, value)
    fields |= _network_fields(saved, fields, kind)
    if is_full:
        fields |= _data_fields(saved, fields) | _training_fields(saved, fields, kind)
    if saved.unread:
        raise InvalidModel(f"The variable '{min(saved.unread)}' is no part of such a model.")
    names = fields["PredictorNames"].tolist()
    if "PredictorLevels" not in values and names != default_names(len(names)):
        fields["LevelReading"] = "lost"  # it may have been fitted on a table
    return (FullFields if is_full else NetworkFields).of(fields)


def _predictor_fields(saved: _Variables, kind: Kind) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    with saved.reading("PredictorNames") as value:
        names = fields["PredictorNames"] = _texts(value)
        count = fields["NumPredictors"] = len(names)
    with saved.reading("ResponseName") as value:
        _require(isinstance(value, str) or (kind == "regression" and np.size(value) > 1), "be text")
        fields["ResponseName"] = str(value) if isinstance(value, str) else _texts(value)
    with saved.reading("PredictorLevels", np.empty((0, 0), object)) as value:
        fields["PredictorLevels"] = [_texts(levels) for levels in _cell(value, 0, count)]
    with saved.reading("CategoricalPredictors") as value:
        columns = sorted(set(categorical_columns("", _vector(value), names.tolist())))
        fields["CategoricalPredictors"] = np.array(columns, np.int64) + 1
    with saved.reading("Coding_") as value:
        cells = _cell(_member(value, "Levels"), count) if columns else []
        levels = fields["CategoricalLevels"] = [_vector(cells[column]) for column in columns]
        _require(all(len(v) and np.all(v[1:] > v[:-1]) for v in levels), "hold ascending levels")
    inputs = DummyCoding(count, dict(zip(columns, levels, strict=True))).width
    with saved.reading("ExpandedPredictorNames") as value:
        fields["ExpandedPredictorNames"] = _texts(value)
        _require(len(fields["ExpandedPredictorNames"]) == inputs > 0, f"hold {inputs} names")
    with saved.reading("Mu") as value:
        fields["Mu"] = _vector(value, 0, inputs)
        _require(np.isfinite(fields["Mu"]).all(), "be finite")
    with saved.reading("Sigma") as value:
        fields["Sigma"] = _vector(value, len(fields["Mu"]))
        _require(np.all(fields["Sigma"] > 0), "be positive")
    return fields


def _class_fields(saved: _Variables) -> dict[str, Any]:
    with saved.reading("ClassNames") as value:
        names = _labels(value)
        places = places_of(names, names)
        _require(len(names) and np.array_equal(places, range(len(names))), "name each class once")
    with saved.reading("Prior") as value:
        prior = _vector(value, len(names))
        parse_prior("", prior, names)
    with saved.reading("Cost") as value:
        cost = parse_cost("", value, names)
    with saved.reading("LabelsByCost", False) as value:
        return {
            "ClassNames": names,
            "Prior": prior,
            "Cost": cost,
            "LabelsByCost": bool(as_flag(value)),
        }


def _network_fields(saved: _Variables, fields: Mapping[str, Any], kind: Kind) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name in LAYER_SETTINGS:
        with saved.reading(name) as value:
            given[name] = simplify(value)
            parameters = model_parameters("", kind, given)  # one more at a time, to place the blame
    outputs = (
        len(fields["ClassNames"]) if "ClassNames" in fields else np.size(fields["ResponseName"])
    )
    widths = [len(fields["ExpandedPredictorNames"]), *parameters.LayerSizes.tolist(), outputs]
    network = {name: getattr(parameters, name) for name in LAYER_SETTINGS}
    for name, columns in ("LayerWeights", widths), ("LayerBiases", [1] * len(widths)):
        with saved.reading(name) as value:
            layers = enumerate(_cell(value, len(widths) - 1))
            network[name] = [_matrix(item, widths[k + 1], columns[k]) for k, item in layers]
    return network


def _data_fields(saved: _Variables, fields: Mapping[str, Any]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    with saved.reading("X") as value:
        data["X"] = _matrix(value, None, fields["NumPredictors"])
        rows = len(data["X"])
        _require(rows, "have rows")
    with saved.reading("Y") as value:
        data["Y"] = _labels(value) if "ClassNames" in fields else _responses(value, fields)
        _require(len(data["Y"]) == rows, f"have {rows} rows")
        if "ClassNames" in fields:
            found = class_of_each("", data["Y"], fields["ClassNames"])
            _require(len(np.unique(found)) == len(fields["ClassNames"]), "hold every class")
    with saved.reading("W") as value:
        weights = _vector(value, rows)
        _require(np.all(weights >= 0) and 0 < weights.sum() < np.inf, "hold weights")
        data["W"] = weights.astype(np.float32) if value.dtype == np.float32 else weights
    with saved.reading("RowsUsed") as value:
        used = _vector(value)
        data["RowsUsed"] = used.astype(bool)
    return data


def _training_fields(saved: _Variables, fields: Mapping[str, Any], kind: Kind) -> dict[str, Any]:
    with saved.reading("ModelParameters") as value:
        training: dict[str, Any] = {"ModelParameters": _parameters(value, fields, kind)}
    with saved.reading("TrainingHistory") as value:
        names = _texts(_member(value, "VariableNames")).tolist()
        columns = _cell(_member(value, "VariableValues"), len(names))
        _require("Iteration" in names, "have an Iteration column")
        count = len(_vector(columns[0]))
        history: dict[str, Any] = {
            n: _vector(c, count) for n, c in zip(names, columns, strict=True)
        }
        training["TrainingHistory"] = history | {"Iteration": np.arange(1, count + 1)}
        set_aside = getattr(value, "UserData", None)
    with saved.reading("ConvergenceInfo") as value:
        value = set_aside if as_struct(value) is None else value
        stated = as_count(_member(value, "Iterations"), 0) or 0  # MATLAB may keep no history
        summary = {name: _figure(item) for name, item in vars(value).items() if name != "History"}
        if (checks := as_count(summary.get("ValidationChecks"), 0)) is not None:
            summary["ValidationChecks"] = checks
        training["ConvergenceInfo"] = summary | {"Iterations": count or stated}
    with saved.reading("HyperparameterOptimizationResults", np.empty((0, 0))) as value:
        if trials := as_struct(value):
            count = len(_vector(_member(value, "Objective")))
            columns = [np.ravel(simplify(column)) for column in trials.values()]
            _require(all(len(column) == count for column in columns), "have a value for each trial")
            _member(value, "Runtime")
            training["SearchTrials"] = dict(zip(trials, columns, strict=True))
    return training


def _parameters(struct: object, fields: Mapping[str, Any], kind: Kind) -> Parameters:
    solver = "lbfgs" if np.array_equal(_member(struct, "Solver"), "LBFGS") else "sgd"
    members = {name: value for name, value in vars(struct).items() if not is_empty(value)}
    given = {
        name: simplify(members[name])
        for name, setting in SETTINGS.items()
        if name in members and setting.solver in (None, solver)
    }
    given |= {"Solver": solver, "Standardize": _member(struct, "StandardizeData")}
    parameters = model_parameters("", kind, given | {name: fields[name] for name in LAYER_SETTINGS})
    changes: dict[str, Any] = {
        name: as_flag(members.get(name)) is not False
        for name in ("MayStandardizeData", "MayStandardizeResponses")
    }
    if "ValidationX" in members:
        X = _matrix(members["ValidationX"], None, fields["NumPredictors"])
        Y = _responses(_member(struct, "ValidationY"), fields)
        _require(len(Y) == len(X), "hold a response for each validation row")
        if kind == "classification":
            _require(np.isin(Y - 1, range(len(fields["ClassNames"]))).all(), "hold class numbers")
        W = _vector(_member(struct, "ValidationW"), len(X))
        changes |= {"ValidationX": X, "ValidationY": Y, "ValidationW": W}
    return dataclasses.replace(parameters, **changes)


def _responses(value: object, fields: Mapping[str, Any]) -> Floats:
    count = np.size(fields["ResponseName"])
    return _vector(value) if count == 1 else _matrix(value, None, count)


def _require(condition: object, text: str) -> None:
    if not condition:
        raise _Unusable(f"it must {text}")


def _member(struct: object, name: str) -> Any:
    members = as_struct(struct) or {}
    _require(name in members, f"be a struct with the field '{name}'")
    return members[name]


def _cell(value: Any, *lengths: int) -> list[Any]:
    is_cell = isinstance(value, np.ndarray) and value.dtype == object
    _require(is_cell and value.size in lengths, f"have a cell of {lengths[-1]} elements")
    items: list[Any] = value.ravel().tolist()
    return items


def _vector(value: object, *lengths: int) -> Floats:
    vector = as_vector(value, logical=True)
    if vector is None or (lengths and len(vector) not in lengths):
        raise _Unusable(f"it must hold {lengths[-1] if lengths else 'a vector of'} numbers")
    return vector


def _matrix(value: object, rows: int | None, columns: int) -> Floats:
    matrix = as_real_array(value, logical=True)
    if matrix is None or matrix.shape != (len(matrix) if rows is None else rows, columns):
        raise _Unusable(f"it must hold a matrix of {rows or 'n'} x {columns} numbers")
    return np.ascontiguousarray(matrix)


def _figure(value: object) -> object:
    if isinstance(value, str):
        return str(value)
    vector = _vector(value, 0, 1)
    return float(vector[0]) if len(vector) else vector


def _paddable(value: Any) -> Any:
    """The simplified value, unless it is text that would be vast once padded to its longest."""
    value = simplify(value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        longest = max((len(item) for item in value.flat if isinstance(item, str)), default=0)
        _require(4 * longest * value.size <= MAX_UNPACKED, "hold fewer or shorter names")
    return value


def _texts(value: Any) -> Any:
    texts = [value] if isinstance(value, str) else as_cellstr(_paddable(value))
    _require(texts is not None, "hold text")
    return np.array(texts, str)


def _labels(value: Any) -> Any:
    """A label vector of any of Octave's types."""
    if as_struct(value) is None:
        labels = as_labels(_paddable(value))
        if labels is None:
            raise _Unusable("it must be a vector of labels")
        return labels.rebuild(labels.codes)
    if np.array_equal(_member(value, "LabelType"), "string"):
        return _texts(_member(value, "Text"))
    import pandas as pd

    categories = _texts(_member(value, "Categories")).tolist()
    if hasattr(value, "Values"):
        _vector(value.Values, len(categories))
        categories = np.ravel(value.Values).tolist()
    codes = _vector(_member(value, "Codes")) - 1
    _require(len(set(categories)) == len(categories), "have distinct categories")
    _require(np.isin(codes, range(len(categories))).all(), "have a category in every row")
    ordered = bool(_vector(_member(value, "Ordinal"), 1)[0])
    return pd.Categorical.from_codes(codes.astype(np.int64), pd.Index(categories), ordered=ordered)
