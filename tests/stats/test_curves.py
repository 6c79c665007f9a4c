"""`perfcurve` where Octave is no guide, against scikit-learn and by hand, and its figure."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

import octcompat as oc

NAN, INF = np.nan, np.inf
WORDS = np.array(["fig", "pear", "fig", "plum", "pear", "fig", "plum"])
SCORES = np.array([0.9, 0.8, 0.7, 0.6, 0.3, 0.2, 0.1])
samples = st.lists(st.tuples(st.booleans(), st.integers(-3, 3), st.integers(1, 9))).map(
    lambda rows: np.array([(True, 0, 1), (False, 1, 2), *rows]).T
)


def area(*args, **options):
    return oc.perfcurve(*args, nargout=4, **options)[3]


@given(samples)
def test_the_roc_curve_is_scikit_learns(sample):
    labels, scores, weights = sample
    X, Y, T, auc = oc.perfcurve(labels, scores, 1, Weights=weights, nargout=4)
    theirs = metrics.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    assert_allclose((X, Y), theirs[:2])
    assert_array_equal(T[1:], theirs[2][1:])
    assert auc == pytest.approx(metrics.roc_auc_score(labels, scores, sample_weight=weights))
    assert area(labels, scores, 1, Weights=weights, XCrit="spec") == pytest.approx(auc)


@given(samples)
def test_precision_and_recall_are_scikit_learns(sample):
    labels, scores, _ = sample
    X, Y, _, auc = oc.perfcurve(labels, scores, 1, XCrit="reca", YCrit="prec", nargout=4)
    precision, recall, _ = metrics.precision_recall_curve(labels, scores)
    assert_allclose((X[1:], Y[1:]), (recall[-2::-1], precision[-2::-1]))
    assert auc == pytest.approx(metrics.auc(recall[:-1], precision[:-1]))


def test_infinite_scores_tie_and_minus_infinity_accepts_every_row():
    assert area([1, 0, 1, 0], [INF, INF, -INF, -INF], 1) == 0.5
    assert oc.perfcurve(WORDS, SCORES, "fig", TVals=[INF, -INF]).tolist() == [0, 1]


def test_a_nan_score_can_count_as_wrong_at_every_threshold():
    labels, scores = [0, 0, 1, 1], [0.2, NAN, 0.7, NAN]
    counts = oc.perfcurve(
        labels, scores, 1, "XCrit", "fp", "YCrit", "tp", ProcessNaN="addtofalse", nargout=2
    )
    assert np.array(counts).tolist() == [[1, 1, 2], [0, 1, 1]]


def test_a_missing_label_is_not_a_negative():
    assert area([1, NAN, 0], [2, 3, 1], 1) == area(["a", "", "b"], [2, 3, 1], "a") == 1


def test_each_negative_class_has_its_column():
    *_, each, names = oc.perfcurve(WORDS, SCORES, "fig", YCrit="fp", nargout=7)
    assert names.tolist() == ["pear", "plum"]
    assert each.T.tolist() == [[0, 0, 1, 1, 1, 2, 2, 2], [0, 0, 0, 0, 1, 1, 1, 2]]


def test_the_cheapest_point_depends_on_differences_of_cost_and_ratios_of_weight():
    def cheapest(**options):
        return oc.perfcurve(WORDS, SCORES, "fig", nargout=5, **options)[4].tolist()

    assert cheapest(Cost=[[-8, 1], [1, 0]]) == cheapest(Cost=[[0, 9], [1, 0]]) == [0.75, 1]
    assert cheapest(Weights=np.full(7, 2.0**-60)) == cheapest() == [0, 1 / 3]


def test_pandas_input():
    labels, scores = pd.Series(WORDS, dtype="category"), pd.Series(SCORES)
    assert area(labels, scores, labels.array[:1]) == area(WORDS, SCORES, "fig") == 2 / 3
    with pytest.raises(oc.OctaveError, match=r"scores\.loc\[labels\.index\]"):
        area(labels, scores.sort_values(), "fig")


@pytest.mark.parametrize("kind", ["bca", "percentile", "normal"])
def test_bounds_surround_the_area_of_precision_and_recall(kind):
    labels = np.arange(80) % 2
    scores = labels + oc.Stream(1).normal(80)
    options = {"XCrit": "reca", "YCrit": "prec", "NBoot": 60, "BootType": kind}
    value, lower, upper = area(labels, scores, 1, **options, rng=oc.Stream(1, dialect="matlab"))
    assert 0.5 < lower < value < upper < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"NegClass": ["fig", "plum"]}, "must not include the positive class"),
        ({"NegClass": ["pear", "plumb"]}, "no row has the class 'plumb'"),
        ({"Weights": (WORDS == "fig") * 1.0}, "zero for the whole"),
        ({"Weights": np.full(7, INF)}, "Element 1 is inf"),
        ({"Prior": pd.Series({"pear": 0.9, "fig": 0.1})}, "plain pair"),
        ({"XVals": "some"}, "must hold numbers"),
        ({"XVals": 1, "UseNearest": "no"}, "'on' or 'off'"),
        ({"NBoot": 10**13}, "out of memory"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(oc.OctaveError, match=message):
        oc.perfcurve(WORDS, SCORES, "fig", **options)


def test_the_figure_has_each_class_against_the_rest():
    scores = pd.DataFrame({"plum": -SCORES, "fig": SCORES})
    ax = oc.plot.roc_curve(WORDS, scores, ["fig", "plum"], ax=Figure().add_subplot())
    chance, fig, _ = ax.get_lines()
    assert chance.get_xydata().tolist() == [[0, 0], [1, 1]]
    assert_array_equal(fig.get_data(), oc.perfcurve(WORDS, SCORES, "fig", nargout=2))
    oc.plot.roc_curve(np.where(WORDS == "fig", "_$a$", "b"), SCORES, "_$a$", ax=ax, NBoot=20, rng=1)
    first, second, third = (text.get_text() for text in ax.get_legend().get_texts())
    assert (first, second) == ("fig (AUC 0.667)", "plum (AUC 0.800)")
    assert r"_\$a\$ (AUC 0.667, " in third
    assert (ax.get_xlabel(), len(ax.collections)) == ("False positive rate", 1)


def test_the_figure_needs_a_class_for_each_column():
    with pytest.raises(oc.OctaveError, match="each of the 2 columns"):
        oc.plot.roc_curve(WORDS, np.ones((7, 2)), "fig", ax=Figure().add_subplot())
