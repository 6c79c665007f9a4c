"""Figures, drawn with matplotlib. They need the `plot` extra, which loads on the first call."""

import importlib as _importlib
import typing as _typing

__all__ = [
    "ConfusionMatrixChart",
    "confusionchart",
    "decision_regions",
    "gscatter",
    "plotPartialDependence",
    "residuals",
    "roc_curve",
    "search_history",
    "sortClasses",
    "training_history",
]
_HOMES = ("chart", "confusion", "scatter", "dependence", "history", "regions", "residuals", "roc")

if _typing.TYPE_CHECKING:
    from octcompat.plot._chart import ConfusionMatrixChart, sortClasses
    from octcompat.plot._confusion import confusionchart
    from octcompat.plot._dependence import plotPartialDependence
    from octcompat.plot._history import search_history, training_history
    from octcompat.plot._regions import decision_regions
    from octcompat.plot._residuals import residuals
    from octcompat.plot._roc import roc_curve
    from octcompat.plot._scatter import gscatter
else:
    # These load the models, which a script that uses only `figures` should not wait for.

    def __getattr__(name: str) -> object:
        if name == "figures":
            return _importlib.import_module(f"{__name__}.figures")
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        homes = (_importlib.import_module(f"{__name__}._{home}") for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))

    def __dir__() -> list[str]:
        return [*__all__, "figures"]
