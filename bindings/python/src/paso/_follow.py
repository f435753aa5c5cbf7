"""Taking the steps of a growing file or a stream as they come."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

from paso._errors import (
    DatasetNotFoundError,
    InvalidError,
    NotReadyError,
    RewoundError,
    WriterDiedError,
    WrongTypeError,
)
from paso._group import Step
from paso._names import AttributeIndex, quoted
from paso._native.dataset import DatasetHandle
from paso._native.header import Mode
from paso._native.interrupt import POLL_SECONDS
from paso._native.ranks import Team, open_dataset
from paso._native.url import is_url, redacted
from paso._reader import Reader, absolute_path
from paso._scope import StepScope

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

_CONTACT_SUFFIX = ".sst"

# How long a stream's writer has to answer, before its contact file is taken for that of a dead one.
_LEAST_ANSWER_SECONDS = 0.5
_MOST_ANSWER_SECONDS = 5.0

# Each look at a URL is a request, which a server should be spared twenty times a second.
_URL_POLL_SECONDS = 1.0


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


class _LiveReader(Reader):
    """A file or a stream that is read step by step."""

    def __init__(self, handle: DatasetHandle, fill_value: Any, team: Team | None) -> None:
        found_format = handle.describe().format
        super().__init__(handle.path, fill_value, may_wait=not found_format.startswith("BP"))
        self._handle = handle
        self.team = team
        self.is_stream = found_format == "SST"
        self.step = -1
        self.forget_attributes()

    def forget_attributes(self) -> None:
        self._attributes = AttributeIndex()
        self._attributes_known_until = 0

    def attributes(self, step: int | None) -> AttributeIndex:
        """Returns the attributes as of the open step. It asks only for those that have changed."""
        with self._lock:
            since = self._attributes_known_until
            if since <= self.step:
                handle = self.handle
                self._attributes.update(self.list_intact(lambda steps: handle.attributes(steps, since), self.step, 1))
                self._attributes_known_until = self.step + 1
            return self._attributes

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError(f"{self.path}: a step of paso.follow cannot be pickled; pass on the arrays that you read")


class Follower(Iterator[Step]):
    """The iterator of paso.follow. After NotReadyError, DamagedError or RewoundError it can go on."""

    __module__ = "paso"

    def __init__(
        self,
        path: str,
        timeout: float,
        restarts: bool,
        parameters: dict[str, object],
        fill_value: Any,
        team: Team | None,
    ) -> None:
        self._path = path
        self._name = redacted(path)
        self._poll_seconds = _URL_POLL_SECONDS if is_url(path) else POLL_SECONDS
        self._timeout = timeout
        self._restarts = restarts
        self._parameters = parameters
        self._fill_value = fill_value
        self._team = team
        self._reader: _LiveReader | None = None
        self._scope: StepScope | None = None
        self._is_closed = False

    def __next__(self) -> Step:
        self._end_step()
        # A file's step is mostly there already, and then no clock is needed.
        reader = self._reader
        if reader and not (reader.is_stream or self._is_closed):
            step = self._begin_step(reader, 0.0)
            if step is not None:
                return step
        deadline = time.monotonic() + self._timeout
        while not self._is_closed:
            self._reader = reader = self._reader or self._connect(deadline)
            patience = max(min(deadline - time.monotonic(), self._poll_seconds), 0.0)
            if reader is None:
                time.sleep(patience)
            elif (step := self._begin_step(reader, patience)) is not None:
                return step
            if not self._is_closed and self._agreed(patience == 0):
                missing = "step" if reader else "dataset or stream"
                raise NotReadyError(f"{self._name}: no {missing} came within {self._timeout:g} seconds")
        raise StopIteration

    def _agreed(self, finding: bool) -> bool:
        """Returns what rank 0 has found, since the clocks and caches of ranks differ."""
        return self._team.decide(bool, finding) if self._team else finding

    def _connect(self, deadline: float) -> _LiveReader | None:
        """Returns None if neither a stream nor a file is there yet. If both are, the newer wins."""
        name = self._path.removesuffix(_CONTACT_SUFFIX)
        contact = name + _CONTACT_SUFFIX
        if self._agreed(os.path.isfile(contact) and _changed_at(contact) >= _changed_at(self._path)):
            patience = min(max(deadline - time.monotonic(), _LEAST_ANSWER_SECONDS), _MOST_ANSWER_SECONDS)
            with suppress(DatasetNotFoundError):
                return self._open(name, "SST", {"OpenTimeoutSecs": f"{patience:.3f}", **self._parameters})
        if name == self._path or is_url(name) or self._agreed(os.path.isdir(self._path)):
            with suppress(DatasetNotFoundError):
                return self._open(self._path, None, self._parameters)
        return None

    def _open(self, path: str, engine: str | None, parameters: dict[str, object]) -> _LiveReader:
        return _LiveReader(open_dataset(path, Mode.READ, engine, parameters, self._team), self._fill_value, self._team)

    def _begin_step(self, reader: _LiveReader, patience: float) -> Step | None:
        try:
            team = self._team
            number = team.call(reader.handle.begin_step, patience) if team else reader.handle.begin_step(patience)
        except NotReadyError:
            return None
        except InvalidError:
            # Either another thread has closed it, or a signal handler raised just as the last call opened a step.
            number = None if self._is_closed else reader.handle.describe().current_step
        except RewoundError:
            reader.forget_attributes()
            if not self._restarts:
                raise
            return None
        except WriterDiedError:
            if not self._restarts:
                self.close()
                raise
            self._await_new_writer(reader, patience)
            return None
        if number is None:
            self.close()
            return None
        reader.step = number
        self._scope = StepScope(reader, number)
        return Step(self._scope)

    def _await_new_writer(self, reader: _LiveReader, patience: float) -> None:
        if reader.is_stream:
            self._reader = None
            reader.close()
        time.sleep(patience)

    def _end_step(self) -> None:
        scope = self._scope
        if scope is not None:
            self._scope = None
            scope.has_ended = True
            scope.reader.handle.end_step()

    def close(self) -> None:
        """Stops following, and lets a stream's writer go on."""
        self._is_closed = True
        self._scope = None
        if self._reader is not None:
            self._reader.close()

    def __del__(self) -> None:
        # After a break, the loop's variable keeps a file's step readable. It must not hold up a stream's writer.
        if self._reader is not None and self._reader.is_stream:
            self._reader.may_wait = False
            self.close()

    def __enter__(self) -> "Follower":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<paso.Follower of {quoted(self._name)}{': closed' if self._is_closed else ''}>"


def follow(
    path: "str | bytes | os.PathLike[str] | os.PathLike[bytes]",
    *,
    timeout: float | None = None,
    restarts: bool = False,
    fill_value: Any = None,
    parameters: Mapping[str, object] | None = None,
    comm: "Intracomm | None" = None,
) -> Follower:
    """Yields each step of a file or an SST stream, and waits for more until the writer closes it.

    It also waits for a dataset that is not there yet. A step can be read until the loop takes the next.

    timeout: the seconds to wait for each step, after which it raises NotReadyError, a TimeoutError.
    restarts: wait for a new writer when one dies, and go on with the steps that it writes again, whose
        numbers repeat. Otherwise these are WriterDiedError and RewoundError.
    fill_value: what cells that no block covers read as. Without it, they are an UnwrittenError.
    parameters: ADIOS2's, such as {"AlwaysProvideLatestTimestep": True}.
    comm: an mpi4py communicator, whose ranks all run the loop, and get the same steps.
    """
    if timeout is not None and not timeout >= 0:
        raise InvalidError(f"the timeout is {timeout}, but must be None or at least 0")
    seconds = math.inf if timeout is None else timeout
    return Follower(absolute_path(path), seconds, restarts, dict(parameters or {}), fill_value, Team.of(comm))
