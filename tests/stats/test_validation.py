"""`crossval` of a function, where Octave is no guide."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import NearestCentroid

import octcompat as oc
from octcompat.stats import crossval_function

X = np.arange(20.0).reshape(10, 2)


def test_mcr_is_the_share_of_all_test_rows_that_are_wrong():
    iris = oc.load("fisheriris")
    table, labels = pd.DataFrame(iris.meas), pd.Series(iris.species, dtype="category")
    c = oc.cvpartition(labels, KFold=7, rng=1)
    masks = zip(c.training("all").T, c.test("all").T, strict=True)
    folds = [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks]
    theirs = cross_val_predict(NearestCentroid(), iris.meas, iris.species, cv=folds)

    def predict(X_train, y_train, X_test):
        assert X_train.index.equals(y_train.index)
        return NearestCentroid().fit(X_train, y_train).predict(X_test)

    rate = crossval_function("mcr", table, labels, Predfun=predict, Partition=c)
    assert rate == np.mean(theirs != iris.species) > 0


def test_a_function_cannot_change_the_data_and_a_stream_spares_the_global_one():
    def spoil(train, test):
        train[:] = 0
        return test[0]

    data = X.copy()
    oc.rng(7)
    assert crossval_function(spoil, data, KFold=5, rng=1).shape == (5, 2)
    assert (data == X).all()
    assert oc.rand() == 0.32383276483316237


def test_lists_are_data_and_leaveout_can_be_off():
    sizes = crossval_function(lambda _, test: len(test), list("abcdef"), KFold=2, Leaveout=False)
    assert sizes.tolist() == [[3, 3]]


def test_the_functions_own_error_is_named():
    with pytest.raises(oc.OctaveError, match="ZeroDivisionError") as raised:
        crossval_function(lambda *_: 1 / 0, X)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        ((lambda *_: 1, X, X[:9]), {}, r"same number of rows, not \[10, 9\]"),
        ((lambda *_: 1, X), {"Folds": 3}, "nearest valid one is 'KFold'"),
        ((lambda *_: 1, X), {"MCReps": 0}, "MCReps must be"),
        ((lambda *_: 1, X), {"Stratify": [1, 2, 1, 2]}, "a label for each"),
        ((lambda *_: 1, X), {"Partition": oc.cvpartition(9, "Leaveout")}, "data's 10 rows"),
        ((lambda _, test: test[:, 0], X), {"KFold": 3}, "different lengths"),
        ((lambda *_: 1, pd.DataFrame(X), pd.Series(range(10))[::-1]), {}, "another order"),
        (("mcr", X, ["a"] * 10), {"Predfun": lambda a, b, c: c[:, 0]}, "is text"),
        (("mse", X, ["a"] * 10), {"Predfun": lambda a, b, c: c[:, 0]}, "one number per row"),
    ],
)
def test_refusals(args, options, message):
    with pytest.raises(oc.OctaveError, match=message):
        crossval_function(*args, **options)
