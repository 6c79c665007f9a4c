"""The compiled loop behind `libm`. Importing this imports Numba."""

import math

import numpy as np

from octcompat._engine.compiler import kernel
from octcompat._octave.values import Floats


@kernel
def exp_or_log(values: Floats, logarithm: bool) -> Floats:
    """Overwrite a vector with its results."""
    for place in range(len(values)):
        values[place] = np.log(values[place]) if logarithm else math.exp(values[place])
    return values
