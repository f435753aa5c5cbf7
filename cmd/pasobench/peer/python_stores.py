"""The workloads of `pasobench python stores`: one field through its steps, in each library's own format.

Usage: python_stores.py h5py|paso|zarr plain|zstd STEPS write-field|bulk|box|series PATH
Prints "WORKLOAD SECONDS CHECK". SECONDS runs from opening the dataset to closing it.
`pasobench remote zarr` gives paso and zarr-python a URL as the PATH to read.

Compressed, all three have the same chunks, each through Blosc with byte shuffle and zstd at the same level.
Uncompressed, h5py and paso keep a step in one piece, which they can read parts of. zarr-python needs chunks for that.
"""

import importlib
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

EDGE, CHUNK_EDGE, LEVEL = 128, 64, 1
CHUNK = (1, CHUNK_EDGE, CHUNK_EDGE, CHUNK_EDGE)
# The box lies within one chunk.
KEYS = {"bulk": np.s_[...], "box": np.s_[:, 8:56, 8:56, 8:56], "series": np.s_[:, 40, 40, 40]}


def fields(steps: int) -> Iterator[Array]:
    """Yields a smooth field with a little noise, for each step."""
    x, y, z = np.ogrid[:EDGE, :EDGE, :EDGE]
    noise = np.random.default_rng(1).normal(0, 1e-4, (EDGE,) * 3)
    for step in range(steps):
        yield (300 + np.sin(0.05 * (x + step)) * np.cos(0.03 * y) + 0.01 * z + noise).astype(np.float32)


def fill(array: Any, steps: Iterable[Array]) -> None:
    for number, field in enumerate(steps):
        array[number] = field


class H5py:
    def __init__(self) -> None:
        os.environ["BLOSC_NTHREADS"] = str(len(os.sched_getaffinity(0)))
        self.h5py = importlib.import_module("h5py")
        self.plugin = importlib.import_module("hdf5plugin")

    def write(self, path: str, steps: int, compress: bool) -> None:
        blosc = self.plugin.Blosc(cname="zstd", clevel=LEVEL, shuffle=self.plugin.Blosc.SHUFFLE)
        options = {"chunks": CHUNK, "compression": blosc} if compress else {}
        with self.h5py.File(path, "w", libver="latest") as file:
            fill(file.create_dataset("u", (steps, EDGE, EDGE, EDGE), np.float32, **options), fields(steps))

    def read(self, path: str, key: object) -> Any:
        with self.h5py.File(path, "r") as file:
            return file["u"][key]


class Zarr:
    def __init__(self) -> None:
        self.zarr = importlib.import_module("zarr")

    def write(self, path: str, steps: int, compress: bool) -> None:
        blosc = self.zarr.codecs.BloscCodec(cname="zstd", clevel=LEVEL, shuffle="shuffle") if compress else None
        shape = (steps, EDGE, EDGE, EDGE)
        fill(self.zarr.create_array(path, shape=shape, dtype="f4", chunks=CHUNK, compressors=blosc), fields(steps))

    def read(self, path: str, key: object) -> Any:
        return self.zarr.open_array(path, mode="r", zarr_format=3)[key]


class Paso:
    def __init__(self) -> None:
        self.paso = importlib.import_module("paso")

    def write(self, path: str, steps: int, compress: bool) -> None:
        edge = CHUNK_EDGE if compress else EDGE
        with self.paso.open(path, "w", compression=f"zstd:clevel={LEVEL}" if compress else None) as run:
            for field in fields(steps):
                with run.step() as step:
                    for start in itertools.product(range(0, EDGE, edge), repeat=3):
                        block = field[tuple(slice(first, first + edge) for first in start)]
                        step.write("u", block, shape=field.shape, start=start)

    def read(self, path: str, key: object) -> Any:
        with self.paso.open(path) as run:
            return run["u"][key]


STORES: dict[str, type[H5py | Zarr | Paso]] = {"h5py": H5py, "paso": Paso, "zarr": Zarr}


def main(library: str, codec: str, steps: str, workload: str, path: str) -> None:
    store = STORES[library]()
    # This keeps what a library loads at its first use off the clock.
    with tempfile.TemporaryDirectory() as folder:
        store.write(os.path.join(folder, "first"), 1, codec == "zstd")
        store.read(os.path.join(folder, "first"), KEYS["series"])
    if library == "zarr" and path.startswith("http://"):
        importlib.import_module("fsspec.implementations.http")

    cells = np.zeros(1)
    began = time.perf_counter()
    if workload == "write-field":
        store.write(path, int(steps), codec == "zstd")
    else:
        cells = store.read(path, KEYS[workload])
    print(f"{workload} {time.perf_counter() - began:.6f} {cells.sum(dtype=np.float64):.10g}")


main(*sys.argv[1:])
