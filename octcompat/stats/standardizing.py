"""`zscore`."""

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.calls import TOO_MANY_OUTPUTS, check_nargout, first_outputs, octave_arity
from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._octave.values import as_real_array, as_vector
from octcompat.core.sums import column_deviations, column_means, column_moments

_FLAGS = ("all", "omitnan", "includenan")


@overload
def zscore(
    x: Any, opt: Any = 0, dim: Any = None, nanflag: str | None = None, *, nargout: Literal[1] = 1
) -> NDArray[Any]: ...
@overload
def zscore(
    x: Any, opt: Any = 0, dim: Any = None, nanflag: str | None = None, *, nargout: Literal[2, 3]
) -> tuple[Any, ...]: ...
@octave_arity("zscore", prints_usage=True, several_outputs=True)
def zscore(
    x: Any, opt: Any = 0, dim: Any = None, nanflag: str | None = None, *, nargout: int = 1
) -> Any:
    """Subtract the mean and divide by the standard deviation. Constant data gives zeros.

    Parameters
    ----------
    x : array_like
        Real numbers. float32 stays float32; everything else is computed in float64.
    opt : {0, 1}, default 0
        Whether the variance divides by n - 1 (0) or by n (1).
    dim : int, sequence of int or 'all', optional
        The dimensions to work along, counted from 1. By default the first that is not of size 1.
    nanflag : {'includenan', 'omitnan'}, default 'includenan'
        Whether NaN is left out of the mean and the standard deviation. May stand in for `dim`.
    nargout : {1, 2, 3}, default 1
        How many of the outputs to return.

    Returns
    -------
    z : ndarray
        The scores, in the shape of `x`.
    mu, sigma : ndarray or float
        The means and standard deviations, with size 1 along `dim` so that they broadcast against
        `x`. Floats for a 1-D `x`.

    Examples
    --------
    >>> zscore([2, 4, 9])
    array([-0.83205029, -0.2773501 ,  1.10940039])
    """
    check_nargout("zscore", nargout, 3, TOO_MANY_OUTPUTS)
    is_single = getattr(x, "dtype", None) == np.float32
    values: Any = as_real_array(x, logical=True)
    if values is None:
        raise OctaveError("zscore: X must be a numeric or logical array")
    values = values.astype(np.float32) if is_single else values
    normalization = as_vector(0 if opt is None else opt, logical=True)
    if normalization is None or normalization.tolist() not in ([], [0], [1]):
        raise OctaveError("zscore: normalization OPT must be empty, 0, or 1")
    if not values.size:
        return first_outputs(nargout, values.copy(), values.copy(), values.copy())
    axes, omit_nan = _read_axes(values.shape, [dim, nanflag])
    kept = [axis for axis in range(values.ndim) if axis not in axes]
    moved = values.transpose(*axes[::-1], *kept)  # so that rows run in column-major order
    columns = moved.reshape(math.prod(moved.shape[: len(axes)]), -1)
    mu, sigma = _moments(columns, population=bool(normalization.any()), omit_nan=omit_nan)
    shape = [1 if axis in axes else size for axis, size in enumerate(values.shape)]
    mu, sigma = mu.reshape(shape), sigma.reshape(shape)
    with np.errstate(invalid="ignore"):
        z = values - mu
        z /= np.where(sigma == 0, 1, sigma)
    if values.ndim < 2 and mu.size == 1:
        mu, sigma = mu.flat[0], sigma.flat[0]
    return first_outputs(nargout, z, mu, sigma)


def _read_axes(shape: tuple[int, ...], arguments: list[Any]) -> tuple[list[int], bool]:
    """The 0-based axes to work along, and whether to omit NaN."""
    flags = [argument.lower() for argument in arguments if isinstance(argument, str)]
    dims = [value for value in arguments if value is not None and not isinstance(value, str)]
    for flag in flags:
        if flag not in _FLAGS:
            raise OctaveError(f"zscore: invalid option. {unknown_name_hint(flag, _FLAGS)}")
    if len(dims) + ("all" in flags) > 1:
        raise OctaveError("var: 'all' flag cannot be used with DIM or VECDIM options")
    if "all" in flags:
        axes = list(range(len(shape)))
    elif not dims:
        axes = [axis for axis, size in enumerate(shape) if size != 1][:1]
    else:
        numbers = as_vector(dims[0])
        wanted = [] if numbers is None else sorted(numbers.tolist())
        if not wanted or not all(number >= 1 and number.is_integer() for number in wanted):
            raise OctaveError("mean: DIM must be a positive integer scalar or vector")
        if len(set(wanted)) < len(wanted):
            raise OctaveError("mean: VECDIM must contain non-repeating positive integers")
        if len(shape) == 1 and 2 in wanted:  # a 1-D x is then a row
            wanted = [1]
        axes = [int(number) - 1 for number in wanted if number <= len(shape)]
    return axes, "omitnan" in flags


def _moments(columns: NDArray[Any], *, population: bool, omit_nan: bool) -> tuple[Any, Any]:
    """Octave's mean and standard deviation of each column, except where rounding ruins them."""
    omitted = np.isnan(columns) if omit_nan else None
    with np.errstate(all="ignore"):
        mu, _, variances = column_moments(columns, population=population, omitted=omitted)
        sigma = np.sqrt(variances)
        noise = np.abs(mu) * (len(columns) * np.finfo(columns.dtype).eps)
        for column in np.flatnonzero(~((sigma > noise) & (sigma < np.inf))):
            values = columns[:, column]
            values = values if omitted is None else values[~omitted[:, column]]
            if not len(values) or not np.isfinite(values).all():
                continue
            if values.min() == values.max():  # Octave would scale rounding noise up to about 1
                mu[column], sigma[column] = values[0] + 0, 0
            elif not 0 < sigma[column] < np.inf:  # the squares overflowed or underflowed
                scale = np.abs(values).max()
                mu[column] = column_means(values / scale) * scale
                sigma[column] = column_deviations(values / scale, population=population) * scale
    return mu, sigma
