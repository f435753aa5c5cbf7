"""mpi4py communicators, on real ranks."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import paso

ROWS = np.arange(24.0).reshape(4, 6)


@pytest.fixture(scope="module")
def mpiexec():
    launcher = Path(sys.base_prefix) / "bin" / "mpiexec"
    if importlib.util.find_spec("mpi4py") is None or not launcher.exists():
        pytest.skip("this Python has no mpi4py with an mpiexec beside it")

    def run(function, path, level, ranks=2):
        program = Path(__file__).with_name("on_two_ranks.py")
        command = [launcher, "-n", str(ranks), sys.executable, "-m", "mpi4py", program, function, path, level]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in done.stderr

    return run


@pytest.mark.parametrize(
    ("function", "level"),
    [
        ("write_and_read", "multiple"),
        ("write_and_read", "single"),
        ("one_rank_fails", "multiple"),
        ("one_rank_fails", "funneled"),
        ("a_rank_leaves_while_the_other_is_busy", "multiple"),
        ("ctrl_c_while_waiting", "multiple"),
        ("ctrl_c_while_waiting", "single"),
        ("stream", "multiple"),
        ("stream", "single"),
    ],
)
def test_each_program_leaves_three_whole_steps(mpiexec, tmp_path, function, level):
    path = tmp_path / "run.bp"
    mpiexec(function, path, level, ranks=4 if function == "stream" else 2)
    with paso.open(path) as run:
        assert sorted(run) == ["T", "joined", "rank"]
        assert_array_equal(run["T"][:], [ROWS, ROWS + 1, ROWS + 2])


def test_adios2_reads_what_two_ranks_wrote(adios2, mpiexec, tmp_path):
    path = os.fspath(tmp_path / "run.bp")
    mpiexec("write_and_read", path, "multiple")
    with adios2.Stream(path, "r") as stream:
        # Without a box, ADIOS2 reads only the first rank's part of a joined array, also of its own.
        boxes = {"T": (), "joined": ([0], [3]), "rank": ()}
        steps = [[stream.read(name, *box).tolist() for name, box in boxes.items()] for _ in stream.steps()]
    assert steps == [[(ROWS + number).tolist(), [0, 1, 1], [0, 1]] for number in range(3)]


def test_the_string_of_a_silent_rank_reads_as_the_fill_value(mpiexec, tmp_path):
    mpiexec("one_string_is_missing", tmp_path / "run.bp", "multiple")
    with paso.open(tmp_path / "run.bp") as run:
        with pytest.raises(paso.UnwrittenError):
            run["note"][:]
        assert run["note"].read(fill_value="?").tolist() == [["?", ""], ["?", "late"]]


def test_comm_must_be_a_communicator(tmp_path):
    with pytest.raises(paso.WrongTypeError, match="communicator of mpi4py, not int"):
        paso.open(tmp_path / "run.bp", "w", comm=0)
    assert not os.listdir(tmp_path)
