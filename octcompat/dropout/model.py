"""The network that `train` returns, and its predictions."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from octcompat._data.classes import LabelArray
from octcompat._data.encoding import Encoder
from octcompat._engine.codes import Activation
from octcompat._engine.network import Network
from octcompat._octave.checks import Checks
from octcompat._octave.values import Floats, Integers
from octcompat._training.structs import export_network
from octcompat._training.trained import Predictor, Trained, curves_by_name
from octcompat.dropout.options import layer_activations
from octcompat.stats.labels import Labels


@dataclass(frozen=True, eq=False, repr=False)
class DropoutNetwork:
    """A trained network and its history. It pickles.

    Attributes
    ----------
    LayerWeights : list of arrays
        One [W b] matrix per layer, with a row per neuron.
    activation : str
        The hidden layers' activation.
    classes : ndarray or None
        The label of each output, if Y was a vector of labels.
    loss_triples : ndarray
        For each round, its batch's output loss, DEV loss and L2 loss.
    checked_rounds : ndarray
        How many rounds were done at each check: 1, every 200th, and the last.
    train_loss, valid_loss, train_accuracy, valid_accuracy : ndarray
        At each check, without dropout, on at most 2,000 random rows. Empty where they do not apply.
    """

    # Pickles name the public path, and every field is a built-in or a NumPy value.
    __module__ = "octcompat.dropout"

    LayerWeights: list[Floats]
    activation: str
    column_names: list[str] | None
    classes: Any
    class_kind: Any
    classes_ordered: bool
    loss_triples: Floats
    checked_rounds: Integers
    train_loss: Floats
    valid_loss: Floats
    train_accuracy: Floats
    valid_accuracy: Floats
    typical: Floats | None = None  # each class's share, or each response's median

    @overload
    def predict(self, X: ArrayLike, type: Literal["numeric"] = "numeric") -> Floats: ...
    @overload
    def predict(self, X: ArrayLike, type: Literal["labels"]) -> LabelArray: ...
    def predict(self, X: ArrayLike, type: str = "numeric") -> Any:
        """The same as `predict(self, X, type)`."""
        return predict(self, X, type)

    def to_fcnn(self) -> SimpleNamespace:
        """The same as `to_fcnn(self)`."""
        return to_fcnn(self)

    def __repr__(self) -> str:
        widths = [self.LayerWeights[0].shape[1] - 1, *map(len, self.LayerWeights)]
        shape = "-".join(map(str, widths))
        return f"<DropoutNetwork: {shape}, {self.activation}, {len(self.loss_triples)} rounds>"

    def _labels(self) -> Any:
        """The label of each output."""
        places = np.arange(len(self.LayerWeights[-1]))
        if self.classes is None:
            return places + 1
        return Labels(self.class_kind, places, self.classes, self.classes_ordered).rebuild()

    def _trained(self) -> Trained:
        network = Network.from_matrices(self.LayerWeights, _codes(Checks("predict"), self))
        encoder = Encoder.of_numbers(network.widths[0], self.column_names)
        has_accuracy = len(self.train_accuracy) > 0 and network.widths[-1] > 1
        is_classifier = self.classes is not None or has_accuracy
        prior, medians = (self.typical, None) if is_classifier else (None, self.typical)
        return Trained(
            name="DropoutNetwork",
            encoder=encoder,
            forward=Predictor(encoder, network, prior, medians),
            classes=self._labels() if is_classifier else None,
            prior=prior,
            step_name="Round",
            curves=lambda: curves_by_name(self, self.checked_rounds),
        )


def _codes(check: Checks, model: object) -> list[Activation]:
    if not isinstance(model, DropoutNetwork):
        raise check.error(f"model must come from dropout.train, but is a {type(model).__name__}.")
    return layer_activations(check, model.activation, len(model.LayerWeights))


def read_inputs(check: Checks, name: str, X: object, encoder: Encoder) -> Floats:
    """Finite rows. A DataFrame's columns are matched by name, if they had names."""
    return check.matrix(name, encoder.read(check.caller, X, name))


def predict(model: DropoutNetwork, X: ArrayLike, type: str = "numeric") -> Any:
    """Predict without dropout.

    With `type="numeric"` the result is the raw outputs, a row per observation. With "labels" it is
    the class of each row's first largest output, or its 1-based position if Y was a matrix.
    """
    check = Checks("predict")
    codes = _codes(check, model)
    wants_labels = check.choice("type", type, {"numeric": False, "labels": True})
    if wants_labels and model.classes is None and len(model.LayerWeights[-1]) == 1:
        raise check.error("a network with one output has no labels.")
    network = Network.from_matrices(model.LayerWeights, codes)
    encoder = Encoder.of_numbers(network.widths[0], model.column_names)
    places, scores = Predictor(encoder, network)("predict", read_inputs(check, "X", X, encoder))
    return model._labels().take(places) if wants_labels else scores


def to_fcnn(model: DropoutNetwork) -> SimpleNamespace:
    """The network as a `fcnntrain` struct, for `fcnnpredict(Mdl, X)` here or for Octave.

    Raises
    ------
    OctaveError
        If Octave cannot express the network: it has no hidden layer, or its activation is
        "rehu", "ksparse" or "norm".
    """
    codes = _codes(Checks("to_fcnn"), model)
    return export_network("to_fcnn", model.LayerWeights, codes)
