from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import octcompat as oc
from octcompat.io import _delimited
from tests.io.support import bits

CLEAN = "x,Sepal length,n\n0.1,-2.5,3\n1e3,,-0\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
NUMBERS = np.array([[0.1, -2.5, 3], [1000, np.nan, -0.0]])


@pytest.fixture(autouse=True, params=["short", "long", "in pieces"])
def _either_parser(request, monkeypatch):
    """Long text goes through pandas, and must give what short text gives."""
    if request.param != "short":
        for name in "_LONG", "_LONG_IF_CLEAN", "_LONG_COLUMN":
            monkeypatch.setattr(_delimited, name, 0)
    if request.param == "in pieces":
        monkeypatch.setattr(_delimited, "_piece_count", lambda *_: 3)


def written(text, encoding="utf-8"):
    Path("file.csv").write_bytes(text.encode(encoding))
    return "file.csv"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.rstrip(), {}),
        (CLEAN.replace("length", "length\0\0"), {}),
        (CLEAN.replace(",", ";"), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", " , "), {}),
        (CLEAN.replace(",", ":"), {"delimiter": ":"}),
        (CLEAN.replace("\n", ",\n"), {}),
        ("\n" + CLEAN.replace("\n", "\n  \n,,\n"), {}),
        ('"x","Sepal length","n"\n"0.1","-2.5","3"\n"1e3","","-0"\n', {}),
        ('  x "Sepal length"  n\n 0.1\t-2.5   3 \n1e3 NaN -0\n', {}),
        (CLEAN.replace(",,", ",?,"), {"TreatAsMissing": "?"}),
        ("Run 7 of 9\n\n" + CLEAN, {"NumHeaderLines": 1}),
        (EUROPEAN, {}),
        ("sep=;\n" + EUROPEAN, {}),
        ("sep=:\n" + CLEAN.replace(",", ":"), {}),
        (EUROPEAN.replace(";", "\t"), {}),
        (EUROPEAN.replace("\n", ",,\n"), {}),
        (EUROPEAN.replace("1e3", "1.000"), {}),
        (EUROPEAN.replace("1e3", "1\u00a0000,0"), {}),
        ('x,Sepal length,n\n"0,1","-2,5",3\n1000,,-0\n', {}),
        (CLEAN.replace("1e3", '"1,000"').replace("-2", "\u22122"), {}),
        ("Run 7 of 9\n" + CLEAN, {}),
        ("Iris; 2024\nOperator,Ann\nSamples,2\n\n" + CLEAN, {}),
        ("Iris,,\nSamples,2,\n,,\n" + CLEAN, {}),
        ("Flower,Flower,Flower\n" + CLEAN, {}),
        ("Flower,Flower,Plot\n" + CLEAN, {}),
        ("# from the lab\n" * 40 + CLEAN.replace("\n1e3", "\n# again, later, twice\n1e3"), {}),
        (CLEAN.replace("n\n", "n\nm/s,(cm),count\n"), {}),
        (CLEAN.replace("n\n", "n\n---,---,---\n"), {}),
        *((CLEAN.replace(",,", f",{gap},"), {}) for gap in ["?", "#DIV/0!", "#NV", "Err:502"]),
        ("k," + CLEAN.replace("\n", "\nk,") + "Total\n", {"Range": "B1:D3"}),
        (
            "x;Sepal length;n\n0,1;-2,5;3\n1.000,0;;-0\n",
            {"DecimalSeparator": ",", "ThousandsSeparator": "."},
        ),
    ],
)
def test_files_as_users_save_them(text, options):
    assert bits(oc.readmatrix(written(text), **options)) == bits(NUMBERS)
    table = oc.readtable("file.csv", **options)
    assert list(table) == ["x", "SepalLength", "n"]
    assert bits(table.to_numpy()) == bits(NUMBERS)


def test_numbers_are_exact():
    numbers = np.random.default_rng(0).standard_normal((500, 3)) * [1e-300, 1, 1e300]
    np.savetxt("file.csv", numbers, "%.17g", ",")
    assert bits(oc.readmatrix("file.csv")) == bits(numbers)
    assert bits(oc.readtable("file.csv", "ReadVariableNames", 0).to_numpy()) == bits(numbers)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n", [[1, 2]]),
        ("value\n1\n2\n", [[1], [2]]),
        ("A title\n# 3 notes\na,b\ncm,kg\n1,2\n% more\n3,4\n", [[1, 2], [3, 4]]),
        ("NaN,NaN\n1,NaN\n", [[np.nan, np.nan], [1, np.nan]]),
        ("#N/A,Inf\n1,-inf\n", [[np.nan, np.inf], [1, -np.inf]]),
        ("1" + "0" * 30 + ",1\n", [[1e30, 1]]),
    ],
)
def test_readmatrix(text, expected):
    assert bits(oc.readmatrix(written(text))) == bits(np.array(expected, float))


def test_readmatrix_warns_of_a_text_column():
    with pytest.warns(oc.OctaveWarning, match="column 2 is text"):
        assert bits(oc.readmatrix(written("1,a\n"))) == bits(np.array([[1, np.nan]]))


def test_text_stays_as_written():
    text = "id,region,flag,day,code\n9007199254740993, NA ,true,01/02/2024,007\n"
    text += "2,e\u0301,false,03/04/2024,A1\n3,,true,,8\n"
    table = oc.readtable(written(text), TextVariables="code")
    assert table.id.tolist() == [2**53 + 1, 2, 3]
    assert table.region[:2].tolist() == ["NA", "\u00e9"]
    assert pd.isna(table.region[2])
    assert table.iloc[0, 2:].tolist() == ["true", "01/02/2024", "007"]


@pytest.mark.parametrize("accent", ["\u00e9", "e\u0301"])
def test_a_long_column_of_text(accent):
    fields = [f"caf{accent} ", '"a, b"', "", "#N/A", "NA", "none", "#tag", "7", *"abcdef"] * 20
    table = oc.readtable(
        written("n,note,ok\n" + "".join(f"1,{field},TRUE\n" for field in fields)),
        TreatAsMissing="none",
    )
    expected = ["caf\u00e9", "a, b", "-", "-", "NA", "-", "#tag", "7", *"abcdef"] * 20
    assert table.note.fillna("-").tolist() == expected
    assert (set(table.ok), table.ok.dtype) == ({"TRUE"}, table.note.dtype)


def test_an_error_cell_of_libreoffice_in_a_long_column_of_text():
    table = oc.readtable(written("n,note\n" + "1,red\n2,Err:502\n3,Err:blue\n" * 40))
    assert table.note.fillna("-").tolist() == ["red", "-", "Err:blue"] * 40


def test_text_does_not_settle_the_decimal_mark():
    with pytest.raises(oc.OctaveError, match="may mark decimals or thousands"):
        oc.readtable(written("note;mass\n" + "a;1.234\n" * 30 + "2.5;2\n"))


def test_long_integers_keep_their_digits_beside_a_gap():
    table = oc.readtable(written(f"id,wide,v\n{2**53 + 1},{2**63 + 1},1\n,2,2\n"))
    assert (table.id.tolist(), table.wide.tolist()) == ([2**53 + 1, pd.NA], [2**63 + 1, 2])
    assert bits(oc.readmatrix("file.csv")[:, 0]) == bits(np.array([2.0**53, np.nan]))


def test_an_empty_first_field_is_missing():
    assert bits(oc.readtable(written("a,b\n,1\n2,3\n")).a.to_numpy()) == bits(np.array([np.nan, 2]))


def test_a_lone_column_of_phrases_is_not_split():
    assert oc.readtable(written("full name\nAda L\nAlan T\n")).fullName.tolist() == [
        "Ada L",
        "Alan T",
    ]


def test_row_names_and_encoding():
    table = oc.readtable(
        written("Row,a\n\u00e9,1\n", "cp1252"), ReadRowNames=True, Encoding="cp1252"
    )
    assert table.to_dict() == {"a": {"\u00e9": 1}}


LONG = "a,b\n" + "1,2\n" * 100


@pytest.mark.parametrize("read", [oc.readmatrix, oc.readtable])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no"),
        ("a\tb\n1\t2\n1,234\t2\n", "line 3 has '1,234' in column 1.*ThousandsSeparator=','"),
        ("a;b\n2;1.234\n", "line 2 has '1.234' in column 2.*DecimalSeparator='.'"),
        ("a;b\n" + "1,5;2\n" * 99 + "2.5;3\n", "line 101 has '2.5'.*decimal mark is ','"),
        ("a;b\n1 234;2\n5;3\n", "line 2 has '1 234'.*ThousandsSeparator=' '"),
        ("mass\n1,5\n2,5\n", "line 2 has '1,5', below 'mass', which may be one number or two"),
        (LONG + "Total,200\n", "line 102 has 'Total' in column 1.*Range"),
        (LONG + "1,about 5.1\n", "line 102 has 'about 5.1' in column 2, which is not a number"),
        (LONG + "#ODD!,2\n", "line 102 has '#ODD!'"),
        (LONG + "1_0,2\n", "line 102 has '1_0'"),
        (LONG + "True,2\n", "line 102 has 'True'"),
        ("a,b\n(1.5),2\n(2.5),2\n3,4\n", r"line 2 has '\(1.5\)'"),
        ("about 5.1,3.5\n4.9,3\n4.7,3.2\n", "line 1.* 'about 5.1'"),
        ("1,bdl,bdl\n2,3,4\n3,5,6\n", "line 1.* 'bdl'"),
        ("name,mark\nAnn,absent\nBob,3\nCy,4\n", "line 2 has 'absent'"),
        (",a,b\nAnn,absent,ill\nBob,3,4\nCy,4,5\n", "line 2 has 'absent'"),
        ("1,2\n3,4,5\n6,7,9\n", "line 1 has 2 fields"),
        ('a,b\n1,"x\n2,"y\n3,z\n', "quotation mark on line 2 is never closed"),
        (LONG + "1\n", "line 102 has 1 fields"),
        (LONG + "1,2,3\n", "line 102 has 3 fields"),
        (LONG + '1,"2\n', "never closed"),
        ("a,b\n1,\0\n", "NUL bytes"),
        ("caf\u00e9,b\n1,2\n", "line 1 has the byte 0xe9.*Give its Encoding"),
    ],
    ids=lambda part: part[-20:].replace("\0", ""),
)
def test_ambiguous_files_name_the_cause(read, text, cause):
    with pytest.raises(oc.OctaveError, match=rf"{read.__name__}: cannot read 'file\.csv'.*{cause}"):
        read(written(text, "latin-1"))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("0,1,2\n0.5,0.1,0.7\n", {}, "line 1, with '0, 1, 2', may be names or data"),
        ("label,1,2\ncat,.5,.3\ndog,.1,.7\n", {}, "line 1, with '1, 2', may be names or data"),
        ("Ann,2000\nBob,1850.5\n", {}, "line 1, with '2000', may be names or data"),
        ("p,x,s\np,y,t\ne,z,u\n", {}, "line 1, with 'p', may be names or data"),
        ("a,b\nleft,right\n1,2\n", {}, "VariableUnitsLine=2.*NumHeaderLines=1"),
        ("a,b,c,d\n1,2,3\n4,5,7\n", {}, "line 1 has 4 fields"),
        (LONG + "#7,2\n", {}, "line 102 has '#7'"),
        (CLEAN, {"Sheet": "Data"}, "it is text, which has no Sheet"),
        (CLEAN, {"Delimeter": ";"}, "nearest valid one is 'Delimiter'"),
        (CLEAN, {"Delimiter": "::"}, "unsupported 'Delimiter' value"),
        (CLEAN, {"Delimiter": ",", "DecimalSeparator": ","}, "must differ"),
        (CLEAN, {"NumHeaderLines": -1}, "non-negative integer"),
        (CLEAN, {"NumHeaderLines": 9}, "holds no rows"),
        (CLEAN, {"ReadRowNames": "yes"}, "true or false"),
        (CLEAN, {"TextType": "cell"}, "'char' or 'string'"),
        (CLEAN, {"TreatAsMissing": 9}, "must be text"),
        (CLEAN, {"TextVariables": ["nn"]}, "nearest valid one is 'n'"),
    ],
)
def test_readtable_refusals(text, options, cause):
    with pytest.raises(oc.OctaveError, match=cause):
        oc.readtable(written(text), **options)


def test_a_long_row_is_refused_where_pandas_starts_a_chunk():
    row = "1," * 511 + "1\n"
    with pytest.raises(oc.OctaveError, match="line 1025 has 513 fields"):
        oc.readmatrix(written(row * 1024 + "7," + row * 3))


def test_a_missing_file():
    with pytest.raises(oc.OctaveError, match="cannot open file 'nowhere"):
        oc.readtable("nowhere.csv")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("5.1,setosa\n4.9,setosa\n", {}, {"Var1": [5.1, 4.9], "Var2": ["setosa"] * 2}),
        ("Iris data\n1.5,2\n3,5\n", {}, {"Var1": [1.5, 3], "Var2": [2, 5]}),
        ("1,5;2\n3;4,5\n", {}, {"Var1": [1.5, 3], "Var2": [2, 4.5]}),
        ("1,5 2,5\n3,5 4,5\n", {}, {"Var1": [1.5, 3.5], "Var2": [2.5, 4.5]}),
        ("\t1\t\t2\n\t3\t\t5\n", {}, {"Var1": [1, 3], "Var2": [2, 5]}),
        ("1\t2\n3\t\t5\n4\t7\n", {}, {"Var1": [1, 3, 4], "Var2": [2, 5, 7]}),
        ("p,x\ne,x\np,y\n", {}, {"Var1": ["p", "e", "p"], "Var2": ["x", "x", "y"]}),
        ("1/2/20,a\n1/3/20,b\n", {}, {"Var1": ["1/2/20", "1/3/20"], "Var2": ["a", "b"]}),
        ("kind,cap\np,x\ne,y\n", {}, {"kind": ["p", "e"], "cap": ["x", "y"]}),
        ("land,2019,2020\nA,1.5,2\n", {}, {"land": ["A"], "x2019": [1.5], "x2020": [2]}),
        ("state,2022\nA,1.5\nB,-2.5\n", {}, {"state": ["A", "B"], "x2022": [1.5, -2.5]}),
        ("A,2022\nB,1500\n", {}, {"Var1": ["A", "B"], "Var2": [2022, 1500]}),
        (",0\n0,7.5\n1,2\n", {}, {"Var1": [0, 1], "x0": [7.5, 2]}),
        ('"a" "b"\n"1" 0.5 2\n', {}, {"Var1": [1], "a": [0.5], "b": [2]}),
        ("# x y\n1 2\n", {}, {"x": [1], "y": [2]}),
        ("#,v\n1,2\n", {}, {"x_": [1], "v": [2]}),
        ("id,v\n#1,2\n#2,3\n", {}, {"id": ["#1", "#2"], "v": [2, 3]}),
        ("c,v\n#f00,2\nred,3\nblue,4\n", {}, {"c": ["#f00", "red", "blue"], "v": [2, 3, 4]}),
        ("a,a,a_1\n1,2,3\n", {}, {"a": [1], "a_2": [2], "a_1": [3]}),
        ("a,b\n", {}, {"a": [], "b": []}),
        ('a,b\n1,"x\n\n# y"\n2,12" pipe\n', {}, {"a": [1, 2], "b": ["x\n\n# y", '12" pipe']}),
        ("kids\n" + "0\n1\n3+\n" * 3, {}, {"kids": ["0", "1", "3+"] * 3}),
        ("ticket\n" + "\n".join("1A2B3C4E5F6"), {}, {"ticket": list("1A2B3C4E5F6")}),
        ("a;b\n1,234;2\n", {}, {"a": [1.234], "b": [2]}),
        (
            "a;b\n" + "1.234;2\n" * 40 + "5;0,5\n",
            {},
            {"a": [1234] * 40 + [5], "b": [2] * 40 + [0.5]},
        ),
        ("a;b\n1.234;2\n", {"DecimalSeparator": "."}, {"a": [1.234], "b": [2]}),
        ("a\tb\n1,234\t2\n", {"ThousandsSeparator": ","}, {"a": [1234], "b": [2]}),
        ("a;b\n1 234;2\n", {"ThousandsSeparator": " "}, {"a": [1234], "b": [2]}),
        ("mass\n1,5\n2,5\n", {"DecimalSeparator": ","}, {"mass": [1.5, 2.5]}),
        ("0,1\n5,3\n", {"ReadVariableNames": True}, {"x0": [5], "x1": [3]}),
        ("a,b\nc,d\n", {"ReadVariableNames": False}, {"Var1": ["a", "c"], "Var2": ["b", "d"]}),
        ("a,b\nleft,right\n1,2\n", {"VariableUnitsLine": 2}, {"a": [1], "b": [2]}),
        ("a,b\nleft,right\n1,2\n", {"NumHeaderLines": 1}, {"left": [1], "right": [2]}),
    ],
)
def test_names_and_rows_are_told_apart(text, options, expected):
    assert oc.readtable(written(text), **options).to_dict("list") == expected


def test_a_long_preamble_is_skipped():
    table = oc.readtable(written("Gain: 7\n" * 200 + LONG))
    assert table.to_dict("list") == {"a": [1] * 100, "b": [2] * 100}


def test_units_are_kept():
    table = oc.readtable(written("t,v\ns,m/s\n1,2\n"))
    assert table.attrs["VariableUnits"] == {"t": "s", "v": "m/s"}


def test_a_row_of_totals_is_kept_with_a_warning():
    with pytest.warns(oc.OctaveWarning, match="the last row, 'Total'"):
        assert oc.readtable(written("k,v\nx,1\ny,2\nTotal,3\n")).v.tolist() == [1, 2, 3]


def test_an_error_cell_among_text_is_missing():
    assert oc.readtable(written("k,v\n#N/A,1\nx,2\n")).k.isna().tolist() == [True, False]


def test_numbers_with_thousands_are_exact():
    numbers = np.random.default_rng(0).uniform(1e3, 1e6, (200, 1))
    text = "".join(f"{number:,}\t0.5\n" for number in numbers.ravel())
    assert bits(oc.readmatrix(written(text), ThousandsSeparator=",")[:, :1]) == bits(numbers)


@pytest.mark.parametrize("read", [oc.load, oc.readmatrix, lambda f: oc.readtable(f).to_numpy()])
@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#WERT!", "#\u00a1VALOR!", "#\u041d/\u0414"])
def test_no_row_is_lost_to_an_error_cell(read, separator, error):
    text = "@,1\n2,@\n@,@\n4,6\n".replace(",", separator).replace("@", error)
    expected = np.array([[np.nan, 1], [2, np.nan], [np.nan, np.nan], [4, 6]])
    assert bits(read(written(text))) == bits(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,,2\n3,4,5\n", [[1, np.nan, 2], [3, 4, 5]]),
        ("1\t\t2\n5\t3\t4\n", [[1, np.nan, 2], [5, 3, 4]]),
        ("1\t\t2\n3\t\t4\n", [[1, 2], [3, 4]]),
        ("1,5;2\n3;4,5\n", [[1.5, 2], [3, 4.5]]),
        ('sep=,\n"1","2"\n,\n', [[1, 2]]),
        ("#N/A means none\n#NOTE!\n1 #N/A # or 2\n", [[1, np.nan]]),
    ],
)
def test_load_of_what_spreadsheets_save(text, expected):
    assert bits(oc.load(written(text), squeeze=False)) == bits(np.array(expected, float))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n3,about 5.1\n", "'about 5.1' on line 2 is not a number"),
        ("1,red\n" * 20, "'red' on line 1 is not a number"),
        ("5%,3\n6%,4\n", "'5%' on line 1 is not a number"),
        ("1,2\n#ODD!,4\n", "'#ODD!' on line 2 is not a number"),
        ("1\t\t2\n\t3\t4\n", "extra tabs may line up the columns or leave fields empty"),
        ("1,2;3,4\n", "semicolons may end rows"),
    ],
)
def test_load_names_the_field(text, cause):
    with pytest.raises(oc.OctaveError, match=cause):
        oc.load(written(text))


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    arrays(float, st.tuples(st.integers(1, 30), st.integers(2, 4))),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    st.sampled_from(["", "Measurements\n", "Plot: 7\n\n# a note\n"]),
    st.sampled_from(["NaN", "#N/A", "?"]),
)
def test_any_table_comes_back_bit_for_bit(numbers, marks, title, missing):
    numbers = np.vstack([np.where(np.isnan(numbers), np.nan, numbers), numbers[:1].size * [0.5]])
    names = ["alpha", "beta", "gamma", "delta"][: numbers.shape[1]]
    body = "".join(marks[0].join(map(repr, row)) + "\n" for row in numbers.tolist())
    body = body.replace(".", marks[1]).replace("nan", missing)
    table = oc.readtable(written(f"{title}{marks[0].join(names)}\n{body}"))
    assert list(table) == names
    assert bits(table.to_numpy()) == bits(oc.readmatrix("file.csv")) == bits(numbers)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (",,NaN,4", [np.nan, np.nan, np.nan, 4]),
        ("nan,-0,,", [np.nan, -0.0, np.nan, np.nan]),
        ("-7e-77,,1e-0,4", [-7e-77, np.nan, 1, 4]),
        ("-70e-78,,-NaN,4", [-7e-77, np.nan, np.nan, 4]),
        ("-70e-78,,3,4", [-7e-77, np.nan, 3, 4]),
    ],
)
def test_gaps_among_numbers(row, expected):
    path = written(f"5,2,7,1\n{row}\n5,2,7,1\n")
    assert bits(oc.readmatrix(path)[1]) == bits(oc.load(path)[1]) == bits(np.array(expected))


@pytest.mark.parametrize("top", ["", "\n", "Measurements\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\t\t2\n3\t4\t\n", [[1, np.nan, 2], [3, 4, np.nan]]),
        ("5,2020\n,0.5\n,0.25\n", [[5, 2020], [np.nan, 0.5], [np.nan, 0.25]]),
    ],
)
def test_gaps_cost_no_row_and_shift_no_column(top, text, expected):
    np.testing.assert_array_equal(oc.readmatrix(written(top + text)), expected)


def test_a_word_that_starts_like_a_gap_is_no_number():
    with pytest.raises(oc.OctaveError, match="'NaN1' on line 2 is not a number"):
        oc.load(written("-7e-77,1\n2,NaN1\n"))


def test_a_larger_number_in_another_column_costs_no_integer_its_digits():
    assert oc.readtable(written("id,x\n9007199254740993,1e30\n2,3\n"))["id"][0] == 2**53 + 1


@pytest.mark.parametrize("last", ['"a\nb\nc\nd\ne\nf\ng"', "7", "\ufeffred", "1" * 22])
def test_text_is_the_same_wherever_a_long_file_is_cut(last):
    rows = ["red"] * 60 + [last] * 45
    table = oc.readtable(written("note,x\n" + "".join(f"{row},0.5\n" for row in rows)))
    assert table["note"].tolist() == [row.strip('"') for row in rows]
