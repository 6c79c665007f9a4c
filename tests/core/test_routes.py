"""Every route to a result has the same bits: plain or compiled, shared or not, plainly spelt."""

import contextlib
import functools
import itertools
import math
import subprocess
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octcompat as oc
from octcompat import core
from octcompat._engine import effort
from octcompat.core import libm, shortcuts, sums
from octcompat.core.registry import function
from octcompat.core.spellings import SPELLINGS
from tests.octave_parity.core_calls import distance

DRAWS = np.random.default_rng(1)


def both_ways(monkeypatch, function, *args):
    found = []
    for pays in (False, True):
        for module in (effort, libm, shortcuts, sums):
            monkeypatch.setattr(module, "pays_to_compile", lambda *_, pays=pays: pays)
        monkeypatch.setattr(libm, "_PATIENCE", 0 if pays else math.inf)
        libm.KERNELS.clear()
        if pays:
            function(*args)  # a shortcut uses a kernel once it is loaded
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


@pytest.mark.slow
def test_products_of_a_field_of_packed_records(monkeypatch):
    records = np.zeros((20, 20), [("id", "i4"), ("x", "f8")])
    records["x"] = x = DRAWS.random((20, 20))
    for found in both_ways(monkeypatch, core.mtimes, records["x"], records["x"]):
        assert_array_equal(found, core.mtimes(x, x))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mean", "var", "sumsq"])
def test_sums(monkeypatch, name):
    x = DRAWS.standard_normal((500, 9)) * 10.0 ** DRAWS.integers(-8, 8, (500, 9))
    x[:, 0], x[7, 1], x[9, 2] = -0.0, np.inf, np.nan
    for given in (x, x.T, x[:, 5], x[:, 3:], x[:0], x.astype(np.float32)):
        assert distance(*both_ways(monkeypatch, getattr(core, name), given)) == 0


def test_a_job_is_compiled_sooner_once_numba_is_loaded(monkeypatch):
    monkeypatch.setattr(effort, "_paid", set())
    monkeypatch.delitem(sys.modules, "octcompat._engine.compiler", raising=False)
    assert not effort.pays_to_compile(job := object(), 0.05)
    monkeypatch.setitem(sys.modules, "octcompat._engine.compiler", None)
    assert effort.pays_to_compile(job, 0)


def test_the_first_largest_is_found_in_either_memory_order():
    x = DRAWS.integers(0, 4, (5, 100)) * 1.0
    x[:, 7] = x[0, 9] = np.nan
    found = [core.max(x.copy(order), nargout=2) for order in "CF"]
    assert_array_equal(*found)
    assert_array_equal(found[0][1], np.nan_to_num(x, nan=-1).argmax(0) + 1)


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


@pytest.mark.slow
@pytest.mark.parametrize("name", shortcuts.SHORTCUTS | shortcuts.OPERATORS)
def test_a_shortcut_gives_what_the_general_function_gives(monkeypatch, name):
    """With plain loops and with compiled ones."""
    special = np.array([[0.0, -0.0, np.nan], [np.inf, -1, 2], [-0.0, 0.5, -np.inf]])
    wide = np.asfortranarray(DRAWS.standard_normal((600, 500)))
    arrays = [special, special[1], special[:, :1], special[:1], DRAWS.standard_normal((3, 3))]
    arrays += [
        DRAWS.random(3),
        DRAWS.random((3, 1)),
        np.zeros((2, 0)),
        special > 0,
        np.array([0, -0.0]),
        np.array([2**62, -3, 2]),
        np.array([[True], [False], [True]]),
    ]
    scalars = [
        0,
        -0.0,
        1,
        2,
        3,
        -1,
        9,
        0.5,
        -2.5,
        np.inf,
        np.nan,
        None,
        2**62,
        np.True_,
        np.False_,
        "ab",
    ]
    calls = [(x,) for x in (*arrays, *scalars, wide, wide > 3, wide[:, 0])]
    calls += [(x, y) for x in arrays + scalars for y in arrays + scalars]
    calls += [
        (x, y, n)
        for x in (*arrays, 0, -0.0, -2.5)
        for y in (None, 1, 3, 2.5)
        for n in (1, 2, 3, 9, None)
    ]
    row, taken = core.FUNCTIONS[name], 0

    shortcut = shortcuts.SHORTCUTS.get(name) or shortcuts.OPERATORS[name](lambda *_, **__: None)
    monkeypatch.delitem(
        shortcuts.OPERATORS if name in shortcuts.OPERATORS else shortcuts.SHORTCUTS, name
    )
    general = function(row.outputs, listed=False)(row.call.__wrapped__)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        for args, options in itertools.product(calls, [{}, {"nargout": 2}]):
            try:
                found = both_ways(monkeypatch, functools.partial(shortcut, **options), *args)
            except shortcuts.DECLINING:
                continue
            if found := [one for one in found if one is not None]:
                wanted, taken = general(*args, **options), taken + 1
                for one in found:
                    for pair in zip(one, wanted, strict=True) if options else [(one, wanted)]:
                        assert distance(*pair) == 0, args
                        assert np.shape(pair[0]) == np.shape(pair[1]), args
    assert taken


@pytest.mark.parametrize("big", [2**62, np.int64(2**62), np.full(3, 2**62), np.full((2, 2), 2**62)])
def test_plain_integers_are_doubles_and_do_not_wrap_round(big):
    for name in ("plus", "times", "power", "mtimes", "kron", "dot", "horzcat", "mod", "max"):
        for other in (big, 3, np.int64(3)):
            with contextlib.suppress(oc.OctaveError):  # for sizes that do not conform
                ours = core.FUNCTIONS[name].call(big, other)
                assert distance(ours, core.FUNCTIONS[name].call(big * 1.0, other * 1.0)) == 0
    for name in (
        "sum",
        "prod",
        "cumsum",
        "cumprod",
        "sumsq",
        "mean",
        "uminus",
        "abs",
        "norm",
        "var",
    ):
        assert distance(*(core.FUNCTIONS[name].call(x) for x in (big, big * 1.0))) == 0
    assert np.all(core.times(core.plus(big, big), 10**20) == 2.0**63 * 1e20)


@pytest.mark.slow
def test_a_training_loop_does_without_numba():
    loop = "for _ in range(9000): core.log(core.exp(core.tanh(core.mtimes(A, A))))"
    check = "print(len(core.libm.KERNELS), 'numba' in sys.modules)"
    code = f"import sys; from octcompat import core; A = core.magic(3)\n{loop}\n{check}"
    for _ in range(2):  # the first run may have to compile
        said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert said.split() == ["4", "False"]


def example(kind, place):
    arrays = {"v": DRAWS.random(3), "m": DRAWS.random((3, 3)) + np.eye(3), "s": 0.25 + place}
    known = {"x": arrays["m"] / 3, "b": DRAWS.random((3, 3)) < 0.5, "n": 3, "t": " Ab", "[]": None}
    known |= arrays | {"c": core.Cell([1, "a"]), "a": arrays["m"], "r": arrays["v"]}
    known["k"] = arrays["v"][:, None]
    return known[kind] if kind in known else kind.strip('"') if '"' in kind else int(kind)


@pytest.mark.parametrize("name", SPELLINGS)
def test_plain_spellings(name):
    for kinds, template, is_exact in core.FUNCTIONS[name].spellings:
        args = [example(kind, place) for place, kind in enumerate(kinds)]
        if name == "reshape":
            args = [np.resize(args[0], 9 if kinds[0] == "v" else (3, 3)), *args[1:]]
        ours = core.FUNCTIONS[name].call(*args)
        flat = [x.ravel() if kind == "k" else x for x, kind in zip(args, kinds, strict=True)]
        names = {"np": np, "math": math, **dict(zip("abcd", flat, strict=False))}
        plain = eval(template.format(*"abcd"), names)
        if np.ndim(plain) == 1 and np.shape(ours)[1:] == (1,):
            ours = ours.ravel()
        assert np.shape(plain) == np.shape(ours) or np.size(plain) == 1 == np.size(ours), template
        if is_exact:
            assert_array_equal(plain, ours, template)
        else:
            assert_allclose(plain, ours, 1e-12, 1e-14, err_msg=template)
