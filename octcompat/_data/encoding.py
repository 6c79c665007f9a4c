"""From a user's rows to a network's inputs: by name, with a 0/1 column for each level, scaled."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from octcompat._data.scaling import UNSCALED, Scaling
from octcompat._data.tables import Table, as_pandas, is_unused
from octcompat._octave.errors import OctaveError, listed, warn
from octcompat._octave.limits import require_memory
from octcompat._octave.values import (
    WORKING_COPIES,
    Floats,
    Mask,
    as_observations,
    as_real_array,
    is_empty,
    is_pandas,
    is_table,
)
from octcompat.stats.naming import number_name

# What is known of a categorical column in a matrix: the names of its levels; nothing, as in
# Octave's files; or that it holds level numbers.
LevelReading: TypeAlias = Literal["named", "lost", "numbers"]


def default_names(columns: int) -> list[str]:
    return [f"x{number}" for number in range(1, columns + 1)]


def as_predictor_matrix(
    X: object, *, transposed: bool = False, rows: int | None = None, columns: int | None = None
) -> Floats | None:
    """Numbers or booleans as a matrix with a row per observation. It may share X's memory."""
    array = as_real_array(X, logical=True)
    if array is None or array.ndim > 2:
        return None
    if array.ndim < 2:
        return as_observations(array, rows=rows, columns=columns)
    return array.T if transposed else array


def dimensions_hint(X: object) -> str:
    """What to do with numbers that have too many dimensions, if that is the fault."""
    array = as_real_array(X, logical=True)
    if array is None or array.ndim <= 2:
        return ""
    return f" It is {array.ndim}-D: make each observation a row, as X.reshape(len(X), -1) does."


def complete_rows(X: Floats) -> Mask:
    missing = np.isnan(X)
    return np.asarray(~missing.any(axis=1)) if missing.any() else np.ones(len(X), bool)


def refuse_infinite(
    caller: str, text: str, X: Floats, names: Sequence[str], rows: int | Mask = 0
) -> None:
    """`text` takes `row` and `name`. X has the rows from `rows` on, or those that it marks."""
    if (is_infinite := np.isinf(X)).any():
        row, column = np.argwhere(is_infinite)[0]
        row = rows + row if np.ndim(rows) == 0 else np.flatnonzero(rows)[row]
        raise OctaveError(f"{caller}: {text.format(row=row + 1, name=names[column])}")


class DummyCoding:
    """Which columns of a matrix are categorical, and the levels of each.

    Parameters
    ----------
    column_count
        Columns of the matrix before coding.
    levels
        For each categorical column (counted from 0), its levels in ascending order.
    """

    def __init__(self, column_count: int, levels: Mapping[int, Floats]) -> None:
        self.column_count = column_count
        self.levels = dict(sorted(levels.items()))
        widths = np.ones(column_count, np.int64)
        widths[list(self.levels)] = [len(values) for values in self.levels.values()]
        self._is_numeric = np.ones(column_count, bool)
        self._is_numeric[list(self.levels)] = False
        self._starts = np.cumsum(widths) - widths
        self.is_dummy: Mask = np.repeat(~self._is_numeric, widths)
        self.width = len(self.is_dummy)

    @classmethod
    def observed(cls, X: Floats, categorical: Sequence[int]) -> "DummyCoding":
        """Take as levels the values that the categorical columns hold."""
        levels = {column: np.unique(X[~np.isnan(X[:, column]), column]) for column in categorical}
        return cls(X.shape[1], levels)

    def expand(self, caller: str, X: Floats) -> Floats:
        """The coded matrix; `X` itself if nothing is categorical.

        A value that is not a level makes all the columns of its predictor NaN.
        """
        if not self.levels:
            return X
        most = max(map(len, self.levels.values()))
        what = f"a 0/1 column for each of a categorical predictor's {most} levels"
        require_memory(caller, what, WORKING_COPIES * 8.0 * len(X) * self.width)
        coded = np.zeros((len(X), self.width))
        coded[:, self._starts[self._is_numeric]] = X[:, self._is_numeric]
        rows = np.arange(len(X))
        for column, levels in self.levels.items():
            start, values = self._starts[column], X[:, column]
            position = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
            coded[rows, start + position] = 1.0
            coded[levels[position] != values, start : start + len(levels)] = np.nan
        return coded

    def expanded_names(self, names: Sequence[str]) -> list[str]:
        """A name for each coded column, such as `x1 == 3`."""
        expanded = []
        for column, name in enumerate(names):
            if column in self.levels:
                expanded += [f"{name} == {number_name(level)}" for level in self.levels[column]]
            else:
                expanded.append(name)
        return expanded


@dataclass(frozen=True)
class Encoder:
    """Turns rows into a network's inputs.

    `read` gives a matrix with a column per predictor, in which a table's text and categories are
    level numbers. `encode` takes such a matrix the rest of the way.
    """

    names: list[str]
    coding: DummyCoding
    table_levels: Sequence[Sequence[str]] = ()
    scaling: Scaling = UNSCALED
    by_name: bool = True  # or the network never knew its predictors' names
    reading: LevelReading = "named"
    own_rows: Floats | None = None  # as `read` would give them

    @staticmethod
    def of_numbers(count: int, names: Sequence[str] | None = None) -> "Encoder":
        return _numeric_encoder(count, tuple(names or ()))

    def read(
        self, caller: str, X: Any, argument: str = "X", owner: str = "model", *,
        transposed: bool = False,
    ) -> Floats:  # fmt: skip
        """Check X. `argument` and `owner` word the errors."""
        columns, has_names = len(self.names), False
        if type(X) is not np.ndarray and self.by_name:
            X = self._series_as_table(caller, argument, as_pandas(X))
            has_names = is_table(X)
        matrix: Floats | None
        if has_names:
            matrix = Table(caller, X).matrix(self.names, self.table_levels)
        else:
            matrix = as_predictor_matrix(X, transposed=transposed, columns=columns)
        if is_empty(X if matrix is None else matrix):
            raise OctaveError(f"{caller}: {argument} is empty.")
        if matrix is None:
            hint = dimensions_hint(X)
            raise OctaveError(
                f"{caller}: {argument} must be a real numeric matrix or a table.{hint}"
            )
        if matrix.shape[1] != columns:
            raise OctaveError(
                f"{caller}: {argument} must have the same number of predictors as the trained "
                f"{owner}. It has {matrix.shape[1]} instead of {columns}."
            )
        if self.reading == "lost":
            self._check_nameless_levels(caller, matrix)
        elif self.reading == "named" and self._level_values and not has_names:
            return self._as_level_numbers(caller, matrix)
        return matrix

    def encode(self, caller: str, X: Floats) -> tuple[Floats, Mask | None]:
        """The inputs, and `missing_rows`."""
        coded = self.coding.expand(caller, X)
        return self.scaling.inputs(coded), self.missing_rows(caller, X, coded)

    def missing_rows(
        self, caller: str, X: Floats, coded: Floats, first_row: int = 0
    ) -> Mask | None:
        """Which rows lack a predictor or hold an unknown level, if any do. Inf is refused."""
        if np.isfinite(coded).all():
            return None
        text = "row {row} of the predictors holds Inf, in '{name}'."
        refuse_infinite(caller, text, X, self.names, first_row)
        return np.asarray(np.isnan(coded).any(axis=1))

    def _series_as_table(self, caller: str, argument: str, X: Any) -> Any:
        """A Series is a row if its index names the predictors, or else the only predictor."""
        if type(X).__name__ != "Series":
            return X
        labels = [str(label) for label in X.index] if is_pandas(X, "Series") else []
        absent = [name for name in self.names if name not in labels]
        if not absent:
            return X.to_frame().T.infer_objects()
        if len(self.names) == 1 and str(X.name) == self.names[0]:
            return as_pandas(X.to_frame())
        if self.names == ["x1"] or (len(self.names) == 1 and not X.name):
            return X
        raise OctaveError(
            f"{caller}: {argument} is a Series, but neither a row nor the model's only predictor: "
            f"it lacks {listed(absent)}. Give a DataFrame, or {argument}.to_numpy() to go by "
            "position."
        )

    @functools.cached_property
    def _level_values(self) -> dict[int, Floats]:
        """The levels that are numbers themselves, in columns where those are not 1, 2, 3, ..."""
        found = {}
        for column, levels in enumerate(self.table_levels):
            try:
                values = np.array([np.nan if is_unused(name) else float(name) for name in levels])
            except ValueError:
                continue
            if (np.abs(values - np.arange(1, len(values) + 1)) > 0).any():
                found[column] = values
        return found

    def _as_level_numbers(self, caller: str, X: Floats) -> Floats:
        """A matrix may hold such levels or their numbers. Take the only reading that fits."""
        if self.own_rows is not None and np.may_share_memory(X, self.own_rows):
            return X
        translated, fit_as_numbers, fit_as_values = X.copy(), True, True
        for column, values in self._level_values.items():
            rows, order = ~np.isnan(X[:, column]), np.argsort(values)
            given = X[rows, column]
            places = order[np.minimum(np.searchsorted(values[order], given), len(order) - 1)]
            fit_as_numbers &= bool(np.isin(given, order + 1).all())
            fit_as_values &= np.array_equal(values[places], given)
            translated[rows, column] = places + 1
        if fit_as_numbers and fit_as_values:
            if np.array_equal(X, translated, equal_nan=True):
                return X
            fit_as_numbers, fit_as_values = self._are_own(X), self._are_own(translated)
        if fit_as_numbers != fit_as_values:
            return X if fit_as_numbers else translated
        column = next(iter(self._level_values))
        raise OctaveError(
            f"{caller}: '{self.names[column]}' is categorical, with the levels "
            f"{listed(self.table_levels[column])}, and this matrix does not show whether it holds "
            "those or their numbers 1, 2, ..., as the model's X does. Give a DataFrame."
        )

    def _check_nameless_levels(self, caller: str, X: Floats) -> None:
        for column, numbers in self.coding.levels.items():
            given = np.unique(X[~np.isnan(X[:, column]), column])
            may_be_numbers = np.isin(numbers, np.arange(1, 3 * len(numbers) + 1)).all()
            if not may_be_numbers or np.array_equal(given, numbers):
                continue
            text = (
                f"{caller}: Octave's model files omit the levels of '{self.names[column]}', so it "
                f"must hold level numbers, from 1 to {numbers[-1]:g}, not the levels themselves."
            )
            if numbers[0] == 1 and len(strays := np.setdiff1d(given, numbers)):
                raise OctaveError(f"{text} It holds {strays[0]:g}.")
            if not self._are_own(X):
                warn(text)

    def _are_own(self, X: Floats) -> bool:
        """Whether every row is one that the model keeps."""
        if self.own_rows is None:
            return False
        row = np.dtype((np.void, 8 * X.shape[1]))
        given, own = (np.ascontiguousarray(rows).view(row) for rows in (X, self.own_rows))
        return bool(np.isin(given, own).all())


@functools.lru_cache(maxsize=16)
def _numeric_encoder(count: int, names: tuple[str, ...]) -> Encoder:
    return Encoder(list(names or default_names(count)), DummyCoding(count, {}), by_name=bool(names))
