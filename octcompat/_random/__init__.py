"""Octave's and MATLAB's random streams."""

from octcompat._random.draws import rand, randi, randn, randperm
from octcompat._random.seeding import rng
from octcompat._random.stream import RngArgument as RngArgument
from octcompat._random.stream import Stream
from octcompat._random.stream import resolve_stream as resolve_stream

__all__ = ["Stream", "rand", "randi", "randn", "randperm", "rng"]
