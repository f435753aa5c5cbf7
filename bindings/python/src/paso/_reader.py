"""An open dataset, which its groups and variables share. It closes when the last of them is dropped."""

import os
import re
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from paso._errors import DamagedError, InvalidError, NotFoundError, RewoundError, WrongTypeError
from paso._identity import Identity, PatternIdentity, are_still_first, identity_of, identity_of_members, is_still_at
from paso._names import AttributeIndex, quoted
from paso._native.dataset import DatasetHandle
from paso._native.header import Mode
from paso._native.interrupt import interruptible, side_by_side
from paso._native.ranks import Team, open_dataset
from paso._native.selection import Selection, select
from paso._native.types import TYPE_ATTRIBUTE, DType
from paso._native.url import is_url, redacted
from paso._native.variable import VariableHandle
from paso._recycle import Recycler
from paso._struct_mark import marked_dtype

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_BOOL = np.dtype(bool)
_UINT8 = np.dtype(np.uint8)


class Reader:
    """What files and streams have in common."""

    def __init__(self, path: str, fill_value: Any, may_wait: bool) -> None:
        # It is for messages, and so has no credentials.
        self.path = redacted(path)
        self.is_remote = is_url(path)
        self.fill_value = fill_value
        # A small read can take long: a stream's writer may not answer, and a lattice file is checked as a whole.
        self.may_wait = may_wait
        self.is_closed = False
        self.team: Team | None = None
        self.recycler = Recycler()
        self._handle: DatasetHandle | None = None
        self._variables: dict[str, VariableHandle] = {}
        self._lock = threading.RLock()
        _readers.add(self)

    @property
    def handle(self) -> DatasetHandle:
        if self._handle is None:
            with self._lock:
                self.check_open()
                self._handle = self._handle or self._reopen()
        return self._handle

    def _reopen(self) -> DatasetHandle:
        raise InvalidError(f"{self.path}: paso.follow was begun by the process that forked this one")

    def check_open(self) -> None:
        if self.is_closed:
            raise InvalidError(f"{self.path}: the dataset is closed")

    def close(self) -> None:
        handle = self._handle
        self.is_closed = True
        self._handle = None
        self._variables = {}
        self.recycler.close()
        if handle is not None:
            # paso_close would go on to check the fields of a lattice file that nobody has read.
            (self.team or self).call(handle.abandon)

    def leave_to_parent(self) -> None:
        """Forgets, in a forked child, what only the parent can use."""
        self._handle = None
        self.team = None
        self._variables = {}
        self._lock = threading.RLock()

    def call(
        self, function: Callable[_Arguments, _Result], *arguments: _Arguments.args, **keywords: _Arguments.kwargs
    ) -> _Result:
        """Makes a call that is quick unless the dataset may wait."""
        if self.may_wait:
            return interruptible(function, *arguments, **keywords)
        return function(*arguments, **keywords)

    def call_all(self, reads: Iterable[Callable[[], None]]) -> None:
        """Makes reads that do not depend on each other. Those from a URL wait for the server together."""
        if self.is_remote:
            side_by_side(reads)
        else:
            for read in reads:
                read()

    def find(self, name: str) -> VariableHandle | None:
        """Returns the variable that is stored under exactly that name."""
        found = self._variables.get(name)
        if found is None:
            found = self.handle.inquire(name)
            if found is not None:
                self._variables[name] = found
        return found

    def variable(self, name: str) -> VariableHandle:
        found = self._variables.get(name) or self.find(name)
        if found is None:
            raise NotFoundError(f"{self.path}: there is no variable {quoted(name)}")
        return found

    def attributes(self, step: int | None) -> AttributeIndex:
        """Returns the attributes as of a step, or of the latest."""
        raise NotImplementedError

    def shown_dtype(self, name: str, stored: DType) -> DType:
        if stored != _UINT8 and not stored.names:
            return stored
        mark = self.attributes(None).of(name).get(TYPE_ATTRIBUTE)
        if stored.names:
            return marked_dtype(mark, stored) if isinstance(mark, str) else stored
        return _BOOL if isinstance(mark, str) and mark == "bool" else stored

    def list_intact(self, listing: Callable[[Selection], _Result], first_step: int, step_count: int) -> _Result:
        """Lists variables or attributes. One damaged step does not hide what the others have."""
        try:
            return listing(select(first_step=first_step, step_count=step_count))
        except DamagedError as damage:
            warnings.warn(f"{damage}; names and attributes from there are missing", RuntimeWarning, stacklevel=1)
        return listing(select(first_step=first_step, step_count=step_count, skip_damaged=True))


class Snapshot(NamedTuple):
    """What another process needs to open the same steps of the same run."""

    identity: Identity | PatternIdentity
    format: str
    step_count: int
    unfinished: bool
    column_major: bool


class FileReader(Reader):
    """The steps that a file had when it was first opened. After fork or pickling, it opens the file again."""

    def __init__(
        self,
        path: str,
        parameters: dict[str, object],
        fill_value: Any,
        snapshot: Snapshot | None = None,
        comm: "Intracomm | None" = None,
    ) -> None:
        super().__init__(path, fill_value, may_wait=False)
        self.address = path
        self.parameters = parameters
        self.team = Team.of(comm)
        self.snapshot = snapshot or self._open_first()
        self.may_wait = not self.snapshot.format.startswith("BP")
        self._attributes: dict[int, AttributeIndex] = {}

    def _open(self) -> DatasetHandle:
        return open_dataset(self.address, Mode.READ_RANDOM_ACCESS, None, self.parameters, self.team)

    def _open_first(self) -> Snapshot:
        # If the dataset is replaced in between, this order makes other processes refuse it.
        identity: Identity | PatternIdentity
        identity = self.team.decide(identity_of, self.address) if self.team else identity_of(self.address)
        self._handle = self._open()
        if members := self._handle.members():
            identity = self.team.decide(identity_of_members, members) if self.team else identity_of_members(members)
        info = self._handle.describe()
        return Snapshot(identity, info.format, info.steps, info.unfinished, info.column_major)

    def _reopen(self) -> DatasetHandle:
        handle = self._open()
        identity, _, step_count, unfinished, _ = self.snapshot
        if isinstance(identity, PatternIdentity):
            is_same = are_still_first(handle.members(), identity)
        else:
            is_same = is_still_at(self.address, identity, unfinished)
        if handle.describe().steps < step_count or not is_same:
            raise RewoundError(f"{self.path}: it has been rewritten since another process opened it; open it again")
        return handle

    def warn_if_cut_short(self) -> None:
        if self.snapshot.format.startswith("BP"):
            try:
                self.handle.check()
            except DamagedError as damage:
                warnings.warn(f"{damage}; steps may be missing", RuntimeWarning, stacklevel=4)

    def attributes(self, step: int | None) -> AttributeIndex:
        self.check_open()
        if step is None and isinstance(self.snapshot.identity, PatternIdentity):
            return self._attributes_of_members
        last = self.snapshot.step_count - 1
        step = last if step is None else step
        index = self._attributes.get(step)
        if index is None:
            index = AttributeIndex()
            if step >= 0:
                index.update(interruptible(self.list_intact, self.handle.attributes, step, 1))
            # Those of every step could take the square of the file's memory.
            self._attributes = (
                {step: index, last: self._attributes[last]} if last in self._attributes else {step: index}
            )
        return index

    @cached_property
    def _attributes_of_members(self) -> AttributeIndex:
        """A step has only those of its own dataset. The whole has each from the last that has it."""
        index = AttributeIndex()
        for member in self.handle.members():
            last = min(member.first_step + member.step_count, self.snapshot.step_count) - 1
            if last >= member.first_step:
                index.update(self.call(self.list_intact, self.handle.attributes, last, 1))
        return index

    def __reduce__(self) -> tuple[object, ...]:
        self.check_open()
        return FileReader, (self.address, self.parameters, self.fill_value, self.snapshot)


def absolute_path(path: "str | bytes | os.PathLike[str] | os.PathLike[bytes]") -> str:
    """Returns a path that a change of the working folder leaves valid. Links and ".." keep their meaning."""
    try:
        text = os.fsdecode(path)
    except TypeError:
        raise WrongTypeError(f"a path is a str, bytes or os.PathLike, not {type(path).__name__}") from None
    if not text or "\0" in text:
        raise InvalidError(f"the path {redacted(text)!r} is empty or has a NUL character")
    if isinstance(path, os.PathLike) and ":/" in text:
        text = re.sub(r"(?i)^(https?|s3):/(?!/)", r"\1://", text)  # pathlib has left one of the two slashes
    if is_url(text):
        return text
    text = os.path.expanduser(text)
    return text if os.path.isabs(text) else os.path.join(os.getcwd(), text)


_readers: "weakref.WeakSet[Reader]" = weakref.WeakSet()


def _leave_all_to_parent() -> None:
    for reader in list(_readers):
        reader.leave_to_parent()


os.register_at_fork(after_in_child=_leave_all_to_parent)
