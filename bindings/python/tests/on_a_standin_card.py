"""Tests that test_foreign_arrays.py runs in a process of their own, since a driver cannot be unloaded.

The stand-in for the driver is at $STANDIN_DRIVER. As on a real card, the host cannot touch its addresses.
"""

import ctypes
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_foreign_arrays import CUBE, Producer, write

import paso

driver = ctypes.CDLL(os.environ["STANDIN_DRIVER"])
driver.standin_allocate.restype = driver.standin_bytes.restype = driver.standin_awaited_stream.restype = ctypes.c_size_t
IS_HIP = hasattr(driver, "hipInit")
BYTES = np.frombuffer((ctypes.c_char * (1 << 20)).from_address(driver.standin_bytes()), np.uint8)
TO_DEVICE = driver.standin_allocate() - BYTES.ctypes.data

VIEWS = {
    "whole": lambda a: a,
    "interior": lambda a: a[1:-1, 1:-1, 1:-1],
    "strided": lambda a: a[::2, ::3, ::2],
    "reversed": lambda a: a[::-1, :, ::-2],
    "permuted": lambda a: a.transpose(1, 2, 0),
    "one cell": lambda a: a[1, 2, 3, ...],
    "empty": lambda a: a[:0],
}


def upload(cells, offset=0):
    """Returns the host's view of the card's memory."""
    view = np.ndarray(cells.shape, cells.dtype, BYTES, offset)
    view[...] = cells
    return view


class Interface:
    def __init__(self, view, read_only=False, **entries):
        data = (view.ctypes.data + TO_DEVICE if view.size else 0, read_only)
        self.__cuda_array_interface__ = {**view.__array_interface__, "data": data, **entries}


def by_dlpack(view):
    return Producer(view, device=10 if IS_HIP else 2, shift=TO_DEVICE)


@pytest.mark.parametrize("lend", [Interface, lambda view: Interface(view, version=2), by_dlpack])
@pytest.mark.parametrize("view", VIEWS)
def test_views_are_written_and_filled(tmp_path, lend, view):
    take = VIEWS[view]
    on_card = upload(CUBE)
    variable = write(tmp_path, lend(take(on_card)))
    assert_array_equal(variable[0], take(CUBE))
    on_card[...] = -1
    variable.read(0, out=lend(take(on_card)))
    wanted = np.full_like(CUBE, -1)
    take(wanted)[...] = take(CUBE)
    assert_array_equal(on_card, wanted)
    assert driver.standin_thread_is_untouched()


@pytest.mark.parametrize("dtype", [bool, ">i4", np.dtype([("id", "u1"), ("x", "f8")], align=True)])
def test_types(tmp_path, dtype):
    cells = (CUBE % 3).astype(dtype)
    on_card = upload(cells)
    variable = write(tmp_path, Interface(on_card))
    assert_array_equal(variable[0], cells)
    BYTES[:] = 0
    variable.read(0, out=Interface(on_card))
    assert_array_equal(on_card, cells)


def test_the_producers_stream_is_awaited(tmp_path):
    on_card = upload(CUBE)
    variable = write(tmp_path, Interface(on_card, stream=1 << 40))
    assert driver.standin_awaited_stream() == 1 << 40
    variable.read(0, out=Interface(on_card, stream=1 << 41))
    assert driver.standin_awaited_stream() == 1 << 41
    producer = by_dlpack(on_card)
    write(tmp_path, producer)
    assert producer.streams == [0 if IS_HIP else 1]


def test_masks_and_broadcasts(tmp_path):
    on_card = upload(CUBE)
    valid = upload(np.ones(CUBE.shape[1:], bool), offset=CUBE.nbytes)
    repeated = np.broadcast_to(on_card[0], CUBE.shape)
    variable = write(tmp_path, Interface(repeated, read_only=True, mask=Interface(valid)))
    assert_array_equal(variable[0], repeated)
    valid[2, 2] = False
    with pytest.raises(paso.WrongTypeError, match="masked"):
        write(tmp_path, Interface(on_card, mask=Interface(valid)))
    for out, words in (
        (Interface(repeated), "broadcast"),
        (Interface(on_card, read_only=True), "read-only"),
        (Interface(on_card[1:]), "shape"),
        (Interface(on_card, stream=0), "stream 0"),
        (Interface(on_card, version=4), "version 4"),
        (Interface(on_card, typestr="?!"), "malformed"),
        (Interface(on_card, data=(CUBE.ctypes.data, False)), "neither CUDA nor HIP"),
    ):
        with pytest.raises(paso.Error, match=words):
            variable.read(0, out=out)
    assert_array_equal(on_card, CUBE)
