"""Read by mypy in test_typing.py, and never run."""

from typing import assert_type

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import octcompat as oc
from octcompat import mlp

Floats = NDArray[np.float64]


def right(X: Floats, y: list[str], table: pd.DataFrame) -> None:
    Mdl = oc.fitcnet(X, y, LayerSizes=[5, 3], Activations="tanh", Lambda=1e-3, rng=1)
    assert_type(Mdl, oc.ClassificationNeuralNetwork)
    assert_type(oc.fitcnet(table, "y ~ .", KFold=5), oc.ClassificationPartitionedModel)
    assert_type(oc.fitrnet(table, table["y"], Standardize=True), oc.RegressionNeuralNetwork)
    assert_type(oc.compact(Mdl), oc.CompactClassificationNeuralNetwork)
    assert_type(oc.predict(Mdl, X, nargout=2)[1], Floats)
    assert_type(oc.predict(oc.fitrnet(X, X[:, 0]), X), Floats)
    assert_type(oc.loss(Mdl, X, y, LossFun="hinge"), float)
    assert_type(oc.kfoldLoss(oc.crossval(Mdl, KFold=3), Mode="individual"), Floats)
    assert_type(Mdl.LayerWeights, list[Floats])
    assert_type(Mdl.ModelParameters.Lambda, float)
    assert_type(Mdl.ConvergenceInfo.Iterations, int)
    assert_type(oc.loss(mlp.create_mlp("y ~ .", table).compact(), table), float)
    assert_type(oc.fcnntrain(X, [1], 5, "relu", "softmax", 1, 0.1, 9, False).Loss, Floats)
    oc.fitcnet(X, y, "LayerSizes", 5).predict(X)
    Mdl.Cost = [[0, 1], [2, 0]]
    Mdl.ScoreTransform = np.sqrt


def wrong(X: Floats, y: list[str]) -> None:
    Mdl = oc.fitcnet(X, y)
    Mdl.predcit(X)  # wrong
    oc.fitcnet(X, y, LayerSize=5)  # wrong
    oc.fitcnet(X, y, Solver="adam")  # wrong
    oc.fitcnet(X, y, IterationLimit="many")  # wrong
    oc.fitrnet(X, X, Prior="uniform")  # wrong
    oc.fitcnet(X, y, KFold=5).predict(X)  # wrong
    oc.predict(Mdl, X, nargout=3)  # wrong
    oc.kfoldLoss(Mdl)  # wrong
    oc.resubLoss(oc.compact(Mdl))  # wrong
    Mdl.loss(X, y, LossFunction="hinge")  # wrong
    Mdl.LayerWeights = []  # wrong
    print(Mdl.ModelParameters.Lamda)  # wrong
