"""The steps that have a variable, and what it is like in each."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paso._errors import DamagedError, InvalidError
from paso._indexing import Positions, Shape
from paso._native.header import VARIES, Kind
from paso._native.types import Array, DType
from paso._native.variable import Period


class Form(NamedTuple):
    """What a variable is like in one step. The first axis of a local array counts its blocks."""

    kind: int
    dtype: DType
    shape: Shape


class Stretch(NamedTuple):
    """Steps that follow each other in the dataset, and have one form."""

    first_step: int
    step_count: int
    form: Form


def common_shape(shapes: Sequence[Shape]) -> Shape:
    if len({len(shape) for shape in shapes}) > 1:
        raise InvalidError("its number of axes changes: read one step at a time")
    return tuple(extents[0] if len(set(extents)) == 1 else None for extents in zip(*shapes, strict=True))


def common_form(forms: Sequence[Form]) -> Form:
    """Returns a form that describes them all."""
    if len({form.kind == Kind.LOCAL_ARRAY for form in forms}) > 1:
        raise InvalidError("it is a local array in some steps only: read one step at a time")
    dtypes = {form.dtype for form in forms}
    if len(dtypes) > 1 and any(dtype.names for dtype in dtypes):
        raise InvalidError("its struct changes: read one step at a time")
    dtype = np.result_type(*dtypes) if len(dtypes) > 1 else forms[0].dtype
    return Form(forms[0].kind, dtype, common_shape([form.shape for form in forms]))


def _form_of(period: Period) -> Form | None:
    described = period.description
    if described is None:
        return None
    if described.kind != Kind.LOCAL_ARRAY:
        return Form(described.kind, described.dtype, described.shape)
    extents = (None if extent == VARIES else extent for extent in described.shape)
    return Form(described.kind, described.dtype, (period.blocks, *extents))


def stretches_of(periods: list[Period], step_count: int) -> list[Stretch]:
    """Returns the stretches among the first steps of a dataset.

    A variable that is in every intact step is taken to be in the damaged ones too, which fail when they are read.
    """
    periods = [
        period._replace(step_count=min(period.step_count, step_count - period.first_step))
        for period in periods
        if period.first_step < step_count
    ]
    forms = [_form_of(period) for period in periods]
    if None in forms and (not any(forms) or sum(period.step_count for period in periods) < step_count):
        damaged = periods[forms.index(None)].first_step
        raise DamagedError(
            f"step {damaged} is damaged, so its steps cannot be counted: read the others as dataset.steps[n][name]"
        )
    stretches = []
    form = next(filter(None, forms), None)
    for period, own_form in zip(periods, forms, strict=True):
        form = own_form or form
        assert form is not None
        stretches.append(Stretch(period.first_step, period.step_count, form))
    return stretches


class History:
    """A variable's stretches. An index counts only the steps that have the variable."""

    def __init__(self, stretches: list[Stretch]) -> None:
        self.stretches = stretches
        self._first_indices = [0, *itertools.accumulate(stretch.step_count for stretch in stretches)]
        self.length = self._first_indices[-1]
        self.is_uniform = all(stretch.form == stretches[0].form for stretch in stretches)

    @cached_property
    def form(self) -> Form:
        return common_form(list({stretch.form: None for stretch in self.stretches}))

    @cached_property
    def steps(self) -> Array:
        offsets = [
            stretch.first_step - index for stretch, index in zip(self.stretches, self._first_indices, strict=False)
        ]
        steps: Array = np.arange(self.length) + np.repeat(offsets, np.diff(self._first_indices))
        steps.flags.writeable = False
        return steps

    def at(self, index: int) -> tuple[int, Form]:
        """Returns the number of a step, and the variable's form there."""
        place = bisect.bisect_right(self._first_indices, index) - 1
        stretch = self.stretches[place]
        return stretch.first_step + index - self._first_indices[place], stretch.form

    def forms(self, positions: Positions) -> list[Form]:
        """Returns the different forms in some steps."""
        if self.is_uniform:
            return [self.stretches[0].form]
        places = np.searchsorted(self._first_indices, np.ravel(positions), side="right") - 1
        return list({self.stretches[place].form: None for place in np.unique(places)})

    def pieces(self, first: int, count: int, stride: int) -> Iterator[Stretch]:
        """Yields in order the stretches that make up a slice."""
        if stride > 1:
            for index in range(first, first + count * stride, stride):
                step, form = self.at(index)
                yield Stretch(step, 1, form)
            return
        end = first + count
        while first < end:
            step, form = self.at(first)
            following = self._first_indices[bisect.bisect_right(self._first_indices, first)]
            yield Stretch(step, min(following, end) - first, form)
            first = following
