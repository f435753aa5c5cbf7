"""Chunks, tokens and other processes."""

import gc
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import paso

xarray = pytest.importorskip("xarray")
dask = pytest.importorskip("dask")

CELLS = np.arange(4 * 10 * 6.0).reshape(4, 10, 6)


@pytest.fixture
def write(tmp_path, write_with_adios2):
    def write(cells=CELLS, name="run.bp", **options):
        return write_with_adios2(tmp_path / name, [{"T": step} for step in cells], blocks=3, **options)

    return write


def descriptors_below(folder):
    targets = [os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")]
    return [target for target in targets if target.startswith(str(folder))]


def test_chunks_follow_uneven_blocks(write):
    assert xarray.open_dataset(write(), chunks={}).T.chunks == ((1, 1, 1, 1), (4, 3, 3), (6,))


def test_many_small_blocks_make_few_chunks(write):
    cells = np.arange(500 * 6.0).reshape(500, 6)
    field = xarray.open_dataset(write(cells), chunks={}).T
    assert field.chunks == ((500,), (6,))
    assert np.array_equal(field, cells)


def test_uneven_blocks_never_make_countless_files_of_zarr(tmp_path):
    with paso.open(tmp_path / "run.bp", "w") as run, run.step() as step:
        for row, rows in ((0, 67), (67, 66), (133, 66)):
            for column, columns in ((0, 67), (67, 66), (133, 66)):
                step.write("T", np.ones((rows, columns)), shape=(199, 199), start=(row, column))
    assert xarray.open_dataset(tmp_path / "run.bp", chunks={}).T.chunks == ((1,), (67, 67, 65), (67, 67, 65))


@pytest.mark.parametrize("chunks", [None, {}])
def test_a_token_stands_for_the_cells(write, chunks):
    def token():
        return dask.base.tokenize(xarray.open_dataset(path, chunks=chunks).T.chunk(), ensure_deterministic=True)

    path = write()
    first = token()
    assert token() == first
    folder = path.stat()
    tokens = {first}
    for options in ({"cells": -CELLS}, {"mode": "a"}):
        write(**options)
        os.utime(path, ns=(folder.st_atime_ns, folder.st_mtime_ns))
        tokens.add(token())
    assert len(tokens) == 3


def test_variables_of_one_name_in_two_groups_stay_apart(tmp_path, write_with_adios2):
    path = write_with_adios2(tmp_path / "run.bp", [{"a/T": CELLS, "b/T": CELLS + 1}])
    groups = xarray.open_groups(path, chunks={})
    assert (groups["/b"].T - groups["/a"].T).mean() == 1


def test_a_pickle_never_reads_another_run(write):
    path = write()
    with xarray.open_dataset(path) as run:
        pickled = pickle.dumps(run)
    write(mode="a")
    with pickle.loads(pickled) as copy:
        assert np.array_equal(copy.T, CELLS)
    write(-CELLS)
    with pytest.raises(paso.RewoundError):
        pickle.loads(pickled).load()


def test_descriptors_are_released(write, tmp_path):
    run = xarray.open_dataset(write(), cache=False)
    assert run.T[0, 0, 1] == 1
    assert descriptors_below(tmp_path)
    run.close()
    assert not descriptors_below(tmp_path)
    pickled = pickle.dumps(run.copy(deep=True))
    del run
    assert pickle.loads(pickled).T[0, 0, 2] == 2
    gc.collect()
    assert not descriptors_below(tmp_path)


def test_few_of_many_files_are_open_at_once(write, tmp_path):
    paths = [write(CELLS[:1] + n, f"{n}.bp") for n in range(80)]
    with xarray.open_mfdataset(paths, combine="nested", concat_dim="step") as run:
        assert run.T[:, 0, 0].values.tolist() == list(range(80))
        assert len({os.path.dirname(name) for name in descriptors_below(tmp_path)}) <= 64
    assert not descriptors_below(tmp_path)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_opens_the_dataset_once(write, method):
    path = write()
    field = xarray.open_dataset(path, chunks={}).T
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert np.array_equal(field.compute(scheduler="processes", pool=pool), CELLS)
        path.rename(path.with_name("moved.bp"))
        assert np.array_equal(field.compute(scheduler="processes", pool=pool), CELLS)


def test_a_distributed_cluster(write):
    distributed = pytest.importorskip("distributed")
    path = write()
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        old = xarray.open_dataset(path, chunks={}).T.persist()
        assert np.array_equal(old.mean("step"), CELLS.mean(0))
        write(-CELLS)
        assert np.array_equal(xarray.open_dataset(path, chunks={}).T, -CELLS)
