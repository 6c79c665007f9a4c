import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octcompat as oc
from octcompat.parity import Octave, OctaveCrash, OctaveUnavailable, assert_parity
from octcompat.parity.live.launching import check_versions, find_octave
from tests.parity.faults import plant


def test_results_follow_the_conventions(octave):
    names = ["scalar", "vector", "mask", "text", "cell"]
    code = "scalar = 2; vector = 1:3; mask = [true; false]; text = {'é'; 'b'}; cell = {1:2};"
    scalar, vector, mask, text, cell = octave.run(code, outputs=names)
    assert (type(scalar), vector.shape, mask.dtype) == (float, (3,), bool)
    assert (text.tolist(), cell[0].shape) == (["é", "b"], (1, 2))


def test_values_have_the_forms_that_files_give_them(octave, tmp_path):
    code = "s.c = {1, 'a'; [1, 2], {'b'}}; s.m = ['ab'; 'c ']; s.a = struct ('x', {1; 'two'});"
    inputs = {"file": str(tmp_path / "s.mat")}
    theirs = octave.run(f"{code} save ('-binary', file, 's');", inputs, "s")
    assert repr(theirs) == repr(oc.load(inputs["file"]).s)
    exact = oc.load(inputs["file"], squeeze=False).s
    assert octave.run(f"{code} same = isequal (s, exact);", {"exact": exact}, "same")


def test_keywords_become_pairs_and_objects_stay_in_octave(octave):
    partition = octave.call("cvpartition", np.int64(10), KFold=3)
    assert partition.NumTestSets == 3
    assert octave.call("test", partition, 2).sum() == partition.TestSize[1]
    assert octave.call("size", np.ones((2, 5)), nargout=2) == (2, 5)


def test_text_is_never_run(octave, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "'); mkdir ('ran'); disp ('"
    assert octave.call("fliplr", text) == text[::-1]
    with pytest.raises(oc.OctaveError):
        octave.call("mkdir ('ran'), disp", 1)
    with pytest.raises(ValueError, match="not an Octave variable name"):
        octave.run("", outputs="mkdir ('ran')")
    assert not list(tmp_path.iterdir())


def test_errors_carry_octaves_text(octave):
    with pytest.raises(oc.OctaveError, match=r"^fcnntrain: too few input arguments\.$"):
        octave.call("fcnntrain", 1)
    with pytest.raises(TypeError, match="no counterpart of a set"):
        octave.call("disp", {1})


def test_printing_outlives_fclose_all(octave, capsys):
    octave.run("fclose all; printf ('one');")
    octave.run("printf (' two');")
    assert capsys.readouterr().out == "one two"


@pytest.mark.parametrize("kind", ["state", "seed"])
def test_random_state_is_copied_both_ways(octave, kind):
    stream = oc.Stream()
    oc.rand(kind, 3, rng=stream)
    oc.randn(kind, 4, rng=stream)
    stream.uniform(5)
    octave.push_random_state(stream)
    assert_array_equal(octave.call("rand", 1, 3), stream.uniform(3))
    assert_array_equal(octave.call("randn", 1, 3), stream.normal(3))
    octave.call("randn", 1, 700)
    octave.pull_random_state()
    assert (oc.rand(), oc.randn()) == (octave.call("rand"), octave.call("randn"))


def test_a_session_survives_a_crash_and_a_timeout(octave):
    with Octave() as session:
        with pytest.raises(OctaveCrash, match="Octave ended during the call"):
            session.call(
                "fcnnpredict",
                [np.eye(2), np.ones((2, 3))],
                [np.ones(2)] * 2,
                "relu",
                "linear",
                np.eye(2),
            )
        assert session.call("grp2idx", [7, 5]).tolist() == [2, 1]
        session.timeout = 0.5
        with pytest.raises(TimeoutError, match=r"0\.5 s"):
            session.run("while true, end")
        session.timeout = 60
        assert session.call("grp2idx", [5, 7]).tolist() == [1, 2]
    assert octave.call("plus", 1, 1) == 2


def test_octaves_own_crash_dump_is_left_alone(octave, tmp_path):
    (tmp_path / "octave-workspace").write_text("someone's work")
    code = "from octcompat.parity import Octave; Octave()"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "octave-workspace").read_text() == "someone's work"


def stand_in(folder):
    """A program that passes oct2py's first check, notes its arguments beside itself, and ends."""
    folder.mkdir(parents=True)
    if sys.platform == "win32":
        program, text = folder / "octave-cli.cmd", '@echo %*>> "%~dp0said"\n@echo 11.3.0\n'
    else:
        program, text = folder / "octave-cli", '#!/bin/sh\necho "$@" >> "${0%/*}/said"; echo 11.3.0'
    program.write_text(text)
    program.chmod(0o755)
    return program


def test_an_octave_whose_path_has_spaces_is_started(tmp_path):
    pytest.importorskip("pexpect")
    program = stand_in(tmp_path / "Program Files" / "GNU Octave" / "bin")
    code = "import sys; from octcompat.parity import Octave; Octave(sys.argv[1])"
    run = subprocess.run([sys.executable, "-c", code, program], capture_output=True, text=True)
    assert "did not start" in run.stderr
    assert "--interactive" in program.with_name("said").read_text()


def test_octave_is_looked_for_in_order(tmp_path, monkeypatch):
    monkeypatch.delenv("OCTAVE_EXECUTABLE", raising=False)
    monkeypatch.setenv("OCTCOMPAT_OCTAVE_HOME", str(tmp_path / "installed"))
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    with pytest.raises(OctaveUnavailable, match=r"No Octave was found.*install-octave"):
        find_octave()
    installers = [f"GNU Octave/Octave-{version}/mingw64/bin" for version in ("9.4.0", "11.3.0")]
    for place in (*installers, "path", "installed", "named"):
        program = stand_in(tmp_path / place)
        if place == "named":
            monkeypatch.setenv("OCTAVE_EXECUTABLE", str(program))
        assert list(map(Path, shlex.split(find_octave()))) == [program]
    with pytest.raises(OctaveUnavailable, match="'nowhere' is not a program"):
        Octave("nowhere")


@pytest.mark.parametrize(
    ("octave_version", "statistics", "said"),
    [
        ("9.4.0", "2.0.0", "Octave 9.4.0 with statistics 2.0.0"),
        ("11.3.0", "1.8.4", "Octave 11.3.0 with statistics 1.8.4"),
        ("11.3.0", "", "no statistics package"),
    ],
)
def test_an_old_octave_is_named(octave_version, statistics, said):
    with pytest.raises(OctaveUnavailable, match=f"{said}.*install-octave"):
        check_versions("octave-cli", {"Octave": octave_version, "statistics": statistics})


class TestAssertParity:
    def test_it_returns_our_result_and_leaves_the_stream_alone(self, octave):
        oc.rng(1)
        assert assert_parity("randperm", 6, seed=7, octave=octave).tolist() == [2, 1, 5, 4, 6, 3]
        legacy = assert_parity("randperm", 6, seed=7, legacy=True, octave=octave)
        assert legacy.tolist() == [2, 3, 4, 1, 6, 5]
        assert assert_parity("rand", octave=octave) == oc.rand()

    def test_options_models_and_several_outputs(self, octave):
        iris = oc.load("fisheriris")
        assert assert_parity("cvpartition", iris.species, KFold=4, octave=octave).NumTestSets == 4
        assert_parity("cvpartition", 300, KFold=120, seed=1, octave=octave)
        assert_parity("fitcnet", iris.meas, iris.species, IterationLimit=5, octave=octave)
        assert len(assert_parity("zscore", iris.meas, nargout=3, octave=octave)) == 3

    def test_a_planted_fault_fails_unless_tolerated(self, octave, monkeypatch):
        plant(monkeypatch, "zscore", lambda real, x: np.nextafter(real(x), 9))
        with pytest.raises(AssertionError, match=r"ans\(1\).*1 ulp apart"):
            assert_parity("zscore", [2, 4, 9], octave=octave)
        assert_parity("zscore", [2, 4, 9], rtol=1e-15, octave=octave)

    def test_other_folds_of_the_same_sizes_fail(self, octave, monkeypatch):
        real = oc.cvpartition.test
        monkeypatch.setattr(oc.cvpartition, "test", lambda c, i: np.roll(real(c, i), 1))
        with pytest.raises(AssertionError, match="TestRows"):
            assert_parity("cvpartition", 10, KFold=2, seed=1, octave=octave)

    def test_refusals_and_known_differences(self, octave):
        with pytest.raises(oc.OctaveError, match="too few input"):
            assert_parity("fcnntrain", 1, octave=octave)
        with pytest.raises(AssertionError, match="known difference: Logical input"):
            assert_parity("zscore", np.array([True, False]), octave=octave)
        with pytest.raises(AssertionError, match="gets a list as a row"):
            assert_parity("fitcnet", np.eye(4), list("aabb"), IterationLimit=1, octave=octave)
        with pytest.raises(ValueError, match="nearest valid one is 'zscore'"):
            assert_parity("zcore", 1, octave=octave)


PLUGIN_TESTS = """
import sys
def test_nothing_is_loaded(): assert not {"numpy", "octcompat", "oct2py"} & set(sys.modules)
def test_live(octave): pass
"""


@pytest.mark.parametrize(("required", "outcome"), [("", "1 skipped"), ("1", "1 error")])
def test_the_plugin_is_free_and_skips_unless_octave_is_required(tmp_path, required, outcome):
    (tmp_path / "test_user.py").write_text(PLUGIN_TESTS)
    settings = {
        "OCTAVE_EXECUTABLE": "nowhere",
        "OCTCOMPAT_REQUIRE_OCTAVE": required,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-q", "-p", "pytest_octcompat"]
    run = subprocess.run(
        command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
    )
    assert f"1 passed, {outcome}" in run.stdout
