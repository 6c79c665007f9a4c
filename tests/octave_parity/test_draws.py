"""`randg`, `rande` and the distributions built on them, against the live Octave."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from octcompat import core
from octcompat._random import gamma

pytestmark = pytest.mark.usefixtures("unseeded_gammas")
S = np.array([[2, 0.9, 0.1], [0.9, 1, 0.3], [0.1, 0.3, 4]])
MIXED = np.array([[0.3, 2, -1, 1], [np.inf, 0.9, 40, np.nan]])
CALLS = [
    *(("randg", shape, 40, 50) for shape in (np.nan, 1e-3, 0.5, 1, 1.5, 30, 1e9)),
    *[("randg", 3), ("randg", MIXED), ("randg", 0, 2), ("randg", 2, [2, 1, 3]), ("randg", 2, 0, 3)],
    *[("rande",), ("rande", 50), ("exprnd", 3, 2, 3), ("exprnd", MIXED), ("exprnd", -1, 2)],
    *[("gamrnd", 0.3, 7, 3), ("gamrnd", MIXED, 3), ("gamrnd", 0.3, MIXED), ("gamrnd", None, 1)],
    *[("gamrnd", MIXED, MIXED[::-1], 2, 4), ("chi2rnd", 1, 2, 3), ("chi2rnd", MIXED)],
    *[("betarnd", 0.4, 0.7, 1, 9), ("betarnd", MIXED, 0.5), ("betarnd", 2, 3)],
    *(("wishrnd", None, df, np.tril(S), 2) for df in (2, 5, 2.5, 7.25)),
    *[("wishrnd", 4, 2.5), ("wishrnd", 4, 3), ("wishrnd", np.eye(2), 1)],
]
NEXT = "after = [randg(2), rande, rand, randn];"


def both(octave, name, *args, seed=5):
    """Our result and Octave's, once it is seen that they leave the four states alike."""
    given = {f"x{k}": x for k, x in enumerate(args)}
    code = f"rng ({seed}); randg ('state', {seed}); rande ('state', {seed});"
    theirs, after = octave.run(
        f"{code} y = {name} ({', '.join(given)}); {NEXT}", given, ["y", "after"]
    )
    core.rng(seed, dialect="octave")
    core.randg("state", seed)
    core.rande("state", seed)
    ours = getattr(core, name)(*args)
    assert_array_equal([core.randg(2), core.rande(), core.rand(), core.randn()], np.ravel(after))
    return np.squeeze(ours), np.squeeze(theirs)


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_the_same_bits(octave, call):
    assert_array_equal(*both(octave, *call), strict=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [("randg", 0.2, 600), ("randg", 1, 600), ("rande", 600), ("randg", np.arange(1e5) / 4e4)],
)
def test_long_draws_reach_the_tails_and_the_compiled_loop(octave, call):
    assert_array_equal(*both(octave, *call), strict=True)
    assert gamma._gammas.expect(0)


@pytest.mark.parametrize(
    "call",
    [("wishrnd", S, 4.5), ("iwishrnd", np.diag([1.0, 3]), 3), ("iwishrnd", S, 5.5, np.triu(S), 2)],
)
def test_wisharts_that_factorise(octave, call):
    assert_allclose(*both(octave, *call), rtol=1e-12)


def test_a_state_goes_both_ways_and_selects_the_twister(octave):
    code = "rng (1); rand ('seed', 1); randg ('state', 3); randg (2, 9); s = randg ('state');"
    state, drawn = octave.run(f"{code} y = [randg(2), rand];", {}, ["s", "y"])
    core.rng(1)
    core.rand("seed", 1)
    core.randg("state", state)
    assert_array_equal(core.randg("state").ravel(), np.ravel(state))
    assert_array_equal([core.randg(2), core.rand()], np.ravel(drawn))


def test_the_mean_of_inverse_wisharts_is_right_where_the_packages_is_not(octave):
    (theirs,) = octave.run("y = mean (iwishrnd (S, 14, [], 1000), 3);", {"S": S}, ["y"], seed=1)
    core.rng(1)
    ours, factor = core.iwishrnd(S, 14, None, 1000, nargout=2)
    assert np.abs(10 * ours.mean(axis=2) - S).max() < 0.15 < np.abs(10 * theirs - S).max() / 2
    core.rng(1)
    assert_array_equal(core.iwishrnd(None, 14, factor), ours[:, :, 0])


def test_betas_of_tiny_parameters_are_numbers(octave):
    (theirs,) = octave.run("y = betarnd (1e-4, 3e-4, 1, 5000);", {}, ["y"])
    core.rng(1)
    ours = core.betarnd(1e-4, 3e-4, 1, 5000)
    assert np.isnan(theirs).any()
    assert ours.mean() == pytest.approx(0.25, abs=0.02)
