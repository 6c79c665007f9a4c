"""Class labels as rows of -1 and +1."""

from typing import Any

import numpy as np

from octcompat._data.classes import require_room_for_classes
from octcompat._octave.checks import Checks
from octcompat._octave.values import Floats, Integers, as_real_array
from octcompat.stats.labels import Labels, as_labels, label_array

_MOST_CLASSES = 100  # more whole numbers than this in a column are taken for responses


def class_targets(labels: Any) -> Floats:
    """A row per label: -1, with +1 in the column of its class. Classes are in sorted order."""
    check = Checks("class_targets")
    classes = read_labels(check, "labels", labels).without_unused_levels()
    return signed_rows(check, classes.codes, len(classes.levels))


def holds_labels(check: Checks, Y: object, is_softmax: bool) -> bool:
    """Whether Y is labels, not a matrix of targets. A column of a few whole numbers is unclear."""
    array = label_array(Y)
    if array.ndim != 2 or array.shape[1] != 1:
        return bool(array.ndim < 2)
    column = as_real_array(array)
    if column is None or is_softmax:
        return True
    distinct = np.unique(column)
    if (distinct == np.round(distinct)).all() and len(distinct) <= min(
        len(column) / 2, _MOST_CLASSES
    ):
        raise check.error(
            f"Y is a column of {len(distinct)} different whole numbers, which may be labels or "
            "responses. Set targets='labels' or targets='values'."
        )
    return False


def read_labels(check: Checks, name: str, value: object) -> Labels:
    labels = as_labels(value)
    if labels is None or not len(labels):
        raise check.error(f"{name} must be a vector of numbers, booleans, text or categories.")
    if labels.missing.any():
        raise check.error(f"{name} lacks a label in row {labels.missing.argmax() + 1}.")
    if labels.levels.dtype.kind == "f" and (labels.levels != np.round(labels.levels)).any():
        raise check.error(
            f"{name} is read as labels, but it holds fractions. "
            "Give responses as a matrix, such as y[:, None], or set targets='values'."
        )
    return labels


def signed_rows(check: Checks, codes: Integers, count: int) -> Floats:
    require_room_for_classes(check.caller, count, len(codes), 'targets="values"')
    return np.where(codes[:, None] == np.arange(count), 1.0, -1.0)
