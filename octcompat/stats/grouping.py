"""`grp2idx`."""

import datetime
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from octcompat._octave.calls import TOO_MANY_OUTPUTS, check_nargout, first_outputs, octave_arity
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, Texts
from octcompat.stats.labels import encode, is_missing, is_vector, label_array

if TYPE_CHECKING:
    import pandas as pd

_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"  # whatever the locale


@overload
def grp2idx(s: object, *, nargout: Literal[1] = 1) -> Floats: ...
@overload
def grp2idx(s: object, *, nargout: Literal[2]) -> tuple[Floats, Texts]: ...
@overload
def grp2idx(s: object, *, nargout: Literal[3]) -> tuple[Floats, Texts, Any]: ...
@octave_arity("grp2idx", prints_usage=True, several_outputs=True)
def grp2idx(s: object, *, nargout: int = 1) -> Any:
    """Number the groups of a grouping variable from 1.

    Numbers, booleans, durations and dates are numbered in ascending order, text in order of first
    appearance, and a categorical in the order of its categories, used or not.

    Parameters
    ----------
    s : array_like
        A vector of numbers, booleans, text, timedeltas or datetimes, a Series or a Categorical.
        NaN, None, NaT, NA and empty text are missing.
    nargout : {1, 2, 3}, default 1
        How many of the outputs to return.

    Returns
    -------
    g : ndarray of float64
        Each observation's group, or NaN where it is missing.
    gn : ndarray of str
        The name of each group.
    gl : ndarray or Categorical
        The value of each group, in the type of `s`.

    Examples
    --------
    >>> grp2idx(["pear", "fig", "", "pear"], nargout=2)
    (array([ 1.,  2., nan,  1.]), array(['pear', 'fig'], dtype='<U4'))
    """
    check_nargout("grp2idx", nargout, 3, TOO_MANY_OUTPUTS)
    array = np.array([], np.str_) if isinstance(s, str) and not s else label_array(s)
    if array.ndim > 2:
        raise OctaveError("grp2idx: S must be either a vector or a matrix.")
    labels = encode(array)
    if labels is None:
        if (dates := _as_dates(array)) is not None:
            distinct = dates.dropna().unique().sort_values()
            codes = distinct.get_indexer(dates)
            values: Any = distinct.to_numpy() if distinct.tz is None else distinct.array
            if isinstance(array, np.ndarray) and array.dtype.kind == "M":
                values = values.astype(array.dtype)
            return first_outputs(
                nargout, _numbered(codes, len(values)), _date_names(distinct), values
            )
        raise OctaveError(
            "grp2idx: unsupported type for input S. Give real numbers, booleans, text, "
            "timedeltas or datetimes, all of one kind, or a Categorical."
        )
    if not is_vector(array):
        kind = "cell array" if labels.kind == "text" else labels.kind
        raise OctaveError(f"grp2idx: '{kind}' grouping variable must be a vector.")
    labels = labels.in_group_order()
    g = _numbered(labels.codes, len(labels.levels))
    if nargout == 1:
        return g
    return (g, labels.names()) if nargout == 2 else (g, labels.names(), labels.rebuild())


def _numbered(codes: Integers, groups: int) -> Floats:
    numbers = np.arange(1.0, groups + 2)
    numbers[-1] = np.nan
    return numbers[codes]


def _as_dates(array: Any) -> "pd.DatetimeIndex | None":
    """A `label_array` of dates, which `grp2idx` alone takes as labels."""
    items = array.ravel() if isinstance(array, np.ndarray) else array
    if array.dtype.kind != "M":
        items = [None if is_missing(item) else item for item in items]
        if not all(isinstance(item, datetime.date | np.datetime64 | None) for item in items):
            return None
    if not is_vector(array):
        raise OctaveError("grp2idx: 'datetime' grouping variable must be a vector.")
    import pandas as pd

    try:
        return pd.DatetimeIndex(items)
    except (TypeError, ValueError) as error:
        raise OctaveError(f"grp2idx: the dates must share one time zone. {error}") from None


def _date_names(dates: "pd.DatetimeIndex") -> Texts:
    """Octave's default format, which leaves the time out if every one is midnight."""
    clock = dates.tz_localize(None)
    names = [f"{d.day:02d}-{_MONTHS[3 * d.month - 3 : 3 * d.month]}-{d.year:04d}" for d in clock]
    if not clock.is_normalized:
        names = [f"{name} {d.time():%H:%M:%S}" for name, d in zip(names, clock, strict=True)]
    return np.array(names, np.str_)
