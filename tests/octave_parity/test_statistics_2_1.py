"""Where statistics 2.1 differs from 2.0. The recording was made with 2.1, and so must any other be.

OCTCOMPAT_OCTAVE_SUITE=sid scripts/install-octave brings it.
"""

import datetime

import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from tests.octave_parity.harness import Case, call, parity_tests

FLAGS = np.array([True, False, True, True]), np.array([True, True, False, True])
ORDERS = {
    "numbers": [1, 0],
    "any number but 0": [0, 5],
    "one number": 1,
    "one logical": np.array([False]),
    "true twice": [1, 2],
    "text": ["a", "b"],
}
DATES = {
    "datetime ([2026; 2025; NaN; 2026], [10; 3; 1; 10], [13; 1; 1; 13])": np.array(
        ["2026-10-13", "2025-03-01", "NaT", "2026-10-13"], "M8[D]"
    ),
    "datetime (1999, 12, 31, [23, 0], [5, 0], [7, 0])": [
        datetime.datetime(1999, 12, 31, 23, 5, 7),
        datetime.date(1999, 12, 31),
    ],
    "datetime (2020, 1, [2; 1], 0, 0, [0.75; 0])": pd.Series(
        np.array(["2020-01-02T00:00:00.75", "2020-01-01"], "M8[ms]")
    ),
    "datetime (2026, 5, [9; 8], 'TimeZone', 'Asia/Kolkata')": pd.DatetimeIndex(
        ["2026-05-09", "2026-05-08"], tz="Asia/Kolkata"
    ),
    "NaT (2, 1)": np.full(2, "NaT", "M8[s]"),
    "repmat (datetime (2026, 1, 1), 2, 2)": np.full((2, 2), "2026", "M8[D]"),
}


def date_groups(dates):
    g, names, levels = oc.grp2idx(dates, nargout=3)
    return g, names, pd.DatetimeIndex(levels).day.to_numpy(float)


CASES = [
    *(call(name, "confusionmat", *FLAGS, Order=order, nargout=2) for name, order in ORDERS.items()),
    call("one value", "confusionmat", FLAGS[0][2:], FLAGS[0][2:], nargout=2),
    call("a repeated class", "confusionmat", [1, 2], [1, 2], Order=[1, 2, 1]),
    *(
        Case(
            code,
            f"[g, gn, gl] = grp2idx ({code}); gl = day (gl);",
            lambda dates=dates: date_groups(dates),
            "g gn gl",
            ignore={"printed": "datetime may report on the time zone"},
        )
        for code, dates in DATES.items()
    ),
]

test_live, test_recorded = parity_tests(__file__, CASES)


@pytest.fixture(autouse=True)
def _needs_statistics_2_1(request):
    runs_octave = "octave" in request.fixturenames or request.config.getoption("--record")
    if runs_octave and request.getfixturevalue("octave").versions["statistics"] < "2.1":
        pytest.skip("this Octave has statistics 2.0")
