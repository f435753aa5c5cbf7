"""Reading into an `out` that is another library's array."""

import math
from typing import Any

from paso._cells import Cells, SeriesCells, StepCells
from paso._device import DeviceArray, borrow
from paso._errors import WrongTypeError
from paso._indexing import box_of
from paso._native.header import Kind, Memory
from paso._native.interrupt import interruptible
from paso._native.selection import Selection, select
from paso._native.types import Array


def borrow_out(out: object) -> "Array | DeviceArray":
    view = borrow(out, to_fill=True)
    if view is None:
        raise WrongTypeError(f"out must be a writable array, and this {type(out).__name__} is none")
    return view


def _selection(cells: StepCells, steps: int, start: list[int], count: list[int], stride: list[int]) -> Selection:
    spanned = [(taken - 1) * every + 1 for taken, every in zip(count, stride, strict=True)]
    every = stride if max(stride) > 1 else []
    return select(start, spanned, every, cells.step, steps, block=cells.block, memory=Memory.DEVICE)


def _get(cells: StepCells, selection: Selection, out: DeviceArray, offset: int, size: int) -> None:
    cells.reader.variable(cells.name).get_address(selection, out.address + offset, size)


def fill_directly(out: DeviceArray, cells: Cells, key: object) -> bool:
    """Has libpaso read into the device, if the key is a box and out has its form. It reports whether it did."""
    form = cells.form
    shape: Any = cells.shape
    has_blocks_as_axis = form.kind == Kind.LOCAL_ARRAY and (isinstance(cells, SeriesCells) or cells.block is None)
    if None in shape or has_blocks_as_axis or form.kind in (Kind.GLOBAL_VALUE, Kind.LOCAL_VALUE):
        return False
    box = box_of(key, shape)
    if box is None or tuple(box[3]) != out.shape or not out.is_plain(form.dtype):
        return False
    start, count, stride, _ = box
    pieces = [(cells, 1)] if isinstance(cells, StepCells) else []
    if isinstance(cells, SeriesCells):
        for first_step, steps, its_form in cells.history.pieces(start[0], count[0], stride[0]):
            pieces.append((StepCells(cells.reader, cells.name, first_step, its_form), steps))
        start, count, stride = start[1:], count[1:], stride[1:]
    if any(piece.form != form for piece, _ in pieces):
        return False
    out.synchronize()
    step_bytes = math.prod(count) * out.dtype.itemsize
    offset = 0
    for piece, steps in pieces:
        interruptible(_get, piece, _selection(piece, steps, start, count, stride), out, offset, steps * step_bytes)
        offset += steps * step_bytes
    return True
