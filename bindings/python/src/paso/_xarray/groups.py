"""Groups as xarray's datasets."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import xarray
from xarray.conventions import decode_cf_variables
from xarray.core import indexing

from paso._errors import DamagedError, UnwrittenError
from paso._group import Group
from paso._names import path_of, quoted
from paso._native.types import Array
from paso._xarray.axes import STEP, Axis, axis_along, claim_name, default_axis
from paso._xarray.chunks import task_share
from paso._xarray.entries import Describer, Entry
from paso._xarray.lazy import TOKEN, LazyVariable
from paso._xarray.portable import portable_attributes, portable_name, portable_names, portable_text

_COMPARED_BYTES = 8 << 20


def datasets_of(
    describer: Describer, top: Group, with_descendants: bool, dropped: Collection[str], decoders: Mapping[str, Any]
) -> dict[str, xarray.Dataset]:
    """Returns datasets that make a tree, by their paths below the top group, which is "/"."""
    datasets = {}
    pending = [("", top, {STEP: describer.steps})]
    while pending:
        path, group, named = pending.pop()
        dataset = _dataset_of(describer, group, named, dropped, decoders)
        datasets[path or "/"] = dataset
        if with_descendants:
            children = group.groups
            names = portable_names(children, {*named, *map(str, dataset.variables)})
            pending += reversed([(f"{path}/{name}", children[key], named.copy()) for name, key in zip(names, children)])
    return datasets


def _dataset_of(
    describer: Describer, group: Group, named: dict[str, Axis], dropped: Collection[str], decoders: Mapping[str, Any]
) -> xarray.Dataset:
    """Takes the named axes of the groups above, and adds this one's to them."""
    entries = _kept_entries(describer, group, dropped)
    coordinates = _take_coordinates(entries, named)
    coordinates += [axis for entry in entries for axis in entry.axes if axis.places is not None]
    _rename_entries(entries, group, {*named, *(axis.label for axis in coordinates if not axis.moves_with_variable)})
    reserved = {entry.name for entry in entries if all(axis.label != entry.name for axis in entry.axes)}

    # Coordinates choose their names first.
    if describer.root_step is None and group.name == "/":
        coordinates.insert(0, describer.steps)
    variables: dict[str, xarray.Variable] = {}
    for axis in dict.fromkeys(coordinates):
        name = claim_name(axis, named, reserved)
        if axis.coordinate is not None:
            variables[name] = _coordinate(name, axis)
    if describer.root_step is not None:
        variables[STEP] = _coordinate(STEP, describer.steps)[describer.root_step]
        reserved.add(STEP)

    for entry in entries:
        names: list[str] = []
        for axis in entry.axes:
            names.append(claim_name(axis, named, reserved, names))
        try:
            variables[entry.name] = _variable(entry, names)
        except DamagedError as damage:
            describer.complaints.append(f"left out {quoted(entry.name)}: {damage}")
    dataset = _decoded(variables, portable_attributes(group.attrs), dropped, decoders)
    dataset.encoding["source"] = describer.source.path
    dataset.set_close(describer.source.close)
    return dataset


def _kept_entries(describer: Describer, group: Group, dropped: Collection[str]) -> list[Entry]:
    """A variable can be dropped by its name or by its path."""
    variables = group.variables
    dropped_paths = {path_of(name) for name in dropped}
    stored_names = {
        key: variable.name
        for key, variable in variables.items()
        if key not in dropped
        and path_of(variable.name) not in dropped_paths
        and variable.name != describer.step_variable
    }
    return describer.entries(group, stored_names, task_share(len(variables)))


def _rename_entries(entries: list[Entry], group: Group, taken: Collection[str]) -> None:
    """Gives each a portable name that is not taken. The components of an openPMD mesh all change, or none does."""
    names = [entry.name for entry in entries]
    if "axisLabels" in group.attrs and any(name in taken for name in names):
        names = [f"{group.name.rpartition('/')[2]}_{name}" for name in names]
    for entry, name in zip(entries, portable_names(names, taken), strict=True):
        entry.name = name


def _take_coordinates(entries: list[Entry], inherited: Mapping[str, Axis]) -> list[Axis]:
    """Takes out the entries of one axis that are named like an axis, and are the same in all their steps."""
    known = [*inherited.values(), *(axis for entry in entries for axis in entry.axes)]
    labels = {(axis.label, axis.extent) for axis in known if axis.label != STEP}
    coordinates = []
    for entry in entries.copy():
        if len(entry.axes) != entry.has_steps + 1:
            continue
        label = portable_name(entry.name)
        own = entry.axes[-1]
        is_free = own.places is None and own.label in (label, default_axis(0, own.extent).label)
        if not is_free or (label, own.extent) not in labels:
            continue
        values = _constant_values(entry)
        if values is None:
            entry.axes[-1] = Axis(label, own.extent, places=entry.array.selected.name, moves_with_variable=True)
        else:
            coordinates.append(
                axis_along(label, _texts(values) if values.dtype.hasobject else values, entry.attributes)
            )
            entries.remove(entry)
    return coordinates


def _constant_values(entry: Entry) -> "Array | None":
    """Returns the values along an entry's last axis, unless they differ between steps or cannot all be read."""
    array = entry.array
    try:
        if not entry.has_steps:
            return array.read((slice(None),))
        first = array.read((0, slice(None)))
        batch = math.ceil(_COMPARED_BYTES / max(first.nbytes, 1))
        for step in range(1, array.shape[0], batch):
            if (array.read((slice(step, step + batch), slice(None))) != first).any():
                return None
    except (DamagedError, UnwrittenError):
        return None
    return first


def _texts(strings: Array) -> Array:
    """Gives strings a dtype of known size, which dask and the writers of files need. They are stored as metadata."""
    return np.array([portable_text(text) for text in strings.flat], str).reshape(strings.shape)


def _encoding_of(dtype: Any) -> dict[str, Any]:
    # Neither NetCDF nor Zarr has a long double.
    return {"dtype": np.dtype(np.float64)} if dtype == np.longdouble else {}


def _coordinate(name: str, axis: Axis) -> xarray.Variable:
    assert axis.coordinate is not None
    return xarray.Variable([name], axis.coordinate, axis.attributes, _encoding_of(axis.coordinate.dtype))


def _variable(entry: Entry, names: list[str]) -> xarray.Variable:
    array = entry.array
    if array.dtype.hasobject:
        return xarray.Variable(names, _texts(array.read((slice(None),) * len(names))), entry.attributes)
    encoding = {"source": array.source.path, TOKEN: array.__dask_tokenize__(), **_encoding_of(array.dtype)}
    if entry.chunks:
        encoding["preferred_chunks"] = {
            name: extents[0] if len(set(extents)) == 1 else extents
            for name, extents in zip(names, entry.chunks, strict=True)
        }
    else:
        encoding["chunks"] = tuple(max(extent, 1) for extent in array.shape)  # Zarr refuses dask's empty chunk.
    return xarray.Variable(names, indexing.LazilyIndexedArray(array), entry.attributes, encoding)


def _decoded(
    variables: Mapping[str, xarray.Variable],
    attributes: dict[str, Any],
    dropped: Collection[str],
    decoders: Mapping[str, Any],
) -> xarray.Dataset:
    """Applies the CF conventions. xarray makes the indexes, if the user wants them."""
    decoded, kept_attributes, coordinate_names = decode_cf_variables(
        variables, attributes, drop_variables=dropped, **decoders
    )
    data = {}
    coordinates = {}
    for name, variable in decoded.items():
        if TOKEN in variable.encoding:
            variable = LazyVariable(variable.dims, variable._data, variable.attrs, variable.encoding)
        if name in coordinate_names or name in variable.dims or name == STEP:
            coordinates[name] = variable
        else:
            data[name] = variable
    return xarray.Dataset(data, xarray.Coordinates(coordinates, indexes={}), kept_attributes)
