"""Each method of the models as a function, so that `predict(Mdl, X)` ports as it is written."""

import os
import sys
from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, Unpack, overload

from octcompat._data.classes import LabelArray
from octcompat._octave.calls import TOO_MANY_INPUTS, octave_arity, refuse_unpacking
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats
from octcompat._random import RngArgument
from octcompat._training.adapters import AnyNetwork, as_trained
from octcompat._training.trained import Trained
from octcompat.io import MatlabObject, read_variables
from octcompat.models.files.octave_reader import InvalidModel, read_fields
from octcompat.models.full import (
    NETWORK_CLASSES,
    ClassificationNeuralNetwork,
    FullModel,
    RegressionNeuralNetwork,
)
from octcompat.models.inputs.arguments import Data
from octcompat.models.inputs.options import PartitionOptions
from octcompat.models.networks import Classifier, NetworkModel, Regressor
from octcompat.models.partitioned import (
    ClassificationPartitionedModel,
    PartitionedModel,
    RegressionPartitionedModel,
)
from octcompat.models.scoring import predictor
from octcompat.models.scoring.held_out import FoldChoice, FoldLossOptions
from octcompat.models.scoring.predictor import EdgeOptions, LossOptions, PredictOptions
from octcompat.stats import crossval_function
from octcompat.stats.validation import CrossvalOptions

Compacted = TypeVar("Compacted", covariant=True)
Rows: TypeAlias = Data | None


class _Compactable(Protocol[Compacted]):
    def compact(self) -> Compacted: ...


def _invalid(Mdl: object, name: str, needs: str) -> OctaveError:
    if Mdl is None:
        return OctaveError(f"{name}: too few input arguments.")
    if isinstance(Mdl, MatlabObject):
        return OctaveError(f"{name}: {Mdl!r}")
    if isinstance(Mdl, PartitionedModel):
        hint = "Use the kfold functions, or one of the models in Mdl.Trained."
    else:
        hint = f"It needs {needs}."
    kind = type(Mdl).__name__
    return OctaveError(f"{name}: invalid first input argument. A {kind} has no {name}. {hint}")


def _method(Mdl: object, name: str) -> Callable[..., Any]:
    method: Callable[..., Any] | None = getattr(Mdl, name, None)
    if method is None and name.startswith("kfold"):
        raise _invalid(Mdl, name, "a cross-validated model, from crossval")
    if method is None:
        raise _invalid(Mdl, name, "a full model from fitcnet or, where it applies, fitrnet")
    return method


def _trained(Mdl: object, name: str, X: object) -> Trained:
    trained = Mdl._trained() if isinstance(Mdl, NetworkModel) else as_trained(name, Mdl, X)
    if trained is None or trained.held_out is not None:
        raise _invalid(Mdl, name, "a trained network")
    if trained.classes is None and name in ("margin", "edge"):
        raise _invalid(Mdl, name, "a classifier")
    return trained


@overload
def predict(
    Mdl: Regressor, XC: Data, *pairs: object, nargout: Literal[1] = 1,
    **options: Unpack[PredictOptions],
) -> Floats: ...  # fmt: skip
@overload
def predict(
    Mdl: Classifier | AnyNetwork, XC: Data, *pairs: object, nargout: Literal[1] = 1,
    **options: Unpack[PredictOptions],
) -> LabelArray: ...  # fmt: skip
@overload
def predict(
    Mdl: AnyNetwork, XC: Data, *pairs: object, nargout: Literal[2],
    **options: Unpack[PredictOptions],
) -> tuple[LabelArray, Floats]: ...  # fmt: skip
def predict(
    Mdl: object = None, XC: object = None, *pairs: object, nargout: int | None = None,
    **options: object,
) -> Any:  # fmt: skip
    """Predict with any trained network.

    That is a full or compact model, a network from `octcompat.mlp` or `octcompat.dropout`, a
    struct from `fcnntrain`, or a fitted estimator.

    A row that lacks a predictor, or holds a level that training did not see, gets NaN scores and
    the class with the largest prior, or the median response.

    Other Parameters
    ----------------
    XC : array or DataFrame
        One row per observation. The columns of a frame, from pandas or another library,
        are matched by name.
    ObservationsIn : {"rows", "columns"}, default "rows"
        How a matrix is laid out.
    nargout : int
        2 for a classifier's scores as well.

    Returns
    -------
    labels : array or Categorical
        With the type of the training labels; for a regression, the responses.
    scores : ndarray
        A column for each of `ClassNames`, after `ScoreTransform`.
    """
    trained = _trained(Mdl, "predict", XC)
    if nargout is None and trained.classes is not None:
        refuse_unpacking("predict", sys._getframe(1))
    return predictor.predict(trained, XC, pairs, options, 1 if nargout is None else nargout)


@overload
def loss(
    Mdl: AnyNetwork, X: Data, Y: Rows = None, *pairs: object,
    OutputType: Literal["average"] = "average", **options: Unpack[LossOptions],
) -> float: ...  # fmt: skip
@overload
def loss(
    Mdl: AnyNetwork, X: Data, Y: Rows = None, *pairs: object, OutputType: Literal["per-response"],
    **options: Unpack[LossOptions],
) -> Floats: ...  # fmt: skip
def loss(
    Mdl: object = None, X: object = None, Y: object = None, *pairs: object, **options: object
) -> Any:
    """The weighted mean loss: `loss(Mdl, X, Y)`, `loss(Mdl, table, name)` or `loss(Mdl, table)`.

    It judges what `predict` returns, for any network that `predict` takes. So a row that lacks a
    predictor counts with the likeliest class or the median response, and makes a loss that is
    computed from scores NaN.

    Other Parameters
    ----------------
    LossFun : str or function
        For a classifier: "mincost" (the default), "classiferror" or "classifcost", or one
        computed from scores: "binodeviance", "crossentropy", "exponential", "hinge", "logit" or
        "quadratic". For a regression: "mse", or a function of `(Y, predictions, weights)`.
    Weights : array, optional
        A weight for each row. The prior plays no part.
    OutputType : {"average", "per-response"}, default "average"
        For several responses: the mean of their errors, or each.
    ObservationsIn : {"rows", "columns"}, default "rows"
        How a matrix is laid out.
    """
    return predictor.loss(_trained(Mdl, "loss", X), X, Y, pairs, options)


def margin(
    Mdl: AnyNetwork | None = None, X: Rows = None, Y: Rows = None, *pairs: object,
    **options: Unpack[PredictOptions],
) -> Floats:  # fmt: skip
    """Each row's score for its true class, less its best other score. Data are as for `loss`."""
    return predictor.margin(_trained(Mdl, "margin", X), X, Y, pairs, options)


def edge(
    Mdl: AnyNetwork | None = None, X: Rows = None, Y: Rows = None, *pairs: object,
    **options: Unpack[EdgeOptions],
) -> float:  # fmt: skip
    """The mean margin. Each class's `Weights` are scaled to sum to its prior."""
    return predictor.edge(_trained(Mdl, "edge", X), X, Y, pairs, options)


@overload
def resubPredict(Mdl: RegressionNeuralNetwork, *, nargout: Literal[1] = 1) -> Floats: ...
@overload
def resubPredict(Mdl: ClassificationNeuralNetwork, *, nargout: Literal[1] = 1) -> LabelArray: ...
@overload
def resubPredict(
    Mdl: ClassificationNeuralNetwork, *, nargout: Literal[2]
) -> tuple[LabelArray, Floats]: ...
@octave_arity("resubPredict", too_many=TOO_MANY_INPUTS, several_outputs=True)
def resubPredict(Mdl: object = None, *, nargout: int = 1) -> Any:
    """`predict` for a full model's own rows."""
    return _method(Mdl, "resubPredict")(nargout=nargout)


def resubLoss(
    Mdl: FullModel | None = None, *pairs: object, **options: Unpack[LossOptions]
) -> float:
    """`loss` for a full model's own rows, weighted by `Mdl.W` unless `Weights` is given."""
    value: float = _method(Mdl, "resubLoss")(*pairs, **options)
    return value


@octave_arity("resubMargin", too_many=TOO_MANY_INPUTS)
def resubMargin(Mdl: ClassificationNeuralNetwork | None = None) -> Floats:
    """`margin` for a full classifier's own rows."""
    values: Floats = _method(Mdl, "resubMargin")()
    return values


@octave_arity("resubEdge", too_many=TOO_MANY_INPUTS)
def resubEdge(Mdl: ClassificationNeuralNetwork | None = None) -> float:
    """`edge` for a full classifier's own rows, weighted by `Mdl.W`."""
    value: float = _method(Mdl, "resubEdge")()
    return value


@octave_arity("compact", too_many=TOO_MANY_INPUTS)
def compact(Mdl: _Compactable[Compacted] | None = None) -> Compacted:
    """A model that predicts the same, without the training rows. An `mlp` network has one too."""
    small: Compacted = _method(Mdl, "compact")()
    return small


@overload
def crossval(
    Mdl: ClassificationNeuralNetwork, *pairs: object, rng: RngArgument = None,
    **options: Unpack[PartitionOptions],
) -> ClassificationPartitionedModel: ...  # fmt: skip
@overload
def crossval(
    Mdl: RegressionNeuralNetwork, *pairs: object, rng: RngArgument = None,
    **options: Unpack[PartitionOptions],
) -> RegressionPartitionedModel: ...  # fmt: skip
@overload
def crossval(
    Mdl: Literal["mse", "mcr"], *pairs: object, rng: RngArgument = None,
    **options: Unpack[CrossvalOptions],
) -> float: ...  # fmt: skip
@overload
def crossval(
    Mdl: Callable[..., object], *pairs: object, rng: RngArgument = None,
    **options: Unpack[CrossvalOptions],
) -> Floats: ...  # fmt: skip
def crossval(Mdl: Any = None, *pairs: object, rng: RngArgument = None, **options: Any) -> Any:
    """Train a full model again on each fold of its data, with the same bits as Octave.

    Folds train side by side, through joblib: `joblib.parallel_config` picks the backend and the
    number of jobs. The result does not depend on either. Give at most one option.

    With a function or a loss's name first, as in `crossval(f, X, y)`, it is
    `octcompat.stats.crossval_function`.

    Other Parameters
    ----------------
    KFold : int, default 10
        The number of folds. A classifier's are stratified.
    Holdout : float
        Make one fold, which leaves out this share of the rows.
    Leaveout : {"on", "off"}
        Make a fold for each row.
    CVPartition : cvpartition
        The folds, over `Mdl.NumObservations` rows.
    rng : seed or Stream, optional
        Draw from this instead of the global stream.

    Returns
    -------
    ClassificationPartitionedModel or RegressionPartitionedModel
    """
    if Mdl is not None and not hasattr(Mdl, "_trained"):  # a function, or the name of a loss
        return crossval_function(Mdl, *pairs, rng=rng, **options)
    return _method(Mdl, "crossval")(*pairs, rng=rng, **options)


@overload
def kfoldPredict(Mdl: RegressionPartitionedModel, *, nargout: Literal[1] = 1) -> Floats: ...
@overload
def kfoldPredict(Mdl: ClassificationPartitionedModel, *, nargout: Literal[1] = 1) -> LabelArray: ...
@overload
def kfoldPredict(
    Mdl: ClassificationPartitionedModel, *, nargout: Literal[2]
) -> tuple[LabelArray, Floats]: ...
@overload
def kfoldPredict(
    Mdl: ClassificationPartitionedModel, *, nargout: Literal[3]
) -> tuple[LabelArray, Floats, Floats]: ...
@octave_arity("kfoldPredict", several_outputs=True)
def kfoldPredict(Mdl: object = None, *pairs: object, nargout: int = 1, **options: object) -> Any:
    """Predict each row with the fold that left it out.

    A classifier gives labels, then scores, then expected costs, up to `nargout=3`. A class that
    a fold never saw scores 0 there. A row that no fold left out, as with `Holdout`, gets NaN
    scores and a missing label: NaN, "" or, among booleans, pandas' NA.
    """
    return _method(Mdl, "kfoldPredict")(*pairs, nargout=nargout, **options)


@overload
def kfoldLoss(
    Mdl: PartitionedModel, *pairs: object, Mode: Literal["average"] = "average",
    **options: Unpack[FoldLossOptions],
) -> float: ...  # fmt: skip
@overload
def kfoldLoss(
    Mdl: PartitionedModel, *pairs: object, Mode: Literal["individual"],
    **options: Unpack[FoldLossOptions],
) -> Floats: ...  # fmt: skip
def kfoldLoss(Mdl: object = None, *pairs: object, **options: object) -> Any:
    """The mean loss on the rows that the folds left out.

    A regression weights the rows by `Mdl.W`; a classifier counts them alike.

    Other Parameters
    ----------------
    LossFun : str or function
        For a classifier: "classiferror" (the default), "classifcost", "mincost", or a function of
        `(membership, scores, weights, cost)`. For a regression: "mse", or a function of
        `(Y, predictions, weights)`.
    Mode : {"average", "individual"}, default "average"
        One number, or an array with one for each fold.
    Folds : list of int, optional
        The 1-based folds to count.
    """
    return _method(Mdl, "kfoldLoss")(*pairs, **options)


@octave_arity("kfoldMargin", too_many=TOO_MANY_INPUTS)
def kfoldMargin(Mdl: ClassificationPartitionedModel | None = None) -> Floats:
    """Each row's margin under the fold that left it out."""
    values: Floats = _method(Mdl, "kfoldMargin")()
    return values


@overload
def kfoldEdge(
    Mdl: ClassificationPartitionedModel, *pairs: object, Mode: Literal["average"] = "average",
    **options: Unpack[FoldChoice],
) -> float: ...  # fmt: skip
@overload
def kfoldEdge(
    Mdl: ClassificationPartitionedModel, *pairs: object, Mode: Literal["individual"],
    **options: Unpack[FoldChoice],
) -> Floats: ...  # fmt: skip
def kfoldEdge(Mdl: object = None, *pairs: object, **options: object) -> Any:
    """The mean margin on the rows left out. `Mode` and `Folds` are as for `kfoldLoss`."""
    return _method(Mdl, "kfoldEdge")(*pairs, **options)


@octave_arity("kfoldfun", too_many=TOO_MANY_INPUTS)
def kfoldfun(
    Mdl: PartitionedModel | None = None, fun: Callable[..., object] | None = None
) -> Floats:
    """A row for each fold, from `fun(model, Xtrain, Ytrain, Wtrain, Xtest, Ytest, Wtest)`."""
    values: Floats = _method(Mdl, "kfoldfun")(fun)
    return values


@octave_arity("savemodel", too_many=TOO_MANY_INPUTS)
def savemodel(Mdl: NetworkModel | None = None, fname: str | os.PathLike[str] | None = None) -> None:
    """Write a full or compact model in the format that `loadmodel` reads, here and in Octave.

    A named transform is kept. One that is a Python function is refused, as the file cannot hold
    it. A failure leaves any old file whole.
    """
    _method(Mdl, "savemodel")(fname)


def loadmodel(filename: str | os.PathLike[str] | None = None) -> Any:
    """Read a full or compact network that `savemodel` wrote, here or in Octave.

    Nothing in the file is evaluated, and nothing is drawn from the random stream.

    Parameters
    ----------
    filename : str or path
        The file.

    Returns
    -------
    model
        One of the four network classes. It predicts what the saved model did, bit for bit.

    Raises
    ------
    OctaveError
        If the file is damaged, holds another kind of model, or has a custom transform.
    """
    if filename is None:
        raise OctaveError("loadmodel: too few arguments.")
    variables = read_variables("load", filename)
    name = variables.pop("classdef_name", None)
    if not isinstance(name, str):
        raise OctaveError(
            f"loadmodel: '{filename}' does not contain a Classification or Regression object."
        )
    if name not in NETWORK_CLASSES:
        raise OctaveError(
            f"loadmodel: '{name}' is not supported. '{filename}' must hold a neural network."
        )
    model = NETWORK_CLASSES[name]
    try:
        fields = read_fields(variables, model._kind, is_full=issubclass(model, FullModel))
    except InvalidModel as cause:
        raise OctaveError(f"{name}.load_model: invalid model in '{filename}'. {cause}") from None
    return model._from_fields(fields)
