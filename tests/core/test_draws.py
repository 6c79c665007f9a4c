"""How `randg` and `rande` are seeded, and what they refuse. Their bits are in octave_parity."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octcompat as oc
from octcompat import core

pytestmark = pytest.mark.usefixtures("unseeded_gammas")


def draws():
    return [core.gamrnd(3, 2), core.chi2rnd(3), core.betarnd(1, 2), core.exprnd(2)]


@pytest.mark.parametrize("dialect", ["matlab", "octave"])
def test_they_follow_the_seed_and_leave_rand_alone(dialect):
    oc.rng(7, dialect=dialect)
    first, second = draws(), draws()
    assert core.rand() == oc.rand(rng=oc.Stream(7, dialect=dialect))
    core.rng(7)
    assert draws() == first
    core.rng(8)
    assert len({*first, *second, *draws()}) == 12


def test_a_seed_of_their_own_outlasts_rng():
    def seeded(seed):
        core.randg("state", 1)
        core.rande("twister", 1)
        core.rng(seed)
        return draws()

    assert seeded(1) == seeded(2)


def test_singles_are_rounded_doubles():
    core.rng(1)
    doubles = core.randg(2, 1, 3)
    for draw in lambda: core.randg(2, 1, 3, "single"), lambda: core.gamrnd(np.float32(2), 1, 1, 3):
        core.rng(1)
        assert_array_equal(draw(), doubles.astype(np.float32), strict=True)


def test_too_few_degrees_of_freedom_are_truncated():
    core.rng(1)
    with pytest.warns(oc.OctaveWarning, match="undefined"):
        truncated = core.wishrnd(np.eye(3), 1.5)
    core.rng(1)
    assert_array_equal(truncated, core.wishrnd(np.eye(3), 1))


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: core.randg("seed", 1), "'state' or 'twister'"),
        (lambda: core.rande("state", np.append(np.zeros(624), 1)), "all zeros"),
        (lambda: core.gamrnd([1, 2], [[1], [2]]), "one size"),
        (lambda: core.randg([1, 2], 2, 2), "one size"),
        (lambda: core.chi2rnd(1j), "complex"),
        (lambda: core.exprnd(1, 1e6, 1e6), "memory"),
        (lambda: core.wishrnd([[1, 2], [2, 1]], 3), "positive definite"),
        (lambda: core.iwishrnd(1, np.nan), "finite"),
    ],
)
def test_bad_input(call, said):
    with pytest.raises(oc.OctaveError, match=said):
        call()
