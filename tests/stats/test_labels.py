import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import octcompat as oc
from octcompat.stats.labels import MISSING, UNSEEN, as_labels

NAN = np.nan
SECOND = datetime.timedelta(seconds=1)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ([9, NAN, 4, 9], "numeric"),
        ((9, None, 4, 9), "numeric"),
        (np.array([[9], [NAN], [4], [9]]), "numeric"),
        (np.ma.array([9, 1, 4, 9], mask=[0, 1, 0, 0]), "numeric"),
        (pd.Series([9, None, 4, 9], dtype="Int64", index=[7, 5, 3, 1]), "numeric"),
        (pd.DataFrame({"y": [9, NAN, 4, 9]}), "numeric"),
        ([True, None, False, True], "logical"),
        (pd.array([True, None, False, True], dtype="boolean"), "logical"),
        (["b", "", "a", "b"], "text"),
        (["b", NAN, "a", "b"], "text"),
        ([["b"], [None], ["a"], ["b"]], "text"),
        (np.array(["b", "", "a", "b"], np.dtypes.StringDType()), "text"),
        (pd.Series(["b", pd.NA, "a", "b"], dtype=object), "text"),
        (pd.Series(["b", None, "a", "b"], dtype="string"), "text"),
        (pd.Index(["b", "", "a", "b"]), "text"),
        (pd.Series(pd.Categorical(["a", None, "b", "a"], ["b", "a"])), "categorical"),
        ([2 * SECOND, pd.NaT, pd.Timedelta(SECOND), 2 * SECOND], "duration"),
    ],
)
def test_every_container_gives_the_same_codes(value, kind):
    labels = as_labels(value)
    assert (labels.kind, labels.codes.tolist()) == (kind, [1, MISSING, 0, 1])
    assert as_labels(labels.rebuild(labels.codes)).codes.tolist() == [1, MISSING, 0, 1]


@pytest.mark.parametrize(
    "value", [[1, "a"], ["a", 1], [[1, 2], [3]], np.eye(2), [1j], {"a": 1}, [np.ones((1, 1))]]
)
def test_what_is_not_a_label_vector(value):
    assert as_labels(value) is None


@given(st.lists(st.text("abé 梨", max_size=4), min_size=1), st.sampled_from([1, 600]))
def test_text_codes_lead_back_to_the_text(texts, repeats):
    array = np.array(texts * repeats)
    labels = as_labels(array)
    assert labels.levels.tolist() == sorted(set(texts) - {""})
    assert_array_equal(labels.rebuild(labels.codes), array)
    first_seen = labels.by_first_appearance()
    assert first_seen.levels.tolist() == [text for text in dict.fromkeys(texts) if text]
    assert_array_equal(first_seen.rebuild(first_seen.codes), array)


@given(st.lists(st.floats() | st.integers(-9, 9).map(float), min_size=1), st.sampled_from([1, 600]))
def test_number_codes_lead_back_to_the_numbers(numbers, repeats):
    array = np.array(numbers * repeats)
    labels = as_labels(array)
    assert_array_equal(labels.levels, np.unique(array[~np.isnan(array)]))
    assert_array_equal(labels.rebuild(labels.codes), array)


def test_texts_with_equal_hashes_stay_apart():
    # A Thue-Morse word and its complement collide under any polynomial hash modulo 2**32.
    word = "".join("ab"[place.bit_count() % 2] for place in range(256))
    complement = word.translate(str.maketrans("ab", "ba"))
    assert as_labels(np.array([word, complement] * 300)).codes.tolist() == [0, 1] * 300


def test_codes_among_other_levels():
    labels = as_labels(pd.Categorical(["c", None, "x", "a"]))
    assert labels.codes_in(np.array(["a", "b", "c"])).tolist() == [2, MISSING, UNSEEN, 0]
    hours = as_labels(np.array([2, 1], "m8[h]"))
    assert hours.codes_in(np.array([3600 * 10**9], "m8[ns]")).tolist() == [UNSEEN, 0]


def test_grp2idx_levels_keep_the_type_and_share_no_memory():
    numbers = np.array([1, 2], np.int8)
    levels = oc.grp2idx(numbers, nargout=3)[2]
    assert levels.dtype == np.int8
    assert not np.shares_memory(levels, numbers)
    binned = pd.cut([1, 9], [0, 5, 10])
    _, names, levels = oc.grp2idx(binned, nargout=3)
    assert (names.tolist(), levels.dtype) == (["(0, 5]", "(5, 10]"], binned.dtype)


def test_grp2idx_takes_any_sequence_of_numbers_and_refuses_complex_ones():
    assert oc.grp2idx(np.array([5, 2], object)).tolist() == [2, 1]
    with pytest.raises(oc.OctaveError, match="unsupported type"):
        oc.grp2idx([1j, 2])


def test_plain_input_loads_neither_pandas_nor_numba():
    code = """
import sys, numpy as np, octcompat as oc
y = np.array(["a", "b"] * 1000)
oc.grp2idx(y, nargout=3), oc.grp2idx([1, None], nargout=3), oc.confusionmat(y, list(y), nargout=2)
oc.cvpartition(y, KFold=5).test(), oc.zscore(oc.rand(30)), oc.randsample(y, 5)
assert not {"pandas", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_dates_keep_their_type():
    days = np.array(["2026-10-13", "2025-03-01"], "M8[D]")
    assert oc.grp2idx(days, nargout=3)[2].dtype == days.dtype
    zoned = pd.Series(pd.DatetimeIndex(days, tz="Asia/Tokyo"))
    assert oc.grp2idx(zoned, nargout=3)[2].dtype == zoned.dtype
    assert_array_equal(oc.grp2idx([zoned[0], None, zoned[1]]), [2, NAN, 1])
    with pytest.raises(oc.OctaveError, match="one time zone"):
        oc.grp2idx([zoned[0], datetime.datetime(2020, 1, 1)])


def test_many_distinct_numbers_are_numbered_in_order():
    values = np.random.default_rng(0).integers(-900, 900, 5000) / 7
    expected = np.unique(values, return_inverse=True)[1] + 1
    groups = oc.grp2idx(np.insert(values, [0, 70], np.nan))
    assert np.isnan(groups[[0, 71]]).all()
    assert np.delete(groups, [0, 71]).tolist() == expected.tolist()
