"""Octave's values as `core` takes and returns them, and the arrays that it works on.

Outside, a row is 1-D and 1 x 1 is a scalar. Inside, every value is an array with Octave's size,
whose dtype tells its class, so that indexing and rearranging are written once for all classes.
"""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import require_memory
from octcompat._octave.values import as_real_array, is_pandas
from octcompat.io import StructArray
from octcompat.io._values import Cell as Cell
from octcompat.io._values import char_array, char_matrix, char_rows, decode, elements_of, struct

# Any Octave value. Its class and size are known only at run time, as in Octave.
Value: TypeAlias = Any
Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Class: TypeAlias = np.dtype[Any]

DOUBLE: Class = np.dtype(np.float64)
SINGLE: Class = np.dtype(np.float32)
LOGICAL: Class = np.dtype(bool)
CHAR: Class = np.dtype("S1")
CELL: Class = np.dtype(object)
# NumPy's ordinary integers stand for doubles, so Octave's own int64 carries a mark.
INT64: Class = np.dtype(np.int64, metadata={"class": "int64"})
_OPAQUE: Class = np.dtype(object, metadata={"class": "object"})  # a handle, a model, a partition

_SMALLER_INTEGERS = ("int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64")
CLASSES: dict[str, Class] = {
    **{"double": DOUBLE, "single": SINGLE, "logical": LOGICAL, "char": CHAR, "int64": INT64},
    **{name: np.dtype(name) for name in _SMALLER_INTEGERS},
}
_NAMES = {dtype.char: name for name, dtype in CLASSES.items()} | {"D": "double", "F": "single"}
_NUMBERS = (int, float, complex, np.number, np.bool_)
_MOST_DIMENSIONS = 32  # half of NumPy's, since `repmat` works in twice as many
REAL_SCALARS = frozenset((float, int, np.float64, np.int64))


@dataclass(eq=False)
class MapObject:
    """What `containers.Map` makes."""

    items: dict[Value, Value]
    KeyType: str
    ValueType: str

    def __copy__(self) -> "MapObject":
        return self  # as in Octave, every variable that is given a map has the same one


class _EmptyRow(str):
    """Text of size 1 x 0, which Octave tells from the 0 x 0 `''`."""


EMPTY_ROW = _EmptyRow()


class String(str):
    """What `string` makes. An array of them is a cell."""


def array(x: Value) -> Array:
    """The array behind a value. It may share memory with `x`: never write to it."""
    if type(x) is not np.ndarray:
        return np.array(x, DOUBLE, ndmin=2) if type(x) in REAL_SCALARS else _from_python(x)
    if x.dtype is not DOUBLE and x.dtype is not LOGICAL:
        x = _with_octaves_class(x)
    a: Array = x
    if a.ndim == 2:
        return a
    return a.reshape(1, -1) if a.ndim < 2 else a.reshape(trimmed(a.shape))


def value(a: Array) -> Value:
    """An array in the form that users get."""
    if a.ndim != 2:
        a = a.reshape(trimmed(a.shape) if a.ndim > 2 else (1, a.size))
    dtype, is_row = a.dtype, len(a) == 1 and a.ndim == 2
    if dtype is DOUBLE or dtype.kind in "biuf" or (dtype.kind == "c" and a.imag.any()):
        if a.size != 1:
            return a[0] if is_row else a
        return a.reshape(()) if dtype.metadata else a[0, 0]
    if dtype.kind == "c":
        return value(a.real.copy())
    if dtype.kind == "S":
        if is_row:
            return decode(a.tobytes()) or EMPTY_ROW
        return "" if a.shape == (0, 0) else a
    if not dtype.metadata:
        if a.size == 1 and type(a.item()) is String:
            return a.item()
        return Cell(a.flat) if (is_row and a.size) or a.shape == (0, 0) else a
    if "categories" in dtype.metadata:  # pandas has only the column
        is_column = a.shape[1:] == (1,)
        return (
            sys.modules["pandas"].Categorical(a[:, 0], dtype=categories_of(a)) if is_column else a
        )
    if a.size == 1:
        return a.item()
    if not is_struct(a):
        raise OctaveError("an array cannot hold function handles or objects. Use a cell.")
    return StructArray(elements(a), a.shape, field_names(a))


def canonical(x: Value) -> Value:
    """Any value in the form that users get, without copying it."""
    if x is None:
        return np.empty((0, 0))
    is_settled = type(x) in (str, np.float64, Cell, SimpleNamespace, StructArray, String)
    is_kept = is_settled or callable(x) or is_pandas(x, "DataFrame", "Categorical")
    return x if is_kept else value(array(x))


def trimmed(shape: Sequence[int]) -> Shape:
    """A size without the trailing ones that Octave drops."""
    count = len(shape)
    while count > 2 and shape[count - 1] == 1:
        count -= 1
    return tuple(shape[:count])


def folded(shape: Sequence[int], count: int) -> Shape:
    """A size as `count` subscripts see it: the last one runs through all further dimensions."""
    if count >= len(shape):
        return (*shape, *(1,) * (count - len(shape)))
    return (*shape[: count - 1], math.prod(shape[count - 1 :]))


def padded(a: Array, dimensions: int) -> Array:
    if a.ndim >= dimensions:
        return a
    check_dimensions(dimensions)
    return a.reshape(a.shape + (1,) * (dimensions - a.ndim))


def _with_octaves_class(a: Array) -> Array:
    dtype = a.dtype
    if dtype.metadata and "char_columns" in dtype.metadata:  # `load`'s form of a char matrix
        return char_matrix(a.tolist(), dtype.metadata["char_columns"])
    if dtype in (DOUBLE, LOGICAL):  # as from a pickle: equal to ours, but not the same object
        return a.view(DOUBLE if dtype == DOUBLE else LOGICAL)
    if dtype.kind in "UT":
        return a.astype(object)
    if (dtype == INT64 and not dtype.metadata) or dtype.char in "eg":
        return a.astype(DOUBLE)
    if dtype.kind not in "biufcO" and dtype != CHAR:
        raise OctaveError(f"Octave has no class for an array of {dtype}.")
    return a if dtype.isnative else array(a.astype(dtype.newbyteorder()))


def _from_python(x: Value) -> Array:
    if isinstance(x, str):
        return np.empty((1, 0), CHAR) if type(x) is _EmptyRow else char_array(x)
    if isinstance(x, _NUMBERS):
        return array(np.array(x))
    if x is None:
        return np.empty((0, 0))
    if isinstance(x, SimpleNamespace | Mapping):
        return structs([x], (1, 1), list(fields_of(x)))
    if isinstance(x, StructArray):
        return structs(x, x.shape, x.fields)
    if isinstance(x, range):
        return np.arange(x.start, x.stop, x.step, dtype=np.float64).reshape(1, -1)
    if isinstance(x, list | tuple):
        if type(x) is not Cell and not x:
            return np.empty((0, 0))
        if type(x) is not Cell and _holds_numbers(x):
            a = np.array(x)
            # NumPy holds a Python int from 2^63 on as an object, or as unsigned.
            is_huge = a.dtype == np.uint64 and type(np.array(x, CELL).flat[0]) is int
            return array(a.astype(DOUBLE) if is_huge or a.dtype == CELL else a)
        return cells(x, (1, len(x)) if x else (0, 0))
    if object_class(x) == "categorical":
        marked = np.dtype(object, metadata={"categories": x.dtype})
        return cells(x.tolist(), (len(x), 1), marked)
    if hasattr(x, "toarray") or hasattr(x, "__array__"):
        is_plain = hasattr(x, "dtype") and not hasattr(x, "toarray") and not hasattr(x, "filled")
        numbers = None if is_plain else as_real_array(x, logical=True)
        found = np.asarray(x) if numbers is None else numbers
        return array(found.reshape(-1, 1) if is_pandas(x, "Series", "Categorical") else found)
    return cells([x], (1, 1), _OPAQUE)


def _holds_numbers(items: Sequence[Value]) -> bool:
    """Whether a list reads as a row of numbers, or as equal rows of them."""
    if items and type(items[0]) in (list, tuple):
        width = len(items[0])
        return all(
            type(row) in (list, tuple) and len(row) == width and _holds_numbers(row)
            for row in items
        )
    return bool(items) and all(isinstance(item, _NUMBERS) for item in items)


def cells(items: Sequence[Value], shape: Shape, dtype: Class = CELL) -> Array:
    """A cell, filled column by column."""
    flat = np.empty(len(items), dtype)
    flat[:] = np.fromiter(items, object, len(items))
    return flat.reshape(shape, order="F")


def as_cell(x: Value) -> Array:
    """`array`, for a place that needs a cell: there an empty list is one."""
    return array(Cell() if type(x) is list and not x else x)


def structs(items: Sequence[Value], shape: Shape, names: Iterable[str]) -> Array:
    items = [item if type(item) is SimpleNamespace else struct(fields_of(item)) for item in items]
    return cells(items, shape, np.dtype(object, metadata={"fields": tuple(names)}))


elements = elements_of


def fields_of(x: Value) -> Mapping[str, Value]:
    return x if isinstance(x, Mapping) else vars(x)


def field_names(a: Array) -> tuple[str, ...]:
    return tuple(a.dtype.metadata.get("fields", ())) if a.dtype.metadata else ()


def is_cell(a: Array) -> bool:
    return a.dtype.kind == "O" and not a.dtype.metadata


def is_struct(a: Array) -> bool:
    return "fields" in (a.dtype.metadata or ())


def is_cellstr(a: Array) -> bool:
    return is_cell(a) and all(isinstance(x, str) or array(x).dtype == CHAR for x in a.flat)


def is_vector(a: Array) -> bool:
    return a.ndim == 2 and 1 in a.shape


def class_name(a: Array) -> str:
    if a.dtype.kind != "O":
        return a.dtype.name if a.dtype.kind in "iu" else _NAMES[a.dtype.char]
    if is_cell(a) or is_struct(a):
        return "cell" if is_cell(a) else "struct"
    if object_class(a):
        return "categorical"
    return "function_handle" if callable(a.flat[0]) else type(a.flat[0]).__name__


def object_class(x: Value) -> str:
    """`"table"`, `"categorical"`, `"string"` or `"map"`, which have methods. Else `""`."""
    if (kind := type(x)) is np.ndarray:
        if x.dtype.kind != "O":
            return ""
        if x.dtype.metadata:
            return "categorical" if "categories" in x.dtype.metadata else ""
        kind = type(x.flat[0]) if x.size else kind
    elif kind is Cell and x:
        return "string" if type(x[0]) is String else ""
    elif kind is MapObject:
        return "map"
    elif hasattr(kind, "isna"):  # one of pandas'
        return "table" if x.ndim == 2 else "categorical" if x.dtype.name == "category" else ""
    return "string" if kind is String else ""


def categories_of(x: Value) -> Value:
    """The pandas dtype of a categorical."""
    return (x.dtype.metadata or {})["categories"] if type(x) is np.ndarray else x.dtype


def category_names(x: Value) -> list[str]:
    found = categories_of(x).categories.tolist()
    return [
        f"{x:.15g}" if type(x) is float else str(x).lower() if type(x) is bool else str(x)
        for x in found
    ]


def codes(x: Value) -> Array:
    """The number of each element's category, or NaN."""
    import pandas as pd

    a = array(x)
    places: Array = categories_of(a).categories.get_indexer(pd.Index(a.ravel().tolist()))
    return np.where(places < 0, np.nan, places + 1.0).reshape(a.shape)


def category_texts(x: Value, undefined: str = "<undefined>") -> Value:
    return np.array([undefined, *category_names(x)], CELL)[np.nan_to_num(codes(x)).astype(int)]


def variable(column: Value) -> Value:
    """A copy of a table's column. Missing text is empty."""
    if len(column) and type(column.iloc[0]) is tuple:
        return value(np.array(column.tolist()))
    is_text = column.dtype.kind == "O" and object_class(column) != "categorical"
    if is_text and all(isinstance(x, str) for x in column.dropna().tolist()):
        column = column.astype(object).where(column.notna(), "")
    return value(array(column).copy())


def variables(table: Value) -> dict[str, Value]:
    return {str(name): variable(column) for name, column in table.items()}


def row_names(table: Value) -> list[str]:
    return list(map(str, table.index)) if table.index.dtype.kind == "O" else []


def type_name(a: Array) -> str:
    """What Octave's messages call a value, such as 'bool matrix'."""
    name, form = class_name(a), "scalar" if a.size == 1 else "matrix"
    if a.dtype.kind in "fc":
        return "float " * (name == "single") + "complex " * (a.dtype.kind == "c") + form
    if a.dtype.kind in "iu":
        return f"{name} {form}"
    if a.size == 1 and name in ("logical", "struct"):
        return "bool" if name == "logical" else "scalar struct"
    return {"logical": "bool matrix", "char": "string"}.get(name, name.replace("_", " "))


def size_text(shape: Shape) -> str:
    return "x".join(map(str, shape))


def numbers(caller: str, x: Value) -> Array:
    """The array behind a value, with logicals and text as doubles."""
    a = array(x)
    if a.dtype is DOUBLE or a.dtype.kind in "fciu":
        return a
    if a.dtype.kind == "O":
        raise OctaveError(f"{caller}: wrong type argument '{type_name(a)}'")
    return cast(a, DOUBLE)


def floats(caller: str, x: Value) -> Array:
    """Like `numbers`, with integers as doubles too."""
    a = numbers(caller, x)
    return a.astype(DOUBLE) if a.dtype.kind in "iu" else a


def reals(caller: str, x: Value) -> Array:
    if (a := floats(caller, x)).dtype.kind == "c":
        raise OctaveError(f"{caller}: not defined for {type_name(a)}")
    return a


def number(caller: str, x: Value) -> float:
    if type(x) in REAL_SCALARS:
        return float(x)
    a = numbers(caller, x)
    if a.size != 1 or a.dtype.kind == "c":
        raise OctaveError(f"{caller}: expected a real scalar, not a {size_text(a.shape)} array")
    return float(a.item())


def whole(caller: str, x: Value) -> int:
    if type(x) is int:
        return x
    if not (found := number(caller, x)).is_integer():
        raise OctaveError(f"conversion of {found:g} to octave_idx_type value failed, in {caller}")
    return int(found)


def wholes(caller: str, x: Value) -> list[int]:
    return [x] if type(x) is int else [whole(caller, n) for n in elements(numbers(caller, x))]


def text(caller: str, x: Value) -> str:
    if isinstance(x, str):
        return x
    if (a := array(x)).dtype != CHAR or (a.size and a.shape != (1, a.size)):
        raise OctaveError(
            f"{caller}: argument must be one row of text, not a {size_text(a.shape)} "
            f"{class_name(a)}"
        )
    return decode(a.tobytes())


def texts(caller: str, x: Value) -> Array:
    """A cell of str for a cellstr, or for the rows of a char matrix."""
    if isinstance(x, str):
        return cells([x], (1, 1))
    if (a := array(x)).dtype == CHAR:
        rows = char_rows(a) or [""]
        return cells(rows, (len(rows), 1))
    if not is_cellstr(a):
        raise OctaveError(f"{caller}: argument must be a string or cell array of strings")
    return cells([text(caller, item) for item in elements(a)], a.shape)


def read_size(caller: str, sizes: Sequence[Value]) -> Shape:
    """The size that `zeros (n)`, `zeros (m, n, ...)` or `zeros ([m, n, ...])` asks for."""
    if len(sizes) == 1:
        found = wholes(caller, sizes[0]) or [0]
    else:
        if any(type(n) not in REAL_SCALARS and array(n).size > 1 for n in sizes):
            raise OctaveError(f"{caller}: dimensions must be scalars.")
        found = [n if type(n) is int else whole(caller, n) if array(n).size else 0 for n in sizes]
    if len(found) != 2:
        found = list(trimmed(found if len(found) > 2 else 2 * (found or [1])))
    shape = tuple(found) if min(found) >= 0 else tuple(max(n, 0) for n in found)
    check_room(caller, shape)
    return shape


def check_dimensions(count: int) -> None:
    if count > _MOST_DIMENSIONS:
        raise OctaveError(f"an array has at most {_MOST_DIMENSIONS} dimensions here, not {count}.")


def check_room(caller: str, shape: Shape) -> None:
    check_dimensions(len(shape))
    # NumPy refuses an enormous side even if another is 0.
    if (count := math.prod(shape) or max(shape) >> 20) > 2**24:
        require_memory(caller, f"a {size_text(shape)} array", 8 * count)


def rounded(a: Array) -> Array:
    """To the nearest whole number, with halves away from zero."""
    result: Array = np.copysign(np.nextafter(a.dtype.type(0.5), a.dtype.type(0)), a)
    result += a
    return np.trunc(result, out=result)


def cast(a: Array, dtype: Class) -> Array:
    """Convert as Octave does: integers round and saturate, and text is its codes."""
    if a.dtype == dtype:
        return a if a.dtype.metadata == dtype.metadata else a.view(dtype)
    if a.dtype.kind == "S":
        return cast(a.view(np.uint8), dtype)
    if dtype.kind == "S":
        if a.dtype.kind == "c" or not ((a >= 0) & (a <= 255)).all():
            raise OctaveError("range error for conversion to character value: codes are 0 to 255")
        return cast(a, CLASSES["uint8"]).view(CHAR)
    if dtype.kind == "b" and a.dtype.kind in "fc" and np.isnan(a).any():
        raise OctaveError("invalid conversion from NaN to logical")
    if a.dtype.kind == "c" and dtype.kind == "f":
        return a.astype(np.result_type(dtype, np.complex64))
    if dtype.kind not in "iu" or a.dtype.kind == "b":
        return a.astype(dtype)
    if a.dtype.kind == "c":
        raise OctaveError("octave_base_value::as_int (): wrong type argument 'complex matrix'")
    limits = np.iinfo(dtype)
    if a.dtype.kind == "f":
        a = rounded(a.astype(DOUBLE, copy=False))
        a[np.isnan(a)] = 0
        if dtype.itemsize == 8:  # its largest value is not a double
            inside = np.where(a < limits.max, np.maximum(a, limits.min), 0).astype(dtype)
            inside[a >= limits.max] = limits.max
            return inside
    clipped: Array = np.clip(a, limits.min, limits.max)
    return clipped.astype(dtype)


def common_class(arrays: Iterable[Array]) -> Class:
    """The class in which numbers, logicals and text are joined."""
    dtypes = [a.dtype for a in arrays]
    for kinds in ("S", "iu"):
        for dtype in dtypes:
            if dtype.kind in kinds:
                return dtype
    if dtypes and all(dtype.kind == "b" for dtype in dtypes):
        return LOGICAL
    precision = SINGLE if any(dtype.char in "fF" for dtype in dtypes) else DOUBLE
    is_complex = any(dtype.kind == "c" for dtype in dtypes)
    return np.result_type(precision, np.complex64) if is_complex else precision


def filled(shape: Shape, dtype: Class) -> Array:
    """What an array grows by: zeros, or empty matrices in a cell or in each field."""
    check_room("out of memory or dimension too large for Octave's index type", shape)
    if dtype.kind != "O":
        return np.zeros(shape, dtype, order="F")
    empty, count = np.empty((0, 0)), math.prod(shape)
    if not dtype.metadata:
        (made := np.empty(shape, CELL, "F")).fill(empty)
        return made
    names = dtype.metadata.get("fields", ())
    return cells([struct(dict.fromkeys(names, empty)) for _ in range(count)], shape, dtype)
