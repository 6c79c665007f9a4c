"""Partial dependence: the mean prediction as one or two predictors are set to chosen values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np

from octcompat._data.classes import label_texts, places_of
from octcompat._data.encoding import as_predictor_matrix, default_names
from octcompat._data.tables import as_pandas
from octcompat._octave.calls import check_nargout, first_outputs, octave_arity, parse_options
from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import require_memory
from octcompat._octave.values import (
    Floats,
    as_boolean,
    as_cellstr,
    as_choice,
    as_count,
    as_observations,
    as_real_array,
    as_vector,
    is_empty,
    is_table,
)
from octcompat._random import RngArgument, resolve_stream
from octcompat._training.adapters import AnyNetwork, as_trained
from octcompat._training.trained import Trained
from octcompat.core.sums import column_means
from octcompat.models.inputs.arguments import Data
from octcompat.models.inputs.dataset import categorical_columns

_POINTS = 100
_BLOCK_VALUES = 2**19
_OPTIONS = (
    *("Labels", "Data", "QueryPoints", "NumObservationsToSample", "CategoricalPredictors"),
    *("OutputColumns", "IncludeInteractions", "IncludeIntercept", "UseParallel"),
    *("PredictionForMissingValue", "Conditional", "Parent"),
)
_ONLY_FOR_GAMS = "applies only to a generalized additive model."

Subject: TypeAlias = AnyNetwork | Callable[[Floats], object]
Variables: TypeAlias = int | str | Sequence[int] | Sequence[str]


class DependenceOptions(TypedDict, total=False):
    Labels: Data
    Data: Data
    QueryPoints: Data
    NumObservationsToSample: int
    CategoricalPredictors: Data
    OutputColumns: Data
    rng: RngArgument


@overload
def partialDependence(
    Mdl: Subject, Vars: Variables, *args: object, nargout: Literal[1] = 1,
    **options: Unpack[DependenceOptions],
) -> Floats: ...  # fmt: skip
@overload
def partialDependence(
    Mdl: Subject, Vars: Variables, *args: object, nargout: Literal[2, 3],
    **options: Unpack[DependenceOptions],
) -> tuple[Floats, ...]: ...  # fmt: skip
@octave_arity("partialDependence", several_outputs=True)
def partialDependence(
    Mdl: object = None, Vars: object = None, *args: object, nargout: int = 1,
    rng: RngArgument = None, **options: object,
) -> Any:  # fmt: skip
    """The mean prediction over the data as one or two predictors vary.

    Call it as `partialDependence(Mdl, Vars, Labels, Data)` for a classifier, and without `Labels`
    for a regression model or a function. A full model needs no `Data`.

    Parameters
    ----------
    Mdl : model or function
        Any trained network, or a function from a matrix to a prediction for each row.
    Vars : int, str, or a list of two
        The predictors to vary, by 1-based column or by name.

    Other Parameters
    ----------------
    Labels : label or list of labels
        The classes whose scores are averaged.
    Data : array or DataFrame
        The rows to average over.
    QueryPoints : vector, matrix of two columns, or tuple of vectors, optional
        The values to try. By default 100 across the data's range, or a categorical's levels.
    NumObservationsToSample : int, optional
        Average over a random sample of this many rows.
    CategoricalPredictors, OutputColumns : optional
        For a function: which of its inputs are categorical, and which of its outputs to keep.
    nargout : int
        Up to 3.
    rng : seed or Stream, optional
        Draw the sample from this instead of the global stream.

    Returns
    -------
    pd : ndarray
        For one predictor, outputs x len(x). For two, len(y) x len(x), with the outputs as a
        first dimension if there are several.
    x, y : ndarray
        The values of the first and the second predictor.
    """
    check_nargout("partialDependence", nargout, 3)
    query = parse_query("partialDependence", Mdl, Vars, args, options, rng)
    x, y = (*query.points, np.empty(0))[:2]
    return first_outputs(nargout, query.average(), x, y)


@dataclass(frozen=True)
class Query:
    """What to vary, over which rows. Each tuple has an entry for each predictor that varies."""

    score: Callable[[Floats], Floats]  # from rows to a column for each output
    data: Floats
    columns: tuple[int, ...]
    names: tuple[str, ...]
    points: tuple[Floats, ...]
    is_categorical: tuple[bool, ...]
    labels: list[str]  # a classifier's outputs
    options: Mapping[str, Any]  # as given, so that a plot finds `Conditional` and `Parent`
    trained: Trained | None  # None for a function
    scores_rows_apart: bool  # so that one call may hold the rows of several points

    def average(self) -> Floats:
        means = np.concatenate([column_means(block) for block in self._blocks()]).T
        if len(self.points) == 1:
            return means
        grid: Floats = means.reshape(len(means), len(self.points[1]), -1)
        return grid[0] if len(grid) == 1 else grid

    def individual(self) -> Floats:
        """Each row's own curve, as rows x points x outputs."""
        return np.concatenate(list(self._blocks()), axis=1)

    def _blocks(self) -> Iterator[Floats]:
        settings = np.stack([axis.ravel() for axis in np.meshgrid(*self.points)], axis=1)
        step = max(1, _BLOCK_VALUES // self.data.size) if self.scores_rows_apart else 1
        for start in range(0, len(settings), step):
            chosen = settings[start : start + step]
            rows = np.repeat(self.data[:, None, :], len(chosen), axis=1)
            rows[:, :, list(self.columns)] = chosen
            scores = self.score(rows.reshape(-1, self.data.shape[1]))
            yield scores.reshape(len(self.data), len(chosen), -1)


def parse_query(
    caller: str, Mdl: Any, Vars: object, args: Sequence[object],
    keywords: Mapping[str, object], rng: RngArgument = None,
) -> Query:  # fmt: skip
    """Check the arguments of `partialDependence`, or of `plotPartialDependence` as `caller`."""
    if Mdl is None or Vars is None:
        raise OctaveError(f"{caller}: too few input arguments.")
    args = [as_pandas(arg) for arg in args]
    tables = [value for value in (*args, *keywords.values()) if is_table(value)]
    model = as_trained(caller, Mdl, tables[0] if tables else None)
    if model.held_out is not None if model else not callable(Mdl):
        raise OctaveError(
            f"{caller}: MDL must be a fitted model that predicts, or a function handle."
        )
    options = _read_options(caller, model, list(args), keywords)
    data = _read_data(caller, model, as_pandas(options.get("Data")))
    labels: list[str] = []
    if model:
        names, categorical = model.encoder.names, list(model.encoder.coding.levels)
        score, labels = _model_scorer(caller, model, options.get("Labels"))
        apart = model.scores_rows_apart
    else:
        names, apart = default_names(data.shape[1]), False
        categorical = categorical_columns(caller, options.get("CategoricalPredictors"), names)
        score = _function_scorer(caller, Mdl, options.get("OutputColumns", "all"))
    columns = _read_columns(caller, Vars, names)
    flags = tuple(column in categorical for column in columns)
    given = _given_points(caller, options.get("QueryPoints"), flags)
    points = _points(caller, data, columns, flags, given)  # refuses before the sample is drawn
    require_memory(caller, "so many query points", 32.0 * np.prod([float(len(p)) for p in points]))
    if "NumObservationsToSample" in options:
        if (count := as_count(options["NumObservationsToSample"])) is None:
            raise OctaveError(f"{caller}: 'NumObservationsToSample' must be a positive integer.")
        if count < len(data):
            data = data[resolve_stream(caller, rng).permutation(len(data), count) - 1]
            points = _points(caller, data, columns, flags, given)
    varied = tuple(names[column] for column in columns)
    return Query(score, data, columns, varied, points, flags, labels, options, model, apart)


def _read_options(
    caller: str, model: Trained | None, args: list[object], keywords: Mapping[str, object]
) -> dict[str, Any]:
    options: dict[str, Any] = {}
    is_classifier = model is not None and model.classes is not None
    if is_classifier and args:
        options["Labels"] = args.pop(0)
    if args and not isinstance(args[0], str):
        options["Data"] = args.pop(0)
        if not is_table(options["Data"]) and as_real_array(options["Data"]) is None:
            options["Data" if is_classifier else "Labels"] = options.pop("Data")
    unknown = "unknown optional argument or misplaced value."
    options |= parse_options(caller, args, keywords, _OPTIONS, unpaired=unknown, invalid=unknown)
    options = {name: value for name, value in options.items() if not is_empty(value)}
    is_model = model is not None
    intercept = as_boolean(options.get("IncludeIntercept", True))
    for is_wrong, text in (
        (
            is_classifier and "Labels" not in options,
            "LABELS is required for a classification model.",
        ),
        (
            not is_classifier and "Labels" in options,
            "LABELS applies only to a classification model.",
        ),
        ("UseParallel" in options, "'UseParallel' is not implemented."),
        ("PredictionForMissingValue" in options, "'PredictionForMissingValue' is not implemented."),
        (
            caller == "partialDependence" and {"Conditional", "Parent"} & set(options),
            "'Conditional' and 'Parent' belong to plotPartialDependence.",
        ),
        ("IncludeInteractions" in options, f"'IncludeInteractions' {_ONLY_FOR_GAMS}"),
        (intercept is None, "'IncludeIntercept' must be true or false."),
        (not intercept, f"'IncludeIntercept' {_ONLY_FOR_GAMS}"),
        (
            is_model and "CategoricalPredictors" in options,
            "'CategoricalPredictors' applies only to a function handle, a model carrying its own.",
        ),
        (
            is_model and not as_choice(options.get("OutputColumns", "all"), ["all"]),
            "'OutputColumns' applies only to a function handle.",
        ),
    ):
        if is_wrong:
            raise OctaveError(f"{caller}: {text}")
    return options


def _read_data(caller: str, model: Trained | None, given: object) -> Floats:
    if given is None:
        if model is None:
            raise OctaveError(f"{caller}: DATA is required when the model is a function handle.")
        if model.own_rows is None:
            raise OctaveError(
                f"{caller}: DATA is required for a model that does not keep the observations it "
                "was fitted on."
            )
        return model.own_rows().X
    if model and is_table(given):
        return model.read(caller, given, "DATA")
    columns = len(model.encoder.names) if model else None
    data = as_predictor_matrix(given, columns=columns)
    if data is None or not data.size:
        raise OctaveError(f"{caller}: DATA must be a real numeric matrix.")
    if columns not in (None, data.shape[1]):
        raise OctaveError(f"{caller}: DATA must have one column per predictor of the model.")
    return model.read(caller, given, "DATA") if model else data


def _model_scorer(
    caller: str, model: Trained, labels: object
) -> tuple[Callable[[Floats], Floats], list[str]]:
    if model.classes is None:
        return lambda rows: model.forward(caller, rows)[1], []
    places = places_of(labels, model.classes)
    if np.any(places < 0):
        raise OctaveError(f"{caller}: LABELS names a class the model was not fitted with.")
    texts = label_texts(model.classes)
    return lambda rows: model.forward(caller, rows)[1][:, places], [texts[k] for k in places]


def _function_scorer(
    caller: str, function: Callable[..., object], wanted: object
) -> Callable[[Floats], Floats]:
    kept = None if as_choice(wanted, ["all"]) else _as_indices(wanted, np.inf)
    if kept is None and not as_choice(wanted, ["all"]):
        raise OctaveError(
            f"{caller}: 'OutputColumns' must be a vector of positive integers or 'all'."
        )

    def score(rows: Floats) -> Floats:
        result = as_real_array(function(rows))
        if result is None or len(result := as_observations(result, rows=len(rows))) != len(rows):
            raise OctaveError(
                "the function must answer with a real numeric column per observation."
            )
        if kept is not None and max(kept) >= result.shape[1]:
            raise OctaveError("'OutputColumns' must index the columns the function answers with.")
        return result if kept is None else result[:, kept]

    return score


def _as_indices(value: object, most: float) -> list[int] | None:
    """1-based numbers up to `most`, counted from 0."""
    numbers = as_vector(value)
    if numbers is None or not all(x.is_integer() and 1 <= x <= most for x in numbers.tolist()):
        return None
    return [int(number) - 1 for number in numbers]


def _read_columns(caller: str, Vars: object, names: list[str]) -> tuple[int, ...]:
    wanted = [Vars] if isinstance(Vars, str) else as_cellstr(Vars)
    if wanted is not None:
        if unknown := [name for name in wanted if name not in names]:
            raise OctaveError(f"{caller}: VARS does not name a predictor: '{unknown[0]}'")
        columns: list[int] | None = [names.index(name) for name in wanted]
    elif as_vector(Vars) is None:
        raise OctaveError(
            f"{caller}: VARS must be one or two predictor indices or predictor names."
        )
    else:
        columns = _as_indices(Vars, len(names))
    if columns is None:
        raise OctaveError(f"{caller}: VARS must index the predictors of the model.")
    if len(columns) not in (1, 2):
        raise OctaveError(f"{caller}: VARS must name one or two predictors.")
    if len(set(columns)) != len(columns):
        raise OctaveError(f"{caller}: VARS must name two different predictors.")
    return tuple(columns)


def _given_points(caller: str, given: Any, flags: tuple[bool, ...]) -> Sequence[Floats | None]:
    """The option `QueryPoints`, by predictor. A tuple or a list of arrays stands for a cell."""
    if given is None or all(flags):
        return [None] * len(flags)
    is_cell = isinstance(given, list | tuple) and not all(map(np.isscalar, given))
    if isinstance(given, list) and all(isinstance(item, list) for item in given):
        is_cell = as_real_array(given) is None or len(given[0]) != len(flags)
    if is_cell:
        if len(given) != len(flags):
            raise OctaveError(
                f"{caller}: 'QueryPoints' given as a cell must hold one vector per variable."
            )
        vectors = [as_vector(item) for item in given]
        if any(vector is None or not len(vector) for vector in vectors):
            raise OctaveError(f"{caller}: each 'QueryPoints' vector must be a real numeric vector.")
        return vectors
    matrix = as_real_array(given)
    if matrix is None:
        raise OctaveError(f"{caller}: 'QueryPoints' must be a real numeric vector or matrix.")
    if len(flags) == 1:
        if as_vector(matrix) is None:
            raise OctaveError(f"{caller}: 'QueryPoints' must be a vector for a single variable.")
        return [matrix.ravel()]
    if np.atleast_2d(matrix).shape[1:] != (2,):
        raise OctaveError(
            f"{caller}: 'QueryPoints' must have one column per variable, or be a cell holding a "
            "vector for each."
        )
    return list(np.atleast_2d(matrix).T)


def _points(
    caller: str, data: Floats, columns: Sequence[int], flags: Sequence[bool],
    given: Sequence[Floats | None],
) -> tuple[Floats, ...]:  # fmt: skip
    points = []
    for column, is_categorical, chosen in zip(columns, flags, given, strict=True):
        values = data[~np.isnan(data[:, column]), column]
        if chosen is not None and not is_categorical:
            points.append(chosen.copy())
        elif not len(values):
            raise OctaveError(f"{caller}: DATA holds no value of a variable to vary.")
        elif is_categorical or values.min() == values.max():
            points.append(np.unique(values))
        else:
            # Octave's linspace steps inwards from both ends.
            low, high = values.min(), values.max()
            steps = np.arange(_POINTS // 2) * ((high - low) / (_POINTS - 1))
            points.append(np.concatenate((low + steps, (high - steps)[::-1])))
    return tuple(points)
