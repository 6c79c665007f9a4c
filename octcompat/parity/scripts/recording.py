"""What a script did in Octave, and its file: compressed JSON with each distinct array once."""

import base64
import json
import lzma
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from octcompat.io import replace_file
from octcompat.parity.calls import Call
from octcompat.parity.convert import from_record, to_record
from octcompat.parity.values import Value, from_json, to_json

_FORMAT = "octcompat recording"
_VERSION = 1
_LARGEST = 2**30
_MAGIC = b"\xfd7zXZ\x00"


@dataclass(frozen=True)
class Recording:
    """A script's calls in Octave, which can be replayed without Octave.

    Attributes
    ----------
    script
        The script's file name.
    calls
        Its calls to what octcompat has, in order.
    error
        Why the script stopped early, if it did.
    lacking
        The statistics-package functions that it names and octcompat does not have.
    notes
        What was left out of the run or of the recording.
    versions, libm
        Octave's versions, and the fingerprint of its C library.
    fuses
        Whether that Octave fuses multiply-adds, as builds for ARM do.
    unchecked
        The functions of `octcompat.core` that it names and that are not recorded.
    """

    script: str
    calls: tuple[Call, ...]
    error: str | None = None
    lacking: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    libm: Mapping[str, str] = field(default_factory=dict)
    fuses: bool = False
    unchecked: tuple[str, ...] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the recording, which holds the script's data and results, to a file."""
        write_archive(path, from_record(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote. Nothing in it is run."""
        stored = read_archive(path)
        try:
            return to_record(cls, stored)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not the recording of a script: {error!r}") from None


def is_recording(path: str | os.PathLike[str]) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def write_archive(path: str | os.PathLike[str], content: Value) -> None:
    """Write `content`. The same content always gives the same bytes."""
    arrays: dict[str, int] = {}
    root = to_json(content, lambda text: arrays.setdefault(text, len(arrays)))
    document = {"format": _FORMAT, "version": _VERSION, "root": root, "arrays": list(arrays)}
    text = json.dumps(document, separators=(",", ":")).encode()
    if len(text) > _LARGEST:
        raise ValueError(f"{path}: a recording may hold at most {_LARGEST >> 30} GiB.")
    replace_file(os.fspath(path), [lzma.compress(text, preset=6 if len(text) < 2**23 else 0)])


def read_archive(path: str | os.PathLike[str]) -> Value:
    """Read what `write_archive` wrote. Nothing in the file is run."""
    try:
        with lzma.open(path) as file:
            text = file.read(_LARGEST + 1)
        if len(text) > _LARGEST:
            raise ValueError(f"it holds more than {_LARGEST >> 30} GiB")
        document = json.loads(text)
        if document["format"] != _FORMAT or document["version"] > _VERSION:
            raise ValueError("it was written by another program or a later octcompat")
        arrays = [base64.b64decode(array) for array in document["arrays"]]
        return from_json(document["root"], arrays.__getitem__)
    except (lzma.LZMAError, EOFError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as a recording: {error}") from None
