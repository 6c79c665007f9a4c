"""`residuals`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from octcompat._octave.checks import Checks
from octcompat._octave.values import as_observations, as_real_array
from octcompat._training.adapters import AnyNetwork
from octcompat.plot import _canvas as canvas
from octcompat.plot._models import read_data, read_model
from octcompat.plot._scatter import draw_groups, group_styles

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def residuals(
    model: AnyNetwork, X: Any = None, y: Any = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw a regression's residuals, true less predicted, against its predictions.

    Parameters
    ----------
    model
        Any kind of regression: from `fcnntrain`, `fitrnet`, `octcompat.mlp` or
        `octcompat.dropout`, or an estimator. A cross-validated model shows each of its own rows
        as predicted by the fold that left it out.
    X
        A matrix or a DataFrame. By default the model's own rows, if it keeps them.
    y
        The true responses, with a column for each output, or the name of a column of X.
    ax
        Where to draw. By default a new figure, unless the current axes are blank.

    Returns
    -------
    Axes
    """
    check = Checks("residuals")
    canvas.check_axes(check.caller, ax)
    trained = read_model(check, model, X)
    if trained.classes is not None and not trained.may_be_regression:
        raise check.error("a classifier has no residuals. Use confusionchart.")
    if trained.held_out and X is not None:
        raise check.error(
            "a cross-validated model shows its own rows. For others, use model.Trained."
        )
    rows, given, _ = read_data(check, trained, X, y)
    predicted = trained.held_out() if trained.held_out else trained.forward(check.caller, rows)[1]
    fitted = np.reshape(predicted, (len(rows), -1))
    truth = as_real_array(given, logical=True)
    if truth is not None and truth.shape == (1, len(rows)):
        truth = truth.T
    if truth is None or (truth := as_observations(truth, rows=len(rows))).shape != fitted.shape:
        raise check.error(
            f"y must hold the true responses: {len(fitted)} x {fitted.shape[1]} numbers."
        )

    names = list(trained.response_names) or [f"Output {j + 1}" for j in range(fitted.shape[1])]
    groups = np.tile(np.arange(len(names)), len(fitted))
    if X is None and trained.own_rows and (held := trained.own_rows().validation):
        names, groups = ["Training", "Validation"], np.repeat([0, 1], [len(rows) - held, held])
    ax = canvas.choose_axes(ax)
    ax.axhline(0, color="0.4", linewidth=0.8)
    styles = group_styles(len(names), sym="o" if fitted.size < 2000 else ".", siz=5)
    lines = draw_groups(ax, fitted.ravel(), (truth - fitted).ravel(), groups, names, styles)
    if len(lines) > 1:
        canvas.add_legend(ax, lines, names, points=fitted.size)
    response = getattr(given, "name", None) or ", ".join(trained.response_names) or "response"
    canvas.label_axes(ax, xlabel=f"Predicted {response}", ylabel="Residual (true less predicted)")
    return ax
