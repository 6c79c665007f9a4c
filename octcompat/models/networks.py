"""The models with one trained network: their shared methods, and the two compact classes."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, TypeGuard, Unpack, cast, overload

import numpy as np

from octcompat._data.classes import LabelArray
from octcompat._octave.calls import octave_arity
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, Texts
from octcompat._training.trained import Forward, Trained
from octcompat.models.base import HasClasses, HasResponses, HoldsData, Model, exported
from octcompat.models.fields import FullFields, NetworkFields
from octcompat.models.files.octave_writer import write_model
from octcompat.models.inputs.arguments import Data
from octcompat.models.inputs.options import LAYER_SETTINGS, Kind
from octcompat.models.inputs.transforms import TRANSFORM_OPTION, Transform, apply_transform
from octcompat.models.scoring import dependence, metrics, predictor
from octcompat.models.scoring.predictor import EdgeOptions, LossOptions, PredictOptions

LAYER_PROPERTIES = ("NumPredictors", *LAYER_SETTINGS)


class NetworkModel(Model):
    """A model with one trained network."""

    __slots__ = ("_built",)
    _fields: NetworkFields
    _fields_class: ClassVar[type[NetworkFields]] = NetworkFields
    _built: Trained | None
    _called: ClassVar[Mapping[str, str]] = {}  # what errors about an argument call the model

    @property
    def NumPredictors(self) -> int:
        """The number of predictors, before dummy coding."""
        return len(self._fields.PredictorNames) or cast(int, np.empty(0))

    @property
    def ExpandedPredictorNames(self) -> Texts:
        """The name of each input of the network, after dummy coding."""
        return exported(self._fields.ExpandedPredictorNames)

    @property
    def PredictorLevels(self) -> list[Texts]:
        """For a model fitted on a table, the levels of each column of text or categories."""
        return exported(self._fields.PredictorLevels)

    @property
    def Mu(self) -> Floats:
        """The mean subtracted from each input; empty without `Standardize`."""
        return exported(self._fields.Mu)

    @property
    def Sigma(self) -> Floats:
        """The deviation that divides each input; empty without `Standardize`."""
        return exported(self._fields.Sigma)

    @property
    def LayerSizes(self) -> Integers:
        """The neurons in each hidden layer."""
        return exported(self._fields.LayerSizes)

    @property
    def Activations(self) -> str | Texts:
        """The activation of the hidden layers, or of each."""
        return exported(self._fields.Activations)

    @property
    def OutputLayerActivation(self) -> str:
        """The activation of the output layer."""
        return self._fields.OutputLayerActivation

    @property
    def LayerWeights(self) -> list[Floats]:
        """A matrix for each layer, with a row per neuron."""
        return exported(self._fields.LayerWeights)

    @property
    def LayerBiases(self) -> list[Floats]:
        """A column for each layer."""
        return exported(self._fields.LayerBiases)

    partialDependence = dependence.partialDependence

    def savemodel(self, fname: str | os.PathLike[str] | None = None) -> None:
        """Write the model for `loadmodel`, here or in Octave. See `octcompat.savemodel`."""
        write_model(self._name, self._fields, fname)

    def _adopt(self, fields: Any) -> None:
        self._fields, self._built = fields, None

    def _trained(self) -> Trained:
        if self._built is None:
            self._built = self._build()
        return self._built

    def _build(self) -> Trained:
        fields, option = self._fields, TRANSFORM_OPTION[self._kind]
        fields.require_layers(self._name)
        bare, transform = fields.predictor(), getattr(fields, option)
        forward = _by_cost(bare, fields.Cost) if fields.LabelsByCost else bare
        return Trained(
            name=self._name,
            encoder=bare.encoder,
            forward=forward if transform == "none" else _transformed(forward, option, transform),
            classes=fields.ClassNames if fields.is_classifier else None,
            prior=fields.Prior,
            cost=fields.Cost,
            response_names=fields.response_names,
            scores_rows_apart=isinstance(transform, str),
            called=self._called,
        )

    def _copy_of(self, Mdl: object) -> None:
        """The constructor of a compact class."""
        if Mdl is None:
            self._adopt(NetworkFields())
        elif is_full_model(Mdl, self._kind):
            self._adopt(cast(FullFields, Mdl._fields).compacted())
        else:
            raise OctaveError(f"{self._name}: invalid {self._kind} object.")


def is_full_model(value: object, kind: Kind) -> TypeGuard[NetworkModel]:
    return isinstance(value, NetworkModel) and isinstance(value, HoldsData) and value._kind == kind


def _by_cost(forward: Forward, cost: Floats) -> Forward:
    def evaluate(caller: str, X: Floats) -> tuple[Integers, Floats]:
        places, scores = forward(caller, X)
        return metrics.cheapest_classes(places, scores, cost), scores

    return evaluate


def _transformed(forward: Forward, option: str, transform: Transform) -> Forward:
    def evaluate(caller: str, X: Floats) -> tuple[Integers, Floats]:
        places, outputs = forward(caller, X)
        values = (
            outputs[:, 0] if option == "ResponseTransform" and outputs.shape[1] == 1 else outputs
        )
        return places, apply_transform(caller, option, transform, values).reshape(outputs.shape)

    return evaluate


class Classifier(NetworkModel, HasClasses):
    """The methods of the full and the compact classifier."""

    __slots__ = ()

    @overload
    def predict(
        self, XC: Data, *pairs: object, nargout: Literal[1] = 1, **options: Unpack[PredictOptions]
    ) -> LabelArray: ...
    @overload
    def predict(
        self, XC: Data, *pairs: object, nargout: Literal[2], **options: Unpack[PredictOptions]
    ) -> tuple[LabelArray, Floats]: ...
    @octave_arity("predict", several_outputs=True)
    def predict(
        self, XC: object = None, *pairs: object, nargout: int = 1, **options: object
    ) -> Any:
        """The class of each row and, with `nargout=2`, the scores. See `octcompat.predict`."""
        return predictor.predict(self._trained(), XC, pairs, options, nargout)

    def margin(
        self, X: Data | None = None, Y: Data | None = None, *pairs: object,
        **options: Unpack[PredictOptions],
    ) -> Floats:  # fmt: skip
        """Each row's score for its true class, less its best other score."""
        return predictor.margin(self._trained(), X, Y, pairs, options)

    def edge(
        self, X: Data | None = None, Y: Data | None = None, *pairs: object,
        **options: Unpack[EdgeOptions],
    ) -> float:  # fmt: skip
        """The mean margin, with each class weighted by its prior. Takes `Weights`."""
        return predictor.edge(self._trained(), X, Y, pairs, options)

    def loss(
        self, X: Data | None = None, Y: Data | None = None, *pairs: object,
        **options: Unpack[LossOptions],
    ) -> float:  # fmt: skip
        """The weighted mean loss. Takes `LossFun` and `Weights`. See `octcompat.loss`."""
        return float(predictor.loss(self._trained(), X, Y, pairs, options))


class Regressor(NetworkModel, HasResponses):
    """The methods of the full and the compact regression model."""

    __slots__ = ()

    def predict(
        self, XC: Data | None = None, *pairs: object, nargout: Literal[1] = 1,
        **options: Unpack[PredictOptions],
    ) -> Floats:  # fmt: skip
        """The response for each row, or a column for each of several. See `octcompat.predict`."""
        return cast(Floats, predictor.predict(self._trained(), XC, pairs, options, nargout))

    @overload
    def loss(
        self, X: Data, Y: Data | None = None, *pairs: object,
        OutputType: Literal["average"] = "average", **options: Unpack[LossOptions],
    ) -> float: ...  # fmt: skip
    @overload
    def loss(
        self, X: Data, Y: Data | None = None, *pairs: object, OutputType: Literal["per-response"],
        **options: Unpack[LossOptions],
    ) -> Floats: ...  # fmt: skip
    def loss(self, X: object = None, Y: object = None, *pairs: object, **options: object) -> Any:
        """The weighted mean squared error. Takes `LossFun` and `Weights`. See `octcompat.loss`."""
        return predictor.loss(self._trained(), X, Y, pairs, options)


class CompactClassificationNeuralNetwork(Classifier):
    """A classifier without its training data, as `compact` returns it."""

    __slots__ = ()
    _displayed = ("ResponseName", "ClassNames", "ScoreTransform", *LAYER_PROPERTIES)
    _called: ClassVar = dict.fromkeys(("X", "XC"), "neural network model")

    def __init__(self, Mdl: Classifier | None = None) -> None:
        self._copy_of(Mdl)


class CompactRegressionNeuralNetwork(Regressor):
    """A regression model without its training data, as `compact` returns it."""

    __slots__ = ()
    _displayed = ("ResponseName", *LAYER_PROPERTIES, "ResponseTransform")
    _called: ClassVar = {"XC": "neural network model"}

    def __init__(self, Mdl: Regressor | None = None) -> None:
        self._copy_of(Mdl)
