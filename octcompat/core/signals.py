"""Filters, Fourier transforms, interpolation and polynomials."""

from collections.abc import Callable

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.arrays import postpad
from octcompat.core.linalg import conv2
from octcompat.core.reductions import Along, first_axis
from octcompat.core.registry import ANY_NUMBER, function, row
from octcompat.core.sums import column_means
from octcompat.core.values import (
    Array,
    Value,
    array,
    cast,
    check_room,
    common_class,
    floats,
    is_vector,
    number,
    padded,
    reals,
    whole,
    wholes,
)


@function(2, library=True)
def filter(
    b: Value, a: Value, x: Value, state: Value = None, dim: Value = None, *, nargout: int = 1
) -> Value:
    """`x` through the filter `b / a`, and the filter's last state."""
    from scipy.signal import lfilter

    top, bottom = (floats("filter", z).ravel() for z in (b, a))
    along, order = (
        Along("filter", floats("filter", x), [dim], empty_is_vector=False),
        max(len(top), len(bottom)) - 1,
    )
    shape = order, along.matrix.shape[1]
    start = (
        floats("filter", state).reshape(shape, order="F") if array(state).size else np.zeros(shape)
    )
    y, last = lfilter(top, bottom, along.matrix, axis=0, zi=start)
    dtype = common_class([floats("filter", z) for z in (b, a, x, state)])
    return cast(along.unfold(y), dtype), cast(last, dtype)


def _fourier(name: str) -> Callable[..., Value]:
    def body(x: Value, n: Value = None, dim: Value = None) -> Value:
        along = Along(name, floats(name, x), [dim], empty_is_vector=False)
        count = whole(name, n) if array(n).size else len(along.matrix)
        check_room(name, (count, along.matrix.shape[1]))
        found = getattr(np.fft, name)(along.matrix, count, 0)
        # The transform of real numbers is its own mirror image, and the reverse.
        mirror, given = -np.arange(count) % count, array(postpad(along.matrix, count, 0, 1))
        if given.dtype.kind == "f":
            found = (found + found[mirror].conj()) / 2
        is_real = np.array_equal(given, given[mirror].conj())
        return along.unfold(found.real if is_real else found, count)

    return row(
        name,
        body,
        f"NumPy's `{name}` along a dimension, cut or padded to `n` points.",
        library=True,
    )


def _shifting(name: str) -> Callable[..., Value]:
    shift = getattr(np.fft, name)
    return row(
        name,
        lambda x, dim=None: shift(array(x), None if dim is None else whole(name, dim) - 1),
        f"NumPy's `{name}`.",
        library=True,
    )


def _inverse_of_two(x: Value, m: Value = None, n: Value = None) -> Value:
    a = array(postpad(postpad(x, m or len(array(x)), 0, 1), n or array(x).shape[1], 0, 2))
    found = np.fft.ifft2(a, axes=(0, 1))
    return found.real if np.array_equal(a, np.roll(a[::-1, ::-1], 1, (0, 1)).conj()) else found


fft, ifft, fftshift, ifftshift = (
    _fourier("fft"),
    _fourier("ifft"),
    _shifting("fftshift"),
    _shifting("ifftshift"),
)
fft2 = row("fft2", lambda x, m=None, n=None: fft(fft(x, m, 1), n, 2), "`fft` of columns and rows.")
ifft2 = row("ifft2", _inverse_of_two, "The inverse of `fft2`.", library=True)
filter2 = row(
    "filter2",
    lambda b, x, shape="same": conv2(x, array(b)[::-1, ::-1], shape),
    "The correlation of `x` with `b`.",
)


@function(library=True)
def convn(x: Value, y: Value, shape: Value = "full") -> Value:
    """The convolution of arrays of any dimensions: full, same or valid."""
    a, b = floats("convn", x), floats("convn", y)
    a, b = padded(a, b.ndim), padded(b, a.ndim)
    if a.ndim == 2:
        return conv2(a, b, shape)
    pairs = list(zip(a.shape, b.shape, strict=True))
    starts = [{"full": 0, "same": n // 2, "valid": n - 1}[shape] for _, n in pairs]
    sizes = [{"full": m + n - 1, "same": m, "valid": max(m - n + 1, 0)}[shape] for m, n in pairs]
    wide, out = np.pad(a, [(n - 1, n - 1) for n in b.shape]), np.zeros(sizes, common_class((a, b)))
    for place in np.ndindex(b.shape):
        out += (
            b[tuple(-1 - k for k in place)]
            * wide[
                tuple(slice(i + k, i + k + n) for i, k, n in zip(starts, place, sizes, strict=True))
            ]
        )
    return out


@function(library=True)
def interp1(x: Value, y: Value, at: Value, *options: Value) -> Value:
    """Values between points. A method may follow, and then `"extrap"` or a value for outside."""
    from scipy import interpolate

    points, heights, wanted = (
        reals("interp1", x).ravel(),
        floats("interp1", y),
        reals("interp1", at),
    )
    heights = heights.reshape(-1, 1) if is_vector(heights) else heights
    if (
        len(np.unique(points)) != len(heights)
        or len(points) != len(heights)
        or len(points) < 2
        or heights.ndim > 2
    ):
        raise ValueError("X must be two or more distinct points, one for each row of Y")
    points, heights, t = np.sort(points), heights[points.argsort()], wanted.ravel("F")
    words = [word.lower() for word in options if isinstance(word, str)]
    method = next((word for word in words if word != "extrap"), "linear")
    if method == "linear":
        k = np.searchsorted(points[1:-1], t, "right")
        out = (np.diff(heights, axis=0) / np.diff(points)[:, None])[k] * (t - points[k])[
            :, None
        ] + heights[k]
    elif method in ("spline", "pchip", "cubic"):
        out = (interpolate.CubicSpline if method == "spline" else interpolate.PchipInterpolator)(
            points, heights
        )(t)
    else:
        breaks = {
            "nearest": (points[:-1] + points[1:]) / 2,
            "previous": points[1:],
            "next": points[:-1],
        }[method]
        out = heights[np.searchsorted(breaks, t, "left" if method == "next" else "right")]
    if "extrap" not in words:
        out[~((t >= points[0]) & (t <= points[-1]))] = next(
            (number("interp1", z) for z in options if not isinstance(z, str)), np.nan
        )
    return out.reshape(wanted.shape if heights.shape[1] == 1 else out.shape, order="F")


spline = row(
    "spline", lambda x, y, at: interp1(x, y, at, "spline", "extrap"), "A cubic spline's values."
)


@function(ANY_NUMBER, library=True)
def gradient(f: Value, *spacings: Value, nargout: int = 1) -> Value:
    """Central differences along the rows, then the columns, for given steps or coordinates."""
    a, found = floats("gradient", f), []
    axes = [first_axis(a)] if is_vector(a) else [1, 0, *range(2, a.ndim)]
    for axis, spacing in zip(
        axes, spacings if len(spacings) > 1 else (spacings or (1,)) * len(axes), strict=True
    ):
        z, h = np.moveaxis(a, axis, -1), reals("gradient", spacing).ravel()
        h, out = np.full(z.shape[-1] - 1, h[0]) if len(h) == 1 else np.diff(h), np.zeros_like(z)
        if len(h):
            out[..., 0], out[..., -1] = (
                (z[..., 1] - z[..., 0]) / h[0],
                z[..., -1] / h[-1] - z[..., -2] / h[-1],
            )
            out[..., 1:-1] = (z[..., 2:] - z[..., :-2]) / (h[:-1] + h[1:])
        found.append(np.moveaxis(out, -1, axis))
    return tuple(found)


@function(library=True)
def movmean(x: Value, window: Value, dim: Value = None) -> Value:
    """The mean of a window round each element, which shrinks at the ends."""
    sides, along = wholes("movmean", window), Along("movmean", reals("movmean", x), [dim])
    before, after = sides if len(sides) > 1 else (sides[0] // 2, (sides[0] - 1) // 2)
    if min(before, after) < 0:
        raise ValueError("WLEN must be positive")
    means = [
        column_means(along.matrix[max(k - before, 0) : k + after + 1])
        for k in range(len(along.matrix))
    ]
    return along.unfold(np.array(means, along.matrix.dtype).reshape(along.matrix.shape))


def _coefficients(caller: str, p: Value) -> Array:
    if (a := floats(caller, p)).size and not is_vector(a):
        raise OctaveError(f"{caller}: argument must be a vector")
    return a.ravel()


def _poly(x: Value) -> Value:
    a = floats("poly", x)
    return np.poly(a.ravel() if is_vector(a) or not a.size else a) * np.ones(1, a.real.dtype)


roots = row(
    "roots",
    lambda p: np.roots(z)[:, None] if (z := _coefficients("roots", p)).any() else array(None),
    "A polynomial's roots.",
    library=True,
)
poly = row("poly", _poly, "The polynomial with these roots, or a matrix's.", library=True)
polyder = row(
    "polyder",
    lambda p: np.polyder(z) if len(z := _coefficients("polyder", p)) != 1 else z * 0,
    "A polynomial's derivative.",
)
polyint = row(
    "polyint",
    lambda p, k=0: np.polyint(_coefficients("polyint", p), k=number("polyint", k)),
    "A polynomial's integral.",
)
