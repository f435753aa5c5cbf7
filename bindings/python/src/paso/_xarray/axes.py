"""The names of axes. This is the whole rule, for any program that exports a dataset.

Each axis has a label:

1. That of the steps is "step". Variables that are in the same few steps share "step_NAME", after the first of them.
   A variable that is in one step of several has no such axis.
2. That of a local array's blocks is "block_EXTENT".
3. The array's own axes have the strings of its attribute "paso.axes", in the order of the writer's language;
4. or else openPMD's "axisLabels", of the variable or its group, in reverse if "dataOrder" is "F";
5. or else "axisPOSITION_EXTENT", as in "axis0_100". The position counts from 0, in row-major order.

An axis is named by its label, unless that is the name of an axis with another extent or other coordinates (in the
group, or above it in a tree), of an earlier axis of the same variable, or of a variable that does not lie along it.
Then it gets the first that is free of "LABEL_EXTENT", "LABEL_EXTENT_2" and so on. Axes with coordinates choose first,
and otherwise the order is that of the variables' names. An axis without coordinates of its own joins the nearest one
that has some, and its label and extent.

A variable of one axis that is named like an axis of its extent is that one's coordinate. Any other variable that is
named like a coordinate, or like an axis above it in a tree, gets an underscore behind its name. But the components of
an openPMD mesh then all get the mesh's name first: E/x, E/y and E/z become E_x, E_y and E_z.
"""

import itertools
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from paso._errors import InvalidError
from paso._native.types import Array
from paso._writer_attributes import AXES_ATTRIBUTE
from paso._xarray.portable import portable_name

STEP = "step"


@dataclass(frozen=True, eq=False)
class Axis:
    label: str
    extent: int
    # Equal for axes whose cells lie in the same places. None if nothing is known of those.
    places: Hashable = None
    coordinate: "Array | None" = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    # Its coordinate differs between steps, and is the variable that has its name.
    moves_with_variable: bool = False

    def agrees_with(self, other: "Axis") -> bool:
        return self.extent == other.extent and (None in (self.places, other.places) or self.places == other.places)


def axis_along(label: str, coordinate: Array, attributes: Mapping[str, Any]) -> Axis:
    return Axis(label, len(coordinate), (coordinate.dtype, coordinate.tobytes()), coordinate, attributes)


def some_steps_label(variable_name: str) -> str:
    return portable_name(f"{STEP}_{variable_name}")


def block_axis(extent: int) -> Axis:
    return Axis(f"block_{extent}", extent)


def default_axis(position: int, extent: int) -> Axis:
    return Axis(f"axis{position}_{extent}", extent)


def stated_axes(stated: object, shape: Sequence[int], is_column_major: bool) -> list[Axis]:
    """Returns the axes that the value of a variable's AXES_ATTRIBUTE names."""
    labels = [stated] if isinstance(stated, str) else stated
    if not isinstance(labels, list) or len(labels) != len(shape):
        raise InvalidError(f"{AXES_ATTRIBUTE} must have one string for each of its {len(shape)} axes")
    if is_column_major:
        labels = labels[::-1]
    return [Axis(portable_name(label), extent) for label, extent in zip(labels, shape, strict=True)]


def _candidates(axis: Axis, named: Mapping[str, Axis]) -> Iterator[str]:
    if axis.places is None:
        # The nearest group's coordinate holds, even if that had to take another name.
        for name, other in reversed(list(named.items())):
            if other.label == axis.label and other.places is not None:
                yield name
    yield axis.label
    yield f"{axis.label}_{axis.extent}"
    for number in itertools.count(2):
        yield f"{axis.label}_{axis.extent}_{number}"


def claim_name(axis: Axis, named: dict[str, Axis], variables: Container[str], earlier: Container[str] = ()) -> str:
    """Returns an axis's name, and enters it among those that are named. It is none of the variables or earlier axes."""
    name = next(
        name
        for name in _candidates(axis, named)
        if name not in variables and name not in earlier and axis.agrees_with(named.get(name, axis))
    )
    if name not in named or named[name].places is None:
        named[name] = axis
    return name
