import pickle
import shutil

import numpy as np
import pytest

import paso

CELLS = np.arange(12 * 5.0).reshape(12, 5)


def write(path, lines, **attributes):
    with paso.open(path, "w") as run:
        for name, value in attributes.items():
            run.attrs[name] = value
        for line in lines:
            with run.step() as step:
                step["T"] = line


@pytest.fixture
def pattern(tmp_path):
    folder = tmp_path / "run[1]"
    for number, line in enumerate(CELLS):
        write(folder / f"out_{number}.bp", [line], time=0.5 * number, **({"T/unit": "K"} if number == 0 else {}))
    return folder / "out_*.bp"


def test_a_pattern_is_one_dataset(pattern, monkeypatch):
    monkeypatch.chdir(pattern.parent)
    with paso.open("out_*.bp") as run:
        assert np.array_equal(run["T"][:], CELLS)
        assert [step.attrs["time"] for step in run.steps] == [0.5 * number for number in range(12)]
        assert run["T"].attrs["unit"] == "K"
        assert "unit" not in run.steps[1]["T"].attrs
    assert [step["T"][0] for step in paso.follow("out_*.bp")] == list(CELLS[:, 0])
    with pytest.raises(FileNotFoundError, match=r"none_\*"):
        paso.open("none_*.bp")


def test_a_copy_keeps_its_steps_when_the_run_goes_on(pattern):
    pickled = pickle.dumps(paso.open(pattern)["T"])
    write(pattern.with_name("out_12.bp"), CELLS[:1])
    assert np.array_equal(pickle.loads(pickled)[:], CELLS)


@pytest.mark.parametrize("change", ["rewritten", "last rewritten", "inserted", "removed"])
def test_a_copy_refuses_other_files(pattern, change):
    pickled = pickle.dumps(paso.open(pattern)["T"])
    name = {"rewritten": "out_3.bp", "last rewritten": "out_11.bp", "inserted": "out_3a.bp", "removed": "out_12.bp"}[
        change
    ]
    write(pattern.with_name(name), -CELLS[:1])
    if change == "removed":
        shutil.rmtree(pattern.with_name("out_3.bp"))
    with pytest.raises(paso.RewoundError, match="has been rewritten"):
        pickle.loads(pickled)[0]


def test_xarray(pattern):
    xarray = pytest.importorskip("xarray")
    with xarray.open_dataset(str(pattern), chunks={}) as run:
        field = pickle.loads(pickle.dumps(run["T"]))
        assert np.array_equal(field.values, CELLS)
        assert field.attrs["unit"] == "K"


@pytest.mark.parametrize("mode", "wax")
def test_a_writer_refuses_a_pattern_that_matches(tmp_path, mode):
    write(tmp_path / "out_1.bp", CELLS)
    with pytest.raises(paso.InvalidError, match="pattern"):
        paso.open(tmp_path / "out_*.bp", mode)
    assert [path.name for path in tmp_path.iterdir()] == ["out_1.bp"]
