"""`confusionmat`."""

from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np

from octcompat._octave.calls import TOO_MANY_OUTPUTS, check_nargout, octave_arity, parse_options
from octcompat._octave.checks import require_same_order
from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Integers
from octcompat.stats.labels import Labels, encode, encode_numbers, is_vector, label_array


class ConfusionOptions(TypedDict, total=False):
    Order: object


@overload
def confusionmat(
    group: object,
    grouphat: object,
    *pairs: object,
    nargout: Literal[1] = 1,
    **options: Unpack[ConfusionOptions],
) -> Integers: ...
@overload
def confusionmat(
    group: object,
    grouphat: object,
    *pairs: object,
    nargout: Literal[2],
    **options: Unpack[ConfusionOptions],
) -> tuple[Integers, Any]: ...
@octave_arity("confusionmat", prints_usage=True, several_outputs=True)
def confusionmat(
    group: object,
    grouphat: object,
    *pairs: object,
    nargout: int = 1,
    **options: Unpack[ConfusionOptions],
) -> Any:
    """Count how often each true class was predicted as each class.

    Observations with a missing label on either side are left out.

    Parameters
    ----------
    group, grouphat : array_like
        The true and the predicted labels: both numbers, booleans, text or categorical.
    Order : array_like, optional
        The classes to count, in order. By default numbers and booleans ascend, text is in order
        of first appearance, and categoricals follow their categories. For booleans it must have
        both values, which may be given as 0 and 1.
    nargout : {1, 2}, default 1
        How many of the outputs to return.

    Returns
    -------
    C : ndarray of int64
        ``C[i, j]`` counts the observations of class ``i`` that were predicted as class ``j``.
    order : ndarray or Categorical
        The class of each row and column.

    Examples
    --------
    >>> confusionmat(["pear", "fig", "pear"], ["pear", "pear", "pear"])
    array([[2, 0],
           [1, 0]])
    """
    check_nargout("confusionmat", nargout, 2, TOO_MANY_OUTPUTS)
    given = parse_options("confusionmat", pairs, options, ["Order"]) if pairs or options else {}
    actual, predicted, order = _read_labels(group, grouphat, given)
    require_same_order("confusionmat", group=group, grouphat=grouphat)
    if actual.codes.min(initial=0) < 0 or predicted.codes.min(initial=0) < 0:
        complete = ~(actual.missing | predicted.missing)
        actual, predicted = actual.take(complete), predicted.take(complete)
    if order is None:
        order = _default_order(actual, predicted)
    size = len(order.levels)
    require_memory("confusionmat", f"a matrix for {size} classes", 8 * size * size)
    rows, columns = actual.codes_in(order.levels), predicted.codes_in(order.levels)
    cells = rows * size + columns
    if given:
        cells = cells[(rows >= 0) & (columns >= 0)]
    counts = np.bincount(cells, minlength=size * size).reshape(size, size)
    if given:  # a missing entry of Order gets the added zeros
        counts = np.pad(counts, (0, 1))[order.codes[:, np.newaxis], order.codes]
    return counts if nargout == 1 else (counts, order.rebuild(order.codes))


def _read_labels(
    group: object, grouphat: object, options: dict[str, Any]
) -> tuple[Labels, Labels, Labels | None]:
    arrays = {"group": label_array(group), "grouphat": label_array(grouphat)}
    if "Order" in options:
        arrays["grouporder"] = label_array(options["Order"])
    actual, predicted, *order = map(encode, arrays.values())
    if actual is not None and actual.kind == "logical" and order:
        order = [_as_logical(order[0])]
    kinds = [_data_type(labels) for labels in (actual, predicted, *order)]
    if kinds[0] != kinds[1]:
        raise OctaveError(
            "confusionmat: group and grouphat must be of the same data type. "
            f"They are {kinds[0]} and {kinds[1]}."
        )
    if max(arrays["group"].shape, default=1) != max(arrays["grouphat"].shape, default=1):
        raise OctaveError("confusionmat: group and grouphat must be of the same length.")
    if kinds[-1] != kinds[0]:
        raise OctaveError("confusionmat: group and grouporder must be of the same data type.")
    for name, array in arrays.items():
        if not is_vector(array):
            raise OctaveError(f"confusionmat: {name} must be a vector or character array.")
    if actual is None or predicted is None or actual.kind == "duration":
        raise OctaveError("confusionmat: invalid data type.")
    given = order[0] if order else None
    if given is not None and (repeated := given.counts() > 1).any():
        name = given.names()[repeated.argmax()]
        raise OctaveError(
            f"confusionmat: ORDER can't contain duplicated values. It repeats '{name}'."
        )
    if given is not None and given.kind == "logical" and len(given.levels) < 2:
        raise OctaveError(
            "confusionmat: ORDER should contain all the labels appearing in G or GHAT. "
            "For booleans, give both True and False."
        )
    return actual, predicted, given


def _as_logical(order: Labels | None) -> Labels | None:
    if order is None or order.kind != "numeric" or order.missing.any():
        return order
    return encode(order.levels[order.codes] != 0)


def _data_type(labels: Labels | None) -> str:
    """Numbers of any dtype can be compared, except fractions that a narrow float has rounded."""
    if labels is None:
        return "unsupported"
    levels = labels.levels
    if labels.kind == "numeric" and levels.itemsize < 8 and (levels != np.floor(levels)).any():
        return levels.dtype.name
    return labels.kind


def _default_order(actual: Labels, predicted: Labels) -> Labels:
    if actual.kind == "logical":
        levels = np.array([False, True])
    elif actual.kind == "numeric":
        used = [labels.levels[labels.counts() > 0] for labels in (actual, predicted)]
        levels = encode_numbers(np.concatenate(used))[1]
    else:
        if actual.kind == "text":
            actual, predicted = actual.by_first_appearance(), predicted.by_first_appearance()
        known = set(actual.levels.tolist())
        added = predicted.levels[[level not in known for level in predicted.levels.tolist()]]
        levels = actual.levels
        if len(added):
            alike = added.dtype.kind == levels.dtype.kind
            levels = np.concatenate((levels, added), dtype=None if alike else object)
    return Labels(actual.kind, np.arange(len(levels)), levels)
