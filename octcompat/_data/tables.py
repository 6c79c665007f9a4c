"""Reading a DataFrame by column name, as a numeric matrix.

A column of text or categories becomes the 1-based position of each value among the column's
levels, and NaN where a value is missing.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from octcompat._data.formula import parse_formula
from octcompat._octave.errors import OctaveError, listed, warn
from octcompat._octave.values import (
    Floats,
    Mask,
    as_cellstr,
    as_real_array,
    as_vector,
    is_table,
    row_count,
)
from octcompat.stats.labels import label_array

if TYPE_CHECKING:
    import pandas as pd

_UNUSED = "<unused "
_FIRST_ROWS = 16  # these rule out most copies of the response; so few may agree by chance


def as_pandas(value: Any) -> Any:
    """Another library's frame as pandas', so that it is read by name. Else the value itself."""
    if is_table(value) or not hasattr(type(value), "columns"):
        return value
    import narwhals as nw
    import pandas as pd

    frame = nw.from_native(value, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if not isinstance(frame, nw.DataFrame):
        return value

    def converted(column: Any) -> Any:
        if column.dtype.is_numeric():
            return (column.cast(nw.Float64) if column.dtype == nw.Decimal else column).to_numpy()
        if column.dtype in (nw.Enum, nw.Categorical):
            return pd.Categorical(column.to_list(), getattr(column.dtype, "categories", None))
        return pd.Series(column.to_list())

    return pd.DataFrame({column.name: converted(column) for column in frame.iter_columns()})


class Table:
    """A DataFrame whose columns are looked up by the text of their names."""

    def __init__(self, caller: str, frame: "pd.DataFrame") -> None:
        self._caller, self._frame = caller, frame
        self._labels = frame.columns.tolist()
        self.names = [str(name) for name in self._labels]
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self._places.setdefault(name, []).append(place)

    def place(self, name: str, role: str = "variable") -> int:
        places = self._places.get(name, [])
        if len(places) == 1:
            return places[0]
        if places:
            raise OctaveError(f"{self._caller}: the table holds {len(places)} '{name}' columns.")
        raise OctaveError(
            f"{self._caller}: the table holds no {role} '{name}'. "
            f"Its columns are {listed(self.names)}."
        )

    def column(self, name: str, role: str = "variable") -> "pd.Series[Any]":
        place, frame = self.place(name, role), self._frame
        is_plain = type(label := self._labels[place]) is str and frame.columns.is_unique
        return frame[label] if is_plain else frame.iloc[:, place]  # by label is twice as fast

    def responses(self, names: str | Sequence[str]) -> "pd.Series[Any] | pd.DataFrame":
        """One column, or a frame of several."""
        places = [self.place(name) for name in ([names] if isinstance(names, str) else names)]
        return self._frame.iloc[:, places[0]] if len(places) == 1 else self._frame.iloc[:, places]

    def copies_of(self, Y: object, skip: Collection[str] = ()) -> list[str]:
        """The columns that are a response of Y: identical to it, or its namesake in other units."""
        skipped = {place for name in skip for place in self._places[name]}
        copies = [self.names[place] for place in copied_columns(self._frame, Y, skipped)]
        name = str(getattr(Y, "name", None))
        is_other = name in self._places and name not in [*copies, *skip]
        return [*copies, name] if is_other and _is_monotone(self.column(name), Y) else copies

    def dtypes(self, names: Sequence[str]) -> list[Any]:
        dtypes = self._frame.dtypes.tolist()
        return [dtypes[self.place(name, "predictor")] for name in names]

    def matrix(self, names: Sequence[str], levels: Sequence[Sequence[str]]) -> Floats:
        """The named columns. `levels` has those of each, none for a numeric column."""
        places = [self.place(name, "predictor") for name in names]
        if not any(map(len, levels)):
            in_order = places == list(range(len(self.names)))
            block = self._frame if in_order else self._frame.take(places, axis=1)
            if (numbers := as_real_array(block, logical=True)) is not None:
                return numbers
        X = np.empty((len(self._frame), len(names)), order="F")
        for place, name in enumerate(names):
            known = levels[place] if len(levels) else ()
            column = self.column(name)
            values = self._positions(column, known) if len(known) else _numbers(column)
            if values is None:
                raise OctaveError(
                    f"{self._caller}: the table variable '{name}' no longer holds what it held "
                    "when the model was fitted."
                )
            X[:, place] = values
        return X

    def levels(self, name: str) -> list[str]:
        """A column's declared categories, or its sorted texts; empty if it holds numbers."""
        column = self.column(name)
        if column.dtype.name == "category":
            return level_texts(column.cat.categories)
        if _numbers(column) is not None:
            return []
        texts = _distinct_texts(column)
        if texts is None:
            is_wide = any(isinstance(item, np.ndarray) and item.size > 1 for item in column[:1])
            wanted = "one column" if is_wide else "numbers, levels or text"
            raise OctaveError(f"{self._caller}: the table variable '{name}' must hold {wanted}.")
        return sorted(texts[1])

    def _positions(self, column: "pd.Series[Any]", levels: Sequence[str]) -> Floats | None:
        found = _distinct_texts(column)
        if found is None:
            return None
        codes, texts = found
        position_of: dict[str | None, int] = {
            level: position for position, level in enumerate(levels, 1)
        }
        for text in texts:
            if text not in position_of:
                raise OctaveError(
                    f"{self._caller}: the table variable '{column.name}' holds a level the model "
                    f"was not fitted on. It is '{text}'."
                )
        positions: Floats = np.array([*map(position_of.get, texts), np.nan])[codes]
        return positions


class TableData(NamedTuple):
    X: Floats
    Y: Any
    predictor_names: list[str]
    response_names: list[str]  # the columns that Y is, if any
    levels: list[list[str]]
    categorical: list[int]
    texts: Sequence[int] = ()  # the columns that are categorical only for being text


def read_training_table(
    caller: str, frame: "pd.DataFrame", response: object, wanted: object = None
) -> TableData:
    """Split a table by `response`: the names of columns, a formula, or the responses themselves.

    `wanted` is the option `PredictorNames`.
    """
    table = Table(caller, frame)
    if isinstance(response, str) and "~" in response and response not in table.names:
        responses, names = parse_formula(caller, response, table.names)
        if wanted is not None:
            raise OctaveError(
                f"{caller}: 'PredictorNames' cannot be given beside a model formula, which names "
                "the predictors itself."
            )
        Y: Any = table.responses(responses)
    else:
        Y, responses = _responses(caller, table, response, len(frame))
        names = [name for name in table.names if name not in responses]
    if wanted is not None:
        names = _chosen_predictors(caller, wanted, names)
    if not names:
        raise OctaveError(f"{caller}: the table holds no predictors.")
    if Y is not response and (leaks := [n for n in table.copies_of(Y, responses) if n in names]):
        warn_of_leak(caller, leaks[0])
    dtypes = table.dtypes(names)
    kinds = [dtype.kind for dtype in dtypes]
    levels = [[] if kinds[j] in "fiub" else table.levels(name) for j, name in enumerate(names)]
    categorical = [
        place
        for place, name in enumerate(names)
        if levels[place] or (kinds[place] not in "fiu" and _is_logical(table.column(name)))
    ]
    texts = [j for j, dtype in enumerate(dtypes) if levels[j] and dtype.name != "category"]
    return TableData(table.matrix(names, levels), Y, names, responses, levels, categorical, texts)


def _responses(caller: str, table: Table, given: object, rows: int) -> tuple[Any, list[str]]:
    """The responses, and the columns that hold them."""
    if isinstance(given, str):
        if given not in table.names and set(given) & set("+*:^"):
            raise OctaveError(
                f"{caller}: '{given}' is not a model formula: a formula names its response before "
                "a '~'."
            )
        return table.responses(given), [given]
    if row_count(given) == rows:
        copies = table.copies_of(given) if rows else []
        if rows <= _FIRST_ROWS and copies and getattr(given, "name", None) not in copies:
            warn(f"{caller}: '{copies[0]}' is identical to the response, so it is no predictor.")
        return given, copies
    names = as_cellstr(given)
    if not names or not set(names) <= set(table.names):
        raise OctaveError(f"{caller}: the table must have one row per response.")
    return table.responses(names), names


def in_order(Y: Any, names: Sequence[str]) -> Any:
    """A frame of just these responses with its columns in their order. Else Y itself."""
    if len(names) > 1 and is_table(frame := as_pandas(Y)):
        table = Table("", frame)
        if sorted(table.names) == sorted(names):
            return table.responses(names)
    return Y


def copied_columns(X: Any, Y: object, skip: Collection[int] = ()) -> Iterator[int]:
    """The columns of a frame or a matrix that equal one of Y's, wherever that has a value."""
    for response in np.asarray(label_array(Y)).reshape(len(X), -1).T:
        known = np.arange(len(X))
        if is_table(X):  # a matrix comes without such rows, and is spared the import
            import pandas as pd

            known = known[pd.notna(response)]
        first = response[known[:_FIRST_ROWS]].tolist()
        for place, cells in enumerate(_cells(X.take(known[:_FIRST_ROWS], axis=0))):
            if place not in skip and _equal(cells, first):
                column = X.take([place], axis=1).take(known, axis=0)
                if _equal(_cells(column)[0], response[known].tolist()):
                    yield place


def warn_of_leak(caller: str, name: str) -> None:
    warn(
        f"{caller}: the predictor '{name}' is identical to the response, so the model will look "
        "perfect and predict nothing. Leave that column out."
    )


def check_identifiers(caller: str, data: TableData, declared: Collection[int] = ()) -> None:
    """Refuse text that names each row: no new row would hold a level that was trained on."""
    for column in set(data.texts) - set(declared):
        counts = np.bincount(np.nan_to_num(data.X[:, column]).astype(np.int64))[1:]
        singles, rows = int((counts == 1).sum()), len(data.X)
        text = (
            f"{caller}: in {singles} of {rows} rows, the table variable "
            f"'{data.predictor_names[column]}' holds text that no other row has, as an ID does. "
            "Such a row cannot be predicted once it is held out. Leave the column out or, if it "
            "really is a category, give it the dtype 'category'."
        )
        if singles > max(2, 0.9 * rows):
            raise OctaveError(text)
        if singles > max(10, rows / 2):
            warn(text)


def warn_of_lost_rows(caller: str, X: Floats, complete: Mask, names: Sequence[str]) -> None:
    """Name the emptiest column if most rows lack a predictor."""
    if 2 * (count := np.count_nonzero(complete)) < len(X):
        warn(
            f"{caller}: only {count} of {len(X)} rows have every predictor and are trained on. "
            + emptiest_column(X, names)
        )


def emptiest_column(X: Floats, names: Sequence[str]) -> str:
    gaps = np.isnan(X).sum(axis=0)
    return f"'{names[gaps.argmax()]}' is missing in {gaps.max()} rows: leave it out or fill it in."


def without_unused_names(levels: Sequence[str], used: Collection[float]) -> list[str]:
    """Levels with stand-ins for those whose 1-based position is not used, to keep them private."""
    kept = set(used)
    return [name if at in kept else f"{_UNUSED}{at}>" for at, name in enumerate(levels, 1)]


def without_unused_levels(levels: Sequence[Sequence[str]], X: Floats) -> list[list[str]]:
    """The same for each column of a matrix of level numbers."""
    return [
        without_unused_names(own, np.unique(X[:, column]).tolist()) if own else []
        for column, own in enumerate(levels)
    ]


def is_unused(level: str) -> bool:
    return level.startswith(_UNUSED)


def level_texts(levels: Any) -> list[str]:
    """Levels as text, which keeps distinct numbers apart and makes 4.0 the same as 4."""
    values = levels.tolist()
    return [str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in values]


def _chosen_predictors(caller: str, wanted: object, available: list[str]) -> list[str]:
    names = [wanted] if isinstance(wanted, str) else as_cellstr(wanted)
    if names is None:
        raise OctaveError(f"{caller}: 'PredictorNames' must name variables of the table.")
    for name in names:
        if name not in available:
            raise OctaveError(
                f"{caller}: 'PredictorNames' names no variable '{name}' of the table."
            )
    return names


def _typed(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Numbers and booleans that a gap has turned into objects, with their own type again."""
    return column.convert_dtypes() if column.dtype == object else column


def _is_logical(column: "pd.Series[Any]") -> bool:
    return bool(_typed(column).dtype.kind == "b")


def _numbers(column: "pd.Series[Any]") -> Floats | None:
    if column.dtype.kind == "O" and column.isna().all():
        return np.full(len(column), np.nan)
    return as_real_array(_typed(column), logical=True)


def _distinct_texts(column: "pd.Series[Any]") -> tuple[Any, list[str]] | None:
    """Each row's place among the distinct values (-1 if missing), and those values as text."""
    try:
        codes, values = column.array.factorize()
    except TypeError:  # lists or arrays in the cells
        return None
    is_text = column.dtype.name == "category" or as_cellstr(values.tolist()) is not None
    return (codes, level_texts(values)) if is_text else None


def _cells(X: Any) -> list[list[object]]:
    """By column, with None for each gap in a frame."""
    return list((X if isinstance(X, np.ndarray) else X.to_numpy(object, na_value=None)).T.tolist())


def _equal(first: list[object], second: list[object]) -> bool:
    try:
        return first == second and len(first) > 0
    except ValueError:  # arrays in the cells
        return False


def _is_monotone(column: object, response: object) -> bool:
    """Whether the response only rises with the column or only falls, as a logarithm would."""
    x, y = as_vector(column), as_vector(response, logical=True)
    if x is None or y is None:
        return False
    known = ~np.isnan(x + y)
    steps = np.diff(y[known][np.argsort(x[known], kind="stable")])
    return bool(steps.any() and (steps.min() >= 0 or steps.max() <= 0))
