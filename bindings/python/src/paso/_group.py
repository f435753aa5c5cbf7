"""Groups of variables, and steps."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from paso._attributes import Attributes
from paso._errors import DamagedError, Error, NotFoundError
from paso._names import Folder, path_of, printable, quoted
from paso._scope import Scope, StepScope
from paso._variable import Variable

_MEMBERS_IN_REPR = 20


class Group(Mapping[str, Any]):
    """The variables and groups whose names begin with the same path.

    A key is a name or a path, which starts at the root if it begins with a slash. Whether the writer put a
    slash first does not matter. Where a variable and a group have one name, the group's key ends with a slash.
    """

    __module__ = "paso"
    __slots__ = ("_found", "_path", "_scope")

    def __init__(self, scope: Scope, path: str = "") -> None:
        self._scope = scope
        self._path = path
        self._found: dict[str, Variable | Group] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Group, (self._scope, self._path)

    # Mapping would compare all members.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Group) and self._scope is other._scope and self._path == other._path

    def __hash__(self) -> int:
        return hash((id(self._scope), self._path))

    @property
    def name(self) -> str:
        """Its path, with a slash first."""
        return "/" + self._path

    @property
    def attrs(self) -> Attributes:
        """Its attributes, as of its step or else of the last."""
        return Attributes(self._scope, self._path)

    @property
    def _folder(self) -> Folder:
        self._scope.check_open()
        return self._scope.tree.folders[self._path]

    @property
    def variables(self) -> dict[str, Variable]:
        """Its own variables, by key."""
        return {key: Variable(self._scope, name) for key, name in sorted(self._folder.variables.items())}

    @property
    def groups(self) -> dict[str, "Group"]:
        """The groups directly in it, by name."""
        return {key: Group(self._scope, path_of(f"{self._path}/{key}")) for key in sorted(self._folder.groups)}

    def walk(self) -> Iterator[tuple[str, Variable]]:
        """Yields all variables in it and below it, each with its key."""
        pending = [("", self)]
        while pending:
            prefix, group = pending.pop()
            yield from ((prefix + key, variable) for key, variable in group.variables.items())
            pending += [(f"{prefix}{key}/", child) for key, child in reversed(group.groups.items())]

    def _find(self, key: object) -> "Variable | Group | None":
        self._scope.check_open()
        if not isinstance(key, str):
            return None
        found = self._found.get(key)
        if found is None:
            found = self._look_up(key)
            if found is not None:
                self._found[key] = found
        return found

    def _look_up(self, key: str) -> "Variable | Group | None":
        scope = self._scope
        name = f"{self._path}/{key}" if self._path and not key.startswith("/") else key
        try:
            # The two usual spellings are tried first, since that needs no list of all names.
            if scope.find(name):
                return Variable(scope, name)
            other = name[1:] if name.startswith("/") else "/" + name
            if not key.endswith("/") and scope.find(other):
                return Variable(scope, other)
        except DamagedError:
            # A damaged step may have had the name, but the others may know it in another way.
            found = self._look_in_tree(key, path_of(name))
            if found is None:
                raise
            return found
        return self._look_in_tree(key, path_of(name))

    def _look_in_tree(self, key: str, path: str) -> "Variable | Group | None":
        tree = self._scope.tree
        stored = None if key.endswith("/") else tree.variable_at(path)
        if stored is not None:
            return Variable(self._scope, stored)
        return Group(self._scope, path) if key and path in tree.folders else None

    def __getitem__(self, key: str) -> Any:
        """Returns a Variable or a Group."""
        found = self._find(key)
        if found is None:
            raise NotFoundError(self._explain_missing(key))
        return found

    def _explain_missing(self, key: object) -> str:
        import difflib  # It takes milliseconds to import.

        place = "" if self._scope.step is None else f" in step {self._scope.step}"
        place += f" in group {quoted(self.name)}" if self._path else ""
        message = f"{self._scope.reader.path}: there is no variable or group {key!r}{place}"
        if not isinstance(key, str):
            return f"{message}: a key is a str"
        similar = difflib.get_close_matches(key, list(self), n=1) if len(self) <= 1000 else []
        return f"{message}; did you mean {quoted(similar[0])}?" if similar else message

    def get(self, key: str, default: Any = None) -> Any:
        found = self._find(key)
        return default if found is None else found

    def __contains__(self, key: object) -> bool:
        return self._find(key) is not None

    def __iter__(self) -> Iterator[str]:
        folder = self._folder
        groups = (key + "/" if key in folder.variables else key for key in folder.groups)
        return iter(sorted([*folder.variables, *groups]))

    def __len__(self) -> int:
        return len(self._folder.variables) + len(self._folder.groups)

    def __bool__(self) -> bool:
        """It is true while it is open, as in h5py."""
        return not self._scope.reader.is_closed

    def _ipython_key_completions_(self) -> list[str]:
        return sorted({*self, *(key for key, _ in self.walk())})

    def _title(self) -> str:
        return f"paso.Group {quoted(self.name)}"

    def __repr__(self) -> str:
        try:
            keys = list(itertools.islice(self, _MEMBERS_IN_REPR))
        except Error as error:
            return f"<{self._title()}: {'closed' if not self else printable(str(error))}>"
        lines = [f"<{self._title()}: {len(self)} {'member' if len(self) == 1 else 'members'}>"]
        width = max((len(printable(key)) for key in keys), default=0)
        for key in keys:
            member = self[key]
            summary = member._summary() if isinstance(member, Variable) else f"group of {len(member)}"
            lines.append(f"  {printable(key):{width}}  {summary}")
        if len(self) > len(keys):
            lines.append(f"  and {len(self) - len(keys)} more")
        return "\n".join(lines)


class Step(Group):
    """The variables of one step. They have no axis for steps."""

    __module__ = "paso"
    __slots__ = ()

    _scope: StepScope

    def __reduce__(self) -> tuple[object, ...]:
        return Step, (self._scope,)

    @property
    def number(self) -> int:
        """Its place in the dataset, from 0. A stream's reader may miss some."""
        return self._scope.step

    def _title(self) -> str:
        return f"paso.Step {self.number} of {quoted(self._scope.reader.path)}"
