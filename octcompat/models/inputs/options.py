"""The options of `fitcnet` and `fitrnet`: their names, types, checks and defaults."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np

from octcompat._engine.codes import OCTAVE_ACTIVATIONS, Activation
from octcompat._engine.network import initial_scheme
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import (
    Floats,
    Integers,
    Texts,
    as_boolean,
    as_cellstr,
    as_choice,
    as_count,
    as_counts,
    as_flag,
    as_number,
    as_positive,
    is_empty,
)
from octcompat.models.inputs.arguments import Data, read_options
from octcompat.models.inputs.hyperparameters import Hyperparameter
from octcompat.models.inputs.transforms import Transform
from octcompat.stats import cvpartition

Kind: TypeAlias = Literal["classification", "regression"]


class FitOptions(TypedDict, total=False):
    LayerSizes: int | Sequence[int] | Integers
    Activations: str | Sequence[str]
    OutputLayerActivation: str
    Standardize: bool
    Solver: Literal["lbfgs", "sgd"]
    IterationLimit: int
    LearningRate: float
    GradientTolerance: float
    LossTolerance: float
    StepTolerance: float
    DisplayInfo: bool
    Weights: Data | None
    CategoricalPredictors: Data | None
    PredictorNames: Sequence[str] | Texts | None
    ResponseName: str | Sequence[str]
    Lambda: float
    Verbose: int
    VerboseFrequency: int
    StoreHistory: bool
    ValidationData: Data | None
    ValidationFrequency: int
    ValidationPatience: float
    ObservationsIn: Literal["rows", "columns"]
    LayerWeightsInitializer: Literal["glorot", "he"]
    LayerBiasesInitializer: Literal["zeros", "ones"]
    OptimizeHyperparameters: str | Sequence[str] | Sequence[Hyperparameter]
    HyperparameterOptimizationOptions: Mapping[str, Any] | SimpleNamespace


class ClassifierOptions(FitOptions, total=False):
    ClassNames: Data | None
    Prior: Data | Mapping[Any, Any] | SimpleNamespace
    Cost: Data | Mapping[str, Any] | SimpleNamespace | None
    ScoreTransform: Transform


class RegressionOptions(FitOptions, total=False):
    ResponseTransform: Transform
    StandardizeResponses: bool


class PartitionOptions(TypedDict, total=False):
    KFold: int
    Holdout: float
    Leaveout: Literal["on", "off"]
    CVPartition: cvpartition


class FoldOptions(PartitionOptions, total=False):
    CrossVal: Literal["on"]


class ClassifierFoldOptions(ClassifierOptions, FoldOptions):
    pass


class RegressionFoldOptions(RegressionOptions, FoldOptions):
    pass


OPTION_NAMES = {
    "classification": tuple(ClassifierFoldOptions.__annotations__),
    "regression": tuple(RegressionFoldOptions.__annotations__),
}
FIT_FUNCTION = {"classification": "fitcnet", "regression": "fitrnet"}


def nothing() -> Any:
    """The default of a field that Octave leaves as `[]`."""
    return field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """A model's `ModelParameters`: Octave's, in its order, around MATLAB's and our own."""

    LayerSizes: Integers
    Activations: str | Texts
    OutputLayerActivation: str
    LayerWeightsInitializers: Texts
    Solver: str  # "LBFGS" or "Gradient Descent"
    LearningRate: float = 0.003
    IterationLimit: int = 1000
    GradientTolerance: float = 1e-6
    LossTolerance: float = 1e-6
    StepTolerance: float = 1e-6
    DisplayInfo: bool = False
    StandardizeData: bool = False
    Lambda: float = 0.0
    Verbose: int = 0
    VerboseFrequency: int = 1
    StoreHistory: bool = True
    ValidationFrequency: int = 1
    ValidationPatience: float = 6.0
    LayerWeightsInitializer: str = ""
    LayerBiasesInitializer: str = ""
    StandardizeResponses: bool = False
    ValidationX: Floats = nothing()
    ValidationY: Floats = nothing()  # 1-based for classes
    ValidationW: Floats = nothing()
    MayStandardizeData: bool = True  # to rescue a fit, as the user has not chosen
    MayStandardizeResponses: bool = True
    NLearn: int | None = None  # the folds of a cross-validated model
    Version: int = 1
    Method: str = "NeuralNetwork"
    Type: Kind

    @property
    def _is_lbfgs(self) -> bool:
        return self.Solver == "LBFGS"

    @property
    def _prints(self) -> bool:
        return bool(self.DisplayInfo or self.Verbose)


def _verbosity(value: object) -> int | None:
    level = as_boolean(value)
    number = as_count(value, 0) if level is None else int(level)
    return number if number in (0, 1, 2) else None


def _sizes(value: object) -> Integers | None:
    return None if is_empty(value) else as_counts(value)


def _number(holds: Callable[[float], bool]) -> Callable[[object], float | None]:
    return lambda value: as_number(value, holds)


def _one_of(*choices: str) -> tuple[Callable[[object], str | None], str]:
    return lambda value: as_choice(value, choices), f"either '{choices[0]}' or '{choices[1]}'"


def _name(value: object) -> str | None:
    return value.lower() if isinstance(value, str) else None


def _names(value: object) -> object:
    names = as_cellstr(value)
    return _name(value) if names is None else np.array([name.lower() for name in names], str)


class Setting(NamedTuple):
    """`read` gives the value to use, or None if it is not what `must_be` describes."""

    read: Callable[[object], Any]
    must_be: str
    solver: str | None = None  # the only solver that the option applies to


_NONNEGATIVE = _number(lambda number: number >= 0), "a nonnegative scalar"
_COUNT = as_count, "a positive integer"
_FLAG = as_flag, "either true or false"

_OCTAVE_SETTINGS = {
    "Standardize": Setting(*_FLAG),
    "LayerSizes": Setting(_sizes, "a positive integer vector"),
    "LearningRate": Setting(as_positive, "a positive scalar", "sgd"),
    "Activations": Setting(_names, "a character vector or a cellstring vector"),
    "OutputLayerActivation": Setting(_name, "a character vector"),
    "IterationLimit": Setting(*_COUNT),
    "Solver": Setting(*_one_of("sgd", "lbfgs")),
    "GradientTolerance": Setting(*_NONNEGATIVE, "lbfgs"),
    "LossTolerance": Setting(_number(lambda x: not math.isnan(x)), "a real scalar", "lbfgs"),
    "StepTolerance": Setting(*_NONNEGATIVE, "lbfgs"),
    "DisplayInfo": Setting(*_FLAG),
}
SETTINGS = _OCTAVE_SETTINGS | {
    "Lambda": Setting(_number(lambda x: 0 <= x < math.inf), "a finite, nonnegative scalar"),
    "Verbose": Setting(_verbosity, "0, 1 or 2"),
    "VerboseFrequency": Setting(*_COUNT),
    "StoreHistory": Setting(*_FLAG),
    "ValidationFrequency": Setting(*_COUNT),
    "ValidationPatience": Setting(*_NONNEGATIVE),
    "LayerWeightsInitializer": Setting(*_one_of("glorot", "he")),
    "LayerBiasesInitializer": Setting(*_one_of("zeros", "ones")),
    "StandardizeResponses": Setting(*_FLAG),
}
LAYER_SETTINGS = ("LayerSizes", "Activations", "OutputLayerActivation")

_EMPTY_IS_AN_ERROR = {name for name, option in _OCTAVE_SETTINGS.items() if option.solver is None}


def collect_options(
    caller: str, kind: Kind, pairs: Sequence[object], keywords: Mapping[str, object]
) -> dict[str, Any]:
    """The options that were given, by Octave's spelling. None and `[]` mean the default."""
    return {
        name: value
        for name, value in read_options(caller, pairs, keywords, OPTION_NAMES[kind]).items()
        if value is not None and (name in _EMPTY_IS_AN_ERROR or not is_empty(value))
    }


def model_parameters(caller: str, kind: Kind, given: Mapping[str, Any]) -> Parameters:
    """Check the options that shape and train the network."""
    values: dict[str, Any] = {
        "LayerSizes": np.array([10]),
        "Activations": "relu",
        "OutputLayerActivation": "none" if kind == "regression" else "softmax",
    }
    for name, setting in SETTINGS.items():
        if name in given:
            values[name] = setting.read(given[name])
            if values[name] is None:
                raise OctaveError(f"{caller}: '{name}' must be {setting.must_be}.")
    layers = [values[name] for name in LAYER_SETTINGS]
    _check_activations(caller, kind, *layers)
    solver, standardize = values.pop("Solver", "lbfgs"), values.pop("Standardize", None)
    for name in values:
        if (only := SETTINGS[name].solver) not in (None, solver):
            raise OctaveError(f"{caller}: '{name}' applies only when 'Solver' is '{only}'.")
    codes = activation_codes(*layers)
    if values.get("StandardizeResponses") and codes[-1] != Activation.LINEAR:
        raise OctaveError(f"{caller}: 'StandardizeResponses' needs a linear output layer.")
    schemes = [values.get("LayerWeightsInitializer") or initial_scheme(code) for code in codes]
    return Parameters(
        **values,
        LayerWeightsInitializers=np.array(schemes),
        Solver="LBFGS" if solver == "lbfgs" else "Gradient Descent",
        StandardizeData=bool(standardize),
        MayStandardizeData=standardize is None,
        MayStandardizeResponses=standardize is not False and "StandardizeResponses" not in values,
        Type=kind,
    )


def activation_codes(sizes: Integers, hidden: str | Texts, output: str) -> list[Activation]:
    """The activation of every layer, the output included."""
    names = [hidden] * len(sizes) if isinstance(hidden, str) else hidden.tolist()
    return [OCTAVE_ACTIVATIONS[name] for name in (*names, output)]


def _check_activations(
    caller: str, kind: Kind, sizes: Integers, hidden: str | Texts, output: str
) -> None:
    known = [name for name in OCTAVE_ACTIVATIONS if kind == "classification" or name != "softmax"]
    hint, is_one = f"Choose from {', '.join(known)}.", isinstance(hidden, str)
    if not set([hidden] if is_one else hidden) <= set(known):
        noun = "function" if is_one else "functions"
        raise OctaveError(f"{caller}: unsupported 'Activation' {noun}. {hint}")
    if output not in known:
        raise OctaveError(f"{caller}: unsupported 'OutputLayerActivation' function. {hint}")
    if not is_one and len(hidden) != len(sizes):
        raise OctaveError(f"{caller}: 'Activations' vector does not match the number of layers.")
