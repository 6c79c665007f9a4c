"""The history, the residuals and the decision regions of each kind of model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import octcompat as oc
from octcompat import dropout, mlp
from octcompat.estimators import FCNNClassifier, FCNNRegressor
from octcompat.plot import decision_regions, residuals, training_history

IRIS = oc.load("fisheriris")
X, SPECIES = oc.zscore(IRIS.meas[:, 2:]), IRIS.species
CODES, LENGTH = oc.grp2idx(SPECIES), IRIS.meas[:, 0]
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": SPECIES, "y": LENGTH})


def struct(Y, loss, solver):
    output = "linear" if loss == 2 else "softmax"
    return oc.fcnntrain(
        X, Y, 4, "tanh", output, 1, 0.02, 15, False, loss, {"Solver": solver}, rng=1
    )


def perceptron(formula):
    return mlp.train(mlp.create_mlp(formula, TABLE, 4, learning_rate=0.05, rng=1), 30)


def curves(ax):
    lines = [line for scale in ax.figure.axes for line in scale.lines]
    return {line.get_label(): line.get_ydata().tolist() for line in lines}


def test_history_of_a_struct():
    model = struct(CODES, 1, "sgd")
    ax = training_history(model)
    expected = {"Training loss": model.Loss.tolist(), "Training accuracy": model.Accuracy.tolist()}
    assert (curves(ax), ax.get_xlabel()) == (expected, "Epoch")
    assert ax.lines[0].get_xdata().tolist() == list(range(1, 16))
    assert ax.figure.gca() is ax
    assert list(curves(training_history(model, "accuracy"))) == ["Training accuracy"]
    model = struct(CODES, 1, "lbfgs")
    ax = training_history(vars(model))
    assert (curves(ax), ax.get_xlabel()) == ({"Training loss": model.Loss.tolist()}, "Iteration")


def test_history_of_a_full_model_with_validation():
    model = oc.fitrnet(X, LENGTH, ValidationData=(X, LENGTH), ValidationFrequency=4, rng=1)
    table, ax = model.TrainingHistory, training_history(model)
    checked = table.dropna(subset="ValidationLoss")[["Iteration", "ValidationLoss"]]
    assert curves(ax)["Training loss"] == table.TrainingLoss.tolist()
    assert np.array_equal(ax.lines[1].get_xydata(), checked)


@pytest.mark.parametrize(("fit", "y"), [(oc.fitcnet, SPECIES), (oc.fitrnet, LENGTH)])
def test_history_of_each_fold(fit, y):
    folds = oc.cvpartition(150, "KFold", 3, rng=1)
    model = oc.crossval(fit(X, y, IterationLimit=9), CVPartition=folds, rng=2)
    ax = training_history(pickle.loads(pickle.dumps(model)))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Training loss (3 folds)"]
    assert len({tuple(line.get_ydata()) for line in ax.lines}) == 3
    if fit is oc.fitrnet:
        rows = folds.training(1)
        alone = fit(X[rows], y[rows], IterationLimit=9, rng=2)
        assert ax.lines[0].get_ydata().tolist() == alone.TrainingHistory.TrainingLoss.tolist()


def test_history_of_the_other_trainers():
    dropped = dropout.train(X, SPECIES, 4, rounds=450, train_fraction=0.8, rng=1)
    for model in (perceptron("kind ~ a + b"), dropped):
        ax = training_history(model)
        assert curves(ax) == {
            "Training loss": model.train_loss.tolist(),
            "Validation loss": model.valid_loss.tolist(),
            "Training accuracy": model.train_accuracy.tolist(),
            "Validation accuracy": model.valid_accuracy.tolist(),
        }
    assert ax.lines[0].get_xdata().tolist() == [1, 200, 400, 450]
    pipeline = make_pipeline(StandardScaler(), FCNNClassifier(max_iter=5)).fit(X, SPECIES)
    for model in (pipeline, pipeline[-1]):
        expected = {"Training loss": pipeline[-1].loss_curve_.tolist()}
        assert curves(training_history(model)) == expected


def regression(kind):
    """A model, the data to give with it, and its predictions for those rows."""
    if kind == "struct":
        model = struct(LENGTH, 2, "lbfgs")
        return model, (X, LENGTH), oc.fcnnpredict(model, X, nargout=2)[1][:, 0]
    if kind == "mlp":
        model = perceptron("y ~ .")
        return model, (TABLE, "y"), model.predict(TABLE)
    if kind == "dropout":
        model = dropout.train(X, LENGTH[:, None], 4, rounds=50, rng=1)
        return model, (X, LENGTH), model.predict(X)[:, 0]
    if kind == "estimator":
        model = FCNNRegressor(max_iter=9).fit(TABLE[["b", "a"]], LENGTH)
        return model, (TABLE, "y"), model.predict(TABLE[["b", "a"]])
    model = oc.fitrnet(TABLE, "y", IterationLimit=9, rng=1)
    if kind == "folds":
        model = oc.crossval(model, KFold=3, rng=1)
        return model, (), oc.kfoldPredict(model)
    if kind == "compact":
        return oc.compact(model), (TABLE.iloc[:, ::-1],), model.predict(TABLE)
    return model, (), model.predict(TABLE)


@pytest.mark.parametrize(
    "kind", ["struct", "full", "compact", "folds", "mlp", "dropout", "estimator"]
)
def test_residuals(kind):
    model, data, fitted = regression(kind)
    points = residuals(model, *data).lines[1].get_xydata()
    assert np.array_equal(points, np.column_stack((fitted, LENGTH - fitted)))


def test_residuals_of_a_perceptrons_own_rows():
    model = perceptron("y ~ .")
    lines = residuals(model).lines[1:]
    for line, rows in zip(lines, (model.train_rows, model.valid_rows), strict=True):
        assert np.allclose(line.get_ydata(), LENGTH[rows] - model.predict(TABLE.iloc[rows]))


def test_residuals_of_several_outputs():
    model = struct(IRIS.meas[:, :2], 2, "sgd")
    expected = IRIS.meas[:, :2] - oc.fcnnpredict(model, X, nargout=2)[1]
    lines = residuals(model, X, IRIS.meas[:, :2]).lines[1:]
    assert np.array_equal([line.get_ydata() for line in lines], expected.T)


def classifier(kind):
    """A model, the data to give with it, and a function from points to its labels."""
    if kind == "struct":
        model = struct(CODES, 1, "lbfgs")
        return model, (X, CODES), lambda points: oc.fcnnpredict(model, points)
    if kind in ("mlp", "mlp with data"):
        model, data = perceptron("kind ~ a + b"), () if kind == "mlp" else (TABLE, "kind")
        return model, data, lambda p: model.predict(pd.DataFrame(p, columns=["a", "b"]), "labels")
    if kind == "dropout":
        model = dropout.train(X, SPECIES, 8, rounds=600, rng=1)
        return model, (X, SPECIES), lambda points: model.predict(points, "labels")
    if kind == "estimator":
        model = FCNNClassifier(max_iter=20, random_state=1).fit(X, SPECIES)
        return model, (X, SPECIES), model.predict
    classes = ["virginica", "setosa", "versicolor"]
    model = oc.fitcnet(X, pd.Categorical(SPECIES), ClassNames=classes, IterationLimit=20, rng=1)
    if kind == "folds":
        folds = oc.crossval(model, KFold=3, rng=1)

        def vote(points):
            ballots = np.array([np.asarray(fold.predict(points)) for fold in folds.Trained]).T
            return [max(folds.ClassNames, key=ballot.tolist().count) for ballot in ballots]

        return folds, (), vote
    return (
        (model, (), model.predict)
        if kind == "full"
        else (model.compact(), (X, SPECIES), model.predict)
    )


def painted(ax, steps):
    """The centre of each pixel, and the legend's name for its colour."""
    left, right, bottom, top = ax.images[0].get_extent()
    shares = (np.arange(steps) + 0.5) / steps
    grid = np.meshgrid(left + shares * (right - left), bottom + shares * (top - bottom))
    assert ax.images[0].origin == "lower"
    colors = 1 - (1 - np.asarray(ax.images[0].get_array()).reshape(-1, 1, 3)) / 0.3
    nearest = np.abs(colors - [line.get_color() for line in ax.lines]).sum(axis=2).argmin(axis=1)
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    return np.column_stack([axis.ravel() for axis in grid]), [names[k] for k in nearest]


@pytest.mark.parametrize(
    "kind", ["struct", "full", "compact", "folds", "mlp", "mlp with data", "dropout", "estimator"]
)
def test_regions_have_the_colour_of_the_class_predicted(kind):
    model, data, predict = classifier(kind)
    ax = decision_regions(model, *data, resolution=12)
    points, names = painted(ax, 12)
    assert names == [str(label) for label in predict(points)]
    assert len(set(names)) > 1
    setosa = next(line for line in ax.lines if line.get_label() in ("setosa", "1"))
    assert np.allclose(np.sort(setosa.get_xydata(), axis=0), np.sort(X[:50], axis=0))


@pytest.mark.parametrize("own_rows", [True, False])
def test_regions_hold_other_predictors_at_typical_values(own_rows):
    table = TABLE.assign(size=np.where(LENGTH > 5.2, "long", "short"), wide=X[:, 1] > 1)
    table.loc[3, "b"] = np.nan
    model = oc.fitcnet(table, "kind", IterationLimit=30, rng=1)
    ax = decision_regions(model, None if own_rows else table, features=("y", 1), resolution=15)
    points, names = painted(ax, 15)
    rows = pd.DataFrame(points, columns=["y", "a"]).assign(
        b=table.b.median(), size="long", wide=False
    )
    assert names == model.predict(rows).tolist()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("y", "a")
    with pytest.raises(oc.OctaveError, match="'size' is categorical"):
        decision_regions(model, features=("a", "size"))


def test_regions_show_a_class_that_the_model_lacks():
    ax = decision_regions(oc.fitcnet(X[50:], SPECIES[50:], rng=1), X, SPECIES, resolution=4)
    sizes = {line.get_label(): len(line.get_xdata()) for line in ax.lines}
    assert sizes == {"versicolor": 50, "virginica": 50, "setosa": 50}


@pytest.mark.parametrize(
    ("draw", "text"),
    [
        (lambda net, reg: training_history(net.compact()), "compact model keeps no history"),
        (lambda net, reg: training_history(net, "accuracy"), "recorded no accuracy"),
        (lambda net, reg: training_history(net, "los"), "nearest valid one is 'loss'"),
        (lambda net, reg: training_history(FCNNRegressor()), "has not been fitted"),
        (lambda net, reg: training_history(mlp.create_mlp("y ~ a", TABLE)), "history is empty"),
        (lambda net, reg: residuals(net), "Use confusionchart"),
        (lambda net, reg: residuals(struct(CODES, 1, "lbfgs"), X, CODES), "Use confusionchart"),
        (lambda net, reg: residuals(reg.compact()), "give X"),
        (lambda net, reg: residuals(reg, X), "y must hold"),
        (lambda net, reg: residuals(reg, X, LENGTH[1:]), "150 x 1"),
        (lambda net, reg: residuals(reg, IRIS.meas, LENGTH), "2 columns, not 4"),
        (lambda net, reg: residuals(reg.crossval(KFold=2), X, LENGTH), "its own rows"),
        (lambda net, reg: residuals("model"), "not a str"),
        (lambda net, reg: decision_regions(FCNNClassifier(), X), "not been fitted"),
        (lambda net, reg: decision_regions(reg), "a regression has no classes"),
        (lambda net, reg: decision_regions(net, features=(0, 1)), "from 1 to 2"),
        (lambda net, reg: decision_regions(net, features=(1, 1)), "two different"),
        (lambda net, reg: decision_regions(net, X, CODES), "none of the model's classes"),
        (lambda net, reg: decision_regions(net, X, SPECIES[1:]), "each of the 150 rows"),
        (lambda net, reg: decision_regions(net, resolution=10**7), "out of memory"),
    ],
)
def test_refusals_name_the_cause(draw, text):
    models = oc.fitcnet(X, SPECIES, IterationLimit=3), oc.fitrnet(X, LENGTH, IterationLimit=3)
    with pytest.raises(oc.OctaveError, match=text):
        draw(*models)
