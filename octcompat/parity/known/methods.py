"""Known differences in the models' methods, and in saving and loading them."""

from typing import Any

import numpy as np

from octcompat.parity.convert import to_python
from octcompat.parity.known.evidence import Evidence, Known, has_missing, numbers, refusal, text
from octcompat.parity.values import Value

_PREDICTING = "predict resubPredict loss resubLoss margin resubMargin edge resubEdge"
_TOLERANCES = ("GradientTolerance", "LossTolerance", "StepTolerance")
_CLASSIFIER = "M = fitcnet (X, Y, short{:}); "
_ON_WORDS = "M = fitrnet (words, 'y', short{:}); "


def _is_classifier(e: Evidence) -> bool:
    return "Classification" in e.arg(1).kind


def _extreme_rows(e: Evidence) -> bool:
    return bool((np.abs(numbers(e.arg(2))) > 1e150).any())


def _diverged(e: Evidence) -> bool:
    return not all(np.isfinite(layer).all() for layer in e.model.LayerWeights)


def _missing_level(e: Evidence) -> bool:
    columns = e.arg(2).children() if e.arg(2).kind == "table" else ()
    gaps = any(column.kind != "double" and has_missing(column) for column in columns)
    return gaps and e.only_octave_failed("level")


def _rows_lack_predictors(e: Evidence) -> bool:
    if not (_is_classifier(e) and e.differs_only_in("ans")):
        return False
    if e.name == "loss":
        lacks = any(map(has_missing, e.arg(2).children() or [e.arg(2)]))
    else:
        lacks = np.isnan(np.asarray(e.model.X, float)).any()
    if not lacks or np.isnan(e.result).any():
        return bool(lacks)
    # Of the losses from labels, only those that pick a class by cost treat such a row otherwise.
    is_by_cost = text(e.option("LossFun")).lower() in ("", "mincost", "classifcost")
    return is_by_cost and bool(np.max(e.result) <= e.model.Cost.max())


def _unscored_rows_marked(e: Evidence) -> bool:
    if not getattr(e.model, "ScoreTransform", "").endswith("ismax"):
        return False
    return e.differs_only_in("out2") and _differ_only_where_nan(
        e.attempt.results[1], e.attempt.call.outputs[1]
    )


def _differ_only_where_nan(ours: Any, theirs: Value) -> bool:
    scored = ~np.isnan(ours)
    return ours.shape == theirs.shape and np.array_equal(ours[scored], theirs.array[scored])


def _complex_result(e: Evidence) -> bool:
    return e.warned("logarithm") and any("complex" in out.kind for out in e.attempt.call.outputs)


def _bad_weights(e: Evidence) -> bool:
    weights = numbers(e.option("Weights"))
    return bool(weights.size) and not (
        weights.any() and ((weights >= 0) & (weights < np.inf)).all()
    )


def _zero_weight_hides_nan(e: Evidence) -> bool:
    if not (e.differs_only_in("ans") and (numbers(e.option("Weights")) == 0).any()):
        return False
    return bool(np.isnan(numbers(e.theirs)).all() and np.isfinite(e.result))


def _unseen_label(e: Evidence) -> bool:
    labels = e.arg(3)
    if e.arg(2).kind == "table":  # the labels may be any of its columns
        return e.octave_failed("")
    given = np.ravel(to_python(labels)).tolist()
    return has_missing(labels) or not set(given) <= set(np.ravel(e.model.ClassNames).tolist())


def _prior_ignored(e: Evidence) -> bool:
    is_categorical = getattr(e.model.ClassNames, "dtype", None) == "category"
    is_affected = (is_categorical or e.arg(3).kind == "string") and np.ptp(e.model.Prior) > 0
    return bool(is_affected) and e.differs_only_in("ans")


def _own_tolerances(e: Evidence) -> bool:
    settings = e.model.ModelParameters
    is_set = any(
        np.size(getattr(settings, name)) and getattr(settings, name) != 1e-6 for name in _TOLERANCES
    )
    return is_set and e.differs_only_in(r"Mdl\.Trained\{\d+\}\.Layer(Weights|Biases)")


def _rare_class(e: Evidence) -> bool:
    if not (_is_classifier(e) and e.attempt.error is None):
        return False
    complete = ~np.isnan(np.asarray(e.model.X, float)).any(axis=1)
    labels, partition = np.asarray(e.model.Y), e.result.Partition
    seen = (labels[complete & partition.training(i + 1)] for i in range(partition.NumTestSets))
    return any(len(np.unique(fold)) < len(e.model.ClassNames) for fold in seen)


def _partition_of_other_rows(e: Evidence) -> bool:
    sizes = [arg.NumObservations for arg in e.attempt.args if hasattr(arg, "NumObservations")]
    return len(set(sizes)) > 1


def _has_levels(e: Evidence) -> bool:
    """Whether a model, saved or of a fold, is given a table with text or categories."""
    columns = e.arg(2).children() if e.arg(2).kind == "table" else ()
    has_levels = any(column.kind in ("cellstr", "categorical", "string") for column in columns)
    return has_levels and e.only_octave_failed("no longer holds what it held")


def _numbers_for_levels(e: Evidence) -> bool:
    if e.refused("omit the levels"):
        return True
    levels = [name for own in getattr(e.model, "PredictorLevels", ()) for name in own]
    if e.arg(2).kind == "table" or not any(name.isdigit() for name in levels):
        return False
    given = e.arg(2).array[:, e.model.CategoricalPredictors - 1]
    is_beyond = given > [len(e.model.PredictorLevels[j - 1]) for j in e.model.CategoricalPredictors]
    return e.refused("does not show whether") or bool(is_beyond.any() and e.attempt.error is None)


def _unscored_booleans(e: Evidence) -> bool:
    if not (e.differs_only_in("ans|out1") and str(e.result.dtype) == "boolean"):
        return False
    return np.array_equal(e.result.to_numpy(bool, na_value=False), e.theirs.array.ravel())


KNOWN = (
    Known(
        _PREDICTING,
        "Inf among the predictors, or outputs that overflow",
        "the first class, or NaN",
        "an error that names the row",
        refusal("holds Inf|overflows", _extreme_rows),
        (_CLASSIFIER + "predict (M, [Inf, 1]);",),
    ),
    Known(
        _PREDICTING,
        "A model whose training diverged",
        "the first class, or NaN",
        "an error",
        refusal("training diverges", _diverged),
        (
            "M = fitrnet (X, y, 'Solver', 'sgd', 'LearningRate', 1e9, 'Activations', 'none'); "
            "predict (M, X);",
        ),
    ),
    Known(
        "predict",
        "A table with a missing category or string",
        "an error about an unknown level",
        "NaN scores and the likeliest class, or the median response",
        _missing_level,
        (
            "words.b = categorical (words.b); " + _ON_WORDS + "words.b = categorical "
            "([{''}; cellstr(words.b)(2:end)]); predict (M, words);",
        ),
    ),
    Known(
        "predict resubPredict",
        "`ismax` or `symmetricismax` for a row with a missing predictor",
        "marks the first class",
        "NaN scores",
        _unscored_rows_marked,
        (_CLASSIFIER + "M.ScoreTransform = 'ismax'; [~, s] = predict (M, [NaN, 1; 1, 1]);",),
    ),
    Known(
        "predict resubPredict kfoldPredict",
        "The `log` or `invlogit` transform of a negative value",
        "complex numbers",
        "NaN, with a warning",
        _complex_result,
        ("predict (fitrnet (X, -y, 'ResponseTransform', 'log', short{:}), X);",),
    ),
    Known(
        "loss edge resubLoss",
        "Negative, infinite, NaN or all-zero `Weights`",
        "a negative or NaN result",
        "an error",
        refusal("'Weights' must", _bad_weights),
        (_CLASSIFIER + "loss (M, X, Y, 'Weights', Y - 2);",),
    ),
    Known(
        "resubLoss",
        "`Weights` for a classifier",
        "ignored",
        "used",
        lambda e: _is_classifier(e) and e.option("Weights").size and e.differs_only_in("ans"),
        (_CLASSIFIER + "resubLoss (M, 'LossFun', 'hinge', 'Weights', (1:12)');",),
    ),
    Known(
        "loss resubLoss kfoldLoss",
        "A row with a missing predictor",
        "`hinge` counts 0, `crossentropy` a large constant, and `mincost` takes the first class",
        "losses from labels use the class that `predict` gives; losses from scores are NaN",
        _rows_lack_predictors,
        (_CLASSIFIER + "X(1) = NaN; loss (M, X, Y, 'LossFun', 'hinge');",),
    ),
    Known(
        "loss edge",
        "A row of weight 0 whose value is NaN or infinite",
        "NaN",
        "that row does not count",
        _zero_weight_hides_nan,
        (_CLASSIFIER + "X(1) = NaN; edge (M, X, Y, 'Weights', (0:11)');",),
    ),
    Known(
        "loss margin edge",
        "An unseen or missing label",
        "an indexing error",
        "an error that names the label",
        refusal("only classes the model was trained on|is missing", _unseen_label),
        (_CLASSIFIER + "loss (M, X, Y + 1);",),
    ),
    Known(
        "edge resubEdge",
        "Categorical or string labels",
        "ignores `Prior`, and weights the classes alike",
        "uses `Prior`, as for other labels",
        _prior_ignored,
        ("resubEdge (fitcnet (X, categorical (Y), 'Prior', [0.6, 0.3, 0.1], short{:}));",),
    ),
    Known(
        "predict loss margin edge",
        "A matrix, where a table's categories were numbers such as 2, 3 and 4",
        "takes its values for level numbers",
        "reads them as levels or as level numbers if only one fits, and is otherwise an error",
        _numbers_for_levels,
        ("T.b = categorical (Y + 1); predict (fitrnet (T, 'y', short{:}), [X(:,1), Y + 1]);",),
    ),
    Known(
        "kfoldPredict",
        "Logical labels and `Holdout`",
        "false for the training rows",
        "a missing value",
        _unscored_booleans,
        ("kfoldPredict (crossval (fitcnet (X, Y > 1, short{:}), 'Holdout', 0.3));",),
    ),
    Known(
        "disp",
        "A model with rows that lack a predictor",
        "shows only the rows kept",
        "also shows the rows trained on",
    ),
    Known("disp", "A classifier with categorical or string labels", "an error", "displayed"),
    Known(
        "crossval",
        "`GradientTolerance`, `LossTolerance` or `StepTolerance` set on the model",
        "the folds use the defaults",
        "the folds use the model's",
        _own_tolerances,
        ("crossval (fitcnet (X, Y, 'LossTolerance', 10, short{:}), 'KFold', 2);",),
        lasting=True,
    ),
    Known(
        "crossval",
        "`DisplayInfo` on a regression model",
        "the folds print nothing",
        "the folds print, as a classifier's do",
        lambda e: (
            not e.attempt.call.printed and e.model.DisplayInfo and e.differs_only_in("printed")
        ),
        ("crossval (fitrnet (X, y, 'DisplayInfo', true, 'Solver', 'sgd', short{:}), 'KFold', 2);",),
    ),
    Known(
        "crossval",
        "A class of which a fold has no complete row, such as one with a single member",
        "an obscure error",
        "works; that class scores 0 in that fold",
        _rare_class,
        ("Y(1) = 4; crossval (fitcnet (X, Y, short{:}), 'KFold', 2);",),
        lasting=True,
    ),
    Known(
        "crossval",
        "A classifier with a `CVPartition` over another number of rows",
        "uses some of the rows, or fails obscurely",
        "an error",
        refusal("must be defined over", _partition_of_other_rows),
        (_CLASSIFIER + "crossval (M, 'CVPartition', cvpartition (Y(1:9), 'KFold', 3));",),
    ),
    Known(
        "crossval",
        "A classifier with categorical predictors",
        "`CategoricalPredictors` of the result is empty",
        "it holds the model's",
        lambda e: (
            e.differs_only_in(r"Mdl\.CategoricalPredictors$")
            and not e.theirs["CategoricalPredictors"].size
        ),
        ("crossval (fitcnet ([X, Y], Y, 'CategoricalPredictors', 3, short{:}), 'KFold', 2);",),
    ),
    Known(
        "predict loss margin edge",
        "A table with text or categories, given to a fold's model or to one that was saved",
        "refused, as the levels were dropped",
        "accepted; Octave accepts it too for a model that octcompat saved",
        _has_levels,
        (_ON_WORDS + "predict (crossval (M, 'KFold', 2).Trained{1}, words);",),
    ),
    Known(
        "partialDependence",
        "`Data` as a table",
        "an error",
        "its columns are matched by name",
        lambda e: (
            any(arg.kind == "table" for arg in e.args) and e.only_octave_failed("DATA|LABELS")
        ),
        ("partialDependence (fitrnet (T, 'y', short{:}), 'a', T);",),
    ),
    Known(
        "savemodel",
        "A model whose transform is a function",
        "writes a file that `loadmodel` refuses",
        "an error",
        refusal("is a custom function", lambda e: e.attempt.call.error is None),
        (_CLASSIFIER + "M.ScoreTransform = @(s) 2 * s; savemodel (M, 'model');",),
    ),
    Known(
        "savemodel",
        "A fit that ended before its first iteration",
        "writes a file that `loadmodel` refuses",
        "writes one that loads; in Octave, without `ConvergenceInfo`",
    ),
    Known(
        "loadmodel",
        "Any full model",
        "advances `rand`",
        "draws nothing",
        lambda e: e.differs_only_in(r"next draws\(1\)") and e.drew_nothing,
        (_CLASSIFIER + "savemodel (M, 'model'); loadmodel ('model');",),
    ),
    Known("loadmodel", "A model that is not a neural network", "loads it", "an error"),
    Known(
        "loadmodel",
        "A file with a missing or inconsistent variable",
        "loads it, then fails or predicts wrongly",
        "an error that names the variable",
    ),
)
