"""Checking the variables to save, and handing each to the writer of a format."""

import contextlib
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._octave.values import as_struct
from octcompat.io import _binary_writer, _mat5_writer, _text_writer
from octcompat.io._everyday import NETWORK_VECTORS, Describe, Level, is_trained_network, make_exact
from octcompat.io._load import FilePath, file_name
from octcompat.io._replace import replace_file
from octcompat.io._values import FileError, struct

_WRITERS = {"text": _text_writer, "binary": _binary_writer, "v7": _mat5_writer}


def save(
    path: FilePath,
    variables: Mapping[str, object] | SimpleNamespace,
    format: str = "text",
    describe: Describe | None = None,
) -> None:
    """`octcompat.save`, which gives `describe` for the models."""
    fields = as_struct(variables)
    if fields is None:
        raise OctaveError("save: variables must be a dict or a namespace, such as {'A': A}.")
    write_variables("save", path, fields, format, describe)


def write_variables(
    caller: str,
    path: FilePath,
    variables: Mapping[str, object],
    format: str,
    describe: Describe | None = None,
) -> None:
    """Write exact or everyday values atomically. Errors start with `caller`."""
    name = file_name(caller, path)
    key = str(format).lower().removeprefix("-")
    if key not in _WRITERS:
        hint = unknown_name_hint(format, _WRITERS)
        raise OctaveError(f"{caller}: format must be 'text', 'binary' or 'v7'. {hint}")
    for variable in variables:
        if not (isinstance(variable, str) and variable.isascii() and variable.isidentifier()):
            raise OctaveError(f"{caller}: {variable!r} is not a valid variable name.")
    top = Level(0, describe)
    if is_trained_network(variables):  # saved field by field, as `save -struct` does
        vectors = {key: variables[key] for key in NETWORK_VECTORS if key in variables}
        with contextlib.suppress(FileError):  # reported below, with the variable's name
            rows = vars(make_exact(struct(vectors | {"LayerWeights": None}), top))
            variables = {**variables, **{key: rows[key] for key in vectors}}
    try:
        replace_file(name, _file_bytes(caller, name, variables, _WRITERS[key], top))
    except OSError as error:
        reason = error.strerror or error
        raise OctaveError(f"{caller}: unable to open output file '{name}': {reason}.") from error


def _file_bytes(
    caller: str, name: str, variables: Mapping[str, Any], writer: Any, top: Level
) -> Iterator[Any]:
    yield writer.FILE_HEADER
    for variable, value in variables.items():
        try:
            yield from writer.variable_bytes(variable, make_exact(value, top))
        except (FileError, UnicodeEncodeError) as error:
            raise OctaveError(
                f"{caller}: cannot write variable '{variable}' to '{name}': {error}."
            ) from None
