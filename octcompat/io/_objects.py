"""The saved properties of an object as a Python value, or else as a placeholder.

mat-io's converters are no substitute: they drop time zones, and wrap dates after 2262 round.
"""

import contextlib
import math
import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat._octave.values import is_empty
from octcompat.io._everyday import PANDAS_TYPES, TIME_UNITS
from octcompat.io._simplify import simplify
from octcompat.io._source import Builder, Request, checked_shape
from octcompat.io._times import from_milliseconds, time_zone
from octcompat.io._values import (
    CHAR,
    CLASS_FIELD,
    Array,
    FunctionHandle,
    Map,
    MatlabObject,
    Shape,
    StructArray,
    are_all_text,
    cell,
    char_array,
    char_rows,
    elements_of,
    saved_properties,
    struct,
)

_STRING = np.dtypes.StringDType(na_object=np.nan)
_MISSING_STRING = 2**64 - 1
_FREQUENCY = re.compile(r"-?\d{0,4}[A-Za-z-]+")
_NEWEST_LAYOUT = {"table": 5, "timetable": 7}
_BYTES_PER_COLUMN = 2**12
_BYTES_PER_DATE = 2**12  # stands for the time that a step of the calendar takes, too


def converted(request: Request, saved: MatlabObject) -> Any:
    """What an object stands for. One that cannot be converted stays, and tells why when used."""
    builder = _BUILDERS.get(saved.class_name) or request.builders.get(saved.class_name)
    if builder is None:
        return saved
    properties = struct(saved_properties(saved))
    try:
        return builder(properties, request)
    except ValueError as error:
        saved.reason = str(error).rstrip(".")
    except (AttributeError, LookupError, TypeError, ArithmeticError) as error:
        saved.reason = f"it is not laid out as expected ({error})"
    return saved


def object_of(request: Request, class_name: str, fields: Any) -> Any:
    """An object that is saved as a struct, or a cell of those for a struct array."""
    if isinstance(fields, StructArray):
        return cell([object_of(request, class_name, one) for one in fields], fields.shape)
    return converted(request, placeholder(request, class_name, vars(fields)))


def placeholder(request: Request, class_name: str, properties: Any) -> MatlabObject:
    return MatlabObject(class_name, properties, simplify if request.squeeze else None)


def struct_or_object(request: Request, value: Any) -> Any:
    """A struct as it is, unless `save` wrote it for an object."""
    is_object = isinstance(value, SimpleNamespace) and isinstance(vars(value).get(CLASS_FIELD), str)
    if is_object and request.is_wanted:
        return object_of(request, vars(value).pop(CLASS_FIELD), value)
    return value


def handle_of(request: Request, description: Any) -> Any:
    """MATLAB saves a function handle as a struct that describes it."""
    handle = getattr(description, "function_handle", None)
    text, workspace = getattr(handle, "function", None), getattr(handle, "workspace", None)
    if not isinstance(text, str):
        blank = placeholder(request, "function_handle", {})  # an app's unset callback is one
        blank.reason = "it is an empty function handle"
        return blank
    captured: dict[str, Any] = {}
    if isinstance(workspace, MatlabObject):
        with contextlib.suppress(ModuleNotFoundError):  # the text alone needs no extra
            scopes = saved_properties(workspace).get("any")
            for scope in elements_of(scopes) if isinstance(scopes, np.ndarray) else []:
                captured |= vars(scope) if isinstance(scope, SimpleNamespace) else {}
    made = FunctionHandle(text[text.find("@") :] if text.startswith("sf%") else text, captured)
    if captured and "function_handle" in request.builders:
        return object_of(request, "function_handle", struct({"handle": made}))
    return made


def _texts(value: Any) -> list[Any]:
    """The elements of a cell of text, in which MATLAB may give an empty one any size."""
    return [item if isinstance(item, str) else _blank(item) for item in elements_of(value)]


def _blank(value: Any) -> str:
    if value.size:
        raise TypeError("text is expected")
    return ""


def _string(saved: SimpleNamespace, request: Request) -> Array:
    if hasattr(saved, "IsMissing"):  # as `save` writes it
        strings = cell(_texts(saved.Text), saved.Text.shape).astype(_STRING)
        strings[saved.IsMissing.astype(bool)] = np.nan
        return strings
    # A version, the dimensions, each string's length, and then UTF-16.
    words = saved.any.ravel().astype("<u8", casting="equiv")
    if words[0] != 1:
        raise ValueError("a later MATLAB saved it")
    start = 2 + int(words[1])
    shape = checked_shape(words[2:start].tolist())
    lengths = words[start : start + math.prod(shape)].tolist()
    data, end = words[start + len(lengths) :].tobytes(), 0
    texts = [
        np.nan if n == _MISSING_STRING else data[end : (end := end + 2 * n)].decode("utf-16-le")
        for n in lengths
    ]
    if end > len(data):
        raise ValueError("its text is cut short")
    return np.array(texts, _STRING).reshape(shape, order="F")


def _shaped(values: Any, shape: Shape, request: Request) -> Any:
    """One of pandas' 1-D arrays for a vector, and a table of them for a matrix."""
    if len(shape) > 2:
        raise ValueError(f"pandas has no such array of {len(shape)} dimensions")
    if min(shape) <= 1:
        return values
    import pandas as pd

    rows, columns = shape
    request.unpack(columns * _BYTES_PER_COLUMN)
    return pd.DataFrame({str(k + 1): values[k * rows : (k + 1) * rows] for k in range(columns)})


def _categorical(saved: SimpleNamespace, request: Request) -> Any:
    import pandas as pd

    names = saved.categoryNames
    categories = pd.Index(_texts(names) if names.dtype == object else names.ravel())
    codes = saved.codes.ravel(order="F").astype(np.int64) - 1
    values = pd.Categorical.from_codes(codes, categories, ordered=bool(saved.isOrdinal))
    return _shaped(values, saved.codes.shape, request)


def _datetime(saved: SimpleNamespace, request: Request) -> Any:
    times, zone = from_milliseconds(saved.data, "M"), getattr(saved, "tz", "")
    if not (isinstance(zone, str) and zone):
        return times
    import pandas as pd

    zoned = pd.DatetimeIndex(times.ravel(order="F"), tz="UTC").tz_convert(time_zone(zone))
    return _shaped(zoned, times.shape, request)


def _duration(saved: SimpleNamespace, request: Request) -> Array:
    return from_milliseconds(saved.millis, "m")


def _map(saved: SimpleNamespace, request: Request) -> Map:
    parts = getattr(saved, "serialization", saved)
    keys = [key if isinstance(key, str) else key.item() for key in elements_of(parts.keys)]
    values = elements_of(parts.values)
    return Map(zip(keys, map(simplify, values) if request.squeeze else values, strict=True))


def _columns(name: str, value: Any, rows: int, request: Request) -> Iterator[tuple[str, Any]]:
    """A table's variable as pandas' columns, named as `splitvars` names them if it has several."""
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        parts = [(inner, column.array) for inner, column in value.items()]
    else:
        matrix = _as_matrix(value, rows, request)
        if matrix.ndim == 1:  # a column, or else the only row
            pieces = [matrix] if len(matrix) == rows else matrix.reshape(-1, 1)
        else:
            pieces = matrix.reshape(rows, math.prod(matrix.shape[1:]), order="F").T
        request.unpack(len(pieces) * _BYTES_PER_COLUMN)
        parts = [(k + 1, _column(piece)) for k, piece in enumerate(pieces)]
        if len(parts) == 1:
            yield name, parts[0][1]
            return
    for inner, column in parts:
        request.unpack(_BYTES_PER_COLUMN + column.nbytes)
        yield f"{name}_{inner}", column.copy()


def _as_matrix(value: Any, rows: int, request: Request) -> Any:
    if isinstance(value, MatlabObject | Map):  # one object may stand for a whole column
        request.unpack(8 * rows)
        return cell([value] * rows, (rows, 1))
    if isinstance(value, str) or getattr(value, "dtype", None) == CHAR:
        return cell(char_rows(char_array(value)), (rows, 1))
    if isinstance(value, SimpleNamespace | StructArray):
        return cell(value, value.shape) if isinstance(value, list) else cell([value])
    if hasattr(value, "toarray"):
        request.unpack(math.prod(value.shape) * value.dtype.itemsize)
        return value.toarray()
    return value if isinstance(value, np.ndarray) else getattr(value, "array", value)


def _column(values: Any) -> Any:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "OT":
        return values
    items = values.tolist()
    if values.dtype.kind == "O" and not are_all_text(items):
        items = list(map(simplify, items))
    return cell(items, (-1,))


def _frame(
    request: Request, names: Array, data: Array, rows: int, index: Any, notes: dict[str, Any]
) -> Any:
    """`notes` become the frame's `attrs`. Those named Variable... have an entry per variable."""
    import pandas as pd

    columns, origins, own = {}, {}, _texts(names)
    taken = set(own)
    for place, (name, value) in enumerate(zip(own, elements_of(data), strict=True)):
        for label, column in _columns(name, value, rows, request):
            if len(column) != rows:  # pandas would repeat a lone value, however many times
                raise ValueError(f"its variable {name[:80]!r} does not have {rows} rows")
            while label in columns or (label != name and label in taken):
                label += "_1"
            columns[label], origins[label] = column, place
    frame = pd.DataFrame(columns, pd.RangeIndex(rows), copy=False)
    if index is not None:
        frame.index = index
    for key, note in notes.items():
        if is_empty(list(vars(note)) if isinstance(note, SimpleNamespace) else note):
            continue
        if key.startswith("Variable") and isinstance(note, np.ndarray):
            texts = _texts(note)
            note = Map({label: texts[place] for label, place in origins.items()})
        frame.attrs[key] = simplify(note)
    return frame


def _require_known_layout(class_name: str, saved: SimpleNamespace) -> None:
    if np.any(getattr(saved, "minCompatibleVersion", 0) > _NEWEST_LAYOUT[class_name]):
        raise ValueError("a later MATLAB saved it")


def _full_names(saved: SimpleNamespace, stem: str, plain: Array) -> Array:
    """Names that an earlier MATLAB could not have had are kept apart, behind a flag."""
    for name in (stem + suffix for suffix in ("2048", "Original", "Orig")):
        if getattr(saved, f"use{name[0].upper()}{name[1:]}", False):
            names: Array = getattr(saved, name)
            return names
    return plain


def _table(saved: SimpleNamespace, request: Request) -> Any:
    import pandas as pd

    more = saved.props
    _require_known_layout("table", more)
    index = pd.Index(_texts(saved.rownames)) if saved.rownames.size else None
    prefixed = (f"Variable{k}" for k in ("Units", "Descriptions", "Continuity", "CustomProps"))
    keys = ("Description", "UserData", "CustomProps", *prefixed)
    notes = {key: getattr(more, key, "") for key in keys}
    names = _full_names(more, "VariableNames", saved.varnames)
    return _frame(request, names, saved.data, int(saved.nrows.item()), index, notes)


def _timetable(outer: SimpleNamespace, request: Request) -> Any:
    saved = outer.any
    _require_known_layout("timetable", saved)
    rows, times = int(saved.numRows.item()), saved.rowTimes
    index = _regular_times(times, rows, request) if hasattr(times, "origin") else _index(times)
    index.name = _texts(_full_names(saved, "dimNames", saved.dimNames))[0]
    notes = {f"Variable{k}": getattr(saved, f"var{k}") for k in ("Units", "Descriptions")}
    notes |= {key: getattr(saved.arrayProps, key) for key in ("Description", "UserData")}
    notes |= {key: getattr(saved, key, "") for key in ("CustomProps", "VariableCustomProps")}
    notes["VariableContinuity"] = getattr(saved, "varContinuity", "")
    notes["Events"] = getattr(saved, "timeEvents", "")
    names = _full_names(saved, "varNames", saved.varNames)
    return _frame(request, names, saved.data, rows, index, notes)


def _index(values: Any) -> Any:
    import pandas as pd

    if isinstance(values, MatlabObject):
        raise ValueError(f"its row times are unusable: {values.reason}")
    return pd.Index(_column(values.ravel()) if isinstance(values, np.ndarray) else values)


def _regular_times(saved: SimpleNamespace, rows: int, request: Request) -> Any:
    import pandas as pd

    origin, step = _index(saved.origin)[0], saved.stepSize
    if isinstance(step, MatlabObject):  # a calendarDuration
        request.unpack(rows * _BYTES_PER_DATE)
        parts = saved_properties(step)["components"]
        months, days, rest = (part.item() for part in (parts.months, parts.days, parts.millis))
        dates = [origin + pd.DateOffset(months=k * months, days=k * days) for k in range(rows)]
        return pd.DatetimeIndex(dates) + from_milliseconds(np.arange(rows) * rest, "m")
    request.unpack(64 * rows)
    # The step is rounded to nanoseconds by now, and would drift.
    rate = saved.sampleRate.item()
    return origin + pd.TimedeltaIndex(from_milliseconds(np.arange(rows) * 1000 / rate, "m"))


def _saved_axis(saved: SimpleNamespace) -> Any:
    import pandas as pd

    names = [
        name if isinstance(name, str) else name.item() if name.size else None
        for name in saved.Names.flat
    ]
    levels = [pd.Index(level, level.dtype) for _, level in saved.Levels.items()]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    axis: Any = levels[0].set_names(names)
    if _FREQUENCY.fullmatch(saved.Frequency):
        with contextlib.suppress(ValueError):  # a calendar with holidays of its own
            axis.freq = saved.Frequency
    return axis


def _retyped(column: Any, name: str) -> Any:
    if name in TIME_UNITS:
        return column.dt.as_unit(name)
    if name == "str":  # pandas 2 has no such type, and would write "nan" in each gap
        return column.astype(name).mask(column.isna())
    return column.astype(name) if name in PANDAS_TYPES else column


def _saved_frame(saved: SimpleNamespace, request: Request) -> Any:
    import pandas as pd

    rows = int(saved.Height.item())
    frame = _frame(request, saved.VariableNames, saved.VariableValues, rows, None, {})
    if hasattr(saved, "VariableTypes"):
        types = zip(frame.items(), _texts(saved.VariableTypes), strict=True)
        columns = {label: _retyped(column, name) for (label, column), name in types}
        frame = pd.DataFrame(columns, frame.index, copy=False)
    if hasattr(saved, "Index"):  # as the first such files had it
        frame.index = _index(saved.Index).rename(saved.IndexName or None)
    if hasattr(saved, "RowLabels"):
        frame.index = _saved_axis(saved.RowLabels)
    if hasattr(saved, "ColumnLabels"):
        frame.columns = _saved_axis(saved.ColumnLabels)
    frame.attrs = {key: simplify(note) for key, note in saved.Attributes.items()}
    return frame


_BUILDERS: dict[str, Builder] = {
    "string": _string,
    "categorical": _categorical,
    "datetime": _datetime,
    "duration": _duration,
    "containers.Map": _map,
    "table": _table,
    "timetable": _timetable,
    "DataFrame": _saved_frame,
    "function_handle_object": lambda saved, request: handle_of(request, saved.any),
}
