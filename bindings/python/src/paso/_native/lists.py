"""Copying libpaso's lists of blocks and summaries.

They can be long, so they are unpacked from their bytes, in a fraction of the time that the fields of ctypes take.
"""

import ctypes
import struct
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paso._native import header
from paso._native.library import decode
from paso._native.types import DTYPE_OF_TYPE, Array, DType

_WORD = ctypes.sizeof(ctypes.c_size_t)
_BOUND_BYTES = 16

# known; min and max
_BOUNDS = "i4x32s"
# axes, start, count, writer, stored_size, compressed; bounds
_BLOCK = struct.Struct(f"NPPNNi4x{_BOUNDS}")
# axes, shape and bounds, which are passed over; block_count, blocks
_STEP = struct.Struct(f"{2 * _WORD + struct.calcsize(_BOUNDS)}xNP")
# The name, which is passed over, and the rest of info; step_count; bounds
_SUMMARY = struct.Struct(f"{_WORD}x{ctypes.sizeof(header.VariableInfo) - _WORD}sN{_BOUNDS}")

Bounds: TypeAlias = tuple[Any, Any]


class BlockInfo(NamedTuple):
    """paso_block. The bounds are None if they are not known."""

    start: tuple[int, ...]
    count: tuple[int, ...]  # type: ignore[assignment]  # It hides the method of tuple.
    writer: int
    stored_size: int
    compressed: bool
    bounds: Bounds | None


# The fields of a BlockInfo. A named tuple is slower to make.
BlockFields: TypeAlias = tuple[tuple[int, ...], tuple[int, ...], int, int, bool, Bounds | None]

# paso_summary: name, type, kind, shape, number of steps and bounds.
Summary: TypeAlias = tuple[str, int, int, tuple[int, ...], int, Bounds | None]


@cache
def bounds_unpacker(dtype: DType) -> Callable[[bytes], Any]:
    """Returns a function from the bytes of min and max to the two numbers."""
    if dtype.kind in "iuf" and dtype.char != "g":
        return struct.Struct(f"{dtype.char}{_BOUND_BYTES - dtype.itemsize}x" * 2).unpack
    return lambda packed: tuple(np.frombuffer(packed, dtype)[:: _BOUND_BYTES // dtype.itemsize])


@cache
def _extents_unpacker(axes: int) -> Callable[[bytes, int], tuple[int, ...]]:
    return struct.Struct(f"{axes}N").unpack_from


@lru_cache(maxsize=256)
def _unpack_info(nameless: bytes) -> tuple[int, int, tuple[int, ...], Callable[[bytes], Any]]:
    """Returns the type, the kind, the shape and the bounds_unpacker. Many variables and steps share them."""
    info = header.VariableInfo.from_buffer_copy(bytes(_WORD) + nameless)
    dtype = DTYPE_OF_TYPE.get(info.type, np.dtype(np.void))
    return info.type, info.kind, tuple(info.shape[: info.axes]), bounds_unpacker(dtype)


def summaries_at(first: "ctypes._Pointer[ctypes.c_char_p]", count: int) -> list[Summary]:
    """Takes a list of paso_summary, each of which starts with its name."""
    if not count:
        return []  # An empty slice of a pointer, if it has a stride, gives one element.
    words = _SUMMARY.size // _WORD
    names = first[: count * words : words]
    records = _SUMMARY.iter_unpack(ctypes.string_at(first, count * _SUMMARY.size))
    summaries = []
    for name, (info, step_count, has_bounds, bounds) in zip(names, records, strict=True):
        code, kind, shape, unpack = _unpack_info(info)
        summaries.append((decode(name), code, kind, shape, step_count, unpack(bounds) if has_bounds else None))
    return summaries


def blocks_at(address: int, count: int, dtype: DType) -> list[BlockFields]:
    """Takes a list of paso_block. Its starts and counts lie behind it in order, in the same allocated result."""
    records = list(_BLOCK.iter_unpack(ctypes.string_at(address, count * _BLOCK.size)))
    if not records:
        return []
    last_axes, _, last_count_at, *_ = records[-1]
    result = ctypes.string_at(address, last_count_at + last_axes * _WORD - address)
    unpack_bounds = bounds_unpacker(dtype)
    unpack = _extents_unpacker(last_axes)
    blocks = []
    for axes, start_at, count_at, writer, stored_size, compressed, has_bounds, packed_bounds in records:
        if axes != last_axes:
            last_axes = axes
            unpack = _extents_unpacker(axes)
        start = unpack(result, start_at - address)
        extents = unpack(result, count_at - address)
        bounds = unpack_bounds(packed_bounds) if has_bounds else None
        blocks.append((start, extents, writer, stored_size, compressed != 0, bounds))
    return blocks


def step_blocks_at(address: int, count: int, dtype: DType) -> tuple[list[int], list[BlockFields]]:
    """Returns how many blocks each of a list of paso_step_info has, and those of all. They follow each other."""
    steps = list(_STEP.iter_unpack(ctypes.string_at(address, count * _STEP.size)))
    counts = [block_count for block_count, _ in steps]
    return counts, blocks_at(steps[0][1], sum(counts), dtype)


def boxes_at(address: int, count: int) -> tuple[Array, Array]:
    """Returns the starts and the counts in a list of paso_block that all have the same axes, a row for each."""
    if not count:
        return np.empty((0, 0), np.int64), np.empty((0, 0), np.int64)
    words = np.frombuffer(ctypes.string_at(address, count * _BLOCK.size), np.int64)
    axes, starts, counts = words.reshape(count, -1).T[:3]
    return _rows_at(starts, int(axes[0])), _rows_at(counts, int(axes[0]))


def _rows_at(addresses: Array, length: int) -> Array:
    """Copies lists of size_t, which must all lie in one allocated result, into the rows of an array."""
    first = int(addresses.min())
    words = np.frombuffer(ctypes.string_at(first, int(addresses.max()) - first + length * _WORD), np.int64)
    rows: Array = words[(addresses[:, None] - first) // _WORD + np.arange(length)]
    return rows
