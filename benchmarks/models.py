"""fitcnet, crossval, predict and the losses, beside Octave and scikit-learn."""

import contextlib
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time

MANY_ROWS = 100_000
PEER_ITERATIONS = 30


def measure(octave) -> Iterator[Row]:
    iris, digits = oc.load("fisheriris"), load_digits()
    data = {
        "iris": (iris.meas, iris.species, [10]),
        "1,797 x 64, [64 32]": (digits.data / 16, digits.target, [64, 32]),
    }
    for name, (X, Y, sizes) in data.items():
        yield from _fitting(octave, name, X, Y, sizes)
        yield _per_iteration(name, X, Y, sizes)
        yield from _predicting(octave, name, X, Y, sizes)
    yield from _tables(octave)
    yield from _other_methods(octave, *data["1,797 x 64, [64 32]"])


def _fitting(octave, name, X, Y, sizes):
    inputs, fit = {"X": X, "Y": Y, "s": sizes}, "rng (1); M = fitcnet (X, Y, 'LayerSizes', s)"
    ours = python_time(lambda: oc.fitcnet(X, Y, LayerSizes=sizes, rng=1))
    yield Row("fitcnet", name, ours, {"Octave": octave_time(octave, fit, inputs)}, {"Octave": 12})
    Mdl = oc.fitcnet(X, Y, LayerSizes=sizes, rng=1)
    ours = python_time(lambda: oc.kfoldLoss(oc.crossval(Mdl, KFold=5, rng=1)))
    theirs = octave_time(octave, "rng (1); L = kfoldLoss (crossval (M, 'KFold', 5))", inputs, fit)
    targets = {} if name == "iris" else {"Octave": 25}
    yield Row("5-fold crossval and kfoldLoss", name, ours, {"Octave": theirs}, targets)


def _per_iteration(name, X, Y, sizes):
    options = {"LayerSizes": sizes, "IterationLimit": PEER_ITERATIONS, "rng": 1}
    peer = MLPClassifier(sizes, solver="lbfgs", alpha=0, max_iter=PEER_ITERATIONS, random_state=1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        theirs = python_time(lambda: peer.fit(X, Y)) / peer.n_iter_
    ours = python_time(lambda: oc.fitcnet(X, Y, **options))
    ours /= oc.fitcnet(X, Y, **options).ConvergenceInfo.Iterations
    return Row("one L-BFGS iteration", name, ours, {"scikit-learn": theirs}, {"scikit-learn": 2})


def _predicting(octave, name, X, Y, sizes):
    Mdl = oc.fitcnet(X, Y, LayerSizes=sizes, Standardize=True, IterationLimit=20, rng=1)
    rows = np.arange(MANY_ROWS) % len(X)
    many, labels, one = X[rows], Y[rows], X[0]
    setup = f"""rng (1); M = fitcnet (X, Y, 'LayerSizes', s, 'Standardize', true, ...
        'IterationLimit', 20);
        r = mod (0:{MANY_ROWS - 1}, rows (X)) + 1; Z = X(r,:); T = Y(r); z = X(1,:)"""
    for job, function, code, target in (
        ("predict, one row", lambda: oc.predict(Mdl, one), "predict (M, z)", None),
        ("predict, 100,000 rows", lambda: oc.predict(Mdl, many), "predict (M, Z)", 20),
        ("loss, 100,000 rows", lambda: oc.loss(Mdl, many, labels), "loss (M, Z, T)", 50),
        ("margin, 100,000 rows", lambda: oc.margin(Mdl, many, labels), "margin (M, Z, T)", 50),
    ):
        theirs = octave_time(octave, f"out = {code}", {"X": X, "Y": Y, "s": sizes}, setup)
        targets = {"Octave": target} if target else {}
        yield Row(job, name, python_time(function), {"Octave": theirs}, targets)


def _tables(octave):
    cars, name = oc.load("carbig"), "carbig table"
    T = pd.DataFrame({key: getattr(cars, key) for key in ("Horsepower", "Weight", "Origin", "MPG")})
    fit = "rng (1); M = fitrnet (T, 'MPG', 'Standardize', true)"
    Mdl = oc.fitrnet(T, "MPG", Standardize=True, rng=1)
    for job, function, code in (
        ("fitrnet", lambda: oc.fitrnet(T, "MPG", Standardize=True, rng=1), fit),
        ("predict", lambda: oc.predict(Mdl, T), "out = predict (M, T)"),
        (
            "partialDependence",
            lambda: oc.partialDependence(Mdl, 1),
            "out = partialDependence (M, 1)",
        ),
    ):
        theirs = octave_time(octave, code, {"T": T}, fit)
        yield Row(job, name, python_time(function), {"Octave": theirs})


def _other_methods(octave, X, Y, sizes):
    setup = """rng (1); M = fitcnet (X, Y, 'LayerSizes', s, 'IterationLimit', 2);
        CV = crossval (M, 'KFold', 5); savemodel (M, 'theirs')"""
    Mdl = oc.fitcnet(X, Y, LayerSizes=sizes, IterationLimit=2, rng=1)
    CV = oc.crossval(Mdl, KFold=5, rng=1)
    jobs = {
        **{
            name: (f"{name} (M)", (Mdl,))
            for name in ("resubPredict", "resubLoss", "resubMargin", "resubEdge", "compact")
        },
        **{name: (f"{name} (CV)", (CV,)) for name in ("kfoldPredict", "kfoldMargin", "kfoldEdge")},
        "edge": ("edge (M, X, Y)", (Mdl, X, Y)),
        "savemodel": ("savemodel (M, 'theirs')", (Mdl, "ours")),
        "loadmodel": ("loadmodel ('theirs')", ("theirs",)),
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (code, args) in jobs.items():
            theirs = octave_time(octave, code, {"X": X, "Y": Y, "s": sizes}, setup)
            ours = python_time(partial(getattr(oc, name), *args))
            yield Row(name, "1,797 x 64, [64 32]", ours, {"Octave": theirs})
