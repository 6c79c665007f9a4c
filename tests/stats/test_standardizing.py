import functools
import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import octcompat as oc
from octcompat.core import sums
from octcompat.core.sums import compensated_sum, ordered_sum


@pytest.mark.parametrize("rows", [0, 1, 40_000])
def test_ordered_sum_adds_from_first_to_last(rows):
    x = oc.randn(rows, 1, rng=1).ravel()
    assert ordered_sum(x) == functools.reduce(operator.add, x.tolist(), 0.0)


def test_compensated_sum_recovers_what_rounding_loses():
    x = np.array([[1e16, np.inf], [1, 1], [-1e16, 1]])
    assert (ordered_sum(x).tolist(), compensated_sum(x).tolist()) == ([0, np.inf], [1, np.inf])


@pytest.mark.slow
@given(st.integers(2, 20), st.sampled_from([1, 3, 9]), st.sampled_from("CF"), st.booleans())
def test_plain_and_compiled_moments_have_the_same_bits(rows, columns, order, single):
    x = np.exp(8 * oc.rand(rows, columns, rng=rows)) - 300
    x = np.asarray(x, np.float32 if single else float, order=order)
    x[0, 1:3] = [np.inf, np.nan][: columns - 1]
    with np.errstate(all="ignore"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sums, "pays_to_compile", lambda *_: True)
        compiled = sums.column_moments(x)
        patch.setattr(sums, "pays_to_compile", lambda *_: False)
        assert_array_equal(compiled, sums.column_moments(x), strict=True)


def test_a_constant_column_gives_zeros():
    z, mu, sigma = oc.zscore([[0.1, 1], [0.1, 2], [0.1, 3]], nargout=3)
    assert z.tolist() == [[0, -1], [0, 0], [0, 1]]
    assert (mu.tolist(), sigma.tolist()) == ([[0.1, 2]], [[0, 1]])
    assert_array_equal(oc.zscore([0.1, np.nan, 0.1, 0.1], 0, "omitnan"), [0, np.nan, 0, 0])


@pytest.mark.parametrize("scale", [1e-200, 1e200, 5e307])
def test_extreme_magnitudes(scale):
    assert_allclose(oc.zscore(scale * np.array([1, 2, 3])), [-1, 0, 1], atol=1e-15)


def test_booleans_and_tables():
    assert oc.zscore([True, False], 1).tolist() == [1, -1]
    assert oc.zscore(pd.DataFrame({"a": [1, 2, 3]})).tolist() == [[-1], [0], [1]]


def test_a_misspelt_flag_is_named():
    with pytest.raises(oc.OctaveError, match="nearest valid one is 'omitnan'"):
        oc.zscore([1, 2], 0, "omitnans")
