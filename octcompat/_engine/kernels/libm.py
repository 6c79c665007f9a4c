"""The C library's functions, and two shortcuts that give its very bits sooner.

glibc's `exp` and `pow` are nearly correctly rounded: their sources bound the error by 0.511 ulp
and, in the range used here, 0.514 ulp. So wherever the exact result is more than 1/64 ulp away
from halfway between two doubles, they can only return the nearer one. The shortcuts find the
exact result to spare precision, and call the library for the 3% of values that are too close to
tell. Fused multiply-adds serve only that test. Other C libraries are always called.
"""

import math
from fractions import Fraction
from typing import Any

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import POINTER, Pointer, linked, subroutine
from octcompat._engine.kernels.machine import HAS_FMA, LANES, Vectors, at, call, machine_code
from octcompat._engine.loader import ON_GLIBC

_SHORTCUTS = ON_GLIBC and HAS_FMA
_MARGIN = 1 / 64

_FLOAT = types.float64
_LN2_LOW = 2.3190468138462996e-17  # ln 2 less its nearest double
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_LAST_TERM, _EXACT_TERMS = 15, 4
_CHUNK = 64  # values between two rounds of library calls


@machine_code(_FLOAT(_FLOAT))
def exp(builder: Any, value: Any) -> Any:
    return call(builder, "exp", value.type, value)


@machine_code(_FLOAT(_FLOAT))
def log(builder: Any, value: Any) -> Any:
    return call(builder, "log", value.type, value)


@machine_code(_FLOAT(_FLOAT))
def erfc(builder: Any, value: Any) -> Any:
    return call(builder, "erfc", value.type, value)


@machine_code(_FLOAT(_FLOAT, _FLOAT))
def _pow(builder: Any, base: Any, exponent: Any) -> Any:
    return call(builder, "pow", base.type, base, exponent)


@machine_code(_FLOAT(_FLOAT, _FLOAT, _FLOAT))
def _fma(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return call(builder, "llvm.fma.f64", left.type, left, right, addend)


@machine_code(types.int64(types.int64))
def _lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


@subroutine
def square(value: float) -> float:
    """The C library's `pow(value, 2)`, which now and then differs from `value * value`."""
    if _SHORTCUTS and (1e-15 < abs(value) < 1e15 or value == 0.0):
        rounded = value * value
        if rounded + _fma(value, value, -rounded) * (0.5 / (0.5 - _MARGIN)) == rounded:
            return rounded
    return float(_pow(value, 2.0))


def _exp_where_certain(builder: Any, source: Any, sign: Any, target: Any, lanes: int) -> Any:
    """Emit exp(sign·source). Doubtful lanes get their argument, and a bit in the result."""
    simd, add, subtract = Vectors(builder, lanes), builder.fadd, builder.fsub
    integers = ir.VectorType(ir.IntType(64), lanes)

    def constant(value: float | Fraction) -> Any:
        return simd.kind([float(value)] * lanes)

    def fma(*operands: Any) -> Any:
        return call(builder, f"llvm.fma.v{lanes}f64", simd.kind, *operands)

    # x = k·ln 2 + r + r_low, where r is exact
    x = builder.fmul(simd.load(source, 0), simd.repeat(sign))
    shifted = fma(x, constant(1 / math.log(2)), constant(_ROUNDER))
    k = subtract(shifted, constant(_ROUNDER))
    r, r_low = fma(k, constant(-math.log(2)), x), builder.fmul(k, constant(-_LN2_LOW))

    # Taylor's series by Horner's rule, the last steps keeping their rounding errors in `low`
    high, low = constant(1 / math.factorial(_LAST_TERM)), constant(0)
    for power in reversed(range(_LAST_TERM)):
        exact = Fraction(1, math.factorial(power))
        previous, high = high, fma(r, high, constant(exact))
        if power < _EXACT_TERMS:
            error = fma(r, previous, subtract(constant(exact), high))
            low = fma(r, low, add(error, constant(exact - Fraction(float(exact)))))
    low = fma(high, r_low, low)

    below_one = builder.fcmp_ordered("<", r, constant(-1e-9))
    margin = builder.select(below_one, constant(_MARGIN * 2**-53), constant(_MARGIN * 2**-52))
    up, down = add(high, add(low, margin)), add(high, subtract(low, margin))
    in_range = builder.fcmp_ordered("<", builder.fmul(x, x), constant(700**2))
    certain = builder.and_(builder.fcmp_ordered("==", up, down), in_range)

    exponent = builder.shl(builder.bitcast(shifted, integers), integers([52] * lanes))
    scaled = builder.bitcast(builder.add(builder.bitcast(up, integers), exponent), simd.kind)
    simd.store(builder.select(certain, scaled, x), target, 0)
    return builder.zext(builder.not_(builder.bitcast(certain, ir.IntType(lanes))), ir.IntType(64))


@machine_code(types.int64(POINTER, _FLOAT, POINTER))
def _one_vector(builder: Any, source: Any, sign: Any, target: Any) -> Any:
    return _exp_where_certain(builder, source, sign, target, LANES)


@machine_code(types.int64(POINTER, _FLOAT, POINTER))
def _four_vectors(builder: Any, source: Any, sign: Any, target: Any) -> Any:
    """Side by side, they hide the latency of each other's long chains."""
    return _exp_where_certain(builder, source, sign, target, 4 * LANES)


@linked
def exponentiate(source: Pointer, sign: float, target: Pointer, size: int) -> None:
    """target = exp(sign·source), for whole vectors. The two may be the same."""
    if not _SHORTCUTS:
        for j in range(size):
            target[j] = exp(sign * source[j])
        return
    for start in range(0, size, _CHUNK):
        doubtful, j, stop = 0, start, min(start + _CHUNK, size)
        while j < stop:
            if stop - j >= 4 * LANES:
                doubtful |= _four_vectors(at(source, j), sign, at(target, j)) << (j - start)
                j += 4 * LANES
            else:
                doubtful |= _one_vector(at(source, j), sign, at(target, j)) << (j - start)
                j += LANES
        while doubtful:
            j = start + _lowest_bit(doubtful)
            target[j] = exp(target[j])
            doubtful &= doubtful - 1
