"""The types that a dataset has from before an append."""

from contextlib import suppress

from paso._attributes import Attributes
from paso._errors import DamagedError
from paso._native.attributes import AttributeValue
from paso._native.header import Type
from paso._native.types import DType
from paso._reader import FileReader
from paso._scope import FileScope


class EarlierSteps:
    """It opens the dataset only when it is asked. What it cannot tell, it leaves to the engine to check."""

    def __init__(self, path: str, exist: bool) -> None:
        self._path = path
        self._exist = exist
        self._reader: FileReader | None = None

    def _open(self) -> FileReader:
        self._reader = self._reader or FileReader(self._path, {}, None)
        return self._reader

    def dtype_of(self, name: str) -> "DType | None":
        """Returns the dtype that a variable of numbers, bools or structs reads as."""
        if not self._exist:
            return None
        reader = self._open()
        with suppress(DamagedError):
            handle = reader.find(name)
            if handle is not None and (description := handle.describe()).type != Type.STRING:
                return reader.shown_dtype(name, description.dtype)
        return None

    def attribute(self, key: str) -> "AttributeValue | None":
        return Attributes(FileScope(self._open()), "").get(key) if self._exist else None

    def close(self) -> None:
        self._reader = None
