"""A file that is open for reading."""

import operator
from collections.abc import Sequence
from typing import overload

from paso._errors import OutOfRangeError
from paso._group import Group, Step
from paso._names import quoted
from paso._reader import FileReader
from paso._scope import FileScope, StepScope


class Steps(Sequence[Step]):
    """Steps of a dataset, in order."""

    def __init__(self, reader: FileReader, numbers: range) -> None:
        self._reader = reader
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> "Steps": ...
    def __getitem__(self, index: int | slice) -> "Step | Steps":
        self._reader.check_open()
        if isinstance(index, slice):
            return Steps(self._reader, self._numbers[index])
        if not -len(self) <= operator.index(index) < len(self):
            raise OutOfRangeError(f"{self._reader.path}: index {index} is out of bounds for {len(self)} steps")
        return Step(StepScope(self._reader, self._numbers[index]))

    def __repr__(self) -> str:
        return f"<{len(self)} steps of {quoted(self._reader.path)}>"


class Dataset(Group):
    """The root group of a file, with the steps that it had when paso.open returned.

    It stays open until it is closed, or until it and all that was taken from it are dropped. Threads may
    share it. After pickling or fork it opens the same steps again, and refuses a file that was rewritten.
    """

    __module__ = "paso"
    __slots__ = ("__weakref__",)

    _scope: FileScope

    def __reduce__(self) -> tuple[object, ...]:
        return Dataset, (self._scope,)

    @property
    def path(self) -> str:
        """The absolute path, or the URL without its user, password and query."""
        return self._scope.reader.path

    @property
    def format(self) -> str:
        """Such as "BP5", "BP4" or "NERSC"."""
        return self._scope.reader.snapshot.format

    @property
    def unfinished(self) -> bool:
        """Whether its writer was still at work, had died or had given up."""
        return self._scope.reader.snapshot.unfinished

    @property
    def column_major(self) -> bool:
        """Whether the writer's arrays were, as Fortran's are. Their axes show in reverse here."""
        return self._scope.reader.snapshot.column_major

    @property
    def steps(self) -> Steps:
        reader = self._scope.reader
        return Steps(reader, range(reader.snapshot.step_count))

    @property
    def closed(self) -> bool:
        return self._scope.reader.is_closed

    def close(self) -> None:
        """Releases the files. Its groups and variables cannot be used afterwards."""
        self._scope.reader.close()

    def __enter__(self) -> "Dataset":
        self._scope.check_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _title(self) -> str:
        steps = "1 step" if len(self.steps) == 1 else f"{len(self.steps)} steps"
        return f"paso.Dataset {quoted(self.path)} ({self.format}, {steps}{', unfinished' if self.unfinished else ''})"
