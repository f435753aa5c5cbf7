"""paso_ranks over an mpi4py communicator. Every call to MPI goes through mpi4py, so any MPI library serves."""

import atexit
import ctypes
import itertools
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from paso._errors import Error, InvalidError, WrongTypeError
from paso._native import header
from paso._native.dataset import DatasetHandle
from paso._native.interrupt import interruptible
from paso._native.patience import call_within
from paso._native.remote import RemoteHandle, SharedRemoteHandle
from paso._native.url import is_url

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm, Request

_Result = TypeVar("_Result")

_CALLBACKS = ("send", "receive", "test", "withdraw", "split", "release", "explain")
_LARGEST_COUNT = 2**31 - 1
_PIECE_BYTES = 1 << 30


class _Messenger:
    """The functions of a paso_ranks. Groups, requests and errors are numbers to libpaso."""

    def __init__(self) -> None:
        from mpi4py import MPI  # Importing it starts MPI, and most users have none.

        self.mpi = MPI
        self.any_thread = MPI.Query_thread() == MPI.THREAD_MULTIPLE
        self._numbers = itertools.count(1)
        self._groups: dict[int, Intracomm] = {}
        self._requests: dict[int, Request] = {}
        self._problems: dict[int, str] = {}
        prototypes: dict[str, Any] = dict(header.Ranks._fields_)
        self._callbacks = {name: prototypes[name](self._reporting(getattr(self, name))) for name in _CALLBACKS}
        self.readers: weakref.WeakSet[DatasetHandle] = weakref.WeakSet()
        atexit.register(self._abandon_readers)

    def _abandon_readers(self) -> None:
        """Releases them while Python can still run the callbacks. Writers see to themselves."""
        for reader in list(self.readers):
            with suppress(Error):
                call_within(0, reader.abandon)

    def _reporting(self, function: Callable[..., None]) -> Callable[..., int]:
        def callback(*arguments: object) -> int:
            try:
                function(*arguments)
            except BaseException as error:
                code = next(self._numbers) % _LARGEST_COUNT + 1
                self._problems[code] = str(error) or type(error).__name__
                return code
            return 0

        return callback

    def check_running(self) -> None:
        # MPI would end the process.
        if self.mpi.Is_finalized():
            raise InvalidError("MPI_Finalize has been called: close datasets before it")

    def adopt(self, comm: "Intracomm") -> header.Ranks:
        """Returns the ranks of a communicator, which release frees."""
        comm.Set_errhandler(self.mpi.ERRORS_RETURN)
        group = next(self._numbers)
        self._groups[group] = comm
        return header.Ranks(comm.Get_rank(), comm.Get_size(), self.any_thread, group, **self._callbacks)

    def _start(self, begin: Callable[..., "Request"], peer: int, tag: int, address: int | None, size: int) -> int:
        self.check_running()
        memory = (ctypes.c_char * size).from_address(address) if address else bytearray()
        if size <= _LARGEST_COUNT:
            request = begin([memory, size, self.mpi.BYTE], peer, tag)
        else:
            pieces, rest = divmod(size, _PIECE_BYTES)
            piece = self.mpi.BYTE.Create_contiguous(_PIECE_BYTES)
            whole = self.mpi.Datatype.Create_struct([pieces, rest], [0, size - rest], [piece, self.mpi.BYTE]).Commit()
            try:
                request = begin([memory, 1, whole], peer, tag)
            finally:
                piece.Free()
                whole.Free()  # MPI keeps it while the message needs it.
        number = next(self._numbers)
        self._requests[number] = request
        return number

    def send(self, group: int, to: int, tag: int, address: int | None, size: int, request: Any) -> None:
        request[0] = self._start(self._groups[group].Isend, to, tag, address, size)

    def receive(self, group: int, source: int, tag: int, address: int | None, size: int, request: Any) -> None:
        request[0] = self._start(self._groups[group].Irecv, source, tag, address, size)

    def test(self, request: Any, done: Any, size: Any) -> None:
        self.check_running()
        status = self.mpi.Status()
        done[0] = self._requests[request[0]].Test(status)
        if done[0]:
            del self._requests[request[0]]
            if size:
                size[0] = status.Get_elements(self.mpi.BYTE)

    def withdraw(self, request: Any, done: Any, size: Any) -> None:
        self.check_running()
        status = self.mpi.Status()
        pending = self._requests.pop(request[0])
        pending.Cancel()
        pending.Wait(status)
        done[0] = not status.Is_cancelled()
        if done[0]:
            size[0] = status.Get_elements(self.mpi.BYTE)

    def split(self, group: int, colour: int, key: int, part: int) -> None:
        self.check_running()
        ranks = self.adopt(self.mpi.Intracomm(self._groups[group].Split(colour, key)))
        ctypes.memmove(part, ctypes.addressof(ranks), ctypes.sizeof(ranks))

    def release(self, group: int) -> None:
        comm = self._groups.pop(group)
        if not self.mpi.Is_finalized():
            comm.Free()

    def explain(self, code: int, text: int, room: int) -> None:
        words = self._problems.pop(code, "MPI failed").encode(errors="replace")[: room - 1] + b"\0"
        ctypes.memmove(text, words, len(words))


# libpaso keeps its functions for as long as the process lives.
_messenger = cache(_Messenger)


class Team:
    """The ranks that open a dataset together."""

    def __init__(self, comm: "Intracomm") -> None:
        self._comm = comm

    @staticmethod
    def of(comm: "Intracomm | None") -> "Team | None":
        """Returns None for a process that is alone."""
        if comm is None:
            return None
        if not any(base.__module__ == "mpi4py.MPI" and base.__name__ == "Comm" for base in type(comm).__mro__):
            raise WrongTypeError(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
        from mpi4py import MPI  # Importing it starts MPI, and most users have none.

        if not MPI.Is_initialized():
            raise InvalidError("MPI_Init has not been called")
        _messenger().check_running()
        if comm == MPI.COMM_NULL or comm.Is_inter():
            raise InvalidError("comm must be neither MPI.COMM_NULL nor an intercommunicator")
        return Team(comm) if comm.Get_size() > 1 else None

    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Makes a call that waits for other ranks, so that Ctrl-C ends it."""
        if _messenger().any_thread:
            return interruptible(function, *arguments)
        return call_within(None, function, *arguments)

    def decide(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls a function on rank 0, and gives all ranks its result or its exception."""
        outcome: _Result | Exception | None = None
        if self._comm.Get_rank() == 0:
            try:
                outcome = function(*arguments)
            except Exception as error:
                outcome = error
        shared: _Result | Exception = self._comm.bcast(outcome)
        if isinstance(shared, Exception):
            raise shared
        return shared

    def open(
        self, path: str, mode: int, engine: str | None, parameters: Mapping[str, object], lenient: bool = False
    ) -> DatasetHandle:
        messenger = _messenger()
        ranks = messenger.adopt(self._comm.Dup())
        handle_type = SharedRemoteHandle if is_url(path) else DatasetHandle
        handle = self.call(lambda: handle_type(path, mode, engine, parameters, ranks, lenient=lenient))
        # After a failure, the group may have stray messages, which MPI would pass on to a later one.
        messenger.release(ranks.group)
        if mode >= header.Mode.READ:
            messenger.readers.add(handle)
        return handle


def open_dataset(
    path: str, mode: int, engine: str | None, parameters: Mapping[str, object], team: Team | None, lenient: bool = False
) -> DatasetHandle:
    """Opens a dataset alone or together, so that Ctrl-C ends the wait."""
    if team:
        return team.open(path, mode, engine, parameters, lenient)
    handle_type = RemoteHandle if is_url(path) else DatasetHandle
    return interruptible(handle_type, path, mode, engine, parameters, lenient=lenient)


def slow_caller(team: Team | None) -> Callable[..., Any]:
    """Returns the function through which to make a call that waits or takes long, so that Ctrl-C ends it."""
    return team.call if team else interruptible
