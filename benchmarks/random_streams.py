"""rand, randn, randi, randperm and seeding, with Octave's generators and MATLAB's."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time

GENERATORS = {"Twister": "state", "legacy": "seed"}
NUMPY = np.random.RandomState(1)  # the Mersenne Twister too
# The function, its arguments, and NumPy's nearest call.
DRAWS = [
    ("rand", (), NUMPY.rand),
    ("rand", (10, 5), partial(NUMPY.rand, 10, 5)),
    ("rand", (1000, 1000), partial(NUMPY.rand, 1000, 1000)),
    ("randn", (), NUMPY.randn),
    ("randn", (10, 5), partial(NUMPY.randn, 10, 5)),
    ("randn", (1000, 1000), partial(NUMPY.randn, 1000, 1000)),
    ("randn", (3000, 1), partial(NUMPY.randn, 3000, 1)),  # with nothing left that was read ahead
    ("randi", (6,), partial(NUMPY.randint, 1, 7)),
    ("randi", (6, 10, 5), partial(NUMPY.randint, 1, 7, (10, 5))),
    ("randi", (6, 1000, 1000), partial(NUMPY.randint, 1, 7, (1000, 1000))),
    ("randperm", (150,), partial(NUMPY.permutation, 150)),
    ("randperm", (1_000_000,), partial(NUMPY.permutation, 1_000_000)),
    ("normrnd", (5, 2, 100, 100), partial(NUMPY.normal, 5, 2, (100, 100))),
    ("unifrnd", (2, 5, 100, 100), partial(NUMPY.uniform, 2, 5, (100, 100))),
]
# MATLAB's generators, and the keyword that selects each. Octave is timed with the same keyword.
MATLAB_GENERATORS = {"Twister": None, "v4": "seed", "v5": "state"}
LONG_DRAWS = [
    ("rand", (1000, 1000)),
    ("randn", (1000, 1000)),
    ("randi", (6, 1000, 1000)),
    ("randperm", (50_000,)),
    ("randperm", (1_000_000,)),
    ("randperm", (2_000_000, 1_000_000)),
    ("randperm", (10_000_000, 1_000_000)),
    ("randsample", (10_000_000, 1_000_000)),
    ("normrnd", (5, 2, 1000, 1000)),
    ("unifrnd", (2, 5, 1000, 1000)),
]
FUNCTIONS = {name: getattr(oc, name) for name in ("rand", "randn", "randperm", "rng")}
# Lines of scripts, which read the same in both languages.
PATTERNS = [
    "rand('state', rand('state')); rand(3)",
    "s = rng(); randn(300, 1); rng(s); randn(300, 1)",
    "rng(5); rand(10, 5); randn(10, 5)",
    "rand(3000, 1); randn(3000, 1)",
    "rand(100, 100, 'single')",
    "randn(100, 100, 'single')",
    "randperm(10000000, 3000)",
]


def measure_matlab(octave) -> Iterator[Row]:
    for generator, keyword in MATLAB_GENERATORS.items():
        stream = oc.Stream(1, dialect="matlab")
        for function in (oc.rand, oc.randn) if keyword else ():
            function(keyword, 1, rng=stream)
        for name, args in LONG_DRAWS[:2] if keyword else LONG_DRAWS:
            code = f"{name}({', '.join(map(str, args))})"
            theirs = octave_time(octave, code, setup=f"rand ('{keyword or 'state'}', 1)")
            ours = python_time(partial(getattr(oc, name), *args, rng=stream))
            yield Row(code, f"MATLAB's {generator}", ours, {"Octave": theirs}, {"Octave": 1})


def measure(octave) -> Iterator[Row]:
    for _ in range(50):  # enough work to bring in the compiled loops
        oc.randn(1000, 1000)
    yield from measure_matlab(octave)
    for generator, keyword in GENERATORS.items():
        seeding = f"rand ('{keyword}', 1)"
        oc.rand(keyword, 1)
        for name, args, peer in DRAWS:
            code = f"{name}({', '.join(map(str, args))})"
            peers = {"Octave": octave_time(octave, code, setup=seeding)}
            if keyword == "state":
                peers["NumPy RandomState"] = python_time(peer)
            yield Row(code, generator, python_time(partial(getattr(oc, name), *args)), peers)
        for name, draw in ("rand", oc.rand), ("randn", oc.randn):
            ours = python_time(lambda draw=draw, key=keyword: (draw(key, 1), draw(300, 1)))
            theirs = octave_time(octave, f"{name} ('{keyword}', 1); {name} (300, 1)")
            yield Row(f"seed, then {name}(300, 1)", generator, ours, {"Octave": theirs})
    for code in PATTERNS:
        oc.rng(1)
        ours = python_time(partial(exec, compile(code, code, "exec"), dict(FUNCTIONS)))
        yield Row(code, "Twister", ours, {"Octave": octave_time(octave, code, setup="rng (1)")})
