"""What the lower layer's classes have in common."""

from typing import Generic, TypeVar

from paso._errors import InvalidError

_Covered = TypeVar("_Covered")


class Cover(Generic[_Covered]):
    """An object of paso.adios2, or none."""

    def __init__(self, covered: _Covered | None) -> None:
        self._covered = covered

    def __bool__(self) -> bool:
        return self._covered is not None

    @property
    def _inner(self) -> _Covered:
        if self._covered is None:
            raise InvalidError(f"this {type(self).__name__} was not found, or has been closed")
        return self._covered
