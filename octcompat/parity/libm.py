"""Whether two C libraries give the same bits, judged by their results on fixed arguments."""

import math
from collections.abc import Mapping

import numpy as np

from octcompat._octave.values import Floats
from octcompat.parity.live.session import Octave
from octcompat.parity.values import digest_of

FUNCTIONS = ("exp", "log", "pow", "erfc")
REFERENCE_NAME = "Octave 11.3 on glibc 2.43"
REFERENCE = {
    "exp": "bd7a1d03ff3c06c2deaf578c",
    "log": "93eaa7789688681a1f395bb4",
    "pow": "e8a03751aa8d9b63052391a0",
    "erfc": "1f20fafe91ffcafc8e4d7057",
}
_COUNT = 20_000  # good libraries disagree on as few as one argument in a thousand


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


def differing(probe: Mapping[str, str]) -> list[str]:
    """The functions on which this process's C library disagrees with the probed one."""
    return [name for name, digest in probe_python().items() if probe.get(name) != digest]
