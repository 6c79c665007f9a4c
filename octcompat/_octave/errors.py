"""The one error type and the one warning type that users see."""

import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from types import FrameType

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MOST_LISTED = 12
# What MATLAB's toolboxes, scikit-learn and Keras call the same setting.
_SYNONYMS = (
    "iterationlimit epochs maxepochs numepochs maxiter maxiterations iterations niter",
    "layersizes hidden hiddensizes hiddenlayers hiddenlayersize hiddenlayersizes neurons units",
    "learningrate learnrate initiallearnrate learningrateinit lr",
    "lambda alpha l2 l2regularization regularization weightdecay",
    "activations activation transferfcn",
    "standardize standardizedata normalize normalization scale",
    "solver optimizer trainfcn",
    "weights sampleweight",
    "kfold cv folds nsplits numfolds",
    "holdout testsize",
)


class OctaveError(ValueError):
    """A refused call.

    The message starts with the function's name and Octave's own text, where Octave has one.
    A hint may follow.
    """


class OctaveWarning(UserWarning):
    """A call that ran as asked, but whose result is unlikely to be what was wanted."""


def warn(message: str) -> None:
    """Issue an `OctaveWarning` that points at the user's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame = frame.f_back
        level += 1
    warnings.warn(message, OctaveWarning, stacklevel=level)


def unknown_name_hint(name: object, valid: Iterable[str]) -> str:
    """A sentence that names an unknown option, and the valid one that was likely meant."""
    import difflib

    by_lower_case = {option.lower(): option for option in valid}
    plain = str(name).lower().replace("_", "")
    same = [word for group in _SYNONYMS if plain in group.split() for word in group.split()]
    meant = [option for option in by_lower_case if option.replace("_", "") in same]
    if meant := meant or difflib.get_close_matches(str(name).lower(), by_lower_case, n=1):
        return f"Unknown name '{name}'; the nearest valid one is '{by_lower_case[meant[0]]}'."
    choices = f"; the valid ones are {', '.join(by_lower_case.values())}" if by_lower_case else ""
    return f"Unknown name '{name}'{choices}."


def listed(values: Sequence[object]) -> str:
    """The first few values, for a message."""
    more = ", ..." if len(values) > _MOST_LISTED else ""
    return ", ".join(map(repr, values[:_MOST_LISTED])) + more
