"""What Octave's text and binary formats share: their type names and their nesting."""

from abc import abstractmethod
from collections.abc import Callable
from itertools import repeat
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat.io._expand import struct_array
from octcompat.io._objects import object_of, struct_or_object
from octcompat.io._simplify import simplify
from octcompat.io._values import CLASS_FIELD, FileError, Shape, decode
from octcompat.io._walk import SMALL_BYTES, Body, Form, Make, Text, Walker, prepare

CELL_ELEMENT = "<cell-element>"
STRING_TYPES = ("string", "sq_string", "null_string", "null_sq_string")
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_PREFIXES: dict[np.dtype[Any], str] = {
    np.dtype(np.float64): "",
    np.dtype(np.float32): "float ",
    np.dtype(np.complex128): "complex ",
    np.dtype(np.complex64): "float complex ",
    np.dtype(bool): "bool ",
    **{np.dtype(name): f"{name} " for name in _INTEGERS},
}
# Octave's name for each numeric type, with the layout and the dtype that it stands for.
NUMERIC_TYPES: dict[str, tuple[str, np.dtype[Any]]] = {
    "bool": ("scalar", np.dtype(bool)),
    "null_matrix": ("matrix", np.dtype(float)),
    "range": ("range", np.dtype(float)),
    "double_range": ("range", np.dtype(float)),
    "permutation matrix": ("permutation", np.dtype(float)),
}
for _dtype, _prefix in _PREFIXES.items():
    NUMERIC_TYPES[f"{_prefix}scalar"] = ("scalar", _dtype)
    NUMERIC_TYPES[f"{_prefix}matrix"] = ("matrix", _dtype)
    if _dtype.kind in "fc":
        NUMERIC_TYPES[f"{_prefix}diagonal matrix"] = ("diagonal", _dtype)
    if _dtype.char in "dD?":
        NUMERIC_TYPES[f"sparse {_prefix}matrix"] = ("sparse", _dtype)

_MANY_FIELDS = 64  # from here on, a struct's names are taken not to recur
_SMALLEST_ELEMENT = 10


def type_name(dtype: np.dtype[Any], layout: str) -> str:
    """Octave's name for a "scalar" or a "matrix" of `dtype`."""
    name = _PREFIXES[dtype.newbyteorder("=")] + layout
    return "bool" if name == "bool scalar" else name


class _HoldsObject(Exception):
    """An object is made from exact values, but its mark may come after some of its fields."""


class NativeReader(Walker):
    """Walks the variables of a file, in which every value has a name."""

    @abstractmethod
    def read_name(self) -> str | None:
        """The name of the next variable, or None at the end of the file."""

    @abstractmethod
    def read_header(self) -> Body:
        """Read what follows a name, up to the data. The result may serve many times."""

    def read_variables(self) -> dict[str, Any]:
        variables, request, file = {}, self.request, self.source.file
        headers, last = self.place(self._read_nameless, "simple" if request.squeeze else "exact")
        while (name := self.read_name()) is not None:
            if not request.begin(name):
                self.value(prepare(self.read_header(), "exact"))
                continue
            start, progress = file.seek(0, 1), (request.unpacked, request.depth)
            try:
                guess = file.read(last.following)
                last = headers.known.get(guess) or self.look_up(headers, last, guess)
                variables[name] = self.value(last)
            except _HoldsObject:
                file.seek(start)
                request.unpacked, request.depth = progress
                variables[name] = simplify(self.value(prepare(self.read_header(), "exact")))
        self.forget()
        return variables

    def check_count(self, count: int) -> None:
        self.source.require(count * _SMALLEST_ELEMENT)

    def _read_nameless(self, form: Form) -> tuple[str, Body]:
        return "", self.read_header()

    def _inner_name(self, form: Form) -> str:
        if (name := self.read_name()) is None:
            raise FileError("the file is truncated: it ends inside a cell or a struct")
        if name == CLASS_FIELD and form == "simple":
            raise _HoldsObject
        return name

    def _read_named(self, form: Form) -> tuple[str, Body]:
        return self._inner_name(form), self.read_header()

    def read_element_header(self, form: Form) -> tuple[str, Body]:
        if (element := self._read_named("exact"))[0] != CELL_ELEMENT:
            raise FileError(f"the file is corrupt: a cell ends early, at {element[0]!r}")
        return element

    def text(self, size: int) -> Body:
        self.source.require(size)
        return Text(size) if size <= SMALL_BYTES else lambda: decode(self.source.read(size))

    def _fields_reader(self, count: int, form: Form) -> Callable[[], SimpleNamespace]:
        if 0 <= count < _MANY_FIELDS:
            return self.fields_reader([""] * count, count, self._read_named, form)
        name, parse = self._inner_name, self._read_nameless
        return lambda: self.fields_reader(map(name, repeat(form, count)), count, parse, form)()

    def struct_reader(self, count: int, form: Form) -> Make:
        if form in ("simple", "element"):
            return self._fields_reader(count, "simple")
        read = self._fields_reader(count, "exact")
        return lambda: struct_or_object(self.request, read())

    def struct_array_reader(self, shape: Shape, count: int, form: Form) -> Make:
        is_simple = form in ("simple", "element")
        read = self._fields_reader(count, "column" if is_simple else "exact")
        return lambda: self.expand(struct_array, shape, vars(read()), is_simple)

    def read_fields(self, count: int) -> dict[str, Any]:
        return vars(self._fields_reader(count, "exact")())

    def expand(self, build: Callable[..., Any], *parts: Any) -> Any:
        """Unpack a value, unless its variable is only being stepped over."""
        return build(self.request, *parts) if self.request.is_wanted else None

    def read_lazy_index(self) -> Any:
        """The result of `find`, which wraps an ordinary matrix."""
        return self.read_fields(1).popitem()[1]

    def read_object(self, class_name: str, field_count: int) -> Any:
        """An object of an old-style class, which is saved as a struct array is."""
        cells = self.read_fields(field_count)
        shape = getattr(next(iter(cells.values()), None), "shape", (1, 1))
        fields = self.expand(struct_array, shape, cells)
        return None if fields is None else object_of(self.request, class_name, fields)
