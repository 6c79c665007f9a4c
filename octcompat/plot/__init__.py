"""Figures, drawn with matplotlib. They need the `plot` extra, which loads on the first call."""

from octcompat.plot._chart import ConfusionMatrixChart, sortClasses
from octcompat.plot._confusion import confusionchart
from octcompat.plot._dependence import plotPartialDependence
from octcompat.plot._history import search_history, training_history
from octcompat.plot._regions import decision_regions
from octcompat.plot._residuals import residuals
from octcompat.plot._roc import roc_curve
from octcompat.plot._scatter import gscatter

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
