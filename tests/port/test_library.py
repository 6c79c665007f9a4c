# ruff: noqa: E501
"""Scripts with tables, models and partitions: our lessons, upstream's demos, and each plain rule."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

from octcompat.port import port_script

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples"
DEMOS = {"fitcnet": 5, "fitrnet": 5, "CompactClassificationNeuralNetwork": 1}

# After `%>` stands what the line must become.
RULES = r"""
load fisheriris                                  %> oc.load("fisheriris")
SL = meas(:, 1); PW = meas(:, 4);
T = table (SL, PW, species);                     %> pd.DataFrame({"SL": SL, "PW": PW, "species": species})
T.Kind = categorical (species);                  %> T.assign(Kind=pd.Categorical(species))
A = array2table (meas, 'VariableNames', {'a', 'b', 'c', 'd'});  %> pd.DataFrame(meas, columns=[
rng (1);
c = cvpartition (height (T), 'HoldOut', 0.2);    %> oc.cvpartition(len(T), HoldOut=0.2)
Seen = T(c.training, {'SL', 'PW', 'Kind'});      %> T[c.training()][["SL", "PW", "Kind"]]
Few = T(1:3, [2, 1])                             %> T.iloc[:3, [1, 0]]
Last = T(end, :)                                 %> T.iloc[[-1]]
X = A{:, {'a', 'd'}};                            %> A[["a", "d"]].to_numpy(float)
w = T.PW;                                        %> T["PW"].to_numpy().copy()
w(1) = 0;
Mdl = fitcnet (Seen, 'Kind', 'LayerSizes', [3 1], 'IterationLimit', 9);  %> LayerSizes=[3, 1]
[label, score] = Mdl.predict (T);                %> label, score = Mdl.predict(T, nargout=2)
right = label == T.Kind;                         %> label == T["Kind"].array
first = label(1:2)'
W2 = Mdl.LayerWeights{2}                         %> Mdl.LayerWeights[1]
b = Mdl.LayerBiases{1} + Mdl.LayerSizes          %> Mdl.LayerSizes
final = Mdl.TrainingHistory.TrainingLoss(end)    %> Mdl.TrainingHistory["TrainingLoss"].to_numpy()[-1]
Other = Mdl; Other.ScoreTransform = 'logit';
disp (Mdl.ScoreTransform)
names = T.Properties.VariableNames               %> T.columns.tolist()
CV = crossval (fitcnet (X, species, 'IterationLimit', 3), 'KFold', 2);
L = CV.kfoldLoss                                 %> CV.kfoldLoss()
same = strcmp (kfoldPredict (CV), species);      %> oc.kfoldPredict(CV) == species
one = predict (CV.Trained{1}, X(1, :))           %> oc.predict(CV.Trained[0], X[0])
Gaps = table ({'a'; ''; 'b'}, 'VariableNames', {'g'});
g = categorical (Gaps.g)                         %> core.categorical(Gaps["g"].to_numpy(na_value="")
s.loss = [3, 2, 1]; s.test = 5;
disp (s.loss(end) + s.test)                      %> s.loss[-1] + s.test
confusionchart (species, species, 'Title', 'All')  %> oc.confusionchart(species, species, Title="All")
head (table (w, 2 * w), 2)                       %> inputnames=["w"]
"""
# What Learner writes, with a MATLAB option and MATLAB's meaning of `test(fold)`.
EXPORT = """
load fisheriris
T = array2table (meas);
cvp = cvpartition (species, 'KFold', 3);
guesses = species;
for fold = 1:3
  net = fitcnet (T(cvp.training(fold), :), species(cvp.training(fold), :), 'Lambda', 0.01);
  netFcn = @(x) predict (net, x);
  model.predictFcn = @(x) netFcn (x(:, 1:4));
  [guesses(cvp.test(fold), :), scores(cvp.test(fold), :)] = model.predictFcn (T(cvp.test(fold), :));
end
lastFcn = @(x) predict (net, x);
exported.predictFcn = @(x) lastFcn (array2table (x, 'VariableNames', net.PredictorNames));
label = exported.predictFcn (meas);
assert (exist ('fitcnet', 'file') && ! isempty (which ('fitcnet')));
guesses{1} = 'a longer name than any';
accuracy = mean (strcmp (guesses, species));
"""


def ported(folder, text):
    (folder / "lab.m").write_text(text, "utf-8")
    report = port_script(folder / "lab.m")
    assert (report.failure, report.gaps, report.notes) == (None, [], [])
    return report, (folder / "lab.py").read_text("utf-8")


def test_each_rule(octave, tmp_path):
    report, text = ported(tmp_path, re.sub(r" *%>.*", "", RULES))
    assert report.verdict == "identical", report.detail
    squeezed = re.sub(r"\s", "", text)
    expected = re.findall(r"%> (.*)", RULES)
    assert [one for one in expected if one.replace(" ", "") not in squeezed] == []


def test_an_export_runs_where_octave_cannot(octave, tmp_path):
    report, _ = ported(tmp_path, EXPORT)
    assert "Octave cannot run the original" in report.detail
    found = runpy.run_path(str(tmp_path / "lab.py"))
    assert found["scores"].sum(1) == pytest.approx([1] * 150)
    assert found["guesses"].flat[0] == "a longer name than any"
    assert found["accuracy"] > 0.9
    label, scores = found["exported"].predictFcn(found["meas"][:2], nargout=2)
    assert (label.shape, scores.shape) == ((2, 1), (2, 3))


def test_a_loaded_variable_that_is_only_saved(octave, tmp_path):
    report, _ = ported(tmp_path, "load fisheriris\nsave kept.mat meas\ns = load ('kept.mat');\n")
    assert report.verdict == "identical", report.detail


@pytest.mark.parametrize("lesson", sorted(EXAMPLES.glob("lesson*.m")), ids=lambda path: path.stem)
def test_a_lesson(octave, tmp_path, lesson):
    shutil.copytree(EXAMPLES / "data", tmp_path / "data")
    report, _ = ported(tmp_path, lesson.read_text("utf-8"))
    assert report.verdict == "identical", report.detail


@pytest.mark.parametrize(("name", "k"), [(name, k) for name in DEMOS for k in range(DEMOS[name])])
def test_a_demo_of_the_statistics_package(octave, tmp_path, name, k):
    source = octave.run("text = fileread (which (name));", {"name": name}, "text")
    demo = re.findall(r"^%!demo\n((?:%!(?: .*)?\n)+)", source, re.MULTILINE)[k]
    report, _ = ported(tmp_path, re.sub(r"^%! ?", "", demo, flags=re.MULTILINE))
    assert report.verdict == "identical", report.detail
