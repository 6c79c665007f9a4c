import numpy as np

from tests.octave_parity.harness import call, parity_tests

GRID = np.arange(6.0).reshape(2, 3) / 7
DRAWS = {
    "scalars": (-3, 10.5),
    "square": (0.1, 0.7, 3),
    "sizes": (0.1, 0.7, 2, 30, 4),
    "size vector": (0.1, 0.7, [4, 1, 1]),
    "no size": (0.1, 0.7, None),
    "negative size": (0.1, 0.7, 2, -1),
    "first a matrix": (GRID, 3.3),
    "both matrices, with sizes": (GRID, GRID + 0.3, 2, 3),
    "three dimensions": (GRID.reshape(1, 2, 3), 2),
    "row": ([0.1, 0.2, 0.3], 1),
    "column, with sizes": (0.1, np.array([1, 2.5]), 2, 1),
    "single": (np.float32(0.1), 0.7, 5),
    "single matrix": (-0.1, GRID.astype(np.float32)),
    "single scalars": (0.1, np.float32(0.7)),
    "no spread": (0, 0),
    "logical": (False, True, 2),
    "bad scalars draw nothing": (1, -1, 2),
    "infinite": (0, np.inf),
    "some bad": ([0, np.nan, 1, -np.inf, 0.5], [1, 1, -1, 1, 2]),
}
REFUSED = {
    "one argument": (1,),
    "two shapes": (GRID, GRID.T),
    "complex": (1j, 2),
    "fractional size": (1, 2, 1.5),
    "matrix of sizes": (1, 2, np.ones((2, 2))),
    "fractional dimension": (1, 2, 2, 0.5),
    "other size": (GRID, 9, 3),
}

CASES = [
    call(f"{function}, {name}{', legacy' * legacy}", function, *args, seed=7, legacy=legacy)
    for function in ("normrnd", "unifrnd")
    for legacy, table in ((False, DRAWS | REFUSED), (True, DRAWS))
    for name, args in table.items()
]

test_live, test_recorded = parity_tests(__file__, CASES)
