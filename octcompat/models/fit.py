"""`fitcnet` and `fitrnet`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack, overload

from octcompat._data.tables import as_pandas
from octcompat._engine.network import Network
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, as_choice, is_table
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat._training.rescue import Advice
from octcompat.models.fitting.folds import Folds, asks_for_folds, partition_maker
from octcompat.models.fitting.training import prepare_fit
from octcompat.models.full import (
    ClassificationNeuralNetwork,
    FullModel,
    RegressionNeuralNetwork,
    train_full,
)
from octcompat.models.inputs.arguments import Data, observations_in_columns
from octcompat.models.inputs.dataset import paired_rows
from octcompat.models.inputs.options import (
    FIT_FUNCTION,
    ClassifierFoldOptions,
    ClassifierOptions,
    Kind,
    RegressionFoldOptions,
    RegressionOptions,
    collect_options,
)
from octcompat.models.partitioned import (
    ClassificationPartitionedModel,
    PartitionedModel,
    RegressionPartitionedModel,
)


@overload
def fitcnet(
    X: Data, Y: Data, *, rng: RngArgument = None, **options: Unpack[ClassifierOptions]
) -> ClassificationNeuralNetwork: ...
@overload
def fitcnet(
    X: Data, Y: Data, *, rng: RngArgument = None, **options: Unpack[ClassifierFoldOptions]
) -> ClassificationPartitionedModel: ...
@overload
def fitcnet(X: Data, Y: Data, *pairs: object, rng: RngArgument = None) -> Any: ...
def fitcnet(
    X: object = None, Y: object = None, *pairs: object, rng: RngArgument = None, **options: object
) -> Any:
    """Train a neural network classifier, with the same bits as Octave.

    Options are keywords or `'Name', value` pairs, in any letter case. A row with no label or no
    weight is dropped. One that lacks a predictor stays in the model, but is not trained on.

    If the network ends no better than a constant, as on unscaled data it often does, and
    `Standardize` was not given, it is trained again with `Standardize=True`, with a warning.

    Parameters
    ----------
    X : array or DataFrame
        One row per observation. In a DataFrame, columns of text, booleans or categories are
        categorical predictors.
    Y : array or str
        The labels: numbers, booleans, text or categories. With a DataFrame it may instead be a
        column's name, or a formula such as `"Species ~ Length + Width"`. A column that is identical
        to labels given here is taken for them, and is no predictor.
    rng : seed or Stream, optional
        Draw from this instead of the global stream.

    Other Parameters
    ----------------
    LayerSizes : int or list of int, default 10
        The neurons in each hidden layer.
    Activations : str or list of str, default "relu"
        For all hidden layers or for each: "relu", "tanh", "sigmoid", "linear" (or "none"),
        "lrelu" (or "prelu"), "elu", "gelu" or "softmax".
    OutputLayerActivation : str, default "softmax"
        "softmax" trains on cross entropy, any other on squared error.
    Standardize : bool, optional
        Centre and scale each numeric predictor. By default only if the fit fails without it;
        False always gives Octave's result.
    Solver : {"lbfgs", "sgd"}, default "lbfgs"
        L-BFGS on all rows at once, or gradient descent one row at a time.
    IterationLimit : int, default 1000
        The most iterations of L-BFGS, or the epochs of SGD.
    LearningRate : float, default 0.003
        For SGD only.
    GradientTolerance, LossTolerance, StepTolerance : float, default 1e-6
        L-BFGS stops when the largest slope, the loss or the largest step is this small.
    DisplayInfo : bool, default False
        Print Octave's progress text.
    Weights : array, optional
        A weight for each row.
    CategoricalPredictors : "all", or 1-based columns, names or a mask, optional
        Each of these predictors becomes one 0/1 input per level.
    PredictorNames : list of str, optional
        Names for a matrix's columns, or the columns of a DataFrame to use.
    ResponseName : str, optional
        A name for the response.
    ClassNames : array, optional
        The classes to train on, in the order of the scores. By default all, sorted.
    Prior : "empirical", "uniform", array or struct, default "empirical"
        Each class's share of the weight. A struct has `ClassNames` and `ClassProbs`. A Series or
        a dict is matched by label.
    Cost : matrix or struct, optional
        The cost of taking the row's class for the column's. It affects losses, not `predict`.
        A struct has `ClassNames` and `ClassificationCosts`. A DataFrame is matched by label.
    ScoreTransform : str or function, default "none"
        Applied to the scores: "doublelogit", "invlogit", "ismax", "logit", "sign", "symmetric",
        "symmetricismax", "symmetriclogit" or "identity".
    Lambda : float, default 0
        Minimise MATLAB's objective: the mean loss divided by the number of outputs, plus Lambda/2
        times the sum of squared weights and biases. This option and those below are MATLAB's.
    Verbose : {0, 1, 2}, default 0
        Unless 0, print a line of figures as training goes.
    VerboseFrequency : int, default 1
        The iterations between those lines.
    StoreHistory : bool
        Changes nothing: `TrainingHistory` is always stored.
    ValidationData : (X, Y), (X, Y, weights) or DataFrame, optional
        Stop when the loss on these rows no longer falls, and return the best weights.
    ValidationFrequency : int, default 1
        The iterations between checks of that loss.
    ValidationPatience : float, default 6
        Stop after this many checks in a row with no new lowest loss.
    ObservationsIn : {"rows", "columns"}, default "rows"
        How the matrix X is laid out.
    LayerWeightsInitializer : {"glorot", "he"}, optional
        The range of the initial weights of every layer. By default each activation picks its own.
    LayerBiasesInitializer : {"zeros", "ones"}, optional
        The initial biases. By default they are small and random.
    OptimizeHyperparameters : "auto", "all", names, or the result of `hyperparameters`, optional
        Search for the settings with the least cross-validated loss, and train with those. "auto"
        varies `Activations`, `Lambda`, `LayerSizes` and `Standardize`. It needs the `tune` extra.
    HyperparameterOptimizationOptions : dict or struct, optional
        How to search: `Optimizer`, `MaxObjectiveEvaluations`, `MaxTime`, `NumGridDivisions`,
        `Kfold`, `Holdout`, `CVPartition`, `Repartition`, `ShowPlots` and `Verbose`.
    CrossVal, KFold, Holdout, Leaveout, CVPartition : optional
        Return what `crossval` would for this fit; `CrossVal="on"` means 10 folds.

    Returns
    -------
    ClassificationNeuralNetwork or ClassificationPartitionedModel

    Examples
    --------
    >>> iris = load("fisheriris")
    >>> Mdl = fitcnet(iris.meas, iris.species, LayerSizes=[5, 3], Standardize=True, rng=1)
    >>> predict(Mdl, [5.0, 3.4, 1.5, 0.2]).tolist()
    ['setosa']
    """
    return _fit(
        ClassificationNeuralNetwork, ClassificationPartitionedModel, X, Y, pairs, options, rng
    )


@overload
def fitrnet(
    X: Data, Y: Data, *, rng: RngArgument = None, **options: Unpack[RegressionOptions]
) -> RegressionNeuralNetwork: ...
@overload
def fitrnet(
    X: Data, Y: Data, *, rng: RngArgument = None, **options: Unpack[RegressionFoldOptions]
) -> RegressionPartitionedModel: ...
@overload
def fitrnet(X: Data, Y: Data, *pairs: object, rng: RngArgument = None) -> Any: ...
def fitrnet(
    X: object = None, Y: object = None, *pairs: object, rng: RngArgument = None, **options: object
) -> Any:
    """Train a neural network for regression, on squared error, with the same bits as Octave.

    It takes the arguments of `fitcnet`, except `ClassNames`, `Prior`, `Cost`, `ScoreTransform`
    and the activation "softmax".

    Parameters
    ----------
    X : array or DataFrame
        One row per observation.
    Y : array or str
        The responses, with a column for each if there are several. With a DataFrame, it may be
        the name of a column, a list of names, or a formula such as `"a, b ~ x"`.
    rng : seed or Stream, optional
        Draw from this instead of the global stream.

    Other Parameters
    ----------------
    OutputLayerActivation : str, default "none"
        The activation of the output layer.
    ResponseTransform : {"none", "identity", "exp", "log"} or function, default "none"
        Applied to the predictions. The network is still trained on Y as given.
    StandardizeResponses : bool, optional
        Train on centred and scaled responses, and fold the scale into the output layer. By default
        if there are several, or if the fit fails without it.

    Returns
    -------
    RegressionNeuralNetwork or RegressionPartitionedModel
    """
    return _fit(RegressionNeuralNetwork, RegressionPartitionedModel, X, Y, pairs, options, rng)


def fit_bare_network(
    caller: str, kind: Kind, X: Floats, Y: object, options: Mapping[str, object], *, l2: float,
    stream: Stream, advice: Advice,
) -> tuple[Network, Floats]:  # fmt: skip
    """For the estimators: a fit's network, which takes raw inputs, and its losses.

    `l2` is scikit-learn's kind of penalty, which spares the biases.
    """
    fit = prepare_fit(caller, kind, X, Y, options)
    fit.problem = replace(fit.problem, l2=l2, l2_biases=False)
    fields = fit.run_alone(stream, advice)
    network = fields.network()
    fields.encoder().scaling.fold_inputs(network.matrix(0))
    return network, fields.TrainingHistory["TrainingLoss"]


def _fit(
    full: type[FullModel],
    partitioned: type[PartitionedModel],
    X: object,
    Y: object,
    pairs: Sequence[object],
    keywords: Mapping[str, object],
    rng: RngArgument,
) -> FullModel | PartitionedModel:
    caller, name = FIT_FUNCTION[full._kind], full.__name__
    if X is None or Y is None:
        raise OctaveError(f"{caller}: too few arguments.")
    if len(pairs) % 2:
        raise OctaveError(f"{caller}: Name-Value arguments must be in pairs.")
    options = collect_options(name, full._kind, pairs, keywords)
    if not is_table(X := as_pandas(X)):
        paired_rows(caller, X, Y, observations_in_columns(name, options))  # under Octave's name
    stream = resolve_stream(caller, rng)
    cross_validates = asks_for_folds(caller, options)
    fit = prepare_fit(name, full._kind, X, Y, options)
    if not cross_validates:
        return full._from_fields(train_full(caller, fit, options, stream))
    if not as_choice(options.get("OptimizeHyperparameters", "none"), ["none"]):
        raise OctaveError(
            f"{caller}: a search cannot return a cross-validated model. Choose its folds in "
            "'HyperparameterOptimizationOptions', or call crossval on its result."
        )
    # Passing over the full fit's draws gives the folds of crossval(fitcnet(...)), without that fit.
    make_partition = partition_maker(caller, fit.fields, options)
    folds = Folds(partitioned.__name__, fit.fields, fit.data.levels)
    return partitioned._from_fields(folds.cross_validate(make_partition, stream, fit.draw_count))
