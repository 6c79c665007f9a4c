"""Calls of core functions, logged in Octave with their exact values, and made again here.

The harness lets a 1-D array match a row or a column, which is the very thing that `core` must get
right. So these calls travel in Octave's binary files, and are compared with their sizes.
"""

import contextlib
import copy
import io
import re
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import octcompat as oc
from octcompat import core
from octcompat.core import values
from octcompat.core.environment import from_exact
from octcompat.parity.comparison import error_matches
from octcompat.parity.known.core import KNOWN, Departure


def words(text):
    return set(text.split())


# Relative to the largest element, in units of the class's `eps`.
TOLERANCE = 500
BY_LAPACK = words(
    "inv det pinv svd eig chol qr polyfit lu null orth cond rcond expm sqrtm eigs svds roots "
    "poly linsolve mvnpdf mvnrnd"
)
BY_ANOTHER_FORMULA = words(
    "gamma gammaln lgamma erfinv erfcinv norminv factorial nchoosek fft ifft fft2 ifft2 "
    "spline convn filter"
)
BY_LIBM = words(
    "exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh "
    "erf erfc cbrt atan2 hypot power mpower nthroot logspace "
    "sec csc cot sech coth sinc sind cosd tand asind acosd atand pow2 cart2pol pol2cart"
)
# glibc has rewritten these since 2.36, so Octave's may not be Python's.
NEWLY_ROUNDED = words("asinh acosh atanh erf erfc normcdf")
PRINTING = ("disp", "display", "printf", "fprintf", "puts", "celldisp")
HANDLES = {
    "@(x) 2 * x": lambda x: core.mtimes(2, x),
    "@(x) [x, x]": lambda x: core.horzcat(x, x),
    "@(x) {x}": lambda x: core.Cell([x]),
    "@(x, y) x + y": core.plus,
    "@(s) s.a": lambda s: core.field(s, "a"),
}

_SPY = """
function varargout = spy__ (name, varargin)
  global calls__ tag__
  call = struct ("name", name, "tag", tag__, "nargout", max (nargout, 1), "error", [],
                 "args", {varargin}, "outputs", {{}});
  try
    if (any (strcmp (name, {"disp", "display", "printf", "fprintf", "puts", "celldisp"})))
      x = varargin{1};
      call.outputs = {evalc(merge(strcmp (name, "display"), "x", "feval (name, varargin{:});"))};
    else
      [call.outputs{1:call.nargout}] = feval (name, varargin{:});
    end
  catch failure
    call.error = failure.message;
  end
  is_unfit = @(x) isobject (x) || isjava (x) || numel (x) > 1e5;
  if (! any (cellfun (is_unfit, [varargin, call.outputs])))
    calls__{end+1} = call;
  end
  if (ischar (call.error))
    error ("%s", call.error);
  end
  varargout = call.outputs;
end
"""
# The real one spends a tenth of a second on the help text.
_USAGE = """
function print_usage (name = dbstack ()(2).name)
  error ("Invalid call to %s", name);
end
"""
_RUN = """
global calls__ tag__; calls__ = {}; warnings__ = warning (); warning ("off", "all");
folder__ = pwd (); addpath (folder__);
unwind_protect
  evalc ('source ("script.m");');
unwind_protect_cleanup
  rmpath (folder__); warning (warnings__); format;
end_unwind_protect
save -binary calls.bin calls__; clear -global calls__ tag__
"""


@dataclass
class Call:
    name: str
    tag: int
    nargout: int
    error: object
    args: list
    outputs: list

    def __str__(self):
        return f"{self.name} ({', '.join(map(describe, self.args))}), nargout={self.nargout}"


@contextlib.contextmanager
def without_packages(octave):
    """Statistics and the package that it needs replace some functions, and a cell's display."""
    octave.run("pkg unload statistics datatypes")
    try:
        yield
    finally:
        octave.run("pkg load statistics")


def run(octave, script, files=(), variables=None):
    """The bytes of the log of a script that calls `spy__ (name, ...)`."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in {
            "spy__.m": _SPY,
            "print_usage.m": _USAGE,
            "script.m": f"1;\n{script}",
            **dict(files),
        }.items():
            Path(name).write_text(text, "utf-8", "surrogateescape")
        if variables:
            core.save("given.bin", variables, format="binary")
        octave.run(_RUN)
        return Path("calls.bin").read_bytes()


def spied(tag, name, arguments, nargout=1):
    return (
        f'tag__ = {tag}; try, [o__{{1:{nargout}}}] = spy__ ("{name}", {arguments}); end\n'.replace(
            ", );", ");"
        )
    )


def read(log):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "calls.bin")).write_bytes(log)
        calls = from_exact(oc.load(path, squeeze=False)).calls__
    listed = lambda c: values.elements(values.array(c))  # noqa: E731
    return [
        Call(
            c.name,
            int(c.tag),
            int(c.nargout),
            c.error if isinstance(c.error, str) else None,
            listed(c.args),
            listed(c.outputs),
        )
        for c in listed(calls)
    ]


def describe(x):
    a = values.array(x)
    if values.is_struct(a):
        inner = [{key: describe(item) for key, item in vars(s).items()} for s in values.elements(a)]
    elif values.is_cell(a):
        inner = list(map(describe, values.elements(a)))
    else:
        inner = repr(x) if isinstance(x, str) else values.elements(a)[:30]
    return f"<{values.size_text(a.shape)} {values.class_name(a)} {inner}>"


def distance(ours, theirs):
    """0 for the same class, size and bits; Inf for another class or size; else roundings apart."""
    a, b = values.array(ours), values.array(theirs)
    if a.shape != b.shape or values.class_name(a) != values.class_name(b):
        return np.inf
    if values.is_struct(a) and values.field_names(a) != values.field_names(b):
        return np.inf
    if a.dtype.kind == "O":
        pairs = zip(values.elements(a), values.elements(b), strict=True)
        if values.is_struct(a):
            pairs = [(x, vars(q)[name]) for p, q in pairs for name, x in vars(p).items()]
        return max((distance(*pair) for pair in pairs), default=0)
    if a.dtype.kind not in "fc":
        return 0 if np.array_equal(a, b) else np.inf
    with np.errstate(all="ignore"):
        if "c" in (a.dtype.kind, b.dtype.kind):  # part by part, since one may be infinite
            a, b = (np.array([z.real, z.imag]) for z in (a, b))
        same = (a == b) | (np.isnan(a) & np.isnan(b))
        if same.all():
            return 0 if np.array_equal(*(np.signbit(z.real[z == 0]) for z in (a, b))) else 1e-3
        scale = max(np.abs(b[np.isfinite(b)]).max(initial=0), np.finfo(b.dtype).tiny)
        found = np.abs(a - b)[~same].max() / scale / np.finfo(b.dtype).eps
    return max(found, 1e-3) if found == found else np.inf


def _argument(x):
    if not isinstance(x, oc.FunctionHandle):
        return x
    return HANDLES[x] if x.is_anonymous else core.FUNCTIONS[x[1:]].call


def can_replay(call):
    """Whether each function among the arguments has a Python twin."""
    handles = [x for x in call.args if isinstance(x, oc.FunctionHandle)]
    return all(x in HANDLES or x[1:] in core.FUNCTIONS for x in handles)


def _arrays(x):
    return [x] if isinstance(x, np.ndarray) and x.dtype.kind != "O" else []


def replay(call, order="F"):
    """Our outputs, or our error. The arguments must stay as they were, and share no memory."""
    given = [_argument(x) for x in call.args]
    given = [x.copy(order) if isinstance(x, np.ndarray) else x for x in given]
    before = copy.deepcopy(given)
    function = core.FUNCTIONS[call.name].call
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()) as printed:
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", oc.OctaveWarning)
        try:
            found = function(*given, *["x"] * (call.name == "display"), nargout=call.nargout)
        except oc.OctaveError as error:
            return error
    outputs = list(found) if call.nargout > 1 else [found]
    for x, old in zip(given, before, strict=True):
        assert callable(x) or distance(x, old) == 0, f"{call} changed an argument"
        for ours in outputs:
            shared = any(np.shares_memory(a, b) for a in _arrays(x) for b in _arrays(ours))
            assert not shared, f"{call} shares memory with an argument"
    for ours in outputs:
        if isinstance(ours, np.ndarray) and ours.dtype.kind in "fb":
            assert ours.size != 1, f"{call} gave a scalar as an array"
            assert ours.ndim != 2 or len(ours) != 1, f"{call} gave a row in two dimensions"
    return [printed.getvalue()] if call.name in PRINTING else outputs


def _is_spectral(args):
    return min(values.array(args[0]).shape) > 1 and all(core.isequal(p, 2) for p in args[1:])


def may_round(call):
    """Whether the documentation lets this call differ in its last digits."""
    arrays = [values.array(x) for x in (*call.args, *call.outputs)]
    first = arrays[0] if arrays else np.empty((0, 0))
    return (
        call.name in BY_LAPACK | BY_ANOTHER_FORMULA
        or any(a.dtype.kind == "c" for a in arrays)
        or (call.name in BY_LIBM and any(a.dtype == np.float32 for a in arrays))
        or call.name in NEWLY_ROUNDED
        or (call.name == "norm" and (_is_spectral(call.args) or first.dtype == np.float32))
        or (
            call.name == "interp1" and bool({"spline", "pchip", "cubic"} & set(map(str, call.args)))
        )
        or (call.name == "corrcoef" and call.nargout > 1)
        or (call.name == "mldivide" and len(set(first.shape)) > 1)
        or (call.name == "mrdivide" and len(set(arrays[1].shape)) > 1)
    )


def departure(call):
    """The listed difference whose cause this call has, if any."""
    arrays = [[values.array(x) for x in part] for part in (call.args, call.outputs)]
    rows = (
        row for row in KNOWN if isinstance(row, Departure) and call.name in row.functions.split()
    )
    with np.errstate(all="ignore"):
        return next((row for row in rows if row.holds(*arrays)), None)


def judge(call, order="F"):
    """One of the outcomes, and what to show if it is not the one expected."""
    ours = replay(call, order)
    if isinstance(ours, oc.OctaveError):
        said = f"{call}\n  ours:   {ours}\n  Octave: {call.error or [*map(describe, call.outputs)]}"
        if call.error is None:
            is_listed = str(ours).startswith("range error") and departure(call)
            return "known difference" if is_listed else "refused", said
        theirs = re.sub(r"^(Invalid call to \w+).*", r"\1", call.error, flags=re.DOTALL)
        return "identical" if error_matches(str(ours), theirs) else "other message", said
    said = f"{call}\n  ours:   {[*map(describe, ours)]}\n  Octave: "
    if call.error is not None:
        return "accepted", said + call.error
    said += str([*map(describe, call.outputs)])
    if call.name in PRINTING:
        return "identical" if ours == call.outputs else _unlike(call), said
    apart = max(map(distance, ours, call.outputs))
    if apart == 0:
        return "identical", said
    return "rounding" if apart <= TOLERANCE and may_round(call) else _unlike(call), said


def _unlike(call):
    return "known difference" if departure(call) else "different"
