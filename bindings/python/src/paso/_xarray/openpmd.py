"""What the openPMD standard says of a mesh's axes, and of iterations."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from paso._dataset import Dataset
from paso._errors import DamagedError, NotFoundError
from paso._group import Group
from paso._names import path_of, quoted
from paso._native.selection import select
from paso._xarray.axes import Axis, axis_along
from paso._xarray.portable import portable_name

_GRID_ATTRIBUTES = ("gridSpacing", "gridGlobalOffset", "gridUnitSI")
# In the path of a group, as in openPMD's names of files, it stands for the number of the iteration.
_ITERATION = "%T"


def iteration_of_file(run: Dataset) -> int | None:
    """Returns the number of the iteration, if the dataset is one of a series with a file for each."""
    iterations = run.get("data/") if "openPMD" in run.attrs else None
    if iterations is None or len(run.steps) != 1 or str(run.attrs.get("iterationEncoding")) != "fileBased":
        return None
    names = list(iterations)
    return int(names[0]) if len(names) == 1 and names[0].isdecimal() else None


def with_iteration(run: Dataset, group: str) -> str:
    """Returns the path of a group, with the file's iteration for %T."""
    if _ITERATION not in group.split("/"):
        return group
    iteration = iteration_of_file(run)
    if iteration is None:
        raise NotFoundError(f"{run.path}: group {quoted(group)} needs an openPMD series with a file for each iteration")
    return group.replace(_ITERATION, str(iteration))


class Meshes:
    """The meshes of a dataset, or of one of its steps."""

    def __init__(self, root: Group) -> None:
        self._root = root

    def axes(self, path: str, attributes: Mapping[str, Any], shape: Sequence[int]) -> list[Axis] | None:
        """Returns the axes of the mesh at a path, or None if its attributes do not name those of that shape."""
        stated = attributes.get("axisLabels")
        labels = [stated] if isinstance(stated, str) else stated
        if not isinstance(labels, list):
            return None
        has_modes = str(attributes.get("geometry")).startswith("thetaMode") and len(shape) == len(labels) + 1
        modes = [Axis("mode", shape[0])] if has_modes else []
        if len(shape) != len(modes) + len(labels):
            return None
        order = range(len(labels))[:: -1 if str(attributes.get("dataOrder")) == "F" else 1]
        grid = _grid_of(attributes, len(labels))
        axes = []
        for index, extent in zip(order, shape[len(modes) :], strict=True):
            label = portable_name(labels[index])
            if grid is None or path_of(path) in self._moving:
                axes.append(Axis(label, extent, places="unknown"))
            else:
                spacing, offset, unit = grid[:, index]
                axes.append(axis_along(label, offset + spacing * np.arange(extent), {"unitSI": unit}))
        return modes + axes

    @cached_property
    def _moving(self) -> set[str]:
        """The paths of meshes whose grid changes between steps, as a moving window's does. No coordinate fits them."""
        if not isinstance(self._root, Dataset):
            return set()
        handle = self._root._scope.reader.handle
        first_values: dict[str, Any] = {}
        moving = set()
        for step in range(len(self._root.steps)):
            try:
                changes = handle.attributes(select(first_step=step, step_count=1), since=step)
            except DamagedError:
                continue  # Nor can that step's cells be read.
            for name, value in changes.items():
                if name.endswith(_GRID_ATTRIBUTES) and not np.array_equal(first_values.setdefault(name, value), value):
                    moving.add(path_of(name.rpartition("/")[0]))
        return moving


def _grid_of(attributes: Mapping[str, Any], axes: int) -> Any:
    """Returns a row for each of _GRID_ATTRIBUTES with a column for each axis, or None if they are not all there."""
    stated = {"gridUnitSI": 1.0, **attributes}
    try:
        return np.array([np.broadcast_to(stated[name], axes) for name in _GRID_ATTRIBUTES], np.float64)
    except (KeyError, ValueError):
        return None
