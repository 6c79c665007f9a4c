"""scikit-learn estimators on the same engine. They need the `sklearn` extra."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from octcompat._data.classes import require_room_for_classes
from octcompat._data.encoding import Encoder
from octcompat._data.scaling import UNSCALED, Scaling, lower_medians
from octcompat._engine import minibatch
from octcompat._engine.codes import OCTAVE_ACTIVATIONS, Activation, Loss
from octcompat._engine.ensemble import DropRates
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem
from octcompat._engine.threads import available_cores
from octcompat._octave.checks import Checks, WeightTexts, as_weights, require_same_order
from octcompat._octave.limits import import_extra
from octcompat._octave.values import Floats, Integers
from octcompat._random import Stream
from octcompat._training.rescue import Advice, Run, rescued_and_folded, scaled
from octcompat._training.solving import FULL_LENGTH, divergence_notice, require_network_memory
from octcompat._training.trained import Predictor, Trained, training_curve
from octcompat.models import fit_bare_network

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import multiclass, validation  # noqa: E402

__all__ = ["FCNNClassifier", "FCNNRegressor"]

_ACTIVATIONS = {**OCTAVE_ACTIVATIONS, "logistic": Activation.SIGMOID, "identity": Activation.LINEAR}
_SOLVERS = {name: name for name in ("lbfgs", "sgd", "adam")}
_ADAM_VECTORS = 8
_BAD_WEIGHTS = "sample_weight must hold one finite, nonnegative number per row."
_WEIGHT_TEXTS = WeightTexts(
    _BAD_WEIGHTS, _BAD_WEIGHTS, _BAD_WEIGHTS, "sample_weight must not be all zero.", _BAD_WEIGHTS
)
_ADVICE = Advice(
    "a StandardScaler",
    "a TransformedTargetRegressor",
    "fitcnet or fitrnet with Standardize=False to get Octave's result",
)


class _FCNN(BaseEstimator):  # type: ignore[misc]
    _output: Activation
    _kind: Literal["classification", "regression"]

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (10,),
        activation: str = "relu",
        *,
        solver: str = "lbfgs",
        learning_rate_init: float = 0.001,
        batch_size: int = 64,
        max_iter: int = 1000,
        alpha: float = 0.0,
        dropout: float = 0.0,
        input_dropout: float = 0.0,
        dev_strength: float = 0.0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.learning_rate_init = learning_rate_init
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.alpha = alpha
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.dev_strength = dev_strength
        self.random_state = random_state

    def _read(
        self, X: ArrayLike, y: ArrayLike, sample_weight: Any, **checks: bool
    ) -> tuple[Floats, Any, Floats | None]:
        caller = type(self).__name__
        require_same_order(caller, X=X, y=y, sample_weight=sample_weight)
        inputs, targets = validation.validate_data(self, X, y, dtype=np.float64, **checks)
        if sample_weight is None:
            return inputs, targets, None
        weights = np.asarray(sample_weight, np.float64)
        weights = np.full(len(inputs), weights) if weights.ndim == 0 else weights
        return inputs, targets, as_weights(caller, weights, len(inputs), _WEIGHT_TEXTS)

    def _stream(self, check: Checks) -> Stream:
        state = self.random_state
        if isinstance(state, np.random.RandomState):
            return Stream(int(state.randint(2**32, dtype=np.int64)))
        if state is not None and not (isinstance(state, Integral) and 0 <= state < 2**32):
            raise check.error(
                "random_state must be None, a RandomState or an integer from 0 to 2**32 - 1."
            )
        return Stream(state)

    def _fit(self, X: Floats, targets: Any, outputs: int, weights: Floats | None) -> Self:
        """`targets` holds a response or a 0-based class for each row."""
        check = Checks(type(self).__name__)
        hidden = check.sizes("hidden_layer_sizes", self.hidden_layer_sizes)
        code = check.choice("activation", self.activation, _ACTIVATIONS)
        solver = check.choice("solver", self.solver, _SOLVERS)
        l2 = check.nonnegative("alpha", self.alpha) / (len(X) if weights is None else weights.sum())
        l2 *= 2 if self._output == Activation.LINEAR else 1  # MLPRegressor halves its squared error
        schedule = minibatch.Schedule(
            check.count("max_iter", self.max_iter),
            check.count("batch_size", self.batch_size),
            check.positive("learning_rate_init", self.learning_rate_init),
            DropRates(
                check.nonnegative("input_dropout", self.input_dropout, below=1),
                check.nonnegative("dropout", self.dropout, below=1),
            ),
            check.nonnegative("dev_strength", self.dev_strength),
            available_cores(),
        )
        if solver != "adam" and (any(schedule.rates) or schedule.dev_strength):
            raise check.error("dropout, input_dropout and dev_strength need solver='adam'.")
        if not hidden:
            raise check.error("hidden_layer_sizes must name at least one layer.")
        widths, stream = (X.shape[1], *hidden, outputs), self._stream(check)
        if solver == "adam":
            network, losses = self._by_adam(X, targets, weights, l2, widths, code, schedule, stream)
        else:
            options: dict[str, object] = {"LayerSizes": hidden, "Activations": code.name.lower()}
            options |= {"Solver": solver, "IterationLimit": schedule.epochs, "Weights": weights}
            options |= {"LearningRate": schedule.learning_rate} if solver == "sgd" else {}
            options["PredictorNames"] = getattr(self, "feature_names_in_", None)
            network, losses = fit_bare_network(
                check.caller, self._kind, X, targets, options, l2=l2, stream=stream, advice=_ADVICE
            )
        layers = range(len(widths) - 1)
        self.activation_ = code.name.lower()
        self.coefs_ = [network.weights(layer).T.copy() for layer in layers]
        self.intercepts_ = [network.biases(layer).copy() for layer in layers]
        self.loss_curve_, self.n_iter_ = losses, len(losses)
        return self

    def _by_adam(
        self, X: Floats, targets: Any, weights: Floats | None, l2: float, widths: tuple[int, ...],
        code: Activation, schedule: minibatch.Schedule, stream: Stream,
    ) -> tuple[Network, Floats]:  # fmt: skip
        require_network_memory(type(self).__name__, widths, _ADAM_VECTORS)
        if self._output == Activation.SOFTMAX:
            problem = Problem(X, targets, Loss.SOFTMAX_LOG, weights, l2)
        else:
            problem = Problem(X, targets[:, None], Loss.SQUARED_ERROR, weights, l2)

        def attempt(scaling: Scaling) -> Run:
            network = Network(widths, [code] * (len(widths) - 2) + [Activation.LINEAR])
            draws, chosen, divergence = stream.reserve(0), scaled(problem, scaling), ""
            network.initialize(draws)
            losses = minibatch.train(network, chosen, schedule, draws)
            if not np.isfinite(losses[-1]):
                network.parameters[:] = np.nan
                advice = "Scale the data, or lower learning_rate_init."
                divergence = divergence_notice("epoch", len(losses), advice)
            return Run(network, chosen, losses, schedule.epochs < FULL_LENGTH, divergence)

        advice = _ADVICE._replace(original="")
        run, scaling = rescued_and_folded(type(self).__name__, attempt(UNSCALED), attempt, advice)
        return run.network, run.losses * np.prod(scaling.y_sd) ** 2

    def _trained(self) -> Trained:
        codes = [_ACTIVATIONS[self.activation_]] * (len(self.coefs_) - 1) + [self._output]
        network = Network.from_layers([w.T for w in self.coefs_], self.intercepts_, codes)
        encoder = Encoder.of_numbers(
            network.widths[0], list(getattr(self, "feature_names_in_", ()))
        )
        prior, median = (getattr(self, name, None) for name in ("class_prior_", "median_response_"))
        return Trained(
            name=type(self).__name__,
            encoder=encoder,
            forward=Predictor(encoder, network, prior, median),
            classes=getattr(self, "classes_", None),
            prior=prior,
            step_name="Iteration" if self.solver == "lbfgs" else "Epoch",
            curves=lambda: [training_curve("loss", self.loss_curve_)],
        )

    def _scores(self, X: ArrayLike) -> tuple[Integers, Floats]:
        validation.check_is_fitted(self)
        inputs = validation.validate_data(self, X, dtype=np.float64, reset=False)
        return self._trained().forward(type(self).__name__, np.require(inputs, requirements="A"))


class FCNNClassifier(ClassifierMixin, _FCNN):  # type: ignore[misc]
    """A fully connected network with a softmax output, trained on cross entropy.

    With `random_state=s` and `alpha=0`, "lbfgs" and "sgd" give the weights that Octave's `fitcnet`
    gives after `rng(s)`. The global stream is never touched. A fit that fails on unscaled data is
    made again on standardised data, with a warning, and the scaling is folded into `coefs_`.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default (10,)
        The neurons in each hidden layer.
    activation : str, default "relu"
        Any that `fcnntrain` takes. "logistic" and "identity" mean "sigmoid" and "linear".
    solver : {"lbfgs", "sgd", "adam"}, default "lbfgs"
        Octave's two solvers, or textbook Adam: rows reshuffled each epoch, the mean gradient of
        a batch, bias corrections by step, and epsilon 1e-8 outside the square root.
    learning_rate_init : float, default 0.001
        The constant step size of "sgd" and "adam".
    batch_size : int, default 64
        The rows in each step of "adam". "sgd" takes one row at a time.
    max_iter : int, default 1000
        The most iterations of "lbfgs", or the epochs of the others, which never stop early.
    alpha : float, default 0
        The L2 penalty on the weights, without the biases, as in scikit-learn.
    dropout, input_dropout : float, default 0
        For "adam": the chance that a hidden activation, or an input, is dropped.
    dev_strength : float, default 0
        For "adam" with dropout: if positive, take the loss from a clean pass, and add this times
        each layer's variance over it and three dropped passes (Dropout Ensemble Variance).
    random_state : int, RandomState or None
        The seed. None starts from entropy.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels that have any weight.
    class_prior_ : ndarray
        Each class's share of the weight.
    coefs_, intercepts_ : list of ndarray
        Each layer's weights, as inputs by neurons, and biases.
    loss_curve_ : ndarray
        The objective at each iteration or epoch.
    n_iter_ : int
        The length of `loss_curve_`.
    """

    _output, _kind = Activation.SOFTMAX, "classification"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the rows of X and their labels."""
        inputs, labels, weights = self._read(X, y, sample_weight)
        multiclass.check_classification_targets(labels)
        if weights is not None:
            inputs, labels, weights = inputs[weights > 0], labels[weights > 0], weights[weights > 0]
        classes, codes = np.unique(labels, return_inverse=True)
        require_room_for_classes(type(self).__name__, len(classes), len(codes), "FCNNRegressor")
        self._fit(inputs, codes, len(classes), weights)
        totals = np.bincount(codes, weights)
        self.classes_, self.class_prior_ = classes, totals / totals.sum()
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The likeliest label of each row."""
        places, _ = self._scores(X)
        return self.classes_[places]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's probabilities, in the order of `classes_`."""
        return self._scores(X)[1]


class FCNNRegressor(RegressorMixin, _FCNN):  # type: ignore[misc]
    """A fully connected network with one linear output, trained on mean squared error.

    The parameters and attributes are those of `FCNNClassifier`, with `fitrnet` in place of
    `fitcnet`, and `median_response_` in place of the classes.
    """

    _output, _kind = Activation.LINEAR, "regression"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the rows of X and their responses."""
        inputs, responses, weights = self._read(X, y, sample_weight, y_numeric=True)
        responses = responses.astype(np.float64)
        self._fit(inputs, responses, 1, weights)
        self.median_response_ = lower_medians(responses[:, None], weights).item()
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The response of each row."""
        return self._scores(X)[1][:, 0]
