"""What is left at a path after a writer's exceptions, signals and mistakes."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import paso


@pytest.fixture
def path(tmp_path):
    return os.fspath(tmp_path / "run.bp")


def add_steps(run, *numbers):
    for number in numbers:
        with run.step() as step:
            step["n"] = number


def write(path, *numbers, mode="w"):
    with paso.open(path, mode) as run:
        add_steps(run, *numbers)


def stored(path):
    with paso.open(path) as run:
        return run["n"][:].tolist()


def run_script(path, body):
    script = f"import os, signal, sys, paso\npath = {path!r}\n{body}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("exception", [RuntimeError, KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("in_step", [False, True])
@pytest.mark.parametrize(
    ("old", "options", "left"),
    [
        ([], {"mode": "w"}, [7]),
        ([], {"mode": "x"}, [7]),
        ([1, 2], {"mode": "w"}, [1, 2]),
        ([1, 2], {"mode": "w", "in_place": True}, [7]),
        ([1, 2], {"mode": "a"}, [1, 2, 7]),
    ],
)
def test_an_exception_leaves_whole_steps_and_the_old_checkpoint(path, exception, in_step, old, options, left):
    if old:
        write(path, *old)
    with pytest.raises(exception), paso.open(path, **options) as run:
        add_steps(run, 7)
        if in_step:
            with run.step() as step:
                step["n"] = 8
                raise exception
        raise exception
    assert run.closed
    assert stored(path) == left
    assert os.listdir(os.path.dirname(path)) == ["run.bp"]


def test_the_old_dataset_stays_until_the_new_one_closes(path):
    write(path, 1, 2)
    with paso.open(path, "w") as run:
        add_steps(run, 7)
        assert stored(path) == [1, 2]
    assert stored(path) == [7]


@pytest.mark.parametrize("before", ["nothing", "empty folder", "no steps", "in place"])
def test_a_run_that_replaces_nothing_can_be_followed(path, before):
    if before == "empty folder":
        os.mkdir(path)
    elif before == "no steps":
        write(path)
    elif before == "in place":
        write(path, 1)
    with paso.open(path, "w", in_place=before == "in place") as run, paso.follow(path, timeout=60) as steps:
        add_steps(run, 7)
        assert next(steps)["n"][()] == 7


def test_a_discarded_step_leaves_no_trace(path):
    write(path, 1)
    with paso.open(path, "w") as run:
        with pytest.raises(RuntimeError), run.step() as step:
            step.write("n", np.array([True]), attrs={"unit": "m"})
            step["half"] = 1
            step.attrs["time"] = 0.5
            raise RuntimeError
        with run.step() as step:
            assert step.number == 0
            step["n"] = np.uint8(200)
    with paso.open(path) as run:
        assert (list(run), dict(run.attrs), dict(run["n"].attrs)) == (["n"], {}, {})
    assert stored(path) == [200]


def test_a_caught_exception_in_the_last_step_replaces_nothing(path):
    write(path, 1)
    with pytest.raises(paso.InvalidError, match="not replaced"), paso.open(path, "w") as run:
        add_steps(run, 7)
        with pytest.raises(RuntimeError), run.step():
            raise RuntimeError
    assert stored(path) == [1]


def test_a_write_that_fails_in_the_engine_spoils_its_step_even_if_caught(path):
    write(path, 1)
    with paso.open(path, "a") as run:
        assert run.next_step == 1
        with pytest.raises(paso.Error, match="discarded"), run.step() as step:
            step["half"] = 1
            with pytest.raises(paso.Error, match="n"):
                step["n"] = "of another type than before"
        add_steps(run, 2)
    assert stored(path) == [1, 2]
    assert list(paso.open(path)) == ["n"]


def test_mode_x_only_creates(path):
    with pytest.raises(paso.Error, match="Nonsense"):
        paso.open(path, "x", parameters={"Nonsense": 1})
    write(path, 1, mode="x")
    with pytest.raises(FileExistsError, match="run.bp"):
        paso.open(path, "x")
    assert stored(path) == [1]


def test_a_second_writer_is_refused(path):
    with paso.open(path, "w") as run:
        add_steps(run, 1)
        for mode in "wa":
            with pytest.raises(paso.LockedError):
                paso.open(path, mode)
    assert stored(path) == [1]


def test_an_attribute_after_the_last_step_is_reported(path):
    with pytest.raises(paso.InvalidError, match="late.*not stored"), paso.open(path, "w") as run:
        add_steps(run, 1)
        run.attrs["late"] = 1
    assert stored(path) == [1]


def test_steps_are_used_only_inside_their_block(path):
    with paso.open(path, "w") as run:
        with pytest.raises(paso.InvalidError, match="not open"):
            run.step()["n"] = 0
        with run.step() as first:
            first["n"] = 1
            with pytest.raises(paso.InvalidError, match="do not nest"), run.step():
                pass
        with run.step() as second:
            second["n"] = 2
            with pytest.raises(paso.InvalidError, match="not open"):
                first["n"] = 3
    with pytest.raises(paso.InvalidError, match="closed"):
        add_steps(run, 4)
    assert stored(path) == [1, 2]


@pytest.mark.parametrize("ending", ["del run", "", "raise RuntimeError"])
@pytest.mark.parametrize(("old", "left"), [([], [7]), ([1], [1])])
def test_a_writer_that_is_never_closed_is_abandoned_with_a_warning(path, ending, old, left):
    if old:
        write(path, *old)
    done = run_script(path, f"run = paso.open(path, 'w')\nwith run.step() as s: s['n'] = 7\ndel s\n{ending}")
    assert "never closed" in done.stderr
    assert stored(path) == left
    assert os.listdir(os.path.dirname(path)) == ["run.bp"]


@pytest.mark.parametrize(("in_place", "left"), [(False, [1]), (True, [7])])
def test_a_killed_rerun(path, in_place, left):
    write(path, 1)
    body = f"""
with paso.open(path, "w", in_place={in_place}) as run:
    for n in (7, 8):
        with run.step() as step:
            step["n"] = n
            if n == 8:
                os.kill(os.getpid(), signal.SIGKILL)
"""
    assert run_script(path, body).returncode == -signal.SIGKILL
    assert stored(path) == left


def test_a_forked_child_leaves_the_writer_to_its_parent(path):
    write(path, 1)
    body = """
with paso.open(path, "w") as run, run.step() as step:
    step["n"] = 7
    if os.fork() == 0:
        try:
            step["n"] = 8
        except paso.InvalidError:
            sys.exit(3)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
"""
    done = run_script(path, body)
    assert done.returncode == 0, done.stderr
    assert "never closed" not in done.stderr
    assert stored(path) == [7]


def test_a_stream(path):
    thread = threading.Thread(target=lambda: seen.extend(step["n"][()] for step in paso.follow(path, timeout=60)))
    seen = []
    thread.start()
    with paso.open(path, "w", engine="SST", parameters={"QueueLimit": 1}) as run:
        add_steps(run, *range(20))
    thread.join()
    assert seen == list(range(20))


@pytest.mark.parametrize("has_reader", [False, True])
def test_ctrl_c_ends_a_streams_wait_for_its_reader(path, has_reader):
    body = f"""
import threading
signal.signal(signal.SIGALRM, signal.default_int_handler)
stuck = paso.follow(path)
if {has_reader}:
    threading.Thread(target=next, args=(stuck,), daemon=True).start()
else:
    signal.setitimer(signal.ITIMER_REAL, 0.3)
try:
    with paso.open(path, "w", engine="SST", parameters=dict(QueueLimit=1)) as run:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        while True:
            with run.step() as step:
                step["n"] = 1
except KeyboardInterrupt:
    sys.exit(3)
"""
    done = run_script(path, body)
    assert done.returncode == 3, done.stderr


def test_the_attributes_of_a_step_that_the_engine_discards_go_with_it(path):
    with paso.open(path, "w") as run:
        run.attrs["phase"] = "whole"
        with pytest.raises(paso.InvalidError, match="discarded"), run.step() as step:
            step.attrs.update(phase="half", more=1)
            step["T"] = np.zeros(6, bool)
            with pytest.raises(paso.InvalidError, match="shrink"):
                step["T"] = np.zeros(3, bool)
        with run.step() as step:
            step["T"] = np.full(2, 7, np.uint8)
    with paso.open(path) as run:
        assert dict(run.attrs) == {"phase": "whole"}
        assert run["T"][0].tolist() == [7, 7]


def test_an_append_keeps_the_types_of_earlier_steps(path):
    with paso.open(path, "w") as run, run.step() as step:
        step.attrs.update(dt=0.5, title="a run")
        step["time"] = np.float32(0.5)
        step["pairs"] = np.zeros(1, "?,u1")
    with paso.open(path, "a") as run:
        run.attrs["dt"] = 1
        with pytest.raises(paso.WrongTypeError, match="has type str"):
            run.attrs["title"] = 2
        with run.step() as step:
            step["time"] = 1
            with pytest.raises(paso.WrongTypeError, match="another type"):
                step["pairs"] = np.full(1, 7, "u1,u1")
            step["pairs"] = np.ones(1, "?,u1")
    with paso.open(path) as run:
        assert run.attrs["dt"] == 1
        assert run["time"][:].tolist() == [0.5, 1]
        assert run["pairs"][:, 0].tolist() == [(False, 0), (True, 1)]


def test_neither_a_url_nor_the_home_becomes_a_folder_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", os.fspath(tmp_path / "home"))
    with pytest.raises(paso.UnsupportedError, match="URL"):
        paso.open("store://bucket/run.bp", "w")
    write("~/run.bp", 1)
    assert os.listdir() == ["home"]
    assert stored("~/run.bp") == [1]
