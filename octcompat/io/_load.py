"""Finding a file or a bundled data set, and naming the cause when it cannot be read."""

import contextlib
import fnmatch
import os
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._octave.values import as_boolean, as_real_scalar
from octcompat.io._everyday import simplify
from octcompat.io._formats import read_file
from octcompat.io._source import MAX_UNPACKED, Builder, Request
from octcompat.io._values import FileError, cell, char_matrix, struct

FilePath: TypeAlias = str | os.PathLike[str]

DATASETS = ("carbig", "carsmall", "fisheriris")
_NAMES_SHOWN = 1000


def load(
    path: FilePath,
    *names: str,
    squeeze: bool = True,
    max_unpacked: float = MAX_UNPACKED,
    builders: Mapping[str, Builder] | None = None,
) -> SimpleNamespace | Any:
    """`octcompat.load`, which gives `builders` for the models."""
    if not all(isinstance(name, str) for name in names):
        raise OctaveError("load: variable names must be strings, each a separate argument.")
    if as_boolean(squeeze) is None:
        raise OctaveError("load: squeeze must be True or False.")
    limit = as_real_scalar(max_unpacked)
    if limit is None or not limit >= 0:
        raise OctaveError("load: max_unpacked must be a number of bytes.")
    content = _read("load", path, Request(names, limit, bool(squeeze), builders))
    if isinstance(content, dict):
        content = struct(content)
    return simplify(content) if squeeze else content


def read_variables(caller: str, path: FilePath, names: Sequence[str] = ()) -> dict[str, Any]:
    """The exact values in a file. Plain numeric text has no variables, so it gives none."""
    content = _read(caller, path, Request(names))
    return content if isinstance(content, dict) else {}


def file_name(caller: str, path: object) -> str:
    """A path as text, with `~` expanded as Octave does."""
    name = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    if not name or "\0" in name:
        raise OctaveError(f"{caller}: the file name must be a non-empty string or a path.")
    return os.path.expanduser(name)


def _read(caller: str, path: FilePath, request: Request) -> Any:
    name = file_name(caller, path)
    candidates = [name] if os.path.splitext(name)[1] else [name, f"{name}.mat"]
    found = next((c for c in candidates if os.path.exists(c) and not os.path.isdir(c)), None)
    if found is not None:
        content = _read_found(caller, found, request)
    elif (dataset := name.removesuffix(".mat")) in DATASETS:
        content = {k: v for k, v in _read_dataset(dataset).items() if request.begin(k)}
    else:
        raise OctaveError(f"{caller}: unable to find file {name}{_missing_hint(name)}")
    for pattern in request.patterns:
        if not any(fnmatch.fnmatchcase(variable, pattern) for variable in request.names):
            hint = unknown_name_hint(pattern, request.names[:_NAMES_SHOWN])
            raise OctaveError(f"{caller}: '{name}' has no such variable. {hint}")
    return content


def _missing_hint(name: str) -> str:
    if os.path.isdir(name):
        return ". That is a folder."
    if name.startswith("-"):
        return ". Give the file first; its format is told from its content."
    return f". The bundled data sets are {', '.join(DATASETS)}." if name.isidentifier() else ""


def _read_found(caller: str, name: str, request: Request) -> Any:
    try:
        # Casting a signalling NaN is no fault of the file's.
        with contextlib.ExitStack() as files, np.errstate(all="ignore"):
            return read_file(files.enter_context(open(name, "rb")), request, files)
    except FileError as error:
        where = "" if request.variable is None else f"variable {request.variable[:80]!r} in "
        raise OctaveError(f"{caller}: cannot read {where}'{name}': {error}.") from None
    except MemoryError:
        raise OctaveError(f"{caller}: out of memory: '{name}' is too large to read.") from None
    except OSError as error:
        reason = error.strerror or error
        raise OctaveError(f"{caller}: unable to open input file '{name}': {reason}.") from error


def _read_dataset(name: str) -> dict[str, Any]:
    """The exact values of a data set, which scripts/make-datasets writes as JSON."""
    import json

    with open(os.path.join(os.path.dirname(__file__), "data", f"{name}.json"), "rb") as file:
        return {variable: _exact(entry) for variable, entry in json.load(file).items()}


def _exact(entry: dict[str, Any]) -> Any:
    values, shape = entry["values"], tuple(entry["size"])
    if entry["class"] == "char":
        return char_matrix(values, shape[1])
    if entry["class"] == "cell":
        return cell(values, shape)
    return np.array(values, dtype=np.float64).reshape(shape, order="F")
