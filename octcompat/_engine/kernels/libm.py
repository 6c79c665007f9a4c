"""The C library's functions, and two shortcuts that give its very bits sooner.

glibc's `exp` and `pow` are nearly correctly rounded: their sources bound the error by 0.511 ulp
and, in the range used here, 0.514 ulp. So wherever the exact result is more than 1/64 ulp away
from halfway between two doubles, they can only return the nearer one. The shortcuts find the
exact result to spare precision, and call the library for the 3% of values that are too close to
tell. Fused multiply-adds serve only that test. Other C libraries are always called.
"""

import decimal
import functools
import math
from typing import Any

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import POINTER, Pointer, linked, subroutine
from octcompat._engine.kernels.machine import at, call, machine_code
from octcompat._engine.kernels.simd import HAS_FMA, IS_AVX512, LANES, Vectors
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
def _other_square(value: float) -> float:
    """`pow(value, 2)` is `value * value` or this, which is NaN if it might be anything."""
    if not _SHORTCUTS:
        return math.nan
    rounded, in_range = value * value, (abs(value) < 1e15) & (abs(value) > 1e-15) | (value == 0.0)
    return rounded + _fma(value, value, -rounded) * _STRETCH if in_range else math.nan


@subroutine
def square(value: float) -> float:
    """The C library's `pow(value, 2)`, which now and then differs from `value * value`."""
    return value * value if _other_square(value) == value * value else _pow(value, 2.0)


@subroutine
def one_minus_squares(source: Pointer, target: Pointer, size: int) -> None:
    """`1 - square(x)`, into other memory. The subtraction often rounds a square's doubt away."""
    for start in range(0, size, _CHUNK):
        values, results, doubtful = at(source, start), at(target, start), 0
        for j in range(min(_CHUNK, size - start)):
            value = values[j]
            results[j] = result = 1.0 - value * value
            doubtful |= int(result != 1.0 - _other_square(value)) << j
        while doubtful:
            j = _lowest_bit(doubtful)
            results[j] = 1.0 - _pow(values[j], 2.0)
            doubtful &= doubtful - 1


def _parts(exact: decimal.Decimal) -> tuple[float, float]:
    """The nearest double, and the rest."""
    return float(exact), float(_PRECISE.subtract(exact, decimal.Decimal(float(exact))))


def _fused(simd: Vectors, *operands: Any) -> Any:
    return call(simd.builder, f"llvm.fma.v{LANES}f64", simd.kind, *operands)


def _table(steps: range) -> list[tuple[float, float]]:
    root = _PRECISE.power(2, _PRECISE.divide(1, _STEPS))
    return [_parts(_PRECISE.power(root, step)) for step in steps]


def _powers_from_registers(simd: Vectors, bits: Any) -> list[Any]:
    """Like `_powers_from_memory`. AVX-512 picks among 16 values, so two picks are multiplied."""
    builder, pick = simd.builder, "llvm.x86.avx512.vpermi2var.pd.512"
    coarse, coarse_low, fine, fine_low = (
        call(builder, pick, simd.kind, simd.kind(column[:LANES]), index, simd.kind(column[LANES:]))
        for index, steps in (
            (builder.lshr(bits, bits.type([4] * LANES)), range(0, _STEPS, 16)),
            (bits, range(16)),
        )
        for column in zip(*_table(steps), strict=True)
    )
    high = builder.fmul(coarse, fine)
    low = _fused(simd, coarse, fine, builder.fneg(high))
    return [high, _fused(simd, coarse, fine_low, _fused(simd, coarse_low, fine, low))]


def _powers_from_memory(simd: Vectors, bits: Any) -> list[Any]:
    """Emit 2^(step / _STEPS) as the sum of two doubles, for the step in each lane's low bits."""
    builder = simd.builder
    if not (table := builder.module.globals.get("powers of two")):
        values = [part for parts in _table(range(_STEPS)) for part in parts]
        kind = ir.ArrayType(ir.DoubleType(), len(values))
        table = ir.GlobalVariable(builder.module, kind, "powers of two")
        table.initializer, table.global_constant, table.linkage = kind(values), True, "internal"
    first = builder.bitcast(table, ir.VectorType(ir.DoubleType(), 2).as_pointer())
    steps, found = builder.and_(bits, bits.type([_STEPS - 1] * LANES)), [simd.kind(None)] * 2
    for lane in map(ir.IntType(32), range(LANES)):
        pair = builder.load(builder.gep(first, [builder.extract_element(steps, lane)]), align=8)
        for place, vector in enumerate(found):
            value = builder.extract_element(pair, lane.type(place))
            found[place] = builder.insert_element(vector, value, lane)
    return found


@machine_code(POINTER())
def _room_for_a_chunk(builder: Any) -> Any:
    with builder.goto_entry_block():
        return builder.alloca(ir.DoubleType(), _CHUNK)


@machine_code(types.int64(POINTER, _FLOAT, _FLOAT, POINTER, POINTER))
def _exp_where_certain(
    builder: Any, source: Any, sign: Any, offset: Any, target: Any, arguments: Any
) -> Any:
    """A vector of `exponentiate`, with its arguments kept. Returns a bit for each doubtful lane."""
    simd, add, subtract = Vectors(builder), builder.fadd, builder.fsub
    integers, fma = ir.VectorType(ir.IntType(64), LANES), functools.partial(_fused, simd)

    def constant(value: float) -> Any:
        return simd.kind([float(value)] * LANES)

    # x = k·ln 2 / _STEPS + r, so exp(x) = 2^(k / _STEPS)·(1 + rise)
    x = fma(simd.load(source, 0), simd.repeat(sign), simd.repeat(offset))
    simd.store(x, arguments, 0)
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

    # Rounding r, rise and tail, and leaving out the series' end, costs under 0.004 ulp in all.
    # The margin has 0.0046 to spare.
    bits = builder.bitcast(shifted, integers)
    high, low = (_powers_from_registers if IS_AVX512 else _powers_from_memory)(simd, bits)
    tail = fma(high, rise, fma(low, r, low))
    rounded = add(high, tail)
    stretched = fma(add(subtract(high, rounded), tail), constant(_STRETCH), rounded)
    in_range = builder.fcmp_ordered("<", builder.fmul(x, x), constant(700**2))
    certain = builder.and_(builder.fcmp_ordered("==", stretched, rounded), in_range)

    whole = builder.lshr(bits, integers([_STEPS.bit_length() - 1] * LANES))
    exponent = builder.shl(whole, integers([52] * LANES))
    scaled = builder.bitcast(builder.add(builder.bitcast(rounded, integers), exponent), simd.kind)
    simd.store(scaled, target, 0)
    return builder.zext(builder.not_(builder.bitcast(certain, ir.IntType(LANES))), ir.IntType(64))


@linked
def _exp_chunk(
    source: Pointer, sign: float, offset: float, target: Pointer, arguments: Pointer, count: int
) -> int:
    """Apart from the library's calls, so that its constants stay in registers."""
    doubtful = 0
    for j in range(0, count, LANES):
        vector = at(source, j), sign, offset, at(target, j), at(arguments, j)
        doubtful |= _exp_where_certain(*vector) << j
    return doubtful & ~(-2 << (count - 1))


@subroutine
def exponentiate(source: Pointer, sign: float, offset: float, target: Pointer, size: int) -> None:
    """target = exp(sign·source + offset). The two may be the same, and must hold whole vectors."""
    if not _SHORTCUTS:
        for j in range(size):
            target[j] = exp(sign * source[j] + offset)
        return
    arguments = _room_for_a_chunk()
    for start in range(0, size, _CHUNK):
        results, count = at(target, start), min(_CHUNK, size - start)
        doubtful = _exp_chunk(at(source, start), sign, offset, results, arguments, count)
        while doubtful:
            j = _lowest_bit(doubtful)
            results[j] = exp(arguments[j])
            doubtful &= doubtful - 1
