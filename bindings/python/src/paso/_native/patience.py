"""Calls into libpaso that stay on the caller's thread, as MPI may demand, and can still be ended."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import byref, c_uint64
from types import FrameType
from typing import Any, TypeVar

from paso._native.library import lib

_Result = TypeVar("_Result")

# Those by which users and batch systems stop a job.
_SIGNALS = (
    signal.SIGINT,
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGALRM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGXCPU,
)


def call_within(seconds: float | None, function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Interrupts a function's calls into libpaso after some time, or when a signal handler raises.

    Handlers run whenever libpaso calls back into Python. ctypes would drop their exceptions there, so they are kept.
    """
    interrupter = c_uint64()
    raised: list[BaseException] = []

    def run_handler(number: int, frame: FrameType | None) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as error:
            raised.append(error)
            # libpaso takes no call from a thread that is inside it.
            threading.Thread(target=lib.paso_interrupt, args=(interrupter,), daemon=True).start()

    def restore_handler(number: int) -> None:
        if signal.getsignal(number) is run_handler:
            signal.signal(number, handlers[number])

    is_main = threading.current_thread() is threading.main_thread()
    handlers: dict[int, Callable[[int, FrameType | None], object]] = {
        number: handler for number in _SIGNALS if is_main and callable(handler := signal.getsignal(number))
    }
    try:
        with ExitStack() as undo:
            for number in handlers:
                undo.callback(restore_handler, number)
                signal.signal(number, run_handler)
            # This fails in a finalizer that runs within another such call, which then sets the limit.
            lib.paso_begin_interruptible(byref(interrupter))
            undo.callback(lib.paso_end_interruptible, interrupter)
            if seconds == 0 or raised:
                lib.paso_interrupt(interrupter)
            elif seconds is not None:
                timer = threading.Timer(seconds, lib.paso_interrupt, (interrupter,))
                timer.daemon = True
                timer.start()
                undo.callback(timer.cancel)
            return function(*arguments)
    finally:
        if raised:
            raise raised.pop(0) from None
