"""Bits, bases, primes and permutations."""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.operators import aligned, minus, power
from octcompat.core.registry import function, row
from octcompat.core.values import (
    DOUBLE,
    Array,
    Value,
    array,
    cast,
    check_room,
    common_class,
    elements,
    number,
    numbers,
    texts,
    whole,
    wholes,
)
from octcompat.io._values import char_matrix

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def _naturals(caller: str, x: Value) -> Array:
    a = numbers(caller, x)
    if a.dtype.kind == "c" or not ((a >= 0) & (a % 1 == 0) & (a <= 2**53)).all():
        raise OctaveError(f"{caller}: the numbers must be whole, and from 0 to flintmax")
    return a.astype(np.int64)


def _of_pairs(
    name: str, compute: Callable[[Array, Array], Array], summary: str
) -> Callable[..., Value]:
    def pair(x: Value, y: Value) -> Value:
        a, b = aligned(name, array(x), array(y))
        is_signed = name in ("gcd", "lcm")
        found = compute(
            *(_naturals(name, np.abs(numbers(name, z)) if is_signed else z) for z in (a, b))
        )
        return cast(found * 1.0, common_class((a, b)))

    return row(name, lambda x, y, *more: functools.reduce(pair, more, pair(x, y)), summary)


bitand = _of_pairs("bitand", np.bitwise_and, "The bits that are in both.")
bitor = _of_pairs("bitor", np.bitwise_or, "The bits that are in either.")
bitxor = _of_pairs("bitxor", np.bitwise_xor, "The bits that are in just one.")
bitget = row(
    "bitget", lambda x, n: array(bitand(x, power(2, minus(n, 1)))) != 0, "The `n`th lowest bit."
)
gcd = _of_pairs("gcd", np.gcd, "The greatest common divisor.")
lcm = _of_pairs("lcm", lambda x, y: x // np.gcd(x, y) * (y * 1.0), "The least common multiple.")


@function()
def bitshift(x: Value, n: Value) -> Value:
    """The bits moved `n` places up, or down if `n` is negative."""
    a, places = aligned(
        "bitshift",
        _naturals("bitshift", x),
        np.reshape(wholes("bitshift", n), array(n).shape, "F").astype(int),
    )
    dtype = numbers("bitshift", x).dtype
    mask = (
        min(np.iinfo(dtype).max, 2**63 - 1)
        if dtype.kind in "iu"
        else 2 ** (np.finfo(dtype).nmant + 1) - 1
    )
    return (np.where(places < 0, a >> -places, a << places) & mask).astype(dtype)


@function(library=True)
def dec2base(x: Value, base: Value, width: Value = 0) -> Value:
    """A row of at least `width` digits for each number."""
    words = [np.base_repr(n, whole("dec2base", base)) for n in elements(_naturals("dec2base", x))]
    width = max([whole("dec2base", width), *map(len, words)])
    return char_matrix([word.zfill(width) for word in words])


@function()
def base2dec(s: Value, base: Value) -> Value:
    """The number that each row of digits spells, or NaN."""
    if not 2 <= (radix := whole("base2dec", base)) <= 36:
        raise OctaveError("base2dec: BASE must be between 2 and 36")
    words = [word.replace(" ", "").upper() for word in elements(texts("base2dec", s))]
    found = [int(x, radix) if x and set(x) <= set(_DIGITS[:radix]) else np.nan for x in words]
    return np.array(found, DOUBLE).reshape(-1, 1)


dec2bin = row("dec2bin", lambda x, width=0: dec2base(x, 2, width), "`dec2base` in base 2.")
dec2hex = row("dec2hex", lambda x, width=0: dec2base(x, 16, width), "`dec2base` in base 16.")
bin2dec = row("bin2dec", lambda s: base2dec(s, 2), "`base2dec` in base 2.")
hex2dec = row("hex2dec", lambda s: base2dec(s, 16), "`base2dec` in base 16.")


@function(library=True)
def primes(n: Value) -> Value:
    """The primes up to `n`."""
    check_room("primes", (1, (last := max(int(number("primes", n)), 1)) // 8))
    is_prime = np.ones(last + 1, bool)
    for k in range(2, math.isqrt(last) + 1):
        if is_prime[k]:
            is_prime[k * k :: k] = False
    return cast(is_prime.nonzero()[0][2:] * 1.0, numbers("primes", n).dtype)


@function()
def isprime(x: Value) -> Value:
    """Which elements are prime."""
    found = (a := _naturals("isprime", x)) > 1
    for k in wholes("isprime", primes(math.isqrt(a.max(initial=0)))):
        found &= (a % k != 0) | (a == k)
    return found


@function()
def perms(x: Value) -> Value:
    """A row for each order of the elements, from the reversed one to the given one."""
    a = array(x).ravel("F")
    check_room("perms", shape := (math.factorial(min(len(a), 20)), len(a)))
    orders = itertools.chain.from_iterable(itertools.permutations(range(len(a))[::-1]))
    return a[np.fromiter(orders, np.intp, math.prod(shape)).reshape(shape)]
