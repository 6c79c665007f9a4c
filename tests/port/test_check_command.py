"""`octcompat parity lab.m lab.py`."""

import json
from pathlib import Path

import pytest

from octcompat.cli import main

ROOT = Path(__file__).parents[2]
SCRIPT = """X = [1 2; 2 5; 4 9];
s = std (X);
Z = (X - mean (X)) ./ s;
printf ("%.4f\\n", Z(3, 1) * 1.2);
"""
PORT = """import numpy as np

X = np.array([[1, 2], [2, 5], [4, 9]])
s = None
s = X.std(axis=0)
Z = (X - X.mean(axis=0)) / s
print(f"{Z[2, 0] * 1.2:.4f}")
"""


@pytest.fixture
def parity(tmp_path, monkeypatch, capsys):
    def run(script, port, *options):
        monkeypatch.chdir(tmp_path)
        Path("lab.m").write_bytes(script.encode("latin-1"))
        Path("lab.py").write_text(port)
        return main(["parity", "lab.m", "lab.py", *options]), "".join(capsys.readouterr())

    return run


def test_a_mistake_is_reported_as_the_docs_show(octave, parity):
    status, said = parity(SCRIPT, PORT)
    assert status == 1
    assert f"lab.m lab.py\n{said}```" in (ROOT / "docs" / "parity.md").read_text("utf-8")


def test_rounding_passes_unless_strict(octave, parity):
    script = "for i = 1:3, x = 0.1 * i; end; other = 1;"
    port = "for i in range(3):\n    x = (i + 1) / 10\nother = 2"
    assert parity(script, port, "--ignore", "other")[0] == 0
    status, said = parity(script, port, "--strict", "--json", "--ignore", "other")
    report = json.loads(said)
    assert (status, report["exit_code"], report["verdict"]) == (1, 1, "rounding")
    assert (report["rounded"], report["line"], report["counters"]) == (["x"], 2, ["i"])


def test_a_matlab_script_gets_the_statistics_package(octave, parity):
    port = "import octcompat as oc\ny = oc.grp2idx(['b', 'a'])"
    assert parity("y = grp2idx ({'b', 'a'});", port, "--strict")[0] == 0


@pytest.mark.parametrize(
    ("script", "port", "options", "said"),
    [
        ("x = 1;", "x = 1\n1 / 0", [], "Python stopped: lab.py, line 2: ZeroDivisionError"),
        ("x = 1;", "y = 1", [], "no variable is in both"),
        ("x = 1;", "x = (", [], "lab.py is not valid Python"),
        ("x = 'é';", "", [], "--encoding"),
        ("x = 1;", "", ["--encoding", "none"], "--encoding"),
        ("x = 1;", "", ["--record", "kept"], "--record"),
    ],
)
def test_what_cannot_be_checked_exits_2(octave, parity, script, port, options, said):
    status, text = parity(script, port, *options)
    assert (status, said in text) == (2, True)
