"""`crossval` of a function, as opposed to a model."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np

from octcompat._octave.calls import parse_options
from octcompat._octave.checks import Checks, require_same_order
from octcompat._octave.values import (
    Floats,
    Integers,
    as_choice,
    as_flag,
    as_real_array,
    as_vector,
    is_empty,
    row_count,
)
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat.core.sums import column_means, ordered_sum
from octcompat.stats.labels import MISSING, UNSEEN, as_labels, label_array, take_rows
from octcompat.stats.partition import cvpartition

_CHECK = Checks("crossval")
_PARTITIONS = ("KFold", "Holdout", "Leaveout", "Partition")
_OPTIONS = (*_PARTITIONS, "MCReps", "Stratify", "Predfun")

Split = tuple[Integers, Integers]  # the rows to train on and the rows to test on


class CrossvalOptions(TypedDict, total=False):
    KFold: int
    Holdout: float
    Leaveout: bool | int | str
    Partition: cvpartition
    MCReps: int
    Stratify: object
    Predfun: Callable[..., object]


@overload
def crossval_function(
    f: Literal["mse", "mcr"], *args: object, rng: RngArgument = None,
    **options: Unpack[CrossvalOptions],
) -> float: ...  # fmt: skip
@overload
def crossval_function(
    f: Callable[..., object], *args: object, rng: RngArgument = None,
    **options: Unpack[CrossvalOptions],
) -> Floats: ...  # fmt: skip
def crossval_function(
    f: object, *args: object, rng: RngArgument = None, **options: Unpack[CrossvalOptions]
) -> Floats | float:
    """Cross-validate a function of the data: `crossval(f, X, y)` or `crossval('mse', X, y, ...)`.

    Parameters
    ----------
    f : callable or {'mse', 'mcr'}
        A function of each data argument's training rows, then each one's test rows, which returns
        a number or a row of them. Or a loss, measured on the predictions of `Predfun`.
    *args
        The data, with a row for each observation, then any ``'Name', value`` pairs.
    Predfun : callable
        For a loss: ``Predfun(Xtrain, ytrain, Xtest)`` returns a prediction for each test row.
    KFold, Holdout, Leaveout, Partition
        At most one; by default 10 folds. `Partition` is a `cvpartition`.
    Stratify : array_like, optional
        Labels whose proportions each set keeps.
    MCReps : int, default 1
        How many partitions to draw.
    rng : float or Stream, optional
        Draw the partitions from this instead of the global stream.

    Returns
    -------
    float or ndarray
        The loss. Or the values of `f`: numbers as a matrix with a row for each repetition and a
        column for each test set, and rows one below another.
    """
    stream = resolve_stream("crossval", rng)
    count = next((place for place, arg in enumerate(args) if isinstance(arg, str)), len(args))
    data = args[:count]
    given = parse_options("crossval", args[count:], options, _OPTIONS)
    given = {name: value for name, value in given.items() if not is_empty(value)}
    if as_flag(given.get("Leaveout")) is False or as_choice(given.get("Leaveout"), ["off"]):
        del given["Leaveout"]
    if isinstance(f, str):
        return _loss(f, data, given, stream)
    if not callable(f):
        raise _CHECK.error("invalid first input argument. Give a model, a function or a loss.")
    if not data:
        raise _CHECK.error("X is required for values evaluation.")

    def evaluate(split: Split, failure: str = "") -> Floats:
        parts = [take_rows(variable, rows) for rows in split for variable in data]
        value = as_real_array(_call(f, parts, failure), logical=True)
        if value is None or value.shape[:-1] not in ((), (1,)):
            raise _CHECK.error("function handle must return a scalar or a row vector.")
        return value.flatten()

    trial = "bad function handle to cross-validate."
    values = [list(map(evaluate, sets)) for sets in _splits(data, given, stream, evaluate, trial)]
    if len(widths := {len(row) for rows in values for row in rows}) > 1:
        raise _CHECK.error(f"the function returned rows of different lengths: {sorted(widths)}.")
    table = np.array(values)
    return table[:, :, 0] if widths == {1} else np.concatenate(table)


def _loss(name: str, data: Sequence[object], given: dict[str, Any], stream: Stream) -> float:
    if name not in ("mse", "mcr"):
        raise _CHECK.error("criterion must be 'mse' or 'mcr'.")
    if not callable(predict := given.get("Predfun")):
        raise _CHECK.error("prediction function handle is required for error evaluation.")
    if len(data) < 2:
        raise _CHECK.error("X and Y are required for error evaluation.")

    def evaluate(split: Split, failure: str = "") -> tuple[float, int]:
        training, test = split
        parts = [take_rows(x, training) for x in data] + [take_rows(x, test) for x in data[:-1]]
        fitted = _call(predict, parts, failure)
        if (label_array(fitted).shape or (1,)) not in ((len(test),), (len(test), 1)):
            raise _CHECK.error(
                "prediction function handle must return a column vector with the same rows as "
                "XTest."
            )
        truth = take_rows(data[-1], test)
        require_same_order("crossval", y=truth, predictions=fitted)
        return (_squared_error if name == "mse" else _mistakes)(fitted, truth)

    trial = "bad prediction function handle for error evaluation."
    results = [list(map(evaluate, sets)) for sets in _splits(data, given, stream, evaluate, trial)]
    totals, sizes = np.moveaxis(np.array(results, np.float64), 2, 0)
    if name == "mcr":
        return float(totals.sum() / sizes.sum()) if sizes.any() else math.nan
    return float(column_means(column_means(totals / sizes)))


def _squared_error(fitted: object, truth: object) -> tuple[float, int]:
    ours, theirs = as_vector(fitted, logical=True), as_vector(truth, logical=True)
    if ours is None or theirs is None or len(ours) != len(theirs):
        raise _CHECK.error("'mse' needs one number per row in Y and in the predictions.")
    with np.errstate(all="ignore"):
        errors = ours - theirs
        if len(errors) == 1 and abs(errors[0]) < 1e150:  # Octave squares a scalar with `pow`
            return math.pow(errors[0], 2), 1
        return ordered_sum(errors * errors), len(errors)


def _mistakes(fitted: object, truth: object) -> tuple[float, int]:
    """How many rows are misclassified, of those that have a label."""
    ours, theirs = as_labels(fitted), as_labels(truth)
    if ours is None or theirs is None or len(ours) != len(theirs):
        raise _CHECK.error("'mcr' needs one label per row in Y and in the predictions.")
    codes = ours.codes_in(theirs.levels)
    is_text = [labels.levels.dtype.kind == "U" for labels in (ours, theirs) if len(labels.levels)]
    if len(set(is_text)) > 1 and (codes == UNSEEN).any():
        raise _CHECK.error("one of Y and the predictions is text and the other is not.")
    is_labelled = theirs.codes != MISSING
    return int((codes != theirs.codes)[is_labelled].sum()), int(is_labelled.sum())


def _call(function: Callable[..., object], parts: Sequence[object], failure: str) -> object:
    """Call the user's function. Its error passes through, unless `failure` has Octave's text."""
    try:
        return function(*parts)
    except Exception as error:
        if not failure:
            raise
        cause = f"Given {len(parts)} arguments, it raised {type(error).__name__}: {error}"
        raise _CHECK.error(f"{failure} {cause}") from error


def _splits(
    data: Sequence[object],
    given: dict[str, Any],
    stream: Stream,
    evaluate: Callable[[Split, str], object],
    failure: str,
) -> Iterator[Iterator[Split]]:
    """Each repetition's splits. A partition is drawn only when its turn comes, as in Octave."""
    n = row_count(data[0])
    if sum(name in given for name in _PARTITIONS) > 1:
        raise _CHECK.error("you can only set one cvpartition type in paired arguments.")
    if "Partition" in given and "Stratify" in given:
        raise _CHECK.error("you cannot specify both 'Partition' and 'Stratify'.")
    if len(set(counts := [row_count(variable) for variable in data])) > 1:
        raise _CHECK.error(f"the data must have the same number of rows, not {counts}.")
    named = {"X": data[0]} | {f"X{i}": x for i, x in enumerate(data[1:-1], 2)} | {"y": data[-1]}
    require_same_order("crossval", **named, Stratify=given.get("Stratify"))
    repetitions = _CHECK.count("MCReps", given.get("MCReps", 1))
    if stream.dialect == "octave":  # Octave tries the function on all rows, and it may draw
        evaluate((np.arange(n), np.arange(n)), failure)
    partition = _partition(n, given, stream)
    is_fixed = partition.IsCustom or partition.Type in ("leaveout", "resubstitution")
    for repetition in range(1 if is_fixed else repetitions):
        if repetition:
            partition = partition.repartition(rng=stream)
        yield _sets_of(partition)


def _sets_of(partition: cvpartition) -> Iterator[Split]:
    for number in range(1, partition.NumTestSets + 1):
        yield np.flatnonzero(partition.training(number)), np.flatnonzero(partition.test(number))


def _partition(n: int, given: dict[str, Any], stream: Stream) -> cvpartition:
    if "Leaveout" in given:
        return cvpartition(n, "Leaveout")
    if "Partition" in given:
        partition = given["Partition"]
        if not isinstance(partition, cvpartition) or partition.NumObservations != n:
            raise _CHECK.error(f"'Partition' must be a cvpartition of the data's {n} rows.")
        return partition
    if "Stratify" in given and len(as_labels(given["Stratify"]) or ()) != n:
        raise _CHECK.error(f"'Stratify' must have a label for each of the data's {n} rows.")
    kind = "Holdout" if "Holdout" in given else "KFold"
    size = [given[kind]] if kind in given else []
    return cvpartition(given.get("Stratify", n), kind, *size, rng=stream)
