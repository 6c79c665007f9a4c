"""A random stream: what `rand` and `randn` draw from, in Octave's dialect or MATLAB's."""

import os
import threading
from typing import Any, Literal, TypeAlias

import numpy as np

from octcompat._octave.checks import Checks
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, as_real_scalar
from octcompat._random import permutations
from octcompat._random.legacy import Legacy, LegacyState
from octcompat._random.loops import BLOCK
from octcompat._random.matlab import GENERATORS, MatlabGenerator, MatlabTwister
from octcompat._random.twister import Twister, TwisterState

Dialect: TypeAlias = Literal["octave", "matlab"]
Generator: TypeAlias = Twister | Legacy | MatlabGenerator
OctaveState: TypeAlias = TwisterState | LegacyState
# The format of pickles. Octave: both generators of each channel, and which one is selected.
# MATLAB: the seed, and the name and state of one shared generator or of two.
Pickled: TypeAlias = list[tuple[Any, ...]] | dict[str, Any]

DIALECTS: dict[str, Dialect] = {"octave": "octave", "matlab": "matlab"}
# One lock serves all streams, so that holding it across a fork leaves none of them half updated.
LOCK = threading.RLock()

_CHECK = Checks("Stream")
_MATLAB_DEFAULT_SEED = 5489
_SMALL_DRAW = 2048
_CALLS_BEFORE_READING_AHEAD = 16
_LONGEST_READ_AHEAD = 16384
_NOTHING = np.empty(0)


class Channel:
    """The source of one of `rand` and `randn`. Not locked: that is the stream's job.

    A run of small draws is served from values drawn ahead. Anything that needs a generator's
    true position calls `settled` first, which takes those values back.
    """

    def __init__(self, *, normal: bool) -> None:
        self.twister, self.legacy = Twister(), Legacy()  # Octave keeps the idle one's state too
        self.generator: Generator = self.twister
        self.sharer: Channel | None = None  # in MATLAB, `rand` and `randn` take turns on one
        self._normal = normal
        self._ahead = _NOTHING
        self._served = 0
        self._before_ahead: Any = None
        self._small_calls = 0

    def settled(self) -> Generator:
        self._take_back()
        if self.sharer is not None:
            self.sharer._take_back()
        return self.generator

    def take_one(self) -> float:
        served = self._served
        if served < len(self._ahead):
            self._served = served + 1
            return self._ahead.item(served)
        return self.take(1).item()

    def take(self, count: int) -> Floats:
        start = self._served
        if start + count <= len(self._ahead):
            self._served = start + count
            return self._ahead[start : start + count].copy()
        if self.sharer is not None:
            self.sharer._take_back()
        rest = self._ahead[start:]
        self._ahead, self._served = _NOTHING, 0
        values = self._draw(count - len(rest))
        self._small_calls = self._small_calls + 1 if count <= _SMALL_DRAW else 0
        if (run := self._small_calls - _CALLS_BEFORE_READING_AHEAD) > 0:
            self._before_ahead = self.generator.snapshot()
            self._ahead = self._draw(min((64 + int(count)) << min(run, 8), _LONGEST_READ_AHEAD))
        return np.concatenate((rest, values)) if len(rest) else values

    def _take_back(self) -> None:
        if self._ahead is not _NOTHING:
            self.generator.restore(self._before_ahead)
            self._draw(self._served)
            self._ahead, self._served = _NOTHING, 0
        self._small_calls = 0

    def _draw(self, count: int) -> Floats:
        return self.generator.normal(count) if self._normal else self.generator.uniform(count)


class Stream:
    """A private copy of Octave's or MATLAB's random state, to pass as ``rng=``.

    Functions that are given one draw from it and leave the global stream alone. Streams can be
    shared between threads, copied and pickled.

    Parameters
    ----------
    seed : float, optional
        The stream stands where ``rng(seed)`` leaves the program's. Without one it starts from
        entropy.
    dialect : {'octave', 'matlab'}, default 'octave'
        Whose numbers the stream gives.

    Examples
    --------
    >>> stream = Stream(7)
    >>> rand(rng=stream), rand(rng=stream)
    (0.32383276483316237, 0.15084917392450192)
    >>> randperm(8, rng=Stream(0, dialect="matlab"))
    array([6, 3, 7, 8, 5, 1, 2, 4])
    """

    def __init__(self, seed: float | None = None, *, dialect: Dialect = "octave") -> None:
        self._uniforms = Channel(normal=False)
        self._normals = Channel(normal=True)
        self._dialect: Dialect = "octave"
        self._matlab_seed = 0
        self._seedings = 0
        number = None if seed is None else as_seed(seed)
        if number is None and seed is not None:
            raise _CHECK.error(f"the seed must be a non-negative number, not {seed!r}.")
        if _CHECK.choice("dialect", dialect, DIALECTS) == "matlab":
            self._start_matlab(matlab_seed("Stream", number, MatlabTwister))
        elif number is not None:
            state = TwisterState.from_numbers([number])
            self._reseed(state, state)

    @property
    def dialect(self) -> Dialect:
        """Whose numbers the stream gives: ``'octave'`` or ``'matlab'``."""
        return self._dialect

    def uniform(self, count: int) -> Floats:
        """The next `count` values of `rand`, as a 1-D array."""
        count = _CHECK.count("count", count, least=0)
        with LOCK:
            return self._uniforms.take(count)

    def normal(self, count: int) -> Floats:
        """The next `count` values of `randn`, as a 1-D array."""
        count = _CHECK.count("count", count, least=0)
        with LOCK:
            return self._normals.take(count)

    def permutation(self, n: int, m: int | None = None) -> Integers:
        """``randperm(n, m)``: `m` of the numbers 1 to `n`, or all of them, in random order."""
        count = n if m is None else m
        if not 0 <= count <= n:
            raise _CHECK.error(f"cannot choose {count} of {n} values.")
        if self._dialect == "octave":
            with LOCK:
                uniforms = self._uniforms.take(count)
            return permutations.shuffled_from_front(uniforms, n)
        if m is None:
            return permutations.ascending_order(self.uniform(n), first=1)
        if 4 * m < n:
            return permutations.shuffled_from_back(self.uniform(m), n)
        return permutations.selected_and_shuffled(self.uniform(2 * m), n)

    def reserve(self, count: int) -> "Stream":
        """Return a copy at the current position, and move this stream past `count` uniforms.

        Jobs whose numbers of draws are known can so run in parallel and give the serial result.
        """
        count = _CHECK.count("count", count, least=0)
        copy = Stream()
        with LOCK:
            copy.__setstate__(self.__getstate__())
            for start in range(0, count, BLOCK):
                self._uniforms.take(min(BLOCK, count - start))
        return copy

    def __getstate__(self) -> Pickled:
        """Built-in types only, so that a pickle does not depend on private classes."""
        with LOCK:
            if in_use := self._matlab_generators():
                states = [(generator.name, generator.snapshot().tolist()) for generator in in_use]
                return {"seed": self._matlab_seed, "generators": states}
            saved: list[tuple[Any, ...]] = []
            for channel in self._uniforms, self._normals:
                words, *place = channel.twister.snapshot()
                twister = np.asarray(words).tolist(), *place
                saved.append((twister, tuple(channel.legacy.snapshot()), self._is_legacy))
            return saved

    def __setstate__(self, saved: Pickled) -> None:
        with LOCK:
            if not vars(self):  # being unpickled
                Stream.__init__(self)
            if isinstance(saved, dict):
                generators = [GENERATORS[name](state) for name, state in saved["generators"]]
                self._use_matlab(generators[0], generators[-1], saved["seed"])
                return
            twisters = [TwisterState(*channel[0]) for channel in saved]
            legacies = [LegacyState(*channel[1]) for channel in saved]
            for states in (twisters, legacies) if saved[0][2] else (legacies, twisters):
                self._reseed(*states)

    def __repr__(self) -> str:
        generators = self._uniforms.generator, self._normals.generator
        names = dict.fromkeys(generator.name for generator in generators)
        return f"<octcompat.Stream: {'MATLAB ' * (self._dialect == 'matlab')}{', '.join(names)}>"

    @property
    def _is_legacy(self) -> bool:
        return self._uniforms.generator is self._uniforms.legacy

    def _matlab_generators(self) -> list[MatlabGenerator]:
        """The one or two in use, or none in Octave's dialect. Both channels are settled."""
        selected = dict.fromkeys((self._uniforms.settled(), self._normals.settled()))
        return [one for one in selected if isinstance(one, MatlabGenerator)]

    def _reseed(self, uniform_state: OctaveState | None, normal_state: OctaveState | None) -> None:
        """Set either of Octave's states or both. Their kind selects the generator of both."""
        legacy = type(uniform_state or normal_state) is LegacyState
        with LOCK:
            self._seedings, self._dialect = self._seedings + 1, "octave"
            for channel, state in (self._uniforms, uniform_state), (self._normals, normal_state):
                selected = channel.legacy if legacy else channel.twister
                if state is not None or selected is not channel.generator:
                    channel.settled()
                    channel.generator, channel.sharer = selected, None
                if isinstance(state, LegacyState):
                    channel.legacy.restore(state)
                elif state is not None:
                    channel.twister.restore(state)

    def _start_matlab(self, seed: int) -> None:
        """MATLAB's `rng(seed)`."""
        generator = MatlabTwister.seeded(seed or _MATLAB_DEFAULT_SEED)
        self._use_matlab(generator, generator, seed)

    def _use_matlab(
        self, for_rand: MatlabGenerator | None, for_randn: MatlabGenerator | None, seed: int
    ) -> None:
        """Give `rand` or `randn` another generator. The other carries on with the one it has."""
        with LOCK:
            if self._dialect == "octave" and None in (for_rand, for_randn):
                self._start_matlab(0)
            uniforms, normals = self._uniforms, self._normals
            current = uniforms.settled(), normals.settled()
            uniforms.generator, normals.generator = for_rand or current[0], for_randn or current[1]
            shared = uniforms.generator is normals.generator
            uniforms.sharer, normals.sharer = (normals, uniforms) if shared else (None, None)
            self._seedings += 1
            self._dialect, self._matlab_seed = "matlab", seed


RngArgument: TypeAlias = Stream | float | None

GLOBAL_STREAM = Stream()


def resolve_stream(caller: str, rng: RngArgument) -> Stream:
    """The global stream for None, a new stream of Octave's for a seed, or the given stream."""
    if rng is None:
        return GLOBAL_STREAM
    if isinstance(rng, Stream):
        return rng
    if as_seed(rng) is None:
        raise OctaveError(
            f"{caller}: rng must be a non-negative seed or an octcompat.Stream, not {rng!r}."
        )
    return Stream(rng)


def as_seed(value: object) -> float | None:
    """A number that `rng` takes as a seed."""
    number = as_real_scalar(value)
    return number if number is not None and number >= 0 else None


def matlab_seed(caller: str, number: float | None, kind: type[MatlabGenerator]) -> int:
    """The whole part of a seed, if the generator takes it. None asks for one from entropy."""
    if number is None:
        return int.from_bytes(os.urandom(8)) % (kind.largest_seed + 1)
    if not 0 <= number < kind.largest_seed + 1:
        raise OctaveError(
            f"{caller}: a seed of MATLAB's {kind.name} generator must be from 0 to "
            f"{kind.largest_seed}, not {number:.16g}."
        )
    return int(number)


def _after_fork_in_child() -> None:
    if not GLOBAL_STREAM._seedings:  # or every worker would repeat its parent's "random" numbers
        Stream.__init__(GLOBAL_STREAM)
    LOCK.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=_after_fork_in_child
    )
