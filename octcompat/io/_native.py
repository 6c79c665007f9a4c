"""What Octave's text and binary formats share: their type names and their nesting."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from octcompat.io._expand import BETWEEN_RUNS, SmallMatrix, run_length, struct_array
from octcompat.io._objects import object_of, struct_or_object
from octcompat.io._source import Request, Source, shortage
from octcompat.io._values import Array, FileError, Shape, cell, decode, struct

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

# What is left to read after a header: a string's bytes, a matrix, or whatever a function reads.
Body: TypeAlias = int | SmallMatrix | Callable[[], Any]

_LONGEST_KNOWN_HEADER = 256
_MOST_HEADER_SIZES = 6
_SMALLEST_ELEMENT = 10


class _Header:
    __slots__ = ("body", "data", "name", "next_size")

    def __init__(self, name: str, body: Body) -> None:
        self.name, self.body, self.data = name, body, b""
        self.next_size = 0  # of the header that followed it last


def type_name(dtype: np.dtype[Any], layout: str) -> str:
    """Octave's name for a "scalar" or a "matrix" of `dtype`."""
    name = _PREFIXES[dtype.newbyteorder("=")] + layout
    return "bool" if name == "bool scalar" else name


class NativeReader(ABC):
    """Walks the variables of a file. A subclass knows how its format spells them."""

    def __init__(self, source: Source, request: Request) -> None:
        self.source = source
        self.request = request
        # For fields and for elements: the headers by their bytes, and what precedes the first.
        self._known = [(dict[bytes, _Header](), _Header("", 0)) for _ in range(2)]
        self._header_sizes: list[int] = []

    @abstractmethod
    def read_name(self) -> str | None:
        """The name of the next variable, or None at the end of the file."""

    @abstractmethod
    def read_header(self) -> Body:
        """Read what follows a name, up to the data. The result may serve many times."""

    def read_variables(self) -> dict[str, Any]:
        variables = {}
        while (name := self.read_name()) is not None:
            is_wanted = self.request.begin(name)
            value = self._read_body(self.read_header())
            if is_wanted:
                variables[name] = value
        return variables

    def read_fields(self, count: int) -> dict[str, Any]:
        names: list[str] = []
        values = self._read_values(count, names)
        return dict(zip(names, values, strict=True))

    def read_cell(self, shape: Shape) -> Array:
        return cell(self._read_values(math.prod(shape), None), shape)

    def _read_values(self, count: int, names: list[str] | None) -> list[Any]:
        """A struct's fields, which add to `names`, or a cell's elements.

        They mostly repeat a few headers byte for byte and in turn, so each is parsed only once.
        """
        self.source.require(count * _SMALLEST_ELEMENT)
        self.request.enter()
        file, (known, last) = self.source.file, self._known[names is None]
        read, run = file.read, 0
        values: list[Any] = []
        while left := count - len(values):
            for _ in range(min(left, BETWEEN_RUNS)):
                data = read(last.next_size)
                last = known.get(data) or self._read_next_header(last, len(data), names is None)
                if names is not None:
                    names.append(last.name)
                if type(body := last.body) is int:
                    if len(data := read(body)) < body:
                        raise shortage(body, len(data))
                    values.append(data.decode("utf-8", "surrogateescape"))
                elif type(body) is SmallMatrix:
                    if len(data := read(body.size)) < body.size:
                        raise shortage(body.size, len(data))
                    values.append(body.build(data))
                else:
                    values.append(body())  # type: ignore[operator]
            if type(body) is SmallMatrix and names is None and last.data and left > BETWEEN_RUNS:
                stride = len(last.data) + body.size
                data = read(run_length(left - BETWEEN_RUNS, run, stride))
                values += (found := body.run(data, last.data, stride))
                file.seek((run := len(found)) * stride - len(data), 1)
        self.request.leave()
        return values

    def _read_next_header(self, last: _Header, already_read: int, is_element: bool) -> _Header:
        file, known = self.source.file, self._known[is_element][0]
        start = file.seek(-already_read, 1)
        ahead = file.read(_LONGEST_KNOWN_HEADER)
        for size in self._header_sizes:
            if header := known.get(ahead[:size]):
                break
        else:
            file.seek(start)
            if (name := self._read_inner_name()) != CELL_ELEMENT and is_element:
                raise FileError(f"the file is corrupt: a cell ends early, at {name!r}")
            header = _Header(name, self.read_header())
            if isinstance(header.body, int):
                self.source.require(header.body)
            if (size := file.seek(0, 1) - start) > len(ahead):
                return header
            header.data = ahead[:size]
            header = known.setdefault(header.data, header)
            if is_element and size not in self._header_sizes:
                self._header_sizes = [*self._header_sizes[-_MOST_HEADER_SIZES:], size]
        last.next_size = len(header.data)
        file.seek(start + last.next_size)
        return header

    def _read_inner_name(self) -> str:
        name = self.read_name()
        if name is None:
            raise FileError("the file is truncated: it ends inside a cell or a struct")
        return name

    def _read_body(self, body: Body) -> Any:
        if isinstance(body, SmallMatrix):
            return body.build(self.source.read(body.size))
        return decode(self.source.read(body)) if isinstance(body, int) else body()

    def expand(self, build: Callable[..., Any], *parts: Any) -> Any:
        """Unpack a value, unless its variable is only being stepped over."""
        return build(self.request, *parts) if self.request.is_wanted else None

    def read_lazy_index(self) -> Any:
        """The result of `find`, which wraps an ordinary matrix."""
        return self.read_fields(1).popitem()[1]

    def read_struct(self, field_count: int) -> Any:
        return struct_or_object(self.request, struct(self.read_fields(field_count)))

    def read_object(self, class_name: str, field_count: int) -> Any:
        """An object of an old-style class, which is saved as a struct array is."""
        cells = self.read_fields(field_count)
        shape = getattr(next(iter(cells.values()), None), "shape", (1, 1))
        fields = self.expand(struct_array, shape, cells)
        return None if fields is None else object_of(self.request, class_name, fields)
