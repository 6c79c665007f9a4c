"""The network that `create_mlp` and `train` return, and its predictions."""

import dataclasses
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, overload

import numpy as np

from octcompat._data.classes import LabelArray
from octcompat._data.encoding import DummyCoding, Encoder, complete_rows
from octcompat._data.scaling import Scaling, lower_medians
from octcompat._data.tables import as_pandas, without_unused_levels, without_unused_names
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.network import CustomActivation, Network
from octcompat._octave.checks import Checks
from octcompat._octave.values import Floats, Integers, is_table
from octcompat._training.structs import export_network
from octcompat._training.trained import Forward, OwnRows, Predictor, Trained, curves_by_name
from octcompat.stats.labels import MISSING, Labels

if TYPE_CHECKING:
    import pandas as pd

NewData: TypeAlias = "pd.DataFrame | str | None"

ACTIVATIONS = {
    code.name.lower(): code
    for code in (
        Activation.LEAKY_RELU,
        Activation.RELU,
        Activation.TANH,
        Activation.SIGMOID,
        Activation.LINEAR,
    )
}


class Task(NamedTuple):
    output: Activation
    loss: Loss  # on the last layer's z
    gradient_scale: float  # makes the gradient at z equal P - Y


TASKS = {
    "regression": Task(Activation.LINEAR, Loss.SQUARED_ERROR, 0.5),
    "logistic": Task(Activation.SIGMOID, Loss.LOGISTIC_LOG, 1.0),
    "classification": Task(Activation.SOFTMAX, Loss.SOFTMAX_LOG, 1.0),
}


@dataclass(frozen=True, eq=False, repr=False)
class MLP:
    """A network with its data, its optimiser's state and its history. It pickles.

    It holds its training and validation rows; `compact` gives a form that does not.

    Attributes
    ----------
    LayerWeights : list of arrays
        One [W b] matrix per layer, with a row per neuron. It acts on standardised inputs.
    train_loss, valid_loss : ndarray
        The mean loss after each epoch; for regression, in standardised units.
    train_accuracy, valid_accuracy : ndarray
        The share of rows classified rightly after each epoch. Empty for the other tasks.
    type : str
        "regression", "logistic" or "classification".
    input_names : list of str
        The network's inputs: each numeric predictor, and each level of a categorical one.
    classes : ndarray or None
        The labels, in the order of the scores. For a logistic network, those of 0 and 1.
    train_rows, valid_rows : ndarray
        The rows of the data in each part, in the order used, as positions for `data.iloc`.
    """

    # Pickles name the public path, and every field is a built-in or a NumPy value.
    __module__ = "octcompat.mlp"

    LayerWeights: list[Floats]
    first_moment: list[Floats]
    second_moment: list[Floats]
    train_loss: Floats
    valid_loss: Floats
    train_accuracy: Floats
    valid_accuracy: Floats
    type: str
    activation: Any  # a name, or (function, derivative)
    learning_rate: float
    momentum_beta: float
    rmsprop_beta: float
    batch_size: int
    predictors: list[str]
    predictor_levels: list[list[str]]
    input_names: list[str]
    classes: Any
    class_kind: Any
    classes_ordered: bool
    x_mean: Floats
    x_sd: Floats
    y_mean: float
    y_sd: float
    train_rows: Integers
    valid_rows: Integers
    X_train: Floats
    Y_train: Any
    X_valid: Floats
    Y_valid: Any
    response: str | None = None
    typical: Floats | None = None  # each class's share of the training rows, or their median

    @property
    def epochs(self) -> int:
        """How many epochs it has been trained for."""
        return len(self.train_loss)

    @overload
    def predict(self, newdata: NewData = None, type: Literal["numeric"] = "numeric") -> Floats: ...
    @overload
    def predict(self, newdata: NewData = None, *, type: Literal["labels"]) -> LabelArray: ...
    @overload
    def predict(self, newdata: NewData, type: str) -> Any: ...
    def predict(self, newdata: NewData = None, type: str = "numeric") -> Any:
        """The same as `predict(self, newdata, type)`."""
        return predict(self, newdata, type)

    def compact(self) -> "MLP":
        """The network without its rows, or the name of any level that they lacked.

        It predicts the same, but refuses such a level, and cannot be trained further.
        """
        if not len(self.X_train):
            return self
        X, Y = self._own_rows()[:2]
        levels = without_unused_levels(self.predictor_levels, X)
        classes = self.classes
        if self.class_kind == "categorical" and not np.isin(classes, Y).all():
            used = np.flatnonzero(np.isin(classes, Y)) + 1
            classes = np.array(without_unused_names(classes.tolist(), used.tolist()), object)
        rows = (f"{kind}_{part}" for kind in "XY" for part in ("train", "valid"))
        emptied = {
            name: getattr(self, name)[:0].copy() for name in (*rows, "train_rows", "valid_rows")
        }
        return dataclasses.replace(
            self, **emptied, first_moment=[], second_moment=[], predictor_levels=levels,
            input_names=input_names(self.predictors, levels), classes=classes,
            typical=self._typical(),
        )  # fmt: skip

    def to_fcnn(self) -> SimpleNamespace:
        """The same as `to_fcnn(self)`."""
        return to_fcnn(self)

    def __repr__(self) -> str:
        widths = "-".join(map(str, [len(self.input_names), *map(len, self.LayerWeights)]))
        loss = f", training loss {self.train_loss[-1]:.4g}" if self.epochs else ""
        return f"<MLP: {self.type}, {widths}, {self.epochs} epochs{loss}>"

    @property
    def _scaling(self) -> Scaling:
        return Scaling(self.x_mean, self.x_sd, np.array([self.y_mean]), np.array([self.y_sd]))

    def _typical(self) -> Floats:
        if self.typical is not None:
            return self.typical
        if self.type == "regression":
            return lower_medians(self.Y_train)
        codes = np.rint(self.Y_train).astype(np.int64).ravel()
        return np.bincount(codes, minlength=len(self.classes)) / len(codes)

    def _labels(self, codes: Integers) -> Any:
        return Labels(self.class_kind, codes, self.classes, self.classes_ordered).rebuild(codes)

    def _own_rows(self) -> OwnRows:
        """In the units of the table that they came from."""
        inputs = np.concatenate((self.X_train, self.X_valid)) * self.x_sd + self.x_mean
        widths = [max(1, len(levels)) for levels in self.predictor_levels]
        blocks = zip(
            np.split(inputs, np.cumsum(widths)[:-1], 1), self.predictor_levels, strict=True
        )
        X = np.column_stack([x.argmax(axis=1) + 1.0 if levels else x for x, levels in blocks])
        Y = np.concatenate((self.Y_train, self.Y_valid)).ravel()
        if self.type == "regression":
            return OwnRows(X, Y * self.y_sd + self.y_mean, len(self.X_valid))
        return OwnRows(X, self.classes[np.rint(Y).astype(np.int64)], len(self.X_valid))

    def _encoder(self) -> Encoder:
        levels = self.predictor_levels
        return Encoder(self.predictors, level_coding(levels), levels, self._scaling)

    def _forward(self, encoder: Encoder) -> Forward:
        network, is_regression = engine_network(self, TASKS[self.type].output), self.classes is None
        prior, median = (None, self._typical()) if is_regression else (self._typical(), None)
        predictor = Predictor(encoder, network, prior, median)

        def forward(caller: str, X: Floats) -> tuple[Integers, Floats]:
            places, outputs = predictor(caller, X)
            if self.type == "logistic":
                places = np.where(np.isnan(outputs[:, 0]), places, outputs[:, 0] > 0.5)
                return places, np.hstack((1 - outputs, outputs))
            return places, outputs * self.y_sd + self.y_mean if is_regression else outputs

        return forward

    def _trained(self) -> Trained:
        encoder, is_regression = self._encoder(), self.classes is None
        return Trained(
            name="MLP",
            encoder=encoder,
            forward=self._forward(encoder),
            classes=None if is_regression else self._labels(np.arange(len(self.classes))),
            prior=None if is_regression else self._typical(),
            response_names=[self.response] if self.response else [],
            own_rows=self._own_rows if len(self.X_train) else None,
            curves=lambda: curves_by_name(self),
        )


def require_mlp(check: Checks, network: object) -> None:
    if not isinstance(network, MLP):
        raise check.error(f"network must come from create_mlp, but is a {type(network).__name__}.")


def activation_codes(network: MLP, output: Activation) -> list[Activation]:
    named = isinstance(network.activation, str)
    hidden = ACTIVATIONS[network.activation] if named else Activation.CUSTOM
    return [hidden] * (len(network.LayerWeights) - 1) + [output]


def engine_network(network: MLP, output: Activation) -> Network:
    engine = Network.from_matrices(network.LayerWeights, activation_codes(network, output))
    if not isinstance(network.activation, str):
        engine.custom = CustomActivation(*network.activation)
    return engine


def level_coding(levels: list[list[str]]) -> DummyCoding:
    """One column for each declared level, whose values are its 1-based position."""
    positions = {j: np.arange(1.0, len(own) + 1) for j, own in enumerate(levels) if own}
    return DummyCoding(len(levels), positions)


def input_names(predictors: list[str], levels: list[list[str]]) -> list[str]:
    return [
        full_name
        for name, own in zip(predictors, levels, strict=True)
        for full_name in [f"{name} == {level}" for level in own] or [name]
    ]


def predict(network: MLP, newdata: NewData = None, type: str = "numeric") -> Any:
    """Predict, with one result for each row.

    Parameters
    ----------
    network
        From `create_mlp` or `train`.
    newdata
        A DataFrame, whose columns are matched by name; "valid" for the validation rows; "train"
        or None for the training rows. A row with a missing predictor gets NaN or a missing label.
    type
        "numeric" or "labels".

    Returns
    -------
    ndarray or Categorical
        For "numeric": the responses, the probabilities of 1, or a matrix with each class's
        probability. For "labels": the likeliest classes, of the type that the target had.
    """
    check = Checks("predict")
    require_mlp(check, network)
    wants_labels = check.choice("type", type, {"numeric": False, "labels": True})
    if wants_labels and network.type == "regression":
        raise check.error("a regression network has no labels.")
    if newdata is None or isinstance(newdata, str):
        parts = {"train": network.X_train, "valid": network.X_valid}
        X = check.choice("newdata", newdata or "train", parts)
        if not len(network.X_train):
            raise check.error("a compact network keeps no rows. Give a DataFrame.")
        encoder = Encoder.of_numbers(X.shape[1])  # they are encoded already
    elif is_table(frame := as_pandas(newdata)):
        encoder = network._encoder()
        X = (
            encoder.read("predict", frame, "newdata")
            if len(frame)
            else np.empty((0, len(network.predictors)))
        )
    else:
        raise check.error('newdata must be a DataFrame, "train" or "valid".')
    places, outputs = network._forward(encoder)("predict", X)
    missing = ~complete_rows(X)
    if wants_labels:
        return network._labels(np.where(missing, MISSING, places))
    outputs[missing] = np.nan
    return outputs if network.type == "classification" else outputs[:, -1]


def to_fcnn(network: MLP) -> SimpleNamespace:
    """The network as a `fcnntrain` struct, for `fcnnpredict(Mdl, X)` here or for Octave.

    The scaling is folded into the weights, so X holds raw values: a column for each of
    `network.input_names`, with 0 or 1 for a level. Regression scores are in the target's units.

    Raises
    ------
    OctaveError
        If Octave cannot express the network: it has no hidden layer, or its activation is
        "leaky_relu" or your own.
    """
    require_mlp(Checks("to_fcnn"), network)
    codes = activation_codes(network, TASKS[network.type].output)
    model = export_network("to_fcnn", network.LayerWeights, codes)
    network._scaling.fold_inputs(model.LayerWeights[0])
    network._scaling.fold_responses(model.LayerWeights[-1])
    return model
