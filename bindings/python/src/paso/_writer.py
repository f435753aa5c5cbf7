"""A dataset or a stream that is open for writing."""

import os
import threading
import warnings
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from paso._earlier import EarlierSteps
from paso._errors import Error, InvalidError, WrongTypeError
from paso._names import quoted
from paso._native.attributes import AttributeValue
from paso._native.dataset import DatasetHandle
from paso._native.header import Mode
from paso._native.patience import call_within
from paso._native.ranks import Team, open_dataset, slow_caller
from paso._write_mode import claimed, is_stream
from paso._writer_attributes import WriterAttributes
from paso._writer_step import WriterStep
from paso._written import WrittenVariable, parse_compression

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

# A rank with an exception waits so long for the others to reach the end of the step.
# They may never do so, if they are waiting for this one in a call of the program's own.
_DISCARD_SECONDS = 10.0


def _abandon_at_once(handle: DatasetHandle) -> None:
    """Gives other ranks and a stream's readers only a few seconds."""
    with suppress(Error):
        call_within(0, handle.abandon)


def _drop(handle: DatasetHandle, process: int, is_replacing: bool) -> None:
    if handle.closed or os.getpid() != process:
        return
    _abandon_at_once(handle)
    outcome = "the old dataset stays, and the new steps are lost" if is_replacing else "it is marked as unfinished"
    # Not a ResourceWarning, which Python hides.
    warnings.warn(f"{handle.path}: the writer was never closed, so {outcome}", RuntimeWarning, stacklevel=1)


class Writer:
    """What paso.open returns for writing. A `with` block closes it, or abandons it if an exception ends the block.

    One that is dropped, or still open when Python exits, is abandoned with a warning.
    """

    __module__ = "paso"

    def __init__(
        self,
        path: str,
        mode: str,
        in_place: bool,
        compression: str | None,
        engine: str | None,
        parameters: Mapping[str, object],
        comm: "Intracomm | None",
    ) -> None:
        if compression is not None:
            parse_compression(compression)
        team = Team.of(comm)
        self._call_slow = slow_caller(team)
        self._has_ranks = team is not None
        self._is_stream = is_stream(engine)
        with claimed(path, mode, in_place, engine, team) as self._mode:
            self._handle = open_dataset(path, self._mode, engine, parameters, team)
        self._process = os.getpid()
        self._finalizer = weakref.finalize(self, _drop, self._handle, self._process, self._mode == Mode.REPLACE)
        self._compression = compression
        self._variables: dict[str, WrittenVariable] = {}
        self._defining = threading.Lock()
        self._earlier = EarlierSteps(path, exist=self._mode == Mode.APPEND and self.next_step > 0)
        self._attributes = WriterAttributes(self._handle, self._earlier)
        self._step: WriterStep | None = None
        self._is_last_step_lost = False

    @property
    def path(self) -> str:
        """The absolute path."""
        return self._handle.path

    @property
    def attrs(self) -> WriterAttributes:
        """Set them before the last step ends. Only a step can carry them, so close raises for a later one."""
        return self._attributes

    @property
    def next_step(self) -> int:
        """The number of the open step, or else of the next. In mode "a" it tells where a run resumes."""
        return self._handle.describe().current_step

    @property
    def closed(self) -> bool:
        return self._handle.closed

    def step(self) -> WriterStep:
        """Returns the next step, for a `with` block. With a communicator, every rank must run that block."""
        return WriterStep(self)

    def _begin_step(self, step: WriterStep) -> int:
        if self._step is not None:
            raise InvalidError(f"{self.path}: step {self._step.number} is still open, and steps do not nest")
        number = self._handle.begin_step_when_ready() if self._is_stream else self._handle.begin_step()
        assert number is not None
        self._step = step
        self._is_last_step_lost = True
        self._attributes._is_in_step = True
        return number

    def _end_step(self, new_names: list[str]) -> None:
        self._step = None
        attributes = self._attributes._leave_step()
        try:
            if attributes:
                self._end_step_with(attributes)
            elif self._has_ranks:
                self._call_slow(self._handle.end_step)
            else:
                self._handle.end_step()
        except Error:
            self._forget(new_names)
            raise
        self._is_last_step_lost = False

    def _end_step_with(self, attributes: Mapping[str, AttributeValue]) -> None:
        if self._has_ranks:
            self._call_slow(self._handle.end_step_with, attributes)
        else:
            self._handle.end_step_with(attributes)
        self._attributes._values.update(attributes)

    def _discard_step(self, new_names: list[str]) -> None:
        """Raises nothing that would hide the exception at hand. If the writer is broken, its next call says so."""
        self._step = None
        self._attributes._leave_step()
        with suppress(Error):
            if self._has_ranks:
                call_within(_DISCARD_SECONDS, self._handle.abort_step)
            else:
                self._handle.abort_step()
        self._forget(new_names)

    def _forget(self, names: list[str]) -> None:
        """Lets the variables of a discarded step be defined anew."""
        with suppress(Error):
            for name in names:
                self._variables.pop(name).handle.undefine()

    def sync(self) -> None:
        """Makes the ended steps survive a power cut. Without it, they survive the death of the process."""
        self._call_slow(self._handle.sync)

    def close(self) -> None:
        """Finishes the dataset, and puts it in the old one's place. It releases the dataset even if it raises."""
        if self.closed:
            return
        if self._mode == Mode.REPLACE and self._is_last_step_lost:
            self.abandon()
            raise InvalidError(f"{self.path}: not replaced, because the last step was discarded")
        try:
            self._call_slow(self._handle.close)
        finally:
            self._release()

    def abandon(self) -> None:
        """Gives up. An old dataset stays as it was. One written in place keeps its ended steps, and is unfinished."""
        try:
            if os.getpid() == self._process and not self.closed:
                self._call_slow(self._handle.abandon)
        finally:
            self._release()

    def _release(self) -> None:
        self._earlier.close()
        if self.closed:
            self._finalizer.detach()

    def __enter__(self) -> "Writer":
        if self.closed:
            raise InvalidError(f"{self.path}: the dataset is closed")
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        if os.getpid() != self._process:
            return  # A forked child leaves the dataset to its parent.
        if kind is None:
            self.close()
        elif issubclass(kind, KeyboardInterrupt):
            _abandon_at_once(self._handle)
        else:
            with suppress(Error):
                self.abandon()

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError(f"{self.path}: a writer cannot be pickled; several processes write one dataset with comm")

    def __repr__(self) -> str:
        return f"<paso.Writer of {quoted(self.path)}{': closed' if self.closed else ''}>"
