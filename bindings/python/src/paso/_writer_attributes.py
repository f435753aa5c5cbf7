"""The attributes of a dataset that is being written."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from paso._earlier import EarlierSteps
from paso._errors import Error, InvalidError, NotFoundError, WrongTypeError
from paso._names import quoted
from paso._native.attributes import AttributeValue
from paso._native.dataset import DatasetHandle
from paso._native.library import encode
from paso._storable import exactly_as, host_cells_of, stored_dtype

# A variable's attribute of this name lists the names of the array's axes.
AXES_ATTRIBUTE = "paso.axes"


def _texts_of(value: object) -> str | list[str] | None:
    if isinstance(value, np.ndarray) and value.dtype.kind in "UTO":
        if value.shape == (0,):
            return []
        value = value.tolist()
    if isinstance(value, str):
        encode(value)
        return value
    if isinstance(value, (list, tuple)) and value and all(isinstance(item, str) for item in value):
        encode("".join(value))
        return list(value)
    return None


def _type_name(value: AttributeValue) -> str:
    return "str" if isinstance(value, (str, list)) else str(value.dtype)


def _value_of(given: object, earlier: "AttributeValue | None") -> AttributeValue:
    """Returns a copy of a value, in the type of the one that it replaces."""
    value: AttributeValue | None = _texts_of(given)
    if isinstance(given, (list, tuple)) and not given and isinstance(earlier, (str, list)):
        value = []  # which has no type of its own
    if value is None:
        cells = host_cells_of(given)
        if cells.ndim > 1 or cells.dtype.names:
            raise WrongTypeError("an attribute is a number, a str, or a flat list of either")
        cells = cells.astype(np.uint8 if cells.dtype == bool else stored_dtype(cells.dtype))
        if isinstance(earlier, (np.ndarray, np.generic)) and earlier.dtype != cells.dtype:
            converted = exactly_as(cells, earlier.dtype)
            cells = cells if converted is None else converted
        cells.flags.writeable = False
        value = cells[()]
    assert value is not None
    if earlier is not None and _type_name(earlier) != _type_name(value):
        raise WrongTypeError(f"it has type {_type_name(earlier)}, which cannot change to {_type_name(value)}")
    return value


class WriterAttributes(Mapping[str, Any]):
    """The attributes that this writer has set. A variable's has a key such as "T/unit".

    Each is stored with the next step that ends, and one that is set inside a step is discarded with that.
    A value can change, but not its type. A bool is stored as a uint8.
    """

    __module__ = "paso"

    def __init__(self, handle: DatasetHandle, earlier: EarlierSteps) -> None:
        self._handle = handle
        self._earlier = earlier
        self._values: dict[str, AttributeValue] = {}
        # Those of the open step wait here for its end.
        self._of_step: dict[str, AttributeValue] = {}
        self._is_in_step = False

    def __setitem__(self, key: str, value: object) -> None:
        self.update({key: value})

    def update(self, values: Mapping[str, object] | None = None, /, **more: object) -> None:
        """Sets several. If one is refused, none is set."""
        self._set(self._checked({**(values or {}), **more}))

    def _checked(self, values: Mapping[str, object]) -> dict[str, AttributeValue]:
        if self._handle.closed:
            raise InvalidError(f"{self._handle.path}: the dataset is closed")
        checked = {}
        for key, value in values.items():
            try:
                if not isinstance(key, str) or not encode(key):
                    raise InvalidError("its name must be a str that is not empty")
                checked[key] = _value_of(value, self[key] if key in self else self._earlier.attribute(key))
            except Error as error:
                raise type(error)(f"{self._handle.path}: attribute {key!r}: {error}") from None
        return checked

    def _set(self, values: Mapping[str, AttributeValue]) -> None:
        if self._is_in_step:
            self._of_step.update(values)
            return
        for key, value in values.items():
            self._handle.set_attribute(key, value)
            self._values[key] = value

    def _leave_step(self) -> dict[str, AttributeValue]:
        """Returns those that were set in the step, and forgets them."""
        values = self._of_step
        self._of_step = {}
        self._is_in_step = False
        return values

    def __getitem__(self, key: str) -> Any:
        value = self._of_step.get(key, self._values.get(key))
        if value is None:
            raise NotFoundError(f"{self._handle.path}: this writer has set no attribute {quoted(key)}")
        return value.copy() if isinstance(value, list) else value

    def __contains__(self, key: object) -> bool:
        return key in self._values or key in self._of_step

    def __iter__(self) -> Iterator[str]:
        return iter({**self._values, **self._of_step})

    def __len__(self) -> int:
        return len(self._values.keys() | self._of_step.keys())

    def __repr__(self) -> str:
        return repr(dict(self))
