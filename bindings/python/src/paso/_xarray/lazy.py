"""Arrays that are read when xarray indexes them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray
from xarray.backends import BackendArray
from xarray.core import indexing

from paso._errors import UnwrittenError
from paso._native.types import Array, DType
from paso._xarray.chunks import suits_zarr, zarr_chunks
from paso._xarray.source import Source

# The key in a variable's encoding whose value tells its cells from all others.
TOKEN = "paso_token"


@dataclass(frozen=True, eq=False)
class Selected:
    """What an array shows of a stored variable."""

    name: str
    # The variable is in one step only, and shows no axis for steps.
    hides_step: bool
    # The names that lead to a field of a struct, or none.
    field: tuple[str, ...]
    fill_value: Any


class LazyArray(BackendArray):
    def __init__(self, source: Source, selected: Selected, shape: tuple[int, ...], dtype: DType) -> None:
        self.source = source
        self.selected = selected
        self.shape = shape
        self._dtype = dtype

    @property
    def dtype(self) -> DType:
        return self._dtype

    def __dask_tokenize__(self) -> str:
        return f"{self.source.token} {self.selected}"

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self.read)

    def read(self, key: tuple[Any, ...]) -> Array:
        """Takes an integer, a slice or an index array for each axis. Each selects along its own."""
        selected = self.selected
        stored_key = (0, *key) if selected.hides_step else key
        if not selected.field:
            return np.asarray(self._read_stored(stored_key), self.dtype)
        axes = self.source.root[selected.name].ndim
        cells = np.asarray(self._read_stored(stored_key[:axes]))
        for name in selected.field:
            cells = cells[name]
        field_key = stored_key[axes:]
        for place, item in enumerate(field_key, 1):
            later_axes = [slice(None)] * (len(field_key) - place)
            cells = cells[(..., item, *later_axes)]
        return np.array(cells, self.dtype)

    def _read_stored(self, key: tuple[Any, ...]) -> Any:
        variable = self.source.root[self.selected.name]
        reader = variable.oindex if any(isinstance(item, np.ndarray) for item in key) else variable
        try:
            return reader.read(key, fill_value=self.selected.fill_value)
        except UnwrittenError as error:
            raise UnwrittenError(f"{error} (it is an option of open_dataset)") from None


class LazyVariable(xarray.Variable):
    """Gives dask a name that stands for its cells, and tells to_zarr how to store uneven chunks.

    xarray makes that name from the path and its time of modification. A BP dataset is a folder, whose time stays
    when a run is appended to or written anew. dask would then take the chunks of one run for those of the other.
    """

    __slots__ = ()

    def chunk(self, *arguments: Any, **options: Any) -> Any:
        from dask.base import tokenize  # Opening needs no dask.

        naming = options.get("from_array_kwargs") or {}
        if naming.get("name"):
            options["from_array_kwargs"] = {**naming, "name": f"{naming['name']}-{tokenize(self.encoding.get(TOKEN))}"}
        chunked = self.to_base_variable().chunk(*arguments, **options)
        chunks = chunked.chunks or ()
        if self.size and suits_zarr(chunks, self.dtype.itemsize) and (equal := zarr_chunks(chunks)):
            chunked.encoding = {**chunked.encoding, "chunks": equal}
        return chunked
