"""The walk through nested values, which Octave's text and binary formats and MAT v5 share.

A value is a header and then its data. A file repeats a few headers byte for byte, so each is parsed
once, into a `Known` that makes the value in the form that is wanted. After that a small value costs
one look-up and one copy.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from itertools import repeat
from operator import attrgetter, getitem
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from octcompat.io._simplify import as_trained, simple_cell, simplify, simplify_element
from octcompat.io._source import Request, Source, shortage, too_deep
from octcompat.io._values import MAX_DEPTH, UTF8, Array, Shape, cell

SMALL_BYTES = 2**13
_LONGEST_HEADER = 2**12
_MOST_HEADER_SIZES = 12
_BEFORE_RUN = 32  # elements that are read one by one, before a run is looked for
_SHORTEST_RUN = 128
_RUN_BYTES = 2**18
_MOST_RUN_KINDS = 256
_RUN_ITEM_BYTES = 2**9  # larger values gain nothing from a search for their headers

# An "element" is simplified as in a cell. A "column" is an exact cell of simplified elements, which
# is how a struct array's field is wanted.
Form: TypeAlias = Literal["exact", "simple", "element", "column"]
Make: TypeAlias = Callable[[], Any]
Parse: TypeAlias = Callable[[Form], tuple[str, "Body"]]  # reads a header, and any name in it

_FINISH = {"simple": simplify, "element": simplify_element}
_INSIDE_CELL: dict[Form, Form] = {"exact": "exact", "column": "simple"}


class Text(NamedTuple):
    """A short string, in UTF-8 unless it has a function to decode it."""

    size: int  # in bytes
    padding: int = 0
    decode: Callable[[bytes | memoryview], str] | None = None


class Matrix(NamedTuple):
    """A small numeric array."""

    size: int
    padding: int
    shape: Shape
    stored: np.dtype[Any]
    dtype: np.dtype[Any]


class Nested(NamedTuple):
    """A cell or a struct, whose parts are read in the form that its own calls for."""

    reader: Callable[[Form], Make]


# What a header says of the data. Anything else is a function that reads an exact value.
Body: TypeAlias = Text | Matrix | Nested | Make


class Known:
    """A parsed header. Once `buffer` holds the `size` bytes that follow, `make` gives the value."""

    __slots__ = ("buffer", "bulk", "following", "header", "make", "name", "size", "step")

    def __init__(self, make: Make = object, size: int = 0, padding: int = 0) -> None:
        self.make, self.size, self.buffer = make, size, bytearray(size + padding)
        self.header, self.name = b"", ""
        self.step = 0  # from the start of its header to the end of its padding
        self.following = 0  # the length of the header that last came after this one
        self.bulk: Callable[[Array], Iterable[Any]] | None = None  # makes many, from void items


class Headers:
    """Those that were met in one kind of place, such as among the elements of cells."""

    def __init__(self, parse: Parse, form: Form) -> None:
        self.parse, self.form = parse, form
        self.known: dict[bytes, Known] = {}
        self.sizes: dict[bytes, list[int]] = {}  # of those with the same first `shortest` bytes
        self.shortest = 64

    def add(self, known: Known) -> None:
        self.known[known.header], fresh = known, [known.header]
        if len(known.header) < self.shortest:
            self.shortest, self.sizes, fresh = len(known.header), {}, [*self.known]
        for header in fresh:
            if len(header) not in (sizes := self.sizes.get(start := header[: self.shortest], [])):
                self.sizes[start] = [len(header), *sizes[:_MOST_HEADER_SIZES]]


def prepare(body: Body, form: Form) -> Known:
    if isinstance(body, Nested):
        return Known(body.reader(form))
    if callable(body):
        return Known(lambda: _FINISH[form](body())) if form in _FINISH else Known(body)
    buffer = (known := Known(object, body.size, body.padding)).buffer
    if isinstance(body, Text):
        data, decode = memoryview(buffer)[: body.size], body.decode
        utf8 = partial(str, data) if body.padding else buffer.decode  # which is quicker
        known.make = partial(decode, data) if decode else partial(utf8, *UTF8)
        known.bulk = partial(_strings, decode)
        return known
    shape, dtype = body.shape, body.dtype
    if form == "simple" and len(shape) == 2 and 1 in shape:
        shape = () if shape == (1, 1) else (shape[0] * shape[1],)
    view = np.ndarray(shape, body.stored, buffer, 0, None, "F")
    if not shape and dtype.char in "?d" and body.stored.kind in "iu":
        known.make = lambda: dtype.type(view.item())
    elif dtype != body.stored:
        known.make = partial(view.astype, dtype) if view.ndim else lambda: view.astype(dtype)[()]
    elif view.ndim:
        known.make = view.__copy__
    else:
        known.make = partial(getitem, view, ())
    if max(body.shape) <= SMALL_BYTES:  # a stack of vast empty matrices might be too large
        known.bulk = partial(_matrices, view, dtype)
    return known


def _strings(decode: Callable[[bytes], str] | None, items: Array) -> Iterable[str]:
    data = items.tolist()
    return map(decode, data) if decode else map(bytes.decode, data, *map(repeat, UTF8))


def _matrices(view: Array, dtype: np.dtype[Any], items: Array) -> Array:
    shape, strides = (len(items), *view.shape), (items.itemsize, *view.strides)
    return np.ndarray(shape, view.dtype, items, 0, strides).astype(dtype, copy=False)


class Walker(ABC):
    """A subclass knows how its format spells a header."""

    def __init__(self, source: Source, request: Request) -> None:
        self.source = source
        self.request = request
        self.read, self.fill = source.file.read, source.file.readinto
        self._places: dict[tuple[object, Form], Headers] = {}

    @abstractmethod
    def read_element_header(self, form: Form) -> tuple[str, Body]:
        """Read up to the data of a cell's next element. The result may serve many times."""

    @abstractmethod
    def check_count(self, count: int) -> None:
        """Refuse more elements than the rest of the file can hold."""

    def forget(self) -> None:
        """The headers refer back to this reader, and would keep its data until a collection."""
        for headers in self._places.values():
            headers.known.clear()
        self._places.clear()

    def place(self, parse: Parse, form: Form) -> tuple[Headers, Known]:
        """The headers that `parse` reads, and a stand-in for what comes before the first."""
        if (headers := self._places.get((parse, form))) is None:
            headers = self._places[parse, form] = Headers(parse, form)
        return headers, Known()

    def value(self, known: Known) -> Any:
        if (found := self.fill(known.buffer)) < known.size:
            raise shortage(known.size, found)
        return known.make()

    def look_up(self, headers: Headers, last: Known, guess: bytes) -> Known:
        """The header that comes after `last`, when the bytes just read prove not to be one."""
        file = self.source.file
        if len(guess) < headers.shortest:
            guess += file.read(headers.shortest - len(guess))
        for size in headers.sizes.get(guess[: headers.shortest], ()):
            if size > len(guess):
                guess += file.read(size - len(guess))
            if known := headers.known.get(guess[:size]):
                last.following = size = len(known.header)
                if size < len(guess):
                    file.seek(size - len(guess), 1)
                return known
        start = file.seek(-len(guess), 1)
        name, body = headers.parse(headers.form)
        known = prepare(body, headers.form)
        known.name = name
        if (size := file.seek(0, 1) - start) <= _LONGEST_HEADER:
            file.seek(start)
            known.header, known.following, last.following = file.read(size), size, size
            known.step = size + len(known.buffer)
            headers.add(known)
        return known

    def elements_reader(self, count: int, form: Form) -> Callable[[], list[Any]]:
        headers, start = self.place(self.read_element_header, form)
        find, look_up, request = headers.known.get, self.look_up, self.request

        def read_elements() -> list[Any]:
            if count > _BEFORE_RUN or not start.following:
                self.check_count(count)
            request.enter()
            read, fill, last, missing, stretch = self.read, self.fill, start, count, _BEFORE_RUN
            elements: list[Any] = []
            while missing:
                for _ in range(missing if missing < stretch else stretch):
                    last = find(guess := read(last.following)) or look_up(headers, last, guess)
                    if (found := fill(last.buffer)) < last.size:
                        raise shortage(last.size, found)
                    make = last.make  # quicker than calling it as a method
                    elements.append(make())
                if (missing := count - len(elements)) >= _SHORTEST_RUN and last.bulk:
                    elements += (run := self._runs(headers, last, missing))
                    missing -= len(run)
                    stretch = _BEFORE_RUN if len(run) > 4 * _SHORTEST_RUN else 4 * stretch
            request.leave()
            return elements

        return read_elements

    def fields_reader(
        self, names: Iterable[str], count: int, parse: Parse, form: Form
    ) -> Callable[[], SimpleNamespace]:
        """Each field takes the next of `names` or, if that is empty, the name in its header."""
        headers, start = self.place(parse, form)
        find, look_up, request = headers.known.get, self.look_up, self.request

        def read_fields() -> SimpleNamespace:
            if not start.following:
                self.check_count(count)
            if (depth := request.depth) >= MAX_DEPTH:  # `enter` and `leave` would add a tenth
                raise too_deep()
            request.depth = depth + 1
            read, fill, last = self.read, self.fill, start
            fields = (made := SimpleNamespace()).__dict__
            for name in names:
                last = find(guess := read(last.following)) or look_up(headers, last, guess)
                if (found := fill(last.buffer)) < last.size:
                    raise shortage(last.size, found)
                make = last.make
                fields[name or last.name] = make()
            request.depth = depth
            if "LayerWeights" in fields and form == "simple":
                as_trained(fields)
            return made

        return read_fields

    def cell_reader(self, shape: Shape, form: Form) -> Make:
        read = self.elements_reader(math.prod(shape), _INSIDE_CELL.get(form, "element"))
        finish = cell if form in _INSIDE_CELL else simple_cell
        return lambda: finish(read(), shape)

    def _runs(self, headers: Headers, last: Known, most: int) -> list[Any]:
        """Read on, in ever larger blocks, while strings and matrices have known headers."""
        if len(headers.known) > _MOST_RUN_KINDS:
            return []
        file, header = self.source.file, last.header
        kinds = [k for k in headers.known.values() if k.bulk and k.step <= _RUN_ITEM_BYTES]
        found: list[Any] = []
        while header and (missing := most - len(found)) >= _SHORTEST_RUN:
            may_end = len(kinds) < len(headers.known)  # then start small, or much may be wasted
            wanted = _BEFORE_RUN + 8 * len(kinds) + 32 * len(found) if may_end else missing
            data = file.read(min(2 * min(wanted, missing) * last.step, _RUN_BYTES))
            starts = last.step * np.arange(min(missing, len(data) // last.step))
            if len(starts) and _items(data, starts, len(header)).tobytes() == header * len(starts):
                values, end = list(_bulk(last, data, starts)), last.step * len(starts)
            else:
                values, end = _run(data, kinds, header[:4], missing) if last in kinds else ([], 0)
            file.seek(end - len(data), 1)
            found += values
            if not values or len(data) - end > last.step + _RUN_ITEM_BYTES:  # not the block's end
                break
        return found


def _run(data: bytes, kinds: list[Known], mark: bytes, most: int) -> tuple[list[Any], int]:
    """The values of these kinds that `data` starts with, and where they end."""
    kinds = sorted(kinds, key=attrgetter("header"))
    width = 1 + max(len(kind.header) for kind in kinds)
    steps = np.array([kind.step for kind in kinds])
    size, data = len(data), data + bytes(width)
    # A header may lie wherever `mark` does. No header begins another, so a search of the ranges of
    # bytes that each begins tells which it is.
    starts = np.flatnonzero(np.frombuffer(data, np.uint8, size) == mark[0])
    starts = starts[_items(data, starts, 4).view("u4") == np.frombuffer(mark, "u4")][: size // 8]
    ranges = np.array([k.header.ljust(width, fill) for k in kinds for fill in (b"\0", b"\xff")])
    (heads := _items(data, starts, width)).view(np.uint8)[width - 1 :: width] = 1  # inside a range
    places = ranges.searchsorted(heads.view(ranges.dtype))
    starts, numbers = starts[places & 1 == 1][:most], places[places & 1 == 1][:most] >> 1
    # Only those count that begin where the one before them ends: others may be mere data.
    ends = np.concatenate([[0], starts + steps[numbers]])
    count = np.append((starts == ends[:-1]) & (ends[1:] <= size), False).argmin()
    starts, numbers = starts[:count], numbers[:count]
    present = np.flatnonzero(np.bincount(numbers)).tolist()
    if count < _BEFORE_RUN + 8 * len(present):
        return [], 0
    values = np.empty(count, object)
    for number in present:
        at = np.flatnonzero(numbers == number)
        values[at] = np.fromiter(_bulk(kinds[number], data, starts[at]), object, len(at))
    return values.tolist(), int(ends[count])


def _bulk(kind: Known, data: bytes, starts: Array) -> Iterable[Any]:
    assert kind.bulk
    return kind.bulk(_items(data, starts + len(kind.header), kind.size))


def _items(data: bytes, starts: Array, size: int) -> Array:
    """A copy of the `size` bytes at each of `starts`."""
    return np.ndarray(len(data) - size + 1, f"V{size}", data, 0, 1)[starts]
