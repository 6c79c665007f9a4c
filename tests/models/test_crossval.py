"""Cross-validation: in parallel, and where octcompat does not follow Octave."""

import gc
import threading
import weakref

import joblib
import numpy as np
import pytest

import octcompat as oc
from octcompat.models.fields import NetworkFields
from octcompat.models.fitting.training import Fit
from tests.models.helpers import assert_same_network, parameters_of, refused


def fold_parameters(Mdl):
    """The bits of every fold, and the draw that follows them."""
    stream = oc.Stream(4)
    folds = oc.crossval(Mdl, KFold=3, rng=stream).Trained
    return np.concatenate([*map(parameters_of, folds), stream.uniform(1)]).tobytes()


@pytest.fixture
def drawing_model(table):
    """One whose folds draw throughout training."""
    return oc.fitcnet(table, "Species", Solver="sgd", IterationLimit=3, Standardize=True, rng=1)


def test_the_number_of_jobs_changes_no_bit(drawing_model):
    with joblib.parallel_config(n_jobs=1):
        serial = fold_parameters(drawing_model)
    assert fold_parameters(drawing_model) == serial
    with joblib.parallel_config(backend="threading", n_jobs=3):
        assert fold_parameters(drawing_model) == serial


def test_folds_train_side_by_side_by_default(monkeypatch, X, Y):
    classifier = oc.fitcnet(X, Y, LayerSizes=100, IterationLimit=2, rng=1)
    both_running, run = threading.Barrier(2, timeout=20), Fit.run

    def run_together(*arguments):
        both_running.wait()
        return run(*arguments)

    monkeypatch.setattr("octcompat.models.fitting.folds.available_cores", lambda: 2)
    monkeypatch.setattr(Fit, "run", run_together)
    assert len(oc.crossval(classifier, KFold=2).Trained) == 2


def test_a_local_dask_cluster_gives_the_same_bits(drawing_model):
    distributed = pytest.importorskip("distributed")
    expected = fold_parameters(drawing_model)
    cluster = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(**cluster, dashboard_address=None) as local,
        distributed.Client(local) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert fold_parameters(drawing_model) == expected
        assert client.run(lambda dask_worker: dask_worker.state.executed_count).popitem()[1] >= 3


def test_tolerances_and_lambda_reach_the_folds(X, Y):
    options = {"LossTolerance": 0.5, "Lambda": 0.01}
    partition = oc.cvpartition(150, "HoldOut", 0.2, rng=1)
    rows = partition.training()
    for fit, y in (oc.fitcnet, Y), (oc.fitrnet, X[:, 0] + 1):
        Mdl = fit(X, y, **options, rng=1)
        prior = {"Prior": Mdl.Prior} if fit is oc.fitcnet else {}
        direct = fit(X[rows], y[rows], **options, **prior, rng=2)
        assert direct.ConvergenceInfo.ConvergenceCriterion == "Loss tolerance reached."
        assert_same_network(oc.crossval(Mdl, CVPartition=partition, rng=2).Trained[0], direct)


@pytest.mark.parametrize("has_gaps", [False, True])
def test_a_class_scores_zero_in_the_fold_that_never_saw_it(X, Y, has_gaps):
    X, Y = X[::10], Y[::10].astype("U10")
    Y[7] = "single"
    if has_gaps:  # a second member, which cannot be trained on
        Y[8], X[8, 0] = "single", np.nan
    Mdl = oc.fitcnet(X, Y, IterationLimit=10, ValidationData=(X, Y), rng=1)
    cv = oc.crossval(Mdl, Leaveout="on", rng=1)
    labels, scores = oc.kfoldPredict(cv, nargout=2)
    assert cv.Trained[7].ClassNames.tolist() == ["setosa", "versicolor", "virginica"]
    assert np.flatnonzero(scores[:, 1] == 0).tolist() == [7]
    assert scores[7].sum() == pytest.approx(1)
    assert labels[7] == cv.Trained[7].predict(X[7])[0]
    assert oc.kfoldLoss(cv) == pytest.approx(np.mean(labels != Y))


def test_refusals_draw_nothing(X, Y, classifier):
    with refused("must be defined over the 150 observations"):
        oc.crossval(classifier, CVPartition=oc.cvpartition(100, "KFold", 2, rng=1))
    with refused("cvpartition"):
        oc.fitcnet(X, Y, KFold=151)
    X[1:, 0] = np.nan
    with pytest.warns(oc.OctaveWarning, match="only 1 of 150 rows"):
        Mdl = oc.fitrnet(X, X[:, 1] + 1, rng=1)
    with refused(r"fold \d has no complete row"):
        oc.crossval(Mdl, KFold=3)


def test_the_constructor_is_crossval_with_a_partition(classifier):
    partition = oc.cvpartition(150, "KFold", 2, rng=1)
    built = oc.ClassificationPartitionedModel(classifier, partition, rng=2)
    assert_same_network(
        built.Trained[1], classifier.crossval(CVPartition=partition, rng=2).Trained[1]
    )
    with refused("unsupported model type"):
        oc.RegressionPartitionedModel(classifier, partition)
    with refused("invalid 'cvpartition' object"):
        oc.ClassificationPartitionedModel(classifier, 2)


def test_each_fold_keeps_its_history_for_plots(regression):
    cv = oc.crossval(regression, KFold=2, rng=1)
    for fold, history in enumerate(cv._fields.FoldHistories, 1):
        rows = cv.Partition.training(fold)
        final = cv.Trained[fold - 1].loss(cv.X[rows], cv.Y[rows])
        assert history["TrainingLoss"][-1] == pytest.approx(final, rel=1e-12)
    assert fold == 2


def test_categorical_predictors_are_reported(drawing_model):
    assert oc.crossval(drawing_model, KFold=2).CategoricalPredictors.tolist() == [2]


def test_functions_of_folds_must_return_numbers(regression):
    cv, lengths = oc.crossval(regression, KFold=2, rng=1), iter([1, 2])
    with refused("fold 2 returned 2 where the first returned 1"):
        cv.kfoldfun(lambda *parts: np.ones(next(lengths)))
    with refused("must return a numeric scalar"):
        cv.kfoldLoss(LossFun=lambda y, fitted, weights: y)


def test_each_folds_predictor_is_built_once_and_goes_with_its_model(drawing_model, monkeypatch):
    built, build = [], NetworkFields.predictor

    def noted(fields):
        built.append(weakref.ref(predictor := build(fields)))
        return predictor

    CV = oc.crossval(drawing_model, KFold=3, rng=1)
    monkeypatch.setattr(NetworkFields, "predictor", noted)
    assert oc.kfoldLoss(CV) == oc.kfoldLoss(CV)
    del CV
    gc.collect()
    assert [predictor() for predictor in built] == [None] * 3
