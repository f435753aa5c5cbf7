"""DLPack and __cuda_array_interface__, with stand-ins for other libraries and for the card."""

import ctypes
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import paso

CUBE = np.arange(4 * 5 * 6, dtype=float).reshape(4, 5, 6)

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Producer:
    """Lends an array of float64 by DLPack. Without a major version, it is from before DLPack 1."""

    def __init__(self, array, device=1, major=1, flags=0, code=2, shift=0):
        self.device = device
        self.major = major
        self.streams = []
        self.deleted = 0
        self.array = array
        self.axes = np.array([*array.shape, *(stride // 8 for stride in array.strides)], np.int64)
        self.deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self.delete)
        shape = self.axes.ctypes.data
        offset = 16
        data = array.ctypes.data + shift - offset
        tensor = struct.pack(
            "PiiiBBHPPQ", data, device, 0, array.ndim, code, 64, 1, shape, shape + 8 * array.ndim, offset
        )
        owner = struct.pack("PP", 0, ctypes.cast(self.deleter, ctypes.c_void_p).value)
        managed = struct.pack("II", major, 0) + owner + struct.pack("Q", flags) + tensor if major else tensor + owner
        self.managed = ctypes.create_string_buffer(managed)

    def delete(self, address):
        self.deleted += address == ctypes.addressof(self.managed)

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None, **later):
        if later and not self.major:
            raise TypeError("unexpected keyword")
        self.streams.append(stream)
        self.capsule = new_capsule(self.managed, b"dltensor_versioned" if self.major else b"dltensor", None)
        return self.capsule


def write(folder, array):
    """Keeps no min and max, since the stand-in card runs no kernels."""
    with paso.open(folder / "run.bp", "w", parameters={"StatsLevel": 0}) as run, run.step() as step:
        step["T"] = array
    return paso.open(folder / "run.bp")["T"]


@pytest.mark.parametrize("major", [None, 1])
@pytest.mark.parametrize("device", [1, 3, 11], ids=["cpu", "pinned by cuda", "pinned by rocm"])
def test_a_tensor_on_the_host_is_taken_over_and_given_back_once(tmp_path, major, device):
    source = Producer(CUBE[::-1, 1:], device, major)
    variable = write(tmp_path, source)
    target = Producer(np.zeros((6, 4, 4)).T, device, major)
    assert variable.read(0, out=target) is target
    assert_array_equal(target.array, source.array)
    for producer in (source, target):
        assert (producer.streams, producer.deleted) == ([None], 1)
        assert '"used_dltensor' in repr(producer.capsule)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"flags": 1}, "read-only"), ({"flags": 2}, "a copy"), ({"major": 2}, "DLPack 2"), ({"code": 4}, "bfloat64")],
)
def test_a_refused_tensor_is_given_back_untouched(tmp_path, options, words):
    target = Producer(np.zeros_like(CUBE), **options)
    with pytest.raises(paso.Error, match=words):
        write(tmp_path, CUBE).read(0, out=target)
    assert not target.array.any()
    assert target.deleted == 1


def test_other_devices_are_refused(tmp_path):
    with pytest.raises(paso.UnsupportedError, match="'T'.*device type 8"):
        write(tmp_path, Producer(CUBE, device=8))


@pytest.mark.parametrize(("name", "flags"), [("libcuda.so.1", []), ("libamdhip64.so.6", ["-DHIP"])])
def test_arrays_on_a_standin_card(tmp_path, name, flags):
    here = Path(__file__).resolve().parent
    source = here.parents[1] / "tests" / "process" / "testdata" / "driver.c"
    if not (shutil.which("cc") and source.exists()):
        pytest.skip(f"it needs cc and {source}")
    driver = tmp_path / name
    subprocess.run(["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", *flags, "-o", driver, source], check=True)
    tests = here / "on_a_standin_card.py"
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", f"--basetemp={tmp_path / 'runs'}", tests]
    done = subprocess.run(command, env={**os.environ, "STANDIN_DRIVER": str(driver)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
