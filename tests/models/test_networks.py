"""The model objects, predicting and scoring."""

import copy

import numpy as np
import pytest

import octcompat as oc
from octcompat._training import trained as predictor
from octcompat.models.scoring.dependence import parse_query
from tests.models.helpers import refused

LABEL_LOSSES = ("classiferror", "classifcost", "mincost")
SCORE_LOSSES = ("binodeviance", "crossentropy", "exponential", "hinge", "logit", "quadratic")


def test_one_row_keeps_the_shapes(classifier, regression, X):
    labels, scores = oc.predict(classifier, X[0].tolist(), nargout=2)
    assert (labels.shape, scores.shape) == ((1,), (1, 3))
    assert oc.predict(regression, X[0, 1:]).shape == (1,)
    assert oc.margin(classifier, X[0], "setosa").shape == (1,)


def test_long_inputs_are_predicted_in_blocks(monkeypatch, classifier, X):
    X[77, 0] = np.nan
    expected = classifier.predict(X, nargout=2)
    monkeypatch.setattr(predictor, "_BLOCK_VALUES", 1)
    small, many = classifier.compact(), np.tile(X, (5, 1))
    labels, scores = small.predict(many, nargout=2)
    np.testing.assert_array_equal(labels, np.tile(expected[0], 5))
    np.testing.assert_array_equal(scores, np.tile(expected[1], (5, 1)))
    many[600, 2] = np.inf
    with refused("row 601 of the predictors holds Inf"):
        small.predict(many)


def test_an_overflowing_prediction_is_refused(regression):
    with refused("prediction for row 2 overflows"):
        regression.predict([[1, 1, 1], [1e308, -1e308, 1e308]])


@pytest.mark.parametrize("weight", [-1, np.inf, np.nan])
def test_scoring_refuses_bad_weights(classifier, regression, X, Y, weight):
    weights = np.r_[weight, np.ones(149)]
    for score in classifier.resubLoss, regression.resubLoss:
        with refused("'Weights' must be (nonnegative|finite)"):
            score(Weights=weights)
    with refused("'Weights' must be (nonnegative|finite)"):
        classifier.edge(X, Y, Weights=weights)


def test_resubloss_uses_given_weights(classifier, X, Y):
    wrong = classifier.resubPredict() != Y
    assert wrong.any()
    assert classifier.resubLoss("Weights", wrong * 1.0) == pytest.approx(1)


def test_a_loss_judges_what_predict_returns(X, Y):
    Mdl = oc.fitcnet(X, Y, Prior=[1, 1, 2], rng=1)
    rows, truth = np.array([[np.nan, 3, 1, 0], X[0]]), ["virginica", "setosa"]
    assert Mdl.predict(rows).tolist() == truth
    assert [Mdl.loss(rows, truth, LossFun=name) for name in LABEL_LOSSES] == [0, 0, 0]
    assert [Mdl.loss(rows, ["setosa"] * 2, LossFun=name) for name in LABEL_LOSSES] == [0.5] * 3
    for name in SCORE_LOSSES:
        assert np.isnan(Mdl.loss(rows, truth, LossFun=name))
        only_second = Mdl.loss(rows, truth, LossFun=name, Weights=[0, 1])
        assert only_second == Mdl.loss(X[0], "setosa", LossFun=name)


def test_ismax_does_not_invent_scores_for_a_missing_row(classifier):
    classifier.ScoreTransform = "ismax"
    assert np.isnan(classifier.predict([np.nan, 1, 1, 1], nargout=2)[1]).all()


def test_the_logarithm_of_a_negative_response_is_nan(X):
    Mdl = oc.fitrnet(X, -X[:, 0], ResponseTransform="log", IterationLimit=20, rng=1)
    with pytest.warns(oc.OctaveWarning, match="logarithm of a negative"):
        assert np.isnan(Mdl.predict(X[0])).all()


@pytest.mark.parametrize("score", [oc.loss, oc.margin, oc.edge])
def test_an_unknown_or_missing_label_is_named(classifier, X, score):
    with refused("Row 2 holds 'rose', and the classes are 'setosa', 'versicolor', 'virginica'"):
        score(classifier, X[:2], ["setosa", "rose"])
    with refused("Row 1 holds 1"):
        score(classifier, X[:2], [1, 2])
    with refused("label in row 2 of Y is missing"):
        score(classifier, X[:2], ["setosa", None])


def test_edge_follows_the_prior_for_categorical_labels_too(table):
    options = {"Prior": [1, 2, 7], "IterationLimit": 5, "rng": 1}
    as_text = oc.fitcnet(table, "Species", **options).edge(table)
    table["Species"] = table.Species.astype("category")
    assert oc.fitcnet(table, "Species", **options).edge(table) == as_text


def test_a_function_as_a_transform(classifier, regression, X):
    labels, raw = classifier.predict(X, nargout=2)
    classifier.ScoreTransform = np.negative
    assert classifier.ScoreTransform == "@negative"
    np.testing.assert_array_equal(classifier.compact().predict(X), labels)
    np.testing.assert_array_equal(classifier.compact().predict(X, nargout=2)[1], -raw)
    with refused("must return the same size"):
        regression.ResponseTransform = np.sum
    assert regression.ResponseTransform == "none"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, oc.compact])
def test_a_copy_is_independent(classifier, duplicate):
    other = duplicate(classifier)
    other.Cost, other.ScoreTransform = 2 - 2 * np.eye(3), "logit"
    assert (classifier.Cost.max(), classifier.ScoreTransform) == (1, "none")


def test_a_change_that_would_not_reach_the_model_is_an_error(classifier):
    for array in classifier.Cost, classifier.LayerWeights[0], classifier.X:
        with pytest.raises(ValueError, match="read-only"):
            array[0, 1] = 5
    with pytest.raises(AttributeError):
        classifier.cost = np.zeros((3, 3))


def test_the_history_is_a_dataframe_of_its_own(classifier):
    history = classifier.TrainingHistory
    history.loc[0, "Iteration"] = 99
    assert classifier.TrainingHistory.Iteration.tolist() == list(range(1, 11))


def test_displays(X, table):
    Mdl = oc.fitcnet(X, table.Species.astype("category"), ResponseName="<b>", IterationLimit=1)
    assert "ClassNames: [setosa versicolor virginica]" in repr(Mdl)
    for model in Mdl, Mdl.compact(), Mdl.crossval(KFold=2):
        page = model._repr_html_()
        assert type(model).__name__ in page
        assert "&lt;b&gt;" in page
        assert "<b>" not in page
    assert "LayerSizes: []" in repr(oc.CompactRegressionNeuralNetwork())


def test_a_function_on_the_wrong_model_says_what_it_needs(classifier, regression, X):
    with refused("Use the kfold functions"):
        oc.predict(classifier.crossval(KFold=2, rng=1), X)
    with refused("needs a cross-validated model"):
        oc.kfoldLoss(classifier)
    with refused("RegressionNeuralNetwork has no margin"):
        oc.margin(regression, X, X[:, 0])
    with refused("model is empty"):
        oc.CompactClassificationNeuralNetwork().predict(X)


@pytest.mark.parametrize("name", ["predict", "loss", "margin", "edge", "resubLoss", "crossval"])
def test_a_misspelt_keyword_is_never_ignored(classifier, X, Y, name):
    data = {"predict": (X,), "resubLoss": (), "crossval": ()}.get(name, (X, Y))
    with refused("Unknown name 'Wieghts'"):
        getattr(oc, name)(classifier, *data, Wieghts=np.ones(150))


def test_partial_dependence_is_the_mean_of_the_individual_curves(table):
    Mdl = oc.fitcnet(table, "Species", IterationLimit=5, rng=1)
    means, x = Mdl.compact().partialDependence("Petal", Labels="setosa", Data=table, nargout=2)
    curves = parse_query("plot", Mdl, "Petal", ["setosa"], {}).individual()
    assert (means.shape, curves.shape) == ((1, 100), (150, 100, 1))
    np.testing.assert_allclose(curves.mean(axis=0).T, means, rtol=1e-12)
    at_40 = Mdl.predict(table.assign(Petal=x[40]), nargout=2)[1]
    np.testing.assert_array_equal(curves[:, 40, 0], at_40[:, 0])
