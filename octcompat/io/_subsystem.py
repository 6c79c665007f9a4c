"""The objects of a MAT file. A variable only refers to one; its properties lie in a store apart.

mat-io reads the store's index. The values come through our own readers, which observe the limits.
This is the one file that uses mat-io.
"""

import contextlib
import functools
import math
import sys
import warnings
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from octcompat._octave.limits import import_extra
from octcompat.io._objects import converted, handle_of, placeholder
from octcompat.io._source import Request, checked_shape
from octcompat.io._values import Array, FileError, MatlabObject, cell, saved_properties

_MARK = 0xDD000000
_FIRST_VALUE = 2  # the store begins with its index and an unused cell
_NAMED, _STORED = 0, 1  # any other property is a number in the index itself
_BYTES_PER_PROPERTY = 128
_DAMAGE = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


class Store(NamedTuple):
    """A function that reads each cell of the store, and each class's default properties."""

    cells: Sequence[Callable[[], Any]]
    defaults: Sequence[Callable[[], Any]]


class Subsystem:
    """Follows references to objects. The store is opened when the first one is met."""

    def __init__(self, request: Request, open_store: Callable[["Subsystem"], Store]) -> None:
        self._request = request
        self._open_store = open_store
        self._store = Store((), ())
        self._objects: dict[int, Any] = {}
        self._defaults: dict[int, dict[str, Any]] = {}
        self._unread: list[MatlabObject] = []

    def variable(self, class_name: str, reference: Any) -> Any:
        """An object that lies outside the store. A placeholder's properties are read on demand."""
        if not _is_reference(reference):  # an enumeration, or an object of Java's or COM's
            return placeholder(self._request, class_name, {})
        if not self._store.cells:
            self._store = self._open_store(self)
        return self._follow(reference, class_name)

    def read_the_rest(self) -> None:
        """Fill every placeholder, before a store that needs its file open is closed."""
        with contextlib.suppress(ModuleNotFoundError):  # raised again for whoever looks inside
            while self._unread:
                saved_properties(self._unread.pop())

    def stored(self, value: Any) -> Any:
        """A value in the store, where objects and function handles pass for plain data."""
        if _is_reference(value):
            return self._follow(value)
        if isinstance(value, SimpleNamespace) and _is_mark(
            getattr(value, "EnumerationInstanceTag", None)
        ):
            return placeholder(self._request, self._class_name(value.ClassName), {})
        is_pair = isinstance(value, np.ndarray) and value.dtype == object and value.shape == (2, 1)
        if is_pair and _is_mark(value[0, 0]) and hasattr(value[1, 0], "function_handle"):
            return handle_of(self._request, value[1, 0])
        return value

    @functools.cached_property
    def _index(self) -> Any:
        if not sys.modules.get("matio"):
            _import_mat_io()
        from matio.subsystem import MatSubsystem
        from matio.utils.matclass import MatReadError

        index = MatSubsystem("<")
        try:
            index.load_fwrap_metadata(np.ascontiguousarray(self._store.cells[0]()).ravel())
        except (MatReadError, *_DAMAGE) as error:
            raise _corrupt(error) from None
        if any((part < 0).any() for part in (index.saveobj_metadata, index.nobj_metadata)):
            raise _corrupt("a count is negative")  # mat-io would walk in circles
        return index

    def _class_name(self, number: Any) -> str:
        try:
            return str(self._index.get_classname(int(np.asarray(number).item())))
        except _DAMAGE as error:
            raise _corrupt(error) from None

    def _follow(self, reference: Array, class_name: str = "") -> Any:
        """A reference is the mark, a count of dimensions, those, each object's number, a class."""
        _, count, *rest = reference.ravel().tolist()
        shape, numbers = checked_shape(rest[:count]), rest[count:-1]
        if len(numbers) != math.prod(shape):
            raise _corrupt("a reference does not fill its size")
        class_name = class_name or self._class_name(rest[-1])
        objects = [self._object(number, class_name) for number in numbers]
        return objects[0] if len(objects) == 1 else cell(objects, shape)

    def _object(self, number: int, class_name: str) -> Any:
        if number not in self._objects:
            read = functools.partial(self._properties, number) if number else dict  # 0 was deleted
            saved = placeholder(self._request, class_name, read)
            self._objects[number] = saved  # for whatever inside it refers back to it
            self._unread.append(saved)
            self._request.enter()
            self._objects[number] = converted(self._request, saved)
            self._request.leave()
        return self._objects[number]

    def _properties(self, number: int) -> dict[str, Any]:
        index, store = self._index, self._store
        self._request.enter()
        try:
            class_number, custom, usual, _ = map(int, index.get_object_metadata(number))
            if class_number not in self._defaults:
                self._defaults[class_number] = {}
                defaults = store.defaults[class_number]()
                if isinstance(defaults, SimpleNamespace):
                    self._defaults[class_number] = vars(defaults)
            entries = index.get_property_idxs(custom or usual, bool(custom)).tolist()
            properties = dict(self._defaults[class_number])
            self._request.unpack(_BYTES_PER_PROPERTY * (len(properties) + len(entries)))
            for name, kind, value in entries:
                if kind == _STORED:
                    value = store.cells[_FIRST_VALUE + value]()
                else:
                    value = index.mcos_names[value - 1] if kind == _NAMED else np.array([[value]])
                properties[index.mcos_names[name - 1]] = value
        except _DAMAGE as error:
            raise _corrupt(error) from None
        self._request.leave()
        return properties


def _import_mat_io() -> None:
    """mat-io changes one of pandas' settings for the whole program, with a warning."""
    import pandas as pd

    with (
        warnings.catch_warnings(action="ignore"),
        pd.option_context("future.infer_string", pd.get_option("future.infer_string")),
    ):
        import_extra("matio", "matlab")


def _is_mark(value: Any) -> bool:
    is_word = isinstance(value, np.ndarray) and value.dtype == np.uint32 and value.size > 0
    return is_word and bool(value.flat[0] == _MARK)


def _is_reference(value: Any) -> bool:
    return _is_mark(value) and value.shape == (value.size, 1) and value.size > 4


def _corrupt(cause: object) -> FileError:
    return FileError(f"the file is corrupt: its index of objects is unreadable ({cause})")
