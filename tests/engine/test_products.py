"""Whichever way a product is computed, it has the bits of the plain left-to-right sum."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from octcompat._engine import compiled
from octcompat._engine.compiler import record_kernel
from octcompat._engine.kernels.machine import Strided, start_of
from octcompat._engine.kernels.products import compute
from octcompat._engine.kernels.sparse import multiply_skipping_zeros
from octcompat._engine.kernels.tiles import Product
from octcompat._engine.layout import Matrix, lanes


@record_kernel
def run(a: Matrix, b: Matrix, first: Matrix, c: Matrix, only_skipping: bool) -> bool:
    (rows, depth), width = a.shape, b.shape[1]
    left = Strided(start_of(a), a.strides[0] // 8, a.strides[1] // 8)
    step, from_zero = width * (len(first) > 1), len(first) == 0
    product = Product(
        left, start_of(b), start_of(c), start_of(first), step, from_zero, rows, depth, width
    )
    if only_skipping:
        return multiply_skipping_zeros(product)
    compute(product)
    return True


@pytest.fixture(autouse=True, scope="module")
def _every_way_is_loaded():
    compiled.prepare_wide_products()


def factors(rows, depth, width, left=1.0, right=1.0, first_rows=1):
    """`left` and `right` are the shares of nonzeros."""
    draws = np.random.default_rng(rows)
    a = draws.standard_normal((rows, depth)) * (draws.random((rows, depth)) < left)
    b = draws.standard_normal((depth, width)) * (draws.random((depth, width)) < right)
    a[rows // 2] = 0.0
    return a, b, draws.standard_normal((first_rows, width))


def assert_plain_sum(a, b, first):
    plain = np.zeros((len(a), b.shape[1]))
    plain[:] = first if len(first) else 0.0
    ours = plain.copy() if len(first) > 1 else np.full_like(plain, np.nan)
    run(a, b, ours if len(first) > 1 else first, ours, False)
    with np.errstate(invalid="ignore"):
        for column, row in zip(a.T, b, strict=True):
            plain += column[:, None] * row
    np.testing.assert_array_equal(ours, plain)
    np.testing.assert_array_equal(np.signbit(ours[ours == 0]), np.signbit(plain[ours == 0]))


SIZES = st.integers(1, 70) | st.sampled_from([127, 128, 129, 257, 300])
SHARES = st.sampled_from([0.2, 1.0])
LAYOUTS = st.sampled_from([np.array, np.asfortranarray, lambda a: a.repeat(2, 1)[::-1, ::2]])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(SIZES, SIZES, st.integers(1, 40), SHARES, SHARES, st.integers(0, 2), LAYOUTS)
def test_any_shape_layout_and_share_of_zeros(rows, depth, vectors, left, right, start, lay_out):
    a, b, first = factors(rows, depth, vectors * lanes(), left, right, (0, 1, rows)[start])
    assert_plain_sum(lay_out(a), b, first)


@pytest.mark.parametrize(("left", "right"), [(0.2, 1), (1, 0.2), (1, 1)])
def test_zeros_are_skipped_where_there_are_many(left, right):
    sides = factors(133, 140, 136, left, right, 0)
    assert run(*sides, np.empty((133, 136)), True) == (left != right)


@pytest.mark.parametrize("side", [0, 1])
def test_zero_times_infinity_is_still_nan(side):
    sides = factors(133, 140, 136, *[(1, 0.2), (0.2, 1)][side], 0)
    sides[side][3, 5] = np.inf
    assert_plain_sum(*sides)


def test_a_bias_of_minus_zero_keeps_its_effect():
    a, b, bias = factors(133, 70, 136, 0.2)
    assert_plain_sum(a, b, bias * 0)
