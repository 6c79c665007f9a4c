"""Every route to a result has the same bits: plain or compiled, shared or not, plainly spelt."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from octcompat import core
from octcompat.core import effort, libm, matrices, sums
from octcompat.core.spellings import SPELLINGS
from tests.octave_parity.core_calls import distance

DRAWS = np.random.default_rng(1)


def both_ways(monkeypatch, function, *args):
    found = []
    for pays in (False, True):
        for module in (effort, libm, matrices, sums):
            monkeypatch.setattr(module, "pays_to_compile", lambda *_, pays=pays: pays)
        found.append(function(*args))
    return found


@pytest.mark.slow
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize(
    "shape",
    [
        (3, 3, 3),
        (1, 50, 1),
        (40, 9, 1),
        (1, 9, 40),
        (130, 140, 150),
        (3000, 800, 1),
        (1, 800, 3000),
        (1500, 500, 3),
        (3, 500, 1500),
    ],
)
def test_products(monkeypatch, shape, orders):
    a, b = DRAWS.standard_normal(shape[:2]), DRAWS.standard_normal(shape[1:])
    a[a < -0.5] = 0
    plain, compiled = both_ways(monkeypatch, core.mtimes, a.copy(orders[0]), b.copy(orders[1]))
    assert distance(plain, compiled) == 0
    assert_allclose(np.ravel(plain), (a @ b).ravel(), atol=1e-11)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["exp", "log", "tanh", "sin", "erf", "log1p"])
def test_the_c_library(monkeypatch, name):
    x = np.append(DRAWS.random(70_001) * 9, [0, 800, np.inf, np.nan] * (name != "sin"))
    assert_array_equal(*both_ways(monkeypatch, getattr(core, name), x))


def test_powers_are_the_c_librarys():
    x = DRAWS.random((300, 300))
    assert core.power(x.T, 1.7).T.ravel().tolist() == [math.pow(one, 1.7) for one in x.flat]


@pytest.mark.slow
def test_solving_and_norms(monkeypatch):
    a, b = DRAWS.standard_normal((12, 12)), DRAWS.standard_normal((12, 2))
    for matrix in (a, a.T @ a, np.triu(a), np.tril(a), a + a.T + 4 * np.eye(12)):
        assert_array_equal(*both_ways(monkeypatch, core.mldivide, matrix, b))
    for p in (2, 3):
        assert_array_equal(*both_ways(monkeypatch, core.norm, a, p, "rows"))


def example(kind, place):
    arrays = {"v": DRAWS.random(3), "m": DRAWS.random((3, 3)) + np.eye(3), "s": 0.25 + place}
    known = {"x": arrays["m"] / 3, "b": DRAWS.random((3, 3)) < 0.5, "n": 3, "t": " Ab", "[]": None}
    known |= arrays | {"c": core.Cell([1, "a"])}
    return known[kind] if kind in known else int(kind)


@pytest.mark.parametrize("name", SPELLINGS)
def test_plain_spellings(name):
    for kinds, template, is_exact in core.FUNCTIONS[name].spellings:
        args = [example(kind, place) for place, kind in enumerate(kinds)]
        ours = core.FUNCTIONS[name].call(*args)
        plain = eval(template.format(*"abc"), {"np": np, **dict(zip("abc", args, strict=False))})
        assert np.shape(plain) == np.shape(ours) or np.size(plain) == 1 == np.size(ours), template
        if is_exact:
            assert_array_equal(plain, ours, template)
        else:
            assert_allclose(plain, ours, 1e-12, 1e-14, err_msg=template)
