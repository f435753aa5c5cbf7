"""The programs that test_ranks.py runs under mpiexec. The arguments are a function, a path and a thread level."""

import signal
import sys

import mpi4py
import numpy as np
import pytest

import paso

ROWS = np.arange(24.0).reshape(4, 6)


def add_step(run, comm, number):
    with run.step() as step:
        first = 2 * comm.rank
        step.write("T", ROWS[first : first + 2] + number, shape=ROWS.shape, start=(first, 0))
        step.write("joined", np.full(comm.rank + 1, comm.rank), joined_axis=0)
        step.write("rank", comm.rank, local=True)


def write_and_read(comm, path):
    for mode, numbers in (("x", [9]), ("w", [0, 1]), ("a", [2])):
        with paso.open(path, mode, comm=comm) as run:
            for number in numbers:
                add_step(run, comm, number)
    with pytest.raises(FileExistsError):
        paso.open(path, "x", comm=comm)
    with pytest.raises(FileNotFoundError):
        paso.open(path + ".missing", comm=comm)
    with pytest.raises(TimeoutError):
        next(paso.follow(path + ".missing", comm=comm, timeout=0.1 * comm.rank))
    with paso.open(path, comm=comm) as run:
        assert run["T"][:, comm.rank, 0].tolist() == [6 * comm.rank + number for number in range(3)]
    assert [step["T"][0, 0] for step in paso.follow(path, comm=comm)] == [0, 1, 2]
    return paso.open(path, comm=comm)  # It is still open when Python exits.


def one_rank_fails(comm, path):
    def expected():
        return pytest.raises(RuntimeError if comm.rank == 1 else paso.Error)

    def fail():
        if comm.rank == 1:
            raise RuntimeError

    with paso.open(path, "w", comm=comm) as run:
        run.attrs["phase"] = "whole"
        add_step(run, comm, 0)
        with expected(), run.step() as step:
            step["half"] = True
            step.attrs.update(phase="half", more=1)
            fail()
        assert dict(run.attrs) == {"phase": "whole"}
        add_step(run, comm, 1)
        add_step(run, comm, 2)
    with paso.open(path, comm=comm) as run:
        assert dict(run.attrs) == {"phase": "whole"}
    with expected(), paso.open(path, "w", comm=comm) as run:
        add_step(run, comm, 9)
        fail()
    comm.barrier()
    with expected(), paso.open(path, "w", comm=comm) as run, run.step() as step:
        step["half"] = 1
        fail()
    with expected(), paso.follow(path, comm=comm) as steps:
        for _ in steps:
            fail()


def a_rank_leaves_while_the_other_is_busy(comm, path):
    write_and_read(comm, path)
    for leaver in (0, 1):
        with pytest.raises(RuntimeError if comm.rank == leaver else paso.Error), paso.open(path, "a", comm=comm) as run:
            if comm.rank == leaver == 0:
                raise RuntimeError
            with run.step() as step:
                step["half"] = 1
                step.attrs["too long to be sent without a receiver"] = np.zeros(1 << 17)
                if comm.rank == leaver:
                    raise RuntimeError
                comm.barrier()
        if comm.rank == leaver:
            comm.barrier()


def ctrl_c_while_waiting(comm, path):
    write_and_read(comm, path)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt if comm.rank == 0 else paso.Error), paso.open(path, "a", comm=comm) as run:
        with run.step() as step:
            step["half"] = 1
            if comm.rank == 0:
                signal.setitimer(signal.ITIMER_REAL, 0.3)
            else:
                comm.barrier()
    if comm.rank == 0:
        comm.barrier()


def one_string_is_missing(comm, path):
    with paso.open(path, "w", comm=comm) as run:
        for text in ("", "late"):
            with run.step() as step:
                if comm.rank == 1:
                    step.write("note", text, local=True)


def stream(comm, path):
    """Takes four ranks: two write a stream, and two copy it to a file."""
    pair = comm.Split(comm.rank // 2)
    if comm.rank < 2:
        with paso.open(path + ".live", "w", engine="SST", comm=pair) as run:
            for number in range(3):
                add_step(run, pair, number)
        return
    with paso.open(path, "w", comm=pair) as run:
        for step in paso.follow(path + ".live", comm=pair, timeout=60):
            add_step(run, pair, step["T"][3, 5] - ROWS[3, 5])


if __name__ == "__main__":
    function, dataset, mpi4py.rc.thread_level = sys.argv[1:]
    from mpi4py import MPI

    kept = globals()[function](MPI.COMM_WORLD, dataset)
