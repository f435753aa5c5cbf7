"""Taking a tensor out of a DLPack capsule. The layouts are those of DLPack 1."""

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Final

import numpy as np

from paso._errors import UnsupportedError, WrongTypeError
from paso._native.types import DType

MAJOR_VERSION: Final = 1
_READ_ONLY: Final = 1
_IS_COPIED: Final = 2

_NAME_OF_CODE = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL_CODE = 6


class Device:
    CPU: Final = 1
    CUDA: Final = 2
    CUDA_HOST: Final = 3
    ROCM: Final = 10
    ROCM_HOST: Final = 11
    CUDA_MANAGED: Final = 13


class _Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Unversioned(Structure):
    _fields_ = (("tensor", _Tensor), ("context", c_void_p), ("deleter", c_void_p))


class _Versioned(Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


# These are prototypes of our own, since other packages set the types of those in ctypes.pythonapi.
_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_rename = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))
_Deleter = ctypes.PYFUNCTYPE(None, c_void_p)

# A capsule keeps the pointer to its name.
_USED_UNVERSIONED = b"used_dltensor"
_USED_VERSIONED = b"used_dltensor_versioned"


def _dtype_of(tensor: _Tensor) -> DType:
    if tensor.lanes != 1:
        raise WrongTypeError(f"its elements are vectors of {tensor.lanes} lanes: give those an axis")
    if (tensor.code, tensor.bits) == (_BOOL_CODE, 8):
        return np.dtype(bool)
    name = f"{_NAME_OF_CODE.get(tensor.code, f'DLPack code {tensor.code}, of width ')}{tensor.bits}"
    # NumPy's float128 and complex256 are not IEEE's.
    if tensor.code == 4 or name not in np.sctypeDict or name == "float128":
        raise WrongTypeError(f"ADIOS2's formats have no type for dtype {name}: convert it first")
    return np.dtype(name)


class Tensor:
    """Owns what a capsule held, and gives it back when it is dropped. The strides are in bytes, or None for C's."""

    _managed: _Versioned | _Unversioned | None = None

    def __init__(self, capsule: object) -> None:
        flags = 0
        if _is_named(capsule, b"dltensor_versioned"):
            self._managed = _Versioned.from_address(_pointer_in(capsule, b"dltensor_versioned"))
            _rename(capsule, _USED_VERSIONED)
            if self._managed.major != MAJOR_VERSION:
                raise UnsupportedError(f"it has DLPack {self._managed.major}, and paso knows {MAJOR_VERSION}")
            flags = self._managed.flags
        elif _is_named(capsule, b"dltensor"):
            self._managed = _Unversioned.from_address(_pointer_in(capsule, b"dltensor"))
            _rename(capsule, _USED_UNVERSIONED)
        else:
            raise WrongTypeError("its __dlpack__ returned no capsule, or one that was used already")
        tensor = self._managed.tensor
        self.can_be_filled = not flags & (_READ_ONLY | _IS_COPIED)
        self.address: int = (tensor.data or 0) + tensor.byte_offset
        self.dtype = _dtype_of(tensor)
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        self.strides: tuple[int, ...] | None = None
        if tensor.strides:
            self.strides = tuple(stride * self.dtype.itemsize for stride in tensor.strides[: tensor.ndim])

    def __del__(self) -> None:
        managed = self._managed
        if managed is not None and managed.deleter:
            _Deleter(managed.deleter)(ctypes.addressof(managed))
