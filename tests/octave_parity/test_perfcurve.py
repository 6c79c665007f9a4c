import numpy as np

import octcompat as oc
from tests.octave_parity.harness import call, cell, parity_tests

_stream = oc.Stream(5)
LABELS = (_stream.uniform(60) < 0.4) * 1.0
SCORES = LABELS + _stream.uniform(60) * 2
TIED, WEIGHTS = np.floor(SCORES * 4) / 4, _stream.uniform(60)
WORDS = np.array(["fig", "pear", "plum"])[np.where(LABELS, 0, 1 + np.arange(60) % 2)]
GAPS = np.where(np.arange(60) % 9, SCORES, np.nan)
TWO, COARSE = (LABELS, SCORES, 1), (LABELS, TIED, 1)
CRITERIA = "sens reca recall fnr miss fall tnr spec accu acc tp fn fp tn rpp rnp"

CURVES = {
    "default": TWO,
    "ties": COARSE,
    "one score": (LABELS, np.ones(60), 1),
    "the other class": (LABELS, SCORES, 0),
    "rows": (LABELS.tolist(), SCORES.tolist(), 1),
    "single": (LABELS, SCORES.astype(np.float32), 1),
    "an infinite score": ([1, 0, 1, 0], [np.inf, 2, 1, -np.inf], 1),
    "NaN scores": (LABELS, GAPS, 1),
    "text": (np.where(LABELS, "yes", "no"), SCORES, "yes"),
    "one negative class": (WORDS, SCORES, "fig", "NegClass", "plum"),
    "two positive classes": (WORDS, SCORES, ["fig", "plum"]),
    "weights": (*COARSE, "Weights", WEIGHTS),
    "no weights": (*TWO, "Weights", None),
    "cost": (*TWO, "Cost", np.array([[0, 5], [0.3, 0]])),
    "uniform prior": (*COARSE, "Prior", "uniform", "YCrit", "accu"),
    "prior and weights": (*COARSE, "Prior", [0.1, 0.7], "Weights", WEIGHTS, "YCrit", "tp"),
    "XVals": (*TWO, "XVals", [0.5, 0, 0.13, 1, 7, -1]),
    "nearest XVals": (*TWO, "XVals", [0.5, 0, 0.13, 1], "UseNearest", "off"),
    "TVals": (*TWO, "TVals", [np.inf, 2, 1.234, 0, -5]),
    **{name: (*COARSE, "YCrit", name, "Weights", WEIGHTS) for name in CRITERIA.split()},
}
# Octave's area is NaN or negative for these, so only the curves are compared.
WITHOUT_AREA = {
    "precision and recall": (*TWO, "XCrit", "reca", "YCrit", "prec"),
    "npv": (*COARSE, "XCrit", "ppv", "YCrit", "npv"),
    "specificity": (*TWO, "XCrit", "spec", "YCrit", "sens", "XVals", [0.2, 0.9]),
}
BOOTSTRAPS = {
    "bca": (*TWO, "NBoot", 40),
    "bca with ties and weights": (*COARSE, "NBoot", 30, "Weights", WEIGHTS, "Alpha", 0.3),
    "bca at XVals": (*TWO, "NBoot", 50, "XVals", [0.1, 0.5], "YCrit", "accu"),
    "a rare class": ([1, 0, 0, 0, 0], [3, 4, 2, 1, 0], 1, "NBoot", 25),
    "percentile": (*TWO, "NBoot", 40, "BootType", "per", "Alpha", 0.2),
    "normal": (*COARSE, "NBoot", 20, "BootType", "normal"),
    "normal, far out": (*COARSE, "NBoot", 20, "BootType", "norm", "Alpha", 0.001),
}
REFUSED = {
    "no class": TWO[:2],
    "matrix of scores": ([1, 0], np.ones((2, 2)), 1),
    "logical scores": (LABELS, LABELS > 0, 1),
    "mixed labels": (cell(1, "a"), [1, 2], 1),
    "lengths": ([1, 0, 1], [1, 2], 1),
    "absent class": (LABELS, SCORES, 2),
    "odd options": (*TWO, "XCrit"),
    "numeric name": (*TWO, 1, 2),
    "unknown option": (*TWO, "Wieghts", WEIGHTS),
    "unknown criterion": (*TWO, "YCrit", "f1"),
    "both selections": (*TWO, "XVals", 0.5, "TVals", 1),
    "cost shape": (*TWO, "Cost", [0, 1]),
    "negative NBoot": (*TWO, "NBoot", -1),
    "Alpha": (*TWO, "Alpha", 1),
    "negative weight": (*TWO, "Weights", -WEIGHTS),
    "prior name": (*TWO, "Prior", "flat"),
    "prior values": (*TWO, "Prior", [1, 0]),
    "ProcessNaN": (LABELS, GAPS, 1, "ProcessNaN", "drop"),
    "BootType": (*TWO, "NBoot", 2, "BootType", "student"),
}

CASES = [
    *(call(name, "perfcurve", *args, nargout=7) for name, args in (CURVES | REFUSED).items()),
    *(call(name, "perfcurve", *args, nargout=3) for name, args in WITHOUT_AREA.items()),
    call("logical", "perfcurve", LABELS > 0, SCORES, True, nargout=6),
    call("three classes", "perfcurve", WORDS, SCORES, "fig", nargout=5),
    *(
        call(name, "perfcurve", *args, nargout=7, seed=3, libm=("erfc", "exp", "log", "pow"))
        for name, args in BOOTSTRAPS.items()
    ),
]

test_live, test_recorded = parity_tests(__file__, CASES)
