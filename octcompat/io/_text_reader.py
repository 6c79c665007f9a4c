"""Reading Octave's text format."""

import math
import re
from functools import partial
from typing import Any

import numpy as np

from octcompat.io import _expand
from octcompat.io._native import NUMERIC_TYPES, STRING_TYPES, NativeReader
from octcompat.io._numbers import parse_numbers
from octcompat.io._source import BLOCK_BYTES, checked_shape
from octcompat.io._values import (
    CHAR,
    MAX_DIMENSIONS,
    Array,
    FileError,
    FunctionHandle,
    Shape,
    char_value,
    decode,
)
from octcompat.io._walk import Body, Nested

COMMENT_MARKS = (b"#", b"%")
_KEYWORD = re.compile(rb"[#%]+[ \t]*([a-z]+):[ \t]*(.*)", re.DOTALL)
_NAME = re.compile(rb"[#%](?<![#%].)[#%]*+[ \t]*+name:")
_USUAL_NAME, _LONGEST_USUAL_NAME = re.compile(rb"\n*# name: ([!-~]+)\n"), 64
_COMMENT = re.compile(rb"[#%].*")
_DOUBLE = np.dtype(np.float64)
_WHOLE = np.dtype(np.int64)
_BYTES_PER_NUMBER = 26
_LONGEST_NUMBER = 512
_FEW_NUMBERS = 256


class TextReader(NativeReader):
    """Each value is a few `# keyword: value` lines, then its data. Other comments are skipped."""

    def _line(self) -> bytes:
        """The next line that is not blank, stripped; empty only at the end of the file."""
        while line := self.source.file.readline():
            if stripped := line.strip():
                if not line.endswith(b"\n") and not _is_remark(stripped):
                    raise _cut_short()
                return stripped
        return b""

    def _find(self, *keywords: str) -> tuple[str, str] | None:
        while line := self._line():
            if not line.startswith(COMMENT_MARKS):
                raise FileError(f"expected '# {keywords[0]}:' but found {decode(line[:40])!r}")
            if match := _KEYWORD.match(line):
                keyword = match[1].decode()
                if keyword in keywords:
                    return keyword, decode(match[2])
                if keyword == "name":
                    raise FileError(f"the file is corrupt: a '# {keywords[0]}:' line is missing")
        return None

    def _keyword(self, *keywords: str) -> tuple[str, str]:
        found = self._find(*keywords)
        if found is None:
            raise FileError(f"the file is truncated: it ends before '# {keywords[0]}:'")
        return found

    def _count(self, *keywords: str) -> int:
        return self._counted(*keywords)[1]

    def _counted(self, *keywords: str) -> tuple[str, int]:
        keyword, text = self._keyword(*keywords)
        if not (text.isascii() and text.isdecimal() and len(text) < 20):
            raise FileError(f"the file is corrupt: {keyword} is {text[:40]!r}, not a count")
        return keyword, int(text)

    def _dimensions(self, count: int) -> Shape:
        if count > MAX_DIMENSIONS:
            raise FileError(f"it has {count} dimensions, and the limit is {MAX_DIMENSIONS}")
        while (line := self._line()).startswith(COMMENT_MARKS):
            pass
        dimensions = parse_numbers(line, _WHOLE).tolist()
        if len(dimensions) != count:
            raise FileError(f"the file is truncated or corrupt: expected {count} dimensions")
        return checked_shape(dimensions)

    def _shape(self) -> tuple[Shape, bool]:
        """The size, and whether it came as rows and columns, in which case so does the data."""
        keyword, count = self._counted("rows", "ndims")
        if keyword == "ndims":
            return self._dimensions(count), False
        return checked_shape((count, self._count("columns"))), True

    def read_name(self) -> str | None:
        file = self.source.file
        if usual := _USUAL_NAME.match(ahead := file.read(_LONGEST_USUAL_NAME)):
            file.seek(usual.end() - len(ahead), 1)
            return usual[1].decode()
        file.seek(-len(ahead), 1)
        found = self._find("name")
        return None if found is None else found[1]

    def read_header(self) -> Body:
        name = self._keyword("type")[1].removeprefix("global ")
        if name in STRING_TYPES:
            return self._string_header()
        if name in NUMERIC_TYPES:
            return self._numeric_header(*NUMERIC_TYPES[name])
        if name == "cell":
            return Nested(partial(self.cell_reader, self._shape()[0]))
        if name in ("scalar struct", "struct"):
            return self._struct_header(name)
        if name == "function handle":
            return self._read_handle
        if name == "lazy_index":
            return self.read_lazy_index
        if name == "class":
            return lambda: self.read_object(self._keyword("classname")[1], self._count("length"))
        raise FileError(f"the type {name[:80]!r} is not supported")

    def _struct_header(self, name: str) -> Body:
        shape: Shape = (1, 1)
        keyword, count = self._counted("length", "ndims")
        if keyword == "ndims":
            shape, count = self._dimensions(count), self._count("length")
        if name == "scalar struct":
            return Nested(partial(self.struct_reader, count))
        return Nested(partial(self.struct_array_reader, shape, count))

    def _string_header(self) -> Body:
        keyword, count = self._counted("elements", "ndims", "length")
        if keyword == "ndims":
            shape = self._dimensions(count)
            read = partial(self.source.read_array, CHAR, math.prod(shape))
            return lambda: char_value(read().reshape(shape, order="F"))
        if keyword == "length" or count == 0:
            return self.text(count)
        columns = self._count("length")
        is_string = count == 1 and columns
        return self.text(columns) if is_string else partial(self._read_chars, count, columns)

    def _read_chars(self, rows: int, columns: int) -> Array:
        data = bytearray(self.source.read(columns))
        separator = b"\n# length: %d\n" % columns
        self.source.require((rows - 1) * columns)
        for _ in range(rows - 1):
            if (found := self.source.file.read(len(separator))) != separator:
                self.source.file.seek(-len(found), 1)
                if self._count("length") != columns:
                    raise FileError("the file is corrupt: a char matrix has uneven rows")
            data += self.source.read(columns)
        return np.frombuffer(data, CHAR).reshape(rows, columns)

    def _numeric_header(self, layout: str, dtype: np.dtype[Any]) -> Body:
        if layout == "scalar":
            return partial(self._read_scalar, dtype)
        if layout == "range":
            return lambda: self.expand(_expand.expand_range, *self._numbers(_DOUBLE, 3).tolist())
        if layout == "sparse":
            return partial(self._read_sparse, dtype)
        if layout == "permutation":
            return self._read_permutation
        shape, by_row = self._shape()
        if layout == "diagonal" and by_row:
            numbers = partial(self._numbers, dtype, min(shape))
            return lambda: self.expand(_expand.expand_diagonal, numbers(), shape)
        count = math.prod(shape)
        return lambda: self._numbers(dtype, count).reshape(shape, order="C" if by_row else "F")

    def _read_scalar(self, dtype: np.dtype[Any]) -> Array:
        if dtype == _DOUBLE:  # the commonest element of a cell deserves a short cut
            line = self.source.file.readline()
            try:
                if line.endswith(b"\n") and b"_" not in line:
                    return np.array(float(line), ndmin=2)
            except ValueError:
                pass
            self.source.file.seek(-len(line), 1)
        return self._numbers(dtype, 1).reshape(1, 1)

    def _numbers(self, dtype: np.dtype[Any], count: int) -> Array:
        if dtype.kind == "b":
            return _expand.as_logical(self._numbers(np.dtype(np.float32), count))
        if dtype.kind == "c":
            return self._numbers(np.finfo(dtype).dtype, 2 * count).view(dtype)
        if count <= _FEW_NUMBERS:  # mostly, the next name follows at once
            file = self.source.file
            text, name, rest = file.read(_BYTES_PER_NUMBER * (count + 1)).partition(b"# name:")
            is_plain = name and count and b"#" not in text and b"%" not in text
            is_whole = is_plain and len(numbers := parse_numbers(text, dtype)) == count
            file.seek(-len(name) - len(rest) - (0 if is_whole else len(text)), 1)
            if is_whole:
                return numbers
        if 2 * count > BLOCK_BYTES:
            self.source.require(2 * count)
        numbers, filled = np.empty(count, dtype), 0
        while filled < count:
            text = self._number_text(count - filled)
            if not text:
                raise FileError(
                    f"the file is truncated or corrupt: expected {count:,} numbers "
                    f"but found {filled:,}"
                )
            block = parse_numbers(text, dtype)
            if filled + len(block) > count:
                raise FileError(f"the file is corrupt: it has over the {count:,} numbers it claims")
            numbers[filled : filled + len(block)] = block
            filled += len(block)
        return numbers

    def _number_text(self, count: int) -> bytes:
        """A stretch of whole numbers, about `count` of them; empty once the value has ended."""
        file = self.source.file
        size = min(BLOCK_BYTES // 4, count * _BYTES_PER_NUMBER + _LONGEST_NUMBER)
        text = file.read(size)
        is_last = len(text) < size
        marks = [place for place in map(text.find, COMMENT_MARKS) if place >= 0]
        following = _NAME.search(text, min(marks)) if marks else None
        if marks and not following:  # the block may end inside a comment
            text += file.readline()
            following = _NAME.search(text, min(marks))
        if following:
            end = following.start()
        else:
            end = len(text) if marks else max(map(text.rfind, (b" ", b"\n", b"\t"))) + 1
            if (text and not end) or (marks and _ends_in_number(text)):
                is_cut = is_last or marks
                raise _cut_short() if is_cut else FileError(f"{text[:40]!r} is not a number")
        file.seek(end - len(text), 1)
        return _COMMENT.sub(b" ", text[:end]) if marks and min(marks) < end else text[:end]

    def _read_sparse(self, dtype: np.dtype[Any]) -> Any:
        count = self._count("nnz")
        shape = checked_shape((self._count("rows"), self._count("columns")))
        width = 4 if dtype.kind == "c" else 3
        table = self._numbers(_DOUBLE, count * width).reshape(count, width)
        values = table[:, 2:].ravel().copy()
        values = _expand.as_logical(values) if dtype.kind == "b" else values.view(dtype)
        return self.expand(_expand.sparse_from_triples, shape, table[:, :2], values)

    def _read_permutation(self) -> Any:
        count, by_column = self._count("size"), self._keyword("orient")[1] == "c"
        return self.expand(_expand.expand_permutation, self._numbers(_WHOLE, count) - 1, by_column)

    def _read_handle(self) -> FunctionHandle:
        is_scoped = False
        while (line := self._line()).startswith(COMMENT_MARKS):
            is_scoped |= line.endswith(b"subtype: scopedfunction")
        is_anonymous = line == b"@<anonymous>"
        text = decode(self._line() if is_anonymous else line)
        if not text:
            raise FileError("the file is truncated: it ends inside a function handle")
        if is_scoped:
            self.cell_reader(self._shape()[0], "exact")()  # the functions around it
        captures = is_anonymous and self._next_keyword() == b"length"
        return FunctionHandle(text, self.read_fields(self._count("length")) if captures else {})

    def _next_keyword(self) -> bytes | None:
        start = self.source.file.tell()
        while _is_remark(line := self._line()):
            pass
        self.source.file.seek(start)
        return _keyword_of(line)


def _keyword_of(line: bytes) -> bytes | None:
    match = _KEYWORD.match(line)
    return match[1] if match else None


def _is_remark(line: bytes) -> bool:
    return line.startswith(COMMENT_MARKS) and _keyword_of(line) not in (b"name", b"length")


def _ends_in_number(text: bytes) -> bool:
    last_line = text.rpartition(b"\n")[2]
    return bool(last_line.strip()) and not _COMMENT.search(last_line)


def _cut_short() -> FileError:
    return FileError("the file is truncated: its last line has no line end")
