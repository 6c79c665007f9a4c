"""Hyperparameter search on Optuna.

Trials run one after another and their folds side by side, so the result depends on the seed alone.
"""

import contextlib
import math
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import import_extra
from octcompat._random import Stream
from octcompat._training.progress import Progress
from octcompat._training.search_figure import show_search
from octcompat.models.fields import Columns, FullFields
from octcompat.models.fitting.folds import Folds, partition_maker, undone_on_error
from octcompat.models.fitting.training import Fit
from octcompat.models.inputs.hyperparameters import (
    LAYER_NAMES,
    Hyperparameter,
    SearchOptions,
    read_search_options,
)
from octcompat.models.inputs.options import SETTINGS, Parameters, model_parameters
from octcompat.models.scoring import held_out

_TRIAL_GRADIENT_TOLERANCE = 1e-4  # scikit-learn's default; the iterations beyond it take long


def search(
    caller: str, fit: Fit, options: Mapping[str, Any], variables: list[Hyperparameter],
    stream: Stream,
) -> FullFields:  # fmt: skip
    """Cross-validate each trial, then train the best on all rows. `fit` has the given options."""
    how = read_search_options(caller, options.get("HyperparameterOptimizationOptions"))
    trials = _Trials(caller, fit, options, variables, how, stream)
    if how.shows_plot:
        import_extra("matplotlib", "plot")
    trials.run()
    columns = trials.columns()
    if np.isnan(columns["Objective"]).all():
        raise OctaveError(f"{caller}: every trial of the search diverged.")
    best = trials.points[np.nanargmin(columns["Objective"])]
    if how.shows_plot is not False:
        show_search(columns["Objective"])
    parameters = trials.parameters(best)
    if "Standardize" in best:  # the folds did without, but other draws may not
        parameters = replace(parameters, MayStandardizeData=True)
    return replace(fit.with_parameters(parameters).run_alone(stream), SearchTrials=columns)


class _Trials:
    def __init__(
        self, caller: str, fit: Fit, options: Mapping[str, Any], variables: list[Hyperparameter],
        how: SearchOptions, stream: Stream,
    ) -> None:  # fmt: skip
        self._caller, self._fit, self._how, self._stream = caller, fit, how, stream
        self._variables = variables
        self._given = {name: options[name] for name in SETTINGS if name in options}
        self._make_partition = partition_maker(caller, fit.fields, how.partition)
        self._optuna = import_extra("optuna", "tune")
        self.points: list[dict[str, Any]] = []
        self._results: list[tuple[float, float]] = []  # the objective, and the seconds
        for end in (0, -1):  # so that a bad range is refused before anything is drawn
            ends = {variable.Name: variable.Range[end] for variable in variables}
            for variable in variables:
                for value in variable.Range:
                    self.parameters(ends | {variable.Name: value})

    def parameters(self, point: Mapping[str, Any]) -> Parameters:
        """The options that were given, except where a point has its own."""
        base = self._fit.fields.ModelParameters
        fixed = [*base.LayerSizes.tolist(), *[10] * len(LAYER_NAMES)]
        depth = point.get("NumLayers", len(base.LayerSizes))
        sizes = [point.get(f"Layer_{k + 1}_Size", fixed[k]) for k in range(depth)]
        given = self._given | dict(point) | {"LayerSizes": sizes}
        chosen = model_parameters(self._caller, base.Type, given)
        kept = ("ValidationX", "ValidationY", "ValidationW", "StandardizeResponses")
        return replace(chosen, **{name: getattr(base, name) for name in kept})

    def run(self) -> None:
        how, samplers = self._how, self._optuna.samplers
        with undone_on_error(self._stream):
            self._partition = self._make_partition(self._stream)
            Folds(self._caller, self._fit.fields, []).draw_counts(self._partition)
        sampler = {
            "bayesopt": samplers.TPESampler,
            "randomsearch": samplers.RandomSampler,
            "gridsearch": samplers.BruteForceSampler,
        }[how.optimizer]
        seed = int(self._stream.uniform(1)[0] * 2**32)
        with self._quiet(), Progress("search", how.evaluations or 0, not how.verbose) as progress:
            study = self._optuna.create_study(sampler=sampler(seed=seed))
            study.optimize(lambda trial: self._try(trial, progress), how.evaluations)

    def columns(self) -> Columns:
        objectives, seconds = np.array(self._results).T
        table = {"Objective": objectives, "Runtime": seconds}
        for variable in self._variables:
            table[variable.Name] = np.array([p.get(variable.Name, np.nan) for p in self.points])
        return table

    @contextlib.contextmanager
    def _quiet(self) -> Iterator[None]:
        logging = self._optuna.logging
        level = logging.get_verbosity()
        logging.set_verbosity(logging.ERROR)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", self._optuna.exceptions.ExperimentalWarning)
                yield
        finally:
            logging.set_verbosity(level)

    def _try(self, trial: Any, progress: Progress) -> float:
        start, point = time.perf_counter(), self._suggest(trial)
        tolerance = self._given.get("GradientTolerance", _TRIAL_GRADIENT_TOLERANCE)
        quiet = replace(self.parameters(point), Verbose=0, DisplayInfo=False)
        objective = self._objective(replace(quiet, GradientTolerance=float(tolerance)))
        self.points.append(point)
        self._results.append((objective, time.perf_counter() - start))
        progress.report(len(self.points))
        if self._how.verbose:
            self._print()
        if sum(seconds for _, seconds in self._results) >= self._how.seconds:
            trial.study.stop()
        return math.inf if math.isnan(objective) else objective

    def _suggest(self, trial: Any) -> dict[str, Any]:
        point: dict[str, Any] = {}
        for variable in self._variables:
            name, is_log = variable.Name, variable.Transform == "log"
            depth = point.get("NumLayers", len(self._fit.fields.ModelParameters.LayerSizes))
            if name in LAYER_NAMES[depth:]:
                continue
            if variable.Type == "categorical":
                point[name] = trial.suggest_categorical(name, variable.Range)
            elif self._how.optimizer == "gridsearch":
                low, high = variable.Range
                grid = (np.geomspace if is_log else np.linspace)(low, high, self._how.divisions)
                grid = np.rint(grid).astype(int) if variable.Type == "integer" else grid
                point[name] = trial.suggest_categorical(name, np.unique(grid).tolist())
            else:
                suggest = trial.suggest_int if variable.Type == "integer" else trial.suggest_float
                point[name] = suggest(name, *variable.Range, log=is_log)
        return point

    def _objective(self, parameters: Parameters) -> float:
        """The cross-validated error rate, or log(1 + MSE); NaN if a fold diverged."""
        fields, stream = replace(self._fit.fields, ModelParameters=parameters), self._stream
        if self._how.repartition and self.points:
            self._partition = self._make_partition(stream)
        folds = Folds(self._caller, fields, self._fit.data.levels)
        streams = [stream.reserve(count) for count in folds.draw_counts(self._partition)]
        with Progress("", 0, visible=False) as stop:  # closing it ends the folds after Ctrl-C
            trained = folds.fields_of(self._partition, folds.train(self._partition, streams, stop))
        try:
            loss: float = held_out.loss(self._caller, trained, {})
        except OctaveError:
            return math.nan
        return loss if fields.is_classifier else math.log1p(loss)

    def _print(self) -> None:
        (objective, seconds), point = self._results[-1], self.points[-1]
        best = min((o for o, _ in self._results[:-1] if not math.isnan(o)), default=math.inf)
        verdict = "Error" if math.isnan(objective) else "Best" if objective < best else "Accept"
        row = {"Iter": len(self.points), "Eval result": verdict, "Objective": objective}
        row |= {"Objective runtime": seconds, "BestSoFar": min(best, objective)}
        row |= {name: value for name, value in point.items() if name in SETTINGS}
        if any(variable.Name not in SETTINGS for variable in self._variables):
            row["LayerSizes"] = f"[{' '.join(map(str, self.parameters(point).LayerSizes))}]"
        widths = [
            4,
            *(max(len(name), 13 if name == "LayerSizes" else 10) for name in list(row)[1:]),
        ]
        cells = [f"{x:.5g}" if isinstance(x, float) else str(x) for x in row.values()]
        header, line = (
            "| " + " | ".join(map(str.rjust, texts, widths)) + " |" for texts in (row, cells)
        )
        if len(self.points) % 20 == 1:
            rule = "|" + "=" * (len(header) - 2) + "|"
            print(rule, header, rule, sep="\n")
        print(line, flush=True)
