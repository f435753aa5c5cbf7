"""Read and write ADIOS2's datasets and streams, with NumPy's indexing.

with paso.open("run.bp") as run:
    run["T"][-1, 100:200, ::2]  # steps first, then the array's axes

for step in paso.follow("run.bp"):
    step["T"][...]

with paso.open("out.bp", "w") as run:
    with run.step() as step:
        step["T"] = array
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from paso._errors import (
    AccessError,
    DamagedError,
    DatasetExistsError,
    DatasetNotFoundError,
    Error,
    InvalidError,
    LockedError,
    NotFoundError,
    NotReadyError,
    OutOfRangeError,
    RewoundError,
    StorageError,
    UnsupportedError,
    UnwrittenError,
    WriterDiedError,
    WrongTypeError,
)

__all__ = [
    "AccessError",
    "Attributes",
    "Block",
    "DamagedError",
    "Dataset",
    "DatasetExistsError",
    "DatasetNotFoundError",
    "Error",
    "Follower",
    "Group",
    "InvalidError",
    "LockedError",
    "NotFoundError",
    "NotReadyError",
    "OutOfRangeError",
    "RewoundError",
    "Step",
    "StorageError",
    "UnsupportedError",
    "UnwrittenError",
    "Variable",
    "Writer",
    "WriterAttributes",
    "WriterDiedError",
    "WriterStep",
    "WrongTypeError",
    "follow",
    "open",
]

# These are imported at their first use. xarray imports paso in every program that opens a file.
_MODULE_OF = {
    "Attributes": "_attributes",
    "Block": "_variable",
    "Dataset": "_dataset",
    "Follower": "_follow",
    "Group": "_group",
    "Step": "_group",
    "Variable": "_variable",
    "Writer": "_writer",
    "WriterAttributes": "_writer_attributes",
    "WriterStep": "_writer_step",
    "follow": "_follow",
    "open": "_open",
}

if TYPE_CHECKING:
    from paso._attributes import Attributes
    from paso._dataset import Dataset
    from paso._follow import Follower, follow
    from paso._group import Group, Step
    from paso._open import open
    from paso._variable import Block, Variable
    from paso._writer import Writer
    from paso._writer_attributes import WriterAttributes
    from paso._writer_step import WriterStep
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'paso' has no attribute {name!r}")
        globals()[name] = getattr(_import_module(f"paso.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
