"""Attributes."""

from typing import Any

import numpy as np

from paso._errors import InvalidError
from paso._native.attributes import AttributeValue
from paso._native.header import Type
from paso._native.library import encode
from paso.adios2._text import NAME_OF_TYPE, list_text, single_text, type_for


class Attribute:
    """A small named value, or a list of them. An IO defines it, or finds it in a dataset."""

    def __init__(self, name: str, code: int, value: AttributeValue) -> None:
        self._name = name
        self._type = code
        self._value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attribute) and self._name == other._name

    def name(self) -> str:
        return self._name

    def type(self) -> str:
        return NAME_OF_TYPE[self._type]

    def single_value(self) -> bool:
        return not isinstance(self._value, (list, np.ndarray))

    def data(self) -> Any:
        """Returns a NumPy scalar, or a new array."""
        if isinstance(self._value, (str, list)):
            raise InvalidError(f"attribute {self._name!r} is text: call data_string")
        return self._value.copy()

    def data_string(self) -> Any:
        """Returns a str, or a new list of them."""
        if not isinstance(self._value, (str, list)):
            raise InvalidError(f"attribute {self._name!r} is not text: call data")
        return self._value[:]

    def _describe(self) -> dict[str, str]:
        if isinstance(self._value, (list, np.ndarray)):
            return {"Elements": str(len(self._value)), "Type": self.type(), "Value": f"{{ {list_text(self._value)} }}"}
        return {"Elements": "1", "Type": self.type(), "Value": single_text(self._value)}

    def _has_value_of(self, other: "Attribute") -> bool:
        is_text = self._type == Type.STRING
        return self._type == other._type and np.array_equal(self._value, other._value, equal_nan=not is_text)


def attribute_from(name: str, content: Any) -> Attribute:
    """Returns an attribute with a copy of what a script gave."""
    encode(name)  # A NUL is refused now, and not when the step ends.
    if isinstance(content, str):
        encode(content)
        return Attribute(name, Type.STRING, str(content))
    if isinstance(content, (list, tuple)) and all(isinstance(item, str) for item in content):
        encode("".join(content))
        return Attribute(name, Type.STRING, list(content))
    numbers = np.array(int(content) if isinstance(content, bool) else content)
    # ADIOS2 stores a list of Python's integers in 32 bits.
    if isinstance(content, list) and numbers.dtype.kind in "bi" and np.array_equal(numbers.astype(np.int32), numbers):
        numbers = numbers.astype(np.int32)
    code = type_for(name, numbers.dtype)
    flat = numbers.astype(numbers.dtype.newbyteorder("=")).reshape(-1)
    return Attribute(name, code, flat if numbers.ndim else flat[0])
