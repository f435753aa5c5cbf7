"""to_netcdf and to_zarr, judged by the libraries of those formats."""

from pathlib import Path

import numpy as np
import pytest

import paso

xarray = pytest.importorskip("xarray")
netCDF4 = pytest.importorskip("netCDF4")
h5py = pytest.importorskip("h5py")
zarr = pytest.importorskip("zarr")

CELLS = np.arange(2 * 10 * 6.0).reshape(2, 10, 6)
TESTDATA = Path(__file__).resolve().parents[3] / "internal" / "testing" / "testenv" / "testdata"


@pytest.fixture(params=[None, {}], ids=["lazy", "dask"])
def tree(tmp_path, request):
    with paso.open(tmp_path / "run.bp", "w") as run:
        run.attrs["NAME"] = "reserved"
        run.attrs["#1\tof 2 "] = np.array([1, 2], np.uint8)
        run.attrs["T/impedance"] = 1 + 2j
        run.attrs["T/precise"] = np.longdouble(0.5)
        run.attrs["T/tags"] = ["a", "b"]
        for name in ("bounds", "coordinates", "dtype", "grid_mapping", "units", "calendar"):
            run.attrs[f"T/{name}"] = [0.0, 1.0]
        for cells in CELLS:
            with run.step() as step:
                for first, end in ((0, 3), (3, 6), (6, 10)):
                    step.write("T", cells[first:end], shape=(10, 6), start=(first, 0), axes=["x", "m/s"])
                step["x"] = cells[:, 0]
                step["T/rate"] = cells[0].astype(np.longdouble)
                step["-\\-"] = cells[0] > 2
                step["note"] = "grün"
                step["nothing"] = np.zeros((0, 2))
                step["g/p"] = np.array([(1, b"ab")], [("id", "i4"), ("tag", "S2")])
    return xarray.open_datatree(tmp_path / "run.bp", chunks=request.param)


def check_arrays(root):
    assert np.array_equal(root["T"][:], CELLS)
    assert np.array_equal(root["x"][:], CELLS[:, :, 0])
    assert np.array_equal(root["T_/rate"][:], CELLS[:, 0])
    assert np.array_equal(root["_-_-"][:], CELLS[:, 0] > 2)
    assert np.array_equal(root["g/p.id"][:], [[1], [1]])


def test_netcdf(tree, tmp_path):
    tree.to_netcdf(tmp_path / "run.nc")
    with netCDF4.Dataset(tmp_path / "run.nc") as root:
        check_arrays(root)
        assert root["T"].dimensions == ("step", "x", "m_s")
        assert (root["T"].impedance.tolist(), root["T"].precise, root["T"].tags) == ([1, 2], 0.5, ["a", "b"])
        assert (root.NAME_, root.getncattr("_#1_of 2_").tolist()) == ("reserved", [1, 2])
        assert root["note"][1] == "grün"
    with h5py.File(tmp_path / "run.nc") as root:
        assert np.array_equal(root["T"], CELLS)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.filterwarnings("ignore:The data type .* does not have a Zarr V3 specification")
def test_zarr(tree, tmp_path, zarr_format):
    tree.to_zarr(tmp_path / "run.zarr", zarr_format=zarr_format, consolidated=False)
    root = zarr.open_group(tmp_path / "run.zarr")
    check_arrays(root)
    assert (root["T"].attrs["impedance"], root["T"].attrs["tags"]) == ([1, 2], ["a", "b"])
    assert root["note"][1] == "grün"


@pytest.mark.parametrize("name", ["bp5_types.bp", "bp5_attrs.bp", "bp5_colmajor.bp"])
def test_files_of_adios2(name, tmp_path):
    path = TESTDATA / "2.9.2" / name
    run = xarray.open_dataset(path, chunks={})
    run.to_netcdf(tmp_path / "run.nc", auto_complex=True)
    run.to_zarr(tmp_path / "run.zarr", consolidated=False)
    with netCDF4.Dataset(tmp_path / "run.nc", auto_complex=True) as netcdf:
        netcdf.set_auto_mask(False)
        for root in (netcdf, zarr.open_group(tmp_path / "run.zarr")):
            for key, variable in paso.open(path).variables.items():
                expected = variable[...].astype(float) if variable.dtype == np.longdouble else variable[...]
                np.testing.assert_array_equal(root[key][...].reshape(expected.shape), expected, key)
