"""Real threads, more of them than cores, give the bits of one."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import octcompat as oc
from octcompat._engine import batch, lbfgs, minibatch, sgd, threads
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.ensemble import DropRates
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem, Settings

RELU, TANH, SOFTMAX = Activation.RELU, Activation.TANH, Activation.SOFTMAX
SHAPES = {
    "narrow": (9000, [5, 10, 3], [RELU, SOFTMAX]),
    "wide": (700, [330, 260, 200, 7], [RELU, TANH, SOFTMAX]),
    "shared above tanh": (3000, [9, 200, 133, 3], [TANH, RELU, SOFTMAX]),
}


@pytest.fixture(autouse=True)
def _five_cores_that_never_rest(monkeypatch):
    for module in batch, sgd:
        monkeypatch.setattr(module, "available_cores", lambda: 5)
    monkeypatch.setattr(threads.spinning_team, "size", lambda wanted: wanted)


def start(shape):
    rows, widths, activations = SHAPES[shape]
    network, X = Network(widths, activations), oc.randn(rows, widths[0], rng=1)
    network.initialize(oc.Stream(2))
    return network, Problem(X, np.arange(rows) % widths[-1], Loss.CROSS_ENTROPY)


def by_lbfgs(network, problem, count):
    return lbfgs.train(network, problem, Settings("lbfgs", 3, threads=count))[0].loss


def by_sgd(network, problem, count):
    few = Problem(problem.X[:40], problem.targets[:40], problem.loss)
    return sgd.train(network, few, Settings("sgd", 2, threads=count), oc.Stream(3)).loss


def with_dropout(network, problem, count):
    schedule = minibatch.Schedule(1, 500, 1e-3, DropRates(0.2, 0.5), 0.5, count)
    return minibatch.train(network, problem, schedule, oc.Stream(3))


def outcome(shape, train, count):
    network, problem = start(shape)
    losses = train(network, problem, count)
    return losses, network.parameters, *batch.predict(network, problem.X, count)


@pytest.mark.parametrize("train", [by_lbfgs, by_sgd, with_dropout])
@pytest.mark.parametrize("shape", SHAPES)
def test_any_number_of_threads(shape, train):
    assert batch.BatchPass(*start(shape), 5).blocks.runners == 5
    alone = outcome(shape, train, 1)
    for count in 2, 3, 5:
        np.testing.assert_equal(outcome(shape, train, count), alone)


def test_fits_that_all_want_the_helpers():
    jobs = [(shape, by_lbfgs) for shape in SHAPES] * 3
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda job: outcome(*job, 3), jobs))
    np.testing.assert_equal(together, [outcome(*job, 1) for job in jobs])


def test_callers_that_start_the_pool_together_get_the_same_helper(monkeypatch):
    both_starting = threading.Barrier(2)

    class SlowToStart(threads._Worker):
        def start(self):
            both_starting.wait(10)

    monkeypatch.setattr(threads, "_Worker", SlowToStart)
    monkeypatch.setattr(threads, "_workers", {})
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(threads._worker, [1, 1])
    assert first is second


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("shape", SHAPES)
def test_just_the_rows_that_are_not_finite_are_predicted_as_nan(shape, value, order, count):
    network, problem = start(shape)
    network.weights(0)[:, 4] = 0.0  # neither this nor a rectifier may hide the value
    X = np.array(problem.X * (problem.X > 1), order=order)
    expected = batch.predict(network, X)[1]
    X[[0, 355, -1], 4], expected[[0, 355, -1]] = value, np.nan
    np.testing.assert_array_equal(batch.predict(network, X, count, True)[1], expected)


def test_a_finite_row_may_overflow_inside_the_network():
    network = Network.from_layers([np.array([[-1e300]])], [np.zeros(1)], [RELU])
    assert batch.predict(network, np.array([[1e300]]), mark=True)[1].tolist() == [[0.0]]


def test_a_finite_row_may_overflow_when_it_is_standardised():
    iris = oc.load("fisheriris")
    Mdl = oc.fitcnet(iris.meas, iris.species, Activations="sigmoid", Standardize=True, rng=1)
    scores = Mdl.predict([[5, 1.7e308, 1, 1], [5, 1e300, 1, 1], [5, np.nan, 1, 1]], nargout=2)[1]
    assert scores[0].tolist() == scores[1].tolist()
    assert np.isnan(scores[2]).all()


def test_a_thread_needs_less_scratch_memory_than_a_large_network():
    network = Network([300, 4000, 3], [RELU, SOFTMAX])
    problem = Problem(np.zeros((5000, 300)), np.zeros(5000, int), Loss.CROSS_ENTROPY)
    assert batch.BatchPass(network, problem, 5).plan.size < 5 * len(network.parameters) / 2
