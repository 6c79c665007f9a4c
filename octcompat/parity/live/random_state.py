"""The whole state of `rand` and `randn`, in the form of mfiles/octcompat_random_state.m."""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import TypeAlias

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat._random import Stream, rand, randn, rng
from octcompat._random.stream import GLOBAL_STREAM

RandomState: TypeAlias = SimpleNamespace


def read_state(stream: Stream | None = None) -> RandomState:
    """The state of `stream`, or of the global stream."""
    if (stream or GLOBAL_STREAM).dialect == "matlab":
        raise OctaveError("Octave cannot draw from a MATLAB stream. Use dialect='octave'.")
    return RandomState(
        legacy=rng(rng=stream).Type == "legacy",
        rand_state=np.asarray(rand("state", rng=stream), np.uint32),
        randn_state=np.asarray(randn("state", rng=stream), np.uint32),
        rand_seed=rand("seed", rng=stream),
        randn_seed=randn("seed", rng=stream),
    )


def write_state(state: RandomState, stream: Stream | None = None) -> None:
    rng(0, dialect="octave", rng=stream)
    # Whichever kind is set last is selected.
    for kind in ("state", "seed") if state.legacy else ("seed", "state"):
        rand(kind, getattr(state, f"rand_{kind}"), rng=stream)
        randn(kind, getattr(state, f"randn_{kind}"), rng=stream)


@contextlib.contextmanager
def borrowed_stream() -> Iterator[None]:
    """Give the global stream Octave's dialect, and put it back afterwards."""
    saved = GLOBAL_STREAM.__getstate__()
    rng(0, dialect="octave")
    try:
        yield
    finally:
        GLOBAL_STREAM.__setstate__(saved)


def next_draws() -> list[float]:
    """Draw the next `rand` and `randn` from the global stream."""
    return [float(rand()), float(randn())]
