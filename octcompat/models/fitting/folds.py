"""Choosing a partition, and training a model's folds side by side.

Each fold's number of draws is known in advance, so each gets its own stretch of the random stream
and the result is that of training them one after another.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from octcompat._data.classes import class_of_each
from octcompat._data.encoding import complete_rows
from octcompat._data.tables import without_unused_levels
from octcompat._engine.threads import available_cores
from octcompat._octave.errors import OctaveError, warn
from octcompat._octave.values import Integers, Mask, as_choice, as_count, as_number
from octcompat._random import Stream
from octcompat._random.stream import LOCK
from octcompat._training.progress import Progress
from octcompat.models.fields import Columns, DataFields, NetworkFields, PartitionedFields
from octcompat.models.fitting.training import Fit, count_draws
from octcompat.models.inputs.class_names import parse_prior, without_unused
from octcompat.models.inputs.dataset import Dataset
from octcompat.models.inputs.options import Parameters, PartitionOptions
from octcompat.models.inputs.weighting import is_uneven
from octcompat.stats import cvpartition

# Rows times weights, below which threads only wait for one another: in an iteration of L-BFGS,
# which returns to Python after each, and in a whole fit by SGD.
_LEAST_LBFGS_WORK, _LEAST_SGD_WORK = 20_000, 750_000

PartitionMaker: TypeAlias = Callable[[Stream], cvpartition]


def asks_for_folds(caller: str, options: Mapping[str, object]) -> bool:
    chosen = [name for name in PartitionOptions.__annotations__ if name in options]
    if "Leaveout" in chosen and not _is_on(caller, "Leaveout", options["Leaveout"]):
        chosen.remove("Leaveout")
    if len(chosen) > 1:
        raise OctaveError(f"{caller}: give only one of '{chosen[0]}' and '{chosen[1]}'.")
    if "CrossVal" not in options:
        return bool(chosen)
    wanted = _is_on(caller, "CrossVal", options["CrossVal"])
    if chosen and not wanted:
        raise OctaveError(f"{caller}: '{chosen[0]}' cannot be given with 'CrossVal' set to 'off'.")
    return wanted


def partition_maker(caller: str, fields: DataFields, options: Mapping[str, Any]) -> PartitionMaker:
    """Check the one option that chooses a partition. Classifiers get stratified ones."""
    rows = len(fields.X)
    basis = fields.Y if fields.is_classifier else rows
    if "CVPartition" in options:
        given = options["CVPartition"]
        if not isinstance(given, cvpartition):
            raise OctaveError(f"{caller}: 'CVPartition' must be a 'cvpartition' object.")
        return lambda stream: given
    if "Holdout" in options:
        share = as_number(options["Holdout"], lambda share: 0 < share < 1)
        if share is None:
            raise OctaveError(f"{caller}: 'Holdout' must be a numeric value between 0 and 1.")
        return lambda stream: cvpartition(basis, "HoldOut", share, rng=stream)
    if _is_on(caller, "Leaveout", options.get("Leaveout", "off")):
        return lambda stream: cvpartition(rows, "LeaveOut", rng=stream)
    count = as_count(options.get("KFold", min(rows, 10)), 2)
    if count is None:
        raise OctaveError(f"{caller}: 'KFold' must be an integer value greater than 1.")
    return lambda stream: cvpartition(basis, "KFold", count, rng=stream)


def _is_on(caller: str, name: str, value: object) -> bool:
    choice = as_choice(value, ("on", "off"))
    if choice is None:
        raise OctaveError(f"{caller}: '{name}' must be either 'on' or 'off'.")
    return choice == "on"


@contextlib.contextmanager
def undone_on_error(stream: Stream) -> Iterator[None]:
    """Keep other threads from drawing, and put the stream back if the block fails."""
    with LOCK:
        start = stream.__getstate__()
        try:
            yield
        except Exception:
            stream.__setstate__(start)
            raise


class Fold(NamedTuple):
    fields: NetworkFields
    history: Columns
    notice: str


class Folds:
    """The data and options of a full model, from which its folds are cut.

    `levels` are those of a table's columns.
    """

    def __init__(self, caller: str, fields: DataFields, levels: list[list[str]]) -> None:
        self._caller, self._fields = caller, fields
        self._levels = without_unused_levels(levels, fields.X)
        self._parameters = fields.ModelParameters
        self._complete = complete_rows(fields.X)
        W = fields.W.astype(np.float64)
        self._targets: Any
        if fields.is_classifier:
            self._targets = class_of_each(caller, fields.Y, fields.ClassNames)
            groups = [W[self._targets == place] for place in range(len(fields.ClassNames))]
        else:
            self._targets, groups = fields.Y.reshape(len(W), -1), [W]
        # What the prior alone explains is left to the prior.
        self._weights = fields.W if any(map(is_uneven, groups)) else None

    def cross_validate(
        self, make_partition: PartitionMaker, stream: Stream, skipped_draws: int = 0
    ) -> PartitionedFields:
        with undone_on_error(stream):  # whether folds can be trained is known only once drawn
            stream.reserve(skipped_draws)
            partition = make_partition(stream)
            streams = [stream.reserve(count) for count in self.draw_counts(partition)]
        limit, talks = self._parameters.IterationLimit, self._parameters._prints
        with Progress("crossval", limit * len(streams), visible=not talks) as progress:
            folds = self.train(partition, streams, progress)
        notices = [(number, fold.notice) for number, fold in enumerate(folds, 1) if fold.notice]
        if notices:
            number, notice = notices[0]
            share = f"{len(notices)} of {len(folds)}"
            warn(f"crossval: in {share} folds, such as fold {number}, {notice}")
        return self.fields_of(partition, folds)

    def fields_of(self, partition: cvpartition, folds: Sequence[Fold]) -> PartitionedFields:
        parameters = replace(self._parameters, NLearn=len(folds), Method="PartitionedModel")
        return PartitionedFields(
            **vars(DataFields.of(vars(self._fields) | {"ModelParameters": parameters})),
            Trained=[fold.fields for fold in folds],
            Partition=partition,
            FoldHistories=[fold.history for fold in folds],
        )

    def draw_counts(self, partition: cvpartition) -> list[int]:
        """How many uniforms each fold takes. Refuses a partition that cannot be trained."""
        fields, X = self._fields, self._fields.X
        if partition.NumObservations != len(X):
            raise OctaveError(
                f"{self._caller}: 'cvpartition' object must be defined over the {len(X)} "
                "observations the model was trained on. Rows without a response were left out: "
                "see RowsUsed."
            )
        counts = []
        for fold in range(1, partition.NumTestSets + 1):
            rows, present = self._rows(partition.training(fold))
            used = rows & self._complete
            if not used.any() or (fields.is_classifier and not fields.Prior[present].any()):
                raise OctaveError(
                    f"{self._caller}: fold {fold} has no complete row to train on. Use more folds."
                )
            inputs = X.shape[1] + sum(len(np.unique(X[used, j])) - 1 for j in fields.categorical)
            counts.append(count_draws(self._parameters, inputs, len(present), int(used.sum())))
        return counts

    def train(
        self, partition: cvpartition, streams: Sequence[Stream], progress: Progress
    ) -> list[Fold]:
        import joblib

        # One job at a time keeps printed lines in order.
        jobs = 1 if self._parameters._prints else min(self._job_count(), len(streams))
        one_by_one = joblib.parallel.get_active_backend()[0].supports_return_generator
        form = "generator" if one_by_one else "list"
        pool = joblib.Parallel(jobs, prefer="threads", return_as=form, batch_size=1)
        tasks = (
            joblib.delayed(self._train_one)(
                partition.training(fold + 1), streams[fold], threads, progress, fold
            )
            for fold, threads in enumerate(_threads_for_each(len(streams), jobs))
        )
        folds = []
        for number, fold in enumerate(pool(tasks)):
            progress.report(self._parameters.IterationLimit, number)
            folds.append(fold)
        return folds

    def _job_count(self) -> int:
        """What `joblib.parallel_config` asks for, or else as many as will help."""
        import joblib

        backend, configured = joblib.parallel.get_active_backend()
        if configured is not None or backend.default_n_jobs != 1:
            count: int = backend.effective_n_jobs(configured or backend.default_n_jobs)
            return count
        rows, columns = self._fields.X.shape
        widths = [columns, *self._parameters.LayerSizes.tolist(), 1]
        work = rows * sum(a * b for a, b in itertools.pairwise(widths))
        if self._parameters._is_lbfgs:
            threads_pay = work >= _LEAST_LBFGS_WORK
        else:
            threads_pay = work * self._parameters.IterationLimit >= _LEAST_SGD_WORK
        return available_cores() if threads_pay else 1

    def _rows(self, training: Mask) -> tuple[Mask, Integers]:
        """A fold's rows, and its outputs: the responses, or the classes with a complete row."""
        rows = training if self._weights is None else training & (self._weights > 0)
        if not self._fields.is_classifier:
            return rows, np.arange(self._targets.shape[1])
        counts = np.bincount(self._targets[rows & self._complete], None, len(self._fields.Prior))
        return rows & (counts > 0)[self._targets], np.flatnonzero(counts)

    def _train_one(
        self, training: Mask, stream: Stream, threads: int, progress: Progress, fold: int
    ) -> Fold:
        fields, parameters, (rows, present) = self._fields, self._parameters, self._rows(training)
        data = Dataset(
            X=fields.X[rows],
            Y=None,
            targets=self._targets[rows],
            weights=None if self._weights is None else self._weights[rows],
            rows_used=rows,
            predictor_names=fields.PredictorNames.tolist(),
            response_names=fields.response_names,
            levels=self._levels,
            categorical=fields.categorical,
        )
        if fields.is_classifier:
            names = without_unused(fields.ClassNames.take(present))
            data = replace(
                data,
                targets=np.searchsorted(present, data.targets),
                class_names=names,
                prior=parse_prior(self._caller, fields.Prior[present], names),
                cost=fields.Cost[np.ix_(present, present)],
            )
            parameters = _with_validation_classes(parameters, present)
        trained, notice = Fit(self._caller, data, parameters).run(stream, threads, progress, fold)
        return Fold(NetworkFields.of(vars(trained)), trained.TrainingHistory, notice)


def _threads_for_each(folds: int, jobs: int) -> Iterator[int]:
    """Share the cores among the folds of each round. The last round may have fewer."""
    for fold in range(folds):
        together = min(jobs, folds - fold // jobs * jobs)
        yield max(1, available_cores() // together)


def _with_validation_classes(parameters: Parameters, present: Integers) -> Parameters:
    """Renumber the validation classes for a fold, giving no weight to those that it lacks."""
    if not len(places := parameters.ValidationY - 1):
        return parameters
    return replace(
        parameters,
        ValidationY=np.searchsorted(present, places).astype(np.float64) + 1,
        ValidationW=parameters.ValidationW * np.isin(places, present),
    )
