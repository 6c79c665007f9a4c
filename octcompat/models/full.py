"""The full models: a trained network together with its data, options and history."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, Protocol, Unpack, cast, overload

import numpy as np

from octcompat._data.classes import LabelArray
from octcompat._octave.calls import octave_arity, parse_options
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Mask
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat._training.trained import OwnRows, Trained
from octcompat.models.base import HoldsData, curves_of, exported, exported_struct
from octcompat.models.fields import FullFields, PartitionedFields
from octcompat.models.fitting.folds import partition_maker
from octcompat.models.fitting.search import search
from octcompat.models.fitting.training import Fit, prepare_fit
from octcompat.models.inputs.arguments import Data
from octcompat.models.inputs.hyperparameters import read_variables
from octcompat.models.inputs.options import (
    FIT_FUNCTION,
    FoldOptions,
    PartitionOptions,
    collect_options,
)
from octcompat.models.networks import (
    LAYER_PROPERTIES,
    Classifier,
    CompactClassificationNeuralNetwork,
    CompactRegressionNeuralNetwork,
    NetworkModel,
    Regressor,
)
from octcompat.models.partitioned import (
    ClassificationPartitionedModel,
    RegressionPartitionedModel,
    cross_validate,
)
from octcompat.models.scoring import predictor
from octcompat.models.scoring.predictor import LossOptions

if TYPE_CHECKING:
    import pandas as pd


class Convergence(Protocol):
    """`ConvergenceInfo`. SGD has no gradient, step or criterion, and only it has an accuracy."""

    Iterations: int
    TrainingLoss: float
    Accuracy: float
    Gradient: float
    Step: float
    Time: float
    ValidationLoss: float
    ValidationChecks: float
    ConvergenceCriterion: str
    History: "pd.DataFrame"


class SearchResults(Protocol):
    """`HyperparameterOptimizationResults`."""

    Trials: "pd.DataFrame"
    XAtMinObjective: "pd.DataFrame"
    MinObjective: float
    NumObjectiveEvaluations: int


def train_full(caller: str, fit: Fit, options: Mapping[str, Any], stream: Stream) -> FullFields:
    """Run a fit, after any search that its options ask for."""
    wanted = options.get("OptimizeHyperparameters", "none")
    if variables := read_variables(caller, wanted, len(fit.data.X)):
        return search(caller, fit, options, variables, stream)
    return fit.run_alone(stream)


class FullModel(NetworkModel, HoldsData):
    """What the two full classes share."""

    __slots__ = ()
    _fields: FullFields
    _fields_class = FullFields

    def __init__(
        self, X: Data | None = None, Y: Data | None = None, *pairs: object,
        rng: RngArgument = None, **options: object,
    ) -> None:  # fmt: skip
        if X is None or Y is None:
            raise OctaveError(f"{self._name}: too few input arguments.")
        given = collect_options(self._name, self._kind, pairs, options)
        for name in FoldOptions.__annotations__:
            if name in given:
                raise OctaveError(
                    f"{self._name}: invalid optional paired argument. Give '{name}' to "
                    f"{FIT_FUNCTION[self._kind]} or to crossval."
                )
        stream = resolve_stream(self._name, rng)
        fit = prepare_fit(self._name, self._kind, X, Y, given)
        self._adopt(train_full(self._name, fit, given, stream))

    @property
    def RowsUsed(self) -> Mask:
        """Which of the given rows were kept; empty if all were."""
        used = self._fields.RowsUsed
        return exported(used) if len(used) else cast(Mask, np.empty(0))

    @property
    def Solver(self) -> str:
        """'LBFGS' or 'Gradient Descent'."""
        return self._fields.ModelParameters.Solver

    @property
    def LearningRate(self) -> float:
        """The step size of SGD."""
        return self._fields.ModelParameters.LearningRate

    @property
    def IterationLimit(self) -> int:
        """The most iterations, or epochs of SGD."""
        return self._fields.ModelParameters.IterationLimit

    @property
    def DisplayInfo(self) -> bool:
        """Whether the fit printed its progress."""
        return self._fields.ModelParameters.DisplayInfo

    @property
    def TrainingHistory(self) -> "pd.DataFrame":
        """A DataFrame with a row per iteration."""
        import pandas as pd

        return pd.DataFrame(self._fields.TrainingHistory, copy=True)

    @property
    def ConvergenceInfo(self) -> Convergence:
        """Where the fit ended and why, with the `TrainingHistory` as its `History`."""
        info = self._fields.ConvergenceInfo | {"History": self.TrainingHistory}
        return cast(Convergence, exported_struct(info))

    @property
    def HyperparameterOptimizationResults(self) -> SearchResults:
        """The trials of `OptimizeHyperparameters` and the best of them; empty without a search."""
        if not self._fields.SearchTrials:
            return cast(SearchResults, np.empty(0))
        import pandas as pd

        trials = pd.DataFrame(self._fields.SearchTrials, copy=True)
        trials.index = pd.RangeIndex(1, len(trials) + 1, name="Iteration")
        best = trials.loc[[trials["Objective"].idxmin()]].dropna(axis=1)
        results = SimpleNamespace(
            Trials=trials,
            XAtMinObjective=best.drop(columns=["Objective", "Runtime"]),
            MinObjective=float(best["Objective"].item()),
            NumObjectiveEvaluations=len(trials),
        )
        return cast(SearchResults, results)

    def _build(self) -> Trained:
        fields = self._fields
        return replace(
            super()._build(),
            own_rows=lambda: OwnRows(fields.X, fields.Y),
            step_name="Iteration" if fields.ModelParameters._is_lbfgs else "Epoch",
            curves=lambda: curves_of([fields.TrainingHistory]),
        )

    def _cross_validate(
        self, pairs: Sequence[object], keywords: Mapping[str, object], rng: RngArgument
    ) -> PartitionedFields:
        caller = f"{self._name}.crossval"
        if len(pairs) + 2 * len(keywords) > 2:
            raise OctaveError(
                f"{caller}: specify only one of the optional Name-Value paired arguments."
            )
        invalid = "invalid parameter name in optional paired arguments."
        names = PartitionOptions.__annotations__
        options = parse_options(caller, pairs, keywords, names, invalid=invalid)
        maker = partition_maker(caller, self._fields, options)
        return cross_validate(self._fields, maker, resolve_stream(caller, rng))

    def _own_loss(
        self, method: str, pairs: Sequence[object], keywords: Mapping[str, object]
    ) -> Any:
        """`loss` for the model's own rows, weighted by `W` unless told."""
        names = ("LossFun", "Weights", *["OutputType"] * (self._kind == "regression"))
        options = parse_options(f"{self._name}.{method}", pairs, keywords, names)
        return predictor.loss(self._trained(), self.X, self.Y, (), {"Weights": self.W} | options)


class ClassificationNeuralNetwork(Classifier, FullModel):
    """A trained classifier, as `fitcnet` returns it. The constructor takes the same arguments."""

    __slots__ = ()
    _displayed = (
        *("ResponseName", "ClassNames", "ScoreTransform", "NumObservations"),
        *(*LAYER_PROPERTIES, "Solver"),
    )

    def compact(self) -> CompactClassificationNeuralNetwork:
        """The same classifier without its training data."""
        return CompactClassificationNeuralNetwork(self)

    def crossval(
        self, *pairs: object, rng: RngArgument = None, **options: Unpack[PartitionOptions]
    ) -> ClassificationPartitionedModel:
        """Train the model again on each fold. See `octcompat.crossval`."""
        return ClassificationPartitionedModel._from_fields(
            self._cross_validate(pairs, options, rng)
        )

    @overload
    def resubPredict(self, *, nargout: Literal[1] = 1) -> LabelArray: ...
    @overload
    def resubPredict(self, *, nargout: Literal[2]) -> tuple[LabelArray, Floats]: ...
    @octave_arity("resubPredict", several_outputs=True)
    def resubPredict(self, *, nargout: int = 1) -> Any:
        """`predict` for the training rows."""
        return predictor.predict(self._trained(), self.X, (), {}, nargout, "resubPredict")

    def resubMargin(self) -> Floats:
        """`margin` for the training rows."""
        return self.margin(self.X, self.Y)

    def resubEdge(self) -> float:
        """`edge` for the training rows, weighted by `W`."""
        return self.edge(self.X, self.Y, Weights=self.W)

    def resubLoss(self, *pairs: object, **options: Unpack[LossOptions]) -> float:
        """`loss` for the training rows, weighted by `W` unless `Weights` is given."""
        return float(self._own_loss("resubLoss", pairs, options))


class RegressionNeuralNetwork(Regressor, FullModel):
    """A trained regression model, as `fitrnet` returns it. The constructor takes the same."""

    __slots__ = ()
    _displayed = (
        *("ResponseName", "NumObservations"),
        *(*LAYER_PROPERTIES, "ResponseTransform", "Solver"),
    )

    def compact(self) -> CompactRegressionNeuralNetwork:
        """The same model without its training data."""
        return CompactRegressionNeuralNetwork(self)

    def crossval(
        self, *pairs: object, rng: RngArgument = None, **options: Unpack[PartitionOptions]
    ) -> RegressionPartitionedModel:
        """Train the model again on each fold. See `octcompat.crossval`."""
        return RegressionPartitionedModel._from_fields(self._cross_validate(pairs, options, rng))

    def resubPredict(self, *, nargout: Literal[1] = 1) -> Floats:
        """`predict` for the training rows."""
        return self.predict(self.X, nargout=nargout)

    def resubLoss(self, *pairs: object, **options: Unpack[LossOptions]) -> float:
        """`loss` for the training rows, weighted by `W` unless `Weights` is given."""
        return cast(float, self._own_loss("loss", pairs, options))


NETWORK_CLASSES: dict[str, type[NetworkModel]] = {
    model.__name__: model
    for model in (
        ClassificationNeuralNetwork,
        RegressionNeuralNetwork,
        CompactClassificationNeuralNetwork,
        CompactRegressionNeuralNetwork,
    )
}
