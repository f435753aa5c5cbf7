import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import paso
from paso._native.dataset import DatasetHandle
from paso._native.header import Kind, Mode
from paso._native.interrupt import interruptible
from paso._native.selection import EVERYTHING

ON_LOOPBACK = {"NetworkInterface": "127.0.0.1"}


class Source:
    """A writer of "u", which is 100 cells of one number. Its steps end when the test says."""

    def __init__(self, path, mode=Mode.WRITE, engine=None, **parameters):
        self.handle = DatasetHandle(str(path), mode, engine, parameters)
        self.u = self.handle.define("u", np.dtype(float), Kind.GLOBAL_ARRAY, (100,))

    def write(self, *numbers):
        for number in numbers:
            self.handle.begin_step()
            self.u.put(EVERYTHING, np.full(100, float(number)))
            self.handle.end_step()
        return self


def stream(path, **parameters):
    return Source(path, engine="SST", **ON_LOOPBACK, **{"RendezvousReaderCount": 0, **parameters})


def take(steps):
    step = next(steps)
    return step.number, step["u"][-1]


class AlarmError(Exception):
    pass


@pytest.fixture
def alarms():
    """Rings again and again. The handler returns at first, and raises at the third ring."""
    rings = []

    def ring(*_):
        rings.append(True)
        if len(rings) == 3:
            raise AlarmError

    def start():
        rings.clear()
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        return pytest.raises(AlarmError)

    before = signal.signal(signal.SIGALRM, ring)
    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def test_file_that_appears_and_grows(tmp_path):
    steps = paso.follow(tmp_path / "a.bp", timeout=0)
    with pytest.raises(TimeoutError, match=r"a\.bp: no dataset or stream came within 0 seconds"):
        next(steps)
    source = Source(tmp_path / "a.bp").write(10)
    assert take(steps) == (0, 10)
    with pytest.raises(TimeoutError, match="no step came"):
        next(steps)
    source.write(11).handle.close()
    assert take(steps) == (1, 11)
    assert list(steps) == list(steps) == []


def test_a_step_ends_when_the_next_begins(tmp_path):
    Source(tmp_path / "a.bp").write(10, 11).handle.close()
    steps = paso.follow(tmp_path / "a.bp")
    first = next(steps)["u"]
    next(steps)
    with pytest.raises(ValueError, match="step 0 has ended"):
        first[0]
    assert next(paso.follow(tmp_path / "a.bp"))["u"][0] == 10


def test_variable_that_a_step_lacks(tmp_path, write_with_adios2):
    path = write_with_adios2(tmp_path / "a.bp", [{"a": 1.0}, {"b": 2.0}, {"a": 3.0}], {"a/unit": "K"})
    assert [("a" in step, list(step)) for step in paso.follow(path)] == [(True, ["a"]), (False, ["b"]), (True, ["a"])]


def test_dead_writer(tmp_path):
    Source(tmp_path / "a.bp").write(10).handle.abandon()
    steps = paso.follow(tmp_path / "a.bp")
    assert take(steps) == (0, 10)
    with pytest.raises(paso.WriterDiedError):
        next(steps)


@pytest.mark.parametrize("restarts", [False, True])
def test_restart(tmp_path, restarts):
    source = Source(tmp_path / "a.bp").write(10, 11, 12)
    steps = paso.follow(tmp_path / "a.bp", restarts=restarts, timeout=0.2)
    assert [take(steps) for _ in range(3)] == [(0, 10), (1, 11), (2, 12)]
    source.handle.abandon()
    if restarts:
        with pytest.raises(TimeoutError):
            next(steps)
    Source(tmp_path / "a.bp", Mode.APPEND, AppendAfterSteps=1).write(21).handle.close()
    if not restarts:
        with pytest.raises(paso.RewoundError):
            next(steps)
    assert [(step.number, step["u"][0]) for step in steps] == [(1, 21)]


@pytest.mark.parametrize("name", ["run", "run.sst"])
def test_stream(tmp_path, name):
    Source(tmp_path / "run").write(-1).handle.close()
    source = stream(tmp_path / "run", ReserveQueueLimit=2).write(10, 11)
    with paso.follow(tmp_path / name, parameters=ON_LOOPBACK) as steps:
        assert [take(steps), take(steps)] == [(0, 10), (1, 11)]
        closing = threading.Thread(target=source.handle.close)
        closing.start()
        assert list(steps) == []
    closing.join()


def test_stream_that_starts_later(tmp_path):
    def write():
        stream(tmp_path / "run", RendezvousReaderCount=1).write(*range(20)).handle.close()

    writing = threading.Timer(0.1, write)
    writing.start()
    assert [step["u"][0] for step in paso.follow(tmp_path / "run")] == list(range(20))
    writing.join()


def test_stale_contact_file(tmp_path):
    source = stream(tmp_path / "run")
    contact = (tmp_path / "run.sst").read_bytes()
    source.handle.close()
    (tmp_path / "run.sst").write_bytes(contact)
    with pytest.raises(TimeoutError):
        next(paso.follow(tmp_path / "run", timeout=0.1))
    Source(tmp_path / "run").write(10).handle.close()
    assert take(paso.follow(tmp_path / "run")) == (0, 10)


def test_signals_reach_a_reader_that_waits(tmp_path, alarms):
    steps = paso.follow(tmp_path / "a.bp")
    with alarms():
        next(steps)
    source = Source(tmp_path / "a.bp")
    with alarms():
        next(steps)
    source.write(10)
    assert take(steps) == (0, 10)


def test_another_thread_ends_the_wait(tmp_path):
    source = Source(tmp_path / "a.bp").write(10)
    steps = paso.follow(tmp_path / "a.bp")
    next(steps)
    threading.Timer(0.02, steps.close).start()
    assert list(steps) == []
    source.handle.close()


def test_a_copy_of_a_file_whose_writer_goes_on(tmp_path):
    source = Source(tmp_path / "a.bp").write(10, 11)
    pickled = pickle.dumps(paso.open(tmp_path / "a.bp")["u"])
    source.write(12)
    assert pickle.loads(pickled)[-1, 0] == 11
    source.handle.close()
    assert pickle.loads(pickled)[:, 0].tolist() == [10, 11]


def test_signals_reach_a_writer_that_waits(tmp_path, alarms):
    with alarms():
        interruptible(stream, tmp_path / "run", RendezvousReaderCount=1)
    source = stream(tmp_path / "run", QueueLimit=2, ReserveQueueLimit=1).write(10)
    with paso.follow(tmp_path / "run") as steps:
        next(steps)
        with alarms():
            interruptible(source.write, *range(10))
    source.handle.abandon()


STOPPED_WRITER = """
import os, signal, sys, numpy as np
from paso._native.dataset import DatasetHandle, EVERYTHING, header
parameters = {"NetworkInterface": "127.0.0.1", "SharedMemory": "Off"}
writer = DatasetHandle(sys.argv[1], header.Mode.WRITE, "SST", parameters)
u = writer.define("u", np.dtype(float), header.Kind.GLOBAL_ARRAY, (100_000,))
writer.begin_step()
u.put(EVERYTHING, np.ones(100_000))
writer.end_step()
signal.pause()
"""


def test_signals_reach_a_read_from_a_stopped_writer(tmp_path, alarms):
    with subprocess.Popen([sys.executable, "-c", STOPPED_WRITER, tmp_path / "run"]) as writer:
        try:
            steps = paso.follow(tmp_path / "run")
            u = next(steps)["u"]
            writer.send_signal(signal.SIGSTOP)
            os.waitpid(writer.pid, os.WUNTRACED)
            with alarms():
                u[:]
            with pytest.raises(TimeoutError):
                next(paso.follow(tmp_path / "run", timeout=0.2))
            writer.send_signal(signal.SIGCONT)
            assert u[:].sum() == 100_000
        finally:
            writer.kill()
    with pytest.raises(paso.WriterDiedError):
        next(steps)


def test_ctrl_c(tmp_path):
    source = Source(tmp_path / "a.bp").write(10)
    script = (
        "import paso, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "for step in paso.follow(sys.argv[1]): print(step.number, flush=True)"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.bp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as reader:
        assert reader.stdout.readline() == "0\n"
        reader.send_signal(signal.SIGINT)
        assert reader.stderr.read().endswith("KeyboardInterrupt\n")
    source.handle.close()
