"""MATLAB's tables, text, times and other objects, in files that mat-io writes in its layout."""

import copy
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import octcompat as oc
from tests.io.matlab import cell, handle, instance, real_files, struct, write
from tests.io.support import FIXTURES, FORMATS, bits, round_trip
from tests.io.test_bad_files import count_refused

each_version = pytest.mark.parametrize("version", ["v7", "v7.3"])
STRING = np.dtypes.StringDType(na_object=np.nan)
NOON = 1_743_508_800_000.0  # on 1 April 2025, in milliseconds


def loaded(value, version="v7", **options):
    write("file", {"x": value, "after": 2.0}, version)
    workspace = oc.load("file", **options)
    assert workspace.after == 2
    return workspace.x


def table(rows, rownames=(), props=None, **columns):
    return instance(
        "table",
        data=cell(*columns.values()),
        varnames=cell(*columns),
        nrows=float(rows),
        rownames=cell(*rownames),
        props=struct(minCompatibleVersion=1.0) if props is None else props,
    )


def categorical(codes, *names, ordinal=False):
    codes = np.array(codes, np.uint8)
    return instance("categorical", categoryNames=cell(*names), codes=codes, isOrdinal=ordinal)


def datetime(milliseconds, zone=""):
    return instance("datetime", data=np.array(milliseconds, ndmin=2), tz=zone)


def duration(milliseconds):
    return instance("duration", millis=np.array(milliseconds, float, ndmin=2))


def same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(ours, pd.DataFrame):
        assert_frame_equal(ours, theirs, check_freq=False)
        same(ours.attrs, theirs.attrs)
    elif isinstance(ours, pd.Categorical | pd.Index):
        pd.testing.assert_series_equal(pd.Series(ours), pd.Series(theirs))
    elif isinstance(ours, dict):
        assert list(ours) == list(theirs)
        for key in ours:
            same(ours[key], theirs[key])
    elif isinstance(ours, SimpleNamespace):
        same(vars(ours), vars(theirs))
    else:
        assert repr(ours) == repr(theirs)


def sample_frame():
    return pd.DataFrame(
        {
            "dose mg": [0.5, np.nan, 2],
            "count": np.array([1, 2, 3], np.int16),
            "flag": [True, False, True],
            "size": pd.Categorical(["S", None, "L"], ["S", "M", "L"], ordered=True),
            "name": pd.Series(["Zo\u00eb", np.nan, "\U0001f600"], dtype="str"),
            "day": np.array(["2025-04-01", "NaT", "1969-12-31T23:59:59.5"], "M8[us]"),
            "wait": np.array([1, 2, -3], "m8[s]").astype("m8[us]"),
        }
    )


@each_version
def test_a_table_inside_a_struct_inside_a_cell(version):
    frame = sample_frame().set_axis(["a", "b", "c"])
    same(loaded(cell(struct(T=frame), 1.0), version)[0].T, frame)


@each_version
def test_variables_with_several_columns_are_split_and_keep_their_units(version):
    props = struct(VariableUnits=cell("m", "", "", ""), Description="trial")
    frame = loaded(
        table(
            2,
            props=props,
            at=np.array([[1.0, 2], [3, 4]]),
            at_1=cell("p", "q").T,
            inner=table(2, k=categorical([[1], [2]], "u", "v")),
            code=np.array(["ab", "cd"]),
        ),
        version,
    )
    assert frame.to_dict("list") == {
        **{"at_1_1": [1, 3], "at_2": [2, 4], "at_1": ["p", "q"]},
        **{"inner_k": ["u", "v"], "code": ["ab", "cd"]},
    }
    assert (frame.attrs["Description"], frame.attrs["VariableUnits"]["at_2"]) == ("trial", "m")


def test_names_that_are_no_identifiers_come_from_where_matlab_keeps_them():
    props = struct(useVariableNamesOriginal=True, VariableNamesOriginal=cell("dose (mg)"))
    assert list(loaded(table(1, props=props, dose_mg_=1.0))) == ["dose (mg)"]


@each_version
def test_a_timetable_is_indexed_by_time(version):
    index = pd.DatetimeIndex(np.array(["2025-01-01", "2025-03-01"], "M8[us]"), name="When")
    frame = pd.DataFrame({"level": [1.0, 2]}, index)
    same(loaded(frame, version), frame)


@pytest.mark.parametrize(
    ("origin", "step", "rate", "last"),
    [
        (duration(500), duration(1000 / 3), 3.0, pd.Timedelta(seconds=1000.5)),
        (
            datetime(NOON, "Europe/Oslo"),
            instance("calendarDuration", components=struct(months=0.0, days=1.0, millis=0.0)),
            np.nan,
            pd.Timestamp("2033-06-18 14:00", tz="Europe/Oslo"),
        ),
    ],
)
def test_regular_row_times_do_not_drift(origin, step, rate, last):
    parts = struct(
        data=cell(np.zeros((3001, 1))),
        varNames=cell("a"),
        dimNames=cell("Time", "Variables"),
        numRows=3001.0,
        rowTimes=struct(origin=origin, stepSize=step, sampleRate=rate),
        varUnits=cell(),
        varDescriptions=cell(),
        arrayProps=struct(Description="", UserData=np.empty((0, 0))),
    )
    assert loaded(instance("timetable", any=parts)).index[-1] == last


VALUES = {
    "one string": (np.array([["caf\u00e9"]], STRING), "caf\u00e9"),
    "strings": (np.array([["a", ""], ["c", "d"]], STRING), np.array([["a", ""], ["c", "d"]])),
    "a missing string": (np.array([["a", np.nan]], STRING), np.array(["a", np.nan], STRING)),
    "categorical": (categorical([[2, 0]], "b", "a"), pd.Categorical(["a", None], ["b", "a"])),
    "categorical matrix": (
        categorical([[1, 2], [1, 1]], "b", "a"),
        pd.DataFrame({"1": ["b", "b"], "2": ["a", "b"]}, dtype=pd.CategoricalDtype(["b", "a"])),
    ),
    "datetime": (datetime(NOON), np.datetime64("2025-04-01T12", "us")),
    "nanoseconds": (datetime(NOON + 1e-6j), np.datetime64("2025-04-01T12:00:00.000000001")),
    "far dates": (
        datetime([-62135596800000.0, 253402214400000.0, np.nan]),
        np.array(["0001-01-01", "9999-12-31", "NaT"], "M8[us]"),
    ),
    "a time zone": (
        datetime(NOON, "America/New_York"),
        pd.Timestamp("2025-04-01 08:00", tz="America/New_York"),
    ),
    "an offset": (datetime(NOON, "+05:30"), pd.Timestamp("2025-04-01 17:30+05:30")),
    "durations": (duration([[1.5], [-1000]]), np.array([1500, -(10**6)], "m8[us]")),
    "a map": (
        instance(
            "containers.Map", serialization=struct(keys=cell(1.0, 7.0), values=cell("a", 2.0))
        ),
        oc.io.Map({1.0: "a", 7.0: np.float64(2)}),
    ),
}


@each_version
@pytest.mark.parametrize("name", VALUES)
def test_values_load_and_come_back_from_save(name, version):
    saved, expected = VALUES[name]
    value = loaded(saved, version)
    same(value, expected)
    for format in FORMATS:
        same(round_trip(value, format, squeeze=True), expected)


def test_without_squeezing_arrays_keep_their_shapes():
    assert loaded(datetime([NOON, NOON]), squeeze=False).shape == (1, 2)
    assert loaded(np.array([["a"]], STRING), squeeze=False).shape == (1, 1)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.iloc[[2, 0]],
        lambda frame: frame.iloc[:1],
        lambda frame: frame.set_index("day"),
        lambda frame: frame.set_index("size"),
        lambda frame: frame.assign(day=frame.day.dt.tz_localize("Asia/Tokyo")),
        lambda frame: frame.assign(count=frame["count"].astype(float).astype("category")),
        lambda frame: frame[[]].set_axis(pd.RangeIndex(0), axis=1),
    ],
)
def test_a_data_frame_comes_back_from_save(change, format):
    frame = change(sample_frame())
    frame.attrs["Description"] = "trial"
    same(round_trip({"T": frame}, format, squeeze=True).T, frame)


@each_version
def test_any_other_object_is_a_placeholder_that_raises_when_used(version):
    inner = instance("pkg.Sensor", gain=np.array([[1.0, 2]]), log=sample_frame())
    record = loaded(struct(device=inner, n=3.0), version)
    device = record.device
    assert (record.n, device.class_name, type(device)) == (3, "pkg.Sensor", oc.MatlabObject)
    for use in (lambda: device.gain, device, lambda: device[0], lambda: np.sum(device) * 2):
        with pytest.raises(oc.OctaveError, match=r"class 'pkg\.Sensor' cannot be used"):
            use()
    for twin in (pickle.loads(pickle.dumps(device)), copy.deepcopy(device), device):
        assert twin.properties.gain.tolist() == [1, 2]
        same(twin.properties.log, sample_frame())
    with pytest.raises(oc.OctaveError, match=r"variable 's'.*'pkg\.Sensor', which would be lost"):
        oc.save("again", {"s": record})
    assert os.listdir() == ["file"]


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        (datetime(np.inf), "infinite"),
        (datetime(NOON, "UTCLeapSeconds"), "time zone 'UTCLeapSeconds' is unknown"),
        (datetime(NOON, "dateutil/../file"), "time zone .* is unknown"),
        (categorical(np.ones((2, 2, 2)), "a"), "3 dimensions"),
        (categorical([[9]], "a"), "codes"),
        (table(1, props=struct(minCompatibleVersion=99.0), a=1.0), "a later MATLAB"),
        (table(5, a=np.ones((2, 1))), "reshape"),
        (table(10**12, a=categorical([[1, 1]], "a")), "'a' does not have 1000000000000 rows"),
        (instance("function_handle_object", any=np.empty((0, 0))), "an empty function handle"),
        (instance("string", any=np.array([[1, 2, 1, 1, 99, 97]], np.uint64)), "cut short"),
        (instance("table", data=1.0), "not laid out as expected"),
    ],
)
def test_what_cannot_be_converted_says_why_and_spares_its_neighbours(saved, reason):
    with pytest.raises(oc.OctaveError, match=f"cannot be used: .*{reason}"):
        loaded(saved)[0]


@each_version
def test_a_function_handle_keeps_what_it_captured_and_stays_inert(version):
    value = loaded(handle("@(x)system(a)", a="mkdir ran"), version)
    assert (value, value.captured, callable(value)) == ("@(x)system(a)", {"a": "mkdir ran"}, False)


@each_version
def test_handles_may_form_rings_and_long_chains(version):
    first = last = instance("Node", value=0.0)
    for k in range(1, 150):
        last = instance("Node", value=float(k), next=last)
    first.properties["next"] = last
    node = start = loaded(last, version)
    for _ in range(150):
        node = node.properties.next
    assert node is start


@each_version
def test_the_limits_hold_inside_objects(version):
    with pytest.raises(oc.OctaveError, match="unpacks to more than"):
        loaded(table(10**6, a=np.zeros((10**6, 1))), version, max_unpacked=10**6)
    assert oc.load("file", "after", max_unpacked=10**6).after == 2
    with pytest.raises(oc.OctaveError, match="unpacks to more than"):
        loaded(table(10**12, a=instance("Thing", k=1.0)), version)
    deep = 1.0
    for _ in range(101):
        deep = table(1, a=deep)
    with pytest.raises(oc.OctaveError, match="nests more than 100 levels"):
        loaded(deep, version)


def test_tables_that_share_their_parts_cannot_multiply_without_end():
    wide = table(1, a=1.0)
    for _ in range(18):
        wide = table(1, a=wide, b=wide)
    with pytest.raises(oc.OctaveError, match="unpacks to more than"):
        loaded(wide, max_unpacked=10**6)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Unknown fields")
def test_fuzzed_files_load_or_are_refused():
    values = {"T": sample_frame(), "m": VALUES["a map"][0], "f": handle("@()a", a=duration(1))}
    write("sample", values, "v7", do_compression=False)
    assert 100 < count_refused(Path("sample").read_bytes(), 500) < 500


@each_version
def test_mat_io_is_needed_only_to_look_inside_an_object(version, monkeypatch):
    write("file", {"T": sample_frame(), "o": instance("Thing", k=1.0), "n": 1.0}, version)
    monkeypatch.setitem(sys.modules, "matio", None)
    rest = oc.load("file", "o", "n")
    assert (rest.o.class_name, rest.n) == ("Thing", 1)
    for use in (lambda: oc.load("file"), lambda: rest.o.properties):
        with pytest.raises(ModuleNotFoundError, match="'matlab' extra"):
            use()


@pytest.mark.slow
def test_loading_changes_no_setting_of_pandas():
    write("file", {"T": sample_frame()})
    code = """if True:
        import pandas as pd, octcompat as oc
        pd.set_option("future.infer_string", False)
        print(len(oc.load("file").T), pd.get_option("future.infer_string"))
    """
    environment = {**os.environ, "PYTHONPATH": str(Path(oc.__file__).parents[1])}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert printed.split() == [b"3", b"False"]


def odd_frames():
    pair, gap = {"v": [1.5, 2]}, [1, None]
    nullable = {name: pd.array(gap, name) for name in ("Int64", "UInt8", "Float32", "boolean")}
    times = {unit: pd.to_timedelta(gap, "s").as_unit(unit) for unit in ("s", "ms", "us", "ns")}
    texts = {name: pd.Series(["a", np.nan], dtype=name) for name in ("string", "str", "object")}
    typed = pd.DataFrame(nullable | times | texts | {"half": np.ones(2, "f2")})
    groups = pd.DataFrame({"p": ["a", "b"], "q": pd.Categorical([4, 6]), **pair})
    return {
        "typed": typed,
        "no_rows": typed[:0],
        "all_missing": typed[1:],
        "numbered": pd.DataFrame(np.eye(3)).set_index([1, 0]),
        "repeated": pd.DataFrame(np.eye(2), columns=["a", "a"]),
        "grouped": groups.groupby(["p", "q"], observed=True).agg(["min", "max"]),
        "margins": pd.crosstab(groups.p, pd.Series([4, 6], name="n"), margins=True),
        "daily": pd.DataFrame(pair, pd.date_range("2025", periods=2, tz="Europe/Oslo", unit="s")),
    }


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("squeeze", [True, False])
def test_a_frame_comes_back_with_its_dtypes_and_axes(format, squeeze):
    frames = odd_frames()
    for name, again in vars(round_trip(frames, format, squeeze)).items():
        assert_frame_equal(again, frames[name], check_exact=True, obj=name)


@pytest.mark.parametrize("format", FORMATS)
def test_stored_frames_open(format):
    """Never regenerate these fixtures: they stand for the files that users keep."""
    stored = oc.load(FIXTURES / f"frames-{format}.mat")
    for name, frame in odd_frames().items():
        assert_frame_equal(getattr(stored, name), frame, check_exact=True, obj=name)


@pytest.mark.parametrize("format", FORMATS)
def test_what_is_missing_in_a_column_of_objects_stays_missing(format):
    frame = pd.DataFrame({"a": [True, None, "x", pd.NA, 2**60 + 1]})
    again = round_trip(frame, format).a
    assert (again.dropna().tolist(), len(again)) == ([True, "x", 2**60 + 1], 5)


@pytest.mark.parametrize("format", FORMATS)
def test_stored_objects_open(format):
    """Never regenerate these fixtures: they stand for the files that users keep."""
    stored = vars(oc.load(FIXTURES / f"objects-{format}.mat"))
    assert len(stored) == 13
    same(stored.pop("T"), sample_frame().set_index("day"))
    for name, value in stored.items():
        same(value, VALUES[name.replace("_", " ")][1])


@pytest.mark.parametrize("path", real_files("*/tests/data/test_t[ai][bm]*", "*/mydata.mat"))
def test_real_tables_and_times_agree_with_mat_io(path):
    import matio

    with warnings.catch_warnings(action="ignore"):
        expected = matio.load_from_mat(path)
    compared = 0
    for name, ours in vars(oc.load(path, squeeze=False)).items():
        theirs = expected[name]
        if isinstance(theirs, pd.DataFrame) and len(theirs):
            assert (list(ours), list(ours.index)) == (list(theirs), list(theirs.index))
            plain = [column for column in theirs if theirs[column].dtype != object]
            assert_frame_equal(
                ours[plain], theirs[plain], check_dtype=False, check_index_type=False
            )
        elif isinstance(ours, np.ndarray) and ours.dtype.kind in "Mm":
            assert bits(ours.view("i8")) == bits(theirs.astype(ours.dtype).view("i8"))
        else:
            continue
        compared += 1
    assert compared


@pytest.mark.parametrize("path", real_files("*+mat7.3/tests/*.mat", "*+MAT.jl/test/v7*/*.mat"))
def test_real_files_load_unless_they_are_corrupt(path):
    if "corrupted" in path.name:
        with pytest.raises(oc.OctaveError, match="corrupt"):
            oc.load(path)
    else:
        assert vars(oc.load(path))
