import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from octcompat.cli import main
from octcompat.parity import libm
from tests.parity.faults import plant
from tests.parity.test_scripts import COURSE_RECORDING


def test_the_module_runs_as_a_command():
    run = subprocess.run([sys.executable, "-m", "octcompat"], capture_output=True, text=True)
    assert run.returncode == 0
    assert "{demo,port,parity,doctor}" in run.stdout


def test_octave_prints_the_loss_that_the_demo_promises(octave, capsys):
    assert main(["demo"]) == 0
    ours, _, code = capsys.readouterr().out.partition("prints the same loss for:")
    octave.run(code)
    assert f"epochs: {capsys.readouterr().out}" in ours


def test_a_script_is_recorded_and_then_replayed_without_octave(
    octave, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's here.m").write_text("randperm (5);\nzscore ([0.1; 0.1; 0.1]);")
    assert main(["parity", "it's here.m", "--record", "kept"]) == 0
    table = capsys.readouterr().out
    assert re.search(r"1  randperm\(5\) +identical +[\d.]+ ms +[\d.]+ ms", table)
    assert table.endswith(
        "1 identical, 0 rounding, 1 known difference, 0 different, 0 not supported\n"
    )
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "nowhere")
    assert (main(["parity", "kept"]), main(["parity", "kept", "--strict"])) == (0, 1)


def test_json_holds_the_difference_and_the_exit_code(monkeypatch, capsys):
    plant(monkeypatch, "zscore", lambda real, x: real(x) * float("nan"))
    assert main(["parity", str(COURSE_RECORDING), "--json"]) == 1
    report = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    (call,) = (call for call in report["calls"] if call["verdict"] == "different")
    assert (call["line"], call["function"], call["differences"][0]["path"]) == (
        7,
        "zscore",
        "ans(1,1)",
    )
    assert (report["counts"]["different"], report["exit_code"]) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["absent.m"], "absent.m: No such file"),
        (["."], "directory"),
        (["data.csv"], "neither an Octave script"),
        (["s.m"], "No Octave was found"),
        (["s.m", "--record", "s.m"], "is not a recording, so it is left alone"),
        (["kept", "--record", "absent/kept"], "there is no folder absent"),
    ],
)
def test_a_run_that_cannot_start_exits_2(tmp_path, monkeypatch, capsys, arguments, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "nowhere")
    shutil.copy(COURSE_RECORDING, "kept")
    (tmp_path / "s.m").write_text("rand")
    (tmp_path / "data.csv").write_text("1,2")
    assert main(["parity", *arguments]) == 2
    assert said in capsys.readouterr().err
    assert (tmp_path / "s.m").read_text() == "rand"


def test_doctor_reports_the_live_octave(octave, capsys):
    assert main(["doctor"]) == 0
    said = capsys.readouterr().out
    assert f"{octave.versions['Octave']} with statistics {octave.versions['statistics']}" in said
    assert re.search(r"^kernel cache +\S", said, re.MULTILINE)
    if not set(libm.differing(libm.probe_octave(octave), fused=libm.fuses(octave))) - {"erfc"}:
        assert re.search(r"^a small fit +same bits as this Octave$", said, re.MULTILINE)


@pytest.mark.parametrize(
    ("fused", "cause"), [(True, "Octave fuses"), (False, "the cause is unknown")]
)
def test_doctor_sees_a_fit_that_differs_under_one_c_library(
    octave, monkeypatch, capsys, fused, cause
):
    plant(monkeypatch, "fitcnet", lambda real, X, Y, **more: real(np.nextafter(X, 9), Y, **more))
    monkeypatch.setattr(libm, "probe_octave", lambda octave: libm.probe_python())
    monkeypatch.setattr(libm, "fuses", lambda octave: fused)
    assert main(["doctor"]) == 0
    assert f"DIFFERS from this Octave: {cause}" in capsys.readouterr().out


def test_doctor_without_octave_compares_with_a_recorded_fit(monkeypatch, capsys):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "nowhere")
    assert main(["doctor"]) == 0
    verdict = capsys.readouterr().out.splitlines()[-1]
    if set(libm.differing(libm.REFERENCE)) - {"erfc"}:
        assert "another C library" in verdict
    else:
        assert verdict.endswith(f"same bits as {libm.REFERENCE_NAME}")


def test_doctor_without_octave_names_a_function_that_differs(monkeypatch, capsys):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "nowhere")
    monkeypatch.setattr(libm, "REFERENCE", libm.probe_python() | {"log": "other"})
    assert main(["doctor"]) == 0
    said = capsys.readouterr().out
    assert "install-octave" in said
    assert re.findall(r"(\w+) +last bits differ", said) == ["log"]
