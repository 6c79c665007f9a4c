"""Scoring an epoch while the next one trains changes nothing that a fit gives."""

import dataclasses

import numpy as np
import pytest

import octcompat as oc
from octcompat._engine import batch, sgd
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem, Settings


@pytest.mark.parametrize(("rate", "diverges"), [(1e-3, False), (-2e-5, True)])
def test_overlapped_scoring_gives_the_same_fit(monkeypatch, rate, diverges):
    monkeypatch.setattr(batch, "available_cores", lambda: 2)
    X, weights = oc.randn(3000, 40, rng=1), oc.rand(3000, 1, rng=2).ravel()
    problem = Problem(X, X[:, :3].argmax(axis=1), Loss.SQUARED_ERROR, weights)
    fits = []
    for threads in 1, 2:
        network = Network([40, 50, 3], [Activation.RELU, Activation.LINEAR])
        network.initialize(stream := oc.Stream(3))
        settings = Settings("sgd", 8, rate, threads=threads)
        assert sgd._Descent(network, problem, settings).overlaps == (threads == 2)
        history = sgd.train(network, problem, settings, stream)
        fits.append([*dataclasses.astuple(history), network.parameters, stream.uniform(1)])
    assert history.diverged_at in (range(2, 8) if diverges else [None])
    np.testing.assert_equal(*fits)
