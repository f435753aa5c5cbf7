"""The short way to write and read steps."""

import math
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

import numpy as np

from paso._errors import InvalidError, NotFoundError
from paso._native.header import Type
from paso._native.url import redacted
from paso.adios2._constants import DEFERRED, OK, SYNC, Mode, StepStatus
from paso.adios2._content import array_of
from paso.adios2._failures import EngineError, refusal
from paso.adios2._geometry import Dims
from paso.adios2._placement import define_for, place, place_whole
from paso.adios2._reader import Reader
from paso.adios2.adios import Adios
from paso.adios2.attribute import Attribute
from paso.adios2.engine import Engine
from paso.adios2.io import IO
from paso.adios2.variable import Variable

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

Path: TypeAlias = "str | os.PathLike[str]"
_Stream = TypeVar("_Stream", bound="Stream")

_MODES = {"r": Mode.Read, "rra": Mode.ReadRandomAccess, "w": Mode.Write, "a": Mode.Append}


class Stream:
    """A file or a stream in mode "r", "rra" (random access), "w" or "a". An IO as first argument gives its settings."""

    DEFAULT_TIMEOUT_SEC = -1.0

    @overload
    def __init__(self, path: Path, /, mode: str, comm: "Intracomm | None" = None) -> None: ...

    @overload
    def __init__(self, io: IO, /, path: Path, mode: str, comm: "Intracomm | None" = None) -> None: ...

    def __init__(self, first: "Path | IO", /, *arguments: Any, **keywords: Any) -> None:
        if isinstance(first, IO):
            self._open_in(first, *arguments, **keywords)
        else:
            self._open_alone(first, *arguments, **keywords)

    def _open_alone(self, path: Path, mode: str, comm: "Intracomm | None" = None) -> None:
        self._open_in(Adios(comm=comm).declare_io(f"stream:{redacted(str(path))}:mode:{mode}"), path, mode)
        # Nothing but the stream holds its IO then, so a writer that is dropped finishes at once.
        self.adios.remove_all_ios()
        self._io._attributes.outlasts_readers = False

    def _open_in(self, io: IO, path: Path, mode: str, comm: "Intracomm | None" = None) -> None:
        if mode not in _MODES:
            raise InvalidError(f"{redacted(str(path))}: the mode must be 'r', 'rra', 'w' or 'a', not {mode!r}")
        self._io = io
        self._mode = _MODES[mode]
        self._engine = io.open(path, self._mode, comm)
        self._find = self._engine.find if isinstance(self._engine, Reader) else io.inquire_variable
        self._reads = mode in ("r", "rra")
        self._status = StepStatus.EndOfStream
        self._timeout = self.DEFAULT_TIMEOUT_SEC
        self.index = -1
        self.max_steps = sys.maxsize

    @property
    def mode(self) -> Mode:
        return self._mode

    @property
    def adios(self) -> Adios:
        return self._io.adios()

    @property
    def io(self) -> IO:
        self._io._attributes.outlasts_readers = True
        return self._io

    @property
    def engine(self) -> Engine:
        return self._engine

    def __repr__(self) -> str:
        return f"<adios.file named {self._io._name} and mode {self._mode}>"

    def __enter__(self: _Stream) -> _Stream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends an open step, and finishes the dataset."""
        self._engine.close()

    def set_parameters(self, **keywords: Any) -> None:
        """Passes its keywords to IO.set_parameters. They hold for the engines that open later."""
        self._io.set_parameters(**keywords)

    def get_metadata(self) -> bytes:
        return self._engine.get_metadata()

    # Steps

    def steps(self: _Stream, num_steps: int = 0, *, timeout: float = DEFAULT_TIMEOUT_SEC) -> _Stream:
        """Returns the stream, for a loop that begins and ends each step. A writer must say how many."""
        if self._mode is Mode.ReadRandomAccess:
            raise EngineError("steps() is not for random access: open with mode 'r', or pass a step_selection to read")
        if not self._reads and num_steps == 0:
            raise EngineError("a writer's steps() needs the number of steps")
        if self._reads and self.index >= 0:
            raise EngineError("a reader has only one loop over steps(): open the stream again for another")
        self.max_steps = num_steps if num_steps > 0 else sys.maxsize
        self.index = -1
        self._timeout = timeout
        return self

    def __iter__(self: _Stream) -> _Stream:
        return self

    def __next__(self: _Stream) -> _Stream:
        engine = self._engine
        if self.index >= 0 and engine._in_step and self._status is OK:
            engine.end_step()
        if self.index + 1 == self.max_steps:
            self._status = StepStatus.EndOfStream
            raise StopIteration
        self.index += 1
        self._status = StepStatus.OtherError if engine._in_step else engine.begin_step(None, self._timeout)
        if self._status is OK:
            return self
        if self._status is StepStatus.NotReady:
            print(f"{engine._name}: the loop ends, as no step came within {self._timeout:g} seconds", file=sys.stderr)
        elif engine._in_step and self._status is StepStatus.OtherError:
            print(f"{engine._name}: the loop ends, as a step was open before it began", file=sys.stderr)
        raise StopIteration

    def begin_step(self, *, timeout: float = DEFAULT_TIMEOUT_SEC) -> StepStatus:
        """Returns OtherError if a step is open."""
        return StepStatus.OtherError if self._engine._in_step else self._engine.begin_step(None, timeout)

    def end_step(self) -> None:
        self._engine.end_step()

    def step_status(self) -> StepStatus:
        """Tells why the loop over steps() has ended, or OK within it."""
        return self._status

    def current_step(self) -> int:
        return self._engine.current_step()

    def loop_index(self) -> int:
        """Counts the turns of the loop over steps(). It lags behind current_step if a stream dropped steps."""
        return self.index

    def num_steps(self) -> int:
        self._check_reads("num_steps")
        return self._engine.steps()

    def _check_reads(self, call: str) -> None:
        if not self._reads:
            raise EngineError(f"{call} is for a stream in mode 'r' or 'rra'")

    # Variables

    def available_variables(self) -> dict[str, dict[str, str]]:
        return self._io.available_variables()

    def define_variable(self, name: str) -> Variable:
        """Defines a string."""
        return self._io.define_variable(name)

    def inquire_variable(self, name: str) -> Variable | None:
        return self._find(name) or self._io.inquire_variable(name)

    def write(
        self,
        name: str | Variable,
        content: Any,
        shape: Dims = (),
        start: Dims = (),
        count: Dims = (),
        operations: Sequence[tuple[str, Mapping[str, str]]] | None = None,
    ) -> None:
        """Writes a value, a whole array, or the block of an array that shape, start and count describe.

        The content is free again on return. operations is a list such as [("zfp", {"accuracy": "0.01"})].
        """
        if isinstance(name, Variable):
            variable = name
        else:
            variable = self._io._variables.get(name) or define_for(self._io, name, content, shape, start, count)
        if len(count) or len(shape) or len(start):
            if [*start] != variable._start or [*count] != variable._count or [*shape] != variable._shape:
                place(variable, shape, start, count)
            variable._content_shape = None
        elif variable._content_shape is not None and getattr(content, "shape", None) != variable._content_shape:
            place_whole(variable, content)
        if operations:
            variable.remove_operations()
            for kind, parameters in operations:
                variable.add_operation_string(kind, parameters)
        self._engine.put(variable, content, SYNC)

    def _select(
        self, name: str | Variable, start: Dims, count: Dims, block_id: int | None, step_selection: Dims | None
    ) -> Variable:
        variable = name if isinstance(name, Variable) else self._find(name)
        if variable is None:
            self._engine._check_open()
            has_step = self._engine._in_step or self._mode is not Mode.Read
            raise refusal(
                str(name), f"it is not in {self._engine._name}" + ("" if has_step else ": begin a step first")
            )
        if step_selection is not None:
            if self._mode is not Mode.ReadRandomAccess:
                raise EngineError("step_selection is for a stream in mode 'rra', or a FileReader")
            variable.set_step_selection(step_selection)
        if block_id is not None:
            variable.set_block_selection(block_id)
        if len(count) and len(start) and not (variable._is_value and variable._type == Type.STRING):
            variable._select_box(start, count)
        return variable

    def read(
        self,
        name: str | Variable,
        start: Dims = (),
        count: Dims = (),
        block_id: int | None = None,
        step_selection: Dims | None = None,
        defer_read: bool = False,
    ) -> Any:
        """Returns a str, or an array in which the selected steps lie end to end along the first axis.

        What is selected stays so for later reads, in BP5 until the next step. Cells that nobody wrote are 0.
        With defer_read, the array is filled by read_complete or at the end of the step.
        """
        return self._engine._read(self._select(name, start, count, block_id, step_selection), defer_read)

    def read_in_buffer(
        self,
        name: str | Variable,
        buffer: Any,
        start: Dims = (),
        count: Dims = (),
        block_id: int | None = None,
        step_selection: Dims | None = None,
        defer_read: bool = False,
    ) -> None:
        """Is read into an array of the selection's size and the variable's type, which may be on a GPU."""
        variable = self._select(name, start, count, block_id, step_selection)
        if isinstance(buffer, (str, int, float, complex, list, np.generic)):
            raise EngineError(f"variable {variable._name!r}: a {type(buffer).__name__} cannot be filled; call read")
        cells = array_of(buffer)
        if cells.dtype != variable._dtype or math.prod(cells.shape) != variable.selection_size():
            raise EngineError(
                f"variable {variable._name!r}: the buffer must have {variable.selection_size()} cells of dtype "
                f"{variable._dtype}, but has shape {cells.shape} and dtype {cells.dtype}"
            )
        self._engine.get(variable, buffer, DEFERRED if defer_read else SYNC)

    def read_complete(self) -> None:
        """Performs the deferred reads."""
        self._engine.perform_gets()

    def all_blocks_info(self, name: str) -> list[list[dict[str, str]]]:
        """Describes the blocks of each step. In mode "r" it begins a step if none is open, and repeats that one's."""
        self._check_reads("all_blocks_info")
        if self._mode is Mode.Read:
            self.begin_step()
        return self._engine.all_blocks_info(name)

    def minmax(
        self, name: str, step: int | None = None, block_info_list: Sequence[Sequence[Mapping[str, str]]] = ()
    ) -> tuple[Any, Any]:
        """Returns the least and the greatest cell, to the six digits of blocks_info. It reads only metadata."""
        if self._mode is Mode.Read and step is not None:
            raise InvalidError("minmax takes a step only in mode 'rra'")
        variable = self.inquire_variable(name)
        if variable is None:
            return None, None
        if variable._type == Type.STRING:
            return "", ""
        if block_info_list:
            steps = block_info_list if step is None else block_info_list[:1]
        elif step is None and self._mode is not Mode.Read:
            steps = self._engine.all_blocks_info(name)
        else:
            steps = [self._engine.blocks_info(name, step or 0)]
        blocks = [block for of_step in steps for block in of_step if block["Min"]]
        if not blocks:
            raise refusal(name, "it has no least and greatest cell there")
        number = variable._dtype.type
        return min(number(block["Min"]) for block in blocks), max(number(block["Max"]) for block in blocks)

    # Attributes

    def available_attributes(self, varname: str = "", separator: str = "/") -> dict[str, dict[str, str]]:
        return self._io.available_attributes(varname, separator)

    def inquire_attribute(self, name: str, variable_name: str = "", separator: str = "/") -> Attribute | None:
        return self._io.inquire_attribute(name, variable_name, separator)

    def write_attribute(self, name: str, content: Any, variable_name: str = "", separator: str = "/") -> None:
        """As in ADIOS2, an attribute keeps its first value."""
        if self._io.inquire_attribute(name, variable_name, separator) is None:
            self._io.define_attribute(name, content, variable_name, separator)

    def _attribute(self, name: str, variable_name: str, separator: str) -> Attribute:
        attribute = self._io.inquire_attribute(name, variable_name, separator)
        if attribute is None:
            owner = f" of variable {variable_name!r}" if variable_name else ""
            raise NotFoundError(f"{self._engine._name} has no attribute {name!r}{owner}")
        return attribute

    def read_attribute(self, name: str, variable_name: str = "", separator: str = "/") -> Any:
        attribute = self._attribute(name, variable_name, separator)
        return attribute.data_string() if attribute._type == Type.STRING else attribute.data()

    def read_attribute_string(self, name: str, variable_name: str = "", separator: str = "/") -> Any:
        return self._attribute(name, variable_name, separator).data_string()
