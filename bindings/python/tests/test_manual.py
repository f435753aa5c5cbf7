"""Runs the code in docs/python.md and the README."""

import ast
import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paso

ROOT = Path(__file__).resolve().parents[3]
MANUAL = ROOT / "docs" / "python.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def script_with(text):
    (script,) = [block for block in blocks(MANUAL, "python") if text in block]
    return script


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_manual_prints_what_it_shows():
    for module in ("xarray", "dask", "netCDF4", "zarr"):
        pytest.importorskip(module)
    names = {}
    for block in blocks(MANUAL, "python"):
        if "mpi4py" not in block and "cupy" not in block:
            session = doctest.DocTestParser().get_doctest(block, names, "python.md", None, None)
            if session.examples:
                assert doctest.DocTestRunner().run(session, clear_globs=False).failed == 0
                names = session.globs
            else:
                exec(block, names)
    xarray = names["xarray"]
    written = xarray.open_dataset("run.bp")["T"]
    assert xarray.open_dataset("run.nc")["T"].equals(written)
    assert xarray.open_zarr("run.zarr")["T"].equals(written)


def test_the_manual_on_ranks():
    pytest.importorskip("mpi4py")
    if shutil.which("mpiexec") is None:
        pytest.skip("there is no mpiexec on PATH")
    loopback = {"HYDRA_LAUNCHER": "fork", "HYDRA_IFACE": "lo", "UCX_TLS": "self,sm", "FI_TCP_IFACE": "lo"}
    command = ["mpiexec", "-n", "2", sys.executable, "-c", script_with("mpi4py")]
    subprocess.run(command, env=os.environ | loopback, check=True, timeout=120)
    with paso.open("ranks.bp") as run:
        assert run["u"][0].tolist() == [0] * 100 + [1] * 100


def test_the_manual_on_a_gpu():
    cupy = pytest.importorskip("cupy")
    names = {"paso": paso}
    exec(script_with("cupy"), names)
    assert cupy.array_equal(names["again"], names["field"])


def test_the_readme(monkeypatch):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("dask")
    field = np.arange(1200.0).reshape(300, 4)
    with paso.open("run.bp", "w") as run:
        for offset in (0, 2):
            with run.step() as step:
                step["T"] = field + offset
    (code,) = blocks(ROOT / "README.md", "python")
    shown = []
    monkeypatch.setattr(sys, "displayhook", shown.append)
    exec(compile(ast.Interactive(ast.parse(code).body), "README.md", "single"), {"paso": paso, "xarray": xarray})
    cut, mean = shown
    np.testing.assert_array_equal(cut, field[100:200, ::2] + 2)
    np.testing.assert_array_equal(mean, field + 1)
