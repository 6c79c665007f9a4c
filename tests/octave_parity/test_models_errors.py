"""Every refusal that the models share with Octave, with its text."""

from pathlib import Path

import numpy as np
import pandas as pd

import octcompat as oc
from octcompat.parity.live.session import Outcome
from tests.octave_parity.harness import Case, Table, call, parity_tests
from tests.octave_parity.model_cases import FLOWERS, MEAS, NUMBERS

X, Y, TABLE = MEAS[:12], NUMBERS[:12], FLOWERS.iloc[:12]
NAMES = [-5.0, 5, 15]
EMPTY = np.empty((0, 0))

BAD_SETTINGS = {
    "Standardize": ["yes", 2, EMPTY],
    "DisplayInfo": [3],
    "PredictorNames": ["abcd", ["a", "b"]],
    "ResponseName": [4],
    "LayerSizes": [0, [3, 2.5], EMPTY, "big", np.ones((2, 2))],
    "LearningRate": [0, 0.1],
    "Activations": [2, "swish", ["swish"], ["relu", "relu"]],
    "OutputLayerActivation": [["relu"], "swish"],
    "IterationLimit": [0, 2.5, np.inf],
    "Solver": ["adam", 1],
    "GradientTolerance": [-1, np.nan],
    "LossTolerance": [np.nan],
    "StepTolerance": [[1, 2]],
    "Weights": [np.ones(12, bool), np.ones(12, np.uint8), np.ones(5), -np.ones(12), np.zeros(12)],
    "CategoricalPredictors": [0, 9, 1.5, "x9", np.array([True, False])],
    "Dropout": [0.5],
    "InitialStepSize": [1],
}
BAD_FOR_CLASSES = {
    "ClassNames": [[5, 6], ["five"], {"a": 1}],
    "ScoreTransform": [1, "exp"],
    "ResponseTransform": ["exp"],
    "Prior": [
        *("flat", [1, 1], [1, -1, 1], [0, 0, 0], {"ClassNames": NAMES}),
        {"ClassNames": NAMES, "ClassProbs": [1, 2]},
        {"ClassNames": [-5, 5, 7], "ClassProbs": [1, 2, 3]},
    ],
    "Cost": [
        *(np.ones((2, 2)), "high", np.ones((3, 3)), np.eye(3) - 1, {"ClassNames": NAMES}),
        *(np.where(np.eye(3), 0, np.inf), (1 - np.eye(3)).astype(np.int8), 1j - 1j * np.eye(3)),
        {"ClassNames": NAMES, "ClassificationCosts": np.zeros((2, 2))},
        {"ClassNames": [-5, 7, 15], "ClassificationCosts": np.zeros((3, 3))},
    ],
}
BAD_FOR_RESPONSES = {
    "ResponseTransform": [1, "logit"],
    "Activations": ["softmax"],
    "OutputLayerActivation": ["softmax"],
    "Prior": ["uniform"],
}
BAD_FOR_TABLES = {
    "PredictorNames": [1, ["Petal", "Stem"], ["Species"]],
    "CategoricalPredictors": [0, 9, "Stem", np.array([True, False]), {"a": 1}],
}
BAD_RESPONSES = [
    *("Stem", "Petal + Wide", "~ Petal", "Species ~", "Species ~ Petal +", "Species ~ Petal Wide"),
    *("Species ~ (Petal", "Species ~ Petal ~ Wide", "Species ~ Petal:Wide", "Species ~ log(Petal)"),
    *("Species ~ Petal^2", "Species ~ Stem", "Stem ~ Petal", "Species ~ Species + Petal"),
]
BAD_DATA = [
    *((), (X,), (X, Y[:5]), (X, Y, "Solver"), (np.where(X > 7, np.inf, X), Y), (X * np.nan, Y)),
    *((TABLE, Y[:5]), (TABLE[["Petal"]], "Petal")),
    (TABLE, "Petal ~ Wide", "PredictorNames", ["Wide"]),
    (X, Y, "Solver", "sgd", "StepTolerance", 0.1),
]

SCORING = [
    *((), (X,), (EMPTY, Y), (X[:, :2], Y), (X, EMPTY), (X, Y[:5]), (TABLE, "Stem"), (TABLE, Y)),
]
WEIGHING = [(X, Y, "Weights", w) for w in ("heavy", np.ones((12, 2)), np.ones(5))]
WEIGHING += [(X, Y, "Weights"), (X, Y, "Folds", 1)]
NETWORK_CALLS = {
    "predict": [(), (EMPTY,), (X[:, :3],), (TABLE,)],
    "loss": [*SCORING, *WEIGHING, (X, Y, "LossFun", 1), (X, Y, "LossFun", "huber")],
    "savemodel": [(), (4,), ("",)],
}
CLASSIFIER_CALLS = NETWORK_CALLS | {"margin": SCORING, "edge": [*SCORING, *WEIGHING]}
FULL_CALLS = {
    "resubLoss": [("LossFun",), ("LossFun", "huber")],
    "crossval": [
        *(("KFold",), ("KFold", 2, "Holdout", 0.5), ("KFold", 1), ("KFold", 2.5), ("KFold", 13)),
        *(("Holdout", 1), ("Leaveout", True), ("CVPartition", 3), ("Folds", 3)),
    ],
}
CHOOSING_FOLDS = [("Mode",), ("Mode", "each"), ("Folds", 3), ("Folds", 0.5), ("Weights", 1)]
FOLD_CALLS = {
    "kfoldLoss": [*CHOOSING_FOLDS, ("LossFun", 1), ("LossFun", "hinge")],
    "kfoldfun": [(), (1,)],
}
DEPENDENCE = [
    *((0,), (1.5,), ("x9",), ([1, 2, 3],), ([2, 2],), ({"a": 1},), (1, X[:, :2]), (1, ["a"])),
    *((1, "Colour", 1), (1, "UseParallel", True), (1, "Conditional", "none")),
    *((1, "IncludeInteractions", True), (1, "IncludeIntercept", 1), (1, "IncludeIntercept", False)),
    *((1, "CategoricalPredictors", 1), (1, "OutputColumns", 1), (1, "NumObservationsToSample", 0)),
    *((1, "QueryPoints", X), (1, "QueryPoints", "all"), ([1, 2], "QueryPoints", X)),
    *(([1, 2], "QueryPoints", (Y, Y, Y)), ([1, 2], "QueryPoints", (Y, X)), (1, X * np.nan)),
]
FORMS = {
    "full": ("Mdl", lambda Mdl: Mdl),
    "compact": ("compact (Mdl)", oc.compact),
    "folds": ("crossval (Mdl, 'KFold', 2)", lambda Mdl: oc.crossval(Mdl, KFold=2)),
}


def bad_options(function, table, data=(X, Y)):
    for name, values in table.items():
        for value in values:
            yield function, (*data, name, value)


def fit_calls():
    for function in "fitcnet", "fitrnet":
        yield from bad_options(function, BAD_SETTINGS)
        yield from ((function, arguments) for arguments in BAD_DATA)
    for constructor in "ClassificationNeuralNetwork", "RegressionNeuralNetwork":
        yield from ((constructor, arguments) for arguments in BAD_DATA[:3])
        yield constructor, (X, Y, "KFold", 3)
        yield f"Compact{constructor}", (X,)
    for constructor in "ClassificationPartitionedModel", "RegressionPartitionedModel":
        yield from ((constructor, arguments) for arguments in [(1,), (1, 2)])
    yield from bad_options("fitcnet", BAD_FOR_CLASSES)
    yield from bad_options("fitrnet", BAD_FOR_RESPONSES)
    yield from bad_options("fitcnet", BAD_FOR_TABLES, (TABLE, "Species"))
    yield from (("fitcnet", (TABLE, response)) for response in BAD_RESPONSES)
    yield from (("fitrnet", (X, y)) for y in (Y > 0, Y.astype(str), np.where(Y > 0, np.inf, Y)))
    yield from (("loadmodel", arguments) for arguments in [(), ("nowhere.mdl",)])


def on_model(name, function, form, code, twin, arguments=()):
    """Run `code` on M, one form of a small model, with the cell `a` of arguments."""
    made, make = FORMS[form]
    return Case(
        f"{function} {form} {name}",
        f"Mdl = {function} (X, Y, 'IterationLimit', 1); M = {made}; a = a(2:end); {code};",
        lambda X, Y, a: twin(make(getattr(oc, function)(X, Y, IterationLimit=1)), *a[1:]),
        inputs={"X": X, "Y": Y, "a": [{"keeps": "this a cell"}, *arguments]},
    )


def method_cases(function, form, calls):
    for method, listed in calls.items():
        for number, arguments in enumerate(listed):
            code, twin = f"{method} (M, a{{:}})", getattr(oc, method)
            yield on_model(f"{method} {number}", function, form, code, twin, arguments)


def assignments(function, **values):
    for form in FORMS:
        for name, value in values.items():
            yield on_model(
                f"set {name}", function, form, f"M.{name} = a{{2}}", setattr, (name, value)
            )


def on_table(name, changed):
    return Case(
        name,
        "predict (fitcnet (T, 'Species', 'IterationLimit', 1), U);",
        lambda T, U: oc.predict(oc.fitcnet(T, "Species", IterationLimit=1), U),
        inputs={"T": TABLE, "U": TABLE.assign(**changed)},
    )


CASES = [
    *(call(f"{name} {number}", name, *args) for number, (name, args) in enumerate(fit_calls())),
    *method_cases("fitcnet", "full", CLASSIFIER_CALLS | FULL_CALLS),
    *method_cases("fitcnet", "full", {name: [(1,)] for name in ("resubMargin", "compact")}),
    *method_cases("fitcnet", "compact", CLASSIFIER_CALLS),
    *method_cases("fitcnet", "folds", FOLD_CALLS | {"kfoldEdge": CHOOSING_FOLDS}),
    *method_cases("fitcnet", "full", {"partialDependence": [(1,), (1, 6), (1, 5, {"a": 1})]}),
    *method_cases(
        "fitrnet", "full", NETWORK_CALLS | FULL_CALLS | {"partialDependence": DEPENDENCE}
    ),
    *method_cases("fitrnet", "compact", NETWORK_CALLS | {"partialDependence": [(1,)]}),
    *method_cases("fitrnet", "folds", FOLD_CALLS | {"kfoldPredict": [("Alpha", 0.1)]}),
    *assignments("fitcnet", Cost=np.ones((2, 2)), ScoreTransform="exp", Prior=[1, 1, 1]),
    *assignments("fitrnet", ResponseTransform=1, PredictorNames=list("abcd")),
    on_table("a new level", {"Shade": "neon"}),
    on_table("numbers for text", {"Shade": 1.0}),
    on_table("text for numbers", {"Petal": pd.Categorical(["a"] * 12)}),
    on_model(
        "text from a fold",
        "fitrnet",
        "folds",
        "kfoldfun (M, @(varargin) 'text')",
        lambda M: oc.kfoldfun(M, lambda *arguments: "text"),
    ),
]

test_live, test_recorded = parity_tests(__file__, CASES)


def test_every_case_is_a_refusal():
    recorded = Table(Path(__file__), CASES, ()).recorded["cases"]
    accepted = [
        c.name for c in CASES if Outcome.from_octave(recorded[c.name]["outcome"]).error is None
    ]
    assert accepted == []
