"""From a formula and a DataFrame to an untrained network."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from octcompat._data.classes import require_room_for_classes
from octcompat._data.encoding import complete_rows, refuse_infinite
from octcompat._data.scaling import Scaling, moments
from octcompat._data.tables import (
    TableData,
    as_pandas,
    check_identifiers,
    emptiest_column,
    read_training_table,
    warn_of_lost_rows,
)
from octcompat._octave.checks import Checks
from octcompat._octave.values import Floats, as_real_array, is_table
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat._training.solving import require_network_memory
from octcompat.mlp.model import ACTIVATIONS, MLP, TASKS, input_names, level_coding
from octcompat.stats.labels import Labels, as_labels

if TYPE_CHECKING:
    import pandas as pd

_INITIAL_SD = 0.1
_HOLDS_INF = "'{name}' holds Inf in row {row}."
_VECTORS_HELD = 12  # weights and both moments, before, during and after a training call

ArrayFunction = Callable[[Floats], ArrayLike]


def create_mlp(
    formula: str,
    data: "pd.DataFrame",
    hidden: int | Sequence[int] = (),
    type: str | None = None,
    activation: str | tuple[ArrayFunction, ArrayFunction] = "leaky_relu",
    valid_split: float = 0.25,
    randomize: bool = True,
    learning_rate: float = 0.001,
    momentum_beta: float = 0.9,
    rmsprop_beta: float = 0.999,
    batch_size: int = 64,
    weights: Sequence[ArrayLike] | None = None,
    *,
    rng: RngArgument = None,
) -> MLP:
    """Prepare the data and draw a network's initial weights.

    Rows with a missing value are dropped. Each categorical or text predictor becomes one input
    per level. Inputs, and a regression's target, are standardised by the training rows.

    Parameters
    ----------
    formula
        Such as `"y ~ a + b"`; `"y ~ ."` means every other column.
    data
        The DataFrame that holds those columns.
    hidden
        The neurons in each hidden layer.
    type
        "classification", "logistic" or "regression". By default the first for categories or text,
        the second for booleans or numbers that all lie in [0, 1], else the third.
    activation
        "leaky_relu" (slope 0.1), "relu", "tanh", "sigmoid", "linear", or your own
        `(function, derivative)`, each applied element by element to an array of z.
    valid_split
        The share of rows, the last ones, kept for validation.
    randomize
        Whether to shuffle the rows, once, before splitting them.
    learning_rate, momentum_beta, rmsprop_beta
        Adam's step size, and the decay of its first and second moments.
    batch_size
        The rows in each step.
    weights
        Initial [W b] matrices. By default W is normal with deviation 0.1, and b is 0.
    rng
        A seed or a stream to draw from, leaving the global stream alone.
    """
    check = Checks("create_mlp")
    settings: dict[str, Any] = {
        "activation": _activation(check, activation),
        "learning_rate": check.positive("learning_rate", learning_rate),
        "momentum_beta": check.nonnegative("momentum_beta", momentum_beta, below=1),
        "rmsprop_beta": check.nonnegative("rmsprop_beta", rmsprop_beta, below=1),
        "batch_size": check.count("batch_size", batch_size),
    }
    randomize = check.flag("randomize", randomize)
    table, labels = _read(check, formula, data)
    complete = complete_rows(table.X)
    usable = complete & ~labels.missing
    split = check.nonnegative("valid_split", valid_split, below=1)
    train_count = math.floor(usable.sum() * (1 - split))
    if train_count < 1:
        hint = "" if complete.all() else " " + emptiest_column(table.X, table.predictor_names)
        raise check.error(
            f"no row is left to train on: {usable.sum()} of {len(usable)} are complete.{hint}"
        )
    warn_of_lost_rows("create_mlp", table.X, complete, table.predictor_names)
    task, targets, classes = _target(check, type, table.response_names[0], labels, usable)
    coding = level_coding(table.levels)
    outputs = len(classes.levels) if classes is not None and task == "classification" else 1
    require_room_for_classes("create_mlp", outputs, len(usable), 'type="regression"')
    widths = [coding.width, *check.sizes("hidden", hidden), outputs]
    require_network_memory("create_mlp", widths, _VECTORS_HELD)
    given = None if weights is None else check.layers("weights", weights, widths)
    inputs = coding.expand("create_mlp", table.X)

    stream = resolve_stream("create_mlp", rng)
    order = stream.permutation(len(usable)) - 1 if randomize else np.arange(len(usable))
    train_rows, valid_rows = np.split(order[usable[order]], [train_count])
    matrices = [m.copy() for m in given] if given else _initial_weights(widths, stream)
    network = MLP(
        LayerWeights=matrices,
        first_moment=[np.zeros_like(matrix) for matrix in matrices],
        second_moment=[np.zeros_like(matrix) for matrix in matrices],
        train_loss=np.empty(0),
        valid_loss=np.empty(0),
        train_accuracy=np.empty(0),
        valid_accuracy=np.empty(0),
        type=task,
        predictors=table.predictor_names,
        predictor_levels=table.levels,
        input_names=input_names(table.predictor_names, table.levels),
        response=table.response_names[0],
        classes=None if classes is None else classes.levels,
        class_kind=None if classes is None else classes.kind,
        classes_ordered=classes is not None and classes.ordered,
        **settings | _standardised(inputs, targets, task, train_rows, valid_rows),
    )
    return dataclasses.replace(network, typical=network._typical())


def _activation(check: Checks, activation: object) -> Any:
    if isinstance(activation, str):
        return check.choice("activation", activation, ACTIVATIONS).name.lower()
    if not isinstance(activation, tuple | list) or [callable(f) for f in activation] != [True] * 2:
        raise check.error("activation must be a name, or a pair (function, derivative).")
    for role, function in zip(("function", "derivative"), activation, strict=True):
        result = as_real_array(function(np.linspace(-1, 1, 6).reshape(2, 3)), logical=True)
        if result is None or result.shape not in ((2, 3), ()):
            raise check.error(f"the activation's {role} must return a number for each element.")
    return tuple(activation)


def _read(check: Checks, formula: object, data: object) -> tuple[TableData, Labels]:
    if not is_table(frame := as_pandas(data)):
        raise check.error("data must be a DataFrame.")
    if not isinstance(formula, str) or "~" not in formula:
        raise check.error(f"formula must be text such as 'y ~ a + b' or 'y ~ .', not {formula!r}.")
    table = read_training_table(check.caller, frame, formula)
    name, *others = table.response_names
    if others:
        raise check.error("the formula must name one target. fitrnet takes several.")
    refuse_infinite(check.caller, _HOLDS_INF, table.X, table.predictor_names)
    check_identifiers(check.caller, table)
    labels = as_labels(table.Y)
    if labels is None or labels.kind not in ("numeric", "logical", "text", "categorical"):
        raise check.error(f"'{name}' must hold numbers, booleans, categories or text.")
    if labels.kind == "numeric":
        values = np.append(labels.levels, np.nan)[labels.codes, None]
        refuse_infinite(check.caller, _HOLDS_INF, values, [name])
    return table, labels


def _target(
    check: Checks, type: object, name: str, labels: Labels, usable: Any
) -> tuple[str, Any, Labels | None]:
    """The task, the engine's targets for every row, and the classes if there are any."""
    is_number = labels.kind in ("numeric", "logical")
    values = labels.levels.astype(np.float64)[labels.codes] if is_number else labels.codes
    in_unit_range = is_number and values[usable].min() >= 0 and values[usable].max() <= 1
    inferred = "logistic" if in_unit_range else "regression" if is_number else "classification"
    task = inferred if type is None else check.choice("type", type, {key: key for key in TASKS})
    if task == "regression":
        if not is_number:
            raise check.error(f"regression needs a numeric target, and '{name}' is not.")
        return task, values[:, None], None
    if task == "logistic" and in_unit_range:
        levels = np.array([0, 1], bool if labels.kind == "logical" else np.int64)
        return task, values[:, None], Labels(labels.kind, labels.codes, levels)
    if task == "logistic" and len(labels.levels) != 2:
        raise check.error(
            f"a logistic target must lie in [0, 1] or have two levels, "
            f"and '{name}' has {len(labels.levels)}."
        )
    return task, labels.codes if task == "classification" else labels.codes[:, None] * 1.0, labels


def _standardised(
    inputs: Floats, targets: Any, task: str, train_rows: Any, valid_rows: Any
) -> dict[str, Any]:
    scaling, y_mean, y_sd = Scaling(*moments(inputs[train_rows])), 0.0, 1.0
    if task == "regression":
        y_mean, y_sd = (value.item() for value in moments(targets[train_rows]))
        targets = (targets - y_mean) / y_sd
    fields = {"x_mean": scaling.mu, "x_sd": scaling.sigma, "y_mean": y_mean, "y_sd": y_sd}
    for part, rows in (("train", train_rows), ("valid", valid_rows)):
        X = np.ascontiguousarray(scaling.inputs(inputs[rows]))
        fields |= {f"{part}_rows": rows, f"X_{part}": X, f"Y_{part}": targets[rows]}
    return fields


def _initial_weights(widths: list[int], stream: Stream) -> list[Floats]:
    return [
        np.column_stack(
            [
                _INITIAL_SD * stream.normal(inputs * neurons).reshape(inputs, neurons).T,
                np.zeros(neurons),
            ]
        )
        for inputs, neurons in itertools.pairwise(widths)
    ]
