"""Moving a variable's selected cells into arrays."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from paso._device import DeviceArray, borrow
from paso._errors import Error, OutOfRangeError, UnwrittenError
from paso._native.dataset import DatasetHandle
from paso._native.header import Memory, Type
from paso._native.types import PLAIN_FLAGS, Array
from paso._recycle import LEAST_RECYCLED_BYTES, Recycler
from paso.adios2._failures import refusal, translated, translating
from paso.adios2._stored_variable import StoredVariable

# A larger read may take long enough for a user to press Ctrl-C.
_QUICK_BYTES = 64 << 20


class Getter:
    """The gets of one reader."""

    def __init__(self, dataset: DatasetHandle, call_slow: Callable[..., Any]) -> None:
        self._dataset = dataset
        self._call_slow = call_slow
        # The arrays of deferred gets, which must last until libpaso has filled them.
        self.lent: list[Array] = []
        self.recycler = Recycler()

    def read(self, variable: StoredVariable, deferred: bool) -> Any:
        """Returns a new array, or the text of a string."""
        if variable._type == Type.STRING:
            return self._get_text(variable)
        shape = variable._result_shape()
        if math.prod(shape) * variable._dtype.itemsize >= LEAST_RECYCLED_BYTES and not deferred and not self.lent:
            return self._read_large(variable, shape)
        out = np.zeros(shape, variable._dtype)
        self._fill(variable, out, deferred)
        return out

    @translating
    def _read_large(self, variable: StoredVariable, shape: list[int]) -> Array:
        out = self.recycler.empty(shape, variable._dtype)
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
        elif self.lent and not deferred:
            self.perform()
        try:
            try:
                if deferred:
                    self.lent.append(out)
                    variable._handle.get(variable._selection(deferred=True), out)
                elif out.nbytes > _QUICK_BYTES:
                    self._call_slow(variable._handle.get, variable._selection(), out)
                else:
                    variable._handle.get(variable._selection(), out)
            except OutOfRangeError as why:
                variable._get_within_shape(out, why)
        except Error as error:
            raise translated(error) from error

    def get(self, variable: StoredVariable, content: Any, deferred: bool) -> Any:
        """Fills a script's array, or returns the text of a string."""
        if variable._type == Type.STRING:
            return self._get_text(variable)
        out = content if isinstance(content, np.ndarray) else borrow(content, to_fill=True)
        if out is None or out.dtype != variable._dtype:
            raise refusal(variable._name, f"get needs an array of dtype {variable._dtype} to fill")
        if math.prod(out.shape) < variable.selection_size():
            raise refusal(
                variable._name, f"an array of shape {out.shape} cannot hold {variable.selection_size()} cells"
            )
        if isinstance(out, DeviceArray):
            self._fill_device(variable, out)
        elif not out.flags.writeable:
            raise refusal(variable._name, "the array to fill is read-only")
        elif out.flags.num & PLAIN_FLAGS == PLAIN_FLAGS:
            self._fill(variable, out, deferred)
        else:
            # A script passes an array in Fortran's order with the axes reversed.
            if out.flags.f_contiguous and list(out.shape) != variable.count() == list(reversed(out.shape)):
                out = out.T
            cells = np.array(out, order="C")
            self._fill(variable, cells, False)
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
    def perform(self) -> None:
        if sum(out.nbytes for out in self.lent) > _QUICK_BYTES:
            self._call_slow(self._dataset.perform)
        else:
            self._dataset.perform()
        self.lent.clear()
