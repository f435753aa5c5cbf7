"""The forms that datasets take in xarray."""

import numpy as np
import pytest

import paso
from paso._native.dataset import DatasetHandle
from paso._native.header import Kind, Mode
from paso._native.selection import EVERYTHING

xarray = pytest.importorskip("xarray")

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CELLS = np.arange(4 * 10 * 6.0).reshape(4, 10, 6)


def write(path, steps, attributes=None):
    with paso.open(path, "w") as run:
        for name, value in (attributes or {}).items():
            run.attrs[name] = value
        for variables in steps:
            with run.step() as step:
                for name, value in variables.items():
                    step[name] = value
    return path


@pytest.fixture
def path(tmp_path, write_with_adios2):
    steps = [{"T": cells, "P": -cells, "time": 0.5 * n, "g/u": cells[0]} for n, cells in enumerate(CELLS)]
    return write_with_adios2(tmp_path / "run.bp", steps, {"title": "heat", "T/unit": "K", "g/kind": "edge"}, blocks=3)


def test_a_dataset_of_adios2(path):
    with xarray.open_dataset(path, engine="paso", chunks={}) as run:
        assert np.array_equal(run.T.mean("step"), CELLS.mean(0))
        assert run.T.dims == ("step", "axis0_10", "axis1_6")
        assert (run.T + run.P).shape == CELLS.shape
        assert run.step.values.tolist() == [0, 1, 2, 3]
        assert run.time.values.tolist() == [0, 0.5, 1, 1.5]
        assert (run.attrs, run.T.attrs) == ({"title": "heat"}, {"unit": "K"})
        assert set(run) == {"T", "P", "time"}


@pytest.mark.parametrize("name", ["run.bp", "run.bp/", "run.bp5", "RUN.BP4"])
def test_the_extension_finds_the_engine(path, name):
    path.rename(path.parent / name)
    assert "T" in xarray.open_dataset(f"{path.parent}/{name}")


def test_a_lattice_file(shared_data):
    path = shared_data / "lattice" / "cps_4x4x4x8_ieee64little.nersc"
    assert np.array_equal(xarray.open_dataset(path).gauge, paso.open(path)["gauge"][...])


@pytest.mark.parametrize(
    "key",
    [
        {"step": -1},
        {"step": slice(None, None, -2), "axis0_10": slice(2, 9, 3)},
        {"step": [3, 0, 0], "axis0_10": 4, "axis1_6": [5, 1]},
        {"axis0_10": slice(5, 5)},
        {"step": 1, "axis0_10": 2, "axis1_6": 3},
        {"step": xarray.Variable("point", [0, 3]), "axis1_6": xarray.Variable("point", [4, 2])},
    ],
)
def test_indexing(path, key):
    expected = xarray.Variable(("step", "axis0_10", "axis1_6"), CELLS).isel(key)
    assert xarray.open_dataset(path).T.isel(key).variable.equals(expected)


def test_only_what_is_indexed_is_read(tmp_path):
    cells = np.random.default_rng(1).random((3, 4096))
    path = write(tmp_path / "run.bp", [{"T": line} for line in cells])
    data = path / "data.0"
    data.write_bytes(data.read_bytes().replace(cells[0, :2].tobytes(), bytes(16)))
    run = xarray.open_dataset(path)
    assert np.array_equal(run.T[1:], cells[1:])
    assert np.array_equal(run.T[0, -100:], cells[0, -100:])
    with pytest.raises(paso.DamagedError):
        run.T.load()


def test_groups(path):
    group = xarray.open_dataset(path, group="/g")
    assert np.array_equal(group.u, CELLS[:, 0])
    assert group.attrs == {"kind": "edge"}
    xarray.testing.assert_identical(xarray.open_datatree(path)["g"].to_dataset(), group)
    assert list(xarray.open_groups(path)) == ["/", "/g"]
    assert list(xarray.open_groups(path, group="g")) == ["."]
    assert "u" in xarray.open_datatree(path, group="g")
    with pytest.raises(KeyError, match="no group 'T'"):
        xarray.open_dataset(path, group="T")


def test_dropping(path):
    assert set(xarray.open_dataset(path, drop_variables="time")) == {"T", "P"}
    tree = xarray.open_datatree(path, drop_variables=["g/u", "P", "step"])
    assert (set(tree.variables), set(tree["g"].variables)) == ({"T", "time"}, set())


def test_cf_conventions(tmp_path):
    attributes = {
        "T/scale_factor": 0.5,
        "T/_FillValue": np.int16(-1),
        "T/coordinates": "time",
        "time/units": "days since 2020-01-01",
    }
    path = write(tmp_path / "run.bp", [{"T": np.array([4, -1], np.int16), "time": n} for n in range(2)], attributes)
    run = xarray.open_dataset(path)
    assert np.array_equal(run.T[0], [2, np.nan], equal_nan=True)
    assert run.coords["time"][1] == np.datetime64("2020-01-02")
    assert xarray.open_dataset(path, mask_and_scale=False).T.dtype == np.int16
    assert xarray.open_dataset(path, decode_times=False).time[1] == 1
    raw = xarray.open_dataset(path, decode_cf=False)
    assert (raw.T.values[0].tolist(), raw.data_vars["time"].values.tolist()) == ([4, -1], [0, 1])


def test_named_axes_and_their_coordinates(tmp_path):
    steps = [{"T": cells, "y": np.arange(6.0) / 2, "edges": np.zeros((11, 6))} for cells in CELLS]
    steps[0]["x"] = 10 * np.arange(10)
    attributes = {"T/paso.axes": ["x", "y"], "edges/paso.axes": ["x", "y"], "x/unit": "m"}
    run = xarray.open_dataset(write(tmp_path / "run.bp", steps, attributes))
    assert (run.T.dims, run.edges.dims) == (("step", "x", "y"), ("step", "x_11", "y"))
    assert np.array_equal(run.T.sel(x=30, y=1.0), CELLS[:, 3, 2])
    assert run.x.attrs["unit"] == "m"


def test_a_coordinate_that_moves_keeps_its_steps(tmp_path):
    steps = [{"T": np.zeros(3), "x": np.arange(3) + (n == 2)} for n in range(4)]
    run = xarray.open_dataset(write(tmp_path / "run.bp", steps, {"T/paso.axes": ["x"]}))
    assert run.T.x.dims == ("step", "x")
    assert run.T.x.values[:, 0].tolist() == [0, 0, 1, 0]


def test_names_of_axes_never_clash(tmp_path):
    square = np.eye(3)
    variables = {"a": square, "b": square, "c": square, "d": np.zeros(4), "z": 1.0, "g/d": np.zeros(5), "g/step": 7}
    attributes = {"b/paso.axes": ["x", "x"], "c/paso.axes": ["step", "z"], "d/paso.axes": "y", "g/d/paso.axes": "y"}
    tree = xarray.open_datatree(write(tmp_path / "run.bp", [variables] * 3, attributes))
    assert [tree[name].dims[1:] for name in ("a", "b", "c", "d", "g/d", "g/step_")] == [
        ("axis0_3", "axis1_3"),
        ("x", "x_3"),
        ("step_3", "z_3"),
        ("y",),
        ("y_5",),
        (),
    ]


def test_a_group_has_its_own_coordinate(tmp_path):
    variables = {"x": np.arange(3), "T": np.zeros(3), "g/x": np.arange(3) + 9, "g/T": np.ones(3), "h/T": np.ones(3)}
    attributes = {f"{name}/paso.axes": ["x"] for name in ("T", "g/T", "h/T")}
    tree = xarray.open_datatree(write(tmp_path / "run.bp", [variables], attributes))
    assert tree["g/T"].x_3.values.tolist() == [9, 10, 11]
    assert tree["h/T"].x.values.tolist() == [0, 1, 2]


def test_a_wrong_list_of_axes_is_passed_over(tmp_path, write_with_adios2):
    path = write_with_adios2(tmp_path / "run.bp", [{"T": CELLS[0]}], {"T/paso.axes": ["x"]})
    with pytest.warns(UserWarning, match="one string for each of its 2 axes"):
        assert xarray.open_dataset(path).T.dims == ("step", "axis0_10", "axis1_6")


def test_variables_of_some_steps(tmp_path):
    steps = [{"step": 100 * n, "T": cells} for n, cells in enumerate(CELLS)]
    steps[0]["mesh"] = CELLS[3]
    for n in (1, 3):
        steps[n].update(u=CELLS[n], v=n)
    run = xarray.open_dataset(write(tmp_path / "run.bp", steps))
    assert run.step.values.tolist() == [0, 100, 200, 300]
    assert np.array_equal(run.T - run.mesh, CELLS - CELLS[3])
    assert run.mesh.attrs == {"paso.step": 0}
    assert np.array_equal(run.u.sel(step_u=300), CELLS[3])
    assert run.v.step_u.values.tolist() == [100, 300]


def test_a_shape_that_changes_needs_one_step(tmp_path):
    path = write(tmp_path / "run.bp", [{"n": n, "a": np.arange(n), "b": np.arange(n)} for n in (2, 3, 4)])
    with pytest.warns(UserWarning, match="(?s)'a': its shape changes.*'b'") as caught:
        assert set(xarray.open_dataset(path)) == {"n"}
    assert [warning.filename for warning in caught] == [__file__]
    assert set(xarray.open_dataset(path, drop_variables=["a", "b"])) == {"n"}
    last = xarray.open_dataset(path, step=-1, chunks={})
    assert (last.a.values.tolist(), last.n.values.tolist(), last.step.item()) == ([0, 1, 2, 3], 4, 2)


def test_a_long_run(tmp_path):
    steps = [{"n": n, "line": np.full(2, n), "late": np.zeros(1 + (n == 98))} for n in range(100)]
    for n in range(0, 100, 10):
        steps[n]["rare"] = n
    with pytest.warns(UserWarning, match="'late': its shape changes"):
        run = xarray.open_dataset(write(tmp_path / "run.bp", steps))
    assert (run.line == run.n).all()
    assert run.rare.values.tolist() == run.step_rare.values.tolist() == list(range(0, 100, 10))


def test_local_arrays(tmp_path):
    with paso.open(tmp_path / "run.bp", "w") as run:
        for cells in CELLS:
            with run.step() as step:
                for n in range(3):
                    step.write("even", cells[n], local=True)
                    step.write("ragged", cells[n, n:], local=True)
    with pytest.warns(UserWarning, match="'ragged': its blocks differ"):
        run = xarray.open_dataset(tmp_path / "run.bp", chunks={})
    assert run.even.dims == ("step", "block_3", "axis0_6")
    assert np.array_equal(run.even, CELLS[:, :3])


@pytest.mark.parametrize("chunks", [None, "auto"])
def test_types(tmp_path, chunks):
    particles = np.zeros(2, [("id", "i4"), ("at", "f8", 3)])
    particles["id"] = [7, 8]
    particles["at"] = [[1, 2, 3], [4, 5, 6]]
    variables = {"p": particles, "note": "grün", "z": np.array([1 + 2j]), "mask": np.array([True, False])}
    run = xarray.open_dataset(write(tmp_path / "run.bp", [variables] * 2), chunks=chunks)
    assert run["p.id"].values.tolist() == [[7, 8]] * 2
    assert run["p.at"][1, [1, 0], [0, 2]].values.tolist() == [[4, 6], [1, 3]]
    assert run["p.at"][1, 1, 1] == 5
    assert run.note.values.tolist() == ["grün"] * 2
    assert run.z[1, 0] == 1 + 2j
    assert run.mask.dtype == bool


def test_nested_structs(tmp_path):
    cells = np.zeros(2, [("spin", [("matrix", "f4", (2, 3))], 2)])
    matrices = cells["spin"]["matrix"]
    matrices[...] = np.arange(24).reshape(2, 2, 2, 3)
    field = xarray.open_dataset(write(tmp_path / "run.bp", [{"p": cells}]))["p.spin.matrix"]
    assert np.array_equal(field[0, 1, [1, 0], 1, [0, 2]], matrices[1, ::-1, 1, ::2])
    assert field.attrs == {}


def test_fortran_lists_its_axes_in_its_own_order(tmp_path):
    writer = DatasetHandle(str(tmp_path / "run.bp"), Mode.WRITE, column_major=True)
    writer.set_attribute("T/paso.axes", ["x", "y"])
    writer.begin_step()
    writer.define("T", np.dtype(float), Kind.GLOBAL_ARRAY, (3, 2)).put(EVERYTHING, np.arange(6.0))
    writer.end_step()
    writer.close()
    assert xarray.open_dataset(tmp_path / "run.bp").T.sizes == {"step": 1, "y": 2, "x": 3}


def test_unwritten_cells(tmp_path):
    path = tmp_path / "run.bp"
    with paso.open(path, "w") as run, run.step() as step:
        step.write("real", np.ones(2), shape=[3], start=[0])
        step.write("count", np.ones(2, int), shape=[3], start=[0])
        step.write("marked", np.ones(2, int), shape=[3], start=[0], attrs={"_FillValue": -9})
    with pytest.warns(UserWarning, match="left out 'count': some cells were not written"):
        run = xarray.open_dataset(path)
    assert np.array_equal(run["real"][0, [0, 2]], [1, np.nan], equal_nan=True)
    assert np.array_equal(run.marked[0], [1, 1, np.nan], equal_nan=True)
    assert xarray.open_dataset(path, fill_value=-1)["count"].values.tolist() == [[1, 1, -1]]


@pytest.mark.parametrize("steps_in_file", [1, 2])
def test_many_files(tmp_path, steps_in_file):
    for first in range(0, 4, steps_in_file):
        numbers = range(first, first + steps_in_file)
        write(tmp_path / f"plain{first}.bp", [{"T": CELLS[n]} for n in numbers])
        write(tmp_path / f"numbered{9 - first}.bp", [{"T": CELLS[n], "step": 10 * n} for n in numbers])
    with xarray.open_mfdataset(f"{tmp_path}/plain*.bp", combine="nested", concat_dim="step") as run:
        assert np.array_equal(run.T, CELLS)
    with xarray.open_mfdataset(f"{tmp_path}/numbered*.bp", parallel=True) as run:
        assert np.array_equal(run.T, CELLS)
        assert run.step.values.tolist() == [0, 10, 20, 30]
