"""What NumPy's keys select."""

import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from paso._errors import InvalidError, OutOfRangeError, WrongTypeError
from paso._native.types import Array

# An extent is None if it is not the same in all steps or blocks.
Shape: TypeAlias = tuple[int | None, ...]

# A part of a key. An array has integers, or is a mask.
Item: TypeAlias = "int | slice | EllipsisType | Array | None"

# The cells that an item selects along one axis. None is negative, and a range may fall.
Positions: TypeAlias = "int | range | Array"

# For each axis the first cell, the number of cells and the stride; then the shape of the result.
Box: TypeAlias = tuple[list[int], list[int], list[int], list[int]]


def box_of(key: object, shape: Sequence[int]) -> Box | None:
    """Returns what a key of ints and rising slices selects. Any other key, or a wrong one, gives None."""
    items = key if type(key) is tuple else (key,)
    start: list[int] = []
    count: list[int] = []
    stride = [1] * len(shape)
    result: list[int] = []
    axis = 0
    has_ellipsis = False
    try:
        for item in items:
            if type(item) is slice:
                first, end, step = item.indices(shape[axis])
                if step < 0 or end <= first:
                    return None
                length = end - first
                if step != 1:
                    length = (length + step - 1) // step
                    stride[axis] = step if length > 1 else 1
                start.append(first)
                count.append(length)
                result.append(length)
                axis += 1
            elif type(item) is int or isinstance(item, np.integer):
                extent = shape[axis]
                if not -extent <= item < extent:
                    return None
                start.append(int(item) % extent)
                count.append(1)
                axis += 1
            elif item is Ellipsis and not has_ellipsis and len(items) <= len(shape):
                has_ellipsis = True
                passed = shape[axis : axis + len(shape) - len(items) + 1]
                start += [0] * len(passed)
                count += passed
                result += passed
                axis += len(passed)
            else:
                return None
    except (IndexError, TypeError, ValueError):
        return None
    if axis < len(shape):
        passed = shape[axis:]
        start += [0] * len(passed)
        count += passed
        result += passed
    return start, count, stride, result


def split_step(key: object) -> tuple[int | None, object]:
    """Returns a key's first item if that is an integer, and the rest if that means the same without it."""
    items = key if type(key) is tuple else (key,)
    if not items or not (type(items[0]) is int or isinstance(items[0], np.integer)):
        return None, key
    for item in items:
        # Beside an index array, an integer has a say in the order of the result's axes.
        if not (type(item) is int or type(item) is slice or item is Ellipsis or isinstance(item, np.integer)):
            return None, key
    return int(items[0]), items[1:]


def items_of(key: object, axes: int, first_axis: int) -> list[Item]:
    """Returns a key's items, with a full slice for each axis that it passes over.

    An Ellipsis stays, but stands for no axis. It still decides where NumPy puts the axes of index arrays.
    """
    items = [_item_of(part) for part in (key if isinstance(key, tuple) else (key,))]
    used = sum(axes_of(item) for item in items)
    if used > axes:
        raise OutOfRangeError(
            f"too many indices: it has {first_axis + axes} axes, but {first_axis + used} were indexed"
        )
    ellipses = [place for place, item in enumerate(items) if item is Ellipsis]
    if len(ellipses) > 1:
        raise OutOfRangeError("an index can have only one ellipsis")
    place = ellipses[0] if ellipses else len(items)
    items[place:place] = [slice(None)] * (axes - used)
    return items


def _item_of(part: Any) -> Item:
    if part is None or part is Ellipsis or isinstance(part, slice):
        return part
    if hasattr(part, "__index__") and not isinstance(part, (bool, np.bool_, np.ndarray)):
        return operator.index(part)
    array = np.asarray(part)
    if array.size == 0 and not isinstance(part, np.ndarray):
        return array.astype(np.intp)
    if array.dtype.kind not in "biu":
        raise OutOfRangeError(
            f"an index is an integer, a slice, an ellipsis, None, or an array of integers or bools, not {part!r}"
        )
    return int(array) if array.ndim == 0 and array.dtype != bool else array


def axes_of(item: Item) -> int:
    """Returns how many of the array's axes an item uses up."""
    if item is None or item is Ellipsis:
        return 0
    if isinstance(item, np.ndarray) and item.dtype == bool:
        return item.ndim
    return 1


def positions_of(item: "int | slice | Array", axis: int, least: int, greatest: int) -> Positions:
    """Returns what an item selects along an axis. That must be the same for each extent from least to greatest."""
    positions = _positions_in(item, axis, greatest)
    if least == greatest:
        return positions
    if isinstance(item, slice):
        is_same = positions == _positions_in(item, axis, least) and _counts_from_start(item)
    else:
        is_same = bool(np.all((np.asarray(item) >= 0) & (np.asarray(item) < least)))
    if not is_same:
        raise InvalidError(
            f"axis {axis} has from {least} to {greatest} cells in the selected steps or blocks: "
            "read them one at a time, or select only cells that all have, counting from 0"
        )
    return positions


def _counts_from_start(item: slice) -> bool:
    return all(bound is None or bound >= 0 for bound in (item.start, item.stop))


def _positions_in(item: "int | slice | Array", axis: int, extent: int) -> Positions:
    if isinstance(item, slice):
        try:
            return range(*item.indices(extent))
        except TypeError as error:
            raise WrongTypeError(str(error)) from None
        except ValueError as error:
            raise InvalidError(str(error)) from None
    ends = [item] if isinstance(item, int) else [int(item.min()), int(item.max())] if item.size else []
    for index in ends:
        if not -extent <= index < extent:
            raise OutOfRangeError(f"index {index} is out of bounds for axis {axis} with size {extent}")
    if isinstance(item, int):
        return item % extent
    return item.astype(np.intp) % max(extent, 1)
