"""`grp2idx`."""

import datetime
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.calls import TOO_MANY_OUTPUTS, check_nargout, octave_arity
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats
from octcompat.stats.labels import encode, is_vector, label_array


@overload
def grp2idx(s: Any, *, nargout: Literal[1] = 1) -> Floats: ...
@overload
def grp2idx(s: Any, *, nargout: Literal[2]) -> tuple[Floats, NDArray[np.str_]]: ...
@overload
def grp2idx(s: Any, *, nargout: Literal[3]) -> tuple[Floats, NDArray[np.str_], Any]: ...
@octave_arity("grp2idx", prints_usage=True, several_outputs=True)
def grp2idx(s: Any, *, nargout: int = 1) -> Any:
    """Number the groups of a grouping variable from 1.

    Numbers, booleans and durations are numbered in ascending order, text in order of first
    appearance, and a categorical in the order of its categories, used or not.

    Parameters
    ----------
    s : array_like
        A vector of numbers, booleans, text or timedeltas, a Series or a Categorical.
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
        if array.dtype.kind == "M" or any(isinstance(x, datetime.date) for x in np.ravel(array)):
            raise OctaveError("grp2idx: 'datetime' grouping variable is not supported yet.")
        raise OctaveError(
            "grp2idx: unsupported type for input S. "
            "Give real numbers, booleans, text or timedeltas, all of one kind, or a Categorical."
        )
    if not is_vector(array):
        kind = "cell array" if labels.kind == "text" else labels.kind
        raise OctaveError(f"grp2idx: '{kind}' grouping variable must be a vector.")
    if labels.kind == "text":
        labels = labels.by_first_appearance()
    numbers = np.arange(1.0, len(labels.levels) + 2)
    numbers[-1] = np.nan
    g = numbers[labels.codes]
    if nargout == 1:
        return g
    return (g, labels.names()) if nargout == 2 else (g, labels.names(), labels.rebuild())
