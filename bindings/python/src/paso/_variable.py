"""A reader's variables, and their blocks."""

import operator
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from paso._arraylike import ArrayLike
from paso._attributes import Attributes
from paso._cells import SeriesCells, StepCells
from paso._errors import Error, InvalidError, OutOfRangeError, WrongTypeError
from paso._gather import gather
from paso._names import quoted
from paso._native.header import Kind
from paso._native.interrupt import interruptible
from paso._native.lists import BlockInfo
from paso._native.selection import select
from paso._native.types import Array
from paso._scope import Scope

KindName = Literal["value", "local value", "array", "local array", "joined array"]

_KIND_NAMES: dict[int, KindName] = {
    Kind.GLOBAL_VALUE: "value",
    Kind.LOCAL_VALUE: "local value",
    Kind.GLOBAL_ARRAY: "array",
    Kind.LOCAL_ARRAY: "local array",
    Kind.JOINED_ARRAY: "joined array",
}


class Block(ArrayLike):
    """What one rank put in one step. It is indexed like an array."""

    __module__ = "paso"
    __slots__ = ("_index", "_info", "_whole")

    def __init__(self, scope: Scope, whole: StepCells, index: int, info: BlockInfo) -> None:
        form = whole.form._replace(shape=info.count)
        super().__init__(scope, whole.name, StepCells(whole.reader, whole.name, whole.step, form, index))
        self._whole = whole
        self._index = index
        self._info = info

    def __reduce__(self) -> tuple[object, ...]:
        return Block, (self._scope, self._whole, self._index, self._info)

    @property
    def start(self) -> tuple[int, ...]:
        """Its place in the variable's shape. It is all zeros in a local array."""
        return self._info.start

    @property
    def writer(self) -> int:
        """The rank that wrote it."""
        return self._info.writer

    @property
    def stored_size(self) -> int:
        """In bytes."""
        return self._info.stored_size

    @property
    def compressed(self) -> bool:
        return self._info.compressed

    def _bound(self, end: int) -> Any:
        _check_ordered(self)
        return _extreme(self, [self._info.bounds[end]] if self._info.bounds else _extremes(self.read(...), end), end)

    def __repr__(self) -> str:
        return (
            f"<paso.Block {self._index} of {quoted(self._name)} in step {self._whole.step}: "
            f"start {self.start}, shape {self._info.count}, writer {self.writer}>"
        )


def _check_ordered(array: ArrayLike) -> None:
    if array.dtype.kind not in "biuf":
        raise array._named(WrongTypeError(f"dtype {array.dtype} has no min or max"))


def _extremes(cells: Array, end: int) -> list[Any]:
    """Returns a list with the least or the greatest cell, or an empty one. NaN is passed over."""
    return [(np.fmin, np.fmax)[end].reduce(cells, axis=None)] if cells.size else []


def _extreme(array: ArrayLike, candidates: list[Any], end: int) -> Any:
    if not candidates:
        raise array._named(InvalidError("it has no cells, and so no min or max"))
    return _extremes(np.array(candidates, array.dtype), end)[0]


class Variable(ArrayLike):
    """A stored array or value, which is read when it is indexed.

    Its first axis counts the steps that have it, unless it was taken from a Step. The next axis of a
    local array counts its blocks. Arrays from Fortran have their axes in reverse, as they lie in memory.
    """

    __module__ = "paso"
    __slots__ = ()

    def __reduce__(self) -> tuple[object, ...]:
        return Variable, (self._scope, self._name)

    @property
    def name(self) -> str:
        """The full name, as it is stored."""
        return self._name

    @property
    def kind(self) -> KindName:
        """How its blocks make a whole."""
        return _KIND_NAMES[self._in_step(0).form.kind]

    @property
    def attrs(self) -> Attributes:
        return Attributes(self._scope, self._name)

    @property
    def steps(self) -> Array:
        """The numbers of the dataset's steps that have it."""
        cells = self._cells
        return cells.history.steps if isinstance(cells, SeriesCells) else np.array([cells.step])

    def _in_step(self, index: int) -> StepCells:
        cells = self._cells
        length = cells.history.length if isinstance(cells, SeriesCells) else 1
        if not -length <= operator.index(index) < length:
            raise self._named(OutOfRangeError(f"index {index} is out of bounds for its {length} steps"))
        return cells.at(int(index) % length) if isinstance(cells, SeriesCells) else cells

    def blocks(self, index: int = -1) -> list[Block]:
        """Lists the blocks of one step, which is counted as in `self[index]`. The default is the last."""
        cells = self._in_step(index)
        return [Block(self._scope, cells, place, info) for place, info in enumerate(cells.blocks())]

    def _bound(self, end: int) -> Any:
        _check_ordered(self)
        return _extreme(self, interruptible(lambda: list(self._candidates(end))), end)

    def _candidates(self, end: int) -> Iterator[Any]:
        cells = self._cells
        reader = cells.reader
        stretches = cells.history.stretches if isinstance(cells, SeriesCells) else [(cells.step, 1, cells.form)]
        for first_step, count, form in stretches:
            bounds = reader.variable(self._name).min_max(select(first_step=first_step, step_count=count), form.dtype)
            if bounds:
                yield bounds[end]
                continue
            for step in range(first_step, first_step + count):
                for index, info in enumerate(StepCells(reader, self._name, step, form).blocks()):
                    block = StepCells(reader, self._name, step, form._replace(shape=info.count), index)
                    yield from _extremes(gather(block, ..., None), end)

    def _value(self) -> Any:
        if self.shape:
            raise self._named(WrongTypeError(f"it has shape {self.shape}: index it to get a single value"))
        return self.read()

    def __int__(self) -> int:
        return int(self._value())

    def __float__(self) -> float:
        return float(self._value())

    def __complex__(self) -> complex:
        return complex(self._value())

    def _summary(self) -> str:
        try:
            kind = "" if self.kind in ("array", "value") else f", {self.kind}"
            return f"{'str' if self.dtype.hasobject else self.dtype} {self.shape}{kind}"
        except Error as error:
            return f"not readable as a whole: {quoted(str(error).rpartition(quoted(self._name) + ': ')[2])}"

    def __repr__(self) -> str:
        step = "" if self._scope.step is None else f" in step {self._scope.step}"
        summary = "closed" if self._scope.reader.is_closed else self._summary()
        return f"<paso.Variable {quoted(self._name)}{step}: {summary}>"
