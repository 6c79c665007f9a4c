"""The `predictFcn` of a model that was exported from Classification or Regression Learner.

Its text is never evaluated. It is matched against the few forms that only pick columns.
"""

import re
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from octcompat._data.tables import as_pandas
from octcompat._octave.calls import octave_arity
from octcompat._octave.errors import OctaveError, listed
from octcompat._octave.values import as_cellstr, as_real_array, is_table
from octcompat.io import FunctionHandle, MatlabObject
from octcompat.models.networks import Classifier, Regressor

_ANONYMOUS = re.compile(r"@\((\w+)\)(.*)")
_CALL = re.compile(r"(\w+)(?:\.(\w+))?\((.*)\)")
_MOST_STEPS = 50


class Step(NamedTuple):
    """Name a matrix's columns or rows, or keep the columns with some names or numbers."""

    action: Literal["name columns", "name rows", "keep named", "keep marked"]
    argument: list[Any]

    def apply(self, X: Any) -> Any:
        import pandas as pd

        if self.action == "keep named":
            if absent := [name for name in self.argument if not is_table(X) or name not in X]:
                raise OctaveError(f"predictFcn: it needs a table that has {listed(absent)}.")
            return X[self.argument]
        if self.action != "keep marked" or not is_table(X):
            X = as_real_array(X, logical=True)
            if X is None or X.ndim > 2:
                raise OctaveError("predictFcn: it needs a real numeric matrix.")
            is_turned = X.ndim == 2 and self.action == "name rows"
            X = X.T if is_turned else X.reshape(-1, 1) if len(self.argument) == X.ndim == 1 else X
            X = np.atleast_2d(X)
        if X.shape[1] != len(self.argument):
            raise OctaveError(
                f"predictFcn: it needs {len(self.argument)} predictors, not {X.shape[1]}."
            )
        if self.action != "keep marked":
            return pd.DataFrame(X, columns=self.argument)
        return X.loc[:, self.argument] if is_table(X) else X[:, self.argument]


class PredictFunction:
    """An export's `predictFcn`. Call it as `predict` is called, without the model."""

    def __init__(self, model: Classifier | Regressor, steps: list[Step]) -> None:
        self.model, self.steps = model, steps

    @octave_arity("predictFcn", several_outputs=True)
    def __call__(self, X: object, *, nargout: int = 1) -> Any:
        X = as_pandas(X)
        for step in self.steps:
            X = step.apply(X)
        model: Any = self.model
        return model.predict(X, nargout=nargout)

    def __repr__(self) -> str:
        return f"<predictFcn of a {type(self.model).__name__}>"


def predict_function(handle: FunctionHandle) -> PredictFunction | FunctionHandle:
    """What a handle stands for if it leads to a network. A ValueError names any other step."""
    for value in handle.captured.values():
        value = getattr(value, "predictFcn", None) if isinstance(value, SimpleNamespace) else value
        if isinstance(value, MatlabObject) and value.class_name == "function_handle":
            raise ValueError(value.reason)
        if isinstance(value, MatlabObject) and handle.partition(")")[2].startswith("predict("):
            raise ValueError(f"it predicts with a {value.class_name}, and {value.reason}")
        if isinstance(value, Classifier | Regressor | PredictFunction):
            *steps, model = [stage for stage in _stages(handle) if stage is not None] or [None]
            if all(isinstance(step, Step) for step in steps) and isinstance(
                model, Classifier | Regressor
            ):
                return PredictFunction(model, steps)
            raise _unsupported(handle)
    return handle


def _unsupported(function: object) -> ValueError:
    text = function[:200] if isinstance(function, str) else type(function).__name__
    return ValueError(
        f"it has the step {text}, and only the picking of columns is supported. Do that step "
        "yourself, and call predict with the export's network"
    )


def _stages(function: object) -> list[Any]:
    """What a function does, in order: steps, and perhaps a model.

    None stands for one that does nothing, which must count towards the limit too.
    """
    if isinstance(function, PredictFunction):
        return [*function.steps, function.model]
    if not isinstance(function, FunctionHandle):
        raise _unsupported(function)
    found = _ANONYMOUS.fullmatch(function.replace(" ", ""))
    stages = _expression(found[2], found[1], function.captured) if found else None
    if stages is None or len(stages) > _MOST_STEPS:
        raise _unsupported(function)
    return stages or [None]


def _expression(text: str, x: str, captured: dict[str, Any]) -> list[Any] | None:
    if text == x:
        return []
    if found := re.fullmatch(rf"predict\((\w+),{x}\)", text):
        return (
            [captured[found[1]]] if isinstance(captured[found[1]], Classifier | Regressor) else None
        )
    if found := re.fullmatch(rf"array2table\({x}('?),'VariableNames',(\w+)\)", text):
        names = as_cellstr(captured[found[2]])
        return names and [Step("name rows" if found[1] else "name columns", names)]
    if found := re.fullmatch(rf"{x}\(:,(\w+)\)", text):
        columns = captured[found[1]]
        if getattr(columns, "dtype", None) == np.bool_:
            return [Step("keep marked", columns.ravel().tolist())]
        return [Step("keep named", names)] if (names := as_cellstr(columns)) else None
    if (found := _CALL.fullmatch(text)) and found[1] in captured and text.count("(") < _MOST_STEPS:
        function, inner = captured[found[1]], _expression(found[3], x, captured)
        function = getattr(function, found[2]) if found[2] else function
        return None if inner is None else inner + _stages(function)
    return None
