"""Letting Ctrl-C end a call that waits or runs long.

Python runs signal handlers on the main thread, and only while that is not in a C function. So such
a call is made by a helper thread while the main thread waits. Handlers run meanwhile. One that
returns leaves the call undisturbed, and one that raises has libpaso interrupt it.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from ctypes import byref, c_uint64
from queue import SimpleQueue
from typing import Generic, ParamSpec, TypeVar

from paso._native.library import check, lib

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# A signal that another thread receives does not wake the main thread, which must look for itself.
POLL_SECONDS = 0.05

# A call that is stuck in the kernel, as on a dead file server, is left behind after this long.
# An interrupted stream's writer takes two seconds to give its readers their last steps.
_GRACE_SECONDS = 3.0

_MOST_SIDE_BY_SIDE = 16


class _Job(Generic[_Result]):
    """One call. It holds the call's arguments, so their memory lasts even if the caller has left."""

    result: _Result

    def __init__(self, call: Callable[[], _Result]) -> None:
        self.call = call
        self.error: BaseException | None = None
        self.interrupter = c_uint64()
        self.is_done = False
        self.running = threading.Lock()
        self.running.acquire()

    def run(self) -> None:
        try:
            check(lib.paso_begin_interruptible(byref(self.interrupter)), "")
            self.result = self.call()
        except BaseException as error:
            self.error = error
        finally:
            lib.paso_end_interruptible(self.interrupter)
            del self.call
            self.is_done = True

    def wait(self) -> None:
        while not self.running.acquire(timeout=POLL_SECONDS):
            pass

    def outcome(self) -> _Result:
        if self.error is None:
            return self.result
        try:
            raise self.error
        finally:
            self.error = None  # or the traceback, which leads to the job, would keep the dataset open

    def interrupt(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        while not self.is_done and time.monotonic() < deadline:
            lib.paso_interrupt(self.interrupter)  # which fails if the job has not begun, or has just ended
            self.running.acquire(timeout=0.002)
        self.error = None


_Helper = SimpleQueue[Callable[[], None]]
_idle_helpers: list[_Helper] = []
os.register_at_fork(after_in_child=_idle_helpers.clear)
_this_thread = threading.local()


def _serve(helper: _Helper) -> None:
    _this_thread.is_helper = True
    while True:
        helper.get()()


def _take_helper() -> _Helper | None:
    """Returns None if the interpreter can start no more threads, as when it exits."""
    with suppress(IndexError):
        return _idle_helpers.pop()
    helper = _Helper()
    try:
        threading.Thread(target=_serve, args=(helper,), name="paso", daemon=True).start()
    except RuntimeError:
        return None
    return helper


def interruptible(
    function: Callable[_Arguments, _Result], *arguments: _Arguments.args, **keywords: _Arguments.kwargs
) -> _Result:
    """Calls a function so that a signal handler which raises ends its calls into libpaso.

    It costs some tens of microseconds on the main thread, and nothing on others or when nested.
    """
    is_main = threading.get_ident() == threading.main_thread().ident
    helper = _take_helper() if is_main and not sys.is_finalizing() else None
    if helper is None:
        return function(*arguments, **keywords)
    job = _Job(lambda: function(*arguments, **keywords))
    try:
        _start(job, helper)
        job.wait()
    except BaseException:
        job.interrupt()
        raise
    return job.outcome()


def _start(job: _Job[_Result], helper: _Helper) -> None:
    def run() -> None:
        job.run()
        _idle_helpers.append(helper)
        job.running.release()

    helper.put(run)


def side_by_side(calls: Iterable[Callable[[], None]]) -> None:
    """Makes several calls at a time, each of which waits for a server. Ctrl-C ends all, as does the first failure."""
    pending = deque(calls)

    def work() -> None:
        while True:
            try:
                call = pending.popleft()
            except IndexError:
                return
            try:
                call()
            except BaseException:
                pending.clear()
                raise

    # A helper does its own work, since an interrupt of its job would not reach others.
    is_alone = len(pending) < 2 or hasattr(_this_thread, "is_helper") or sys.is_finalizing()
    jobs: list[_Job[None]] = []
    try:
        for _ in range(0 if is_alone else min(len(pending), _MOST_SIDE_BY_SIDE)):
            if helper := _take_helper():
                jobs.append(_Job(work))
                _start(jobs[-1], helper)
        for job in jobs:
            job.wait()
    except BaseException:
        pending.clear()
        for job in jobs:
            job.interrupt()
        raise
    for job in jobs:
        job.outcome()
    work()
