"""The calls on a paso_variable."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np

from paso._errors import InvalidError
from paso._native import header
from paso._native.library import check, decode, encode, failure, lib, parameter_list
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


class BlockInfo(NamedTuple):
    """paso_block. The bounds are None if they are not known."""

    start: tuple[int, ...]
    count: tuple[int, ...]  # type: ignore[assignment]  # It hides the method of tuple.
    writer: int
    stored_size: int
    compressed: bool
    bounds: tuple[Any, Any] | None


def description_of(info: header.VariableInfo) -> Description:
    code = info.type
    dtype = dtype_of_layout(info.layout[0]) if code == header.Type.STRUCT else DTYPE_OF_TYPE[code]
    return Description(code, info.kind, dtype, tuple(info.shape[: info.axes]), info.joined_axis)


def _bounds_of(bounds: header.Bounds, dtype: DType) -> tuple[Any, Any] | None:
    if not bounds.known:
        return None
    numbers = np.frombuffer(bounds, dtype, offset=header.Bounds.min.offset)
    return numbers[0], numbers[len(numbers) // 2]


def _lists_at(addresses: Array, length: int) -> Array:
    """Copies lists of size_t, which must all lie in one allocated result, into the rows of an array."""
    word = ctypes.sizeof(c_size_t)
    first = int(addresses.min())
    words = np.frombuffer(ctypes.string_at(first, int(addresses.max()) - first + length * word), np.int64)
    rows: Array = words[(addresses[:, None] - first) // word + np.arange(length)]
    return rows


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

    def span(self, selection: Selection) -> Array:
        """Adds a block, and returns its bytes. They must not be touched once the step has ended."""
        data = c_void_p()
        size = c_size_t()
        check(lib.paso_span(self._handle, selection, byref(data), byref(size)), self.path)
        return np.frombuffer((ctypes.c_char * size.value).from_address(data.value or 0), np.uint8)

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

    def min_max(self, selection: Selection, dtype: DType) -> tuple[Any, Any] | None:
        bounds = header.Bounds()
        check(lib.paso_min_max(self._handle, selection, byref(bounds)), self.path)
        return _bounds_of(bounds, dtype)

    def blocks(self, selection: Selection, dtype: DType) -> list[BlockInfo]:
        blocks = POINTER(header.Block)()
        count = c_size_t()
        try:
            check(lib.paso_blocks(self._handle, selection, byref(blocks), byref(count)), self.path)
            return [
                BlockInfo(
                    tuple(block.start[: block.axes]),
                    tuple(block.count[: block.axes]),
                    block.writer,
                    block.stored_size,
                    bool(block.compressed),
                    _bounds_of(block.bounds, dtype),
                )
                for block in blocks[: count.value]
            ]
        finally:
            lib.paso_free(blocks)

    def boxes(self, selection: Selection) -> tuple[Array, Array]:
        """Returns the starts and the counts of a global array's blocks, a row for each. It is quicker than blocks."""
        blocks = POINTER(header.Block)()
        count = c_size_t()
        try:
            check(lib.paso_blocks(self._handle, selection, byref(blocks), byref(count)), self.path)
            if not count.value:
                return np.empty((0, 0), np.int64), np.empty((0, 0), np.int64)
            words = np.frombuffer(ctypes.string_at(blocks, count.value * ctypes.sizeof(header.Block)), np.int64)
            by_block = words.reshape(count.value, -1)
            starts = by_block[:, header.Block.start.offset // words.itemsize]
            counts = by_block[:, header.Block.count.offset // words.itemsize]
            return _lists_at(starts, blocks[0].axes), _lists_at(counts, blocks[0].axes)
        finally:
            lib.paso_free(blocks)

    def set_shape(self, shape: Sequence[int]) -> None:
        check(lib.paso_set_shape(self._handle, c_size_t(len(shape)), shape_list(shape)), self.path)

    def compress(self, operator: str, parameters: Mapping[str, object]) -> None:
        pairs = parameter_list(parameters)
        check(lib.paso_compress(self._handle, encode(operator), pairs, c_size_t(len(pairs))), self.path)

    def undefine(self) -> None:
        check(lib.paso_undefine(self._handle), self.path)


def memory_of(address: int) -> int:
    """Returns Memory.HOST or Memory.DEVICE."""
    memory = ctypes.c_int()
    check(lib.paso_memory_of(c_void_p(address), byref(memory)), "")
    return memory.value
