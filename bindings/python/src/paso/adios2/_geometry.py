"""Shapes, starts and counts."""

import math
import operator
from array import array
from collections.abc import Sequence
from typing import TypeAlias

from paso._errors import WrongTypeError
from paso._native.header import MAX_AXES, Kind
from paso.adios2._constants import JoinedDim, LocalValueDim
from paso.adios2._failures import refusal

# What a script passes, such as a list, a tuple or an array.
Dims: TypeAlias = Sequence[int]

LARGEST_EXTENT = 2**63 - 1


def dims_of(numbers: Dims) -> list[int]:
    """Returns a copy in Python's integers."""
    try:
        return array("Q", numbers).tolist()  # It checks them in half the time of a loop.
    except TypeError:
        raise WrongTypeError(f"{numbers!r} is not a list of whole numbers") from None
    except OverflowError:
        raise WrongTypeError(f"{list(map(int, numbers))} has a number that is negative or too large") from None


def lies_within(start: list[int], count: list[int], shape: list[int]) -> bool:
    for first, cells, extent in zip(start, count, shape):  # noqa: SIM110 (`all` takes twice as long)
        if first + cells > extent:
            return False
    return True


def clipped(start: list[int], count: list[int], shape: Sequence[int]) -> tuple[list[int], list[int]]:
    """Returns the start and the count of what a box has in common with a shape."""
    start = [min(first, extent) for first, extent in zip(start, shape)]
    return start, [min(cells, extent - first) for first, cells, extent in zip(start, count, shape)]


def shrinks(old: list[int], new: list[int]) -> bool:
    return any(after < before for before, after in zip(old, new))


def kind_of(name: str, shape: list[int], start: list[int], count: list[int]) -> int:
    """Returns the kind of variable that define_variable's arguments describe."""
    is_box = 0 < len(shape) == len(start) == len(count) <= MAX_AXES
    if is_box and max(shape) <= LARGEST_EXTENT and lies_within(start, count, shape):
        return Kind.GLOBAL_ARRAY
    if not start and not count:
        if not shape:
            return Kind.GLOBAL_VALUE
        if shape == [LocalValueDim]:
            return Kind.LOCAL_VALUE
    if max(len(shape), len(count)) > MAX_AXES:
        raise refusal(name, f"it has more than {MAX_AXES} axes")
    if LocalValueDim in shape + start + count:
        raise refusal(name, "LocalValueDim must be the whole shape, with no start and no count")
    if shape.count(JoinedDim) > 1 or JoinedDim in start + count:
        raise refusal(name, "JoinedDim may stand only in the shape, and only once")
    if not shape:
        if start:
            raise refusal(name, "a local array has no shape, and so takes no start")
        return Kind.LOCAL_ARRAY
    if JoinedDim in shape:
        if any(start):
            raise refusal(name, "the start of a joined array must be empty or all zeros")
        return Kind.JOINED_ARRAY
    # Start plus count may pass the shape for now: scripts define variables with boxes that they never use.
    fits = len(start) == len(count) == len(shape) and not shrinks(start, shape) and not shrinks(count, shape)
    if (start or count) and not fits:
        raise refusal(name, f"start {start} and count {count} do not fit the shape {shape}")
    return Kind.GLOBAL_ARRAY


def check_block(name: str, kind: int, shape: list[int], start: list[int], count: list[int]) -> None:
    """Refuses a block of an array that libpaso would refuse, since that would spoil the step."""
    if not count or (kind != Kind.LOCAL_ARRAY and len(count) != len(shape)):
        raise refusal(name, f"count {count} does not fit the shape {shape}: set a selection first")
    if kind == Kind.GLOBAL_ARRAY:
        if max(shape) > LARGEST_EXTENT:
            raise refusal(name, f"the shape {shape} is too large")
        # A block may reach past the shape, as in ADIOS2, and libpaso warns of it.
        if math.prod(map(operator.add, start, count)) > LARGEST_EXTENT and 0 not in count:
            raise refusal(name, f"the block of start {start} and count {count} lies outside any possible shape")
    elif kind == Kind.JOINED_ARRAY:
        if shape.count(JoinedDim) != 1 or any(extent not in (JoinedDim, cells) for extent, cells in zip(shape, count)):
            raise refusal(name, f"count {count} differs from the shape on an axis that is not joined")
