"""`OptimizeHyperparameters`."""

import pickle

import joblib
import numpy as np
import pytest
from matplotlib import pyplot

import octcompat as oc
from octcompat.models.fitting.training import Fit
from tests.models.helpers import assert_same_network, refused


def tuned(X, Y, what="auto", fit=oc.fitcnet, fixed=(), **how):
    how = {"MaxObjectiveEvaluations": 4, "Kfold": 3, "Verbose": 0, "ShowPlots": False} | how
    options = {"IterationLimit": 15, "HyperparameterOptimizationOptions": how, **dict(fixed)}
    return fit(X, Y, OptimizeHyperparameters=what, **options, rng=1)


def trials_of(Mdl):
    return Mdl.HyperparameterOptimizationResults.Trials.drop(columns="Runtime")


def test_the_model_has_the_settings_of_the_best_trial(X, Y):
    Mdl = tuned(X, Y, MaxObjectiveEvaluations=12)
    results, settings = Mdl.HyperparameterOptimizationResults, Mdl.ModelParameters
    best = results.XAtMinObjective.iloc[0]
    assert results.NumObjectiveEvaluations == len(results.Trials) == 12
    assert results.MinObjective == results.Trials.Objective.min() < 0.1
    assert Mdl.LayerSizes.tolist() == best.filter(like="Layer_").tolist()
    assert (settings.Lambda, Mdl.Activations) == (best.Lambda, best.Activations)
    assert results.Trials.Lambda.between(1e-5 / 150, 1e5 / 150).all()
    assert Mdl.resubLoss() < 0.1


@pytest.mark.parametrize("fit", [oc.fitcnet, oc.fitrnet])
def test_the_objective_is_the_cross_validated_loss(X, fit):
    y, partition = np.round(X[:, 0]), oc.cvpartition(150, "KFold", 3, rng=5)
    variables = oc.hyperparameters("fitcnet", X, y)[3:4]
    variables[0].Range = [0.01, 0.01]
    Mdl = tuned(X, y, variables, fit, MaxObjectiveEvaluations=1, Kfold=None, CVPartition=partition)
    base, stream = (
        fit(X, y, Lambda=0.01, IterationLimit=15, GradientTolerance=1e-4, rng=2),
        oc.Stream(1),
    )
    oc.rand(rng=stream)  # the sampler's seed
    loss = base.crossval(CVPartition=partition, rng=stream).kfoldLoss()
    expected = loss if fit is oc.fitcnet else np.log1p(loss)
    assert trials_of(Mdl).Objective.item() == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize("backend", ["threading", pytest.param("dask", marks=pytest.mark.slow)])
def test_the_seed_alone_decides(X, Y, backend, request):
    with joblib.parallel_config(n_jobs=1):
        alone = tuned(X, Y, Repartition=True)
    if backend == "dask":
        from distributed import Client

        client = Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None)
        request.addfinalizer(client.close)
    with joblib.parallel_config(backend, n_jobs=2):
        together = tuned(X, Y, Repartition=True)
    assert_same_network(alone, together)
    assert trials_of(alone).equals(trials_of(together))


def test_a_grid_is_tried_once_through(X, Y):
    how = {"Optimizer": "gridsearch", "NumGridDivisions": 3, "MaxObjectiveEvaluations": None}
    Mdl = tuned(X, Y, ["Lambda", "standardize"], fixed={"LayerSizes": [4, 3]}, **how)
    trials = trials_of(Mdl).sort_values(["Standardize", "Lambda"])
    np.testing.assert_allclose(trials.Lambda * 150, [1e-5, 1, 1e5] * 2)
    assert trials.Standardize.tolist() == [False] * 3 + [True] * 3
    assert Mdl.LayerSizes.tolist() == [4, 3]


def test_variables_can_be_edited(X, Y):
    variables = oc.hyperparameters("fitcnet", X, Y)
    variables[0].Range, variables[1].Optimize = [4, 4], False
    for variable in variables[6:10]:
        variable.Range, variable.Optimize = [3, 6], True
    Mdl = tuned(X, Y, variables, fixed={"Activations": "elu"}, Optimizer="randomsearch")
    assert len(Mdl.LayerSizes) == 4
    assert set(Mdl.LayerSizes) <= {3, 4, 5, 6}
    assert Mdl.Activations == "elu"
    assert "LayerBiasesInitializer" in trials_of(tuned(X, Y, "all"))


def test_progress_is_printed_and_drawn(X, Y, capsys):
    Mdl = tuned(X, Y, Verbose=1, ShowPlots=True)
    _, header, _, *lines = capsys.readouterr().out.splitlines()
    assert header.replace(" ", "").startswith(
        "|Iter|Evalresult|Objective|Objectiveruntime|BestSoFar"
    )
    best = trials_of(Mdl).Objective.cummin()
    np.testing.assert_allclose([float(line.split("|")[5]) for line in lines], best, rtol=1e-4)
    for ax in pyplot.gca(), oc.plot.search_history(Mdl):
        np.testing.assert_array_equal(ax.lines[1].get_ydata(), best)
    pyplot.close("all")


def test_the_trials_are_stored_with_the_model(X, Y, tmp_path):
    Mdl = tuned(X, Y)
    Mdl.savemodel(tmp_path / "m")
    for again in oc.loadmodel(tmp_path / "m"), pickle.loads(pickle.dumps(Mdl)):
        assert trials_of(again).astype(trials_of(Mdl).dtypes).equals(trials_of(Mdl))


def test_max_time_and_ctrl_c_leave_the_process_usable(X, Y, monkeypatch):
    expected = tuned(X, Y)
    assert len(trials_of(tuned(X, Y, MaxTime=1e-3, MaxObjectiveEvaluations=10**6))) < 100

    def interrupt(*args, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Fit, "run", interrupt)
        with pytest.raises(KeyboardInterrupt):
            tuned(X, Y)
    assert_same_network(tuned(X, Y), expected)


@pytest.mark.parametrize(
    ("what", "how", "pattern"),
    [
        ("Lamda", {}, "nearest valid one is 'lambda'"),
        (3, {}, "must be 'none', 'auto'"),
        ("auto", {"MaxEvaluations": 3}, "nearest valid one is 'MaxObjectiveEvaluations'"),
        ("auto", {"Kfold": 3, "Holdout": 0.2}, "give only one of"),
        ("auto", {"Kfold": 151}, "cvpartition"),
        ("auto", {"MaxTime": -1}, "MaxTime must be a positive"),
    ],
)
def test_refusals(X, Y, what, how, pattern):
    with refused(pattern):
        oc.fitcnet(X, Y, OptimizeHyperparameters=what, HyperparameterOptimizationOptions=how)


def test_a_bad_range_or_a_partition_beside_the_search_is_refused(X, Y):
    variables = oc.hyperparameters("fitcnet", X, Y)
    variables[1].Range = ["relu", "swish", "tanh"]
    with refused("unsupported 'Activation'"):
        oc.fitcnet(X, Y, OptimizeHyperparameters=variables)
    variables[0].Range = [1, 6]
    with refused("the Range of NumLayers"):
        oc.fitcnet(X, Y, OptimizeHyperparameters=variables)
    with refused("cannot return a cross-validated model"):
        oc.fitcnet(X, Y, OptimizeHyperparameters="auto", KFold=5)
