"""Minima, roots and integrals, by SciPy's algorithms under Octave's names and options."""

import math
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.containers import as_function, optimget, optimset, outputs_of
from octcompat.core.registry import function, row
from octcompat.core.values import DOUBLE, Array, Value, array, floats, number, reals, value


def _problem(
    caller: str, f: Value, x0: Value, options: Value
) -> tuple[Array, Callable[..., list[Array]], Callable[[str, Value], Value]]:
    """The start as a vector, the function of such vectors, and a reader of the options."""
    start, call = reals(caller, x0), as_function(caller, f)
    if not start.size or not np.isfinite(start).all():
        raise OctaveError(f"{caller}: the start must be finite numbers")
    given = options if array(options).size else {}
    if array(optimget(given, "OutputFcn")).size:
        raise OctaveError(f"{caller}: OutputFcn is not supported here")
    shape = start.shape if caller in ("fminunc", "fminsearch") else (1, 1)

    def evaluate(x: Value, count: int = 1) -> list[Array]:
        point = value(np.array(x, DOUBLE).reshape(shape, order="F"))
        found = [floats(caller, y).real.ravel("F") for y in outputs_of(call, [point], count)]
        if [len(y) for y in found] != [1, start.size][:count]:
            raise OctaveError(f"{caller}: FCN must return a scalar, and a gradient the size of X")
        return found

    def option(name: str, default: Value) -> Value:
        found = optimget(given, name, default)
        return found.lower() if isinstance(found, str) else min(number(caller, found), 2**31 - 1)

    return start.ravel("F").astype(DOUBLE), evaluate, option


def _minimize(cost: Callable[[Array], Value], start: Array, **how: Value) -> Value:
    from scipy.optimize import minimize

    with np.errstate(all="ignore"):
        return minimize(cost, start, **how)


def _results(x: Value, found: Value, has_converged: bool) -> tuple[Value, ...]:
    counts = {"iterations": int(found.nit), "funcCount": int(found.nfev)}
    return x, np.float64(found.fun), int(has_converged), SimpleNamespace(**counts)


@function(5, calls_back=True)
def fminunc(f: Value, x0: Value, options: Value = None, *, nargout: int = 1) -> Value:
    """A minimum by L-BFGS, its value, 1 if it converged, the counts, and the gradient."""
    start, evaluate, option = _problem("fminunc", f, x0, options)
    has_gradient, last = option("GradObj", "off") in ("on", 1), start.copy()
    if not math.isfinite(first := evaluate(start)[0][0]):
        raise OctaveError("fminunc: FCN is not finite at X0")

    def cost(x: Array) -> Value:
        height, *slope = evaluate(x, 1 + has_gradient)
        # The line search backs away from a high value, but stops at the NaN of 0 * log (0).
        y = height[0] if math.isfinite(height[0]) else first + 10 * (abs(first) + 1)
        return (y, np.nan_to_num(slope[0], posinf=0, neginf=0)) if slope else y

    def stop_at_a_short_step(x: Array) -> None:
        if np.linalg.norm(x - last) <= option("TolX", 0) * np.linalg.norm(x):
            raise StopIteration
        last[:] = x

    tolerance = option("TolFun", 1e-7)
    limits: Value = {"maxiter": option("MaxIter", 400), "maxfun": option("MaxFunEvals", math.inf)}
    limits |= {"gtol": tolerance, "ftol": tolerance**2, "maxcor": 30}
    how: Value = {"method": "L-BFGS-B", "jac": has_gradient or "3-point", "options": limits}
    found = _minimize(cost, start, callback=stop_at_a_short_step, **how)
    x, slope = (z.reshape(array(x0).shape, order="F") for z in (found.x, found.jac))
    return *_results(x, found, found.status != 1), slope


@function(4, calls_back=True)
def fminsearch(f: Value, x0: Value, options: Value = None, *, nargout: int = 1) -> Value:
    """A minimum by Nelder and Mead's simplex, its value, 1 if it converged, and the counts."""
    start, evaluate, option = _problem("fminsearch", f, x0, options)
    most = 200 * len(start)
    limits: Value = {"maxiter": option("MaxIter", most), "maxfev": option("MaxFunEvals", most)}
    limits |= {"xatol": option("TolX", 1e-4), "fatol": option("TolFun", 1e-4)}
    found = _minimize(lambda x: evaluate(x)[0][0], start, method="Nelder-Mead", options=limits)
    return _results(found.x.reshape(array(x0).shape, order="F"), found, found.success)


@function(4, calls_back=True)
def fminbnd(f: Value, a: Value, b: Value, options: Value = None, *, nargout: int = 1) -> Value:
    """A minimum between `a` and `b` by Brent's method, with the outputs of `fminsearch`."""
    from scipy.optimize import minimize_scalar

    ends, evaluate, option = _problem("fminbnd", f, [number("fminbnd", x) for x in (a, b)], options)
    if ends[0] > ends[1]:
        raise OctaveError("fminbnd: the lower bound A must not exceed the upper bound B")
    limits: Value = {"maxiter": option("MaxIter", 500), "xatol": option("TolX", 1e-8)}
    found = minimize_scalar(lambda x: evaluate(x)[0][0], None, tuple(ends), options=limits)
    return _results(np.float64(found.x), found, found.success)


@function(4, calls_back=True)
def fzero(f: Value, x0: Value, options: Value = None, *, nargout: int = 1) -> Value:
    """A root near a point or between two by Brent's method, with the outputs of `fminsearch`."""
    from scipy.optimize import brentq

    ends, evaluate, option = _problem("fzero", f, x0, options)
    steps = [sign * (abs(ends[0]) or 1) * 2 ** (k / 2) for k in range(-12, 60) for sign in (-1, 1)]
    side = np.sign(evaluate(ends[0])[0][0])
    others = ends[1:2] if len(ends) > 1 else ends[0] + np.array(steps)
    if (other := next((x for x in others if side * evaluate(x)[0][0] <= 0), None)) is None:
        raise OctaveError("fzero: not a valid initial bracketing. FCN does not change its sign.")
    limits: Value = {"xtol": option("TolX", 0) or 1e-300, "maxiter": int(option("MaxIter", 2000))}
    x, run = brentq(
        lambda x: evaluate(x)[0][0], ends[0], other, full_output=True, disp=False, **limits
    )
    found = SimpleNamespace(fun=evaluate(x)[0][0], nit=run.iterations, nfev=run.function_calls)
    return _results(np.float64(x), found, run.converged)


@function(calls_back=True)
def integral(f: Value, a: Value, b: Value) -> Value:
    """The integral of a real function from `a` to `b`, to a relative 1e-10, by QUADPACK."""
    from scipy.integrate import quad

    evaluate = _problem("integral", f, 0, None)[1]
    ends = number("integral", a), number("integral", b)
    return np.float64(quad(lambda x: evaluate(x)[0][0], *ends, epsabs=1e-14, epsrel=1e-10)[0])


quad = row("quad", lambda f, a, b: integral(f, a, b), "`integral`, by its older name.")
optimoptions = row(
    "optimoptions", lambda solver, *pairs: optimset(*pairs), "`optimset`, after a solver's name."
)
