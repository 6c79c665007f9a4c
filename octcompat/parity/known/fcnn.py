"""Known differences in `fcnntrain` and `fcnnpredict`."""

import itertools
import re

import numpy as np

from octcompat.parity.known.evidence import (
    Evidence,
    Known,
    fractional,
    nonfinite,
    numbers,
    refusal,
    text,
)

_TOLERANCES = ("GradientTolerance", "LossTolerance", "StepTolerance")
_FIELDS = {"Solver", "HistorySize", "Weights", *_TOLERANCES}


def _label_gaps(e: Evidence) -> bool:
    labels = np.unique(numbers(e.arg(2)))
    return bool(labels.max(initial=0) != len(labels))


def _truncated(e: Evidence) -> bool:
    history = e.field(11, "HistorySize")
    whole = (*(e.arg(position) for position in (2, 3, 6, 8, 10)), history)
    return fractional(*whole) or nonfinite(e.arg(6)) or bool((numbers(history) <= 0).any())


def _ignored(e: Evidence) -> bool:
    unknown = set(e.arg(11).fields or ()) - _FIELDS
    return bool(unknown) or len(e.arg(1).shape) > 2 or e.arg(2).shape[1] > 1


def _odd_option(e: Evidence) -> bool:
    fields = e.arg(11).fields or {}
    tolerances = [numbers(fields[name]) for name in _TOLERANCES if name in fields]
    is_odd = any(given.size != 1 or np.isnan(given).any() for given in tolerances)
    return is_odd or min(e.field(11, "Weights").shape) > 1


def _weights_overflow(e: Evidence) -> bool:
    return bool(np.isinf(numbers(e.field(11, "Weights")).sum())) and e.differs_only_in("Mdl")


def _octave_diverged(e: Evidence) -> bool:
    return e.differs_only_in("Mdl|printed|next draws") and nonfinite(e.theirs)


def _octave_never_moved(e: Evidence) -> bool:
    """Whether L-BFGS gave up its first line search, and so returned the initial weights."""
    fields = e.theirs.fields or {}
    gave_up = "Criterion" in fields and text(fields["Criterion"]).startswith("Line search")
    return gave_up and not fields["Loss"].size and e.differs_only_in("Mdl|printed")


def _tanh_overflows_at_once(e: Evidence) -> bool:
    """Whether a bound on the initial activations lets a tanh overflow."""
    bound = np.abs(numbers(e.arg(1))).max()
    for layer in e.theirs["LayerWeights"].items:
        with np.errstate(over="ignore"):
            bound = max(bound, 1) * np.abs(layer.array).sum(axis=1).max()
    return bool(bound > 709.78)


def _tanh_overflow(e: Evidence) -> bool:
    if not e.has_text("tanh") or not e.differs_only_in("") or e.warned("diverged"):
        return False
    if e.name == "fcnntrain":
        if _octave_never_moved(e):
            return _tanh_overflows_at_once(e)
        return nonfinite(e.theirs["LayerWeights"]) and e.differs_only_in("Mdl|printed")
    outputs = e.attempt.call.outputs
    return len(outputs) == 2 and nonfinite(outputs[1])


def _sticky_precision(e: Evidence) -> bool:
    if not e.differs_only_in("printed"):
        return False
    ours = str(e.attempt.differences[0].ours)
    shorter = re.sub(r"(?<=Loss: )\S+", lambda number: f"{float(number[0]):.4g}", ours)
    return ours.startswith("Iterations") and shorter == e.attempt.call.printed


def _misfit_layers(e: Evidence) -> bool:
    layers = e.arg(1).items
    pairs = itertools.pairwise(layers)
    return any(not layer.size for layer in layers) or any(
        a.shape[0] != b.shape[1] for a, b in pairs
    )


def _huge(e: Evidence) -> bool:
    """Whether a product of the inputs and each layer's weights can overflow."""
    parts = (e.arg(5), *e.arg(1).items)
    return bool(sum(np.log10(np.abs(numbers(part)).sum() + 1) for part in parts) > 300)


KNOWN = (
    Known(
        "fcnnpredict",
        "A network with one output, asked for labels alone",
        "every label is 1",
        "an error that points to `nargout=2`",
        refusal("has one output", lambda e: (numbers(e.theirs) == 1).all()),
        ("fcnnpredict ({W{1}, [1, 2]}, {B{1}, 0}, 'tanh', 'none', X);",),
    ),
    Known(
        "fcnntrain",
        "Labels with gaps, such as {1, 3}, {2} or {10, 20, 30}",
        "too few outputs, heap corruption or a hang",
        "an error that points to `grp2idx`",
        refusal("must run from 1", _label_gaps),
    ),
    Known(
        "fcnntrain",
        "A fractional label, `LayerSizes`, `NumThreads`, `Epochs` or `LossFunction`; an infinite "
        "`NumThreads`; a `HistorySize` below 1",
        "truncated or clamped",
        "an error",
        refusal("integer|whole number|'LossFunction' code", _truncated),
        (
            "train (X, Y + 0.5);",
            "train (X, Y, 0.5);",
            "fcnntrain (X, Y, 2.5, 'relu', 'softmax', 1, 0.1, 3, false);",
            "train (X, Y, 0, struct ('Solver', 'lbfgs', 'HistorySize', 0));",
        ),
    ),
    Known(
        "fcnntrain",
        "Extra columns beside the labels; a 3-D `X`; an unknown or wrong-case field of "
        "`SolverOptions`",
        "ignored",
        "an error",
        refusal("one column of labels|dimensions|invalid field", _ignored),
        (
            "train (X, [Y, Y]);",
            "train (cat (3, X, X), Y);",
            "train (X, Y, 0, struct ('solver', 1));",
        ),
    ),
    Known(
        "fcnntrain",
        "A tolerance that is NaN or not a scalar; `Weights` as a matrix",
        "accepted",
        "an error",
        refusal("Tolerance' must|one number per row", _odd_option),
        ("train (X, Y, 0, struct ('Solver', 'lbfgs', 'LossTolerance', NaN));",),
    ),
    Known(
        "fcnntrain",
        "NaN or Inf in `X`, `LearningRate` or `Epochs`",
        "NaN weights with a finite loss, or an abort",
        "an error that names the first such row, or the argument",
        refusal(
            "X must be finite|'LearningRate'|'Epochs'", lambda e: nonfinite(*map(e.arg, (1, 7, 8)))
        ),
        ("X(2) = NaN; train (X, Y);",),
    ),
    Known(
        "fcnntrain",
        "`Weights` whose sum overflows",
        "trains nothing",
        "trains as for the same weights scaled down",
        _weights_overflow,
        ("train (X, Y, 0, struct ('Weights', repmat (1e308, 12, 1)));",),
    ),
    Known(
        "fcnntrain fcnnpredict",
        "tanh of a value beyond ±709.78",
        "NaN; if that is at the initial weights, L-BFGS may return them untrained",
        "±1, except inside a line search, where the NaN steers Octave's search and is kept",
        _tanh_overflow,
        (
            "train (1e4 * X, Y);",
            "train (1e4 * X, Y, 0, struct ('Solver', 'lbfgs'));",
            "[~, s] = fcnnpredict (W, B, 'tanh', 'linear', [800, 800]);",
        ),
    ),
    Known(
        "fcnntrain",
        "Training diverges",
        "NaN weights, while cross entropy still reads 34.539",
        "a warning names the epoch; the weights are NaN, as are `Loss` and `Accuracy` from there "
        "on, and `Criterion` is `Training diverged.`",
        lambda e: e.warned("diverged") and _octave_diverged(e),
        ("fcnntrain (X, Y, 2, 'linear', 'softmax', 1, 1e308, 3, false, 1);",),
    ),
    Known(
        "fcnntrain",
        "Data so large that the gradient overflows at the initial weights, under L-BFGS",
        "returns those weights, with `Line search could not improve the objective.`",
        "a warning that training diverged, and NaN weights",
        lambda e: e.warned("diverged") and _octave_never_moved(e),
        (
            "fcnntrain (1e200 * X, Y, 2, 'linear', 'linear', 1, 0.1, 3, false, 2, "
            "struct ('Solver', 'lbfgs'));",
        ),
    ),
    Known(
        "fcnntrain",
        "Cross entropy without a softmax output",
        "never learns, and the loss may be negative",
        "the same numbers, with a warning",
    ),
    Known(
        "fcnntrain fitcnet fitrnet",
        "`DisplayInfo` under L-BFGS, once an SGD fit has printed in the session",
        "prints the loss with 4 digits",
        "always 6 digits",
        _sticky_precision,
        (
            "for solver = {'sgd', 'lbfgs'}, fcnntrain (X, Y, 2, 'tanh', 'softmax', 1, 0.1, 3, "
            "true, 1, struct ('Solver', solver)); end",
        ),
    ),
    Known(
        "fcnnpredict",
        "An inner layer of the wrong width, or an empty layer",
        "wrong scores, or an abort",
        "an error that names the layer",
        refusal(r"layer \d+ (takes|is empty)", _misfit_layers),
        ("fcnnpredict ({W{1}, ones(2, 1)}, B, 'relu', 'linear', X);",),
    ),
    Known(
        "fcnnpredict",
        "NaN or Inf in `XC` or in the weights; a 3-D `XC`",
        "label 1",
        "an error that names the row or the layer",
        refusal(
            "holds NaN or Inf|dimensions",
            lambda e: nonfinite(*map(e.arg, (1, 2, 5))) or len(e.arg(5).shape) > 2,
        ),
        ("fcnnpredict (W, B, 'relu', 'linear', [1, NaN]);",),
    ),
    Known(
        "fcnnpredict",
        "Scores that overflow",
        "label 1, or infinite scores",
        "an error that names the row",
        refusal("overflow", _huge),
        ("fcnnpredict (W, B, 'relu', 'linear', [1e308, 1e308]);",),
    ),
    Known(
        "fcnnpredict",
        "More than six arguments; a fractional or infinite `NumThreads`",
        "accepted",
        "an error",
        refusal(
            "too many input|NumThreads",
            lambda e: len(e.args) > 6 or fractional(e.arg(6)) or nonfinite(e.arg(6)),
        ),
        ("fcnnpredict (W, B, 'relu', 'linear', X, 1, 1);",),
    ),
    Known(
        "fcnnpredict",
        "Joined `[W b]` matrices passed as the weights",
        "says that the features do not match",
        "the same, with a hint",
    ),
    Known(
        "fcnnpredict",
        "`fcnnpredict(Mdl, XC)`",
        "too few input arguments",
        "works; a struct with `Alpha`, from statistics 1.7 or 1.8, is refused where that version "
        "computed it differently",
        lambda e: "LayerWeights" in (e.arg(1).fields or ()) and e.octave_failed("too few input"),
        ("fcnnpredict (train (X, Y), X);",),
    ),
)
