"""`load`, `save` and the CSV readers, beside Octave's and beside SciPy and pandas."""

import contextlib
import itertools
import os
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import scipy.io

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time
from tests.io.matlab import write
from tests.models.matlab_layout import export, mapminmax, shallow, trained

TARGETS = {"binary": 1, "text": 2, "v7": 1}


def measure(octave) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    records = [{"a": a, "b": "name", "c": np.ones((1, 3))} for a in rng.random(3000).tolist()]
    mixed = [1.5, "name", np.ones((2, 3)), True, np.int32(4), None, ["inner", 2.0]]
    values = {
        "2,000 x 1,000 matrix": rng.standard_normal((2000, 1000)),
        "cell of 100,000 strings": np.array([f"label {k}" for k in range(100_000)]),
        "cell of 10,000 matrices": list(rng.standard_normal((10_000, 2, 3))),
        "cell of 5,000 rows of any length": [rng.random((1, k)) for k in rng.integers(1, 13, 5000)],
        "struct array of 3,000": oc.StructArray(records),
        "cell of 3,000 structs": records,
        "cell of 5,000 values of 7 kinds": [mixed[k] for k in rng.integers(0, len(mixed), 5000)],
        "struct of 2,000 fields": {f"f{k}": rng.random((1, 1 + k % 3)) for k in range(2000)},
        "20,000 x 11 char": oc.io.char_matrix(f"label {k}" for k in range(20_000)),
        "500 x 400 uint8": rng.integers(0, 256, (500, 400), np.uint8),
        "carbig": oc.load("carbig"),
        "iris": oc.load("fisheriris"),
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for label, value in values.items():
            oc.save("source", {"x": value}, "binary")
            for format in TARGETS:
                yield from _save_and_load(octave, label, value, format)
        yield from _workspace(octave)
        yield from _model_files(octave)
        yield from _from_matlab(rng)
    for name in "fisheriris", "carbig":
        peers = {"Octave": octave_time(octave, f"s = load ('{name}')")}
        yield Row("load", f"{name}, bundled", python_time(partial(oc.load, name)), peers)


def _workspace(octave) -> Iterator[Row]:
    setup = """
        w = struct ('X', rand (150, 4), 'y', rand (150, 1), 'n', 150, 'rate', 0.01, 'name', 'run',
                    'flag', true, 'W', randn (10, 4), 'b', randn (10, 1), 'rows', int32 (1:20),
                    'options', struct ('a', 1, 'b', 'tanh'), 'labels', {{'a', 'bb', 'ccc'}},
                    'history', rand (1, 100))"""
    for format in TARGETS:
        saved = f"{setup}; save ('-{format}', 'theirs', '-struct', 'w')"
        peers = {"Octave": octave_time(octave, "s = load ('theirs')", setup=saved)}
        yield Row(f"load, {format}", "12 variables", python_time(partial(oc.load, "theirs")), peers)


def _model_files(octave) -> Iterator[Row]:
    setup = "load fisheriris; M = fitcnet (meas, species); savemodel (M, 'theirs')"
    peers = {"Octave": octave_time(octave, "loadmodel ('theirs')", setup=setup)}
    yield Row("loadmodel", "iris", python_time(lambda: oc.loadmodel("theirs")), peers)
    Mdl = oc.loadmodel("theirs")
    peers = {"Octave": octave_time(octave, "savemodel (M, 'theirs')", setup=setup)}
    yield Row("savemodel", "iris", python_time(lambda: oc.savemodel(Mdl, "ours")), peers)
    peers = {"Octave": octave_time(octave, "unlink theirs; savemodel (M, 'theirs')", setup=setup)}
    ours = python_time(lambda: (os.unlink("ours"), oc.savemodel(Mdl, "ours")))
    yield Row("savemodel, new file", "iris", ours, peers)


def _save_and_load(octave, label, value, format) -> Iterator[Row]:
    """Both sides overwrite a file of their own, and both read the one that Octave wrote."""
    saving = {
        "Octave": octave_time(octave, f"save ('-{format}', 'theirs', 'x')", setup="load source")
    }
    loading = {"Octave": octave_time(octave, "s = load ('theirs')")}
    if format == "v7":
        loaded = {"x": scipy.io.loadmat("theirs")["x"]}
        saving["SciPy"] = python_time(lambda: scipy.io.savemat("peer", loaded, do_compression=True))
        loading["SciPy"] = python_time(lambda: scipy.io.loadmat("theirs"))
    targets = {"Octave": TARGETS[format] if "1,000" in label or "strings" in label else 1}
    ours = python_time(lambda: oc.save("ours", {"x": value}, format))
    yield Row(f"save, {format}", label, ours, saving, targets)
    if format == "binary":  # replacing a file waits for the disk, which Octave's save never does
        code = "unlink ('theirs'); save ('-binary', 'theirs', 'x')"
        fresh = {"Octave": octave_time(octave, code, setup="load source")}
        ours = python_time(lambda: (os.unlink("ours"), oc.save("ours", {"x": value}, format)))
        yield Row("save, binary, new file", label, ours, fresh, targets)
    yield Row(f"load, {format}", label, python_time(lambda: oc.load("theirs")), loading, targets)


def _from_matlab(rng) -> Iterator[Row]:
    from matio import load_from_mat

    X, names = rng.standard_normal((100_000, 10)), [f"x{k}" for k in range(1, 11)]
    table = pd.DataFrame(X, columns=names).assign(
        group=pd.Categorical(rng.choice(["a", "b", "c"], len(X))),
        label=pd.Series([f"label {k}" for k in range(len(X))], dtype="string"),
        time=pd.date_range("2025-01-01", periods=len(X), freq="s"),
    )
    options = {"LayerSizes": 25, "Activations": "tanh", "Standardize": True, "IterationLimit": 30}
    model = oc.fitrnet(X[:2000], np.sin(X[:2000, 0]), rng=oc.Stream(1), **options)
    values = {"table of 100,000 rows": table, "Learner export": export(model, names)}
    for (label, value), version in itertools.product(values.items(), ("v7", "v7.3")):
        write("matlab", {"x": value}, version)
        with warnings.catch_warnings(action="ignore"):
            peers = {"mat-io": python_time(lambda: load_from_mat("matlab"))}
        ours = python_time(lambda: oc.load("matlab"))
        yield Row(f"load, MATLAB's {version}", label, ours, peers, {"mat-io": 1 / 1.2})
    layers = model.LayerWeights, model.LayerBiases, ["tansig", "purelin"]
    write("matlab", {"Mdl": trained(model), "net": shallow(*layers, [mapminmax(X.T)])})
    loaded, own = oc.load("matlab"), {"a model of ours": python_time(lambda: model.predict(X))}
    for label, call in [
        ("fitrnet", lambda: loaded.Mdl.predict(X)),
        ("fitnet", lambda: loaded.net(X.T)),
    ]:
        yield Row(f"predict, MATLAB's {label}", "100,000 x 10", python_time(call), own)
