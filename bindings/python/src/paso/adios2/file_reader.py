"""Random access to a file's steps."""

from typing import TYPE_CHECKING, Any, overload

from paso.adios2.io import IO
from paso.adios2.stream import Path, Stream

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


class FileReader(Stream):
    """A Stream in mode "rra". Before the path may come an IO, or what another reader's get_metadata returned."""

    @overload
    def __init__(self, path: Path, /, comm: "Intracomm | None" = None) -> None: ...

    @overload
    def __init__(self, io: IO, /, path: Path, comm: "Intracomm | None" = None) -> None: ...

    @overload
    def __init__(self, metadata: bytes, /, path: Path) -> None: ...

    def __init__(self, first: "Path | IO | bytes", /, *arguments: Any, **keywords: Any) -> None:
        if isinstance(first, IO):
            self._open_file(first, *arguments, **keywords)
        elif isinstance(first, bytes):
            self._open_file(None, *arguments, **keywords)  # paso reads the metadata from the file all the same.
        else:
            self._open_file(None, first, *arguments, **keywords)

    def _open_file(self, io: IO | None, path: Path, comm: "Intracomm | None" = None) -> None:
        if io is None:
            self._open_alone(path, "rra", comm)
        else:
            self._open_in(io, path, "rra", comm)

    def __repr__(self) -> str:
        return f"<adios.file named {self._io._name}>"
