"""The calls on a paso_variable."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_size_t, c_uint64, c_void_p
from typing import NamedTuple

import numpy as np

from paso._errors import InvalidError
from paso._native import header
from paso._native.library import check, decode, encode, failure, lib, parameter_list
from paso._native.lists import BlockFields, BlockInfo, Bounds, blocks_at, bounds_unpacker, boxes_at, step_blocks_at
from paso._native.selection import EVERYTHING, Selection
from paso._native.types import DTYPE_OF_TYPE, Array, DType, dtype_of_layout

# In NumPy's binary interface, an array's pointer to its cells follows the header of every object.
# Taking it from there costs a tenth of `array.ctypes.data`.
_CELLS_OFFSET = object.__basicsize__
_pointer_at = c_void_p.from_address


class Description(NamedTuple):
    """paso_variable_info without the name. The dtype is the stored one, so never bool."""

    type: int
    kind: int
    dtype: DType
    shape: tuple[int, ...]
    joined_axis: int = 0


class Period(NamedTuple):
    """paso_period. Damaged steps have no description."""

    first_step: int
    step_count: int
    blocks: int
    description: Description | None


def description_of(info: header.VariableInfo) -> Description:
    code = info.type
    dtype = dtype_of_layout(info.layout[0]) if code == header.Type.STRUCT else DTYPE_OF_TYPE[code]
    return Description(code, info.kind, dtype, tuple(info.shape[: info.axes]), info.joined_axis)


def shape_list(shape: Sequence[int]) -> "ctypes.Array[c_size_t]":
    """Returns extents as C takes them. ctypes itself would let them wrap around."""
    if len(shape) > header.MAX_AXES or (len(shape) > 0 and (min(shape) < 0 or max(shape) >= 2**63)):
        raise InvalidError(f"{tuple(shape)} is no shape: it needs at most {header.MAX_AXES} extents, none negative")
    return (c_size_t * header.MAX_AXES)(*shape)


class VariableHandle:
    """A variable of an open dataset. It does not keep the dataset open."""

    __slots__ = ("_handle", "_last_described", "name", "path")

    def __init__(self, handle: c_uint64, name: str, path: str) -> None:
        self._handle = handle
        self._last_described: tuple[bytes, Description] | None = None
        self.name = name
        self.path = path

    def put(self, selection: Selection, cells: Array) -> None:
        """Writes an ndarray, which must be C-contiguous. If the put is deferred, the caller keeps it alive."""
        status = lib.paso_put(self._handle, selection, _pointer_at(id(cells) + _CELLS_OFFSET), c_size_t(cells.nbytes))
        if status:
            raise failure(status, self.path)

    def put_bytes(self, selection: Selection, data: bytes) -> None:
        """Writes the text of a string, or the bytes of a value."""
        status = lib.paso_put(self._handle, selection, data, c_size_t(len(data)))
        if status:
            raise failure(status, self.path)

    def put_address(self, selection: Selection, address: int, size: int) -> None:
        """Writes memory that is no ndarray, such as a GPU's."""
        check(lib.paso_put(self._handle, selection, c_void_p(address), c_size_t(size)), self.path)

    def get(self, selection: Selection, out: Array) -> None:
        """Fills an ndarray, which must be C-contiguous, writable and free of objects."""
        status = lib.paso_get(self._handle, selection, _pointer_at(id(out) + _CELLS_OFFSET), c_size_t(out.nbytes))
        if status:
            raise failure(status, self.path)

    def get_address(self, selection: Selection, address: int, size: int) -> None:
        """Fills memory that is no ndarray, such as a GPU's."""
        check(lib.paso_get(self._handle, selection, c_void_p(address), c_size_t(size)), self.path)

    def get_strings(self, selection: Selection = EVERYTHING) -> list[str]:
        strings = POINTER(ctypes.c_char_p)()
        count = c_size_t()
        try:
            check(lib.paso_get_strings(self._handle, selection, byref(strings), byref(count)), self.path)
            return [decode(text) for text in strings[: count.value]]
        finally:
            lib.paso_free(strings)

    def describe(self, selection: Selection = EVERYTHING) -> Description:
        description = self.find(selection)
        if description is None:
            raise failure(header.Status.NOT_FOUND, self.path)
        return description

    def find(self, selection: Selection) -> Description | None:
        """Is describe that returns None if the variable is not in the step."""
        info = header.VariableInfo()
        status = lib.paso_describe(self._handle, selection, byref(info))
        if status:
            if status == header.Status.NOT_FOUND:
                return None
            raise failure(status, self.path)
        packed = bytes(info)
        last = self._last_described
        if last is None or last[0] != packed:
            last = self._last_described = (packed, description_of(info))
        return last[1]

    def steps(self) -> Array:
        """Returns the numbers of the dataset's steps that have the variable."""
        steps = c_void_p()
        count = c_size_t()
        try:
            check(lib.paso_steps(self._handle, byref(steps), byref(count)), self.path)
            return np.frombuffer(ctypes.string_at(steps, count.value * ctypes.sizeof(c_size_t)), np.int64)
        finally:
            lib.paso_free(steps)

    def periods(self) -> list[Period]:
        periods = POINTER(header.Period)()
        count = c_size_t()
        try:
            check(lib.paso_periods(self._handle, byref(periods), byref(count)), self.path)
            return [
                Period(
                    each.first_step, each.step_count, each.blocks, None if each.damaged else description_of(each.info)
                )
                for each in periods[: count.value]
            ]
        finally:
            lib.paso_free(periods)

    def min_max(self, selection: Selection, dtype: DType) -> Bounds | None:
        bounds = header.Bounds()
        check(lib.paso_min_max(self._handle, selection, byref(bounds)), self.path)
        return bounds_unpacker(dtype)(bytes(bounds.min) + bytes(bounds.max)) if bounds.known else None

    def blocks(self, selection: Selection, dtype: DType) -> list[BlockInfo]:
        return list(map(BlockInfo._make, self.block_fields(selection, dtype)))

    def block_fields(self, selection: Selection, dtype: DType) -> list[BlockFields]:
        blocks = c_void_p()
        count = c_size_t()
        try:
            check(lib.paso_blocks(self._handle, selection, byref(blocks), byref(count)), self.path)
            return blocks_at(blocks.value or 0, count.value, dtype)
        finally:
            lib.paso_free(blocks)

    def step_blocks(self, selection: Selection, dtype: DType) -> tuple[list[int], list[BlockFields]]:
        """Returns the number of blocks in each selected step, and the blocks. With thousands, it may end early."""
        steps = c_void_p()
        count = c_size_t()
        try:
            detail = header.Detail.WITH_BLOCKS
            check(lib.paso_describe_steps(self._handle, selection, detail, byref(steps), byref(count)), self.path)
            return step_blocks_at(steps.value or 0, count.value, dtype)
        finally:
            lib.paso_free(steps)

    def boxes(self, selection: Selection) -> tuple[Array, Array]:
        """Returns the starts and the counts of a global array's blocks, a row for each. It is quicker than blocks."""
        blocks = c_void_p()
        count = c_size_t()
        try:
            check(lib.paso_blocks(self._handle, selection, byref(blocks), byref(count)), self.path)
            return boxes_at(blocks.value or 0, count.value)
        finally:
            lib.paso_free(blocks)

    def set_shape(self, shape: Sequence[int]) -> None:
        check(lib.paso_set_shape(self._handle, c_size_t(len(shape)), shape_list(shape)), self.path)

    def compress(self, operator: str, parameters: Mapping[str, object]) -> None:
        pairs = parameter_list(parameters)
        check(lib.paso_compress(self._handle, encode(operator), pairs, c_size_t(len(pairs))), self.path)

    def undefine(self) -> None:
        check(lib.paso_undefine(self._handle), self.path)
