"""Making a script's recorded calls again in Python."""

import copy
import functools
import inspect
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat import core, io
from octcompat._octave.errors import OctaveError
from octcompat.core.environment import from_exact
from octcompat.parity.calls import (
    Attempt,
    Call,
    NotSupported,
    attempt_call,
    counterpart,
    nargout_keyword,
)
from octcompat.parity.comparison import compare
from octcompat.parity.convert import elements, to_exact, to_python
from octcompat.parity.live.random_state import write_state
from octcompat.parity.report import Difference
from octcompat.parity.scripts.shadows import CLASSES, CORE_FUNCTIONS, FUNCTIONS, METHODS, PROPERTIES
from octcompat.parity.values import NUMBER_TYPES, Value

_SAVE_FORMATS = {
    "-binary": "binary",
    "-v7": "v7",
    "-7": "v7",
    "-mat7-binary": "v7",
    "-text": "text",
}
# Of the options that Octave was not given, Python is spared those that print or that it refuses.
_NOT_REPLAYED = (
    *("verbose", "storehistory", "initialstepsize"),
    *("optimizehyperparameters", "standardizeresponses"),
)
_OUR_FILE = "saved from Python"


class Replayer:
    """Replays a script's calls in order, keeping the Python twin of each object they return."""

    def __init__(self) -> None:
        self._twins: dict[str, object] = {}
        self._warm: set[str] = set()
        self._callback_faults: list[Difference] = []
        self._callbacks: list[Value] = []

    def replay(self, call: Call, *, warm_up: bool = False) -> Attempt:
        """With `warm_up`, a function's first call runs twice, to keep imports out of its time."""
        if call.name in CORE_FUNCTIONS:
            return self._replay_core(call, warm_up)
        if call.name not in (*FUNCTIONS, *CLASSES, *METHODS, *PROPERTIES, "load", "save"):
            raise NotSupported(f"octcompat has no {call.name}")
        for _ in range(2 if warm_up and call.name not in self._warm else 1):
            self._callbacks, self._callback_faults = list(call.callbacks), []
            args = [self._argument(value) for value in _replayed_args(call)]
            with tempfile.TemporaryDirectory() as folder:
                attempt = attempt_call(call, args, _function_for(call, Path(folder)))
                if call.name == "savemodel" and call.error is None and not attempt.differences:
                    attempt.differences += _saved_differences(call, Path(folder))
        self._warm.add(call.name)
        attempt.differences[:0] = self._callback_faults
        for pair in zip(call.outputs, attempt.results, strict=False):
            self._remember(*pair)
        return attempt

    def _replay_core(self, call: Call, warm_up: bool) -> Attempt:
        if unfit := [arg.kind for arg in call.args if arg.kind not in (*NUMBER_TYPES, "char")]:
            raise NotSupported(f"octcompat.core.{call.name} takes no {unfit[0]}")
        args = [from_exact(to_exact(arg)) for arg in call.args]
        function = functools.partial(core.FUNCTIONS[call.name].call, nargout=max(call.nargout, 1))
        for _ in range(2 if warm_up and call.name not in self._warm else 1):
            attempt = attempt_call(call, args, function)
        self._warm.add(call.name)
        return attempt

    def remaining_differences(self, theirs: Value) -> tuple[Difference, ...]:
        """How an object's twin, which has Octave's weights if it can, still differs from it."""
        twin = self._twins.get(theirs.identity or "")
        return () if twin is None else compare(twin, theirs, name="").differences

    def _remember(self, theirs: Value, ours: Any) -> None:
        if theirs.identity is not None and theirs.kind == type(ours).__name__:
            self._twins[theirs.identity] = ours = _with_octaves_weights(ours, theirs)
            for name, part in (theirs.fields or {}).items():
                if part.is_object or part.kind == "cell":
                    self._remember(part, getattr(ours, name, None))
        elif theirs.kind == "cell" and isinstance(ours, list | tuple):
            for pair in zip(theirs.items, ours, strict=False):
                self._remember(*pair)

    def _argument(self, value: Value) -> Any:
        if value.kind == "function_handle":
            return self._stand_in(to_python(value["text"]))
        if value.identity in self._twins:
            return self._twins[value.identity]
        if value.kind in CLASSES:
            raise NotSupported(f"its {value.kind} was not made by a call that Python could replay")
        _require_counterpart(value)
        if value.kind == "cell" and _list_would_mislead(value):
            return io.cell([_oriented(item) for item in value.items], value.shape)
        return _oriented(value)

    def _stand_in(self, source: str) -> Callable[..., Any]:
        """A Python function that answers as the script's function handle did in Octave."""

        def handle(*args: Any) -> Any:
            if not self._callbacks:  # Python tries a transform out where Octave did not
                return args[0]
            used = self._callbacks.pop(0)
            for number, pair in enumerate(zip(args, elements(used["args"]), strict=False), 1):
                self._callback_faults += compare(
                    *pair, name=f"{source}: input {number}"
                ).differences
            if "failed" in (used.fields or {}):
                raise RuntimeError(f"{source} failed in Octave")
            if "state" in (used.fields or {}):
                write_state(to_python(used["state"]))
            result = used["result"]
            return to_python(result) if np.ndim(args[0]) < 2 else _oriented(result)

        handle.__name__ = source.removeprefix("@")
        return handle


def _replayed_args(call: Call) -> list[Value]:
    spared = [name for name in call.left_out if name.lower() in _NOT_REPLAYED]
    args = list(call.args)
    for place in range(len(args) - 2, 1, -2) if spared else ():
        if args[place].kind == "char" and str(to_python(args[place])) in spared:
            del args[place : place + 2]
    return args


def _with_octaves_weights(ours: Any, theirs: Value) -> Any:
    """A copy of a model with Octave's parameters, so that later calls start alike.

    No property can set them, so the copy is made as a pickle's is. Where shapes disagree, it is
    `ours` itself.
    """
    given = theirs.fields or {}
    taken: dict[str, Any] = {}
    if "Trained" in given and len(ours.Trained) == given["Trained"].size:
        taken["Trained"] = list(map(_with_octaves_weights, ours.Trained, given["Trained"].items))
    elif "LayerWeights" in given:
        for name in ("LayerWeights", "LayerBiases"):
            taken[name] = [np.array(part.array, np.float64) for part in given[name].items]
            if list(map(np.shape, taken[name])) != list(map(np.shape, getattr(ours, name))):
                return ours
        for name in ("Mu", "Sigma"):
            taken[name] = given[name].array.astype(np.float64).ravel()
            if taken[name].size != getattr(ours, name).size:
                return ours
    else:
        return ours
    restore, (*header, fields) = ours.__reduce__()
    return restore(*header, fields | taken)


def _oriented(value: Value) -> Any:
    """The Python form of a value, in which a vector is still a row or a column."""
    if value.kind == "struct" and value.fields is not None:
        return SimpleNamespace(**{name: _oriented(part) for name, part in value.fields.items()})
    plain = to_python(value)
    is_array = isinstance(plain, np.ndarray) and value.kind != "char"
    return plain.reshape(value.shape) if is_array else plain


def _list_would_mislead(cell: Value) -> bool:
    """A list stands for a row, and one of single numbers for a numeric vector."""
    is_numbers = all(item.size == 1 and item.kind in NUMBER_TYPES for item in cell.items)
    return cell.shape != (0, 0) and (cell.shape[0] != 1 or is_numbers)


def _require_counterpart(value: Value) -> None:
    if value.kind == "categorical" and sorted(value.shape)[-2] > 1:
        raise NotSupported("a pandas Categorical has one dimension")
    if value.is_object:
        raise NotSupported(f"Python has no counterpart of Octave's {value.kind}")
    for child in value.children():
        _require_counterpart(child)


def _function_for(call: Call, folder: Path) -> Callable[..., Any]:
    """What stands for the call in Python. Files are read and written in `folder` only."""
    if call.name in PROPERTIES:
        return lambda model, value: _assigned(model, call.name.removeprefix("set."), value)
    if call.name in ("load", "loadmodel", "readtable", "savemodel", "save"):
        return _file_function(call, folder)
    function = counterpart(call.name)
    takes = inspect.getfullargspec(inspect.unwrap(function))
    if call.nargout > 1 and call.error and "nargout" not in takes.kwonlyargs and not takes.varkw:
        raise NotSupported("a Python call cannot ask for more results than a function gives")
    return functools.partial(function, **nargout_keyword(call))


def _assigned(model: object, name: str, value: object) -> object:
    changed = copy.copy(model)  # in Octave, other variables keep the model as it was
    setattr(changed, name, value)
    return changed


def _file_function(call: Call, folder: Path) -> Callable[..., Any]:
    texts = [to_python(arg) for arg in call.args if arg.kind == "char" and arg.shape[0] == 1]
    flags = [text for text in texts if text.startswith("-")]
    names = [text for text in texts if text not in flags]
    path = folder / (PurePath(names[0]).name.strip(".") or "file" if names else "file")
    if call.content.size:
        path.write_bytes(call.content.array.tobytes())

    def load(*args: Any) -> Any:
        return io.load(path, *names[1:])

    def save(*args: Any) -> Any:
        # Octave's side is what it read back from its own file.
        chosen = next((_SAVE_FORMATS[flag] for flag in flags if flag in _SAVE_FORMATS), "text")
        if call.outputs[0].fields is None:
            raise NotSupported("octcompat.save does not write plain numeric text")
        _require_counterpart(call.outputs[0])
        io.save(path, to_exact(call.outputs[0]), chosen)
        return io.load(path)

    def read_or_write(*args: Any) -> Any:
        place = next((i for i, arg in enumerate(args) if isinstance(arg, str) and arg), None)
        file = str(folder / _OUR_FILE if call.name == "savemodel" else path)
        return counterpart(call.name)(*(file if i == place else arg for i, arg in enumerate(args)))

    if call.name in ("load", "save") and (call.error or not names):
        raise NotSupported(f"Octave could not read a file: {call.error or 'none was named'}")
    if call.name == "loadmodel" and call.outputs and call.outputs[0].kind not in CLASSES:
        raise NotSupported(f"Python has no counterpart of Octave's {call.outputs[0].kind}")
    if call.name == "readtable" and call.args and call.args[0].kind != "char":
        raise NotSupported("its file name is not a char vector")
    return {"load": load, "save": save}.get(call.name, read_or_write)


def _saved_differences(call: Call, folder: Path) -> tuple[Difference, ...]:
    """Two model files are alike if the same model is read from both."""
    theirs = folder / "saved from Octave"
    theirs.write_bytes(call.content.array.tobytes())
    try:
        return compare(
            *map(counterpart("loadmodel"), (folder / _OUR_FILE, theirs)), name="file"
        ).differences
    except OctaveError as error:
        return (Difference("file", "error", str(error), None),)
