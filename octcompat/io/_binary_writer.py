"""Writing Octave's binary format."""

import functools
import struct
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat.io._binary_reader import MAGIC, NAMED_TYPE, STORAGE_TYPES
from octcompat.io._blocks import cell_bytes, column_major_bytes, framed
from octcompat.io._native import CELL_ELEMENT, type_name
from octcompat.io._values import (
    CHAR,
    Array,
    FunctionHandle,
    Shape,
    StructArray,
    char_array,
    encode,
    field_cells,
)

FILE_HEADER = MAGIC + b"L\0"


def variable_bytes(name: str, value: Any) -> Iterator[Any]:
    """The buffers that make up one named exact value."""
    if isinstance(value, FunctionHandle):
        yield _header(name, "function handle") + _handle_text(value)
        yield from _fields(value.captured if value.is_anonymous else {})
    elif isinstance(value, str):
        yield from variable_bytes(name, char_array(value))
    elif isinstance(value, SimpleNamespace):
        yield _header(name, "scalar struct") + _integers(len(vars(value)))
        yield from _fields(vars(value))
    elif isinstance(value, StructArray):
        yield _header(name, "struct") + _dimensions(value.shape) + _integers(len(value.fields))
        yield from _fields(field_cells(value))
    elif not isinstance(value, np.ndarray):
        yield from _sparse(name, value)
    elif value.dtype.kind in "OU":
        yield _header(name, "cell") + _dimensions(value.shape)
        element = functools.partial(variable_bytes, CELL_ELEMENT)
        yield from cell_bytes(value, _string_header, _stack, element)
    else:
        yield _array_header(name, value.dtype, value.shape)
        yield from column_major_bytes(value)


def _integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def _text(text: str) -> bytes:
    data = encode(text)
    return _integers(len(data)) + data


@functools.lru_cache(maxsize=256)
def _header(name: str, kind: str) -> bytes:
    return _text(name) + _text("") + bytes([0, NAMED_TYPE]) + _text(kind)


def _dimensions(shape: Shape) -> bytes:
    return _integers(-len(shape), *shape)


def _storage(dtype: np.dtype[Any]) -> bytes:
    if dtype.kind not in "fc":
        return b""
    return bytes([STORAGE_TYPES.index("f4" if dtype.char in "fF" else "f8")])


@functools.lru_cache(maxsize=256)
def _array_header(name: str, dtype: np.dtype[Any], shape: Shape) -> bytes:
    if dtype == CHAR:
        return _header(name, "string") + _dimensions(shape)
    if shape == (1, 1):
        return _header(name, type_name(dtype, "scalar")) + _storage(dtype)
    return _header(name, type_name(dtype, "matrix")) + _dimensions(shape) + _storage(dtype)


def _string_header(length: int) -> bytes:
    return _array_header(CELL_ELEMENT, CHAR, (min(length, 1), length))


def _stack(stack: Array) -> bytes:
    return framed(_array_header(CELL_ELEMENT, stack.dtype, stack.shape[1:]), stack)


def _fields(fields: Mapping[str, Any]) -> Iterator[Any]:
    for name, value in fields.items():
        yield from variable_bytes(name, value)


def _handle_text(handle: FunctionHandle) -> bytes:
    if not handle.is_anonymous:
        return _text(f"{handle[1:]}@<simple>\n\n")
    count = f" {len(handle.captured)}" if handle.captured else ""
    return _text(f"@<anonymous>{count}") + _text(handle)


def _sparse(name: str, matrix: Any) -> Iterator[Any]:
    yield _header(name, "sparse " + type_name(matrix.dtype, "matrix"))
    yield _dimensions(matrix.shape) + _integers(matrix.nnz)
    yield from column_major_bytes(matrix.indptr.astype(np.int32, copy=False))
    yield from column_major_bytes(matrix.indices.astype(np.int32, copy=False))
    yield _storage(matrix.dtype)
    yield from column_major_bytes(matrix.data)
