"""The options of MATLAB's that Octave refuses."""

import numpy as np
import pytest

import octcompat as oc
from tests.models.helpers import assert_same_network, parameters_of, refused

each_solver = pytest.mark.parametrize("solver", ["lbfgs", "sgd"])


def matlabs_objective(Mdl, strength, vector):
    """As learnt from models that MATLAB saved, for one tanh layer, at a vector of parameters."""
    shapes = [part.shape for part in (*Mdl.LayerWeights, *Mdl.LayerBiases)]
    parts = np.split(vector, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    W1, W2, b1, b2 = map(np.reshape, parts, shapes)
    z = (W2 @ np.tanh(W1 @ Mdl.X.T + b1) + b2).T
    if len(W2) == 1:
        loss = np.mean((z[:, 0] - Mdl.Y) ** 2)
    else:
        own = z[Mdl.Y[:, None] == Mdl.ClassNames]
        loss = np.mean(np.log(np.exp(z).sum(axis=1)) - own) / len(W2)
    return loss + strength / 2 * np.sum(vector**2)


EXACT = {"GradientTolerance": 1e-9, "StepTolerance": 0}
NOISY = {"Solver": "sgd", "LearningRate": 2e-4, "IterationLimit": 12_000}


@pytest.mark.parametrize(
    ("is_classifier", "options", "slope"),
    [(True, EXACT, 1e-7), (False, EXACT, 1e-7), (True, NOISY, 2e-3), (False, NOISY, 1e-2)],
)
def test_lambda_reaches_the_minimum_of_matlabs_objective(X, Y, is_classifier, options, slope):
    X, strength = oc.zscore(X), 0.02
    y, fit = (Y, oc.fitcnet) if is_classifier else (X[:, 0] * X[:, 1] + 2, oc.fitrnet)
    Mdl = fit(X, y, LayerSizes=3, Activations="tanh", Lambda=strength, **options, rng=1)
    at = parameters_of(Mdl)
    for step in 1e-5 * np.eye(len(at)):
        above, below = (matlabs_objective(Mdl, strength, at + sign * step) for sign in (1, -1))
        assert abs(above - below) / 2e-5 < slope
    outputs = len(Mdl.LayerBiases[-1])
    expected = outputs * matlabs_objective(Mdl, strength, at)
    assert Mdl.ConvergenceInfo.TrainingLoss == pytest.approx(expected, rel=1e-12)


def test_model_parameters_always_has_matlabs_settings(classifier):
    settings = classifier.ModelParameters
    assert (settings.Lambda, settings.Verbose, settings.ValidationPatience) == (0, 0, 6)


@each_solver
def test_neutral_options_change_no_bit(X, Y, solver, capsys):
    common = {"Solver": solver, "IterationLimit": 12, "rng": 1}
    plain = oc.fitcnet(X, Y, **common)
    neutral = {
        "Lambda": 0,
        "Verbose": 1,
        "StoreHistory": False,
        "CrossVal": "off",
        "Leaveout": "off",
    }
    assert_same_network(oc.fitcnet(X.T, Y, ObservationsIn="columns", **neutral, **common), plain)
    watched = oc.fitcnet(X, Y, ValidationData=(X, Y), ValidationPatience=np.inf, **common)
    losses = plain.TrainingHistory.TrainingLoss
    np.testing.assert_array_equal(watched.TrainingHistory.TrainingLoss, losses)
    np.testing.assert_allclose(watched.TrainingHistory.ValidationLoss, losses, rtol=1e-12)


@each_solver
def test_lambda_shrinks_the_weights(X, Y, solver):
    def size(strength):
        Mdl = oc.fitcnet(X, Y, Solver=solver, Lambda=strength, IterationLimit=30, rng=1)
        return sum(np.sum(weights**2) for weights in Mdl.LayerWeights)

    assert size(0.1) < size(0) / 2


def test_observations_in_columns_when_predicting(classifier, X, Y):
    np.testing.assert_array_equal(
        classifier.predict(X.T, "ObservationsIn", "columns"), classifier.predict(X)
    )
    assert classifier.loss(X.T, Y, ObservationsIn="columns") == classifier.loss(X, Y)


@each_solver
@pytest.mark.parametrize("frequency", [1, 3])
def test_early_stopping_returns_the_best_weights(X, solver, frequency):
    y = X[:, 0] + np.random.default_rng(0).normal(size=150)
    held, weights = (X[1::2], y[1::2]), np.linspace(1, 2, 75)
    common = {"LayerSizes": 30, "Standardize": True, "Solver": solver, "rng": 1}
    stopping = {"ValidationFrequency": frequency, "ValidationPatience": 4}
    Mdl = oc.fitrnet(X[::6], y[::6], ValidationData=(*held, weights), **stopping, **common)
    checks = Mdl.TrainingHistory.dropna(subset="ValidationLoss").set_index("Iteration")
    best, info = checks.ValidationLoss.idxmin(), Mdl.ConvergenceInfo
    assert checks.index.tolist() == list(range(frequency, best + 4 * frequency + 1, frequency))
    assert checks.ValidationChecks.tolist()[-5:] == [0, 1, 2, 3, 4]
    assert_same_network(Mdl, oc.fitrnet(X[::6], y[::6], IterationLimit=best, **common))
    assert info.ValidationLoss == pytest.approx(Mdl.loss(*held, Weights=weights), rel=1e-12)
    assert info.TrainingLoss == pytest.approx(Mdl.resubLoss(), rel=1e-12)
    assert info.ConvergenceCriterion == "Validation loss stopped decreasing."


def test_the_last_iteration_is_validated_too(X, Y):
    Mdl = oc.fitcnet(X, Y, ValidationData=(X, Y), ValidationFrequency=4, IterationLimit=6, rng=1)
    assert Mdl.TrainingHistory.ValidationLoss.notna().tolist() == [0, 0, 0, 1, 0, 1]
    assert_same_network(Mdl, oc.fitcnet(X, Y, IterationLimit=6, rng=1))


@pytest.mark.parametrize("response", ["Species", "Species ~ Petal + Shade"])
def test_validation_on_a_table_passes_over_incomplete_rows(table, response):
    held = table.iloc[1::2, ::-1].copy()
    held.loc[1, "Petal"], held.loc[3, "Species"] = np.nan, None
    Mdl = oc.fitcnet(
        table.iloc[::2], response, ValidationData=held, ResponseName="S", IterationLimit=5, rng=1
    )
    expected = 3 * Mdl.loss(held.iloc[2:], "Species", LossFun="crossentropy")
    assert Mdl.ConvergenceInfo.ValidationLoss == pytest.approx(expected, rel=1e-12)


def test_bad_validation_data(X, Y):
    for data, pattern in (
        (X, r"must be \(X, Y\)"),
        ((X[:, :2], Y), "It has 2 instead of 4"),
        ((X, Y[:5]), "one response for each row"),
        ((X[:1], ["rose"]), "Row 1 holds 'rose'"),
        ((X * np.nan, Y), "no row of 'ValidationData'"),
        ((X * np.inf, Y), "holds Inf"),
        ((X, Y, -np.ones(150)), "nonnegative"),
    ):
        with refused(pattern):
            oc.fitcnet(X, Y, ValidationData=data)


def test_verbose_prints_every_so_often_and_at_the_end(X, Y, capsys):
    Mdl = oc.fitcnet(X, Y, Verbose=1, VerboseFrequency=3, IterationLimit=7, rng=1)
    header, *lines = (line.split("|") for line in capsys.readouterr().out.splitlines())
    assert [name.strip() for name in header] == ["Iteration", "Train Loss", "Gradient", "Step"]
    np.testing.assert_allclose(
        np.array(lines, float), Mdl.TrainingHistory.iloc[[2, 5, 6], :4], 1e-5
    )


@pytest.mark.parametrize(("scheme", "fans"), [("he", (4, 300)), ("glorot", (304, 303))])
@pytest.mark.parametrize(("biases", "value"), [("zeros", 0), ("ones", 1)])
def test_initializers(X, Y, scheme, fans, biases, value):
    frozen = {"Solver": "sgd", "LearningRate": 1e-300, "IterationLimit": 1, "rng": 1}
    chosen = {"LayerWeightsInitializer": scheme, "LayerBiasesInitializer": biases}
    Mdl = oc.fitcnet(X, Y, LayerSizes=300, **chosen, **frozen)
    for weights, fan in zip(Mdl.LayerWeights, fans, strict=True):
        assert 0.98 < np.abs(weights).max() / np.sqrt(6 / fan) <= 1
    np.testing.assert_allclose(parameters_of(Mdl)[-303:], value, atol=1e-200)
    assert Mdl.ModelParameters.LayerWeightsInitializers.tolist() == [scheme] * 2


@pytest.mark.parametrize(
    ("option", "folds"),
    [
        ({"CrossVal": "on"}, 10),
        ({"KFold": 3, "CrossVal": "on"}, 3),
        ({"Holdout": 0.2}, 1),
        ({"Leaveout": "on"}, 30),
        ({"CVPartition": oc.cvpartition(30, "KFold", 4, rng=1)}, 4),
    ],
)
def test_cross_validation_given_to_the_fit(X, Y, option, folds):
    X, Y, stream = X[::5], Y[::5], oc.Stream(1)
    cv = oc.fitcnet(X, Y, IterationLimit=3, **option, rng=1)
    choice = {name: value for name, value in option.items() if name != "CrossVal"}
    expected = oc.crossval(oc.fitcnet(X, Y, IterationLimit=3, rng=stream), **choice, rng=stream)
    assert cv.KFold == folds
    assert_same_network(cv.Trained[-1], expected.Trained[-1])


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"Lambda": -1}, "'Lambda' must be"),
        ({"Verbose": 3}, "'Verbose' must be"),
        ({"ValidationFrequency": 0}, "'ValidationFrequency' must be"),
        ({"LayerWeightsInitializer": "normal"}, "'glorot' or 'he'"),
        ({"ObservationsIn": "pages"}, "'rows' or 'columns'"),
        ({"KFold": 3, "Holdout": 0.1}, "only one of 'KFold' and 'Holdout'"),
        ({"KFold": 3, "CrossVal": "off"}, "cannot be given with"),
        ({"MaxEpochs": 5}, "the nearest valid one is 'IterationLimit'"),
        ({"InitialStepSize": "auto"}, "'InitialStepSize' .* LearningRate"),
    ],
)
def test_refusals(X, Y, options, pattern):
    with refused(pattern):
        oc.fitcnet(X, Y, **options)
