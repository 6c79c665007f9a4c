"""From everyday values to exact ones, for `save`. _simplify.py goes the other way."""

import datetime
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from octcompat._octave.values import as_struct, is_pandas
from octcompat.io._times import time_zone, to_milliseconds
from octcompat.io._values import (
    CHAR,
    CLASS_FIELD,
    MAX_DEPTH,
    MAX_DIMENSIONS,
    Array,
    Cell,
    FileError,
    FunctionHandle,
    Map,
    MatlabObject,
    StructArray,
    are_all_text,
    cell,
    char_matrix,
    common_layout,
    decode,
    elements_of,
    is_octave_number,
    struct,
)

_FEW_ITEMS = 8
_NUMBERS = (int, float, complex, np.number, np.bool_)
_PLAIN_SCALARS = {float, bool, *(np.dtype(code).type for code in "?bBhHiIlLqQfd")}
_LARGEST_DIMENSION = 2**31 - 1
# The key, in a text array's dtype metadata, that holds the width of the char matrix it came from.
CHAR_COLUMNS = "char_columns"
NETWORK_VECTORS = ("Activations", "Accuracy", "Loss", "Gradient", "Step")
# What Octave's classes would blur in a table's column, and `load` restores.
TIME_UNITS = ("s", "ms", "us", "ns")
PANDAS_TYPES = (
    *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)),
    *("Float32", "Float64", "float16", "boolean", "string", "str", "object"),
)

SavedForm: TypeAlias = tuple[str, Mapping[str, object]]  # an object's class name and fields
Describe: TypeAlias = Callable[[object], SavedForm | None]


@dataclass
class Level:
    """How deep a value lies, and who knows the classes that lie above io/."""

    depth: int
    describe: Describe | None

    @functools.cached_property
    def deeper(self) -> "Level":
        if self.depth == MAX_DEPTH:
            raise FileError(f"it nests more than {MAX_DEPTH} levels deep, or contains itself")
        return Level(self.depth + 1, self.describe)


def is_trained_network(fields: Mapping[str, Any]) -> bool:
    """Whether these are the fields of a struct from `fcnntrain`."""
    return "LayerWeights" in fields and "Activations" in fields and "Loss" in fields


def make_exact(value: Any, level: Level) -> Any:
    """The exact value that stands for `value`. It may share memory with it.

    One shortcut is allowed in the result: a cell of strings may stay an array of dtype `U`.
    """
    if (kind := type(value)) is str:  # the commonest kinds come first
        return value
    if kind in _PLAIN_SCALARS or (kind is int and abs(value) <= 2**53):
        return np.array(value, float if kind is int else None, ndmin=2)
    if isinstance(value, np.ndarray):
        is_exact = kind is np.ndarray and value.ndim == 2 and value.dtype.char in "d?"
        return value if is_exact and 0 < value.size < 2**31 else _exact_array(value, level)
    if kind is dict or kind is SimpleNamespace:
        return _exact_struct(value if kind is dict else value.__dict__, level)
    if kind is list:
        return _exact_sequence(value, level)
    if value is None:
        return np.empty((0, 0))
    if isinstance(value, FunctionHandle):
        return _exact_handle(value, level)
    if isinstance(value, (str, bytes)):
        return decode(value) if isinstance(value, bytes) else str.__str__(value)
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return _exact_array(np.array(value), level)
    if isinstance(value, _NUMBERS):
        return _exact_array(_numbers_array([value]), level)
    if isinstance(value, Map):
        parts = {"keys": cell(list(value)), "values": cell(list(value.values()))}
        return _exact_object("containers.Map", parts, level)
    if hasattr(type(value), "tocsc"):
        return _exact_sparse(value)
    if (fields := as_struct(value)) is not None:
        return _exact_struct(fields, level)
    if isinstance(value, StructArray):
        return _exact_struct_array(value, level)
    if isinstance(value, Cell):
        return cell(_exact_elements(value, level), None if value else (0, 0))
    if isinstance(value, list | tuple | range):
        return _exact_sequence(value, level)
    if is_pandas(value, "DataFrame"):
        return _exact_object("DataFrame", _frame_fields(value), level)
    if is_pandas(value, "Series", "Index", "Categorical"):
        return _exact_column(value, level)
    if isinstance(value, datetime.datetime | datetime.timedelta):
        import pandas as pd

        return _exact_column(pd.Series([value]), level)
    if isinstance(value, MatlabObject):
        raise FileError(
            f"it holds only a placeholder for an object of class {value.class_name!r}, which "
            "would be lost. Leave it out, or save its `properties`"
        )
    if form := level.describe and level.describe(value):
        return _exact_object(*form, level)
    raise FileError(
        f"Octave's files cannot hold a {type(value).__name__}. "
        "Convert it to an array, a list, a dict or text, or use pickle"
    )


def _exact_object(class_name: str, fields: Mapping[str, object], level: Level) -> SimpleNamespace:
    return struct({CLASS_FIELD: class_name} | vars(_exact_struct(fields, level)))


def _frame_fields(frame: Any) -> dict[str, object]:
    names, columns = frame.columns.tolist(), [column for _, column in frame.items()]
    is_named = all(isinstance(name, str) for name in names) and frame.columns.is_unique
    fields: dict[str, object] = {
        "VariableNames": cell(names if is_named else [f"Var{k + 1}" for k in range(len(names))]),
        "VariableValues": cell(columns),
        "VariableTypes": cell([_pandas_type(column) for column in columns]),
        "Height": len(frame),
        "Attributes": Map(frame.attrs),
    }
    is_counted = is_pandas(frame.index, "RangeIndex") and frame.index.name is None
    if not (is_counted and (frame.index.start, frame.index.step) == (0, 1)):
        fields["RowLabels"] = _axis_fields(frame.index)
    if not is_named or frame.columns.names != [None]:
        fields["ColumnLabels"] = _axis_fields(frame.columns)
    return fields


def _pandas_type(column: Any) -> str:
    name = column.dt.unit if column.dtype.kind in "Mm" else str(column.dtype)
    return name if name in PANDAS_TYPES or name in TIME_UNITS else ""


def _axis_fields(axis: Any) -> dict[str, object]:
    import pandas as pd

    if not all(isinstance(name, str | int | np.integer | None) for name in axis.names):
        raise FileError("the names of a table's axes must be text or whole numbers")
    numbered = axis.set_names([None] * axis.nlevels)  # or a number might be taken for a name
    levels = {f"Level{k + 1}": numbered.get_level_values(k) for k in range(axis.nlevels)}
    return {
        "Levels": pd.DataFrame({key: pd.Series(x, dtype=x.dtype) for key, x in levels.items()}),
        "Names": cell([_whole(name) for name in axis.names]),
        "Frequency": getattr(axis, "freqstr", None) or "",
    }


def _whole(value: object) -> object:
    """In a table, a Python integer stays one."""
    return np.int64(value) if type(value) is int and abs(value) < 2**63 else value


def _exact_column(column: Any, level: Level) -> Any:
    """The values of a Series, an Index or a Categorical."""
    import pandas as pd

    values = getattr(column, "array", column)
    if isinstance(values, pd.Categorical):
        names = values.categories.to_numpy()
        if names.dtype.kind not in "biuf" and len(names) and not are_all_text(names.tolist()):
            raise FileError("the categories of a Categorical must be all text or all numbers")
        codes = values.codes.astype(np.uint32) + np.uint32(1)  # 0 is undefined
        parts = {"categoryNames": names, "codes": codes, "isOrdinal": bool(values.ordered)}
        return _exact_object("categorical", parts, level)
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        zoned = pd.DatetimeIndex(values)
        try:
            time_zone(zone := str(zoned.tz))
        except ValueError as error:
            raise FileError(f"{error}. Convert to a zone with an IANA name") from None
        parts = {"data": to_milliseconds(zoned.tz_convert(None).to_numpy()), "tz": zone}
        return _exact_object("datetime", parts, level)
    missing = column.isna()
    if (
        missing.any()
        and values.dtype.kind == "O"
        and are_all_text(column.dropna().tolist() or [""])
    ):
        texts = column.to_numpy(object, na_value=np.nan)
        return _exact_array(texts.astype(np.dtypes.StringDType(na_object=np.nan)), level)
    if missing.any() and values.dtype.kind in "iu" and (abs(column.dropna()) > 2**53).any():
        raise FileError("integers beside missing values are too large for a double")
    array = column.to_numpy()
    if array.dtype == object and not are_all_text(items := array.tolist()):
        items = [np.nan if gap else _whole(x) for x, gap in zip(items, missing, strict=True)]
        array = np.array(items, float) if values.dtype.kind == "b" else cell(items, (-1,))
    return _exact_array(array, level)


def _exact_array(array: Array, level: Level) -> Any:
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        if np.ma.is_masked(array) and array.dtype.kind not in "fc":
            raise FileError(f"a masked {array.dtype} array has no NaN to stand for what is missing")
        array = array.filled(np.nan) if np.ma.is_masked(array) else array.data
    array = np.asarray(array)
    kind, metadata = array.dtype.kind, array.dtype.metadata
    if kind in "Mm":
        class_name, field = ("datetime", "data") if kind == "M" else ("duration", "millis")
        return _exact_object(class_name, {field: to_milliseconds(np.atleast_1d(array))}, level)
    if kind == "T" and (missing := np.isnan(array)).any():
        parts = {"Text": np.where(missing, "", array.astype(object)), "IsMissing": missing}
        return _exact_object("string", parts, level)
    if metadata and CHAR_COLUMNS in metadata and array.ndim == 1 and are_all_text(array.tolist()):
        return char_matrix(array.tolist(), metadata[CHAR_COLUMNS])
    if array.ndim != 2:
        array = array.reshape(_octave_shape(array.shape))
    if max(array.shape) > _LARGEST_DIMENSION or array.ndim > MAX_DIMENSIONS:
        raise FileError(f"the shape {array.shape} is too large for Octave's files")
    if is_octave_number(array.dtype) or kind == "U" or array.dtype == CHAR:
        return array
    if array.dtype.char == "e":
        return array.astype(np.float32)
    if kind not in "OST":
        raise FileError(f"Octave has no class that holds the dtype {array.dtype}")
    return cell(_exact_elements(elements_of(array), level), array.shape)


def _exact_elements(items: Sequence[Any], level: Level) -> Sequence[Any]:
    inner = level.deeper
    if len(items) > _FEW_ITEMS:
        if len(kinds := set(map(type, items))) == 1 and kinds <= _PLAIN_SCALARS:
            return list(np.array(items).reshape(-1, 1, 1))
        layout = common_layout(items) if kinds == {np.ndarray} else None
        if kinds == {str} or (layout and max(layout[1]) <= _LARGEST_DIMENSION):
            return items
    return [make_exact(item, inner) for item in items]


def _octave_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    while len(shape) > 2 and shape[-1] == 1:
        shape = shape[:-1]
    return shape + (1,) * (2 - len(shape))


def _numbers_array(numbers: Sequence[Any]) -> Array:
    """Python's own integers become doubles, as literals do in Octave."""
    types = set(map(type, numbers))
    if not any(issubclass(kind, int) and kind is not bool for kind in types):
        return np.array(numbers)
    for number in numbers:
        large = isinstance(number, int) and abs(number) > 2**53
        if large and (number.bit_length() > 1023 or float(number) != number):
            raise FileError(
                "an integer is too large for a double. Pass it as np.int64 or np.uint64"
            )
    return np.array(numbers, complex if np.iscomplexobj(numbers) else float)


def _exact_sequence(items: Sequence[Any], level: Level) -> Any:
    """Numbers in even rows make an array, strings a column cell, and anything else a row cell."""
    shape, leaves = [len(items)], items
    types = set(map(type, leaves))
    while types and types <= {list, tuple} and len(shape) < MAX_DIMENSIONS:
        if len(set(map(len, leaves))) > 1 or leaves[0] is items:
            break
        shape.append(len(leaves[0]))
        leaves = [leaf for row in leaves for leaf in row]
        types = set(map(type, leaves))
    if types and all(issubclass(kind, _NUMBERS) for kind in types):
        return _exact_array(_numbers_array(leaves).reshape(shape), level)
    elements = _exact_elements(items, level)
    if are_all_text(elements):
        return cell(elements, (len(elements), 1))
    return cell(elements, None if elements else (0, 0))


def _exact_struct(fields: Mapping[Any, Any], level: Level) -> SimpleNamespace:
    exact, inner = (result := SimpleNamespace()).__dict__, level.deeper if fields else level
    for name, value in fields.items():
        if not isinstance(name, str):
            raise FileError(f"a field name must be text, not {name!r}")
        if name == CLASS_FIELD:
            raise FileError(f"the field name {name!r} is kept for saved objects")
        exact[name] = make_exact(value, inner)
    if is_trained_network(fields):
        for name in NETWORK_VECTORS:
            given, made = fields.get(name), exact.get(name)
            is_flat = isinstance(given, list | tuple) or getattr(given, "ndim", None) == 1
            if is_flat and isinstance(made, np.ndarray) and made.dtype.kind in "fiu":
                is_codes = name == "Activations" and made.dtype == np.int64
                exact[name] = made.T.astype(float) if is_codes else made.T
    return result


def _exact_struct_array(structs: StructArray, level: Level) -> StructArray:
    elements, names = [], None  # `fields` fails if the first element is no struct
    for number, element in enumerate(structs, 1):
        fields = as_struct(element)
        if fields is None or fields.keys() != (names := names or set(structs.fields)):
            raise FileError(f"element {number} of a struct array lacks the fields of the first")
        elements.append(_exact_struct(fields, level))
    return StructArray(elements, _octave_shape(structs.shape), structs.fields)


def _exact_handle(handle: FunctionHandle, level: Level) -> FunctionHandle:
    is_name = all(part.isidentifier() for part in handle[1:].split("."))
    if any(mark in handle for mark in "\r\n\0") or not (is_name or handle.is_anonymous):
        raise FileError(f"{handle!r} is not a function's name or a one-line anonymous function")
    return FunctionHandle(handle, vars(_exact_struct(handle.captured, level)))


def _exact_sparse(matrix: Any) -> Any:
    from scipy.sparse import csc_array

    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    if max(*matrix.shape, matrix.nnz) > _LARGEST_DIMENSION:
        raise FileError(f"a sparse matrix of shape {matrix.shape} is too large for Octave's files")
    # Octave's only sparse classes are logical and double.
    dtype = {"b": bool, "c": complex}.get(matrix.dtype.kind, float)
    exact: Any = csc_array(matrix, dtype=dtype, copy=True)
    exact.sum_duplicates()
    exact.eliminate_zeros()
    return exact
