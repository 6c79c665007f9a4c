"""Python values to Octave's and back, by the conventions of the rest of the package."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from types import SimpleNamespace
from typing import Any, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from octcompat import io
from octcompat._octave.values import as_struct, is_pandas, is_table
from octcompat.core.categoricals import category_name
from octcompat.io._values import decode
from octcompat.parity.values import NUMBER_TYPES, TIME_KINDS, Value

Record = TypeVar("Record")
_CLASS_OF_DTYPE = {dtype: kind for kind, dtype in NUMBER_TYPES.items()}
_UNIT_OF_FORMAT = {"d": "D", "h": "h", "m": "m", "s": "s"}  # a duration's display format


class OctaveObject:
    """An object or function handle that stays in Octave.

    Its properties can be read as attributes, and it can be passed back to its session.
    """

    def __init__(self, value: Value) -> None:
        self._value = value
        vars(self).update({name: to_python(part) for name, part in (value.fields or {}).items()})

    def __repr__(self) -> str:
        return f"<Octave {self._value.kind}>"


def to_octave(value: Any) -> Value:
    """What Octave receives for a Python value.

    A 1-D array is a column, and a list of numbers is a row, as it reads in Octave. `int` and
    int64 are doubles. A sequence of str is a cellstr, any other list a cell, and None is `[]`.
    """
    if isinstance(value, Value):
        return value
    if isinstance(value, OctaveObject):
        return value._value
    if isinstance(value, str):
        value = io.char_matrix([value] if value else [])
    if isinstance(value, io.StructArray) and len(value) != 1:
        return Value("struct", value.shape, items=tuple(map(to_octave, value)))
    if (parts := as_struct(value[0] if isinstance(value, io.StructArray) else value)) is not None:
        return _with_fields("struct", (1, 1), parts)
    if is_table(value):
        return _with_fields("table", value.shape, {str(name): value[name] for name in value})
    if is_pandas(value, "Series", "Index", "Categorical"):
        return _from_pandas(value)
    if isinstance(value, list | tuple | range):
        return _from_sequence(list(value))
    if hasattr(value, "toarray"):
        value = value.toarray()
    array = np.empty((0, 0)) if value is None else np.asarray(value)
    if array.dtype == object and not isinstance(value, np.ndarray):
        raise TypeError(f"octcompat.parity: Octave has no counterpart of a {type(value).__name__}.")
    return _from_array(array.reshape(-1, 1) if array.ndim < 2 else array)


def cell(*items: object) -> Value:
    """A row cell, whatever it holds."""
    return Value("cell", (1, len(items)), items=tuple(map(to_octave, items)))


def _with_fields(kind: str, shape: tuple[int, ...], parts: Mapping[str, Any]) -> Value:
    return Value(kind, shape, fields={name: to_octave(part) for name, part in parts.items()})


def _from_pandas(column: Any) -> Value:
    if column.dtype.name == "category":
        categorical = getattr(column, "array", column)
        names = [category_name(name) for name in categorical.categories]
        parts = {
            "codes": np.where(categorical.codes < 0, np.nan, categorical.codes + 1.0),
            "categories": np.array(names, dtype=object),
            "ordinal": bool(categorical.ordered),
        }
        return _with_fields("categorical", (len(column), 1), parts)
    if column.dtype.kind in "mM":
        return to_octave(column.to_numpy())
    if column.dtype.kind in "fiub":
        return to_octave(
            column.to_numpy(float, na_value=np.nan) if column.isna().any() else column.to_numpy()
        )
    return to_octave(np.where(column.isna(), "", column.to_numpy(object)))


def _from_sequence(items: list[Any]) -> Value:
    def is_numbers(row: object) -> bool:
        return isinstance(row, list | tuple) and all(
            isinstance(item, int | float | complex | np.number | np.bool_) for item in row
        )

    if not items:
        return to_octave(None)
    if is_numbers(items) or (all(map(is_numbers, items)) and len(set(map(len, items))) == 1):
        return _from_array(np.array(items, ndmin=2))
    if all(isinstance(item, str) for item in items):
        return _from_array(np.array(items, dtype=object, ndmin=2))
    return cell(*items)


def stands_for_doubles(array: NDArray[Any]) -> bool:
    """Whether these are Python's ordinary integers, and doubles hold them exactly."""
    return array.dtype == np.int64 and bool(((array >= -(2**53)) & (array <= 2**53)).all())


def _from_array(array: NDArray[Any]) -> Value:
    if stands_for_doubles(array):
        array = array.astype(np.float64)
    if array.dtype in _CLASS_OF_DTYPE:
        return Value(_CLASS_OF_DTYPE[array.dtype], array.shape, array)
    if array.dtype == "S1":
        return Value("char", array.shape, array.view(np.uint8))
    if array.dtype.kind == "M":
        seconds = (array - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return _with_fields("datetime", array.shape, {"seconds": seconds})
    if array.dtype.kind == "m":
        unit = np.datetime_data(array.dtype)[0]
        shown = unit.lower() if unit in _UNIT_OF_FORMAT.values() else "hh:mm:ss"
        parts = {"seconds": array / np.timedelta64(1, "s"), "format": shown}
        return _with_fields("duration", array.shape, parts)
    if array.dtype.kind not in "OUT":
        raise TypeError(f"octcompat.parity: Octave has no counterpart of {array.dtype} arrays.")
    array = array.astype(object)
    if array.size and all(isinstance(item, str) for item in array.flat):
        return Value("cellstr", array.shape, array)
    return Value("cell", array.shape, items=tuple(map(to_octave, array.ravel(order="F"))))


def to_python(value: Value) -> Any:
    """The everyday form of an Octave value, as `load` gives it. A lone number is Python's own."""
    exact = to_exact(value)
    if value.kind in ("double", "logical") and value.shape == (1, 1):
        return exact.item()
    if value.kind in ("string", *TIME_KINDS):  # arrays even with one element, or a missing one
        return exact.reshape(-1) if exact.ndim == 2 and 1 in exact.shape else exact
    if value.kind == "char" and value.shape[0] > 1 and not value.size:  # rows still count
        return np.full(value.shape[0], "")
    return io.simplify(exact)


def to_exact(value: Value) -> Any:
    """The exact value that `octcompat.io` describes, or pandas' form of what files do not hold."""
    if value.kind in (*NUMBER_TYPES, "cellstr"):
        return np.array(value.array, order="C")
    if value.kind == "char":
        is_text = value.shape == (0, 0) or (value.shape == (1, value.size) and value.size)
        return decode(value.array.tobytes()) if is_text else value.array.view("S1")
    if value.kind == "cell":
        return io.cell([to_exact(item) for item in value.items], value.shape)
    if value.kind == "struct":
        if value.fields is None:
            return io.StructArray(map(to_exact, value.items), value.shape)
        return SimpleNamespace(**{name: to_exact(part) for name, part in value.fields.items()})
    if value.kind == "function_handle" and value.pointer is None:
        return io.FunctionHandle(to_python(value["text"]))
    if value.kind in TIME_KINDS:
        return _to_times(value)
    makers = {"string": _to_texts, "categorical": _to_categorical, "table": _to_frame}
    return makers.get(value.kind, OctaveObject)(value)


def elements(row: Value) -> tuple[Value, ...]:
    """The items of a cell, also of one that holds only text."""
    if row.kind == "cellstr":
        return tuple(map(to_octave, row.array.ravel(order="F")))
    return row.items


def from_record(record: Any) -> Value:
    """A dataclass as a struct, in which each tuple is a cell."""
    return to_octave({name: _stored(part) for name, part in vars(record).items()})


def _stored(part: Any) -> Any:
    if isinstance(part, tuple):
        return cell(*map(_stored, part))
    return from_record(part) if is_dataclass(part) and not isinstance(part, Value) else part


def to_record(kind: type[Record], value: Value) -> Record:
    """The reverse of `from_record`, led by annotations. A field that is absent gets its default."""
    types, parts = kind.__annotations__, (value.fields or {}).items()
    return kind(**{name: _restored(types[name], part) for name, part in parts if name in types})


def _restored(kind: Any, value: Value) -> Any:
    if get_origin(kind) is tuple:
        return tuple(_restored(get_args(kind)[0], item) for item in elements(value))
    if get_origin(kind) is Mapping:
        parts = (value.fields or {}).items()
        return {name: _restored(get_args(kind)[1], part) for name, part in parts}
    if kind == str | None:
        return _restored(str, value) if value.kind == "char" else None
    if kind in (str, int, float, bool):
        return kind(to_python(value))
    return value if kind is Value else to_record(kind, value)


def _to_texts(value: Value) -> Any:
    if not value.size:
        return np.empty(value.shape, dtype=str)
    texts, missing = value["text"].array, value["missing"].array
    return np.where(missing, np.array(None), texts) if missing.any() else texts.astype(str)


def _to_times(value: Value) -> NDArray[Any]:
    spans: NDArray[Any] = np.round(value["seconds"].array * 1e6).astype("m8[us]")
    if value.kind == "datetime":
        return spans.astype("M8[us]")
    in_its_unit = spans.astype(f"m8[{_UNIT_OF_FORMAT.get(to_python(value['format']), 'us')}]")
    return in_its_unit if np.array_equal(in_its_unit, spans, equal_nan=True) else spans


def _to_categorical(value: Value) -> Any:
    import pandas as pd

    codes = np.nan_to_num(value["codes"].array.ravel(order="F")).astype(np.int64) - 1
    names = pd.Index(list(to_python(value["categories"])))
    return pd.Categorical.from_codes(codes, names, ordered=to_python(value["ordinal"]))


def _to_frame(table: Value) -> Any:
    import pandas as pd

    columns = {}
    for name, variable in (table.fields or {}).items():
        column = to_python(variable)
        if variable.shape[0] == 1 and variable.kind in NUMBER_TYPES:
            column = [column]
        # A variable with several columns becomes one column of arrays.
        columns[name] = list(column) if getattr(column, "ndim", 1) > 1 else column
    return pd.DataFrame(columns, index=range(table.shape[0]))
