"""One step of a dataset that is being written."""

import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paso._device import DeviceArray
from paso._errors import Error, InvalidError, WrongTypeError, of_variable
from paso._names import quoted
from paso._native.header import Kind
from paso._native.library import encode
from paso._native.selection import EVERYTHING, select_box
from paso._native.types import DTYPE_OF_TYPE, PLAIN_FLAGS, TYPE_ATTRIBUTE, Array, DType
from paso._storable import cells_of, exactly_as, host_cells_of, stored_dtype
from paso._struct_mark import mark_of
from paso._writer_attributes import AXES_ATTRIBUTE, WriterAttributes
from paso._written import Place, WrittenVariable, default_compression, lies_within, place_of

if TYPE_CHECKING:
    from paso._writer import Writer

_FLOAT64 = np.dtype(np.float64)
_INT64 = np.dtype(np.int64)
_pack_float64 = struct.Struct("d").pack
_pack_int64 = struct.Struct("q").pack

# Those that need no look at the attribute TYPE_ATTRIBUTE, each as NumPy's own instance.
_UNMARKED_DTYPES = {dtype: dtype for dtype in DTYPE_OF_TYPE.values() if dtype.char not in "BO"}

# These have no dtype of their own, so they take that of their variable.
_PYTHON_DATA = (int, float, complex, list, tuple, range)


def _mark_of(dtype: DType) -> str | None:
    return "bool" if dtype.kind == "b" else mark_of(dtype)


def _axis_names(axes: Sequence[str], count: int) -> list[str]:
    names = [axes] if isinstance(axes, str) else list(axes)
    if len(names) != count or len(set(names)) != count or not all(isinstance(name, str) and name for name in names):
        raise InvalidError(f"axes is {axes!r}, but must have a different name for each of the data's {count} axes")
    return names


class WriterStep:
    """A step, for use in a `with` block. It is published when the block ends, and discarded if an exception ends it.

    A write copies or stores its data before it returns. One that is refused for its type or its place
    changes nothing, so the step can go on. If one fails later than that, the end of the block raises too.
    """

    __module__ = "paso"
    __slots__ = ("_new_names", "_variables", "_writer", "number")

    number: int
    """Counts from the dataset's first step."""

    def __init__(self, writer: "Writer") -> None:
        self._writer = writer
        # It is empty unless the step is open, which keeps the short ways below from needing to ask.
        self._variables: dict[str, WrittenVariable] = {}
        self._new_names: list[str] = []
        self.number = -1

    def __enter__(self) -> "WriterStep":
        if self.number >= 0:
            raise InvalidError(f"{self._writer.path}: step {self.number} was begun already; call step() for the next")
        self.number = self._writer._begin_step(self)
        self._variables = self._writer._variables
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        self._variables = {}
        if kind is None:
            self._writer._end_step(self._new_names)
        else:
            self._writer._discard_step(self._new_names)

    @property
    def attrs(self) -> WriterAttributes:
        """The writer's attributes."""
        return self._writer.attrs

    def __setitem__(self, name: str, data: Any) -> None:
        """Writes a whole array, a number or a str."""
        variable = self._variables.get(name)
        if variable is not None:
            data_type = type(data)
            if data_type is np.ndarray:
                if (
                    data.dtype is variable.plain_dtype
                    and data.shape == variable.shape
                    and data.flags.num & PLAIN_FLAGS == PLAIN_FLAGS
                    and variable.is_quick
                ):
                    return variable.handle.put(EVERYTHING, data)
            elif variable.kind == Kind.GLOBAL_VALUE:
                if variable.dtype is _FLOAT64 and isinstance(data, float):
                    return variable.handle.put_bytes(EVERYTHING, _pack_float64(data))
                if variable.dtype is _INT64 and data_type is int and -(2**63) <= data < 2**63:
                    return variable.handle.put_bytes(EVERYTHING, _pack_int64(data))
        elif type(data) is np.ndarray and data.dtype in _UNMARKED_DTYPES and self._define_whole(name, data):
            return self.__setitem__(name, data)
        return self.write(name, data)

    def _define_whole(self, name: str, cells: Array) -> bool:
        """Is the short way to a new variable of plain numbers. It reports whether it applied."""
        writer = self._writer
        if writer._step is not self or type(name) is not str or not name or not cells.shape:
            return False
        try:
            with writer._defining:
                if name not in self._variables:
                    self._define(name, _UNMARKED_DTYPES[cells.dtype], Place(Kind.GLOBAL_ARRAY, cells.shape), None)
        except Error as error:
            raise of_variable(error, writer.path, name) from None
        return True

    def write(
        self,
        name: str,
        data: Any,
        *,
        shape: Sequence[int] | None = None,
        start: Sequence[int] | None = None,
        local: bool = False,
        joined_axis: int | None = None,
        compression: str | None = None,
        axes: Sequence[str] | None = None,
        attrs: Mapping[str, object] | None = None,
    ) -> None:
        """Writes a variable, or one of its blocks. A variable keeps its kind, dtype and number of axes in all steps.

        shape, start: the data is the block at start, of a global array with this shape.
        local: the data is a block that has no place, or one rank's value.
        joined_axis: readers see the blocks of all calls and ranks stacked along this axis.
        compression: such as "zstd" or "zfp:accuracy=1e-3". It holds for the variable's later writes too.
        axes: a name for each of the array's axes, which xarray shows as dimensions.
        attrs: the variable's attributes.
        """
        variable = self._variables.get(name)
        if (
            variable is not None
            and type(data) is np.ndarray
            and (local, joined_axis) == (False, None)
            and axes is None
            and attrs is None
            and compression in (None, variable.compression)
            and _put_plain_block(variable, data, shape, start)
        ):
            return
        writer = self._writer
        if writer._step is not self:
            raise InvalidError(f"{writer.path}: the step is not open; write inside `with run.step() as step:`")
        try:
            if not isinstance(name, str) or not encode(name):
                raise InvalidError("its name must be a str that is not empty")
            # Threads may write the blocks of one variable.
            with writer._defining:
                variable = self._variables.get(name)
                cells, dtype = _typed(data if variable else self._like_earlier(name, data), variable)
                count = () if isinstance(cells, bytes) else cells.shape
                place = place_of(count, shape, start, local, joined_axis)
                attributes = dict(attrs or {})
                if axes is not None and (names := _axis_names(axes, len(count))):
                    attributes[AXES_ATTRIBUTE] = names
                if variable is None and not isinstance(cells, bytes):
                    attributes.update(self._type_mark(name, cells.dtype))
                variable = self._prepare(name, dtype, place, compression, attributes)
            if isinstance(cells, bytes):
                variable.handle.put_bytes(EVERYTHING, cells)
            else:
                variable.put(cells, place.start, writer._call_slow)
        except Error as error:
            raise of_variable(error, writer.path, name) from None

    def _like_earlier(self, name: str, data: Any) -> Any:
        """Gives Python's numbers the dtype that their variable had before an append, if that holds them."""
        earlier = self._writer._earlier.dtype_of(name) if type(data) in _PYTHON_DATA else None
        converted = None if earlier is None else exactly_as(host_cells_of(data), earlier)
        return data if converted is None else converted

    def _type_mark(self, name: str, dtype: DType) -> dict[str, str]:
        """Returns the attribute that a new variable needs in order to read back with its dtype, if any."""
        mark = _mark_of(dtype)
        # The engine cannot tell bools from uint8, nor the structs that differ only in their marks.
        earlier = self._writer._earlier.dtype_of(name) if dtype.char in "?BV" else None
        if earlier is not None and _mark_of(earlier) != mark:
            raise WrongTypeError(f"the dataset has it with another type, {earlier}, which cannot change to {dtype}")
        return {} if mark is None else {TYPE_ATTRIBUTE: mark}

    def _prepare(
        self, name: str, dtype: "DType | None", place: Place, compression: str | None, attributes: dict[str, object]
    ) -> WrittenVariable:
        """Makes a variable ready for a block. If it refuses, nothing has changed."""
        all_attributes = self._writer.attrs
        variable = self._variables.get(name)
        named = {f"{name}/{key}": value for key, value in attributes.items()}
        checked = all_attributes._checked(named) if named else {}
        if compression is not None and not place.shape:
            raise InvalidError("a single value cannot be compressed")
        if variable is None:
            variable = self._define(name, dtype, place, compression)
        else:
            variable.adapt(place, compression)
        all_attributes._set(checked)
        return variable

    def _define(self, name: str, dtype: "DType | None", place: Place, compression: str | None) -> WrittenVariable:
        writer = self._writer
        handle = writer._handle.define(name, dtype, place.kind, place.shape, place.joined_axis)
        variable = WrittenVariable(handle, dtype, place)
        if compression is None and place.shape and writer._compression is not None:
            compression = default_compression(writer._compression, dtype)
        try:
            if compression is not None:
                variable.compress(compression)
        except BaseException:
            handle.undefine()
            raise
        self._variables[name] = variable
        self._new_names.append(name)
        return variable

    def __repr__(self) -> str:
        state = f"step {self.number}" if self._writer._step is self else "a step that is not open"
        return f"<paso.WriterStep: {state} of {quoted(self._writer.path)}>"


def _put_plain_block(variable: WrittenVariable, cells: Array, shape: Any, start: Any) -> bool:
    """Is the short way for a small block of a global array that keeps its shape. It reports whether it applied."""
    if (
        cells.dtype is not variable.plain_dtype
        or cells.flags.num & PLAIN_FLAGS != PLAIN_FLAGS
        or cells.nbytes > variable.quick_bytes
    ):
        return False
    try:
        if shape is None and start is None and cells.shape == variable.shape:
            selection = EVERYTHING
        elif tuple(shape) == variable.shape and lies_within(start, cells.shape, variable.shape):
            selection = select_box(start, cells.shape, 0, 0)
        else:
            return False
    except (TypeError, ValueError, OverflowError, struct.error):
        return False  # The long way says what is wrong.
    variable.handle.put(selection, cells)
    return True


def _typed(data: object, variable: WrittenVariable | None) -> "tuple[bytes | Array | DeviceArray, DType | None]":
    """Returns the data, and the dtype that stores it. That of a string is None."""
    cells: bytes | Array | DeviceArray
    dtype: DType | None
    if isinstance(data, np.ndarray) and data.dtype.kind == "U" and data.ndim == 0:
        data = data.item()
    if isinstance(data, str):
        cells = encode(data)
        dtype = None
    else:
        cells = cells_of(data)
        if variable is not None and variable.dtype is not None and type(data) in _PYTHON_DATA:
            assert isinstance(cells, np.ndarray)
            converted = cells if cells.dtype == variable.dtype else exactly_as(cells, variable.dtype)
            cells = cells if converted is None else converted
        is_stored = variable is not None and cells.dtype is variable.dtype
        dtype = cells.dtype if is_stored else stored_dtype(cells.dtype)
        if dtype.names and not cells.shape:
            raise WrongTypeError("ADIOS2's formats have structs only in arrays: write it with reshape(1)")
    # NumPy takes None for float64 in a comparison.
    if variable is not None and ((dtype is None) != (variable.dtype is None) or dtype != variable.dtype):
        was = "str" if variable.dtype is None else variable.dtype
        raise WrongTypeError(
            f"its type is {was}, as at its first write, and cannot change to {'str' if dtype is None else dtype}"
        )
    return cells, dtype
