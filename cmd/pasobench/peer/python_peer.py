"""The workloads of `pasobench python adios2`, each as one would write it with paso and with ADIOS2's Stream.

Usage: python_peer.py adios2|paso|paso.adios2 STEPS WORKLOAD PATH
Prints "WORKLOAD SECONDS CHECK". SECONDS runs from opening the dataset to closing it.
"""

import importlib
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Cell = tuple[int, int]  # a step, and an index

EDGE, BOX_START, BOX_EDGE = 256, 96, 64
TINY_LENGTH = 6000
MANY_NAMES = [f"v{i}" for i in range(1000)]
MANY_LENGTH = 128


def ends(cells: Array) -> float:
    return float(cells.item(0) + cells.item(-1))


class PasoCalls:
    def __init__(self) -> None:
        self.paso = importlib.import_module("paso")

    def write(self, path: str, names: list[str], cells: Array, steps: int) -> float:
        flat = cells.reshape(-1)
        with self.paso.open(path, "w") as run:
            for number in range(steps):
                flat[0] = number
                with run.step() as step:
                    for name in names:
                        step[name] = cells
        return 0

    def read_steps(self, path: str, names: list[str]) -> float:
        check = 0.0
        for step in self.paso.follow(path):
            for name in names:
                check += ends(step[name][...])
        return check

    def read_box(self, path: str) -> float:
        span = slice(BOX_START, BOX_START + BOX_EDGE)
        return sum(ends(step["u"][span, span, span]) for step in self.paso.follow(path))

    def read_series(self, path: str, steps: int) -> float:
        with self.paso.open(path) as run:
            return float(run["u"][:steps, 0].sum(dtype=np.float64))

    def read_cells(self, path: str, cells: list[Cell]) -> float:
        with self.paso.open(path) as run:
            u = run["u"]
            return sum(ends(u[step, index : index + 8]) for step, index in cells)


class StreamCalls:
    def __init__(self, module: str) -> None:
        self.adios2 = importlib.import_module(module)

    def write(self, path: str, names: list[str], cells: Array, steps: int) -> float:
        flat = cells.reshape(-1)
        shape, start = list(cells.shape), [0] * cells.ndim
        with self.adios2.Stream(path, "w") as stream:
            for number in range(steps):
                flat[0] = number
                stream.begin_step()
                for name in names:
                    stream.write(name, cells, shape, start, shape)
                stream.end_step()
        return 0

    def read_steps(self, path: str, names: list[str]) -> float:
        check = 0.0
        with self.adios2.Stream(path, "r") as stream:
            for _ in stream.steps():
                for name in names:
                    check += ends(stream.read(name))
        return check

    def read_box(self, path: str) -> float:
        with self.adios2.Stream(path, "r") as stream:
            return sum(ends(stream.read("u", [BOX_START] * 3, [BOX_EDGE] * 3)) for _ in stream.steps())

    def read_series(self, path: str, steps: int) -> float:
        with self.adios2.FileReader(path) as reader:
            return float(reader.read("u", [0], [1], step_selection=[0, steps]).sum(dtype=np.float64))

    def read_cells(self, path: str, cells: list[Cell]) -> float:
        with self.adios2.FileReader(path) as reader:
            u = reader.inquire_variable("u")
            return sum(ends(reader.read(u, [index], [8], step_selection=[step, 1])) for step, index in cells)


def prepare(calls: PasoCalls | StreamCalls, workload: str, path: str, steps: int) -> Callable[[], float]:
    """Makes the workload's input, and returns the call to time."""
    match workload:
        case "write-bulk":
            return partial(calls.write, path, ["u"], np.arange(EDGE**3, dtype=np.float64).reshape([EDGE] * 3), steps)
        case "write-tiny":
            return partial(calls.write, path, ["u"], np.arange(TINY_LENGTH, dtype=np.float32), steps)
        case "write-many":
            return partial(calls.write, path, MANY_NAMES, np.arange(MANY_LENGTH, dtype=np.float64), steps)
        case "read-bulk" | "read-tiny":
            return partial(calls.read_steps, path, ["u"])
        case "read-many":
            return partial(calls.read_steps, path, MANY_NAMES)
        case "read-box":
            return partial(calls.read_box, path)
        case "read-series":
            return partial(calls.read_series, path, steps)
        case "read-cells":
            cells = np.random.default_rng(1).integers([steps, TINY_LENGTH - 8], size=(4 * steps, 2)).tolist()
            return partial(calls.read_cells, path, cells)
    raise SystemExit(f"there is no workload {workload}")


def warm_up(calls: PasoCalls | StreamCalls) -> None:
    """Keeps what a module loads at its first use off the clock. python_import.py times that."""
    with tempfile.TemporaryDirectory() as folder:
        for workload in ("write-tiny", "read-tiny", "read-cells"):
            prepare(calls, workload, os.path.join(folder, "first.bp"), 1)()


def main(module: str, steps: str, workload: str, path: str) -> None:
    calls = PasoCalls() if module == "paso" else StreamCalls(module)
    warm_up(calls)
    timed = prepare(calls, workload, path, int(steps))
    began = time.perf_counter()
    check = timed()
    print(f"{workload} {time.perf_counter() - began:.6f} {check:.10g}")


main(*sys.argv[1:])
