"""fitcnet and fitrnet: every property of the model and its predictions, bit for bit."""

import numpy as np
import pandas as pd

import octcompat as oc
from tests.octave_parity.harness import Case, parity_tests
from tests.octave_parity.model_cases import (
    CARS,
    FLOWERS,
    GAPPY,
    GAPPY_SPECIES,
    GAPPY_WEIGHTS,
    LIBM,
    MEAS,
    MPG,
    NUMBERS,
    SPECIES,
    TIME,
    WEIGHTS,
    fit_case,
)


def classifier(name, X=MEAS, Y=SPECIES, /, *, legacy=False, **options):
    def twin(Mdl, X, Y):
        return Mdl, oc.compact(Mdl), *oc.resubPredict(Mdl, nargout=2)

    then = "small = compact (Mdl); [labels, scores] = resubPredict (Mdl);"
    outputs = "Mdl small labels scores"
    return fit_case(name, "fitcnet", X, Y, options, then, twin, outputs, ignore=TIME, legacy=legacy)


def regression(name, X=CARS, Y=MPG, /, **options):
    def twin(Mdl, X, Y):
        return Mdl, oc.compact(Mdl), oc.resubPredict(Mdl)

    then = "small = compact (Mdl); fitted = resubPredict (Mdl);"
    return fit_case(name, "fitrnet", X, Y, options, then, twin, "Mdl small fitted", ignore=TIME)


def failing(name, function, X, Y, asked, warns, **options):
    """Octave is given `Standardize` as `asked`, and we are given it only if it is False."""

    def twin(X, Y, o):
        return getattr(oc, function)(X, Y, **o, **({} if asked else {"Standardize": False}))

    pairs = "".join(f", '{key}', o.{key}" for key in options)
    code = f"Mdl = {function} (X, Y, 'Standardize', {str(asked).lower()}{pairs});"
    inputs = {"X": X, "Y": Y, "o": options}
    return Case(name, code, twin, "Mdl", inputs, seed=7, drifts=True, ignore=TIME, warns=warns)


def displayed(name, function, Y, **options):
    def twin(Mdl, X, Y):
        for model in Mdl, oc.compact(Mdl), oc.crossval(Mdl, KFold=2):
            print(model)

    then = "disp (Mdl); disp (compact (Mdl)); disp (crossval (Mdl, 'KFold', 2));"
    return fit_case(name, function, MEAS, Y, options, then, twin, "")


def on_new_rows(name, function, X, Y, new, **options):
    outputs = ["fitted"] if function == "fitrnet" else ["labels", "scores"]
    then = f"[{', '.join(outputs)}] = predict (compact (Mdl), more.new);"

    def twin(Mdl, X, Y, new):
        return oc.predict(oc.compact(Mdl), new, nargout=len(outputs))

    return fit_case(name, function, X, Y, options, then, twin, " ".join(outputs), {"new": new})


SCORE_TRANSFORMS = (
    "doublelogit invlogit ismax logit identity sign symmetric symmetricismax symmetriclogit"
)
REORDERED = ["virginica", "setosa", "versicolor"]
COSTS = np.array([[0, 1, 2.5], [3, 0, 4], [5, 6, 0]])
SMALL_CARS = CARS / [100, 1, 1000, 10]
NEW_CARS = np.array([[100, 4, 2500, 8.75], [100, 5, 2500, 8.75], [np.nan, 4, 3000, 9.5]])

CASES = [
    classifier("defaults", IterationLimit=1000),
    classifier("legacy generator", legacy=True),
    classifier("two layers", LayerSizes=[5, 3], Activations=["TANH", "elu"], Standardize=True),
    classifier("softmax inside", Activations="softmax"),
    classifier("squared error", OutputLayerActivation="sigmoid", Activations="prelu"),
    classifier("tolerances", GradientTolerance=0.02, LossTolerance=-1, StepTolerance=0),
    classifier("sgd", Solver="SGD", LearningRate=0.02, IterationLimit=6),
    classifier("sgd, weighted", Solver="sgd", Weights=WEIGHTS, Standardize=True, IterationLimit=4),
    classifier("sgd prints", Solver="sgd", DisplayInfo=True, IterationLimit=2),
    classifier("numbers", MEAS, NUMBERS, PredictorNames=list("abcd"), ResponseName="kind"),
    classifier("small integers", MEAS, NUMBERS.astype(np.int8)),
    classifier("booleans", MEAS, SPECIES == "versicolor"),
    classifier("categorical", MEAS, FLOWERS.Species.array),
    classifier("ordinal", MEAS, pd.Categorical(SPECIES, REORDERED, ordered=True)),
    classifier("one predictor", MEAS[:, 2], SPECIES, Standardize=True),
    classifier("one class", MEAS, np.ones(110)),
    classifier("class order", ClassNames=REORDERED, Prior=[1, 2, 4], Cost=COSTS),
    classifier("some classes", ClassNames=["virginica", "setosa", "virginica"], Standardize=True),
    classifier("some categories", MEAS, FLOWERS.Species.array, ClassNames=REORDERED[1::-1]),
    classifier("numbers named by text", MEAS, NUMBERS, ClassNames=["15", "-5"]),
    classifier("booleans named by text", MEAS, NUMBERS > 0, ClassNames=["true", "false"]),
    classifier("uniform prior", Prior="Uniform", Standardize=True),
    classifier("zero prior", Prior=[0.3, 0, 0.7], Standardize=True),
    classifier(
        "structs",
        Prior={"ClassNames": REORDERED, "ClassProbs": [0.2, 0.7, 0.4]},
        Cost={"ClassNames": REORDERED, "ClassificationCosts": COSTS},
    ),
    classifier("weights", Weights=WEIGHTS, Standardize=True),
    classifier("single weights", Weights=WEIGHTS.astype(np.float32), Standardize=True),
    classifier("a class without weight", Weights=WEIGHTS * (SPECIES != "setosa")),
    classifier("missing rows", GAPPY, GAPPY_SPECIES, Standardize=True),
    classifier(
        "missing rows, weights", GAPPY, GAPPY_SPECIES, Weights=GAPPY_WEIGHTS, Standardize=True
    ),
    classifier(
        "missing rows, weights, prior",
        *(GAPPY, GAPPY_SPECIES),
        Weights=GAPPY_WEIGHTS,
        Prior=[3, 1, 7],
        Standardize=True,
    ),
    classifier(
        "categorical columns", CARS, MPG > 22, CategoricalPredictors=[4, 2], Standardize=True
    ),
    classifier("all categorical", CARS[:, [1, 3]], MPG > 22, CategoricalPredictors="all"),
    classifier("categorical by name", SMALL_CARS, MPG > 22, CategoricalPredictors=["x2"]),
    classifier(
        "categorical by mask", SMALL_CARS, MPG > 22, CategoricalPredictors=np.arange(4) % 2 == 1
    ),
    classifier("table", FLOWERS, "Species", Standardize=True),
    classifier("table, text response", FLOWERS, "Shade", CategoricalPredictors="Petal"),
    classifier("table, some columns", FLOWERS, "Species", PredictorNames=["Size", "Length"]),
    classifier(
        "table and Y", FLOWERS.drop(columns="Species"), SPECIES, ResponseName="S", Standardize=True
    ),
    classifier("formula", FLOWERS, "Species ~ 1 + (Petal + Wide + Shade) + Petal - Shade"),
    *(classifier(name, ScoreTransform=name) for name in SCORE_TRANSFORMS.split()),
    regression("regression defaults", MEAS[:, 1:], MEAS[:, 0], IterationLimit=200),
    regression("regression, missing rows", Standardize=True, LayerSizes=[6, 4], Activations="tanh"),
    regression("regression, one predictor", CARS[:, 2], MPG, Standardize=True),
    regression("regression, weights", Standardize=True, Weights=GAPPY_WEIGHTS[:100]),
    regression("regression, equal weights", Standardize=True, Weights=np.full(100, 0.3)),
    regression("regression, single", Standardize=True, Weights=WEIGHTS[:100].astype(np.float32)),
    regression("regression, categorical", Standardize=True, CategoricalPredictors=[2, 4]),
    regression(
        "regression, sgd", Standardize=True, Solver="sgd", LearningRate=1e-3, IterationLimit=5
    ),
    regression("regression, output", MEAS, MEAS[:, 0] / 9, OutputLayerActivation="sigmoid"),
    regression("regression, exp", Standardize=True, ResponseTransform="exp"),
    regression("regression, log", Standardize=True, ResponseTransform="log"),
    regression("regression, table", FLOWERS, "Petal", Standardize=True),
    regression("regression, formula", FLOWERS, "Length ~ Species + Petal"),
    on_new_rows(
        "unseen level",
        "fitcnet",
        CARS,
        MPG > 30,
        NEW_CARS,
        CategoricalPredictors=2,
        Standardize=True,
    ),
    on_new_rows(
        "likeliest class", "fitcnet", CARS, MPG > 30, NEW_CARS, Prior=[0.4, 0.6], Standardize=True
    ),
    on_new_rows("median", "fitrnet", CARS, MPG, NEW_CARS, CategoricalPredictors=2),
    on_new_rows("weighted median", "fitrnet", CARS, MPG, NEW_CARS, Weights=CARS[:, 2] ** 3),
    on_new_rows("columns by name", "fitcnet", FLOWERS, "Species", FLOWERS.iloc[4:9:3, ::-1]),
    failing("rescued", "fitcnet", CARS, MPG > 22, True, "trained again", IterationLimit=40),
    failing("rescued, sgd", "fitrnet", CARS * 1e3, MPG, True, "trained again", Solver="sgd"),
    failing("left to fail", "fitcnet", CARS, MPG > 22, False, "badly scaled", IterationLimit=40),
    displayed(
        "display",
        "fitcnet",
        SPECIES,
        LayerSizes=[4, 2],
        Activations=["relu", "tanh"],
        IterationLimit=3,
    ),
    displayed("display, numbers", "fitcnet", NUMBERS / 3, Solver="sgd", IterationLimit=1),
    displayed("display, booleans", "fitcnet", NUMBERS > 0, ScoreTransform="logit"),
    displayed("display, regression", "fitrnet", NUMBERS, ResponseName="height"),
]

test_live, test_recorded = parity_tests(__file__, CASES, libm=LIBM)
