import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import octcompat as oc
from octcompat.stats import sampling


@given(st.lists(st.integers(0, 1000), min_size=1).filter(any), st.integers(0, 99))
def test_weighted_sampling_takes_each_possible_element_once(weights, seed):
    possible = np.flatnonzero(weights) + 1
    weights = np.array(weights, float)
    sample = oc.randsample(len(weights), len(possible), False, weights, rng=seed)
    assert_array_equal(np.sort(sample), possible)
    assert_array_equal(np.flatnonzero(weights) + 1, possible)


def test_a_series_is_sampled_by_position():
    series = pd.Series(list("abcdef"), index=range(6, 0, -1))
    assert oc.randsample(series, 3, rng=7).tolist() == ["b", "a", "e"]


def test_weights_whose_sum_overflows():
    huge, plain = (oc.randsample(3, 50, True, np.full(3, w), rng=1) for w in (2.0**1023, 1))
    assert_array_equal(huge, plain)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((0, 1, True), "empty population"),
        ((2, 1, True, [1, np.inf]), "weight vector"),
        ((3, 2, "false"), "true or false"),
        ((3, 10**14, True), "out of memory"),
        (({1, 2}, 1), "must be a vector"),
    ],
)
def test_a_refused_sample_draws_nothing(args, message):
    oc.rng(7)
    with pytest.raises(oc.OctaveError, match=message):
        oc.randsample(*args)
    assert oc.rand() == 0.32383276483316237


def test_datasample_keeps_a_table_and_its_index():
    table = pd.DataFrame({"a": [1.5, 2, 3], "b": pd.Categorical(list("xyx"))}, index=[7, 8, 9])
    sample, rows = oc.datasample(table, 5, nargout=2, rng=7)
    pd.testing.assert_frame_equal(sample, table.iloc[rows - 1])
    pd.testing.assert_series_equal(oc.datasample(table.b, 5, rng=7), sample.b)
    assert oc.datasample(table, 2, 2, Replace=False, rng=7).shape == (3, 2)
    assert oc.datasample(table[:1], 4).shape == (4, 2)
    assert oc.datasample(table, 3, Weights=(table.a == 2) * 1.0).index.tolist() == [8, 8, 8]
    with pytest.raises(oc.OctaveError, match="another order"):
        oc.datasample(table, 1, Weights=table.a[::-1])
    with pytest.raises(oc.OctaveError, match="Element 2 is nan"):
        oc.datasample(table, 1, Weights=[1, np.nan, 2])


def test_datasample_takes_other_containers():
    polars, sparse = pytest.importorskip("polars"), pytest.importorskip("scipy.sparse")
    grid = np.arange(12.0).reshape(4, 3)
    for dim in 1, 2:
        expected = oc.datasample(grid, 2, dim, Replace=False, rng=1)
        frame, matrix = polars.DataFrame(grid), sparse.coo_array(grid)
        assert (oc.datasample(frame, 2, dim, Replace=False, rng=1).to_numpy() == expected).all()
        assert (oc.datasample(matrix, 2, dim, Replace=False, rng=1).toarray() == expected).all()
    assert oc.datasample(["a", "bb"], 3, rng=7).tolist() == ["a", "a", "bb"]
    assert not np.shares_memory(oc.datasample(grid, 4), grid)


def test_datasample_honours_dim_for_one_row():
    assert oc.datasample([[1, 2, 3]], 2, 1).tolist() == [[1, 2, 3], [1, 2, 3]]
    assert oc.datasample(np.eye(2), 3, 3).shape == (2, 2, 3)


@given(st.lists(st.sampled_from([0, 1, 0.1, 3, 1e-20]), min_size=1, max_size=12), st.data())
def test_the_tree_of_sums_draws_as_running_sums_do(weights, data):
    left, uniforms, expected = np.array(weights, float), [], []
    while left.any():
        ends = np.add.accumulate(left / np.add.accumulate(left)[-1])
        boundaries = [end for end in ends.tolist() if 0 < end < ends[-1]]
        uniforms.append(data.draw(st.sampled_from([0.37, *boundaries])))
        expected.append(int(np.argmax(ends >= uniforms[-1])))
        left[expected[-1]] = 0
    chosen, tree = np.empty(len(expected), np.int64), sampling._sum_tree(np.array(weights, float))
    sampling._draw_and_remove.run(np.array(uniforms), tree, len(weights), chosen)
    assert chosen.tolist() == expected


@given(st.integers(0, 30), st.lists(st.integers(0, 3), min_size=3, max_size=3).filter(any))
def test_dividerand_puts_each_row_in_one_set(n, ratios):
    sets = oc.dividerand(n, *ratios, nargout=3, rng=1)
    assert sorted(np.concatenate(sets)) == list(range(1, n + 1))
    assert np.allclose([len(rows) for rows in sets], n * np.divide(ratios, sum(ratios)), atol=1)


def test_distributions_take_the_shape_of_their_parameters():
    assert type(oc.normrnd(0, 1)) is type(oc.unifrnd(np.float64(0), 1)) is float
    assert oc.normrnd(pd.Series([1, 2, 3]), 0).tolist() == [1, 2, 3]
    assert oc.unifrnd([1, 2], [[1], [2]]).tolist() == [[1], [2]]
    wide = oc.unifrnd(-1e308, 1e308, 1, 50, rng=1)
    assert np.allclose(wide / 1e308, oc.unifrnd(-1, 1, 1, 50, rng=1))
    with pytest.raises(oc.OctaveError, match="must be real numbers"):
        oc.normrnd("a", 1)
    with pytest.raises(oc.OctaveError, match="out of memory"):
        oc.normrnd(0, -1, 10**7)
