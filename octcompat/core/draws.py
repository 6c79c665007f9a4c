"""`randg` and `rande`, and the statistics package's distributions that are built on them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from octcompat._octave.errors import OctaveError, warn
from octcompat._random.gamma import EXPONENTIAL, RANDE, RANDG
from octcompat.core import libm
from octcompat.core.environment import randn
from octcompat.core.linalg import chol, inv
from octcompat.core.operators import mtimes
from octcompat.core.registry import function
from octcompat.core.values import Array, Value, array, check_room, number, read_size, reals, whole


def _gammas(shapes: Array, count: int) -> Array:
    """A shape below 1 needs an exponential too. With one shape for all, those are drawn last."""
    if len(shapes) == count or not shapes[0] < 1:
        return RANDG.draw(np.broadcast_to(shapes, count))
    boosted = RANDG.draw(np.full(count, shapes[0] + 1))
    return boosted * libm.exp(-RANDG.draw(np.full(count, EXPONENTIAL)) / shapes[0])


def _drawn(
    caller: str, draw: Callable[..., Array], parameters: Sequence[Value], sizes: Sequence[Value]
) -> Array:
    """`draw(*parameters, count)` where all are positive and finite, and NaN elsewhere."""
    given = [reals(caller, x) for x in parameters]
    shapes = {x.shape for x in given if x.size != 1} | (
        {read_size(caller, sizes)} if sizes else set()
    )
    if len(shapes) > 1:
        raise OctaveError(f"{caller}: the parameters must be scalars or of one size, that of SZ.")
    shape = shapes.pop() if shapes else (1, 1)
    table = np.array(np.broadcast_arrays(*(x.ravel("F") for x in given)), np.float64)
    is_valid = ((table > 0) & (table < np.inf)).all(axis=0)
    if caller == "randg":  # which spends a normal and a uniform on a NaN
        is_valid |= np.isnan(table[0])
    if is_valid.all():
        found = draw(*table, math.prod(shape))
    else:
        found = np.full(math.prod(shape), np.nan)
        if is_valid.any():
            found[is_valid] = draw(*table[:, is_valid], is_valid.sum())
    kind = np.float32 if any(x.dtype == np.float32 for x in given) else np.float64
    return found.astype(kind, copy=False).reshape(shape, order="F")


def _in_class(args: Sequence[Value]) -> tuple[Sequence[Value], str]:
    has_class = args and isinstance(args[-1], str) and args[-1] in ("double", "single")
    return (args[:-1], args[-1]) if has_class else (args, "double")


@function()
def randg(shape: Value, *args: Value) -> Value:
    """Gamma numbers of scale 1. They follow `rng`'s seed until `randg("state", s)`."""
    if isinstance(shape, str):
        return RANDG.state(shape, *args)
    sizes, kind = _in_class(args)
    return _drawn("randg", _gammas, [reals("randg", shape).astype(float)], sizes).astype(kind)


@function()
def rande(*args: Value) -> Value:
    """Exponential numbers of mean 1, with a state of their own like `randg`'s."""
    sizes, kind = _in_class(args)
    if sizes and isinstance(sizes[0], str):
        return RANDE.state(*args)
    return _drawn("rande", _exponentials, [1], sizes).astype(kind)


def _exponentials(means: Array, count: int) -> Array:
    return means * RANDE.draw(np.full(count, EXPONENTIAL))


@function()
def exprnd(mu: Value, *sizes: Value) -> Value:
    """Exponential numbers of mean `mu`, from `rande`."""
    return _drawn("exprnd", _exponentials, [mu], sizes)


@function()
def gamrnd(shape: Value, scale: Value, *sizes: Value) -> Value:
    """Gamma numbers, from `randg`."""
    return _drawn("gamrnd", lambda a, b, n: b * _gammas(a, n), [shape, scale], sizes)


@function()
def chi2rnd(df: Value, *sizes: Value) -> Value:
    """Chi-squared numbers, from `randg`."""
    return _drawn("chi2rnd", lambda df, n: 2 * _gammas(df / 2, n), [df], sizes)


@function()
def betarnd(a: Value, b: Value, *sizes: Value) -> Value:
    """Beta numbers, from `randg`."""
    return _drawn("betarnd", _betas, [a, b], sizes)


def _betas(a: Array, b: Array, count: int) -> Array:
    x = _gammas(a, count)
    betas: Array = x / (total := x + _gammas(b, count))
    if lost := np.count_nonzero(total == 0):  # below underflow, their logarithms are exponential
        a, b = (np.broadcast_to(shape, count)[total == 0] for shape in (a, b))
        first, second = RANDG.draw(np.full(2 * lost, EXPONENTIAL)).reshape(2, lost)
        betas[total == 0] = 1 / (1 + libm.exp((first - second * (a / b)) / a))
    return betas


def _wisharts(caller: str, root: Array, df: Value, n: Value, then: Callable[..., Value]) -> Array:
    """Sums of squares for a whole `df`, and otherwise Bartlett's decomposition."""
    p, df, n = len(root), number(caller, df), whole(caller, n)
    if not (0 <= df < np.inf and n >= 0 and root.shape == (p, p)):
        raise OctaveError(f"{caller}: DF and N must be finite and not negative, and D square.")
    if df < p - 1 and df % 1:
        warn(f"{caller}: Wishart distribution undefined for non-integral df < p-1; truncating.")
        df //= 1
    check_room(caller, (p, p, n))
    found = np.empty((p, p, n), root.dtype)
    for k in range(n):
        if df % 1:
            z = np.diag(np.sqrt(2 * RANDG.draw((df - np.arange(p)) / 2)))
            z.T[np.triu_indices(p, 1)] = np.ravel(randn(p * (p - 1) // 2, 1))
        else:
            z = randn(p, df)
        z = array(mtimes(root, z))
        found[:, :, k] = then(mtimes(z, z.T))
    return found


@function(2)
def wishrnd(sigma: Value, df: Value, d: Value = None, n: Value = 1, *, nargout: int = 1) -> Value:
    """`n` Wishart matrices, and the factor `d`, for which `d * d'` is `sigma`."""
    d = reals("wishrnd", d if array(d).size else chol(sigma, "lower"))
    return _wisharts("wishrnd", d, df, n, array), d


@function(2)
def iwishrnd(tau: Value, df: Value, di: Value = None, n: Value = 1, *, nargout: int = 1) -> Value:
    """`n` inverse Wishart matrices, and the factor `di`, for which `di' * di` is `inv (tau)`."""
    di = reals("iwishrnd", di if array(di).size else chol(inv(tau)))
    return _wisharts("iwishrnd", di.T, df, n, inv), di
