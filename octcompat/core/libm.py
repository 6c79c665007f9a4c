"""`exp` and `log` from the C library, as in Octave. NumPy's own differ in the last bit."""

from octcompat._octave.values import Floats


def exp(values: Floats) -> Floats:
    return _apply(values, logarithm=False)


def log(values: Floats) -> Floats:
    return _apply(values, logarithm=True)


def _apply(values: Floats, *, logarithm: bool) -> Floats:
    from octcompat.core.libm_kernel import exp_or_log

    return exp_or_log(values.flatten(), logarithm).reshape(values.shape)
