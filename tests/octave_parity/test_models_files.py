"""Models move between Octave and octcompat in both directions."""

import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from octcompat.parity import compare
from octcompat.parity.live.session import Job
from tests.io.matlab import write
from tests.models.matlab_layout import trained
from tests.octave_parity.model_cases import (
    CARS,
    FLOWERS,
    GAPPY,
    GAPPY_SPECIES,
    MEAS,
    MPG,
    NUMBERS,
    SPECIES,
    WEIGHTS,
)

ORDINAL = pd.Categorical(SPECIES, ["virginica", "setosa", "versicolor"], ordered=True)
MODELS = {
    "text": ("fitcnet", GAPPY, GAPPY_SPECIES, {"Standardize": True, "Prior": [1, 2, 3]}),
    "numbers": ("fitcnet", MEAS, NUMBERS, {"LayerSizes": [1, 3], "Activations": ["tanh", "elu"]}),
    "small integers": ("fitcnet", MEAS, NUMBERS.astype(np.int8), {"ScoreTransform": "ismax"}),
    "booleans": ("fitcnet", CARS, MPG > 22, {"CategoricalPredictors": [2, 4], "Solver": "sgd"}),
    "one class": ("fitcnet", MEAS[:, 0], np.array(["only"] * 110), {"Activations": ["relu"]}),
    "ordinal": ("fitcnet", MEAS, ORDINAL, {"ScoreTransform": "doublelogit"}),
    "table": ("fitcnet", FLOWERS, "Species", {"Weights": WEIGHTS.astype(np.float32)}),
    "regression": ("fitrnet", CARS, MPG, {"Standardize": True, "ResponseTransform": "log"}),
    "regression table": ("fitrnet", FLOWERS, "Petal", {"Solver": "sgd", "IterationLimit": 1}),
}
each_model = pytest.mark.parametrize("name", MODELS)
each_form = pytest.mark.parametrize("form", ["full", "compact"])


def assert_same(ours, theirs, but=()):
    found = [one for one in compare(ours, theirs).differences if not one.path.startswith(but)]
    assert not found, "\n".join(map(str, found))


def exact_values(octave, code, inputs, outputs):
    (outcome,) = octave.run_jobs([Job(code, inputs, outputs.split(), 1)])
    assert outcome.error is None
    return [outcome.values[name] for name in outputs.split()]


def predictions(Mdl, X):
    return [*oc.predict(Mdl, X, nargout=2)] if hasattr(Mdl, "Cost") else [oc.predict(Mdl, X)]


def predictions_code(function, X):
    return f"P = cell (1, {2 if function == 'fitcnet' else 1}); [P{{:}}] = predict (M, {X});"


@each_model
@each_form
def test_octave_loads_our_model(octave, tmp_path, name, form):
    function, X, Y, options = MODELS[name]
    Mdl = getattr(oc, function)(X, Y, **({"IterationLimit": 8} | options), rng=1)
    Mdl = oc.compact(Mdl) if form == "compact" else Mdl
    oc.savemodel(Mdl, tmp_path / "ours.mdl")
    code = f"M = loadmodel (file); {predictions_code(function, 'X')}"
    theirs = exact_values(octave, code, {"file": str(tmp_path / "ours.mdl"), "X": X}, "M P")
    # Octave loads a fit of no iterations only without its ConvergenceInfo.
    assert_same(Mdl, theirs[0], but="ans.ConvergenceInfo" if name == "one class" else ())
    assert_same(predictions(Mdl, X), theirs[1])


@each_model
@each_form
def test_we_load_octaves_model(octave, tmp_path, name, form):
    function, X, Y, options = MODELS[name]
    options = {"IterationLimit": 8} | options
    pairs = "".join(f", '{key}', o.{key}" for key in options)
    code = f"""M = {function} (X, Y{pairs}); Z = M.X; {"M = compact (M);" * (form == "compact")}
        savemodel (M, file); {predictions_code(function, "Z")}"""
    inputs = {"X": X, "Y": Y, "o": options, "file": str(tmp_path / "theirs.mdl")}
    theirs, Z, expected = exact_values(octave, code, inputs, "M Z P")
    Mdl = oc.loadmodel(tmp_path / "theirs.mdl")
    assert_same(Mdl, theirs)
    assert_same(predictions(Mdl, Z.array), expected)


@pytest.mark.parametrize("kind", ["char", "string"])
def test_other_text_labels_load_as_text(octave, tmp_path, kind):
    code = f"M = fitcnet (X, {kind} (Y)); savemodel (M, file); P = cellstr (predict (M, X));"
    expected = octave.run(code, {"X": MEAS, "Y": SPECIES, "file": str(tmp_path / "m")}, "P", seed=1)
    Mdl = oc.loadmodel(tmp_path / "m")
    assert_same(oc.predict(Mdl, MEAS), expected)
    assert Mdl.Y.tolist() == SPECIES.tolist()


def test_a_loaded_model_cross_validates_alike_on_both_sides(octave, tmp_path):
    extras = {"Lambda": 0, "ValidationData": (MEAS, SPECIES), "ValidationPatience": np.inf}
    Mdl = oc.fitcnet(MEAS, SPECIES, Weights=WEIGHTS, IterationLimit=1, rng=1, **extras)
    Mdl.savemodel(tmp_path / "m")
    code = "M = loadmodel (file); rng (2); [~, scores] = kfoldPredict (crossval (M, 'KFold', 3));"
    expected = octave.run(code, {"file": str(tmp_path / "m")}, "scores")
    folds = oc.crossval(oc.loadmodel(tmp_path / "m"), KFold=3, rng=2)
    assert_same(oc.kfoldPredict(folds, nargout=2)[1], expected)


def test_a_custom_function_in_octaves_file_is_refused(octave, tmp_path):
    code = "M = fitrnet (X, X(:,1)); M.ResponseTransform = @(y) 2 * y; savemodel (M, file);"
    octave.run(code, {"X": MEAS[:9], "file": str(tmp_path / "m")})
    with pytest.raises(
        oc.OctaveError, match=r"'ResponseTransform' .* custom function @\(y\) 2 \* y"
    ):
        oc.loadmodel(tmp_path / "m")


@each_form
@pytest.mark.parametrize("function", ["fitcnet", "fitrnet"])
def test_a_network_from_matlab_goes_on_to_octave(octave, tmp_path, function, form):
    Y = SPECIES if function == "fitcnet" else MEAS.sum(axis=1)
    Mdl = getattr(oc, function)(MEAS, Y, Standardize=True, IterationLimit=5, rng=oc.Stream(1))
    write(tmp_path / "matlab.mat", {"Mdl": trained(Mdl if form == "full" else oc.compact(Mdl))})
    oc.savemodel(oc.load(tmp_path / "matlab.mat").Mdl, tmp_path / "carried")
    code = f"M = loadmodel (file); {predictions_code(function, 'X')}"
    (theirs,) = exact_values(octave, code, {"file": str(tmp_path / "carried"), "X": MEAS}, "P")
    assert_same(predictions(Mdl, MEAS), theirs)
