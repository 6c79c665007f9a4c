"""MATLAB's generators: its Mersenne Twister, and those of MATLAB 4 and 5.

docs/random.md says where the rules come from. Each state is a vector of integers below 2**53.
"""

import functools
import math
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from octcompat._octave.values import Floats, Integers
from octcompat._random.loops import BLOCK, LightLoop, Loop, sample_by_rejection
from octcompat._random.twister import STATE_WORDS, Twister, TwisterState

_WORD = 2**32 - 1
_V4_MODULUS = 2**31 - 1
# Edges that lie almost on a tie at 15 digits, where MATLAB has the other neighbour.
_OTHER_NEIGHBOUR = {8: 1, 27: 1} | dict.fromkeys(
    (30, 33, 43, 55, 66, 140, 147, 150, 168, 171, 181, 223), -1
)


class MatlabGenerator:
    """What the generators share. One that serves only `rand` or `randn` lacks the other method."""

    name: ClassVar[str]
    limits: ClassVar[list[int] | Integers]  # the largest value of each entry of the state
    largest_seed: ClassVar[int] = _WORD
    _state: Integers

    def __init__(self, state: ArrayLike) -> None:
        self.restore(state)

    @classmethod
    def seeded(cls, seed: int) -> Self:
        raise NotImplementedError

    @classmethod
    def accepts(cls, state: Floats) -> bool:
        """Whether this is a state. One of nearly all zeros would give zeros for ever."""
        fits = len(state) == len(cls.limits) and ((state >= 0) & (state <= cls.limits)).all()
        return bool(fits and state[-1] > 0)

    def snapshot(self) -> Integers:
        return self._state.copy()

    def restore(self, state: ArrayLike) -> None:
        self._state = np.array(state, np.int64)

    def uniform(self, count: int) -> Floats:
        raise NotImplementedError

    def normal(self, count: int) -> Floats:
        raise NotImplementedError


class MatlabTwister(MatlabGenerator):
    """MT19937. Uniforms are formed as in Octave; normals come from another ziggurat."""

    name = "twister"
    limits: ClassVar = np.array([_WORD] * STATE_WORDS + [STATE_WORDS])

    def __init__(self, state: ArrayLike) -> None:
        self._twister = Twister()
        self.restore(state)

    @classmethod
    def seeded(cls, seed: int) -> Self:
        generator = cls(cls.limits)  # any state will do, and spares a seeding from entropy
        generator._twister.seed_from_integer(seed)
        return generator

    @classmethod
    def accepts(cls, state: Floats) -> bool:
        return super().accepts(state) and not TwisterState(state[:-1], 1).is_stuck()

    def snapshot(self) -> Integers:
        return self._twister.started().astype(np.int64)

    def restore(self, state: ArrayLike) -> None:
        words = np.array(state, np.uint32)
        self._twister.restore(TwisterState(words[:-1], words.item(-1)))

    def uniform(self, count: int) -> Floats:
        return self._twister.uniform(count)

    def normal(self, count: int) -> Floats:
        out = np.empty(count)
        return sample_by_rejection(_ziggurat_256, layers_256(), self._twister.words, 2, out)


@functools.cache
def layers_256() -> tuple[Floats, Floats]:
    """The edges of 256 layers of equal area, to MATLAB's 15 digits, and the density at each."""
    import decimal

    exact, short = decimal.Context(prec=34), decimal.Context(prec=15)
    with decimal.localcontext(exact):
        edge, area = decimal.Decimal("3.6541528853610088"), decimal.Decimal("0.0049286732339746568")
        height = (-edge * edge / 2).exp()
        descending = [area / height, edge]
        for _ in range(254):
            height += area / descending[-1]
            descending.append((-2 * height.ln()).sqrt())
    rounded = [decimal.Decimal(0), *map(short.plus, reversed(descending))]
    for layer, step in _OTHER_NEIGHBOUR.items():
        rounded[layer] = (short.next_plus if step > 0 else short.next_minus)(rounded[layer])
    edges = [float(edge) for edge in rounded]
    return np.array(edges), np.array([math.exp(-0.5 * edge * edge) for edge in edges])


@LightLoop
def _ziggurat_256(words: Integers, out: Floats, edges: Floats, heights: Floats) -> int:
    def uniform_at(at: int) -> float:
        return float((words[at] >> 5) * 2**26 + (words[at + 1] >> 6)) / 2.0**53

    end = len(words)
    consumed = made = 0
    while consumed < end:
        first, second = int(words[consumed]), int(words[consumed + 1])
        inner = second >> 24 & 255
        z = (((first >> 3 << 24) + (second & 0xFFFFFF)) / 2.0**52 - 1) * edges[inner + 1]
        at = consumed + 2
        if abs(z) > edges[inner]:
            if inner == 255:
                while True:
                    if at + 4 > end:
                        return consumed << 32 | made
                    u, v, at = uniform_at(at), uniform_at(at + 2), at + 4
                    if u > 0 and v > 0:
                        beyond = math.log(u) * 0.273661237329758
                        if -2 * math.log(v) > beyond * beyond:
                            break
                z = math.copysign(edges[255] - beyond, z)
            else:
                if at == end:
                    return consumed << 32 | made
                rise = uniform_at(at) * (heights[inner] - heights[inner + 1])
                at += 2
                if heights[inner + 1] + rise >= math.exp(-0.5 * z * z):
                    consumed = at
                    continue
        out[made] = z
        made += 1
        consumed = at
    return consumed << 32 | made


class Version4(MatlabGenerator):
    """`rand('seed', s)` and `randn('seed', s)`: Lehmer's generator, and the polar method."""

    name = "v4"
    limits: ClassVar = [_V4_MODULUS - 1]
    largest_seed = _V4_MODULUS - 1

    @classmethod
    def seeded(cls, seed: int) -> Self:
        return cls([(seed % 2**15 << 16) + (seed & 2**15) + (seed >> 16) or 1144108930])

    def uniform(self, count: int) -> Floats:
        out = np.empty(count)
        _lehmer_uniforms.run(out, self._state)
        return out

    def normal(self, count: int) -> Floats:
        return sample_by_rejection(_polar_normals, (), self.uniform, 2, np.empty(count))


@LightLoop
def _lehmer_uniforms(out: Floats, state: Integers) -> None:
    x = int(state[0])
    for place in range(len(out)):
        x *= 16807
        x = (x & _V4_MODULUS) + (x >> 31)  # the remainder, without a division
        if x >= _V4_MODULUS:
            x -= _V4_MODULUS
        out[place] = x * (1 / _V4_MODULUS)
    state[0] = x


@Loop
def _polar_normals(uniforms: Floats, out: Floats) -> int:
    made = 0
    squares = np.empty(len(uniforms) // 2)
    for pair in range(len(squares)):  # no branch: one pair in five is rejected, unpredictably
        a, b = 2 * uniforms[2 * pair] - 1, 2 * uniforms[2 * pair + 1] - 1
        out[made], squares[made] = a, a * a + b * b
        made += int(a * a + b * b <= 1)
    for place in range(made):
        out[place] *= math.sqrt(-2 * math.log(squares[place]) / squares[place])
    return len(uniforms) << 32 | made


class Version5Uniform(MatlabGenerator):
    """`rand('state', s)`: subtract with borrow. The state is 32 lags, place, borrow, shift word."""

    name = "v5uniform"
    limits: ClassVar = [2**53 - 1] * 32 + [31, 1, _WORD]

    @classmethod
    def seeded(cls, seed: int) -> Self:
        start = seed or 2**31
        words = np.empty(32 * 53, np.int64)
        _shifted_words.run(words, start)
        bits = (words >> 19 & 1).reshape(32, 53)
        return cls([*(bits << np.arange(52, -1, -1)).sum(axis=1).tolist(), 0, 0, start])

    def uniform(self, count: int) -> Floats:
        out = np.empty(count)
        for start in range(0, count, BLOCK):
            block = out[start : start + BLOCK]
            masks = np.empty(len(block), np.int64)
            _shifted_words.expect(count)
            _borrowing_uniforms.expect(count)
            last = _shifted_words.run(masks, self._state.item(-1))
            _borrowing_uniforms.run(block, masks, self._state)
            self._state[-1] = last
            block.view(np.int64)[:] ^= masks
        return out


@LightLoop
def _shifted_words(out: Integers, word: int) -> int:
    """Marsaglia's xorshift, from the word after `word`. Returns the last."""
    for place in range(len(out)):
        word ^= word << 13 & _WORD
        word ^= word >> 17
        word ^= word << 5 & _WORD
        out[place] = word
    return word


@LightLoop
def _borrowing_uniforms(out: Floats, words: Integers, state: Integers) -> None:
    """Fill `out`, and turn each shift word into the mask for that value's fraction bits."""
    lag, borrow, previous = int(state[32]), int(state[33]), int(state[34])
    for place in range(len(out)):
        difference = int(state[lag + 20 & 31]) - int(state[lag + 5 & 31]) - borrow
        borrow = difference >> 63 & 1
        state[lag] = difference = difference & 2**53 - 1
        lag = lag + 1 & 31
        out[place] = difference / 2.0**53
        word = int(words[place])
        words[place], previous = (word & 0xFFFFF) << 32 | previous, word
    state[32], state[33] = lag, borrow


class Version5Normal(MatlabGenerator):
    """`randn('state', s)`: Marsaglia and Tsang's method of 1984, with 64 layers."""

    name = "v5normal"
    limits: ClassVar = [_WORD, _WORD]

    @classmethod
    def seeded(cls, seed: int) -> Self:
        return cls([362436069, seed or 521288629])

    def normal(self, count: int) -> Floats:
        return sample_by_rejection(_ziggurat_64, (layers_64(),), self._integers, 1, np.empty(count))

    def _integers(self, count: int) -> Integers:
        out = np.empty(count, np.int64)
        self._state[1] = _shifted_words.run(out, self._state.item(1))
        self._state[0] = _add_congruential.run(out, self._state.item(0))
        return out


@LightLoop
def _add_congruential(words: Integers, term: int) -> int:
    """Add a congruential sequence to the words, as signed 32-bit integers. Returns its last."""
    for place in range(len(words)):
        term = 69069 * term + 1234567 & _WORD
        words[place] = (int(words[place]) + term + 2**31 & _WORD) - 2**31
    return term


@functools.cache
def layers_64() -> Floats:
    """The edges of the layers, to MATLAB's 7 decimals."""
    area, edge = math.sqrt(math.pi / 2) / 64, 2.7769942696628758
    height = math.exp(-edge * edge / 2)
    edges = np.full(65, 2.7769942)
    for layer in range(60, 0, -1):
        height += area / edge
        edge = math.sqrt(-2 * math.log(height))
        edges[layer] = round(edge, 7)
    edges[0], edges[60] = 0.340945, 2.6713916
    return edges


@LightLoop
def _ziggurat_64(integers: Integers, out: Floats, edges: Floats) -> int:
    def fraction_at(at: int) -> float:
        return float(integers[at]) * 2.328306436538696e-10 + 0.5

    end = len(integers)
    made = consumed = 0
    while consumed < end:
        layer = int(integers[consumed]) & 63
        inner, outer = edges[layer], edges[layer + 1]
        z = integers[consumed] / 2.0**31 * outer
        at = consumed + 1
        if abs(z) > inner:
            if at == end:
                return consumed << 32 | made
            x, y, at = (abs(z) - inner) / (outer - inner), fraction_at(at), at + 1
            cap = 0.4878992 - 0.4878992 * x
            if x + y <= 0.9689279:
                pass
            elif x + y > 1.301198 or y > 12.67706 - math.exp(-0.5 * cap * cap) * 12.37586:
                z = math.copysign(cap, z)
            elif math.exp(-0.5 * outer * outer) + y * 0.01958303 / outer > math.exp(-0.5 * z * z):
                while True:
                    if at + 2 > end:
                        return consumed << 32 | made
                    u, v, at = fraction_at(at), fraction_at(at + 1), at + 2
                    if u > 0 and v > 0:
                        beyond = math.log(u) / 2.776994
                        if -2 * math.log(v) > beyond * beyond:
                            break
                z = math.copysign(2.776994 - beyond, z)
        out[made] = z
        made += 1
        consumed = at
    return consumed << 32 | made


GENERATORS: dict[str, type[MatlabGenerator]] = {
    kind.name: kind for kind in (MatlabTwister, Version4, Version5Uniform, Version5Normal)
}
