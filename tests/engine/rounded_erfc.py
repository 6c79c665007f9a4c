"""A correctly rounded erfc, as glibc has from 2.43, which a new process can give to the kernels."""

import ctypes
import functools
import math
from decimal import Decimal, localcontext

from octcompat._engine.loader import define_symbol


@functools.cache
def _root_of_pi(digits):
    """By the iteration of Gauss and Legendre."""
    with localcontext(prec=digits):
        a, b, t = Decimal(1), Decimal("0.5").sqrt(), Decimal("0.25")
        for step in range(digits.bit_length()):
            a, b, t = (a + b) / 2, (a * b).sqrt(), t - 2**step * ((a - b) / 2) ** 2
        return (a + b) / (2 * t.sqrt())


def erfc(value):
    if not -6 < value < 28:  # the result is 2, 0 or NaN
        return math.erfc(value)
    digits = 50 + 10 * int(value * value / 20)  # 1 - erf cancels x²/ln 10 of them
    with localcontext(prec=digits):
        x = Decimal(value)
        term, total, ratio, odd = +x, Decimal(0), 2 * x * x, 1
        while total + term != total:
            total, odd = total + term, odd + 2
            term *= ratio / odd
        return float(1 - 2 * total * (-x * x).exp() / _root_of_pi(digits))


_callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(erfc)


def install():
    define_symbol("erfc", ctypes.cast(_callback, ctypes.c_void_p).value)
