"""Arguments drawn by Hypothesis, through whole families of `core` and through the live Octave."""
# ruff: noqa: E501

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from octcompat import core
from octcompat.core import values
from tests.octave_parity import core_calls

pytestmark = pytest.mark.slow
EXAMPLES = 60
SPECIAL = [0.0, -0.0, 1, -1, 2, 0.5, -2.5, np.inf, -np.inf, np.nan]
SIDES = st.sampled_from([1, 1, 2, 2, 3, 3, 4, 7, 0])
NUMBERS = ["double"] * 6 + ["single", "logical", "int8", "uint8", "int32"]


def fill(seed, shape, kind, style):
    draws = np.random.default_rng(seed)
    numbers = {
        "real": lambda: draws.standard_normal(shape) * 10.0 ** draws.integers(-2, 4),
        "ties": lambda: draws.integers(-3, 4, shape) * 1.0,
        "whole": lambda: draws.integers(-200, 200, shape) * 1.0,
        "special": lambda: draws.choice(SPECIAL, shape),
    }[style]()
    with np.errstate(all="ignore"):
        if kind == "char":
            return values.cast(97 + np.nan_to_num(numbers % 4), values.CHAR)
        if kind in ("cell", "struct"):
            items = [x if kind == "cell" else {"a": x, "b": "t"} for x in numbers.ravel()]
            return (
                values.cells(items, shape) if kind == "cell" else values.structs(items, shape, "ab")
            )
        return numbers > 0 if kind == "logical" else values.cast(numbers, values.CLASSES[kind])


@st.composite
def arrays(draw, kinds=NUMBERS, shape=None, styles=("real", "real", "ties", "whole", "special")):
    shape = shape or tuple(
        draw(st.lists(SIDES, min_size=2, max_size=draw(st.sampled_from([2, 2, 3]))))
    )
    chosen = (draw(st.sampled_from(choices)) for choices in (kinds, styles))
    return values.value(fill(draw(st.integers(0, 2**32)), shape, *chosen))


def shape_of(x):
    return values.array(x).shape


@st.composite
def alone(draw, kinds=NUMBERS):
    return {"x": draw(arrays(kinds)), "d": draw(st.integers(1, 3)), "k": draw(st.integers(-2, 3))}


@st.composite
def pairs(draw):
    x = draw(arrays([*NUMBERS, "char"]))
    shape = tuple(draw(st.sampled_from([n, n, n, 1, 1, 2])) for n in shape_of(x))
    return {"x": x, "y": draw(arrays(shape=shape)), "s": draw(arrays(shape=(1, 1)))}


@st.composite
def matrices(draw):
    m, n, k = (draw(st.sampled_from([2, 3, 5, 9, 17, 70])) for _ in range(3))
    shapes = {"A": (n, n), "B": (n, k), "C": (m, n), "v": (n, 1), "K": (2, 3)}
    return {name: draw(arrays(["double"], shape, ["real"])) for name, shape in shapes.items()}


@st.composite
def subscripts(draw, extent):
    kind = draw(st.sampled_from(["colon", "colon", "one", "one", "several", "mask"]))
    if kind in ("colon", "one"):
        return ":" if kind == "colon" else draw(st.integers(1, extent + 1))
    draws = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = extent if kind == "mask" else draw(st.integers(0, 3))
    shape = draw(st.sampled_from([(1, count), (count, 1), (count // 2, 2)]))
    chosen = draws.integers(1, extent + 1 + draw(st.booleans()) + (not extent), shape)
    return values.value(draws.random(shape) < 0.5 if kind == "mask" else chosen * 1.0)


@st.composite
def indexed(draw):
    kind = draw(st.sampled_from([*NUMBERS, "char", "cell", "cell", "struct"]))
    x, count = draw(arrays([kind])), draw(st.sampled_from([1, 1, 2, 2, 2, 3]))
    sides = [*shape_of(x), 1, 1]
    extents = [*sides[: count - 1], int(np.prod(sides[count - 1 :]))]
    subs = core.Cell(draw(subscripts(extent)) for extent in extents)
    counts = [
        n if isinstance(s, str) else int(core.nnz(s)) for s, n in zip(subs, extents, strict=True)
    ]
    kinds = [kind] if kind == "struct" else [kind, "double", "int8"]
    return {
        "x": x,
        "subs": subs,
        "y": draw(arrays(kinds, (*counts, 1))),
        "s": draw(arrays(kinds, (1, 1))),
    }


@st.composite
def ranges(draw):
    tenths = st.integers(-30, 30).map(lambda n: n / 10)
    step = st.sampled_from([0.1, -0.1, 0.01, 0.3, 1 / 3, -0.7, 1, 2, np.pi / 7])
    a, s = draw(tenths), draw(step)
    b = draw(tenths | st.integers(0, 50).map(lambda n: a + n * s))
    return {"a": a, "s": s, "b": b, "n": draw(st.integers(0, 60))}


@st.composite
def printed(draw):
    part = st.tuples(
        st.sampled_from(["", "a ", "%%", "\n"]),
        st.sampled_from(["%", "%", "%-", "%+", "%0", "% "]),
        st.sampled_from(["", "", "3", "9"]),
        st.sampled_from(["", "", ".0", ".3"]),
        st.sampled_from("dddifffeggxu"),
    )
    template = "".join(map("".join, draw(st.lists(part, min_size=1, max_size=3)))) + "|"
    scale = 10.0 ** draw(st.integers(-4, 7))
    x = draw(arrays([*NUMBERS, "cell"]))
    return {
        "t": template,
        "x": x,
        "y": draw(arrays()),
        "z": core.times(draw(arrays(["double"])), scale),
    }


def each(names, *argument_lists, nargout=1):
    return [(name, arguments, nargout) for name in names.split() for arguments in argument_lists]


PATH = 'substruct ("()", subs)'
FAMILIES = {
    "elementwise": (alone(), each("abs sign floor ceil fix round sqrt isnan isinf isfinite uminus not double single int8 uint8 int32 logical exp log log2 log1p tanh sin acos", "x")),
    "reductions": (
        alone(),
        each("sum prod sumsq cumsum cumprod any all mean median mode range sort", "x", "x, d")
        + each("sum mean median", "x, 'all'", "x, d, 'omitnan'")
        + each("max min", "x", "x, [], d") + each("max min", "x", "x, [], d", nargout=2)
        + each("sort", "x", "x, d, 'descend'", nargout=2) + each("mode cummax cummin", "x", nargout=2)
        + each("diff", "x", "x, 2", "x, 1, 2"),
    ),
    "spreads": (
        alone(["double"] * 4 + ["single"]),
        each("var std", "x", "x, 1", "x, 0, d", "x, 'omitnan'", nargout=2)
        + each("normalize", "x", "x, d", "x, 'range'", "x, 'center'", "x, 'norm'", nargout=3)
        + each("corrcoef", "x(:, :)") + each("cov corr center meansq vecnorm trapz mad", "x")
        + each("quantile", "x, [0.1 0.5 0.77]") + each("prctile", "x, 30, d") + each("histc", "x, -2:2", nargout=2),
    ),
    "rearranging": (
        alone([*NUMBERS, "char", "cell"]),
        each("transpose squeeze fliplr flipud flip size numel length ndims isempty num2cell", "x")
        + each("circshift", "x, k", "x, k, 2") + each("repmat", "x, d, 2") + each("permute", "x, [3 1 2]")
        + each("reshape", "x, [], d") + each("size", "x", nargout=2) + each("cat", "d, x, x"),
    ),
    "finding": (
        alone(),
        each("find nnz unique diag tril triu", "x") + each("find unique", "x", nargout=3)
        + each("diag tril triu", "x, k") + each("unique", "x, 'stable'", "x(:, :), 'rows'", nargout=3)
        + each("sortrows", "x(:, :)", nargout=2) + each("ismember", "x, [3 1 -1 1]", nargout=2)
        + each("union intersect setdiff", "x, [3 1 -1 1]"),
    ),
    "operators": (
        pairs(),
        each("plus minus times rdivide power eq ne lt ge and or horzcat vertcat isequal", "x, y", "x, s", "s, x")
        + each("mod rem max min", "+x, +y", "+x, +s") + each("mtimes mrdivide", "x, s") + each("power", "x, 2", "x, 3", "x, -1"),
    ),
    "matrices": (
        matrices(),
        each("mtimes", "C, B", "A, v", "v', A", "v', v", "v, v'")
        + each("mldivide", "A, B", "A, v", "A' * A + eye (rows (A)), B", "triu (A) + 9e3 * eye (rows (A)), B", "tril (A) + 9e3 * eye (rows (A)), B", "A + A', v")
        + each("mrdivide", "C, A") + each("mpower", "A, 2", "A, 5")
        + each("norm", "v", "v, 1", "v, 3", "C, 'fro'", "C, 1", "C, Inf", "C, 'rows'")
        + each("dot", "v, v", "C, C", "C, C, 2") + each("trace cov corr", "A") + each("kron", "K, v") + each("corr", "A, B")
        + each("conv2", "C, K", "C, K, 'same'", "C, K, 'valid'", "K, C") + each("conv", "v, K(:)") + each("polyval", "K(:), C")
        + each("hist", "v", "C, 25", nargout=2),
    ),
    "indexing": (indexed(), each("subsref", f"x, {PATH}") + each("subsasgn", f"x, {PATH}, y", f"x, {PATH}, s", f"x, {PATH}, []", f"[], {PATH}, y")),
    "ranges": (ranges(), each("colon", "a, b", "a, s, b") + each("linspace logspace", "a, b, n") + each("mod rem", "(a:s:b) + 0, s")),
    "printing": (printed(), each("sprintf", "t, y", "t, z, y") + each("num2str mat2str int2str", "y(:, :)", "z(:, :)") + each("num2str", "z, 4") + each("disp display", "x", "z", "struct ('f', {x}, 'g', z)")),
}  # fmt: skip


def logged(octave, examples, calls):
    lines = [core_calls.spied(tag, *call) for tag, call in enumerate(calls)]
    script = "load given.bin\nfor given = examples\nfor [value, name] = given{1}, eval ([name ' = value;']); end\n"
    script += "".join(lines) + "end"
    return core_calls.read(
        core_calls.run(octave, script, variables={"examples": core.Cell(examples)})
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_drawn_arguments(octave, family):
    """The examples are gathered first, since one exchange with Octave costs as much as many calls."""
    strategy, calls = FAMILIES[family]
    examples = []
    quick = settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    quick(given(strategy)(lambda example: examples.append(example)))()
    with core_calls.without_packages(octave):
        found = logged(octave, examples, calls)
    assert len(found) > len(calls) * EXAMPLES / 2
    verdicts = [(call, *core_calls.judge(call, "CF"[k % 2])) for k, call in enumerate(found)]
    faults = [said for _, outcome, said in verdicts if outcome in ("different", "refused")]
    assert not faults, "\n".join(faults[:10])
    assert sum(outcome == "identical" for _, outcome, _ in verdicts) > 0.7 * len(found)
