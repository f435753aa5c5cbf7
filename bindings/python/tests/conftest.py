import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other people's files, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[4] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"{folder} is missing")
    return folder


@pytest.fixture(scope="session")
def adios2():
    """ADIOS2's own Python module."""
    return pytest.importorskip("adios2")


@pytest.fixture(scope="session")
def write_with_adios2(adios2):
    """Has ADIOS2 write a list of steps, each a dict of arrays and values. Arrays are cut into blocks along axis 0."""

    def write(path, steps, attributes=None, blocks=1, mode="w"):
        with adios2.Stream(os.fspath(path), mode) as stream:
            for name, value in (attributes or {}).items():
                stream.write_attribute(name, value)
            for variables in steps:
                stream.begin_step()
                for name, value in variables.items():
                    write_blocks(stream, name, value, blocks)
                stream.end_step()
        return path

    return write


def write_blocks(stream, name, value, blocks):
    if np.ndim(value) == 0:
        stream.write(name, value if isinstance(value, str) else np.asarray(value))
        return
    start = [0] * value.ndim
    for block in np.array_split(value, blocks):
        stream.write(name, np.ascontiguousarray(block), list(value.shape), start, list(block.shape))
        start[0] += len(block)
