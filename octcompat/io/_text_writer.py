"""Writing Octave's text format."""

import functools
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat.io._blocks import cell_bytes, column_major_bytes, framed
from octcompat.io._native import CELL_ELEMENT, type_name
from octcompat.io._numbers import number_lines, number_rows
from octcompat.io._values import (
    CHAR,
    Array,
    FileError,
    FunctionHandle,
    Shape,
    StructArray,
    char_array,
    encode,
    field_cells,
)

FILE_HEADER = b"# Created by octcompat\n"
_SPARSE_BLOCK = 2**16


def variable_bytes(name: str, value: Any) -> Iterator[Any]:
    """The buffers that make up one named exact value."""
    yield from _value_bytes(name, value)
    yield b"\n\n"


def _value_bytes(name: str, value: Any) -> Iterator[Any]:
    """Each header starts with a line end, so a value need not finish with one."""
    if isinstance(value, FunctionHandle):
        yield from _handle(name, value)
    elif isinstance(value, str):
        yield from _chars(name, char_array(value))
    elif isinstance(value, SimpleNamespace):
        yield _header(name, "scalar struct") + _dimensions((1, 1))
        yield from _fields(vars(value))
    elif isinstance(value, StructArray):
        yield _header(name, "struct") + _dimensions(value.shape)
        yield from _fields(field_cells(value))
    elif not isinstance(value, np.ndarray):
        yield from _sparse(name, value)
    elif value.dtype.kind in "OU":
        yield _header(name, "cell") + _size(value.shape)
        element = functools.partial(_value_bytes, CELL_ELEMENT)
        yield from cell_bytes(value, _string_header, _stack, element)
    elif value.dtype == CHAR:
        yield from _chars(name, value)
    else:
        header, by_row = _array_header(name, value.dtype, value.shape)
        yield header
        yield from number_rows(value, value.shape[1] or 1) if by_row else number_rows(value.T, 1)


@functools.lru_cache(maxsize=256)
def _array_header(name: str, dtype: np.dtype[Any], shape: Shape) -> tuple[bytes, bool]:
    """The header, and whether the numbers follow row by row or in one column."""
    if shape == (1, 1):
        return _header(name, type_name(dtype, "scalar")), True
    by_row = len(shape) == 2 and dtype.kind in "fc"
    size = _size(shape) if by_row else _dimensions(shape)
    return _header(name, type_name(dtype, "matrix")) + size, by_row


def _stack(stack: Array) -> bytes:
    count, rows, columns = stack.shape
    header, by_row = _array_header(CELL_ELEMENT, stack.dtype, (rows, columns))
    line = b" ".join([b"%b"] * columns) + b"\n" if by_row else b"%b\n" * columns
    numbers = (stack if by_row else stack.transpose(0, 2, 1)).ravel()
    words = number_lines(numbers).split()
    pattern: bytes = (header + line * rows) * count
    return pattern % tuple(words)


@functools.lru_cache(maxsize=256)
def _header(name: str, kind: str) -> bytes:
    if not name or name != name.strip() or any(mark in name for mark in "\r\n\0"):
        raise FileError(f"the text format cannot hold the field name {name!r}. Use format='binary'")
    return b"\n# name: %b\n# type: %b\n" % (encode(name), kind.encode())


def _dimensions(shape: Shape) -> bytes:
    return b"# ndims: %d\n%b\n" % (len(shape), b" %d" * len(shape) % shape)


def _size(shape: Shape) -> bytes:
    return b"# rows: %d\n# columns: %d\n" % shape if len(shape) == 2 else _dimensions(shape)


def _string_header(length: int) -> bytes:
    size = b"# elements: 1\n# length: %d\n" % length if length else b"# elements: 0\n"
    return _header(CELL_ELEMENT, "string") + size


def _chars(name: str, chars: Array) -> Iterator[Any]:
    yield _header(name, "string")
    if chars.ndim > 2 or (len(chars) == 0 and chars.shape[1]):
        yield _dimensions(chars.shape)
        yield from column_major_bytes(chars)
        return
    yield b"# elements: %d" % len(chars)
    label = b"\n# length: %d\n" % chars.shape[1]
    yield label + chars.tobytes() if len(chars) == 1 else framed(label, chars[:, None])


def _fields(fields: Mapping[str, Any]) -> Iterator[Any]:
    yield b"# length: %d\n" % len(fields)
    for name, value in fields.items():
        yield from _value_bytes(name, value)


def _handle(name: str, handle: FunctionHandle) -> Iterator[Any]:
    yield _header(name, "function handle")
    if not handle.is_anonymous:
        yield b"# subtype: simple\n%b\n" % encode(handle[1:])
        return
    yield b"@<anonymous>\n%b\n" % encode(handle)
    if handle.captured:
        yield from _fields(handle.captured)


def _sparse(name: str, matrix: Any) -> Iterator[Any]:
    yield _header(name, "sparse " + type_name(matrix.dtype, "matrix"))
    yield b"# nnz: %d\n" % matrix.nnz + _size(matrix.shape)
    entries = matrix.tocoo(copy=False)
    for start in range(0, matrix.nnz, _SPARSE_BLOCK):
        part = slice(start, start + _SPARSE_BLOCK)
        values = number_lines(entries.data[part]).split()
        words: list[Any] = values * 3
        words[0::3] = (entries.row[part] + 1).tolist()
        words[1::3] = (entries.col[part] + 1).tolist()
        words[2::3] = values
        yield b"%d %d %b\n" * len(values) % tuple(words)
