"""What a search may vary and how it runs, from MATLAB's two options for it."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from octcompat._octave.calls import octave_arity, parse_options
from octcompat._octave.checks import Checks
from octcompat._octave.errors import unknown_name_hint
from octcompat._octave.values import as_cellstr, as_flag, as_struct, is_empty, row_count

MOST_LAYERS = 5
LAYER_NAMES = [f"Layer_{layer}_Size" for layer in range(1, MOST_LAYERS + 1)]
_INITIALIZERS = ("LayerWeightsInitializer", "LayerBiasesInitializer")
_PARTITIONS = ("KFold", "Holdout", "CVPartition")
_ACQUISITIONS = (
    *(f"expected-improvement{end}" for end in ("", "-plus", "-per-second", "-per-second-plus")),
    *("lower-confidence-bound", "probability-of-improvement"),
)
_OPTIONS = (
    *("Optimizer", "MaxObjectiveEvaluations", "MaxTime", "NumGridDivisions", "Repartition"),
    *("ShowPlots", "Verbose", "UseParallel", "AcquisitionFunctionName", *_PARTITIONS),
)


@dataclass(slots=True)
class Hyperparameter:
    """One variable of a search. Change its `Range` or `Optimize`, and pass the list to the fit."""

    Name: str
    Range: Sequence[Any]
    """The two ends, or the categories."""
    Type: Literal["integer", "real", "categorical"]
    Transform: Literal["none", "log"] = "none"
    Optimize: bool = True


@octave_arity("hyperparameters")
def hyperparameters(FitFcnName: str, X: object, Y: object) -> list[Hyperparameter]:
    """The variables that `OptimizeHyperparameters="auto"` searches, and those that it leaves.

    They are `NumLayers`, `Activations`, `Standardize`, `Lambda`, the two initializers, and
    `Layer_1_Size` to `Layer_5_Size`, in that order.

    Parameters
    ----------
    FitFcnName : {"fitcnet", "fitrnet"}
        The function to search for.
    X, Y
        Its data. Only the number of rows counts, which sets the range of `Lambda`.

    Examples
    --------
    >>> iris = load("fisheriris")
    >>> hyperparameters("fitcnet", iris.meas, iris.species)[0]
    Hyperparameter(Name='NumLayers', Range=[1, 3], Type='integer', Transform='none', Optimize=True)
    """
    Checks("hyperparameters").choice(
        "FitFcnName", FitFcnName, dict.fromkeys(["fitcnet", "fitrnet"])
    )
    return _defaults(row_count(X))


def _defaults(rows: int) -> list[Hyperparameter]:
    return [
        Hyperparameter("NumLayers", [1, 3], "integer"),
        Hyperparameter("Activations", ["relu", "tanh", "sigmoid", "none"], "categorical"),
        Hyperparameter("Standardize", [True, False], "categorical"),
        Hyperparameter("Lambda", [1e-5 / max(rows, 1), 1e5 / max(rows, 1)], "real", "log"),
        Hyperparameter(_INITIALIZERS[0], ["glorot", "he"], "categorical", Optimize=False),
        Hyperparameter(_INITIALIZERS[1], ["zeros", "ones"], "categorical", Optimize=False),
        *(Hyperparameter(n, [1, 300], "integer", "log", k < 3) for k, n in enumerate(LAYER_NAMES)),
    ]


def read_variables(caller: str, given: Any, rows: int) -> list[Hyperparameter]:
    """Those to vary, in the order of `hyperparameters`."""
    check, defaults = Checks(caller), _defaults(rows)
    if isinstance(given, Hyperparameter):
        given = [given]
    if isinstance(given, list | tuple) and all(isinstance(v, Hyperparameter) for v in given):
        kinds = {variable.Name: variable.Type for variable in defaults}
        chosen = [_checked(check, variable, kinds) for variable in given if variable.Optimize]
        return sorted(chosen, key=lambda variable: list(kinds).index(variable.Name))
    names = [given] if isinstance(given, str) else as_cellstr(given)
    if names is None:
        raise check.error(
            "'OptimizeHyperparameters' must be 'none', 'auto', 'all', a list of names, or the "
            "result of hyperparameters."
        )
    auto = [variable.Name for variable in defaults if variable.Optimize]
    groups = {"none": [], "auto": auto, "all": [*auto, *_INITIALIZERS]}
    groups["layersizes"] = ["NumLayers", *LAYER_NAMES[:3]]
    groups |= {name.lower(): [name] for name in ("Activations", "Standardize", "Lambda")}
    groups |= {name.lower(): [name] for name in _INITIALIZERS}
    wanted = {
        own for name in names for own in check.choice("OptimizeHyperparameters", name, groups)
    }
    return [variable for variable in defaults if variable.Name in wanted]


def _checked(check: Checks, given: Hyperparameter, kinds: Mapping[str, str]) -> Hyperparameter:
    if given.Name not in kinds:
        raise check.error(f"invalid hyperparameter. {unknown_name_hint(given.Name, kinds)}")
    variable, name = copy.copy(given), f"the Range of {given.Name}"
    values: list[Any] = [given.Range] if np.ndim(given.Range) == 0 else list(given.Range)
    if given.Type != kinds[given.Name] or not values:
        raise check.error(f"{given.Name} must be {kinds[given.Name]}, with a Range.")
    if given.Name == "Standardize":  # MATLAB's categories are text
        values = [{"true": True, "false": False}.get(value, value) for value in values]
    if given.Type != "categorical":
        is_log = check.choice("Transform", given.Transform, {"none": False, "log": True})
        read = (
            check.count
            if given.Type == "integer"
            else check.positive
            if is_log
            else check.nonnegative
        )
        values = [read(name, value) for value in values]
        most = MOST_LAYERS if given.Name == "NumLayers" else math.inf
        if len(values) != 2 or not values[0] <= values[1] <= most:
            raise check.error(f"{name} must be a low end and a high one, at most {most}.")
    variable.Range = values
    return variable


@dataclass(frozen=True)
class SearchOptions:
    optimizer: str
    evaluations: int | None  # None for the whole grid
    seconds: float
    divisions: int
    partition: dict[str, Any]  # as `crossval` takes it
    repartition: bool
    shows_plot: bool | None  # None for "if matplotlib is there"
    verbose: bool


def read_search_options(caller: str, struct: object) -> SearchOptions:
    caller = f"{caller}: 'HyperparameterOptimizationOptions'"
    check, members = Checks(caller), {} if struct is None else as_struct(struct)
    if members is None:
        raise check.error("it must be a struct or a dict.")
    parsed = parse_options(caller, (), members, _OPTIONS, invalid="invalid field.")
    given = {name: value for name, value in parsed.items() if not is_empty(value)}

    def flag(name: str) -> bool | None:
        return check.flag(name, as_flag(given[name])) if name in given else None

    names = {name: name for name in ("bayesopt", "gridsearch", "randomsearch")}
    optimizer = check.choice("Optimizer", given.get("Optimizer", "bayesopt"), names)
    count = given.get("MaxObjectiveEvaluations", None if optimizer == "gridsearch" else 30)
    seconds = given.get("MaxTime", math.inf)
    partition = {name: given[name] for name in _PARTITIONS if name in given}
    if len(partition) > 1:
        raise check.error("give only one of 'Kfold', 'Holdout' and 'CVPartition'.")
    acquisition = given.get("AcquisitionFunctionName", _ACQUISITIONS[0])
    check.choice("AcquisitionFunctionName", acquisition, dict.fromkeys(_ACQUISITIONS))
    flag("UseParallel")  # the folds always are
    return SearchOptions(
        optimizer,
        None if count is None else check.count("MaxObjectiveEvaluations", count),
        math.inf if seconds == math.inf else check.positive("MaxTime", seconds),
        check.count("NumGridDivisions", given.get("NumGridDivisions", 10), least=2),
        partition or {"KFold": 5},
        bool(flag("Repartition")),
        flag("ShowPlots"),
        bool(check.count("Verbose", given.get("Verbose", 1) * 1, least=0)),
    )
