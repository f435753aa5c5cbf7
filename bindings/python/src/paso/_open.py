"""paso.open."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from paso._dataset import Dataset
from paso._errors import InvalidError
from paso._reader import FileReader, absolute_path
from paso._scope import FileScope

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

    from paso._writer import Writer

_Path: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"


@overload
def open(
    path: _Path,
    mode: Literal["r"] = "r",
    *,
    fill_value: Any = None,
    parameters: Mapping[str, object] | None = None,
    comm: "Intracomm | None" = None,
) -> Dataset: ...
@overload
def open(
    path: _Path,
    mode: Literal["w", "a", "x"],
    *,
    in_place: bool = False,
    compression: str | None = None,
    engine: str | None = None,
    parameters: Mapping[str, object] | None = None,
    comm: "Intracomm | None" = None,
) -> "Writer": ...
def open(
    path: _Path,
    mode: str = "r",
    *,
    fill_value: Any = None,
    in_place: bool = False,
    compression: str | None = None,
    engine: str | None = None,
    parameters: Mapping[str, object] | None = None,
    comm: "Intracomm | None" = None,
) -> "Dataset | Writer":
    """Opens a dataset. To read, the path may be a URL: http://, https:// or s3://.

    mode:
        "r" reads a BP5, BP4, BP3 or lattice file, with the steps that it has now. See paso.follow for later ones.
        "w" writes. A new dataset grows in place: it can be followed, and its ended steps survive any failure.
            An old one stays until the new one has closed well, and a failure drops the new steps.
        "a" adds steps to a dataset, or starts one.
        "x" is "w" that refuses a path where something is.
    fill_value: what cells that no block covers read as. Without it, they are an UnwrittenError.
    in_place: "w" empties an old dataset at once, and goes on as with a new one. It suits the rerun of a long job.
    compression: for every array that is written without its own, such as "zstd". ZFP is only for those of floats.
    engine: "SST" writes a stream.
    parameters: ADIOS2's, such as {"Threads": 4}.
    comm: an mpi4py communicator, whose ranks all make this call. Those of a writer also take each step, and close.
    """
    if mode == "r":
        if in_place or compression is not None or engine is not None:
            raise InvalidError("in_place, compression and engine are for writing; paso.follow reads a stream")
        reader = FileReader(absolute_path(path), dict(parameters or {}), fill_value, comm=comm)
        reader.warn_if_cut_short()
        return Dataset(FileScope(reader))
    if mode not in ("w", "a", "x"):
        raise InvalidError(f'{mode!r} is no mode: use "r", "w", "a" or "x"')
    if fill_value is not None:
        raise InvalidError("fill_value is for reading")
    from paso._writer import Writer  # Readers are spared the time.

    return Writer(absolute_path(path), mode, in_place, compression, engine, parameters or {}, comm)
