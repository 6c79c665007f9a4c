"""The C library's functions, and two shortcuts that give its very bits sooner.

glibc's `exp` and `pow` are nearly correctly rounded: their sources bound the error by 0.511 ulp
and, in the range used here, 0.514 ulp. So wherever the exact result is more than 1/64 ulp away
from halfway between two doubles, they can only return the nearer one. The shortcuts find the
exact result to spare precision, and call the library for the 3% of values that are too close to
tell. Fused multiply-adds serve only that test. Other C libraries are always called.
"""

import decimal
import math
from typing import Any

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import POINTER, Pointer, linked, subroutine
from octcompat._engine.kernels.machine import at, call, machine_code
from octcompat._engine.kernels.simd import HAS_FMA, LANES, Vectors
from octcompat._engine.loader import ON_GLIBC

_SHORTCUTS = ON_GLIBC and HAS_FMA
_STRETCH = 0.5 / (0.5 - 1 / 64)  # a rounding error that survives this is far enough from halfway

_FLOAT = types.float64
_PRECISE = decimal.Context(prec=50)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_STEPS = 256  # in the table, from one power of two to the next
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
        if rounded + _fma(value, value, -rounded) * _STRETCH == rounded:
            return rounded
    return float(_pow(value, 2.0))


def _parts(exact: decimal.Decimal) -> tuple[float, float]:
    """The nearest double, and the rest."""
    return float(exact), float(_PRECISE.subtract(exact, decimal.Decimal(float(exact))))


def _powers_of_two(simd: Vectors, steps: Any) -> list[Any]:
    """Emit a look-up of the `_parts` of 2^(step / _STEPS), for each lane."""
    builder = simd.builder
    if not (table := builder.module.globals.get("powers of two")):
        root = _PRECISE.power(2, _PRECISE.divide(1, _STEPS))
        values = [part for step in range(_STEPS) for part in _parts(_PRECISE.power(root, step))]
        kind = ir.ArrayType(ir.DoubleType(), len(values))
        table = ir.GlobalVariable(builder.module, kind, "powers of two")
        table.initializer, table.global_constant, table.linkage = kind(values), True, "internal"
    first = builder.bitcast(table, ir.VectorType(ir.DoubleType(), 2).as_pointer())
    found = [simd.kind(None)] * 2
    for lane in map(ir.IntType(32), range(LANES)):
        pair = builder.load(builder.gep(first, [builder.extract_element(steps, lane)]), align=8)
        for place, vector in enumerate(found):
            value = builder.extract_element(pair, lane.type(place))
            found[place] = builder.insert_element(vector, value, lane)
    return found


@machine_code(types.int64(POINTER, _FLOAT, POINTER))
def _exp_where_certain(builder: Any, source: Any, sign: Any, target: Any) -> Any:
    """A vector of exp(sign·source). Doubtful lanes get their argument, and a bit in the result."""
    simd, add, subtract = Vectors(builder), builder.fadd, builder.fsub
    integers = ir.VectorType(ir.IntType(64), LANES)

    def constant(value: float) -> Any:
        return simd.kind([float(value)] * LANES)

    def fma(*operands: Any) -> Any:
        return call(builder, f"llvm.fma.v{LANES}f64", simd.kind, *operands)

    # x = k·ln 2 / _STEPS + r, so exp(x) = 2^(k / _STEPS)·(1 + rise)
    x = builder.fmul(simd.load(source, 0), simd.repeat(sign))
    shifted = fma(x, constant(_STEPS / math.log(2)), constant(_ROUNDER))
    k, r = subtract(shifted, constant(_ROUNDER)), x
    for part in _parts(_PRECISE.ln(2)):
        r = fma(k, constant(-part / _STEPS), r)
    squared = builder.fmul(r, r)
    upper, lower = (
        fma(r, constant(1 / 120), constant(1 / 24)),
        fma(r, constant(1 / 6), constant(0.5)),
    )
    rise = fma(squared, fma(squared, upper, lower), r)

    # Rounding r, rise and tail, and leaving out low·rise and the series' end, costs under
    # 0.004 ulp in all. The margin has 0.0046 to spare.
    bits = builder.bitcast(shifted, integers)
    high, low = _powers_of_two(simd, builder.and_(bits, integers([_STEPS - 1] * LANES)))
    tail = fma(high, rise, low)
    rounded = add(high, tail)
    stretched = fma(add(subtract(high, rounded), tail), constant(_STRETCH), rounded)
    in_range = builder.fcmp_ordered("<", builder.fmul(x, x), constant(700**2))
    certain = builder.and_(builder.fcmp_ordered("==", stretched, rounded), in_range)

    whole = builder.lshr(bits, integers([_STEPS.bit_length() - 1] * LANES))
    exponent = builder.shl(whole, integers([52] * LANES))
    scaled = builder.bitcast(builder.add(builder.bitcast(rounded, integers), exponent), simd.kind)
    simd.store(builder.select(certain, scaled, x), target, 0)
    return builder.zext(builder.not_(builder.bitcast(certain, ir.IntType(LANES))), ir.IntType(64))


@linked
def exponentiate(source: Pointer, sign: float, target: Pointer, size: int) -> None:
    """target = exp(sign·source), for whole vectors. The two may be the same."""
    if not _SHORTCUTS:
        for j in range(size):
            target[j] = exp(sign * source[j])
        return
    for start in range(0, size, _CHUNK):
        doubtful = 0
        for j in range(start, min(start + _CHUNK, size), LANES):
            doubtful |= _exp_where_certain(at(source, j), sign, at(target, j)) << (j - start)
        while doubtful:
            j = start + _lowest_bit(doubtful)
            target[j] = exp(target[j])
            doubtful &= doubtful - 1
