import multiprocessing
import operator
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

import paso
import paso.adios2

CELLS = np.arange(40 * 20_000.0).reshape(40, 20_000)


class RangeHandler(BaseHTTPRequestHandler):
    """Python's own file server ignores ranges."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        name = urlsplit(self.path).path.lstrip("/")
        self.server.on_request(name)
        file = self.server.folder / name
        if name.startswith("private"):
            return self.answer(403)
        if not file.is_file():
            return self.answer(404)
        status = file.stat()
        first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups())
        last = min(last, status.st_size - 1)
        headers = {"ETag": f'"{status.st_mtime_ns}"', "Content-Range": f"bytes */{status.st_size}"}
        if first > last:
            return self.answer(416, headers)
        headers["Content-Range"] = f"bytes {first}-{last}/{status.st_size}"
        with file.open("rb") as opened:
            opened.seek(first)
            return self.answer(206, headers, opened.read(last + 1 - first))

    def answer(self, status, headers=None, body=b""):
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), RangeHandler)
        self.folder = folder
        self.on_request = lambda name: None

    def url(self, name):
        return f"http://SECRET:SECRET@127.0.0.1:{self.server_port}/{name}?sig=SECRET"

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # An interrupted reader hangs up.
            super().handle_error(request, address)


def write(path, cells):
    with paso.open(path, "w") as run:
        for line in cells:
            with run.step() as step:
                step["T"] = line


@pytest.fixture
def site(tmp_path):
    write(tmp_path / "run.bp", CELLS)
    with Site(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("spell", [str, os.fsencode, Path, lambda url: url.replace("http", "HTTP").replace("?", "/?")])
def test_reading(site, spell):
    with paso.open(spell(site.url("run.bp"))) as run:
        for key in [(-1,), np.s_[:, 7], np.s_[::3, 5:9], np.s_[[30, 2, 17], [0, 19_999, 8]]]:
            assert np.array_equal(run["T"][key], CELLS[key])
        assert run["T"].max() == CELLS.max()
        assert "SECRET" not in repr((run.path, run, run.steps, run.steps[0], run["T"]))


@pytest.mark.parametrize("key", [np.s_[::10, 7], np.s_[[0, 11, 22, 39], 7]])
def test_far_steps_are_fetched_side_by_side(site, key):
    field = paso.open(site.url("run.bp"))["T"]
    assert field[5, 0] == CELLS[5, 0]
    all_have_asked = threading.Barrier(4, timeout=30)
    places = threading.Semaphore(4)
    site.on_request = lambda name: name.endswith("data.0") and places.acquire(blocking=False) and all_have_asked.wait()
    assert np.array_equal(field[key], CELLS[key])
    assert not all_have_asked.broken


def test_following(site):
    steps = paso.follow(site.url("run.bp"), timeout=0)
    assert "SECRET" not in repr(steps)
    assert [step["T"][1] for step in steps] == CELLS[:, 1].tolist()


def test_scripts_for_adios2(site):
    with paso.adios2.Stream(site.url("run.bp"), "r") as stream:
        assert "SECRET" not in repr(stream)
        assert [step.read("T", [1], [1])[0] for step in stream.steps()] == CELLS[:, 1].tolist()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda site: paso.open(site.url("none.bp")), FileNotFoundError, "none.bp: no such dataset"),
        (lambda site: paso.open(site.url("run*.bp")), FileNotFoundError, "cannot be a pattern"),
        (lambda site: paso.open(site.url("private.bp")), PermissionError, "403"),
        (lambda site: paso.open(site.url("%zz")), ValueError, "not a valid URL"),
        (lambda site: paso.open(site.url("\0")), ValueError, "NUL"),
        (lambda site: paso.open(site.url("run.bp").replace("http", "ftp")), paso.UnsupportedError, "not ftp://"),
        (lambda site: paso.open(site.url("run.bp"))["U"], KeyError, "run.bp"),
        (lambda site: paso.open(site.url("run.bp"))["T"][40], IndexError, "run.bp"),
        (lambda site: next(paso.follow(site.url("none.bp"), timeout=0)), TimeoutError, "none.bp"),
        (lambda site: paso.open(site.url("run.bp"), "w"), paso.UnsupportedError, "site's own tool"),
        (lambda site: paso.open(site.url("run.bp"), "a"), paso.UnsupportedError, "site's own tool"),
        (lambda site: paso.open(site.url("run.bp").partition("?")[0], "x"), paso.UnsupportedError, "site's own tool"),
        (lambda site: paso.adios2.Stream(site.url("run.bp"), "a"), ValueError, "site's own tool"),
        (lambda site: paso.adios2.Stream(site.url("run.bp"), "?"), ValueError, "mode"),
        (lambda site: paso.adios2.FileReader(site.url("run.bp")).read_attribute("a"), KeyError, "run.bp"),
    ],
)
def test_errors_have_no_credentials(site, monkeypatch, call, error, words):
    monkeypatch.chdir(site.folder)
    with pytest.raises(error, match=words) as raised:
        call(site)
    assert "SECRET" not in repr(raised.value)
    assert os.listdir() == ["run.bp"]


def test_another_run_is_refused(site):
    field = paso.open(site.url("run.bp"))["T"]
    pickled = pickle.dumps(field)
    assert pickle.loads(pickled)[1, 0] == field[1, 0] == CELLS[1, 0]
    shutil.rmtree(site.folder / "run.bp")
    write(site.folder / "run.bp", -CELLS)
    for stale in (field, pickle.loads(pickled)):
        with pytest.raises(paso.RewoundError):
            stale[30]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes(site, method):
    field = paso.open(site.url("run.bp"))["T"]
    assert np.array_equal(field[::10, 0], CELLS[::10, 0])
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert np.array_equal(pool.apply(operator.getitem, (field, np.s_[::10, 1])), CELLS[::10, 1])
    assert field[39, 2] == CELLS[39, 2]


def test_xarray_and_dask(site):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("dask")
    url = site.url("run.bp")
    assert xarray.backends.list_engines()["paso"].guess_can_open(url)
    before = xarray.open_mfdataset([url, url], engine="paso", combine="nested", concat_dim="step")
    assert np.array_equal(before["T"][:, 3], np.tile(CELLS[:, 3], 2))
    before = xarray.open_dataset(url, engine="paso", chunks={})
    assert "SECRET" not in repr((before, before.encoding, before["T"].encoding, before["T"].data.name))
    write(site.folder / "run.bp", -CELLS)
    after = xarray.open_dataset(url, engine="paso", chunks={})
    assert after["T"].data.name != before["T"].data.name
    assert after["T"][1, 1] == -CELLS[1, 1]


@pytest.mark.parametrize(
    ("stalled", "call"),
    [
        ("md.0", "paso.open(url)"),
        ("md.idx", "paso.open(url)"),
        ("data.0", "field[30, 1]"),
        ("data.0", "field[::7, 1]"),
        ("data.0", "[step['T'][1] for step in paso.follow(url)]"),
        ("data.0", "paso.adios2.FileReader(url).read('T', step_selection=[30, 1])"),
    ],
)
def test_ctrl_c_ends_a_stalled_read(site, stalled, call):
    script = (
        "import paso, paso.adios2, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "url = sys.argv[1]\n"
        "field = paso.open(url)['T']\n"
        "print(flush=True)\n"
        f"input()\n{call}"
    )
    has_stalled = threading.Event()
    has_ended = threading.Event()

    def stall(name):
        if name.endswith(stalled):
            has_stalled.set()
            has_ended.wait()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, site.url("run.bp")], text=True, **pipes) as reader:
        try:
            assert reader.stdout.readline() == "\n"
            site.on_request = stall
            print(file=reader.stdin, flush=True)
            assert has_stalled.wait(30)
            reader.send_signal(signal.SIGINT)
            # paso would take longer than this to give up on the server by itself.
            assert reader.communicate(timeout=20)[1].endswith("KeyboardInterrupt\n")
        finally:
            has_ended.set()
