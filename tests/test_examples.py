"""Each lesson's Python half prints what its Octave half prints.

After changing a lesson, write Octave's output and the notebooks again::

    pytest tests/test_examples.py --record
    scripts/make-notebooks
"""

import json
import re
import runpy
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import octcompat as oc
from octcompat.cli import main
from octcompat.parity import libm
from tests.io.matlab import write
from tests.models.matlab_layout import session
from tests.plot.conftest import _no_windows  # noqa: F401 - a fixture for every test

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")

ROOT = Path(__file__).parents[1]
EXAMPLES, RECORDED = ROOT / "examples", ROOT / "examples" / "output"
LESSONS = sorted(script.stem for script in EXAMPLES.glob("lesson*.m"))
MODEL = Path("data", "iris_model.mat")

each_lesson = pytest.mark.parametrize("lesson", LESSONS)


def skip_unless_libraries_agree(probe):
    if unlike := set(libm.differing(probe)) - {"erfc"}:  # which only gelu needs
        pytest.skip(f"the two C libraries disagree on {', '.join(sorted(unlike))}")


def recorded_output(lesson):
    skip_unless_libraries_agree(json.loads((RECORDED / "libm.json").read_text()))
    return (RECORDED / f"{lesson}.txt").read_text()


def test_there_are_six_lessons_with_all_their_parts():
    assert len(LESSONS) == 6
    for folder, suffix in ((EXAMPLES, "py"), (EXAMPLES, "ipynb"), (RECORDED, "txt")):
        assert sorted(path.stem for path in folder.glob(f"lesson*.{suffix}")) == LESSONS


@each_lesson
def test_both_halves_print_the_same(lesson, octave, tmp_path, capsys, request):
    folder = Path(shutil.copytree(EXAMPLES, tmp_path / "my lessons"))
    (folder / MODEL).unlink()  # so that Python reads the one that this Octave writes
    octave.run("source (script)", {"script": str(folder / f"{lesson}.m")})
    theirs, probe = capsys.readouterr().out, libm.probe_octave(octave)
    assert len(theirs.splitlines()) > 5
    if request.config.getoption("--record"):
        (RECORDED / f"{lesson}.txt").write_text(theirs)
        (RECORDED / "libm.json").write_text(json.dumps(probe, indent=1) + "\n")
        if (folder / MODEL).exists():
            shutil.copyfile(folder / MODEL, EXAMPLES / MODEL)
    skip_unless_libraries_agree(probe)
    runpy.run_path(str(folder / f"{lesson}.py"))
    assert capsys.readouterr().out == theirs


@each_lesson
def test_the_script_prints_what_octave_printed(lesson, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{lesson}.py"))
    assert plt.get_fignums()
    for figure in map(plt.figure, plt.get_fignums()):
        assert figure.axes[0].has_data()
        figure.draw_without_rendering()
    assert capsys.readouterr().out == recorded_output(lesson)


@each_lesson
def test_the_notebook_is_up_to_date(lesson):
    notebook = runpy.run_path(str(ROOT / "scripts" / "make-notebooks"))["notebook"]
    stored = (EXAMPLES / f"{lesson}.ipynb").read_text("utf-8")
    assert stored == notebook(EXAMPLES / f"{lesson}.py"), "run scripts/make-notebooks"


@each_lesson
def test_the_notebook_prints_what_octave_printed(lesson, monkeypatch, capsys):
    monkeypatch.chdir(EXAMPLES)
    namespace = {}
    for cell in json.loads(Path(f"{lesson}.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    assert capsys.readouterr().out == recorded_output(lesson)


def test_every_method_of_the_dropout_comparison_learns(capsys):
    example = runpy.run_path(str(EXAMPLES / "dropout_comparison.py"))
    example["main"](2)
    accuracies = dict(re.findall(r"(?m)^\| (\w+) \| ([\d.]+) ±", capsys.readouterr().out))
    assert list(accuracies) == ["plain", "dropout", "DEV"]
    assert min(map(float, accuracies.values())) > 70  # guessing gets 10


def test_the_digits_are_the_public_ones():
    public = pytest.importorskip("sklearn.datasets").load_digits()
    saved = oc.load(EXAMPLES / "data" / "digits.mat")
    assert np.array_equal(saved.images.transpose(2, 0, 1), public.images)
    assert np.array_equal(saved.labels, public.target)
    assert "Alpaydin" in saved.credit


@pytest.mark.slow
def test_the_files_in_matlabs_layout_are_what_their_script_makes(tmp_path):
    skip_unless_libraries_agree(json.loads((RECORDED / "libm.json").read_text()))
    runpy.run_path(str(ROOT / "scripts" / "make-matlab-lesson"))["make"](tmp_path)

    def weights(folder):
        export = oc.load(folder / "iris_export.mat").trainedModel.ClassificationNeuralNetwork
        carried, cars = oc.loadmodel(folder / "iris_carried.mat"), oc.load(folder / "cars_net.mat")
        return [w.tolist() for w in (*export.LayerWeights, *carried.LayerWeights, *cars.net.IW)]

    assert weights(tmp_path) == weights(EXAMPLES / "data")


@pytest.mark.slow
def test_the_examples_of_the_page_on_matlab_run(tmp_path, monkeypatch):
    """They need the lesson's files, so they are fenced as `py`, which test_docs.py leaves out."""
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples").parent)
    model = oc.load("examples/data/iris_export.mat").trainedModel.ClassificationNeuralNetwork
    write("ClassificationLearnerSession.mat", {"SessionData": session(model)})
    text = (ROOT / "docs" / "matlab.md").read_text("utf-8")
    blocks, page = re.findall(r"(?s)```py\n(.*?)```", text), {}
    exec("\n".join(blocks), page)
    assert (len(page["labels"]), len(page["networks"]), page["mpg"].shape) == (150, 1, (1, 2))


@pytest.mark.parametrize("lesson", LESSONS[4:])
def test_the_halves_use_no_name_for_two_things(lesson, octave):
    skip_unless_libraries_agree(libm.probe_octave(octave))
    assert main(["parity", *(str(EXAMPLES / f"{lesson}.{end}") for end in ("m", "py"))]) == 0
