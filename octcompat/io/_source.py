"""A file being read, and the limits that every reader observes."""

import fnmatch
import io
import math
import os
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import IO, TypeAlias, cast

import numpy as np

from octcompat._octave.limits import memory_limit
from octcompat.io._values import MAX_DEPTH, MAX_DIMENSIONS, Array, FileError, Shape

MAX_UNPACKED = 2**31
BLOCK_BYTES = 2**20
ZIP_MARK = b"PK\x03\x04"
WORKBOOK_MARKS = ZIP_MARK, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # how .xlsx and .xls start
_LARGEST_COUNT = 2**58  # even an empty array's other dimensions must be countable

# Makes a value of an object's exact properties. A ValueError says why it cannot.
Builder: TypeAlias = Callable[[SimpleNamespace, "Request"], object]


class Request:
    """What one call asks for, how far it has got, and how much more it may unpack."""

    def __init__(
        self,
        patterns: Sequence[str] = (),
        max_unpacked: float = MAX_UNPACKED,
        squeeze: bool = False,
        builders: Mapping[str, Builder] | None = None,
    ) -> None:
        self.patterns = patterns
        self.squeeze = squeeze
        self.builders = builders or {}  # by class name, for the classes that lie above io/
        self.variable: str | None = None
        self.is_wanted = True
        self.names: list[str] = []
        self._limit = min(max_unpacked, memory_limit())
        self.unpacked = 0.0
        self.depth = 0

    def begin(self, name: str) -> bool:
        """Note that the variable `name` comes next, and say whether it was asked for."""
        self.variable = name
        self.names.append(name)
        self.is_wanted = not self.patterns or any(
            fnmatch.fnmatchcase(name, pattern) for pattern in self.patterns
        )
        return self.is_wanted

    def unpack(self, byte_count: float) -> None:
        """Account for memory that the file's own bytes do not cover, before allocating it."""
        self.unpacked += min(max(byte_count, 0), _LARGEST_COUNT)
        if self.unpacked > self._limit:
            advice = "this machine's memory" if self._limit == memory_limit() else "max_unpacked="
            raise FileError(
                f"the file unpacks to more than the limit of {self._limit:,.0f} bytes ({advice})"
            )

    def enter(self) -> None:
        """Step into a cell, a struct or a function handle."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise too_deep()

    def leave(self) -> None:
        self.depth -= 1


class Source:
    """A seekable binary file of known size, so that no claim is believed beyond its end."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = cast(io.BufferedIOBase, file)
        start = file.tell()
        self.size = file.seek(0, os.SEEK_END)
        file.seek(start)

    def remaining(self) -> int:
        return self.size - self.file.seek(0, os.SEEK_CUR)  # `tell` would ask the system

    def require(self, byte_count: int) -> None:
        if not 0 <= byte_count <= self.remaining():
            raise shortage(byte_count, max(self.remaining(), 0))
        if byte_count > memory_limit():
            raise MemoryError

    def read(self, byte_count: int) -> bytes:
        if not 0 <= byte_count <= BLOCK_BYTES:
            self.require(byte_count)
        data = self.file.read(byte_count)
        if len(data) < byte_count:
            raise shortage(byte_count, len(data))
        return data

    def read_array(self, dtype: np.dtype[np.generic], count: int) -> Array:
        """`count` items stored as `dtype`, in this machine's byte order."""
        byte_count = count * dtype.itemsize
        if not 0 <= byte_count <= BLOCK_BYTES:
            self.require(byte_count)
        array = np.empty(count, dtype)
        found = self.file.readinto(array)  # type: ignore[arg-type]
        if found < byte_count:
            raise shortage(byte_count, found)
        return array if dtype.isnative else array.byteswap(inplace=True).view(dtype.newbyteorder())


def shortage(claimed: int, found: int) -> FileError:
    return FileError(
        f"the file is truncated or corrupt: it claims {claimed:,} more bytes and holds {found:,}"
    )


def too_deep() -> FileError:
    return FileError(f"it nests more than {MAX_DEPTH} levels deep")


def checked_shape(dimensions: Sequence[int]) -> Shape:
    """Dimensions from a file, as Octave would show them."""
    shape = tuple(dimensions)
    if len(shape) == 2 and 0 <= shape[0] < 2**29 > shape[1] >= 0:
        return shape
    if not 1 <= len(shape) <= MAX_DIMENSIONS:
        raise FileError(f"it has {len(shape)} dimensions, and the limit is {MAX_DIMENSIONS}")
    if min(shape) < 0 or math.prod(filter(None, shape)) > _LARGEST_COUNT:
        raise FileError(f"the file is corrupt: it claims the size {'x'.join(map(str, shape))}")
    while len(shape) > 2 and shape[-1] == 1:
        shape = shape[:-1]
    return shape if len(shape) > 1 else (1, *shape)
