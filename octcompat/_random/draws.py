"""`rand`, `randn`, `randi` and `randperm`.

Scripts call these in tight loops, so plain ints skip the general argument handling.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from octcompat._octave.errors import OctaveError, warn
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Floats, Integers, as_real_array
from octcompat._random.matlab import MatlabGenerator
from octcompat._random.seeding import STATE_KEYWORDS, query_state, set_state
from octcompat._random.stream import (
    GLOBAL_STREAM,
    LOCK,
    Channel,
    RngArgument,
    Stream,
    resolve_stream,
)

Size: TypeAlias = float | np.number[Any] | Sequence[float] | NDArray[Any]
_Precision: TypeAlias = Literal["double", "single"]
_Keyword: TypeAlias = Literal["state", "twister", "seed"]

_FLINTMAX = 2**53
_ALWAYS_FITS = 2**20  # elements
_MOST_DIMENSIONS = 64  # NumPy's limit
_RANDI_CLASSES: dict[str, Any] = {
    "double": np.int64,
    "single": np.float32,
    "logical": np.bool_,
    **{name: np.dtype(name) for name in ("int8", "int16", "int32", "uint8", "uint16", "uint32")},
}


@overload
def rand(*, rng: RngArgument = None) -> float: ...
@overload
def rand(keyword: _Keyword, value: ArrayLike, /, *, rng: RngArgument = None) -> None: ...
@overload
def rand(*sizes: Size, rng: RngArgument = None) -> Floats: ...
@overload
def rand(size: Size, /, *more: Size | _Precision, rng: RngArgument = None) -> NDArray[Any]: ...
@overload
def rand(keyword: str, /, *value: ArrayLike, rng: RngArgument = None) -> Any: ...
def rand(*args: Any, rng: RngArgument = None) -> Any:
    """Uniform random numbers between 0 and 1, exclusive.

    Parameters
    ----------
    *args
        Nothing for one number; ``n`` for an n x n matrix; ``m, n, ...`` or ``[m, n, ...]`` for
        that shape, filled column by column. ``'single'`` or ``'double'`` may follow.

        ``'state', v`` (or ``'twister', v``) seeds or restores the Mersenne Twister, and
        ``'seed', s`` the legacy generator; either selects that generator for `randn` too.
        The value ``'reset'`` seeds from entropy. The keyword alone returns the state.
        On a MATLAB stream the keywords select MATLAB's old generators, and take only a seed.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    float or ndarray
        A float without sizes, otherwise an array of at least two dimensions.

    Examples
    --------
    >>> rand(1, 2, rng=7)
    array([[0.32383276, 0.15084917]])
    """
    stream = GLOBAL_STREAM if rng is None else resolve_stream("rand", rng)
    return _draw_reals("rand", stream, stream._uniforms, args)


@overload
def randn(*, rng: RngArgument = None) -> float: ...
@overload
def randn(keyword: _Keyword, value: ArrayLike, /, *, rng: RngArgument = None) -> None: ...
@overload
def randn(*sizes: Size, rng: RngArgument = None) -> Floats: ...
@overload
def randn(size: Size, /, *more: Size | _Precision, rng: RngArgument = None) -> NDArray[Any]: ...
@overload
def randn(keyword: str, /, *value: ArrayLike, rng: RngArgument = None) -> Any: ...
def randn(*args: Any, rng: RngArgument = None) -> Any:
    """Standard normal random numbers.

    In Octave's dialect the state is separate from that of `rand`. In MATLAB's they share one.

    Parameters
    ----------
    *args
        Sizes, a class, or a keyword that sets or returns the state, as for `rand`.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    float or ndarray
        A float without sizes, otherwise an array of at least two dimensions.

    Examples
    --------
    >>> randn(1, 3, rng=7)
    array([[ 0.48062669, -0.51606019,  0.40120536]])
    """
    stream = GLOBAL_STREAM if rng is None else resolve_stream("randn", rng)
    return _draw_reals("randn", stream, stream._normals, args)


def _draw_reals(caller: str, stream: Stream, channel: Channel, args: tuple[Any, ...]) -> Any:
    if not args:
        with LOCK:
            return channel.take_one()
    last = args[-1]
    if isinstance(last, str) and last in ("double", "single"):
        if last == "single":
            return _draw_singles(caller, channel, args[:-1])
        return _draw_reals(caller, stream, channel, args[:-1])
    if isinstance(args[0], str):
        return _set_or_query(caller, stream, channel, args)
    shape, count = read_shape(caller, args)
    with LOCK:
        values = channel.take(count)
    return values.reshape(shape[::-1]).T  # column-major, and quicker than order="F"


def _draw_singles(caller: str, channel: Channel, sizes: tuple[Any, ...]) -> Any:
    shape, count = read_shape(caller, sizes)
    with LOCK:
        generator = channel.settled()
        if isinstance(generator, MatlabGenerator):
            raise OctaveError(
                f"{caller}: MATLAB's single-precision draws are not known. "
                "Draw doubles and convert them, which gives other numbers than MATLAB's."
            )
        values = (generator.single_uniform if caller == "rand" else generator.single_normal)(count)
    return values.reshape(shape, order="F")[()]


def _set_or_query(caller: str, stream: Stream, channel: Channel, args: tuple[Any, ...]) -> Any:
    keyword = args[0]
    if keyword in STATE_KEYWORDS and len(args) == 2:
        set_state(caller, stream, keyword, args[1])
        return None
    if keyword in STATE_KEYWORDS and len(args) == 1:
        return query_state(caller, channel, keyword)
    if keyword in ("uniform", "normal", "exponential", "poisson", "gamma") and len(args) == 1:
        return None  # Octave accepts these relics, which have no effect
    raise OctaveError(
        f"{caller}: unrecognized string argument. Use 'state', 'twister' or 'seed', "
        "alone or with one value."
    )


@overload
def randi(imax: Size, *, rng: RngArgument = None) -> int: ...
@overload
def randi(imax: Size, *sizes: Size, rng: RngArgument = None) -> Integers: ...
@overload
def randi(imax: Size, *sizes_and_class: Size | str, rng: RngArgument = None) -> Any: ...
def randi(imax: Any = None, *args: Any, rng: RngArgument = None) -> Any:
    """Uniform random integers.

    Parameters
    ----------
    imax : int or pair of int
        The largest value, counting from 1, or ``[imin, imax]``. Both ends are included.
    *args
        Sizes, as for `rand`, then optionally a class: ``'double'``, ``'single'``, ``'logical'``,
        ``'int8'`` to ``'int32'`` or ``'uint8'`` to ``'uint32'``.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    int or ndarray
        An int without sizes, otherwise an int64 array of at least two dimensions, unless a class
        other than ``'double'`` is given.

    Examples
    --------
    >>> randi(6, 1, 4, rng=7)
    array([[2, 1, 4, 1]])
    """
    stream = GLOBAL_STREAM if rng is None else resolve_stream("randi", rng)
    channel = stream._uniforms
    low, high = (1, imax) if type(imax) is int and 0 < imax < _FLINTMAX else _read_bounds(imax)
    span = high - low + 1
    width = _FLINTMAX // span / _FLINTMAX  # of the equal share of (0, 1) that each value gets
    if not args:
        with LOCK:
            if stream._dialect == "matlab":
                return low + int(channel.take_one() * span)
            while (offset := int(channel.take_one() / width)) >= span:
                pass
        return low + offset
    class_name = "double"
    if isinstance(args[-1], str):
        class_name, args = args[-1], args[:-1]
        if class_name not in _RANDI_CLASSES:
            raise OctaveError(f"randi: unknown requested output CLASS '{class_name}'")
    shape, count = read_shape("randi", args)
    limits = None if class_name == "double" else _class_limits(class_name, low, high)
    with LOCK:
        if stream._dialect == "matlab":
            uniforms = channel.take(count)
            values: NDArray[Any] = np.multiply(uniforms, span, out=uniforms).astype(np.int64)
        else:
            values = _draw_offsets(channel, count, span, width)
    values += low
    if limits is not None:
        values = values.clip(*limits).astype(_RANDI_CLASSES[class_name])
    return values.reshape(shape[::-1]).T if shape else values[0]


def _draw_offsets(channel: Channel, count: int, span: int, width: float) -> Integers:
    """Integers below `span`. Those that overshoot are drawn again after the rest, in order."""
    offsets = (channel.take(count) / width).astype(np.int64)
    if count and offsets.item(offsets.argmax()) >= span:
        waiting = np.flatnonzero(offsets >= span)
        while len(waiting):
            fresh = (channel.take(len(waiting)) / width).astype(np.int64)
            fresh = fresh[fresh < span]
            offsets[waiting[: len(fresh)]] = fresh
            waiting = waiting[len(fresh) :]
    return offsets


def _read_bounds(bounds: object) -> tuple[int, int]:
    if bounds is None:
        raise OctaveError("Invalid call to randi. Give IMAX or [IMIN, IMAX], then any sizes.")
    if isinstance(bounds, list | tuple) and len(bounds) == 2:
        low, high = bounds
        if type(low) is int is type(high) and -(2**51) < low <= high < 2**51:
            return low, high
    array = as_real_array(bounds)
    ends = [] if array is None else array.ravel().tolist()
    if array is None or not all(end.is_integer() or math.isinf(end) for end in ends):
        raise OctaveError("randi: IMIN and IMAX must be integer bounds")
    if len(ends) not in (1, 2):
        raise OctaveError(
            "randi: first argument must be scalar IMIN or 2-element vector [IMIN, IMAX]"
        )
    low, high = ends if len(ends) == 2 else (1, ends[0])
    if low > high:
        raise OctaveError(f"randi: {'IMIN must be <= IMAX' if ends[1:] else 'IMAX must be >= 1'}")
    if max(abs(low), abs(high)) >= _FLINTMAX:
        raise OctaveError("randi: IMIN and IMAX must be smaller than flintmax")
    if high - low >= _FLINTMAX - 1:
        raise OctaveError("randi: integer range must be smaller than flintmax-1")
    return int(low), int(high)


def _class_limits(class_name: str, low: int, high: int) -> tuple[int, int]:
    """Where values of that class saturate. Warns if the bounds asked for do not fit it."""
    if class_name == "logical":
        return 0, 1
    if class_name == "single":
        least, most = -(2**24), 2**24
    else:
        least, most = int(np.iinfo(class_name).min), int(np.iinfo(class_name).max)
    if high > most or low < least:
        warn(
            f"randi: integer {'IMAX' if high > most else 'IMIN'} exceeds requested type.  "
            "Values might be truncated to requested type."
        )
    return (low, high) if class_name == "single" else (least, most)


def randperm(n: Size | None = None, m: Size | None = None, *, rng: RngArgument = None) -> Integers:
    """A random permutation of 1 to `n`.

    Parameters
    ----------
    n : int
        The largest value.
    m : int, optional
        How many values to return; all `n` by default. Memory grows with `m`, so `n` may be huge.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    ndarray of int64, shape (m,)
        The values count from 1: subtract 1 before indexing with them.

    Examples
    --------
    >>> randperm(6, rng=7)
    array([2, 1, 5, 4, 6, 3])
    """
    stream = GLOBAL_STREAM if rng is None else resolve_stream("randperm", rng)
    if type(n) is not int:
        if n is None:
            raise OctaveError("Invalid call to randperm. Give N, or N and M.")
        n = _read_size("randperm", n)
    count = n if m is None else _read_size("randperm", m)
    if count < 0 or n < 0:
        raise OctaveError("randperm: M and N must be non-negative")
    if count > n:
        raise OctaveError("randperm: M must be less than or equal to N")
    if n > _ALWAYS_FITS:
        if n >= 2**63:
            raise _too_large("randperm")
        require_memory("randperm", "the permutation", 8 * (min(n, 32 * count) + 3 * count))
    return stream.permutation(n, None if m is None else count)


def read_shape(caller: str, sizes: tuple[Any, ...]) -> tuple[tuple[int, ...], int]:
    """The shape that size arguments describe, and its number of elements."""
    if 0 < len(sizes) < 3:
        rows, columns = sizes[0], sizes[-1]
        if type(rows) is int is type(columns) and rows > 0 < columns * rows <= _ALWAYS_FITS:
            return (rows, columns), rows * columns
    if len(sizes) == 1 and type(sizes[0]) is not int:
        array = as_real_array(sizes[0], logical=True)
        sizes = () if array is None else tuple(array.ravel(order="F").tolist()) or (0,)
        if not sizes or (len(sizes) > 1 and not all(size.is_integer() for size in sizes)):
            raise OctaveError(f"{caller}: dimensions must be a scalar or array of integers")
    shape = [max(0, _read_size(caller, size)) for size in sizes] * (2 if len(sizes) == 1 else 1)
    while len(shape) > 2 and shape[-1] == 1:
        shape.pop()
    if len(shape) > _MOST_DIMENSIONS or math.prod(filter(None, shape)) >= 2**60:
        raise _too_large(caller)
    count = math.prod(shape)
    require_memory(caller, "the result", 8 * count)
    return tuple(shape), count


def _read_size(caller: str, size: object) -> int:
    if type(size) is int:
        return size
    array = as_real_array(size, logical=True)
    if array is None or array.size != 1:
        raise OctaveError(f"{caller}: each size must be one integer, not {size!r}.")
    number = array.item()
    if math.isinf(number):
        raise _too_large(caller)
    if not number.is_integer():
        raise OctaveError(
            f"conversion of {number:g} to int64_t value failed. {caller} needs whole sizes."
        )
    return int(number)


def _too_large(caller: str) -> OctaveError:
    return OctaveError(
        f"out of memory or dimension too large for Octave's index type, in a call to {caller}."
    )
