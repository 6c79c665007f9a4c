"""Fitting with Python's own types, and where octcompat does not follow Octave."""

import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from octcompat.models.inputs.options import OPTION_NAMES
from tests.models.helpers import assert_same_network, refused

QUICK = {"IterationLimit": 5, "rng": 1}


@pytest.mark.parametrize(
    ("convert", "dtype"),
    [
        (lambda codes: codes, "int64"),
        (lambda codes: codes.astype(np.uint8), "uint8"),
        (lambda codes: codes.astype(np.float32)[:, None], "float32"),
        (lambda codes: codes.tolist(), "int64"),
        (lambda codes: pd.Series(codes, dtype="Int64", index=codes + 7), "int64"),
        (lambda codes: pd.DataFrame({"y": codes}), "int64"),
        (lambda codes: [str(code) for code in codes], "<U1"),
        (lambda codes: pd.Series(codes.astype(str)), "<U1"),
        (lambda codes: pd.Series(codes, dtype="category"), "category"),
    ],
)
def test_labels_come_back_with_their_type(X, convert, dtype):
    codes = np.repeat([0, 1, 2], 50)
    Mdl = oc.fitcnet(X, convert(codes), Standardize=True, IterationLimit=40, rng=1)
    for labels in Mdl.predict(X), oc.kfoldPredict(oc.crossval(Mdl, KFold=3, rng=1)):
        assert (str(labels.dtype), labels.shape) == (dtype, (150,))
        assert np.mean(np.asarray(labels).astype(float) == codes) > 0.9
    assert Mdl.loss(X, convert(codes)) < 0.1


def test_intervals_from_pandas_cut_are_classes(X):
    bands = pd.cut(X[:, 2], 3)
    cv = oc.fitcnet(X, bands, Standardize=True, KFold=3, IterationLimit=40, rng=1)
    assert cv.ClassNames.tolist() == bands.categories.tolist()
    assert cv.kfoldLoss() == pytest.approx(np.mean(cv.kfoldPredict() != bands))
    assert cv.kfoldLoss() < 0.1


def test_pairs_and_keywords_mix_in_any_case(X, Y):
    Mdl = oc.fitcnet(X, Y, "layersizes", (4, 2), STANDARDIZE=1, Weights=None, Cost=[], **QUICK)
    assert_same_network(Mdl, oc.fitcnet(X=X, Y=Y, LayerSizes=[4, 2], Standardize=True, **QUICK))
    assert_same_network(
        Mdl, oc.ClassificationNeuralNetwork(X, Y, LayerSizes=[4, 2], Standardize=True, **QUICK)
    )


def test_a_private_stream_leaves_the_global_one_alone(X, Y):
    oc.rng(1)
    private = oc.fitcnet(X, Y, **QUICK)
    oc.crossval(private, KFold=2, rng=5)
    assert_same_network(oc.fitcnet(X, Y, IterationLimit=5), private)


@pytest.mark.parametrize("dtype", [np.int16, np.float32, bool])
def test_any_number_type_is_computed_in_double(X, dtype):
    A, y = (X * 10 - 30).clip(0).astype(dtype), (X[:, 0] * 10).astype(np.int16)
    Mdl = oc.fitrnet(A, y, Standardize=True, **QUICK)
    assert_same_network(
        Mdl, oc.fitrnet(A.astype(float), y.astype(float), Standardize=True, **QUICK)
    )
    assert Mdl.loss(A, y) == pytest.approx(np.mean((y - Mdl.predict(A)) ** 2), rel=1e-12)


def test_python_integers_are_weights_and_costs(X, Y):
    counts, cost = np.arange(150) % 4, 1 - np.eye(3, dtype=int)
    Mdl = oc.fitcnet(X, Y, Weights=counts, Cost=cost, **QUICK)
    assert_same_network(Mdl, oc.fitcnet(X, Y, Weights=counts * 1.0, **QUICK))


def test_weights_whose_sum_overflows(X, Y):
    weights = 1.0 + np.arange(150) % 4
    huge = oc.fitcnet(X, Y, Weights=weights * 2.0**1020, Standardize=True, **QUICK)
    assert_same_network(huge, oc.fitcnet(X, Y, Weights=weights, Standardize=True, **QUICK))
    assert huge.loss(X, Y, Weights=weights * 2.0**1020) == huge.loss(X, Y, Weights=weights)


@pytest.mark.parametrize("weights", [None, np.linspace(1, 2, 150)])
@pytest.mark.parametrize("fit", [oc.fitcnet, oc.fitrnet])
def test_a_constant_column_is_not_scaled(X, fit, weights):
    X[:, 1] = 0.1
    assert fit(X, np.arange(150) // 50, Standardize=True, Weights=weights, **QUICK).Sigma[1] == 1


def test_a_column_that_is_constant_where_there_is_weight_is_not_scaled(X, Y):
    X[:100, 1] = 0.1
    assert oc.fitcnet(X, Y, Standardize=True, Prior=[3, 4, 0], **QUICK).Sigma[1] == 1


def test_a_class_with_no_complete_row_is_named(X, Y):
    X[Y == "versicolor", 2] = np.nan
    with refused("every row of class 'versicolor' has a missing predictor"):
        oc.fitcnet(X, Y)
    assert len(oc.fitcnet(X, Y, ClassNames=["setosa", "virginica"], **QUICK).ClassNames) == 2


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"Weights": np.r_[np.ones(149), np.inf]}, "finite. Element 150 is inf"),
        ({"Prior": [1, np.inf, 1]}, "'Prior' must be"),
        ({"LearningRate": np.inf, "Solver": "sgd"}, "'LearningRate' must be"),
        ({"LayerSizes": [10**7, 10**7]}, "out of memory"),
        ({"Standardise": True}, "'Standardise'; the nearest valid one is 'Standardize'"),
        ({"CategoricalPredictors": [0]}, "counted from 1"),
        ({"rng": "seven"}, "rng must be"),
    ],
)
def test_bad_options_are_refused_before_drawing(X, Y, options, pattern):
    with refused(pattern):
        oc.fitcnet(X, Y, **options)


def test_bad_data_is_refused_before_drawing(X, Y):
    with refused("predictor 'x1' cannot be standardized"):
        oc.fitcnet(X * [1e200, 1, 1, 1], Y, Standardize=True)
    with refused("vector of labels of one type"):
        oc.fitcnet(X, ["a", 1] * 75)
    with refused("vector of labels"):
        oc.fitcnet(X, np.eye(3)[np.arange(150) % 3])
    with refused("It is 3-D"):
        oc.fitcnet(X[:, :, None], Y)
    with refused("No row has both"):
        oc.fitcnet(X, np.full(150, np.nan))
    Y[0], X[4, 1] = "", -np.inf
    with refused("Row 5 holds Inf"):
        oc.fitcnet(X, Y)


def test_a_diverged_model_warns_and_will_not_predict(X):
    with pytest.warns(oc.OctaveWarning, match="diverged"):
        Mdl = oc.fitrnet(
            X * 1e3, X[:, 0], Solver="sgd", Activations="linear", Standardize=False, **QUICK
        )
    with refused("training diverges"):
        Mdl.predict(X)


def test_the_model_does_not_alias_its_inputs(X):
    y, weights, cost = X[:, 0] + 0.01, np.ones(150), 1 - np.eye(2)
    models = oc.fitrnet(X, y, Weights=weights, **QUICK), oc.fitcnet(X, y > 6, Cost=cost, **QUICK)
    kept = [getattr(Mdl, name) for Mdl in models for name in ("X", "Y", "W")] + [models[1].Cost]
    assert not any(np.shares_memory(a, b) for a in kept for b in (X, y, weights, cost))


@pytest.mark.parametrize(
    "name", sorted({*OPTION_NAMES["classification"], *OPTION_NAMES["regression"]})
)
def test_every_option_is_documented(name):
    text = inspect.getdoc(oc.fitcnet) + inspect.getdoc(oc.fitrnet)
    headings = [line.partition(" : ")[0] for line in text.splitlines() if " : " in line]
    assert name in ", ".join(headings).split(", ")


def test_a_matrix_fit_loads_nothing_heavy():
    code = """if True:
        import sys, octcompat as oc
        iris = oc.load("fisheriris")
        oc.fitcnet(iris.meas, iris.species, Standardize=True).predict(iris.meas)
        print([name for name in ("pandas", "joblib", "tqdm") if name in sys.modules])"""
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert (result.stdout, result.stderr) == ("[]\n", "")
