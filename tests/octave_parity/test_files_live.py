"""Files that cross between the live Octave and octcompat, in both directions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import octcompat as oc
from octcompat.parity.live.session import Job
from octcompat.parity.values import to_json
from tests.io.support import FORMATS, NA, as_value, bits, every_kind, exact_values, sorted_fields
from tests.io.test_objects import odd_frames


def in_octave(octave, code, **inputs):
    (outcome,) = octave.run_jobs([Job(code, inputs, ["s"])])
    assert outcome.error is None
    return outcome.values["s"]


def assert_octave_sees(octave, path, loaded):
    theirs = in_octave(octave, "s = load (file);", file=str(path))
    assert list(theirs.fields) == list(vars(loaded))
    for name, value in vars(loaded).items():
        assert to_json(theirs[name]) == to_json(as_value(value)), name


def test_every_data_set_loads_with_the_values_that_octave_sees(octave):
    folder = Path(octave.run("f = fileparts (file_in_loadpath ('fisheriris.mat'));", {}, "f"))
    names = octave.run("n = {dir([f '/*.mat']).name};", {"f": str(folder)}, "n")
    assert len(names) >= 19
    for name in names:
        # Octave may see another file system, so it hands over the bytes.
        code = "f = fopen (file); b = fread (f, Inf, '*uint8'); fclose (f);"
        Path(name).write_bytes(octave.run(code, {"file": str(folder / name)}, "b").tobytes())
        assert_octave_sees(octave, folder / name, oc.load(name, squeeze=False))


@pytest.fixture(autouse=True, scope="module")
def _in_scratch_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("files"))
        yield


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=15)
@given(data=st.data())
def test_octave_reads_what_we_write(octave, format, data):
    values = data.draw(st.lists(exact_values(format), min_size=4, max_size=8))
    variables = {f"v{k}": value for k, value in enumerate(values)}
    oc.save("ours", variables, format)
    # Binary is the one format in which Octave itself loses nothing.
    octave.run("s = load ('ours'); save -binary back -struct s")
    assert bits(oc.load("back", squeeze=False)) == bits(variables)
    assert_octave_sees(octave, "ours", oc.load("ours", squeeze=False))


@pytest.mark.parametrize("options", ["-text", "-binary", "-v6", "-v7", "-zip -text"])
@settings(max_examples=10)
@given(data=st.data())
def test_we_read_what_octave_writes(octave, options, data):
    kinds = exact_values(options.split("-")[-1], saved_by_octave=True)
    values = data.draw(st.lists(kinds, min_size=4, max_size=8))
    variables = {f"v{k}": value for k, value in enumerate(values)}
    oc.save("ours", variables, "binary")
    octave.run(f"s = load ('ours'); save {options} theirs -struct s")
    assert bits(oc.load("theirs", squeeze=False)) == bits(variables)


@pytest.mark.parametrize("format", FORMATS)
def test_large_arrays_keep_every_bit(octave, format):
    rng = np.random.default_rng(0)
    doubles = rng.integers(0, 2**64, (3, 70_001), np.uint64).view(np.float64)
    doubles[np.isnan(doubles)] = np.nan
    doubles[0, :7] = NA, np.inf, -np.inf, -0.0, 5e-324, np.finfo(float).max, 2.0**63
    singles = rng.integers(0, 0x7F800000, (300, 101), np.uint32).view(np.float32)
    variables = {
        "doubles": doubles,
        "singles": singles,
        "pairs": doubles[:, :20_000].copy().view(complex),
        "counts": rng.integers(-9, 999, (700, 101)).astype(float),
        "signed": rng.integers(-(2**63), 2**63, (150, 150)),
        "unsigned": rng.integers(0, 2**64, (150, 50, 3), np.uint64),
        "flags": rng.random((150, 150)) < 0.5,
        "words": oc.io.cell([f"w\u00f6rd {k}"[k % 3 :] for k in range(5000)]),
        **every_kind(),
    }
    oc.save("ours", variables, format)
    octave.run(f"s = load ('ours'); save -binary back -struct s; save -{format} theirs -struct s")
    for name in ("ours", "back", "theirs"):
        assert bits(sorted_fields(oc.load(name, squeeze=False))) == bits(sorted_fields(variables))


@pytest.mark.parametrize("format", ["text", "binary"])
def test_ranges_expand_as_in_octave(octave, format):
    rng = np.random.default_rng(1)
    base, step = rng.integers(-50, 50, (2, 600)) / rng.choice([1, 3, 10, 100], (2, 600))
    limit = np.round(base + step * rng.integers(1, 40, 600), 2)
    limit[::3] += rng.integers(-4, 5, 200) * np.spacing(limit[::3])
    code = "for k = 1:600, c{k} = b(k):h(k):l(k); d{k} = [c{k}, 0](1:end-1); end"
    octave.run(f"{code}; save -{format} ranges c d", {"b": base, "h": step, "l": limit})
    assert Path("ranges").read_bytes().count(b"double_range") > 500
    loaded = oc.load("ranges", squeeze=False)
    assert bits(loaded.c) == bits(loaded.d)


@pytest.mark.parametrize("format", ["text", "binary"])
def test_handles_still_work_after_passing_through_python(octave, format):
    octave.run(f"a = [2 3]; f = @(x) a * x; c = {{@sin, @(x) -x, 1}}; save -{format} theirs f c")
    oc.save("ours", oc.load("theirs"), format)
    result = octave.run("load ours; y = [f(2), c{1}(0), c{2}(5), c{3}];", {}, "y")
    assert result.tolist() == [4, 6, 0, -5, 1]


@pytest.mark.parametrize("format", FORMATS)
def test_everyday_values_arrive_with_the_promised_class_and_size(octave, format):
    expected = {
        "double 1 1": 3,
        "double 3 1": [1, 2, 3],
        "double 2 1": np.array([0.5, 1]),
        "double 0 0": None,
        "logical 1 1": True,
        "int64 2 1": np.array([1, 2]),
        "single 1 1": np.float32(1),
        "char 1 2": "\u00e9",
        "char 2 3": oc.io.char_matrix(["\u00e9a", "b"]),
        "char 100 7": oc.load("carsmall").Origin,
        "cell 150 1": oc.load("fisheriris").species,
        "cell 1 2": [np.eye(2), "a"],
        "cell 0 0": [],
        "struct 1 1": {"not a name": 1},
        "struct 1 2": oc.StructArray([{"a": 1}, {"a": 2}]),
    }
    oc.save("ours", {f"v{k}": value for k, value in enumerate(expected.values())}, format)
    code = """
        describe = @(v) {sprintf('%s %d %d', class (v), size (v))};
        c = cellfun (describe, struct2cell (load ('ours')));
    """
    assert octave.run(code, {}, "c").tolist() == list(expected)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("solver", "epochs"), [("sgd", 1), ("sgd", 5), ("lbfgs", 5)])
def test_a_trained_struct_crosses_both_ways_and_predicts(octave, format, solver, epochs):
    iris = oc.load("fisheriris")
    Y = np.repeat([1, 2, 3], 50)
    oc.rng(3)
    settings = [4, 1], "tanh", "softmax", 1, 0.01, epochs, False, 1, {"Solver": solver}
    model = oc.fcnntrain(iris.meas, Y, *settings)
    oc.save("ours", {"Mdl": model}, format)
    code = f"""
        own = fcnntrain (X, Y, [4 1], 'tanh', 'softmax', 1, 0.01, {epochs}, false, 1,
                         struct ('Solver', '{solver}'));
        load ours; save -{format} theirs own;
        layout = @(s) structfun (@(v) {{class(v), size(v)}}, s, 'UniformOutput', false);
        same = isequal (Mdl, own) && isequal (layout (Mdl), layout (own));
        W = cellfun (@(w) {{w(:,1:end-1)}}, Mdl.LayerWeights);
        B = cellfun (@(w) {{w(:,end)}}, Mdl.LayerWeights);
        [~, scores] = fcnnpredict (W, B, 'tanh', 'softmax', X);
    """
    same, scores = octave.run(code, {"X": iris.meas, "Y": Y}, ["same", "scores"], seed=3)
    assert same
    theirs = oc.load("theirs").own
    assert bits(theirs) == bits(model)
    assert bits(oc.fcnnpredict(theirs, iris.meas, nargout=2)[1]) == bits(scores)


def test_octaves_hdf5_is_refused_by_name(octave):
    octave.run("x = 1; save -hdf5 theirs x")
    with pytest.raises(oc.OctaveError, match="'theirs': Octave's -hdf5 format is not supported"):
        oc.load("theirs")


@pytest.mark.parametrize("format", ["text", "binary"])
def test_an_object_is_a_placeholder_and_can_be_stepped_over(octave, format):
    octave.run(f"a = 1; f = inline ('x + 1'); z = 2; save -{format} theirs a f z")
    inline = oc.load("theirs").f
    assert (inline.class_name, inline.properties.expr) == ("inline", "x + 1")
    assert vars(oc.load("theirs", "a", "z")) == {"a": 1, "z": 2}


@pytest.mark.parametrize("format", FORMATS)
def test_tables_and_models_are_structs_to_octave_and_survive_its_save(octave, format):
    iris = oc.load("fisheriris")
    T = pd.DataFrame({"x": iris.meas[:, 0], "kind": pd.Categorical(iris.species)})
    Mdl = oc.fitcnet(T, "kind", Standardize=True, IterationLimit=5, rng=oc.Stream(1))
    oc.save("ours", {"T": T, "Mdl": Mdl}, format)
    code = f"load ours; x = T.VariableValues{{1}}; save -{format} theirs T Mdl"
    assert octave.run(code, {}, "x").tolist() == T.x.tolist()
    again = oc.load("theirs")
    assert again.T.equals(T)
    assert bits(again.Mdl.resubPredict(nargout=2)[1]) == bits(Mdl.resubPredict(nargout=2)[1])


@pytest.mark.parametrize("format", FORMATS)
def test_frames_survive_octaves_load_and_save(octave, tmp_path, format):
    frames, path = odd_frames(), tmp_path / "frames.mat"
    oc.save(path, frames, format)
    code = f"s = load (file); save ('-{format}', [file '2'], '-struct', 's');"
    octave.run(code, {"file": str(path)})
    again = oc.load(f"{path}2")
    for name, frame in frames.items():
        pd.testing.assert_frame_equal(getattr(again, name), frame, check_exact=True, obj=name)
