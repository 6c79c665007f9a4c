"""The C library's functions, as Octave calls them. NumPy's own differ in the last bit."""

import functools
import math
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from octcompat._engine.effort import in_parts, pays_to_compile
from octcompat._octave.values import Floats

KERNELS: dict[str, Callable[..., object]] = {}  # those that are loaded
_PATIENCE = 0.02  # seconds
_plain = SimpleNamespace(seconds=0.0)


def exp(values: Floats) -> Floats:
    return apply("exp", values)


def log(values: Floats) -> Floats:
    return apply("log", values)


def kernel_for(name: str, seconds: float) -> Callable[..., object] | None:
    """One of `kernels`, once plain work has cost about as much as loading. This call adds to it."""
    if name not in KERNELS:
        _plain.seconds += seconds
        if _plain.seconds < _PATIENCE:
            return None
        from octcompat._engine.loader import python_function

        KERNELS[name] = python_function(f"octcompat.core.kernels.{name}")
    return KERNELS[name]


def apply(name: str, values: Floats) -> Floats:
    """The function of that name in `math`, with Inf or NaN where that would raise."""
    if values.flags.f_contiguous and not values.flags.c_contiguous:
        return apply(name, values.T).T
    flat = values.astype(np.float64, copy=False).ravel()
    loop, seconds = None, 1e-6 + 5e-8 * len(flat)
    if name in ("exp", "log", "tanh") and flat.flags.aligned:
        loop = kernel_for(name, seconds)
    elif name != "cbrt" and pays_to_compile(name, seconds):  # Numba's cbrt is not the C library's
        loop = _compiled(name)
    if loop:
        out = np.empty(len(flat))
        in_parts(len(flat), lambda part: loop(flat[part], out[part]))
        return out.reshape(values.shape)
    try:
        out = np.fromiter(map(getattr(math, name), flat.tolist()), np.float64, len(flat))
    except (OverflowError, ValueError):
        with np.errstate(all="ignore"):
            out = getattr(np, name)(flat)
        out[np.isfinite(out)] = list(map(getattr(math, name), flat[np.isfinite(out)].tolist()))
    return out.reshape(values.shape)


@functools.cache
def _compiled(name: str) -> Callable[[Floats, Floats], None]:
    from octcompat._engine.compiler import kernel

    function = getattr(math, name)

    def each(values: Floats, out: Floats) -> None:
        for place in range(len(values)):
            out[place] = function(values[place])

    each.__name__ = name  # which names its cache file
    return kernel(each)
