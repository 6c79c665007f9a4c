import numpy as np

import octcompat as oc
from octcompat.stats import crossval_function
from tests.octave_parity.harness import Case, parity_tests

_stream = oc.Stream(2)
DATA = {
    "X": _stream.uniform(69).reshape(23, 3),
    "y": _stream.uniform(23),
    "g": np.arange(23.0) % 2,
}
# Each function in Octave and in Python. None of them adds up more than two numbers.
FUNCTIONS = {
    "number": (
        "@(a, b, c, d) a(1, 2) + b(end) * max (d)",
        lambda a, b, c, d: a[0, 1] + b[-1] * max(d),
    ),
    "row": ("@(a, b, c, d) c(1, :) - a(end, :)", lambda a, b, c, d: c[0] - a[-1]),
    "drawing": ("@(a, b, c, d) rand * d(1)", lambda a, b, c, d: oc.rand() * d[0]),
    "matrix": ("@(a, b, c, d) c", lambda a, b, c, d: c),
    "too few parameters": ("@(a) a", lambda a: a),
}
PREDICTORS = {
    "column": ("@(a, b, c) c(:, 1) * b(1)", lambda a, b, c: c[:, 0] * b[0]),
    "drawing": ("@(a, b, c) c(:, 2) * rand", lambda a, b, c: c[:, 1] * oc.rand()),
    "row": ("@(a, b, c) c(:, 1)'", lambda a, b, c: c[:, :1].T),
    "too few parameters": ("@(a) a", lambda a: a),
}
OPTIONS = {
    "": lambda g: {},
    ", 'KFold', 4": lambda g: {"KFold": 4},
    ", 'kfold', 3, 'MCReps', 3": lambda g: {"kfold": 3, "MCReps": 3},
    ", 'Holdout', 0.3, 'MCReps', 5": lambda g: {"Holdout": 0.3, "MCReps": 5},
    ", 'Holdout', 6, 'Stratify', g": lambda g: {"Holdout": 6, "Stratify": g},
    ", 'Stratify', g, 'MCReps', 2": lambda g: {"Stratify": g, "MCReps": 2},
    ", 'Leaveout', 1, 'MCReps', 2": lambda g: {"Leaveout": 1, "MCReps": 2},
    ", 'Partition', cvpartition (g, 'KFold', 3), 'MCReps', 2": lambda g: {
        "Partition": oc.cvpartition(g, "KFold", 3),
        "MCReps": 2,
    },
    ", 'KFold', 3, 'Holdout', 0.5": lambda g: {"KFold": 3, "Holdout": 0.5},
    ", 'KFold', 24": lambda g: {"KFold": 24},
}


def case(arguments, twin):
    code = f"r = crossval ({arguments});"
    return Case(arguments, code, twin, "r", DATA, seed=4)


def of_function(name, options=""):
    code, f = FUNCTIONS[name]
    return case(
        f"{code}, X, y{options}", lambda X, y, g: crossval_function(f, X, y, **OPTIONS[options](g))
    )


def of_loss(name, options=""):
    code, f = PREDICTORS[name]
    return case(
        f"'mse', X, y, 'Predfun', {code}{options}",
        lambda X, y, g: crossval_function("mse", X, y, "Predfun", f, **OPTIONS[options](g)),
    )


CASES = [
    *(of_function(name, options) for name in ("number", "row") for options in OPTIONS),
    *(of_function("drawing", options) for options in list(OPTIONS)[:4]),
    *(of_loss("column", options) for options in OPTIONS),
    *(of_function(name) for name in ("matrix", "too few parameters")),
    *(of_loss(name) for name in ("drawing", "row", "too few parameters")),
    case("@(a, b) b(1), y", lambda y: crossval_function(lambda a, b: b[0], y)),
    case(
        "'mse', X, g, y, 'Predfun', @(a, b, c, d, e) e + c(1)",
        lambda X, y, g: crossval_function("mse", X, g, y, Predfun=lambda a, b, c, d, e: e + c[0]),
    ),
    case("'mae', X, y", lambda X, y: crossval_function("mae", X, y)),
    case("'mse', X, y", lambda X, y: crossval_function("mse", X, y)),
    case("'mse', X, 'Predfun', @max", lambda X: crossval_function("mse", X, Predfun=max)),
    case("@max", lambda: crossval_function(max)),
    case("1, X", lambda X: crossval_function(1, X)),
]

test_live, test_recorded = parity_tests(__file__, CASES, libm=("pow",))
