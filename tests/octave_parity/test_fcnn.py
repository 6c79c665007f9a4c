"""fcnntrain and fcnnpredict: long fits, real data, awkward shapes, printed text and errors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import octcompat as oc
from octcompat.parity import Octave, compare
from tests.octave_parity.harness import Case, Var, call, cell, parity_tests

IRIS = "load fisheriris; X = meas; Y = grp2idx (species);"
ARRHYTHMIA = "load arrhythmia; X(isnan (X)) = 0; X = X / 64; Y = grp2idx (Y);"
CARS = """load carbig; X = [Weight/1000, Horsepower/100, Model_Year/10-7, Cylinders/4];
  Y = [MPG/10, Acceleration/10];
  known = ! any (isnan ([X, Y]), 2); X = X(known,:); Y = Y(known,:);"""
TRAIN_AND_PREDICT = """
  Mdl = fcnntrain (X, Y, sizes, hidden, output, 2, rate, epochs, shown, loss, options);
  W = cellfun (@(m) m(:,1:end-1), Mdl.LayerWeights, 'UniformOutput', false);
  B = cellfun (@(m) m(:,end), Mdl.LayerWeights, 'UniformOutput', false);
  [labels, scores] = fcnnpredict (W, B, hidden, output, X, 2);
"""
DEFAULTS = {"hidden": "relu", "output": "softmax", "rate": 0.01, "shown": False, "loss": 1}
NEVER_STOP = {"GradientTolerance": -1, "LossTolerance": -1, "StepTolerance": -1}


def train_and_predict(X, Y, sizes, hidden, output, rate, epochs, shown, loss, options):
    Mdl = oc.fcnntrain(X, Y, sizes, hidden, output, 2, rate, epochs, shown, loss, options)
    W, B = [m[:, :-1] for m in Mdl.LayerWeights], [m[:, -1] for m in Mdl.LayerWeights]
    return Mdl, *oc.fcnnpredict(W, B, hidden, output, X, 2, nargout=2)


def fit(name, setup, sizes, epochs, solver, options=(), *, seed=3, legacy=False, **changes):
    allowances = {key: changes.pop(key) for key in ("libm", "drifts", "warns") if key in changes}
    options = {"Solver": solver, **dict(options)}
    inputs = {**DEFAULTS, "sizes": sizes, "epochs": epochs, "options": options, **changes}
    outputs = "Mdl labels scores"
    return Case(
        f"{name}, {solver}", TRAIN_AND_PREDICT, train_and_predict, outputs, inputs, setup, seed,
        legacy, **allowances,
    )  # fmt: skip


def either_solver(solver):
    regression = {"output": "linear", "loss": 2, "rate": 0.003}
    long = {"drifts": solver == "lbfgs"}
    for name in ("linear", "sigmoid", "relu", "tanh", "softmax", "lrelu", "elu"):
        yield fit(f"long {name}", IRIS, [10, 7], 300, solver, hidden=name, drifts=True)
        yield fit(f"arrhythmia {name}", ARRHYTHMIA, [130, 33], 3, solver, hidden=name)
    yield fit("arrhythmia gelu", ARRHYTHMIA, [3], 3, solver, hidden="gelu", libm=("erfc",))
    yield fit("wide softmax", ARRHYTHMIA, [300, 250], 2, solver, hidden=["elu", "softmax"])
    yield fit("aliases", IRIS, [5, 4, 3], 20, solver, hidden=["PReLU", "None", "TANH"], **long)
    yield fit("cars", CARS, [20, 9], 60, solver, hidden="tanh", legacy=True, **regression, **long)
    yield fit("1,100 neurons", IRIS, [1100], 3, solver, hidden="sigmoid", loss=0)
    yield fit("zero weights", IRIS, [6], 30, solver, {"Weights": np.arange(150) % 3}, **long)
    yield fit("one class", f"{IRIS} Y(:) = 1;", [2], 3, solver, shown=True)
    yield fit("one row", "X = [1 2 3]; Y = [4 5];", [2], 9, solver, **regression)
    yield fit("single X", f"{IRIS} X = single (X); Y = int8 (Y);", [4], 5, solver)


def printed_epochs():
    many = f"{IRIS} X = repmat (X, 8, 1); Y = repmat (Y, 8, 1);"
    yield fit("printed", many, [4], 3, "sgd", shown=True)
    yield fit("printed weighted", many, [4], 3, "sgd", {"Weights": np.arange(1200)}, shown=True)
    yield fit("printed regression", CARS, [4], 3, "sgd", shown=True, output="linear", loss=2)


FAILING = {"relu": (0, 1, 4, 7, 11), "tanh": (10,), "sigmoid": ()}  # seeds, with three neurons


def line_search_cases():
    learning = {"hidden": "lrelu", "drifts": True}
    for option in ("GradientTolerance", "LossTolerance", "StepTolerance"):
        yield fit(option, IRIS, [5], 200, "lbfgs", {option: 0.05}, **learning)
    for size in (1, 3, 500):
        yield fit(f"history {size}", IRIS, [5], 80, "lbfgs", {"HistorySize": size}, **learning)
    # Run to the bitter end, these meet rejected pairs, failed searches and overflowing trials.
    for seed in range(12):
        for name in ("relu", "tanh", "sigmoid"):
            yield fit(
                f"endless {name} {seed}", IRIS, [3], 1500, "lbfgs", NEVER_STOP, seed=seed,
                hidden=name, drifts=True, warns="fit failed" if seed in FAILING[name] else None,
            )  # fmt: skip


TRAIN_ARGUMENTS = {
    "X": Var("X"), "Y": Var("Y"), "LayerSizes": [3], "Activations": "relu", "Output": "softmax",
    "NumThreads": 1, "LearningRate": 0.01, "Epochs": 2, "DisplayInfo": False, "LossFunction": 1,
    "SolverOptions": {},
}  # fmt: skip
COMPLEX, COLUMN = np.full((150, 1), 1j), np.ones((2, 1))
BAD_TRAIN_ARGUMENTS = {
    "X": [COMPLEX, "text", np.empty((0, 4)), np.ones((150, 2), bool), np.ones((9, 4))],
    "Y": [COMPLEX, ["a"] * 150, np.empty(0), np.zeros(150), np.ones((1, 150)), -np.ones(150)],
    "LayerSizes": [COLUMN, "3", np.empty(0), [3, 0], -2, 2j, True],
    "Activations": [2, "", "rleu", ["relu", "relu"], ["Swish"], cell(1)],
    "Output": [4, ["softmax"], "SoftMin"],
    "NumThreads": [0, -1, "2", [1, 2], True],
    "LearningRate": [0, -1, "1", [1, 2]],
    "Epochs": [0, 0.5, [1, 2], True],
    "DisplayInfo": [0, 1, "yes", np.array([True, False])],
    "LossFunction": [3, -1, "mse", [0, 1], True],
    "SolverOptions": [
        1, {"Solver": "LBFGS"}, {"Solver": 1}, {"Weights": np.ones(3)}, {"Weights": -np.ones(150)},
        {"Weights": np.zeros(150)}, {"Weights": np.full(150, np.nan)},
        {"Weights": np.ones(150, bool)},
    ],
}  # fmt: skip
WEIGHTS, BIASES = [np.ones((3, 4)), np.ones((2, 3))], [np.ones((3, 1)), np.ones((2, 1))]
PREDICT_ARGUMENTS = {
    "W": WEIGHTS, "B": BIASES, "Activations": "relu", "Output": "linear", "XC": Var("X"),
    "NumThreads": 1,
}  # fmt: skip
BAD_PREDICT_ARGUMENTS = {
    "W": [1, WEIGHTS[:1], [np.ones((3, 5)), np.ones((2, 4))]],
    "B": [1, BIASES[:1], BIASES * 2, BIASES[::-1]],
    "Activations": [2, ["relu", "relu"], "swish"],
    "Output": [0, "swish"],
    "XC": [COMPLEX, "text", np.empty((0, 4)), np.ones((2, 3))],
    "NumThreads": [0, "1"],
}


def refusals(function, good, bad):
    def refused(name, arguments):
        return call(f"{function} {name}", function, *arguments, setup=IRIS, seed=1)

    yield refused("too few", list(good.values())[:4])
    for name, values in bad.items():
        for number, value in enumerate(values):
            yield refused(f"bad {name} {number}", {**good, name: value}.values())
    # Where two arguments are bad, the same one must be named.
    for first in bad:
        for second in bad:
            if first < second:
                both = {**good, first: bad[first][0], second: bad[second][0]}
                yield refused(f"bad {first} and {second}", both.values())


CASES = [
    *either_solver("sgd"),
    *either_solver("lbfgs"),
    *printed_epochs(),
    *line_search_cases(),
    *refusals("fcnntrain", TRAIN_ARGUMENTS, BAD_TRAIN_ARGUMENTS),
    *refusals("fcnnpredict", PREDICT_ARGUMENTS, BAD_PREDICT_ARGUMENTS),
    call("too many", "fcnntrain", *TRAIN_ARGUMENTS.values(), 0, setup=IRIS),
    call("too many outputs", "fcnnpredict", *PREDICT_ARGUMENTS.values(), setup=IRIS, nargout=3),
    call(
        "old style", "fcnntrain", Var("X"), Var("Y"), 3, [2, 4], 1, 0.01, 0.1, 5, False, setup=IRIS
    ),
    call(
        "infinite response",
        "fcnntrain",
        COLUMN,
        np.array([1, np.inf]),
        2,
        "relu",
        "linear",
        1,
        0.1,
        1,
        False,
        2,
    ),
    call(
        "defaults",
        "fcnntrain",
        Var("X"),
        Var("Y"),
        4,
        "sigmoid",
        "sigmoid",
        1,
        0.1,
        9,
        False,
        setup=IRIS,
        seed=5,
    ),
    call("tied scores", "fcnnpredict", *PREDICT_ARGUMENTS.values(), setup=IRIS, nargout=2),
]
test_live, test_recorded = parity_tests(__file__, CASES, libm=("exp", "log", "pow"))


def test_printed_iterations(octave, capsys):
    """A new session, because printing an epoch leaves Octave at four digits for good."""
    arguments = (
        np.eye(3),
        np.arange(1, 4),
        4,
        "tanh",
        "softmax",
        1,
        0.1,
        3,
        True,
        1,
        {"Solver": "lbfgs"},
    )
    with Octave(octave.executable) as fresh:
        fresh.run("rng (1);")
        fresh.call("fcnntrain", *arguments)
    theirs = capsys.readouterr().out
    oc.fcnntrain(*arguments, rng=1)
    assert capsys.readouterr().out == theirs
    assert theirs.startswith("Iterations: 3")


EXACT_NAMES = st.sampled_from(["linear", "sigmoid", "relu", "tanh", "softmax", "lrelu", "elu"])
WIDTHS = st.integers(1, 70) | st.sampled_from([127, 129, 257])


@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
@given(
    rows=st.integers(1, 13) | st.sampled_from([49, 241, 300]),
    features=WIDTHS,
    layers=st.lists(st.tuples(WIDTHS, EXACT_NAMES), min_size=1, max_size=3),
    very_wide=st.booleans(),
    outputs=st.integers(1, 19),
    loss=st.integers(0, 2),
    order=st.sampled_from("CF"),
    seed=st.integers(0, 2**32 - 1),
)
def test_any_shape(octave, solver, rows, features, layers, very_wide, outputs, loss, order, seed):
    draws = np.random.default_rng(seed)
    X = np.asarray(draws.normal(size=(rows, features)), order=order)
    X[draws.random(X.shape) < 0.3] = 0
    Y = draws.normal(size=(rows, outputs)) if loss == 2 else np.arange(rows)[:, None] % outputs + 1
    sizes, hidden = map(list, zip(*layers, strict=True))
    sizes[0] += 1000 * very_wide
    inputs = DEFAULTS | {"X": X, "Y": Y, "sizes": sizes, "hidden": hidden, "loss": loss}
    inputs |= {"output": "softmax" if loss < 2 else "linear", "rate": 1e-5, "epochs": 2}
    inputs |= {"options": {"Solver": solver}}
    theirs = octave.run(
        f"{TRAIN_AND_PREDICT} u = rand;", inputs, ["Mdl", "labels", "scores", "u"], seed=seed
    )
    oc.rng(seed)
    for name, ours, expected in zip(
        "MLSU", (*train_and_predict(**inputs), oc.rand()), theirs, strict=True
    ):
        report = compare(ours, expected, name=name)
        assert report, str(report)
