"""Small random fits on data of any magnitude: each one that Octave completes soundly is matched."""

import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import octcompat as oc
from octcompat.parity import compare, libm
from octcompat.parity.convert import to_python
from octcompat.parity.live.session import Job
from tests.engine import rounded_erfc
from tests.interpreter import run_python

NAMES = ("linear", "sigmoid", "relu", "tanh", "softmax", "lrelu", "elu", "gelu")
CODE = "Mdl = fcnntrain (X, Y, sizes, hidden, output, 1, rate, epochs, false, loss, options);"
SEARCH_FAILED = "Line search could not improve the objective."


def random_fit(seed):
    draws = np.random.default_rng(seed)

    def magnitude():
        kind = draws.random()
        if kind < 0.3:
            return 1.0
        if kind >= 0.9:
            return 10.0 ** -draws.integers(8, 320)
        return 10.0 ** draws.integers(
            *(-3, 8) if kind < 0.55 else (8, 160) if kind < 0.8 else (160, 308)
        )

    rows, columns, depth = (int(draws.integers(*ends)) for ends in [(2, 40), (1, 7), (1, 4)])
    sizes = [
        int(draws.integers(*(1, 12) if draws.random() < 0.85 else (28, 70))) for _ in range(depth)
    ]
    X = draws.standard_normal((rows, columns))
    X *= magnitude() if draws.random() < 0.7 else np.array([magnitude() for _ in range(columns)])
    if draws.random() < 0.25:
        X *= draws.random(X.shape) < 0.5
    if draws.random() < 0.15:
        X = draws.standard_normal(X.shape)
        X[draws.integers(rows), draws.integers(columns)] = magnitude()
    loss, outputs = int(draws.integers(3)), int(draws.integers(1, min(rows, 4) + 1))
    if loss == 2:
        Y = draws.standard_normal((rows, outputs)) * (magnitude() if draws.random() < 0.4 else 1)
    else:
        Y = draws.permutation(np.arange(rows) % outputs + 1.0)
    usual_output = ("sigmoid", "softmax", "linear")[loss]
    output = NAMES[draws.integers(8)] if draws.random() < 0.5 else usual_output
    options = {"Solver": ("sgd", "lbfgs")[draws.integers(2)]}
    if draws.random() < 0.3:
        weights = draws.random(rows) * (draws.random(rows) < 0.8)
        weights[0] = 1
        options["Weights"] = weights * min(magnitude(), 1e300)
    if draws.random() < 0.3:
        options["HistorySize"] = int(draws.integers(1, 5))
    hidden = [NAMES[draws.integers(8)] for _ in sizes]
    rate = 10.0 ** (draws.uniform(-4, 0.5) if draws.random() < 0.85 else -draws.integers(5, 200))
    return {
        "X": X, "Y": Y, "sizes": sizes, "hidden": hidden, "output": output, "rate": rate,
        "epochs": int(draws.integers(1, 25)), "loss": loss, "options": options,
    }  # fmt: skip


def uses(fit, name):
    return name in (*fit["hidden"], fit["output"])


def in_octave(octave, fits):
    jobs = [Job(CODE, fit, ["Mdl"], seed) for seed, fit in fits.items()]
    return [outcome.values["Mdl"] for outcome in octave.run_jobs(jobs)]


def here(seed, fit):
    """The model, and whether a warning said that it diverged."""
    X, Y, sizes, hidden, output, rate, epochs, loss, options = fit.values()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", oc.OctaveWarning)
        Mdl = oc.fcnntrain(
            X, Y, sizes, hidden, output, 1, rate, epochs, False, loss, options, rng=seed
        )
    return Mdl, any("diverged" in str(warning.message) for warning in caught)


def is_finite(Mdl):
    return all(np.isfinite(matrix).all() for matrix in Mdl.LayerWeights)


def verdict(seed, fit, theirs):
    ours, diverged = here(seed, fit)
    assert is_finite(ours) != diverged
    report, octaves = compare(ours, theirs), to_python(theirs)
    if report:
        return "identical"
    never_moved = getattr(octaves, "Criterion", "") == SEARCH_FAILED and not np.size(octaves.Loss)
    assert never_moved or not is_finite(octaves), f"seed {seed}: {report}"
    assert diverged or uses(fit, "tanh"), f"seed {seed}: {report}"
    their_end = "never moves" if never_moved else "diverges"
    return f"Octave {their_end}, we {'diverge' if diverged else 'saturate'}"


@pytest.fixture(scope="module")
def unlike(octave):
    """The functions on which the two C libraries disagree."""
    names = set(libm.differing(libm.probe_octave(octave)))
    if names - {"erfc"}:
        pytest.skip(f"the two C libraries disagree on {', '.join(sorted(names))}")
    return names


@pytest.mark.slow
@settings(max_examples=5)
@given(st.lists(st.integers(0, 2**31 - 1), min_size=50, max_size=50, unique=True))
def test_random_fits(octave, unlike, seeds):
    fits = {seed: random_fit(seed) for seed in seeds}
    fits = {seed: fit for seed, fit in fits.items() if not (unlike and uses(fit, "gelu"))}
    verdicts = list(map(verdict, fits, fits.values(), in_octave(octave, fits)))
    assert "identical" in verdicts


FOUND = {
    # A row of weight 0 has an infinite loss, so the mean loss is NaN while the weights are sound.
    **dict.fromkeys([117, 337, 538, 1595, 4810], "identical"),
    # The gradient overflows at the initial weights.
    **dict.fromkeys([363, 415, 452, 784], "Octave never moves, we diverge"),
    # So does Octave's tanh.
    **dict.fromkeys([80, 152, 224], "Octave never moves, we saturate"),
    **dict.fromkeys([1, 141, 213], "Octave diverges, we saturate"),
    22: "Octave diverges, we diverge",
}


@pytest.mark.usefixtures("unlike")
def test_the_cases_that_fuzzing_found(octave):
    fits = {seed: random_fit(seed) for seed in FOUND}
    assert list(map(verdict, fits, fits.values(), in_octave(octave, fits))) == [*FOUND.values()]


@pytest.mark.slow
@pytest.mark.usefixtures("unlike")
def test_erfc_alone_makes_gelu_drift(octave, tmp_path):
    """With another erfc, these SGD fits at high rates end with little in common with Octave's."""
    probe = np.linspace(-6, 9, 500)
    if octave.call("erfc", probe).tolist() != list(map(rounded_erfc.erfc, probe)):
        pytest.skip("this Octave's erfc is not correctly rounded")
    fits = {seed: random_fit(seed) for seed in (3183, 4181, 4628)}
    script = f"""
import pickle
from tests.engine import rounded_erfc
from tests.octave_parity.test_fcnn_extremes import here, random_fit
rounded_erfc.install()
with open({str(tmp_path / "models")!r}, "wb") as file:
    pickle.dump([here(seed, random_fit(seed))[0] for seed in {list(fits)}], file)
"""
    run_python(script)
    models = pickle.loads((tmp_path / "models").read_bytes())
    for ours, theirs in zip(models, in_octave(octave, fits), strict=True):
        report = compare(ours, theirs)
        assert report, str(report)
