"""`fitrnet` with several responses."""

import pickle

import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from tests.models.helpers import assert_same_network, refused

QUICK = {"IterationLimit": 60, "Standardize": True, "rng": 1}


@pytest.fixture
def frame(X):
    return pd.DataFrame(X * [1, 1, 1e3, 1e-3], columns=["sl", "sw", "pl", "pw"])


def test_responses_of_any_size_are_each_learnt(frame):
    Mdl = oc.fitrnet(frame, ["pl", "pw"], **QUICK)
    errors = Mdl.loss(frame, OutputType="per-response")
    np.testing.assert_allclose(errors, ((Mdl.predict(frame) - frame[["pl", "pw"]]) ** 2).mean())
    assert (errors < 0.2 * frame[["pl", "pw"]].var()).all()
    assert Mdl.resubLoss() == pytest.approx(errors.mean())
    assert Mdl.ResponseName.tolist() == ["pl", "pw"]
    assert Mdl.loss(frame, frame[["pw", "pl"]]) == Mdl.loss(frame, ["pw", "pl"]) == Mdl.loss(frame)


def test_the_engine_is_fcnntrains(X):
    Mdl = oc.fitrnet(X[:, :2], X[:, 2:], StandardizeResponses=False, IterationLimit=20, rng=1)
    arguments = 10, "relu", "none", 1, 0.1, 20, False, 2, {"Solver": "lbfgs"}
    struct = oc.fcnntrain(X[:, :2], X[:, 2:], *arguments, rng=1)
    np.testing.assert_array_equal(
        Mdl.resubPredict(), oc.fcnnpredict(struct, X[:, :2], nargout=2)[1]
    )


def test_every_way_to_give_them_agrees(frame):
    expected = oc.fitrnet(frame, ["pl", "pw"], **QUICK)
    X, Y = np.hsplit(frame.to_numpy(), 2)
    for data in (frame, "pl, pw ~ ."), (frame, frame[["pl", "pw"]]), (X, Y):
        assert_same_network(oc.fitrnet(*data, **QUICK), expected)
    assert_same_network(oc.fitrnet(X.T, Y.T, ObservationsIn="columns", **QUICK), expected)
    assert oc.fitrnet(X, Y, **QUICK).ResponseName.tolist() == ["Y1", "Y2"]
    with refused("a column for each of 2 responses"):
        expected.loss(X, Y[:, 0])


def test_gaps_folds_validation_and_storage(frame, tmp_path):
    frame.loc[0, "pl"], frame.loc[1, "sw"] = np.nan, np.nan
    Mdl = oc.fitrnet(frame, ["pl", "pw"], ValidationData=frame, **QUICK)
    assert Mdl.Y.shape == (149, 2)
    np.testing.assert_allclose(Mdl.predict(frame)[1], frame[2:][["pl", "pw"]].median(), rtol=0.03)
    cv = Mdl.crossval(KFold=3, rng=1)
    assert cv.kfoldLoss() == pytest.approx(np.mean((cv.kfoldPredict() - Mdl.Y) ** 2))
    Mdl.savemodel(tmp_path / "m")
    for again in oc.loadmodel(tmp_path / "m"), pickle.loads(pickle.dumps(Mdl)):
        np.testing.assert_array_equal(again.predict(frame), Mdl.predict(frame))
        assert again.crossval(KFold=3, rng=1).kfoldLoss() == cv.kfoldLoss()
    assert oc.partialDependence(Mdl, "sl").shape == (2, 100)
