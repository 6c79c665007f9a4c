"""Model formulas of main effects, such as `y ~ a + b` and `y ~ . - c`."""

import re
from collections.abc import Sequence

from octcompat._octave.errors import OctaveError

_TOKEN = re.compile(r"`[^`]+`|[\w.]+|\S")
_NAME = re.compile(r"`[^`]+`|[\w.]+")


def parse_formula(caller: str, formula: str, columns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The responses and the predictors that a formula names, in the order written.

    Commas separate responses. Terms are added and removed from left to right. A dot stands for
    every other column, `1` (an intercept) is passed over, and backticks quote a name such as
    `` `a b` ``.
    """
    left, tilde, right = formula.partition("~")
    if tilde and not left.strip():
        raise OctaveError(f"{caller}: '{formula}' names no response.")
    tokens = _TOKEN.findall(left)
    if len(tokens) % 2 == 0 or set(tokens[1::2]) - {","} or not all(map(_NAME.match, tokens[::2])):
        raise _malformed(caller, formula)
    responses = [token.strip("`") for token in tokens[::2]]
    others = [column for column in columns if column not in responses]
    predictors = list(_sum_of_terms(caller, formula, _TOKEN.findall(right), others))
    held = set(columns)
    for name in [*responses, *predictors]:
        if name not in held:
            raise OctaveError(
                f"{caller}: the model formula names '{name}', which the table does not hold."
            )
    if set(responses) & set(predictors):
        raise OctaveError(
            f"{caller}: a model formula cannot name the response among its predictors."
        )
    return responses, predictors


def _sum_of_terms(
    caller: str, formula: str, tokens: list[str], others: list[str]
) -> dict[str, None]:
    """Evaluate the right-hand side. Dicts serve as ordered sets."""
    open_groups: list[tuple[dict[str, None], str]] = []
    terms: dict[str, None] = {}
    sign: str | None = "+"  # None between a term and the operator that follows it
    for token in tokens:
        if sign is None and token in "+-":
            sign = token
        elif sign is None and token in "*:^/(":
            raise OctaveError(
                f"{caller}: a model formula holds main effects only, so no products, powers or "
                "wildcards."
            )
        elif sign is None and token == ")" and open_groups:
            terms = _combine(*open_groups.pop(), list(terms))
        elif sign and token == "(":
            open_groups.append((terms, sign))
            terms, sign = {}, "+"
        elif sign and _NAME.fullmatch(token):
            names = others if token == "." else [] if token == "1" else [token.strip("`")]
            terms, sign = _combine(terms, sign, names), None
        else:
            raise _malformed(caller, formula)
    if sign or open_groups:
        raise _malformed(caller, formula)
    return terms


def _combine(terms: dict[str, None], sign: str, names: list[str]) -> dict[str, None]:
    for name in names:
        if sign == "+":
            terms[name] = None
        else:
            terms.pop(name, None)
    return terms


def _malformed(caller: str, formula: str) -> OctaveError:
    return OctaveError(
        f"{caller}: '{formula}' is not a model formula. Write it as 'response ~ a + b'."
    )
