"""What a model is made of: plain values under Octave's property names, never changed in place.

Pickles and model files store them under these names.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octcompat._data.encoding import DummyCoding, Encoder, LevelReading
from octcompat._data.scaling import Scaling
from octcompat._data.tables import without_unused_levels
from octcompat._engine.network import Network
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, Mask, Texts
from octcompat._training.trained import Predictor
from octcompat.models.inputs.options import Parameters, activation_codes, nothing
from octcompat.models.inputs.transforms import Transform
from octcompat.stats import cvpartition

Columns: TypeAlias = dict[str, NDArray[Any]]


@dataclass(frozen=True, kw_only=True)
class Fields:
    """Those of every model. A regression has no `ClassNames`."""

    PredictorNames: Texts = nothing()
    ResponseName: str | Texts = nothing()  # several for several responses
    CategoricalPredictors: Integers = nothing()  # 1-based
    ClassNames: Any = nothing()
    Prior: Floats = nothing()
    Cost: Floats = nothing()
    ScoreTransform: Transform = "none"
    ResponseTransform: Transform = "none"

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """From those of the values that are fields of this class."""
        names = (own.name for own in dataclasses.fields(cls))
        return cls(**{name: values[name] for name in names if name in values})

    @property
    def is_classifier(self) -> bool:
        return len(self.ClassNames) > 0

    @property
    def response_names(self) -> list[str]:
        return list(np.ravel(self.ResponseName).tolist())

    @property
    def categorical(self) -> list[int]:
        """The categorical predictors, counted from 0."""
        return list((self.CategoricalPredictors - 1).tolist())


@dataclass(frozen=True, kw_only=True)
class NetworkFields(Fields):
    """Those of a compact model."""

    PredictorLevels: list[Texts] = field(default_factory=list)  # of a table's columns
    LevelReading: LevelReading = "named"
    CategoricalLevels: list[Floats] = field(default_factory=list)  # the values trained on
    ExpandedPredictorNames: Texts = nothing()
    Mu: Floats = nothing()
    Sigma: Floats = nothing()
    LayerSizes: Integers = nothing()
    Activations: str | Texts = nothing()
    OutputLayerActivation: str = nothing()
    LayerWeights: list[Floats] = nothing()
    LayerBiases: list[Floats] = nothing()  # columns
    MissingResponse: float | Floats = np.nan
    LabelsByCost: bool = False  # as MATLAB picks them; Octave takes the highest score

    def require_layers(self, caller: str) -> None:
        if not len(self.LayerWeights):
            raise OctaveError(f"{caller}: the model is empty. Make one with compact(Mdl).")

    def coding(self) -> DummyCoding:
        levels = zip(self.categorical, self.CategoricalLevels, strict=True)
        return DummyCoding(len(self.PredictorNames), dict(levels))

    def encoder(self) -> Encoder:
        return Encoder(
            self.PredictorNames.tolist(),
            self.coding(),
            [levels.tolist() for levels in self.PredictorLevels],
            Scaling(self.Mu, self.Sigma),
            reading=self.LevelReading,
            own_rows=self.X if isinstance(self, DataFields) else None,
        )

    def network(self) -> Network:
        codes = activation_codes(self.LayerSizes, self.Activations, self.OutputLayerActivation)
        return Network.from_layers(self.LayerWeights, self.LayerBiases, codes)

    def predictor(self) -> Predictor:
        """The way to the outputs, before any transform."""
        prior = self.Prior if self.is_classifier else None
        return Predictor(self.encoder(), self.network(), prior, self.MissingResponse)


@dataclass(frozen=True, kw_only=True)
class DataFields(Fields):
    """Those of a model that keeps its training rows."""

    X: Floats
    Y: Any
    W: Floats
    ModelParameters: Parameters


@dataclass(frozen=True, kw_only=True)
class FullFields(NetworkFields, DataFields):
    RowsUsed: Mask = nothing()
    TrainingHistory: Columns
    ConvergenceInfo: dict[str, Any]  # its keys depend on the solver
    SearchTrials: Columns = field(default_factory=dict)

    def compacted(self) -> NetworkFields:
        """Without the training rows, or the name of any level that none of them had."""
        levels = without_unused_levels([own.tolist() for own in self.PredictorLevels], self.X)
        private = [np.array(own, str) for own in levels]
        return NetworkFields.of(vars(self) | {"PredictorLevels": private})


@dataclass(frozen=True, kw_only=True)
class PartitionedFields(DataFields):
    Trained: list[NetworkFields]
    Partition: cvpartition
    FoldHistories: list[Columns] = field(default_factory=list)  # for figures
