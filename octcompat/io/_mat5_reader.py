"""Reading MAT v5, v6 and v7, which share one layout of tagged elements.

SciPy's reader is no substitute: it trusts the sizes in a file, and stumbles over what Octave
writes for sparse logicals and for char matrices. Octave overstates the length of some arrays, so
this reader advances by what it has parsed.
"""

import codecs
import io
import math
import struct
import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from octcompat.io import _expand
from octcompat.io._expand import BETWEEN_RUNS, SMALL_BYTES, SmallMatrix
from octcompat.io._mat import (
    COMPLEX_FLAG,
    LOGICAL_FLAG,
    NUMBER_KINDS,
    NUMBER_TAGS,
    Kind,
    Tag,
    text_from_units,
)
from octcompat.io._objects import handle_of, object_of, struct_or_object
from octcompat.io._source import BLOCK_BYTES, Request, Source, checked_shape, shortage
from octcompat.io._subsystem import Store, Subsystem
from octcompat.io._values import Array, FileError, Shape, cell, char_value, decode
from octcompat.io._values import struct as new_struct

_FILE_HEADER_BYTES = 128
_STORE_OFFSET_AT = 116
_TAG_BYTES = 8
# In a cell, a matrix has this much before its data: tag, flags, size, empty name and data tag.
_ELEMENT_HEADER_BYTES = 56
_USUAL_HEADER_BYTES = 40  # of those, the flags, the size and the name's tag
_frame_of = itemgetter(0, 1, 4, 5)  # the tags and lengths of the first two
_USUAL_FRAME = (Tag.UINT32, 8, Tag.INT32, 8)
_BYTES_PER_ARRAY = 256
_NAME_WITHIN_BYTES = 4096
_CLASS_AT, _UINT32_CLASS = 16, b"\x0d"
_UNIT_TAGS = {Tag.UINT16: "u2", Tag.UTF16: "u2", Tag.UTF32: "u4"}

# How long the data after a known header is, how much padding follows, and what
# builds its value, or None for little-endian UTF-16, by far the commonest.
_Known: TypeAlias = tuple[int, int, SmallMatrix | Callable[[bytes], Any] | None]


def read_mat5(source: Source, request: Request) -> dict[str, Any]:
    header = source.read(_FILE_HEADER_BYTES)
    order = "<" if header.endswith(b"IM") else ">"
    (store_start,) = struct.unpack_from(f"{order}Q", header, _STORE_OFFSET_AT)
    objects = Subsystem(request, partial(_open_store, source, store_start, order, request))
    variables = {}
    while source.remaining():
        start = source.file.tell()
        # MATLAB keeps the insides of its objects in a last variable that has no name.
        found = _next_variable(source, order, request, lambda n: bool(n) and request.begin(n))
        name, data, is_wanted, is_packed = found
        if data is None:
            continue
        parser = _Parser(data, order, request, objects if is_wanted else None)
        value = parser.read_array()
        if is_wanted:
            variables[name] = value
        if not is_packed:
            source.file.seek(start + parser.position)
    request.is_wanted = True  # whatever a placeholder is asked for later
    return variables


def _next_variable(
    source: Source, order: str, request: Request, wants: Callable[[str], bool]
) -> tuple[str, bytes | None, bool, bool]:
    """Its name, its bytes, whether it is wanted, and whether it was compressed."""
    start = source.file.tell()
    tag, size = struct.unpack(f"{order}II", source.read(_TAG_BYTES))
    if tag == Tag.COMPRESSED:
        name, data = _inflate(source, size, order, request, wants)
        return name, data, data is not None, True
    if tag != Tag.MATRIX:
        raise FileError(f"the file is corrupt: an element of type {tag} is not a variable")
    source.file.seek(start)
    data = source.read(min(_TAG_BYTES + size, source.remaining()))
    name = _Parser(data, order, request).peek_name()
    return name, data, wants(name), False


def _open_store(
    source: Source, start: int, order: str, request: Request, objects: Subsystem
) -> Store:
    if not _FILE_HEADER_BYTES <= start < source.size:
        raise FileError("the file is truncated or corrupt: the data of its objects is missing")
    resume = source.file.tell()
    source.file.seek(start)
    data = _next_variable(source, order, request, lambda name: True)[1]
    source.file.seek(resume)
    return _StoreParser(data or b"", order, request, objects).open()


def _inflate(
    source: Source, size: int, order: str, request: Request, wants: Callable[[str], bool]
) -> tuple[str, bytes | None]:
    """A compressed variable's name, and its bytes if that shows it to be wanted."""
    source.require(size)
    end = source.file.tell() + size
    inflater, output = zlib.decompressobj(), io.BytesIO()

    def inflate_to(length: int) -> None:
        while not inflater.eof and output.tell() < length:
            packed = inflater.unconsumed_tail or source.read(min(2**16, end - source.file.tell()))
            try:
                block = inflater.decompress(packed, min(BLOCK_BYTES, length - output.tell()))
            except zlib.error as error:
                raise FileError(f"its compressed data is corrupt ({error})") from None
            if not (packed or block):
                raise FileError("its compressed data is truncated")
            output.write(block)

    inflate_to(_NAME_WITHIN_BYTES)
    head = output.getvalue()
    name = _Parser(head, order, request).peek_name()
    is_wanted = wants(name)
    if is_wanted:
        claimed = _TAG_BYTES + struct.unpack_from(f"{order}I", head, 4)[0]
        request.unpack(claimed - size)
        inflate_to(claimed + _TAG_BYTES)
        if not inflater.eof:
            raise FileError("the file is corrupt: it unpacks to more than it claims")
    source.file.seek(end)
    return name, output.getvalue() if is_wanted else None


@lru_cache(maxsize=256)
def _split_names(packed: bytes, width: int) -> tuple[str, ...]:
    starts = range(0, len(packed), width)
    return tuple(decode(packed[start : start + width].partition(b"\0")[0]) for start in starts)


class _Parser:
    """Reads one variable from its bytes. Without `objects`, it only steps over those."""

    def __init__(
        self, data: bytes, order: str, request: Request, objects: Subsystem | None = None
    ) -> None:
        self.position = 0
        self._objects = objects
        self._data = data
        self._order = order
        self._request = request
        self._known: dict[bytes, _Known] = {}
        self._unpack_header = struct.Struct(f"{order}6I2i2I").unpack_from
        self._unpack_tag = struct.Struct(f"{order}II").unpack_from

    def _require(self, byte_count: int) -> None:
        if byte_count > len(self._data) - self.position:
            raise shortage(byte_count, max(len(self._data) - self.position, 0))

    def _tag(self) -> tuple[int, int]:
        start = self.position
        if start + _TAG_BYTES > len(self._data):
            self._require(_TAG_BYTES)
        self.position = start + _TAG_BYTES
        return self._unpack_tag(self._data, start)

    def _element(self) -> tuple[int, memoryview]:
        tag, size = self._tag()
        if tag >> 16:  # up to four bytes fit in the tag itself
            start = self.position - 4
            return tag & 0xFFFF, memoryview(self._data)[start : start + min(tag >> 16, 4)]
        self._require(size)
        start = self.position
        self.position += size + -size % 8
        return tag, memoryview(self._data)[start : start + size]

    def _view(self, data: memoryview, code: str | None) -> Array:
        if code is None or len(data) % int(code[1]):
            raise FileError("the file is corrupt: an element does not hold the numbers it should")
        return np.frombuffer(data, self._order + code)

    def _numbers(self) -> Array:
        tag, data = self._element()
        return self._view(data, NUMBER_TAGS.get(tag))

    def _integers(self) -> Array:
        numbers = self._numbers()
        if numbers.dtype.kind == "f" or numbers.itemsize > 4:
            raise FileError("the file is corrupt: a size or an index is not a 32-bit integer")
        return numbers

    def _text(self) -> str:
        return decode(bytes(self._element()[1]).partition(b"\0")[0])

    def _header(self) -> tuple[int, Shape, str]:
        if self.position + _USUAL_HEADER_BYTES <= len(self._data):
            words = self._unpack_header(self._data, self.position)
            if _frame_of(words) == _USUAL_FRAME and words[2] & 0xFF != Kind.OPAQUE:
                is_named = words[8:] != (Tag.INT8, 0)
                self.position += _USUAL_HEADER_BYTES - _TAG_BYTES * is_named
                return words[2], checked_shape(words[6:8]), self._text() if is_named else ""
        flags = self._integers().tolist()
        if len(flags) != 2:
            raise FileError("the file is corrupt: an array has no flags")
        has_shape = flags[0] & 0xFF != Kind.OPAQUE
        shape = checked_shape(self._integers().tolist()) if has_shape else (1, 1)
        return flags[0], shape, self._text()

    def peek_name(self) -> str:
        self.position = _TAG_BYTES
        name = self._header()[2]
        self.position = 0
        return name

    def read_array(self) -> Any:
        tag, size = self._tag()
        if tag != Tag.MATRIX:
            raise FileError(f"the file is corrupt: an element of type {tag} is not an array")
        if size == 0:
            return np.empty((0, 0))
        end = self.position + size
        flags, shape, _ = self._header()
        kind = flags & 0xFF
        if kind == Kind.SPARSE or (flags & LOGICAL_FLAG and self._is_octave_sparse(shape, end)):
            return self._read_sparse(flags, shape)
        if kind in NUMBER_KINDS:
            return self._read_numbers(flags, shape)
        if kind == Kind.CHAR:
            return self._read_chars(shape)
        if kind == Kind.CELL:
            return cell(self._read_elements(math.prod(shape)), shape)
        if kind == Kind.STRUCT:
            return struct_or_object(self._request, self._read_struct(shape))
        if kind not in (Kind.FUNCTION, Kind.OBJECT, Kind.OPAQUE):
            raise FileError(f"the file is corrupt: {kind} is not a class of array")
        if self._objects is None:
            self.position = end
            return None
        if kind == Kind.FUNCTION:
            return handle_of(self._request, self._read_elements(1)[0])
        if kind == Kind.OBJECT:
            return object_of(self._request, self._text(), self._read_struct(shape))
        _, class_name = self._text(), self._text()
        return self._objects.variable(class_name, self._read_elements(1)[0])

    def _is_octave_sparse(self, shape: Shape, end: int) -> bool:
        """Octave labels a sparse logical as a full one, but its row indices give it away."""
        start = self.position
        tag = self._element()[0]
        is_sparse = tag == Tag.INT32 and self.position + _TAG_BYTES < end and len(shape) == 2
        self.position = start
        return is_sparse

    def _read_numbers(self, flags: int, shape: Shape) -> Array:
        parts = [self._numbers(), self._numbers()] if flags & COMPLEX_FLAG else [self._numbers()]
        if not parts[0].size == parts[-1].size == math.prod(shape):
            raise FileError(f"the file is corrupt: {parts[0].size} numbers do not fill {shape}")
        if flags & LOGICAL_FLAG:
            return _expand.as_logical(parts[0]).reshape(shape, order="F")
        dtype = np.dtype(NUMBER_KINDS[flags & 0xFF])
        if len(parts) == 2:
            numbers = _expand.join_complex(parts[0].astype(dtype, copy=False), parts[1])
        else:
            numbers = parts[0].astype(dtype)
        return numbers.reshape(shape, order="F")

    def _read_chars(self, shape: Shape) -> Any:
        tag, data = self._element()
        count = math.prod(shape)
        if not data and count:  # how old releases of MATLAB wrote blanks
            self._request.unpack(count)
            return char_value(np.full(shape, ord(" "), np.uint8))
        if tag in (Tag.INT8, Tag.UINT8, Tag.UTF8) and len(data) == count:
            return char_value(np.frombuffer(data, np.uint8).copy().reshape(shape, order="F"))
        if tag == Tag.UTF8:  # the size counts characters or UTF-16 units, not bytes
            text = decode(bytes(data))
            size = 4 if len(text) == count else 2
            units = np.frombuffer(text.encode(f"utf-{8 * size}-le", "surrogatepass"), f"<u{size}")
        else:
            units = self._view(data, _UNIT_TAGS.get(tag))  # type: ignore[call-overload]
        if units.size != count:
            raise FileError(f"the file is corrupt: {units.size} characters do not fill {shape}")
        return text_from_units(units.reshape(shape, order="F"))

    def _read_sparse(self, flags: int, shape: Shape) -> Any:
        rows, starts = self._integers().astype(np.int64), self._integers().astype(np.int64)
        count = max(int(starts[-1]), 0) if len(starts) else 0
        tag, data = self._element()
        # MATLAB calls the bytes of a sparse logical doubles.
        is_bytes = flags & LOGICAL_FLAG and len(data) < 8 * count and NUMBER_TAGS.get(tag) == "f8"
        values = self._view(data, "u1" if is_bytes else NUMBER_TAGS.get(tag))[:count].astype(float)
        if flags & COMPLEX_FLAG:
            values = _expand.join_complex(values, self._numbers()[:count])
        if flags & LOGICAL_FLAG:
            values = _expand.as_logical(values)
        return _expand.sparse_matrix(shape, values, rows[:count], starts)

    def _field_names(self) -> tuple[str, ...]:
        length, packed = self._element()[1], bytes(self._element()[1])
        width = struct.unpack(f"{self._order}i", length)[0] if len(length) == 4 else -1
        if width < 0 or (packed and not width):
            raise FileError("the file is corrupt: the field names of a struct have no length")
        return _split_names(packed, max(width, 1))

    def _read_struct(self, shape: Shape) -> Any:
        names = self._field_names()
        values = self._read_elements(len(names) * math.prod(shape))
        if shape == (1, 1):
            return new_struct(zip(names, values, strict=True))
        cells = {name: cell(values[k :: len(names)]) for k, name in enumerate(names)}
        return _expand.struct_array(self._request, shape, cells)

    def _read_elements(self, count: int) -> list[Any]:
        """Elements mostly repeat a few headers byte for byte, so each is parsed only once."""
        self._require(count * _TAG_BYTES)
        if count * _ELEMENT_HEADER_BYTES > len(self._data) - self.position:
            self._request.unpack(count * _BYTES_PER_ARRAY)  # a bare tag stands for an empty array
        self._request.enter()
        data, known, position = self._data, self._known.get, self.position
        from_utf16, last = codecs.utf_16_le_decode, len(data)
        elements: list[Any] = []
        while len(elements) < count:
            start = position + _ELEMENT_HEADER_BYTES
            header = data[position:start]
            size, padding, build = known(header) or (last, 0, None)
            if (end := start + size) <= last:
                try:
                    body = data[start:end]
                    elements.append(build(body) if build else from_utf16(body, None, True)[0])
                    position = end + padding
                    if type(build) is SmallMatrix and not len(elements) % BETWEEN_RUNS:
                        (file := io.BytesIO(data)).seek(position)
                        elements += build.run(file, header, padding, count - len(elements))
                        position = file.tell()
                    continue
                except UnicodeDecodeError:
                    pass
            self.position = position
            elements.append(self.read_array())
            self._remember(header, elements[-1], self.position - start)
            position = self.position
        self.position = position
        self._request.leave()
        return elements

    def _remember(self, header: bytes, value: Any, padded_size: int) -> None:
        """Note how to read the next element with this header, if it is a string or a matrix."""
        if len(header) < _ELEMENT_HEADER_BYTES or not isinstance(value, str | np.ndarray):
            return
        words = struct.unpack(f"{self._order}14I", header)
        kind, (tag, size) = words[4] & 0xFF, words[12:]
        is_usual = (words[3], words[7], words[11]) == (8, 8, 0) and words[10] >> 16 == 0
        if not is_usual or words[1] == 0 or padded_size != (0 if tag >> 16 else size + -size % 8):
            return
        padding = -size % 8
        if kind == Kind.CHAR and isinstance(value, str):
            if tag >> 16 or size == 0:  # the header says it all
                self._known[header] = (0, 0, lambda _: value)
            elif tag == Tag.UTF8:
                self._known[header] = (size, padding, bytes.decode)
            elif tag in (Tag.UTF16, Tag.UINT16) and self._order == "<":
                self._known[header] = (size, padding, None)
        elif kind in NUMBER_KINDS and isinstance(value, np.ndarray) and value.dtype.kind != "c":
            if tag >> 16 or size == 0:
                self._known[header] = (0, 0, lambda _: value.copy())
            elif size <= SMALL_BYTES and len(shape := value.shape) == 2:
                stored = np.dtype(self._order + NUMBER_TAGS[tag])
                self._known[header] = size, padding, SmallMatrix(size, shape, stored, value.dtype)


class _StoreParser(_Parser):
    """Reads the store of objects, a cell at a time. It is a small MAT file inside a byte array."""

    _objects: Subsystem

    def open(self) -> Store:
        self._visited: set[int] = set()
        self._enter()
        self._tag()
        self.position += _TAG_BYTES  # its version and byte order
        self._enter()
        names = self._field_names()
        if "MCOS" not in names:
            raise FileError("the file is corrupt: the data of its objects is missing")
        self.position = self._starts(names.index("MCOS") + 1)[-1]
        self._enter()
        self._text(), self._text()
        cells = self._starts(self._enter())
        self.position = max(cells, default=len(self._data))
        defaults = self._starts(self._enter())
        return Store(*([partial(self._read_at, at) for at in part] for part in (cells, defaults)))

    def _enter(self) -> int:
        """Step to an array's content, and count its elements."""
        self._tag()
        return math.prod(self._header()[1])

    def _starts(self, count: int) -> list[int]:
        self._require(count * _TAG_BYTES)
        self._request.unpack(count * _BYTES_PER_ARRAY)
        starts = []
        for _ in range(count):
            starts.append(self.position)
            size = self._tag()[1]
            self.position += size
        return starts

    def _read_at(self, start: int) -> Any:
        resume, self.position = self.position, start
        if start in self._visited:  # objects may share a value, and each gets its own
            self._request.unpack(_BYTES_PER_ARRAY + self._tag()[1])
            self.position = start
        self._visited.add(start)
        value = self.read_array()
        self.position = resume
        return value

    def read_array(self) -> Any:
        return self._objects.stored(super().read_array())

    def _remember(self, header: bytes, value: Any, padded_size: int) -> None:
        """A reference to an object has the header of any other uint32 column."""
        if header[_CLASS_AT : _CLASS_AT + 1] != _UINT32_CLASS:
            super()._remember(header, value, padded_size)
