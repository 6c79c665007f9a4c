"""The shortcuts must give the C library's very bits."""

import numpy as np
import pytest

from octcompat._engine.compiler import record_kernel
from octcompat._engine.kernels import libm
from octcompat._engine.kernels.machine import start_of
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
def both_ways(values: Floats, sign: float, shortcut: Floats, library: Floats) -> None:
    count = len(values)
    libm.exponentiate(start_of(values), sign, 0.0, start_of(shortcut), count)
    for i, value in enumerate(values):
        shortcut[count + i] = libm.square(value)
        library[i], library[count + i] = libm.exp(sign * value), libm._pow(value, 2.0)


@pytest.mark.parametrize("sign", [1.0, -1.0])
@pytest.mark.parametrize("scale", [1e-9, 0.4, 5, 760])
def test_shortcuts_agree_with_the_library(sign, scale):
    values = np.random.default_rng(1).uniform(-scale, scale, 2**20 + 24)
    values[: len(EDGES)] = EDGES
    values[100:2100] = np.arange(-1000, 1000) * (np.log(2) / 2)  # where the reduction switches
    shortcut, library = np.zeros(2 * len(values)), np.ones(2 * len(values))
    both_ways(values, sign, shortcut, library)
    np.testing.assert_array_equal(shortcut, library)
