"""An engine that reads, step by step or at random."""

import time
from functools import cached_property
from typing import Any

from paso._errors import Error, InvalidError, NotReadyError, WriterDiedError
from paso._native import header
from paso._native.header import Kind, Numbering, Type
from paso._native.ranks import Team, slow_caller
from paso._native.selection import EVERYTHING, Selection, select
from paso._native.variable import Description, VariableHandle
from paso.adios2._attribute_store import AttributeStore
from paso.adios2._constants import DEFERRED, OK, SYNC, Mode, StepMode, StepStatus
from paso.adios2._failures import EngineError, refusal, translated, translating, warn
from paso.adios2._getter import Getter
from paso.adios2._settings import Settings
from paso.adios2._stored_variable import StoredVariable
from paso.adios2._text import list_text, variable_entry
from paso.adios2.attribute import Attribute
from paso.adios2.engine import Engine
from paso.adios2.variable import Variable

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
        self.is_old_format = found in ("BP3", "BP4")
        # The kinds of variable that ADIOS2 calls a single value.
        self.single_kinds = (Kind.GLOBAL_VALUE, Kind.LOCAL_VALUE) if self.is_old_format else (Kind.GLOBAL_VALUE,)
        # Until its first step, a reader of the older formats shows all steps, and any other shows nothing.
        is_old = self.is_old_format or settings.is_engine("bp3", "bp4")
        self.shows_all_steps = self.is_random_access or (is_old and not settings.is_on("streamreader"))
        # It counts the steps that were begun, and so tells a variable that it is out of date.
        self.epoch = 0
        self._step = 0
        self._has_ranks = team is not None
        self._call_slow = slow_caller(team)
        self._variables: dict[str, StoredVariable] = {}
        self._removed: set[str] = set()
        self._getter = Getter(self._dataset, self._call_slow)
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
        if self._getter.lent:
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
            self._getter.lent.clear()

    def current_step(self) -> int:
        return self._step

    @translating
    def steps(self) -> int:
        return self._dataset.describe().steps

    @cached_property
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
            if self._store.outlasts_readers:
                self._fetch_attributes()
        except Error as error:
            warn(str(error))
        super().close()
        self._store.fetchers.remove(self._fetch_attributes)
        self._variables.clear()
        self._getter.recycler.close()
        self._call_slow(self._dataset.close)
        self._getter.lent.clear()

    # What the reader shows

    def _shows_nothing(self) -> bool:
        if self.epoch > 0:
            return self._is_stream and not self._in_step
        return not self.is_random_access and (not self.shows_all_steps or self.steps() == 0)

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
        if self.is_random_access:
            return EVERYTHING
        return select(step_count=self.steps()) if self.shows_all_steps else self.select_steps(0)

    def describe(self, handle: VariableHandle) -> Description | None:
        try:
            return handle.find(EVERYTHING if self._in_step or self.is_random_access else self.select_steps(0))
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

    def available_variables(self) -> dict[str, dict[str, str]]:
        """Returns them in the order of their names. Of a name whose type or kind changes, the first counts."""
        if self._shows_nothing():
            return {}
        entries: dict[str, dict[str, str]] = {}
        for name, code, kind, shape, step_count, bounds in self._dataset.summaries(self._select_shown()):
            if code != Type.STRUCT and name not in self._removed and name not in entries:
                entries[name] = variable_entry(code, step_count, bounds, shape, kind in self.single_kinds)
        if self.shows_all_steps:
            # The shape is that of the step which a script has selected.
            for name, variable in self._variables.items():
                if variable._first_step:
                    entries[name]["Shape"] = list_text(variable.shape())
        elif self.is_old_format:
            # The steps are counted in the whole dataset.
            for variable in filter(None, map(self.find, entries)):
                entries[variable._name]["AvailableStepsCount"] = str(variable.steps())
        return entries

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

    @translating
    def all_blocks_info(self, name: str) -> list[list[dict[str, str]]]:
        if self.shows_all_steps:
            variable = self.find(name)
            return super().all_blocks_info(name) if variable is None else variable._all_blocks_info(self.steps())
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
        return self._getter.read(self._own(variable), deferred)

    @translating
    def get(self, variable: Variable, content: Any = None, mode: Mode = SYNC) -> Any:
        return self._getter.get(self._own(variable), content, mode is DEFERRED)

    def perform_gets(self) -> None:
        self._getter.perform()
