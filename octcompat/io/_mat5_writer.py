"""Writing MAT v7: the v5 layout, with each variable compressed.

SciPy's writer is no substitute: Octave misreads its text outside ASCII.
"""

import functools
import struct
import zlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from octcompat.io._blocks import (
    AS_STORED,
    SMALL_ARRAY,
    column_major_bytes,
    element_blocks,
    framed,
    stack_if_alike,
)
from octcompat.io._mat import COMPLEX_FLAG, LOGICAL_FLAG, NUMBER_KINDS, NUMBER_TAGS, Kind, Tag
from octcompat.io._values import (
    CHAR,
    Array,
    FileError,
    FunctionHandle,
    Shape,
    StructArray,
    char_array,
    encode,
)

FILE_HEADER = b"MATLAB 5.0 MAT-file, written by octcompat".ljust(116) + bytes(8) + b"\x00\x01IM"
_LONGEST_NAME = 63
_LARGEST_VARIABLE = 2**31 - 1
_TAGS = {code: tag for tag, code in NUMBER_TAGS.items()}
_KINDS = {code: kind for kind, code in NUMBER_KINDS.items()}
_SMALL_BYTES = 2**12
_USE_BINARY = "Use format='binary'"

# Bytes, or a large array still to be turned into bytes. Sizes must be known before the data.
_Pieces: TypeAlias = list[bytes | Array]


def variable_bytes(name: str, value: Any) -> Iterator[Any]:
    """The buffers that make up one named exact value."""
    compressor = zlib.compressobj(1)  # higher levels take far longer, and gain little on numbers
    packed = [compressor.compress(block) for block in _blocks(_array(_name(name), value))]
    packed.append(compressor.flush())
    yield _tag(Tag.COMPRESSED, sum(map(len, packed)))
    yield from packed


def _blocks(pieces: _Pieces) -> Iterator[Any]:
    for piece in pieces:
        yield from [piece] if isinstance(piece, bytes) else column_major_bytes(piece)


def _name(name: str) -> bytes:
    data = encode(name)
    if not 0 < len(data) <= _LONGEST_NAME or b"\0" in data:
        raise FileError(f"MAT files need names of 1 to 63 bytes, not {name!r}. {_USE_BINARY}")
    return data


def _tag(tag: int, size: int) -> bytes:
    if size > _LARGEST_VARIABLE:
        raise FileError(f"MAT v7 holds at most 2 GiB in a variable. {_USE_BINARY}")
    return struct.pack("<II", tag, size)


def _element(tag: int, data: bytes) -> bytes:
    return _tag(tag, len(data)) + data + bytes(-len(data) % 8)


def _array_element(tag: int, array: Array) -> _Pieces:
    if array.nbytes < _SMALL_BYTES:
        return [_element(tag, b"".join(column_major_bytes(array)))]
    return [_tag(tag, array.nbytes), array, bytes(-array.nbytes % 8)]


def _numbers(array: Array) -> _Pieces:
    if array.dtype.kind == "c":
        return _numbers(array.real) + _numbers(array.imag)
    return _array_element(_TAGS[_code(array.dtype)], array)


def _code(dtype: np.dtype[Any]) -> str:
    if dtype.kind == "c":
        return f"f{dtype.itemsize // 2}"
    return "u1" if dtype.kind == "b" else dtype.str[1:]


def _flags(dtype: np.dtype[Any]) -> int:
    return {"c": COMPLEX_FLAG, "b": LOGICAL_FLAG}.get(dtype.kind, 0)


@functools.lru_cache(maxsize=1024)
def _header(name: bytes, flags: int, shape: Shape, size: int, nonzeros: int = 0) -> bytes:
    """What precedes `size` bytes of an array's data."""
    header = (
        _element(Tag.UINT32, struct.pack("<II", flags, nonzeros))
        + _element(Tag.INT32, struct.pack(f"<{len(shape)}i", *shape))
        + _element(Tag.INT8, name)
    )
    return _tag(Tag.MATRIX, len(header) + size) + header


def _matrix(name: bytes, flags: int, shape: Shape, body: _Pieces, nonzeros: int = 0) -> _Pieces:
    size = sum([len(piece) if isinstance(piece, bytes) else piece.nbytes for piece in body])
    return [_header(name, flags, shape, size, nonzeros), *body]


def _array(name: bytes, value: Any) -> _Pieces:
    if isinstance(value, FunctionHandle):
        raise FileError(f"Octave cannot keep a function handle in a MAT file. {_USE_BINARY}")
    if isinstance(value, str):
        return _string(name, value)
    if isinstance(value, SimpleNamespace):
        return _struct(name, (1, 1), tuple(vars(value)), list(vars(value).values()))
    if isinstance(value, StructArray):
        fields = value.fields
        return _struct(name, value.shape, fields, [vars(one)[k] for one in value for k in fields])
    if not isinstance(value, np.ndarray):
        if value.dtype == bool:
            raise FileError(f"Octave cannot read a sparse logical from a MAT file. {_USE_BINARY}")
        body = _numbers(value.indices.astype(np.int32)) + _numbers(value.indptr.astype(np.int32))
        flags = Kind.SPARSE | _flags(value.dtype)
        return _matrix(name, flags, value.shape, body + _numbers(value.data), max(value.nnz, 1))
    if value.dtype.kind in "OU":
        pieces = [piece for block in element_blocks(value) for piece in _elements(block)]
        return _matrix(name, Kind.CELL, value.shape, pieces)
    if value.dtype == CHAR:
        return _chars(name, value)
    flags = _KINDS[_code(value.dtype)] | _flags(value.dtype)
    return _matrix(name, flags, value.shape, _numbers(value))


def _chars(name: bytes, chars: Array) -> _Pieces:
    return _matrix(name, Kind.CHAR, chars.shape, _array_element(Tag.UTF8, chars))


def _string(name: bytes, text: str) -> _Pieces:
    if text.isascii():
        return _chars(name, char_array(text))
    try:
        units = text.encode("utf-16-le")
    except UnicodeEncodeError:
        raise FileError(f"MAT files hold only text that is valid UTF-8. {_USE_BINARY}") from None
    return _matrix(name, Kind.CHAR, (1, len(units) // 2), [_element(Tag.UTF16, units)])


@functools.lru_cache(maxsize=1024)
def _ascii_frame(length: int) -> bytes:
    """A pattern for an unnamed string of `length` ASCII characters."""
    padding = bytes(-length % 8)
    header = _header(b"", Kind.CHAR, (min(length, 1), length), 8 + length + len(padding))
    return (header + _tag(Tag.UTF8, length)).replace(b"%", b"%%") + b"%b" + padding


@functools.lru_cache(maxsize=1024)
def _frame(dtype: np.dtype[Any], shape: Shape) -> tuple[bytes, bytes]:
    """What precedes and follows the data of an unnamed real array."""
    whole = b"".join(_blocks(_array(b"", example := np.zeros(shape, dtype))))
    padding = -example.nbytes % 8
    return whole[: len(whole) - example.nbytes - padding], bytes(padding)


def _elements(values: list[Any]) -> _Pieces:
    if (stack := stack_if_alike(values)) is not None:
        header, padding = _frame(stack.dtype, stack.shape[1:])
        return [framed(header, stack, len(padding))]
    pieces: _Pieces = []
    small = bytearray()
    for value in values:
        if type(value) is str and value.isascii():
            small += _ascii_frame(len(value)) % value.encode()
            continue
        is_small = type(value) is np.ndarray and value.size <= SMALL_ARRAY
        if is_small and (dtype := value.dtype) in AS_STORED and dtype.kind != "c":
            small += value.tobytes("F").join(_frame(dtype, value.shape))
            continue
        for piece in _array(b"", value):
            if isinstance(piece, bytes):
                small += piece
            else:
                pieces += [bytes(small), piece]
                small.clear()
    return [*pieces, bytes(small)]


def _struct(name: bytes, shape: Shape, fields: tuple[str, ...], values: list[Any]) -> _Pieces:
    return _matrix(name, Kind.STRUCT, shape, [_field_names(fields), *_elements(values)])


@functools.lru_cache(maxsize=64)
def _field_names(fields: tuple[str, ...]) -> bytes:
    width = _LONGEST_NAME + 1
    names = b"".join(_name(field).ljust(width, b"\0") for field in fields)
    return struct.pack("<HHi", Tag.INT32, 4, width) + _element(Tag.INT8, names)
