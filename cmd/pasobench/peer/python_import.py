"""The start-up times of `pasobench python`, in a process that has imported NumPy.

Usage: python_import.py adios2|paso|paso.adios2 import|first-read PATH
Prints "WORKLOAD SECONDS CHECK".
"""

import importlib
import sys
import time

import numpy as np


def main(name: str, workload: str, path: str) -> None:
    cells = np.zeros(1)
    began = time.perf_counter()
    module = importlib.import_module(name)
    # Asking for the reader keeps a lazy import within the clock.
    open_reader = module.open if name == "paso" else module.FileReader
    if workload == "first-read":
        with open_reader(path) as reader:
            cells = reader["u"][0] if name == "paso" else reader.read("u")
    print(f"{workload} {time.perf_counter() - began:.6f} {cells[-1]:.10g}")


main(*sys.argv[1:])
