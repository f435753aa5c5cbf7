"""Where paso.adios2 is safer than ADIOS2, and what cannot be compared within one process."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import paso
import paso.adios2 as adios2


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "run.bp")


def read_back(path, name, **keywords):
    with adios2.FileReader(path) as reader:
        return reader.read(name, **keywords)


@pytest.mark.parametrize(
    "view",
    [lambda a: a.T, lambda a: a[::2, 1:], lambda a: a.astype(">f8"), lambda a: a.astype("c8"), np.ndarray.tolist],
)
def test_values_are_written_however_they_lie_in_memory(path, view):
    cells = view(np.arange(20.0).reshape(4, 5))
    with adios2.Stream(path, "w") as stream:
        stream.write("x", cells)
    assert np.array_equal(read_back(path, "x"), cells)
    buffer = np.zeros([2 * extent for extent in np.shape(cells)], read_back(path, "x").dtype)[::2, ::2]
    with adios2.FileReader(path) as reader:
        reader.read_in_buffer("x", buffer)
    assert np.array_equal(buffer, cells)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u8", "f4", np.longdouble])
def test_bounds_are_spelt_for_each_size_of_number(path, dtype):
    with adios2.Stream(path, "w") as stream:
        stream.write("x", np.array([200, 3], dtype))
    with adios2.FileReader(path) as reader:
        for entry in (reader.available_variables()["x"], reader.all_blocks_info("x")[0][0]):
            assert (float(entry["Min"]), float(entry["Max"])) == (3, 200)
    with paso.open(path) as run:
        assert (run["x"].min(), run["x"].blocks()[0].max().dtype) == (3, dtype)


def test_a_refused_write_does_not_spoil_the_step(path):
    with adios2.Stream(path, "w") as stream:
        stream.write("x", np.array([1, 2], np.int32), [4], [0], [2])
        for content, shape, start, problem in [
            ([0.5, 1], [4], [2], "cannot hold"),
            ([2**40, 1], [4], [2], "cannot hold"),
            ("text", [4], [2], "content has shape"),
            ([1], [4], [2], "has 2 cells"),
            ([1, 2], [4], [2**63], "outside any possible shape"),
            ([1, 2], [2], [0], "cannot shrink"),
        ]:
            with pytest.raises(ValueError, match=problem):
                stream.write("x", content, shape, start, [2])
        stream.write("x", [3.0, 4.0], [4], [2], [2])
    assert read_back(path, "x").tolist() == [1, 2, 3, 4]


def test_a_whole_array_may_change_its_shape(path):
    with adios2.Stream(path, "w") as stream:
        for _ in stream.steps(3):
            stream.write("x", np.ones([2, 5, 1][stream.current_step()]))
    with adios2.Stream(path, "r") as stream:
        assert [stream.read("x").sum() for _ in stream.steps()] == [2, 5, 1]


def test_a_large_deferred_put_takes_what_is_there_at_the_end_of_the_step(path):
    io = adios2.Adios().declare_io("out")
    cells = np.zeros(1 << 20)
    variable = io.define_variable("x", cells, [cells.size + 1], [0], cells.shape)
    with io.open(path, adios2.Mode.Write) as engine:
        engine.put(variable, cells)
        cells[:] = 2
        variable.set_shape([cells.size + 7])
    assert np.array_equal(read_back(path, "x"), np.append(cells, [0] * 7))


def test_large_results_share_no_memory_and_show_nothing_of_earlier_ones(path):
    size = 3 << 20
    with adios2.Stream(path, "w") as stream:
        for _ in stream.steps(4):
            step = stream.current_step()
            stream.write("x", np.full(size, step + 1.0), [size], [0], [size if step < 3 else 1])
    with adios2.Stream(path, "r") as stream:
        kept = next(stream).read("x")[-2:]
        sums = [next(stream).read("x").sum() for _ in range(3)]
    assert kept.tolist() == [1, 1]
    assert sums == [2 * size, 3 * size, 4]


def test_what_paso_lacks_is_named(path):
    io = adios2.Adios().declare_io("out")
    with pytest.raises(ValueError, match="operator 'sz'"):
        io.define_variable("x", 0.0, [1], [0], [1]).add_operation_string("sz")
    with pytest.raises(ValueError, match="derived variables"):
        io.define_derived_variable("y", "x = x\nadd(x, x)")
    io.set_engine("HDF5")
    with pytest.raises(paso.UnsupportedError, match="HDF5"):
        io.open(path, adios2.Mode.Write)


def test_a_reader_follows_a_writer_and_learns_that_it_gave_up(path):
    writer = adios2.Stream(path, "w")
    writer.write("x", 1)
    writer.end_step()
    with adios2.Stream(path, "r") as reader:
        assert next(reader).read("x") == 1
        reader.end_step()
        assert reader.begin_step(timeout=0.01) is adios2.StepStatus.NotReady
        writer.write("x", 2)
        with pytest.warns(RuntimeWarning, match="unfinished step is lost"):
            del writer
        with pytest.warns(RuntimeWarning):
            assert reader.begin_step() is adios2.StepStatus.OtherError
        with pytest.raises(RuntimeError):
            reader.begin_step()


def test_a_script_that_forgets_close_leaves_a_whole_dataset(path):
    script = """
import sys, paso.adios2 as adios2
stream = adios2.Stream(adios2.Adios().declare_io("out"), sys.argv[1], "w")
stream.write("x", 1)
stream.end_step()
"""
    subprocess.run([sys.executable, "-c", script, path], check=True)
    with adios2.Stream(path, "r") as stream:
        assert [int(stream.read("x")) for _ in stream.steps()] == [1]
        assert stream.step_status() is adios2.StepStatus.EndOfStream


def test_damage_is_a_runtime_error(path):
    with adios2.Stream(path, "w") as stream:
        stream.write("x", np.ones(100))
    data = Path(path, "data.0")
    data.write_bytes(b"?" + data.read_bytes()[1:])
    with pytest.raises(RuntimeError, match="checksum"):
        read_back(path, "x")


def open_stream(path, mode):
    io = adios2.Adios().declare_io("stream")
    io.set_engine("SST")
    io.set_parameter("NetworkInterface", "lo")
    return adios2.Stream(io, path, mode)


def test_steps_pass_through_a_stream(path):
    def write():
        with open_stream(path, "w") as stream:
            stream.write_attribute("unit", "K")
            for _ in stream.steps(3):
                stream.write("x", np.arange(4) + stream.current_step())

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    with open_stream(path, "r") as stream:
        assert [stream.read("x", [1], [2]).tolist() for _ in stream.steps()] == [[1, 2], [2, 3], [3, 4]]
        assert stream.read_attribute("unit") == "K"
    writer.join()


def test_a_stream_reads_a_large_deferred_array_at_once(path):
    def write():
        cells = np.ones(1 << 20)
        with open_stream(path, "w") as stream:
            stream.begin_step()
            stream.engine.put(stream.io.define_variable("x", cells, cells.shape, [0], cells.shape), cells)
            cells[:] = 2

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    with open_stream(path, "r") as stream:
        assert [stream.read("x").max() for _ in stream.steps()] == [1]
    writer.join()


RANKS_SCRIPT = """
import importlib, sys
import numpy as np
from mpi4py import MPI

writing, reading = map(importlib.import_module, sys.argv[1:3])
comm = MPI.COMM_WORLD
rank = comm.rank
with writing.Stream(sys.argv[3], "w", comm) as stream:
    for _ in stream.steps(2):
        stream.write("x", np.full(2, rank + stream.current_step()), [4], [2 * rank], [2])
        stream.write("rank", np.array(rank), [writing.LocalValueDim])
comm.Barrier()
with reading.Stream(reading.Adios(comm).declare_io("in"), sys.argv[3], "r") as stream:
    found = [(stream.read("x").tolist(), stream.read("rank").tolist()) for _ in stream.steps()]
assert found == [([0, 0, 1, 1], [0, 1]), ([1, 1, 2, 2], [0, 1])], found
"""


@pytest.mark.parametrize("modules", [("paso.adios2", "adios2"), ("adios2", "paso.adios2")])
def test_ranks_read_what_the_other_module_wrote(path, modules):
    pytest.importorskip("adios2")
    mpiexec = os.path.join(sys.base_prefix, "bin", "mpiexec")
    subprocess.run([mpiexec, "-n", "2", sys.executable, "-c", RANKS_SCRIPT, *modules, path], check=True, timeout=120)


def test_ranks_that_forget_close_leave_a_whole_dataset(path):
    pytest.importorskip("mpi4py")
    script = """
import sys, numpy as np, paso.adios2 as adios2
from mpi4py import MPI
stream = adios2.Stream(sys.argv[1], "w", MPI.COMM_WORLD)
stream.write("x", np.array([MPI.COMM_WORLD.rank]), [2], [MPI.COMM_WORLD.rank], [1])
stream.end_step()
"""
    mpiexec = os.path.join(sys.base_prefix, "bin", "mpiexec")
    subprocess.run([mpiexec, "-n", "2", sys.executable, "-c", script, path], check=True, timeout=120)
    with adios2.Stream(path, "r") as stream:
        assert [stream.read("x").tolist() for _ in stream.steps()] == [[0, 1]]
        assert stream.step_status() is adios2.StepStatus.EndOfStream


def test_gpu_arrays_are_written_and_filled(path):
    cupy = pytest.importorskip("cupy")
    cells = cupy.arange(12.0).reshape(3, 4)
    with adios2.Stream(path, "w") as stream:
        stream.write("x", cells * 2)
        stream.write("turned", cells.T)
    with adios2.FileReader(path) as reader:
        assert np.array_equal(reader.read("turned"), cells.get().T)
        reader.read_in_buffer("x", cells)
    assert np.array_equal(cells.get(), np.arange(12.0).reshape(3, 4) * 2)
