"""Finding a file or a data set, telling its format, and naming the cause if it is unreadable."""

import codecs
import fnmatch
import functools
import io
import os
import re
import stat
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from types import SimpleNamespace
from typing import IO, Any, TypeAlias

import numpy as np

from octcompat._engine.effort import quiet
from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._octave.values import as_boolean, as_real_scalar
from octcompat.io import _binary_reader, _mat4_reader
from octcompat.io._mat5_reader import read_mat5
from octcompat.io._mat73_reader import read_mat73
from octcompat.io._simplify import as_trained, simplify
from octcompat.io._source import BLOCK_BYTES, MAX_UNPACKED, WORKBOOK_MARKS, Builder, Request, Source
from octcompat.io._text_reader import COMMENT_MARKS, TextReader
from octcompat.io._values import FileError, cell, char_matrix, struct

FilePath: TypeAlias = str | os.PathLike[str]

DATASETS = ("carbig", "carsmall", "fisheriris")
_NAMES_SHOWN = 1000
_GZIP = b"\x1f\x8b"
_HDF5 = b"\x89HDF\r\n\x1a\n"
_MAT5 = (b"\x00\x01IM", b"\x01\x00MI")
_MAT73 = (b"\x00\x02IM", b"\x02\x00MI")
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_HEAD_BYTES, _BUFFER_BYTES, _READ_WHOLE = 4096, 2**14, 2**16
_KEPT_IN_MEMORY = 2**23
_LINE_END = re.compile(rb"\r\n?|\n")
_NAME_LINE = re.compile(rb"[#%]+[ \t]*name:")
_TYPE_LINE = re.compile(rb"[#%]+[ \t]*type:")
_CREATOR_LINE = re.compile(rb"# Created by (Octave|octcompat)")


def load(
    path: FilePath,
    *names: str,
    squeeze: bool = True,
    max_unpacked: float = MAX_UNPACKED,
    builders: Mapping[str, Builder] | None = None,
) -> SimpleNamespace | Any:
    """`octcompat.load`, which gives `builders` for the models."""
    if names and not all(isinstance(name, str) for name in names):
        raise OctaveError("load: variable names must be strings, each a separate argument.")
    if as_boolean(squeeze) is None:
        raise OctaveError("load: squeeze must be True or False.")
    if (limit := as_real_scalar(max_unpacked)) is None or not limit >= 0:
        raise OctaveError("load: max_unpacked must be a number of bytes.")
    content = _read("load", path, Request(names, limit, bool(squeeze), builders))
    if not isinstance(content, dict):
        return simplify(content) if squeeze else content
    return SimpleNamespace(**as_trained(content) if squeeze else content)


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
    if found := _file_at(name) or (not os.path.splitext(name)[1] and _file_at(f"{name}.mat")):
        content = _read_found(caller, *found, request)
    elif (dataset := name.removesuffix(".mat")) in DATASETS:
        variables = _read_dataset(dataset, request.squeeze)
        content = {k: v.copy("K") for k, v in variables.items() if request.begin(k)}
    else:
        raise OctaveError(f"{caller}: unable to find file {name}{_missing_hint(name)}")
    for pattern in request.patterns:
        if not any(fnmatch.fnmatchcase(variable, pattern) for variable in request.names):
            hint = unknown_name_hint(pattern, request.names[:_NAMES_SHOWN])
            raise OctaveError(f"{caller}: '{name}' has no such variable. {hint}")
    return content


def _file_at(name: str) -> tuple[str, os.stat_result] | None:
    try:
        status = os.stat(name)
    except (OSError, ValueError):
        return None
    return None if stat.S_ISDIR(status.st_mode) else (name, status)


def _missing_hint(name: str) -> str:
    if os.path.isdir(name):
        return ". That is a folder."
    if name.startswith("-"):
        return ". Give the file first; its format is told from its content."
    return f". The bundled data sets are {', '.join(DATASETS)}." if name.isidentifier() else ""


def _read_found(caller: str, name: str, status: os.stat_result, request: Request) -> Any:
    is_small = stat.S_ISREG(status.st_mode) and status.st_size <= _READ_WHOLE
    try:
        with ExitStack() as files, open(name, "rb", 0 if is_small else _BUFFER_BYTES) as opened:
            file = io.BytesIO(opened.read()) if is_small else opened
            return quiet().run(_read_file, file, request, files)  # it may cast a signalling NaN
    except FileError as error:
        where = "" if request.variable is None else f"variable {request.variable[:80]!r} in "
        raise OctaveError(f"{caller}: cannot read {where}'{name}': {error}.") from None
    except MemoryError:
        raise OctaveError(f"{caller}: out of memory: '{name}' is too large to read.") from None
    except OSError as error:
        reason = error.strerror or error
        raise OctaveError(f"{caller}: unable to open input file '{name}': {reason}.") from error


@functools.cache
def _read_dataset(name: str, squeeze: bool) -> dict[str, Any]:
    """The arrays of a data set, which scripts/make-datasets writes as JSON."""
    import json

    with open(os.path.join(os.path.dirname(__file__), "data", f"{name}.json"), "rb") as file:
        exact = {variable: _exact(entry) for variable, entry in json.load(file).items()}
    return vars(simplify(struct(exact))) if squeeze else exact


def _exact(entry: dict[str, Any]) -> Any:
    values, shape = entry["values"], tuple(entry["size"])
    if entry["class"] == "char":
        return char_matrix(values, shape[1])
    if entry["class"] == "cell":
        return cell(values, shape)
    return np.array(values, dtype=np.float64).reshape(shape, order="F")


def _read_file(file: IO[bytes], request: Request, files: ExitStack) -> Any:
    """The values in `file` by name, as `request` wants them, or the matrix in plain text.

    `files` closes any temporary copy.
    """
    if not file.seekable():
        file = _copy(_counted(_blocks(file), request), files)
    if (head := _head(file)).startswith(_GZIP):
        head = _head(file := _copy(_counted(_gunzip(file), request), files))
    if head.startswith(_binary_reader.MAGIC):
        return _binary_reader.BinaryReader(Source(file), request).read_variables()
    if head.startswith(WORKBOOK_MARKS):
        raise FileError("it is an Excel workbook or an archive. Use readtable or readmatrix")
    if head.startswith(_HDF5):
        raise FileError("Octave's -hdf5 format is not supported. Save it with -binary or -v7")
    if 0 in head[:4] and _mat4_reader.byte_order(head):
        return _finished(_mat4_reader.read_mat4(Source(file), request), request)
    if head[124:128] in _MAT5 and not head.startswith(COMMENT_MARKS):
        return read_mat5(Source(file), request)
    if head[124:128] in _MAT73 and not head.startswith(COMMENT_MARKS):
        return _finished(read_mat73(Source(file), request), request)
    if head.startswith(b"MATLAB"):
        raise FileError("the header of this MAT file is truncated or corrupt")
    if head.startswith(_UTF16):
        raise FileError("it is UTF-16 text. Save it as UTF-8")
    return _read_text(_with_plain_line_ends(file, head, files), request, head)


def _finished(exact: dict[str, Any], request: Request) -> dict[str, Any]:
    return {name: simplify(value) for name, value in exact.items()} if request.squeeze else exact


def _read_text(file: IO[bytes], request: Request, head: bytes) -> Any:
    start = file.tell()
    is_named = is_typed = False
    line = b""
    while not is_typed and (line := file.readline(BLOCK_BYTES)):
        if (comment := line.strip()) and not comment.startswith(COMMENT_MARKS):
            break
        is_typed = is_named and bool(_TYPE_LINE.match(comment))
        is_named = is_named or bool(_NAME_LINE.match(comment))
    file.seek(start)
    if is_typed or (not line and (is_named or _CREATOR_LINE.search(head))):
        return TextReader(Source(file), request).read_variables()
    if b"\0" in head:
        raise FileError("unable to determine file format: it is no Octave, MAT or text file")
    from octcompat.io._plain import read_plain

    return read_plain(file)


def _with_plain_line_ends(file: IO[bytes], head: bytes, files: ExitStack) -> IO[bytes]:
    """Undo what an editor did to the whole file. A lone CR inside a string is data, and stays."""
    if head.startswith(codecs.BOM_UTF8):
        file.seek(len(codecs.BOM_UTF8))
    first = _LINE_END.search(head)
    if first is None or first[0] == b"\n":
        return file
    return _copy((block.replace(first[0], b"\n") for block in _whole_line_ends(file)), files)


def _whole_line_ends(file: IO[bytes]) -> Iterator[bytes]:
    held = b""
    for block in _blocks(file):
        block = held + block
        held = b"\r" if block.endswith(b"\r") else b""
        yield block.removesuffix(held)
    yield held


def _head(file: IO[bytes]) -> bytes:
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    return head


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK_BYTES), b"")


def _counted(blocks: Iterable[bytes], request: Request) -> Iterator[bytes]:
    for block in blocks:
        request.unpack(len(block))
        yield block


def _gunzip(file: IO[bytes]) -> Iterator[bytes]:
    import gzip

    try:
        with gzip.open(file) as stream:
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FileError(f"its gzip data is truncated or corrupt ({error})") from None


def _copy(blocks: Iterable[bytes], files: ExitStack) -> IO[bytes]:
    """A seekable file of `blocks`: in memory while it is small, then on disk."""
    import tempfile

    memory = io.BytesIO()
    copy: IO[bytes] = memory
    for block in blocks:
        copy.write(block)
        if copy is memory and memory.tell() > _KEPT_IN_MEMORY:
            # SpooledTemporaryFile would add a Python call to each of the readers' small reads.
            copy = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            copy.write(memory.getbuffer())
    copy.seek(0)
    return copy
