"""`save`: checking the variables, and handing each to the writer of a format."""

import contextlib
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from octcompat._octave.calls import octave_arity
from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._octave.values import as_struct
from octcompat.io import _binary_writer, _mat5_writer, _text_writer
from octcompat.io._everyday import is_trained_network, make_exact
from octcompat.io._load import FilePath, file_name
from octcompat.io._replace import replace_file
from octcompat.io._values import FileError, struct

_WRITERS = {"text": _text_writer, "binary": _binary_writer, "v7": _mat5_writer}


@octave_arity("save")
def save(
    path: FilePath, variables: Mapping[str, Any] | SimpleNamespace, format: str = "text"
) -> None:
    """Write variables to a file that Octave loads with the same class, size and bits.

    A failure leaves the old file whole. The new one keeps its owner, permissions and links.

    Parameters
    ----------
    path : str or path
        The file, written under exactly this name.
    variables : dict or SimpleNamespace
        The values by name. A 1-D array is written as a column, but the vectors of an `fcnntrain`
        struct as rows. A Python number is a double and a NumPy value keeps its type. A dict or a
        namespace is a struct. A list of numbers is an array; any other list is a cell.
    format : {"text", "binary", "v7"}
        Octave's text format, its binary format, or the MAT format that MATLAB reads too.

    Raises
    ------
    OctaveError
        If the format cannot hold a name or a value, or the file cannot be written.
    """
    fields = as_struct(variables)
    if fields is None:
        raise OctaveError("save: variables must be a dict or a namespace, such as {'A': A}.")
    write_variables("save", path, fields, format)


def write_variables(caller: str, path: FilePath, variables: Mapping[str, Any], format: str) -> None:
    """Write exact or everyday values atomically. Errors start with `caller`."""
    name = file_name(caller, path)
    key = str(format).lower().removeprefix("-")
    if key not in _WRITERS:
        hint = unknown_name_hint(format, _WRITERS)
        raise OctaveError(f"{caller}: format must be 'text', 'binary' or 'v7'. {hint}")
    for variable in variables:
        if not (isinstance(variable, str) and variable.isascii() and variable.isidentifier()):
            raise OctaveError(f"{caller}: {variable!r} is not a valid variable name.")
    if is_trained_network(variables):  # saved field by field, as `save -struct` does
        with contextlib.suppress(FileError):  # reported below, with the variable's name
            variables = vars(make_exact(struct(variables)))
    try:
        replace_file(name, _file_bytes(caller, name, variables, _WRITERS[key]))
    except OSError as error:
        reason = error.strerror or error
        raise OctaveError(f"{caller}: unable to open output file '{name}': {reason}.") from error


def _file_bytes(caller: str, name: str, variables: Mapping[str, Any], writer: Any) -> Iterator[Any]:
    yield writer.FILE_HEADER
    for variable, value in variables.items():
        try:
            yield from writer.variable_bytes(variable, make_exact(value))
        except (FileError, UnicodeEncodeError) as error:
            raise OctaveError(
                f"{caller}: cannot write variable '{variable}' to '{name}': {error}."
            ) from None
