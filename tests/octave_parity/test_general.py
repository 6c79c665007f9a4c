# ruff: noqa: E501
"""Tables, categoricals, models and `octcompat.general`, in the shapes that Octave gives them.

Each line below reads the same in both languages. Compared are class, size, bits and display.
"""

import contextlib
import copy
import io
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from octcompat import core, general

IN_OCTAVE = r"""
function r = index (x, varargin), r = x(varargin{:}); end
function r = content (x, varargin), r = x{varargin{:}}; end
function r = field (x, varargin), r = x; for k = varargin, r = r.(k{1}); end, end
function r = invoke (x, name, varargin), r = x.(name)(varargin{:}); end
function r = at (varargin), r = substruct ("()", varargin); end
function r = braces (varargin), r = substruct ("{}", varargin); end
function r = c (varargin), r = varargin; end
function r = col (varargin), r = vertcat (varargin{:}); end
function r = nth (k, f, varargin), [r{1:k}] = feval (f, varargin{:}); r = r{k}; end
function r = seeded (varargin), rng (1); r = nth (varargin{:}); end
function r = heading (T), r = evalc ("head (T, 2)"); end
function r = written (varargin), writetable (varargin{1}, "t.csv", varargin{2:end}); r = fileread ("t.csv"); end
function x = assign (x, varargin)
  for k = find (cellfun (@ischar, varargin(1:end-1))), varargin{k} = substruct (".", varargin{k}); end
  x = subsasgn (x, [varargin{1:end-1}], varargin{end});
end
function x = remove (x, step)
  if (ischar (step)), x.(step) = []; else, x(step.subs{:}) = []; end
end
function tell (x)
  printf ("%s %s\n", class (x), mat2str (size (x)));
  if (isnumeric (x) || islogical (x)), printf ("%.17g ", x); return; end
  if (isstruct (x)), for name = fieldnames (x)', puts (name{1}); tell (x.(name{1})); end, return; end
  x
  if (iscategorical (x)), categories (x), end
  if (istable (x)), for k = x.Properties.VariableNames, tell (x.(k{1})); end, end
  if (iscell (x) && ! iscellstr (x)), cellfun (@tell, x); end
end
True = true; False = false; None = []; load fisheriris
sizes = @(varargin) cellfun (@rows, varargin(2:end)) + 1000 * cellfun (@columns, varargin(2:end));
held = @(x) sum (x); held_mean = @(a, b) mean (b); weighted = @(y, f, w) w' * abs (y - f); doubled = @(y) [y, y] * [1; 1];
"""
SETUP = """
A = col(1.5, 22.25, 333, NaN()); B = transpose(c("b", "a", "", "long one")); D = logical(col(1, 0, 1, 0))
C = categorical(transpose(c("y", "x", "", "y"))); L = categorical([3, 1, 2], [1, 2, 3], c("low", "mid", "high"), "Ordinal", True)
T = table(A, B, C, D, int32(col(1, 2, 3, 4)), "VariableNames", c("A", "B", "C", "D", "Count"))
R = table(col(1, 2), col(3, 1e6), "RowNames", c("r1", "row2")); S = string(c("ab", "c"))
X = index(meas, ":", [2, 3, 4]); y = index(meas, ":", 1); g = grp2idx(species); two = index(X, [1, 150], ":")
M = seeded(1, "fitcnet", X, species, "IterationLimit", 3, "LayerSizes", [1, 2], "Activations", c("relu", "tanh"), "Standardize", True)
N = seeded(1, "fitrnet", vertcat(X, [1, 2, 3]), vertcat(y, NaN()), "IterationLimit", 3)
P = seeded(1, "cvpartition", species, "KFold", 3); CV = seeded(1, "crossval", M, "CVPartition", P); NV = seeded(1, "crossval", N, "KFold", 2)
W = table([[1, 2], [3, 4]], col(5, 6), "VariableNames", c("m", "a"))
F = assign(array2table(X, "VariableNames", c("a", "b", "d")), "kind", categorical(species)); K = seeded(1, "fitcnet", F, "kind", "IterationLimit", 3)
"""
TABLE = """
T | R | table() | index(T, [], ":") | index(T, D, ":") | index(T, [4, 1], c("C", "A")) | index(T, 2, "B") | index(T, ":", [True, False, True, False, False]) | index(R, "row2", ":")
!index(T, 5, ":") | !index(T, ":", "Q") | !index(T, 1) | !index(T, 0, 1) | !field(T, "Q") | !content(T, 1, 9)
content(T, ":", c("A", "D")) | content(T, 2, 1) | content(T, 1, 2) | content(T, [1, 2], "C") | content(T, ":", [1, 2]) | content(R, "row2", 2) | content(R, 1, ":")
field(T, "A") | field(T, "B") | field(T, "C") | field(T, "Count") | field(index(T, 1, ":"), "B") | field(index(T, [], ":"), "A") | field(R, "Variables") | field(R, "Row")
field(T, "Properties", "VariableNames") | field(T, "Properties", "RowNames") | field(R, "Properties", "RowNames")
assign(T, "E", B) | assign(T, "A", 7) | assign(T, "A", at(2), 0) | assign(T, "B", braces(3), "new") | assign(T, "C", at(3), "z") | !assign(T, "E", col(1, 2)) | assign(table(), "a", col(1, 2))
assign(T, "Properties", "VariableNames", braces(2), "Name") | assign(R, "Properties", "VariableNames", c("p", "q")) | assign(R, "Properties", "RowNames", c("p", "q"))
assign(T, braces(1, "A"), 7) | assign(R, braces(":", ":"), [[5, 6], [7, 8]]) | assign(R, braces(":", ":"), 0) | assign(T, at(1, ":"), index(T, 2, ":")) | assign(T, at(5, ":"), c(1, "z", "x", True, 9))
remove(T, at(D, ":")) | remove(T, at(":", c("A", "C"))) | remove(T, at(":", 2)) | remove(T, "B") | remove(R, at(1, ":")) | removevars(T, c("B", "D")) | !remove(T, at(1, 1))
size(T) | numel(T) | isempty(T) | isempty(table()) | height(T) | width(T) | height(A) | rows(T) | istable(T) | istable(A) | isobject(T) | isnumeric(R) | iscell(T) | isa(T, "table") | isstruct(T)
vertcat(T, T) | vertcat(index(T, 1, [1, 3]), table(categorical(c("a")), 5, "VariableNames", c("C", "A"))) | vertcat(table(), T) | vertcat(None, T) | horzcat(index(T, ":", 1), index(T, ":", 3)) | !horzcat(T, T) | !vertcat(T, R)
array2table([[1, 2], [3, 4]], "RowNames", c("a", "b"), "VariableNames", c("p", "q")) | table2array(R) | table2cell(index(T, [1, 2], ":")) | cell2table(vertcat(c(1, "a"), c(2, "b")), "VariableNames", c("n", "s"))
struct2table(struct("a", A, "b", c(B))) | struct2table(struct("a", c(1, 2), "b", c("x", "yy"))) | head(T, 2) | tail(T, 1) | heading(T)
ismissing(T) | ismissing(A) | ismissing(B) | ismissing(C) | rmmissing(A) | rmmissing([1, NaN(), 3]) | nth(2, "rmmissing", horzcat(A, A)) | rmmissing(T) | rmmissing(T, "DataVariables", "A")
sortrows(T, "B") | sortrows(T, c("C", "A"), c("ascend", "descend")) | sortrows(T, -5) | nth(2, "sortrows", T, "D", "descend") | isequal(R, R) | isequal(T, T) | isequal(R, T)
W | index(W, 2, ":") | vertcat(W, W) | table2array(W) | ismissing(W) | content(W, 1, "m") | assign(W, "m", at(1, 2), 0) | assign(R, "m", two)
addvars(R, col(5, 6), "After", "Var1", "NewVariableNames", "n") | addvars(R, col(5, 6), "Before", 1, "NewVariableNames", "n") | varfun(str2func("mean"), index(F, ":", [1, 2])) | varfun(held, W, "InputVariables", "a", "OutputFormat", "uniform")
written(index(T, [1, 2], ":")) | written(R, "Delimiter", "tab", "WriteRowNames", True)
C | L | transpose(C) | index(C, 1) | index(C, []) | index(C, D) | index(L, [3, 1]) | horzcat(C, C) | repmat(C, 2, 1) | categorical(colon(1, 40)) | numel(L) | iscategorical(C) | iscell(C)
categorical([2.5, 1, NaN(), 1e6]) | categorical(D) | categorical(D, [False, True], c("no", "yes")) | categorical(B, c("b", "a")) | categorical([1, 2, 3], [1, 2, 3], c("a", "b", "a")) | categorical(C) | categorical(S)
eq(C, "y") | ne(C, "y") | eq("q", C) | eq(C, flipud(C)) | eq(C, categorical(c("x"))) | eq(L, transpose(L)) | !eq(C, 1) | lt(L, "high") | ge(L, index(L, 3)) | !lt(C, "y") | max(L)
double(C) | double(L) | cellstr(C) | char(C) | categories(L) | countcats(C) | countcats(L) | countcats(horzcat(C, C)) | unique(C) | nth(3, "unique", L) | sort(L) | sort(C, "descend") | mode(C) | ismember(C, c("y"))
isequal(C, C) | isequal(L, L) | isequal(index(C, 1), categorical(c("y"))) | isundefined(C) | removecats(index(L, [1, 2]))
vertcat(C, categorical(c("a"))) | vertcat(None, C) | assign(C, at(1), "new") | assign(C, at(5), index(C, 2)) | remove(C, at(1)) | !assign(L, at(1), "new") | !assign(C, at(1), 3)
S | isstring(S) | index(S, 1) | string(5) | string(L) | string(D) | numel(index(S, 1)) | eq(S, "c") | ne(index(S, 1), "ba") | plus(S, S) | strcat("n_", string(1)) | horzcat(index(S, 2), index(S, 1)) | double(string(c("1", "2.5"))) | cellstr(S) | char(index(S, 1))
B | cell(0, 0) | c(1, "a", [1.5, 2], A, c(2), "", True, T, C, L, P, struct("a", 1)) | vertcat(c(1), c("text"), c([1, 2, 3])) | c(colon(1, 50), repmat("ab", 1, 50), 1, 2) | num2cell(colon(1, 30))
M | N | compact(M) | CV | NV | P | isprop(M, "X") | isprop(compact(M), "X") | isprop(M, "predict") | isobject(M) | isobject(A) | isobject(c()) | !field(M, "Q") | !assign(M, "Q", 1) | !assign(M, "X", 1)
field(P, "test") | field(P, "training") | field(CV, "kfoldLoss") | invoke(M, "predict", two) | invoke(CV, "kfoldLoss", "Mode", "individual") | field(M, "TrainingHistory", "TrainingLoss") | field(K, "ClassNames") | field(M, "ModelParameters", "LayerSizes")
nth(2, "predict", assign(M, "ScoreTransform", "logit"), two) | field(assign(M, "Cost", at(1, 2), 5), "Cost") | predict(assign(N, "ResponseTransform", doubled), two)
predict(M, X) | predict(M, index(X, 1, ":")) | nth(2, "predict", M, index(X, 1, ":")) | predict(N, two) | predict(N, [1, 2, 3]) | predict(K, index(F, [1, 150], ":")) | resubPredict(N) | nth(2, "resubPredict", M)
margin(M, X, species) | edge(M, X, species) | loss(M, X, species) | loss(N, X, y, "LossFun", weighted, "Weights", g) | resubLoss(N) | resubEdge(M) | resubMargin(M) | loss(K, F, "kind")
kfoldPredict(CV) | nth(3, "kfoldPredict", CV) | kfoldPredict(NV) | kfoldLoss(NV, "Mode", "individual") | kfoldLoss(CV, "Folds", [1, 2]) | kfoldEdge(CV, "Mode", "individual") | kfoldMargin(CV) | kfoldfun(CV, sizes)
test(P, 2) | training(P, 1) | test(P, "all") | field(seeded(1, "repartition", P), "TestSize") | field(summary(P), "SetSize") | test(seeded(1, "cvpartition", 10, "HoldOut", 0.3))
confusionmat(g, flipud(g)) | nth(2, "confusionmat", transpose(species), transpose(species)) | nth(2, "confusionmat", C, C) | confusionmat(1, 1) | grp2idx([3, 1, 3]) | nth(2, "grp2idx", C) | nth(3, "grp2idx", B) | grp2idx(char(species))
zscore(y) | zscore([1, 2, 4]) | nth(2, "zscore", X) | nth(3, "zscore", two, 0, 2) | nth(2, "zscore", y) | zscore(two, None, 1)
perfcurve(g, y, 1) | nth(3, "perfcurve", species, y, "setosa") | nth(4, "perfcurve", g, y, 2) | nth(5, "perfcurve", g, y, 3) | nth(7, "perfcurve", g, y, 3)
seeded(1, "datasample", y, 3) | seeded(1, "datasample", [5, 6, 7], 2) | seeded(2, "datasample", X, 3) | seeded(1, "datasample", X, 1) | seeded(1, "randsample", 10, 3) | seeded(1, "randsample", y, 3) | seeded(1, "randsample", [5, 6, 7], 2) | seeded(1, "randsample", species, 2)
seeded(1, "normrnd", A, 1) | seeded(1, "normrnd", [1, 2], 1) | seeded(1, "normrnd", 0, 1, [1, 3]) | seeded(1, "unifrnd", 0, 1, 3, 1) | seeded(1, "unifrnd", 0, 1)
partialDependence(N, 1) | nth(2, "partialDependence", N, 1) | nth(3, "partialDependence", N, 1) | partialDependence(M, 2, c("setosa", "virginica"), "QueryPoints", col(1, 2, 3))
seeded(1, "crossval", held_mean, X, "KFold", 3) | seeded(1, "crossval", held_mean, y, "KFold", 3)
seeded(1, "fcnntrain", X, g, 1, "relu", "softmax", 1, 0.1, 3, False) | fcnnpredict(c([1, 2, 3], col(1, 2)), c(0, col(1, 0)), "relu", "softmax", two) | nth(2, "fcnnpredict", c([1, 2, 3], col(1, 2)), c(0, col(1, 0)), "relu", "softmax", [1, 2, 3])
field(seeded(1, "fitcnet", y, categorical(g), "IterationLimit", 2, "ClassNames", categorical([3, 1]), "Prior", [1, 2], "CategoricalPredictors", None, "PredictorNames", c("a")), "W")
"""
PROPERTIES = {
    "M": "X Y W NumObservations RowsUsed NumPredictors PredictorNames ResponseName ClassNames Mu "
    "Sigma LayerSizes Activations DisplayInfo LayerWeights LayerBiases Prior Cost "
    "CategoricalPredictors ExpandedPredictorNames BinEdges HyperparameterOptimizationResults",
    "N": "Y RowsUsed Mu LayerSizes Activations ResponseTransform",
    "CV": "Trained Partition KFold ClassNames Y W Prior NumTrainedPerFold",
    "P": "NumTestSets TrainSize TestSize Type IsStratified",
}
CASES = [case for line in TABLE.strip().splitlines() for case in line.split(" | ")]
CASES += [f'field({x}, "{name}")' for x, names in PROPERTIES.items() for name in names.split()]
STATEMENTS = re.split(r"; |\n", SETUP.strip())


def tell(x):
    core.printf("%s %s\n", core.class_(x), core.mat2str(core.size(x)))
    if core.isnumeric(x) or core.islogical(x):
        return core.printf("%.17g ", x)
    if core.isstruct(x):
        return [(core.puts(name), tell(core.field(x, name))) for name in vars(x)]
    core.display(x, "x")
    if core.iscategorical(x):
        core.display(core.categories(x), "ans")
    if core.istable(x):
        return [tell(core.field(x, k + 1)) for k in range(core.width(x))]
    if core.iscell(x) and not core.iscellstr(x):
        return [tell(item) for item in core.contents(x, ":")]


def printed(call, *args, **options):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        call(*args, **options)
    return out.getvalue()


def written(T, *pairs):
    core.writetable(T, "t.csv", *pairs)
    return core.fileread("t.csv")


def field(x, *names):
    return field(core.field(x, names[0]), *names[1:]) if names else x


def nth(k, name, *args):
    found = (core.FUNCTIONS | general.FUNCTIONS)[name].call(*args, nargout=k)
    return found[-1] if k > 1 else found


@pytest.fixture(scope="module")
def names():
    found = {name: getattr(core, name) for name in dir(core)}
    found |= {name: row.call for name, row in general.FUNCTIONS.items()}
    found |= vars(general.load("fisheriris")) | {
        "field": field,
        "nth": nth,
        "written": written,
        "col": core.vertcat,
        "at": lambda *subscripts: subscripts,
        "c": lambda *items: core.cell_array(items),
        "invoke": lambda x, name, *args: core.index(general.method(x, name), *args),
        "seeded": lambda *args: (core.rng(1), nth(*args))[1],
        "heading": lambda T: printed(core.head, T, 2, nargout=0),
        "sizes": lambda _, *xs: np.array([core.rows(x) + 1000 * core.columns(x) for x in xs]),
        "held": core.sum,
        "held_mean": lambda a, b: core.mean(b),
        "weighted": lambda y, f, w: core.mtimes(core.transpose(w), core.abs(core.minus(y, f))),
        "doubled": lambda y: core.mtimes(core.horzcat(y, y), [[1], [1]]),
    }
    exec("\n".join(STATEMENTS), found)
    return found


@pytest.fixture(scope="module")
def octaves(octave, tmp_path_factory):
    """What Octave tells of each case. A list of lists is a matrix only in Python."""
    lines = [f"{line};" for line in STATEMENTS] + [
        f'puts ("@@"); try, tell ({case.lstrip("!")}); catch e, puts (["!" e.message]); end'
        for case in CASES
    ]
    script = "1;" + IN_OCTAVE + "\n".join(lines).replace("], [3, 4]]", "]; [3, 4]]")
    script = script.replace("index", "index_")  # which Octave has, and uses
    helpers = " ".join(re.findall(r"^function (?:\w+ = )?(\w+)", script, re.MULTILINE))
    with contextlib.chdir(folder := tmp_path_factory.mktemp("general")):
        (folder / "script.m").write_text(script.replace("], [7, 8]]", "]; [7, 8]]"))
        told = octave.run(f"t = evalc ('source script.m'); clear -f {helpers}", outputs="t")
    return dict(zip(CASES, told.split("@@")[1:], strict=True))


@pytest.fixture
def with_statistics(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    core.pkg("load", "statistics")
    yield
    core.pkg("unload", "statistics")


@pytest.mark.slow
@pytest.mark.usefixtures("with_statistics")
@pytest.mark.parametrize("case", CASES, ids=[re.sub(r"\W+", "_", case)[:60] for case in CASES])
def test_case(case, names, octaves):
    before = [printed(tell, names[name]) for name in "TRC"]
    if case.startswith("!"):
        assert octaves[case].startswith("!")
        with pytest.raises(oc.OctaveError):
            eval(case[1:], names)
    else:
        assert printed(tell, eval(case, names)) == octaves[case]
    assert [printed(tell, names[name]) for name in "TRC"] == before


def test_every_function_of_oc_is_in_core_or_general():
    functions = {name for name in oc.__all__ if name[0].islower()}
    assert functions - {*core.FUNCTIONS, *general.FUNCTIONS} == set()
    assert general.predict is general.FUNCTIONS["predict"].call
    assert general.FUNCTIONS["predict"].outputs == 2
    with pytest.raises(oc.OctaveError, match="nargout=2"):
        _, _ = general.grp2idx([1, 2])


def test_oc_itself_takes_the_values_of_core(names):
    X, species, none = names["X"], names["species"], np.empty((0, 0))
    options = {"IterationLimit": np.float64(3), "Standardize": np.True_, "LayerSizes": [1.0, 2]}
    options |= {"Activations": core.Cell(["relu", "tanh"]), "CategoricalPredictors": none}
    Mdl = oc.fitcnet(X, species, rng=1, **options)
    assert oc.loss(Mdl, X, species) == general.loss(names["M"], X, species)
    assert (oc.test(names["P"], np.float64(2)) == oc.test(names["P"], 2)).all()
    assert (
        oc.fitrnet(X, names["y"], "CategoricalPredictors", [], IterationLimit=1).X.shape == X.shape
    )


def test_models_are_saved_and_loaded_with_their_shapes(names, tmp_path):
    saved = {"s": SimpleNamespace(M=names["M"], T=names["R"]), "P": names["P"], "row": [1, 2]}
    general.save(tmp_path / "f.mat", saved | {"C": names["C"]})
    found = general.load(tmp_path / "f.mat")
    assert core.isequal(general.predict(found.s.M, names["X"]), general.resubPredict(names["M"]))
    assert core.isequal(found.s.T, names["R"])
    assert core.isequaln(found.C, names["C"])
    assert (found.row.shape, core.field(found.P, "test").shape) == ((2,), (150, 1))


def test_an_exports_function_gives_columns_and_is_saved_again(names, tmp_path):
    found = general.load(Path(__file__).parents[2] / "examples/data/iris_export.mat")
    general.save(tmp_path / "again.mat", found)
    (export,) = vars(general.load(tmp_path / "again.mat")).values()
    T = core.array2table(names["meas"], VariableNames=export.RequiredVariables)
    label, scores = core.feval(core.field(export, "predictFcn"), T, nargout=2)
    assert (label.shape, scores.shape) == ((150, 1), (150, 3))


def test_assignment_copies_a_model_and_changes_a_chart(names):
    assert core.assign(names["M"], "ScoreTransform", "logit").ScoreTransform == "logit"
    assert names["M"].ScoreTransform == "none"
    chart = general.confusionchart(names["species"], names["species"])
    assert core.assign(chart, "Title", "Irises") is chart
    assert (chart.Title, core.field(chart, "ClassLabels").shape) == ("Irises", (3, 1))


def test_what_only_matlab_does_with_a_table():
    T = pd.DataFrame({"a": [1, 2, 3], "s": ["x", None, "z"]}, index=[7, 8, 9])
    before = copy.deepcopy(T)
    assert core.field(T, 2).tolist() == [["x"], [""], ["z"]]
    assert core.assign(T, 1, [[4], [5], [6]])["a"].tolist() == [4, 5, 6]
    assert list(core.assign(T, "s", None)) == ["a"]
    assert core.content(T, core.end, core.end - 1) == 3
    assert core.vertcat(T, core.Cell([4, "w"]))["s"].tolist() == ["x", "", "z", "w"]
    assert core.assign(None, 2, core.categorical("x")).tolist() == [[None, "x"]]
    assert core.plus("n = ", core.string(2)) == "n = 2"
    core.field(T, "a")[0] = core.index(T, ":", ":").iloc[0, 0] = 0
    assert T.equals(before)


def test_variables_are_named_after_their_arguments():
    assert list(core.table([1], [2], inputnames=["", "b"])) == ["Var1", "b"]
    assert list(core.array2table([1, 2], inputnames=["M"])) == ["M1", "M2"]


def test_a_table_is_read_as_it_was_written(names, tmp_path):
    core.writetable(T := core.index(names["T"], ":", [1, 2]), tmp_path / "t.csv")
    assert core.isequaln(core.readtable(tmp_path / "t.csv"), T)


@pytest.mark.parametrize("shape", [(20, 4), (3, 5)])
def test_pca_is_within_rounding_of_octaves(octave, shape):
    X = oc.randn(*shape, rng=1)
    X[1, 1] = np.nan if shape[0] > shape[1] else 0
    ours = core.pca(X, "NumComponents", 2, nargout=6)
    for a, b in zip(ours, octave.call("pca", X, NumComponents=2, nargout=6), strict=True):
        np.testing.assert_allclose(np.squeeze(a), b, rtol=1e-12)
