"""An engine that writes, by ADIOS2's rules: a put begins a step if need be, and close ends one.

Scripts depend on when ADIOS2 reads the array of a deferred put: some reuse it at once, and some fill it afterwards.
So this writer reads it at the same time:

    SST        at once
    BP5        at perform_puts or end_step if it has MinDeferredSize bytes or more and no operator, and else at once
    BP4, BP3   at perform_puts or end_step. FileStream is BP4 in ADIOS2

A value, and an array on a GPU, is always read at once.
"""

import atexit
import math
import os
import sys
import weakref
from contextlib import suppress
from typing import Any

import numpy as np

from paso._device import DeviceArray
from paso._errors import Error
from paso._native import header
from paso._native.header import Type
from paso._native.library import encode
from paso._native.patience import call_within
from paso._native.ranks import Team, slow_caller
from paso._native.types import PLAIN_FLAGS, Array
from paso.adios2._attribute_store import AttributeStore
from paso.adios2._constants import DEFERRED, OK, Mode, StepMode, StepStatus
from paso.adios2._content import block_cells
from paso.adios2._failures import EngineError, refusal, translated, translating, warn
from paso.adios2._output import Block, Output
from paso.adios2._settings import Settings
from paso.adios2.engine import Engine
from paso.adios2.variable import Variable

_INT64_LIMIT = 2**63

_open_writers: "weakref.WeakSet[Writer]" = weakref.WeakSet()


class Writer(Engine):
    def __init__(self, name: str, mode: Mode, settings: Settings, team: Team | None, store: AttributeStore) -> None:
        self._is_open = False  # for __del__, if the dataset does not open
        self._is_stream = settings.is_engine("sst")
        appends = mode is Mode.Append and not self._is_stream
        self._dataset = settings.open(name, header.Mode.APPEND if appends else header.Mode.WRITE, team)
        super().__init__(name, "SstWriter" if self._is_stream else "BP5Writer")
        # Scripts for these engines may begin a step that a put has begun, and end one that nothing has.
        self._has_old_rules = settings.is_engine("bp3", "bp4", "filestream")
        self._least_deferred_bytes: float = 0 if self._has_old_rules else settings.min_deferred_size()
        if self._is_stream:
            self._least_deferred_bytes = math.inf
        self._has_ranks = team is not None
        self._call_slow = slow_caller(team)
        self._process = os.getpid()
        self._store = store
        self._unsent = store.unsent[self._path] = dict(store.current())
        self._outputs: dict[str, Output] = {}
        self._final_shapes: dict[Output, list[int]] = {}
        self._waiting: list[tuple[Block, Array]] = []
        self._step_number = 0
        self._steps_ended = 0
        _open_writers.add(self)

    def __del__(self) -> None:
        """A script that only forgets close has a whole dataset. Ranks cannot close together: they may not all come."""
        if not self._is_open or os.getpid() != self._process:
            return
        self._is_open = False
        has_crashed = hasattr(sys, "last_value") and not hasattr(sys, "ps1")
        if self._in_step or has_crashed:
            with suppress(Error):
                call_within(0, self._dataset.abandon)
            warn(f"{self._name} was never closed" + (", and its unfinished step is lost" if self._in_step else ""))
        elif self._has_ranks:
            self._dataset.close_alone()
        else:
            self._dataset.close()

    def begin_step(self, mode: StepMode | None = None, timeoutSeconds: float = -1.0) -> StepStatus:
        if self._in_step:
            if self._has_old_rules:
                return OK
            raise EngineError(f"{self._name}: begin_step was called in a step; call end_step first")
        try:
            number = self._dataset.begin_step_when_ready() if self._is_stream else self._dataset.begin_step()
        except Error as error:
            raise translated(error) from error
        self._step_number = number or 0
        self._in_step = True
        return OK

    def current_step(self) -> int:
        if self._in_step:
            return self._step_number
        # Between steps, ADIOS2's stream gives the last one, and its file the next.
        return max(self._dataset.describe().current_step - self._is_stream, 0)

    def end_step(self) -> None:
        if not self._in_step:
            self._check_open()
            if not self._has_old_rules:
                raise EngineError(f"{self._name}: end_step was called with no step; call begin_step first")
            self.begin_step()
        problem = self._send_attributes() if self._unsent or self._store.fetchers else None
        lent = self._waiting
        # A put that fails here spoils the step, so its end reports that, and on all ranks.
        if lent or self._final_shapes:
            with suppress(Error):
                self._put_waiting(borrow=True)
                while self._final_shapes:
                    output, shape = self._final_shapes.popitem()
                    output.store_final_shape(shape, self._steps_ended)
        self._in_step = False
        self._steps_ended += 1
        try:
            if self._has_ranks:
                self._call_slow(self._dataset.end_step)
            else:
                self._dataset.end_step()
        except Error as error:
            raise translated(error) from error
        if problem is not None:
            raise translated(problem) from problem

    def _send_attributes(self) -> Error | None:
        """Returns the first refusal, which is not to cost the step."""
        self._store.current()
        problem = None
        for name, attribute in self._unsent.items():
            try:
                self._dataset.set_attribute(name, attribute._value, attribute._type)
            except Error as error:
                problem = problem or error
        self._unsent.clear()
        return problem

    def put(self, variable: Variable, content: Any, mode: Mode = DEFERRED) -> None:
        try:
            block = variable._prepared
            if block is None or block.output.dataset is not self._dataset or block.shape is not block.output.shape:
                block = self._prepare(variable)
            output = block.output
            is_plain = type(content) is np.ndarray and content.dtype is output.dtype and content.size == block.size
            if is_plain and content.flags.num & PLAIN_FLAGS == PLAIN_FLAGS:
                cells = content
            elif type(content) is block.number_type and -_INT64_LIMIT <= content < _INT64_LIMIT:
                cells = block.pack(content)
            elif output.type == Type.STRING:
                cells = _text_of(variable, content)
            else:
                cells = block_cells(output.name, content, output.dtype, block.count)

            if not self._in_step:
                self._begin_for_put()
            output.step = self._steps_ended
            if type(cells) is bytes:
                output.handle.put_bytes(block.selection, cells)
            elif type(cells) is np.ndarray and cells.nbytes < self._least_deferred_bytes and not self._waiting:
                output.handle.put(block.selection, cells)
            elif mode is DEFERRED and type(cells) is np.ndarray and self._is_read_later(variable, cells):
                self._hold_back(block, cells)
            elif output.has_waiting_puts and not self._has_old_rules:
                # BP5 numbers blocks in the order of their puts, so a copy waits behind the earlier ones.
                on_host = cells.to_host() if isinstance(cells, DeviceArray) else cells
                self._hold_back(block, on_host.flatten()[: block.size])
            else:
                block.put(cells)
        except Error as error:
            raise translated(error) from error

    def _is_read_later(self, variable: Variable, cells: Array) -> bool:
        """Takes a deferred put."""
        if variable._is_value or cells.nbytes < self._least_deferred_bytes:
            return False
        return self._has_old_rules or not variable._operations

    def _hold_back(self, block: Block, cells: Array) -> None:
        block.output.has_waiting_puts = True
        self._waiting.append((block, cells))

    def _prepare(self, variable: Variable) -> Block:
        self._check_open()
        output = self._outputs.get(variable._name)
        if output is None:
            output = self._outputs[variable._name] = Output(self._dataset, variable, self._final_shapes)
            block = output.first_block(variable, self._steps_ended)
        else:
            if output.has_waiting_puts and output.changes_operator(variable):
                self._put_waiting(borrow=False)  # or they would get the new one
            block = output.prepare(variable, self._steps_ended)
        # A reader's variable changes by itself from step to step.
        if type(variable) is Variable:
            variable._prepared = block
            variable._output = output
        return block

    def _begin_for_put(self) -> None:
        self._check_open()
        if self._is_stream:
            raise EngineError(f"{self._name}: a stream takes a put only between begin_step and end_step")
        self.begin_step()

    def _put_waiting(self, borrow: bool) -> None:
        """With borrow, the caller keeps the old list of waiting puts until libpaso is done with their arrays."""
        waiting = self._waiting
        self._waiting = []
        for block, _ in waiting:
            block.output.has_waiting_puts = False
        for block, cells in waiting:
            block.put_held_back(cells, borrow)

    @translating
    def perform_puts(self) -> None:
        self._check_open()
        self._put_waiting(borrow=False)

    @translating
    def perform_data_write(self) -> None:
        self.perform_puts()
        if self._is_stream:
            return
        # It is collective, and so it begins the step on the ranks that have put nothing.
        if not self._in_step:
            self.begin_step()
        self._call_slow(self._dataset.flush)

    @translating
    def close(self, transport_index: int = -1) -> None:
        if not self._is_open:
            return
        try:
            # ADIOS2 gives a file that has no step an empty one, which carries its attributes.
            if not self._is_stream and not self._in_step and self.current_step() == 0:
                self.begin_step()
            if self._in_step:
                self.end_step()
        finally:
            super().close()
            del self._store.unsent[self._path]
            self._call_slow(self._dataset.close)
        if self._unsent:
            warn(f"{self._name}: the attributes that were defined after its last step are not stored")


def _text_of(variable: Variable, content: object) -> bytes:
    if not isinstance(content, str):
        raise refusal(variable._name, f"it is a string, and cannot take a {type(content).__name__}")
    return encode(content)


@atexit.register
def _finish_open_writers() -> None:
    """Python does not promise to call __del__ as it exits."""
    for writer in list(_open_writers):
        writer.__del__()
