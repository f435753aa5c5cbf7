"""A reader's variable."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from paso._errors import Error, NotFoundError, OutOfRangeError
from paso._native.header import Kind, Memory, Numbering
from paso._native.lists import BlockFields, BlockInfo
from paso._native.selection import Selection, select, select_box, select_step
from paso._native.types import Array
from paso._native.variable import Description, VariableHandle
from paso.adios2._constants import Accuracy, L2_norm
from paso.adios2._failures import refusal, translated, translating, warn
from paso.adios2._geometry import clipped, dims_of
from paso.adios2._text import REAL_TYPES, UNORDERED_TYPES, extents_text
from paso.adios2.variable import Variable

if TYPE_CHECKING:
    from paso.adios2._reader import Reader

_ALL_OF_OPEN_STEP = select(skip_unwritten=True)


class StoredVariable(Variable):
    """It lasts from step to step. But for BP4 and BP3, its selection starts anew in each step that inquires it."""

    def __init__(self, reader: "Reader", handle: VariableHandle, description: Description) -> None:
        # A reader sees local values and joined arrays as global arrays.
        is_gathered = description.kind in (Kind.LOCAL_VALUE, Kind.JOINED_ARRAY)
        kind = Kind.GLOBAL_ARRAY if is_gathered else description.kind
        super().__init__(handle.name, description.type, kind, [], [], [], False)
        self._reader = reader
        self._handle = handle
        self._description = description
        self._epoch = -1
        self._steps = 0
        self._whole_start = [0] * len(description.shape)

    def _can_show(self, description: Description) -> bool:
        old = self._description
        return description[:2] == old[:2] and len(description.shape) == len(old.shape)

    def _start_step(self, description: Description) -> None:
        """Selects all of the variable in the reader's present step, or in BP4 and BP3 the same cells as before."""
        self._first_step = 0
        self._step_count = 1
        if self._reader.is_old_format and self._epoch >= 0:
            self._keep_selection(description)
            return
        self._description = description
        self._shape = list(description.shape)
        self._start = self._whole_start
        self._count = self._shape
        self._block_id = 0
        self._is_by_block = False
        self._epoch = self._reader.epoch

    def _refresh(self) -> None:
        """Serves a script that has kept the variable from an earlier step, and so keeps its selection too."""
        if self._epoch == self._reader.epoch:
            return
        description = self._reader.describe(self._handle)
        if description is None:
            raise refusal(self._name, f"it is not in step {self._reader.current_step()}")
        if not self._can_show(description):
            raise refusal(self._name, f"it has another type or kind in step {self._reader.current_step()}")
        self._keep_selection(description)

    def _keep_selection(self, description: Description) -> None:
        is_whole = self._count is self._shape
        self._description = description
        self._shape = list(description.shape)
        if is_whole:
            self._count = self._shape
        self._epoch = self._reader.epoch

    def _holds_values(self) -> bool:
        return self._description.kind in (Kind.GLOBAL_VALUE, Kind.LOCAL_VALUE)

    def single_value(self) -> bool:
        return self._description.kind in self._reader.single_kinds

    def get_accuracy(self) -> Accuracy:
        return Accuracy(0.0, L2_norm, False)

    def shape(self, step: int | None = None) -> list[int]:
        self._refresh()
        if step is not None and not self._reader.shows_all_steps:
            raise refusal(self._name, "shape takes a step only in random-access mode")
        own_step = self._first_step if step is None else dims_of([step])[0]
        if self._kind != Kind.GLOBAL_ARRAY or own_step == 0 or (step is None and own_step >= self.steps()):
            return list(self._shape)
        return self._shape_in(own_step)

    @translating
    def _shape_in(self, step: int) -> list[int]:
        return list(self._handle.describe(self._reader.select_steps(step)).shape)

    def _reads_block(self) -> bool:
        return self._kind == Kind.LOCAL_ARRAY or (self._is_by_block and not self._is_value)

    def count(self) -> list[int]:
        self._refresh()
        if not self._is_by_block and (self._count or self._is_value):
            return list(self._count)
        return list(self._selected_block().count)

    def start(self) -> list[int]:
        self._refresh()
        # In the older formats ADIOS2 gives the start of a selected block. In BP5 it keeps that of the last box.
        if self._is_by_block and self._kind == Kind.GLOBAL_ARRAY and self._reader.is_old_format:
            return list(self._selected_block().start)
        return list(self._start)

    def _selected_block(self) -> BlockInfo:
        try:
            return self._handle.blocks(self._reader.select_steps(self._first_step, self._block_id), self._dtype)[0]
        except Error as error:
            raise translated(error) from error

    def steps(self) -> int:
        if not self._reader.shows_all_steps and not self._reader.is_old_format:
            return 1
        if not self._steps:
            self._steps = self._count_steps()
        return self._steps

    @translating
    def _count_steps(self) -> int:
        return len(self._handle.steps())

    def _result_shape(self) -> list[int]:
        """Returns the shape that Stream.read gives, in which steps lie end to end along the first axis."""
        if self._is_value:
            if self._block_id:
                raise refusal(self._name, f"it is a single value, so it has no block {self._block_id}")
            return [self._step_count] if self._reader.is_random_access and self.steps() > 1 else []
        shape = list(self._count) if self._count and not self._is_by_block else self.count()
        shape[0] *= self._step_count
        return shape

    def _selection(self, deferred: bool = False, memory: int = Memory.HOST, skip_unwritten: bool = True) -> Selection:
        first_step, steps, numbering = self._reader.steps_of(self._first_step, self._step_count)
        block = self._block_id if self._reads_block() else None
        is_whole = self._is_by_block or (self._count is self._shape and steps <= 1 and first_step == 0)
        is_usual = block is None and not deferred and memory == Memory.HOST and skip_unwritten
        if is_whole and is_usual and not steps:
            return _ALL_OF_OPEN_STEP
        if not is_whole and is_usual and self._start:
            return select_box(self._start, self._count, first_step, steps, numbering, True)
        start, count = ((), ()) if is_whole else (self._start, self._count)
        return select(start, count, (), first_step, steps, numbering, block, memory, skip_unwritten, deferred)

    def _get_within_shape(self, out: Array, why: OutOfRangeError) -> None:
        """Reads what the box has in common with each step's shape, as ADIOS2 does when an array has shrunk."""
        if self._is_value or self._reads_block() or self._first_step + self._step_count > self.steps():
            raise why
        by_step = out.reshape(-1)[: self.selection_size()].reshape(self._step_count, *self._count)
        for step, cells in enumerate(by_step, self._first_step):
            start, count = clipped(self._start, self._count, self._shape_in(step))
            if count != self._count:
                warn(f"variable {self._name!r}: the selection reaches past the shape, and nothing is read there")
            if math.prod(count):
                steps = self._reader.steps_of(step, 1)
                origin = [0] * len(count)
                part = select(
                    start, count, (), *steps, skip_unwritten=True, memory_shape=self._count, memory_start=origin
                )
                self._handle.get(part, cells)

    def _blocks_info(self, step: int) -> list[dict[str, str]]:
        # ADIOS2 counts the steps of the dataset in its older formats, and those of the variable in BP5.
        by_dataset = self._reader.is_old_format and self._reader.shows_all_steps
        try:
            blocks = self._handle.block_fields(
                select_step(step) if by_dataset else self._reader.select_steps(step), self._dtype
            )
        except (NotFoundError, OutOfRangeError):
            return []
        return self._describe_blocks([len(blocks)], blocks)[0]

    def _all_blocks_info(self, step_count: int) -> list[list[dict[str, str]]]:
        """Returns _blocks_info for each of a dataset's steps."""
        if self._reader.is_old_format:
            return [self._blocks_info(step) for step in range(step_count)]
        steps: list[list[dict[str, str]]] = []
        own_count = min(self.steps(), step_count)
        while len(steps) < own_count:
            rest = select(first_step=len(steps), step_count=own_count - len(steps), numbering=Numbering.VARIABLE_STEPS)
            steps += self._describe_blocks(*self._handle.step_blocks(rest, self._dtype))
        return steps + [[] for _ in range(step_count - own_count)]

    def _describe_blocks(self, counts: list[int], blocks: list[BlockFields]) -> list[list[dict[str, str]]]:
        """Takes the blocks of some steps, and how many each has."""
        is_ordered = self._type not in UNORDERED_TYPES
        form = "g" if self._type in REAL_TYPES else "d"
        nothing = "" if self._reader.is_old_format else "0"
        has_start = self._kind == Kind.GLOBAL_ARRAY
        is_value = str(self.single_value())
        least = greatest = ""
        unlisted = iter(blocks)
        steps = []
        for block_count in counts:
            step = []
            for number in range(block_count):
                start, count, writer, _, _, bounds = next(unlisted)
                if is_ordered:
                    bounds = bounds or self._bounds_of_nothing()
                    least = f"{bounds[0]:{form}}"
                    greatest = f"{bounds[1]:{form}}"
                entry = {
                    "BlockID": f"{number}",
                    "Count": extents_text(count) or nothing,
                    "IsReverseDims": "True" if len(count) > 1 and self._reader.has_reversed_axes else "False",
                    "IsValue": is_value,
                    "Max": greatest,
                    "Min": least,
                    "Start": extents_text(start) if has_start else nothing,
                    "WriterID": f"{writer}",
                }
                step.append(entry)
            steps.append(step)
        return steps

    def _bounds_of_nothing(self) -> tuple[Any, Any]:
        """Returns bounds that any cell would narrow."""
        limits = np.finfo(self._dtype) if self._dtype.kind == "f" else np.iinfo(self._dtype)
        return limits.max, limits.min
