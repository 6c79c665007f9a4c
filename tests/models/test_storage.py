"""Model files and pickles."""

import io
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import octcompat as oc
from octcompat.io import FunctionHandle, cell, read_variables, write_variables
from octcompat.models import pickling
from octcompat.parity import compare, libm
from tests.models.helpers import refused

FIXTURES = Path(__file__).parent / "fixtures"
STORED = sorted(path for path in FIXTURES.glob("*/*") if path.suffix in (".mdl", ".pickle"))


def test_there_is_a_fixture_of_every_class():
    assert len(STORED) >= 14
    assert len({path.name.split(".")[0] for path in STORED}) == 6


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_files_of_every_release_open_and_give_octaves_predictions(path):
    expected = oc.load(path.parent / "expected.bin")
    Mdl = oc.loadmodel(path) if path.suffix == ".mdl" else pickle.loads(path.read_bytes())
    assert type(Mdl).__name__ == path.name.split(".")[0]
    if "Partitioned" in path.name:
        assert oc.repartition(Mdl.Partition, rng=1).TestSize.sum() == len(expected.X)
    if "Partitioned" in path.name and "Regression" in path.name:
        ours, theirs = Mdl.kfoldPredict(), expected.fold_fitted
    elif "Partitioned" in path.name:
        ours, theirs = Mdl.kfoldPredict(nargout=2)[1], expected.fold_scores
    elif "Regression" in path.name:
        ours, theirs = Mdl.predict(expected.X), expected.fitted
    else:
        (labels, ours), theirs = Mdl.predict(expected.X, nargout=2), expected.scores
        assert list(labels) == expected.predicted.tolist()
        assert Mdl.Cost.tolist() == [[0, 2], [1, 0]]
    tolerance = 1e-12 if {"exp", "log"} & set(libm.differing(vars(expected.libm))) else 0
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


@pytest.fixture
def elaborate(table):
    table["Species"] = table.Species.astype("category")
    extras = {"Lambda": 0.01, "ValidationData": table, "LayerBiasesInitializer": "ones"}
    return oc.fitcnet(table, "Species", Weights=np.arange(150.0), IterationLimit=4, **extras, rng=1)


def test_a_file_keeps_everything_and_loading_draws_nothing(elaborate, table, tmp_path):
    elaborate.savemodel(tmp_path / "m")
    oc.rng(3)
    loaded = oc.loadmodel(tmp_path / "m")
    assert oc.rand() == oc.rand(rng=3)
    report = compare(loaded, elaborate)
    assert report, str(report)
    np.testing.assert_array_equal(loaded.margin(table), elaborate.margin(table))
    assert (
        loaded.crossval(KFold=2, rng=1).kfoldEdge()
        == elaborate.crossval(KFold=2, rng=1).kfoldEdge()
    )


def test_a_pickle_keeps_everything_and_names_no_private_class(elaborate):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    for model in elaborate, elaborate.compact(), elaborate.crossval(KFold=2):
        report = compare(Recorder(io.BytesIO(pickle.dumps(model))).load(), model)
        assert report, str(report)
    ours = {name for name in named if not name.startswith("numpy")}
    assert ours == {"octcompat.models.pickling.restore"}


def test_categories_that_are_numbers_stay_numbers(X, tmp_path):
    labels = pd.Categorical(np.repeat([30, 10, 20], 50))
    Mdl = oc.fitcnet(X, labels, IterationLimit=3, rng=1)
    Mdl.savemodel(tmp_path / "m")
    pd.testing.assert_extension_array_equal(oc.loadmodel(tmp_path / "m").predict(X), Mdl.predict(X))


def test_a_fit_of_no_iterations_keeps_its_summary(X, tmp_path):
    Mdl = oc.fitcnet(X, np.ones(150), rng=1)
    Mdl.savemodel(tmp_path / "m")
    assert Mdl.ConvergenceInfo.Iterations == 0
    assert compare(oc.loadmodel(tmp_path / "m").ConvergenceInfo, Mdl.ConvergenceInfo)


def test_a_pickle_from_a_later_release_is_refused():
    with refused("later octcompat"):
        pickling.restore(pickling.VERSION + 1, "RegressionNeuralNetwork", {})


def test_a_custom_transform_is_refused_and_the_old_file_stays(regression, tmp_path):
    regression.savemodel(tmp_path / "m")
    regression.ResponseTransform = np.sqrt
    with refused("'ResponseTransform' is a custom function"):
        regression.savemodel(tmp_path / "m")
    assert oc.loadmodel(tmp_path / "m").ResponseTransform == "none"
    assert pickle.loads(pickle.dumps(regression)).ResponseTransform == "@sqrt"


def test_other_files_are_refused(classifier, tmp_path):
    path = tmp_path / "m"
    oc.save(path, {"classdef_name": "ClassificationSVM"})
    with refused("'ClassificationSVM' is not supported"):
        oc.loadmodel(path)
    oc.save(path, {"A": 1})
    with refused("does not contain a Classification or Regression object"):
        oc.loadmodel(path)
    classifier.savemodel(path)
    path.write_bytes(path.read_bytes()[:1000])
    with refused("cannot read variable 'LayerWeights'"):
        oc.loadmodel(path)


JUNK = [
    *("text", np.array([[np.nan]]), np.array([[-1.0, 2, 7]]), np.empty((0, 0)), np.ones((2, 2, 2))),
    *(cell([np.ones((1, 1))]), cell(["a", "a", "a"]), SimpleNamespace(a=1.0), None),
]


def damaged(value):
    """The value replaced by junk, whole or in one part. None stands for leaving it out."""
    yield from JUNK
    if isinstance(value, SimpleNamespace):
        for name, part in vars(value).items():
            for junk in JUNK if name == "History" else damaged(part):
                members = vars(value) | {name: junk}
                yield SimpleNamespace(**{k: v for k, v in members.items() if v is not None})
    elif isinstance(value, np.ndarray) and value.dtype == object and value.size:
        yield from (cell([junk, *value.ravel()[1:]]) for junk in JUNK[:-1])


def test_a_damaged_variable_is_named_or_does_no_harm(elaborate, table, tmp_path, monkeypatch):
    elaborate.savemodel(tmp_path / "m")
    variables, refusals = read_variables("test", tmp_path / "m"), []
    del variables["classdef_name"]
    for name, value in variables.items():
        for junk in damaged(value):
            changed = variables | {name: junk, "classdef_name": "ClassificationNeuralNetwork"}
            changed = {key: item for key, item in changed.items() if item is not None}
            monkeypatch.setattr(
                "octcompat.models.functions.read_variables", lambda *_, v=changed: v
            )
            try:
                Mdl = oc.loadmodel("m")
            except oc.OctaveError as error:
                refusals.append(str(error))
                continue
            assert np.isfinite(Mdl.resubLoss())
            assert len(Mdl.ConvergenceInfo.History) == 4
    assert len(refusals) > 400
    assert all("invalid model in 'm'. The variable '" in text for text in refusals)


def test_a_function_handle_in_a_file_is_never_looked_at(classifier, X, tmp_path):
    classifier.savemodel(tmp_path / "m")
    variables = read_variables("test", tmp_path / "m")
    write_variables(
        "test", tmp_path / "m", variables | {"STfun": FunctionHandle("@(x) -x")}, "binary"
    )
    scores = oc.loadmodel(tmp_path / "m").predict(X, nargout=2)[1]
    np.testing.assert_array_equal(scores, classifier.predict(X, nargout=2)[1])
