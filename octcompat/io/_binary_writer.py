"""Writing Octave's binary format."""

import functools
import struct
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat.io._binary_reader import MAGIC, NAMED_TYPE, STORAGE_TYPES
from octcompat.io._blocks import (
    AS_STORED,
    SMALL_ARRAY,
    Pieces,
    buffers,
    cell_pieces,
    column_major_bytes,
    framed,
)
from octcompat.io._native import CELL_ELEMENT, type_name
from octcompat.io._values import (
    CHAR,
    Array,
    FunctionHandle,
    Shape,
    StructArray,
    encode,
    field_cells,
)

FILE_HEADER = MAGIC + b"L\0"


def variable_bytes(name: str, value: Any) -> Iterator[Any]:
    """The buffers that make up one named exact value."""
    pieces: Pieces = []
    _write(pieces, name, value)
    return buffers(pieces)


def _write(pieces: Pieces, name: str, value: Any) -> None:
    fields: Mapping[str, Any] = {}
    pieces.append(_text(name))
    if isinstance(value, np.ndarray):
        if (dtype := value.dtype) in AS_STORED and value.size <= SMALL_ARRAY:
            pieces += _array_header(dtype, value.shape), value.tobytes("F")
            return
        if dtype.kind in "OU":
            pieces.append(_header("cell") + _dimensions(value.shape))
            pieces += cell_pieces(value, _string_header, _stack, _write)
        else:
            pieces += _array_header(dtype, value.shape), column_major_bytes(value)
    elif isinstance(value, FunctionHandle):
        pieces.append(_header("function handle") + _handle_text(value))
        fields = value.captured if value.is_anonymous else {}
    elif isinstance(value, str):
        size = len(data := encode(value))
        pieces += _array_header(CHAR, (1 if size else 0, size)), data
    elif isinstance(value, SimpleNamespace):
        pieces += _header("scalar struct"), len(fields := vars(value)).to_bytes(4, "little")
    elif isinstance(value, StructArray):
        fields = field_cells(value)
        pieces.append(_header("struct") + _dimensions(value.shape) + _integers(len(fields)))
    else:
        pieces.append(_sparse(value))
    for field, part in fields.items():
        _write(pieces, field, part)


def _integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


@functools.lru_cache(maxsize=256)
def _text(text: str) -> bytes:
    data = encode(text)
    return len(data).to_bytes(4, "little") + data


@functools.lru_cache(maxsize=256)
def _header(kind: str) -> bytes:
    return _text("") + bytes([0, NAMED_TYPE]) + _text(kind)


@functools.lru_cache(maxsize=256)
def _dimensions(shape: Shape) -> bytes:
    return _integers(-len(shape), *shape)


def _storage(dtype: np.dtype[Any]) -> bytes:
    if dtype.kind not in "fc":
        return b""
    return bytes([STORAGE_TYPES.index("f4" if dtype.char in "fF" else "f8")])


@functools.lru_cache(maxsize=256)
def _array_header(dtype: np.dtype[Any], shape: Shape) -> bytes:
    if dtype == CHAR:
        return _header("string") + _dimensions(shape)
    if shape == (1, 1):
        return _header(type_name(dtype, "scalar")) + _storage(dtype)
    return _header(type_name(dtype, "matrix")) + _dimensions(shape) + _storage(dtype)


def _string_header(length: int) -> bytes:
    return _text(CELL_ELEMENT) + _array_header(CHAR, (min(length, 1), length))


def _stack(stack: Array) -> bytes:
    return framed(_text(CELL_ELEMENT) + _array_header(stack.dtype, stack.shape[1:]), stack)


def _handle_text(handle: FunctionHandle) -> bytes:
    if not handle.is_anonymous:
        return _text(f"{handle[1:]}@<simple>\n\n")
    count = f" {len(handle.captured)}" if handle.captured else ""
    return _text(f"@<anonymous>{count}") + _text(str(handle))  # no cache of its variables


def _sparse(matrix: Any) -> Iterator[Any]:
    yield _header("sparse " + type_name(matrix.dtype, "matrix"))
    yield _dimensions(matrix.shape) + _integers(matrix.nnz)
    yield from column_major_bytes(matrix.indptr.astype(np.int32, copy=False))
    yield from column_major_bytes(matrix.indices.astype(np.int32, copy=False))
    yield _storage(matrix.dtype)
    yield from column_major_bytes(matrix.data)
