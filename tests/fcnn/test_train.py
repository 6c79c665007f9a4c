"""What the parity tests cannot show: Python's conventions, and the cases where Octave is wrong."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import octcompat as oc

IRIS = oc.load("fisheriris")
X, Y = IRIS.meas, oc.grp2idx(IRIS.species)
ARGUMENTS = {
    "X": X, "Y": Y, "LayerSizes": [5], "Activations": "relu", "OutputLayerActivation": "softmax",
    "NumThreads": 1, "LearningRate": 0.01, "Epochs": 5, "DisplayInfo": False, "LossFunction": 1,
}  # fmt: skip
REGRESSION = {"OutputLayerActivation": "linear", "LossFunction": 2}
LBFGS = {"Solver": "lbfgs"}
SOLVERS = pytest.mark.parametrize("solver", ["sgd", "lbfgs"])


def train(**changes):
    return oc.fcnntrain(**{**ARGUMENTS, "rng": 1, **changes})


def assert_same(first, second):
    np.testing.assert_equal(vars(first), vars(second))


def with_value(array, place, value):
    changed = array.copy()
    changed[place] = value
    return changed


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Y": np.where(Y == 2, 1, Y)}, "2 is not used.*grp2idx"),
        ({"Y": np.full(150, 2)}, "1 is not used.*grp2idx"),
        ({"Y": Y * 10}, "grp2idx"),
        ({"Y": with_value(Y, 3, 1e300)}, "grp2idx"),
        ({"Y": with_value(Y, 6, 1.5)}, "positive integers. Row 7"),
        ({"Y": with_value(Y, 6, np.nan)}, "positive integers. Row 7"),
        ({"Y": with_value(Y, 6, np.inf)}, "positive integers. Row 7"),
        ({"Y": IRIS.species}, "grp2idx"),
        ({"Y": np.c_[Y, Y]}, "2 columns"),
        ({"X": X.reshape(150, 2, 2)}, "3 dimensions"),
        ({"X": with_value(X, (9, 1), np.nan)}, "Row 10"),
        ({"X": with_value(X, (149, 3), -np.inf)}, "Row 150"),
        ({"X": np.ma.masked_equal(X, 4.9)}, "Row 2"),
        ({"X": [[1, 2], [3]]}, "real numeric matrix"),
        ({"LayerSizes": [2.5]}, "'LayerSizes'"),
        ({"LayerSizes": [np.inf]}, "'LayerSizes'"),
        ({"NumThreads": 1.5}, "'NumThreads'"),
        ({"LossFunction": 0.5}, "'LossFunction'"),
        *(({"Epochs": value}, "'Epochs'") for value in (2.5, np.nan, np.inf)),
        *(({"LearningRate": value}, "'LearningRate'") for value in (np.nan, np.inf, 10**400)),
        *(({"SolverOptions": {"HistorySize": size}}, "'HistorySize'") for size in (0, -1, 1.5)),
        ({"SolverOptions": {"LossTolerance": np.nan}}, "'LossTolerance'"),
        ({"SolverOptions": {"solver": "lbfgs"}}, "'solver'; the nearest valid one is 'Solver'"),
        ({"SolverOptions": {"Weight": Y}}, "nearest valid one is 'Weights'"),
        ({"epochs": 3}, "nearest valid one is 'Epochs'"),
        ({"rng": "seven"}, "rng"),
        ({"LayerSizes": [10**7, 10**7]}, "out of memory: the network"),
        ({"LayerSizes": [1e300]}, "out of memory: the network"),
        ({"Epochs": 10**14}, "out of memory: the history"),
        ({"Epochs": 10**13, "SolverOptions": {**LBFGS, "HistorySize": 10**13}}, "out of memory"),
    ],
)
def test_refusals_name_the_cause_and_draw_nothing(changes, message):
    oc.rng(7)
    with pytest.raises(oc.OctaveError, match=f"^fcnntrain: .*{message}"):
        train(**{"rng": None, **changes})
    assert oc.rand() == oc.rand(rng=7)


def test_a_high_iteration_limit_costs_nothing():
    assert train(Epochs=10**14, SolverOptions=LBFGS).Criterion.endswith("tolerance reached.")


@SOLVERS
def test_weights_whose_sum_overflows(solver):
    huge, plain = ({"Solver": solver, "Weights": Y * factor} for factor in (2.0**1021, 1))
    assert_same(train(SolverOptions=huge), train(SolverOptions=plain))


@SOLVERS
def test_tanh_saturates(solver):
    Mdl = train(X=X * 1e4, Activations="tanh", SolverOptions={"Solver": solver})
    assert len(Mdl.Loss)
    assert Mdl.Loss[-1] < 1.2
    assert np.isfinite(oc.fcnnpredict(Mdl, X * 1e4, nargout=2)[1]).all()


@pytest.mark.parametrize("shown", [False, True])
def test_divergence_under_sgd(shown):
    options = {"Y": X[:, 0], "Activations": "linear", "LearningRate": 0.3, "DisplayInfo": shown}
    healthy, diverged = oc.Stream(1), oc.Stream(1)
    train(rng=healthy, **REGRESSION, **{**options, "LearningRate": 1e-4})
    with pytest.warns(oc.OctaveWarning, match="diverged at epoch 1") as caught:
        Mdl = train(rng=diverged, **REGRESSION, **options)
    assert caught[0].filename == __file__
    assert np.isnan(Mdl.Loss).tolist() == [True] * 5
    assert oc.rand(rng=diverged) == oc.rand(rng=healthy)
    with pytest.raises(oc.OctaveError, match="layer 1 holds NaN"):
        oc.fcnnpredict(Mdl, X)


def test_cross_entropy_does_not_hide_divergence():
    with pytest.warns(oc.OctaveWarning, match="diverged at epoch 1"):
        Mdl = train(Activations="linear", LearningRate=1e200)
    assert np.isnan([Mdl.Loss, Mdl.Accuracy]).all()


def test_history_before_a_divergence_is_kept():
    options = {"X": [[1.0]], "Y": [[1.0]], "Activations": "linear", "LearningRate": 1, **REGRESSION}
    with pytest.warns(oc.OctaveWarning, match="diverged at epoch") as caught:
        loss = train(**options, Epochs=20).Loss
    sound = int(np.isnan(loss).argmax())
    assert f"epoch {sound + 1}," in str(caught[0].message)
    assert np.isnan(loss[sound:]).all()
    np.testing.assert_array_equal(loss[:sound], train(**options, Epochs=sound).Loss)


def test_divergence_under_lbfgs():
    with pytest.warns(oc.OctaveWarning, match="diverged at iteration 1"):
        Mdl = train(X=X * 1e200, Y=Y, **REGRESSION, SolverOptions=LBFGS)
    assert np.isnan(Mdl.Loss).tolist() == [True]
    assert Mdl.Criterion == "Training diverged."


@SOLVERS
@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        pd.DataFrame,
        np.ndarray.tolist,
        lambda X: X.astype(">f8"),
        lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
        lambda X: np.frombuffer(b" " + X.tobytes(), offset=1).reshape(X.shape),
        lambda X: np.frombuffer(X.tobytes()).reshape(X.shape),
    ],
    ids=["Fortran", "DataFrame", "lists", "big-endian", "strided", "unaligned", "read-only"],
)
def test_any_form_of_X_gives_the_same_bits(solver, convert):
    options = SimpleNamespace(Solver=solver)
    Mdl = train(SolverOptions=options)
    assert_same(train(X=convert(X), SolverOptions=options), Mdl)
    np.testing.assert_equal(
        oc.fcnnpredict(Mdl, convert(X), nargout=2), oc.fcnnpredict(Mdl, X, nargout=2)
    )


def test_vector_X_is_a_column_if_that_fits_and_else_a_row():
    assert_same(train(X=X[:, 0]), train(X=X[:, :1]))
    assert_same(train(X=X[0], Y=1), train(X=X[:1], Y=[[1]]))


def test_result_types():
    Mdl = train(Epochs=1, LayerSizes=1)
    assert [W.shape for W in Mdl.LayerWeights] == [(1, 5), (3, 2)]
    assert (Mdl.Loss.shape, Mdl.Accuracy.shape, Mdl.Activations.dtype) == ((1,), (1,), np.int64)


@SOLVERS
@pytest.mark.parametrize("threads", [2, 3, 7])
def test_threads_change_no_bit(monkeypatch, solver, threads):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    wide = {
        "X": oc.randn(500, 310, rng=1),
        "Y": oc.randi(4, 500, 1, rng=1),
        "LayerSizes": [250, 203, 40],
    }
    options = {
        "Activations": ["sigmoid", "softmax", "gelu"],
        "Epochs": 2,
        "SolverOptions": {"Solver": solver},
    }
    Mdl = train(**wide, **options)
    assert_same(train(NumThreads=threads, **wide, **options), Mdl)
    np.testing.assert_equal(*(oc.fcnnpredict(Mdl, wide["X"], n, nargout=2) for n in (1, threads)))


@SOLVERS
def test_memory_does_not_grow_with_rows_times_neurons(solver):
    many = {"X": np.tile(X, (1000, 1)), "Y": np.tile(Y, 1000), "LayerSizes": 200, "NumThreads": 2}
    train(SolverOptions={"Solver": solver})
    tracemalloc.start()
    train(**many, Epochs=1, SolverOptions={"Solver": solver})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150_000 * 200 * 8 / 5
