"""The engine "paso" of xarray.open_dataset, open_datatree, open_groups and open_mfdataset."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray
from xarray.backends import BackendEntrypoint

from paso._errors import NotFoundError
from paso._group import Group
from paso._names import quoted
from paso._native.url import redacted
from paso._open import open as open_run
from paso._xarray.entries import Describer
from paso._xarray.groups import datasets_of
from paso._xarray.openpmd import with_iteration

_EXTENSIONS = (".bp", ".bp3", ".bp4", ".bp5", ".nersc", ".ildg", ".scidac", ".milc", ".openqcd")
_COMPLAINTS_SHOWN = 10


class PasoBackend(BackendEntrypoint):
    """Opens what paso.open does. Beside xarray's own options, it takes:

    group: the path of the group to open. In a file of an openPMD series, %T stands for its iteration.
    step: the index of the one step to open, with the shapes and attributes that it has.
    fill_value: what cells that no block covers read as. The default is NaN, or an integer variable's _FillValue.
    parameters: ADIOS2's, as for paso.open.
    """

    description = "Open ADIOS2's BP datasets and the files of lattice QCD with paso"
    url = "https://github.com/paso/paso/blob/main/docs/python.md"
    supports_groups = True
    # xarray turns off those that are decoders for decode_cf=False.
    open_dataset_parameters = (
        "filename_or_obj",
        "drop_variables",
        "mask_and_scale",
        "decode_times",
        "decode_timedelta",
        "concat_characters",
        "use_cftime",
        "decode_coords",
        "group",
        "step",
        "fill_value",
        "parameters",
    )

    def guess_can_open(self, filename_or_obj: object) -> bool:
        if not isinstance(filename_or_obj, (str, os.PathLike)):
            return False
        return redacted(os.fsdecode(filename_or_obj)).rstrip("/").lower().endswith(_EXTENSIONS)

    def open_dataset(self, filename_or_obj: Any, **options: Any) -> xarray.Dataset:
        return _open_groups(filename_or_obj, False, **options)["/"]

    def open_groups_as_dict(self, filename_or_obj: Any, **options: Any) -> dict[str, xarray.Dataset]:
        datasets = _open_groups(filename_or_obj, True, **options)
        if options.get("group"):
            # As with xarray's own engines, the paths are then relative.
            return {path[1:] or ".": dataset for path, dataset in datasets.items()}
        return datasets

    def open_datatree(self, filename_or_obj: Any, **options: Any) -> xarray.DataTree:
        datasets = _open_groups(filename_or_obj, True, **options)
        tree = xarray.DataTree.from_dict(datasets)
        for path, dataset in datasets.items():
            tree[path].set_close(dataset._close)
        return tree


def _open_groups(
    path: Any,
    with_descendants: bool,
    *,
    drop_variables: str | Iterable[str] | None = None,
    mask_and_scale: Any = True,
    decode_times: Any = True,
    decode_timedelta: Any = None,
    concat_characters: Any = True,
    use_cftime: Any = None,
    decode_coords: Any = True,
    group: str | None = None,
    step: int | None = None,
    fill_value: Any = None,
    parameters: dict[str, object] | None = None,
) -> dict[str, xarray.Dataset]:
    """Returns datasets by their paths below the group, which is "/"."""
    decoders = {
        "mask_and_scale": mask_and_scale,
        "decode_times": decode_times,
        "decode_timedelta": decode_timedelta,
        "concat_characters": concat_characters,
        "use_cftime": use_cftime,
        "decode_coords": decode_coords,
    }
    dropped = {drop_variables} if isinstance(drop_variables, str) else set(drop_variables or ())
    run = open_run(path, parameters=parameters)
    try:
        root = run if step is None else run.steps[step]
        top = root.get(with_iteration(run, group or "") + "/")
        if not isinstance(top, Group):
            raise NotFoundError(f"{run.path}: there is no group {quoted(group or '/')}")
        describer = Describer(run, root, fill_value)
    except BaseException:
        run.close()
        raise
    try:
        datasets = datasets_of(describer, top, with_descendants, dropped, decoders)
        _export_one_complex_type(datasets.values())
        _warn(run.path, describer.complaints)
    except BaseException:
        # Datasets that were opened earlier may share it by now, and have to open it again.
        describer.source.close()
        run.close()
        raise
    return datasets


def _export_one_complex_type(datasets: Iterable[xarray.Dataset]) -> None:
    """netCDF4 1.7 writes garbage for a complex64 that follows a complex128 in a file."""
    variables = [variable for dataset in datasets for variable in dataset.variables.values()]
    if any(variable.dtype == np.complex128 for variable in variables):
        for variable in variables:
            if variable.dtype == np.complex64:
                variable.encoding["dtype"] = np.dtype(np.complex128)


def _warn(path: str, complaints: list[str]) -> None:
    if not complaints:
        return
    lines = complaints[:_COMPLAINTS_SHOWN]
    if len(complaints) > len(lines):
        lines.append(f"and {len(complaints) - len(lines)} more")
    # The level is that of the program's call of xarray.
    warnings.warn("\n  ".join([f"{path}: not all of it fits xarray:", *lines]), UserWarning, stacklevel=5)
