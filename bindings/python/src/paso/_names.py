"""Groups and attributes, which ADIOS2 stores only as names with slashes.

A path is a name without slashes at its ends, and with no two in a row. That of the root is empty.
"""

from collections.abc import Iterable, Mapping

from paso._native.attributes import AttributeValue


def path_of(name: str) -> str:
    if "//" in name:
        return "/".join(filter(None, name.split("/")))
    return name.strip("/")


def quoted(text: str) -> str:
    """Returns users' text in quotes, with nothing in it that a terminal would act on."""
    return repr(text)


def printable(text: str) -> str:
    """Is quoted only where that is needed."""
    return text if text.isprintable() else repr(text)


class AttributeIndex:
    """Attributes by the variable or group that has them."""

    def __init__(self) -> None:
        self._by_owner: dict[str, dict[str, AttributeValue]] = {}

    def update(self, attributes: Mapping[str, AttributeValue]) -> None:
        for full_name, value in attributes.items():
            owner, slash, name = full_name.rpartition("/")
            self._by_owner.setdefault(self._key_of(owner + slash), {})[name] = value

    @staticmethod
    def _key_of(owner: str) -> str:
        """The leading slash is kept, since "T" and "/T" can both be variables."""
        return "/" + path_of(owner) if owner.startswith("/") else path_of(owner)

    def of(self, owner: str) -> Mapping[str, AttributeValue]:
        """Returns the attributes of a stored name or a path. Those stored with its own spelling win."""
        key = self._key_of(owner)
        own = self._by_owner.get(key, {})
        others = self._by_owner.get(key[1:] if key.startswith("/") else "/" + key)
        return {**others, **own} if others else own

    def owners(self) -> Iterable[str]:
        return map(path_of, self._by_owner)


class Folder:
    """The members of one group."""

    __slots__ = ("groups", "variables")

    def __init__(self) -> None:
        # Each variable's key, and the name that it is stored under.
        self.variables: dict[str, str] = {}
        self.groups: list[str] = []


class Tree:
    """All groups, by their paths."""

    def __init__(self, variable_names: Iterable[str], attribute_owners: Iterable[str]) -> None:
        self.folders = {"": Folder()}
        # A name that is spelt as its path has the first claim to that.
        for name in sorted(variable_names, key=lambda name: name != path_of(name)):
            parent, _, key = path_of(name).rpartition("/")
            variables = self._folder(parent).variables
            if key and key not in variables:
                variables[key] = name
            else:
                self.folders[""].variables[name] = name
        for path in attribute_owners:
            if self.variable_at(path) is None:
                self._folder(path)

    def _folder(self, path: str) -> Folder:
        missing = []
        ancestor = path
        while ancestor not in self.folders:
            missing.append(ancestor)
            ancestor = ancestor.rpartition("/")[0]
        for new in reversed(missing):
            parent, _, key = new.rpartition("/")
            self.folders[parent].groups.append(key)
            self.folders[new] = Folder()
        return self.folders[path]

    def variable_at(self, path: str) -> str | None:
        """Returns the stored name of the variable at a path."""
        parent, _, key = path.rpartition("/")
        folder = self.folders.get(parent)
        return folder.variables.get(key) if folder else None
