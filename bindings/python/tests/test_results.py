"""What a read gives is what NumPy would give for the stored cells, or else an error."""

import numpy as np
import pytest

import paso


@pytest.fixture
def written(tmp_path):
    """Writes each array as a step of "T", and opens the dataset."""

    def write(*arrays, **place):
        with paso.open(tmp_path / "run.bp", "w") as run:
            for array in arrays:
                with run.step() as step:
                    step.write("T", array, **place)
        return paso.open(tmp_path / "run.bp")

    return write


def test_numpys_min_and_max_show_a_nan(written):
    field = written(np.array([1, np.nan, 3]))["T"]
    for array in (field, field.blocks()[0]):
        assert (array.min(), array.max()) == (1, 3)
        assert np.isnan([np.min(array), np.max(array)]).all()


def test_equality_compares_cells(written):
    run = written(3, 4)
    assert [step["T"] == 3 for step in run.steps] == [True, False]
    assert (run["T"] != 3).tolist() == [False, True]
    assert run["T"] in {run["T"], None}


def test_an_out_that_is_too_narrow_is_refused(written):
    field = written(np.array([100, 300]))["T"]
    assert field.read(np.s_[0, :1], out=np.empty(1, np.int8)).tolist() == [100]
    with pytest.raises(paso.WrongTypeError, match="too narrow"):
        field.read(0, out=np.empty(2, np.int8))


@pytest.mark.parametrize(("dtype", "fill_value"), [(int, 1.5), (bool, np.nan), (bool, -1), ("u1", np.int64(-1))])
def test_a_fill_value_that_would_become_another_is_refused(written, dtype, fill_value):
    field = written(np.zeros(1, dtype), shape=[2], start=[0])["T"]
    assert field.read(0, fill_value=1).tolist() == [0, 1]
    with pytest.raises(paso.InvalidError, match="no fill_value"):
        field.read(0, fill_value=fill_value)


def test_a_large_result_takes_the_memory_of_a_dropped_one_only(written):
    field = written(*(np.full(2 << 20, float(number)) for number in range(3)))["T"]
    kept = field[0][-2:]
    dropped = field[1]
    address = dropped.ctypes.data
    del dropped
    last = field[2]
    assert last.ctypes.data == address
    assert (kept.tolist(), last.min(), last.max()) == ([0, 0], 2, 2)


def test_a_writers_lossy_compression_spares_integers_and_bools(tmp_path):
    numbers = np.arange(1000) * 12345677
    with paso.open(tmp_path / "run.bp", "w", compression="zfp:rate=4") as run, run.step() as step:
        step["id"] = numbers
        step["is_odd"] = numbers % 2 == 1
        step["T"] = np.sqrt(numbers)
    with paso.open(tmp_path / "run.bp") as run:
        assert np.array_equal(run["id"][0], numbers)
        assert np.array_equal(run["is_odd"][0], numbers % 2)
        assert run["T"].blocks()[0].compressed
