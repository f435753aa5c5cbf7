"""An IO's attributes, which its readers add to and its writers store."""

from collections.abc import Callable

from paso._errors import InvalidError
from paso.adios2.attribute import Attribute


class AttributeStore:
    def __init__(self) -> None:
        self._by_name: dict[str, Attribute] = {}
        # Each open reader has a function here that brings in what is new. Most scripts never ask.
        self.fetchers: list[Callable[[], None]] = []
        # Each open writer has here, under its name, those that it has yet to store.
        self.unsent: dict[str, dict[str, Attribute]] = {}

    def current(self) -> dict[str, Attribute]:
        for fetch in self.fetchers:
            fetch()
        return self._by_name

    def define(self, attribute: Attribute) -> Attribute:
        old = self.current().get(attribute.name())
        if old is None:
            self.overwrite(attribute)
            return attribute
        if not old._has_value_of(attribute):
            raise InvalidError(f"attribute {attribute.name()!r} has another value already: remove it first")
        return old

    def overwrite(self, attribute: Attribute) -> None:
        self._by_name[attribute.name()] = attribute
        for unsent in self.unsent.values():
            unsent[attribute.name()] = attribute
