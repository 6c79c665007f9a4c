"""Scoring an epoch while the next one trains changes nothing that a fit gives."""

import dataclasses
from unittest import mock

import numpy as np
import pytest

import octcompat as oc
from octcompat._engine import batch, sgd
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem, Settings


@pytest.mark.parametrize(("rate", "diverges"), [(1e-3, False), (-0.06, True)])
@pytest.mark.parametrize("rows", [3000, 300])  # scored from a copy, and from snapshots
def test_overlapped_scoring_gives_the_same_fit(monkeypatch, rows, rate, diverges):
    for module in batch, sgd:
        monkeypatch.setattr(module, "available_cores", lambda: 2)
    monkeypatch.setattr(sgd, "run_parts", spy := mock.Mock(wraps=sgd.run_parts))
    X, weights = oc.randn(rows, 40, rng=1), oc.rand(rows, 1, rng=2).ravel()
    problem = Problem(X, X[:, :3].argmax(axis=1), Loss.SQUARED_ERROR, weights)
    fits = []
    for threads in 1, 2:
        network = Network([40, 50, 3], [Activation.RELU, Activation.LINEAR])
        network.initialize(stream := oc.Stream(3))
        settings = Settings("sgd", 8, rate / rows if diverges else rate, threads=threads)
        history = sgd.train(network, problem, settings, stream)
        assert max(call.args[1] for call in spy.call_args_list) == threads
        fits.append([*dataclasses.astuple(history), network.parameters, stream.uniform(1)])
    assert history.diverged_at in (range(2, 8) if diverges else [None])
    np.testing.assert_equal(*fits)
