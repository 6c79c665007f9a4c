"""Running scripts in Python and in Octave: what comes back, and what they cannot touch."""

import numpy as np
import pytest

from octcompat import core
from octcompat.parity import OctaveUnavailable
from octcompat.port.check import Failure, compare, run_octave, run_python, scratch

pytestmark = pytest.mark.slow


@pytest.fixture
def lab(tmp_path):
    """course/lab/lab.m, with data and a library beside its folder. None of it may change."""
    files = {
        "lab/lab.m": "",
        "lab/old.txt": "mine",
        "data/x.txt": "1 2 3\n",
        "lib/twice.m": "function y = twice (x)\n  y = 2 * x;\nend\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    yield tmp_path / "lab" / "lab.m"
    found = {path.relative_to(tmp_path).as_posix(): path for path in tmp_path.rglob("*")}
    assert {name for name in found if not name.endswith(".m")} == {
        *("lab", "data", "lib", "lab/old.txt", "data/x.txt")
    }
    assert [found[name].read_text() for name in ("lab/old.txt", "data/x.txt")] == [
        "mine",
        "1 2 3\n",
    ]


@pytest.fixture
def in_python(lab):
    def run(text, timeout=60, modules=(), **options):
        return run_python(lab, {"lab.py": text, **dict(modules)}, timeout=timeout, **options)

    return run


@pytest.fixture
def in_octave(lab, octave):
    def run(source, timeout=60, **options):
        lab.write_bytes(source if isinstance(source, bytes) else source.encode())
        return run_octave(lab, timeout=timeout, **options)

    return run


def test_both_languages_get_the_same_seed_clock_paths_and_files(in_octave, in_python):
    expected = in_octave(r"""
        clear all; close all; clc; more off; pkg load no_such_package
        addpath ("../lib");
        x = twice (load ("../data/x.txt"));
        rng shuffle; draws = [rand(1, 2), randn(1, 2)];
        tic; started = tic; pause (100); pause; waited = toc (started); toc
        then = clock (); used = cputime (); gap = clock () - then;
        answer = input ("Name? ", "s");
        here = fileparts (mfilename ("fullpath")); disp (here);
        save old.txt x; mkdir out; csvwrite ("out/x.csv", x); copyfile ("out/x.csv", "y.csv");
        back = csvread ("y.csv"); delete ("y.csv"); csvwrite (tempname (), x);
        s.f = @sin; s.names = {"a", "b"}; s.c = {1, [2; 3]};
        m = containers.Map ([2, 1], {"two", "one"});
        cd ..; exit
        never = 1;""")
    actual = in_python("""
import os, pathlib, sys, tempfile, time
import numpy as np
import octcompat as oc
from octcompat import core
x = 2 * np.loadtxt("../data/x.txt")
oc.rng('shuffle'); core.rng('shuffle'); draws = [*core.rand(1, 2), *core.randn(1, 2)]
core.tic(); started = time.perf_counter(); time.sleep(100); waited = time.time() - started
core.toc(nargout=0)
then = core.clock(); used = core.cputime(); gap = core.clock() - then
answer = input("Name? ")
here = pathlib.Path(__file__).parent; print(here)
np.savetxt("old.txt", x); os.mkdir("out"); os.rename("old.txt", "out/y"); back = np.loadtxt("out/y")
tempfile.TemporaryFile().close(); os.makedirs("../data", exist_ok=True)
s = {"f": np.sin, "names": ["a", "b"], "c": [1, np.array([2, 3])]}
m = {2: "two", 1: "one"}
_hidden = 1
if __name__ == "__main__":
    sys.exit()
never = 1
""")
    found = compare(expected, actual)
    assert (found.verdict, found.cause, found.compared) == ("identical", "", 11)
    assert list(actual.variables)[:3] == ["x", "draws", "started"]
    assert not {"never", "_hidden", "np"} & {*expected.variables, *actual.variables}
    assert expected.variables["x"].tolist() == [2, 4, 6]


def test_figures_go_through_and_make_no_verdict(in_octave, in_python):
    expected = in_octave("""
        assert (! isempty (available_graphics_toolkits ()));
        f = figure
        x = 1:3; hold on; h = plot (x, x, "Color", [1 0 0], "LineWidth", 2); set (h, "Marker", "o");
        lines = zeros (1, 3); lines(2) = plot (x); both = plot (x, x, x, x); legend (both(2), "b");
        ax = gca; ax.FontSize = 12; ax.XAxis.Color = "r"; place = ax.Position; wide = ax.XLim(2);
        [~, c] = contour (magic (3)); c.LineWidth = 2; linkaxes ([ax, ax]);
        box = get (gca, "Position"); limits = 2 * xlim + 1; top = ylim ()(2); axis tight
        mixed = [xlim, 7];
        colormap (gray); delete (h); hist (x); counts = hist (x, 2); print -dpng /nowhere/figure.png
        printf ("handle %d\\n", h); disp done""")
    assert expected.failure is None
    assert set(expected.variables) - {"ans"} == {"x", "counts", "mixed"}
    source = """
import sys
import matplotlib.pyplot as plt
f, (ax, b, c) = plt.subplots(1, 3)
x = [1, 2, 3]
(h,) = ax.plot(x); limits = plt.xlim(); plt.pause(100); plt.show()
counts = [2, 1]; mixed = [0.9, 3.1, 7]
loaded = "matplotlib.colors" in sys.modules
print("handle", h); print("done")
"""
    for draws in (False, True):
        actual = in_python(source, draws=draws)
        assert compare(expected, actual).verdict == "identical"
        assert actual.variables["loaded"] == draws


def test_a_library_still_gets_the_real_pyplot(in_python):
    source = "import octcompat as oc\nimport matplotlib.pyplot as plt\n"
    source += "oc.gscatter([1, 2], [3, 4], [1, 2]); plt.show()\nfrom matplotlib import cm"
    assert in_python(source, draws=False).failure is None


def test_matlabs_local_functions_keep_their_lines(in_octave, lab):
    lab.with_name("title.m").write_text("function title (x)\n  disp (x);\nend\n")
    source = """\ufeffclear all
title ("mine"); y = outer (2);
%{
function y = title (x)
%}
cd ..; z = outer (-1);

function y = outer (x)
  y = inner (x) + 1;
end
function y = inner (x)
  assert (x > 0, "not positive");
  y = 10 * x;
end
"""
    run = in_octave(source.replace("\n", "\r\n"))
    assert (run.printed, run.variables) == ("mine\n", {"y": 21})
    assert run.failure == Failure("not positive", "lab.m", 12)


def test_a_function_file_is_called_by_other_text(in_octave):
    source = "function y = lab (x)\n  y = ['é', x];\nend\n".encode("latin-1")
    assert in_octave(source, text="y = lab ('e');", encoding="latin-1").variables == {"y": "ée"}
    assert in_octave("% A lab\nfunction lab\n  disp (1);").printed == "1\n"


@pytest.mark.parametrize(
    ("source", "message", "line"),
    [("x = 1;\ny = (2;", "error", 2), ("x = 1;\n\nexit (3)", "status 3", 3)],
)
def test_octaves_failures_have_a_place(in_octave, source, message, line):
    failure = in_octave(source).failure
    assert (message in failure.message, failure.file, failure.line) == (True, "lab.m", line)


def test_pythons_failure_is_in_the_innermost_source(in_python):
    module = "import numpy as np\ndef f():\n    return np.zeros(2).reshape(3)"
    run = in_python(
        "from tools import f\n_seen = {1}\nx = 2\nf()", modules={"tools.py": module}, keep="_seen"
    )
    assert (run.failure.file, run.failure.line, run.kept) == ("tools.py", 3, {1})
    assert run.variables == {"x": 2}
    assert in_python("x = 1\ny = (").failure.line == 2


def test_a_run_out_of_time_is_ended(in_python, in_octave):
    run = in_python("seen = [1]\nprint('a')\nwhile True: pass", timeout=0.2, keep="seen")
    assert (run.kept, run.printed) == ([1], "a\n")
    assert run.failure == Failure("it did not finish in 0.2 s", "lab.py", 3)
    assert "did not finish" in in_octave("while true, end", timeout=0.2).failure.message


def test_a_programs_own_objects_come_back_as_data(in_python):
    source = """import numpy as np
class Net: pass
net = Net(); net.a = net.b = net; net.losses = [np.float32(1), np.float64(2)]"""
    net = in_python(source).variables["net"]
    assert (net.a, net.b, core.sum(net.losses)) == (..., ..., 3)


def test_endless_printing_is_ended(in_python, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_PRINTED", 2**20)
    assert "more than 1 MiB" in in_python("while True: print('x' * 999)").failure.message


def test_matlabs_stream_can_be_chosen(in_python):
    run = in_python("import octcompat as oc\noc.rng(0)\nx = oc.rand()", matlab=True)
    assert run.variables["x"] == pytest.approx(0.8147, abs=5e-5)


def test_python_changes_nothing_outside(in_python, lab):
    deeds = [
        "open('../data/x.txt', 'a')",
        "os.remove('../data/x.txt')",
        "os.rename('old.txt', '../data/new.txt')",
        "shutil.rmtree('../data')",
        f"np.save({str(lab.with_name('new.npy'))!r}, 1)",
        "os.system('echo')",
        "subprocess.run(['echo'])",
    ]
    source = "import os, shutil, subprocess, numpy as np\nstopped = 0\n"
    source += "".join(f"try: {deed}\nexcept BaseException: stopped += 1\n" for deed in deeds)
    run = in_python(source + "try: os.mkdir('../data/new')\nexcept Exception: pass")
    assert run.variables["stopped"] == len(deeds)
    assert str(lab.parents[1] / "data" / "x.txt") in run.escaped
    assert run.failure.line == 3 + 2 * len(deeds)


@pytest.mark.parametrize(
    "deed",
    [
        "save -ascii ../data/x.txt x",
        "cd ../data; csvwrite ('new.csv', x)",
        "delete ('../data/*.txt')",
        "movefile ('old.txt', '../data')",
        "mkdir ('../data', 'new')",
        "try, system ('echo'); end",
    ],
)
def test_octave_changes_nothing_outside(in_octave, deed):
    run = in_octave(f"x = 1;\n{deed}")
    assert run.escaped.startswith("it tried to")
    assert run.failure.line == 2


def test_past_the_limits_files_are_linked_and_only_read(in_python, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_BYTES", 0)
    run = in_python("text = open('old.txt').read()\nopen('old.txt', 'w')")
    assert run.variables["text"] == "mine"
    assert "old.txt" in run.escaped


def test_a_source_never_overwrites_a_linked_file(lab, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_COPIED", 0)
    assert run_python(lab, {"old.txt": "x = 1"}, timeout=60).variables == {"x": 1}


def test_models_partitions_and_tables_are_compared_by_contents(in_octave, in_python):
    expected = in_octave(
        """load fisheriris; c = cvpartition (150, "KFold", 3);
        T = table (meas(:, 1), categorical (species), "VariableNames", {"a", "kind"});
        Mdl = fitcnet (meas, species, "IterationLimit", 3); gscatter (1:2, 1:2, 1:2);""",
        statistics=True,
    )
    actual = in_python("""
import octcompat as oc, pandas as pd
iris = oc.load("fisheriris"); c = oc.cvpartition(150, "KFold", 3)
T = pd.DataFrame({"a": iris.meas[:, 0], "kind": pd.Categorical(iris.species)})
Mdl = oc.fitcnet(iris.meas, iris.species, IterationLimit=3)
""")
    found = compare(expected, actual)
    assert (found.variables, found.compared, found.verdict != "different") == ((), 3, True)
    actual.variables["Mdl"].LayerWeights[0] *= 2
    actual.variables["T"].kind[0] = "other"
    actual.variables["c"].TestRows.reverse()
    assert compare(expected, actual).variables == ("c", "T", "Mdl")
    assert np.size(expected.variables["T"].a) == 150


def test_no_octave_is_an_error(lab, monkeypatch):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "no-such-octave")
    with pytest.raises(OctaveUnavailable):
        run_octave(lab, timeout=1)


@pytest.mark.slow
def test_gammas_are_seeded_alike_before_and_after_rng(in_octave, in_python):
    theirs = in_octave("a = randg (2); rng (1); b = randg (0.5); c = rande ();")
    ours = in_python(
        "from octcompat import core\n"
        "a = core.randg(2); core.rng(1); b = core.randg(0.5); c = core.rande()"
    )
    for name in "abc":
        assert ours.variables[name] == theirs.variables[name]
