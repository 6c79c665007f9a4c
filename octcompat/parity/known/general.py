"""Known differences that no one function owns."""

import re

import numpy as np

from octcompat.parity.comparison import compare
from octcompat.parity.known.evidence import Evidence, Known, numbers
from octcompat.parity.libm import FUSED
from octcompat.parity.report import ROUNDING

_INTERNAL_ERROR = re.compile(
    r"octave_base_value::|wrong type argument|out of bound|index \(|nonconformant"
    r"|subscripts must be|' undefined|operator .* not implemented|dimensions mismatch"
    r"|conversion of .* failed|invalid conversion|cannot be indexed|called with too many inputs"
)
_TRAINED = r"printed|Mdl\.(Layer[WB]|Loss\b|Accuracy|Gradient\b|Step\b|Criterion|\w*History|Conv)"


def _c_library_drift(e: Evidence) -> bool:
    used = {"exp", "log", "pow", *(["erfc"] if e.has_text("gelu") else [])}
    return bool(used & set(e.unlike)) and _drifts(e)


def _fused_drift(e: Evidence) -> bool:
    return FUSED in e.unlike and _drifts(e)


def _drifts(e: Evidence) -> bool:
    """A fit that starts as Octave's does, and differs only in what training makes."""
    if not e.differs_only_in(_TRAINED):
        return False
    for found in e.attempt.differences:  # only a history may be of another length
        if found.what not in ("value", "text") and not (found.epoch or "History" in found.path):
            return False
    if not any(found.epoch for found in e.attempt.differences):
        return False
    if e.name == "fcnntrain":
        ours, theirs = e.result.Loss, e.theirs["Loss"]
    else:
        ours, theirs = e.result.TrainingHistory.TrainingLoss, e.theirs["TrainingHistory"]
        theirs = theirs["TrainingLoss"]
    return bool(compare(np.ravel(ours)[:2], numbers(theirs)[:2], rtol=ROUNDING))


def _both_refuse(e: Evidence) -> bool:
    ours, theirs = e.attempt.error, e.attempt.call.error
    if ours is None or theirs is None or re.match(r"\w+Error: ", ours):
        return False
    from_inside = re.match(r"(grp2idx|isnan): ", theirs) and e.name.startswith("fit")
    return bool(from_inside or _INTERNAL_ERROR.search(theirs))


_DRIFT = "the same to about 1e-14 at first; the two fits can then drift apart, soonest under L-BFGS"
ARITHMETIC = (
    Known(
        "fcnntrain fitcnet fitrnet",
        "An Octave that fuses multiply-adds, as builds for ARM do; `octcompat doctor` says whether "
        "yours does",
        "rounds once where x86-64 builds round twice",
        f"an x86-64 Octave's bits: {_DRIFT}",
        _fused_drift,
        lasting=True,
    ),
    Known(
        "fcnntrain fitcnet fitrnet",
        "Python and Octave use C libraries that differ in the last bit of `erfc` (for GELU), "
        "`exp`, `log` or `pow`; `octcompat doctor` says whether they do",
        "its own library's bits",
        _DRIFT,
        _c_library_drift,
        lasting=True,
    ),
)
KNOWN = (
    *ARITHMETIC,
    Known(
        "",
        "Bad input that Octave does not check",
        "fails further in, with a message about its internals such as `index (_,3): out of bound`",
        "an error that names the cause",
        _both_refuse,
        ("rand (1, 'x');",),
    ),
    Known(
        "test training",
        "`c.test (k)` or `c.training (k)` in a ported script",
        "one element of the first fold's mask",
        "the mask of fold `k`, as in MATLAB",
    ),
    Known(
        "disp display",
        "A table, categorical, model or partition inside a struct",
        "lists its properties in a general form",
        "shows it as it shows itself",
    ),
    Known(
        "",
        "A call that is refused",
        "may already have advanced `rand`",
        "draws nothing",
    ),
    Known(
        "",
        "A result larger than the machine's memory",
        "aborts or swaps",
        "an error, before anything is allocated",
    ),
)
