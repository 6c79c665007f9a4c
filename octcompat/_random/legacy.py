"""The generator behind `rand('seed', s)`: L'Ecuyer's 1988 combination, in single precision."""

import functools
import os
import struct
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octcompat._engine.effort import plain_or_compiled
from octcompat._octave.values import Floats
from octcompat._random.loops import BLOCK, Loop

Singles: TypeAlias = NDArray[np.float32]
Factors: TypeAlias = NDArray[np.uint64]

_MULTIPLIERS = (40014, 40692)
_MODULI = (2147483563, 2147483399)
_SECONDS_PER_BLOCK = 1e-5  # what compiling saves
_SPARE = 256  # far more uniforms than any normal takes
_LARGEST_UNIFORM = np.float32(1 - 2.0**-24)
_HALF, _ONE, _INTERVALS = np.float32(0.5), np.float32(1), np.float32(32)


class LegacyState(NamedTuple):
    first: int
    second: int

    @classmethod
    def from_entropy(cls) -> "LegacyState":
        return cls.from_seed(*struct.unpack("<d", os.urandom(8)))

    @classmethod
    def from_seed(cls, seed: float) -> "LegacyState":
        low, high = struct.unpack("<ii", struct.pack("<d", seed))
        return cls(_into_range(low, _MODULI[0]), _into_range(high, _MODULI[1]))

    def as_seed(self) -> float:
        seed: float = struct.unpack("<d", struct.pack("<ii", *self))[0]
        return seed


def _into_range(half: int, modulus: int) -> int:
    if half == -(2**31):  # has no absolute value in 32 bits, and Octave keeps it
        return half
    half = abs(half) or 1
    return half % modulus if half > modulus else half


@functools.cache
def _jump_factors() -> tuple[Factors, ...]:
    """Each multiplier's powers from 1 to BLOCK, which give that many steps at once."""
    tables = []
    for multiplier, modulus in zip(_MULTIPLIERS, _MODULI, strict=True):
        powers = np.array([multiplier], np.uint64)
        while len(powers) < BLOCK:
            powers = np.concatenate((powers, powers * powers[-1] % modulus))
        tables.append(powers)
    return tuple(tables)


def _combine(
    out: Singles, first: int, second: int, first_factors: Factors, second_factors: Factors
) -> tuple[int, int]:
    """Fill `out` with the uniforms that follow a state, and return the new state."""
    p, q = np.uint64(_MODULI[0]), np.uint64(_MODULI[1])  # unsigned division is the quicker
    a = first_factors[: len(out)] * np.uint64(first % _MODULI[0])
    b = second_factors[: len(out)] * np.uint64(second % _MODULI[1])
    a, b = a - a // p * p, b - b // q * q  # NumPy speeds up // by a scalar, but not %
    combined = (a - b).astype(np.int32)
    combined += (combined - 1) >> 31 & _MODULI[0] - 1  # wrap whatever is below 1
    out[:] = np.minimum(combined.astype(np.float32) * np.float32(2.0**-31), _LARGEST_UNIFORM)
    return int(a[-1]), int(b[-1])


class Legacy:
    """One combined generator."""

    name = "legacy"

    def __init__(self) -> None:
        self._state: LegacyState | None = None

    def restore(self, state: LegacyState) -> None:
        self._state = state

    def snapshot(self) -> LegacyState:
        if self._state is None:
            self._state = LegacyState.from_entropy()
        return self._state

    def uniform(self, count: int) -> Floats:
        return self.single_uniform(count).astype(np.float64)

    def single_uniform(self, count: int) -> Singles:
        out = np.empty(count, np.float32)
        for start in range(0, count, BLOCK):
            block = out[start : start + BLOCK]
            combine = plain_or_compiled(_combine, _SECONDS_PER_BLOCK)
            self._state = LegacyState(*combine(block, *self.snapshot(), *_jump_factors()))
        return out

    def normal(self, count: int) -> Floats:
        """Ample uniforms are drawn, and the state is then put where the last one used left it."""
        out, filled = np.empty(count), 0
        _forsythe_normals.expect(count)
        while filled < count:
            start = zip(self.snapshot(), _MULTIPLIERS, _MODULI, strict=True)
            uniforms = self.single_uniform(min(BLOCK, (count - filled) * 7 // 4 + _SPARE))
            used, made = _forsythe_normals.run(uniforms, out[filled:], *_interval_tables())
            self._state = LegacyState(*(x * pow(a, used, m) % m for x, a, m in start))
            filled += made
        return out

    def single_normal(self, count: int) -> Singles:
        return self.normal(count).astype(np.float32)


@functools.cache
def _interval_tables() -> tuple[Singles, ...]:
    """Ahrens and Dieter's a, d, t and h, indexed from 1, to the 7 digits that they printed."""
    from statistics import NormalDist

    quantile = NormalDist().inv_cdf
    edges = np.array([quantile((i + 31) / 64) for i in range(1, 33)])
    tail_widths = np.array([quantile(2.0**-i) - quantile(2.0 ** -(i + 1)) for i in range(2, 33)])
    thresholds = np.diff(edges * edges) / 2
    slopes = np.diff(edges) / (1 - thresholds)
    return tuple(
        np.array([0, *(float(f"{value:.7g}") for value in table)], np.float32)
        for table in (edges, [0, *tail_widths], thresholds, slopes)
    )


@Loop
def _forsythe_normals(
    uniforms: Singles,
    out: Floats,
    edges: Singles,
    tail_widths: Singles,
    thresholds: Singles,
    slopes: Singles,
) -> tuple[int, int]:
    """Ahrens and Dieter's method FL (1973) with 32 intervals."""
    end = len(uniforms)
    consumed = made = 0
    while consumed < end and made < len(out):
        u = uniforms[consumed]
        at = consumed + 1
        negative = u > _HALF
        u = _INTERVALS * (u + u - np.float32(negative))
        i = min(int(u), 31)
        in_tail = i == 0
        base = edges[32 if in_tail else i]
        u -= np.float32(i)
        if in_tail:
            i, u = 6, u + u
            while u < _ONE:
                base, i, u = base + tail_widths[i], i + 1, u + u
            u -= _ONE
        while True:
            if not in_tail and u > thresholds[i]:
                offset = (u - thresholds[i]) * slopes[i]
                break
            if at == end:
                return consumed, made
            if in_tail:
                offset, trial = u * tail_widths[i], uniforms[at]
            else:
                offset, trial = uniforms[at] * (edges[i + 1] - base), u
            at += 1
            bound = (_HALF * offset + base) * offset
            while trial <= bound:  # Forsythe's test: the length of a falling run decides
                if at + 1 >= end:  # this value and one more are needed either way
                    return consumed, made
                if trial < uniforms[at]:
                    break
                bound, trial, at = uniforms[at], uniforms[at + 1], at + 2
            if trial > bound:
                break
            u, at = uniforms[at + 1], at + 2
        out[made] = (base + offset) * np.float32(1 - 2 * int(negative))
        made += 1
        consumed = at
    return consumed, made
