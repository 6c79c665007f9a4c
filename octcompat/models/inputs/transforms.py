"""`ScoreTransform` and `ResponseTransform`: a name from these tables, or the user's function."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from octcompat._octave.errors import OctaveError, warn
from octcompat._octave.values import Floats, as_real_array
from octcompat.core.libm import exp, log

Transform: TypeAlias = str | Callable[[Floats], Any]


def _log_or_warn(values: Floats) -> Floats:
    if np.any(values < 0):
        warn("predict: the transform takes the logarithm of a negative value, which gives NaN.")
    return log(values)


def _is_largest(scores: Floats) -> Floats:
    marks = np.zeros(scores.shape)
    marks[np.arange(len(scores)), scores.argmax(axis=1)] = 1.0
    marks[np.isnan(scores).any(axis=1)] = np.nan
    return marks


_SCORE_TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {
    "doublelogit": lambda x: 1 / (1 + exp(-2 * x)),
    "invlogit": lambda x: _log_or_warn(x / (1 - x)),
    "ismax": _is_largest,
    "logit": lambda x: 1 / (1 + exp(-x)),
    "sign": np.sign,
    "symmetric": lambda x: 2 * x - 1,
    "symmetricismax": lambda x: 2 * _is_largest(x) - 1,
    "symmetriclogit": lambda x: 2 / (1 + exp(-x)) - 1,
}
_RESPONSE_TRANSFORMS = {"exp": exp, "log": _log_or_warn}
_NAMED = _SCORE_TRANSFORMS | _RESPONSE_TRANSFORMS

TRANSFORM_OPTION = {"classification": "ScoreTransform", "regression": "ResponseTransform"}


def parse_transform(caller: str, option: str, value: object) -> Transform:
    """Check the value of `option`, which is "ScoreTransform" or "ResponseTransform"."""
    of_scores = option == "ScoreTransform"
    if callable(value):
        _call(caller, option, value, np.eye(5) if of_scores else np.arange(1.0, 6.0))
        return value
    if not isinstance(value, str):
        raise OctaveError(f"{caller}: '{option}' must be a character vector or a function handle.")
    name = "none" if value.lower() == "identity" else value.lower()
    known = ["none", *(_SCORE_TRANSFORMS if of_scores else _RESPONSE_TRANSFORMS)]
    if name not in known:
        raise OctaveError(
            f"{caller}: unrecognized '{option}' function. Choose from {', '.join(known)}."
        )
    return name


def apply_transform(caller: str, option: str, transform: Transform, values: Floats) -> Floats:
    if not isinstance(transform, str):
        return _call(caller, option, transform, values)
    if transform == "none":
        return values
    with np.errstate(divide="ignore"):
        return _NAMED[transform](values)


def transform_text(transform: Transform) -> str:
    """What the property shows: the name, or `@` and the function's name."""
    if isinstance(transform, str):
        return transform
    return f"@{getattr(transform, '__name__', type(transform).__name__)}"


def _call(caller: str, option: str, function: Callable[[Floats], Any], values: Floats) -> Floats:
    with np.errstate(all="ignore"):  # Octave is silent about log(0) and the like
        result = as_real_array(function(values), logical=True)
    if result is None or result.shape != values.shape:
        raise OctaveError(
            f"{caller}: function handle for '{option}' must return the same size as its input."
        )
    return result
