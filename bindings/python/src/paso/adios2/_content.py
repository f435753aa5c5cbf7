"""What scripts put, as cells of a variable's type.

ADIOS2 takes the bytes behind any array as they lie. paso takes its values, and refuses those that do not fit.
"""

import math
from typing import Any

import numpy as np

from paso._device import DeviceArray
from paso._native.header import Type
from paso._native.types import Array, DType
from paso._storable import cells_of, exactly_as
from paso.adios2._failures import refusal, translating
from paso.adios2._text import type_for


@translating
def array_of(content: object) -> "Array | DeviceArray":
    return cells_of(content)


def type_like(name: str, content: object) -> int:
    """Returns the type of a variable that is defined with an example of its content."""
    if isinstance(content, np.ndarray):
        return type_for(name, content.dtype)
    if isinstance(content, list) and content:
        content = content[0]
    if content is None or isinstance(content, str):
        return Type.STRING
    if isinstance(content, int):
        return Type.INT64
    return type_for(name, array_of(content).dtype)


def block_cells(name: str, content: Any, dtype: DType, count: list[int]) -> "Array | DeviceArray":
    """Returns plain cells that begin with those of a block. As in ADIOS2, content may have more."""
    cells = cells_of(content)
    size = math.prod(count)
    if math.prod(cells.shape) < size:
        raise refusal(name, f"a block of count {count} has {size} cells, and its content has shape {cells.shape}")
    if isinstance(cells, DeviceArray):
        if count and size and cells.is_plain(dtype):
            return cells
        cells = cells.to_host()
    # This is how a script passes an array in Fortran's order without a copy.
    if cells.flags.f_contiguous and list(cells.shape) != count == list(reversed(cells.shape)):
        cells = cells.T
    if cells.dtype != dtype:
        cells = _converted(name, cells, dtype)
    return np.require(cells, requirements=["C", "A"]).reshape(-1)[:size]


def _converted(name: str, cells: Array, dtype: DType) -> Array:
    """Rounds to a variable's floating-point type, but cuts off no fraction, high bits or imaginary part."""
    if np.can_cast(cells.dtype, dtype, "safe" if dtype.kind in "iu" else "same_kind"):
        return cells.astype(dtype, order="C")
    converted = exactly_as(cells, dtype)
    if converted is None:
        raise refusal(name, f"its type is {dtype}, which cannot hold these values of type {cells.dtype}")
    return converted
