"""The handles of a dataset at a URL. Any call may wait for the server, so Ctrl-C must be able to end each."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from paso._native.dataset import DatasetHandle
from paso._native.interrupt import interruptible
from paso._native.variable import VariableHandle

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _interruptible(method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @functools.wraps(method)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        return interruptible(method, *arguments, **keywords)

    return call


class RemoteVariableHandle(VariableHandle):
    __slots__ = ()

    blocks = _interruptible(VariableHandle.blocks)
    boxes = _interruptible(VariableHandle.boxes)
    # describe reads the message of a failed find, which only the thread of that call has.
    describe = _interruptible(VariableHandle.describe)
    find = _interruptible(VariableHandle.find)
    get = _interruptible(VariableHandle.get)
    get_address = _interruptible(VariableHandle.get_address)
    get_strings = _interruptible(VariableHandle.get_strings)
    min_max = _interruptible(VariableHandle.min_max)
    periods = _interruptible(VariableHandle.periods)
    steps = _interruptible(VariableHandle.steps)


class SharedRemoteHandle(DatasetHandle):
    """Of several ranks. Its collective calls are left to their Team, as MPI may allow them on one thread only."""

    __slots__ = ()

    variable_type = RemoteVariableHandle
    check = _interruptible(DatasetHandle.check)
    inquire = _interruptible(DatasetHandle.inquire)
    summaries = _interruptible(DatasetHandle.summaries)
    survey = _interruptible(DatasetHandle.survey)
    typed_attributes = _interruptible(DatasetHandle.typed_attributes)
    variable_names = _interruptible(DatasetHandle.variable_names)


class RemoteHandle(SharedRemoteHandle):
    """Of a process that reads alone."""

    __slots__ = ()

    begin_step = _interruptible(DatasetHandle.begin_step)
    end_step = _interruptible(DatasetHandle.end_step)
    perform = _interruptible(DatasetHandle.perform)
