"""Known differences of `octcompat.core`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octcompat.parity.known.evidence import Evidence, Known, numbers

Arrays = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Departure(Known):
    """A row for functions that a script's recording mostly does not see.

    `holds` finds the cause in a call's arguments and Octave's results, as `core`'s own arrays.
    Each of `calls` is one call in Octave that shows it, and the tests insist that it still does.
    """

    holds: Callable[[Arrays, Arrays], object] = lambda args, outputs: False
    calls: tuple[str, ...] = ()


def _numbers(arrays: Arrays) -> list[NDArray[Any]]:
    return [a for a in arrays if a.dtype.kind in "fc"]


def _is_not_text(args: Arrays, _: Arrays) -> bool:
    codes = np.concatenate([[], *(a.ravel() for a in _numbers(args[1:]))])
    return b"s" in args[0].tobytes() and not np.isin(codes[np.isfinite(codes)], range(256)).all()


def _has_na(args: Arrays, _: Arrays) -> bool:
    parts = [np.array([a.real, a.imag], float) for a in _numbers(args)]
    return any((np.isnan(a) & (a.view(np.uint64) << 13 != 0)).any() for a in parts)


def _is_special(args: Arrays, _: Arrays) -> bool:
    """A diagonal matrix, or a row in even steps."""
    a = args[0]
    if a.ndim != 2 or a.dtype.kind != "f" or a.size < 2:
        return False
    return (
        np.allclose(np.diff(a, 2), 0)
        if len(a) == 1
        else np.count_nonzero(a) == np.count_nonzero(a.diagonal())
    )


def _deletes_from_matrix(args: Arrays, _: Arrays) -> bool:
    is_matrix = sum(n != 1 for n in args[0].shape) > 1
    return is_matrix and args[2].shape == (0, 0) and len(args[1].flat[-1].subs) == 1


def _has_no_code(args: Arrays, outputs: Arrays) -> bool:
    is_text = any(a.dtype.kind == "S" for a in outputs)
    return is_text and any(not ((a >= 0) & (a <= 255)).all() for a in args if a.dtype.kind in "fiu")


def _has_lowest(args: Arrays, _: Arrays) -> bool:
    """Whether a value holds the lowest number of its integer class, however deep."""
    a = args[0]
    if a.dtype == object:
        parts = [vars(x).values() if isinstance(x, SimpleNamespace) else [x] for x in a.flat]
        return any(_has_lowest([np.asarray(x)], ()) for part in parts for x in part)
    return a.dtype.kind == "i" and bool((a == np.iinfo(a.dtype).min).any())


def _has_empty(args: Arrays, _: Arrays) -> bool:
    return any(
        not a.size
        or (a.dtype == object and any(not np.size(x) or x == "" for x in a.flat if np.size(x) < 2))
        for a in args[:2]
    )


def _is_complex_edge(args: Arrays, outputs: Arrays) -> bool:
    is_root = (
        len(args) == 2 == len(_numbers(args)) and (args[0] < 0).any() and (args[1].real % 1).any()
    )
    return any(a.dtype.kind == "c" for a in (*args, *outputs)) or bool(is_root)


def _is_ill_conditioned(args: Arrays, _: Arrays) -> bool:
    a = args[0]
    return bool(a.ndim == 2 and a.size and np.isfinite(a).all() and np.linalg.cond(a * 1.0) > 100)


def _is_infinite(args: Arrays, _: Arrays) -> bool:
    return bool(np.isinf(args[0]).any())


def _is_ragged(args: Arrays, outputs: Arrays) -> bool:
    lengths = {len(a) for a in outputs}
    return b"\n\n" in args[0].tobytes().replace(b"\r", b"") or len(lengths) > 1


def _has_infinity(e: Evidence) -> bool:
    return e.attempt.error is None and bool(np.isinf(numbers(e.arg(1))).any())


def _empty_argument(e: Evidence) -> bool:
    return e.attempt.error is None and not e.arg(1).size


def _refused_option(e: Evidence) -> bool:
    return e.attempt.call.error is None and e.refused(
        "Unknown name|unknown NANFLAG|too many|nargout is at most|not defined for complex|beyond "
        "flintmax"
    )


def _both_refuse(e: Evidence) -> bool:
    return e.attempt.call.error is not None and e.refused(r"^(?!\w+Error: )")


# What a script's recording sees of `core`: functions that Octave interprets, and so is slow at.
STATISTICS = "mean median mode var std normalize cov corr corrcoef quantile prctile"
GAMMAS = "randg rande gamrnd chi2rnd betarnd exprnd wishrnd iwishrnd"
KNOWN = (
    Departure(
        "sprintf printf fprintf",
        "`%s` of a number that is no character's code, such as 3.5",
        "prints nothing",
        "prints it as `%g` does; a whole number is taken as Unicode",
        holds=_is_not_text,
        calls=("sprintf ('%s', 3.5)",),
    ),
    Departure(
        "norm",
        "A finite `p` below 0",
        "gives Inf",
        "gives `sum (abs (x) .^ p) ^ (1 / p)`",
        holds=lambda args, _: any(((p < 0) & np.isfinite(p)).any() for p in _numbers(args[1:])),
        calls=("norm ([1 2], -1)",),
    ),
    Departure(
        "sprintf num2str disp",
        "`NA`",
        "prints `NA`",
        "prints `NaN`",
        holds=_has_na,
        calls=("num2str (NA)",),
    ),
    Departure(
        "disp display inv",
        "A range that is not whole, or a matrix from `eye` or `diag`",
        "keeps them as types of their own: a range prints one place wider, a diagonal matrix under "
        "a title, and its zeros stay 0 beside Inf",
        "treats them as any other matrix, unless `display` is told `range=True` or "
        "`diagonal=True`, as it is in a port",
        holds=_is_special,
        calls=("disp (0:0.5:1)", "disp (eye (2))", "inv (diag ([1 0]))"),
    ),
    Departure(
        "disp display",
        "An integer matrix that holds `intmin`",
        "columns that do not line up",
        "columns that do",
        holds=_has_lowest,
        calls=("disp (int8 ([-128 1; 1 1]))",),
    ),
    Departure(
        "char horzcat vertcat cat subsasgn",
        "A number outside 0 to 255 that must become text",
        "another character",
        "an error",
        holds=_has_no_code,
        calls=("horzcat ('a', -3)",),
    ),
    Departure(
        "subsasgn",
        "`A(k) = []` for a matrix `A` and neighbouring `k`",
        "leaves a row if `k` is a range, and else a column",
        "leaves a row",
        holds=_deletes_from_matrix,
        calls=("subsasgn ([1 2; 3 4], substruct ('()', {[2 3]}), [])",),
    ),
    Departure(
        "var std normalize quantile prctile vecnorm max min range setdiff str2double trapz histc "
        "diff unique union intersect setxor strread "
        "accumarray "
        "strcmp strtok",
        "Some empty arguments, such as a 2 x 0 matrix",
        "gives a size or class that follows no rule, such as one NaN for no columns",
        "follows the rule for arguments that are not empty",
        _empty_argument,
        ("var (zeros (2, 0));",),
        holds=_has_empty,
        calls=("diff (zeros (0, 3))",),
    ),
    Departure(
        "diff",
        "An order that uses up a dimension, with no `dim`",
        "stops early, or gives an empty of another size",
        "goes on along the next dimension, as documented",
        holds=lambda args, _: (
            len(args) == 2 and args[1].item() >= next((n for n in args[0].shape if n != 1), 1)
        ),
        calls=("diff ([1 2], 2)",),
    ),
    Departure(
        "all",
        "NaN, along a dimension other than the first",
        "false, although `all (NaN)` is true",
        "true",
        holds=lambda args, _: len(args) > 1 and any(np.isnan(a).any() for a in _numbers(args)),
        calls=("all ([NaN 1; 1 1], 2)",),
    ),
    Departure(
        "mode",
        "Inf more than once",
        "counts each as a value of its own",
        "counts them together",
        _has_infinity,
        ("mode ([1 Inf Inf]);",),
        holds=_is_infinite,
    ),
    Departure(
        "var std normalize",
        "Inf as the only value, once NaN is omitted",
        "a spread of 0, or with `dim` NaN",
        "NaN",
        _has_infinity,
        ("var ([Inf NaN], 'omitnan');",),
        holds=_is_infinite,
    ),
    Departure(
        "unique union setdiff median",
        "Both 0 and -0, or a median of -0",
        "a zero whose sign depends on the other arguments",
        "the first of the zeros",
        holds=lambda args, _: any((np.signbit(a.real) & (a == 0)).any() for a in _numbers(args)),
        calls=("unique ([0 -0])",),
    ),
    Departure(
        "power linspace asin acos svd eig mat2str str2double",
        "Complex numbers with Inf or NaN, or on a branch cut; complex singular vectors and "
        "eigenvectors",
        "its own choice of sign, phase or NaN",
        "NumPy's",
        holds=_is_complex_edge,
        calls=("power ([-Inf 0], [-0.5 -0.5])",),
    ),
    Departure(
        "iscomplex",
        "`complex (1, 0)`",
        "complex until the next operation",
        "real, as is any array with no imaginary part",
        holds=lambda _, outputs: outputs and outputs[0].all(),
        calls=("iscomplex (complex (1, 0))",),
    ),
    Departure(
        "inv pinv mldivide mrdivide polyfit cond rcond sqrtm",
        "An ill-conditioned matrix, where SciPy or NumPy factorises it",
        "its own rounding, magnified by the condition number",
        "other rounding, magnified as much",
        holds=_is_ill_conditioned,
        calls=("inv (hilb (9))",),
    ),
    Departure(
        "erfinv erfcinv",
        "An argument near the end of its range",
        "right to about 12 digits",
        "right to about 15",
        holds=lambda args, _: (np.abs(args[0]) > 0.99).any(),
        calls=("erfinv (0.99999)",),
    ),
    Departure(
        "sparse issparse",
        "Any input",
        "a sparse matrix",
        "the full one, so `issparse` is false",
        holds=lambda _, outputs: outputs and outputs[0].all(),
        calls=("issparse (sparse (1))",),
    ),
    Departure(
        "textscan strread textread",
        "Blank lines, or a last line with too few fields",
        "a row of NaN for a blank line, or columns of unequal length",
        "passes over blank lines, and fills the row or raises an error",
        holds=_is_ragged,
        calls=(r"""textscan ("1,a\n\n", "%f,%s")""",),
    ),
    Departure(
        "polyfit",
        "The second output",
        "a struct that also holds the factorisation and `rsquared`",
        "a struct of `yf`, `df` and `normr`",
        holds=lambda _, outputs: len(outputs) > 1,
        calls=("2: polyfit (1:3, [1 4 8], 1)",),
    ),
    Known(
        "fminunc fminsearch fminbnd fzero",
        "Any problem",
        "its own algorithms, counts and exit flags, and `Display`",
        "SciPy's algorithms, so another point within the tolerances, or another local answer. "
        "The flag is 1 or 0, and nothing is displayed",
    ),
    Known(
        "eigs svds",
        "The vectors",
        "signs that depend on a random start",
        "the signs of `eig` and `svd`",
    ),
    Known(
        "input str2num",
        "Text that is an expression",
        "runs it",
        "an error: only numbers, matrices of them and quoted text are read",
    ),
    Known(
        "corr",
        "With the statistics package loaded, which has a `corr` of its own",
        "that one's rounding and options",
        "the rounding and options of Octave's own `corr`",
        lambda e: len(e.args) > 2 and e.attempt.call.error is None,
        ("corr (X, 'type', 'Spearman');",),
    ),
    Known(
        GAMMAS,
        "After `rng`, with no `randg ('state', s)` or `rande ('state', s)`",
        "other numbers in each run, since `rng` does not seed these",
        "the same numbers in each run",
    ),
    Known(
        GAMMAS,
        "In single precision, or on the legacy generator that `'seed'` selects",
        "other algorithms",
        "the Twister's doubles, rounded for singles; their own `'seed'` is an error",
    ),
    Known(
        "betarnd",
        "Parameters so small that both gamma numbers underflow",
        "NaN",
        "a beta number, from two more draws of `randg`'s state",
    ),
    Known(
        "iwishrnd",
        "`Tau` is not diagonal, and `DI` is not given",
        "a wrong distribution, from a transposed factor: the mean is not `Tau / (df - p - 1)`",
        "what Octave gives with `DI = chol (inv (Tau))`, which is also the second output",
    ),
    Known(
        STATISTICS,
        "A rare option or output, here or elsewhere in `core`, such as `mean`'s `'Weights'`",
        "has it",
        "an error that names it",
        _refused_option,
        ("mean ([1 2], 'Weights', [1 3]);",),
    ),
    Known(
        STATISTICS,
        "Some calls that both refuse, here or elsewhere in `core`",
        "its own words",
        "other words, which name the cause",
        _both_refuse,
        ("var ([1 2], 0, 1, 'all');",),
    ),
    Known(
        STATISTICS,
        "Some calls that Octave refuses and that can mean only one thing, here or elsewhere in "
        "`core`",
        "an error",
        "the answer",
        lambda e: e.only_octave_failed("must be a numeric array|only one OUTTYPE|VECDIM"),
        ("mode ([true true false]);",),
    ),
)
