"""Cross-validated models: a network for each fold, and predictions for the rows it left out."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Unpack, cast, overload

import numpy as np

from octcompat._data.classes import LabelArray, places_of, read_labels
from octcompat._octave.calls import (
    TOO_MANY_OUTPUTS,
    check_nargout,
    first_outputs,
    octave_arity,
    parse_options,
)
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, as_real_array, as_vector
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat._training.trained import OwnRows, Trained
from octcompat.core.sums import ordered_sum
from octcompat.models.base import HasClasses, HasResponses, HoldsData, curves_of
from octcompat.models.fields import FullFields, NetworkFields, PartitionedFields
from octcompat.models.fitting.folds import Folds, PartitionMaker
from octcompat.models.inputs.transforms import apply_transform
from octcompat.models.networks import (
    CompactClassificationNeuralNetwork,
    CompactRegressionNeuralNetwork,
    NetworkModel,
    is_full_model,
)
from octcompat.models.scoring import held_out, metrics
from octcompat.models.scoring.held_out import FoldChoice, FoldLossOptions
from octcompat.stats import cvpartition
from octcompat.stats.labels import MISSING


def cross_validate(fields: FullFields, make: PartitionMaker, stream: Stream) -> PartitionedFields:
    name = "Classification" if fields.is_classifier else "Regression"
    levels = [own.tolist() for own in fields.PredictorLevels]
    return Folds(f"{name}PartitionedModel", fields, levels).cross_validate(make, stream)


class PartitionedModel(HoldsData):
    """What the two cross-validated classes share."""

    __slots__ = ()
    _fields: PartitionedFields
    _fields_class = PartitionedFields
    _fold_class: ClassVar[type[NetworkModel]]

    def __init__(
        self, Mdl: NetworkModel | None = None, Partition: cvpartition | None = None, *,
        rng: RngArgument = None,
    ) -> None:  # fmt: skip
        if Mdl is None or Partition is None:
            raise OctaveError(f"{self._name}: too few input arguments.")
        if not is_full_model(Mdl, self._kind):
            raise OctaveError(f"{self._name}: unsupported model type.")
        if not isinstance(Partition, cvpartition):
            raise OctaveError(f"{self._name}: invalid 'cvpartition' object.")
        stream = resolve_stream(self._name, rng)
        self._adopt(cross_validate(cast(FullFields, Mdl._fields), lambda _: Partition, stream))

    @property
    def CrossValidatedModel(self) -> str:
        """The kind of model in the folds."""
        return "NeuralNetwork"

    @property
    def KFold(self) -> int:
        """The number of folds."""
        return len(self._fields.Trained)

    @property
    def Partition(self) -> cvpartition:
        """The `cvpartition` that made the folds."""
        return self._fields.Partition

    @property
    def NumTrainedPerFold(self) -> Floats:
        """Always empty."""
        return np.empty(0)

    def kfoldfun(self, fun: Callable[..., object] | None = None) -> Floats:
        """Call `fun(model, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest)` for each fold.

        It must return a number or a vector; the result has a row per fold.
        """
        caller = f"{self._name}.kfoldfun"
        if fun is None:
            raise OctaveError(f"{caller}: too few input arguments.")
        if not callable(fun):
            raise OctaveError(f"{caller}: FUN must be a function handle.")
        fields = self._fields
        results: list[Floats] = []
        for fold, model in enumerate(self._fold_models(LevelReading="numbers"), 1):
            sets = self.Partition.training(fold), self.Partition.test(fold)
            result = fun(
                model, *(data[rows] for rows in sets for data in (fields.X, fields.Y, fields.W))
            )
            values = as_vector(result, logical=True)
            if values is None or not len(values):
                raise OctaveError(
                    f"{caller}: FUN must return a numeric vector; fold {fold} returned a "
                    f"{_octave_class(result)}."
                )
            if results and len(values) != len(results[0]):
                raise OctaveError(
                    f"{caller}: FUN must return the same number of values for every fold; fold "
                    f"{fold} returned {len(values)} where the first returned {len(results[0])}."
                )
            results.append(values.copy())
        return np.array(results)

    def _fold_models(self, **changes: Any) -> list[Any]:
        folds = (replace(self._shown(fold), **changes) for fold in self._fields.Trained)
        return [self._fold_class._from_fields(fold) for fold in folds]

    def _shown(self, fold: NetworkFields) -> NetworkFields:
        return fold

    def _plain(self) -> dict[str, Any]:
        return super()._plain() | {"Trained": self._fold_models()}

    def _trained(self) -> Trained:
        fields = self._fields
        return Trained(
            name=self._name,
            encoder=replace(fields.Trained[0].encoder(), own_rows=fields.X),
            forward=functools.partial(held_out.vote, fields=fields),
            classes=fields.ClassNames if fields.is_classifier else None,
            response_names=fields.response_names,
            own_rows=lambda: OwnRows(fields.X, fields.Y),
            held_out=cast(Any, self).kfoldPredict,
            step_name="Iteration" if fields.ModelParameters._is_lbfgs else "Epoch",
            curves=(lambda: curves_of(fields.FoldHistories)) if fields.FoldHistories else None,
        )

    @overload
    def kfoldLoss(
        self, *pairs: object, Mode: Literal["average"] = "average",
        **options: Unpack[FoldLossOptions],
    ) -> float: ...  # fmt: skip
    @overload
    def kfoldLoss(
        self, *pairs: object, Mode: Literal["individual"], **options: Unpack[FoldLossOptions]
    ) -> Floats: ...
    def kfoldLoss(self, *pairs: object, **options: object) -> Any:
        """The mean loss on the rows left out. See `octcompat.kfoldLoss`."""
        caller = f"{self._name}.kfoldLoss"
        given = _fold_options(caller, pairs, options, "LossFun")
        return held_out.loss(caller, self._fields, given)


def _octave_class(value: object) -> str:
    if isinstance(value, str):
        return "char"
    if as_real_array(value, logical=True) is not None:
        return "double"
    return "cell" if isinstance(value, list | tuple) else type(value).__name__


class ClassificationPartitionedModel(PartitionedModel, HasClasses):
    """A cross-validated classifier, as `crossval` returns it.

    `ClassificationPartitionedModel(Mdl, Partition)` is `crossval(Mdl, CVPartition=Partition)`.
    """

    __slots__ = ()
    _fold_class = CompactClassificationNeuralNetwork
    _displayed = (
        *("CrossValidatedModel", "ResponseName", "ClassNames"),
        *("NumObservations", "KFold", "ScoreTransform"),
    )

    @HasClasses.Prior.setter  # type: ignore[attr-defined, untyped-decorator]
    def Prior(self, value: object) -> None:
        raise OctaveError(
            f"{self._name}: 'Prior' can only be assigned on a cross-validated "
            "ClassificationDiscriminant or ClassificationNaiveBayes."
        )

    def __repr__(self) -> str:
        return super().__repr__() + "\n"

    @property
    def Trained(self) -> list[CompactClassificationNeuralNetwork]:
        """The compact model of each fold, with the classes that the fold saw."""
        return self._fold_models()

    @overload
    def kfoldPredict(self, *, nargout: Literal[1] = 1) -> LabelArray: ...
    @overload
    def kfoldPredict(self, *, nargout: Literal[2]) -> tuple[LabelArray, Floats]: ...
    @overload
    def kfoldPredict(self, *, nargout: Literal[3]) -> tuple[LabelArray, Floats, Floats]: ...
    @octave_arity("kfoldPredict", several_outputs=True)
    def kfoldPredict(self, *, nargout: int = 1) -> Any:
        """Each row's label, scores and expected costs, from the fold that left it out."""
        check_nargout("kfoldPredict", nargout, 3, TOO_MANY_OUTPUTS)
        caller, fields = f"{self._name}.kfoldPredict", self._fields
        places, scores = held_out.class_scores(caller, fields)
        costs = metrics.expected_costs(scores, fields.Cost)[1] if nargout == 3 else None
        scores = apply_transform(caller, "ScoreTransform", fields.ScoreTransform, scores)
        return first_outputs(nargout, self._labels(caller, places), scores, costs)

    def kfoldMargin(self) -> Floats:
        """Each row's margin under the fold that left it out; NaN if none did."""
        truth, _, scores, _ = held_out.outcome(f"{self._name}.kfoldMargin", self._fields)
        return metrics.margins(truth, scores) if scores.shape[1] > 1 else scores[:, 0]

    @overload
    def kfoldEdge(
        self, *pairs: object, Mode: Literal["average"] = "average", **options: Unpack[FoldChoice]
    ) -> float: ...
    @overload
    def kfoldEdge(
        self, *pairs: object, Mode: Literal["individual"], **options: Unpack[FoldChoice]
    ) -> Floats: ...
    def kfoldEdge(self, *pairs: object, **options: object) -> Any:
        """The mean margin on the rows left out. Takes `Mode` and `Folds`."""
        caller = f"{self._name}.kfoldEdge"
        given, margins = _fold_options(caller, pairs, options), self.kfoldMargin()
        return held_out.summarize(
            caller, self._fields, given, lambda rows: float(ordered_sum(margins[rows]) / rows.sum())
        )

    def _shown(self, fold: NetworkFields) -> NetworkFields:
        seen = held_out.classes_of(self._fields, fold)
        return replace(fold, Cost=self._fields.Cost[np.ix_(seen, seen)])

    def _labels(self, caller: str, places: Integers) -> Any:
        """The labels of some classes, and a missing one for -1."""
        labels = read_labels(caller, self._fields.Y)
        codes = np.append(places_of(self._fields.ClassNames, labels.levels), MISSING)[places]
        if labels.kind == "logical" and codes.min() < 0:
            import pandas as pd

            return pd.arrays.BooleanArray(labels.levels[codes], mask=codes < 0)
        return labels.rebuild(codes)


class RegressionPartitionedModel(PartitionedModel, HasResponses):
    """A cross-validated regression model, as `crossval` returns it.

    `RegressionPartitionedModel(Mdl, Partition)` is `crossval(Mdl, CVPartition=Partition)`.
    """

    __slots__ = ()
    _fold_class = CompactRegressionNeuralNetwork
    _displayed = (
        *("CrossValidatedModel", "ResponseName"),
        *("NumObservations", "KFold", "ResponseTransform"),
    )

    @property
    def Trained(self) -> list[CompactRegressionNeuralNetwork]:
        """The compact model of each fold."""
        return self._fold_models()

    @property
    def IsStandardDeviationFit(self) -> Floats:
        """Always empty."""
        return np.empty(0)

    def kfoldPredict(self, *pairs: object, nargout: int = 1, **options: object) -> Floats:
        """Each row's response, from the fold that left it out; NaN if none did."""
        caller = f"{self._name}.kfoldPredict"
        if nargout != 1:
            raise OctaveError(
                f"{caller}: a standard deviation and a prediction interval are only available for "
                "a cross-validated RegressionGP."
            )
        if pairs or options:
            raise OctaveError(
                f"{caller}: optional arguments are only accepted for a cross-validated "
                "RegressionGP."
            )
        return held_out.responses(caller, self._fields)


def _fold_options(
    caller: str, pairs: Sequence[object], keywords: Mapping[str, object], *names: str
) -> dict[str, Any]:
    return parse_options(caller, pairs, keywords, (*names, "Mode", "Folds"))
