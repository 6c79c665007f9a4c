"""`octcompat port`: its files, its report, its exit status, and what it must leave alone."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import octcompat as oc
from octcompat.cli import main
from octcompat.port import port_script, sources
from tests.interpreter import ROOT

pytestmark = pytest.mark.slow

DOUBLE = "function y = twice (x)\n  y = 2 * x';\nend\n"


@pytest.fixture
def port(tmp_path, monkeypatch, capsys):
    """Writes some files, and runs the command on the first. Octave is out of reach unless asked."""

    def run(files, *options, octave=False):
        monkeypatch.chdir(tmp_path)
        if not octave:
            monkeypatch.setenv("OCTAVE_EXECUTABLE", "no-such-octave")
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        status = main(["port", *(options if "." in options[:1] else [*list(files)[:1], *options])])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def output_of(file):
    path = f"import sys; sys.path[:0] = [{str(ROOT)!r}, '']; "
    command = [sys.executable, "-B", "-c", f"{path}exec(open({file!r}, encoding='utf-8').read())"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def test_a_port_needs_neither_octave_nor_the_m_files(port):
    script = "addpath ('lib');\nprintf ('%d\\n', sum (twice ([1 2 3])));\n"
    status, said = port({"lab.m": script, "lib/twice.m": DOUBLE})
    assert status == 0
    assert "Porting runs lab.m" in said
    assert "not checked against Octave: No Octave was found" in said
    Path("lab.m").unlink()
    Path("lib/twice.m").unlink()
    assert output_of("lab.py") == "12\n"


def test_the_folder_gains_only_the_output(port):
    script = "x = 1;\nsave new.txt x\ndelete ('old.txt');\n"
    assert port({"lab.m": script, "old.txt": "mine"})[0] == 0
    assert sorted(path.name for path in Path().iterdir()) == ["lab.m", "lab.py", "old.txt"]


def test_an_existing_file_is_kept_unless_forced(port):
    status, said = port({"lab.m": "x = 1;\n", "lab.py": "mine"})
    assert (status, Path("lab.py").read_text()) == (2, "mine")
    assert "--force" in said
    assert port({"lab.m": "x = 1;\n"}, "--force")[0] == 0
    assert Path("lab.py").read_text() == "x = 1\n"
    assert port({"lab.m": "x = 1;\n"}, "-o", "lab.m", "--force")[0] == 2
    assert Path("lab.m").read_text() == "x = 1;\n"


def test_all_that_is_unsupported_is_listed_and_raises(port):
    script = "disp (1);\ntry\n  m = fitcsvm (1, 2);\nend\nz = frobnicate (3);\n"
    status, said = port({"lab.m": script}, "--json")
    gaps = json.loads(said)["gaps"]
    assert (status, [gap["line"] for gap in gaps]) == (2, [3, 5])
    assert "sklearn.svm.SVC" in gaps[0]["reason"]
    assert "# z = frobnicate (3);" in Path("lab.py").read_text()
    assert "NotImplementedError: lab.m, line 3: fitcsvm" in output_of("lab.py")


@pytest.mark.parametrize("deed", ["system ('touch {}');", "x = 1; save ('{}', 'x');"])
def test_a_script_that_reaches_outside_is_not_run(port, tmp_path, deed):
    outside = tmp_path / "outside.txt"
    _, said = port({"course/lab.m": f"y = [1 2] * [3; 4];\n{deed.format(outside.as_posix())}\n"})
    assert "it was not run" in said
    assert not outside.exists()
    assert "core.mtimes" in Path("course/lab.py").read_text()


def test_a_script_that_fails_is_written_and_reported(port):
    status, said = port({"lab.m": "x = [1 2 3];\ny = x(5);\n"})
    assert status == 2
    assert "stopped: lab.m:2: index (5): out of bound" in said
    assert "out of bound" in output_of("lab.py")


def test_an_endless_script_is_stopped(port):
    status, said = port({"lab.m": "while true\n  x = 1;\nend\n"}, "--timeout", "1")
    assert status == 2
    assert "did not finish in 1 s" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1;\ny = (2 + ;\n", "lab.m:2:10: syntax error"),
        (b"% caf\xe9\nx = 1;\n", "--encoding"),
        ("x = 1;\n".encode("utf-16"), "--encoding"),
        (f"x = {'(' * 200}1{')' * 200};", "nested more than 90 deep"),
        ("classdef lab\nend\n", "Python class"),
    ],
    ids=["syntax", "latin-1", "utf-16", "nesting", "classdef"],
)
def test_a_file_that_cannot_be_read_writes_nothing(port, text, message):
    status, said = port({"lab.m": text})
    assert status == 2
    assert message in said
    assert not Path("lab.py").exists()


def test_a_huge_file_is_refused_unread(port, monkeypatch):
    monkeypatch.setattr(sources, "LARGEST", 10)
    assert "the most that is read" in port({"lab.m": "x = 1 + 2 + 3;\n"})[1]


def test_line_ends_and_encodings_change_nothing(port):
    text = "% caf\u00e9\nx = [1 2 ...\n  3];  % \u00e9\ndisp ('\u00e9');\n"
    port({"lab.m": text})
    clean = Path("lab.py").read_bytes()
    for data, encoding in [
        (text.replace("\n", "\r\n").encode("utf-8-sig"), "utf-8"),
        (text.encode("cp1252"), "cp1252"),
    ]:
        assert port({"lab.m": data}, "--force", "--encoding", encoding)[0] == 0
        assert Path("lab.py").read_bytes() == clean


def test_a_script_named_like_a_module_does_not_hide_it(port):
    assert port({"fractions.m": "x = round (2.5)\n"})[0] == 0
    assert [path.name for path in Path().glob("*.py")] == ["fractions_.py"]


def test_a_function_file_is_general_until_it_is_called(port, octave):
    status, said = port({"twice.m": DOUBLE})
    assert status == 0
    assert "--call" in said
    assert "core.ctranspose" in Path("twice.py").read_text()
    assert port({"twice.m": DOUBLE}, "--force", "--call", "twice ([1 2; 3 4])")[0] == 0
    assert "y = 2 * x.T" in Path("twice.py").read_text()
    assert 'if __name__ == "__main__":' in Path("twice.py").read_text()


def test_a_course_shares_one_module(port, octave):
    files = {
        "week1/a.m": "printf ('%d\\n', twice ([1 2]));\n",
        "week1/b.m": "x = twice ([1 2; 3 4]);\n",
        "week1/twice.m": DOUBLE,
        "week1/spare.m": DOUBLE.replace("twice", "spare"),
        "week2/broken.m": "x = (;\n",
        "week2/c.m": "addpath ('../week1');\ny = twice (3);\n",
    }
    status, said = port(files, ".", octave=True)
    assert status == 2
    for row in ("a.m identical", "b.m identical", "c.m identical", "broken.m stopped"):
        assert row in said
    assert "from functions import twice" in Path("week1/a.py").read_text()
    assert "def spare(x):" in Path("week1/functions.py").read_text()
    assert len(list(Path().rglob("*.py"))) == 5


def test_a_port_that_parts_from_octave_has_status_1(port, octave):
    script = "a = 1;\n[x, f] = fminsearch (@(v) (v - 2) ^ 4, 0);\n"
    status, said = port({"lab.m": script}, octave=True)
    assert status == 1
    assert "different: " in said
    assert "lab.m:2" in said
    assert "fminsearch is SciPy's" in said


def test_rounding_that_grows_brings_exact_operations(port, octave):
    script = """rng (1); x = rand (200, 1); side = mean (x);
    for k = 1:100, x = 3.9 * x .* (1 - x) + 0.02 * mean (exp (-x)); end"""
    status, said = port({"lab.m": script}, octave=True)
    assert status == 0
    assert "exact operations are used where that matters" in said
    assert "side = np.mean(x)" in Path("lab.py").read_text()
    assert "core.mean(" in Path("lab.py").read_text()


def test_a_kind_that_changes_after_the_first_visits_is_caught(port):
    script = "m = 0;\nfor k = 1:1000\n  m = m + max ([k, (k - 1000) / (k - 1000)]);\nend\n"
    assert port({"lab.m": f"{script}printf ('%d\\n', m);\n"})[0] == 0
    assert output_of("lab.py") == f"{sum(range(1001))}\n"


def test_eval_is_translated_only_if_its_text_stays_the_same(port):
    script = "x = 0;\nfor k = 1:2\n  text = sprintf ('x = x + %d;', {});\n  eval (text);\nend\n"
    assert port({"lab.m": script.format(5)})[0] == 0
    assert "x = x + 5" in Path("lab.py").read_text()
    status, said = port({"lab.m": script.format("k")}, "--force")
    assert status == 2
    assert "lab.m:4: eval of a text that changes" in said


def test_plus_joins_matlabs_strings(port):
    status, said = port({"lab.m": 'x = 0.5; s = "a";\ndisp ("Loss: " + x + ", " + s);\n'})
    assert (status, output_of("lab.py")) == (0, "Loss: 0.5, a\n")
    assert "as in MATLAB" in said


def test_a_loop_that_ran_once_may_be_edited_to_run_again(port):
    script = """n = 1; done = 0;
    while done < n
      k = 0;
      while k < 2, k = k + 1; y(k) = done; c{k} = done; end
      done = done + 1;
    end
    printf ('%d %d\\n', numel (y), numel (c));"""
    assert port({"lab.m": script})[0] == 0
    Path("lab.py").write_text(Path("lab.py").read_text().replace("n = 1", "n = 3"))
    assert output_of("lab.py") == "2 2\n"


def test_ranges_and_diagonal_matrices_are_shown_as_octave_shows_them(port, octave):
    script = "t = 0:0.125:2\nu = 2 * t\ndisp (t)\nD = 2.5 * eye (2)\ndisp (D)\nF = D + 1\n"
    assert "identical" in port({"lab.m": script}, octave=True)[1]


def test_matlabs_streams(port):
    assert port({"lab.m": "rng (0);\nprintf ('%.4f\\n', randn);\n"}, "--matlab")[0] == 0
    assert output_of("lab.py") == "0.5377\n"  # MATLAB's first normal, as its documentation prints


def test_sections_become_cells(port):
    assert port({"lab.m": "%% One\n% Why.\nx = 1;\n%% Two\ny = 2;\n"}, "--notebook")[0] == 0
    cells = json.loads(Path("lab.ipynb").read_text())["cells"]
    assert [cell["cell_type"] for cell in cells] == ["markdown", "code"] * 2
    assert "Why." in "".join(cells[0]["source"])


def test_from_python(tmp_path):
    with pytest.raises(oc.OctaveError, match="There is no"):
        port_script(tmp_path / "absent.m")
    (tmp_path / "lab.m").write_text("x = 1;\nif x > 1\n  y = 2;\n  z = 3;\nend\n")
    report = oc.port.port_script(tmp_path / "lab.m", tmp_path / "out" / "other.py")
    assert (report.exit_code, report.unreached) == (0, {"lab.m": [(3, 4)]})
    assert report.output.is_file()
