"""Writing Octave's text format."""

import functools
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat.io._blocks import (
    SMALL_ARRAY,
    Pieces,
    buffers,
    cell_pieces,
    column_major_bytes,
    framed,
)
from octcompat.io._native import CELL_ELEMENT, type_name
from octcompat.io._numbers import few_numbers, number_lines, number_rows
from octcompat.io._values import (
    Array,
    FileError,
    FunctionHandle,
    Shape,
    StructArray,
    encode,
    field_cells,
)

FILE_HEADER = b"# Created by octcompat\n"
_SPARSE_BLOCK = 2**16


def variable_bytes(name: str, value: Any) -> Iterator[Any]:
    """The buffers that make up one named exact value."""
    pieces: Pieces = []
    _write(pieces, name, value)
    return buffers([*pieces, b"\n\n"])


def _write(pieces: Pieces, name: str, value: Any) -> None:
    """Each name starts with a line end, so a value need not finish with one."""
    pieces.append(_name(name))
    if isinstance(value, np.ndarray):
        if (kind := value.dtype.kind) in "OU":
            pieces += _type("cell"), _size(value.shape)
            pieces += cell_pieces(value, _element_header, _stack, _write)
        elif kind == "S":
            pieces += _type("string"), _chars(value)
        else:
            header, by_row = _array_header(value.dtype, value.shape)
            numbers, columns = (value, value.shape[1] or 1) if by_row else (value.T, 1)
            is_few = 0 < value.size <= SMALL_ARRAY and kind != "c"
            few = is_few and few_numbers(numbers if by_row else numbers.reshape(-1, 1))
            pieces += header, few or number_rows(numbers, columns)
    elif isinstance(value, FunctionHandle):
        _handle(pieces, value)
    elif isinstance(value, str):
        pieces += _string_header(len(data := encode(value))), data
    elif isinstance(value, SimpleNamespace):
        pieces.append(b"# type: scalar struct\n# ndims: 2\n 1 1\n")
        _fields(pieces, vars(value))
    elif isinstance(value, StructArray):
        pieces += _type("struct"), _dimensions(value.shape)
        _fields(pieces, field_cells(value))
    else:
        pieces.append(_sparse(value))


@functools.lru_cache(maxsize=256)
def _array_header(dtype: np.dtype[Any], shape: Shape) -> tuple[bytes, bool]:
    """The header, and whether the numbers follow row by row or in one column."""
    if shape == (1, 1):
        return _type(type_name(dtype, "scalar")), True
    by_row = len(shape) == 2 and dtype.kind in "fc"
    size = _size(shape) if by_row else _dimensions(shape)
    return _type(type_name(dtype, "matrix")) + size, by_row


def _stack(stack: Array) -> bytes:
    count, rows, columns = stack.shape
    header, by_row = _array_header(stack.dtype, (rows, columns))
    line = b" ".join([b"%b"] * columns) + b"\n" if by_row else b"%b\n" * columns
    numbers = (stack if by_row else stack.transpose(0, 2, 1)).ravel()
    words = number_lines(numbers).split()
    pattern: bytes = (_name(CELL_ELEMENT) + header + line * rows) * count
    return pattern % tuple(words)


@functools.lru_cache(maxsize=256)
def _name(name: str) -> bytes:
    if not name or name != name.strip() or "\r" in name or "\n" in name or "\0" in name:
        raise FileError(f"the text format cannot hold the field name {name!r}. Use format='binary'")
    return b"\n# name: %b\n" % encode(name)


def _type(kind: str) -> bytes:
    return b"# type: %b\n" % kind.encode()


def _dimensions(shape: Shape) -> bytes:
    return b"# ndims: %d\n%b\n" % (len(shape), b" %d" * len(shape) % shape)


def _size(shape: Shape) -> bytes:
    return b"# rows: %d\n# columns: %d\n" % shape if len(shape) == 2 else _dimensions(shape)


def _string_header(length: int) -> bytes:
    size = b"# elements: 1\n# length: %d\n" % length if length else b"# elements: 0\n"
    return b"# type: string\n" + size


def _element_header(length: int) -> bytes:
    return _name(CELL_ELEMENT) + _string_header(length)


def _chars(chars: Array) -> Iterator[Any]:
    if chars.ndim > 2 or (len(chars) == 0 and chars.shape[1]):
        yield _dimensions(chars.shape)
        yield from column_major_bytes(chars)
        return
    yield b"# elements: %d" % len(chars)
    label = b"\n# length: %d\n" % chars.shape[1]
    yield label + chars.tobytes() if len(chars) == 1 else framed(label, chars[:, None])


def _fields(pieces: Pieces, fields: Mapping[str, Any]) -> None:
    pieces.append(b"# length: %d\n" % len(fields))
    for name, value in fields.items():
        _write(pieces, name, value)


def _handle(pieces: Pieces, handle: FunctionHandle) -> None:
    pieces.append(_type("function handle"))
    if not handle.is_anonymous:
        pieces.append(b"# subtype: simple\n%b\n" % encode(handle[1:]))
        return
    pieces.append(b"@<anonymous>\n%b\n" % encode(handle))
    if handle.captured:
        _fields(pieces, handle.captured)


def _sparse(matrix: Any) -> Iterator[Any]:
    yield _type("sparse " + type_name(matrix.dtype, "matrix"))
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
