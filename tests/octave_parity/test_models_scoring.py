"""Losses, margins, cross-validation and partial dependence."""

import numpy as np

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
    WEIGHTS,
    fit_case,
)

LOSSES = (
    "binodeviance classifcost classiferror crossentropy exponential hinge logit mincost quadratic"
)
COSTS = np.array([[0, 1, 2.5], [3, 0, 9], [5, 0.5, 0]])


def scored(name, Y=SPECIES, **options):
    then = """m = margin (Mdl, X, Y); own = resubMargin (Mdl);
        summary = [edge(Mdl, X, Y), edge(Mdl, X, Y, 'Weights', more.w), resubEdge(Mdl)];
        summary(end+1) = loss (compact (Mdl), X, Y);
        for f = more.names
          summary(end+1) = loss (Mdl, X, Y, 'LossFun', f{1}, 'Weights', more.w);
          summary(end+1) = resubLoss (Mdl, 'LossFun', f{1});
        end"""

    def twin(Mdl, X, Y, w, names):
        summary = [oc.edge(Mdl, X, Y), oc.edge(Mdl, X, Y, "Weights", w), oc.resubEdge(Mdl)]
        summary.append(oc.loss(oc.compact(Mdl), X, Y))
        for f in names:
            summary += [oc.loss(Mdl, X, Y, LossFun=f, Weights=w), oc.resubLoss(Mdl, "lossfun", f)]
        return oc.margin(Mdl, X, Y), oc.resubMargin(Mdl), summary

    more = {"w": WEIGHTS[::-1], "names": LOSSES.split()}
    options = {"IterationLimit": 8} | options
    return fit_case(name, "fitcnet", MEAS, Y, options, then, twin, "m own summary", more)


def classifier_folds(name, choice, X=MEAS, Y=SPECIES, /, **options):
    then = """cv = crossval (Mdl, more.choice{2:end}); sets = test (cv.Partition, 1);
        [labels, scores, costs] = kfoldPredict (cv); m = kfoldMargin (cv);
        summary = [kfoldLoss(cv); kfoldEdge(cv);
                   kfoldLoss(cv, 'LossFun', 'classifcost', 'Folds', 1);
                   kfoldLoss(cv, 'Mode', 'individual'); kfoldEdge(cv, 'Mode', 'individual')];"""

    def twin(Mdl, X, Y, choice):
        cv = oc.crossval(Mdl, *choice[1:])
        summary = [
            oc.kfoldLoss(cv),
            oc.kfoldEdge(cv),
            oc.kfoldLoss(cv, LossFun="classifcost", Folds=1),
        ]
        summary += [*oc.kfoldLoss(cv, Mode="individual"), *oc.kfoldEdge(cv, Mode="individual")]
        labels, scores, costs = oc.kfoldPredict(cv, nargout=3)
        return (
            cv,
            oc.test(cv.Partition, 1),
            labels,
            scores,
            costs,
            oc.kfoldMargin(cv),
            np.array(summary),
        )

    ignore = {r"cv\.CategoricalPredictors": "Octave leaves it empty"} if X is FLOWERS else {}
    outputs, more = (
        "cv sets labels scores costs m summary",
        {"choice": ["keeps this a cell", *choice]},
    )
    options = {"IterationLimit": 10} | options
    return fit_case(name, "fitcnet", X, Y, options, then, twin, outputs, more, ignore=ignore)


def regression_folds(name, choice, X=CARS, Y=MPG, /, **options):
    then = """cv = crossval (Mdl, more.choice{2:end}); fitted = kfoldPredict (cv);
        summary = [kfoldLoss(cv); kfoldLoss(cv, 'LossFun', @(y, f, w) max (w .* abs (y - f)));
                   kfoldLoss(cv, 'Mode', 'individual')];"""

    def twin(Mdl, X, Y, choice):
        cv = oc.crossval(Mdl, *choice[1:])
        summary = [oc.kfoldLoss(cv), oc.kfoldLoss(cv, LossFun=lambda y, f, w: max(w * abs(y - f)))]
        return cv, oc.kfoldPredict(cv), np.array([*summary, *oc.kfoldLoss(cv, Mode="individual")])

    options = {"IterationLimit": 10, "Standardize": True} | options
    more = {"choice": ["keeps this a cell", *choice]}
    return fit_case(name, "fitrnet", X, Y, options, then, twin, "cv fitted summary", more)


def dependence(name, function, X, Y, arguments, **options):
    then = "[d, x, y] = partialDependence (Mdl, more.arguments{:});"

    def twin(Mdl, X, Y, arguments):
        return oc.partialDependence(Mdl, *arguments, nargout=3)

    return fit_case(name, function, X, Y, options, then, twin, "d x y", {"arguments": arguments})


def _regression_losses(Mdl, X, Y, w):
    absolute = oc.loss(Mdl, X, Y, LossFun=lambda y, f, w: max(w * abs(y - f)), Weights=w)
    return [oc.loss(Mdl, X, Y), oc.resubLoss(Mdl), oc.resubLoss(Mdl, Weights=w), absolute]


def _table_losses(Mdl, X, Y):
    hinge = oc.loss(Mdl, X, "LossFun", "hinge"), oc.loss(Mdl, X, Y, "LossFun", "hinge")
    return oc.margin(Mdl, X), [oc.loss(Mdl, X), *hinge, oc.edge(Mdl, X, X.Shade)]


def _custom_folds(Mdl, X, Y):
    cv = oc.crossval(Mdl, CVPartition=oc.cvpartition(110, "KFold", 3))
    cv.Cost, cv.ScoreTransform = COSTS, "symmetric"

    def per_fold(model, Xa, Ya, Wa, Xb, Yb, Wb):
        return [oc.loss(model, Xb, Yb), len(Ya), Xa[0, 0], Wa[0], Wb[-1]]

    custom = oc.kfoldLoss(cv, LossFun=lambda C, S, W, cost: max(W * S[:, 1] * C[:, 0]) + cost[1, 2])
    losses = [custom, oc.kfoldLoss(cv, LossFun="mincost", Folds=[3, 1])]
    return cv, oc.kfoldfun(cv, per_fold), losses


GRID = np.array([5.0, 6.5, 7.25])
CASES = [
    scored("losses"),
    scored("losses with costs", NUMBERS, Cost=COSTS, Prior=[1, 5, 2], Weights=WEIGHTS),
    scored("losses after a transform", ScoreTransform="symmetric", Prior="uniform"),
    fit_case(
        "regression losses",
        "fitrnet",
        GAPPY[:, 1:],
        MEAS[:, 0],
        {"Weights": WEIGHTS},
        """summary = [loss(Mdl, X, Y), resubLoss(Mdl), resubLoss(Mdl, 'Weights', more.w), ...
            loss(Mdl, X, Y, 'LossFun', @(y, f, w) max (w .* abs (y - f)), 'Weights', more.w)];""",
        _regression_losses,
        "summary",
        {"w": WEIGHTS[::-1]},
    ),
    fit_case(
        "table losses",
        "fitcnet",
        FLOWERS.drop(columns="Length"),
        "Shade",
        {},
        """m = margin (Mdl, X); summary = [loss(Mdl, X), loss(Mdl, X, 'LossFun', 'hinge'), ...
            loss(Mdl, X, Y, 'LossFun', 'hinge'), edge(Mdl, X, X.Shade)];""",
        _table_losses,
        "m summary",
    ),
    classifier_folds("ten folds", []),
    classifier_folds("three folds", ["KFold", 3], Standardize=True, Prior=[1, 2, 4], Cost=COSTS),
    classifier_folds("holdout", ["holdout", 0.3], ScoreTransform="logit"),
    classifier_folds("holdout of numbers", ["Holdout", 0.3], MEAS, NUMBERS),
    classifier_folds("folds of booleans", ["KFold", 2], MEAS, NUMBERS > 0),
    classifier_folds("holdout of a table", ["Holdout", 0.3], FLOWERS, "Species", Standardize=True),
    classifier_folds("leave one out", ["Leaveout", "on"], MEAS[:9], SPECIES[:9] == SPECIES[0]),
    classifier_folds("class order", ["KFold", 2], ClassNames=["virginica", "versicolor"]),
    classifier_folds("sgd folds", ["KFold", 3], GAPPY, SPECIES, Solver="sgd", IterationLimit=3),
    classifier_folds("folds print", ["KFold", 3], DisplayInfo=True, Solver="sgd", IterationLimit=2),
    classifier_folds(
        "weighted folds",
        ["KFold", 4],
        GAPPY,
        GAPPY_SPECIES,
        Weights=GAPPY_WEIGHTS,
        Standardize=True,
    ),
    classifier_folds("single weights", ["KFold", 2], Weights=WEIGHTS.astype(np.float32)),
    regression_folds("regression folds", ["KFold", 4]),
    regression_folds(
        "regression holdout", ["Holdout", 0.25], CARS, MPG / 20, ResponseTransform="exp"
    ),
    regression_folds("regression, weighted folds", ["KFold", 3], Weights=GAPPY_WEIGHTS[:100]),
    regression_folds("levels differ by fold", ["KFold", 3], CategoricalPredictors=1),
    regression_folds("regression, sgd folds", ["KFold", 3], Solver="sgd", IterationLimit=3),
    regression_folds("few rows", [], MEAS[:6], NUMBERS[:6]),
    fit_case(
        "own partition and functions",
        "fitcnet",
        MEAS,
        SPECIES,
        {"IterationLimit": 6},
        """cv = crossval (Mdl, 'CVPartition', cvpartition (110, 'KFold', 3));
        cv.Cost = [0 1 2.5; 3 0 9; 5 0.5 0]; cv.ScoreTransform = 'symmetric';
        custom = @(C, S, W, cost) max (W .* S(:,2) .* C(:,1)) + cost(2,3);
        each = kfoldfun (cv, @(M, Xa, Ya, Wa, Xb, Yb, Wb) ...
            [loss(M, Xb, Yb), rows(Ya), Xa(1), Wa(1), Wb(end)]);
        summary = [kfoldLoss(cv, 'LossFun', custom), ...
                   kfoldLoss(cv, 'LossFun', 'mincost', 'Folds', [3 1])];""",
        _custom_folds,
        "cv each summary",
    ),
    *(
        Case(
            f"{function} with KFold, {solver}",
            f"""Mdl = {function} (X, Y, 'Solver', solver, 'IterationLimit', 4);
            cv = crossval (Mdl, 'KFold', 3);""",
            lambda X, Y, solver, function=function: getattr(oc, function)(
                X, Y, Solver=solver, IterationLimit=4, KFold=3
            ),
            "cv",
            {"X": GAPPY, "Y": NUMBERS, "solver": solver},
            seed=3,
            drifts=True,
        )
        for function, solver in (("fitcnet", "sgd"), ("fitrnet", "lbfgs"))
    ),
    dependence("one predictor", "fitcnet", MEAS, SPECIES, [3, ["virginica", "setosa"]]),
    dependence(
        "two predictors",
        "fitcnet",
        MEAS,
        NUMBERS,
        [[1, 3], [5, 15], "QueryPoints", np.c_[GRID, GRID / 2]],
    ),
    dependence(
        "other rows", "fitcnet", MEAS, SPECIES, ["x2", "setosa", MEAS[:7] + 1, "QueryPoints", GRID]
    ),
    dependence(
        "levels",
        "fitrnet",
        CARS,
        MPG,
        [[1, 2], "QueryPoints", (GRID * 20, GRID)],
        CategoricalPredictors=2,
        Standardize=True,
    ),
    dependence(
        "a sample", "fitrnet", CARS, MPG, [1, "NumObservationsToSample", 20], Standardize=True
    ),
    Case(
        "dependence of a function",
        "[d, x] = partialDependence (@(Z) Z .* Z(:,2), 2, X, 'OutputColumns', [4 1]);",
        lambda X: oc.partialDependence(
            lambda Z: Z * Z[:, [1]], 2, X, OutputColumns=[4, 1], nargout=2
        ),
        "d x",
        {"X": MEAS},
    ),
]

test_live, test_recorded = parity_tests(__file__, CASES, libm=LIBM)
