"""A name in a dataset that is being written, and the blocks that are put under it."""

import math
import struct
from typing import Any

from paso._device import DeviceArray
from paso._native.dataset import DatasetHandle
from paso._native.header import Kind, Memory, Type
from paso._native.selection import EVERYTHING, Selection, select, select_box
from paso._native.types import Array
from paso._native.variable import VariableHandle
from paso.adios2._constants import JoinedDim
from paso.adios2._failures import EngineError, refusal, warn
from paso.adios2._geometry import check_block, clipped, lies_within, shrinks
from paso.adios2.variable import Variable

_UNCOMPRESSED: tuple[str, dict[str, str]] = ("none", {})

# Python's numbers that go into a value with no array between.
_PACKERS: dict[int, tuple[Any, Any]] = {
    Type.DOUBLE: (float, struct.Struct("d").pack),
    Type.INT64: (int, struct.Struct("q").pack),
}
_NO_PACKER: tuple[Any, Any] = (None, None)


def _compression_of(variable: Variable) -> tuple[str, dict[str, str]]:
    """Never returns _UNCOMPRESSED itself, which stands for a name that has had no operator."""
    return variable._operations[0]._compression() if variable._operations else ("none", {})


class Block:
    """All that a put needs but its cells. It has been checked, so libpaso will not refuse it and spoil the step."""

    __slots__ = ("count", "number_type", "output", "pack", "selection", "shape", "size", "start")

    def __init__(self, output: "Output", shape: list[int], start: list[int], count: list[int]) -> None:
        self.output = output
        self.shape = shape
        self.start = start
        self.count = count
        self.size = math.prod(count)
        self.number_type, self.pack = _NO_PACKER if count else _PACKERS.get(output.type, _NO_PACKER)
        self.selection: Selection = EVERYTHING
        if count != shape or any(start):
            self.selection = select_box(start, count, 0, 0) if start else select((), count)

    def moved_to(self, start: list[int]) -> "Block":
        return Block(self.output, self.shape, start, self.count)

    def put(self, cells: "Array | DeviceArray") -> None:
        handle = self.output.handle
        if isinstance(cells, DeviceArray):
            cells.synchronize()
            selection = select(self.start, self.count, memory=Memory.DEVICE)
            handle.put_address(selection, cells.address, self.size * cells.dtype.itemsize)
        else:
            handle.put(self.selection, cells)

    def put_held_back(self, cells: Array, borrow: bool) -> None:
        """Names its box, since the shape may have grown. With borrow, libpaso uses the array until the step ends."""
        self.output.handle.put(select(self.start, self.count, deferred=borrow), cells)


class Output:
    """It outlasts the variable that defined it, since a script may remove that and define it again."""

    __slots__ = (
        "_axes",
        "_compression",
        "_final_shapes",
        "dataset",
        "dtype",
        "handle",
        "has_waiting_puts",
        "kind",
        "name",
        "shape",
        "step",
        "type",
    )

    def __init__(self, dataset: DatasetHandle, variable: Variable, final_shapes: "dict[Output, list[int]]") -> None:
        self.dataset = dataset
        self.name = variable._name
        self.type = variable._type
        self.dtype = variable._dtype
        self.kind = variable._kind
        self.shape = variable.shape()
        # The step of the last put, by the writer's count of those that it has begun.
        self.step = -1
        self.has_waiting_puts = False
        count = variable.count()
        self._axes = 0 if variable._is_value else len(count)
        self._compression = _UNCOMPRESSED
        self._final_shapes = final_shapes
        if not variable._is_value:
            check_block(self.name, self.kind, self.shape, variable._start, count)
        self.handle = self._define(count)

    def first_block(self, variable: Variable, step: int) -> Block:
        """Is prepare for the variable that this was just made from, which has passed the checks."""
        count = variable.count()
        if self.kind == Kind.GLOBAL_ARRAY and not variable._operations and 0 not in count:
            return Block(self, self.shape, variable._start, count)
        return self.prepare(variable, step)

    def _define(self, count: list[int]) -> VariableHandle:
        extents = self.shape if self.kind == Kind.GLOBAL_ARRAY else count[: self._axes]
        joined_axis = self.shape.index(JoinedDim) if self.kind == Kind.JOINED_ARRAY else 0
        return self.dataset.define(self.name, self.dtype, self.kind, extents, joined_axis, self.type)

    def prepare(self, variable: Variable, step: int) -> Block:
        """Checks a variable's selection, and gives libpaso its shape and its operator."""
        if variable._type != self.type or variable._kind != self.kind:
            raise refusal(self.name, "the dataset has that name already, with another type or kind of shape")
        if variable._is_value:
            return Block(self, self.shape, [], [])
        count = variable.count()
        start = variable._start if self.kind == Kind.GLOBAL_ARRAY else []
        shape = variable._shape
        check_block(self.name, self.kind, shape, start, count)
        if len(count) != self._axes:
            raise refusal(self.name, f"its blocks have {self._axes} axes, unlike count {count}")
        if shape != self.shape:
            self._reshape(shape, count, step)
        if variable._operations or self._compression is not _UNCOMPRESSED:
            self._apply_operator(variable)
        # A rank with nothing to write often has a start past the end.
        if 0 in count and not lies_within(start, count, shape):
            start, count = clipped(start, count, shape)
        return Block(self, self.shape, start, count)

    def _reshape(self, shape: list[int], count: list[int], step: int) -> None:
        if self.kind == Kind.GLOBAL_ARRAY:
            if step == self.step and shrinks(self.shape, shape):
                raise refusal(self.name, f"its shape cannot shrink from {self.shape} to {shape} within a step")
            self.handle.set_shape(shape)
            self.shape = shape
            return
        if step == self.step or shape.index(JoinedDim) != self.shape.index(JoinedDim):
            raise refusal(self.name, "a joined array keeps its joined axis, and within a step its other extents too")
        self.handle.undefine()
        self.shape = shape
        self.handle = self._define(count)
        if self._compression is not _UNCOMPRESSED:
            self.handle.compress(*self._compression)

    def _apply_operator(self, variable: Variable) -> None:
        """A name has an operator in all its steps or in none, because ADIOS2 would misread it."""
        if len(variable._operations) > 1:
            raise EngineError(f"variable {self.name!r}: it has several operators, and BP5 takes one")
        if not self.changes_operator(variable):
            return
        if self.step >= 0 and self._compression is _UNCOMPRESSED:
            warn(f"variable {self.name!r} is not compressed, because its operator was added after its first put")
            return
        compression = _compression_of(variable)
        self.handle.compress(*compression)
        self._compression = compression

    def changes_operator(self, variable: Variable) -> bool:
        return _compression_of(variable) != self._compression

    def note_shape(self, shape: list[int]) -> None:
        """Learns of a shape that may be the last one set in this step."""
        if self.kind == Kind.GLOBAL_ARRAY and not self.dataset.closed:
            self._final_shapes[self] = shape

    def store_final_shape(self, shape: list[int], step: int) -> None:
        """A step has the shape of its last block, so one with no cells carries a shape that was set after that."""
        if step != self.step or shape == self.shape or shrinks(self.shape, shape):
            return
        self.handle.set_shape(shape)
        self.shape = shape
        nothing = [0] * len(shape)
        self.handle.put_bytes(select(nothing, nothing), b"")
