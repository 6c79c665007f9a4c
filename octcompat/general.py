"""The functions of `octcompat` on the values of `core`: a row is 1-D and a column is n x 1.

Ported scripts call them wherever shapes are not known. Arguments and `nargout=` are the same.

Examples
--------
>>> from octcompat import general
>>> general.grp2idx(["b", "a", "b"]).shape
(3, 1)
"""

import functools
import importlib
import inspect
from collections.abc import Callable

from octcompat import workspace
from octcompat._octave.calls import octave_arity
from octcompat.core import FUNCTIONS as _CORE
from octcompat.core import Function
from octcompat.core.environment import loaded, throughout, to_exact
from octcompat.core.indexing import field
from octcompat.core.objects import adapted, is_object
from octcompat.core.values import Value, canonical, object_class

# A letter for each output: its vector is a column, a row, or the same as the first argument.
_OUTPUTS = {
    "": "savemodel sortClasses",
    "c": """ClassificationNeuralNetwork ClassificationPartitionedModel RegressionNeuralNetwork
        RegressionPartitionedModel compact confusionchart cvpartition edge fcnntrain fitcnet fitrnet
        hyperparameters kfoldEdge kfoldLoss kfoldMargin kfoldfun loadmodel margin
        plotPartialDependence repartition resubEdge resubMargin summary test training""",
    "r": "crossval loss normrnd resubLoss sim unifrnd",
    "cc": "confusionmat fcnnpredict predict resubPredict",
    "ccc": "grp2idx kfoldPredict",
    "rcc": "partialDependence",
    "rrr": "dividerand zscore",
    "ccccrcc": "perfcurve",
    "s": "gscatter randsample",
    "sc": "datasample",
}


def _row(name: str, shapes: str) -> Function:
    def call(*args: Value, **options: Value) -> Value:  # looked up late, so as to load little
        return getattr(importlib.import_module("octcompat"), name)(*args, **options)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"`octcompat.{name}`, on `core`'s values."
    checked = octave_arity(name, several_outputs=len(shapes) > 1)
    return Function(name, checked(adapted(call, shapes or "c")), len(shapes), ())


def _is_export(x: object) -> bool:
    return type(x).__name__ == "PredictFunction"


def load(path: Value, *names: Value) -> Value:
    """`core.load`, which also reads models."""
    found = loaded(workspace.load, path, *names)
    return throughout(
        found, lambda x: adapted(x) if _is_export(x) else x if isinstance(x, str) else canonical(x)
    )


def save(path: Value, variables: Value, **options: Value) -> None:
    """`core.save`, which also writes models."""
    exact = throughout(
        variables, lambda x: inspect.unwrap(x, stop=_is_export) if callable(x) else x
    )
    workspace.save(path, to_exact(exact), **options)


def method(x: Value, name: str) -> Value:
    """`x.name` before brackets: a method that is yet to be called, or else a field."""
    is_method = inspect.ismethod(getattr(x, name, None)) and is_object(x) and not object_class(x)
    return functools.partial(FUNCTIONS[name].call, x) if is_method else field(x, name)


FUNCTIONS: dict[str, Function] = {
    **{name: _row(name, shapes) for shapes, names in _OUTPUTS.items() for name in names.split()},
    "load": _CORE["load"]._replace(call=load),
    "save": _CORE["save"]._replace(call=save),
}
"""Each function under its Octave name, as in `core.FUNCTIONS`."""


def __getattr__(name: str) -> Callable[..., Value]:
    if name not in FUNCTIONS:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return FUNCTIONS[name].call


def __dir__() -> list[str]:
    return ["FUNCTIONS", *FUNCTIONS]
