"""What counts as identical, as rounding and as different, and the cause that is named."""

from types import SimpleNamespace

import numpy as np
import pytest

from octcompat.core import Cell
from octcompat.io import StructArray
from octcompat.port.check import Failure, Run, compare

A = np.random.default_rng(0).normal(size=(6, 6))
v = A[0]
history = np.linspace(2, 1, 60) + 0.001


def of_values(expected, actual, **options):
    return compare(Run(variables={"x": expected}), Run(variables={"x": actual}), **options)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (v[:, None], v),
        (v, v.tolist()),
        (np.float64(3), 3),
        (np.ones((1, 1)), True),
        (np.empty((0, 3)), ""),
        (np.array([0.0, np.nan, np.inf]), np.array([-0.0, np.nan, np.inf])),
        (A, list(A)),
        (A[:, :2], {"a": A[:, 0], "b": A[:, 1]}),
        (Cell([1.0, 2.0]), [1, 2]),
        (Cell([v[:, None], Cell(), ...]), [v, None, ...]),
        (np.array([[b"a", b" "], [b"b", b"c"]]), ["a", "bc"]),
        (SimpleNamespace(a=v[:, None], b="t"), {"b": "t", "a": v}),
        (StructArray([SimpleNamespace(a=1), SimpleNamespace(a=2)]), [{"a": 1}, {"a": 2}]),
    ],
)
def test_two_forms_of_one_value_are_identical(expected, actual):
    assert of_values(expected, actual).verdict == "identical"


@pytest.mark.parametrize(
    ("expected", "actual", "said"),
    [
        (A, A.T, "transposed"),
        (A[:2], A[:2].T, "x is 6x2, not 2x6. Likely cause: the matrix is transposed"),
        (A[:2], A[:2].ravel("F").reshape(2, 6), "row by row"),
        (np.array([1, 3]), np.array([0, 2]), "0-based"),
        (v, v[1:], "off by one"),
        (v[:, None], v[:, None] - v, "broadcast"),
        (A.sum(0), A.sum(), "axis"),
        (A.std(0, ddof=1), A.std(0), "n against n - 1, with n = 6"),
        (v.var(ddof=1), v.var(), "n against n - 1, with n = 6"),
        (A, np.random.default_rng(1).normal(size=(6, 6)), "another random stream"),
        (A, A + 1e-8 * A.T, "rounding that has grown"),
        (history, history + 1e-17 * 1.8 ** np.arange(60), "rounding that has grown"),
        (A, -A, "sign"),
        (A, A / 4, "0.25 times"),
        (3 * A, (3 * A).astype(int), "integers"),
        (np.array([1.5, np.inf]), np.array([1.5, 1e308]), "x(2) is 1e+308, not inf"),
        (np.array([1.5, 2]), np.array([1.5, np.nan]), "x(2) is nan, not 2"),
        (1e10, 1e10 + 1, "10000000001"),
        (np.uint64(2**63), np.uint64(2**63 + 1), "9223372036854775809"),
        ("a", 97, "not 1x1 text"),
        ("a ", "a", "x is 'a', not 'a '"),
        ("run 100000", "run 100001", "run"),
        (v, np.empty(0), "not 1x6"),
        (1.0, ..., "a function"),
        ({"a": 1}, {"a": 1, "b": 2}, "x.b is extra"),
        ({"n": 1e9, "c": Cell([1, 0.5])}, {"n": 1e9, "c": [1, 0.6]}, "x.c{2} is 0.6, not 0.5"),
        (1e-10, 1e-11, "1e-11"),
        (np.exp(-50), np.exp(-51), "x is"),
        (np.exp(-22), 0.0, "x is 0"),
        (np.exp(-23), 2 * np.exp(-23), "x is"),
    ],
)
def test_a_mistake_is_different_even_when_lenient(expected, actual, said):
    found = of_values(expected, actual, lenient=True)
    assert (found.verdict, found.variables) == ("different", ("x",))
    assert said in found.cause


def test_rounding_is_relative_to_the_largest_magnitude():
    found = of_values(np.array([1e3, 1e-7]), np.array([1e3, 2e-7]))
    assert (found.verdict, found.variables, found.rounded) == ("rounding", (), ("x",))
    assert of_values(np.array([1e3, 0.5]), np.array([1e3, 0.500002])).verdict == "different"


@pytest.mark.parametrize(
    ("expected", "actual"),
    [(0.1 + 0.2 - 0.3, 0.0), (v * 1e-16, A[1] * 1e-16), (np.pi * 1e-11, np.e * 1e-11)],
)
def test_noise_is_rounding_only_when_lenient(expected, actual):
    assert of_values(expected, actual).verdict == "different"
    assert of_values(expected, actual, lenient=True).verdict == "rounding"
    physics = (Run(variables={"G": 6.674e-11, "x": x}) for x in (expected, actual))
    assert compare(*physics, lenient=True).verdict == "different"


@pytest.mark.parametrize(
    ("expected", "actual", "verdict"),
    [
        ("loss 0.693147", "loss 0.693148", "rounding"),
        ("0.12345678901234567", "0.12345678901234501", "rounding"),
        ("off by 1.1e-17.", "off by -2e-16.", "rounding"),
        ("   0.0000   1", "  -0.0000   1", "rounding"),
        ("difference 2.28e-11", "difference 1.97e-11", "rounding"),
        ("loss 0.693147", "loss 0.693149", "different"),
        ("97.3%", "97.4%", "different"),
        ("0.0001", "0.0002", "different"),
        ("epoch 12345", "epoch 12346", "different"),
        ("tolerance 1e-10", "tolerance 1e-11", "different"),
        ("1.50000", "1.5", "different"),
        ("a  1", "a 1", "different"),
        ("loss 0.693147", "gain 0.693148", "different"),
    ],
)
def test_text_must_be_equal_unless_lenient(expected, actual, verdict):
    runs = Run(f"first\n{expected}\n"), Run(f"first\n{actual}\n")
    assert compare(*runs).verdict == "different"
    found = compare(*runs, lenient=True)
    assert (found.verdict, found.text_line) == (verdict, (2, expected, actual))


@pytest.mark.parametrize(("actual", "line"), [("a", (2, "", None)), ("a\n\n\nb", (3, None, ""))])
def test_text_that_is_shorter_or_longer_is_different(actual, line):
    found = compare(Run("a\n"), Run(actual), lenient=True)
    assert (found.verdict, found.text_line) == ("different", line)


def test_a_real_difference_is_named_before_an_earlier_rounding():
    expected = Run("0.123456\nno", {"a": 0.1, "b": 1, "c": 1})
    found = compare(
        expected, Run("0.123457\nyes", {"a": 0.1 + 1e-12, "c": 2, "b": 2}), lenient=True
    )
    assert (found.variables, found.rounded, found.text_line.number) == (("c", "b"), ("a",), 2)
    assert found.cause.startswith("c is 2")


def test_a_later_variable_may_show_the_cause():
    found = compare(Run("", {"w": 0.5, "loss": v}), Run("", {"w": 0.537, "loss": v[:-1]}))
    assert found.cause.startswith("w is 0.537, not 0.5. loss is 1x5, not 1x6. Likely cause: off by")


def test_names_are_matched_and_required():
    expected = Run(variables={"lambda": 1, "np": 2, "gone": 3, "a": 4, "a_": 5})
    actual = Run(variables={"lambda_": 1, "count": 2, "a": 4, "a_": 5, "new": 6})
    found = compare(expected, actual, renamed={"np": "count"})
    assert (found.verdict, found.compared) == ("identical", 4)
    assert compare(expected, actual, required=["gone", "lambda"]).variables == ("gone",)


@pytest.mark.parametrize(
    "run", [Run(), Run("\n"), Run("a", {"x": 1}, Failure("no")), Run("a", escaped="it tried")]
)
def test_a_failed_or_empty_run_is_not_identical_to_itself(run):
    found = compare(run, run)
    assert (found.verdict, found.variables, found.text_line) == ("different", (), None)


def test_a_rounding_may_change_how_a_matrix_is_shown():
    shown, whole = "a =\n        0   1.0000\n", "a =\n   0   1\n"
    expected = Run(shown, {"a": np.array([0, 1 - 2e-16])})
    assert compare(expected, Run(whole, {"a": [0, 1]}), lenient=True).verdict == "rounding"
    assert compare(expected, Run(whole, expected.variables), lenient=True).verdict == "different"
