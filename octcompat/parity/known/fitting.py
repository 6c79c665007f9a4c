"""Known differences in `fitcnet` and `fitrnet`."""

import contextlib
import re
import warnings

import numpy as np

from octcompat.models import fitcnet, fitrnet
from octcompat.parity.convert import to_python
from octcompat.parity.known.evidence import (
    Evidence,
    Known,
    integer_typed,
    nonfinite,
    numbers,
    refusal,
    text,
)

_FITS = "fitcnet fitrnet"
_MATLAB_OPTIONS = (
    *("Lambda", "Verbose", "VerboseFrequency", "ValidationData", "ValidationFrequency"),
    *("ValidationPatience", "ObservationsIn", "LayerWeightsInitializer", "LayerBiasesInitializer"),
    *("CrossVal", "KFold", "Holdout", "Leaveout", "CVPartition", "StoreHistory"),
    *("StandardizeResponses", "OptimizeHyperparameters", "HyperparameterOptimizationOptions"),
)


def _constant_column(e: Evidence) -> bool:
    if not e.differs_only_in("Mdl") or "Sigma" not in (e.theirs.fields or ()):
        return False
    ours, sigma, mu = np.ravel(e.result.Sigma), numbers(e.theirs["Sigma"]), numbers(e.theirs["Mu"])
    if ours.shape != sigma.shape:
        return False
    apart = ours != sigma
    return bool(apart.any() and ((ours == 1) & (sigma <= 1e-12 * np.abs(mu)))[apart].all())


def _narrow_numbers(e: Evidence) -> bool:
    """Predictors or responses of a class other than double, given now or held by the model."""
    first = 1 if e.name.startswith("fit") else 2
    is_regression = e.name == "fitrnet" or "Regression" in e.arg(1).kind
    data = [e.arg(first), *([e.arg(first + 1)] if is_regression else [])]
    parts = [part for value in data for part in (value, *value.children())]
    is_narrow = integer_typed(*data) or any(part.kind == "single" for part in parts)
    if not is_narrow or e.attempt.error is not None:
        return False
    if e.attempt.call.error is not None:
        return e.octave_failed("operator .* not implemented|wrong type|complex|real")
    # Octave computes with the predictors only to standardise them.
    is_fit = e.name.startswith("fit")
    computes = (e.result if is_fit else e.model).Mu.size or (is_regression and e.name != "predict")
    if not computes:
        return e.differs_only_in(r"Mdl\.X$")
    return all(found.what != "shape" or found.epoch for found in e.attempt.differences)


def _sum_overflows(e: Evidence) -> bool:
    weights = numbers(e.option("Weights"))
    return bool(np.isfinite(weights).all() and np.isinf(weights.sum())) and e.attempt.error is None


def _handle_transform(e: Evidence) -> bool:
    if not e.only_octave_failed(r"unrecognized '\w+Transform' function"):
        return False
    holder = e.result if e.name.startswith("fit") else e.model
    names = ("ScoreTransform", "ResponseTransform")
    return any(getattr(holder, name, "").startswith("@") for name in names)


def _upper_case_transform(e: Evidence) -> bool:
    name = text(e.option("ScoreTransform")) or text(e.arg(2))
    return name != name.lower() and e.only_octave_failed("unrecognized 'ScoreTransform'")


def _formula(e: Evidence, pattern: str) -> bool:
    return e.arg(1).kind == "table" and bool(re.search(pattern, text(e.arg(2))))


def _diverged(e: Evidence) -> bool:
    is_alike = e.differs_only_in("Mdl|printed|next draws")
    return is_alike and e.warned("diverged") and nonfinite(e.theirs["LayerWeights"])


def _class_without_rows(e: Evidence) -> bool:
    if e.arg(1).kind == "table":
        return bool(to_python(e.arg(1)).isna().any(axis=None))
    return bool(np.isnan(numbers(e.arg(1))).any())


def _rescued(e: Evidence) -> bool:
    """We trained again, and without that the weights are Octave's."""
    if not (e.warned("trained again") and e.differs_only_in("Mdl|printed")):
        return False
    if e.name == "crossval":
        again = {str(k) for k, fold in enumerate(e.result.Trained, 1) if len(fold.Mu)}
        return e.differs_only_in(rf"printed|Mdl\.Trained\{{({'|'.join(again)})\}}") or bool(
            e.unlike
        )
    keep = "StandardizeResponses" if numbers(e.option("Standardize")).any() else "Standardize"
    fit = fitcnet if e.name == "fitcnet" else fitrnet
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(None):
        kept = fit(*e.attempt.args, keep, False, rng=e.stream())
    ours = np.concatenate([layer.ravel(order="F") for layer in kept.LayerWeights])
    theirs = numbers(e.theirs["LayerWeights"])
    return np.array_equal(ours, theirs) or nonfinite(e.theirs["LayerWeights"]) or bool(e.unlike)


def _holds_response(e: Evidence) -> bool:
    is_table = e.arg(1).kind == "table" and e.attempt.error is None
    return is_table and not text(e.arg(2)) and e.result.ResponseName in e.attempt.args[0]


KNOWN = (
    Known(
        f"{_FITS} crossval",
        "A fit that fails on unscaled data, unless `Standardize` is false",
        "reports convergence, and predicts one class or no better than the mean",
        "trains again from the same draws on standardised data, with a warning",
        _rescued,
        ("fitcnet (1e4 * X, Y);", "fitrnet (X, 1e-5 * y, 'Standardize', true);"),
        lasting=True,
    ),
    Known(
        _FITS,
        "A table that holds a column identical to the `Y` given beside it",
        "uses that column as a predictor",
        "takes it for the response",
        _holds_response,
        ("fitrnet (T, y, short{:});",),
        lasting=True,
    ),
    Known(
        _FITS,
        "A column of text that differs in nearly every row, not named in `CategoricalPredictors`",
        "trains on it, and cannot score any other row",
        "an error that names the column",
        refusal("text that no other row has", lambda e: e.arg(1).kind == "table"),
        ("words.b = cellstr (num2str ((1:12)')); fitrnet (words, 'y', short{:});",),
    ),
    Known(
        "fitcnet",
        "Over 2,000 classes, with fewer than two rows for each",
        "trains, or runs out of memory",
        "an error that points to `fitrnet`",
    ),
    Known(
        "fitrnet",
        "Several responses",
        "an error",
        "trains on all of them, as MATLAB does",
        lambda e: e.only_octave_failed("") and np.size(e.result.ResponseName) > 1,
        ("fitrnet (X, [y, Y], short{:});",),
    ),
    Known(
        "fitcnet",
        "Every row of a class has a missing predictor",
        "the score columns shift, so labels are wrong",
        "an error that names the class",
        refusal("every row of class", _class_without_rows),
        ("X(Y == 3, 1) = NaN; fitcnet (X, Y, short{:});",),
    ),
    Known(
        _FITS,
        "`Standardize` with a constant column, such as one of 0.1",
        "`Sigma` is about 1e-16, and predictions explode",
        "`Sigma` is 1",
        _constant_column,
        ("fitrnet ([X, repmat(0.1, 12, 1)], y, 'Standardize', true, short{:});",),
        lasting=True,
    ),
    Known(
        _FITS,
        "`Standardize` where a variance overflows",
        "`Sigma` is Inf, and the predictor is ignored",
        "an error that names the predictor",
        refusal(
            "cannot be standardized",
            lambda e: e.attempt.call.outputs and nonfinite(e.theirs["Sigma"]),
        ),
        ("fitrnet (1e200 * X, y, 'Standardize', true, short{:});",),
    ),
    Known(
        f"{_FITS} predict loss margin edge",
        "Integer-typed or single predictors or responses",
        "integer or single arithmetic, such as a mean squared error of 0 where it is 9.67",
        "computed and kept in double",
        _narrow_numbers,
        (
            "fitcnet (int8 (4 * X), Y, 'Standardize', true, short{:});",
            "fitrnet (X, int8 (y), short{:});",
        ),
        lasting=True,
    ),
    Known(
        f"{_FITS} predict",
        "Logical predictors",
        "an error",
        "treated as 0 and 1",
        lambda e: (
            e.arg(2 if e.name == "predict" else 1).kind == "logical" and e.only_octave_failed("")
        ),
        ("fitcnet (X > 1, Y, short{:});",),
    ),
    Known(
        f"{_FITS} loss edge",
        "int64 `Weights` or `Cost`",
        "an error",
        "accepted, since Python's integers stand for doubles",
        lambda e: (
            "int64" in (e.option("Weights").kind, e.option("Cost").kind)
            and e.only_octave_failed("'Weights'|'Cost'")
        ),
        ("fitrnet (X, y, 'Weights', int64 (Y), short{:});",),
    ),
    Known(
        _FITS,
        "Infinite `Weights`, `Prior` or `LearningRate`",
        "`W` is NaN and the weighting is lost, or the fit diverges",
        "an error that names the option",
        refusal(
            "'Weights'|'Prior'|'LearningRate'",
            lambda e: nonfinite(*map(e.option, ("Weights", "Prior", "LearningRate"))),
        ),
        ("fitrnet (X, y, 'Weights', [Inf; Y(2:end)], short{:});",),
    ),
    Known(
        f"{_FITS} loss edge",
        "`Weights` whose sum overflows",
        "the weighting is lost",
        "as for the same weights scaled down",
        _sum_overflows,
        ("fitrnet (X, y, 'Weights', 5e307 * Y, short{:});",),
        lasting=True,
    ),
    Known(
        _FITS,
        "Training diverges",
        "NaN weights, without a word",
        "a warning names the epoch, and the history is NaN from there on",
        _diverged,
        (
            "fitcnet (X, Y, 'Solver', 'sgd', 'LearningRate', 1e308, "
            "'Activations', 'none', short{:});",
        ),
    ),
    Known(
        _FITS,
        "`DisplayInfo` given as 0 or 1",
        "an error from `fcnntrain`",
        "accepted",
        lambda e: e.option("DisplayInfo").kind == "double" and e.only_octave_failed("DisplayInfo"),
        ("fitcnet (X, Y, 'DisplayInfo', 0, short{:});",),
    ),
    Known(
        f"{_FITS} crossval compact",
        "A function as `ScoreTransform` or `ResponseTransform`, given to the fit or carried on",
        "says that the function is unrecognized",
        "works",
        _handle_transform,
        ("M = fitcnet (X, Y, short{:}); M.ScoreTransform = @(s) 2 * s; crossval (M, 'KFold', 2);",),
    ),
    Known(
        _FITS,
        "Reading `ScoreTransform` or `ResponseTransform` when it holds a function",
        "the handle's text",
        "`@` and the function's name",
    ),
    Known(
        "fitcnet set.ScoreTransform",
        "A `ScoreTransform` name in upper case",
        "an error",
        "accepted",
        _upper_case_transform,
        ("fitcnet (X, Y, 'ScoreTransform', 'Logit', short{:});",),
    ),
    Known(
        f"{_FITS} predict loss margin edge",
        f"MATLAB's options {', '.join(f'`{name}`' for name in _MATLAB_OPTIONS)}",
        "an error",
        "accepted by the fits; `ObservationsIn` also by the other four",
        lambda e: (
            e.has_text(*map(str.lower, _MATLAB_OPTIONS))
            and e.only_octave_failed("invalid (optional paired|parameter)|too many inputs")
        ),
        ("fitcnet (X, Y, 'Lambda', 0.1, short{:});",),
    ),
    Known(
        "fitcnet",
        "Labels in a char matrix or a string array",
        "`ClassNames` and predictions keep that type, and its padding",
        "an array of str, without padding",
    ),
    Known(
        _FITS,
        "A table whose variable is a char matrix; `Y` as a table of one variable",
        "an error",
        "read as text; read as that variable",
        lambda e: (
            (e.arg(2).kind == "table" and e.only_octave_failed("unsupported type|Y must|invalid"))
            or (
                any(part.kind == "char" for part in e.arg(1).children())
                and e.only_octave_failed("must hold one column")
            )
        ),
        (
            "words.b = [char(words.b), char(words.b)]; fitrnet (words, 'y', short{:});",
            "fitcnet (T, words(:,'b'), short{:});",
        ),
    ),
    Known(
        _FITS,
        "The formula `y ~ .`",
        "an error",
        "uses all other columns",
        lambda e: _formula(e, r"~\s*\.") and e.only_octave_failed(""),
        ("fitrnet (T, 'y ~ .', short{:});",),
    ),
    Known(
        _FITS,
        "The formulas `y ~ 1` and `y + z ~ a`",
        "uses every column; ignores `z`",
        "an error",
        refusal("", lambda e: _formula(e, r"~\s*1\s*$|\+.*~")),
        ("fitrnet (T, 'y ~ 1', short{:});", "fitrnet (T, 'y + b ~ a', short{:});"),
    ),
    Known(
        _FITS,
        "The formula `y ~ a - b + c`",
        "removes `c` as well",
        "uses `a` and `c`",
        lambda e: _formula(e, r"~.*-.*\+") and e.attempt.error is None,
        ("T.c = Y; fitrnet (T, 'y ~ a - b + c', short{:});",),
        lasting=True,
    ),
    Known(
        _FITS,
        "A formula whose products cancel, such as `y ~ a*b - a:b`, or with `^1`",
        "accepted",
        "an error: main effects only",
        refusal("main effects only", lambda e: _formula(e, r"[*:^]")),
        ("fitrnet (T, 'y ~ a*b - a:b', short{:});",),
    ),
)
