"""Whichever way a product is computed, it has the bits of the plain left-to-right sum."""

import numpy as np
import pytest

from octcompat._engine import compiled
from octcompat._engine.compiler import record_kernel
from octcompat._engine.kernels.machine import Strided, start_of
from octcompat._engine.kernels.products import Product, compute, multiply_skipping_zeros
from octcompat._engine.layout import Floats, Matrix


@record_kernel
def run(a: Matrix, b: Matrix, bias: Floats, c: Matrix, only_skipping: bool) -> int:
    (rows, depth), width = a.shape, b.shape[1]
    left = Strided(start_of(a), a.strides[0] // 8, a.strides[1] // 8)
    product = Product(left, start_of(b), start_of(c), start_of(bias), 0, False, rows, depth, width)
    if only_skipping:
        return multiply_skipping_zeros(product)
    compute(product)
    return width


@pytest.fixture(autouse=True)
def _zeros_may_be_skipped():
    compiled.require("products.multiply_skipping_zeros")


def factors(rows, depth, width, filled):
    draws = np.random.default_rng(rows)
    a = draws.standard_normal((rows, depth)) * (draws.random((rows, depth)) < filled)
    a[rows // 2] = 0.0
    return a, draws.standard_normal((depth, width)), draws.standard_normal(width)


def assert_plain_sum(a, b, bias):
    ours, plain = np.empty((len(a), len(bias))), np.tile(bias, (len(a), 1))
    run(a, b, bias, ours, False)
    with np.errstate(invalid="ignore"):
        for column, row in zip(a.T, b, strict=True):
            plain += column[:, None] * row
    np.testing.assert_array_equal(ours, plain)
    np.testing.assert_array_equal(np.signbit(ours[ours == 0]), np.signbit(plain[ours == 0]))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("filled", [0.2, 1])
@pytest.mark.parametrize("shape", [(1, 5, 8), (25, 130, 72), (133, 70, 136), (260, 257, 296)])
def test_any_shape_and_share_of_zeros(shape, filled, order):
    a, b, bias = factors(*shape, filled)
    assert_plain_sum(a.copy(order), b, bias)


@pytest.mark.parametrize(("filled", "columns"), [(0.2, 128), (1, 0)])
def test_zeros_are_skipped_where_there_are_many(filled, columns):
    assert run(*factors(133, 70, 136, filled), np.empty((133, 136)), True) == columns


def test_zero_times_infinity_is_still_nan():
    a, b, bias = factors(133, 70, 136, 0.2)
    b[3, 5] = np.inf
    assert_plain_sum(a, b, bias)


def test_a_bias_of_minus_zero_keeps_its_effect():
    a, b, bias = factors(133, 70, 136, 0.2)
    assert_plain_sum(a, b, bias * 0)
