"""A classifier's classes: their names and order, `Prior` and `Cost`. Places count from 0."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from octcompat._data.classes import label_texts, places_of, read_labels, require_room_for_classes
from octcompat._data.tables import as_pandas
from octcompat._octave.errors import OctaveError, listed
from octcompat._octave.values import (
    Floats,
    Integers,
    Mask,
    as_choice,
    as_real_array,
    as_struct,
    as_vector,
    has_float_class,
    is_empty,
    is_pandas,
    is_table,
)
from octcompat.core.sums import normalized
from octcompat.stats.labels import as_labels


def select_classes(
    caller: str, Y: object, wanted: object, kept: Mask
) -> tuple[Any, Any, Integers, Mask]:
    """The labels to train on, the class names, each row's class, and which rows those are.

    Classes are sorted unless `wanted`, the option `ClassNames`, picks and orders them.
    """
    labels = read_labels(caller, Y)
    chosen = labels
    if wanted is not None:
        if as_labels(wanted) is None:
            raise OctaveError(
                f"{caller}: 'ClassNames' must be a categorical array, a character array, a string "
                "array, a logical vector, a numeric vector, or a cell array of character vectors."
            )
        chosen = labels.without_unused_levels()
        places = places_of(wanted, chosen.levels)
        if np.any(places < 0):
            raise OctaveError(
                f"{caller}: not all 'ClassNames' are present in Y. "
                f"Y holds {listed(chosen.levels.tolist())}."
            )
        chosen = chosen.with_levels(np.array(list(dict.fromkeys(places.tolist()))))
    kept = kept & ~chosen.missing
    chosen = chosen.take(kept).without_unused_levels()
    require_room_for_classes(caller, len(chosen.levels), len(chosen), "fitrnet")
    each_once = replace(chosen, codes=np.arange(len(chosen.levels)))
    names = labels.rebuild(each_once.codes_in(labels.levels))
    return labels.rebuild(labels.codes[kept]), without_unused(names), chosen.codes, kept


def without_unused(class_names: Any) -> Any:
    is_categorical = hasattr(class_names, "categories")
    return class_names.remove_unused_categories() if is_categorical else class_names


def parse_prior(caller: str, value: Any, class_names: Any) -> Floats | None:
    """The option `Prior` as shares that sum to one, or None for 'empirical'."""
    count = len(class_names)
    if value is None or as_choice(value, ["empirical"]):
        return None
    if as_choice(value, ["uniform"]):
        return np.full(count, 1 / count)
    if isinstance(value, Mapping) and (places_of(list(value), class_names) >= 0).any():
        order = _order_by_label(caller, "'Prior'", list(value), class_names)
        value = [list(value.values())[place] for place in order]
    elif (fields := as_struct(value)) is not None:
        value = _prior_by_name(caller, fields, class_names)
    elif is_pandas(value, "Series", "DataFrame") and value.size == len(value):
        value = value.iloc[_order_by_label(caller, "'Prior'", value.index, class_names)]
    prior = as_vector(value)
    if prior is None or len(prior) != count or not (prior.min() >= 0 and 0 < prior.sum() < np.inf):
        raise OctaveError(
            f"{caller}: 'Prior' must be 'empirical', 'uniform', or a non-negative numeric vector "
            "with one entry per class."
        )
    return normalized(prior)


def training_cost(caller: str, value: object, class_names: Any) -> Floats:
    """The option `Cost`, for whose size a fit has an error text of its own."""
    count, value = len(class_names), _cost_by_label(caller, value, class_names)
    if value is not None and as_struct(value) is None and _shape(value) != (count, count):
        raise OctaveError(
            f"{caller}: 'Cost' must be a numeric square matrix with one row and column per class."
        )
    return parse_cost(caller, value, class_names)


def parse_cost(caller: str, value: Any, class_names: Any) -> Floats:
    count = len(class_names)
    if is_empty(value):
        return 1 - np.eye(count)
    order, value = np.arange(count), _cost_by_label(caller, value, class_names)
    if (fields := as_struct(value)) is not None:
        value, order = fields.get("ClassificationCosts"), _cost_order(caller, fields, class_names)
    elif _shape(value) not in (None, (count, count)):
        raise OctaveError(
            f"{caller}: the number of rows and columns in 'Cost' must correspond to selected "
            "classes in Y."
        )
    cost = _cost_values(caller, value)[np.ix_(order, order)]
    if np.any(cost < 0):
        raise OctaveError(f"{caller}: 'Cost' must not contain negative values.")
    if np.any(cost.diagonal() != 0):
        raise OctaveError(f"{caller}: 'Cost' must have zeros on its diagonal.")
    if not np.isfinite(cost).all():
        raise OctaveError(f"{caller}: 'Cost' must not contain NaN or Inf values.")
    return cost


def _shape(value: Any) -> tuple[int, ...] | None:
    """The size of a numeric value, as a matrix."""
    is_complex = isinstance(value, np.ndarray) and value.dtype.kind == "c"
    array = value if is_complex else as_real_array(value)
    return None if array is None else np.atleast_2d(array).shape


def _cost_values(caller: str, value: Any) -> Floats:
    if hasattr(value, "toarray"):
        raise OctaveError(f"{caller}: 'Cost' must not be sparse.")
    if _shape(value) is None:
        raise OctaveError(
            f"{caller}: 'Cost' must be a numeric matrix, or a struct with the fields 'ClassNames' "
            "and 'ClassificationCosts'."
        )
    cost = as_real_array(value)
    if cost is None:
        raise OctaveError(f"{caller}: 'Cost' must not be complex.")
    if not has_float_class(value):
        raise OctaveError(f"{caller}: 'Cost' must be a floating point matrix.")
    return np.atleast_2d(cost)


def _positions_in(names: object, class_names: Any) -> Integers:
    """Where each class is first named in a struct's `ClassNames`; -1 if it is not."""
    positions = np.full(len(class_names), -1)
    for position, place in reversed(list(enumerate(places_of(names, class_names)))):
        if place >= 0:
            positions[place] = position
    return positions


def _order_by_label(caller: str, option: str, labels: Any, class_names: Any) -> Integers:
    """Where each class is among pandas' labels. Its default ones, 0, 1, ..., may be no labels."""
    names = labels.get_level_values(0) if is_pandas(labels, "MultiIndex") else labels
    order = _positions_in(list(names), class_names)
    if order.min() >= 0:
        return order
    if _is_unlabelled(labels):
        return np.arange(len(labels))
    raise OctaveError(
        f"{caller}: {option} is matched to the classes by label, and has none for the class "
        f"'{label_texts(class_names)[np.argmin(order)]}'. Its labels are {listed(list(names))}."
    )


def _is_unlabelled(labels: Any) -> bool:
    return is_pandas(labels, "RangeIndex") and (labels.start, labels.step) == (0, 1)


def _cost_by_label(caller: str, value: Any, class_names: Any) -> Any:
    """A frame as a matrix in the classes' order. Labels on one side alone serve for both."""
    if not is_table(frame := as_pandas(value)):
        return value
    rows = frame.columns if _is_unlabelled(frame.index) else frame.index
    columns = rows if _is_unlabelled(frame.columns) else frame.columns
    if len(rows) != len(frame) or len(columns) != frame.shape[1]:
        rows, columns = frame.index, frame.columns
    down, across = (_order_by_label(caller, "'Cost'", x, class_names) for x in (rows, columns))
    return frame.take(down).take(across, axis=1).to_numpy()


def _cost_order(caller: str, fields: Mapping[str, Any], class_names: Any) -> Integers:
    subject = f"{caller}: 'Cost' given as a struct must"
    if not {"ClassNames", "ClassificationCosts"} <= set(fields):
        raise OctaveError(f"{subject} have the fields 'ClassNames' and 'ClassificationCosts'.")
    named = np.size(fields["ClassNames"])
    if _shape(fields["ClassificationCosts"]) != (named, named):
        raise OctaveError(
            f"{subject} have one row and one column of 'ClassificationCosts' per name in "
            "'ClassNames'."
        )
    order = _positions_in(fields["ClassNames"], class_names)
    if np.any(order < 0):
        raise OctaveError(
            f"{subject} name every class; there is no cost for class {np.argmin(order) + 1}."
        )
    return order


def _prior_by_name(caller: str, fields: Mapping[str, Any], class_names: Any) -> Floats:
    if not {"ClassNames", "ClassProbs"} <= set(fields):
        raise OctaveError(
            f"{caller}: a structure 'Prior' must have 'ClassNames' and 'ClassProbs' fields."
        )
    shares = as_vector(fields["ClassProbs"])
    if shares is None or len(shares) != np.size(fields["ClassNames"]):
        raise OctaveError(
            f"{caller}: 'ClassNames' and 'ClassProbs' must have the same number of elements."
        )
    order = _positions_in(fields["ClassNames"], class_names)
    if np.any(order < 0):
        raise OctaveError(
            f"{caller}: 'ClassNames' in the 'Prior' structure must name every class of the model."
        )
    return shares[order]
