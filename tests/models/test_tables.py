"""DataFrames, formulas and dummy coding."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import octcompat as oc
from octcompat._data.encoding import DummyCoding
from octcompat._data.formula import parse_formula
from tests.models.helpers import assert_same_network, refused

QUICK = {"IterationLimit": 5, "rng": 1}
COLUMNS = ["a", "b.c", "y", "d e", "größe"]


@pytest.mark.parametrize(
    ("formula", "predictors"),
    [
        ("y ~ .", ["a", "b.c", "d e", "größe"]),
        ("y~.-a-`d e`", ["b.c", "größe"]),
        ("y ~ größe - 1 + a", ["größe", "a"]),
        ("y ~ a - a + b.c", ["b.c"]),
        (" `y` ~ . - (a + (b.c - größe))\n", ["d e", "größe"]),
        ("y ~ " + "(" * 5000 + "a" + ")" * 5000, ["a"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_formulas(formula, predictors):
    assert parse_formula("f", formula, COLUMNS) == (["y"], predictors)


@given(st.text("ay.+-()~*`1 ", max_size=12))
def test_any_formula_parses_or_is_refused(text):
    try:
        response, predictors = parse_formula("f", f"y~{text}", COLUMNS)
    except oc.OctaveError:
        return
    assert set(predictors) <= set(COLUMNS) - set(response)


def test_formulas_that_octave_misreads_are_refused(table):
    with refused("holds no predictors"):
        oc.fitcnet(table, "Species ~ 1")
    with refused("is not a model formula"):
        oc.fitcnet(table, "Species + Length ~ Petal")


def test_a_dot_stands_for_the_other_columns(table):
    assert_same_network(
        oc.fitcnet(table, "Species ~ .", **QUICK), oc.fitcnet(table, "Species", **QUICK)
    )


def test_dummy_coding_of_declared_levels():
    coding = DummyCoding(3, {1: np.array([1.0, 2, 3])})
    coded = coding.expand("f", np.array([[9, 3, 8], [7, 1.5, 6], [5, np.nan, 4]]))
    gap = [np.nan] * 3
    np.testing.assert_array_equal(coded, [[9, 0, 0, 1, 8], [7, *gap, 6], [5, *gap, 4]])
    assert coding.is_dummy.tolist() == [False, True, True, True, False]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_of_any_dtype_and_missing_text(table, dtype):
    expected = oc.fitcnet(table.drop(index=3), "Species", Prior="uniform", **QUICK)
    table["Shade"] = table.Shade.astype(dtype).mask(table.index == 3)
    Mdl = oc.fitcnet(table.drop(index=3), "Species", Prior="uniform", **QUICK)
    assert_same_network(Mdl, expected)
    scores = Mdl.predict(table, nargout=2)[1]
    assert np.flatnonzero(np.isnan(scores[:, 0])).tolist() == [3]
    assert np.isnan(oc.fitcnet(table, "Species", **QUICK).X[3, 1])


@pytest.mark.parametrize("dtypes", [("Int64", "boolean"), (object, object)])
def test_nullable_numbers_and_booleans(X, Y, dtypes):
    matrix = np.c_[np.round(X[:, 0]), X[:, 3] > 1]
    matrix[[2, 70], [0, 1]] = np.nan
    frame = pd.DataFrame(matrix).astype({0: "Int64", 1: "boolean"}).astype(dict(enumerate(dtypes)))
    Mdl = oc.fitcnet(frame, Y, **QUICK)
    assert_same_network(Mdl, oc.fitcnet(matrix, Y, CategoricalPredictors=2, **QUICK))
    assert Mdl.PredictorNames.tolist() == ["0", "1"]
    np.testing.assert_array_equal(Mdl.predict(frame), Mdl.predict(matrix))


def test_levels_are_matched_by_name_not_by_code(table):
    Mdl = oc.fitcnet(table, "Species", **QUICK)
    expected = Mdl.predict(table, nargout=2)[1][1:3]
    recoded = table.iloc[1:3].assign(Shade=pd.Categorical(["dark", "mid"], ["neon", "mid", "dark"]))
    for model in Mdl, Mdl.compact():
        np.testing.assert_array_equal(model.predict(recoded, nargout=2)[1], expected)
    assert len(Mdl.crossval(KFold=2, rng=1).Trained[0].predict(recoded)) == 2
    with refused("'Shade' holds a level the model was not fitted on. It is 'neon'"):
        Mdl.predict(table.assign(Shade="neon"))


def test_a_row_whose_text_is_missing_predicts_alone(table):
    Mdl = oc.fitrnet(table, "Petal", **QUICK)
    for gap in None, np.nan:
        assert Mdl.predict(table.iloc[:1].assign(Shade=gap)) == [1.3]


def test_unusable_columns_are_named(table):
    with refused("2 'Petal' columns"):
        oc.fitcnet(pd.concat([table, table.Petal], axis=1), "Species")
    for column in pd.Timestamp("2020-01-01"), [[1]] * 150, ["a", 1] * 75:
        with refused("'Extra' must hold numbers, levels or text"):
            oc.fitcnet(table.assign(Extra=column), "Species")


def test_a_row_taken_from_a_table_is_matched_by_name(table):
    for frame in table, table[["Petal", "Length"]].assign(Species=np.arange(150) // 50):
        Mdl = oc.fitcnet(frame, "Species", **QUICK)
        scores = Mdl.predict(frame.iloc[70, ::-1], nargout=2)[1]
        np.testing.assert_array_equal(scores, Mdl.predict(frame, nargout=2)[1][70:71])


def test_close_numbers_are_distinct_categories(table):
    expected = oc.fitcnet(table, "Species", **QUICK)
    close = {"dark": 1.0000001, "mid": 1.0000002, "pale": 2}
    table["Shade"] = table.Shade.map(close).astype("category")
    assert_same_network(oc.fitcnet(table, "Species", **QUICK), expected)


def test_an_empty_column_of_text_leaves_no_row(table):
    with refused("No row has both"):
        oc.fitcnet(table.assign(Notes=pd.Series([None] * 150, dtype="string")), "Species")
