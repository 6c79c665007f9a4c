"""The shortcuts must give the C library's very bits."""

import numpy as np
import pytest

from octcompat._engine.compiler import record_kernel
from octcompat._engine.kernels import libm
from octcompat._engine.kernels.machine import at, start_of
from octcompat._engine.layout import Floats

EDGES = [
    0,
    1e-320,
    1e-300,
    1e-17,
    2**-54,
    699.9,
    700.1,
    709.78,
    709.79,
    745,
    746,
    1e300,
    np.inf,
    np.nan,
]


@record_kernel
def both_ways(
    values: Floats, sign: float, offset: float, shortcut: Floats, library: Floats
) -> None:
    count, source, target = len(values), start_of(values), start_of(shortcut)
    libm.exponentiate(source, sign, offset, target, count)
    libm.one_minus_squares(source, at(target, count), count)
    for i, value in enumerate(values):
        shortcut[2 * count + i], square = libm.square(value), libm._pow(value, 2.0)
        library[i] = libm.exp(sign * value + offset)
        library[count + i], library[2 * count + i] = 1.0 - square, square


@pytest.mark.parametrize(("sign", "offset"), [(1.0, 0.0), (-1.0, 0.0), (1.0, -0.3)])
@pytest.mark.parametrize("scale", [1e-9, 0.4, 1, 5, 760])
def test_shortcuts_agree_with_the_library(sign, offset, scale):
    values = np.random.default_rng(1).uniform(-scale, scale, 2**20 + 24)[:-3]  # a ragged end
    values[: len(EDGES)] = EDGES
    values[100:2100] = np.arange(-1000, 1000) * (np.log(2) / 2)  # where the reduction switches
    shortcut, library = np.zeros(3 * len(values)), np.ones(3 * len(values))
    both_ways(values, sign, offset, shortcut, library)
    np.testing.assert_array_equal(shortcut, library)
