"""Running a script in whatever Octave there is."""

import codecs
import json
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np

from octcompat.core.values import Value, canonical, cells, value
from octcompat.io._values import StructArray, decode, struct
from octcompat.parity import values
from octcompat.parity.convert import to_exact, to_python
from octcompat.parity.live.launching import MFILES, OctaveUnavailable, check_versions, find_octave
from octcompat.parity.scripts.recorder import NOT_CODE
from octcompat.parity.scripts.shadows import DRAWING, HANDLE, drawing_stand_ins, write_stand_ins
from octcompat.port.check.child import CLASS_FIELD, EPOCH, MADE_UP, SEED
from octcompat.port.check.runs import (
    SECONDS_TO_START,
    Failure,
    Run,
    is_made_up,
    settled,
    unfinished,
)
from octcompat.port.check.scratch import Scratch, scratch_copy

_CALL_FILE = "octcompat_call.m"
_PASSED_ON = """
    exit quit input pkg rng tic toc time gettimeofday cputime
    fopen unlink rmdir mkdir rename link symlink mkstemp mkfifo diary delete copyfile movefile ls
    imwrite audiowrite gzip bzip2 urlwrite savepath system popen popen2 exec fork
"""
_SKIPPED = ("clc", "home", "pause", "more", "beep", "keyboard", "kbhit")
_PASS_ON = 'varargout = octcompat_check ("{}", nargout, varargin);'
_STAND_INS = {
    **drawing_stand_ins(f'hex2num ("{MADE_UP:x}")'),
    **{name: _PASS_ON.format(name) for name in _PASSED_ON.split()},
    **dict.fromkeys(_SKIPPED, "varargout = cell (1, nargout);"),
    "available_graphics_toolkits": 'varargout = {{"qt"}};',
    "hist": f"if (nargout) {_PASS_ON.format('hist')} end",
    "save": f"""{_PASS_ON.format("save")}
        real_call = 'builtin ("save", octcompat_check ("held"){{:}});';
        [varargout{{1:nargout}}] = evalin ("caller", real_call);""",
}
_FUNCTION = re.compile(
    r"^([ \t]*)function\b\s*(?:(?:\[[^\]]*\]|\w+)\s*=\s*)?([A-Za-z_]\w*)", re.MULTILINE
)
_TARGET = r"([A-Za-z]\w*)(?:\([^()\n]*\))?"
_DRAWN = re.compile(
    rf"(?<![\w.])(?:\[[\w ,~]+\]|{_TARGET})(?= *= *(?:{'|'.join(DRAWING)})\b(?! *[-+*/.']))"
)


def run_octave(
    script: Path, *, timeout: float, text: str | None = None, encoding: str = "utf-8",
    statistics: bool = False,
) -> Run:  # fmt: skip
    """Run a script, or `text` in its place, in a scratch copy of its folder.

    Raises `OctaveUnavailable` if there is no Octave, or if `statistics` asks for the package and
    it is missing or too old.
    """
    octave = find_octave()
    own = (script.read_text(encoding) if text is None else text).removeprefix("\ufeff")
    if text is None and (head := _FUNCTION.match(_code(own).lstrip())) and head[2] == script.stem:
        own = text = f"{script.stem};"  # a function file runs by being called
    name = script.name if text is None else _CALL_FILE  # a function file stays there to be called
    with scratch_copy(script, f"{own} {script.read_text('latin-1')}") as scratch:
        _prepare_files(scratch, name, own, encoding)
        (scratch.root / "stand-ins").mkdir()
        write_stand_ins(scratch.root / "stand-ins", _STAND_INS)
        job = {"ROOT": scratch.root, "SCRIPT": scratch.folder / name, "SEED": SEED, "EPOCH": EPOCH}
        job |= {"STATISTICS": int(statistics), "ENCODER": MFILES, "WRAPPED": f"hist {_PASSED_ON}"}
        job["MFILES"] = Path(__file__).with_name("mfiles")
        start = 'addpath (getenv ("OCTCOMPAT_MFILES")); octcompat_check ("run");'
        ending = scratch.run(
            [*shlex.split(octave), "--norc", "--no-history", "--quiet", "--eval", start],
            timeout + SECONDS_TO_START / 5,
            {f"OCTCOMPAT_{key}": str(setting) for key, setting in job.items()},
        )
        if not (scratch.root / "versions").exists():
            if ending:
                raise OctaveUnavailable(f"{octave} did not start: {ending}")
        elif statistics:
            versions = scratch.read("versions").split(",")
            check_versions(octave, dict(zip(("Octave", "statistics"), versions, strict=True)))
        if not (scratch.root / "result").exists():
            return unfinished(scratch, ending, script.name, timeout)
        with (scratch.root / "result").open("rb") as lines:
            end, *found = (values.from_json(json.loads(decode(line))) for line in lines)
        facts = _contents(end, scratch)
        file = facts.file.removeprefix(scratch.restored(f"{scratch.folder}{os.sep}"))
        if file in (name, "") or (scratch.root / "local" / Path(file).name).exists():
            file = script.name
        named = {k: _contents(x, scratch) for one in found for k, x in (one.fields or {}).items()}
        return Run(
            scratch.read("printed"),
            settled(named),
            Failure(facts.message, file, int(facts.line)) if facts.message else None,
            float(facts.seconds),
            escaped=facts.escaped or None,
        )


def _prepare_files(scratch: Scratch, name: str, text: str, encoding: str) -> None:
    """Rewrite the copied .m files so that Octave can run them. Every line keeps its number."""
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    for path in scratch.folder.rglob("*.m"):
        if path.resolve() == path and path.is_file():
            old = path.read_text("utf-8" if is_utf8 else encoding, "surrogateescape")
            if (new := _with_objects(old)) != old or not is_utf8:
                scratch.write(str(path), new)
    scratch.write(name, text := _with_objects(text.replace("\r\n", "\n")))
    # Octave knows a script's function only once it has passed it, and `clear all` forgets it.
    (scratch.root / "local").mkdir()
    heads = list(_FUNCTION.finditer(_code(text)))
    for number, head in enumerate(heads):
        ends = (later.start() for later in heads[number + 1 :] if len(later[1]) <= len(head[1]))
        body = "\n" * text.count("\n", 0, head.start()) + text[head.start() : next(ends, None)]
        if (file := f"{head[2]}.m") != name:
            scratch.write(file, body)
            replace(scratch, folder=scratch.root / "local").write(file, body)  # for after a `cd`


def _code(text: str) -> str:
    return NOT_CODE.sub(lambda found: re.sub(".", " ", found[0]), text)


def _with_objects(text: str) -> str:
    """Make an object of each handle that is used as in MATLAB's `ax = gca; ax.FontSize = 12`."""
    if not _DRAWN.search(text):
        return text
    code = _code(text)
    dotted = set(re.findall(rf"(?<![\w.]){_TARGET}\.[A-Za-z]", code))
    for found in reversed(list(_DRAWN.finditer(code))):
        names = [found[1]] if found[1] else re.findall(r"\w+|~", found[0])
        if made := "".join(f"{x} = octcompat_handle (); " for x in names if x in dotted):
            rest = ", ".join("~" if x in dotted else x for x in names)
            text = f"{text[: found.start()]}{made}[{rest}]{text[found.end() :]}"
    return text


def _contents(x: values.Value, scratch: Scratch) -> Value:
    """The same form as `child.plain` gives."""
    if x.kind in ("function_handle", "octcompat_handle", "MException"):
        return ...
    if x.kind == "categorical":
        names = np.array(["", *to_python(x["categories"])], object)
        return value(names[np.nan_to_num(x["codes"].array).astype(int)])
    if x.kind in ("string", *values.TIME_KINDS):
        return _contents(x["text" if x.kind == "string" else "seconds"], scratch)
    if x.fields is not None:
        fields = {name: _contents(part, scratch) for name, part in x.fields.items()}
        if x.is_object and x.kind != "containers.Map":
            return struct({CLASS_FIELD: x.kind} | fields) if fields else ...
        return struct(fields)
    if x.data is None:
        items = [_contents(item, scratch) for item in x.items]
        return StructArray(items, x.shape) if x.kind == "struct" else value(cells(items, x.shape))
    if x.kind == "double":
        is_unknown = (x.array == HANDLE) | is_made_up(x.array)
        if is_unknown.any() and (is_unknown | (x.array == 0)).all():
            return ...
    found = to_exact(x)
    if x.kind == "cellstr":
        found = np.frompyfunc(scratch.restored, 1, 1)(found)
    return scratch.restored(found) if isinstance(found, str) else canonical(found)
