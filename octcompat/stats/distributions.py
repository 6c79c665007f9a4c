"""`normrnd` and `unifrnd`."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from octcompat._octave.checks import require_same_order
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import as_real_array, as_whole_number, is_empty
from octcompat._random import RngArgument, rand, randn, resolve_stream
from octcompat._random.draws import Size, read_shape

_ORDINARY = 1e150  # far from overflow


@overload
def normrnd(mu: float, sigma: float, *, rng: RngArgument = None) -> float: ...
@overload
def normrnd(
    mu: ArrayLike, sigma: ArrayLike, *sizes: Size, rng: RngArgument = None
) -> NDArray[np.floating[Any]]: ...
def normrnd(mu: Any = None, sigma: Any = None, *sizes: Size, rng: RngArgument = None) -> Any:
    """Normal random numbers, drawn through `randn`.

    Parameters
    ----------
    mu, sigma : float or array_like
        The mean and standard deviation: scalars, or arrays of one shape. The result is NaN where
        either is not finite or `sigma` is negative, and single if either is.
    *sizes
        The shape of the result, as for `rand`. By default that of the parameters.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> normrnd(10, 2, 1, 3, rng=7)
    array([[10.96125339,  8.96787963, 10.80241072]])
    """
    stream = resolve_stream("normrnd", rng)
    if not sizes and _are_ordinary(mu, sigma) and sigma >= 0:
        return mu + sigma * randn(rng=stream)
    mu, sigma, shape = _read_arguments("normrnd", ("mu", "sigma"), mu, sigma, sizes)
    is_valid = np.isfinite(mu) & (sigma >= 0) & (sigma < np.inf)
    values = _draw(randn, shape, mu.dtype, is_valid, stream)
    with np.errstate(all="ignore"):
        values *= sigma
        values += mu
    return _finished(values)


@overload
def unifrnd(a: float, b: float, *, rng: RngArgument = None) -> float: ...
@overload
def unifrnd(
    a: ArrayLike, b: ArrayLike, *sizes: Size, rng: RngArgument = None
) -> NDArray[np.floating[Any]]: ...
def unifrnd(a: Any = None, b: Any = None, *sizes: Size, rng: RngArgument = None) -> Any:
    """Uniform random numbers from `a` to `b`, drawn through `rand`.

    Parameters
    ----------
    a, b : float or array_like
        The ends: scalars, or arrays of one shape. The result is NaN where either is not finite or
        `a` is above `b`, and single if either is.
    *sizes
        The shape of the result, as for `rand`. By default that of the parameters.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> unifrnd(0, [1, 100], rng=7)
    array([ 0.32383276, 15.08491739])
    """
    stream = resolve_stream("unifrnd", rng)
    if not sizes and _are_ordinary(a, b) and a <= b:
        return a + (float(b) - float(a)) * rand(rng=stream)
    a, b, shape = _read_arguments("unifrnd", ("a", "b"), a, b, sizes)
    is_valid = (-np.inf < a) & (a <= b) & (b < np.inf)
    values = _draw(rand, shape, a.dtype, is_valid, stream)
    with np.errstate(all="ignore"):
        if (overflows := np.isinf(b - a) & is_valid).any():
            return _finished(
                np.where(overflows, a * (1 - values) + b * values, a + (b - a) * values)
            )
        values *= b - a
        values += a
    return _finished(values)


def _are_ordinary(first: Any, second: Any) -> bool:
    """Plain numbers, which scripts draw with in tight loops."""
    are_plain = type(first) in (int, float) and type(second) in (int, float)
    return are_plain and abs(first) < _ORDINARY > abs(second)


def _read_arguments(
    caller: str, names: tuple[str, str], first: object, second: object, sizes: tuple[Size, ...]
) -> tuple[NDArray[Any], NDArray[Any], tuple[int, ...]]:
    """The two parameters, each a scalar or of the result's shape, and that shape."""
    both = f"{caller}: {names[0].upper()} and {names[1].upper()}"
    if first is None or second is None:
        raise OctaveError(f"{caller}: function called with too few input arguments.")
    arrays = [_as_numbers(value, both) for value in (first, second)]
    require_same_order(caller, **{names[0]: first, names[1]: second})
    shapes = sorted((array.shape for array in arrays if array.size != 1), key=len, reverse=True)
    if shapes and not _fits(shapes[-1], shapes[0]):
        raise OctaveError(f"{both} must be of common size or scalars.")
    if len(sizes) == 1 and is_empty(sizes[0]):
        return np.zeros(()), np.zeros(()), (0, 0)
    shape = shapes[0] if shapes else max((array.shape for array in arrays), key=len)
    if sizes:
        shape = _read_sizes(caller, sizes)
        if shapes and not _fits(shapes[0], shape):
            raise OctaveError(f"{both} must be scalars or of size SZ.")
    is_single = any(getattr(value, "dtype", None) == np.float32 for value in (first, second))
    with np.errstate(over="ignore"):
        arrays = [array.astype(np.float32) if is_single else array for array in arrays]
    shaped = [array.reshape(() if array.size == 1 else shape) for array in arrays]
    return shaped[0], shaped[1], shape


def _as_numbers(value: Any, both: str) -> NDArray[Any]:
    array = as_real_array(value, logical=True)
    if array is None:
        is_complex = any(np.iscomplexobj(item) for item in np.array(value, object).flat)
        raise OctaveError(f"{both} must {'not be complex' if is_complex else 'be real numbers'}.")
    return array


def _fits(own: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    """A 1-D vector is as much a row as a column."""
    return own == shape or (len(own) == 1 and shape in ((1, *own), (*own, 1)))


def _read_sizes(caller: str, sizes: tuple[Size, ...]) -> tuple[int, ...]:
    if len(sizes) > 1:
        if any(as_whole_number(size) is None for size in sizes):
            raise OctaveError(f"{caller}: dimensions must be integers.")
    else:
        row = as_real_array(sizes[0], logical=True)
        if row is None or row.shape[:-1] not in ((), (1,)) or (row != np.trunc(row)).any():
            raise OctaveError(f"{caller}: SZ must be a scalar or a row vector of integers.")
    return read_shape(caller, sizes)[0]


def _draw(
    function: Callable[..., Any],
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    is_valid: NDArray[np.bool_],
    stream: RngArgument,
) -> NDArray[Any]:
    """Standard draws, with NaN for bad parameters. Bad scalars draw nothing, as in Octave."""
    if not is_valid.ndim and not is_valid:
        return np.full(shape, np.nan, dtype)
    precision = "single" if dtype == np.float32 else "double"
    values: NDArray[Any] = function(*shape, 1, 1, precision, rng=stream)
    values = values.reshape(shape, order="F")
    if not is_valid.all():
        values[~is_valid] = np.nan
    return values


def _finished(values: NDArray[Any]) -> Any:
    return values if values.ndim else values.item() if values.dtype == np.float64 else values[()]
