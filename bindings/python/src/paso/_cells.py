"""Reading boxes of a variable into arrays."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from paso._errors import InvalidError, UnwrittenError
from paso._history import Form, History, common_form
from paso._indexing import Positions, Shape
from paso._native.header import Kind
from paso._native.interrupt import interruptible
from paso._native.lists import BlockInfo
from paso._native.selection import Selection, select, select_box, select_step
from paso._native.types import Array, DType
from paso._native.variable import VariableHandle
from paso._reader import Reader

# A read past either limit may take long enough for a user to press Ctrl-C.
QUICK_BYTES = 4 << 20
QUICK_STEPS = 32


def _get(handle: VariableHandle, selection: Selection, out: Array, stored: DType) -> None:
    """Is the handle's get into an array of any dtype."""
    if stored.hasobject:
        out.reshape(-1)[:] = handle.get_strings(selection)
    elif out.dtype == stored or stored.names:  # A struct's mark only gives the same bytes other names.
        handle.get(selection, out)
    elif stored == np.uint8 and out.dtype == bool:
        handle.get(selection, out)
        np.minimum(out.view(np.uint8), 1, out=out.view(np.uint8))  # NumPy allows a bool no other byte
    else:
        cells = np.empty(out.shape, stored)
        handle.get(selection, cells)
        out[...] = cells


def _prefill(out: Array, fill_value: Any) -> None:
    """Refuses a value that would be cut to another, such as NaN to True."""
    try:
        with np.errstate(invalid="ignore"):
            out[...] = fill_value
        fits = out.dtype.kind not in "biu" or bool(np.all(out.flat[0] == fill_value))
    except (TypeError, ValueError, OverflowError):
        fits = False
    if not fits:
        raise InvalidError(f"{fill_value!r} is no fill_value for dtype {out.dtype}")


def _get_around_holes(handle: VariableHandle, selection: Selection, out: Array, stored: DType, fill_value: Any) -> None:
    _prefill(out, fill_value)
    if out.dtype == stored or out.dtype == bool or stored.names:
        _get(handle, selection, out, stored)
        return
    # The stored type may have no room for the fill value. Only a written cell is the same on two backgrounds.
    on_zeros = np.zeros(out.shape, stored)
    on_ones = np.ones(out.shape, stored)
    handle.get(selection, on_zeros)
    handle.get(selection, on_ones)
    np.copyto(out, on_zeros, where=(on_zeros != 0) | (on_ones != 1))


class StepCells:
    """A variable in one step, or one of its blocks."""

    __slots__ = ("block", "form", "name", "reader", "step")

    def __init__(self, reader: Reader, name: str, step: int, form: Form, block: int | None = None) -> None:
        self.reader = reader
        self.name = name
        self.step = step
        self.form = form
        self.block = block

    @property
    def shape(self) -> Shape:
        return self.form.shape

    @property
    def step_axes(self) -> int:
        """Returns how many of the first axes count steps or blocks, and so decide the extents of the others."""
        return int(self.form.kind == Kind.LOCAL_ARRAY and self.block is None)

    def blocks(self) -> list[BlockInfo]:
        selection = select_step(self.step)
        return self.reader.call(self.reader.variable(self.name).blocks, selection, self.form.dtype)

    def shapes_in(self, chosen: Sequence[Positions]) -> list[Shape]:
        """Returns the different shapes behind the first axes, in what is chosen of those."""
        if not chosen:
            return [self.shape]
        if None not in self.shape:
            return [self.shape[1:]]
        blocks = np.unique(chosen[0]).tolist()
        return list({self._extents_of(block) for block in blocks})

    def _extents_of(self, block: int) -> Shape:
        selection = select(first_step=self.step, step_count=1, block=block)
        return self.reader.variable(self.name).blocks(selection, self.form.dtype)[0].count

    def dtype_in(self, chosen: Sequence[Positions]) -> DType:
        return self.reader.shown_dtype(self.name, self.form.dtype)

    def fill(self, out: Array, start: list[int], count: list[int], stride: list[int], fill_value: Any) -> None:
        """Reads a box that is not empty into a C-contiguous array of its size."""
        is_slow = self.reader.may_wait or out.nbytes * math.prod(stride) > QUICK_BYTES
        if is_slow and not self.reader.is_remote:  # whose calls can each be interrupted
            interruptible(self.fill_steps, 1, out, start, count, stride, fill_value)
        else:
            self.fill_steps(1, out, start, count, stride, fill_value)

    def fill_steps(
        self, steps: int, out: Array, start: list[int], count: list[int], stride: list[int], fill_value: Any
    ) -> None:
        """Is fill for this step and those that follow it, which must have the same form."""
        if self.form.kind == Kind.LOCAL_ARRAY and self.block is None:
            self._fill_blocks(out.reshape(steps, count[0], -1), start, count, stride, fill_value)
            return
        if max(stride, default=1) > 1:
            count = [(cells - 1) * every + 1 for cells, every in zip(count, stride, strict=True)]
            selection = select(start, count, stride, self.step, steps, block=self.block)
        elif count and self.block is None:
            selection = select_box(start, count, self.step, steps)
        else:
            selection = select(start, count, (), self.step, steps, block=self.block)
        handle = self.reader.variable(self.name)
        try:
            _get(handle, selection, out, self.form.dtype)
        except UnwrittenError:
            if fill_value is None:
                raise
            if self.form.dtype.hasobject:
                self._fill_strings(out.reshape(steps, -1), start[0], stride[0], fill_value)
                return
            selection = select(start, count, stride, self.step, steps, block=self.block, skip_unwritten=True)
            _get_around_holes(handle, selection, out, self.form.dtype, fill_value)

    def _fill_strings(self, out: Array, first_rank: int, stride: int, fill_value: Any) -> None:
        """Reads the strings of ranks one by one, since a list shows a missing one as empty."""
        handle = self.reader.variable(self.name)
        for step, place in np.ndindex(out.shape):
            selection = select_box([first_rank + place * stride], [1], self.step + step, 1)
            try:
                (out[step, place],) = handle.get_strings(selection)
            except UnwrittenError:
                out[step, place] = fill_value

    def _fill_blocks(self, out: Array, start: list[int], count: list[int], stride: list[int], fill_value: Any) -> None:
        def fill_block(step: int, index: int) -> None:
            cells = StepCells(self.reader, self.name, self.step + step, self.form, start[0] + index * stride[0])
            cells.fill_steps(1, out[step, index], start[1:], count[1:], stride[1:], fill_value)

        steps, blocks, _ = out.shape
        self.reader.call_all(partial(fill_block, step, index) for step in range(steps) for index in range(blocks))


class SeriesCells:
    """A variable in all its steps, which are the first axis."""

    __slots__ = ("history", "name", "reader")

    def __init__(self, reader: Reader, name: str, history: History) -> None:
        self.reader = reader
        self.name = name
        self.history = history

    @property
    def form(self) -> Form:
        return self.history.form

    @property
    def shape(self) -> Shape:
        return (self.history.length, *self.form.shape)

    @property
    def step_axes(self) -> int:
        return 2 if self.form.kind == Kind.LOCAL_ARRAY else 1

    def at(self, index: int) -> StepCells:
        return StepCells(self.reader, self.name, *self.history.at(index))

    def shapes_in(self, chosen: Sequence[Positions]) -> list[Shape]:
        """Returns the different shapes behind the first axes, in what is chosen of those."""
        if not chosen:
            return [self.shape]
        if len(chosen) == 1 or None not in self.form.shape[1:]:
            return [form.shape[len(chosen) - 1 :] for form in self.history.forms(chosen[0])]
        steps = np.unique(chosen[0]).tolist()
        return list({shape for index in steps for shape in self.at(index).shapes_in(chosen[1:])})

    def dtype_in(self, chosen: Sequence[Positions]) -> DType:
        forms = self.history.forms(chosen[0]) if chosen else []
        return self.reader.shown_dtype(self.name, common_form(forms).dtype if forms else self.form.dtype)

    def fill(self, out: Array, start: list[int], count: list[int], stride: list[int], fill_value: Any) -> None:
        """Reads a box that is not empty into a C-contiguous array of its size."""
        is_slow = self.reader.may_wait or count[0] > QUICK_STEPS or out.nbytes * math.prod(stride[1:]) > QUICK_BYTES
        if is_slow and not self.reader.is_remote:  # whose calls can each be interrupted
            interruptible(self._fill, out, start, count, stride, fill_value)
        else:
            self._fill(out, start, count, stride, fill_value)

    def _fill(self, out: Array, start: list[int], count: list[int], stride: list[int], fill_value: Any) -> None:
        by_step = out.reshape(count[0], -1)

        def reads() -> Iterator[Callable[[], None]]:
            done = 0
            for first_step, steps, form in self.history.pieces(start[0], count[0], stride[0]):
                cells = StepCells(self.reader, self.name, first_step, form)
                part = by_step[done : done + steps]
                yield partial(cells.fill_steps, steps, part, start[1:], count[1:], stride[1:], fill_value)
                done += steps

        self.reader.call_all(reads())


Cells = StepCells | SeriesCells
