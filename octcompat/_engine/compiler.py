"""How every kernel is compiled and cached. Importing this module imports Numba."""

import functools
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

from numba import types

from octcompat._engine import loader, numba_internals
from octcompat._engine.layout import Floats, Integers, Matrix
from octcompat._engine.loader import cache_folder as cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


class Pointer(Protocol):
    """The address of a float64."""

    def __getitem__(self, index: int, /) -> float: ...
    def __setitem__(self, index: int, value: float, /) -> None: ...


class IndexPointer(Protocol):
    """The address of an int64."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...


POINTER, INDEX_POINTER = types.CPointer(types.float64), types.CPointer(types.int64)
_MACHINE_TYPES: dict[object, Any] = {
    Pointer: POINTER,
    IndexPointer: INDEX_POINTER,
    Floats: types.Array(types.float64, 1, "C"),
    Integers: types.Array(types.int64, 1, "C"),
    Matrix: types.Array(types.float64, 2, "A", readonly=True),
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    None: types.void,
    tuple[float, float, float, float]: types.UniTuple(types.float64, 4),
}


def machine_type(annotation: Any, *, arrays: bool = False) -> Any:
    """Numba's type for an annotation. An array is a pointer, unless `arrays` is set."""
    if annotation not in _MACHINE_TYPES:
        fields = annotation.__annotations__.values()
        kinds = [machine_type(field, arrays=arrays) for field in fields]
        return numba_internals.record_of(annotation, kinds)
    kind = _MACHINE_TYPES[annotation]
    return types.CPointer(kind.dtype) if isinstance(kind, types.Array) and not arrays else kind


def kernel(function: Function) -> Function:
    """A loop for any types, which needs Numba to load and can call no `linked` function."""
    # This names its cache file. Numba notices edits to the loop's own file only.
    function.__qualname__ = f"{function.__name__}_{loader.source_digest():08x}"
    return cast(Function, numba_internals.dispatcher(function))


def record_kernel(function: Function) -> Function:
    """A kernel that loads without Numba, for the types in its annotations. It cannot allocate.

    A call checks each array's dimensions and item size. The caller answers for the rest.
    """
    name = _register(function, numba_internals.python_entry, arrays=True)
    return cast(Function, functools.wraps(function)(lambda *a: loader.python_function(name)(*a)))


def subroutine(function: Function) -> Function:
    """Make a small function callable from kernels. Each caller gets its own copy."""
    return cast(Function, numba_internals.inlined(function))


def linked(function: Function) -> Function:
    """Make a large function callable from record kernels, compiled and cached once.

    Its annotations give its machine signature. Records reach it through `with_pointers`.
    """
    name = _register(function, numba_internals.c_entry)
    return cast(Function, numba_internals.shared(function, name, _signature(function)))


def on_demand(function: Function) -> Function:
    """Like `linked`, for code that few fits need: it waits for `compiled.require`.

    Until then, one with a result returns 0, and one without must not be called.
    """
    name = _register(function, numba_internals.c_entry)
    return cast(Function, numba_internals.shared_on_demand(function, name, _signature(function)))


def _register(
    function: Callable[..., Any], entry: Callable[..., None], arrays: bool = False
) -> str:
    name = f"{function.__module__}.{function.__name__}"
    loader.compilers[name] = lambda: numba_internals.object_code(
        function, name, _signature(function, arrays), entry
    )
    return name


def _signature(function: Callable[..., Any], arrays: bool = False) -> Any:
    annotations = function.__annotations__.values()
    *arguments, result = (machine_type(annotation, arrays=arrays) for annotation in annotations)
    return result(*arguments)
