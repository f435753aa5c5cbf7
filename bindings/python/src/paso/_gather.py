"""Reading what any of NumPy's keys selects."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from paso._cells import Cells
from paso._errors import DamagedError, InvalidError, OutOfRangeError, UnwrittenError
from paso._indexing import Item, Positions, axes_of, items_of, positions_of
from paso._native.types import Array, DType

# Scattered cells are read with those between them while that wastes less than another call would cost,
_WASTE_PER_POINT = 16 << 10
# and while the box around them is no larger than this.
_LARGEST_DETOUR = 32 << 20


def gather(cells: Cells, key: object, fill_value: Any, is_outer: bool = False, first_axis: int = 0) -> Any:
    """Returns what NumPy would for the key.

    If is_outer, each index array selects along its own axis, as a slice does.
    Messages count axes from first_axis, which is 1 if the step has been taken out of the caller's key.
    """
    items = list(_without_masks(cells, items_of(key, len(cells.shape), first_axis)))
    positions = _positions(cells, [item for item in items if axes_of(item)], first_axis)
    dtype = cells.dtype_in(positions)
    if is_outer:
        return _gather_outer(cells, items, positions, dtype, fill_value)
    if any(isinstance(item, np.ndarray) and item.dtype != bool for item in items):
        found, rest = _read_points(cells, positions, dtype, fill_value)
    else:
        found = _read_box(cells, [_rising(along) for along in positions], dtype, fill_value)
        rest = [_rest_of(along) for along in positions]
    # NumPy itself drops, adds, reverses and orders the axes.
    remaining = iter(rest)
    try:
        return found[tuple(next(remaining) if axes_of(item) else item for item in items)]
    except IndexError as error:
        raise OutOfRangeError(str(error)) from None


def _without_masks(cells: Cells, items: list[Item]) -> Iterator[Item]:
    """Yields the items, with the index arrays of a mask in its place."""
    axis = 0
    for item in items:
        if isinstance(item, np.ndarray) and item.dtype == bool and item.ndim > 0:
            extents = cells.shape[axis : axis + item.ndim]
            if item.shape != extents:
                raise OutOfRangeError(
                    f"a mask of shape {item.shape} does not fit the extents {extents} from axis {axis} on"
                )
            yield from item.nonzero()
        else:
            yield item
        axis += axes_of(item)


def _positions(cells: Cells, items: list[Any], first_axis: int) -> list[Positions]:
    """Takes an item for each axis. The steps and blocks that the first select decide the extents of the others."""
    positions: list[Positions] = []
    for axis, item in enumerate(items):
        if axis <= cells.step_axes:
            shapes = cells.shapes_in(positions) or [cells.shape[axis:]]
            shapes_from = axis
        extents = [shape[axis - shapes_from] or 0 for shape in shapes]
        positions.append(positions_of(item, first_axis + axis, min(extents), max(extents)))
    return positions


def _rising(along: Positions) -> range:
    if isinstance(along, int):
        return range(along, along + 1)
    assert isinstance(along, range)
    return along[::-1] if along.step < 0 else along


def _rest_of(along: Positions) -> int | slice:
    """Returns the item that selects the same from what _rising has read."""
    if isinstance(along, range):
        return slice(None, None, -1 if along.step < 0 else 1)
    return 0


def _read_box(cells: Cells, box: list[range], dtype: DType, fill_value: Any) -> Array:
    count = [len(along) for along in box]
    out = cells.reader.recycler.empty(count, dtype)
    if out.size:
        stride = [along.step if len(along) > 1 else 1 for along in box]
        cells.fill(out, [along.start for along in box], count, stride, fill_value)
    return out


def _read_points(cells: Cells, positions: list[Positions], dtype: DType, fill_value: Any) -> tuple[Array, list[Any]]:
    """Reads the points that the index arrays name together.

    It returns them, and an item for each axis that selects them.
    The points lie along the first axis that has an array, and the other such axes have one cell.
    """
    axes = [axis for axis, along in enumerate(positions) if isinstance(along, np.ndarray)]
    try:
        arrays = np.broadcast_arrays(*(positions[axis] for axis in axes))
    except ValueError:
        shapes = " ".join(str(np.shape(positions[axis])) for axis in axes)
        raise OutOfRangeError(f"index arrays of the shapes {shapes} cannot be broadcast together") from None
    points, places = _distinct(np.stack([array.reshape(-1) for array in arrays]))
    box = [range(1) if axis in axes else _rising(along) for axis, along in enumerate(positions)]
    reader = _PointReader(cells, box, axes, dtype, fill_value)
    found = np.empty((points.shape[1], *reader.slab_shape), dtype)
    if found.size:
        reader.read(points, found)
    rest: list[Any] = [_rest_of(along) for along in positions]
    rest[axes[0]] = places.reshape(arrays[0].shape)
    return np.expand_dims(np.moveaxis(found, 0, axes[0]), tuple(axes[1:])), rest


def _distinct(points: Array) -> tuple[Array, Array]:
    """Returns the different columns in order, and the place among them of each."""
    order = np.lexsort(points[::-1])
    ordered = points[:, order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    places = np.empty(len(order), np.intp)
    places[order] = np.cumsum(is_new) - 1
    return ordered[:, is_new], places


class _PointReader:
    """Reads a slab of the other axes at each of some points, with few calls."""

    def __init__(self, cells: Cells, box: list[range], axes: list[int], dtype: DType, fill_value: Any) -> None:
        self.cells = cells
        self.box = box
        self.axes = axes
        self.dtype = dtype
        self.fill_value = fill_value
        self.slab_shape = [len(along) for axis, along in enumerate(box) if axis not in axes]
        self.slab_bytes = math.prod(self.slab_shape) * dtype.itemsize

    def read(self, points: Array, out: Array) -> None:
        """The points are columns, in order and all different."""
        self.cells.reader.call_all(self._reads(points, out))

    def _reads(self, points: Array, out: Array, must_split: bool = False) -> Iterator[Callable[[], None]]:
        first = points.min(axis=1)
        extents = (points.max(axis=1) - first + 1).tolist()
        if not must_split and self._is_worth_one_call(extents, len(out)):
            yield partial(self._read_together, points, out, first, extents)
            return
        row = next(row for row, extent in enumerate(extents) if extent > 1)
        half = np.searchsorted(points[row], first[row] + extents[row] // 2)
        yield from self._reads(points[:, :half], out[:half])
        yield from self._reads(points[:, half:], out[half:])

    def _read_together(self, points: Array, out: Array, first: Array, extents: list[int]) -> None:
        try:
            out[...] = self._read_around(first.tolist(), extents)[tuple(points - first[:, None])]
            return
        except (UnwrittenError, DamagedError):
            if math.prod(extents) == len(out):  # otherwise the fault may lie between the points
                raise
        self.cells.reader.call_all(self._reads(points, out, must_split=True))

    def _is_worth_one_call(self, extents: list[int], points: int) -> bool:
        slabs = math.prod(extents)
        if points == 1:
            return True
        # Steps and blocks between the selected ones may have other shapes.
        spans_steps = any(
            extent > 1 and axis < self.cells.step_axes for axis, extent in zip(self.axes, extents, strict=True)
        )
        if spans_steps and slabs > points:
            return False
        waste = (slabs - points) * self.slab_bytes
        return waste <= points * _WASTE_PER_POINT and slabs * self.slab_bytes <= _LARGEST_DETOUR

    def _read_around(self, first: list[int], extents: list[int]) -> Array:
        box = self.box.copy()
        for axis, start, extent in zip(self.axes, first, extents, strict=True):
            box[axis] = range(start, start + extent)
        found = _read_box(self.cells, box, self.dtype, self.fill_value)
        return np.moveaxis(found, self.axes, range(len(self.axes)))


def _gather_outer(cells: Cells, items: list[Item], positions: list[Positions], dtype: DType, fill_value: Any) -> Any:
    if any(item is None or (isinstance(item, np.ndarray) and item.ndim != 1) for item in items):
        raise InvalidError("oindex takes integers, slices, and arrays of one axis")
    axes = [axis for axis, along in enumerate(positions) if isinstance(along, np.ndarray)]
    rest = tuple(slice(None) if axis in axes else _rest_of(along) for axis, along in enumerate(positions))
    if not axes:
        return _read_box(cells, [_rising(along) for along in positions], dtype, fill_value)[rest]
    crossed = positions.copy()
    for axis, array in zip(axes, np.ix_(*(np.asarray(positions[axis]) for axis in axes)), strict=True):
        crossed[axis] = array
    found, selecting = _read_points(cells, crossed, dtype, fill_value)
    by_point = np.moveaxis(found.squeeze(tuple(axes[1:])), axes[0], 0)[selecting[axes[0]]]
    return np.moveaxis(by_point, range(len(axes)), axes)[rest]
