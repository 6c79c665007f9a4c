"""How every kernel is compiled and cached. Importing this module imports Numba."""

import functools
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from numba import types

from octcompat._engine import numba_internals
from octcompat._engine.layout import Floats, Integers, Matrix

Function = TypeVar("Function", bound=Callable[..., Any])

ON_GLIBC = "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ())
_ENGINE = Path(__file__).parent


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
    """Compile a function for calls from Python: on first use, cached on disk, without the GIL."""
    return cast(Function, numba_internals.dispatcher(_stamped(function)))


def typed_kernel(*argument_types: Any, allocates: bool = True) -> Callable[[Function], Function]:
    """Like `kernel`, but compiled once only, whatever the strides and flags of its arrays."""
    return lambda function: _on_first_call(function, argument_types, allocates, checked=True)


def record_kernel(function: Function) -> Function:
    """A kernel that takes records, compiled for the types in its annotations. It cannot allocate.

    Numba takes microseconds to recognise a record, so the caller answers for every type.
    """
    *annotations, _ = function.__annotations__.values()
    kinds = tuple(machine_type(annotation, arrays=True) for annotation in annotations)
    return _on_first_call(function, kinds, allocates=False, checked=False)


def _on_first_call(
    function: Function, kinds: tuple[Any, ...], allocates: bool, checked: bool
) -> Function:
    entry: Callable[..., Any] | None = None

    @functools.wraps(_stamped(function))
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = numba_internals.entry_point(function, kinds, allocates, checked)
        return entry(*arguments)

    return cast(Function, call)


def subroutine(function: Function) -> Function:
    """Make a small function callable from kernels. Each caller compiles its own copy."""
    return cast(Function, numba_internals.inlined(function))


def linked(function: Function) -> Function:
    """Make a large function callable from kernels, compiled and cached once.

    Its annotations give its machine signature. Records reach it through `with_pointers`.
    """
    return cast(Function, numba_internals.shared(_stamped(function), _signature(function)))


def on_demand(function: Function) -> Function:
    """Like `linked`, for code that few fits need: it is compiled only once it is `require`d.

    Until then, one with a result returns 0, and one without must not be called.
    """
    callable_ = numba_internals.shared_on_demand(_stamped(function), _signature(function))
    return cast(Function, callable_)


def require(*functions: Callable[..., Any]) -> None:
    for function in functions:
        numba_internals.require(function)


def _signature(function: Callable[..., Any]) -> Any:
    *arguments, result = map(machine_type, function.__annotations__.values())
    return result(*arguments)


def cache_folder() -> Path | None:
    """Where the engine's compiled kernels are kept, or None if no folder is writable."""
    return numba_internals.cache_folder_for(_ENGINE / "kernels" / "__init__.py")


def _stamped(function: Function) -> Function:
    # Numba notices edits to a kernel's own file only. The name of its cache file comes from
    # __qualname__, so a digest there covers the subroutines in other files too.
    function.__qualname__ = f"{function.__name__}_{_source_digest()}"
    return function


@functools.cache
def _source_digest() -> str:
    shared = ("codes.py", "compiler.py", "layout.py", "numba_internals.py", "records.py")
    sources = [*(_ENGINE / name for name in shared), *sorted(_ENGINE.glob("kernels/*.py"))]
    text = b"".join(path.read_bytes() for path in sources)
    return f"{zlib.crc32(text, ON_GLIBC):08x}"
