"""MATLAB's dialect, against output that MATLAB's users and makers have published.

matlab-published.json gives each case's source. OCTCOMPAT_MATLAB_RANDOM may name a larger file.
"""

import copy
import hashlib
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import octcompat as oc
from octcompat._random import loops, matlab, permutations
from octcompat.stats import crossval_function

PUBLISHED = os.environ.get("OCTCOMPAT_MATLAB_RANDOM") or Path(__file__).with_name(
    "matlab-published.json"
)
CASES = json.loads(Path(PUBLISHED).read_text("utf-8"))["cases"]
OLD_CALLS = {
    "twister": [],
    "legacy_twister": [(oc.rand, "twister")],
    "v4": [(oc.rand, "seed"), (oc.randn, "seed")],
    "v5uniform": [(oc.rand, "state")],
    "v5normal": [(oc.randn, "state")],
}
each_generator = pytest.mark.parametrize("generator", OLD_CALLS)


@pytest.fixture(autouse=True)
def _back_to_octave():
    yield
    oc.rng(0, dialect="octave")


def seeded(generator, seed=11):
    stream = oc.Stream(seed, dialect="matlab")
    for function, keyword in OLD_CALLS[generator]:
        function(keyword, seed, rng=stream)
    return stream


def folds(basis, k):
    return oc.cvpartition(basis, "KFold", k).test("all").argmax(axis=1) + 1


def portfolio(n):
    S = oc.randn(n)
    S = S.T @ S
    return (S / np.abs(np.diag(S)).max() * 0.2)[:-1, :-1]


def divided(n, *ratios):
    sets = np.zeros(n)
    for number, rows in enumerate(oc.dividerand(n, *ratios, nargout=3), 1):
        assert (np.diff(rows) > 0).all()
        sets[rows - 1] = number
    return sets


def weighted(weights, k):
    start = oc.rng()
    by_randsample = oc.randsample(len(weights), k, True, weights)
    oc.rng(start)
    assert_array_equal(oc.datasample(range(1, len(weights) + 1), k, Weights=weights), by_randsample)
    return by_randsample


FUNCTIONS = {
    "rand": lambda n: oc.rand(n, 1),
    "randn": lambda n: oc.randn(n, 1),
    "randi": lambda low, high, n: oc.randi([low, high], n, 1),
    "normrnd": lambda mu, sigma, n: oc.normrnd(mu, sigma, 1, n),
    "unifrnd": oc.unifrnd,
    "randperm": oc.randperm,
    "randsample": oc.randsample,
    "weighted": weighted,
    "portfolio": portfolio,
    "dividerand": divided,
    **dict.fromkeys(("kfold", "kfold_stratified"), folds),
    **dict.fromkeys(
        ("holdout", "holdout_stratified"), lambda basis, p: oc.cvpartition(basis, Holdout=p).test()
    ),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_published_output(case):
    oc.rng(case["seed"], dialect="matlab")
    for function, keyword in OLD_CALLS[case["generator"]]:
        function(keyword, case["seed"])
    oc.rand(case["skip"], 1)
    calls = [FUNCTIONS[case["function"]](*case["args"]) for _ in range(case.get("repeat", 1))]
    calls.append(oc.rand(case.get("then_rand", 0), 1))
    ours = np.concatenate([np.ravel(result, order="F") for result in calls])
    if "positions" in case:
        ours = ours[np.array(case["positions"]) - 1]
    if "equals" in case:
        ours = ours == case["equals"]
    if (digits := case["digits"]) == "exact":
        assert_array_equal(ours, case["values"])
    elif "decimals" in digits:
        assert [round(value, digits["decimals"]) for value in ours.tolist()] == case["values"]
    else:
        assert_allclose(ours, case["values"], rtol=0, atol=digits["tolerance"])


def test_the_tables_of_both_ziggurats():
    tables = matlab.layers_256()[0], matlab.layers_64()
    assert [hashlib.sha256(table.astype("<f8")).hexdigest() for table in tables] == [
        "0d3e827ab339109ed429f17a9855e6bedcdb166a258ed89b0d231bc9184a29d7",
        "7a86500b1b8c3288cbf783532b4ba2f28b709be8cdc7131b01eae928071bf3a4",
    ]


def test_the_global_stream_keeps_its_dialect():
    oc.rng(1, dialect="MATLAB")
    oc.rng("default")
    assert (round(oc.rand(), 15), oc.rng().Seed) == (0.814723686393179, 0)
    assert oc.rand(rng=7) == 0.32383276483316237, "a bare seed is always Octave's"
    oc.rng("shuffle")
    shuffled = oc.rng().Seed
    assert oc.rand() == oc.rand(rng=oc.Stream(shuffled, dialect="matlab"))
    oc.rng(7, dialect="octave")
    assert (oc.rand(), oc.randn()) == (0.32383276483316237, 0.48062669408619202)


@pytest.mark.parametrize("generator", ["v4", "v5uniform", "v5normal"])
def test_rng_names_the_old_generators(generator):
    oc.rng(11, dialect="matlab")
    oc.rng(11, generator)
    stream = seeded(generator)
    assert (oc.rand(), oc.randn()) == (oc.rand(rng=stream), oc.randn(rng=stream))


def test_rand_and_randn_take_turns_on_one_stream():
    stream = oc.Stream(0, dialect="matlab")
    assert oc.randn(rng=stream) == 0.5376671395461
    assert round(oc.rand(rng=stream), 15) == 0.905791937075619


@each_generator
@given(st.lists(st.tuples(st.sampled_from(["uniform", "normal"]), st.integers(0, 60)), max_size=8))
def test_reading_ahead_changes_nothing(generator, runs):
    one_by_one, at_once = seeded(generator), seeded(generator)
    for method, count in runs:
        singles = [getattr(one_by_one, method)(1)[0] for _ in range(count)]
        assert_array_equal(singles, getattr(at_once, method)(count))
    assert one_by_one.__getstate__() == at_once.__getstate__()


@each_generator
def test_interpreted_and_compiled_loops_agree(generator, monkeypatch):
    def draws():
        stream = seeded(generator)
        shuffles = stream.permutation(900, 500), stream.permutation(900, 100)
        return np.concatenate((stream.uniform(99), stream.normal(12_000), *shuffles))

    found = [
        (module, name, loop)
        for module in (matlab, permutations)
        for name, loop in vars(module).items()
        if isinstance(loop, loops.Loop)
    ]
    for _, _, loop in found:
        loop.compile()
    compiled = draws()
    monkeypatch.setattr(loops, "pays_to_compile", lambda *_: False)
    for module, name, loop in found:
        monkeypatch.setattr(module, name, loops.Loop(loop._function))
    assert_array_equal(draws(), compiled)


@each_generator
def test_a_sampler_that_runs_out_of_input_resumes_correctly(generator):
    one_by_one = seeded(generator)._normals.generator
    expected = seeded(generator).normal(8_000)
    assert np.abs(expected).max() > 3.66, "the tail must be reached"
    assert_array_equal([one_by_one.normal(1)[0] for _ in expected], expected)


def through_rng(stream):
    other = oc.Stream(1)
    oc.rng(oc.rng(rng=stream), rng=other)
    return other


@each_generator
@pytest.mark.parametrize(
    "clone",
    [copy.copy, lambda s: pickle.loads(pickle.dumps(s)), lambda s: s.reserve(0), through_rng],
)
def test_a_copy_continues_on_its_own(generator, clone):
    stream = seeded(generator)
    for _ in range(40):
        stream.normal(2)
    other = clone(stream)
    assert (other.dialect, repr(other)) == ("matlab", repr(stream))
    for method in "uniform", "normal", "uniform":
        assert_array_equal(getattr(other, method)(9), getattr(stream, method)(9))


@pytest.mark.parametrize("generator", ["twister", "v4"])
def test_a_saved_state_survives_a_file(generator, tmp_path):
    stream = seeded(generator)
    oc.save(tmp_path / "state.mat", {"s": oc.rng(rng=stream)})
    oc.rng(oc.load(tmp_path / "state.mat").s)
    assert (oc.rand(), oc.randn()) == (oc.rand(rng=stream), oc.randn(rng=stream))


@each_generator
def test_reserve_hands_over_exactly_those_draws(generator):
    stream, expected = seeded(generator), seeded(generator).uniform(20_003)
    reserved = stream.reserve(20_000)
    assert_array_equal(np.append(reserved.uniform(20_000), stream.uniform(3)), expected)


def test_threads_lose_and_repeat_nothing():
    stream = seeded("twister")
    with ThreadPoolExecutor(4) as pool:
        pieces = list(pool.map(stream.uniform, [7, 3000] * 100))
    assert_array_equal(np.sort(np.concatenate(pieces)), np.sort(seeded("twister").uniform(300_700)))


@pytest.mark.slow
@pytest.mark.parametrize("below", [1, 2, 7, 300, 70_000])
@pytest.mark.parametrize("nudge", [0, 2.0**-52])
@pytest.mark.parametrize("n", [256, 3001, 70_001])
def test_the_bucket_sort_is_a_stable_sort(below, nudge, n):
    permutations._sort_by_buckets.compile()
    stream = oc.Stream(below)
    classes = np.floor(stream.uniform(n) ** 9 * below)  # of very unequal sizes
    tied = np.floor(stream.uniform(n) * 2**16) / 2**16
    values = classes + tied + nudge * np.floor(stream.uniform(n) * 5)
    assert_array_equal(permutations.ascending_order(values, below), values.argsort(kind="stable"))


@pytest.mark.parametrize(
    ("n", "k"), [(40_000, 10_000), (30_000, 15_000), (9_100, 9_000), (700, 700)]
)
def test_a_long_selection_follows_the_plain_rule(n, k):
    uniforms, expected, value = seeded("twister").uniform(2 * k).tolist(), [], 0
    for place in range(k):
        chance = 0
        while uniforms[2 * place] > chance:
            chance, value = chance + (1 - chance) * ((k - place) / (n - value)), value + 1
        expected.append(value)
        other = int(uniforms[2 * place + 1] * (place + 1))
        expected[place], expected[other] = expected[other], expected[place]
    assert oc.randperm(n, k, rng=seeded("twister")).tolist() == expected


@given(st.integers(0, 99), st.sampled_from([4, 8, 60, 5000, 10**12]), st.integers(0, 60))
def test_short_samples_are_distinct(seed, n, k):
    k, stream = min(k, n), oc.Stream(seed, dialect="matlab")
    for sample in oc.randperm(n, k, rng=stream), oc.randsample(n, k, rng=stream):
        assert len({value for value in sample.tolist() if 1 <= value <= n}) == len(sample) == k


def test_a_holdout_rounds_down_and_text_counts_by_first_appearance():
    assert oc.cvpartition(31_572, Holdout=0.05, rng=seeded("twister")).TestSize == 1578
    text, numbers = ["b", "a", "c", "a"] * 11, [1, 2, 3, 2] * 11
    for option in {"KFold": 5}, {"Holdout": 0.3}:
        first, second = (
            oc.cvpartition(y, **option, rng=seeded("twister")) for y in (text, numbers)
        )
        assert_array_equal(first.test("all"), second.test("all"))
    again = first.repartition(rng=seeded("twister"))
    assert (again.TestSize, again.test().tolist()) == (13, first.test().tolist())


def test_crossval_of_a_function_draws_the_partition_first():
    oc.rng(0, dialect="matlab")
    tested = []
    crossval_function(lambda _, test: tested.append(test) or oc.rand(), np.arange(10), KFold=3)
    expected = oc.cvpartition(10, KFold=3, rng=oc.Stream(0, dialect="matlab"))
    assert [rows.tolist() for rows in tested] == [
        np.flatnonzero(mask).tolist() for mask in expected.test("all").T
    ]


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["twister", "v5uniform"])
def test_folds_in_threads_are_those_of_a_loop(generator):
    iris, options = oc.load("fisheriris"), {"IterationLimit": 15, "Standardize": True}
    model = oc.fitcnet(iris.meas, iris.species, **options, rng=seeded(generator))
    assert model.resubLoss() < 0.1
    stream, serial = seeded(generator), seeded(generator)
    with joblib.parallel_config("threading", n_jobs=3):
        validated = oc.crossval(model, KFold=5, rng=stream)
    partition = oc.cvpartition(iris.species, KFold=5, rng=serial)
    for fold, trained in enumerate(validated.Trained, 1):
        rows = partition.training(fold)
        alone = oc.fitcnet(iris.meas[rows], iris.species[rows], **options, rng=serial)
        assert_array_equal(trained.LayerWeights[0], alone.LayerWeights[0])
    assert stream.uniform(1) == serial.uniform(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: oc.rand(2, "single"), "single-precision"),
        (lambda: oc.rand("state"), "state vectors"),
        (lambda: oc.randn("state", [1, 2]), "state vectors"),
        (lambda: oc.randn("twister", 1), "Use rng"),
        (lambda: oc.rand("seed", 2**31 - 1), "from 0 to 2147483646"),
        (lambda: oc.rand("state", -1), "from 0 to"),
        (lambda: oc.rng(2**32), "from 0 to 4294967295"),
        (lambda: oc.rng(1, "philox"), "'philox' is not among"),
        (lambda: oc.rng(dialect="octave"), "needs a seed"),
        (lambda: oc.rng(1, dialect="scilab"), "one of octave, matlab"),
        (lambda: oc.rng(oc.rng(), dialect="octave"), "saved in the dialect 'matlab'"),
        (lambda: oc.rng({"Type": "twister", "Seed": 0, "State": [1] * 625}), "state vectors"),
        (lambda: oc.rng(vars(oc.rng()) | {"State": [[0] * 624 + [1]]}), "not a state"),
        (lambda: oc.rng(vars(oc.rng()) | {"Type": "v4"}), "not a state"),
        (lambda: oc.rng(-1, dialect="octave"), "Invalid call"),
    ],
)
def test_a_refused_call_leaves_the_stream_alone(call, message):
    oc.rng(0, dialect="matlab")
    with pytest.raises(oc.OctaveError, match=message):
        call()
    assert oc.randn() == 0.5376671395461
