"""Whatever a function is given, it answers or raises an `OctaveError`."""

import itertools
import warnings

import numpy as np
import pandas as pd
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
LEFT_OUT = ("format", "rng", "warning", "fopen", "save", "dlmwrite", "csvwrite", "writematrix")
LEFT_OUT += ("cd", "mkdir", "delete", "pause", "input", "writetable")
LEFT_OUT += ("both", "copy", "either", "last", "named", "steps")  # only the translator calls
NAMES = [
    name
    for name in core.__all__
    if name.islower() and callable(getattr(core, name)) and name not in LEFT_OUT
]
OCTAVES = {row.attribute for row in core.FUNCTIONS.values()}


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
                if "positional argument" not in str(error) or name in OCTAVES:
                    found.setdefault(repr(error)[:60], (args, error))
    return found


@pytest.mark.slow
def test_only_octave_errors_escape(capsys):
    assert not {name: found for name in NAMES if (found := escapes(name))}


LONG = np.ones(2**21)
HOLDS_ITSELF = core.Cell([1])
HOLDS_ITSELF.append(HOLDS_ITSELF)
REFUSALS = {
    "out of memory": [
        lambda: core.minus(LONG, LONG[:, None]),
        lambda: core.mtimes(LONG[:, None], LONG),
        lambda: core.index(np.eye(2), LONG, LONG),
        lambda: core.cov([[1.0], [2.0]] * LONG),
        lambda: core.repelem([1, 2], 10**13),
        lambda: core.hist([1, 2], 1e13),
        lambda: core.quantile([1, 2], 1e13),
        lambda: core.zeros(0, 1e300),
        lambda: core.blanks(2**60),
    ],
    "at most 32 dimensions": [
        lambda: core.cat(1e13, 1, 2),
        lambda: core.circshift([1, 2], 1, 1e13),
        lambda: core.cell2struct([1, "a"], ["a"], 1e13),
        lambda: core.zeros(*[1] * 70, 2),
    ],
    "too large": [lambda: core.plus(10**400, 1), lambda: core.tril(np.eye(2), 1e300)],
    "holds itself": [lambda: core.isequal(HOLDS_ITSELF, HOLDS_ITSELF)],
    "Inf or NaN": [lambda: core.mpower(np.full((2, 2), np.nan), 0.5)],
    "conversion of 2.5": [lambda: core.deal(1, nargout=2.5)],
    "nargout is at most": [lambda: core.size(1, nargout=10**13)],
    "must be finite": [lambda: core.sprintf("%*d", np.inf, 1)],
    "year 0": [lambda: core.etime([0] * 6, [0] * 6)],
    "a different name": [lambda: core.table([1, 2], [3, 4], VariableNames=["a", "a"])],
    "lambda end": [lambda: core.floor(core.end / 2), lambda: core.horzcat(1, core.end)],
    "1-D SUBS is a row": [lambda: core.accumarray(np.arange(1, 99), np.ones(98))],
    "no such variable in table: 'b'": [lambda: core.field(pd.DataFrame({"a": [1]}), "b")],
    "vectors of one length": [lambda: core.assign(pd.DataFrame({"a": [1]}), "b", [[1], [2]])],
}


@pytest.mark.parametrize(
    ("cause", "call"), [(cause, call) for cause, calls in REFUSALS.items() for call in calls]
)
def test_a_refusal_names_its_cause(cause, call):
    with pytest.raises(oc.OctaveError, match=cause):
        call()


def test_a_long_run_of_digits_is_read_in_one_pass():
    assert np.isnan(core.str2double("1" * 200_000 + "x"))


def test_a_name_of_the_package_itself_is_pointed_to():
    with pytest.raises(AttributeError, match=r"It is octcompat\.zscore"):
        core.zscore  # noqa: B018
