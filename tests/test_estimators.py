import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import octcompat as oc
from octcompat.estimators import FCNNClassifier, FCNNRegressor

IRIS = oc.load("fisheriris")
X, LABELS = oc.zscore(IRIS.meas), IRIS.species


def excused(estimator):
    reason = "a stochastic solver visits a repeated row more often than a weighted one"
    # The check's rows fit in one batch, so plain Adam passes it.
    stochastic = estimator.solver == "sgd" or estimator.dropout > 0
    return {"check_sample_weight_equivalence_on_dense_data": reason} if stochastic else {}


SETTINGS = [
    {},
    {"solver": "sgd", "max_iter": 100},
    {"solver": "adam", "max_iter": 100},
    {"solver": "adam", "max_iter": 100, "dropout": 0.1, "dev_strength": 0.1, "alpha": 0.01},
]


@pytest.mark.filterwarnings("ignore:.*the fit failed")  # some checks use noise around 100
@parametrize_with_checks(
    [kind(**settings) for kind in (FCNNClassifier, FCNNRegressor) for settings in SETTINGS],
    expected_failed_checks=excused,
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search_leave_the_global_stream_alone():
    oc.rng(7)
    pipeline = make_pipeline(StandardScaler(), FCNNClassifier(max_iter=150))
    grid = {"fcnnclassifier__solver": ["lbfgs", "sgd", "adam"], "fcnnclassifier__alpha": [0, 0.1]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(IRIS.meas, LABELS)
    assert search.best_score_ > 0.9
    assert oc.rand() == oc.rand(rng=7)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_adam_takes_the_steps_of_scikit_learns():
    options = {
        "hidden_layer_sizes": (6,),
        "activation": "tanh",
        "solver": "adam",
        "batch_size": 150,
        "alpha": 0.5,
    }
    start = FCNNClassifier(**options, max_iter=1, learning_rate_init=1e-300, random_state=1).fit(
        X, LABELS
    )
    ours = FCNNClassifier(**options, max_iter=20, learning_rate_init=0.01, random_state=1).fit(
        X, LABELS
    )
    theirs = MLPClassifier(**options, max_iter=1, learning_rate_init=0.01, warm_start=True).fit(
        X, LABELS
    )
    # Its epsilon sits before the bias correction, so make that too small to matter.
    theirs.set_params(max_iter=20, epsilon=1e-12, n_iter_no_change=20, random_state=0)
    theirs.coefs_, theirs.intercepts_ = start.coefs_, start.intercepts_
    theirs.fit(X, LABELS)
    np.testing.assert_allclose(ours.loss_curve_, theirs.loss_curve_[1:], rtol=1e-5)
    np.testing.assert_allclose(ours.coefs_[0], theirs.coefs_[0], atol=1e-5)


@pytest.mark.parametrize("solver", ["lbfgs", "sgd", "adam"])
def test_sample_weights_steer_the_fit(solver):
    same, labels, weights = np.zeros((40, 1)), np.arange(40) % 2, 1 + 2 * (np.arange(40) % 2)
    model = FCNNClassifier(solver=solver, random_state=0).fit(same, labels, weights)
    assert model.predict_proba(same[:1])[0] == pytest.approx([0.25, 0.75], abs=0.01)


def test_dropout_and_dev_each_change_the_fit():
    settings = [{}, {"dropout": 0.3}, {"input_dropout": 0.3}, {"dropout": 0.3, "dev_strength": 1}]
    models = [
        FCNNClassifier(solver="adam", max_iter=200, random_state=0, **s).fit(X, LABELS)
        for s in settings
    ]
    assert len({model.coefs_[0].tobytes() for model in models}) == 4
    assert min(model.score(X, LABELS) for model in models) > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dropout": 0.5}, "need solver='adam'"),
        ({"solver": "adm"}, "nearest valid one is 'adam'"),
        ({"hidden_layer_sizes": ()}, "hidden_layer_sizes"),
        ({"random_state": -1}, "random_state"),
        ({"alpha": -1}, "alpha"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=f"^FCNNClassifier: .*{message}"):
        FCNNClassifier(**settings).fit(X, LABELS)


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_alpha_shrinks_a_regression_as_in_scikit_learn(solver):
    inputs, responses = X[:, :3] - X[:, :3].mean(axis=0), X[:, 3]
    options = {"hidden_layer_sizes": (3,), "activation": "identity", "alpha": 60, "random_state": 0}
    ours = FCNNRegressor(**options, solver=solver, batch_size=150, learning_rate_init=0.01)
    theirs = MLPRegressor(**options, solver="lbfgs", tol=1e-9, max_iter=1000)
    predictions = [model.fit(inputs, responses).predict(inputs) for model in (ours, theirs)]
    np.testing.assert_allclose(*predictions, atol=0.01)
