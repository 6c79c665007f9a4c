"""Models, partitions and charts, and the crossing between `core`'s values and those of `oc`.

To `oc` every vector is 1-D. An object lists the properties that are columns in `_columns`. One
that is changed in place, as a graphics handle is, has `_is_handle`.
"""

import copy
import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat._octave.values import is_pandas
from octcompat.core.registry import row
from octcompat.core.values import (
    CHAR,
    Cell,
    Value,
    array,
    canonical,
    cells,
    elements,
    is_cell,
    is_cellstr,
    object_class,
    text,
    texts,
    value,
)
from octcompat.io._values import struct


def to_core(x: Value, is_column: bool = True) -> Value:
    """A copy of a value of `oc`'s, whose vector is a column or else a row."""
    if isinstance(x, SimpleNamespace):
        return struct({name: to_core(item, False) for name, item in vars(x).items()})
    if isinstance(x, list):
        shape = (len(x), 1) if is_column else (1, len(x))
        return value(cells([to_core(item, False) for item in x], shape if x else (0, 0)))
    if is_pandas(x, "Series", "Categorical"):
        return value(array(x))
    if hasattr(x, "isna") and x.ndim == 1:
        x = x.to_numpy(float, na_value=np.nan)
    if not isinstance(x, np.ndarray):
        return x if x is None or type(x) is int else canonical(x)
    if x.ndim == 1:
        x = x.reshape((0, 0) if not len(x) else (-1, 1) if is_column else (1, -1))
    return value(array(x).copy("K"))


def from_core(x: Value) -> Value:
    """A value as `oc` takes it. Rows become 1 x n, since `oc` may take 1-D for a column."""
    if object_class(x) == "categorical":
        return value(array(x).reshape(-1, 1, order="F"))
    if inspect.isroutine(x) or isinstance(x, functools.partial):
        return _called_back(x)
    if type(x) not in (np.ndarray, Cell):
        return str(x) if isinstance(x, str) else x
    if (a := array(x)).dtype == CHAR:
        return np.char.rstrip(texts("octcompat", a).astype(str))
    if is_cell(a) and not is_cellstr(a):
        return [from_core(item if isinstance(item, str) else array(item)) for item in elements(a)]
    return x if type(x) is Cell else a


def _called_back(function: Callable[..., Value]) -> Callable[..., Value]:
    @functools.wraps(function)
    def call(*args: Value) -> Value:
        found = function(*map(to_core, args))
        return array(found).ravel() if len(args) == 1 == np.ndim(args[0]) else found

    return call


def adapted(call: Callable[..., Value], shapes: str = "c") -> Callable[..., Value]:
    """A function of `oc`'s on `core`'s values.

    `shapes` says of each output, and with its last letter of all further ones, whether a vector is
    a column, a row or the same as the first argument.
    """

    @functools.wraps(call, updated=())
    def made(*args: Value, nargout: int = 1, **options: Value) -> Value:
        options = {name: from_core(x) for name, x in options.items()}
        options |= {"nargout": int(nargout)} if nargout > 1 else {}
        found = call(*map(from_core, args), **options)
        is_column = "s" in shapes and array(args[0]).shape[1] == 1
        letters = shapes.replace("s", "rc"[is_column]).ljust(int(nargout), shapes[-1])
        if nargout < 2:
            return to_core(found, letters[0] == "c")
        return tuple(to_core(x, letter == "c") for x, letter in zip(found, letters, strict=False))

    return made


def is_object(x: Value) -> bool:
    if object_class(x) or hasattr(x, "_columns"):
        return True
    return not callable(x) and "class" in ((a := array(x)).dtype.metadata or ()) and a.dtype == "O"


def member(x: Value, name: str) -> Value:
    """`x.name`: a property, or what a method gives with no arguments."""
    try:
        found = getattr(x, name)
    except AttributeError as error:
        if isinstance(error, OctaveError):  # it says why
            raise
        raise OctaveError(f"subsref: unknown method or property: {name}") from None
    if inspect.ismethod(found):
        return to_core(found())
    return to_core(found, name in getattr(x, "_columns", ()))


def with_member(x: Value, name: str, new: Value) -> Value:
    """`x` as it is after `x.name = new`."""
    if not isprop(x, name):
        raise OctaveError(f"subsasgn: unknown property: {name}")
    x = x if hasattr(x, "_is_handle") else copy.copy(x)
    try:
        setattr(x, name, from_core(new))
    except AttributeError:
        raise OctaveError(f"subsasgn: property '{name}' cannot be set") from None
    return x


def _has_property(x: Value, name: Value) -> Value:
    is_named = is_object(x) and not object_class(x) and hasattr(x, text("isprop", name))
    return np.bool_(is_named and not inspect.ismethod(getattr(x, name)))


isprop = row("isprop", _has_property, "Whether an object has a property.")
isobject = row("isobject", lambda x: np.bool_(is_object(x)), "Whether `x` is a table, model, etc.")
