"""A variable that is being written."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paso._device import DeviceArray
from paso._errors import InvalidError, OutOfRangeError
from paso._native.header import Kind, Memory
from paso._native.selection import EVERYTHING, Selection, select, select_box
from paso._native.types import PLAIN_FLAGS, Array, DType
from paso._native.variable import VariableHandle
from paso._storable import as_stored, enclosing_shape

Extents: TypeAlias = tuple[int, ...]

NAME_OF_KIND = {
    Kind.GLOBAL_VALUE: "value",
    Kind.LOCAL_VALUE: "local value",
    Kind.GLOBAL_ARRAY: "global array",
    Kind.LOCAL_ARRAY: "local array",
    Kind.JOINED_ARRAY: "joined array",
}

# A put of more may take long enough for a user to press Ctrl-C.
_QUICK_BYTES = 64 << 20
_QUICK_COMPRESSED_BYTES = 1 << 20


class Place(NamedTuple):
    """Where a block goes. Only a global array's has a start, and the shape of any other is its own."""

    kind: int
    shape: Extents
    start: Extents = ()
    joined_axis: int = 0


def _extents(what: str, numbers: Sequence[int], axes: int) -> Extents:
    try:
        extents = tuple(map(operator.index, numbers))
    except TypeError:
        raise InvalidError(f"{what} must be a list of whole numbers, not {numbers!r}") from None
    if len(extents) != axes:
        raise InvalidError(f"{what} {extents} does not have the data's {axes} axes")
    return extents


def place_of(
    count: Extents, shape: Sequence[int] | None, start: Sequence[int] | None, local: bool, joined_axis: int | None
) -> Place:
    """Checks the arguments of WriterStep.write for a block with these extents."""
    if (shape is None) != (start is None):
        raise InvalidError("a block of a global array needs both shape and start")
    if (shape is not None) + bool(local) + (joined_axis is not None) > 1:
        raise InvalidError("give only one of shape, local and joined_axis")
    if local:
        return Place(Kind.LOCAL_ARRAY if count else Kind.LOCAL_VALUE, count)
    if joined_axis is not None:
        if not -len(count) <= operator.index(joined_axis) < len(count):
            raise OutOfRangeError(f"joined_axis is {joined_axis}, but the data has {len(count)} axes")
        return Place(Kind.JOINED_ARRAY, count, (), joined_axis % len(count))
    kind = Kind.GLOBAL_ARRAY if count else Kind.GLOBAL_VALUE
    if shape is None or start is None:
        return Place(kind, count, (0,) * len(count))
    whole = _extents("shape", shape, len(count))
    first = _extents("start", start, len(count))
    if not lies_within(first, count, whole):
        raise OutOfRangeError(f"a block of {count} cells at {first} does not lie within the shape {whole}")
    return Place(kind, whole, first)


def lies_within(start: Sequence[int], count: Extents, shape: Extents) -> bool:
    return all(0 <= first <= extent - cells for first, cells, extent in zip(start, count, shape, strict=True))


def parse_compression(text: str) -> tuple[str, dict[str, str]]:
    """Splits text such as "zstd:clevel=3,nthreads=1". The engine knows what the words mean."""
    if not isinstance(text, str):
        raise InvalidError(f'compression is a str such as "zstd" or "zfp:accuracy=1e-3", not {text!r}')
    name, _, listed = text.partition(":")
    parameters: dict[str, str] = {}
    for item in filter(str.strip, listed.split(",")):
        key, equals, value = map(str.strip, item.partition("="))
        if not equals or key in parameters:
            raise InvalidError(f"compression {text!r}: give each parameter once, as NAME=VALUE")
        parameters[key] = value
    return name.strip(), parameters


def default_compression(text: str, dtype: "DType | None") -> str | None:
    """Returns what a writer's compression means for an array. ZFP would change counts and particle numbers."""
    is_lossy = parse_compression(text)[0].lower() == "zfp"
    return None if is_lossy and (dtype is None or dtype.kind not in "fc") else text


class WrittenVariable:
    """A definition in the engine. The dtype of a string is None."""

    __slots__ = (
        "compression",
        "dtype",
        "handle",
        "is_quick",
        "joined_axis",
        "kind",
        "plain_dtype",
        "quick_bytes",
        "shape",
    )

    def __init__(self, handle: VariableHandle, dtype: "DType | None", place: Place) -> None:
        self.handle = handle
        self.dtype = dtype
        self.kind = place.kind
        self.shape = place.shape
        self.joined_axis = place.joined_axis
        self.compression: str | None = None
        self._plan_short_ways()

    def _plan_short_ways(self) -> None:
        """Cells of the plain dtype can be put as they are. It is None unless the variable is global, and of numbers."""
        dtype = self.dtype
        is_plain = dtype is not None and not dtype.names and self.kind in (Kind.GLOBAL_VALUE, Kind.GLOBAL_ARRAY)
        self.plain_dtype = dtype if is_plain else None
        self.quick_bytes = _QUICK_COMPRESSED_BYTES if self.compression else _QUICK_BYTES
        self.is_quick = dtype is not None and math.prod(self.shape) * dtype.itemsize <= self.quick_bytes

    def adapt(self, place: Place, compression: str | None) -> None:
        """Takes on the shape and the compression of the next block, or refuses it."""
        if place.kind != self.kind:
            raise InvalidError(f"it is a {NAME_OF_KIND[self.kind]}, and cannot become a {NAME_OF_KIND[place.kind]}")
        if len(place.shape) != len(self.shape):
            raise InvalidError(f"it has {len(self.shape)} axes, but the data has {len(place.shape)}")
        if place.joined_axis != self.joined_axis:
            raise InvalidError(f"it is joined along axis {self.joined_axis}, not {place.joined_axis}")
        if compression is not None:
            if self.compression is None:
                raise InvalidError(
                    'it began without compression, so it cannot have any; begin with "none" to switch later'
                )
            self.compress(compression)
        if self.kind == Kind.GLOBAL_ARRAY and place.shape != self.shape:
            self.handle.set_shape(place.shape)
            self.shape = place.shape
            self._plan_short_ways()

    def compress(self, compression: str) -> None:
        if compression != self.compression:
            self.handle.compress(*parse_compression(compression))
            self.compression = compression
            self._plan_short_ways()

    def put(self, cells: "Array | DeviceArray", start: Extents, call_slow: Callable[..., Any]) -> None:
        """Writes numbers or structs. call_slow makes the calls that take long."""
        assert self.dtype is not None
        if isinstance(cells, DeviceArray):
            if cells.shape and cells.is_plain(self.dtype):
                selection = select(start, cells.shape, memory=Memory.DEVICE)
                cells.synchronize()
                call_slow(self._put_from_device, selection, cells)
                return
            cells = cells.to_host()
        cells = as_stored(cells, self.dtype)
        if cells.nbytes <= self.quick_bytes:
            self._put_from_host(cells, start)
        else:
            call_slow(self._put_from_host, cells, start)

    def _put_from_device(self, selection: Selection, cells: DeviceArray) -> None:
        self.handle.put_address(selection, cells.address, cells.nbytes)

    def _put_from_host(self, cells: Array, start: Extents) -> None:
        if cells.flags.num & PLAIN_FLAGS != PLAIN_FLAGS:
            around = enclosing_shape(cells) if cells.flags.aligned else None
            if around is not None:
                selection = select(start, cells.shape, memory_shape=around, memory_start=[0] * cells.ndim)
                self.handle.put_address(selection, cells.ctypes.data, math.prod(around) * cells.itemsize)
                return
            cells = np.array(cells, order="C")
        if not cells.ndim:
            self.handle.put(EVERYTHING, cells)
        elif start:
            self.handle.put(select_box(start, cells.shape, 0, 0), cells)
        else:
            self.handle.put(select(count=cells.shape), cells)
