"""The calls on a paso_dataset."""

import ctypes
import errno
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ctypes import POINTER, byref, c_double, c_size_t, c_uint64
from typing import NamedTuple

from paso._errors import DatasetNotFoundError, InvalidError, NotReadyError
from paso._native import header
from paso._native.attributes import AttributeValue, attribute_of, value_of
from paso._native.header import NO_TIMEOUT, Status
from paso._native.interrupt import POLL_SECONDS
from paso._native.library import check, decode, encode, failure, lib, parameter_list
from paso._native.lists import Summary, summaries_at
from paso._native.selection import EVERYTHING, Selection
from paso._native.types import DType, layout_of, type_of
from paso._native.url import redacted
from paso._native.variable import VariableHandle, shape_list


class DatasetInfo(NamedTuple):
    """paso_dataset_info."""

    format: str
    steps: int
    current_step: int
    column_major: bool
    unfinished: bool


class Member(NamedTuple):
    """paso_member."""

    path: str
    first_step: int
    step_count: int
    unfinished: bool


class DatasetHandle:
    """An open dataset. One that is dropped without close is abandoned."""

    __slots__ = ("__weakref__", "_handle", "path")

    variable_type = VariableHandle

    def __init__(
        self,
        path: str,
        mode: int,
        engine: str | None = None,
        parameters: Mapping[str, object] | None = None,
        ranks: header.Ranks | None = None,
        column_major: bool = False,
        lenient: bool = False,
    ) -> None:
        self._handle = c_uint64()
        self.path = redacted(path)
        if "\0" in path:
            raise InvalidError(f"the path {self.path!r} has a NUL character")
        pairs = parameter_list(parameters or {})
        options = header.Options(
            engine=encode(engine) if engine else None,
            parameters=pairs,
            parameter_count=len(pairs),
            ranks=ctypes.pointer(ranks) if ranks else None,
            column_major=column_major,
            lenient=lenient,
        )
        status = lib.paso_open(os.fsencode(path), mode, byref(options), byref(self._handle))
        if status == Status.NOT_FOUND:
            raise DatasetNotFoundError(errno.ENOENT, str(failure(status, self.path)))
        check(status, self.path)

    # The default keeps the function within reach while the interpreter shuts down.
    def __del__(self, abandon: "ctypes._NamedFuncPointer" = lib.paso_abandon) -> None:
        if self._handle:
            abandon(self._handle)

    @property
    def closed(self) -> bool:
        return not self._handle

    def close(self) -> None:
        """Does nothing the second time."""
        self._release(lib.paso_close)

    def close_alone(self) -> None:
        """Is close for a writer's rank that cannot count on the others."""
        self._release(lib.paso_close_alone)

    def abandon(self) -> None:
        """Does nothing after close."""
        self._release(lib.paso_abandon)

    def _release(self, function: "ctypes._NamedFuncPointer") -> None:
        handle = self._handle
        if handle:
            self._handle = c_uint64()
            check(function(handle), self.path)

    def describe(self) -> DatasetInfo:
        info = header.DatasetInfo()
        check(lib.paso_describe_dataset(self._handle, byref(info)), self.path)
        return DatasetInfo(
            decode(info.format), info.steps, info.current_step, bool(info.column_major), bool(info.unfinished)
        )

    def check(self) -> None:
        """Raises if a reader's dataset is damaged as a whole."""
        check(lib.paso_check(self._handle), self.path)

    def survey(self) -> None:
        """Finds in one pass the periods of the variables that were inquired."""
        check(lib.paso_survey(self._handle), self.path)

    def members(self) -> list[Member]:
        """Returns the datasets that a pattern has matched, or none if the path is not one."""
        members = POINTER(header.Member)()
        count = c_size_t()
        try:
            check(lib.paso_members(self._handle, byref(members), byref(count)), self.path)
            return [
                Member(os.fsdecode(member.path), member.first_step, member.step_count, bool(member.unfinished))
                for member in members[: count.value]
            ]
        finally:
            lib.paso_free(members)

    def begin_step(self, timeout: float = NO_TIMEOUT) -> int | None:
        """Returns the step's number, or None at the end of the stream."""
        step = c_size_t()
        status = lib.paso_begin_step(self._handle, c_double(timeout), byref(step))
        if not status:
            return step.value
        if status == Status.END_OF_STREAM:
            return None
        raise failure(status, self.path)

    def begin_step_when_ready(self) -> int | None:
        """Waits for room in the queue of a stream's writer, and lets signal handlers run meanwhile."""
        while True:
            with suppress(NotReadyError):
                return self.begin_step(POLL_SECONDS)

    def end_step(self) -> None:
        status = lib.paso_end_step(self._handle)
        if status:
            raise failure(status, self.path)

    def end_step_with(self, attributes: Mapping[str, AttributeValue]) -> None:
        """Is end_step for a writer, with attributes that are set only if the step is published."""
        listed = [attribute_of(name, value) for name, value in attributes.items()]
        array = (header.Attribute * len(listed))(*listed)
        check(lib.paso_end_step_with(self._handle, array, c_size_t(len(listed))), self.path)

    def abort_step(self) -> None:
        check(lib.paso_abort_step(self._handle), self.path)

    def perform(self) -> None:
        check(lib.paso_perform(self._handle), self.path)

    def flush(self) -> None:
        check(lib.paso_flush(self._handle), self.path)

    def sync(self) -> None:
        check(lib.paso_sync(self._handle), self.path)

    def define(
        self,
        name: str,
        dtype: "DType | None",
        kind: int,
        shape: Sequence[int] = (),
        joined_axis: int = 0,
        code: int = 0,
    ) -> VariableHandle:
        """Declares a writer's variable. A dtype of None stands for a string. A code chooses among a dtype's types."""
        code = code or (header.Type.STRING if dtype is None else type_of(dtype))
        info = header.VariableInfo(encode(name), code, kind, None, joined_axis, len(shape), shape_list(shape))
        if dtype is not None and code == header.Type.STRUCT:
            info.layout = ctypes.pointer(layout_of(dtype, name))
        variable = c_uint64()
        status = lib.paso_define(self._handle, byref(info), byref(variable))
        if status:
            raise failure(status, self.path)
        return VariableHandle(variable, name, self.path)

    def inquire(self, name: str) -> VariableHandle | None:
        """Returns None if there is no such variable."""
        try:
            encoded = encode(name)
        except InvalidError:
            return None
        variable = c_uint64()
        status = lib.paso_inquire(self._handle, encoded, byref(variable))
        if status == Status.NOT_FOUND:
            return None
        check(status, self.path)
        return self.variable_type(variable, name, self.path)

    def summaries(self, selection: Selection) -> list[Summary]:
        summaries = POINTER(ctypes.c_char_p)()
        count = c_size_t()
        try:
            check(lib.paso_summaries(self._handle, selection, byref(summaries), byref(count)), self.path)
            return summaries_at(summaries, count.value)
        finally:
            lib.paso_free(summaries)

    def variable_names(self, selection: Selection = EVERYTHING) -> list[str]:
        infos = POINTER(header.VariableInfo)()
        count = c_size_t()
        try:
            check(lib.paso_variables(self._handle, selection, byref(infos), byref(count)), self.path)
            return [decode(info.name) for info in infos[: count.value]]
        finally:
            lib.paso_free(infos)

    def attributes(self, selection: Selection = EVERYTHING, since: int = 0) -> dict[str, AttributeValue]:
        """Returns attributes by their full names. Arrays among the values are read-only."""
        return {name: value for name, (_, value) in self.typed_attributes(selection, since).items()}

    def typed_attributes(self, selection: Selection, since: int) -> dict[str, tuple[int, AttributeValue]]:
        """Is attributes with the type of each, which tells a char from an int8."""
        attributes = POINTER(header.Attribute)()
        count = c_size_t()
        try:
            status = lib.paso_attributes(self._handle, selection, c_size_t(since), byref(attributes), byref(count))
            check(status, self.path)
            return {decode(each.name): (each.type, value_of(each)) for each in attributes[: count.value]}
        finally:
            lib.paso_free(attributes)

    def set_attribute(self, name: str, value: AttributeValue, code: int = 0) -> None:
        """A code chooses among the types of the value's dtype."""
        attribute = attribute_of(name, value)
        attribute.type = code or attribute.type
        check(lib.paso_set_attributes(self._handle, byref(attribute), c_size_t(1)), self.path)
