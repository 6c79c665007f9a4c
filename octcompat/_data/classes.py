"""Finding labels among a classifier's classes. Places count from 0."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.errors import OctaveError, listed
from octcompat._octave.limits import require_memory
from octcompat._octave.values import WORKING_COPIES, Integers, row_count
from octcompat.stats.labels import Labels, as_labels
from octcompat.stats.naming import level_names

if TYPE_CHECKING:
    import pandas as pd

LabelArray: TypeAlias = "NDArray[Any] | pd.Categorical"

_MOST_SPARSE_CLASSES = 2000


def label_texts(values: Any) -> list[str]:
    """Each of some distinct labels as text."""
    texts: list[str] = level_names(np.asarray(values)).tolist()
    return texts


def read_labels(caller: str, Y: object) -> Labels:
    labels = as_labels(Y)
    if labels is None or len(labels) != row_count(Y):
        raise OctaveError(
            f"{caller}: Y must be a vector of labels of one type: numbers, booleans, text or "
            "categories."
        )
    return labels


def require_room_for_classes(caller: str, classes: int, rows: int, regression: str) -> None:
    """Refuse labels that are really responses. `regression` names what trains on those."""
    if classes > _MOST_SPARSE_CLASSES and 2 * classes > rows:
        raise OctaveError(
            f"{caller}: the {rows} labels name {classes} classes. Above {_MOST_SPARSE_CLASSES} "
            f"classes, there must be two rows for each. If they are responses, use {regression}."
        )
    size = WORKING_COPIES * 8.0 * classes * max(classes, rows)
    require_memory(caller, f"the scores and costs of {classes} classes", size)


def places_of(names: object, class_names: Any) -> Integers:
    """Where each name is among the classes; negative if it is not. Text may name a number."""
    labels, levels = as_labels(names), np.asarray(class_names)
    if labels is None:
        return np.array([-1])
    places = labels.codes_in(levels)
    if np.any(places < 0) and labels.levels.dtype.kind == "U":
        is_logical = levels.dtype == bool
        texts = np.where(levels, "true", "false") if is_logical else np.array(label_texts(levels))
        return labels.codes_in(texts)
    return places


def class_of_each(
    caller: str, Y: object, class_names: Any, *, allow_missing: bool = False
) -> Integers:
    """The class of each label, all of which the model must know."""
    labels = read_labels(caller, Y)
    places = labels.codes_in(np.asarray(class_names))
    unknown = (places < 0) & ~labels.missing if allow_missing else places < 0
    if unknown.any():
        row = int(np.argmax(unknown))
        if labels.missing[row]:
            raise OctaveError(f"{caller}: the label in row {row + 1} of Y is missing.")
        raise OctaveError(
            f"{caller}: Y must hold only classes the model was trained on. Row {row + 1} holds "
            f"{listed(labels.levels[labels.codes[[row]]].tolist())}, and the classes are "
            f"{listed(np.asarray(class_names).tolist())}."
        )
    return places
