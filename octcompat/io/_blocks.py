"""Turning large values into bytes a block at a time, so that memory stays flat."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from typing import Any, TypeAlias

import numpy as np

from octcompat.io._native import CELL_ELEMENT
from octcompat.io._values import Array, are_all_text, as_latin1, common_layout, elements_of

_BLOCK_ITEMS = 2**16
_BLOCK_ELEMENTS = 2**12
_FEW_ELEMENTS = 16
_COLLIDING_STRIDE = 1024
SMALL_ARRAY = 256
AS_STORED = frozenset(np.dtype(f"<{code}") for code in [*"?bBhHiIlLqQfdFD", "S1"])

# Small values are turned into bytes at once. A large one is an iterable that does so in its turn.
Pieces: TypeAlias = list[Any]


def buffers(pieces: Pieces) -> Iterator[Any]:
    for kind, group in groupby(pieces, type):
        alike = list(group)
        yield from [b"".join(alike)] if kind is bytes else chain.from_iterable(alike)


def row_major_blocks(array: Array) -> Iterator[Array]:
    """The items of `array`, last index fastest, as contiguous 1-D arrays."""
    if array.size <= _BLOCK_ITEMS:
        yield array.ravel()
    elif array.size // len(array) > _BLOCK_ITEMS:
        for part in array:
            yield from row_major_blocks(part)
    else:
        step = _BLOCK_ITEMS // (array.size // len(array))
        for start in range(0, len(array), step):
            part = array[start : start + step]
            if part.strides[-1] % _COLLIDING_STRIDE == 0:
                part = part.copy(order="K")  # such a stride would use few of the cache's lines
            if part.ndim > 1 and not part.flags.c_contiguous:  # a tile stays in the cache
                whole, part, width = part, np.empty_like(part, order="C"), max(256, 2**13 // step)
                for k in range(0, part.shape[-1], width):
                    part[..., k : k + width] = whole[..., k : k + width]
            yield part.ravel()


def column_major_bytes(array: Array) -> Iterable[Any]:
    """Buffers that hold the items of `array` in Octave's order, little-endian."""
    little = array.dtype.newbyteorder("<")
    if array.size <= SMALL_ARRAY:
        return [array.astype(little, copy=False).tobytes("F")]
    return (x.astype(little, copy=False).view(np.uint8).data for x in row_major_blocks(array.T))


def element_blocks(array: Array) -> Iterator[list[Any]]:
    """The elements of a cell, column by column."""
    flat = array.ravel(order="F")
    for start in range(0, flat.size, _BLOCK_ELEMENTS):
        yield flat[start : start + _BLOCK_ELEMENTS].tolist()


def cell_pieces(
    array: Array,
    string_header: Callable[[int], bytes],
    stack_bytes: Callable[[Array], bytes],
    write: Callable[[Pieces, str, Any], None],
) -> Pieces:
    """The elements of a cell. Strings, or small arrays that are alike, are written in bulk.

    `string_header` gives what precedes a string of so many bytes, and `stack_bytes` the elements
    that lie along the first axis of an array.
    """

    def block(elements: list[Any]) -> Pieces:
        if len(elements) > _FEW_ELEMENTS and (array.dtype.kind == "U" or are_all_text(elements)):
            return [_join_strings(elements, string_header)]
        if (stack := stack_if_alike(elements)) is not None:
            return [stack_bytes(stack)]
        pieces: Pieces = []
        for element in elements:
            write(pieces, CELL_ELEMENT, element)
        return pieces

    if array.size <= _FEW_ELEMENTS:
        return block(elements_of(array))
    return [chain.from_iterable(map(buffers, map(block, element_blocks(array))))]


def _join_strings(strings: list[str], header: Callable[[int], bytes]) -> bytes:
    strings = as_latin1(strings)
    pieces, lengths = strings * 2, list(map(len, strings))
    headers = {length: header(length).decode("latin-1") for length in set(lengths)}
    pieces[::2] = map(headers.__getitem__, lengths)
    pieces[1::2] = strings
    return "".join(pieces).encode("latin-1")


def stack_if_alike(elements: list[Any]) -> Array | None:
    """Several small real matrices of one class and size as one array, or else None."""
    layout = common_layout(elements) if len(elements) > _FEW_ELEMENTS else None
    if layout is None or layout[0].kind == "c" or elements[0].size > SMALL_ARRAY:
        return None
    data = b"".join(map(np.ndarray.tobytes, elements))  # several times quicker than `np.array`
    return np.frombuffer(data, layout[0]).reshape(-1, *layout[1])


def framed(header: bytes, stack: Array, padding: int = 0) -> bytes:
    """Each matrix of a stack in Octave's order, between a header and some zeros."""
    count, size, little = len(stack), math.prod(stack.shape[1:]), stack.dtype.newbyteorder("<")
    data = stack.transpose(0, 2, 1).astype(little, order="C").reshape(count, size).view(np.uint8)
    headers = np.broadcast_to(np.frombuffer(header, np.uint8), (count, len(header)))
    return np.hstack([headers, data, np.zeros((count, padding), np.uint8)]).tobytes()
