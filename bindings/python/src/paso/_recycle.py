"""Memory for large results, taken over from earlier ones that the program has dropped.

The system hands out new memory page by page, zeroed, which takes as long as reading into it from its cache.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from paso._native.types import Array, DType

# The C library recycles smaller pieces by itself.
LEAST_RECYCLED_BYTES = 16 << 20

# A loop such as `x = read()` holds its last result while it reads the next.
_MOST_SPARES = 2


class _Lease:
    """The base of a result and of all its views. It lasts as long as any of them."""

    def __init__(self, memory: Array, shape: Sequence[int], dtype: DType, recycler: "Recycler") -> None:
        self._memory = memory
        self._recycler = recycler
        self.__array_interface__ = memory.view(dtype).reshape(shape).__array_interface__

    def __del__(self) -> None:
        self._recycler.spares.append(self._memory)


class Recycler:
    """It belongs to a reader, and keeps nothing once that is closed."""

    def __init__(self) -> None:
        self.spares: deque[Array] = deque(maxlen=_MOST_SPARES)

    def empty(self, shape: Sequence[int], dtype: DType) -> Array:
        """Is np.empty for numbers."""
        size = math.prod(shape) * dtype.itemsize
        return np.asarray(_Lease(self._take(size), shape, dtype, self))

    def _take(self, size: int) -> Array:
        """Frees the spares that it passes over, so that they do not add to the peak."""
        try:
            while (memory := self.spares.pop()).size != size:
                pass
        except IndexError:
            return np.empty(size, np.uint8)
        return memory

    def close(self) -> None:
        self.spares = deque(maxlen=0)
