"""Reading and checking the arguments of `cvpartition`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from octcompat._octave.calls import parse_options
from octcompat._octave.checks import require_same_order
from octcompat._octave.errors import OctaveError, unknown_name_hint, warn
from octcompat._octave.limits import require_memory
from octcompat._octave.values import (
    Integers,
    as_boolean,
    as_choice,
    as_count,
    as_real_scalar,
    is_table,
)
from octcompat._random import Stream
from octcompat.stats.labels import (
    MISSING,
    Labels,
    as_labels,
    is_vector,
    label_array,
    observation_array,
)
from octcompat.stats.splitting import holdout_size

_TYPES = ("KFold", "Holdout", "Leaveout", "Resubstitution")
_OPTIONS = ("X", *_TYPES, "Stratify", "GroupingVariables", "CustomPartition")
_DEFAULT: Any = object()


@dataclasses.dataclass
class Request:
    """A checked call. `classes` and `groups` have one entry per observation, missing or not."""

    type: str
    observations: int
    classes: Labels | None = None
    groups: Labels | None = None
    stratified: bool = False
    size: int = 0  # the number of folds, or of observations to hold out
    fraction: float = 0.0
    custom: Integers | None = None


def _refuse(text: str) -> OctaveError:
    return OctaveError(f"cvpartition: {text}")


def read_request(args: tuple[Any, ...], keywords: Mapping[str, Any], stream: Stream) -> Request:
    options = parse_options("cvpartition", (), keywords, _OPTIONS)
    if "X" in options:
        args = (options.pop("X"), *args)
    if not args and "CustomPartition" in options:
        args = ("CustomPartition", options.pop("CustomPartition"))
    if len(args) == 1 and (name := next((name for name in _TYPES if name in options), None)):
        value = options.pop(name)
        if name in _TYPES[2:] and as_boolean(value) is False:
            raise _refuse(f"{name}=False does not say which partition to make.")
        args = (args[0], name, value)
    if len(args) < 2:
        raise _refuse("too few input arguments.")
    if len(args) > 7:
        raise _refuse("too many input arguments.")
    if extra := set(options) - {"Stratify", "GroupingVariables"}:
        raise _refuse(f"give one partition type only; '{min(extra)}' is one too many.")
    if as_choice(args[0], ["custompartition"]):
        if len(args) > 2 or options:
            raise _refuse("too many input arguments. 'CustomPartition' takes only the test sets.")
        return _read_custom(args[1])
    first = observation_array(args[0])
    if first.size == 1:
        return _read_counted(args[0], args[1], list(args[2:]), options, stream)
    classes = as_labels(first)
    if classes is None or not len(classes):
        raise _refuse("invalid first input argument. Give a count or a vector of labels.")
    groups = options.get("GroupingVariables", args[-1])
    require_same_order("cvpartition", X=args[0], GroupingVariables=groups)
    return _read_labelled(classes, args[1], list(args[2:]), options, stream)


def _take_pair(rest: list[Any], name: str, purpose: str, options: dict[str, Any]) -> None:
    """Move the next pair of `rest`, which can only be `name`, to `options`."""
    if not rest:
        return
    if not as_choice(rest[0], [name.lower()]):
        hint = unknown_name_hint(rest[0], [name]) if isinstance(rest[0], str) else ""
        raise _refuse(f"invalid optional paired argument for {purpose}. {hint}".rstrip())
    if len(rest) < 2:
        raise _refuse(f"missing value for optional paired argument '{name}'.")
    options.setdefault(name[0].upper() + name[1:], rest[1])
    del rest[:2]


def _read_type(name: object, valid: tuple[str, ...]) -> str:
    if chosen := as_choice(name, map(str.lower, valid)):
        return chosen
    hint = unknown_name_hint(name, _TYPES)
    if as_choice(name, map(str.lower, _TYPES)):
        hint = f"'{name}' takes the number of observations, not their labels."
    raise _refuse(f"invalid optional paired argument. {hint}")


def _read_counted(
    count: object, name: object, rest: list[Any], options: dict[str, Any], stream: Stream
) -> Request:
    observations = as_count(count)
    if observations is None:
        raise _refuse("X must be a scalar positive integer value.")
    require_memory("cvpartition", "the partition", 32 * observations)
    request = Request(_read_type(name, _TYPES), observations)
    takes_value = request.type in ("kfold", "holdout")
    value = rest.pop(0) if rest and (takes_value or not isinstance(rest[0], str)) else _DEFAULT
    if request.type == "holdout":
        _read_holdout_size(request, value, observations, "", stream)
    k = _read_scalar(value, "K", "kfold") if request.type == "kfold" else None
    _take_pair(rest, "GroupingVariables", "'GroupingVariables'", options)
    if rest or as_boolean(options.get("Stratify", False)) is not False:
        raise _refuse(
            "invalid optional paired argument. With a number of observations, the only option "
            "is 'GroupingVariables'."
        )
    if "GroupingVariables" in options:
        if request.type == "resubstitution":
            raise _refuse(
                "'GroupingVariables' does not apply to 'resubstitution': the training and test "
                "sets are both the whole sample, so no group can be held out of either."
            )
        request.groups = _read_groups(options["GroupingVariables"], observations)
    if request.type == "kfold":
        _read_fold_count(request, k, observations, "")
    return request


def _read_labelled(
    classes: Labels, name: object, rest: list[Any], options: dict[str, Any], stream: Stream
) -> Request:
    value = rest.pop(0) if rest else _DEFAULT
    _take_pair(rest, "stratify", "stratification", options)
    stratified = as_boolean(options.get("Stratify", True))
    if stratified is None:
        raise _refuse("invalid value for optional paired argument 'stratify'. Give True or False.")
    _take_pair(rest, "GroupingVariables", "'GroupingVariables'", options)
    request = Request(_read_type(name, _TYPES[:2]), len(classes), stratified=stratified)
    if "GroupingVariables" in options:
        if stratified and request.type == "holdout":
            raise _refuse(
                "a holdout cannot be both stratified and grouped. Use 'KFold' or Stratify=False."
            )
        request.groups = _read_groups(options["GroupingVariables"], len(classes), classes)
        classes = _blank_where_missing(classes, request.groups)
    request.classes = classes.without_unused_levels()
    usable = int(np.count_nonzero(classes.codes >= 0))
    if not usable:
        raise _refuse("every label in X is missing, so there is nothing to partition.")
    where = ", where N is the number of nonmissing observations in X"
    if request.type == "holdout":
        _read_holdout_size(request, value, usable, where, stream)
    else:
        _read_fold_count(request, _read_scalar(value, "K", "kfold"), usable, where)
    return request


def _blank_where_missing(labels: Labels, other: Labels) -> Labels:
    return dataclasses.replace(labels, codes=np.where(other.missing, MISSING, labels.codes))


def _read_scalar(value: object, symbol: str, partition_type: str) -> float | None:
    if value is _DEFAULT:
        return None
    number = as_real_scalar(value)
    if number is None:
        raise _refuse(f"{symbol} value for '{partition_type}' must be a numeric scalar.")
    return number


def _read_holdout_size(
    request: Request, value: object, usable: int, where: str, stream: Stream
) -> None:
    p = _read_scalar(value, "P", "holdout")
    p = 0.1 if p is None else p
    if not (0 < p < 1 or (p.is_integer() and 0 < p < usable)):
        raise _refuse(
            "P value for 'holdout' must be a scalar in the range (0,1) or an integer scalar in "
            f"the range [1, N){where}."
        )
    request.fraction = p if p < 1 else p / usable
    request.size = holdout_size(p, usable, stream) if p < 1 else int(p)
    if request.size in (0, usable):
        raise _refuse(
            f"holding out {p:g} of {usable} observations leaves the "
            f"{'training' if request.size else 'test'} set empty."
        )


def _read_fold_count(request: Request, k: float | None, usable: int, where: str) -> None:
    capped_by_groups = request.groups is not None and request.classes is None
    if k is not None and not (k.is_integer() and k > 0 and (k <= usable or capped_by_groups)):
        raise _refuse(f"K value for 'kfold' must be an integer scalar in the range [1, N]{where}.")
    request.size = min(usable, 10) if k is None else int(k)
    if request.groups is not None and request.size > len(request.groups.levels):
        warn(
            "cvpartition: number of folds K is greater than the groups in 'GroupingVariables'. "
            "K is set to the number of groups."
        )
        request.size = len(request.groups.levels)
    if request.size < 2:
        raise _refuse("a single fold leaves the training set empty; K must be at least 2.")


def _read_groups(value: Any, observations: int, classes: Labels | None = None) -> Labels:
    """Groups in order of appearance. Those of several columns take the first column's names."""
    array = value if is_table(value) else observation_array(value)
    columns: list[Any] = []
    if is_table(value):
        columns = [column for _, column in value.items()]
    elif array.ndim <= 2:
        columns = [array] if is_vector(array) else list(array.T)
    variables = [labels for labels in map(as_labels, columns) if labels is not None]
    if not variables or len(variables) < len(columns) or value is None or not array.size:
        raise _refuse("invalid value for optional paired argument 'GroupingVariables'.")
    groups = variables[0]
    if len(groups) != observations:
        raise _refuse("grouping variable does not match the number of observations.")
    for variable in variables[1:]:
        width = len(variable.levels)
        present = ~(groups.missing | variable.missing)
        pairs = groups.codes[present] * width + variable.codes[present]
        distinct, inverse = np.unique(pairs, return_inverse=True)
        codes = np.full(observations, MISSING)
        codes[present] = inverse
        groups = dataclasses.replace(groups, codes=codes, levels=groups.levels[distinct // width])
    if classes is not None:
        groups = _blank_where_missing(groups, classes)
    groups = groups.by_first_appearance()
    if len(groups.levels) < 2:
        raise _refuse("with fewer than two groups, the training set would be empty.")
    return groups


def _read_custom(value: object) -> Request:
    sets = np.asarray(label_array(value))
    if sets.dtype.kind not in "fiub":
        raise _refuse("TESTSETS must be numeric of logical.")
    if sets.dtype.kind != "b":
        return _read_numbered_sets(sets)
    if sets.ndim > 2:
        raise _refuse("TESTSETS must be a logical vector or matrix.")
    if is_vector(sets):
        return Request("holdout", sets.size, size=1, custom=sets.ravel().astype(np.int64))
    rows, columns = sets.shape
    if (sets.sum(axis=1) > 1).any():
        raise _refuse("each observation in TESTSETS must be exactly one in each row.")
    if columns > rows:
        raise _refuse("a logical matrix in TESTSETS must not have more columns that rows.")
    folds = np.zeros(rows, np.int64)
    tested, numbers = sets.nonzero()
    folds[tested] = numbers + 1
    return Request("kfold" if columns < rows else "leaveout", rows, size=columns, custom=folds)


def _read_numbered_sets(sets: Any) -> Request:
    if not is_vector(sets):
        raise _refuse("TESTSETS must be a numeric vector.")
    numbers = sets.ravel()
    valid = (numbers >= 1) & (numbers <= len(numbers)) & (numbers == np.floor(numbers))
    if not valid.all():
        row = int(valid.argmin())
        raise _refuse(
            f"TESTSETS must number the test sets from 1, without gaps, but element {row + 1} "
            f"is {numbers[row]:g}. grp2idx gives such numbers."
        )
    k = int(numbers.max(initial=0))
    partition_type = "kfold" if k < len(numbers) else "leaveout"
    return Request(partition_type, len(numbers), size=k, custom=numbers.astype(np.int64))
