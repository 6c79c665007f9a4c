"""The C library's functions, as Octave calls them. NumPy's own differ in the last bit."""

import functools
import math
from collections.abc import Callable
from types import ModuleType

import numpy as np

from octcompat._engine.effort import in_parts, pays_to_compile
from octcompat._octave.values import Floats


def exp(values: Floats) -> Floats:
    return apply("exp", values)


def log(values: Floats) -> Floats:
    return apply("log", values)


def apply(name: str, values: Floats) -> Floats:
    """The function of that name in `math`, with Inf or NaN where that would raise."""
    if values.flags.f_contiguous and not values.flags.c_contiguous:
        return apply(name, values.T).T
    flat = values.astype(np.float64, copy=False).ravel()
    if name != "cbrt" and pays_to_compile(name, 1e-6 + 5e-8 * len(flat)):
        out, loop = np.empty(len(flat)), _compiled(name)  # Numba has no cbrt of the C library's
        if len(flat) < 256:
            loop(flat, out)
        else:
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
def compiled_kernels() -> ModuleType:
    import octcompat.core.kernels

    return octcompat.core.kernels


@functools.cache
def _compiled(name: str) -> Callable[[Floats, Floats], None]:
    if name == "exp":
        whole_array: Callable[[Floats, Floats], None] = compiled_kernels().exp
        return whole_array
    from octcompat._engine.compiler import kernel

    function = getattr(math, name)

    def each(values: Floats, out: Floats) -> None:
        for place in range(len(values)):
            out[place] = function(values[place])

    each.__name__ = name  # which names its cache file
    return kernel(each)
