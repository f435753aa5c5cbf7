"""The engine "Null", with which a run measures itself without its output."""

from typing import Any

from paso.adios2._constants import DEFERRED, Mode, StepMode, StepStatus
from paso.adios2.engine import Engine
from paso.adios2.variable import Variable


class NullEngine(Engine):
    """As a writer it drops everything, and as a reader it has no steps."""

    def __init__(self, name: str, writes: bool) -> None:
        super().__init__(name, "NullWriter" if writes else "NullReader")
        self._writes = writes
        self._step = -1

    def begin_step(self, mode: StepMode | None = None, timeoutSeconds: float = -1.0) -> StepStatus:
        self._in_step = True
        self._step += 1
        return StepStatus.OK if self._writes else StepStatus.EndOfStream

    def end_step(self) -> None:
        self._in_step = False

    def current_step(self) -> int:
        return max(self._step, 0)

    def steps(self) -> int:
        return 0

    def put(self, variable: Variable, content: Any, mode: Mode = DEFERRED) -> None:
        self._check_open()

    def perform_puts(self) -> None:
        self._check_open()

    def perform_data_write(self) -> None:
        self._check_open()

    def perform_gets(self) -> None:
        self._check_open()
