import multiprocessing
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paso

CELLS = np.arange(40 * 50.0).reshape(40, 50)


@pytest.fixture
def path(tmp_path, write_with_adios2):
    return write_with_adios2(tmp_path / "run.bp", [{"g/T": line} for line in CELLS], {"g/T/unit": "K"})


def test_pickling(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with paso.open("run.bp") as run:
        field = run["g/T"]
        pickled = pickle.dumps((run, run["g"], run.steps[3], field, field.blocks(4)[0], field.attrs))
    monkeypatch.chdir("/")
    run, group, step, field, block, attributes = pickle.loads(pickled)
    assert [run["g/T"][1, 0], group["T"][2, 0], step["g/T"][0], block[0], field[5, 0]] == [50, 100, 150, 200, 250]
    assert attributes["unit"] == "K"


def test_a_copy_keeps_the_steps_of_a_dataset_that_grows(path, write_with_adios2):
    pickled = pickle.dumps(paso.open(path)["g/T"])
    write_with_adios2(path, [{"g/T": -CELLS[0]}], mode="a")
    assert np.array_equal(pickle.loads(pickled)[:], CELLS)


@pytest.mark.parametrize("steps", [30, 40, 50])
def test_a_copy_refuses_another_run(path, write_with_adios2, steps):
    pickled = pickle.dumps(paso.open(path)["g/T"])
    write_with_adios2(path, [{"g/T": CELLS[step % 40, ::-1]} for step in range(steps)], {"g/T/unit": "K"})
    with pytest.raises(paso.RewoundError, match="has been rewritten"):
        pickle.loads(pickled)[0]


def test_threads(path):
    run = paso.open(path)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: run["g"]["T"][n % 40, n % 50], range(2000)))
    assert found == [CELLS[n % 40, n % 50] for n in range(2000)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes(path, method):
    field = paso.open(path)["g/T"]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.starmap(operator.getitem, [(field, (1, 0)), (field, (2, 0))]) == [50, 100]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_reads_what_it_inherits(path):
    field = paso.open(path)["g/T"]
    assert field[0, 1] == 1
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(field[:]))
    child.start()
    theirs.close()
    assert np.array_equal(ours.recv(), CELLS)
    child.join()
    assert field[0, 2] == 2
