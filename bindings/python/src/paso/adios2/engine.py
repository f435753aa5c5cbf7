"""What readers and writers have in common."""

from typing import Any, TypeVar

from paso._errors import InvalidError
from paso._native.url import redacted
from paso.adios2._constants import DEFERRED, SYNC, Mode, StepMode, StepStatus
from paso.adios2.variable import Variable

_Engine = TypeVar("_Engine", bound="Engine")


class Engine:
    """An open file or stream. IO.open returns one, which either reads or writes."""

    def __init__(self, name: str, type_name: str) -> None:
        self._path = name
        # It is for messages, and so has no credentials.
        self._name = redacted(name)
        self._type_name = type_name
        self._is_open = True
        self._in_step = False

    def __enter__(self: _Engine) -> _Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if not self._is_open:
            raise InvalidError(f"{self._name} has been closed")

    def _wrong_mode(self, call: str) -> InvalidError:
        self._check_open()
        return InvalidError(f"{self._name} is open in a {self._type_name}, which has no {call}")

    def close(self, transport_index: int = -1) -> None:
        """Ends an open step, and finishes the dataset. It does nothing the second time."""
        self._is_open = False
        self._in_step = False

    def begin_step(self, mode: StepMode | None = None, timeoutSeconds: float = -1.0) -> StepStatus:
        """Opens the next step. A reader waits for it, for ever if the timeout is negative."""
        raise self._wrong_mode("begin_step")

    def end_step(self) -> None:
        """Performs what was deferred. A writer then publishes the step."""
        raise self._wrong_mode("end_step")

    def between_step_pairs(self) -> bool:
        """Reports whether a step is open."""
        return self._in_step

    def current_step(self) -> int:
        raise self._wrong_mode("current_step")

    def steps(self) -> int:
        """Returns how many steps a reader knows of."""
        raise self._wrong_mode("steps")

    def put(self, variable: Variable, content: Any, mode: Mode = DEFERRED) -> None:
        """Writes a variable's selected block. A deferred array is in use until perform_puts or end_step."""
        raise self._wrong_mode("put")

    def perform_puts(self) -> None:
        raise self._wrong_mode("perform_puts")

    def perform_data_write(self) -> None:
        """Moves the open step's data out of memory. It is collective."""
        raise self._wrong_mode("perform_data_write")

    def flush(self, transport_index: int = -1) -> None:
        """Has nothing to do, since end_step has handed every step to the system."""
        self._check_open()

    def get(self, variable: Variable, content: Any = None, mode: Mode = SYNC) -> Any:
        """Fills an array with a variable's selected cells or, without one, returns the text of a string."""
        raise self._wrong_mode("get")

    def _read(self, variable: Variable, deferred: bool) -> Any:
        """Is get into a new array."""
        raise self._wrong_mode("read")

    def perform_gets(self) -> None:
        raise self._wrong_mode("perform_gets")

    def blocks_info(self, name: str, step: int) -> list[dict[str, str]]:
        """Describes each block of a variable. The step counts only in random-access mode."""
        raise self._wrong_mode("blocks_info")

    def all_blocks_info(self, name: str) -> list[list[dict[str, str]]]:
        """Returns blocks_info for each step."""
        return [self.blocks_info(name, step) for step in range(self.steps())]

    def get_metadata(self) -> bytes:
        """Returns what IO.open_with_metadata and FileReader take."""
        raise self._wrong_mode("get_metadata")

    def lock_reader_selections(self) -> None:
        """Promises that selections will not change, which paso has no use for."""
        self._check_open()

    def lock_writer_definitions(self) -> None:
        """Promises that definitions will not change, which paso has no use for."""
        self._check_open()
