"""paso_attribute as Python's values, and back."""

import ctypes
from typing import TypeAlias

import numpy as np

from paso._native.header import Attribute, Type
from paso._native.library import decode, encode
from paso._native.types import DTYPE_OF_TYPE, Array, type_of

# A list of numbers is an array of one axis.
AttributeValue: TypeAlias = "str | list[str] | np.generic | Array"


def value_of(attribute: Attribute) -> AttributeValue:
    """Returns a copy of an attribute's value."""
    if attribute.type == Type.STRING:
        first = ctypes.cast(attribute.data, ctypes.POINTER(ctypes.c_char_p))
        texts = [decode(text) for text in first[: attribute.count]]
        return texts if attribute.is_list else texts[0]
    dtype = DTYPE_OF_TYPE[attribute.type]
    numbers = np.frombuffer(ctypes.string_at(attribute.data, attribute.count * dtype.itemsize), dtype)
    return numbers if attribute.is_list else numbers[0]


def attribute_of(name: str, value: AttributeValue) -> Attribute:
    """Returns an attribute that keeps alive what it points to."""
    if isinstance(value, (str, list)):
        texts = [encode(text) for text in ([value] if isinstance(value, str) else value)]
        pointers = (ctypes.c_char_p * len(texts))(*texts)
        data = ctypes.cast(pointers, ctypes.c_void_p)
        return Attribute(encode(name), Type.STRING, isinstance(value, list), len(texts), data)
    code = type_of(value.dtype)
    data = ctypes.cast(ctypes.create_string_buffer(value.tobytes()), ctypes.c_void_p)
    return Attribute(encode(name), code, value.ndim > 0, value.size, data)
