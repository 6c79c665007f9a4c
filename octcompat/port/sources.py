"""Reading .m files, and finding the one that a name stands for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from octcompat._octave.errors import OctaveError
from octcompat.port.syntax import tree
from octcompat.port.syntax.statements import parse

LARGEST = 5_000_000  # bytes


@dataclass(eq=False)
class Source:
    """A parsed file. A function file has nothing but functions and comments."""

    path: Path
    statements: tree.Block
    functions: dict[str, tree.Function] = field(default_factory=dict)
    notes: dict[tree.Function, tree.Block] = field(default_factory=dict)  # the comments above each
    is_script: bool = True


def read_text(path: Path, encoding: str) -> str:
    if path.stat().st_size > LARGEST:
        raise OctaveError(
            f"{path.name} is over {LARGEST // 10**6} MB, which is the most that is read."
        )
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except LookupError:
        raise OctaveError(f"{encoding} is not an encoding that Python knows.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise OctaveError(
            f"{path.name} is not {encoding} text. Name its encoding with --encoding, such as "
            "cp1252, gbk or utf-16."
        )
    return text.removesuffix("\x1a")  # DOS's end of file


def read(path: Path, label: str, encoding: str) -> Source:
    """Parse a file, and take its functions out of its statements."""
    source = Source(path, [])
    parsed = parse(read_text(path, encoding), label)
    code = [one for one in parsed if not isinstance(one, tree.Comment)]
    source.is_script = not code or not all(isinstance(one, tree.Function) for one in code)
    for statement in parsed:
        if not isinstance(statement, tree.Function):
            source.statements.append(statement)
            continue
        if not source.is_script and not source.functions:
            statement.name = path.stem  # Octave goes by the file's name
        source.functions[statement.name] = statement
        count = len(source.statements)
        while count and isinstance(above := source.statements[count - 1], tree.Comment):
            if source.is_script and (above.text is None or above.is_trailing):
                break
            count -= 1
        source.notes[statement] = source.statements[count:]
        del source.statements[count:]
    if not source.is_script:
        list(source.functions.values())[-1].body += source.statements
        source.statements = []
    return source


def example_call(source: Source, text: str) -> str:
    """The text of `--call`, with a last bare call made to keep its outputs for the check."""
    function = next(iter(source.functions.values()))
    outputs = [one.name for one in function.outputs if one.name not in ("varargout", function.name)]
    match [one for one in parse(text, "--call") if not isinstance(one, tree.Comment)][-1:]:
        case [tree.Evaluate(place, tree.Index(tree.Name(name)) | tree.Name(name))] if outputs:
            if name == function.name:
                before = text[: text.rindex(place.source)]
                return f"{before}[{', '.join(outputs)}] = {place.source.rstrip(';')};"
    return text


def walk(top: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """`os.walk`, in order, without the folders that Octave keeps off its path."""
    for parent, children, names in os.walk(top):
        children[:] = sorted(one for one in children if not re.match(r"[.@+]|private$", one))
        yield parent, children, names


class SearchPath:
    """The folders in which Octave would look for a function, and the files read so far."""

    def __init__(self, folder: Path, encoding: str) -> None:
        self.folder, self.encoding = folder, encoding
        self.added: list[Path] = []
        self._sources: dict[Path, Source] = {}
        self._listings: dict[Path, set[str]] = {}

    def label(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def source(self, path: Path) -> Source:
        path = Path(os.path.abspath(path))
        if path not in self._sources:
            self._sources[path] = read(path, self.label(path), self.encoding)
        return self._sources[path]

    def example(self, file: Path, text: str) -> Source:
        """A script that has no file, and stands beside a function file."""
        return Source(file.absolute(), parse(text, "--call"))

    def add(self, name: str, is_tree: bool) -> None:
        top = Path(os.path.abspath(self.folder / name.replace("\\", "/")))
        found = [top]
        for parent, children, _ in walk(top) if is_tree else ():
            found += [Path(parent, child) for child in children]
        self.added[:0] = found

    def locate(self, name: str, caller: Source) -> Path | None:
        home = caller.path.parent
        private = home if home.name == "private" else home / "private"
        for folder in (private, self.folder, *self.added):
            if folder not in self._listings:  # also keeps letter case apart on every system
                self._listings[folder] = set(os.listdir(folder)) if folder.is_dir() else set()
            if f"{name}.m" in self._listings[folder]:
                return folder / f"{name}.m"
        return None
