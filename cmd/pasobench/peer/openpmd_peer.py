"""The workloads of `pasobench dropin` that go through openPMD-api.

Usage: openpmd_peer.py file|group|variable STEPS WORKLOAD FOLDER
Prints "WORKLOAD SECONDS CHECK". SECONDS runs from opening the series to closing it.
"""

import sys
import time

import numpy as np
import openpmd_api as pmd

ENCODINGS = {
    "file": pmd.Iteration_Encoding.file_based,
    "group": pmd.Iteration_Encoding.group_based,
    "variable": pmd.Iteration_Encoding.variable_based,
}


def write(path: str, encoding: str, steps: int, cells: np.ndarray) -> float:
    series = pmd.Series(path, pmd.Access.create)
    series.iteration_encoding = ENCODINGS[encoding]
    for step in range(steps):
        cells.flat[0] = step
        iteration = series.write_iterations()[step]
        iteration.time = float(step)
        component = iteration.meshes["E"]["x"]
        component.reset_dataset(pmd.Dataset(cells.dtype, cells.shape))
        component.store_chunk(cells)
        iteration.close()
    series.close()
    return 0


def read(path: str, cells: np.ndarray) -> float:
    check = 0.0
    series = pmd.Series(path, pmd.Access.read_linear)
    for iteration in series.read_iterations():
        iteration.meshes["E"]["x"].load_chunk(cells, [0] * cells.ndim, cells.shape)
        check += iteration.time
        iteration.close()
        check += float(cells.flat[0]) + float(cells.flat[-1])
    series.close()
    return check


def main(encoding: str, steps: str, workload: str, folder: str) -> None:
    path = folder + ("/series_%T.bp" if encoding == "file" else "/series.bp")
    cells: np.ndarray
    if workload.endswith("-bulk"):
        cells = np.sin(1e-4 * np.arange(256**3)).reshape(256, 256, 256)
    else:
        cells = np.arange(6000, dtype=np.float32)
    began = time.perf_counter()
    if workload.startswith("write-"):
        check = write(path, encoding, int(steps), cells)
    else:
        check = read(path, cells)
    print(f"{workload} {time.perf_counter() - began:.6f} {check:.10g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
