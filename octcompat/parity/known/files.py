"""Known differences in reading and writing files."""

import re

from octcompat.parity.known.evidence import Evidence, Known, refusal, text


def _content(e: Evidence, pattern: bytes) -> bool:
    content = e.attempt.call.content
    return bool(content.size and re.search(pattern, content.array.tobytes()[:4096]))


def _name_absent(e: Evidence) -> bool:
    names = [text(arg) for arg in e.args if not text(arg).startswith("-")][1:]
    return bool(set(names) - set(e.theirs.fields or ()))


def _sparse_logical(e: Evidence) -> bool:
    """Whether a MAT file's variables differ only where Python has a sparse logical."""
    if not (_content(e, rb"\AMATLAB 5") and e.differs_only_in(r"ans\.")):
        return False
    names = {re.split(r"\W", found.path)[1] for found in e.attempt.differences}
    values = [getattr(e.result, name) for name in names]
    return all(hasattr(value, "toarray") and value.dtype == bool for value in values)


KNOWN = (
    Known(
        "load",
        "A `-v7` file in which Octave saved a sparse logical",
        "loads wrong values, without a word",
        "the saved values",
        _sparse_logical,
        ("S = sparse (logical ([1, 0; 1, 1])); save -v7 a.mat S; load a.mat",),
    ),
    Known(
        "load",
        "A `-v6` file in which Octave saved a char matrix of 3 or 4 bytes before another variable",
        "an error",
        "loads it",
    ),
    Known(
        "load",
        "A variable name that the file lacks",
        "ignored",
        "an error that names it",
        refusal("variable", _name_absent),
        ("load fisheriris meas absent",),
    ),
    Known("load", "An anonymous function handle", "parsed and rebuilt", "inert text"),
    Known(
        "load",
        "A table, string, datetime, trained network or other object that MATLAB saved",
        "a few `uint32` numbers or a struct, with a warning",
        "a DataFrame, text, times or a model; otherwise a placeholder",
    ),
    Known(
        "load",
        "An object of an old-style class, such as `inline`",
        "rebuilt",
        "a placeholder that holds its fields",
    ),
    Known(
        "save",
        "A model, a table, a categorical or a time",
        "a struct of its properties, which `load` leaves a struct",
        "a struct with other fields, which `load` turns back",
    ),
    Known(
        "load",
        "A `-hdf5` file",
        "loads it",
        "an error",
        refusal("(?i)hdf5", lambda e: _content(e, rb"\A\x89HDF")),
        ("save -hdf5 a.h5 X; load a.h5",),
    ),
    Known(
        "save",
        "A sparse logical in the `v7` format",
        "writes a file that it misreads",
        "an error that points to the binary format",
    ),
)
