"""An engine that reads, step by step or at random."""

import math
import time
from contextlib import suppress
from typing import Any

import numpy as np

from paso._device import DeviceArray, borrow
from paso._errors import Error, InvalidError, NotReadyError, OutOfRangeError, UnwrittenError, WriterDiedError
from paso._native import header
from paso._native.header import Memory, Numbering, Type
from paso._native.ranks import Team
from paso._native.selection import EVERYTHING, Selection, select
from paso._native.types import Array
from paso._native.variable import Description, VariableHandle
from paso._recycle import LEAST_RECYCLED_BYTES, Recycler
from paso.adios2._attribute_store import AttributeStore
from paso.adios2._constants import DEFERRED, OK, SYNC, Mode, StepMode, StepStatus
from paso.adios2._content import PLAIN
from paso.adios2._failures import EngineError, refusal, translated, translating, warn
from paso.adios2._settings import Settings, slow_caller
from paso.adios2._stored_variable import StoredVariable
from paso.adios2.attribute import Attribute
from paso.adios2.engine import Engine
from paso.adios2.variable import Variable

# A larger read may take long enough for a user to press Ctrl-C.
_QUICK_BYTES = 64 << 20

# paso opens a file without decoding its steps, so a rank that is handed this reads the file's own metadata.
_METADATA = b"paso.adios2: the metadata is in the file"

_OPEN_STEP = (0, 0, Numbering.DATASET_STEPS)


class Reader(Engine):
    def __init__(self, name: str, mode: Mode, settings: Settings, team: Team | None, store: AttributeStore) -> None:
        self._is_stream = settings.is_engine("sst")
        self.is_random_access = mode is Mode.ReadRandomAccess and not self._is_stream
        self._dataset = settings.open(
            name, header.Mode.READ_RANDOM_ACCESS if self.is_random_access else header.Mode.READ, team
        )
        found = self._dataset.describe().format
        super().__init__(name, "SstReader" if self._is_stream else f"{found}Reader")
        # Until its first step, a reader of the older formats shows all steps, and any other shows nothing.
        is_old = found in ("BP3", "BP4") or settings.is_engine("bp3", "bp4")
        self.shows_all_steps = self.is_random_access or (is_old and not settings.is_on("streamreader"))
        # It counts the steps that were begun, and so tells a variable that it is out of date.
        self.epoch = 0
        self._step = 0
        self._has_ranks = team is not None
        self._call_slow = slow_caller(team)
        self._variables: dict[str, StoredVariable] = {}
        self._removed: set[str] = set()
        self._lent: list[Array] = []
        self._recycler = Recycler()
        self._has_reported_death = False
        self._store = store
        self._attributes_epoch = -1
        self._first_unfetched_step = 0
        store.fetchers.append(self._fetch_attributes)

    def begin_step(self, mode: StepMode | None = None, timeoutSeconds: float = -1.0) -> StepStatus:
        if self.is_random_access:
            raise EngineError(f"{self._name} is open for random access, which has no begin_step")
        if self._in_step:
            raise EngineError(f"{self._name}: begin_step was called in a step; call end_step first")
        if self._lent:
            self.perform_gets()
        try:
            step = self._await_step(timeoutSeconds)
        except NotReadyError:
            return StepStatus.NotReady
        except WriterDiedError as error:
            # Most scripts leave their loop without a word. One that asks again would never leave.
            if self._has_reported_death:
                raise translated(error) from error
            self._has_reported_death = True
            warn(str(error))
            return StepStatus.OtherError
        except Error as error:
            raise translated(error) from error
        if step is None:
            return StepStatus.EndOfStream
        if self.shows_all_steps:
            self.shows_all_steps = False
            self._first_unfetched_step = 0
        self._step = step
        self._in_step = True
        self.epoch += 1
        if self._removed:
            self._removed.clear()
        if self._is_stream:
            self._fetch_attributes()  # A stream's step cannot be asked once it has ended.
        return OK

    def _await_step(self, timeout: float) -> int | None:
        """A step that is there already costs no more than its call into libpaso."""
        began = time.monotonic() if timeout > 0 else 0.0
        try:
            if not self._has_ranks:
                return self._dataset.begin_step(0.0)
        except NotReadyError:
            if timeout == 0:
                raise
        patience = header.NO_TIMEOUT if timeout < 0 else max(began + timeout - time.monotonic(), 0.0)
        step: int | None = self._call_slow(self._dataset.begin_step, patience)
        return step

    def end_step(self) -> None:
        if not self._in_step:
            self._check_open()
            raise EngineError(f"{self._name}: end_step was called with no step; a begin_step must return OK first")
        self._in_step = False
        try:
            self._dataset.end_step()
        except Error as error:
            raise translated(error) from error
        finally:
            self._lent.clear()

    def current_step(self) -> int:
        return self._step

    @translating
    def steps(self) -> int:
        return self._dataset.describe().steps

    def has_reversed_axes(self) -> bool:
        return self._dataset.describe().column_major

    def get_metadata(self) -> bytes:
        self._check_open()
        return _METADATA

    @translating
    def close(self, transport_index: int = -1) -> None:
        if not self._is_open:
            return
        try:
            self._fetch_attributes()  # They stay in the IO.
        except Error as error:
            warn(str(error))
        super().close()
        self._store.fetchers.remove(self._fetch_attributes)
        self._variables.clear()
        self._recycler.close()
        self._call_slow(self._dataset.close)
        self._lent.clear()

    # What the reader shows

    def _shows_nothing(self) -> bool:
        is_between_steps_of_stream = self._is_stream and not self._in_step
        return is_between_steps_of_stream or (self.epoch == 0 and not self.shows_all_steps)

    def steps_of(self, first: int, count: int) -> tuple[int, int, int]:
        """Returns a selection's first step, step count and numbering, for some of a variable's steps."""
        if self.shows_all_steps:
            return first, count, Numbering.VARIABLE_STEPS
        if first or count > 1:
            raise InvalidError(f"{self._name}: steps can be selected only in random-access mode")
        return _OPEN_STEP if self._in_step else (self._step, 1, Numbering.DATASET_STEPS)

    def select_steps(self, step: int, block: int | None = None) -> Selection:
        """Selects one of a variable's steps or, in a reader that shows only one, that."""
        if self._in_step and block is None:
            return EVERYTHING
        first, count, numbering = self.steps_of(step if self.shows_all_steps else 0, 1)
        return select(first_step=first, step_count=count, numbering=numbering, block=block)

    def _select_shown(self) -> Selection:
        return EVERYTHING if self.shows_all_steps else self.select_steps(0)

    def describe(self, handle: VariableHandle) -> Description | None:
        try:
            return handle.find(EVERYTHING if self._in_step else self.select_steps(0))
        except Error as error:
            raise translated(error) from error

    @translating
    def _inquire(self, name: str) -> VariableHandle | None:
        return self._dataset.inquire(name)

    def find(self, name: str) -> StoredVariable | None:
        variable = self._variables.get(name)
        if variable is not None and variable._epoch == self.epoch:
            return variable
        if (not self._in_step and self._shows_nothing()) or name in self._removed:
            return None
        handle = self._inquire(name) if variable is None else variable._handle
        description = None if handle is None else self.describe(handle)
        # ADIOS2's Python package does not see structs.
        if handle is None or description is None or description.type == Type.STRUCT:
            return None
        if variable is None or (description is not variable._description and not variable._can_show(description)):
            variable = self._variables[name] = StoredVariable(self, handle, description)
        variable._start_step(description)
        return variable

    def names(self) -> list[str]:
        return [] if self._shows_nothing() else self._dataset.variable_names(self._select_shown())

    def remove(self, name: str) -> None:
        """Hides a variable until the next step."""
        self._variables.pop(name, None)
        self._removed.add(name)

    @translating
    def _fetch_attributes(self) -> None:
        if self._attributes_epoch == self.epoch or self._shows_nothing():
            return
        for name, (code, value) in self._dataset.typed_attributes(
            self._select_shown(), self._first_unfetched_step
        ).items():
            self._store.overwrite(Attribute(name, code, value))
        self._attributes_epoch = self.epoch
        self._first_unfetched_step = self._step + 1

    @translating
    def blocks_info(self, name: str, step: int) -> list[dict[str, str]]:
        self._check_open()
        variable = self.find(name)
        return [] if variable is None else variable._blocks_info(step)

    def all_blocks_info(self, name: str) -> list[list[dict[str, str]]]:
        if self.shows_all_steps:
            return super().all_blocks_info(name)
        # ADIOS2 gives the open step's blocks for every step.
        return [self.blocks_info(name, 0)] * self.steps()

    # Cells

    def _own(self, variable: Variable) -> StoredVariable:
        """Returns this reader's variable of that name, up to date and with the same selection."""
        if type(variable) is StoredVariable and variable._reader is self:
            if variable._epoch != self.epoch:
                variable._refresh()
            return variable
        self._check_open()
        own = self.find(variable._name)
        if own is None or own._type != variable._type:
            raise refusal(variable._name, f"{self._name} has none of that name and type")
        own.set_step_selection([variable._first_step, variable._step_count])
        if variable._is_by_block:
            own.set_block_selection(variable._block_id)
        elif variable._count and not own._is_value:
            own.set_selection([variable._start, variable._count])
        return own

    def _read(self, variable: Variable, deferred: bool) -> Any:
        own = self._own(variable)
        if own._type == Type.STRING:
            return self._get_text(own)
        shape = own._result_shape()
        if math.prod(shape) * own._dtype.itemsize >= LEAST_RECYCLED_BYTES and not deferred and not self._lent:
            return self._read_large(own, shape)
        out = np.zeros(shape, own._dtype)
        self._fill(own, out, deferred)
        return out

    @translating
    def _read_large(self, variable: StoredVariable, shape: list[int]) -> Array:
        out = self._recycler.empty(shape, variable._dtype)
        try:
            self._call_slow(variable._handle.get, variable._selection(skip_unwritten=False), out)
        except (UnwrittenError, OutOfRangeError):
            out.fill(0)
            self._fill(variable, out, False)
        return out

    @translating
    def _get_text(self, variable: StoredVariable) -> Any:
        """Returns a list if several strings are selected."""
        texts = variable._handle.get_strings(variable._selection())
        return texts[0] if len(texts) == 1 else texts

    def _fill(self, variable: StoredVariable, out: Array, deferred: bool) -> None:
        """Takes a plain array. As in ADIOS2, values are read at once, and so is all that waits for an array that is."""
        if not out.size:
            return
        if deferred and variable._holds_values():
            deferred = False
        elif self._lent and not deferred:
            self.perform_gets()
        try:
            try:
                if deferred:
                    self._lent.append(out)
                    variable._handle.get(variable._selection(deferred=True), out)
                elif out.nbytes > _QUICK_BYTES:
                    self._call_slow(variable._handle.get, variable._selection(), out)
                else:
                    variable._handle.get(variable._selection(), out)
            except OutOfRangeError as why:
                variable._get_within_shape(out, why)
        except Error as error:
            raise translated(error) from error

    @translating
    def get(self, variable: Variable, content: Any = None, mode: Mode = SYNC) -> Any:
        own = self._own(variable)
        if own._type == Type.STRING:
            return self._get_text(own)
        out = content if isinstance(content, np.ndarray) else borrow(content, to_fill=True)
        if out is None or out.dtype != own._dtype:
            raise refusal(own._name, f"get needs an array of dtype {own._dtype} to fill")
        if math.prod(out.shape) < own.selection_size():
            raise refusal(own._name, f"an array of shape {out.shape} cannot hold {own.selection_size()} cells")
        if isinstance(out, DeviceArray):
            self._fill_device(own, out)
        elif not out.flags.writeable:
            raise refusal(own._name, "the array to fill is read-only")
        elif out.flags.num & PLAIN == PLAIN:
            self._fill(own, out, mode is DEFERRED)
        else:
            # A script passes an array in Fortran's order with the axes reversed.
            if out.flags.f_contiguous and list(out.shape) != own.count() == list(reversed(out.shape)):
                out = out.T
            cells = np.array(out, order="C")
            self._fill(own, cells, False)
            out[...] = cells
        return None

    def _fill_device(self, variable: StoredVariable, out: DeviceArray) -> None:
        if out.is_plain(variable._dtype) and not variable._holds_values():
            out.synchronize()
            with suppress(OutOfRangeError):  # The way through the host deals with that.
                variable._handle.get_address(variable._selection(memory=Memory.DEVICE), out.address, out.nbytes)
                return
        cells = np.array(out.to_host(), order="C")
        self._fill(variable, cells, False)
        out.fill_from(cells)

    @translating
    def perform_gets(self) -> None:
        if sum(out.nbytes for out in self._lent) > _QUICK_BYTES:
            self._call_slow(self._dataset.perform)
        else:
            self._dataset.perform()
        self._lent.clear()
