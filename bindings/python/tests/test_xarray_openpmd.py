"""Series that openPMD-api wrote."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

xarray = pytest.importorskip("xarray")

CELLS = np.arange(12.0).reshape(3, 4)
NUMBERS = [50, 100, 150]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    prefix = os.environ.get("PASO_OPENPMD")
    if not prefix:
        pytest.skip("PASO_OPENPMD does not name an installation of openPMD-api")
    folder = tmp_path_factory.mktemp("openpmd")
    script = Path(__file__).with_name("write_openpmd_series.py")
    subprocess.run([Path(prefix, "bin", "python"), "-I", script, folder], check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "group", "options"),
    [("file_100.bp", "data/100", {}), ("group.bp", "data/100", {}), ("variable.bp", "data", {"step": 1})],
)
def test_one_iteration(folder, name, group, options):
    meshes = xarray.open_datatree(folder / name, group=f"{group}/meshes", **options)
    field = meshes["E"].to_dataset()
    assert np.array_equal(field.E_x.squeeze(), CELLS + 100)
    assert meshes["rho"].sel(y=1.5, x=6.0).item() == CELLS[1, 3] + 100
    assert meshes["rho"].x.attrs == {"unitSI": 1e-6}
    assert meshes["window"].x_4.values.tolist() == [1, 3, 5, 7]
    assert meshes["fortran"].dims[-2:] == ("v", "u")
    assert meshes["fortran"].u.values.tolist() == [1, 1.5, 2, 2.5]
    assert meshes["cylinder"].dims[-3:] == ("mode", "r", "z")


def test_a_window_that_moves_has_no_coordinates(folder):
    meshes = xarray.open_dataset(folder / "variable.bp", group="data/meshes")
    assert np.array_equal(meshes.rho.sel(y=1.0, x=0.0), NUMBERS)
    assert list(meshes.window.coords) == ["step"]


def test_a_file_for_each_iteration(folder):
    with xarray.open_mfdataset(f"{folder}/file_*.bp", group="data/%T/meshes/E") as field:
        assert field.step.values.tolist() == NUMBERS
        assert np.array_equal(field.E_x[:, 0, 0], NUMBERS)


@pytest.mark.parametrize("name", ["file_100.bp", "group.bp", "variable.bp"])
def test_export(folder, name, tmp_path):
    tree = xarray.open_datatree(folder / name)
    tree.to_netcdf(tmp_path / "series.nc")
    tree.to_zarr(tmp_path / "series.zarr", consolidated=False)
    with xarray.open_datatree(tmp_path / "series.nc") as copy:
        xarray.testing.assert_equal(copy, tree)
    xarray.testing.assert_equal(xarray.open_datatree(tmp_path / "series.zarr", consolidated=False), tree)
