"""`fcnntrain`."""

import math
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from octcompat._engine.codes import Activation, Loss
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem, Settings
from octcompat._octave.calls import octave_arity
from octcompat._octave.checks import WeightTexts, as_weights, require_same_order
from octcompat._octave.errors import OctaveError, unknown_name_hint, warn
from octcompat._octave.values import (
    Floats,
    Integers,
    as_boolean,
    as_count,
    as_observations,
    as_positive,
    as_real_array,
    as_real_scalar,
    as_struct,
    first_nonfinite_row,
)
from octcompat._random import RngArgument, resolve_stream
from octcompat._training.rescue import Advice, complaint
from octcompat._training.solving import require_fit_memory, solve
from octcompat._training.structs import network_struct
from octcompat.fcnn.activations import parse_activations

_REGRESSION = 2
_LOSSES = (Loss.SQUARED_ERROR, Loss.CROSS_ENTROPY, Loss.SQUARED_ERROR)
_TOLERANCES = {
    "GradientTolerance": "gradient_tolerance",
    "LossTolerance": "loss_tolerance",
    "StepTolerance": "step_tolerance",
}
_SOLVER_FIELDS = ("Solver", *_TOLERANCES, "HistorySize", "Weights")
_WEIGHT_TEXTS = WeightTexts(
    not_vector="'Weights' must hold one number per row of X.",
    wrong_length="'Weights' must hold one number per row of X.",
    negative="'Weights' must be nonnegative and finite.",
    all_zero="'Weights' must not be all zero.",
    not_finite="'Weights' must be nonnegative and finite.",
)
_ADVICE = Advice("zscore(X)", "zscore(Y)")

if TYPE_CHECKING:

    class NetworkStruct(SimpleNamespace):
        """The fields of the plain `SimpleNamespace` that `fcnntrain` returns."""

        LayerWeights: list[Floats]
        Activations: Integers
        Accuracy: Floats
        Loss: Floats
        Gradient: Floats
        Step: Floats
        Criterion: str


@octave_arity("fcnntrain")
def fcnntrain(
    X: ArrayLike,
    Y: ArrayLike,
    LayerSizes: ArrayLike,
    Activations: str | Sequence[str],
    OutputLayerActivation: str,
    NumThreads: int,
    LearningRate: float,
    Epochs: int,
    DisplayInfo: bool,
    LossFunction: int = 0,
    SolverOptions: Mapping[str, Any] | SimpleNamespace | None = None,
    *,
    rng: RngArgument = None,
) -> "NetworkStruct":
    """Train a fully connected network, with the same bits as Octave from the same seed.

    It warns if the network ends no better than a constant, as it often does on unscaled data.

    Parameters
    ----------
    X
        One row per observation. Every value must be finite.
    Y
        Labels 1 to K with none left out, as `grp2idx` gives them. With `LossFunction` 2, the
        responses: one column per output.
    LayerSizes
        The number of neurons in each hidden layer.
    Activations
        One name for all hidden layers, or one per layer: linear (or none), sigmoid, relu, tanh,
        softmax, lrelu (or prelu), elu, gelu.
    OutputLayerActivation
        One of the same names.
    NumThreads
        The most threads to use. It never changes the result.
    LearningRate
        The step size of SGD. L-BFGS ignores it.
    Epochs
        Passes over the data for SGD; the most iterations for L-BFGS.
    DisplayInfo
        Whether to print progress.
    LossFunction
        0 for squared error on one-hot labels, 1 for cross entropy, 2 for regression.
    SolverOptions
        `Solver` ("sgd", the default, or "lbfgs"); `Weights`, one per row; and for L-BFGS
        `GradientTolerance`, `LossTolerance`, `StepTolerance` (each 1e-6) and `HistorySize` (10).
    rng
        A seed or a stream to draw from, leaving the global stream alone.

    Returns
    -------
    SimpleNamespace
        `LayerWeights` (per layer, a row per neuron with the bias last) and `Activations` (codes).
        Then for SGD `Accuracy` (not for regression) and `Loss`, per epoch; for L-BFGS `Loss`,
        `Gradient` and `Step`, per iteration, and `Criterion`, the reason it stopped.
    """
    loss_code = _loss_code(LossFunction)
    inputs, targets, outputs = _data(X, Y, loss_code == _REGRESSION)
    sizes = _layer_sizes(LayerSizes)
    if (threads := as_count(NumThreads)) is None:
        raise _error("'NumThreads' must be a positive integer scalar value.")
    activations = parse_activations("fcnntrain", Activations, OutputLayerActivation, len(sizes))
    if min(sizes) < 1:
        raise _error("cannot have a layer of zero size.")
    schedule = _schedule(LearningRate, Epochs, DisplayInfo)
    options = _solver_fields(SolverOptions)
    settings = Settings(threads=threads, **schedule, **_solver_settings(options))
    weights = None
    if "Weights" in options:
        weights = as_weights("fcnntrain", options["Weights"], len(inputs), _WEIGHT_TEXTS)
    require_same_order("fcnntrain", X=X, Y=Y, Weights=options.get("Weights"))
    widths = (inputs.shape[1], *sizes, outputs)
    require_fit_memory("fcnntrain", widths, settings)

    stream = resolve_stream("fcnntrain", rng)
    network = Network(widths, activations)
    network.initialize(stream)
    problem = Problem(inputs, targets, _LOSSES[loss_code], weights)
    is_mismatched = problem.loss == Loss.CROSS_ENTROPY and activations[-1] != Activation.SOFTMAX
    if is_mismatched:
        warn(
            "fcnntrain: cross entropy needs a softmax output layer. With "
            f"'{activations[-1].name.lower()}' the network is unlikely to learn."
        )
    run = solve(network, problem, settings, stream)
    if notice := run.divergence if is_mismatched else complaint(run, _ADVICE):
        warn(f"fcnntrain: {notice}")

    history = run.history
    model = network_struct(network.matrices(), activations)
    if settings.solver == "sgd" and loss_code != _REGRESSION:
        model.Accuracy = history.accuracy.copy()
    model.Loss = history.loss.copy()
    if settings.solver == "lbfgs":
        model.Gradient, model.Step = history.gradient.copy(), history.step.copy()
        model.Criterion = history.criterion
    return cast("NetworkStruct", model)


def _error(text: str) -> OctaveError:
    return OctaveError(f"fcnntrain: {text}")


def _loss_code(value: object) -> int:
    code = as_real_scalar(value)
    if code is None:
        raise _error("'LossFunction' must be a numeric scalar value.")
    if code not in (0, 1, 2):
        raise _error(
            "invalid 'LossFunction' code. "
            "Use 0 (squared error), 1 (cross entropy) or 2 (regression)."
        )
    return int(code)


def _matrix(name: str, value: object, hint: str = "") -> Floats:
    array = as_real_array(value)
    if array is None:
        raise _error(f"{name} must be a real numeric matrix.{hint}")
    if array.size == 0:
        raise _error(f"{name} cannot be empty.")
    if array.ndim > 2:
        raise _error(f"{name} must be a real numeric matrix. It has {array.ndim} dimensions.")
    return array


def _data(X: object, Y: object, regression: bool) -> tuple[Floats, Floats | Integers, int]:
    """The inputs, the engine's targets and the number of outputs."""
    inputs = _matrix("X", X)
    targets = _matrix("Y", Y, "" if regression else " grp2idx turns other labels into numbers.")
    inputs = as_observations(inputs, rows=len(targets) if targets.ndim else 1)
    targets = as_observations(targets, rows=len(inputs))
    if len(inputs) != len(targets):
        raise _error("X and Y must have the same number of rows.")
    if regression:
        if row := first_nonfinite_row(targets):
            raise _error(f"Y must be finite. Row {row} is not.")
        result: tuple[Floats | Integers, int] = targets, targets.shape[1]
    else:
        result = _labels(targets)
    if row := first_nonfinite_row(inputs):
        raise _error(f"X must be finite. Row {row} holds NaN or Inf.")
    return inputs, *result


def _labels(Y: Floats) -> tuple[Integers, int]:
    """0-based labels and the number of classes."""
    column = Y[:, 0]
    valid = (column >= 1) & (column == np.floor(column)) & (column != math.inf)
    if not valid.all():
        row = int(valid.argmin())
        raise _error(
            f"labels in Y must be positive integers. Row {row + 1} holds {column[row]:g}; "
            "grp2idx turns any labels into 1, 2, 3, ..."
        )
    if Y.shape[1] != 1:
        raise _error(
            f"Y must be one column of labels, but has {Y.shape[1]} columns. "
            "For several responses, set LossFunction to 2."
        )
    labels = np.minimum(column, len(column) + 1).astype(np.int64) - 1
    counts = np.bincount(labels)
    if not counts.all():
        raise _error(
            f"labels in Y must run from 1 to the number of classes, but {counts.argmin() + 1} "
            "is not used. Renumber them with grp2idx."
        )
    return labels, len(counts)


def _layer_sizes(value: object) -> list[int]:
    array = as_real_array(value)
    if array is not None and array.size and array.shape[:-1] in ((), (1,)):
        sizes = array.ravel().tolist()
        if all(size.is_integer() for size in sizes):
            return [int(size) for size in sizes]
    raise _error("'LayerSizes' must be a row vector of integer values.")


def _schedule(learning_rate: object, epochs: object, display: object) -> dict[str, Any]:
    rate, count, shown = as_positive(learning_rate), as_count(epochs), as_boolean(display)
    if rate is None:
        raise _error("'LearningRate' must be a positive scalar value.")
    if count is None:
        raise _error("'Epochs' must be a positive scalar value. It must be a whole number.")
    if shown is None:
        raise _error("'DisplayInfo' must be a boolean scalar.")
    return {"learning_rate": rate, "iterations": count, "display": shown}


def _solver_fields(value: object) -> Mapping[str, Any]:
    fields = {} if value is None else as_struct(value)
    if fields is None:
        raise _error("'SolverOptions' must be a scalar struct.")
    for name in fields:
        if name not in _SOLVER_FIELDS:
            raise _error(
                f"invalid field in 'SolverOptions'. {unknown_name_hint(name, _SOLVER_FIELDS)}"
            )
    return fields


def _solver_settings(fields: Mapping[str, Any]) -> dict[str, Any]:
    settings = {"solver": fields.get("Solver", "sgd")}
    if not isinstance(settings["solver"], str) or settings["solver"] not in ("sgd", "lbfgs"):
        raise _error("'Solver' must be 'sgd' or 'lbfgs'.")
    for field, setting in _TOLERANCES.items():
        if field in fields:
            settings[setting] = tolerance = as_real_scalar(fields[field])
            if tolerance is None or math.isnan(tolerance):
                raise _error(f"'{field}' must be a real scalar.")
    if "HistorySize" in fields:
        settings["history_size"] = size = as_count(fields["HistorySize"])
        if size is None:
            raise _error("'HistorySize' must be a positive integer.")
    return settings
