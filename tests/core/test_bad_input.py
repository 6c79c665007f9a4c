"""Whatever a function is given, it answers or raises an `OctaveError`."""

import itertools
import warnings

import numpy as np
import pytest

import octcompat as oc
from octcompat import core

ODD = [
    *(
        None,
        2,
        -1.5,
        np.nan,
        "ab",
        "",
        True,
        1j,
        np.int8(3),
        [1, 2],
        np.ones((2, 2)),
        np.ones((2, 1, 2)),
    ),
    *(
        np.zeros((0, 3)),
        core.char("a", "bc"),
        ["a", "b"],
        core.Cell([1, "a"]),
        [],
        {"a": 1},
        core.numel,
    ),
]
TRIPLES = np.random.default_rng(1).integers(0, len(ODD), (400, 3))
ARGUMENTS = [
    (),
    *zip(ODD),
    *itertools.product(ODD, ODD),
    *([ODD[k] for k in row] for row in TRIPLES),
]
# These change the session or write files.
LEFT_OUT = ("format", "rng", "warning", "fopen", "save", "dlmwrite", "csvwrite")
NAMES = [
    name
    for name in core.__all__
    if name.islower() and callable(getattr(core, name)) and name not in LEFT_OUT
]


def escapes(name):
    found = {}
    with warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", oc.OctaveWarning)
        for args in ARGUMENTS:
            try:
                getattr(core, name)(*args)
            except oc.OctaveError:
                pass
            except Exception as error:
                if "positional argument" not in str(error) or name in core.FUNCTIONS:
                    found.setdefault(repr(error)[:60], (args, error))
    return found


@pytest.mark.slow
def test_only_octave_errors_escape(capsys):
    assert not {name: found for name in NAMES if (found := escapes(name))}
