"""Writing files in MATLAB's layout through mat-io, and finding ones that MATLAB itself wrote."""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import octcompat as oc

with warnings.catch_warnings(action="ignore"):  # about an option of pandas that it sets
    from matio import save_to_mat
    from matio.utils.matclass import MatlabFunction, MatlabOpaque
    from matio.utils.matclass import MatlabObject as MatlabObject

FOLDER_VARIABLE = "OCTCOMPAT_MATLAB_FILES"


def real_files(*patterns):
    """Parameters for the public files that docs/matlab.md lists, where they have been fetched."""
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return [pytest.param(None, marks=pytest.mark.skip(f"{FOLDER_VARIABLE} is not set"))]
    paths = [sorted(Path(folder).resolve().glob(pattern)) for pattern in patterns]
    assert all(paths), f"{folder} lacks one of {patterns}"
    return [
        pytest.param(path, id=str(path)[len(folder) :], marks=pytest.mark.slow)
        for found in paths
        for path in found
    ]


def write(path, variables, version="v7", **options):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10 * limit)  # for the tests of our own limit on nesting
    try:
        with warnings.catch_warnings(action="ignore"):
            save_to_mat(str(path), variables, version, **options)
    finally:
        sys.setrecursionlimit(limit)


def cell(*elements):
    return oc.io.cell(elements)


def struct(**fields):
    record = np.empty((1, 1), [(name, object) for name in fields])
    for name, value in fields.items():
        record[name][0, 0] = value
    return record


def instance(class_name, /, **properties):
    return MatlabOpaque(properties, class_name)


def handle_parts(text, /, **captured):
    parts = {"function": text.removeprefix("@"), "type": "simple"}
    if text.startswith("@("):
        scopes = cell(np.empty((0, 0)), struct(**captured) if captured else np.empty((0, 0))).T
        workspace = instance("function_handle_workspace", any=scopes)
        parts = {"function": f"sf%0{text}", "type": "anonymous", "workspace": workspace}
    return struct(function_handle=struct(**parts))


def handle(text, /, **captured):
    """A function handle outside any object."""
    return MatlabFunction(handle_parts(text, **captured))
