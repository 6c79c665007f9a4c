import numpy as np
import pandas as pd

from tests.octave_parity.harness import call, parity_tests

INF = np.inf
VALUES, WEIGHTS = np.arange(40.0) / 4, np.arange(40) % 7 / 3
GRID = np.arange(24.0).reshape(6, 4)
DISTINCT = "Replace", False
SAMPLES = {
    "vector": (VALUES, 100),
    "row": (VALUES[np.newaxis], 5),
    "distinct": (VALUES, 40, *DISTINCT),
    "none": (GRID, 0),
    "rows": (GRID, 9),
    "columns": (GRID, 3, 2, "replace", False),
    "pages": (GRID.reshape(2, 3, 4), 5, 3),
    "logical": (np.array([True, False, False]), 9),
    "int8": (np.array([5, -3, 9], np.int8), 4),
    "characters": ("ACGT", 12, "Weights", [0.15, 0.35, 0.35, 0.15]),
    "categorical": (pd.Categorical(["a", "b", "a"]), 5),
    "weighted": (VALUES, 300, "Weights", WEIGHTS),
    "weighted columns": (GRID, 7, 2, "Weights", [1, 0, 2, 3]),
    "weighted distinct": (VALUES, 34, "Weights", WEIGHTS, *DISTINCT),
    "steep weights": (VALUES, 40, "Weights", 8.0 ** np.arange(40), *DISTINCT),
    # Legacy uniforms have few bits, so some fall exactly on these boundaries.
    "boundaries": (np.arange(2.0**14), 6000, "Weights", np.ones(2**14)),
    "distinct boundaries": (np.arange(2.0**11), 2**11, "Weights", np.ones(2**11), *DISTINCT),
    "infinite weights": (VALUES[:5], 20, "Weights", [INF, 1, INF, 1, INF]),
    "infinite weights first": (VALUES[:6], 5, "Weights", [INF, 1, INF, 3, INF, 2], *DISTINCT),
    "only infinite weights": (VALUES[:3], 2, "Weights", [INF, INF, INF], *DISTINCT),
}
REFUSED = {
    "no k": (VALUES,),
    "negative k": (VALUES, -1),
    "fractional dim": (GRID, 1, 1.5),
    "numeric Replace": (VALUES, 1, "Replace", 0),
    "unknown option": (VALUES, 1, "Wieghts", WEIGHTS),
    "no data": (np.zeros((0, 3)), 1),
    "too many": (VALUES, 41, *DISTINCT),
    "too many by weight": (VALUES, 41, "Weights", WEIGHTS, *DISTINCT),
    "too few weights above zero": (VALUES, 35, "Weights", WEIGHTS, *DISTINCT),
    "weight count": (VALUES, 1, "Weights", [1, 2]),
    "NaN weight": ([1, 2], 1, "Weights", [1, np.nan]),
    "zero weights": ([1, 2], 1, "Weights", [0, 0]),
}

CASES = [
    call(f"{name}{', legacy' * legacy}", "datasample", *args, nargout=2, seed=7, legacy=legacy)
    for legacy, table in ((False, SAMPLES | REFUSED), (True, SAMPLES))
    for name, args in table.items()
]

test_live, test_recorded = parity_tests(__file__, CASES)
