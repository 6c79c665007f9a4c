import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import octcompat as oc


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3))))
def test_each_cell_counts_its_pair(pairs):
    actual, predicted = np.reshape(pairs, (-1, 2)).T
    counts, order = oc.confusionmat(actual.astype(float), predicted.astype(np.int8), nargout=2)
    assert counts.dtype == np.int64
    assert counts.tolist() == [[pairs.count((i, j)) for j in order] for i in order]
    assert counts.sum() == len(pairs)


def test_order_is_honoured_in_any_letter_case():
    expected = [[0, 1], [0, 1]]
    assert_array_equal(oc.confusionmat([1, 2], [1, 1], "order", [2, 1]), expected)
    assert_array_equal(oc.confusionmat([1, 2], [1, 1], ORDER=[2, 1]), expected)


def test_logicals_always_give_two_classes():
    assert_array_equal(oc.confusionmat([True, True], [True, True]), [[0, 0], [0, 2]])
    assert_array_equal(oc.confusionmat([False], [False]), [[1, 0], [0, 0]])


def test_series_pair_by_position_and_categories_keep_their_type():
    actual = pd.Series(["a", "b"], index=[7, 5])
    assert_array_equal(oc.confusionmat(actual, pd.Series(["a", "b"])), np.eye(2))
    _, order = oc.confusionmat(pd.Categorical([1]), pd.Categorical(["1"]), nargout=2)
    assert order.tolist() == [1, "1"]


def test_series_whose_index_is_in_another_order_are_refused():
    actual = pd.Series(["a", "b", "b"])
    predicted = actual.iloc[::-1]
    with pytest.raises(oc.OctaveError, match=r"grouphat\.loc\[group\.index\]"):
        oc.confusionmat(actual, predicted)
    assert oc.confusionmat(actual, predicted.loc[actual.index]).tolist() == [[1, 0], [0, 2]]
    assert oc.confusionmat(actual, predicted.to_numpy()).tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (([1, 2], [1, 2], "Order", [1, 2, 1]), "repeats '1'"),
        (([1, 2], [1, 2], "Ordre", [1, 2]), "nearest valid one is 'Order'"),
        (([1, 2], [1, 2], "Order"), "in pairs"),
        (([0.1], np.float32([0.1])), "They are numeric and float32"),
        ((np.arange(10**6), np.arange(10**6)), "out of memory"),
    ],
)
def test_refusals(args, message):
    with pytest.raises(oc.OctaveError, match=message):
        oc.confusionmat(*args)
