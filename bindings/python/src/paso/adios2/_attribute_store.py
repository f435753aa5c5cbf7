"""An IO's attributes, which its readers add to and its writers store."""

import bisect
from collections.abc import Callable, Mapping

from paso._errors import InvalidError
from paso.adios2.attribute import Attribute


class AttributeStore:
    def __init__(self) -> None:
        self._by_name: dict[str, Attribute] = {}
        # It is empty if it is out of date.
        self._sorted_names: list[str] = []
        # Each open reader has a function here that brings in what is new. Most scripts never ask.
        self.fetchers: list[Callable[[], None]] = []
        # It is false while no script can ask once the readers have closed, which spares them the fetch.
        self.outlasts_readers = True
        # Each open writer has here, under its name, those that it has yet to store.
        self.unsent: dict[str, dict[str, Attribute]] = {}

    def current(self) -> Mapping[str, Attribute]:
        for fetch in self.fetchers:
            fetch()
        return self._by_name

    def starting_with(self, prefix: str) -> list[Attribute]:
        """Returns them by name. A script may ask for those of each of many variables."""
        by_name = self.current()
        names = self._sorted_names = self._sorted_names or sorted(by_name)
        first = bisect.bisect_left(names, prefix)
        end = bisect.bisect_right(names, prefix, first, key=lambda name: name[: len(prefix)])
        return [by_name[name] for name in names[first:end]]

    def remove(self, name: str) -> None:
        self.current()  # or a reader would bring it in afterwards
        self._by_name.pop(name, None)
        self._sorted_names = []

    def clear(self) -> None:
        self.current()
        self._by_name.clear()
        self._sorted_names = []

    def define(self, attribute: Attribute) -> Attribute:
        old = self.current().get(attribute.name())
        if old is None:
            self.overwrite(attribute)
            return attribute
        if not old._has_value_of(attribute):
            raise InvalidError(f"attribute {attribute.name()!r} has another value already: remove it first")
        return old

    def overwrite(self, attribute: Attribute) -> None:
        if attribute.name() not in self._by_name:
            self._sorted_names = []
        self._by_name[attribute.name()] = attribute
        for unsent in self.unsent.values():
            unsent[attribute.name()] = attribute
