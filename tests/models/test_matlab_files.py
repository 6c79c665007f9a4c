"""Networks that MATLAB's `fitcnet` and `fitrnet` trained, and our own models through `save`."""

import dataclasses
import functools
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from tests.io.matlab import cell, handle, instance, real_files, struct, write
from tests.io.support import FIXTURES, FORMATS, round_trip
from tests.models.matlab_layout import (
    captured_handle,
    export,
    labels,
    session,
    stored_handle,
    trained,
)
from tests.plot.conftest import _no_windows  # noqa: F401 - a fixture for every test

IRIS = oc.load("fisheriris")
NAMES = ["SL", "SW", "PL", "PW"]
TABLE = pd.DataFrame(IRIS.meas, columns=NAMES)
RESPONSES = {
    "text": IRIS.species,
    "categorical": pd.Categorical(IRIS.species, ["virginica", "setosa", "versicolor"]),
    "numbers": oc.grp2idx(IRIS.species) * 1.5,
    "logical": IRIS.species == "virginica",
    "regression": IRIS.meas[:, 1],
}
each_version = pytest.mark.parametrize("version", ["v7", "v7.3"])


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@functools.cache
def fitted(response="text", **options):
    """A model of the first, third and fourth measurements."""
    fit = oc.fitrnet if response == "regression" else oc.fitcnet
    layers = {"LayerSizes": [4, 3], "Activations": ["tanh", "sigmoid"], "IterationLimit": 12}
    given = TABLE.drop(columns="SW"), RESPONSES[response]
    return fit(*given, Standardize=True, rng=oc.Stream(1), **layers, **options)


def loaded(value, version="v7"):
    write("file", {"x": value}, version)
    return oc.load("file").x


def outputs(model, X=TABLE):
    if not hasattr(model, "ClassNames"):
        return model.predict(X).tolist()
    classes, scores = model.predict(X, nargout=2)
    return classes.dtype.name, list(classes), scores.tolist()


@pytest.mark.parametrize("response", RESPONSES)
@pytest.mark.parametrize("form", [lambda model: model, oc.compact], ids=["full", "compact"])
def test_a_network_becomes_our_own_model(form, response):
    original, Y = form(fitted(response)), RESPONSES[response]
    model = loaded(trained(original))
    assert (type(model), outputs(model)) == (type(original), outputs(original))
    assert oc.loss(model, TABLE, Y) == oc.loss(original, TABLE, Y)
    assert model.predict([[np.nan, 1, 1]])[0] == original.predict([[np.nan, 1, 1]])[0]
    assert outputs(pickle.loads(pickle.dumps(model))) == outputs(original)


@each_version
def test_wherever_it_sits(version):
    nested = struct(models=cell("a", instance("Holder", inside=trained(fitted()))))
    assert outputs(loaded(nested, version).models[1].properties.inside) == outputs(fitted())


def test_a_full_model_keeps_its_data_settings_and_history():
    original = fitted(Lambda=0.01)
    model = loaded(trained(original, {"ObservationsInRows": False}, PrivX=original.X.T))
    assert (model.resubLoss(), model.ModelParameters.Lambda) == (original.resubLoss(), 0.01)
    assert model.TrainingHistory.TrainingLoss.equals(original.TrainingHistory.TrainingLoss)
    folds = (one.crossval(KFold=3, rng=oc.Stream(2)) for one in (model, original))
    assert len({one.kfoldLoss() for one in folds}) == 1


def test_a_fit_that_stored_no_history_still_counts_its_iterations():
    summary = struct(Iterations=12.0, TrainingLoss=0.5, History=np.empty((0, 0)))
    model = round_trip(loaded(trained(fitted(), ConvergenceInfo=summary)), "text")
    assert (model.ConvergenceInfo.Iterations, len(model.TrainingHistory)) == (12, 0)


def test_the_figures_take_it():
    model = loaded(trained(fitted()))
    oc.plot.training_history(model)
    oc.plot.decision_regions(model, features=("PL", "PW"))
    oc.plotPartialDependence(model, "PL", "setosa")
    assert any(plt.figure(number).axes[0].has_data() for number in plt.get_fignums())


def test_unnamed_predictors_a_constant_one_and_a_named_transform():
    original = oc.compact(fitted())
    sigma, logit = np.array([[0, 1.0, 2]]), stored_handle("@classreg.learning.transform.logit")
    model = loaded(
        trained(original, {"PredictorNames": 3.0}, Sigma=sigma, PrivScoreTransform=logit)
    )
    assert (model.PredictorNames.tolist(), model.Sigma.tolist()) == (["x1", "x2", "x3"], [1, 1, 2])
    assert model.ScoreTransform == "logit"


def test_matlab_picks_labels_by_cost_and_octave_would_not():
    ours, cost = oc.compact(fitted()), np.array([[0, 1, 1], [1, 0, 1], [1e9, 1e9, 0]])
    model = loaded(trained(ours, classes={"Cost": cost}))
    X = IRIS.meas[:, [0, 2, 3]]
    highest, scores = ours.predict(X, nargout=2)
    cheapest = ours.ClassNames[(scores @ cost).argmin(axis=1)]
    assert (cheapest != highest).any()
    oc.save("kept.mat", {"model": model})
    for same in model, oc.load("kept.mat").model, pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(same.predict(X), cheapest)
    with pytest.raises(oc.OctaveError, match="Assign Cost = None first"):
        model.savemodel("m")
    model.Cost = None
    model.savemodel("m")
    np.testing.assert_array_equal(oc.loadmodel("m").predict(X), highest)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"summary": {"CategoricalPredictors": 2.0}}, "categorical predictors"),
        ({"classes": {"NonzeroProbClasses": labels(np.array(["setosa"]))}}, "ClassNames in"),
        ({"OutputTransformation": struct(Mu=1.0)}, "StandardizeResponses"),
        ({"PrivScoreTransform": stored_handle("@mine")}, "custom function @mine"),
        ({"Activations": "swish"}, "'Activations' is wrong"),
        ({"LayerSizes": np.array([[4.0, 99]])}, "'LayerWeights' is wrong"),
        ({"NeuralNetworkImpl": instance("Impl", Network=1.0)}, "not laid out as expected"),
    ],
)
def test_what_would_predict_otherwise_is_refused_by_name(change, cause):
    model = loaded(export(oc.compact(fitted()), NAMES, **change))
    network = model.ClassificationNeuralNetwork
    for use in (
        lambda X: network.predict(X),
        functools.partial(oc.predict, network),
        model.predictFcn,
    ):
        with pytest.raises(oc.OctaveError, match=f"cannot be used: .*{cause}"):
            use(TABLE)


@each_version
def test_an_export_keeps_its_fields_and_its_function_picks_columns(version):
    model = loaded(export(fitted(), NAMES), version)
    assert model.RequiredVariables.tolist() == NAMES
    assert outputs(model.ClassificationNeuralNetwork) == outputs(fitted())
    classes, scores = model.predictFcn(TABLE.assign(extra="a").iloc[:, ::-1], nargout=2)
    assert (list(classes), scores.tolist()) == outputs(fitted())[1:]
    with pytest.raises(oc.OctaveError, match="needs a table that has 'SW'"):
        model.predictFcn(TABLE.drop(columns="SW"))
    with pytest.raises(oc.OctaveError, match="nargout=2"):
        _, _ = model.predictFcn(TABLE[:2])


@pytest.mark.parametrize("mark", ["", "'"])
def test_an_export_that_was_trained_on_a_matrix(mark):
    original = fitted("regression")
    text = f"@(x)array2table(x{mark},'VariableNames',predictorNames)"
    function = loaded(export(original, NAMES, text)).predictFcn
    X = IRIS.meas.T if mark else IRIS.meas
    assert function(X).tolist() == outputs(original)
    assert function(IRIS.meas[0]).tolist() == outputs(original)[:1]
    with pytest.raises(oc.OctaveError, match="needs 4 predictors, not 150"):
        function(X.T)


@pytest.mark.parametrize(
    "text", ["@(x)array2table((table2array(x)-centers)*coefficients)", "@(x)system(x)", "@log"]
)
def test_any_other_step_is_an_error_and_never_skipped(text):
    model = loaded(export(fitted(), NAMES, step=captured_handle(text, centers=1.0)))
    with pytest.raises(oc.OctaveError, match="only the picking of columns") as caught:
        model.predictFcn(TABLE)
    assert text in str(caught.value)
    assert outputs(model.ClassificationNeuralNetwork) == outputs(fitted())


def test_steps_that_do_nothing_cannot_multiply_without_end():
    step = captured_handle("@(x)x")
    model = oc.compact(fitted())
    assert len(loaded(export(model, NAMES, step=step)).predictFcn(TABLE)) == 150
    for _ in range(8):
        step = captured_handle(f"@(x){'f(' * 40}x{')' * 40}", f=step)
    assert "it has the step" in loaded(export(model, NAMES, step=step)).predictFcn.reason


def test_the_limit_covers_what_a_model_would_build():
    model, many = oc.compact(fitted()), labels(np.arange(20_000.0))
    wide = instance("Impl", LayerWeights=cell(np.empty((0, 2**30))))
    for saved in (
        trained(model, {"PredictorNames": 3.0}, NeuralNetworkImpl=wide),
        trained(model, classes={"ClassNames": many, "NonzeroProbClasses": many}),
    ):
        with pytest.raises(oc.OctaveError, match="unpacks to more than"):
            loaded(saved)
    names = cell("n" * 100_000, *["x"] * 6000)  # which NumPy would pad to one length
    assert "fewer or shorter" in loaded(trained(model, {"PredictorNames": names})).reason


def test_an_export_of_another_kind_of_model_names_it():
    function = loaded(handle("@(x)predict(m,x)", m=instance("ClassificationSVM", Bias=1.0)))
    with pytest.raises(oc.OctaveError, match="predicts with a ClassificationSVM"):
        function(TABLE)


def test_a_session_is_walked_as_in_matlab():
    write("file", {"SessionData": session(fitted())})
    assert list(map(outputs, networks_in(oc.load("file")))) == [outputs(fitted())]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("response", RESPONSES)
def test_save_takes_models_anywhere_and_load_gives_them_back(response, format):
    model = fitted(response)
    oc.save("file", {"Mdl": model, "s": {"both": [model.compact(), 2]}}, format)
    again = oc.load("file")
    assert (type(again.Mdl), type(again.s.both[0])) == (type(model), type(model.compact()))
    assert outputs(again.Mdl) == outputs(again.s.both[0]) == outputs(model)
    assert again.Mdl.resubLoss() == model.resubLoss()


@pytest.mark.parametrize("format", FORMATS)
def test_whole_numbers_stay_whole(format):
    given = IRIS.meas, np.arange(150) // 50
    model = oc.fitcnet(*given, ValidationData=given, IterationLimit=2, rng=oc.Stream(1))
    trials = {"Layer_1_Size": np.array([3, 7]), "Objective": np.ones(2), "Runtime": np.ones(2)}
    model = model._from_fields(dataclasses.replace(model._fields, SearchTrials=trials))
    again = round_trip(model, format)
    assert (outputs(again, IRIS.meas), again.Y.dtype) == (outputs(model, IRIS.meas), np.int64)
    assert type(again.ConvergenceInfo.ValidationChecks) is int
    found = (one.HyperparameterOptimizationResults.Trials for one in (again, model))
    pd.testing.assert_frame_equal(*found)


def cars():
    s = oc.load("carsmall")
    return pd.DataFrame({"Weight": s.Weight, "Origin": s.Origin, "MPG": s.MPG}).dropna()


@pytest.mark.parametrize("format", FORMATS)
def test_categorical_predictors_and_an_export_come_back(format):
    model = oc.fitrnet(cars(), "MPG", Standardize=True, IterationLimit=5, rng=oc.Stream(1))
    assert outputs(round_trip(model, format), cars()) == outputs(model, cars())
    again = round_trip(loaded(export(fitted(), NAMES)), format, squeeze=True)
    assert list(again.predictFcn(TABLE)) == outputs(fitted())[1]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("response", RESPONSES)
def test_cross_validated_models_and_partitions_come_back(response, format):
    model = fitted(response, KFold=3)
    again, partition = round_trip([model, model.Partition], format, squeeze=True)
    assert (type(again), again.kfoldLoss()) == (type(model), model.kfoldLoss())
    assert list(again.kfoldPredict()) == list(model.kfoldPredict())
    assert vars(again.ModelParameters).keys() == vars(model.ModelParameters).keys()
    twins = (one.repartition(rng=oc.Stream(3)) for one in (partition, model.Partition))
    assert np.array_equal(*(one.test(2) for one in twins))


def test_a_custom_transform_is_refused_and_a_damaged_model_says_what_is_wrong():
    model = oc.compact(fitted())
    oc.save("file", {"Mdl": model})
    model.ScoreTransform = np.sqrt
    for custom in model, fitted(KFold=2, ScoreTransform=np.sqrt):
        with pytest.raises(oc.OctaveError, match="save: 'ScoreTransform' is a custom function"):
            oc.save("file", {"Mdl": custom})
    Path("file").write_text(Path("file").read_text().replace("name: Sigma", "name: Gone"))
    with pytest.raises(oc.OctaveError, match="variable 'Sigma' is missing"):
        oc.load("file").Mdl.predict(TABLE)


@pytest.mark.parametrize("format", FORMATS)
def test_a_stored_workspace_of_models_opens(format):
    """Never regenerate these fixtures: they stand for the files that users keep."""
    s = oc.load(FIXTURES / f"workspace-{format}.mat")
    for scores in (s.full.predict(TABLE, nargout=2)[1], s.export.predictFcn(TABLE, nargout=2)[1]):
        np.testing.assert_allclose(scores[::30], s.scores, rtol=1e-12)
    np.testing.assert_allclose(s.folds.kfoldLoss(), s.loss, rtol=1e-12)
    np.testing.assert_allclose(s.net(s.x), s.y, rtol=1e-12)
    assert np.array_equal(s.partition.test(1), s.folds.Partition.test(1))


OF_PLAIN_SCRIPTS = [f"*+diagnosis-system/*/{name}.mat" for name in ("*NW", "HHI_MLModel", "model")]


def networks_in(workspace):
    if not hasattr(workspace, "SessionData"):
        values = [getattr(v, "ClassificationNeuralNetwork", v) for v in vars(workspace).values()]
        return [value for value in values if isinstance(value, oc.ClassificationNeuralNetwork)]
    found = []
    for entry in workspace.SessionData.ModelList:
        inner = entry.TrainedModel
        while hasattr(inner, "DecoratedTrainedModel"):
            inner = inner.DecoratedTrainedModel
        found += [inner.NeuralNetwork] if hasattr(inner, "NeuralNetwork") else []
    return found


def objective(model):
    """What MATLAB minimises."""
    if hasattr(model, "ClassNames"):
        scores = model.resubPredict(nargout=2)[1]
        truth = pd.Index(list(model.ClassNames)).get_indexer(list(model.Y))
        losses = -np.log(scores[np.arange(len(scores)), truth]) / scores.shape[1]
    else:
        losses = (model.resubPredict() - model.Y) ** 2
    squares = sum((part**2).sum() for part in (*model.LayerWeights, *model.LayerBiases))
    return np.average(losses, weights=model.W) + model.ModelParameters.Lambda / 2 * squares


@pytest.mark.parametrize(
    "path",
    real_files("*/*LearnerSession.mat", "*/*/WideNeuralNetwork*", *OF_PLAIN_SCRIPTS),
)
def test_real_networks_give_the_training_loss_that_matlab_stored(path):
    models = networks_in(oc.load(path))
    assert models
    for model in models:
        assert objective(model) == pytest.approx(model.ConvergenceInfo.TrainingLoss, 1e-10, abs=0)


@pytest.mark.parametrize("path", real_files("*/*/WideNeuralNetwork*"))
def test_a_real_export_predicts_its_training_rows_through_its_function(path):
    model = oc.load(path).trainedModel
    network = model.ClassificationNeuralNetwork
    table = pd.DataFrame(network.X, columns=model.RequiredVariables).iloc[:, ::-1]
    assert np.array_equal(model.predictFcn(table), network.Y)


@pytest.mark.parametrize("path", real_files("*/NeuralNetworkModel*"))
def test_a_real_compact_model_classifies_the_data_of_its_session(path):
    network = oc.load(path).trainedModel2.ClassificationNeuralNetwork
    full = networks_in(oc.load(path.with_name("ClassificationLearnerSession.mat")))[0]
    table = pd.DataFrame(full.X, columns=full.PredictorNames)
    assert oc.loss(network, table, full.Y) < 0.2  # among eight classes
