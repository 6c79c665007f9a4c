"""Fits that fail on unscaled data are trained again, and all others keep Octave's bits."""

import warnings

import numpy as np
import pytest
from sklearn import datasets

import octcompat as oc
from octcompat import dropout
from octcompat.estimators import FCNNClassifier, FCNNRegressor
from tests.models.helpers import assert_same_network

WINE = datasets.load_wine(return_X_y=True)
_cars = oc.load("carbig")
_columns = np.c_[_cars.Acceleration, _cars.Displacement, _cars.Model_Year, _cars.Weight, _cars.MPG]
CARS, MPG = np.hsplit(_columns[~np.isnan(_cars.MPG)], [4])
MPG = MPG[:, 0]


def warned(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    return result, [str(warning.message) for warning in caught]


def rescued(call, pattern="trained again"):
    result, (message,) = warned(call)
    assert pattern in message
    return result


@pytest.mark.parametrize(
    ("name", "options", "seeds"),
    [
        ("wine", {}, 10),
        ("wine", {"Activations": "tanh"}, 7),
        ("wine", {"LayerSizes": [10, 10]}, 3),
        ("breast_cancer", {}, 4),
        ("iris", {}, 5),
        pytest.param("digits", {}, 3, marks=pytest.mark.slow),
    ],
)
def test_default_classifiers_learn_raw_data(name, options, seeds):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X = 10 * X if name == "iris" else X  # millimetres
    for seed in range(seeds):
        Mdl, messages = warned(lambda seed=seed: oc.fitcnet(X, y, **options, rng=seed))
        assert Mdl.resubLoss() < 0.1
        assert len(messages) == Mdl.ModelParameters.StandardizeData


@pytest.mark.parametrize("solver", ["lbfgs", "sgd"])
def test_a_rescued_model_is_the_standardized_one_and_the_stream_ends_there(solver):
    first, second = oc.Stream(1), oc.Stream(1)
    Mdl = rescued(lambda: oc.fitcnet(*WINE, Solver=solver, rng=first), "Standardize=False to get")
    expected = oc.fitcnet(*WINE, Solver=solver, Standardize=True, rng=second)
    assert_same_network(Mdl, expected)
    np.testing.assert_array_equal([Mdl.Mu, Mdl.Sigma], [expected.Mu, expected.Sigma])
    assert Mdl.TrainingHistory.equals(expected.TrainingHistory)
    assert oc.rand(rng=first) == oc.rand(rng=second)


@pytest.mark.parametrize("scale", [1e-5, 1, 1e5])
def test_default_regressions_learn_responses_of_any_size(scale):
    for seed in range(4):
        Mdl, messages = warned(lambda seed=seed: oc.fitrnet(CARS, scale * MPG, rng=seed))
        assert Mdl.resubLoss() < 0.5 * np.var(scale * MPG)
        assert Mdl.ConvergenceInfo.TrainingLoss == pytest.approx(Mdl.resubLoss(), rel=1e-9)
        assert Mdl.ModelParameters.StandardizeResponses == (scale < 1)
        assert len(messages) == Mdl.ModelParameters.StandardizeData


def test_small_responses_are_rescued_after_standardize_too_unless_told_not_to():
    y = 1e-5 * MPG
    Mdl = rescued(lambda: oc.fitrnet(CARS, y, Standardize=True, rng=1), "standardized responses")
    asked = oc.fitrnet(CARS, y, Standardize=True, StandardizeResponses=True, rng=1)
    assert_same_network(Mdl, asked)
    options = {"Standardize": True, "StandardizeResponses": False}
    kept = rescued(lambda: oc.fitrnet(CARS, y, **options, rng=1), "StandardizeResponses=True")
    assert kept.resubLoss() > np.var(y)


def test_a_diverged_fit_is_rescued_with_one_warning():
    Mdl = rescued(
        lambda: oc.fitrnet(CARS, MPG, Solver="sgd", Activations="none", rng=1), "diverged"
    )
    assert Mdl.resubLoss() < 0.25 * np.var(MPG)


def test_a_diverged_fit_of_constant_responses_only_warns():
    options = {"Solver": "sgd", "Activations": "none", "IterationLimit": 20, "rng": 1}
    rescued(lambda: oc.fitrnet(CARS, np.ones(len(CARS)), **options), "training diverged")


def test_standardize_false_and_fcnntrain_keep_the_failed_fit_and_warn():
    Mdl = rescued(lambda: oc.fitcnet(*WINE, Standardize=False, rng=1), "use Standardize=True")
    arguments = 10, "relu", "softmax", 1, 0.1, 1000, False, 1, {"Solver": "lbfgs"}
    struct = rescued(lambda: oc.fcnntrain(WINE[0], WINE[1] + 1, *arguments, rng=1), "zscore(X)")
    assert Mdl.resubLoss() > 0.5
    np.testing.assert_array_equal(struct.LayerWeights[0][:, :-1], Mdl.LayerWeights[0])


@pytest.mark.parametrize(
    "options",
    [
        {"IterationLimit": 1},
        {"Solver": "sgd", "IterationLimit": 3},
        {"GradientTolerance": 1e3},
        {"LossTolerance": 1e3},
        {"Lambda": 10},
    ],
)
def test_a_fit_that_was_cut_short_or_penalised_is_no_failure(X, Y, options):
    assert not len(oc.fitcnet(3 * X, Y, **options, rng=2).Mu)


def test_a_short_fit_that_is_stuck_keeps_its_bits_and_warns():
    Mdl = rescued(lambda: oc.fitcnet(*WINE, Solver="sgd", IterationLimit=50, rng=1), "badly scaled")
    assert not len(Mdl.Mu)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_a_fair_fit_of_noisy_data_is_not_replaced_by_an_overfitted_one(activation):
    X, y = datasets.load_diabetes(return_X_y=True)
    cv = warned(lambda: oc.fitrnet(X, y, Activations=activation, KFold=5, rng=0))[0]
    assert sum(len(fold.Mu) > 0 for fold in cv.Trained) <= 1  # one tanh fold learns nothing
    assert cv.kfoldLoss() < 0.75 * np.var(y)


def test_a_short_fit_that_is_hopeless_warns():
    rescued(lambda: oc.fitrnet(CARS, 1e-5 * MPG, IterationLimit=20, rng=0), "badly scaled")


def test_noise_is_no_failure():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 1))
    assert not len(oc.fitcnet(X, random.integers(2, size=3000), LayerSizes=2, rng=1).Mu)
    assert not len(oc.fitrnet(X + 1, random.normal(size=3000), LayerSizes=2, rng=1).Mu)


def test_a_dead_network_on_scaled_data_is_reported(X, Y):
    narrow = {"LayerSizes": [1] * 6, "Standardize": True}
    rescued(lambda: oc.fitcnet(X, Y, **narrow, rng=1), "Try wider layers")


def test_folds_decide_for_themselves_with_one_warning(X, Y):
    cv = rescued(lambda: oc.fitcnet(7 * X, Y, KFold=10, rng=1), "of 10 folds")
    assert {len(fold.Mu) for fold in cv.Trained} == {0, 4}
    assert cv.kfoldLoss() < 0.1


def test_standardize_false_reaches_the_folds_of_a_saved_model(tmp_path):
    rescued(lambda: oc.fitcnet(*WINE, Standardize=False, rng=1), "").savemodel(tmp_path / "m")
    cv = rescued(lambda: oc.loadmodel(tmp_path / "m").crossval(KFold=2, rng=1), "badly scaled")
    assert not any(len(fold.Mu) for fold in cv.Trained)


def test_what_is_printed_ends_with_the_kept_fit(capsys):
    rescued(lambda: oc.fitcnet(*WINE, DisplayInfo=True, rng=1))
    lines = capsys.readouterr().out.splitlines()
    oc.fitcnet(*WINE, DisplayInfo=True, Standardize=True, rng=1)
    assert lines[1:] == capsys.readouterr().out.splitlines()


def test_estimators_fold_the_scaling_into_their_weights():
    estimator = rescued(lambda: FCNNClassifier(random_state=1).fit(*WINE))
    expected = oc.fitcnet(*WINE, Standardize=True, rng=1).resubPredict(nargout=2)[1]
    np.testing.assert_allclose(estimator.predict_proba(WINE[0]), expected, atol=1e-9)
    for solver in "lbfgs", "adam":
        regressor = FCNNRegressor(solver=solver, random_state=1)
        assert rescued(lambda r=regressor: r.fit(CARS, 1e-5 * MPG)).score(CARS, 1e-5 * MPG) > 0.8


def test_dropout_folds_the_scaling_into_its_weights():
    options = {"hidden": 10, "loss": "softmax", "rounds": 2000, "rng": 1}
    model = rescued(lambda: dropout.train(*WINE, **options))
    assert np.mean(model.predict(WINE[0], type="labels") == WINE[1]) > 0.95
    asked = dropout.train(*WINE, standardize=True, **options)
    np.testing.assert_array_equal(model.LayerWeights[0], asked.LayerWeights[0])
    assert len(warned(lambda: dropout.train(*WINE, standardize=False, **options))[1]) == 1
