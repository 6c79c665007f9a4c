import numpy as np
import pytest

import octcompat as oc

IRIS = oc.load("fisheriris")
X, Y = IRIS.meas, oc.grp2idx(IRIS.species)


def trained(hidden="relu"):
    return oc.fcnntrain(X, Y, [5, 1], hidden, "softmax", 1, 0.01, 5, False, 1, rng=1)


def split(Mdl):
    return [m[:, :-1] for m in Mdl.LayerWeights], [m[:, -1] for m in Mdl.LayerWeights]


def test_struct_form_equals_octaves_form():
    Mdl = trained(["elu", "tanh"])
    W, B = split(Mdl)
    expected = oc.fcnnpredict(W, B, ["elu", "tanh"], "softmax", X, nargout=2)
    np.testing.assert_equal(oc.fcnnpredict(Mdl, X, 2, nargout=2), expected)
    np.testing.assert_equal(oc.fcnnpredict(XC=X, Mdl=vars(Mdl)), expected[0])
    named = {"Activations": ["elu", "tanh"], "OutputLayerActivation": "softmax"}
    np.testing.assert_equal(
        oc.fcnnpredict(LayerWeights=W, LayerBiases=B, **named, XC=X), expected[0]
    )


def test_one_row_keeps_its_dimensions():
    labels, scores = oc.fcnnpredict(trained(), X[0], nargout=2)
    assert (labels.shape, labels.dtype, scores.shape) == ((1,), np.int64, (1, 3))


def test_tanh_saturates():
    _, scores = oc.fcnnpredict([1, 1], [0, 0], "tanh", "linear", [-710, 710, 1e300], nargout=2)
    assert scores.tolist() == [[-1], [1], [1]]


@pytest.mark.parametrize(("hidden", "alpha"), [("relu", 0.3), ("lrelu", 0.01), ("elu", 1)])
def test_old_struct_is_accepted_where_nothing_changed(hidden, alpha):
    Mdl = trained(hidden)
    np.testing.assert_equal(
        *(oc.fcnnpredict(m, X, nargout=2) for m in (Mdl, {**vars(Mdl), "Alpha": alpha}))
    )


@pytest.mark.parametrize(
    ("hidden", "alpha", "why"), [("lrelu", 0.3, "slope"), ("elu", 0.01, "ELU"), ("gelu", 1, "GELU")]
)
def test_old_struct_is_refused_where_the_answer_would_change(hidden, alpha, why):
    with pytest.raises(oc.OctaveError, match=f"statistics 1.7 or 1.8, which .*{why}"):
        oc.fcnnpredict({**vars(trained(hidden)), "Alpha": alpha}, X)


W, B = [np.ones((3, 4)), np.ones((2, 3))], [np.ones(3), np.ones(2)]


@pytest.mark.parametrize(
    ("weights", "biases", "XC", "message"),
    [
        ([W[0], np.ones((2, 5))], B, X, "layer 2 takes 5 inputs, but layer 1 has 3 neurons"),
        ([W[0], np.ones((0, 3))], [B[0], []], X, "layer 2 is empty"),
        ([W[0], "text"], B, X, "weights of layer 2"),
        (W, [B[0], [1, np.inf]], X, "layer 2 holds NaN or Inf"),
        (W, B, [[1, 2, 3, 4], [1, 2, np.nan, 4]], "Row 2"),
        (W, B, np.asfortranarray([[1, 2, 3, 4], [1, 2, 3, np.inf]]), "Row 2"),
        (W, B, X.reshape(75, 4, 2), "3 dimensions"),
        (W, B, [[0] * 4, [1e308] * 4], "row 2 overflows"),
        ([np.ones((3, 5)), np.ones((2, 4))], B, X, r"do not match.*fcnnpredict\(Mdl, XC\)"),
    ],
)
def test_refusals(weights, biases, XC, message):
    with pytest.raises(oc.OctaveError, match=f"^fcnnpredict: .*{message}"):
        oc.fcnnpredict(weights, biases, "relu", "softmax", XC)


@pytest.mark.parametrize(
    "Mdl", [{}, {"LayerWeights": W, "Activations": [2]}, {"LayerWeights": W, "Activations": [2, 9]}]
)
def test_malformed_struct(Mdl):
    with pytest.raises(oc.OctaveError, match="Activations"):
        oc.fcnnpredict(Mdl, X)
