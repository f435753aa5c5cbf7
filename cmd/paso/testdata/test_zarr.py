"""paso export's Zarr, judged by zarr-python, xarray and TensorStore. PASO_COMMAND names the program."""

import json
import os
import subprocess
import warnings
from pathlib import Path

import adios2
import numpy as np
import pytest
import tensorstore
import xarray
import zarr

import paso

ROOT = Path(__file__).resolve().parents[3]
TESTDATA = ROOT / "internal" / "testing" / "testenv" / "testdata" / "2.12.1"
KEPT = ROOT / "internal" / "testing" / "release" / "testdata"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*args):
    return subprocess.run([os.environ["PASO_COMMAND"], *args], capture_output=True, text=True, check=False)


def export(source, *flags):
    """Writes out.zarr, and returns the notes."""
    done = command("export", source, "-o", "out.zarr", *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


def write(steps, attributes=None):
    with paso.open("run.bp", "w") as run:
        run.attrs.update(attributes)
        for variables in steps:
            with run.step() as step:
                for name, cells in variables.items():
                    step[name] = cells
    return "run.bp"


def by_tensorstore(path):
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": os.path.abspath(path)}}
    return tensorstore.open(spec, read=True).result()


def exported_tree():
    """Also has the other two read every array, and checks the metadata that is not consolidated."""
    for document in Path("out.zarr").rglob("zarr.json"):
        json.loads(document.read_bytes().decode(), parse_constant=pytest.fail)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        tree = xarray.open_datatree("out.zarr", engine="zarr").load()
    xarray.testing.assert_identical(tree, xarray.open_datatree("out.zarr", engine="zarr", consolidated=False))
    for path, array in zarr.open_group("out.zarr", mode="r").members(max_depth=None):
        if isinstance(array, zarr.Array) and array.dtype.kind != "T":
            other = by_tensorstore(f"out.zarr/{path}")
            assert other.domain.labels == tuple(array.metadata.dimension_names or ())
            np.testing.assert_array_equal(other.read().result(), array[...], strict=True)
    return tree


def plain(attributes):
    kept = {name: value for name, value in attributes.items() if not name.endswith(".by_step")}
    return {name: value.tolist() if hasattr(value, "tolist") else value for name, value in kept.items()}


def assert_same(got, want):
    xarray.testing.assert_equal(got, want)
    assert plain(got.attrs) == plain(want.attrs)
    for name, variable in want.variables.items():
        assert got[name].dtype == variable.dtype or variable.dtype.kind == "U", name
        assert plain(got[name].attrs) == plain(variable.attrs), name


def assert_is_the_backends(source, **options):
    got = exported_tree()
    want = xarray.open_datatree(source, engine="paso", **options)
    paths = {node.path for node in want.subtree}
    assert {node.path for node in got.subtree} == paths
    for path in paths:
        assert_same(got[path].to_dataset(), want[path].to_dataset())


@pytest.mark.parametrize(
    ("name", "unfit"),
    [
        ("bp5_basic", []),
        ("bp5_types", ["a_f80", "s_f80"]),
        ("bp5_attrs", []),
        ("bp5_colmajor", []),
        ("bp5_struct", []),
        ("bp5_local", ["la", "joined"]),
        ("bp5_shapes", ["grow"]),
        ("bp4_agg2", []),
        ("bp3_bzip2", []),
    ],
)
@pytest.mark.filterwarnings("ignore:.*not all of it fits")
def test_what_adios2_wrote(name, unfit):
    source = TESTDATA / f"{name}.bp"
    if unfit:
        refusal = command("export", source, "--fill=7", "-o", "out.zarr").stderr
        assert all(f'variable "{variable}"' in refusal for variable in unfit), refusal
        assert not os.listdir()
    export(source, "--fill=7", *(f"--omit={variable}" for variable in unfit))
    assert_is_the_backends(source, drop_variables=unfit, fill_value=7)


@pytest.mark.parametrize("name", ["gauge.nersc", "gauge.ildg", "fields.scidac", "column-major.bp", "zfp.bp"])
def test_lattice_files_and_kept_datasets(name):
    export(KEPT / "v1" / name)
    assert_is_the_backends(KEPT / "v1" / name)


def write_every_kind():
    cells = np.arange(24.0).reshape(4, 6)
    record = np.dtype([("id", "i4"), ("is", "?"), ("m", "f4", (2, 2)), ("in", [("a", "u2")]), ("one", "f8", (1,))])
    with paso.open("run.bp", "w") as run:
        run.attrs.update({"title": "grün", "g/h/only": [1, 2], "T/unit": "K", "step/unit": "cycles", "NAME": 1.0})
        run.attrs.update({"T/z": 1 + 2j, "T/big": np.uint64(2**64 - 1), "T/bounds": [0.5], "T/tenth": np.float32(0.1)})
        run.attrs.update({"masked/_FillValue": -1.0, "counts/_FillValue": np.int16(-9)})
        for n in range(4):
            with run.step() as step:
                step["step"] = np.int32(100 * n)
                step.write("T", cells + n, axes=["y", "x"])
                step.write("g/other", cells[:3] * 0, axes=["y", "z"])
                step.write("g/same", cells.astype("c8"), axes=["y", "x"])
                step["x"] = np.linspace(0, 1, 6)
                step["y"] = np.arange(4) + n
                step["g/x"] = 1.5
                step["g/step"] = n
                step["t"] = n / 2
                step["T/rate"] = cells > n
                step["zeros"] = np.zeros(3, "i8")
                step["masked"] = cells[0] - n
                step["nothing"] = np.zeros((0, 2))
                step["note"] = "é" * n
                step["p"] = np.array([(n, n % 2, [[1, 2], [3, n]], (7,), [0.5])] * 3, record)
                step.write("holes", cells[:2], shape=(4, 6), start=(n % 2, 0))
                step.write("counts", np.ones(2, "i2"), shape=(5,), start=(n,))
                if n == 2:
                    step["once"] = cells
                    step["single"] = 3
                if n != 1:
                    step["some"] = cells[0]
                    step["some2"] = n
    return "run.bp"


def test_every_kind_is_as_in_the_backend():
    notes = export(write_every_kind())
    assert_is_the_backends("run.bp")
    assert_same(xarray.open_zarr("out.zarr"), xarray.open_dataset("run.bp", engine="paso"))
    assert 'variable "holes" has cells that no block covers' in notes
    assert 'group "T" is named "T_"' in notes


def test_one_step_has_no_axis():
    export(write_every_kind(), "--steps", "2")
    got = exported_tree()
    for node in xarray.open_datatree("run.bp", engine="paso", step=2).subtree:
        assert_same(got[node.path].to_dataset(), node.to_dataset())
    assert got["T"].dims == ("y", "x")


def test_odd_names_stay_inside():
    names = ["..", "../up", "/etc/x", "a//b", "a/./b", "a/b/", "b\\..\\c", "zarr.json", "zarr.json/x", "c", "c.0", "/c"]
    names += ["T", "t", "T/u", "a\tb", "a_b", "e\u0301", "\u00e9", "n" * 300, "n" * 301, "end ", "caf\udce9", "step"]
    names += ["__x", "_", "\x01"]
    export(write([{name: np.full(2, i) for i, name in enumerate(names)}]))
    assert_is_the_backends("run.bp")
    assert sorted(os.listdir()) == ["out.zarr", "run.bp"]


def test_attributes_that_json_lacks():
    attributes = {"u/limits": [-np.inf, np.nan, 1e300], "u/missing_value": np.nan, "who": "caf\udce9"}
    attributes |= {"third": np.longdouble(1) / 3, "n/_FillValue": "none", "u/_FillValue": np.nan}
    notes = export(write([{"u": np.array([0.0, np.nan]), "n": np.zeros(2, int)}], attributes))
    tree = exported_tree()
    assert zarr.open_array("out.zarr/u").attrs["limits"] == ["-Infinity", "NaN", 1e300]
    assert tree.attrs == {"who": "caf\\xe9", "third": 1 / 3}
    np.testing.assert_array_equal(tree["u"], [[0, np.nan]])
    assert tree["n"].attrs == {"_FillValue_": "none"}
    assert all(f'"{name}"' in notes for name in ("u/limits", "who", "third", "n/_FillValue")), notes


@pytest.mark.parametrize("encoding", ["variable", "group", "file"])
@pytest.mark.filterwarnings("ignore:.*not all of it fits")
def test_openpmd(encoding):
    python = Path(os.environ["PASO_OPENPMD"]) / "bin" / "python"
    subprocess.run([python, ROOT / "bindings" / "tests" / "openpmd" / "series.py", encoding, "write"], check=True)
    if encoding == "group":
        export("series.bp")
        assert_is_the_backends("series.bp")
        return
    if encoding == "variable":
        export("series.bp", "--omit", "*/position*/x")
        assert_is_the_backends("series.bp")
    else:
        export("series_010.bp")
        assert_is_the_backends("series_010.bp")
        export("series_*.bp", "/data/meshes/E/x,/data/meshes/E/y")
        joined = {"engine": "paso", "combine": "nested", "concat_dim": "step", "group": "data/%T/meshes/E"}
        assert_same(exported_tree()["data/meshes/E"].to_dataset(), xarray.open_mfdataset("series_*.bp", **joined))
    whole = exported_tree()
    assert whole["data"].attrs["time.by_step"] == [0, 5, 10]
    export("series.bp" if encoding == "variable" else "series_*.bp", "*/E/?", "--box", "1::2,2", "--steps", "1:")
    want = whole["data/meshes/E"].to_dataset().isel(step=slice(1, None), y=slice(1, None, 2), x=2, drop=True)
    xarray.testing.assert_equal(exported_tree()["data/meshes/E"].to_dataset(), want)


def random_slice(random, extent):
    start, end = sorted(random.integers(0, extent + 1, 2))
    stride = random.integers(1, 4)
    return [
        (":", slice(None)),
        (":", slice(None)),
        (f"{start}:{end}:{stride}", slice(start, end, stride)),
        (f"::{stride}", slice(None, None, stride)),
        (str(start % extent), start % extent),
    ][random.integers(5)]


@pytest.mark.parametrize("seed", range(24))
def test_random_shapes_and_selections(seed):
    random = np.random.default_rng(seed)
    dtype = np.dtype(random.choice(["u1", "i2", "f4", "i8", "c16"]))
    shares = random.dirichlet(np.ones(2 + seed % 4))
    shape = np.maximum((random.uniform(2e5, 2e7) / dtype.itemsize) ** shares, 1).astype(int)
    shape[0] = min(shape[0], 500)
    cells = random.integers(0, 200, shape).astype(dtype)
    texts, key = zip(*(random_slice(random, extent) for extent in shape), strict=True)
    export(write([{"u": step} for step in cells]), "--steps", texts[0], "--box", ",".join(texts[1:]))
    tree = exported_tree()
    np.testing.assert_array_equal(tree["step"], np.arange(len(cells))[key[0]])
    if tree["step"].size:
        np.testing.assert_array_equal(tree["u"], cells[key], strict=True)


def test_many_strings_are_sharded():
    texts = [str(n) * (n % 7) * 2000 for n in range(100)]
    export(write([{"s": text} for text in texts]))
    array = zarr.open_array("out.zarr/s")
    assert array.shards is not None
    assert array[:].tolist() == texts


def test_an_array_of_several_shards():
    cells = np.zeros((3, 601, 599, 513), "u1")
    cells[:, ::7, ::11, ::13] = np.random.default_rng(1).integers(1, 255, (3, 86, 55, 40))
    export(write([{"u": step} for step in cells]))
    assert len(os.listdir("out.zarr/u")) > 2
    key = np.s_[:, 595:, :, 300:]
    np.testing.assert_array_equal(zarr.open_array("out.zarr/u")[key], cells[key])
    np.testing.assert_array_equal(by_tensorstore("out.zarr/u")[2].read().result(), cells[2])


@pytest.mark.parametrize(("cells", "place"), [(10, 20), (10**6, 5000), (10**6, -9)], ids=["chunk", "shard", "index"])
def test_a_flipped_byte_is_noticed(cells, place):
    export(write([{"u": np.random.default_rng(1).random(cells)}]))
    file = Path("out.zarr/u/c.0.0")
    stored = bytearray(file.read_bytes())
    stored[place] ^= 1
    file.write_bytes(stored)
    with pytest.raises(ValueError, match="checksum"):
        zarr.open_array("out.zarr/u")[...]
    with pytest.raises(ValueError, match="checksum"):
        xarray.open_zarr("out.zarr").load()
    with pytest.raises(ValueError, match="(?i)checksum|digest"):
        by_tensorstore("out.zarr/u").read().result()


@pytest.mark.parametrize("out", ["a 'b\" é\x1b.nc", "out.h5"])
@pytest.mark.parametrize("words", [["export", "-o"], ["convert"]])
def test_the_line_of_python_makes_netcdf(words, out):
    source = "it's \"\\n\udcff.bp"
    os.rename(write([{"g/z": np.array([n, 1j])} for n in range(2)]), source)
    refusal = command(words[0], source, *words[1:], out)
    assert refusal.returncode == 2
    exec(refusal.stderr[refusal.stderr.index("import xarray") :], {})
    with xarray.open_datatree(out, engine="netcdf4", auto_complex=True) as tree:
        np.testing.assert_array_equal(tree["g/z"], [[0, 1j], [1, 1j]])


def test_the_kept_store_reads():
    got = xarray.open_datatree(Path(__file__).parent / "kept.zarr", engine="zarr")
    assert got["g/u"].dims == ("step", "axis0_400", "axis1_500")
    np.testing.assert_array_equal(got["g/u"][:, -1, -1], [0.5, 1.5])


def test_local_arrays():
    cells = np.arange(3 * 4 * 5.0).reshape(3, 4, 5)
    with adios2.Stream("run.bp", "w") as stream:
        for blocks in cells:
            stream.begin_step()
            for block in blocks:
                stream.write("u", block, [], [], [5])
            stream.end_step()
    export("run.bp")
    assert_is_the_backends("run.bp")
    export("run.bp", "--block", "2", "--box", "1::2")
    np.testing.assert_array_equal(exported_tree()["u"], cells[:, 2, 1::2])
