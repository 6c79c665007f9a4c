"""Cross-validated models: a network for each fold, and predictions for the rows it left out."""

import copy
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np

from octcompat._octave.calls import TOO_MANY_OUTPUTS, check_nargout, first_outputs, parse_options
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, Mask, as_choice, as_real_array, as_vector
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat.core.sums import ordered_sum
from octcompat.models import metrics
from octcompat.models.base import Field, HoldsData, Model, cost_field, transform_field
from octcompat.models.classes import class_of_each, places_of
from octcompat.models.folds import Folds, undone_on_error
from octcompat.models.networks import (
    CompactClassificationNeuralNetwork,
    CompactRegressionNeuralNetwork,
    NetworkModel,
    is_full_model,
)
from octcompat.models.transforms import apply_transform
from octcompat.stats import cvpartition
from octcompat.stats.labels import MISSING, as_labels

_INHERITED = {
    *("X", "Y", "W", "NumObservations", "PredictorNames", "ResponseName", "CategoricalPredictors"),
    *("ClassNames", "Prior", "Cost", "ScoreTransform", "ResponseTransform"),
}


class PartitionedModel(HoldsData):
    """What the two cross-validated classes share."""

    __slots__ = ()
    _fold_class: ClassVar[type[NetworkModel]]

    CrossValidatedModel = Field[str](lambda _: "NeuralNetwork")
    """The kind of model in the folds."""
    KFold = Field[int]()
    """The number of folds."""
    Partition = Field[cvpartition]()
    """The `cvpartition` that made the folds."""
    NumTrainedPerFold = Field[Floats]()
    """Always empty."""

    def __init__(
        self, Mdl: object = None, Partition: object = None, *, rng: RngArgument = None
    ) -> None:
        if Mdl is None or Partition is None:
            raise OctaveError(f"{self._name}: too few input arguments.")
        if not is_full_model(Mdl, self._kind):
            raise OctaveError(f"{self._name}: unsupported model type.")
        if not isinstance(Partition, cvpartition):
            raise OctaveError(f"{self._name}: invalid 'cvpartition' object.")
        stream = resolve_stream(self._name, rng)
        self._adopt(self._cross_validate(Mdl._fields, lambda _: Partition, stream)._fields)

    @classmethod
    def _cross_validate(
        cls,
        fields: Mapping[str, Any],
        make_partition: Callable[[Stream], cvpartition],
        stream: Stream,
        skipped_draws: int = 0,
    ) -> Self:
        folds = Folds(cls.__name__, fields)
        with undone_on_error(stream):  # whether folds can be trained is known only once drawn
            stream.reserve(skipped_draws)
            partition = make_partition(stream)
            streams = [stream.reserve(count) for count in folds.draw_counts(partition)]
        results = folds.train(partition, streams)
        histories = [fold.pop("TrainingHistory") for fold in results]
        trained = [cls._fold_class._from_fields(fold) for fold in results]
        parameters = dict(fields["ModelParameters"], NLearn=len(trained))
        for name in ("Version", "Method", "Type"):  # these stay last
            parameters[name] = parameters.pop(name)
        own = {"Trained": trained, "KFold": len(trained), "Partition": partition}
        own["FoldHistories"] = histories  # for plots; Octave has no such property
        own["ModelParameters"] = parameters | {"Method": "PartitionedModel"}
        return cls._from_fields({name: fields[name] for name in fields if name in _INHERITED} | own)

    def kfoldfun(self, fun: Callable[..., object] | None = None) -> Floats:
        """Call `fun(model, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest)` for each fold.

        It must return a number or a vector; the result has a row per fold.
        """
        caller = f"{self._name}.kfoldfun"
        if fun is None:
            raise OctaveError(f"{caller}: too few input arguments.")
        if not callable(fun):
            raise OctaveError(f"{caller}: FUN must be a function handle.")
        results: list[Floats] = []
        for fold, model in enumerate(self.Trained, 1):
            sets = self.Partition.training(fold), self.Partition.test(fold)
            result = fun(model, *(self._fields[name][rows] for rows in sets for name in "XYW"))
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

    @property
    def Trained(self) -> list[Any]:
        """The compact model of each fold."""
        return [copy.copy(model) for model in self._fields["Trained"]]

    def _held_out(self, caller: str) -> Iterator[tuple[Mask, NetworkModel, Integers, Floats]]:
        """For each fold: its test rows, its model, and that model's classes and outputs."""
        for fold, model in enumerate(self._fields["Trained"], 1):
            rows = self.Partition.test(fold)
            if rows.any():
                places, outputs = model._evaluate(caller, self._fields["X"][rows])
                yield rows, model, places, outputs

    def _summarize(
        self, caller: str, options: Mapping[str, Any], measure: Callable[[Mask], float]
    ) -> Any:
        """One measure over the test rows of the chosen folds, or one for each of them."""
        mode = as_choice(options.get("Mode", "average"), ("average", "individual"))
        if mode is None:
            raise OctaveError(f"{caller}: 'Mode' must be either 'average' or 'individual'.")
        every = np.arange(1, self.KFold + 1)
        folds = as_vector(options.get("Folds", every))
        if folds is None or not len(folds) or not np.isin(folds, every).all():
            raise OctaveError(
                f"{caller}: 'Folds' must be a vector of fold indices between 1 and KFold."
            )
        sets = (self.Partition.test(int(fold)) for fold in folds)
        if mode == "individual":
            return np.array([measure(rows) if rows.any() else np.nan for rows in sets])
        union = functools.reduce(np.logical_or, sets)
        return measure(union) if union.any() else np.nan


def _octave_class(value: object) -> str:
    if isinstance(value, str):
        return "char"
    if as_real_array(value, logical=True) is not None:
        return "double"
    return "cell" if isinstance(value, list | tuple) else type(value).__name__


def _refuse_prior(model: Model, value: object) -> object:
    raise OctaveError(
        f"{model._name}: 'Prior' can only be assigned on a cross-validated "
        "ClassificationDiscriminant or ClassificationNaiveBayes."
    )


class ClassificationPartitionedModel(PartitionedModel):
    """A cross-validated classifier, as `crossval` returns it.

    `ClassificationPartitionedModel(Mdl, Partition)` is `crossval(Mdl, CVPartition=Partition)`.
    """

    __slots__ = ()
    _kind, _fold_class = "classification", CompactClassificationNeuralNetwork
    _displayed = (
        *("CrossValidatedModel", "ResponseName", "ClassNames"),
        *("NumObservations", "KFold", "ScoreTransform"),
    )

    ClassNames = Field[Any]()
    """The classes, in the order of the score columns."""
    Prior = Field[Floats](parse=_refuse_prior)
    """The prior probability of each class."""
    Cost = cost_field()
    """The cost matrix. Assigning it reaches the folds too."""
    ScoreTransform = transform_field("ScoreTransform")
    """The function that `kfoldPredict` applies to the scores. It can be assigned."""

    def __repr__(self) -> str:
        return super().__repr__() + "\n"

    @property
    def Trained(self) -> list[CompactClassificationNeuralNetwork]:
        """The compact model of each fold, with the classes that the fold saw."""
        models = super().Trained
        for model in models:
            seen = self._classes_of(model)
            model.Cost = self._fields["Cost"][np.ix_(seen, seen)]
        return models

    @overload
    def kfoldPredict(self, *, nargout: Literal[1] = 1) -> Any: ...
    @overload
    def kfoldPredict(self, *, nargout: Literal[2]) -> tuple[Any, Floats]: ...
    @overload
    def kfoldPredict(self, *, nargout: Literal[3]) -> tuple[Any, Floats, Floats]: ...
    def kfoldPredict(self, *, nargout: int = 1) -> Any:
        """Each row's label, scores and expected costs, from the fold that left it out."""
        check_nargout("kfoldPredict", nargout, 3, TOO_MANY_OUTPUTS)
        caller = f"{self._name}.kfoldPredict"
        places, scores = self._predictions(caller)
        costs = metrics.expected_costs(scores, self._fields["Cost"])[1] if nargout == 3 else None
        labels = as_labels(self._fields["Y"])
        assert labels is not None
        blank = 0 if labels.kind == "logical" else MISSING  # a boolean cannot be missing
        if labels.kind == "logical":
            labels = dataclasses.replace(labels, levels=np.array([False, True]))
        codes = np.append(places_of(self._fields["ClassNames"], labels.levels), blank)
        scores = apply_transform(caller, self._fields["ScoreTransform"], scores)
        return first_outputs(nargout, labels.rebuild(codes[places]), scores, costs)

    def kfoldLoss(self, *pairs: object, **options: object) -> Any:
        """The mean loss on the rows left out. See `octcompat.kfoldLoss`."""
        caller = f"{self._name}.kfoldLoss"
        given = _fold_options(caller, pairs, options, "LossFun")
        names = ("classiferror", "classifcost", "mincost")
        loss = metrics.parse_loss(caller, given.get("LossFun", "classiferror"), names)
        truth, predicted, scores, cost = self._outcome(caller)

        def measure(rows: Mask) -> float:
            outcome = metrics.Outcome(truth[rows], predicted[rows], scores[rows], cost)
            return metrics.classification_loss(caller, loss, outcome, np.ones(len(outcome.truth)))

        return self._summarize(caller, given, measure)

    def kfoldMargin(self) -> Floats:
        """Each row's margin under the fold that left it out; NaN if none did."""
        truth, _, scores, _ = self._outcome(f"{self._name}.kfoldMargin")
        return metrics.margins(truth, scores) if scores.shape[1] > 1 else scores[:, 0]

    def kfoldEdge(self, *pairs: object, **options: object) -> Any:
        """The mean margin on the rows left out. Takes `Mode` and `Folds`."""
        caller = f"{self._name}.kfoldEdge"
        given = _fold_options(caller, pairs, options)
        margins = self.kfoldMargin()
        return self._summarize(
            caller, given, lambda rows: float(ordered_sum(margins[rows]) / rows.sum())
        )

    def _classes_of(self, model: NetworkModel) -> Integers:
        return places_of(model._fields["ClassNames"], self._fields["ClassNames"])

    def _predictions(self, caller: str) -> tuple[Integers, Floats]:
        """Classes and untransformed scores: -1 and NaN for a row that no fold left out."""
        places = np.full(self.NumObservations, -1)
        scores = np.full((len(places), len(self._fields["Cost"])), np.nan)
        for rows, model, fold_places, fold_scores in self._held_out(caller):
            seen = self._classes_of(model)
            widened = np.zeros((len(fold_scores), scores.shape[1]))
            widened[np.isnan(fold_scores[:, 0])] = np.nan
            widened[:, seen] = fold_scores
            places[rows], scores[rows] = seen[fold_places], widened
        return places, scores

    def _outcome(self, caller: str) -> metrics.Outcome:
        places, scores = self._predictions(caller)
        truth = class_of_each(caller, self._fields["Y"], self._fields["ClassNames"])
        scores = apply_transform(caller, self._fields["ScoreTransform"], scores)
        return metrics.Outcome(truth, places, scores, self._fields["Cost"])


class RegressionPartitionedModel(PartitionedModel):
    """A cross-validated regression model, as `crossval` returns it.

    `RegressionPartitionedModel(Mdl, Partition)` is `crossval(Mdl, CVPartition=Partition)`.
    """

    __slots__ = ()
    _kind, _fold_class = "regression", CompactRegressionNeuralNetwork
    _displayed = (
        *("CrossValidatedModel", "ResponseName"),
        *("NumObservations", "KFold", "ResponseTransform"),
    )

    ResponseTransform = transform_field("ResponseTransform")
    """The function that `kfoldPredict` applies to the predictions. It can be assigned."""
    IsStandardDeviationFit = Field[Floats]()
    """Always empty."""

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
        fitted = np.full(self.NumObservations, np.nan)
        for rows, _, _, responses in self._held_out(caller):
            fitted[rows] = responses
        return apply_transform(caller, self._fields["ResponseTransform"], fitted)

    def kfoldLoss(self, *pairs: object, **options: object) -> Any:
        """The weighted mean squared error on the rows left out. See `octcompat.kfoldLoss`."""
        caller = f"{self._name}.kfoldLoss"
        given = _fold_options(caller, pairs, options, "LossFun")
        if as_choice(given.get("LossFun"), ["epsiloninsensitive"]):
            raise OctaveError(
                f"{caller}: the 'epsiloninsensitive' loss applies to a RegressionSVM model only."
            )
        loss = metrics.parse_loss(caller, given.get("LossFun", "mse"), ("mse",))
        truth, fitted = self._fields["Y"], self.kfoldPredict()
        weights = self._fields["W"].astype(np.float64)

        def measure(rows: Mask) -> float:
            return metrics.regression_loss(caller, loss, truth[rows], fitted[rows], weights[rows])

        return self._summarize(caller, given, measure)


def _fold_options(
    caller: str, pairs: Sequence[object], keywords: Mapping[str, object], *names: str
) -> dict[str, Any]:
    return parse_options(caller, pairs, keywords, (*names, "Mode", "Folds"))
