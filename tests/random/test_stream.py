import copy
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import octcompat as oc
from octcompat._engine.effort import compiled
from octcompat._random import legacy, loops, resolve_stream, twister

both_modes = pytest.mark.parametrize("keyword", ["state", "seed"])


def seeded(keyword, seed=11):
    stream = oc.Stream()
    oc.rand(keyword, seed, rng=stream)
    oc.randn(keyword, seed, rng=stream)
    return stream


def run_python(code):
    command = [sys.executable, "-c", f"import sys, octcompat as oc\n{code}"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def test_a_stream_stands_where_rng_does():
    oc.rng(3)
    stream = oc.Stream(3)
    assert_array_equal(stream.uniform(5), oc.rand(5, 1)[:, 0])
    assert_array_equal(stream.normal(5), oc.randn(5, 1)[:, 0])
    assert_array_equal(stream.permutation(9, 4), oc.randperm(9, 4))


@both_modes
@pytest.mark.parametrize("method", ["uniform", "normal"])
@given(counts=st.lists(st.integers(0, 90), min_size=20, max_size=60), pause=st.integers(0, 59))
def test_splitting_a_draw_changes_nothing(keyword, method, counts, pause):
    pieces, whole = seeded(keyword), seeded(keyword)
    values = []
    for place, count in enumerate(counts):
        values.append(getattr(pieces, method)(count))
        if place == pause:  # asking for the state takes back what was drawn ahead
            oc.rng(rng=pieces)
    assert_array_equal(np.concatenate(values), getattr(whole, method)(sum(counts)))
    assert_array_equal(oc.rng(rng=pieces).State, oc.rng(rng=whole).State)


@both_modes
@pytest.mark.parametrize("count", [0, 1, 312, 40_000])
def test_reserve_hands_over_exactly_those_draws(keyword, count):
    stream, expected = seeded(keyword), seeded(keyword).uniform(count + 33)
    early = [oc.rand(rng=stream) for _ in range(30)]
    reserved = stream.reserve(count)
    later = stream.uniform(3)
    assert_array_equal(np.concatenate([early, reserved.uniform(count), later]), expected)


@both_modes
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda stream: pickle.loads(pickle.dumps(stream))]
)
def test_a_copy_continues_on_its_own(keyword, clone):
    stream = seeded(keyword)
    for _ in range(40):
        stream.uniform(2), stream.normal(2)
    other = clone(stream)
    assert_array_equal(other.uniform(9), stream.uniform(9))
    assert_array_equal(other.normal(9), stream.normal(9))


@given(st.lists(st.sampled_from([0, 1, 311, 9000, 40_000]), max_size=5))
def test_copies_of_copies_continue_the_stream(counts):
    stream, whole = oc.Stream(4), oc.Stream(4)
    for count in [*counts, 2]:
        assert_array_equal(stream.uniform(count), whole.uniform(count))
        assert_array_equal(stream.normal(count % 999), whole.normal(count % 999))
        stream = stream.reserve(0)
    assert_array_equal(oc.rng(rng=stream).State, oc.rng(rng=whole).State)


def test_unseeded_streams_differ_but_their_copies_agree():
    stream = oc.Stream()
    assert copy.copy(stream).uniform(1) == stream.uniform(1) != oc.Stream().uniform(1)


def test_threads_lose_and_repeat_nothing():
    stream = oc.Stream(1)
    with ThreadPoolExecutor(4) as pool:
        pieces = list(pool.map(stream.uniform, [7, 3000] * 100))
    assert_array_equal(np.sort(np.concatenate(pieces)), np.sort(oc.Stream(1).uniform(300_700)))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_repeats_only_a_seeded_stream():
    code = """
import multiprocessing
def child_draw():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(oc.rand).get(30)
oc.rand()
print(child_draw() == oc.rand())
oc.rng(1)
print(child_draw() == oc.rand())
"""
    assert run_python(code).split() == ["False", "True"]


def test_everyday_draws_compile_nothing():
    code = """
for keyword in "state", "seed":
    oc.rand(keyword, 1), oc.rand(1000), oc.randn(30), oc.randi(9, 500), oc.randperm(2000)
for epoch in range(400):
    oc.randperm(150)
print(sorted({"llvmlite", "pandas", "scipy"} & set(sys.modules)))
"""
    assert run_python(code) == "[]"


@pytest.mark.parametrize(
    ("keyword", "module", "name"),
    [("state", twister, "double_normals"), ("seed", legacy, "_forsythe_normals")],
)
def test_interpreted_and_compiled_normals_agree(keyword, module, name, monkeypatch):
    loop = getattr(module, name)
    loop.compile()
    quick = seeded(keyword).normal(30_000)
    monkeypatch.setattr(loops, "pays_to_compile", lambda *_: False)
    monkeypatch.setattr(module, name, loops.Loop(loop._function))
    assert_array_equal(seeded(keyword).normal(30_000), quick)


@pytest.mark.parametrize("method", ["normal", "single_normal"])
def test_a_sampler_that_runs_out_of_words_resumes_correctly(method):
    one_by_one, at_once = twister.Twister(), twister.Twister()
    for generator in one_by_one, at_once:
        generator.restore(twister.TwisterState([5]))
    expected = getattr(at_once, method)(20_000)
    assert np.abs(expected).max() > 3.66, "the tail must be reached"
    assert_array_equal([getattr(one_by_one, method)(1)[0] for _ in expected], expected)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 1300)), max_size=6))
def test_the_compiled_twister_is_numpys(steps):
    twister._twist.compile()
    ours, numpys = twister.Twister(), np.random.RandomState([3])
    ours.restore(twister.TwisterState([3]))
    for as_words, count in [(False, 40_000), *steps]:
        if as_words:
            assert_array_equal(ours.words(count), numpys.randint(2**32, size=count, dtype="u4"))
        else:
            assert_array_equal(ours.uniform(count), numpys.random_sample(count))
    _, words, position, *_ = numpys.get_state()
    assert_array_equal(ours.started(), [*words, position])


def test_another_layout_of_numpys_state_is_refused(monkeypatch):
    memory_of = twister._memory_of
    monkeypatch.setattr(twister, "_memory_of", lambda bits: np.roll(memory_of(bits), 1))
    twister._check_layout.cache_clear()
    with pytest.raises(RuntimeError, match="Upgrade octcompat"):
        oc.Stream(1).uniform(1)


def test_the_compiled_twister_draws_a_zero_again():
    twister._twist.compile()
    ours, state = twister.Twister(), twister.TwisterState([9, 9, 0, 0, *range(1, 621)], 0)
    ours.restore(state)
    expected = np.concatenate([ours.uniform(100) for _ in range(400)])  # too short for the loop
    ours.restore(state)
    assert_array_equal(ours.uniform(40_000), expected)
    assert expected.all()


def test_interpreted_and_compiled_legacy_uniforms_agree():
    for state in (1, 1), (-(2**31), 2147483399), (2147483563, 77):
        plain, quick = np.empty((2, loops.BLOCK), np.float32)
        arguments = *state, *legacy._jump_factors()
        assert legacy._combine(plain, *arguments) == compiled(legacy._combine)(quick, *arguments)
        assert_array_equal(plain, quick)


@pytest.mark.slow
def test_long_normals_and_permutations_need_no_numba_once_they_are_stored():
    code = """
oc.randn(300), oc.randperm(200_000), oc.randn(300, rng=oc.Stream(dialect="matlab"))
print("llvmlite" in sys.modules, "numba" in sys.modules)
"""
    run_python(code)
    assert run_python(code) == "True False"


@given(st.integers(0, 150))
def test_a_short_permutation_is_the_start_of_the_long_one(m):
    assert_array_equal(oc.Stream(m).permutation(5000, m), oc.Stream(m).permutation(5000)[:m])


@pytest.mark.parametrize("value", [-1, "7", np.nan, [1, 2], np.random.default_rng(0)])
def test_what_is_no_seed_is_refused(value):
    with pytest.raises(oc.OctaveError, match="fit: rng must be a non-negative seed"):
        resolve_stream("fit", value)
    with pytest.raises(oc.OctaveError, match="the seed must be a non-negative number"):
        oc.Stream(value)


@pytest.mark.parametrize("method", ["uniform", "normal", "reserve", "permutation"])
def test_a_negative_count_is_refused(method):
    with pytest.raises(oc.OctaveError, match="Stream: "):
        getattr(oc.Stream(1), method)(-1)


def test_pickles_of_the_first_release_open():
    """Each comes with what that release went on to draw from it."""
    stored = pickle.loads(Path(__file__).with_name("stored.pickle").read_bytes())
    for stream, expected in stored["streams"]:
        drawn = [*stream.uniform(2), *stream.normal(2)]
        oc.rand("state", 1, rng=stream)  # selects the Twister of `randn` too, even if it was idle
        assert (stream.dialect, [*drawn, *stream.normal(1)]) == ("octave", expected)
    for partition, sets, others in stored["partitions"]:
        assert partition.test("all").tolist() == sets
        assert partition.repartition(rng=2).test("all").tolist() == others
