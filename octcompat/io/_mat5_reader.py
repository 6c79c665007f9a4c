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
from typing import Any

import numpy as np

from octcompat.io import _expand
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
from octcompat.io._source import Request, Source, checked_shape, shortage
from octcompat.io._subsystem import Store, Subsystem
from octcompat.io._values import CLASS_FIELD, Array, FileError, Shape, char_value, decode
from octcompat.io._walk import (
    SMALL_BYTES,
    Body,
    Form,
    Known,
    Make,
    Matrix,
    Nested,
    Text,
    Walker,
    prepare,
)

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
_COPIED_BYTES, _STEP_BYTES = 2**14, 2**18
_BYTE_TAGS = (Tag.INT8, Tag.UINT8, Tag.UTF8)
_UNIT_TAGS: dict[int, str] = {Tag.UINT16: "u2", Tag.UTF16: "u2", Tag.UTF32: "u4"}
_EMPTY = Matrix(0, 0, (0, 0), np.dtype(float), np.dtype(float))


def read_mat5(source: Source, request: Request) -> dict[str, Any]:
    header = source.read(_FILE_HEADER_BYTES)
    order = "<" if header.endswith(b"IM") else ">"
    (store_start,) = struct.unpack_from(f"{order}Q", header, _STORE_OFFSET_AT)
    objects = Subsystem(request, partial(_open_store, source, store_start, order, request))
    parser, variables = _Parser(order, request, objects), {}

    def wants(name: str) -> bool:
        """MATLAB keeps the insides of its objects in a last variable that has no name."""
        return bool(name) and request.begin(name)

    while source.remaining():
        name, is_wanted, start = _next_variable(source, parser, wants)
        if is_wanted:
            variables[name] = parser.read_variable()
        elif start:
            parser.step_over()
        if start:
            source.file.seek(start + parser.consumed())
    request.is_wanted = True  # whatever a placeholder is asked for later
    parser.forget()
    return variables


def _next_variable(
    source: Source, parser: "_Parser", wants: Callable[[str], bool]
) -> tuple[str, bool, int | None]:
    """Give it to the parser. Returns its name, whether it is wanted, and its start if unpacked."""
    tag, size = parser.unpack_tag(source.read(_TAG_BYTES))
    if tag == Tag.COMPRESSED:
        return *_inflate(source, size, parser, wants), None
    if tag != Tag.MATRIX:
        raise FileError(f"the file is corrupt: an element of type {tag} is not a variable")
    start = source.file.seek(-_TAG_BYTES, 1)
    size = min(_TAG_BYTES + size, source.size - start)
    # A large one is parsed where it lies, but the store must outlive the file.
    if size > _COPIED_BYTES and not isinstance(parser, _StoreParser):
        name = parser.take(source.file, start, start + size)
    else:
        name = parser.take(io.BytesIO(source.read(size)), 0, size)
    return name, wants(name), start


def _open_store(
    source: Source, start: int, order: str, request: Request, objects: Subsystem
) -> Store:
    if not _FILE_HEADER_BYTES <= start < source.size:
        raise FileError("the file is truncated or corrupt: the data of its objects is missing")
    resume, parser = source.file.tell(), _StoreParser(order, request, objects)
    source.file.seek(start)
    _next_variable(source, parser, lambda name: True)
    source.file.seek(resume)
    return parser.open()


def _inflate(
    source: Source, size: int, parser: "_Parser", wants: Callable[[str], bool]
) -> tuple[str, bool]:
    """A compressed variable's name, and whether it is wanted. If not, only its start is read."""
    source.require(size)
    request, inflater, end = parser.request, zlib.decompressobj(), source.file.seek(0, 1) + size

    def unpacked(most: int) -> bytes:
        left = end - source.file.seek(0, 1)
        packed = inflater.unconsumed_tail or source.file.read(min(_STEP_BYTES, left))
        try:
            block = inflater.decompress(packed, min(_STEP_BYTES, most))
        except zlib.error as error:
            raise FileError(f"its compressed data is corrupt ({error})") from None
        if not (packed or block):
            raise FileError("its compressed data is truncated")
        return block

    output = io.BytesIO(head := unpacked(_NAME_WITHIN_BYTES if request.patterns else _STEP_BYTES))
    if is_wanted := wants(name := parser.take(output, 0, found := len(head))):
        claimed = _TAG_BYTES + parser.unpack_tag(head)[1]
        request.unpack(claimed - size)
        output.seek(found)
        while not inflater.eof and found < claimed + _TAG_BYTES:
            found += output.write(unpacked(claimed + _TAG_BYTES - found))
        parser.source.size = found
        if not inflater.eof or found > max(claimed + _TAG_BYTES, _NAME_WITHIN_BYTES):
            raise FileError("the file is corrupt: it unpacks to more than it claims")
    elif found > _NAME_WITHIN_BYTES:
        request.unpack(found - size)
    source.file.seek(end)
    return name, is_wanted


def _from_utf16(data: bytes | memoryview) -> str:
    try:
        return codecs.utf_16_le_decode(data, None, True)[0]
    except UnicodeDecodeError:
        raise FileError("the file is corrupt: its text is not valid Unicode") from None


@lru_cache(maxsize=256)
def _split_names(packed: bytes, width: int) -> tuple[str, ...]:
    starts = range(0, len(packed), width)
    return tuple(decode(packed[start : start + width].partition(b"\0")[0]) for start in starts)


class _Parser(Walker):
    """Reads one variable at a time, from its bytes."""

    def __init__(self, order: str, request: Request, objects: Subsystem) -> None:
        super().__init__(Source(io.BytesIO()), request)
        self._objects = objects
        self._follows_objects = True
        self._small_variables: dict[object, tuple[Known, int]] = {}
        self._order = order
        self._unpack_header = struct.Struct(f"{order}6I2i2I").unpack
        self.unpack_tag = struct.Struct(f"{order}II").unpack_from

    def take(self, file: io.BufferedIOBase, start: int, end: int) -> str:
        """Turn to the variable that lies there, and give its name."""
        self.source.file, self._start, self.source.size = file, start, end
        self.read, self.fill = file.read, file.readinto
        file.seek(start)
        self._size = self._array_size()
        self._flags, self._shape, name = self._header()
        self._content = file.seek(0, 1)
        return name

    @property
    def position(self) -> int:
        return self.source.file.seek(0, 1)

    def consumed(self) -> int:
        """How many bytes the variable proved to take. Only its padding may lie beyond its end."""
        found, claimed = self.position - self._start, self.source.size - self._start
        if self._start and found > claimed + -claimed % 8:  # a copy would have run out
            raise shortage(found, claimed)
        return found + -found % 8

    def _tag(self) -> tuple[int, int]:
        if len(data := self.read(_TAG_BYTES)) < _TAG_BYTES:
            raise shortage(_TAG_BYTES, len(data))
        return self.unpack_tag(data)

    def _data_tag(self) -> tuple[int, int, int]:
        """Step to an element's data. Returns its type, its size, and the padding after it."""
        tag, size = self._tag()
        if not tag >> 16:
            return tag, size, -size % 8
        self.source.file.seek(-4, 1)  # up to four bytes fit in the tag itself
        return tag & 0xFFFF, (size := min(tag >> 16, 4)), 4 - size

    def _element(self) -> tuple[int, bytes | memoryview]:
        """The data of a large one may be changed, so it need not be copied again."""
        tag, size, padding = self._data_tag()
        if size > SMALL_BYTES:
            self.source.require(size)
            data: bytes | memoryview = self.source.read_array(np.dtype(np.uint8), size).data
        elif len(data := self.read(size)) < size:
            raise shortage(size, len(data))
        self.source.file.seek(padding, 1)
        return tag, data

    def _view(self, data: bytes | memoryview, code: str | None) -> Array:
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
        if len(data := self.read(_USUAL_HEADER_BYTES)) == _USUAL_HEADER_BYTES:
            words = self._unpack_header(data)
            if _frame_of(words) == _USUAL_FRAME and words[2] & 0xFF != Kind.OPAQUE:
                size, tag = divmod(words[8], 2**16)  # a short name lies in the tag itself
                if tag == Tag.INT8:
                    name = data[-4:][:size] if size else self.source.read(words[9])
                    self.source.file.seek(0 if size else -words[9] % 8, 1)
                    return words[2], checked_shape(words[6:8]), decode(name.partition(b"\0")[0])
        self.source.file.seek(-len(data), 1)
        flags = self._integers().tolist()
        if len(flags) != 2:
            raise FileError("the file is corrupt: an array has no flags")
        has_shape = flags[0] & 0xFF != Kind.OPAQUE
        shape = checked_shape(self._integers().tolist()) if has_shape else (1, 1)
        return flags[0], shape, self._text()

    def read_variable(self) -> Any:
        """Small ones mostly differ only in their names."""
        (seek := self.source.file.seek)(self._content)
        key = self._flags, self._shape, self.read(_TAG_BYTES)
        if found := self._small_variables.get(key):
            seek(self._content + found[1])
            return self.value(found[0])
        form: Form = "simple" if self.request.squeeze else "exact"
        rest = self._start + _TAG_BYTES + self._size - seek(self._content)
        if (known := prepare(self._body(self._flags, self._shape, rest), form)).bulk:
            self._small_variables[key] = known, seek(0, 1) - self._content
        return self.value(known)

    def read_array(self) -> Any:
        return self.value(prepare(self.read_element_header()[1], "exact"))

    def step_over(self) -> None:
        self._follows_objects = False
        self.source.file.seek(self._start)
        self.read_array()
        self._follows_objects = True

    def check_count(self, count: int) -> None:
        self.source.require(count * _TAG_BYTES)
        if count * _ELEMENT_HEADER_BYTES > self.source.remaining():
            self.request.unpack(count * _BYTES_PER_ARRAY)  # a bare tag stands for an empty array

    def _array_size(self) -> int:
        tag, size = self._tag()
        if tag != Tag.MATRIX:
            raise FileError(f"the file is corrupt: an element of type {tag} is not an array")
        return size

    def read_element_header(self, form: Form = "exact") -> tuple[str, Body]:
        if not (size := self._array_size()):
            return "", _EMPTY
        end = self.position + size
        flags, shape, _ = self._header()
        return "", self._body(flags, shape, end - self.position)

    def _body(self, flags: int, shape: Shape, size: int) -> Body:
        """`size` is how many more bytes the array claims."""
        kind = flags & 0xFF
        if kind in NUMBER_KINDS:
            return self._small(flags, shape) or partial(self._read_numbers, flags, shape, size)
        if kind == Kind.CHAR:
            return self._small(flags, shape) or partial(self._read_chars, shape)
        if kind == Kind.CELL:
            return Nested(partial(self.cell_reader, shape))
        if kind == Kind.STRUCT:
            if CLASS_FIELD not in (names := self._field_names()):
                return Nested(partial(self._struct_reader, shape, names))
            read = self._struct_reader(shape, names, "exact")
            return lambda: struct_or_object(self.request, read())
        if kind == Kind.SPARSE:
            return partial(self._read_sparse, flags, shape)
        if kind not in (Kind.FUNCTION, Kind.OBJECT, Kind.OPAQUE):
            raise FileError(f"the file is corrupt: {kind} is not a class of array")
        return partial(self._read_object, kind, shape, size)

    def _small(self, flags: int, shape: Shape) -> Text | Matrix | None:
        """Step to the data, if it is a short string or a small matrix in a usual encoding."""
        start, count, kind = self.position, math.prod(shape), flags & 0xFF
        tag, size, padding = self._data_tag()
        if size <= SMALL_BYTES and kind == Kind.CHAR:
            is_row = shape == (min(count, 1), count)
            if is_row and tag in _BYTE_TAGS and size == count:
                return Text(size, padding)
            if is_row and _UNIT_TAGS.get(tag) == "u2" and self._order == "<" and size == 2 * count:
                return Text(size, padding, _from_utf16)
        elif size <= SMALL_BYTES and tag in NUMBER_TAGS and not flags & COMPLEX_FLAG:
            stored, is_logical = np.dtype(self._order + NUMBER_TAGS[tag]), flags & LOGICAL_FLAG
            if size == count * stored.itemsize and not (is_logical and tag == Tag.INT32):
                dtype = np.dtype(bool if is_logical else NUMBER_KINDS[kind])
                return Matrix(size, padding, shape, stored, dtype)
        self.source.file.seek(start)
        return None

    def _read_object(self, kind: int, shape: Shape, size: int) -> Any:
        if not self._follows_objects:
            self.source.file.seek(self.position + size)
            return None
        if kind == Kind.OBJECT:
            class_name, names = self._text(), self._field_names()
            return object_of(self.request, class_name, self._struct_reader(shape, names, "exact")())
        read = self.elements_reader(1, "exact")
        if kind == Kind.FUNCTION:
            return handle_of(self.request, read()[0])
        _, class_name = self._text(), self._text()
        return self._objects.variable(class_name, read()[0])

    def _is_octave_sparse(self, shape: Shape, size: int) -> bool:
        """Octave labels a sparse logical as a full one, but its row indices give it away."""
        start = self.position
        tag, first, padding = self._data_tag()
        end = self.position + first + padding
        self.source.file.seek(start)
        return tag == Tag.INT32 and end + _TAG_BYTES < start + size and len(shape) == 2

    def _read_numbers(self, flags: int, shape: Shape, size: int) -> Any:
        if flags & LOGICAL_FLAG and self._is_octave_sparse(shape, size):
            return self._read_sparse(flags, shape)
        parts = [self._numbers(), self._numbers()] if flags & COMPLEX_FLAG else [self._numbers()]
        if not parts[0].size == parts[-1].size == math.prod(shape):
            raise FileError(f"the file is corrupt: {parts[0].size} numbers do not fill {shape}")
        if flags & LOGICAL_FLAG:
            return _expand.as_logical(parts[0]).reshape(shape, order="F")
        dtype = np.dtype(NUMBER_KINDS[flags & 0xFF])
        if len(parts) == 2:
            numbers = _expand.join_complex(parts[0].astype(dtype, copy=False), parts[1])
        else:
            numbers = parts[0].astype(dtype, copy=not parts[0].flags.writeable)
        return numbers.reshape(shape, order="F")

    def _read_chars(self, shape: Shape) -> Any:
        tag, data = self._element()
        count = math.prod(shape)
        if not data and count:  # how old releases of MATLAB wrote blanks
            self.request.unpack(count)
            return char_value(np.full(shape, ord(" "), np.uint8))
        if tag in _BYTE_TAGS and len(data) == count:
            return char_value(np.frombuffer(data, np.uint8).copy().reshape(shape, order="F"))
        if tag == Tag.UTF8:  # the size counts characters or UTF-16 units, not bytes
            text = decode(bytes(data))
            if shape == (1, len(text)) and text.isprintable():
                return text
            size = 4 if len(text) == count else 2
            units = np.frombuffer(text.encode(f"utf-{8 * size}-le", "surrogatepass"), f"<u{size}")
        else:
            units = self._view(data, _UNIT_TAGS.get(tag))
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

    def _struct_reader(self, shape: Shape, names: tuple[str, ...], form: Form) -> Make:
        form, width = "exact" if form == "exact" else "simple", len(names)
        if shape == (1, 1):
            return self.fields_reader(names, width, self.read_element_header, form)
        read = self.elements_reader(width * math.prod(shape), form)

        def read_array() -> Any:
            values = read()
            columns = {name: values[k::width] for k, name in enumerate(names)}
            return _expand.from_columns(self.request, shape, columns, form == "simple")

        return read_array


class _StoreParser(_Parser):
    """Reads the store of objects, a cell at a time. It is a small MAT file inside a byte array."""

    def open(self) -> Store:
        self._visited: set[int] = set()
        self.source.file.seek(self._content + 2 * _TAG_BYTES)  # past a tag, and the version
        self._enter()
        names = self._field_names()
        if "MCOS" not in names:
            raise FileError("the file is corrupt: the data of its objects is missing")
        self.source.file.seek(self._starts(names.index("MCOS") + 1)[-1])
        self._enter()
        self._text(), self._text()
        cells = self._starts(self._enter())
        self.source.file.seek(max(cells, default=self.source.size))
        defaults = self._starts(self._enter())
        return Store(*([partial(self._read_at, at) for at in part] for part in (cells, defaults)))

    def _enter(self) -> int:
        """Step to an array's content, and count its elements."""
        self._tag()
        return math.prod(self._header()[1])

    def _starts(self, count: int) -> list[int]:
        self.source.require(count * _TAG_BYTES)
        self.request.unpack(count * _BYTES_PER_ARRAY)
        starts = []
        for _ in range(count):
            starts.append(self.position)
            self.source.file.seek(self._tag()[1], 1)
        return starts

    def _read_at(self, start: int) -> Any:
        resume, seek = self.position, self.source.file.seek
        seek(start)
        if start in self._visited:  # objects may share a value, and each gets its own
            self.request.unpack(_BYTES_PER_ARRAY + self._tag()[1])
            seek(start)
        self._visited.add(start)
        value = self.read_array()
        seek(resume)
        return value

    def _body(self, flags: int, shape: Shape, size: int) -> Body:
        """A reference to an object has the header of any other uint32 column."""
        body = super()._body(flags, shape, size)
        if isinstance(body, Text) or (isinstance(body, Matrix) and body.dtype != np.uint32):
            return body
        known = prepare(body, "exact")
        return lambda: self._objects.stored(self.value(known))
