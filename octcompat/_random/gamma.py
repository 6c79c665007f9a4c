"""`randg` and `rande`: Marsaglia and Tsang's gamma method and exponential ziggurat (both 2000)."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers
from octcompat._random.loops import Loop, sample_by_rejection
from octcompat._random.seeding import read_state
from octcompat._random.stream import GLOBAL_STREAM, LOCK
from octcompat._random.twister import (
    INVERSE_TAIL_START,
    TAIL_START,
    Twister,
    TwisterState,
    strip_tables,
)

EXPONENTIAL = 0.0  # in place of a gamma's shape
_EXPONENTIAL_TAIL, _EXPONENTIAL_AREA = 7.69711747013104972, 0.0039496598225815571993


class Source:
    """A Twister beside the global stream's, which follows that one's seed until it gets its own."""

    def __init__(self, name: str) -> None:
        self.name, self._twister = name, Twister()
        self._follows = True
        self._seeding: object = None

    def seed(self, value: object) -> None:
        state = read_state(self.name, "state", value)
        assert isinstance(state, TwisterState)
        with LOCK:
            self._twister.restore(state)
            self._follows = False

    def state(self, keyword: str, *value: object) -> NDArray[np.uint32] | None:
        """Set the state, or without a value return it."""
        if keyword not in ("state", "twister") or len(value) > 1:
            raise OctaveError(f"{self.name}: use 'state' or 'twister', alone or with one value.")
        with LOCK:
            if not value:
                return self._current().state_vector()[:, None]
            self.seed(*value)
            if GLOBAL_STREAM._is_legacy:  # one switch selects the generator of all
                GLOBAL_STREAM._reseed(None, None)
        return None

    def draw(self, shapes: Floats) -> Floats:
        """A gamma number for each shape, which is positive and finite, NaN or `EXPONENTIAL`."""
        tables = *strip_tables(np.float64), *_exponential_tables()
        with LOCK:
            return sample_by_rejection(_gammas, tables, self._current().words, 2, shapes.copy())

    def _current(self) -> Twister:
        seeding = GLOBAL_STREAM._seedings, GLOBAL_STREAM._uniforms  # a fork may replace the latter
        if self._follows and seeding != self._seeding:
            copy, self._seeding = GLOBAL_STREAM.reserve(0), seeding
            key = np.append(copy.uniform(2), copy.normal(2)).view(np.uint32).tolist()
            self._twister.restore(TwisterState([*key, *self.name.encode()]))
        return self._twister


RANDG, RANDE = Source("randg"), Source("rande")


@functools.cache
def _exponential_tables() -> tuple[Integers, Floats, Floats]:
    """As `strip_tables`, for the density exp(-x)."""
    edges = [_EXPONENTIAL_TAIL]
    for _ in range(254):
        edges.insert(0, -math.log(_EXPONENTIAL_AREA / edges[0] + math.exp(-edges[0])))
    heights = np.array([1, *(math.exp(-edge) for edge in edges)])
    widths = np.array([_EXPONENTIAL_AREA / heights[255], *edges])
    shares = [_EXPONENTIAL_TAIL * heights[255] / _EXPONENTIAL_AREA, 0, *widths[1:-1] / widths[2:]]
    return (np.array(shares) * 2.0**53).astype(np.int64), widths / 2.0**53, heights


@Loop
def _gammas(
    words: Integers, out: Floats, bounds: Integers, widths: Floats, heights: Floats,
    exp_bounds: Integers, exp_widths: Floats, exp_heights: Floats,
) -> int:  # fmt: skip
    """Replace each shape in `out` by a draw. A place past `end` means that the words ran out."""
    end = len(words)
    uniforms, after = np.full(end // 2 + 1, 0.5), np.full(end // 2 + 1, end + 1)
    for k in range(end // 2 - 1, -1, -1):  # the first uniform from each place on that is not 0
        whole = (words[2 * k] >> 5) * 2**26 + (words[2 * k + 1] >> 6)
        uniforms[k] = whole / 2.0**53 if whole else uniforms[k + 1]
        after[k] = 2 * k + 2 if whole else after[k + 1]

    def uniform(at: int) -> tuple[float, int]:
        """A look-up, since Numba cannot type a loop in a function that is inlined twice over."""
        return uniforms[at // 2], after[at // 2]

    def normal(at: int) -> tuple[float, int]:
        """One of `double_normals`, which a compiled loop cannot call."""
        while at < end:
            low = int(words[at])
            mantissa = (int(words[at + 1]) & 0x3FFFFF) << 31 | low >> 1
            strip, at = mantissa & 255, at + 2
            x = mantissa * (1 - 2 * (low & 1)) * widths[strip]
            if mantissa < bounds[strip]:
                return x, at
            while strip == 0 and at <= end:
                u, at = uniform(at)
                v, at = uniform(at)
                x = -INVERSE_TAIL_START * math.log(u)
                if -2 * math.log(v) > x * x:
                    return -TAIL_START - x if mantissa & 256 else TAIL_START + x, at
            u, at = uniform(at)
            if (heights[strip - 1] - heights[strip]) * u + heights[strip] < math.exp(-0.5 * x * x):
                return x, at
        return 0.0, end + 1

    def exponential(at: int) -> tuple[float, int]:
        while at < end:
            mantissa = (int(words[at + 1]) & 0x1FFFFF) << 32 | int(words[at])
            strip = mantissa & 255
            x = mantissa * exp_widths[strip]
            if mantissa < exp_bounds[strip]:
                return x, at + 2
            u, at = uniform(at + 2)
            if strip == 0:
                return _EXPONENTIAL_TAIL - math.log(u), at
            height = exp_heights[strip]
            if (exp_heights[strip - 1] - height) * u + height < math.exp(-x):
                return x, at
        return 0.0, end + 1

    consumed = 0
    for made in range(len(out)):
        shape, at, drawn = float(out[made]), consumed, 0.0
        d = (shape + 1 if shape < 1 else shape) - 1 / 3
        while shape != EXPONENTIAL and at <= end:
            x, at = normal(at)
            v = 1 + 1 / math.sqrt(9 * d) * x
            v *= v * v
            if not v <= 0:
                u, at = uniform(at)
                xx, drawn = x * x, d * v
                is_squeezed = u < 1 - 0.0331 * xx * xx
                if is_squeezed or not math.log(u) >= xx / 2 + d * (1 - v + math.log(v)):
                    break
        if shape < 1:
            x, at = exponential(at)
            drawn = x if shape == EXPONENTIAL else drawn * math.exp(-x / shape)
        if at > end:
            return consumed << 32 | made
        out[made], consumed = drawn, at
    return consumed << 32 | len(out)
