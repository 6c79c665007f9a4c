"""Whether two sides compute alike: their C libraries, and Octave's multiply-adds."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from octcompat._octave.values import Floats
from octcompat.parity.live.session import Octave
from octcompat.parity.values import digest_of

FUNCTIONS = ("exp", "log", "pow", "erfc")
FUSED = "fused multiply-add"
REFERENCE_NAME = "x86-64 Octave 11.3 on glibc 2.43"
REFERENCE = {
    "exp": "bd7a1d03ff3c06c2deaf578c",
    "log": "93eaa7789688681a1f395bb4",
    "pow": "e8a03751aa8d9b63052391a0",
    "erfc": "1f20fafe91ffcafc8e4d7057",
}
_COUNT = 20_000  # good libraries disagree on as few as one argument in a thousand
# Two rounded products cancel. If the second is not rounded, the first one's error is left.
_CANCELLING = "[~, y] = fcnnpredict ({[1, -1] / 3, 1}, {0, 0}, 'linear', 'linear', [1, 1] / 3);"


def _arguments() -> tuple[Floats, Floats, Floats]:
    spread = (np.arange(1, _COUNT + 1) * 0.6180339887498949) % 1.0
    return spread * 12 - 6, spread * 2, np.full(_COUNT, 2.0)


def probe_python() -> dict[str, str]:
    """A fingerprint of each function in this process's C library."""
    signed, positive, twos = (column.tolist() for column in _arguments())
    results = (
        map(math.exp, signed),
        map(math.log, positive),
        map(math.pow, signed, twos),
        map(math.erfc, signed),
    )
    digests = (digest_of(np.fromiter(result, float)) for result in results)
    return dict(zip(FUNCTIONS, digests, strict=True))


def probe_octave(octave: Octave) -> dict[str, str]:
    """A fingerprint of each function in Octave's C library."""
    inputs = dict(zip(("signed", "positive", "twos"), _arguments(), strict=True))
    code = "y = [exp(signed), log(positive), signed .^ twos, erfc(signed)];"
    return dict(zip(FUNCTIONS, map(digest_of, octave.run(code, inputs, "y").T), strict=True))


def fuses(octave: Octave) -> bool:
    """Whether Octave's networks multiply and add with one rounding, where octcompat has two."""
    return bool(octave.run(_CANCELLING, outputs="y") != 0)


def differing(probe: Mapping[str, str], *, fused: bool = False) -> list[str]:
    """The functions on which this process disagrees with the probed C library, then `FUSED`."""
    unlike = [name for name, digest in probe_python().items() if probe.get(name) != digest]
    return [*unlike, FUSED] if fused else unlike


def causes(unlike: Collection[str]) -> list[str]:
    """What `differing` found, in words."""
    found = ["Octave fuses multiply-adds, as builds for ARM do"] if FUSED in unlike else []
    if names := [name for name in FUNCTIONS if name in unlike]:
        found.append(f"Octave uses another C library, which differs in {', '.join(names)}")
    return found
