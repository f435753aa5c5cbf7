"""A structured dtype as JSON. ADIOS2's structs are flat, so a variable's attribute keeps what NumPy's have beyond that.

A dtype is a string such as "<f8", a pair [dtype, shape], or {"names", "formats", "offsets", "itemsize"}.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np

from paso._native.types import DType


def _describe(dtype: DType) -> object:
    if dtype.names and dtype.fields:
        fields = [dtype.fields[name] for name in dtype.names]
        return {
            "names": dtype.names,
            "formats": [_describe(field[0]) for field in fields],
            "offsets": [field[1] for field in fields],
            "itemsize": dtype.itemsize,
        }
    return [_describe(dtype.base), dtype.shape] if dtype.shape else dtype.str


def mark_of(dtype: DType) -> str | None:
    """Returns None if the stored struct says it all."""
    if not dtype.names:
        return None
    fields = [dtype[name] for name in dtype.names]
    if all(field.base.kind in "iufc" and field.ndim <= 1 and field.shape != (1,) for field in fields):
        return None
    return json.dumps(_describe(dtype.newbyteorder("=")))


def _parse(described: Any) -> Any:
    """Returns what np.dtype takes."""
    if isinstance(described, dict):
        return {**described, "formats": [_parse(field) for field in described["formats"]]}
    if isinstance(described, list):
        return _parse(described[0]), tuple(described[1])
    return str(described)


@lru_cache(maxsize=64)
def marked_dtype(mark: str, stored: DType) -> DType:
    """Returns the dtype of a mark, or the stored one if the mark is not of the same bytes."""
    try:
        dtype: DType = np.dtype(_parse(json.loads(mark)))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return stored
    return dtype if dtype.names and dtype.itemsize == stored.itemsize and not dtype.hasobject else stored
