"""What variables and blocks share with NumPy's arrays."""

import math
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from paso._cells import QUICK_STEPS, Cells, SeriesCells
from paso._errors import Error, InvalidError, WrongTypeError, of_variable
from paso._gather import gather
from paso._indexing import Shape, box_of, split_step
from paso._names import quoted
from paso._native.types import Array, DType
from paso._scope import FileScope, Scope, StepScope
from paso._small import read_small

# After so many, the steps are counted after all, since that makes each further read quicker.
_MOST_READS_AT_ENDS = 16

_COMPARABLE = (int, float, complex, str, list, np.generic, np.ndarray)


def _narrowed(cells: Cells, key: object) -> tuple[Cells, object]:
    """Returns the cells of the one step that a key selects, and the rest of the key. Other keys stay as they are."""
    if isinstance(cells, SeriesCells):
        index, rest = split_step(key)
        length = cells.history.length
        if index is not None and -length <= index < length:
            return cells.at(index % length), rest
    return cells, key


def _fits(out: Array, shape: list[int], dtype: DType) -> bool:
    return out.dtype == dtype and out.shape == tuple(shape) and out.flags.c_contiguous and out.flags.aligned


def _copy_into(out: Array, found: Any) -> Array:
    found = np.asarray(found, object if isinstance(found, str) else None)
    if out.shape != found.shape:
        raise InvalidError(f"out has shape {out.shape}, but the selection has {found.shape}")
    if not np.can_cast(found.dtype, out.dtype, "same_kind"):
        raise WrongTypeError(f"out has dtype {out.dtype}, which cannot take {found.dtype}")
    out[...] = found
    if out.dtype.kind in "iu" and not np.can_cast(found.dtype, out.dtype) and (out != found).any():
        raise WrongTypeError(f"out has dtype {out.dtype}, which is too narrow for these values of {found.dtype}")
    return out


class ArrayLike:
    """Stored cells that are read when they are indexed."""

    __slots__ = ("_known_cells", "_name", "_reads_at_ends", "_scope")

    def __init__(self, scope: Scope, name: str, cells: Cells | None = None) -> None:
        self._scope = scope
        self._name = name
        self._known_cells = cells
        self._reads_at_ends = 0

    @property
    def _cells(self) -> Cells:
        self._scope.check_open()
        if self._known_cells is None:
            self._known_cells = self._scope.cells(self._name)
        return self._known_cells

    def _named(self, error: Error) -> Error:
        return of_variable(error, self._scope.reader.path, self._name)

    @property
    def shape(self) -> Shape:
        """The extents. One that differs between steps, or between the blocks of a local array, is None."""
        try:
            return self._cells.shape
        except InvalidError as error:
            raise self._named(error) from None

    @property
    def dtype(self) -> DType:
        """Strings are objects. If the type changes between steps, it is the one that holds them all."""
        try:
            return self._cells.dtype_in(())
        except InvalidError as error:
            raise self._named(error) from None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int | None:
        """The number of cells, or None if the shape varies."""
        shape = self.shape
        return None if None in shape else math.prod(cast(tuple[int, ...], shape))

    @property
    def nbytes(self) -> int | None:
        """The memory that reading all of it takes, or None if the shape varies."""
        size = self.size
        return None if size is None else size * self.dtype.itemsize

    def read(self, key: object = (), *, out: Any = None, fill_value: Any = None) -> Any:
        """Returns `self[key]`, or fills out with it and returns that.

        An out that is C-contiguous and has the same dtype is filled with no copy. An error leaves it undefined.
        It can be any array with __cuda_array_interface__ or DLPack, on a GPU too.
        The fill_value stands for cells that no block covers, and takes the place of the dataset's.
        """
        if fill_value is None:
            fill_value = self._scope.reader.fill_value
        try:
            if out is not None and not isinstance(out, np.ndarray):
                self._read_into_foreign(key, out, fill_value)
                return out
            if out is not None and not out.flags.writeable:
                raise WrongTypeError("out must be a writable array, and this one is read-only")
            cells, rest = _narrowed(self._cells, key)
            shape = cells.shape
            box = None if None in shape else box_of(rest, cast(tuple[int, ...], shape))
            if box is None or 0 in box[1] or (type(cells) is SeriesCells and not cells.history.is_uniform):
                found = gather(cells, rest, fill_value, first_axis=int(cells is not self._cells))
                return found if out is None else _copy_into(out, found)
            start, count, stride, result_shape = box
            dtype = cells.dtype_in(())
            if out is not None and _fits(out, result_shape, dtype):
                cells.fill(np.asarray(out), start, count, stride, fill_value)
                return out
            found = cells.reader.recycler.empty(result_shape, dtype)
            cells.fill(found, start, count, stride, fill_value)
            if out is not None:
                return _copy_into(out, found)
        except Error as error:
            raise self._named(error) from None
        return found if result_shape else found[()]

    def _read_into_foreign(self, key: object, out: object, fill_value: Any) -> None:
        from paso._foreign_out import borrow_out, fill_directly  # Most readers are spared the time.

        view = borrow_out(out)
        if isinstance(view, np.ndarray):
            self.read(key, out=view, fill_value=fill_value)
        elif fill_value is not None or not fill_directly(view, *_narrowed(self._cells, key)):
            view.fill_from(self.read(key, out=np.empty(view.shape, view.dtype), fill_value=fill_value))

    def __getitem__(self, key: object) -> Any:
        """Reads what NumPy would select, and nothing else. The names of a struct's fields select those."""
        cells = self._known_cells
        if cells is None:
            found = self._read_at_an_end(key)
            if found is not None:
                return found
            cells = self._cells
        elif self._scope.step is not None:  # In a file that is closed, the read itself says so.
            self._scope.check_open()
        found = read_small(cells, key)
        if found is not None:
            return found
        if isinstance(key, str):
            return self._read_field(key)
        return self.read(key)

    def _read_at_an_end(self, key: object) -> Any:
        """Reads from the first or last step of a long file, without the pass over all steps that counts them.

        It returns None for any other key, and leaves it to the general way to word an error.
        """
        scope = self._scope
        if not isinstance(scope, FileScope) or self._reads_at_ends >= _MOST_READS_AT_ENDS:
            return None
        index, rest = split_step(key)
        step_count = scope.reader.snapshot.step_count
        if step_count <= QUICK_STEPS or index not in (0, -1):
            return None
        self._reads_at_ends += 1
        try:
            return ArrayLike(StepScope(scope.reader, index % step_count), self._name).read(rest)
        except Error:
            return None

    def _read_field(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise self._named(InvalidError(f"it has no field {quoted(name)}"))
        return self.read()[name]

    @property
    def oindex(self) -> "OuterIndexer":
        """Indexing in which each list selects along its own axis: `v.oindex[0, [1, 5], [2, 3]]` has shape (2, 2)."""
        return OuterIndexer(self)

    def min(self, *arguments: Any, **options: Any) -> Any:
        """Returns the least cell, passing over NaN. It reads no data if the writer kept statistics.

        With an axis or any other argument, and so in np.min, it is NumPy's min of all the data, which shows a NaN.
        """
        if not arguments and not options:
            return self._bound(0)
        return np.min(np.asarray(self), *arguments, **options)

    def max(self, *arguments: Any, **options: Any) -> Any:
        """Is min for the greatest cell."""
        if not arguments and not options:
            return self._bound(1)
        return np.max(np.asarray(self), *arguments, **options)

    def _bound(self, end: int) -> Any:
        """Returns the least cell for 0, and the greatest for 1."""
        raise NotImplementedError

    def __len__(self) -> int:
        cells = self._cells
        if isinstance(cells, SeriesCells):
            return cells.history.length
        if not cells.shape:
            raise self._named(WrongTypeError("a single value has no len()"))
        return cells.shape[0] or 0

    def __iter__(self) -> Iterator[Any]:
        return map(self.read, range(len(self)))

    def __bool__(self) -> bool:
        """A single value is as true as it reads. Anything else is true, as in h5py."""
        return bool(self.read()) if not isinstance(self._cells, SeriesCells) and not self.shape else True

    def __eq__(self, other: object) -> Any:
        """Compares the cells with a value or an array, so that `step["n"] == 3` is not false for every step."""
        return self.read() == other if isinstance(other, _COMPARABLE) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return self.read() != other if isinstance(other, _COMPARABLE) else NotImplemented

    __hash__ = object.__hash__

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise self._named(InvalidError("it cannot become an array without being read, which copy=False forbids"))
        return np.asarray(self.read(...), dtype)


class OuterIndexer:
    """See ArrayLike.oindex."""

    def __init__(self, array: ArrayLike) -> None:
        self._array = array

    def __getitem__(self, key: object) -> Any:
        return self.read(key)

    def read(self, key: object, *, fill_value: Any = None) -> Any:
        """Returns `self[key]`. The fill_value takes the place of the dataset's."""
        array = self._array
        if fill_value is None:
            fill_value = array._scope.reader.fill_value
        try:
            return gather(array._cells, key, fill_value, is_outer=True)
        except Error as error:
            raise array._named(error) from None
