"""`load` and `save`: the file formats of io/, together with the models, which lie above it."""

import functools
import os
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias, overload

from octcompat import io
from octcompat._octave.calls import octave_arity

__all__ = ["load", "save"]

Format: TypeAlias = Literal["text", "binary", "v7", "-text", "-binary", "-v7"]

_MODEL_CLASSES = (
    *("ClassificationNeuralNetwork", "CompactClassificationNeuralNetwork"),
    *("RegressionNeuralNetwork", "CompactRegressionNeuralNetwork"),
    "classreg.learning.classif.CompactClassificationNeuralNetwork",
    "classreg.learning.regr.CompactRegressionNeuralNetwork",
    *("ClassificationPartitionedModel", "RegressionPartitionedModel", "octcompat.cvpartition"),
    *("network", "function_handle", "predictFcn"),
)


@overload
def load(
    path: str | os.PathLike[str], name: str, /, *names: str, squeeze: bool = True,
    max_unpacked: float = ...,
) -> SimpleNamespace: ...  # fmt: skip
# Any stands for the matrix of a plain text file, so that `load(path).x` needs no narrowing.
@overload
def load(
    path: str | os.PathLike[str], *, squeeze: bool = True, max_unpacked: float = ...
) -> SimpleNamespace | Any: ...
@octave_arity("load")
def load(
    path: str | os.PathLike[str], *names: str, squeeze: bool = True,
    max_unpacked: float = io.MAX_UNPACKED,
) -> object:  # fmt: skip
    """Read the variables in a file that Octave or MATLAB saved, or a bundled data set.

    The content decides the format: Octave text or binary, MAT v4 to v7.3 or plain numeric text,
    gzipped or not. Nothing in the file is ever evaluated. MATLAB's tables become DataFrames and its
    trained networks become models; an object with no counterpart becomes a `MatlabObject`.

    Parameters
    ----------
    path : str or path
        The file; `.mat` is added to a name that has no extension and does not exist. Failing
        that, one of the data sets `"fisheriris"`, `"carsmall"` and `"carbig"`.
    *names : str
        The variables to read, or patterns with `*`, `?` and `[]`. The default is all of them.
    squeeze : bool
        If true, vectors are 1-D, 1x1 arrays are scalars, vector cells are lists, and cells of
        strings and char matrices are arrays of `str`. Numeric arrays directly inside a cell keep
        their shapes. If false, everything has Octave's shape.
    max_unpacked : float
        How many bytes compressed data, ranges, diagonal matrices and objects may unpack to, in all.

    Returns
    -------
    SimpleNamespace or ndarray
        The variables in the file's order; for plain numeric text, the matrix.

    Raises
    ------
    OctaveError
        If the file is missing, truncated, corrupt or unsupported, or lacks a named variable.

    Examples
    --------
    >>> load("fisheriris").meas.shape
    (150, 4)
    """
    return io.load(path, *names, squeeze=squeeze, max_unpacked=max_unpacked, builders=_BUILDERS)


@octave_arity("save")
def save(
    path: str | os.PathLike[str],
    variables: Mapping[str, object] | SimpleNamespace,
    format: Format = "text",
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
        namespace is a struct. A list of numbers is an array; any other list is a cell. A model,
        a DataFrame, a Categorical or a time becomes a struct that `load` turns back.
    format : {"text", "binary", "v7"}
        Octave's text format, its binary format, or the MAT format that MATLAB reads too.

    Raises
    ------
    OctaveError
        If the format cannot hold a name or a value, or the file cannot be written.
    """
    io.save(path, variables, format, describe=_saved_form)


# The models are imported only for a file that has one.
def _model(class_name: str, saved: SimpleNamespace, request: io.Request) -> object:
    from octcompat.models import model_from_file

    return model_from_file(class_name, saved, request.unpack)


def _saved_form(value: object) -> io.SavedForm | None:
    from octcompat.models import saved_form

    return saved_form(value)


_BUILDERS = {name: functools.partial(_model, name) for name in _MODEL_CLASSES}
