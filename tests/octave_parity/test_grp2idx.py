import numpy as np
import pandas as pd

import octcompat as oc
from tests.octave_parity.harness import Case, Var, call, cell, parity_tests

NAN = np.nan
MANY = np.arange(3000) * 7919 % 101
INPUTS = {
    "numbers with a gap": np.array([30, NAN, 10, 30]),
    "row": [4, -2, 4, 0.5],
    "scalar": 5,
    "number names": np.array(
        [np.pi, 1e-7, 123456.789, 1e15, 1e16, 1e20, -np.inf, np.inf, 1.00001, 99999.5, -123.456789]
    ),
    "negative zero last": np.array([0.0, 1, -0.0]),
    "negative zero first": np.array([-0.0, 1, 0.0]),
    "single": np.array([np.pi, 0.1, NAN, 0.1], np.float32),
    "int8": np.array([127, -128, 5, 127], np.int8),
    "all missing": np.full(3, NAN),
    "no numbers": np.zeros((0, 1)),
    "logical": np.array([True, False, True]),
    "only true": np.array([True, True]),
    "text": ["pear", "fig", "", "pear", "Fig", " ", "fig "],
    "text column": np.array(["", "é", "z", "é", "梨"]),
    "only empty text": ["", ""],
    "categorical": pd.Categorical(["b", None, "c", "b"], ["c", "a", "b"]),
    "ordinal": pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True),
    "many whole numbers": MANY - 50.0,
    "many fractions": np.where(MANY == 3, NAN, MANY / 7),
    "many texts": np.where(MANY == 3, "", np.char.add("class ", MANY.astype(str))),
    "three dimensions": np.ones((2, 2, 2)),
    "numeric matrix": np.ones((2, 2)),
    "0 by 0": np.zeros((0, 0)),
    "logical matrix": np.ones((2, 2), bool),
    "text matrix": np.array([["a", "b"], ["c", "d"]]),
    "mixed cell": cell("a", 1),
    "struct": {"a": 1},
}
DURATIONS = {
    "days ([2 1 -1 2 NaN])": np.array([2, 1, -1, 2, "NaT"], "m8[D]"),
    "hours ([3 1 3])": np.array([3, 1, 3], "m8[h]"),
    "minutes ([90 5])": np.array([90, 5], "m8[m]"),
    "seconds ([90 1e9 5])": np.array([90, 10**9, 5], "m8[s]"),
    "seconds ([2.25 0.5 7])": pd.to_timedelta([2.25, 0.5, 7], unit="s"),
    "duration (0, 0, [90061 -5 NaN 60])": pd.Series(
        pd.to_timedelta([90061, -5, NAN, 60], unit="s")
    ),
}


def duration_groups(durations):
    g, names, levels = oc.grp2idx(durations, nargout=3)
    return g, names, levels / np.timedelta64(1, "s")


CASES = [
    *(call(name, "grp2idx", value, nargout=3) for name, value in INPUTS.items()),
    call("iris", "grp2idx", Var("species"), setup="load fisheriris", nargout=3),
    call("cars", "grp2idx", Var("Horsepower"), setup="load carsmall", nargout=3),
    call("one string", "grp2idx", "abc", nargout=2),
    call("empty string", "grp2idx", "", nargout=2),
    call("no argument", "grp2idx"),
    *(
        Case(
            code,
            f"[g, gn, gl] = grp2idx ({code}); gl = seconds (gl);",
            lambda durations=durations: duration_groups(durations),
            "g gn gl",
        )
        for code, durations in DURATIONS.items()
    ),
]

test_live, test_recorded = parity_tests(__file__, CASES)
