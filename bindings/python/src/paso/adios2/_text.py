"""Types and values as ADIOS2 spells them in its dictionaries."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from paso._errors import InvalidError
from paso._native.header import Type
from paso._native.types import DTYPE_OF_TYPE, DType

NAME_OF_TYPE: dict[int, str] = {
    Type.CHAR: "char",
    Type.INT8: "int8_t",
    Type.INT16: "int16_t",
    Type.INT32: "int32_t",
    Type.INT64: "int64_t",
    Type.UINT8: "uint8_t",
    Type.UINT16: "uint16_t",
    Type.UINT32: "uint32_t",
    Type.UINT64: "uint64_t",
    Type.FLOAT: "float",
    Type.DOUBLE: "double",
    Type.LONG_DOUBLE: "long double",
    Type.FLOAT_COMPLEX: "float complex",
    Type.DOUBLE_COMPLEX: "double complex",
    Type.STRING: "string",
}

# The types for which ADIOS2 gives no least and greatest value.
UNORDERED_TYPES = frozenset({Type.CHAR, Type.FLOAT_COMPLEX, Type.DOUBLE_COMPLEX, Type.STRING})
REAL_TYPES = frozenset({Type.FLOAT, Type.DOUBLE, Type.LONG_DOUBLE})

# ADIOS2's Python package stores an int8 as a char.
_TYPE_OF_DTYPE = {dtype: code for code, dtype in DTYPE_OF_TYPE.items() if code not in (Type.INT8, Type.STRING)}

_NUMBER_OF_NAME = {name: DTYPE_OF_TYPE[code].type for code, name in NAME_OF_TYPE.items() if code != Type.STRING}
_NUMBER_OF_NAME["complex"] = np.complex64


def type_adios_to_numpy(name: str) -> Any:
    """Returns NumPy's scalar type for the name of a type of numbers."""
    return _NUMBER_OF_NAME[name]


def type_for(name: str, dtype: DType) -> int:
    """Returns the type that ADIOS2 gives a variable or an attribute of a dtype."""
    if dtype in _TYPE_OF_DTYPE:
        return _TYPE_OF_DTYPE[dtype]
    if dtype.kind not in "iufc" or dtype.newbyteorder("=") not in _TYPE_OF_DTYPE:
        raise InvalidError(f"{name!r}: ADIOS2's formats have no type for dtype {dtype}; convert it with astype")
    return _TYPE_OF_DTYPE[dtype.newbyteorder("=")]


def brief_text(value: Any) -> str:
    """Spells an element of a list."""
    if isinstance(value, (int, np.integer)):
        return str(value)
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, (complex, np.complexfloating)):
        return f"({value.real:g},{value.imag:g})"
    return f"{value:g}"


def single_text(value: Any) -> str:
    """Spells a value that stands alone."""
    return f"{value:e}" if isinstance(value, (float, np.floating)) else brief_text(value)


def list_text(values: Iterable[Any]) -> str:
    return ", ".join(map(brief_text, values))


@lru_cache(maxsize=1024)
def extents_text(extents: tuple[int, ...]) -> str:
    """Spells a block's start or count."""
    return ",".join(map(str, extents))


@lru_cache(maxsize=1024)
def _entry_of_zeros(code: int, steps: int, shape: tuple[int, ...], is_single: bool) -> dict[str, str]:
    entry = {"AvailableStepsCount": str(steps)}
    if code not in UNORDERED_TYPES:
        entry["Max"] = entry["Min"] = single_text(DTYPE_OF_TYPE[code].type(0))
    entry["Shape"] = list_text(shape)
    entry["SingleValue"] = "true" if is_single else "false"
    entry["Type"] = NAME_OF_TYPE[code]
    return entry


def variable_entry(
    code: int, steps: int, bounds: tuple[Any, Any] | None, shape: tuple[int, ...], is_single: bool
) -> dict[str, str]:
    """Returns what available_variables has for a variable. Bounds that are not known show as zeros."""
    entry = _entry_of_zeros(code, steps, shape, is_single).copy()
    if bounds is None or code in UNORDERED_TYPES:
        return entry
    least, greatest = bounds
    if code in REAL_TYPES:
        entry["Max"] = f"{greatest:e}"
        entry["Min"] = f"{least:e}"
    else:
        entry["Max"] = str(greatest)
        entry["Min"] = str(least)
    return entry
