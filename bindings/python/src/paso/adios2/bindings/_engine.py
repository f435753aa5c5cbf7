"""The lower layer's engines."""

from typing import Any

from paso.adios2 import engine
from paso.adios2._constants import Mode, StepMode, StepStatus
from paso.adios2._failures import lacking
from paso.adios2.bindings._cover import Cover
from paso.adios2.bindings._data import Variable


def _refuse_address(variable: Variable, array: object) -> None:
    """An address has no size to check and no stream to wait for."""
    if isinstance(array, int):
        raise lacking(f"a bare address for variable {variable.Name()!r}: pass the array itself")


class Engine(Cover[engine.Engine]):
    def Name(self) -> str:
        return self._inner._path

    def Type(self) -> str:
        return self._inner._type_name

    def BeginStep(self, mode: StepMode | None = None, timeoutSeconds: float = -1.0) -> StepStatus:
        return self._inner.begin_step(mode, timeoutSeconds)

    def EndStep(self) -> None:
        self._inner.end_step()

    def BetweenStepPairs(self) -> bool:
        return self._inner.between_step_pairs()

    def CurrentStep(self) -> int:
        return self._inner.current_step()

    def Steps(self) -> int:
        return self._inner.steps()

    def Put(self, variable: Variable, array: Any, launch: Mode = Mode.Deferred) -> None:
        _refuse_address(variable, array)
        self._inner.put(variable._inner, array, launch)

    def PerformPuts(self) -> None:
        self._inner.perform_puts()

    def PerformDataWrite(self) -> None:
        self._inner.perform_data_write()

    def Get(self, variable: Variable, array: Any = None, launch: Mode = Mode.Deferred) -> Any:
        """Fills an array, or returns the text of a string."""
        _refuse_address(variable, array)
        return self._inner.get(variable._inner, array, launch)

    def PerformGets(self) -> None:
        self._inner.perform_gets()

    def BlocksInfo(self, name: str, step: int) -> list[dict[str, str]]:
        return self._inner.blocks_info(name, step)

    def GetMetadata(self) -> bytes:
        return self._inner.get_metadata()

    def LockWriterDefinitions(self) -> None:
        self._inner.lock_writer_definitions()

    def LockReaderSelections(self) -> None:
        self._inner.lock_reader_selections()

    def Flush(self, transportIndex: int = -1) -> None:
        self._inner.flush()

    def Close(self, transportIndex: int = -1) -> None:
        self._inner.close()
        self._covered = None
