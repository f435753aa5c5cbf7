"""paso.open."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from paso._dataset import Dataset
from paso._errors import InvalidError
from paso._reader import FileReader, absolute_path
from paso._scope import FileScope


def open(
    path: "str | bytes | os.PathLike[str] | os.PathLike[bytes]",
    mode: Literal["r"] = "r",
    *,
    fill_value: Any = None,
    parameters: Mapping[str, object] | None = None,
) -> Dataset:
    """Opens a BP5, BP4, BP3 or lattice file, with the steps that it has now. See paso.follow for later ones.

    fill_value: what cells that no block covers read as. Without it, they are an UnwrittenError.
    parameters: ADIOS2's, such as {"Threads": 4}.
    """
    if mode != "r":
        raise InvalidError(f"{mode!r} is no mode")
    reader = FileReader(absolute_path(path), dict(parameters or {}), fill_value)
    reader.warn_if_cut_short()
    return Dataset(FileScope(reader))
