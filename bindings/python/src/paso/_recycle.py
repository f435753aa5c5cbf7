"""Memory for large results, taken over from earlier ones that the program has dropped.

The system hands out new memory page by page, zeroed, which takes as long as reading into it from its cache.
"""

import math
import weakref
from collections import deque
from collections.abc import Sequence

import numpy as np

from paso._native.types import Array, DType

# The C library recycles smaller pieces by itself.
LEAST_RECYCLED_BYTES = 16 << 20
# A program that drops a larger result needs the memory for something else.
_MOST_RECYCLED_BYTES = 512 << 20

# A loop such as `x = read()` holds its last result while it reads the next. All readers share these two.
_spares: deque[Array] = deque(maxlen=2)


def _take(size: int) -> Array:
    """Frees the spares that it passes over, so that they do not add to the peak."""
    try:
        while (memory := _spares.pop()).size != size:
            pass
    except IndexError:
        return np.empty(size, np.uint8)
    return memory


class _Lease:
    """The base of a result and of all its views. It lasts as long as any of them."""

    def __init__(self, memory: Array, shape: Sequence[int], dtype: DType, recycler: "Recycler") -> None:
        self._memory = memory
        self._recycler = weakref.ref(recycler)
        self.__array_interface__ = memory.view(dtype).reshape(shape).__array_interface__

    def __del__(self) -> None:
        recycler = self._recycler()
        if recycler is not None and recycler.spares is not None:
            recycler.spares.append(self._memory)


class Recycler:
    """It belongs to a reader, and leaves no spare behind once that is closed or dropped."""

    def __init__(self) -> None:
        # It is None until the first large result, and after close.
        self.spares: deque[Array] | None = None

    def empty(self, shape: Sequence[int], dtype: DType) -> Array:
        """Is np.empty."""
        size = math.prod(shape) * dtype.itemsize
        if not LEAST_RECYCLED_BYTES <= size <= _MOST_RECYCLED_BYTES or dtype.kind in "OV":
            return np.empty(shape, dtype)
        self.spares = _spares
        return np.asarray(_Lease(_take(size), shape, dtype, self))

    def close(self) -> None:
        spares = self.spares
        self.spares = None
        if spares is not None:
            spares.clear()

    __del__ = close
