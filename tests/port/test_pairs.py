"""Each script in pairs/ ports to the Python beside it, which Octave agrees with.

`octcompat port tests/port/pairs --force` writes them again.
"""

import subprocess
from pathlib import Path

import pytest

from octcompat.port import port_folder, port_script
from octcompat.port.formatter import require_formatter

PAIRS = Path(__file__).with_name("pairs")
SCRIPTS = sorted(PAIRS.glob("*.m"))


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    return {one.script: one for one in port_folder(PAIRS, tmp_path_factory.mktemp("pairs"))}


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_the_text_of_a_port(script, reports):
    assert reports[script].output.read_text("utf-8") == script.with_suffix(".py").read_text("utf-8")
    assert (reports[script].exit_code, reports[script].notes) == (0, [])


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_octave_agrees(script, reports, octave):
    assert reports[script].verdict in ("identical", "rounding"), str(reports[script])


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_every_comment_is_kept(script):
    lines = script.read_text("utf-8").splitlines()
    comments = [line.partition("% ")[2] for line in lines if "printf" not in line]
    assert all(comment in script.with_suffix(".py").read_text("utf-8") for comment in comments)


def test_ports_pass_ruff_with_its_defaults():
    for command in (["check"], ["format", "--check"]):
        done = subprocess.run([require_formatter(), *command, "--no-cache"], cwd=PAIRS, check=False)
        assert done.returncode == 0


def test_exact_keeps_every_bit_through_2000_epochs(octave, tmp_path):
    report = port_script(PAIRS / "network.m", tmp_path, exact=True)
    assert report.verdict == "identical", str(report)
