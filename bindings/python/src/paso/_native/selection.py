"""paso_selection. It is packed in one go, since setting a ctypes field costs as much as that.

A Selection never changes, so it can be kept for many calls and shared by threads.
"""

import ctypes
import struct
from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

from paso._errors import InvalidError
from paso._native.header import Memory, Numbering

Selection: TypeAlias = "bytes | ctypes.Array[ctypes.c_uint64]"

# axes; start, count, stride, memory_shape, memory_start; by_block, block; first_step, step_count,
# numbering; memory, skip_unwritten, deferred, skip_damaged; padding. The lists that it points to follow it.
_FIELDS = "N5PiNqNiiiii4x"
_WITHOUT_LISTS = struct.Struct(_FIELDS)
_SIZE = _WITHOUT_LISTS.size
_WORD = 8


@cache
def _form_with(words: int) -> "tuple[struct.Struct, type[ctypes.Array[ctypes.c_uint64]]]":
    return struct.Struct(f"{_FIELDS}{words}N"), ctypes.c_uint64 * (_SIZE // _WORD + words)


def select(
    start: Sequence[int] = (),
    count: Sequence[int] = (),
    stride: Sequence[int] = (),
    first_step: int = 0,
    step_count: int = 0,
    numbering: int = Numbering.DATASET_STEPS,
    block: int | None = None,
    memory: int = Memory.HOST,
    skip_unwritten: bool = False,
    deferred: bool = False,
    memory_shape: Sequence[int] = (),
    memory_start: Sequence[int] = (),
    skip_damaged: bool = False,
) -> Selection:
    """Returns a selection. An empty list stands for NULL."""
    by_block = block is not None
    lists = (*start, *count, *stride, *memory_shape, *memory_start)
    try:
        if not lists:
            return _WITHOUT_LISTS.pack(
                0, 0, 0, 0, 0, 0, by_block, block or 0,
                first_step, step_count, numbering, memory, skip_unwritten, deferred, skip_damaged,
            )  # fmt: skip
        packer, array_type = _form_with(len(lists))
        selection = array_type()
        axes = len(count or stride or memory_shape or start or memory_start)
        address = ctypes.addressof(selection) + _SIZE
        pointers = []
        for numbers in (start, count, stride, memory_shape, memory_start):
            if not numbers:
                pointers.append(0)
            elif len(numbers) == axes:
                pointers.append(address)
                address += _WORD * axes
            else:
                raise InvalidError(f"{tuple(numbers)} does not have the selection's {axes} axes")
        packer.pack_into(
            selection, 0, axes, *pointers, by_block, block or 0,
            first_step, step_count, numbering, memory, skip_unwritten, deferred, skip_damaged, *lists,
        )  # fmt: skip
    except struct.error:
        raise InvalidError(
            f"a selection takes whole numbers from 0 to 2**63, but has start {tuple(start)}, count {tuple(count)}, "
            f"block {block} and {step_count} steps from {first_step}"
        ) from None
    return selection


def select_step(step: int) -> Selection:
    """Is select for all of one step, in a third of the time."""
    return _WITHOUT_LISTS.pack(
        0, 0, 0, 0, 0, 0, False, 0, step, 1, Numbering.DATASET_STEPS, Memory.HOST, False, False, False
    )


def select_box(
    start: Sequence[int],
    count: Sequence[int],
    first_step: int,
    step_count: int,
    numbering: int = Numbering.DATASET_STEPS,
    skip_unwritten: bool = False,
) -> Selection:
    """Is select for the commonest read, in half the time. It takes numbers that have been checked."""
    axes = len(count)
    packer, array_type = _form_with(2 * axes)
    selection = array_type()
    address = ctypes.addressof(selection) + _SIZE
    packer.pack_into(
        selection, 0, axes, address, address + _WORD * axes, 0, 0, 0, False, 0,
        first_step, step_count, numbering, Memory.HOST, skip_unwritten, False, False, *start, *count,
    )  # fmt: skip
    return selection


# The whole array, in the host's memory.
EVERYTHING = select()
