"""Input that could be taken for something else is read rightly, or refused."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import octcompat as oc
from octcompat import dropout, mlp
from octcompat.estimators import FCNNClassifier
from octcompat.io import read_variables, write_variables
from tests.models.helpers import assert_same_network, refused

QUICK = {"IterationLimit": 5, "rng": 1}


@pytest.fixture
def numbers(X):
    return pd.DataFrame(X, columns=["sl", "sw", "pl", "pw"])


def polars_of(frame):
    return pl.DataFrame({name: frame[name].tolist() for name in frame})


def test_a_column_identical_to_the_response_is_the_response(table):
    for fit, name in (oc.fitrnet, "Petal"), (oc.fitcnet, "Species"):
        expected = fit(table, name, **QUICK)
        for Y in table[name], table[name].to_numpy(), table[[name]], table[name].tolist():
            Mdl = fit(table, Y, **QUICK)
            assert_same_network(Mdl, expected)
            assert Mdl.ResponseName == name


def test_a_column_that_the_response_is_derived_from_is_no_predictor(numbers):
    for Y in np.log(numbers.pl), numbers.pl.astype("float32"), -numbers.pl:
        assert "pl" not in oc.fitrnet(numbers, Y, **QUICK).PredictorNames
    assert "pl" not in oc.fitcnet(numbers, numbers.pl > 3, **QUICK).PredictorNames
    assert "pl" in oc.fitrnet(numbers, numbers.pl.shift(-1), **QUICK).PredictorNames
    assert dropout.train(numbers, numbers, rounds=1).column_names == list(numbers)
    with pytest.warns(oc.OctaveWarning, match="'a' is identical to the response, so it is no"):
        oc.fitcnet(pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}), [0, 0, 1, 1], **QUICK)


def test_a_bootstrap_sample_is_no_reordering(numbers, Y):
    sample = numbers.assign(y=Y).sample(frac=1, replace=True, random_state=0)
    assert (
        oc.fitcnet(pd.DataFrame(sample.iloc[:, :4].to_numpy()), sample.y, **QUICK).X.shape[0] == 150
    )


def test_noise_does_not_score_well_by_its_own_column():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("aby"))
    noise.loc[3, "y"] = np.nan
    assert oc.fitrnet(noise, noise["y"], KFold=5, IterationLimit=20, rng=1).kfoldLoss() > 0.5
    whole = noise.dropna()
    assert dropout.train(whole, whole["y"], targets="values", rounds=1).column_names == ["a", "b"]


def test_a_copy_of_the_response_that_cannot_be_dropped_is_named(X, table):
    with pytest.warns(oc.OctaveWarning, match="'x2' is identical to the response"):
        oc.fitrnet(X, X[:, 1], **QUICK)
    with pytest.warns(oc.OctaveWarning, match="'Kind' is identical to the response"):
        oc.fitcnet(table.assign(Kind=table.Species), "Species", **QUICK)


def test_a_polars_frame_is_read_by_name(table):
    table["Wide"] = table.Length > 6
    frame = polars_of(table)
    Mdl, expected = (oc.fitcnet(data, "Species", **QUICK) for data in (frame, table))
    assert_same_network(Mdl, expected)
    assert_same_network(oc.fitcnet(frame.lazy(), frame["Species"], **QUICK), expected)
    reordered = frame.select(reversed(frame.columns)).cast({"Shade": pl.Categorical})
    assert Mdl.loss(reordered, LossFun="hinge") == Mdl.loss(table, LossFun="hinge")
    network = mlp.create_mlp("Species ~ .", frame, rng=1)
    np.testing.assert_array_equal(network.predict(reordered), network.predict(table))


def test_every_trainer_matches_polars_columns_by_name(numbers, Y):
    frame = polars_of(numbers)
    for model in (
        dropout.train(frame, Y, rounds=3, rng=1),
        FCNNClassifier(max_iter=3, random_state=1).fit(frame, Y),
    ):
        scores = [oc.predict(model, X, nargout=2)[1] for X in (frame[:, ::-1], numbers.to_numpy())]
        np.testing.assert_array_equal(*scores)


def test_a_series_is_never_a_positional_row(numbers, Y):
    for model in oc.fitcnet(numbers, Y, **QUICK), dropout.train(numbers, Y, rounds=1):
        with refused("is a Series, .* it lacks 'pl'"):
            model.predict(numbers.iloc[0].rename({"pl": "petal"}))
        for column in numbers.sl[:4], pl.Series("sl", [1.0, 2, 3, 4]):
            with refused("is a Series, but neither a row"):
                model.predict(column)
    single = oc.fitcnet(numbers[["pl"]], Y, **QUICK)
    np.testing.assert_array_equal(single.predict(numbers.pl), single.predict(numbers))
    with refused("it lacks 'pl'"):
        single.predict(numbers.pw)


def test_prior_and_cost_are_matched_by_label(X, Y):
    X, y = X[30:140], pd.Series(Y[30:140])
    shares = y.value_counts(normalize=True)
    for prior in shares, shares.to_dict(), shares.to_frame(), pd.Series([20, 50, 40]):
        np.testing.assert_allclose(oc.fitcnet(X, y, Prior=prior, **QUICK).Prior * 11, [2, 5, 4])
    cost = pd.DataFrame([[0, 1, 2], [3, 0, 4], [5, 6, 0]], np.unique(y), np.unique(y))
    Mdl = oc.fitcnet(X, y, Cost=cost.iloc[[2, 0, 1], ::-1], **QUICK)
    np.testing.assert_array_equal(Mdl.Cost, cost)
    Mdl.Cost = 2 * cost.iloc[::-1, ::-1].reset_index(drop=True)
    np.testing.assert_array_equal(Mdl.Cost, 2 * cost)
    with refused("has none for the class 'setosa'"):
        oc.fitcnet(X, y, Prior=shares.rename({"setosa": "Setosa"}))


def test_rows_labelled_in_another_order_are_refused(numbers, Y):
    y = pd.Series(Y)
    shuffled, weights = y.sample(frac=1, random_state=0), pd.Series(np.ones(150))[::-1]
    Mdl = oc.fitcnet(numbers, y, **QUICK)
    for call in (
        lambda: oc.fitcnet(numbers, shuffled),
        lambda: oc.fitcnet(numbers.to_numpy(), y, Weights=weights),
        lambda: oc.fitcnet(numbers, y, ValidationData=(numbers, shuffled)),
        lambda: Mdl.loss(numbers, shuffled),
        lambda: Mdl.edge(numbers, y, Weights=weights),
        lambda: oc.fcnntrain(numbers, weights, 2, "relu", "none", 1, 0.1, 1, False, 2),
        lambda: dropout.train(numbers, shuffled),
        lambda: FCNNClassifier().fit(numbers, shuffled),
        lambda: oc.plot.decision_regions(Mdl, numbers, shuffled),
    ):
        with refused(r"in another order.*\.loc\[.*\.to_numpy\(\)"):
            call()
    assert Mdl.loss(numbers[100:], y[100:].reset_index(drop=True)) == Mdl.loss(
        numbers[100:], Y[100:]
    )


@pytest.fixture
def cars(X):
    cylinders = pd.Categorical(np.arange(150) // 50 + 2)
    return pd.DataFrame({"cyl": cylinders, "weight": X[:, 0] + np.arange(150) / 1e3})


def test_a_matrix_of_numeric_levels_is_never_guessed_at(cars, X):
    Mdl = oc.fitrnet(cars, X[:, 2], **QUICK)
    expected, values = Mdl.predict(cars), cars.to_numpy(float)
    for model in Mdl, Mdl.compact():
        for matrix in values, Mdl.X, Mdl.X.copy():
            np.testing.assert_array_equal(model.predict(matrix), expected)
    for rows in values[:100], Mdl.X[50:].copy():  # they hold only 2 and 3
        assert np.isin(Mdl.predict(rows), expected).all()
        with refused("does not show whether it holds those or their numbers"):
            Mdl.compact().predict(rows)
    with refused("does not show whether"):
        Mdl.predict([[3, 1.0]])
    cv = Mdl.crossval(
        CVPartition=oc.cvpartition("CustomPartition", np.arange(150) // 60 + 1), rng=1
    )
    assert cv.kfoldfun(lambda model, *data: len(model.predict(data[3]))).tolist() == [
        [60],
        [60],
        [30],
    ]


def as_octave_saves(Mdl, path):
    Mdl.savemodel(path)
    variables = read_variables("test", path)
    del variables["PredictorLevels"]
    write_variables("test", path, variables, "binary")
    oc.loadmodel(path).savemodel(path)
    return oc.loadmodel(path)


def test_a_model_from_octave_knows_that_its_levels_are_lost(cars, X, tmp_path):
    without_first = as_octave_saves(oc.fitrnet(cars[50:], X[50:, 2], **QUICK), tmp_path / "m")
    with pytest.warns(oc.OctaveWarning, match="must hold level numbers"):
        without_first.predict([[3, 5.0]])
    Mdl = oc.fitrnet(cars, X[:, 2], **QUICK)
    loaded = as_octave_saves(Mdl, tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict(Mdl.X[:9].copy()), Mdl.predict(cars[:9]))
    for data in cars.to_numpy(float), cars.astype(float):
        with refused("must hold level numbers, from 1 to 3, .* It holds 4"):
            loaded.predict(data)
    with pytest.warns(oc.OctaveWarning, match="must hold level numbers"):
        loaded.predict(cars.to_numpy(float)[:100])


@pytest.mark.parametrize("function", [oc.confusionmat, oc.grp2idx, oc.zscore])
def test_unpacking_needs_nargout(function):
    arguments = [[1, 2]] * (2 if function is oc.confusionmat else 1)
    with refused(f"^{function.__name__}: the result is unpacked.* nargout=2"):
        _, _ = function(*arguments)
    first, second = function(*arguments, nargout=1)
    assert np.shape(first) == np.shape(second)


def test_unpacking_two_predictions_needs_nargout(classifier, regression, X):
    struct = oc.fcnntrain(X, np.arange(150) % 2 + 1, 2, "relu", "softmax", 1, 0.1, 1, False, rng=1)
    with refused("nargout=2"):
        _, _ = oc.predict(classifier, X[:2])
    with refused("nargout=2"):
        _, _ = classifier.predict(X[:2])
    with refused("nargout=2"):
        _, *_ = oc.fcnnpredict(struct, X[:2])
    with refused("nargout=3"):
        _, _, _ = oc.partialDependence(regression, 1)
    low, high = oc.predict(regression, X[:2, 1:])
    first, second = list(map(classifier.predict, (X[:1], X[:3])))
    assert (np.ndim(low), np.ndim(high), len(first), len(second)) == (0, 0, 1, 3)


def test_fcnnpredict_has_no_labels_for_one_output(X):
    struct = oc.fcnntrain(X[:, 1:], X[:, 0], 2, "tanh", "none", 1, 0.01, 1, False, 2, rng=1)
    with refused("one output, .* nargout=2"):
        oc.fcnnpredict(struct, X[:, 1:])


def test_a_column_of_identifiers_is_refused_unless_named(table):
    table["ID"] = [f"row {number}" for number in range(150)]
    with refused("150 of 150 rows, the table variable 'ID'"):
        oc.fitcnet(table, "Species")
    with refused("'ID' holds text that no other row has"):
        mlp.create_mlp("Species ~ .", table)
    named = oc.fitcnet(table, "Species", CategoricalPredictors="ID", **QUICK)
    assert_same_network(named, oc.fitcnet(table.astype({"ID": "category"}), "Species", **QUICK))
    table.loc[:40, "ID"] = "unknown"
    with pytest.warns(oc.OctaveWarning, match="109 of 150 rows"):
        oc.fitcnet(table, "Species", **QUICK)


def test_a_mostly_empty_column_is_named_and_the_rows_trained_on_are_shown(table):
    table["Height"] = np.where(np.arange(150) % 25, np.nan, 1.0)
    with pytest.warns(oc.OctaveWarning, match="only 6 of 150 .* 'Height' is missing in 144 rows"):
        Mdl = oc.fitcnet(table, "Species", **QUICK)
    assert "NumObservations: 150\n   NumObservationsTrained: 6\n" in repr(Mdl)
    with pytest.warns(oc.OctaveWarning, match="'Height' is missing"):
        mlp.create_mlp("Species ~ .", table)


def test_dropout_reads_a_column_of_labels_as_labels(X, Y):
    codes = oc.grp2idx(Y)
    for labels, options in (Y, {}), (codes, {"loss": "softmax"}), (codes, {"targets": "labels"}):
        column, flat = (
            dropout.train(X, y, rounds=5, **options, rng=1) for y in (labels[:, None], labels)
        )
        np.testing.assert_array_equal(column.predict(X), flat.predict(X))
    with refused("3 different whole numbers, which may be labels or responses"):
        dropout.train(X, codes[:, None])
    regression = dropout.train(X, codes, targets="values", rounds=5, rng=1)
    assert not len(regression.train_accuracy)
    with refused("one output has no labels"):
        regression.predict(X, type="labels")


def test_dropout_shuffles_sorted_rows(X, Y):
    def first_batch_loss(**options):
        weights = [np.c_[np.zeros((3, 4)), [1, -1, -1]]]  # right for the first class alone
        model = dropout.train(X, Y, weights=weights, batch_size=50, rounds=1, **options, rng=1)
        return model.loss_triples[0, 0]

    assert first_batch_loss(shuffle=False) == 0
    assert first_batch_loss() > 4


def test_held_out_booleans_are_missing_on_the_training_rows(X, Y):
    cv = oc.fitcnet(X, Y == "setosa", Holdout=0.2, Standardize=True, rng=1)
    labels, held = cv.kfoldPredict(), cv.Partition.test()
    np.testing.assert_array_equal(pd.isna(labels), ~held)
    assert oc.confusionmat(Y == "setosa", labels).tolist() == [[20, 0], [0, 10]]
    assert oc.fitcnet(X, Y == "setosa", KFold=2, **QUICK).kfoldPredict().dtype == bool


def test_compact_forms_keep_no_rows_and_no_unused_names(table, tmp_path):
    table["Shade"] = pd.Categorical(table.Shade, ["dark", "secret", "mid", "pale"])
    table["Species"] = pd.Categorical(table.Species, ["secret", *table.Species.unique()])
    Mdl = oc.fitcnet(table, "Species", **QUICK)
    network = mlp.train(mlp.create_mlp("Species ~ .", table, rng=1), 2)
    Mdl.compact().savemodel(tmp_path / "m")
    assert b"secret" not in (tmp_path / "m").read_bytes()
    for model in Mdl, network:
        stored = pickle.dumps(oc.compact(model))
        assert b"secret" not in stored
        assert len(stored) < 4000 < len(pickle.dumps(model))
        scores = [oc.predict(m, table, nargout=2)[1] for m in (model, pickle.loads(stored))]
        np.testing.assert_array_equal(*scores)
    with refused("holds a level the model was not fitted on"):
        Mdl.compact().predict(table.assign(Shade="Dark"))
    assert b"secret" not in pickle.dumps(Mdl.crossval(KFold=2).Trained[0])
    with refused("keeps no rows"):
        mlp.train(network.compact())
    with refused("keeps no rows"):
        network.compact().predict("valid")


def test_what_cannot_fit_is_refused_before_it_is_allocated(monkeypatch):
    monkeypatch.setattr("octcompat._octave.limits.memory_limit", lambda: 2**34)
    X, responses = np.ones((100_000, 1)), np.arange(100_000.0)
    with refused("100000 classes.* use fitrnet"):
        oc.fitcnet(X, responses)
    with refused("100000 classes"):
        dropout.train(X, responses)
    with refused("scores and costs of 40000 classes"):
        oc.fitcnet(X, responses % 40_000)
    with refused("out of memory: this sparse matrix"):
        oc.fitrnet(scipy.sparse.eye_array(40_000, format="csr"), responses[:40_000])
    with refused("out of memory: .* 40000 levels"):
        oc.fitrnet(responses[:40_000], -responses[:40_000], CategoricalPredictors=1)


def test_responses_may_lie_in_a_row_beside_observations_in_columns(X, Y):
    Mdl = oc.fitcnet(X.T, Y[None], ObservationsIn="columns", **QUICK)
    assert_same_network(Mdl, oc.fitcnet(X, Y, **QUICK))
    assert Mdl.loss(X.T, Y[None], ObservationsIn="columns") == Mdl.loss(X, Y)
    with refused("It is 3-D"):
        Mdl.predict(X[:, :, None])
