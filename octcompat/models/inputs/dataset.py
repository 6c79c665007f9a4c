"""From the data arguments of a fit to the rows, classes and weights that it uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from octcompat._data.classes import class_of_each, label_texts
from octcompat._data.encoding import (
    DummyCoding,
    Encoder,
    as_predictor_matrix,
    complete_rows,
    default_names,
    dimensions_hint,
    refuse_infinite,
)
from octcompat._data.tables import (
    Table,
    TableData,
    as_pandas,
    check_identifiers,
    copied_columns,
    emptiest_column,
    in_order,
    read_training_table,
    warn_of_leak,
    warn_of_lost_rows,
)
from octcompat._octave.checks import require_same_order
from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import require_memory
from octcompat._octave.values import (
    WORKING_COPIES,
    Floats,
    Mask,
    as_cellstr,
    as_real_array,
    as_vector,
    is_table,
    row_count,
)
from octcompat.models.inputs import class_names as classes
from octcompat.models.inputs.arguments import (
    observations_in_columns,
    scoring_weights,
    training_weights,
    upright,
)
from octcompat.models.inputs.options import Kind


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """The observations that a model keeps. Some may lack a predictor, and so are not trained on."""

    X: Floats
    Y: Any
    targets: Any  # a column for each response, or each row's class counted from 0
    weights: Any  # positive; None if not given; float32 if given so
    rows_used: Mask
    predictor_names: list[str]
    response_names: list[str]
    levels: list[list[str]]  # of a table's columns
    categorical: list[int]
    response_columns: Sequence[str] = ()  # of a table; the names may differ
    class_names: Any = None  # None for a regression
    prior: Floats | None = None  # None for the classes' own shares
    cost: Floats | None = None


def paired_rows(caller: str, X: object, Y: object, transposed: bool) -> tuple[Floats | None, Any]:
    """A matrix X, if it is one, and Y, with a row for each observation."""
    matrix = as_predictor_matrix(X, transposed=transposed, rows=1 if row_count(Y) == 1 else None)
    rows = row_count(X) if matrix is None else len(matrix)
    if rows != row_count(Y := upright(Y, rows, transposed)):
        raise OctaveError(f"{caller}: number of rows in X and Y must be equal.{dimensions_hint(X)}")
    return matrix, Y


def read_dataset(
    caller: str, kind: Kind, X: object, Y: object, options: Mapping[str, Any]
) -> Dataset:
    """Check the data, and leave out rows with no response, no weight or an unwanted class."""
    require_same_order(caller, X=X, Y=Y, Weights=options.get("Weights"))
    source = _read_source(caller, as_pandas(X), as_pandas(Y), options)
    require_memory(caller, "training on X", WORKING_COPIES * source.X.nbytes)
    weights = training_weights(caller, options.get("Weights"), len(source.X))
    kept = np.ones(len(source.X), bool) if weights is None else weights > 0
    targets: Any
    if kind == "regression":
        targets = _read_responses(caller, source.Y)
        kept &= complete_rows(targets)
        targets, class_names = targets[kept], None
        labels = targets[:, 0] if targets.shape[1] == 1 else targets
    else:
        labels, class_names, targets, kept = classes.select_classes(
            caller, source.Y, options.get("ClassNames"), kept
        )
    data = Dataset(
        X=source.X.copy() if kept.all() else source.X[kept],
        Y=labels,
        targets=targets,
        weights=None if weights is None else weights[kept],
        rows_used=kept,
        predictor_names=source.predictor_names,
        response_names=_response_names(caller, source, targets, options.get("ResponseName")),
        levels=source.levels,
        categorical=source.categorical,
        response_columns=source.response_names,
        class_names=class_names,
    )
    _check_values(caller, data)
    if not data.levels:
        _check_for_leak(caller, data)
    if class_names is None:
        return data
    cost = classes.training_cost(caller, options.get("Cost"), class_names)
    prior = classes.parse_prior(caller, options.get("Prior"), class_names)
    return replace(data, prior=prior, cost=cost)


def read_validation_data(
    caller: str, data: Dataset, options: Mapping[str, Any]
) -> tuple[Floats, Floats, Floats]:
    """The rows, their responses or 1-based classes, and their weights."""
    given, columns = as_pandas(options["ValidationData"]), len(data.predictor_names)
    if is_table(given):
        given = (
            given,
            Table(caller, given).responses(data.response_columns or data.response_names),
        )
    if not isinstance(given, list | tuple) or len(given) not in (2, 3):
        raise OctaveError(f"{caller} must be (X, Y), (X, Y, weights) or a table with the response.")
    X, Y, weights = (*map(as_pandas, given), None)[:3]
    require_same_order(caller, X=X, Y=Y, weights=weights)
    transposed = observations_in_columns(caller, options)
    coding = DummyCoding.observed(data.X, data.categorical)
    encoder = Encoder(data.predictor_names, coding, data.levels, own_rows=data.X)
    matrix = encoder.read(caller, X, transposed=transposed)
    Y = Table(caller, X).column(Y) if is_table(X) and isinstance(Y, str) else Y
    if len(matrix) != row_count(Y := upright(Y, len(matrix), transposed)):
        raise OctaveError(f"{caller} must have {columns} predictors and one response for each row.")
    if data.class_names is None:
        targets = _read_responses(caller, in_order(Y, data.response_names))
        if targets.shape[1] != data.targets.shape[1] or np.isinf(targets).any():
            raise OctaveError(f"{caller} must have finite responses, as many as Y has.")
    else:
        places = class_of_each(caller, Y, data.class_names, allow_missing=True)
        targets = np.where(places < 0, np.nan, places + 1.0)[:, None]
    kept = complete_rows(targets)
    responses = targets[kept, 0] if targets.shape[1] == 1 else targets[kept]
    return matrix[kept], responses, scoring_weights(caller, weights, len(matrix))[kept]


def _read_source(caller: str, X: object, Y: object, options: Mapping[str, Any]) -> TableData:
    transposed = observations_in_columns(caller, options)
    if is_table(X):
        if transposed:
            raise OctaveError(f"{caller}: 'ObservationsIn' must be 'rows' for a table.")
        source = read_training_table(caller, X, Y, options.get("PredictorNames"))
    else:
        matrix, Y = paired_rows(caller, X, Y, transposed)
        if matrix is None:
            hint = dimensions_hint(X) or " It must be a matrix of real numbers or a DataFrame."
            raise OctaveError(f"{caller}: invalid values in X.{hint}")
        names = _predictor_names(caller, options.get("PredictorNames"), matrix.shape[1])
        source = TableData(matrix, Y, names, [], [], [])
    named = categorical_columns(
        caller, options.get("CategoricalPredictors"), source.predictor_names, is_table(X)
    )
    check_identifiers(caller, source, named)
    return source._replace(categorical=sorted({*source.categorical, *named}))


def _response_names(caller: str, source: TableData, targets: Any, given: object) -> list[str]:
    count = 1 if targets.ndim == 1 else targets.shape[1]
    if given is None:
        if len(source.response_names) == count:
            return source.response_names
        if count > 1 and is_table(source.Y):
            return [str(name) for name in source.Y.columns]
        return ["Y"] if count == 1 else [f"Y{number}" for number in range(1, count + 1)]
    names = [str(given)] if isinstance(given, str) else as_cellstr(given) if count > 1 else None
    if names is None or len(names) != count:
        hint = f" Give a list of {count}, one for each response." if count > 1 else ""
        raise OctaveError(f"{caller}: 'ResponseName' must be a character vector.{hint}")
    return names


def _predictor_names(caller: str, given: object, columns: int) -> list[str]:
    if given is None:
        return default_names(columns)
    names = as_cellstr(given)
    if names is None:
        raise OctaveError(f"{caller}: 'PredictorNames' must be supplied as a cellstring array.")
    if len(names) != columns:
        raise OctaveError(f"{caller}: 'PredictorNames' must have the same number of columns as X.")
    return names


# What Octave says of a bad CategoricalPredictors: for a matrix, and for a table.
_NOT_A_SELECTION = (
    "'CategoricalPredictors' must be a vector of positive integers, a logical vector, a "
    "character matrix, a string array, a cell array of character vectors or 'all'.",
    "'CategoricalPredictors' must name or index the predictors of the table.",
)
_MASK_LENGTH = (
    "a logical 'CategoricalPredictors' must have one element per predictor.",
    "'CategoricalPredictors' as a logical vector must have one value per predictor.",
)
_UNKNOWN_NAME = (
    "'CategoricalPredictors' does not name a predictor: '{}'",
    "'CategoricalPredictors' names no predictor '{}' of the table.",
)
_INDEX_TOO_LARGE = (
    "'CategoricalPredictors' indices must not exceed the number of predictors.",
    "'CategoricalPredictors' must index the predictors of the table.",
)
_BAD_INDEX = (_NOT_A_SELECTION[0], _INDEX_TOO_LARGE[1])


def categorical_columns(
    caller: str, selection: Any, names: Sequence[str], of_table: bool = False
) -> list[int]:
    """The columns, counted from 0, that the option `CategoricalPredictors` selects."""
    if selection is None:
        return []
    if isinstance(selection, str) and selection.lower() == "all":
        return list(range(len(names)))
    wanted = [selection] if isinstance(selection, str) else as_cellstr(selection)
    if wanted is not None:
        if unknown := [name for name in wanted if name not in names]:
            raise OctaveError(f"{caller}: {_UNKNOWN_NAME[of_table].format(unknown[0])}")
        return [names.index(name) for name in wanted]
    numbers = as_vector(selection, logical=True)
    if numbers is None:
        raise OctaveError(f"{caller}: {_NOT_A_SELECTION[of_table]}")
    if as_real_array(selection) is None:
        if len(numbers) != len(names):
            raise OctaveError(f"{caller}: {_MASK_LENGTH[of_table]}")
        return [int(column) for column in np.flatnonzero(numbers)]
    if not np.all((numbers >= 1) & (numbers == np.floor(numbers))):
        raise OctaveError(f"{caller}: {_BAD_INDEX[of_table]} Columns are counted from 1.")
    if np.any(numbers > len(names)):
        raise OctaveError(f"{caller}: {_INDEX_TOO_LARGE[of_table]}")
    return [int(number) - 1 for number in numbers]


def _read_responses(caller: str, Y: object) -> Floats:
    """A column for each response."""
    responses = as_real_array(Y)
    if responses is None:
        raise OctaveError(f"{caller}: Y must be a real numeric vector.")
    if responses.ndim > 2 or not responses.size:
        raise OctaveError(f"{caller}: Y must be a vector. Several responses go in a matrix.")
    return responses.reshape(row_count(Y), -1)


def _check_for_leak(caller: str, data: Dataset) -> None:
    """A matrix's columns cannot be told apart by name, so a copy of Y stays, with a warning."""
    if isinstance(data.Y, np.ndarray) and data.Y.dtype.kind in "fiub" and data.X.shape[1] > 1:
        for column in copied_columns(data.X, data.Y):
            if np.ptp(data.X[:, column]):
                return warn_of_leak(caller, data.predictor_names[column])


def _check_values(caller: str, data: Dataset) -> None:
    text, rows = "Row {row} holds Inf, in '{name}'.", data.rows_used
    refuse_infinite(caller, f"invalid values in X. {text}", data.X, data.predictor_names, rows)
    complete = complete_rows(data.X)
    if not (data.X.size and complete.any()):
        hint = emptiest_column(data.X, data.predictor_names) if data.X.size else ""
        raise OctaveError(
            f"{caller}: invalid values in X. No row has both a response and every predictor. {hint}"
        )
    if data.class_names is None:
        names = data.response_names
        refuse_infinite(caller, f"invalid values in Y. {text}", data.targets, names, rows)
    elif not (counts := np.bincount(data.targets[complete], None, len(data.class_names))).all():
        name = label_texts(data.class_names)[int(np.argmin(counts))]
        raise OctaveError(
            f"{caller}: every row of class '{name}' has a missing predictor, so that class cannot "
            "be learnt. Fill in the values, or leave the class out with 'ClassNames'. "
            + emptiest_column(data.X, data.predictor_names)
        )
    warn_of_lost_rows(caller, data.X, complete, data.predictor_names)
