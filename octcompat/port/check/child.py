"""The process in which a Python program is checked. It runs as a file, to import little."""

import builtins
import contextlib
import copy
import dis
import importlib.util
import itertools
import json
import numbers
import os
import pickle
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, wraps
from pathlib import Path
from types import FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NoReturn, Self

import numpy as np

SEED = 20240
EPOCH = 1_000_000_000.359375  # the clock starts here, and gains a second at each reading
TOO_SLOW = "it did not finish in {:g} s"
# What Octave reads back from a figure is a NaN with these bits, which arithmetic passes on.
MADE_UP = 0x7FF8_0000_0C7C_0000
CLASS_FIELD = "class of the object"

# For each audited event, which of its arguments are paths that it changes.
_CHANGES = {
    **dict.fromkeys(("os.rename", "os.link"), (0, 1)),
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree"), (0,)),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime", "sqlite3.connect", "open"), (0,)),
    "os.symlink": (1,),
}
_STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork"}
_STARTS |= {"os.forkpty", "os.startfile"}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# These, like Numba and the engine, keep caches or ask the system about itself.
_TRUSTED = {"matplotlib", "matplotlib.font_manager", "ctypes.util"}
_TRUSTED |= {"platform", "joblib.externals.loky.backend.context"}


class Escape(BaseException):
    """Not an Exception, so that a program's own `try` lets it by."""


class Nothing:
    """Stands in for pyplot and for all that it returns."""

    def _itself(self, *args: object, **options: object) -> Self:
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = __neg__ = _itself
    __add__ = __sub__ = __mul__ = __truediv__ = __radd__ = __rsub__ = __rmul__ = _itself

    def __exit__(self, *exception: object) -> None: ...

    def __getattr__(self, name: str) -> Self:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Self]:  # as many as the caller unpacks
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if dis.opname[operation] == "UNPACK_SEQUENCE" else 2))


def restored(text: str, root: str) -> str:
    """A text in which paths are the user's again, and so the same in every run."""
    return text.replace(os.path.join(root, "copy"), "").replace(root, "")


def plain(x: object, root: str, seen: dict[int, tuple[object, object]]) -> object:
    """A value as data that needs none of the program's classes, or `...` if it is not data."""
    figures = sys.modules.get("octcompat.plot.figures")
    if figures and type(x) in (float, np.float64, np.ndarray) and figures.is_handle(x):
        return ...
    if x is None or type(x) in (float, np.float64, int, np.int64, bool, np.bool_, complex, range):
        return x
    if id(x) not in seen:
        seen[id(x)] = x, ...  # for whatever in it leads back here
        seen[id(x)] = x, _converted(x, root, lambda item: plain(item, root, seen))
    return seen[id(x)][1]


def _converted(x: Any, root: str, inner: Callable[[object], object]) -> object:
    home, kind = type(x).__module__, type(x).__name__
    if callable(x) or kind == "FunctionHandle":
        return ...
    if isinstance(x, str | os.PathLike):
        return restored(str(x), root)
    if isinstance(x, np.ndarray | np.generic):
        if x.dtype.kind in "mM":
            return np.asarray(x, f"{x.dtype.kind}8[us]").view("m8[us]") / np.timedelta64(1, "s")
        if x.dtype.kind == "O":
            return np.fromiter(map(inner, np.ravel(x)), object, x.size).reshape(x.shape)
        return ... if x.dtype.kind == "V" else np.asarray(x) if x.ndim else x
    if isinstance(x, list | tuple):
        made = copy.copy(x) if isinstance(x, list) and home.startswith("octcompat") else []
        made[:] = map(inner, x)
        return ... if made and all(item is ... for item in made) else made
    if isinstance(x, numbers.Number):
        return complex(x)  # type: ignore[call-overload]
    if home.startswith("scipy.sparse"):
        return x.toarray()
    if home.startswith("pandas") and hasattr(x, "to_numpy") and kind != "DataFrame":
        if getattr(x, "dtype", None) == "category":
            from octcompat.core.categoricals import category_name

            x = x.map(category_name, na_action="ignore").astype(object)
        column = np.asarray(x)
        if column.dtype == object:
            column = np.where(sys.modules["pandas"].isna(column), "", column)
        return inner(column.reshape(-1, 1))
    if home.startswith(("octcompat.models", "octcompat.stats")):
        from octcompat.parity.comparison import properties_of

        x = {CLASS_FIELD: kind, **properties_of(x)}
    elif isinstance(x, SimpleNamespace) or (home == "__main__" and hasattr(x, "__dict__")):
        x = vars(x)
    if isinstance(x, Mapping) or kind == "DataFrame":
        names = (f"{key:.17g}" if isinstance(key, float) else str(key) for key in x)
        return SimpleNamespace(**{name: inner(x[key]) for name, key in zip(names, x, strict=True)})
    return ...


class Check:
    def __init__(
        self, root: str, names: list[str], timeout: float, keep: str | None, draws: bool,
        matlab: bool, samples: bool,
    ) -> None:  # fmt: skip
        self.root, self.timeout, self.keep = root, timeout, keep
        self.files = {os.path.abspath(name): name for name in names}
        self.writable = [os.getcwd(), os.path.join(root, "tmp")]
        self.program, self.ending = ModuleType("__main__"), threading.Lock()
        self.escaped: str | None = None
        self.texts = [open(name, encoding="utf-8-sig").read() for name in names]  # noqa: SIM115
        _seed(matlab)
        self.stop_waiting()
        if not (draws or samples):
            _replace_pyplot(self.is_own)
        elif any("matplotlib" in text for text in self.texts):
            with contextlib.suppress(ImportError):
                _quieten_pyplot()
                if samples:
                    _ration_pyplot(self.is_own)
        self.now, self.started = time.perf_counter, time.perf_counter()

    def stop_waiting(self) -> None:
        """Give the program, and `core`, the counted clock. Libraries keep the real one."""
        readings = itertools.count(EPOCH + 1)

        def replace(name: str, fake: Callable[..., object], *users: str) -> None:
            def either(*args: object) -> object:
                caller = sys._getframe(1)
                is_user = caller.f_globals.get("__name__", "").startswith(users)
                return (fake if is_user or self.is_own(caller) else real)(*args)

            real = getattr(time, name)
            setattr(time, name, either)

        for name in ("time", "perf_counter", "process_time", "monotonic"):
            replace(name, readings.__next__, "octcompat.core")
        replace("sleep", Nothing(), "octcompat.core", "octcompat.plot", "matplotlib")
        vars(builtins)["input"] = lambda prompt="": print(prompt, end="") or ""

    def is_own(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename.startswith(self.root)

    def guard(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _STARTS:
            deed = f"start another program: {args[event == 'subprocess.Popen'] if args else event}"
        elif event not in _CHANGES or (event == "open" and not args[2] & _WRITING):
            return
        else:
            given = [args[k] for k in _CHANGES[event] if not isinstance(args[k], int)]
            paths = [os.path.realpath(os.fsdecode(path)) for path in given if path != os.devnull]
            outside = [
                path for path in paths if not any(map(Path(path).is_relative_to, self.writable))
            ]
            if not outside or (event == "os.mkdir" and os.path.isdir(outside[0])):
                return
            deed = f"change {outside[0]}, which is outside the copy of its folder"
        for frame, _ in traceback.walk_stack(sys._getframe(1)):
            home = frame.f_globals.get("__name__", "")
            if home in _TRUSTED or home.startswith(("octcompat._engine.", "numba.")):
                return
            if self.is_own(frame):
                break
        self.escaped = self.escaped or f"it tried to {deed}"
        raise Escape(self.escaped)

    def run(self) -> NoReturn:
        path = next(iter(self.files))
        self.program.__file__, sys.argv, sys.modules["__main__"] = path, [path], self.program
        sys.path.insert(0, os.getcwd())
        sys.addaudithook(self.guard)
        timer = threading.Timer(self.timeout, self.expire)
        timer.daemon = True
        timer.start()
        failure = None
        try:
            exec(compile(self.texts[0], path, "exec", dont_inherit=True), vars(self.program))
        except SystemExit as leaving:
            if leaving.code:
                said = f"it exited with status {leaving.code}"
                failure = self.failure(said, traceback.walk_tb(leaving.__traceback__))
        except BaseException as error:
            is_ours = type(error).__name__ in ("OctaveError", "Escape")
            said = str(error) if is_ours else f"{type(error).__name__}: {error}"
            failure = self.failure(said, traceback.walk_tb(error.__traceback__))
            if isinstance(error, SyntaxError) and error.filename in self.files:
                failure = f"SyntaxError: {error.msg}", self.files[error.filename], error.lineno or 0
        self.finish(failure, dict(vars(self.program)))

    def expire(self) -> NoReturn:
        frames = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
        self.finish(self.failure(TOO_SLOW.format(self.timeout), [*frames][::-1]), {})

    def failure(self, said: str, frames: Iterable[tuple[FrameType, int]]) -> tuple[str, str, int]:
        places = [(self.files.get(frame.f_code.co_filename), line) for frame, line in frames]
        own = [(file, line) for file, line in places if file]
        return said, *(own[-1] if own else (next(iter(self.files.values())), 0))

    def finish(self, failure: tuple[str, str, int] | None, found: Mapping[str, object]) -> NoReturn:
        self.ending.acquire()
        seconds, variables = self.now() - self.started, {}
        sys.setswitchinterval(1)  # a program that is out of time is still running
        kept = pickle.dumps(vars(self.program).get(self.keep or ""))
        sys.setswitchinterval(0.001)
        self.writable.append(self.root)
        os.mkdir(os.path.join(self.root, "ended"))
        for name, value in found.items():
            if not name.startswith("_") and name != self.keep:
                with contextlib.suppress(MemoryError, RecursionError):
                    variables[name] = plain(value, self.root, {})
        with open(os.path.join(self.root, "ended", "part"), "wb") as file:
            pickle.dump((variables, failure, seconds, kept, self.escaped), file)
        os.rename(file.name, os.path.join(self.root, "result"))
        with contextlib.suppress(ValueError):
            sys.stdout.flush()
        os._exit(0)


def _seed(matlab: bool) -> None:
    """Seed the stream, and let `rng("shuffle")` leave it as it is."""
    streams = importlib.import_module("octcompat._random")
    (real := streams.rng)(SEED, dialect="matlab" if matlab else "octave")
    gamma = importlib.import_module("octcompat._random.gamma")
    for source in gamma.RANDG, gamma.RANDE:  # as in Octave, `rng` then leaves them alone
        source.seed(SEED)

    @wraps(real)
    def rng(*args: object, **options: object) -> object:
        is_shuffle = args and isinstance(args[0], str) and args[0].lower() == "shuffle"
        return real(real(), **options) if is_shuffle else real(*args, **options)

    vars(streams)["rng"] = rng


def _replace_pyplot(is_own: Callable[[FrameType], bool]) -> None:
    """Only for the program's own use of pyplot. Anything else imports the real thing."""

    def real(module: str, name: str) -> object:
        for key, stub in stubs.items():
            if sys.modules.get(key) is stub:
                del sys.modules[key]
        if "matplotlib.pyplot" not in sys.modules:
            _quieten_pyplot()
        return getattr(sys.modules[module], name)

    def of_pyplot(name: str) -> object:
        is_skipped = name.startswith("__") or is_own(sys._getframe(1))
        return getattr(Nothing(), name) if is_skipped else real("matplotlib.pyplot", name)

    stubs = {name: ModuleType(name) for name in ("matplotlib", "matplotlib.pyplot")}
    package, pyplot = map(vars, stubs.values())
    package.update(pyplot=stubs["matplotlib.pyplot"], use=Nothing(), __file__=None)
    package.update(__spec__=importlib.util.find_spec("matplotlib"))
    package["__getattr__"], pyplot["__getattr__"] = partial(real, "matplotlib"), of_pyplot
    sys.modules.update(stubs)


def _ration_pyplot(is_own: Callable[[FrameType], bool]) -> None:
    visits: Counter[tuple[object, int]] = Counter()

    def rationed(function: Callable[..., object], *args: object, **options: object) -> object:
        caller = sys._getframe(1)
        visits[place := (caller.f_code, caller.f_lasti)] += 1
        return Nothing() if visits[place] > 2 and is_own(caller) else function(*args, **options)

    found = vars(sys.modules["matplotlib.pyplot"])
    found |= {
        name: partial(rationed, one) for name, one in found.items() if type(one) is FunctionType
    }


def _quieten_pyplot() -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    vars(pyplot).update(show=Nothing(), pause=Nothing(), waitforbuttonpress=Nothing())
    vars(pyplot.matplotlib).update(use=Nothing())


if __name__ == "__main__":
    if sys.argv[1] not in sys.path:
        sys.path.insert(0, sys.argv[1])
    this_module = sys.modules["__main__"]  # which the program replaces
    Check(*json.loads(sys.argv[2])).run()
