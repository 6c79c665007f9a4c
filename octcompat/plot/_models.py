"""What the figures of a model start from: its face, and the rows to draw."""

from typing import Any

from octcompat._data.encoding import as_predictor_matrix
from octcompat._data.tables import Table, as_pandas
from octcompat._octave.checks import Checks, require_same_order
from octcompat._octave.values import Floats, is_table
from octcompat._training.adapters import as_trained
from octcompat._training.trained import Trained


def read_model(check: Checks, model: object, X: object = None) -> Trained:
    trained = as_trained(check.caller, model, X)
    if trained is None:
        raise check.error(f"model must be a trained network, not a {type(model).__name__}.")
    return trained


def read_data(check: Checks, trained: Trained, X: Any, y: Any) -> tuple[Floats, Any, list[str]]:
    """The predictors, the responses if there are any, and the predictors' names."""
    names = trained.encoder.names
    if X is None:
        if trained.own_rows is None:
            raise check.error("give X, since this kind of model does not keep its data.")
        own = trained.own_rows()
        return own.X, own.Y if y is None else y, names
    require_same_order(check.caller, X=X, y=y)
    if is_table(X := as_pandas(X)):
        table = Table(check.caller, X)
        held = [y] if isinstance(y, str) else [] if y is not None else trained.response_names
        if isinstance(y, str) or (held and set(held) <= set(table.names)):
            y = table.responses(held)
        if not trained.encoder.by_name:
            names = [name for name in table.names if name not in held]
            X = X.take([table.place(name) for name in names], axis=1)
    elif (matrix := as_predictor_matrix(X, columns=len(names))) is None:
        raise check.error("X must be a real numeric matrix or a DataFrame.")
    elif matrix.shape[1] != len(names):
        raise check.error(f"X must have {len(names)} columns, not {matrix.shape[1]}.")
    return trained.read(check.caller, X, "X"), y, names
