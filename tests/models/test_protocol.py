"""`predict`, `loss` and their kin treat every kind of trained network alike."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import octcompat as oc
from octcompat import dropout, mlp
from octcompat.estimators import FCNNClassifier, FCNNRegressor
from tests.models.helpers import refused

_iris = oc.load("fisheriris")
FRAME = pd.DataFrame(oc.zscore(_iris.meas)[20:135, :3], columns=list("abc"))
LABELS = oc.grp2idx(_iris.species)[20:135].astype(int)  # 2 is the commonest
VALUES = _iris.meas[20:135, 3]


def struct(y, output, loss, solver="sgd"):
    options = {"Solver": solver}
    return oc.fcnntrain(FRAME, y, 5, "tanh", output, 1, 0.02, 60, False, loss, options, rng=1)


def adam(y, type):
    network = mlp.create_mlp(
        "y ~ .", FRAME.assign(y=y), 5, type, valid_split=0, learning_rate=0.03, rng=1
    )
    return mlp.train(network, 100)


CLASSIFIERS = {
    "fitcnet": lambda: oc.fitcnet(FRAME, LABELS, IterationLimit=30, rng=1),
    "struct": lambda: struct(LABELS, "softmax", 1),
    "mlp": lambda: adam(LABELS, "classification"),
    "compact mlp": lambda: adam(LABELS, "classification").compact(),
    "dropout": lambda: dropout.train(FRAME, LABELS, 9, loss="softmax", rounds=900, rng=1),
    "estimator": lambda: FCNNClassifier(max_iter=30, random_state=1).fit(FRAME, LABELS),
    "pipeline": lambda: make_pipeline(StandardScaler(), FCNNClassifier(random_state=1)).fit(
        FRAME, LABELS
    ),
}
REGRESSIONS = {
    "fitrnet": lambda: oc.fitrnet(FRAME, VALUES, IterationLimit=30, rng=1),
    "struct": lambda: struct(VALUES, "none", 2),
    "mlp": lambda: adam(VALUES, "regression"),
    "dropout": lambda: dropout.train(FRAME, VALUES[:, None], 9, rounds=900, rng=1),
    "estimator": lambda: FCNNRegressor(max_iter=30, random_state=1).fit(FRAME, VALUES),
}
GAPPY = FRAME.mask((FRAME.index == 0)[:, None] & (FRAME.columns == "b"))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_classifier_gives_labels_then_scores(kind):
    model = CLASSIFIERS[kind]()
    labels, scores = oc.predict(model, FRAME, nargout=2)
    np.testing.assert_array_equal(labels, scores.argmax(axis=1) + 1)
    np.testing.assert_array_equal(oc.predict(model, FRAME.to_numpy()), labels)
    assert oc.loss(model, FRAME, LABELS) == pytest.approx(np.mean(labels != LABELS))
    assert oc.loss(model, FRAME.assign(y=LABELS)[["a", "b", "c"]], LABELS) < 0.15
    np.testing.assert_array_equal(oc.margin(model, FRAME, LABELS) > 0, labels == LABELS)
    assert oc.edge(model, FRAME, LABELS) > 0.5
    assert oc.partialDependence(model, 3, 1, FRAME).shape == (1, 100)

    gappy_labels, gappy_scores = oc.predict(model, GAPPY, nargout=2)
    assert np.isnan(gappy_scores[0]).all()
    assert gappy_labels[0] == (1 if kind == "struct" else 2)  # a struct keeps no prior
    np.testing.assert_allclose(gappy_scores[1:], scores[1:], rtol=1e-12)


@pytest.mark.parametrize("kind", REGRESSIONS)
def test_a_regression_gives_responses(kind):
    model = REGRESSIONS[kind]()
    fitted = oc.predict(model, FRAME)
    assert oc.loss(model, FRAME, VALUES) == pytest.approx(np.mean((fitted - VALUES) ** 2))
    assert oc.loss(model, FRAME, VALUES) < 0.2 * np.var(VALUES)
    median = np.nan if kind == "struct" else np.median(VALUES)
    np.testing.assert_allclose(oc.predict(model, GAPPY), [median, *fitted[1:]])
    with refused("nargout must be from 1 to 1"):
        oc.predict(model, FRAME, nargout=2)
    with refused("has no margin"):
        oc.margin(model, FRAME, VALUES)


def test_a_logistic_network_scores_both_classes():
    network = adam(LABELS > 1, None)
    labels, scores = oc.predict(network, GAPPY, nargout=2)
    np.testing.assert_array_equal(scores[:, 1], network.predict(GAPPY))
    np.testing.assert_array_equal(labels, [True, *(scores[1:, 1] > scores[1:, 0])])
    assert oc.loss(network, FRAME.assign(y=LABELS > 1)) == 0


def test_a_struct_that_may_be_either_kind_is_not_guessed_at():
    Y = np.c_[VALUES, -VALUES]
    model = struct(Y, "none", 2, "lbfgs")
    with refused("labels or responses"):
        oc.predict(model, FRAME)
    outputs = oc.predict(model, FRAME, nargout=2)[1]
    assert oc.loss(model, FRAME, Y) == pytest.approx(np.mean((outputs - Y) ** 2))


def test_a_pipeline_gets_its_text_and_fills_its_own_gaps():
    frame = GAPPY.assign(kind=np.where(LABELS == 1, "small", "large"))
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), (SimpleImputer(), list("abc")))
    model = make_pipeline(columns, FCNNClassifier(max_iter=9, random_state=1)).fit(frame, LABELS)
    scores = oc.predict(model, frame.iloc[:, ::-1], nargout=2)[1]
    np.testing.assert_array_equal(scores, model.predict_proba(frame))


def test_what_is_no_network_is_named():
    with refused("A list has no predict. It needs a trained network"):
        oc.predict([1], FRAME)
    with refused("has not been fitted"):
        oc.loss(FCNNClassifier(), FRAME, LABELS)
    with refused("Use the kfold functions"):
        oc.predict(oc.fitcnet(FRAME, LABELS, KFold=2, IterationLimit=1, rng=1), FRAME)
    leftover = SimpleNamespace(LayerWeights=[], Activations="relu", OutputLayerActivation="softmax")
    with refused("Write the model with savemodel"):
        oc.predict(leftover, FRAME)
