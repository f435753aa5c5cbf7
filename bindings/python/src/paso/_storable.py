"""Turning what users write into what ADIOS2's formats hold, without changing a value."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paso._device import DeviceArray, borrow
from paso._errors import WrongTypeError
from paso._native.types import DTYPE_OF_TYPE, Array, DType, type_of

# Every integer up to here is a float64 too.
_EXACT_IN_FLOAT = 2**53
_PLAIN_NUMBERS = frozenset({bool, int, float, complex})


def cells_of(data: object) -> "Array | DeviceArray":
    """Returns the array behind anything that is like one. It copies only lists and numbers."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, (list, tuple)):
        return _array_of_list(data)
    if isinstance(data, np.ndarray):
        _refuse_masked(data)
        return np.asarray(data)
    borrowed = borrow(data, to_fill=False)
    if borrowed is not None:
        return borrowed
    cells = np.asanyarray(data)
    _refuse_masked(cells)
    return np.asarray(cells)


def host_cells_of(data: object) -> Array:
    cells = cells_of(data)
    return cells.to_host() if isinstance(cells, DeviceArray) else cells


def _refuse_masked(data: Any) -> None:
    if isinstance(data, (list, tuple)):
        if not _PLAIN_NUMBERS.issuperset(map(type, data)):
            for item in data:
                _refuse_masked(item)
    elif isinstance(data, np.ndarray) and type(data) is not np.ndarray and _has_masked_cells(data):
        raise WrongTypeError("it has masked cells, and a dataset has no masks: give them a value with filled()")


def _has_masked_cells(cells: Array) -> bool:
    # The mask of a structured array is structured, with one byte for each number.
    return isinstance(cells, np.ma.MaskedArray) and bool(np.ascontiguousarray(cells.mask).view(np.uint8).any())


def _array_of_list(items: "list[Any] | tuple[Any, ...]") -> Array:
    try:
        _refuse_masked(items)
        cells = np.asarray(items)
    except (ValueError, RecursionError):
        raise WrongTypeError("the rows of the list differ in length or depth") from None
    if cells.dtype.kind in "fc":
        large = np.abs(cells.real) >= _EXACT_IN_FLOAT
        if large.any():
            for given, stored in zip(np.array(items, object)[large], cells[large].tolist(), strict=True):
                if isinstance(given, (int, np.integer)) and int(given) != stored:
                    raise WrongTypeError(f"no one type holds both {given} and the list's other numbers")
    return cells


def exactly_as(cells: Array, dtype: DType) -> "Array | None":
    """Returns Python's numbers in a variable's dtype, or None if that would change one."""
    if cells.size == 0:
        return np.empty(cells.shape, dtype)
    is_number = cells.dtype.kind in "iufc" and dtype.kind in "iufc"
    if not is_number or (cells.dtype.kind == "c" and dtype.kind != "c"):
        return None
    with np.errstate(all="ignore"):
        converted = cells.astype(dtype)
    # Python compares integers with floats exactly, and NumPy does not.
    is_same = (converted.astype(object) == cells.astype(object)) | (np.isnan(converted) & np.isnan(cells))
    return converted if np.all(is_same) else None


def stored_dtype(dtype: DType) -> DType:
    """Returns the dtype that stores cells of this one. The fields of a nested struct become "outer.inner"."""
    if dtype.names:
        names, formats, offsets = zip(*_flat_fields(dtype.newbyteorder("="), "", 0), strict=True)
        if len(set(names)) < len(names):
            raise WrongTypeError(f"two of its fields would have the same name: {', '.join(map(repr, names))}")
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": dtype.itemsize})
    if dtype.kind in "SUT":
        raise WrongTypeError(
            f"ADIOS2's formats have no type for dtype {dtype}: write one str, or a list as an attribute"
        )
    # NumPy's own instance of a dtype is the one that later arrays have, which makes it quick to recognise.
    return dtype if dtype.kind == "b" else DTYPE_OF_TYPE[type_of(dtype if dtype.isnative else dtype.newbyteorder("="))]


def _flat_fields(dtype: DType, name: str, offset: int) -> Iterator[tuple[str, DType, int]]:
    prefix = f"{name}." if name else ""
    if dtype.names and dtype.fields:
        for field in dtype.names:
            field_dtype, field_offset = dtype.fields[field][:2]
            yield from _flat_fields(field_dtype, prefix + field, offset + field_offset)
    elif dtype.shape and (dtype.base.names or dtype.base.kind == "S"):
        for place, index in enumerate(np.ndindex(dtype.shape)):
            yield from _flat_fields(
                dtype.base, prefix + ".".join(map(str, index)), offset + place * dtype.base.itemsize
            )
    else:
        try:
            if dtype.kind != "S":
                type_of(dtype.base)
        except WrongTypeError as error:
            raise WrongTypeError(f"field {name!r}: {error}") from None
        yield name, dtype, offset


def has_padding(dtype: DType) -> bool:
    """Takes a stored dtype."""
    return bool(dtype.names) and sum(dtype[name].itemsize for name in dtype.names or ()) != dtype.itemsize


def as_stored(cells: Array, dtype: DType) -> Array:
    """Returns cells in their stored dtype. They are copied only if their bytes must change."""
    if not dtype.names:
        return cells if cells.dtype == dtype else cells.astype(dtype, order="C")
    native = cells.dtype.newbyteorder("=")
    flat = cells.astype(native, copy=False).view(dtype)
    if not has_padding(dtype):
        return flat
    # Padding holds whatever was in memory, such as the fields that a view leaves out.
    clean = np.zeros(cells.shape, dtype)
    for name in dtype.names:
        clean[name] = flat[name]
    return clean


def enclosing_shape(cells: Array) -> list[int] | None:
    """Returns the shape of a C-ordered array in whose first corner the cells lie, if there can be one."""
    extents = list(cells.shape)
    strides = cells.strides
    if strides[-1] != cells.itemsize:
        return None
    for axis in range(cells.ndim - 1, 0, -1):
        extents[axis], rest = divmod(strides[axis - 1], strides[axis])
        if rest or extents[axis] < cells.shape[axis]:
            return None
    return extents
