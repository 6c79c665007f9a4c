"""The shortcuts must give the C library's very bits."""

import numpy as np
import pytest

from octcompat._engine.compiler import kernel
from octcompat._engine.kernels import libm
from octcompat._engine.kernels.machine import start_of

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


@kernel
def both_ways(values, sign):
    shortcut, library = np.empty((2, len(values))), np.empty((2, len(values)))
    libm.exponentiate(start_of(values), sign, start_of(shortcut), len(values))
    for i, value in enumerate(values):
        shortcut[1, i] = libm.square(value)
        library[0, i], library[1, i] = libm.exp(sign * value), libm._pow(value, 2.0)
    return shortcut, library


@pytest.mark.parametrize("sign", [1.0, -1.0])
@pytest.mark.parametrize("scale", [1e-9, 0.4, 5, 760])
def test_shortcuts_agree_with_the_library(sign, scale):
    values = np.random.default_rng(1).uniform(-scale, scale, 2**20 + 24)
    values[: len(EDGES)] = EDGES
    values[100:2100] = np.arange(-1000, 1000) * (np.log(2) / 2)  # where the reduction switches
    np.testing.assert_array_equal(*both_ways(values, sign))
