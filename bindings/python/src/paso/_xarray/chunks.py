"""dask's chunks, from the stored blocks. An axis is given as the extents of its chunks."""

import math
from collections.abc import Sequence

import numpy as np

from paso._errors import DamagedError
from paso._native.selection import select_step
from paso._native.types import Array
from paso._variable import Variable

Extents = tuple[int, ...]

# Each chunk is a task, which costs dask as much as reading some hundred kilobytes. A variable that would have more
# than its share of tasks gets chunks of several blocks and steps, up to this size.
_MERGED_BYTES = 32 << 20
_TASKS_OF_VARIABLE = 1000
_TASKS_OF_GROUP = 20_000

# Each of Zarr's chunks is a file. There may be this many, or any number of this size.
_ZARR_FILES = 10_000
_ZARR_FILE_BYTES = 64 << 10


def task_share(variables: int) -> int:
    """Returns how many small chunks each of a group's variables may have."""
    return min(_TASKS_OF_VARIABLE, _TASKS_OF_GROUP // max(variables, 1))


def _equal(extent: int, each: int) -> Extents:
    whole, rest = divmod(extent, each)
    return (each,) * whole + ((rest,) if rest else ())


def boxes_of(variable: Variable, index: int) -> tuple[Array, Array] | None:
    """Returns the starts and counts of the blocks in one of its steps, a row for each, or None if that is damaged."""
    cells = variable._in_step(index)
    try:
        return cells.reader.call(cells.reader.variable(cells.name).boxes, select_step(cells.step))
    except DamagedError:
        return None


def _cut_at_blocks(variable: Variable, shape: Extents) -> list[Extents]:
    """Cuts each axis wherever a block of the last step begins or ends."""
    boxes = boxes_of(variable, -1)
    if boxes is None or len(boxes[0]) < 2:
        return [(extent,) for extent in shape]
    starts, counts = boxes
    has_cells = counts.all(axis=1)
    edges = np.vstack([np.zeros_like(shape), starts[has_cells], (starts + counts)[has_cells], shape])
    return [tuple(np.diff(np.unique(along)).tolist()) for along in np.minimum(edges, shape).T]


def _merged(chunks: list[Extents], cell_bytes: int) -> list[Extents]:
    """Joins neighbours, first along the last axis, whose cells lie together, and last along the steps."""
    chunks = chunks.copy()
    for axis in reversed(range(len(chunks))):
        extents = chunks[axis]
        together = max(1, _MERGED_BYTES // (math.prod(map(max, chunks)) * cell_bytes))
        chunks[axis] = tuple(sum(extents[first : first + together]) for first in range(0, len(extents), together))
    return chunks


def _is_regular(extents: Extents) -> bool:
    return len(set(extents[:-1])) <= 1 and extents[-1] <= extents[0]


def zarr_chunks(chunks: Sequence[Extents]) -> Extents | None:
    """Returns the largest equal chunks of which none lies in two of these, or None if Zarr takes these as they are."""
    if all(map(_is_regular, chunks)):
        return None
    return tuple(extents[0] if _is_regular(extents) else math.gcd(*extents[:-1]) for extents in chunks)


def suits_zarr(chunks: Sequence[Extents], cell_bytes: int) -> bool:
    """Reports whether zarr_chunks are few or large enough."""
    equal = zarr_chunks(chunks)
    if equal is None:
        return True
    cells = math.prod(equal)
    return cells * cell_bytes >= _ZARR_FILE_BYTES or math.prod(map(sum, chunks)) <= cells * _ZARR_FILES


def chunks_of(variable: Variable, outer: Extents, shape: Extents, most_tasks: int) -> list[Extents]:
    """Returns the chunks of an array that has cells. The outer axes count steps and a local array's blocks."""
    cell_bytes = variable.dtype.itemsize
    merges_steps = math.prod(outer) > most_tasks and math.prod(shape) * cell_bytes <= _MERGED_BYTES
    chunks = [(1,) * extent for extent in outer]
    if shape and variable.kind in ("array", "joined array") and not merges_steps:
        chunks += _cut_at_blocks(variable, shape)
    else:
        chunks += [(extent,) for extent in shape]
    if math.prod(map(len, chunks)) > most_tasks:
        chunks = _merged(chunks, cell_bytes)
    if not suits_zarr(chunks, cell_bytes):
        # to_zarr would refuse these, or write a file for every few cells.
        chunks = [_equal(sum(extents), max(extents)) for extents in chunks]
    return chunks
