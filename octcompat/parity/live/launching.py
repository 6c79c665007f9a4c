"""Finding Octave and starting it. Every use of oct2py is here."""

import atexit
import contextlib
import io
import os
import re
import shlex
import shutil
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import import_extra

MFILES = Path(__file__).with_name("mfiles")
_OLDEST = {"Octave": (11, 0), "statistics": (2, 0)}
_HOW_TO_GET = (
    "octcompat needs Octave 11 or later with statistics 2.0 or later. On Debian or Ubuntu, run "
    "scripts/install-octave from a copy of octcompat. Elsewhere, install Octave, run "
    "'pkg install -forge statistics' in it, and set OCTAVE_EXECUTABLE to its octave-cli."
)
# oct2py ends a session with a signal, on which Octave would overwrite ./octave-workspace.
_NO_DUMPS = "crash_dumps_octave_core (false);"


class OctaveUnavailable(RuntimeError):
    """No usable Octave. The message says what was found and how to get the right one."""


class OctaveCrash(RuntimeError):
    """Octave ended during a call. The session starts a new one when it is next used."""


def find_octave() -> str:
    """The command for Octave: `OCTAVE_EXECUTABLE`, else install-octave's, else the one on PATH.

    Windows' installer leaves PATH alone, so the last resort is the latest in its folder.
    """
    if named := os.environ.get("OCTAVE_EXECUTABLE"):
        return checked_command(named)
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    home = os.environ.get("OCTCOMPAT_OCTAVE_HOME") or Path(cache, "octcompat", "octave")
    installed = sorted(
        Path(os.environ.get("PROGRAMFILES", home), "GNU Octave").glob("*/*/bin/octave-cli*"),
        key=lambda path: (_version_numbers(path.parts[-4]), -len(path.name)),
        reverse=True,
    )
    places = [("octave-cli", home), ("octave-cli", None), ("octave", None)]
    for name, folder in [*places, *((path.name, path.parent) for path in installed)]:
        if found := shutil.which(name, path=folder):
            return shlex.quote(found)
    raise OctaveUnavailable(
        f"No Octave was found: OCTAVE_EXECUTABLE is not set, and there is none in {home} or on "
        f"PATH. {_HOW_TO_GET}"
    )


def checked_command(command: str) -> str:
    if found := shutil.which(command):
        return shlex.quote(os.path.abspath(found))
    with contextlib.suppress(ValueError, IndexError):
        if shutil.which(shlex.split(command)[0]):  # a command with arguments, as for Flatpak
            return command
    raise OctaveUnavailable(f"No Octave was found: '{command}' is not a program. {_HOW_TO_GET}")


def check_versions(executable: str, versions: Mapping[str, str]) -> None:
    for name, oldest in _OLDEST.items():
        if _version_numbers(versions[name]) < oldest:
            package = versions["statistics"]
            found = f"statistics {package}" if package else "no statistics package"
            raise OctaveUnavailable(
                f"{executable} is Octave {versions['Octave']} with {found}. {_HOW_TO_GET}"
            )


def _version_numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


@contextlib.contextmanager
def _environment_for(executable: str) -> Iterator[str]:
    """Gives the command to hand to oct2py, whose import starts the Octave that is named here."""
    settings = {"TERM": "dumb"}  # which oct2py would set and leave
    if sys.platform == "win32":
        # oct2py quotes a path with spaces the POSIX way, so Octave has to be found by name alone.
        program, *arguments = shlex.split(executable)
        folder, name = os.path.split(program)
        executable = shlex.join([name, *arguments])
        if folder:
            tools = os.path.join(folder, "..", "..", "usr", "bin")  # as Octave's launcher adds
            settings["PATH"] = os.pathsep.join([folder, tools, os.environ.get("PATH", "")])
            settings["NoDefaultCurrentDirectoryInExePath"] = "1"
    settings["OCTAVE_EXECUTABLE"] = executable
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield executable
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _open_session(executable: str) -> Any:
    with _environment_for(executable) as command:
        imported_here = "oct2py" not in sys.modules
        try:
            ignored = io.StringIO()  # for the traceback that it prints if Octave does not start
            with contextlib.redirect_stdout(ignored), contextlib.redirect_stderr(ignored):
                oct2py = import_extra("oct2py", "parity")
        except ModuleNotFoundError as error:
            raise OctaveUnavailable(str(error)) from None
        if imported_here and hasattr(oct2py, "octave"):
            # Left open, oct2py's default session deletes ./octave-workspace when Python exits.
            atexit.register(oct2py.octave.exit)
            oct2py.octave.eval(_NO_DUMPS)
        try:
            return oct2py.Oct2Py(executable=command, backend="disable", load_octaverc=False)
        except oct2py.Oct2PyError as error:
            said = str(error).partition("\n")[0].rstrip(".")  # the rest dumps pexpect's state
            raise OctaveUnavailable(f"{executable} did not start: {said}. {_HOW_TO_GET}") from None


class Bridge:
    """One Octave process, which answers requests through mfiles/octcompat_serve.m."""

    def __init__(self, executable: str) -> None:
        self._session = _open_session(executable)
        self.is_open = True
        atexit.register(self.close)
        self.scratch_folder: str = self._session.settings.temp_dir
        self._session.eval(_NO_DUMPS)
        self._session.feval("addpath", str(MFILES), nout=0)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            atexit.unregister(self.close)
            self._session.exit()

    def exchange(self, request: bytes, timeout: float | None) -> bytes:
        # oct2py's own timeout only interrupts, which compiled code that hangs never notices.
        process = self._session._engine.repl.child
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            process.kill(getattr(signal, "SIGKILL", signal.SIGTERM))

        watchdog = threading.Timer(timeout or threading.TIMEOUT_MAX, expire)
        watchdog.daemon = True
        watchdog.start()
        said: list[str] = []
        codes = np.frombuffer(request, np.uint8).reshape(1, -1)
        try:
            reply = self._session.feval(
                "octcompat_serve", codes, nout=1, stream_handler=said.append
            )
        except Exception as error:
            if str(error).startswith("Octave evaluation error"):  # a value that it cannot build
                raise OctaveError(str(error).splitlines()[1].removeprefix("error: ")) from None
            with contextlib.suppress(Exception):  # oct2py has started another Octave by now
                self._session.eval(_NO_DUMPS, timeout=10)
            self.close()
            if expired.is_set():
                raise TimeoutError(f"Octave did not finish in {timeout:g} s.") from None
            last_words = " ".join(filter(None, said[-3:]))
            raise OctaveCrash(f"Octave ended during the call. {last_words}".strip()) from None
        finally:
            watchdog.cancel()
        if reply is None:  # oct2py swallows Ctrl-C and returns nothing
            self.close()
            raise KeyboardInterrupt
        return bytes(reply.tobytes())
