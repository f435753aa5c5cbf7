"""A short way for small reads of plain numbers, in which Python's own work would take most of the time."""

import math
from typing import Any

import numpy as np

from paso._cells import QUICK_BYTES, QUICK_STEPS, Cells, StepCells
from paso._errors import UnwrittenError
from paso._indexing import box_of
from paso._native.header import Kind, Type
from paso._native.selection import select_box, select_step
from paso._native.types import DTYPE_OF_TYPE

_STRING = DTYPE_OF_TYPE[Type.STRING]
_MAYBE_BOOL = DTYPE_OF_TYPE[Type.UINT8]
_ALL = slice(None)


def read_small(cells: Cells, key: object) -> Any:
    """Returns what a key selects, or None if that takes the general way."""
    reader = cells.reader
    shape: Any  # Only a local array has None among the extents of one form.
    if isinstance(cells, StepCells):
        kind, dtype, shape = cells.form
        if cells.block is not None:
            return None
    elif len(cells.history.stretches) == 1:
        first_step, step_count, (kind, dtype, shape) = cells.history.stretches[0]
    else:
        return None
    if reader.may_wait or kind == Kind.LOCAL_ARRAY or dtype is _STRING or dtype is _MAYBE_BOOL or dtype.names:
        return None

    if not isinstance(cells, StepCells):
        box = box_of(key, (step_count, *shape))
        if box is None:
            return None
        start, count, stride, shape = box
        if count[0] > QUICK_STEPS or stride.count(1) < len(stride):
            return None
        selection = select_box(start[1:], count[1:], first_step + start[0], count[0])
    elif key is Ellipsis or (type(key) is slice and key == _ALL and shape):
        selection = select_step(cells.step)
    else:
        box = box_of(key, shape)
        if box is None:
            return None
        start, count, stride, shape = box
        if stride.count(1) < len(stride):
            return None
        selection = select_box(start, count, cells.step, 1)

    if not 0 < math.prod(shape) * dtype.itemsize <= QUICK_BYTES:
        return None
    out = np.empty(shape, dtype)
    try:
        reader.variable(cells.name).get(selection, out)
    except UnwrittenError:
        return None
    return out if shape or key is Ellipsis else out[()]
