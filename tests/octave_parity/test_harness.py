"""The harness can fail: each kind of wrong twin is caught."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import octcompat as oc
from tests.octave_parity import harness, test_fcnn_grid
from tests.octave_parity.harness import Case, Table, Tolerance

X = np.arange(100) / 7
SOUND = Case("sound", "y = x + rand;", lambda x: x + oc.rand(), "y", {"x": X}, seed=3)
REFUSED = Case("refused", "error ('f: no.');", lambda: None)


def nudged(x):
    return np.nextafter(x + oc.rand(), 99)


def refusing(text):
    def twin():
        raise oc.OctaveError(text)

    return twin


@pytest.fixture(scope="module")
def table(octave, tmp_path_factory):
    table = Table(tmp_path_factory.mktemp("harness") / "test_area.py", [SOUND, REFUSED])
    table.record(octave)
    return table


@pytest.mark.parametrize(
    ("case", "said"),
    [
        (replace(SOUND, twin=nudged), r"y(\(1\).*1 ulp|: digest)"),
        (replace(SOUND, twin=lambda x: (x + oc.rand(), oc.randn())[0]), r"next draws\(2\)"),
        (replace(SOUND, twin=lambda x: print(1) or x + oc.rand()), "printed"),
        (replace(SOUND, twin=lambda x: np.add(x, oc.rand(), out=x)), "changed its input"),
        (replace(SOUND, warns="careful"), "no warning matches"),
        (replace(SOUND, code="y = x + rand ();"), "stale"),
        (replace(SOUND, inputs={"x": -X}), "stale"),
        (REFUSED, "Python None, Octave 'f: no.'"),
        (replace(REFUSED, twin=refusing("f: never.")), "f: never"),
    ],
)
def test_a_wrong_twin_fails_live_and_recorded(table, octave, case, said):
    for results in (table.live(octave), table.recorded):
        table.check(SOUND, results)
        table.check(replace(REFUSED, twin=refusing("f: no. A hint.")), results)
        with pytest.raises(pytest.fail.Exception, match=said):
            table.check(case, results)


def test_a_tolerance_needs_a_reason_and_covers_only_its_paths(octave, tmp_path):
    with pytest.raises(AssertionError, match="needs a reason"):
        replace(SOUND, tolerance=Tolerance(1e-12, ""))
    covered = replace(SOUND, twin=nudged, tolerance=Tolerance(1e-12, "planted", only="y"))
    table = Table(tmp_path / "test_area.py", [covered])
    table.check(covered, table.live(octave))
    with pytest.raises(pytest.fail.Exception, match="1 ulp"):
        table.check(
            replace(covered, tolerance=Tolerance(1e-12, "planted", "z")), table.live(octave)
        )


def test_recording_again_gives_the_same_bytes(table, octave, tmp_path):
    again = Table(tmp_path / "test_area.py", table.cases)
    again.record(octave)
    assert again.path.read_bytes() == table.path.read_bytes()


def zeroed(weights):
    weights[:] = 0


def one_moved(weights):
    weights[1, 2] += 1e-6


def two_rows_swapped(weights):
    weights[[1, 2]] = weights[[2, 1]]


def rounded_otherwise(weights):
    weights[:] = np.nextafter(weights, np.inf)


@pytest.fixture(scope="module")
def grid():
    return Table(Path(test_fcnn_grid.__file__), test_fcnn_grid.CASES, ("exp", "log", "pow"))


@pytest.mark.parametrize(
    ("mutate", "unlike", "said"),
    [
        (zeroed, ["exp"], "sample"),
        (one_moved, ["exp"], "sample"),
        (two_rows_swapped, ["exp"], "sample"),
        (rounded_otherwise, ["exp"], None),
        (rounded_otherwise, [], "digest"),
    ],
)
def test_another_c_library_excuses_only_rounding(grid, monkeypatch, mutate, unlike, said):
    def mutant(*args, real=oc.fcnntrain):
        model = real(*args)
        mutate(model.LayerWeights[0])
        return model

    monkeypatch.setattr(oc, "fcnntrain", mutant)
    monkeypatch.setattr(harness, "_differing", lambda probe: unlike)
    cases = [case for case in grid.cases if "-0-sgd" in case.name and not case.keeps_arrays][::4]
    assert len(cases) >= 48
    for case in cases:
        if said is None:
            grid.check(case, grid.recorded)
        else:
            with pytest.raises(pytest.fail.Exception, match=rf"LayerWeights\{{1\}}: {said}"):
                grid.check(case, grid.recorded)
