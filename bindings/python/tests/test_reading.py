import gc
import json
import os
import pickle
import shutil

import numpy as np
import pytest

import paso

RAMP = np.arange(12.0).reshape(4, 3)


@pytest.fixture
def path(tmp_path, write_with_adios2):
    steps = [{"T": RAMP + 100 * step, "time": 0.5 * step} for step in range(3)]
    return write_with_adios2(tmp_path / "run.bp", steps, {"title": "a run", "T/range": np.array([1, 2])}, blocks=2)


@pytest.fixture
def sample(shared_data):
    return lambda name, **options: paso.open(shared_data / "bp" / "2.12.1" / f"{name}.bp", **options)


def open_files():
    return len(os.listdir("/proc/self/fd"))


def test_description(path):
    with paso.open(path) as run:
        assert (run.format, len(run.steps), run.unfinished, list(run)) == ("BP5", 3, False, ["T", "time"])
        field = run["T"]
        assert (field.shape, field.dtype, field.ndim, field.size, len(field)) == ((3, 4, 3), np.float64, 3, 36, 3)
        assert (field.kind, run["time"].kind, field.steps.tolist()) == ("array", "value", [0, 1, 2])
        assert (field.min(), field.max(), np.max(run.steps[1]["T"])) == (0, 211, 111)
        assert np.array_equal(np.min(field, axis=0), RAMP)
        assert np.array_equal(list(field), np.asarray(field))
        assert float(run.steps[-1]["time"]) == 1.0
        assert dict(run.attrs) == {"title": "a run"}
        assert field.attrs["range"].tolist() == run.attrs["T/range"].tolist() == [1, 2]
        second = field.blocks(1)[1]
        assert (second.start, second.shape, second.writer, second.min(), second.max()) == ((2, 0), (2, 3), 0, 106, 111)
        assert repr(run).splitlines()[1:] == ["  T     float64 (3, 4, 3)", "  time  float64 (3,)"]


def test_kinds_of_path(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    runs = [paso.open(name) for name in ("run.bp", b"run.bp", "run.bp/", path)]
    monkeypatch.chdir("/")
    assert [run["T"][2, 0, 1] for run in runs] == [201] * 4


def test_errors(path, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.bp"):
        paso.open(tmp_path / "absent.bp")
    with pytest.raises(TypeError, match="not int"):
        paso.open(3)
    with pytest.raises(ValueError, match="NUL"):
        paso.open(f"{path}\0")
    with pytest.raises(KeyError, match=r"no variable or group 'tiem'; did you mean 'time'\?") as raised:
        paso.open(path)["tiem"]
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (paso.NotFoundError, str(raised.value))
    assert not any(key in paso.open(path) for key in (3, None, [], "", "T\0", "T/", "\ud800"))


def test_use_after_close(path):
    with paso.open(path) as run:
        field, step = run["T"], run.steps[0]
        block = field.blocks()[0]
    run.close()
    for use in (lambda: run["T"], lambda: field[0], lambda: step["T"], lambda: block[0], lambda: run.attrs["title"]):
        with pytest.raises(ValueError, match=r"run\.bp: the dataset is closed"):
            use()
    assert repr(field) == "<paso.Variable 'T': closed>"


def test_dropping_closes(path):
    paso.open(path)["T"][0]
    before = open_files()
    gc.disable()
    try:
        field = paso.open(path)["T"]
        assert field[0, 0, 1] == 1
        assert open_files() > before
        del field
        assert open_files() == before
    finally:
        gc.enable()


def test_groups(tmp_path, write_with_adios2):
    names = ["/mesh/E/x", "mesh/E/y", "mesh", "a//b", "twin", "/twin"]
    attributes = {"/mesh/E/unit": "V/m", "/constant/value": "7", "/twin/side": "slash", "twin/side": "plain"}
    run = paso.open(write_with_adios2(tmp_path / "a.bp", [{name: name for name in names}], attributes))
    assert list(run) == ["/twin", "a", "constant", "mesh", "mesh/", "twin"]
    assert {key: variable[0] for key, variable in run.walk()} == {key: run[key][0] for key, _ in run.walk()}
    assert sorted(variable.name for _, variable in run.walk()) == sorted(names)
    field = run["mesh/"]["E"]
    assert (field.name, list(field), field.attrs["unit"]) == ("/mesh/E", ["x", "y"], "V/m")
    assert [field["x"][0], run["/mesh/E/y"][0], field["/mesh"][0], run["a/b"][0]] == names[:4]
    assert (run["twin"].attrs["side"], run["/twin"].attrs["side"]) == ("plain", "slash")
    assert dict(run["constant"].attrs) == {"value": "7"}
    assert "mesh/E/x" in run._ipython_key_completions_()


def test_text_stays_text(tmp_path, write_with_adios2):
    run = paso.open(write_with_adios2(tmp_path / "a\x1b.bp", [{"\x1b[2J\n": 1.0}], {"\x1b": "\x1b"}))
    (variable,) = run.values()
    for shown in (run, run.attrs, run.steps, run.steps[0], variable, variable.blocks()):
        assert "\x1b" not in repr(shown)


def test_ends_of_a_long_file(tmp_path, write_with_adios2):
    steps = [{"all": RAMP + step} | ({"inner": RAMP + step} if 0 < step < 49 else {}) for step in range(50)]
    path = write_with_adios2(tmp_path / "a.bp", steps)
    found = [paso.open(path)[name][index, 0, 0] for name in ("all", "inner") for index in (0, -1)]
    assert found == [0, 49, 1, 48]
    with pytest.raises(IndexError, match="axis 1 with size 4"):
        paso.open(path)["all"][-1, 4]


def test_shape_that_changes(tmp_path, write_with_adios2):
    lines = [np.arange(length) + 10 * step for step, length in enumerate((2, 4, 4, 3))]
    line = paso.open(write_with_adios2(tmp_path / "a.bp", [{"line": cells} for cells in lines]))["line"]
    assert (line.shape, line.size, line.max()) == ((4, None), None, 32)
    assert [cells.tolist() for cells in line] == [cells.tolist() for cells in lines]
    assert line[1:3, -1].tolist() == [13, 23]
    assert line[[2, 1], ::3].tolist() == [[20, 23], [10, 13]]
    assert line[:, :2].tolist() == [[0, 1], [10, 11], [20, 21], [30, 31]]
    for key in (..., (slice(None), -1), (slice(None), 3), (slice(None), slice(-2, None))):
        with pytest.raises(ValueError, match="axis 1 has from 2 to 4 cells"):
            line[key]


def test_type_and_axes_that_change(tmp_path, write_with_adios2):
    path = write_with_adios2(tmp_path / "a.bp", [{"a": np.int16([1, 2]), "b": RAMP}])
    run = paso.open(write_with_adios2(path, [{"a": np.float32([0.5, 4]), "b": RAMP[0]}], mode="a"))
    assert (run["a"].dtype, run["a"][0].dtype, run["a"][:].tolist()) == (np.float32, np.int16, [[1, 2], [0.5, 4]])
    assert [cells.shape for cells in run["b"]] == [(4, 3), (3,)]
    with pytest.raises(ValueError, match="variable 'b': its number of axes changes"):
        run["b"][:]


def test_bool_and_bytes_that_are_no_text(tmp_path, write_with_adios2):
    steps = [{"mask": np.uint8([0, 1, 7]), "bytes": np.uint8([7]), "text": "caf\xe9"}]
    path = write_with_adios2(tmp_path / "a.bp", steps, {"mask/paso.type": "bool"})
    (path / "md.0").write_bytes((path / "md.0").read_bytes().replace(b"caf\xc3\xa9", b"caf\xff\xfe"))
    run = paso.open(path)
    assert (run["mask"].dtype, run["bytes"].dtype) == (bool, np.uint8)
    assert run["mask"][0].tobytes() == b"\0\1\1"
    assert run["text"][0].encode(errors="surrogateescape") == b"caf\xff\xfe"


def test_cells_that_no_block_covers(tmp_path, adios2):
    with adios2.Stream(str(tmp_path / "a.bp"), "w") as stream:
        stream.write("a", np.array([1.0]), [4], [0], [1])
        stream.write("a", np.array([4.0]), [4], [3], [1])
    holes = paso.open(tmp_path / "a.bp")["a"]
    with pytest.raises(paso.UnwrittenError, match=r'step 0, variable "a".*pass a fill_value'):
        holes[0]
    assert holes[0, ::3].tolist() == holes[0, [0, 3]].tolist() == [1, 4]
    assert holes.read(0, fill_value=-1).tolist() == [1, -1, -1, 4]
    assert paso.open(tmp_path / "a.bp", fill_value=9)["a"][0, ::-1].tolist() == [4, 9, 9, 1]


def test_damaged_data(path):
    os.truncate(path / "data.0", 100)
    with pytest.warns(RuntimeWarning, match="data.0"):
        field = paso.open(path)["T"]
    assert field[0, 0, 1] == 1
    with pytest.raises(paso.DamagedError, match='step 2, variable "T"'):
        field[2]


def test_damaged_step(tmp_path, write_with_adios2):
    steps = [{"T": RAMP + step} | ({"rare": 1.0} if step % 4 == 0 else {}) for step in range(5)]
    ends = [(write_with_adios2(tmp_path / "a.bp", steps[:n]) / "md.0").stat().st_size for n in (2, 3, 5)]
    with open(tmp_path / "a.bp" / "md.0", "r+b") as metadata:
        metadata.seek(ends[0])
        metadata.write(b"\xff" * (ends[1] - ends[0]))
    run = paso.open(tmp_path / "a.bp")
    assert run["T"][[1, 3, -1], 0, 0].tolist() == [1, 3, 4]
    with pytest.raises(paso.DamagedError, match="step 2"):
        run["T"][:]
    with pytest.raises(paso.DamagedError, match="variable 'rare': step 2 is damaged"):
        run["rare"][1]
    assert run.steps[4]["rare"][()] == 1
    with pytest.warns(RuntimeWarning, match="step 2"):
        assert list(run) == ["T", "rare"]
    assert run["/T"][0, 0, 1] == 1
    with pytest.raises(paso.DamagedError, match="in no intact step"):
        run["lost"]


def test_dataset_that_was_cut_short(path):
    os.truncate(path / "md.idx", (path / "md.idx").stat().st_size - 5)
    with pytest.warns(RuntimeWarning, match="steps may be missing"):
        assert len(paso.open(path).steps) == 2


def test_attributes_by_step(tmp_path, adios2):
    with adios2.Stream(str(tmp_path / "a.bp"), "w") as stream:
        for step in stream.steps(3):
            step.write("v", np.array(1))
            step.write_attribute(f"from{step.current_step()}", ["a", "b"])
    run = paso.open(tmp_path / "a.bp")
    assert [len(step.attrs) for step in run.steps] == [1, 2, 3]
    assert [len(step.attrs) for step in paso.follow(tmp_path / "a.bp")] == [1, 2, 3]
    assert run.attrs["from2"] == ["a", "b"]


def test_struct(sample):
    particles = sample("bp5_struct")["p"]
    assert particles.dtype.names == ("id", "pos", "mass")
    assert np.array_equal(particles["pos"], particles[...]["pos"])
    assert particles[0, 1] == particles[0][1]


def test_min_and_max_without_statistics(sample):
    cells = sample("bp5_nostats")["x"]
    assert (cells.min(), cells.max(), cells.blocks()[0].max()) == (cells[:].min(), cells[:].max(), cells[:].max())


def test_local_array_of_unequal_blocks(sample):
    local = sample("bp5_local")["la"]
    assert local.shape == (2, 5, None)
    for place, block in enumerate(local.blocks(1)):
        assert np.array_equal(local[1, place], block[...])
    with pytest.raises(ValueError, match="axis 2 has from"):
        local[1]


def cells_of(values, dtype):
    if dtype.kind == "c":
        return np.array(values, float).reshape(-1, 2) @ [1, 1j]
    return np.array(values, dtype).reshape(-1)


# In the older "shapes", ADIOS2 reads a block with the cells of another that overlaps it.
@pytest.mark.parametrize(
    "name", ["bp5_shapes", *(f"bp{n}_{case}" for n in "345" for case in ("basic", "types", "local"))]
)
def test_samples_read_as_in_adios2(shared_data, sample, name):
    run = sample(name)
    recorded = json.loads((shared_data / "bp" / "2.12.1" / f"{name}.json").read_text())
    for step, expected in zip(run.steps, recorded, strict=True):
        for key, wanted in expected["vars"].items():
            variable = step[key]
            if "value" in wanted:
                assert variable[()] == cells_of(wanted["value"], variable.dtype)[0], key
            for block, wanted_block in zip(variable.blocks(), wanted.get("blocks", []), strict=False):
                assert np.array_equal(block[...].ravel(), cells_of(wanted_block.get("values", []), block.dtype)), key


def test_fortran(sample):
    run = sample("bp5_colmajor")
    assert (run.column_major, run["m"].shape) == (True, (2, 3, 4))


def test_lattice(shared_data, tmp_path):
    path = shutil.copyfile(shared_data / "lattice" / "milc_4x4x4x4.ildg", tmp_path / "a.ildg")
    links = paso.open(path)["gauge"][0, 1, 2, 3, 0].view(np.complex64)[..., 0]
    assert np.allclose(links @ links.conj().swapaxes(1, 2), np.eye(3), atol=1e-5)
