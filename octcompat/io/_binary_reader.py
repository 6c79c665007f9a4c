"""Reading Octave's binary format."""

import math
import struct
from functools import partial
from typing import Any

import numpy as np

from octcompat.io import _expand
from octcompat.io._native import NUMERIC_TYPES, STRING_TYPES, NativeReader
from octcompat.io._source import Request, Source, checked_shape, shortage
from octcompat.io._values import (
    CHAR,
    MAX_DIMENSIONS,
    UTF8,
    Array,
    FileError,
    FunctionHandle,
    Shape,
    char_matrix,
    char_value,
)
from octcompat.io._walk import SMALL_BYTES, Body, Matrix, Nested

MAGIC = b"Octave-1-"
NAMED_TYPE = 255
# Floating-point data is preceded by an index into this list: it may be stored in a smaller type.
STORAGE_TYPES = ("u1", "u2", "u4", "i1", "i2", "i4", "f4", "f8", "u8", "i8")
_NUMBERED_TYPES = {
    1: "scalar",
    2: "matrix",
    3: "complex scalar",
    4: "complex matrix",
    6: "range",
    7: "string",
}
_STORED = {order: {code: np.dtype(order + code) for code in STORAGE_TYPES} for order in "<>"}


class BinaryReader(NativeReader):
    def __init__(self, source: Source, request: Request) -> None:
        super().__init__(source, request)
        order, float_format = source.read(len(MAGIC) + 2)[-2:]
        if (order, float_format) not in ((ord("L"), 0), (ord("B"), 1)):
            raise FileError("its byte order or floating-point format is unknown")
        self._order = ">" if float_format else "<"
        self._stored = _STORED[self._order]
        self._unpack = struct.Struct(f"{self._order}i").unpack

    def _integer(self) -> int:
        if len(data := self.read(4)) < 4:
            raise shortage(4, len(data))
        number: int = self._unpack(data)[0]
        return number

    def _text(self) -> str:
        if (text := self.read_name()) is None:
            raise shortage(4, 0)
        return text

    def _shape(self, first: int) -> Shape:
        """A negative `first` counts the dimensions. In older files it is the number of rows."""
        if first >= 0:
            return checked_shape((first, self._integer()))
        if -first > MAX_DIMENSIONS:
            raise FileError(f"it has {-first} dimensions, and the limit is {MAX_DIMENSIONS}")
        return checked_shape(struct.unpack(f"{self._order}{-first}i", self.source.read(-4 * first)))

    def read_name(self) -> str | None:
        if len(data := self.read(4)) == 4:  # quicker than `remaining` and then `_integer`
            return self.source.read(self._unpack(data)[0]).decode(*UTF8)
        if data:
            raise shortage(4, len(data))
        return None

    def read_header(self) -> Body:
        if size := self._integer():
            self.source.read(size)  # documentation, unused
        code = self.source.read(2)[1]  # after the flag for globals
        name = self._text() if code == NAMED_TYPE else _NUMBERED_TYPES.get(code, f"number {code}")
        if name in STRING_TYPES:
            return self._string_header()
        if name in NUMERIC_TYPES:
            return self._numeric_header(*NUMERIC_TYPES[name])
        if name == "cell":
            return Nested(partial(self.cell_reader, self._shape(self._integer())))
        if name == "scalar struct":
            return Nested(partial(self.struct_reader, self._integer()))
        if name == "struct":
            return self._struct_array_header()
        if name == "function handle":
            return self._read_handle
        if name == "lazy_index":
            return self.read_lazy_index
        if name == "class":
            return lambda: self.read_object(self._text(), self._integer())
        raise FileError(f"the type {name[:80]!r} is not supported")

    def _string_header(self) -> Body:
        first = self._integer()
        if first >= 0:  # older files give each row its own length
            self.source.require(4 * first)
            return partial(self._read_ragged_chars, first)
        shape = self._shape(first)
        count = math.prod(shape)
        if shape == (0, 0) or (count and shape == (1, count)):
            return self.text(count)
        return lambda: self.source.read_array(CHAR, count).reshape(shape, order="F")

    def _read_ragged_chars(self, count: int) -> Any:
        rows = [self._text() for _ in range(count)]
        self.request.unpack(count * max(map(len, rows), default=0))
        return char_value(char_matrix(rows))

    def _numeric_header(self, layout: str, dtype: np.dtype[Any]) -> Body:
        if layout == "sparse":
            return partial(self._read_sparse, dtype)
        if layout == "permutation":
            return self._read_permutation
        if layout == "range":
            self.source.read(1)  # always stored as doubles, whatever this says
            read = partial(self.source.read_array, self._stored["f8"], 3)
            return lambda: self.expand(_expand.expand_range, *read().tolist())
        shape = (1, 1) if layout == "scalar" else self._shape(self._integer())
        if layout == "diagonal":
            if len(shape) != 2:
                raise FileError("the file is corrupt: a diagonal matrix has over two dimensions")
            numbers = partial(self._numbers, self._storage(dtype), dtype, min(shape))
            return lambda: self.expand(_expand.expand_diagonal, numbers(), shape)
        stored, count = self._storage(dtype), math.prod(shape)
        is_complex = dtype.kind == "c"
        if (size := count * stored.itemsize << is_complex) <= SMALL_BYTES:
            if not is_complex:
                return Matrix(size, 0, shape, stored, dtype)
            if stored.kind == "f":
                return Matrix(size, 0, shape, np.dtype(self._order + stored.char.upper()), dtype)
        return lambda: self._numbers(stored, dtype, count).reshape(shape, order="F")

    def _storage(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        """The type in which the numbers that follow are stored."""
        if dtype.kind not in "fc":
            return self._stored["u1" if dtype.kind == "b" else dtype.str[1:]]
        if (code := self.source.read(1)[0]) >= len(STORAGE_TYPES):
            raise FileError(f"the file is corrupt: {code} is not a storage type")
        return self._stored[STORAGE_TYPES[code]]

    def _numbers(self, stored: np.dtype[Any], dtype: np.dtype[Any], count: int) -> Array:
        if dtype.kind == "c":
            return self._numbers(stored, np.finfo(dtype).dtype, 2 * count).view(dtype)
        return self.source.read_array(stored, count).astype(dtype, copy=False)

    def _read_sparse(self, dtype: np.dtype[Any]) -> Any:
        shape = self._shape(self._integer())
        count = self._integer()
        starts = self.source.read_array(self._stored["i4"], shape[1] + 1)
        rows = self.source.read_array(self._stored["i4"], count)
        values = self._numbers(self._storage(dtype), dtype, count)
        return _expand.sparse_matrix(shape, values, rows, starts)

    def _read_permutation(self) -> Any:
        count, by_column = self._integer(), self.source.read(1) != b"\0"
        positions = self.source.read_array(self._stored["i8"], count)
        return self.expand(_expand.expand_permutation, positions, by_column)

    def _struct_array_header(self) -> Body:
        count = self._integer()
        shape: Shape = (1, 1)
        if count < 0:
            shape, count = self._shape(count), self._integer()
        return Nested(partial(self.struct_array_reader, shape, count))

    def _read_handle(self) -> FunctionHandle:
        label = self._text()
        if label.startswith("@<anonymous>"):
            count = label.removeprefix("@<anonymous>").strip() or "0"
            if not (count.isdecimal() and len(count) < 10):
                raise FileError(f"the file is corrupt: {label[:80]!r} is not a function handle")
            return FunctionHandle(self._text(), self.read_fields(int(count)))
        name, _, kind = label.partition("\n")[0].partition("@")
        if kind == "<scopedfunction>":
            self.cell_reader(self._shape(self._integer()), "exact")()  # the functions around it
        return FunctionHandle(name)
