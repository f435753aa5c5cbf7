"""paso's types as NumPy's, and back."""

import ctypes
import math
from typing import Any, TypeAlias

import numpy as np

from paso._errors import WrongTypeError
from paso._native.header import Field, Layout, Type
from paso._native.library import decode, encode

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
DType: TypeAlias = "np.dtype[Any]"

# A bool is stored as a uint8, and its variable has this attribute with the value "bool".
# For a struct's, see _struct_mark.
TYPE_ATTRIBUTE = "paso.type"

# The flags of an array whose memory libpaso can take as it is: NPY_ARRAY_C_CONTIGUOUS and NPY_ARRAY_ALIGNED.
PLAIN_FLAGS = 0x101

DTYPE_OF_TYPE: dict[int, DType] = {
    Type.CHAR: np.dtype(np.int8),
    Type.INT8: np.dtype(np.int8),
    Type.INT16: np.dtype(np.int16),
    Type.INT32: np.dtype(np.int32),
    Type.INT64: np.dtype(np.int64),
    Type.UINT8: np.dtype(np.uint8),
    Type.UINT16: np.dtype(np.uint16),
    Type.UINT32: np.dtype(np.uint32),
    Type.UINT64: np.dtype(np.uint64),
    Type.FLOAT: np.dtype(np.float32),
    Type.LONG_DOUBLE: np.dtype(np.longdouble),
    Type.DOUBLE: np.dtype(np.float64),
    Type.FLOAT_COMPLEX: np.dtype(np.complex64),
    Type.DOUBLE_COMPLEX: np.dtype(np.complex128),
    Type.STRING: np.dtype(object),
}

# Where two types have one dtype, the later wins.
_TYPE_OF_DTYPE = {dtype: code for code, dtype in DTYPE_OF_TYPE.items() if code != Type.STRING}
_TYPE_OF_DTYPE[np.dtype(bool)] = Type.UINT8


def type_of(dtype: DType) -> int:
    """Returns the type that stores numbers, bools or structs of a dtype in this machine's byte order."""
    if dtype.names:
        return Type.STRUCT
    if dtype not in _TYPE_OF_DTYPE:
        raise WrongTypeError(f"ADIOS2's formats have no type for dtype {dtype}: convert it with astype")
    return _TYPE_OF_DTYPE[dtype]


def dtype_of_layout(layout: Layout) -> DType:
    """Returns the structured dtype of a struct. A field of chars becomes bytes."""
    fields = layout.fields[: layout.field_count]
    return np.dtype(
        {
            "names": [decode(field.name) for field in fields],
            "formats": [_dtype_of_field(field) for field in fields],
            "offsets": [field.offset for field in fields],
            "itemsize": layout.size,
        }
    )


def _dtype_of_field(field: Field) -> DType:
    if field.type == Type.CHAR:
        return np.dtype(f"S{field.count}")
    if field.count == 1:
        return DTYPE_OF_TYPE[field.type]
    return np.dtype((DTYPE_OF_TYPE[field.type], (field.count,)))


def layout_of(dtype: DType, name: str) -> Layout:
    """Is the reverse of dtype_of_layout. The name is the struct's."""
    fields = [_field_of(dtype, field_name) for field_name in dtype.names or ()]
    first = ctypes.cast((Field * len(fields))(*fields), ctypes.POINTER(Field))
    return Layout(encode(name), dtype.itemsize, first, len(fields))


def _field_of(struct: DType, name: str) -> Field:
    assert struct.fields is not None
    dtype, offset = struct.fields[name][:2]
    if dtype.base.names:
        raise WrongTypeError(f"field {name!r} is a struct, and ADIOS2's structs do not nest")
    if dtype.base.kind == "S":
        return Field(encode(name), Type.CHAR, offset, dtype.itemsize)
    return Field(encode(name), type_of(dtype.base), offset, math.prod(dtype.shape))
