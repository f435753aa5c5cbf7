"""The form that each stored variable takes in xarray, before its axes have their final names."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from paso._cells import QUICK_STEPS
from paso._dataset import Dataset
from paso._errors import DamagedError, InvalidError
from paso._group import Group, Step
from paso._names import quoted
from paso._native.interrupt import interruptible
from paso._native.types import TYPE_ATTRIBUTE, DType
from paso._variable import Variable
from paso._writer_attributes import AXES_ATTRIBUTE
from paso._xarray import axes
from paso._xarray.axes import STEP, Axis
from paso._xarray.chunks import Extents, boxes_of, chunks_of
from paso._xarray.lazy import LazyArray, Selected
from paso._xarray.openpmd import Meshes, iteration_of_file
from paso._xarray.portable import portable_attributes
from paso._xarray.source import source_of

# The attribute that tells the step of a variable which is in no other.
_ONLY_STEP_ATTRIBUTE = "paso.step"


@dataclass(eq=False)
class Entry:
    """A variable, or one field of a struct."""

    name: str
    array: LazyArray
    axes: list[Axis]
    has_steps: bool
    attributes: dict[str, Any]
    # Empty if there are no cells.
    chunks: list[Extents]


def _step_variable(run: Dataset) -> Variable | None:
    """Returns the variable in which the program numbers all its steps, if there is one."""
    found = run.get(STEP)
    try:
        is_number = isinstance(found, Variable) and found.shape == (len(run.steps),) and found.dtype.kind in "iuf"
    except (DamagedError, InvalidError):
        return None
    return found if is_number else None


class Describer:
    """Describes the variables of a dataset, or of one of its steps."""

    def __init__(self, run: Dataset, root: Group, fill_value: Any) -> None:
        self.root_step = root.number if isinstance(root, Step) else None
        # What a user should know of variables that were left out, or whose attributes were passed over.
        self.complaints: list[str] = []
        self._run = run
        self._root = root
        self._fill_value = fill_value
        self._meshes = Meshes(root)
        # The stored name of the variable that is the coordinate of the steps.
        self.step_variable: str | None = None
        self.steps = self._axis_of_steps()
        self.source = source_of(run, root)

    def _axis_of_steps(self) -> Axis:
        variable = _step_variable(self._run)
        if variable is not None:
            try:
                numbers = variable[...]
            except DamagedError:
                pass  # It stays an ordinary variable, whose other steps can be read.
            else:
                self.step_variable = variable.name
                return axes.axis_along(STEP, numbers, portable_attributes(variable.attrs))
        return axes.axis_along(STEP, np.arange(len(self._run.steps)) + (iteration_of_file(self._run) or 0), {})

    def entries(self, group: Group, stored_names: Mapping[str, str], most_tasks: int) -> list[Entry]:
        """Takes the keys and stored names of some of a group's variables."""
        self._survey(stored_names.values())
        group_attributes = dict(group.attrs)
        some_steps: dict[bytes, Axis] = {}
        entries = []
        for key, stored_name in stored_names.items():
            try:
                entries += self._describe(key, self._root[stored_name], group_attributes, some_steps, most_tasks)
            except (InvalidError, DamagedError) as error:
                reason = str(error).rpartition(f"{quoted(stored_name)}: ")[2]
                self.complaints.append(f"left out {quoted(stored_name)}: {reason}")
        return entries

    def _survey(self, stored_names: Collection[str]) -> None:
        """Saves each variable its own pass over the steps."""
        if self.root_step is None and self.steps.extent > QUICK_STEPS and len(stored_names) > 1:
            reader = self._run._scope.reader
            for name in stored_names:
                reader.find(name)
            interruptible(reader.handle.survey)

    def _describe(
        self,
        key: str,
        variable: Variable,
        group_attributes: Mapping[str, Any],
        some_steps: dict[bytes, Axis],
        most_tasks: int,
    ) -> list[Entry]:
        step_count = 0 if self.root_step is not None else len(variable)
        block_axes = int(variable.kind == "local array")
        shape = _fixed_shape(variable, bool(step_count), block_axes)
        attributes = dict(variable.attrs)
        own_shape = shape[block_axes:]
        own_axes = self._own_axes(variable, own_shape, attributes, group_attributes)

        outer_axes = [axes.block_axis(extent) for extent in shape[:block_axes]]
        hides_step = step_count == 1 and self.steps.extent > 1
        has_steps = step_count > 0 and not hides_step
        if has_steps:
            outer_axes.insert(0, self._steps_of(key, variable, some_steps))
        if hides_step:
            attributes[_ONLY_STEP_ATTRIBUTE] = cast(Any, self.steps.coordinate)[variable.steps[0]]
        if variable.dtype == bool or variable.dtype.names:
            attributes.pop(TYPE_ATTRIBUTE, None)

        outer = tuple(axis.extent for axis in outer_axes)
        chunks = chunks_of(variable, outer, own_shape, most_tasks) if math.prod(outer + own_shape) else []
        fill_value = self._fill_value_of(variable.dtype, attributes)
        if fill_value is None and variable.kind == "array":
            _check_covered(variable, math.prod(own_shape))
        entries = []
        for field, dtype, field_shape in _fields_of(variable.dtype):
            field_axes = [axes.default_axis(*axis) for axis in enumerate(field_shape, len(own_shape))]
            selected = Selected(variable.name, hides_step, field, fill_value)
            entry = Entry(
                name=".".join((key, *field)),
                array=LazyArray(self.source, selected, outer + own_shape + field_shape, dtype),
                axes=outer_axes + own_axes + field_axes,
                has_steps=has_steps,
                attributes=portable_attributes(attributes),
                chunks=chunks and chunks + [(extent,) for extent in field_shape],
            )
            entries.append(entry)
        return entries

    def _steps_of(self, key: str, variable: Variable, some_steps: dict[bytes, Axis]) -> Axis:
        if len(variable) == self.steps.extent:
            return self.steps
        numbers = cast(Any, self.steps.coordinate)[variable.steps]
        axis = axes.axis_along(axes.some_steps_label(key), numbers, self.steps.attributes)
        return some_steps.setdefault(variable.steps.tobytes(), axis)

    def _own_axes(
        self, variable: Variable, shape: Extents, attributes: dict[str, Any], group_attributes: Mapping[str, Any]
    ) -> list[Axis]:
        """Takes the attribute that names them out of the others, since a transpose would leave it wrong."""
        if AXES_ATTRIBUTE in attributes:
            try:
                return axes.stated_axes(attributes.pop(AXES_ATTRIBUTE), shape, self._run.column_major)
            except InvalidError as error:
                self.complaints.append(f"gave {quoted(variable.name)} other names of axes: {error}")
        return (
            self._meshes.axes(variable.name, attributes, shape)
            or self._meshes.axes(variable.name.rpartition("/")[0], group_attributes, shape)
            or [axes.default_axis(position, extent) for position, extent in enumerate(shape)]
        )

    def _fill_value_of(self, dtype: DType, attributes: Mapping[str, Any]) -> Any:
        """Returns what unwritten cells read as, or None if any value could be taken for data."""
        if self._fill_value is not None:
            return self._fill_value
        if dtype.kind == "f":
            return math.nan
        if dtype.kind == "c":
            return complex(math.nan, math.nan)
        stated = attributes.get("_FillValue")
        return stated if isinstance(stated, np.generic) and stated.dtype == dtype else None


def _fields_of(dtype: DType) -> Iterator[tuple[tuple[str, ...], DType, Extents]]:
    """Yields the path, type and shape of each innermost field. What is no struct has one, with an empty path."""
    if not dtype.base.names:
        yield (), dtype.base, dtype.shape
    for name in dtype.base.names or ():
        for path, inner, shape in _fields_of(dtype.base[name]):
            yield (name, *path), inner, dtype.shape + shape


def _check_covered(variable: Variable, cells: int) -> None:
    """Refuses an array whose first or last step has too few cells in its blocks. Other holes fail when read."""
    for index in (0, -1):
        boxes = boxes_of(variable, index)
        if boxes is not None and boxes[1].prod(axis=1, dtype=object).sum() < cells:
            raise InvalidError("some cells were not written and its type has no NaN, so open it with a fill_value")


def _fixed_shape(variable: Variable, has_steps: bool, block_axes: int) -> Extents:
    """Returns the shape behind the axis of the steps."""
    shape = variable.shape[1:] if has_steps else variable.shape
    if None not in shape:
        return cast(Extents, shape)
    if block_axes:
        raise InvalidError("its blocks differ in shape or number, so read it with paso.open")
    raise InvalidError("its shape changes, so open one step at a time with step=")
