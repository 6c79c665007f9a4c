"""Octave's default generator: NumPy's MT19937, and Marsaglia and Tsang's ziggurat for normals."""

import ctypes
import functools
import math
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octcompat._engine.effort import quiet
from octcompat._octave.values import Floats, Integers
from octcompat._random.loops import BLOCK, LightLoop, Loop, sample_by_rejection

STATE_WORDS = 624
_LARGEST_WORD = 2**32 - 1
TAIL_START = 3.6541528853610088
INVERSE_TAIL_START = 0.27366123732975828
_STRIP_AREA = 0.00492867323399
_VECTORISED_FROM = 256  # values, which save about as long as a step of plain Python takes

_State = ctypes.c_uint32 * (STATE_WORDS + 1)  # NumPy's `mt19937_state`
# A generator's `bitgen_t` starts with its state's address. `.ctypes` gives that ten times slower.
_NAME = b"BitGenerator"
_interface = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class TwisterState(NamedTuple):
    """A seed's key (no position), or the generator's words and the index of the next one.

    In a stored pickle, the generator may stand `drawn` words after that.
    """

    words: list[int] | NDArray[Any]
    position: int | None = None
    drawn: int = 0

    @classmethod
    def from_entropy(cls) -> "TwisterState":
        return cls(np.frombuffer(os.urandom(32), np.uint32).tolist())

    @classmethod
    def from_numbers(cls, numbers: list[float] | Floats) -> "TwisterState":
        """What `rand('state', numbers)` means: a saved state, or else a key."""
        if len(numbers) != STATE_WORDS + 1:
            return cls(_rounded(numbers)) if len(numbers) else cls.from_entropy()
        words = quiet().run(np.array, numbers, np.uint32)
        if (words != numbers).any():
            words = np.array(_rounded(numbers))
        if 1 <= (left := words.item(-1)) <= STATE_WORDS:
            return cls(words[:-1], STATE_WORDS + 1 - left)
        return cls(words.tolist())

    def is_stuck(self) -> bool:
        """Whether the generator would give zeros for ever, so that no uniform is ever found."""
        return self.position is not None and self.words[0] < 2**31 and not any(self.words[1:])


def _rounded(numbers: list[float] | Floats) -> list[int]:
    most = _LARGEST_WORD
    return [int(x + 0.5) if 0.5 <= x < most else most * int(most <= x < np.inf) for x in numbers]


@functools.cache
def _no_seeding() -> Any:
    """Spares a new MT19937 the hashing of a seed that is replaced at once."""

    class Constant(np.random.bit_generator.ISeedSequence):
        def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
            return [1] * n_words

    return Constant()


def _memory_of(bits: "np.random.MT19937") -> NDArray[np.uint32]:
    return np.asarray(_State.from_address(_interface(bits.capsule, _NAME)[0]))


@functools.cache
def _check_layout() -> None:
    """NumPy does not promise it, and a write to another would give wrong numbers or crash."""
    state = (bits := np.random.MT19937(0)).state["state"]
    if _memory_of(bits).tolist() != [*state["key"].tolist(), state["pos"]]:
        raise RuntimeError(f"NumPy {np.__version__} stores MT19937 anew. Upgrade octcompat.")


class Twister:
    """One Mersenne Twister. Seeding waits for the first draw, as `randn`'s often never comes.

    NumPy's generator makes one word at a time, which takes about as long as the whole of Octave's
    `randn` or `randperm`, and it is slow to tell or take a state. So its memory is used in place:
    for states, and by a vectorised loop once that pays.
    """

    name = "twister"
    _bits: "np.random.MT19937"
    _numpy: "np.random.RandomState"

    def __init__(self) -> None:
        self._memory: NDArray[np.uint32] | None = None  # the words, then the position
        self._pending: TwisterState | None = None

    def restore(self, state: TwisterState) -> None:
        self._pending = state

    def seed_from_integer(self, seed: int) -> None:
        """The standard seeding from one word, which is MATLAB's. Octave's takes a key."""
        self.started()
        self._numpy.seed(seed)

    def snapshot(self) -> TwisterState:
        if self._pending is not None:
            return self._pending
        memory = self.started()
        return TwisterState(memory[:-1].copy(), memory.item(-1))

    def state_vector(self) -> NDArray[np.uint32]:
        """The 625 numbers of `rand('state')`."""
        vector = self.started().copy()
        vector[-1] = STATE_WORDS + 1 - vector.item(-1)
        return vector

    def uniform(self, count: int) -> Floats:
        memory = self.started()
        if _is_vectorised(count):
            has_zero = _twist.run(values := np.empty(count), memory, True)
        else:
            values = self._numpy.random_sample(count)
            has_zero = count and values[values.argmin()] == 0
        if has_zero:  # Octave's interval is open
            kept = values[values != 0]
            return np.concatenate((kept, self.uniform(count - len(kept))))
        return values

    def single_uniform(self, count: int) -> NDArray[np.float32]:
        values = np.empty(count, np.float32)
        filled = 0
        while filled < count:
            fresh = self.words(min(BLOCK, count - filled)).astype(np.int32) & 0xFFFFFF
            fresh = fresh if fresh.all() else fresh[fresh != 0]
            values[filled : filled + len(fresh)] = fresh
            filled += len(fresh)
        values *= 2.0**-24
        return values

    def normal(self, count: int) -> Floats:
        tables = strip_tables(np.float64)
        return sample_by_rejection(double_normals, tables, self.words, 2, np.empty(count))

    def single_normal(self, count: int) -> NDArray[np.float32]:
        tables = strip_tables(np.float32)
        single_normals.compile()
        out = np.empty(count, np.float32)
        return sample_by_rejection(single_normals, tables, self.words, 1, out)

    def words(self, count: int) -> Integers:
        memory = self.started()
        if not _is_vectorised(count):
            return self._bits.random_raw(count).view(np.int64)
        _twist.run(words := np.empty(count), memory, False)
        return words.view(np.int64)

    def started(self) -> NDArray[np.uint32]:
        """The generator's own memory, brought up to date."""
        if self._memory is None:
            _check_layout()
            self._bits = np.random.MT19937(_no_seeding())
            self._numpy = np.random.RandomState(self._bits)
            self._memory = _memory_of(self._bits)
            self._pending = self._pending or TwisterState.from_entropy()
        if self._pending is not None:
            words, position, drawn = self._pending
            if position is None:
                self._numpy.seed(words)
            else:
                self._memory[:-1], self._memory[-1] = words, position
            if drawn:
                self._bits.random_raw(drawn, output=False)
            self._pending = None
        return self._memory


def _is_vectorised(count: int) -> bool:
    return count >= _VECTORISED_FROM and _twist.expect(count // _VECTORISED_FROM)


@Loop
def _twist(out: Floats, state: NDArray[np.uint32], as_uniforms: bool) -> bool:
    """MT19937: fill `out` with uniforms, or its bytes with words. Says whether a uniform is 0."""

    def mixed(upper: int, lower: int, far: int) -> int:
        return far ^ (upper & 0x80000000 | lower & 0x7FFFFFFF) >> 1 ^ -(lower & 1) & 0x9908B0DF

    words = np.empty(STATE_WORDS + 1, np.uint32)  # a uniform may leave one for the next round
    position, held, has_zero = int(state[STATE_WORDS]), 0, False
    while len(out):
        if position == STATE_WORDS:
            for i in range(227):
                state[i] = mixed(state[i], state[i + 1], state[i + 397])
            for i in range(396):
                state[i + 227] = mixed(state[i + 227], state[i + 228], state[i])
            state[623], position = mixed(state[623], state[0], state[396]), 0
        raw = state[position : min(STATE_WORDS, position + (len(out) << as_uniforms) - held)]
        tempered = words[held:]
        for i in range(len(raw)):
            word = np.uint32(raw[i] ^ raw[i] >> 11)
            word = np.uint32(word ^ word << 7 & 0x9D2C5680)
            word = np.uint32(word ^ word << 15 & 0xEFC60000)
            tempered[i] = word ^ word >> 18
        position, held = position + len(raw), held + len(raw)
        made = held >> as_uniforms
        if as_uniforms:
            for i in range(made):
                high, low = np.int32(words[2 * i] >> 5), np.int32(words[2 * i + 1] >> 6)
                out[i] = (high * 2.0**26 + low) * 2.0**-53
                has_zero |= bool(high | low == 0)
            words[0], held = words[held - 1], held & 1
        else:
            integers, held = out.view(np.int64), 0
            for i in range(made):
                integers[i] = words[i]
        out = out[made:]
    state[STATE_WORDS] = position
    return has_zero


@functools.cache
def strip_tables(real: type[np.floating[Any]]) -> tuple[Integers, NDArray[Any], NDArray[Any]]:
    """Per strip: the bound for accepting at once, the scale and the density at its edge."""
    scale = 2.0**53 if real is np.float64 else 2.0**31
    bounds = np.zeros(256, np.int64)
    widths = np.zeros(256, real)
    heights = np.ones(256, real)
    edge = real(TAIL_START)
    for strip in range(255, 0, -1):
        if strip < 255:
            height = _STRIP_AREA / float(edge) + float(heights[strip + 1])
            outer, edge = edge, real(math.sqrt(-2 * math.log(height)))
            bounds[strip + 1] = int(float(edge / outer) * scale)
        widths[strip] = float(edge) / scale
        heights[strip] = math.exp(-0.5 * float(edge) * float(edge))
    bounds[0] = int(float(real(TAIL_START) * heights[255]) / _STRIP_AREA * scale)
    widths[0] = _STRIP_AREA / float(heights[255]) / scale
    return bounds, widths, heights


@LightLoop
def double_normals(
    words: Integers, out: Floats, bounds: Integers, widths: Floats, heights: Floats
) -> int:
    def uniform_from(at: int) -> tuple[float, int]:
        """The next uniform, or 0 if the words run out, and the place after it."""
        u = 0.0
        while u == 0.0 and at < len(words):
            u = ((words[at] >> 5) * 2**26 + (words[at + 1] >> 6)) / 2.0**53
            at += 2
        return u, at

    consumed = made = 0
    while consumed < len(words):
        low = int(words[consumed])
        mantissa = (int(words[consumed + 1]) & 0x3FFFFF) << 31 | low >> 1
        strip = mantissa & 255
        x = mantissa * (1 - 2 * (low & 1)) * widths[strip]
        at = consumed + 2
        if mantissa >= bounds[strip]:
            u, at = uniform_from(at)
            if u == 0.0:
                return consumed << 32 | made
            if strip == 0:
                while True:
                    v, at = uniform_from(at)
                    if v == 0.0:
                        return consumed << 32 | made
                    x = -INVERSE_TAIL_START * math.log(u)
                    if -2 * math.log(v) > x * x:
                        break
                    u, at = uniform_from(at)
                x = -TAIL_START - x if mantissa & 256 else TAIL_START + x
            elif (heights[strip - 1] - heights[strip]) * u + heights[strip] >= math.exp(
                -0.5 * x * x
            ):
                consumed = at
                continue
        out[made] = x
        made += 1
        consumed = at
    return consumed << 32 | made


@Loop
def single_normals(
    words: Integers,
    out: NDArray[np.float32],
    bounds: Integers,
    widths: NDArray[np.float32],
    heights: NDArray[np.float32],
) -> int:
    """Octave's other ziggurat: one word per attempt, and other bits for the sign and strip.

    Exact only when compiled, since Python cannot call the C library's `logf`.
    """

    def uniform_from(at: int) -> tuple[float, int]:
        u = 0.0
        while u == 0.0 and at < len(words):
            u = (words[at] & 0xFFFFFF) / 2.0**24
            at += 1
        return u, at

    consumed = made = 0
    while consumed < len(words):
        word = int(words[consumed])
        strip = word & 255
        x = np.float32(word - (word >> 31 << 32)) * widths[strip]
        at = consumed + 1
        if word & 0x7FFFFFFF >= bounds[strip]:
            u, at = uniform_from(at)
            if u == 0.0:
                return consumed << 32 | made
            if strip == 0:
                while True:
                    v, at = uniform_from(at)
                    if v == 0.0:
                        return consumed << 32 | made
                    x = np.float32(
                        -INVERSE_TAIL_START * np.float64(np.float32(math.log(np.float32(u))))
                    )
                    if np.float32(-2 * math.log(np.float32(v))) > x * x:
                        break
                    u, at = uniform_from(at)
                x = np.float32((TAIL_START + np.float64(x)) * (-1 if word & 256 else 1))
            else:
                height = (heights[strip - 1] - heights[strip]) * np.float32(u) + heights[strip]
                if np.float64(height) >= math.exp(-0.5 * np.float64(x) * np.float64(x)):
                    consumed = at
                    continue
        out[made] = x
        made += 1
        consumed = at
    return consumed << 32 | made
