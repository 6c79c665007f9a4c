"""`as_trained`: the face of any model, including structs and other people's estimators."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, Protocol, TypeAlias

import numpy as np

from octcompat._data.classes import places_of
from octcompat._data.encoding import DummyCoding, Encoder, complete_rows
from octcompat._data.tables import Table, as_pandas, level_texts
from octcompat._engine.codes import Activation
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, as_struct, is_pandas, is_table
from octcompat._training.structs import checked_network, read_struct
from octcompat._training.trained import Curve, Predictor, Trained, TrainedNetwork, training_curve


class Estimator(Protocol):
    def fit(self, X: Any, y: Any) -> Any: ...


AnyNetwork: TypeAlias = TrainedNetwork | Estimator | SimpleNamespace | Mapping[str, Any]


def as_trained(caller: str, model: Any, sample: object = None) -> Trained | None:
    """None for what is no trained network. A pipeline's levels are taken from `sample`."""
    is_estimator = hasattr(model, "get_params") and hasattr(model, "predict")
    if is_estimator and not hasattr(model, "n_features_in_"):
        raise OctaveError(f"{caller}: this {type(model).__name__} has not been fitted.")
    if hasattr(type(model), "_trained"):
        trained: Trained = model._trained()
        return trained
    if (fields := as_struct(model)) is not None and "LayerWeights" in fields:
        return _of_struct(caller, fields)
    return _Foreign(caller, model, as_pandas(sample)).trained() if is_estimator else None


def struct_history(fields: Mapping[str, Any]) -> tuple[str, list[Curve]]:
    """What a step is called, and the curves."""
    curves = [training_curve("loss", fields.get("Loss"))]
    curves.append(training_curve("accuracy", fields.get("Accuracy")))
    return "Iteration" if "Gradient" in fields else "Epoch", curves


def _of_struct(caller: str, fields: Mapping[str, Any]) -> Trained:
    network = checked_network(caller, *read_struct(caller, fields))
    outputs, encoder = network.widths[-1], Encoder.of_numbers(network.widths[0])
    # Only SGD records which it was, by its accuracy; a softmax shows it too.
    is_classifier = "Accuracy" in fields or network.activations[-1] == Activation.SOFTMAX
    is_by_sgd = "Loss" in fields and "Gradient" not in fields
    is_unknown = not (is_classifier or is_by_sgd or outputs == 1)
    return Trained(
        name="struct",
        encoder=encoder,
        forward=Predictor(encoder, network),
        classes=np.arange(1, outputs + 1) if is_classifier or is_unknown else None,
        may_be_regression=is_unknown,
    )


class _Foreign:
    """An estimator or a pipeline, which is handed rows in the form that it was fitted on."""

    def __init__(self, caller: str, model: Any, sample: Any) -> None:
        self._model, self._classes = model, getattr(model, "classes_", None)
        self._last = model.steps[-1][1] if hasattr(model, "steps") else model
        self._names: list[str] = list(getattr(model, "feature_names_in_", ()))
        self._levels: dict[int, Any] = {}
        if is_pandas(sample, "Series") and len(self._names) > 1:  # one row
            sample = sample.to_frame().T.infer_objects()
        if self._names and is_table(sample):
            table = Table(caller, sample)
            for place, dtype in enumerate(table.dtypes(self._names)):
                if dtype.kind not in "fiub":
                    self._levels[place] = table.column(self._names[place]).factorize()[1]

    def trained(self) -> Trained:
        count, last = self._model.n_features_in_, self._last
        encoder = Encoder.of_numbers(count, self._names)
        if self._levels:
            numbers = {j: np.arange(1.0, len(own) + 1) for j, own in self._levels.items()}
            texts = [level_texts(self._levels.get(j, np.empty(0))) for j in range(count)]
            encoder = Encoder(self._names, DummyCoding(count, numbers), texts)
        has_history = hasattr(last, "loss_curve_")
        return Trained(
            name=type(self._model).__name__,
            encoder=encoder,
            forward=self._forward,
            classes=self._classes,
            prior=getattr(last, "class_prior_", None),
            step_name="Iteration" if str(getattr(last, "solver", "")) == "lbfgs" else "Epoch",
            curves=(lambda: [training_curve("loss", last.loss_curve_)]) if has_history else None,
        )

    def _forward(self, caller: str, X: Floats) -> tuple[Integers, Floats]:
        complete = complete_rows(X)
        try:
            return self._predict(X)  # a pipeline may fill the gaps itself
        except ValueError:
            if complete.all():
                raise
        places, outputs = self._predict(np.where(complete[:, None], X, 1.0))
        places[~complete] = np.argmax(getattr(self._last, "class_prior_", 0))
        outputs[~complete] = getattr(self._last, "median_response_", np.nan)
        return places, outputs

    def _predict(self, X: Floats) -> tuple[Integers, Floats]:
        rows: Any = X
        if self._names:
            import pandas as pd

            rows = pd.DataFrame(X, columns=self._names)
            for place, levels in self._levels.items():
                codes = np.nan_to_num(X[:, place]).astype(np.int64) - 1
                rows[self._names[place]] = levels.array.take(codes, allow_fill=True)
        predicted = self._model.predict(rows)
        if self._classes is None:
            return np.zeros(len(X), np.int64), np.array(predicted, np.float64).reshape(len(X), -1)
        places = places_of(predicted, self._classes)
        if hasattr(self._model, "predict_proba"):
            return places, np.array(self._model.predict_proba(rows), np.float64)
        return places, np.eye(len(self._classes))[places]
