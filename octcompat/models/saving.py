"""Models inside the files of `load` and `save`: MATLAB's own, and ours as structs."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat.io import SavedForm, cell, simplify
from octcompat.models import pickling
from octcompat.models.files import matlab_reader
from octcompat.models.files.octave_reader import InvalidModel, read_fields
from octcompat.models.files.octave_writer import model_variables, require_named_transform
from octcompat.models.full import NETWORK_CLASSES, FullModel
from octcompat.models.learner import PredictFunction, Step, predict_function
from octcompat.models.networks import NetworkModel
from octcompat.models.partitioned import PartitionedModel
from octcompat.models.shallow import ShallowNetwork
from octcompat.stats import cvpartition

_SCALARS = {"bool": np.bool_, "int": np.int64, "float": np.float64}


def saved_form(value: object) -> SavedForm | None:
    """The class name and the fields that `save` writes for a model."""
    if isinstance(value, NetworkModel):
        variables = model_variables("save", value._name, value._fields)
        for name in variables.keys() & {"ClassNames", "Y"}:
            if (labels := getattr(value._fields, name)).dtype == np.int64:
                variables[name] = labels  # `savemodel` makes them the doubles that Octave expects
        return value._name, variables
    if isinstance(value, PartitionedModel):
        require_named_transform("save", value._fields)
        return value._name, {"Version": pickling.VERSION, "State": _typed(value._plain())}
    if isinstance(value, cvpartition):
        return "octcompat.cvpartition", {"State": _typed(value.__getstate__())}
    if isinstance(value, ShallowNetwork):
        return "network", vars(value._saved)
    if isinstance(value, PredictFunction):
        return "predictFcn", {"Model": value.model, "Steps": _typed(list(map(list, value.steps)))}
    return None


def model_from_file(
    class_name: str, saved: SimpleNamespace, reserve: Callable[[int], None]
) -> object:
    """The inverse of `saved_form`, and the same for MATLAB's objects. A ValueError says why not."""
    if class_name == "network":
        return ShallowNetwork(getattr(saved, "any", saved))  # wrapped from 2025 on
    if class_name == "function_handle":
        return predict_function(saved.handle)
    if class_name == "predictFcn":
        return PredictFunction(
            saved.Model, [Step(*step) for step in _untyped(saved.Steps, reserve)]
        )
    if class_name == "octcompat.cvpartition":
        partition = cvpartition.__new__(cvpartition)
        partition.__setstate__(_untyped(saved.State, reserve))
        return partition
    if class_name.endswith("PartitionedModel"):
        return pickling.restore(
            int(saved.Version.item()), class_name, _untyped(saved.State, reserve)
        )
    is_ours = vars(saved).pop("classdef_name", None) is not None
    variables = vars(saved) if is_ours else matlab_reader.model_variables(saved, reserve)
    model = NETWORK_CLASSES[class_name.rpartition(".")[2]]
    try:
        return model._from_fields(read_fields(variables, model._kind, issubclass(model, FullModel)))
    except InvalidModel as cause:
        raise ValueError(f"t{str(cause)[1:]}") from None


def _typed(value: Any) -> object:
    """The plain values of a pickle as structs that name their types, which a file would blur."""
    if isinstance(value, np.ndarray):
        return {"array": value, "shape": np.array(value.shape, np.int64), "kind": value.dtype.kind}
    if isinstance(value, dict):
        return {"dict": {name: _typed(item) for name, item in value.items()}}
    if isinstance(value, list | tuple):
        return {"list": cell(list(map(_typed, value)))}
    value = value.item() if isinstance(value, np.generic) else value
    if (kind := type(value).__name__) in _SCALARS:
        return {kind: _SCALARS[kind](value)}
    return {} if value is None else value


def _untyped(value: Any, reserve: Callable[[int], None]) -> Any:
    if not isinstance(value, SimpleNamespace):
        return simplify(value)
    if hasattr(value, "array"):
        array = value.array
        if value.kind == "U":  # each is padded to the longest
            texts = [text if isinstance(text, str) else "" for text in array.flat]
            reserve(4 * len(texts) * max(map(len, texts), default=0))
            array = np.array(texts, str).reshape(array.shape)
        return np.ascontiguousarray(array).reshape(value.shape.ravel())
    if hasattr(value, "dict"):
        return {name: _untyped(item, reserve) for name, item in vars(value.dict).items()}
    if hasattr(value, "list"):
        return [_untyped(item, reserve) for item in value.list.flat]
    return next((scalar.item() for scalar in vars(value).values()), None)
