"""From the arguments of a fit to a trained network, described by a model's fields."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from octcompat._data.encoding import DummyCoding, Encoder, complete_rows
from octcompat._data.scaling import UNSCALED, Scaling, lower_medians, moments
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem, Settings
from octcompat._engine.threads import available_cores
from octcompat._octave.errors import OctaveError, warn
from octcompat._octave.values import Floats
from octcompat._random import Stream
from octcompat._training.progress import Progress
from octcompat._training.rescue import Advice, rescalings, rescue, scaled
from octcompat._training.solving import Solution, require_fit_memory, solve
from octcompat.models.fields import DataFields, FullFields
from octcompat.models.fitting.monitor import Monitor, Validation
from octcompat.models.inputs import weighting
from octcompat.models.inputs.dataset import Dataset, read_dataset, read_validation_data
from octcompat.models.inputs.options import (
    FIT_FUNCTION,
    Kind,
    Parameters,
    activation_codes,
    model_parameters,
)
from octcompat.models.inputs.transforms import TRANSFORM_OPTION, parse_transform


def prepare_fit(caller: str, kind: Kind, X: object, Y: object, options: Mapping[str, Any]) -> "Fit":
    """Check everything and draw nothing. `options` has Octave's spellings."""
    parameters = model_parameters(caller, kind, options)
    option = TRANSFORM_OPTION[kind]
    transform = parse_transform(caller, option, options.get(option, "none"))
    data = read_dataset(caller, kind, X, Y, options)
    if "ValidationData" in options:
        rows, targets, weights = read_validation_data(f"{caller}: 'ValidationData'", data, options)
        parameters = replace(parameters, ValidationX=rows, ValidationY=targets, ValidationW=weights)
    is_linear = parameters.OutputLayerActivation in ("none", "linear")
    if len(data.response_names) > 1 and is_linear and "StandardizeResponses" not in options:
        parameters = replace(
            parameters, StandardizeResponses=True
        )  # or the largest drowns the rest
    fit = Fit(caller, data, parameters)
    fit.fields = replace(fit.fields, **{option: transform})  # type: ignore[arg-type]
    return fit


def count_draws(parameters: Parameters, inputs: int, outputs: int, rows: int) -> int:
    """How many uniforms a fit takes from the stream."""
    widths = [inputs, *parameters.LayerSizes.tolist(), outputs]
    weights: int = sum((widths[i] + 1) * widths[i + 1] for i in range(len(widths) - 1))
    return weights + (0 if parameters._is_lbfgs else parameters.IterationLimit * (rows - 1))


@dataclass(frozen=True, kw_only=True)
class _Attempt(Solution):
    validation: Validation | None


class Fit:
    """A fit that is ready to run. Building it does all that can refuse, and draws nothing.

    `fields` describes the data and the options. `problem` may be replaced before the run.
    """

    def __init__(self, caller: str, data: Dataset, parameters: Parameters) -> None:
        self._caller, self.data, self._parameters = caller, data, parameters
        complete, is_regression = complete_rows(data.X), data.class_names is None
        X, targets = data.X if complete.all() else data.X[complete], data.targets[complete]
        self._coding = coding = DummyCoding.observed(X, data.categorical)
        outputs = targets.shape[1] if is_regression else len(data.class_names)
        self._widths = (coding.width, *parameters.LayerSizes.tolist(), outputs)
        self._codes = activation_codes(
            parameters.LayerSizes, parameters.Activations, parameters.OutputLayerActivation
        )
        self._settings = _settings(parameters)
        require_fit_memory(caller, self._widths, self._settings)
        self.draw_count = count_draws(parameters, coding.width, outputs, len(X))

        weigh = weighting.weigh_responses if is_regression else weighting.weigh_classes
        weights = weigh(data, complete)
        self.fields = _data_fields(data, weights, parameters)
        self._shares = weights.for_moments
        self._medians = lower_medians(targets, self._shares) if is_regression else None
        problem = self._as_problem(coding.expand(caller, X), targets, weights.for_training)
        self._scaling = self._chosen_scaling(problem)
        self.problem = scaled(problem, self._scaling)
        self._held_out = self._validation_problem() if parameters.ValidationX.ndim == 2 else None

    def with_parameters(self, parameters: Parameters) -> "Fit":
        other = Fit(self._caller, self.data, parameters)
        other.fields = replace(self.fields, ModelParameters=parameters)
        return other

    def run_alone(self, stream: Stream, advice: Advice | None = None) -> FullFields:
        """`run` on every core, with a progress bar and any warning of its own."""
        label = FIT_FUNCTION[self._parameters.Type] if advice is None else self._caller
        with Progress(label, self._settings.iterations, not self._parameters._prints) as progress:
            fields, notice = self.run(stream, available_cores(), progress, advice=advice)
        if notice:
            warn(f"{label}: {notice}")
        return fields

    def run(
        self, stream: Stream, threads: int, progress: Progress, part: int = 0,
        advice: Advice | None = None,
    ) -> tuple[FullFields, str]:  # fmt: skip
        """Train, and again if that fails. Returns the model's fields, and anything to warn of."""
        start, parameters = time.perf_counter(), self._parameters
        initial = self._initial_network(stream).parameters
        replay = None if parameters._is_lbfgs else stream.reserve(0)  # only SGD draws any more

        def report(iterations: int) -> bool:
            progress.report(iterations, part)
            return progress.closed  # as after Ctrl-C, which only the main thread sees

        def attempt(scaling: Scaling, draws: Stream, *, silent: bool) -> _Attempt:
            network = Network(self._widths, self._codes)
            network.parameters[:] = initial
            chosen = replace(parameters, Verbose=0, DisplayInfo=False) if silent else parameters
            is_watched = progress.visible or threading.current_thread() != threading.main_thread()
            return self._attempt(network, scaling, chosen, draws, threads, report, is_watched)

        def retrain(scaling: Scaling, *, silent: bool = True) -> _Attempt:
            return attempt(scaling, replay.reserve(0) if replay else stream, silent=silent)

        first = attempt(UNSCALED, stream, silent=False)
        cures = rescalings(
            first,
            inputs=parameters.MayStandardizeData and not parameters.StandardizeData,
            responses=parameters.MayStandardizeResponses,
            shares=self._shares,
            is_dummy=self._coding.is_dummy,
        )
        kept, added, notice = rescue(first, cures, retrain, advice or _advice(parameters))
        if kept is not first and parameters._prints:
            retrain(added, silent=False)  # what was printed so far belongs to the failed fit
        return self._fields_of(kept, added, time.perf_counter() - start), notice

    def _attempt(
        self, network: Network, scaling: Scaling, parameters: Parameters, stream: Stream,
        threads: int, report: Callable[[int], bool], is_watched: bool,
    ) -> _Attempt:  # fmt: skip
        validation = None
        if self._held_out is not None:
            validation = Validation(network, scaled(self._held_out, scaling), parameters, threads)
        monitor = Monitor(parameters, validation, report)
        settings = replace(self._settings, threads=threads, display=parameters.DisplayInfo)
        observer = monitor if monitor.every or is_watched else None
        solution = solve(network, scaled(self.problem, scaling), settings, stream, observer)
        monitor.finish(solution.history)
        return _Attempt(**vars(solution), validation=validation)

    def _fields_of(self, run: _Attempt, added: Scaling, seconds: float) -> FullFields:
        data, network, coding = self.data, run.network, self._coding
        inputs = added if len(added.mu) else self._scaling
        responses = added if len(added.y_sd) else self._scaling
        responses.fold_responses(network.matrix(len(self._codes) - 1))
        parameters = self._parameters
        if added is not UNSCALED:
            parameters = replace(
                parameters,
                StandardizeData=bool(len(inputs.mu)),
                StandardizeResponses=bool(len(responses.y_sd)),
            )
        unit = float(responses.y_sd[0] ** 2) if len(responses.y_sd) == 1 else 1.0
        history, summary = _history(run, parameters, unit, seconds)
        layers, medians = range(len(self._codes)), self._medians
        return FullFields(
            **vars(replace(self.fields, ModelParameters=parameters)),
            RowsUsed=np.empty(0, bool) if data.rows_used.all() else data.rows_used,
            PredictorLevels=[np.array(levels, str) for levels in data.levels],
            CategoricalLevels=list(coding.levels.values()),
            ExpandedPredictorNames=np.array(coding.expanded_names(data.predictor_names), str),
            Mu=inputs.mu,
            Sigma=inputs.sigma,
            LayerSizes=parameters.LayerSizes,
            Activations=parameters.Activations,
            OutputLayerActivation=parameters.OutputLayerActivation,
            LayerWeights=[network.weights(layer).copy() for layer in layers],
            LayerBiases=[network.biases(layer)[:, None].copy() for layer in layers],
            MissingResponse=np.nan if medians is None else medians.squeeze()[()],
            TrainingHistory=history,
            ConvergenceInfo=summary,
        )

    def _chosen_scaling(self, problem: Problem) -> Scaling:
        scaling = UNSCALED
        if self._parameters.StandardizeData:
            scaling = Scaling(*moments(problem.X, self._shares, self._coding.is_dummy))
        if self._parameters.StandardizeResponses:
            scaling = Scaling(scaling.mu, scaling.sigma, *moments(problem.targets, self._shares))
        if not (is_finite := np.isfinite(np.append(scaling.sigma, scaling.y_sd))).all():
            names = self._coding.expanded_names(self.data.predictor_names)[: len(scaling.sigma)]
            what = [f"predictor '{name}'" for name in names] + ["Y"] * len(scaling.y_sd)
            raise OctaveError(
                f"{self._caller}: {what[np.argmin(is_finite)]} cannot be standardized. Its "
                "variance overflows, or one row has all the weight."
            )
        return scaling

    def _as_problem(self, inputs: Floats, targets: Any, weights: Floats | None) -> Problem:
        loss = Loss.CROSS_ENTROPY if self._codes[-1] == Activation.SOFTMAX else Loss.SQUARED_ERROR
        # MATLAB averages its loss over the outputs, and the engine sums it.
        l2 = self._parameters.Lambda * self._widths[-1]
        return Problem(inputs, targets, loss, weights, l2, l2_biases=True)

    def _validation_problem(self) -> Problem:
        parameters, caller = self._parameters, f"{self._caller}: 'ValidationData'"
        targets: Any = parameters.ValidationY
        is_regression = parameters.Type == "regression"
        targets = (
            targets.reshape(-1, self._widths[-1]) if is_regression else targets.astype(int) - 1
        )
        encoder = Encoder(self.data.predictor_names, self._coding)
        inputs, missing = encoder.encode(caller, parameters.ValidationX)
        weights = parameters.ValidationW
        usable = weights > 0 if missing is None else (weights > 0) & ~missing
        if not usable.any():
            raise OctaveError(
                f"{self._caller}: no row of 'ValidationData' has both a response and every "
                "predictor."
            )
        problem = self._as_problem(inputs[usable], targets[usable], weights[usable])
        return scaled(problem, self._scaling)

    def _initial_network(self, stream: Stream) -> Network:
        network = Network(self._widths, self._codes)
        network.initialize(stream, self._parameters.LayerWeightsInitializers.tolist())
        if biases := self._parameters.LayerBiasesInitializer:
            for layer in range(len(self._codes)):
                network.biases(layer)[:] = biases == "ones"
        return network


def _advice(parameters: Parameters) -> Advice:
    keep = "StandardizeResponses=False" if parameters.StandardizeData else "Standardize=False"
    return Advice("Standardize=True", "StandardizeResponses=True", f"{keep} to get Octave's result")


def _settings(parameters: Parameters) -> Settings:
    return Settings(
        solver="lbfgs" if parameters._is_lbfgs else "sgd",
        iterations=parameters.IterationLimit,
        learning_rate=parameters.LearningRate,
        gradient_tolerance=parameters.GradientTolerance,
        loss_tolerance=parameters.LossTolerance,
        step_tolerance=parameters.StepTolerance,
    )


def _data_fields(data: Dataset, weights: weighting.Weighting, parameters: Parameters) -> DataFields:
    names = data.response_names
    of_classes = {"ClassNames": data.class_names, "Prior": weights.prior, "Cost": data.cost}
    return DataFields(
        X=data.X,
        Y=data.Y,
        W=weights.W,
        PredictorNames=np.array(data.predictor_names, str),
        ResponseName=names[0] if len(names) == 1 else np.array(names, str),
        CategoricalPredictors=np.array(data.categorical, np.int64) + 1,
        ModelParameters=parameters,
        **({} if data.class_names is None else of_classes),
    )


def _history(
    run: _Attempt, parameters: Parameters, unit: float, seconds: float
) -> tuple[dict[str, Any], dict[str, Any]]:
    """`TrainingHistory` and `ConvergenceInfo`. `unit` turns a loss back into the responses'."""
    history, validation, count = run.history, run.validation, len(run.losses)
    series = {"TrainingLoss": history.loss * unit}
    if parameters._is_lbfgs:
        series |= {"Gradient": history.gradient, "Step": history.step}
    elif parameters.Type == "classification":
        series["TrainingAccuracy"] = history.accuracy
    table: dict[str, Any] = {"Iteration": np.arange(1, count + 1)}
    table |= {name: values.copy() for name, values in series.items()}
    table |= {
        name: np.full(count, np.nan) for name in ("Time", "ValidationLoss", "ValidationChecks")
    }

    summary: dict[str, Any] = {"Iterations": count}
    returned = (validation and validation.best_iteration) or count
    for name, values in series.items():
        value = float(values[returned - 1]) if count else np.empty(0)
        summary["Accuracy" if name == "TrainingAccuracy" else name] = value
    summary |= {"Time": seconds, "ValidationLoss": np.nan, "ValidationChecks": np.nan}
    if validation and count:
        checked = np.array(list(validation.losses)) - 1
        table["ValidationLoss"][checked] = unit * np.array(list(validation.losses.values()))
        table["ValidationChecks"][checked] = list(validation.checks.values())
        summary["ValidationLoss"] = unit * validation.losses[returned]
        summary["ValidationChecks"] = validation.checks[count]
    if validation and validation.exhausted:
        summary["ConvergenceCriterion"] = "Validation loss stopped decreasing."
    elif parameters._is_lbfgs:
        summary["ConvergenceCriterion"] = history.criterion
    return table, summary
