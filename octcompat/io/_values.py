"""Exact values: Octave's classes as the readers make them and the writers take them."""

import functools
import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, NoReturn, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.errors import OctaveError

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

UTF8 = "utf-8", "surrogateescape"  # any bytes come back as they were
MAX_DEPTH = 100
MAX_DIMENSIONS = 32
CHAR = np.dtype("S1")
# The field that names the class of a struct which `save` wrote for an object.
CLASS_FIELD = "octcompat_class"
# The parts of a Learner app's session only hold data, so their properties are attributes.
_LEARNER_SESSION = "mlearnapp."
_READING_PROPERTIES = threading.RLock()


class FileError(Exception):
    """Why a value cannot be read or written. `load` and `save` add the file and the variable."""


class FunctionHandle(str):
    """The text of an Octave function handle, such as `'@(x) a * x'`. It is never evaluated.

    Attributes
    ----------
    captured : dict
        The variables that an anonymous function holds, in Octave's shapes.
    """

    captured: dict[str, Any]

    def __new__(cls, text: str, captured: Mapping[str, Any] | None = None) -> Self:
        handle = super().__new__(cls, text if text.startswith("@") else f"@{text}")
        handle.captured = dict(captured or {})
        return handle

    @property
    def is_anonymous(self) -> bool:
        """Whether this is an expression, as opposed to the name of a function."""
        return self[1:].lstrip().startswith("(")


class Cell(list[Any]):
    """A cell of one row. It is a list that stays a cell even when it holds only numbers."""


class StructArray(list[Any]):
    """An Octave struct array: a list of `SimpleNamespace`, in the order `s(1)`, `s(2)`, ...

    A plain list of structs stands for a cell instead.

    Parameters
    ----------
    elements : iterable of SimpleNamespace or dict
        The structs, column by column. All have the same fields.
    shape : tuple of int, optional
        Octave's size. The default is one row, which also applies once the length has changed.
    fields : sequence of str, optional
        The field names of an array that has no elements.
    """

    def __init__(
        self, elements: Iterable[Any] = (), shape: Shape = (), fields: Sequence[str] = ()
    ) -> None:
        super().__init__(elements)
        if shape and math.prod(shape) != len(self):
            raise ValueError(f"StructArray: {len(self)} elements do not fill the shape {shape}.")
        self._shape = tuple(shape)
        self._fields = tuple(fields)

    @property
    def shape(self) -> Shape:
        """Octave's size."""
        fits = len(self._shape) > 1 and math.prod(self._shape) == len(self)
        return self._shape if fits else (1, len(self))

    @property
    def fields(self) -> tuple[str, ...]:
        """The field names, in order."""
        if not self:
            return self._fields
        return tuple(self[0] if isinstance(self[0], Mapping) else vars(self[0]))


class Map(dict[Any, Any]):
    """A `containers.Map`: a dict that `save` keeps as one, where any other becomes a struct."""


class _UnusableObject(OctaveError, AttributeError):
    """An AttributeError too, so that `hasattr` and debuggers can pass a placeholder by."""


class MatlabObject:
    """What `load` gives for an object that it cannot convert. Using it raises `OctaveError`.

    Attributes
    ----------
    class_name : str
        MATLAB's or Octave's name for the class.
    reason : str
        Why it was not converted.
    """

    def __init__(
        self,
        class_name: str,
        saved: dict[str, Any] | Callable[[], dict[str, Any]],
        present: Callable[[SimpleNamespace], SimpleNamespace] | None = None,
    ) -> None:
        self.class_name = class_name
        self.reason = "octcompat has no such class"
        self._saved = saved
        self._present = present

    @functools.cached_property
    def properties(self) -> SimpleNamespace:
        """The data that was saved for it, which need not be its public properties."""
        try:
            saved = struct(saved_properties(self))
        except FileError as error:
            raise OctaveError(f"load: cannot read this {self.class_name}: {error}.") from None
        return self._present(saved) if self._present else saved

    def __reduce__(self) -> tuple[object, ...]:
        self.properties  # noqa: B018
        return MatlabObject, (self.class_name, {}), vars(self)

    def __repr__(self) -> str:
        return f"<MatlabObject of class {self.class_name!r}: {self.reason}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self.class_name.startswith(_LEARNER_SESSION) and name != "properties":
            return getattr(self.properties, name)
        self._refuse()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise _UnusableObject(
            f"load: this object of class {self.class_name!r} cannot be used: {self.reason}. "
            "Whatever data could be read is in its `properties`."
        )

    __call__ = __getitem__ = __array__ = __float__ = __neg__ = __matmul__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __lt__ = __gt__ = __le__ = __ge__ = _refuse
    _trained = _refuse  # what `predict`, `loss` and the figures ask of a model
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _refuse


def saved_properties(saved: MatlabObject) -> dict[str, Any]:
    """An object's properties as exact values. They are read when first needed."""
    with _READING_PROPERTIES:
        if callable(read := saved._saved):
            saved._saved = {}  # for whatever among them leads back here
            try:
                read = read()
            finally:
                saved._saved = read
        return read


def encode(text: str) -> bytes:
    return text.encode(*UTF8)


def decode(data: bytes) -> str:
    return data.decode(*UTF8)


def as_latin1(strings: list[str]) -> list[str]:
    """With a character for each byte of their UTF-8, which spares encoding each ASCII string."""
    is_ascii = "".join(strings).isascii()
    return strings if is_ascii else [encode(string).decode("latin-1") for string in strings]


def cell(elements: Sequence[Any], shape: Shape | None = None) -> Array:
    """A cell of `shape` (by default one row), filled column by column."""
    flat = np.fromiter(elements, dtype=object, count=len(elements))
    return flat.reshape((1, -1) if shape is None else shape, order="F")


def elements_of(array: Array) -> list[Any]:
    """The elements, column by column."""
    elements: list[Any] = array.ravel(order="F").tolist()
    return elements


def are_all_text(elements: Sequence[Any]) -> bool:
    return set(map(type, elements)) == {str}


def common_layout(elements: Sequence[Any]) -> tuple[np.dtype[Any], Shape] | None:
    """The dtype and shape that all elements share, if they are numeric matrices with content."""
    if set(map(type, elements)) != {np.ndarray}:
        return None
    first = elements[0]
    if first.ndim != 2 or first.size == 0 or not is_octave_number(first.dtype):
        return None
    is_shared = all(len(set(map(attrgetter(key), elements))) == 1 for key in ("shape", "dtype"))
    return (first.dtype, first.shape) if is_shared else None


def is_octave_number(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biu" or dtype.char in "fdFD"


def char_matrix(rows: Iterable[str], columns: int = 0) -> Array:
    """A char matrix, padded with blanks to its longest row or to `columns` bytes."""
    texts = as_latin1(list(rows))
    columns = max(columns, max(map(len, texts), default=0))
    data = bytearray(f"%-{columns}s" * len(texts) % tuple(texts), "latin-1")
    return np.frombuffer(data, CHAR).reshape(len(texts), columns)


def char_rows(chars: Array) -> list[str]:
    """The rows of a char matrix without their trailing blanks, as `cellstr` gives them."""
    data, columns = chars.tobytes(), chars.shape[1]
    return [decode(data[k * columns : (k + 1) * columns].rstrip(b" ")) for k in range(len(chars))]


def char_value(chars: Array) -> Array | str:
    """The exact value of an array of bytes: a `str` where that says everything."""
    if chars.shape == (0, 0) or (chars.ndim == 2 and len(chars) == 1 and chars.size):
        return decode(chars.tobytes())
    return chars.view(CHAR)


def char_array(value: Array | str) -> Array:
    """The inverse of `char_value`."""
    if not isinstance(value, str):
        return value
    return np.frombuffer(encode(value), CHAR).reshape((1, -1) if value else (0, 0))


def struct(fields: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> SimpleNamespace:
    """A 1x1 struct. Octave allows field names that are not identifiers."""
    return SimpleNamespace(**dict(fields))


def field_cells(structs: StructArray) -> dict[str, Array]:
    """A struct array as files hold it: one cell for each field."""
    return {
        name: cell([element.__dict__[name] for element in structs], structs.shape)
        for name in structs.fields
    }
