"""Reading MAT v7.3, which is HDF5, through h5py. Nothing outside the file is ever opened."""

import math
from functools import partial
from typing import Any

import numpy as np

from octcompat._octave.limits import import_extra
from octcompat.io import _expand
from octcompat.io._mat import text_from_units
from octcompat.io._objects import handle_of, object_of, struct_or_object
from octcompat.io._source import Request, Source, checked_shape
from octcompat.io._subsystem import Store, Subsystem
from octcompat.io._values import Array, FileError, Shape, cell, decode, elements_of, struct

_DTYPES = {"double": "f8", "single": "f4", "logical": "?", "char": "u2", "canonical empty": "f8"}
_DTYPES |= {f"{s}int{bits}": f"{s}int{bits}" for s in ("", "u") for bits in (8, 16, 32, 64)}
_BYTES_PER_VALUE = 256
_BYTES_PER_REPEAT = 2**16  # stands for the time that it takes, too
_OLD_STYLE_OBJECT = 2
# h5py turns HDF5's complaints about a damaged file into all of these.
_DAMAGE = (OSError, AttributeError, LookupError, RuntimeError, TypeError, ValueError, OverflowError)


def read_mat73(source: Source, request: Request) -> dict[str, Any]:
    h5py = import_extra("h5py", "hdf5")
    try:
        with h5py.File(source.file, "r") as root:
            reader = _Reader(h5py, root, request, source.size)
            return {
                name: reader.read_variable(name)
                for name in root
                if not name.startswith("#") and request.begin(name)
            }
    except _DAMAGE as error:
        raise FileError(f"the file is truncated or corrupt ({error})") from None


class _Reader:
    def __init__(self, h5py: Any, root: Any, request: Request, file_size: int) -> None:
        self._h5py = h5py
        self._root = root
        self._request = request
        self._unclaimed = file_size
        self._containers: set[Any] = set()
        self._objects = Subsystem(request, self._open_store)
        self._is_in_store = False
        # Any other filter would make HDF5 look for a plug-in to run.
        filters = h5py.h5z
        self._filters = {filters.FILTER_DEFLATE, filters.FILTER_SHUFFLE, filters.FILTER_FLETCHER32}

    def member(self, group: Any, name: str) -> Any:
        """A direct member. A path with a slash could pass through a link unseen."""
        is_inside = "/" not in name and isinstance(group, self._h5py.Group)
        if not (is_inside and isinstance(group.get(name, getlink=True), self._h5py.HardLink)):
            raise FileError(f"{name!r} is missing, or is a link, and links are never followed")
        return group[name]

    def read_variable(self, name: str) -> Any:
        value = self.read(self.member(self._root, name))
        self._objects.read_the_rest()
        return value

    def read(self, node: Any) -> Any:
        value = self._read_value(node)
        return self._objects.stored(value) if self._is_in_store else value

    def _open_store(self, objects: Subsystem) -> Store:
        cells = elements_of(self._data(self.member(self.member(self._root, "#subsystem#"), "MCOS")))
        defaults = elements_of(self._data(self._root[cells[-1]]))
        return Store(*([partial(self._read_stored, r) for r in part] for part in (cells, defaults)))

    def _read_stored(self, reference: Any) -> Any:
        was_in_store, self._is_in_store = self._is_in_store, True
        try:
            return self.read(self._root[reference])
        finally:
            self._is_in_store = was_in_store

    def _read_object(self, node: Any, class_name: str) -> Any:
        is_group = isinstance(node, self._h5py.Group)
        if class_name == "function_handle":
            self._enter(node)
            parts = self._read_struct(self.member(node, "function_handle"))
            self._request.leave()
            return handle_of(self._request, struct({"function_handle": parts}))
        if is_group and node.attrs.get("MATLAB_object_decode") == _OLD_STYLE_OBJECT:
            return object_of(self._request, class_name, self._read_struct(node))
        is_reference = not is_group and node.dtype == np.uint32
        return self._objects.variable(class_name, self._data(node) if is_reference else None)

    def _read_value(self, node: Any) -> Any:
        class_name = node.attrs.get("MATLAB_class", "")
        class_name = decode(class_name) if isinstance(class_name, bytes) else str(class_name)
        if class_name not in _DTYPES and class_name not in ("cell", "struct"):
            return self._read_object(node, class_name)
        if node.attrs.get("MATLAB_empty"):
            return self._read_empty(node, class_name)
        if class_name == "cell":
            return self._read_cell(node)
        if class_name == "struct":
            return struct_or_object(self._request, self._read_struct(node))
        if "MATLAB_sparse" in node.attrs:
            return self._read_sparse(node, class_name)
        numbers = self._converted(self._numbers(node), class_name)
        return text_from_units(numbers) if class_name == "char" else numbers

    def _claim(self, byte_count: int) -> None:
        covered = min(byte_count, self._unclaimed)
        self._unclaimed -= covered
        self._request.unpack(byte_count - covered)

    def _data(self, node: Any) -> Array:
        """A data set in Octave's shape: HDF5 lists dimensions in the opposite order."""
        if not isinstance(node, self._h5py.Dataset):
            raise FileError("the file is corrupt: a group stands where data should")
        settings = node.id.get_create_plist()
        if settings.get_external_count() or settings.get_layout() == self._h5py.h5d.VIRTUAL:
            raise FileError("its data is stored in another file, which is never opened")
        if any(
            settings.get_filter(k)[0] not in self._filters for k in range(settings.get_nfilters())
        ):
            raise FileError("it is compressed with a filter that MATLAB does not use")
        shape = checked_shape(node.shape[::-1] or (1, 1))
        size = _BYTES_PER_VALUE if node.dtype.hasobject else node.dtype.itemsize
        self._claim(max(math.prod(shape), math.prod(node.chunks or ())) * size)
        data: Array = node[...]
        return data.T.reshape(shape, order="F")

    def _numbers(self, node: Any) -> Array:
        data = self._data(node)
        if data.dtype.names == ("real", "imag"):
            return _expand.join_complex(data["real"], data["imag"])
        if data.dtype.kind not in "biufc":
            raise FileError(f"the file is corrupt: it holds {data.dtype} in place of numbers")
        return data

    def _converted(self, numbers: Array, class_name: str) -> Array:
        if class_name == "logical":
            return _expand.as_logical(numbers)
        if numbers.dtype.kind == "c" or (class_name == "char" and numbers.dtype.kind == "u"):
            return numbers
        return numbers.astype(_DTYPES[class_name], copy=False)

    def _read_empty(self, node: Any, class_name: str) -> Any:
        shape: Shape = checked_shape(self._numbers(node).astype(np.int64).ravel().tolist())
        if math.prod(shape) and class_name != "struct":
            raise FileError(f"the file is corrupt: an empty array has the size {shape}")
        if class_name == "struct":
            cells = {name: cell([]) for name in self._field_names(node)}
            return _expand.struct_array(self._request, shape, cells)
        empty = np.empty(shape, _DTYPES.get(class_name, object))
        return text_from_units(empty) if class_name == "char" else empty

    def _enter(self, node: Any) -> None:
        """Only objects share a container. Sharing lets a small file repeat without end."""
        if node.id in self._containers:
            if not self._is_in_store:
                raise FileError("the file is corrupt: it refers to one cell or struct twice")
            self._request.unpack(_BYTES_PER_REPEAT)
        self._containers.add(node.id)
        self._request.enter()

    def _read_cell(self, node: Any) -> Array:
        self._enter(node)
        references = self._data(node)
        if self._h5py.check_ref_dtype(node.dtype) is not self._h5py.Reference:
            raise FileError("the file is corrupt: a cell does not refer to its elements")
        elements = [self.read(self._root[reference]) for reference in elements_of(references)]
        self._request.leave()
        return cell(elements, references.shape)

    def _field_names(self, node: Any) -> list[str]:
        names = node.attrs.get("MATLAB_fields")
        if names is None:
            return list(node) if isinstance(node, self._h5py.Group) else []
        if isinstance(names, self._h5py.Reference):  # too many for an attribute
            names = elements_of(self._data(self._root[names]))
        return [decode(name.tobytes()) for name in names]

    def _read_struct(self, node: Any) -> Any:
        """A field that is listed and has no data is empty."""
        names, present = self._field_names(node), set(node.keys())
        members = {
            name: self.member(node, name) for name in names if name in present or "/" in name
        }
        # The fields of a struct array are cells without a class.
        if members and not any("MATLAB_class" in member.attrs for member in members.values()):
            cells = {name: self._read_cell(member) for name, member in members.items()}
            first = next(iter(cells.values()))
            self._request.unpack((len(names) - len(cells)) * first.size * _BYTES_PER_VALUE)
            for name in set(names) - present:
                cells[name] = cell([np.empty((0, 0)) for _ in range(first.size)])
            return _expand.struct_array(self._request, first.shape, {n: cells[n] for n in names})
        self._enter(node)
        fields = {n: self.read(members[n]) if n in members else np.empty((0, 0)) for n in names}
        self._request.leave()
        return struct(fields)

    def _read_sparse(self, node: Any, class_name: str) -> Any:
        def part(name: str) -> Array:
            is_present = name in list(node)  # an all-zero matrix has only its column starts
            return self._numbers(self.member(node, name)).ravel() if is_present else np.empty(0)

        starts, rows = part("jc").astype(np.int64), part("ir").astype(np.int64)
        shape = checked_shape((int(node.attrs["MATLAB_sparse"]), len(starts) - 1))
        values = self._converted(part("data"), class_name)
        return _expand.sparse_matrix(shape, values[: starts[-1]], rows[: starts[-1]], starts)
