"""MATLAB's shallow networks, beside the formulas that its documentation gives for them."""

import pickle

import numpy as np
import pytest

import octcompat as oc
from tests.io.matlab import cell, real_files, struct, write
from tests.io.support import FIXTURES, FORMATS, round_trip
from tests.models.matlab_layout import NOTHING, mapminmax, shallow

FORMULAS = {
    "tansig": lambda n: 2 / (1 + np.exp(-2 * n)) - 1,
    "logsig": lambda n: 1 / (1 + np.exp(-n)),
    "purelin": lambda n: n,
    "poslin": lambda n: n * (n > 0),
    "softmax": lambda n: np.exp(n) / np.exp(n).sum(axis=0),
    "hardlim": lambda n: 1.0 * (n >= 0),
    "hardlims": lambda n: np.where(n >= 0, 1.0, -1.0),
    "satlin": lambda n: np.minimum(np.maximum(n, 0), 1),
    "satlins": lambda n: np.minimum(np.maximum(n, -1), 1),
}
_rng = np.random.default_rng(0)
X = _rng.normal(50, 20, (3, 40))
WEIGHTS = [_rng.normal(size=shape) for shape in ((5, 3), (4, 5), (2, 4))]
BIASES = [_rng.normal(size=(len(w), 1)) for w in WEIGHTS]
RANGES = np.array([[10.0, 30], [-1, 7]])
USUAL = ("tansig", "logsig", "purelin")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(*args, version="v7", **options):
    write("file", {"net": shallow(*args, **options)}, version)
    return oc.load("file").net


def usual(**options):
    return loaded(WEIGHTS, BIASES, USUAL, [mapminmax(X)], [mapminmax(RANGES)], **options)


def by_formula(x, functions, weights=WEIGHTS, biases=BIASES):
    for w, b, name in zip(weights, biases, functions, strict=True):
        x = FORMULAS[name](w @ x + b)
    return x


def scaled(x):
    return 2 * (x - X.min(axis=1)[:, None]) / np.ptp(X, axis=1)[:, None] - 1


def expected(x):
    return (by_formula(scaled(x), USUAL) + 1) * [[10], [4]] + [[10], [-1]]


def close(ours, theirs):
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_network_predicts_with_its_scaling(wrapped, version):
    net = usual(wrapped=wrapped, version=version)
    close(net(X), expected(X))
    assert np.array_equal(oc.sim(net, X), net(X))
    assert repr(net) == "<ShallowNetwork: 3 inputs, 5 tansig, 4 logsig, 2 purelin>"


@pytest.mark.parametrize("name", FORMULAS)
def test_each_transfer_function_in_any_layer(name):
    functions = (name, "tansig", name)
    close(loaded(WEIGHTS, BIASES, functions)(scaled(X)), by_formula(scaled(X), functions))


def test_a_perceptron_fires_at_zero_and_may_lack_a_bias():
    net = loaded([np.array([[1.0, -1]])], [NOTHING], ["hardlim"])
    assert net([[0, 0, 1], [0, 1, 0]]).tolist() == [[1, 0, 1]]


def test_constant_rows_are_dropped_and_put_back_and_idle_steps_do_nothing():
    def constant(place, kept):
        return "removeconstantrows", {"keep": np.array([kept]), "remove": place, "constants": 9.0}

    standard = (
        "mapstd",
        {"xoffset": np.full((3, 1), 50.0), "gain": np.full((3, 1), 0.1), "ymean": 1},
    )
    before = [("fixunknowns", {"no_change": True}), constant(2.0, [1.0, 3, 4]), standard]
    net = loaded(WEIGHTS, BIASES, USUAL, before, [constant(1.0, [2.0, 3]), mapminmax(RANGES)])
    inner = (by_formula((X - 50) / 10 + 1, USUAL) + 1) * [[10], [4]] + [[10], [-1]]
    close(net(np.insert(X, 1, np.nan, axis=0)), np.insert(inner, 0, 9, axis=0))


def test_fixunknowns_fills_in_the_mean_and_adds_a_row_that_marks_what_is_known():
    step = "fixunknowns", {"unknown": 1.0, "xmeans": np.array([[7.0], [8]])}
    net = loaded(WEIGHTS, BIASES, USUAL, [step])
    inputs = np.array([[1, 7, np.nan], [1, 0, np.nan], [2, 3, np.nan]])
    close(net([[1, np.nan, 1], [2, 3, np.nan]]), by_formula(inputs, USUAL))
    after = "fixunknowns", {"unknown": 1.0, "xmeans": 7.0}
    with pytest.raises(oc.OctaveError, match="not supported on a network's outputs"):
        loaded(WEIGHTS, BIASES, USUAL, after=[after])(X)


def test_an_older_release_keeps_statistics_and_no_gain():
    def ranges(x):
        low, high = x.min(axis=1, keepdims=True), x.max(axis=1, keepdims=True)
        return "mapminmax", {"xmin": low, "xmax": high, "ymin": -1.0, "ymax": 1.0}

    idle = "fixunknowns", {"unknown": NOTHING, "xmeans": np.ones((3, 1))}
    close(loaded(WEIGHTS, BIASES, USUAL, [idle, ranges(X)], [ranges(RANGES)])(X), expected(X))
    moments = {"xmean": np.full((3, 1), 50.0), "xstd": np.full((3, 1), 20.0), "ymean": 1, "ystd": 2}
    net = loaded(WEIGHTS, BIASES, USUAL, [("mapstd", moments)])
    close(net(X), by_formula((X - 50) / 10 + 1, USUAL))
    assert "constant variable" in loaded(WEIGHTS, BIASES, USUAL, [ranges(X * 0)]).reason
    bare = loaded(WEIGHTS, BIASES, USUAL, inputs=cell(struct(size=3.0)))
    close(bare(X), by_formula(X, USUAL))


def test_shapes_missing_values_and_many_columns():
    net, many = usual(), np.tile(X, 2000)
    many[1, 7] = np.nan
    given = many.copy()
    close(net(many), expected(many))
    assert np.array_equal(many, given, equal_nan=True)
    close(net(X[:, 0].tolist()), expected(X[:, :1]))
    assert net(X[:, :0]).shape == (2, 0)
    assert loaded([np.array([[2.0]])], [NOTHING], ["purelin"])([1, 2]).tolist() == [[2, 4]]


@pytest.mark.parametrize(
    ("x", "message"),
    [(X.T, "3 rows.*Transpose it"), ("abc", "real matrix"), ([1, np.inf, 2], "holds Inf")],
)
def test_bad_inputs(x, message):
    with pytest.raises(oc.OctaveError, match=f"sim: .*{message}"):
        usual()(x)


def test_sim_points_other_models_to_predict():
    with pytest.raises(oc.OctaveError, match="use predict"):
        oc.sim({}, X)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"delays": np.array([[1.0, 2]])}, "it has delays"),
        ({"inputConnect": np.ones((3, 1), bool)}, "custom wiring"),
        ({"outputConnect": np.ones((1, 3), bool)}, "custom wiring"),
        ({"functions": ["radbas", "tansig", "purelin"]}, "transfer function 'radbas'"),
        ({"before": [("processpca", {})]}, "processing function 'processpca'"),
        ({"before": [mapminmax(RANGES)]}, "settings do not fit"),
        ({"weights": [WEIGHTS[0], np.ones((4, 9)), WEIGHTS[2]]}, "weights do not fit"),
        ({"weights": [np.empty((5, 0)), *WEIGHTS[1:]]}, "not been configured"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(change, cause):
    given = {"weights": WEIGHTS, "biases": BIASES, "functions": USUAL} | change
    with pytest.raises(oc.OctaveError, match=f"class 'network' cannot be used: .*{cause}"):
        oc.sim(loaded(**given), X)


def test_weights_are_copies():
    net = usual()
    assert np.array_equal(net.LW[2][1], WEIGHTS[2])
    for array in (net.IW[0], net.b[0], net.properties.inputs[0].processSettings[0].gain):
        array[:] = 0
    close(net(X), expected(X))


@pytest.mark.parametrize("format", FORMATS)
def test_it_comes_back_from_save_and_pickle(format):
    net = usual()
    for twin in (round_trip(net, format), pickle.loads(pickle.dumps(net))):
        assert np.array_equal(twin(X), net(X))


def test_a_stored_pickle_opens():
    """Never regenerate this fixture: it stands for the pickles that users keep."""
    stored = FIXTURES / "ShallowNetwork.pickle"
    net, x, y = pickle.loads(stored.read_bytes())
    close(net(x), y)


@pytest.mark.parametrize("path", real_files("*+Regression_analysis/net.mat"))
def test_a_real_network_gives_the_predictions_that_matlab_stored(path):
    s = oc.load(path)
    for inputs, stored in ((s.TrainInputs, s.F1TrNET), (s.TestInputs, s.F1TsNET)):
        np.testing.assert_allclose(s.net(inputs.T)[0], stored, rtol=1e-12)


@pytest.mark.parametrize("path", real_files("*/Day-8/net.mat", "*+Hoonete*/trainedModel.mat"))
def test_real_networks_follow_the_formulas(path):
    net = oc.load(path).net
    saved, x = net.properties, np.random.default_rng(0).uniform(-1, 1, (net.IW[0].shape[1], 9))
    weights = [net.IW[0], *(net.LW[k][k - 1] for k in range(1, len(net.b)))]
    y = by_formula(x, [layer.transferFcn for layer in saved.layers], weights, net.b)
    for out in saved.outputs[-1].processSettings:
        y = (y + 1) / 2 * (out.xmax - out.xmin) + out.xmin
    into = saved.inputs[0].processSettings[0]
    close(net((x + 1) / 2 * (into.xmax - into.xmin)[:, None] + into.xmin[:, None]), y)
