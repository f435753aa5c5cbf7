"""Time paso's permutes beside a copy and NumPy, and print a Markdown table.

Run it from anywhere, with go on the PATH: python permute.py [TURNS]
Every figure is the best of TURNS, in GB/s of the array's size.
"""

import itertools
import pathlib
import re
import subprocess
import sys
import timeit

import numpy as np

TURNS = int(sys.argv[1]) if len(sys.argv) > 1 else 10


def go_rates():
    """Return the rates of BenchmarkPermute, by type and shape and then by case."""
    command = ["go", "test", "-run", "^$", "-bench", "Permute", "-benchtime", f"{TURNS}x"]
    out = subprocess.check_output(command, cwd=pathlib.Path(__file__).resolve().parent.parent, text=True)
    rates = {}
    for dtype, shape, case, rate in re.findall(r"Permute/(\w+)/(\w+)/(\w+).*\s([\d.]+) best-GB/s", out):
        rates.setdefault((dtype, shape), {})[case] = float(rate)
    return rates


def numpy_rate(a, order):
    """Return the rate of the faster of NumPy's two ways."""
    view = a.transpose(order)
    ready = np.ones(view.shape, a.dtype)
    ways = [lambda: np.copyto(ready, view)]
    if not view.flags.c_contiguous:  # else it would return the view, and copy nothing
        ways.append(lambda: np.ascontiguousarray(view))
    return a.nbytes / min(min(timeit.repeat(way, number=1, repeat=TURNS)) for way in ways) / 1e9


print(f"| Array | Order | paso | Copy | NumPy {np.__version__} | Of a copy | Times NumPy |")
print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
for (dtype, name), rates in go_rates().items():
    shape = [int(n) for n in name.split("x")]
    a = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
    copy = max(rates["builtin"], rates["Copy"])
    for order in itertools.permutations(range(3)):
        case = "".join(map(str, order))
        ours, theirs = rates[case], numpy_rate(a, order)
        ratios = f"{ours / copy:.0%} | {ours / theirs:.1f}"
        print(f"| {dtype} {name} | {case} | {ours:.1f} | {copy:.1f} | {theirs:.1f} | {ratios} |")
