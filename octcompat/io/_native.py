"""What Octave's text and binary formats share: their type names and their nesting."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from octcompat.io._expand import BETWEEN_RUNS, SmallMatrix, struct_array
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
_MOST_HEADER_SIZES = 12
_SMALLEST_ELEMENT = 10


def type_name(dtype: np.dtype[Any], layout: str) -> str:
    """Octave's name for a "scalar" or a "matrix" of `dtype`."""
    name = _PREFIXES[dtype.newbyteorder("=")] + layout
    return "bool" if name == "bool scalar" else name


class NativeReader(ABC):
    """Walks the variables of a file. A subclass knows how its format spells them."""

    def __init__(self, source: Source, request: Request) -> None:
        self.source = source
        self.request = request
        self._known_headers: dict[bytes, tuple[bytes, str, Body]] = {}
        self._known_elements: dict[bytes, Body] = {}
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
        self.source.require(count * _SMALLEST_ELEMENT)
        self.request.enter()
        fields = {}
        for _ in range(count):
            _, name, body = self._read_inner_header(0)
            fields[name] = self._read_body(body)
        self.request.leave()
        return fields

    def read_cell(self, shape: Shape) -> Array:
        count = math.prod(shape)
        self.source.require(count * _SMALLEST_ELEMENT)
        self.request.enter()
        file, known, size = self.source.file, self._known_elements, 0
        elements: list[Any] = []
        while len(elements) < count:
            if (body := known.get(header := file.read(size))) is None:
                header, name, body = self._read_inner_header(len(header))
                if name != CELL_ELEMENT:
                    raise FileError(f"the file is corrupt: a cell ends early, at {name!r}")
                if size := len(header):
                    known[header] = body
            if isinstance(body, int):
                if len(data := file.read(body)) < body:
                    raise shortage(body, len(data))
                elements.append(data.decode("utf-8", "surrogateescape"))
            elif isinstance(body, SmallMatrix):
                elements.append(body(self.source.read(body.size)))
                if size and not len(elements) % BETWEEN_RUNS:
                    elements += body.run(file, header, 0, count - len(elements))
            else:
                elements.append(body())
        self.request.leave()
        return cell(elements, shape)

    def _read_inner_header(self, already_read: int) -> tuple[bytes, str, Body]:
        """A few headers mostly repeat byte for byte, so each is parsed once, unless it is long."""
        file = self.source.file
        start = file.seek(-already_read, 1)
        ahead = file.read(_LONGEST_KNOWN_HEADER)
        for size in self._header_sizes:
            if known := self._known_headers.get(ahead[:size]):
                file.seek(start + len(known[0]))
                return known
        file.seek(start)
        if (name := self.read_name()) is None:
            raise FileError("the file is truncated: it ends inside a cell or a struct")
        if isinstance(body := self.read_header(), int):
            self.source.require(body)
        if (size := file.seek(0, 1) - start) > len(ahead):
            return b"", name, body
        if size not in self._header_sizes:
            self._header_sizes = [size, *self._header_sizes[:_MOST_HEADER_SIZES]]
        return self._known_headers.setdefault(ahead[:size], (ahead[:size], name, body))

    def _read_body(self, body: Body) -> Any:
        if isinstance(body, SmallMatrix):
            return body(self.source.read(body.size))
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
