"""Functions of each element. Most are a row that names the C library's function, or NumPy's."""

import functools
import math
from collections.abc import Callable

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.indexing import index
from octcompat.core.libm import apply
from octcompat.core.operators import aligned, arithmetic, minus, mtimes, plus, power, rdivide, times
from octcompat.core.registry import function, row
from octcompat.core.values import (
    DOUBLE,
    Array,
    Value,
    array,
    cast,
    common_class,
    floats,
    number,
    numbers,
    reals,
    rounded,
    type_name,
    whole,
)

_Unary = Callable[[Value], Value]


def _operand(name: str, x: Value) -> Array:
    if (a := array(x)).dtype.kind == "O":
        raise OctaveError(f"{name}: not defined for {type_name(a)}")
    return numbers(name, a)


def _each(name: str, compute: _Unary, summary: str, *, keeps_integers: bool = False) -> _Unary:
    def body(x: Value) -> Value:
        a = _operand(name, x)
        return compute(a if keeps_integers or a.dtype.kind in "fc" else a.astype(DOUBLE))

    return row(name, body, summary)


def _library(name: str, low: float = -math.inf, high: float = math.inf) -> _Unary:
    """A function of the C library, which is complex outside its range of arguments."""
    general = getattr(np, name)
    is_bounded = low > -math.inf

    def compute(a: Array) -> Array:
        if a.dtype.kind == "c":
            return general(a)  # type: ignore[no-any-return]
        out = np.sqrt(a) if name == "sqrt" else apply(name, a).astype(a.dtype, copy=False)
        if (
            is_bounded
            and a.size
            and math.isnan(out.min())
            and (outside := (a < low) | (a > high)).any()
        ):
            out = out + 0j
            out[outside] = general(a[outside] + 0j)
            if name in ("asin", "acos"):  # Octave's side of the branch cut
                out[a > high] = out[a > high].conj()
        return out

    return _each(name, compute, f"The C library's `{name}` of each element.")


exp = _library("exp")
expm1 = _library("expm1")
log = _library("log", 0)
log10 = _library("log10", 0)
log1p = _library("log1p", -1)
_log2 = _library("log2", 0)
sqrt = _library("sqrt", 0)
sin = _library("sin")
cos = _library("cos")
tan = _library("tan")
asin = _library("asin", -1, 1)
acos = _library("acos", -1, 1)
atan = _library("atan")
sinh = _library("sinh")
cosh = _library("cosh")
tanh = _library("tanh")
asinh = _library("asinh")
acosh = _library("acosh", 1)
atanh = _library("atanh", -1, 1)


@function(2)
def log2(x: Value, *, nargout: int = 1) -> Value:
    """The logarithm to base 2, or with two outputs the fraction and the exponent."""
    if nargout < 2:
        return _log2(x)
    fraction, exponent = np.frexp(reals("log2", _operand("log2", x)))
    return fraction, exponent.astype(fraction.dtype)


def _of_reals(name: str) -> _Unary:
    summary = f"The C library's `{name}` of each element."
    return _each(name, lambda a: apply(name, reals(name, a)).astype(a.dtype, copy=False), summary)


erf = _of_reals("erf")
erfc = _of_reals("erfc")
cbrt = _of_reals("cbrt")


def _special(name: str, fix: Callable[[Array, Array], Array] = lambda a, out: out) -> _Unary:
    def compute(a: Array) -> Array:
        from scipy import special

        return fix(a, getattr(special, name)(reals(name, a)))

    return _each(name, compute, f"SciPy's `{name}` of each element.")


def _at_poles(a: Array, out: Array) -> Array:
    return np.where((a < 0) & (a == np.floor(a)), np.inf, out)


gamma = _special("gamma", _at_poles)
gammaln = _special("gammaln", _at_poles)
erfinv = _special("erfinv")
erfcinv = _special("erfcinv")
lgamma = row("lgamma", lambda x: gammaln(x), "`gammaln`.")


def _rounding(name: str, compute: _Unary, summary: str) -> _Unary:
    def either(a: Array) -> Value:
        if a.dtype.kind == "c":
            return compute(a.real) + 1j * compute(a.imag)
        return a if a.dtype.kind in "iu" else compute(a)

    return _each(name, either, summary, keeps_integers=True)


floor = _rounding("floor", np.floor, "Round down.")
ceil = _rounding("ceil", np.ceil, "Round up.")
fix = _rounding("fix", np.trunc, "Round towards zero.")
_round = _rounding("round", rounded, "")


@function()
def round(x: Value, digits: Value = 0) -> Value:
    """Round with halves away from zero, to a whole number or, as in MATLAB, to some decimals."""
    if not (count := whole("round", digits)):
        return _round(x)
    there, back = (times, rdivide) if count > 0 else (rdivide, times)
    scale = 10.0 ** math.fabs(count)
    return back(_round(there(x, scale)), scale)


def _magnitude(a: Array) -> Array:
    if a.dtype.kind == "i":
        return np.abs(np.maximum(a, -np.iinfo(a.dtype).max)).view(a.dtype)
    return np.abs(a)


abs = _each("abs", _magnitude, "The magnitude.", keeps_integers=True)
sign = _each("sign", lambda a: np.sign(a).view(a.dtype), "-1, 0 or 1.", keeps_integers=True)
real = _each("real", np.real, "The real part.", keeps_integers=True)
imag = _each("imag", lambda a: a.imag.copy(), "The imaginary part.", keeps_integers=True)
conj = _each("conj", lambda a: a.conj(), "The complex conjugate.", keeps_integers=True)
angle = _each("angle", np.angle, "The phase, in radians.")
isnan = _each("isnan", np.isnan, "Which elements are NaN.")
isinf = _each("isinf", np.isinf, "Which elements are infinite.")
isfinite = _each("isfinite", np.isfinite, "Which elements are neither infinite nor NaN.")
deg2rad = _each("deg2rad", lambda a: a * (math.pi / 180), "Degrees as radians.")
rad2deg = _each("rad2deg", lambda a: a * (180 / math.pi), "Radians as degrees.")
sec = _each("sec", lambda a: 1 / array(cos(a)), "`1 ./ cos (x)`.")
csc = _each("csc", lambda a: 1 / array(sin(a)), "`1 ./ sin (x)`.")
cot = _each("cot", lambda a: 1 / array(tan(a)), "`1 ./ tan (x)`.")
sech = _each("sech", lambda a: 1 / array(cosh(a)), "`1 ./ cosh (x)`.")
coth = _each("coth", lambda a: 1 / array(tanh(a)), "`1 ./ tanh (x)`.")
sinc = _each(
    "sinc",
    lambda a: np.where(a == 0, 1, array(sin(math.pi * a)) / (math.pi * a)),
    "`sin (pi * x) ./ (pi * x)`.",
)
sind = _each(
    "sind",
    lambda a: np.where(
        (z := array(mod(a - 180, 360)) - 180) == -180, 0, array(sin(z / 180 * math.pi))
    ),
    "The sine of degrees.",
)
cosd = _each("cosd", lambda a: sind(a + 90), "The cosine of degrees.")
tand = _each(
    "tand",
    lambda a: np.select(
        [reals("tand", a) % 180 == 0, a % 180 == 90], [0, np.inf], array(tan(a / 180 * math.pi))
    ),
    "The tangent of degrees.",
)
asind = _each("asind", lambda a: asin(a) * 180 / math.pi, "`asin` in degrees.")
acosd = _each("acosd", lambda a: acos(a) * 180 / math.pi, "`acos` in degrees.")
atand = _each("atand", lambda a: 180 / math.pi * atan(a), "`atan` in degrees.")
pow2 = row("pow2", lambda x: power(2, x), "`2 .^ x`.")


@function()
def nextpow2(x: Value) -> Value:
    """The least `n` for which `2 ^ n` reaches the magnitude."""
    fraction, exponent = np.frexp(a := np.abs(reals("nextpow2", x)))
    if array(x).dtype.kind in "iu" and (a >= 2**53).any():
        raise OctaveError("nextpow2: integers beyond flintmax would be rounded")
    return cast(
        np.where(np.isfinite(a), exponent - (fraction == 0.5), a), numbers("nextpow2", x).dtype
    )


@function()
def complex(re: Value, im: Value = None) -> Value:
    """Numbers from their real and imaginary parts."""
    if im is None:
        return floats("complex", re)
    parts = np.broadcast_arrays(*aligned("complex", reals("complex", re), reals("complex", im)))
    out = parts[0].astype(np.result_type(common_class(parts), np.complex64))
    out.imag = parts[1]
    return out


def _remainder(name: str, x: Array, y: Array) -> Array:
    quotient = x / y
    out: Array = (np.floor if name == "mod" else np.trunc)(quotient)
    out *= y
    np.subtract(x, out, out=out)
    if (fractional := y != np.trunc(y)).any():  # mod (0.9, 0.1) is 0, although 0.1 is not exact
        nearest = rounded(quotient)
        out[fractional & (np.abs((quotient - nearest) / nearest) < np.finfo(x.dtype).eps)] = 0
    np.copysign(
        out,
        y if name == "mod" else x,
        out=out,
        where=True if y.min(initial=1) > 0 and name == "mod" else x != y,
    )
    return out if y.all() else np.where(y == 0, x if name == "mod" else np.nan, out)


def _dividing(name: str, summary: str) -> Callable[[Value, Value], Value]:
    def body(x: Value, y: Value) -> Value:
        a, b = array(x), array(y)
        for operand in (a, b):
            if operand.dtype.kind == "c":
                raise OctaveError(f"{name}: not defined for complex numbers")
            if operand.dtype.kind in "OS":
                raise OctaveError(f"{name}: wrong type argument '{type_name(operand)}'")
        for operand in (a, b):
            if operand.dtype.kind in "iu":
                a, b = (z if z.dtype.kind in "iu" else cast(z, operand.dtype) for z in (a, b))
        if a.dtype != b.dtype and a.dtype.kind in "iu":
            raise OctaveError(f"{name}: cannot combine {a.dtype} and {b.dtype}")
        return arithmetic(name, name, functools.partial(_remainder, name), a, b)

    return row(name, body, summary)


mod: Callable[[Value, Value], Value] = _dividing("mod", "The remainder, with the sign of `y`.")
rem = _dividing("rem", "The remainder, with the sign of `x`.")


def _of_pairs(
    name: str, compute: Callable[[Array, Array], Array], summary: str
) -> Callable[..., Value]:
    return row(
        name, lambda x, y: arithmetic(name, name, compute, reals(name, x), reals(name, y)), summary
    )


def _atan2(y: Array, x: Array) -> Array:
    return np.vectorize(math.atan2, otypes=[y.dtype])(y, x)  # type: ignore[no-any-return]


atan2 = _of_pairs("atan2", _atan2, "The angle of the point `(x, y)`, given `y` first.")
hypot = _of_pairs("hypot", np.hypot, "The length of the vector `(x, y)`.")
cart2pol = row(
    "cart2pol",
    lambda x, y, nargout=1: (atan2(y, x), sqrt(plus(power(x, 2), power(y, 2)))),
    "The angles and radii of points.",
    2,
)
pol2cart = row(
    "pol2cart",
    lambda theta, r, nargout=1: (times(r, cos(theta)), times(r, sin(theta))),
    "The points at angles and radii.",
    2,
)


@function()
def nthroot(x: Value, n: Value) -> Value:
    """The real `n`th root."""
    if (a := floats("nthroot", x)).dtype.kind == "c":
        raise OctaveError("nthroot: X must not contain complex values")
    if array(n).size != 1 or array(n).dtype.kind == "c" or not (degree := number("nthroot", n)):
        raise OctaveError("nthroot: N must be a real nonzero scalar")
    if degree < 0:
        return 1 / array(nthroot(a, -degree))
    if degree == 3:
        return cbrt(a)
    if degree % 2 != 1 and (a < 0).any():
        raise OctaveError("nthroot: N must be an odd integer if X contains negative values")
    root = array(power(np.abs(a), 1 / degree)) * (np.sign(a) if degree % 2 == 1 else 1)
    if not degree.is_integer() or (root.size == 1 and not root.item()):
        return root
    better = ((degree - 1) * root + a / array(power(root, degree - 1))) / degree  # Newton's step
    return np.where(np.isfinite(better), better, a)


@function()
def factorial(n: Value) -> Value:
    """`n!` of each element."""
    a = numbers("factorial", n)
    if a.dtype.kind == "c" or ((a < 0) | (a != np.trunc(a))).any():
        raise OctaveError("factorial: all N must be real non-negative integers")
    table = np.array([*(float(math.factorial(k)) for k in range(171)), np.inf])
    return cast(table[np.minimum(a * 1.0, 171).astype(int)], a.dtype)


@function()
def polyval(p: Value, x: Value, fit: Value = None, mu: Value = None) -> Value:
    """A polynomial's value at each element, with the highest power first. `mu` is `polyfit`'s."""
    if mu is not None:
        x = rdivide(minus(x, index(mu, 1)), index(mu, 2))
    coefficients, a = array(p), array(x)
    if coefficients.dtype.kind not in "fc" or (
        coefficients.size and coefficients.size not in coefficients.shape
    ):
        raise OctaveError("polyval: P must be a numeric floating point vector")
    if a.dtype.kind not in "fc":
        raise OctaveError("polyval: X must be numeric floating point")
    first, *rest = coefficients.ravel().tolist() or [0.0]
    y = array(mtimes(coefficients.dtype.type(first), np.ones_like(a)))
    for coefficient in rest:
        y = y * a + coefficient
    return y
