import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from octcompat import dropout
from tests.gradients import assert_gradient

IRIS = oc.load("fisheriris")
X_IRIS = oc.zscore(IRIS.meas)
PLAIN = {"activation": "tanh", "loss": "squared"}


def problem(sizes, rows=4, passes=3):
    stream = oc.Stream(3)
    masks = [
        dropout.sample_masks(rows, sizes, drop_input=0.2, drop_hidden=0.3, rng=stream)
        for _ in range(passes)
    ]
    Y = np.where(np.arange(rows)[:, None] % sizes[-1] == np.arange(sizes[-1]), 1.0, -1.0)
    weights = dropout.initial_weights(sizes, 0.6, 0.2, rng=stream)
    return oc.randn(rows, sizes[0], rng=stream), Y, masks, weights


@pytest.mark.parametrize("activation", ["rehu", "relu", "tanh", "linear", "ksparse", "norm"])
@pytest.mark.parametrize(
    ("loss", "transforms", "shepherd"),
    [
        ("squared", "norm", False),
        ("softmax", "tanh", True),
        ("squared_hinge", "identity", False),
        ("huber", ["tanh", "identity", "norm"], True),
    ],
)
def test_gradients(activation, loss, transforms, shepherd):
    X, Y, masks, weights = problem([2, 28 if activation == "ksparse" else 5, 4, 3])
    batches = [X, X + 0.1, X - 0.2]
    options = {
        "activation": activation,
        "loss": loss,
        "transforms": transforms,
        "shepherd": shepherd,
    }

    def evaluate():
        return dropout.dev_loss(batches, Y, masks, weights, lambdas=[0.5, 1, 2], l2=0.01, **options)

    for gradient, matrix in zip(evaluate()[1], weights, strict=True):
        assert_gradient(gradient, lambda: evaluate()[0].sum(), matrix)


def test_large_batch_matches_plain_numpy():
    """Large enough to use threads and every size of tile."""
    X, Y, masks, weights = problem([130, 270, 75, 10], rows=61, passes=4)
    outputs = []
    for layer_masks in masks:
        A = X
        for layer, (mask, W) in enumerate(zip(layer_masks, weights, strict=True)):
            Z = (mask * np.c_[A, np.ones(len(A))]) @ W.T
            A = np.tanh(Z) if layer < 2 else Z
        outputs.append(A)
    L, _ = dropout.dev_loss(X, Y, masks, weights, **PLAIN, lambdas=[0, 0, 3], transforms="identity")
    expected = [np.square(outputs[0] - Y).sum() / 61, 3 * np.var(outputs, axis=0).mean(), 0]
    np.testing.assert_allclose(L, expected, rtol=1e-11)


def test_one_pass_has_no_variance_and_is_plain_dropout():
    X, Y, masks, weights = problem([3, 4, 2], passes=1)
    dev = dropout.dev_loss(X, Y, masks, weights, **PLAIN, lambdas=1, transforms="norm")
    np.testing.assert_equal(dev, dropout.dropout_loss(X, Y, masks[0], weights, **PLAIN))
    assert dev[0][1] == 0


def test_none_is_a_clean_pass():
    X, Y, masks, weights = problem([3, 4, 2])
    ones = [np.ones_like(mask) for mask in masks[0]]
    np.testing.assert_equal(
        *(dropout.dropout_loss(X, Y, clean, weights, **PLAIN) for clean in (None, ones))
    )


@pytest.mark.parametrize(
    ("loss", "outputs", "value", "slopes"),
    [("huber", [3, -0.8], 1.75 + 0.04, [1, 0.4]), ("softmax", [-800, 710], 1510, [-1, 1])],
)
def test_losses_by_hand(loss, outputs, value, slopes):
    weights = [np.c_[[0, 0], outputs]]
    L, (gradient,) = dropout.dropout_loss(
        [[0]], [[1, -1]], None, weights, activation="linear", loss=loss
    )
    np.testing.assert_allclose([L[0], *gradient[:, 1]], [value, *slopes])


def test_masks_keep_each_rows_mean_and_leave_inputs_alone():
    inputs, hidden = dropout.sample_masks(4000, [5, 2, 1], drop_hidden=0.5, rng=1)
    assert (inputs == 1).all()
    assert set(hidden.sum(axis=1)) == {0, 3}
    assert np.mean(hidden == 0) == pytest.approx(0.5, abs=0.02)


def test_sparsification_keeps_fifty_after_the_first_layer():
    dense, sparse = (
        dropout.initial_weights([60, 80, 3], 2, 0.5, flag, rng=1) for flag in (False, True)
    )
    np.testing.assert_array_equal(dense[0], sparse[0])
    assert (dense[1] == sparse[1])[:, :-1].sum(axis=1).tolist() == [50] * 3
    assert ((dense[1] == sparse[1]) | (dense[1] * 0.1 == sparse[1])).all()
    assert (sparse[1][:, -1] == 0.5).all()


@pytest.mark.parametrize(("rows", "expected"), [(4, [2.5, 12.5, 2.5]), (5, [2.5, 12.5, 25, 2.5])])
def test_every_row_is_used(rows, expected):
    Y = np.arange(1.0, rows + 1)[:, None]
    frozen = {"weights": [np.zeros((1, 2))], "start_rate": 1e-300, "shuffle": False}
    model = dropout.train(Y, Y, batch_size=2, rounds=len(expected), **frozen)
    assert model.loss_triples[:, 0].tolist() == expected


@pytest.mark.parametrize("lambdas", [None, 0.1])
def test_learns_iris_and_returns_the_last_weights(lambdas):
    model = dropout.train(
        X_IRIS, IRIS.species, 20, loss="softmax", drop_hidden=0.3, lambdas=lambdas, rounds=1399,
        train_fraction=0.75, rng=1,
    )  # fmt: skip
    assert model.checked_rounds.tolist() == [1, *range(200, 1400, 200), 1399]
    assert model.valid_accuracy[-1] > 0.9
    right = np.sum(model.predict(X_IRIS, "labels") == IRIS.species)
    assert right == round(113 * model.train_accuracy[-1] + 37 * model.valid_accuracy[-1])
    assert (model.loss_triples[:, 1] > 0).all() == bool(lambdas)
    assert max(np.linalg.norm(W, axis=1).max() for W in model.LayerWeights) <= 4


def test_default_decay_follows_the_rounds():
    default, given = (
        dropout.train(X_IRIS, IRIS.species, rounds=50, rng=1, **o)
        for o in ({}, {"decay": 0.1 ** (1 / 50)})
    )
    np.testing.assert_equal(default.LayerWeights, given.LayerWeights)


def test_streams():
    options = {"drop_input": 0.2, "rounds": 5}
    oc.rng(4)
    own = dropout.train(X_IRIS, IRIS.species, 3, **options, rng=4)
    with pytest.raises(oc.OctaveError):
        dropout.train(X_IRIS, IRIS.species, 3, train_fraction=0.5, lambdas=[1])
    np.testing.assert_equal(
        dropout.train(X_IRIS, IRIS.species, 3, **options).LayerWeights, own.LayerWeights
    )


def test_frames_go_by_name_and_validation_by_the_training_classes():
    frame = pd.DataFrame(X_IRIS, columns=list("abcd"))
    held = frame.iloc[100:, ::-1], IRIS.species[100:]
    model = dropout.train(frame, IRIS.species, 5, rounds=600, validation=held, rng=1)
    np.testing.assert_array_equal(model.predict(held[0]), model.predict(X_IRIS[100:]))
    assert model.valid_accuracy[-1] == np.mean(model.predict(held[0], "labels") == "virginica")


def test_class_targets():
    assert dropout.class_targets([7, 0, 7]).tolist() == [[-1, 1], [1, -1], [-1, 1]]


def test_divergence_warns_and_cannot_predict():
    with pytest.warns(oc.OctaveWarning, match="diverged at round 1"):
        model = dropout.train(X_IRIS * 1e200, IRIS.species, rounds=9)
    with pytest.raises(oc.OctaveError, match="diverges"):
        model.predict(X_IRIS)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": np.ones((4, 2))}, "X must have 3 columns"),
        ({"X": [np.ones((4, 3))] * 2}, "2 batches"),
        ({"X": np.full((4, 3), np.nan)}, "Row 1"),
        ({"Y": np.ones((4, 2)), "loss": "softmax"}, "one positive entry"),
        ({"masks": [np.ones((4, 4)), np.ones((4, 5))]}, "by pass and then by layer"),
        ({"masks": [[np.ones((4, 3)), np.ones((4, 5))]]}, r"masks\[0\]\[0\] must have 4 columns"),
        ({"masks": [[np.ones((4, 4))]]}, "each of the 2 layers"),
        ({"weights": [np.ones((4, 4)), np.ones((2, 4))]}, r"\(2, 5\)"),
        ({"lambdas": [1]}, "each of the 2 layers"),
        ({"lambdas": -1}, "lambdas"),
        ({"transforms": "tan"}, "nearest valid one is 'tanh'"),
        ({"l2": -1}, "l2"),
    ],
)
def test_loss_refusals(changes, message):
    arguments = dict(zip(("X", "Y", "masks", "weights"), problem([3, 4, 2]), strict=True))
    with pytest.raises(oc.OctaveError, match=f"^dev_loss: .*{message}"):
        dropout.dev_loss(**{**arguments, **PLAIN, "lambdas": 1, "transforms": "norm", **changes})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Y": X_IRIS[:, 0]}, "read as labels"),
        ({"Y": IRIS.species[:9]}, "150 rows"),
        ({"validation": (X_IRIS[:1], ["rose"])}, "a class that Y lacks"),
        ({"train_fraction": 0}, "no row"),
        ({"drop_hidden": 1}, "drop_hidden"),
        ({"hidden": [10**6] * 2}, "out of memory"),
        ({"rounds": 10**13}, "out of memory"),
    ],
)
def test_training_refusals(changes, message):
    with pytest.raises(oc.OctaveError, match=f"^train: .*{message}"):
        dropout.train(**{"X": X_IRIS, "Y": IRIS.species, **changes})


@pytest.mark.parametrize(
    ("hidden", "message"), [((), "no hidden layer"), (3, "no 'rehu' activation")]
)
def test_export_says_what_octave_lacks(hidden, message):
    with pytest.raises(oc.OctaveError, match=message):
        dropout.train(X_IRIS, IRIS.species, hidden, rounds=1).to_fcnn()


def test_stored_pickle_opens():
    stored, scores = pickle.loads(Path(__file__).with_name("stored.pickle").read_bytes())
    np.testing.assert_allclose(stored.predict(X_IRIS), scores, rtol=1e-12)
