"""Octave's file formats and the bundled data sets.

`load` and `save` speak everyday Python: 1-D vectors, scalars, lists. workspace.py adds the models.
Below them, `read_variables` and `write_variables` carry *exact values*, which keep Octave's class
and size. `load(..., squeeze=False)` returns those too, and `simplify` makes everyday values of
them.

| Octave | exact value |
|---|---|
| numeric or logical array | array of the matching dtype with two or more dimensions |
| char row, and the 0x0 `''` | `str`; bytes that are not UTF-8 are kept as surrogate escapes |
| any other char array | array of dtype `S1`, one byte each: see `char_matrix` and `char_rows` |
| cell | array of dtype object with two or more dimensions: see `cell` |
| 1x1 struct | `SimpleNamespace` |
| any other struct array | `StructArray` |
| sparse matrix | `scipy.sparse.csc_array` |
| function handle | `FunctionHandle`, which is inert text |
| MATLAB's string, datetime, duration | array of dtype `T`, `M8` or `m8`; pandas' for a time zone |
| MATLAB's table, categorical, Map | `DataFrame`, `Categorical`, `Map` |
| any other object | `MatlabObject` |

The writers take exact and everyday values, mixed freely. An exact value is written as it is:
`np.ones((1, 3))` is a row, `np.empty((0, 3))` an empty of that size, `np.array([[True]])` a
logical. Octave itself saves a table, a categorical or any other classdef object as a plain struct
of its properties, so that is how one is read and how one must be written.
"""

from typing import TYPE_CHECKING

from octcompat.io._everyday import SavedForm as SavedForm
from octcompat.io._load import load as load
from octcompat.io._load import read_variables as read_variables
from octcompat.io._replace import replace_file as replace_file
from octcompat.io._save import save as save
from octcompat.io._save import write_variables as write_variables
from octcompat.io._simplify import simplify as simplify
from octcompat.io._source import MAX_UNPACKED as MAX_UNPACKED
from octcompat.io._source import Request as Request
from octcompat.io._values import FunctionHandle, MatlabObject, StructArray
from octcompat.io._values import Map as Map
from octcompat.io._values import cell as cell
from octcompat.io._values import char_matrix as char_matrix
from octcompat.io._values import char_rows as char_rows
from octcompat.io._values import saved_properties as saved_properties

__all__ = ["FunctionHandle", "MatlabObject", "StructArray", "readmatrix", "readtable"]

if TYPE_CHECKING:
    from octcompat.io._tables import readmatrix, readtable
else:

    def __getattr__(name: str) -> object:  # tables take as long to import as all the rest
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from octcompat.io import _tables

        return getattr(_tables, name)
