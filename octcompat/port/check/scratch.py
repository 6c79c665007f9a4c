"""The scratch copy of a script's folder, and the process that works in it."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from octcompat.io._values import decode
from octcompat.port.check.child import restored

MOST_COPIED, MOST_BYTES = 1000, 50 * 2**20
MOST_PRINTED = 64 * 2**20
_LEVELS_ABOVE = 4
_SECONDS_TO_REPORT = 600
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Scratch:
    """A temporary `root`, under which `folder` has the whole path of the folder that it copies."""

    root: Path
    folder: Path

    def write(self, name: str, text: str) -> None:
        (self.folder / name).unlink(missing_ok=True)  # it may be a link to the user's file
        (self.folder / name).write_bytes(text.encode("utf-8", "surrogateescape"))

    def restored(self, text: str) -> str:
        return restored(text, str(self.root))

    def read(self, name: str) -> str:
        with (self.root / name).open("rb") as file:
            return self.restored(decode(file.read(MOST_PRINTED))).replace(os.linesep, "\n")

    def run(self, command: Sequence[str], seconds: float, settings: Mapping[str, str]) -> str:
        """Run a command, which creates `ended` before it reports. Says why, if it had no result."""
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.root / "tmp"))
        with (self.root / "printed").open("wb") as out, (self.root / "said").open("wb") as said:
            process = psutil.Popen(
                command, cwd=self.folder, env={**os.environ, **temporary, **settings},
                stdin=subprocess.DEVNULL, stdout=out, stderr=said,
            )  # fmt: skip
            deadline = time.monotonic() + seconds
            try:
                while process.poll() is None:
                    extra = _SECONDS_TO_REPORT * (self.root / "ended").exists()
                    if time.monotonic() > deadline + extra:
                        return ""
                    if max(os.fstat(file.fileno()).st_size for file in (out, said)) > MOST_PRINTED:
                        return f"it printed more than {MOST_PRINTED >> 20} MiB"
                    time.sleep(0.005)
            finally:
                if process.poll() is None:  # Octave may run under a launcher
                    with contextlib.suppress(psutil.Error):
                        for member in [*process.children(recursive=True), process]:
                            member.kill()
                    process.wait()
        last_words = " ".join(self.read("said").splitlines()[-3:])
        return f"its process ended with status {process.returncode}. {last_words}".strip()


@contextlib.contextmanager
def scratch_copy(script: Path, text: str) -> Iterator[Scratch]:
    """Copy a script's folder up to the limits, with what `text` names first.

    The rest, and what lies round the folder, is linked. A link leads out of the copy, so the
    guards let it be read and not written.
    """
    source, words = script.absolute().parent.resolve(), set(_WORD.findall(text))

    def listed(folder: Path) -> list[Path]:
        try:
            names = [name for name in os.listdir(folder) if name != "__pycache__"]
        except OSError:
            return []
        names.sort(key=lambda name: (words.isdisjoint(_WORD.findall(name)[:1]), name))
        return [folder / name for name in names if name != root.name]

    def twin(path: Path) -> Path:
        return root.joinpath("copy", *path.parts[1:])

    def link(path: Path) -> None:
        with contextlib.suppress(OSError):  # it is there already, or Windows allows no links
            twin(path).symlink_to(path, path.is_dir())

    with tempfile.TemporaryDirectory(prefix="octcompat-", ignore_cleanup_errors=True) as made:
        root = Path(made).resolve()
        (root / "tmp").mkdir()
        twin(source).mkdir(parents=True)
        for above in source.parents[:_LEVELS_ABOVE]:
            for path in listed(above)[:MOST_COPIED]:
                link(path)
        waiting, count, room = deque(listed(source)), 0, MOST_BYTES
        while waiting:
            path, count = waiting.popleft(), count + 1
            is_wanted = count <= MOST_COPIED and not path.name.startswith(".")
            with contextlib.suppress(OSError):
                if is_wanted and path.is_file() and (size := path.stat().st_size) <= room:
                    shutil.copy2(path, twin(path))
                    room -= size
                elif is_wanted and path.is_dir() and not path.is_symlink():
                    inside = listed(path)
                    if count + len(waiting) + len(inside) <= 10 * MOST_COPIED:
                        twin(path).mkdir()
                        is_named = not words.isdisjoint(_WORD.findall(path.name))
                        waiting.extendleft(inside[::-1]) if is_named else waiting.extend(inside)
            link(path)
        yield Scratch(root, twin(source))
