"""The attributes of a dataset, a group or a variable."""

from collections.abc import Iterator, Mapping
from typing import Any

from paso._errors import NotFoundError
from paso._names import quoted
from paso._scope import Scope


class Attributes(Mapping[str, Any]):
    """Attributes by name. A value is a str, a list of str, a NumPy scalar or a read-only array.

    A key with slashes reaches those of what lies below, as in `run.attrs["T/unit"]`.
    """

    __module__ = "paso"
    __slots__ = ("_owner", "_scope")

    def __init__(self, scope: Scope, owner: str) -> None:
        self._scope = scope
        self._owner = owner

    def __reduce__(self) -> tuple[object, ...]:
        return Attributes, (self._scope, self._owner)

    def __getitem__(self, key: str) -> Any:
        if isinstance(key, str):
            below, slash, name = key.rpartition("/")
            owner = f"{self._owner}/{below}" if self._owner else below or slash
            value = self._scope.attributes().of(owner).get(name)
            if value is not None:
                return value.copy() if isinstance(value, list) else value
        raise NotFoundError(f"{self._scope.reader.path}: {quoted(self._owner or '/')} has no attribute {key!r}")

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._scope.attributes().of(self._owner)))

    def __len__(self) -> int:
        return len(self._scope.attributes().of(self._owner))

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        if self._scope.reader.is_closed:
            return "<paso.Attributes of a closed dataset>"
        return repr(dict(self))
