"""Lets a test use stock ADIOS2's ZFP on the cases that it lists on standard input.

Each case is a dataset of one block, whose data.0 is therefore one frame. "write" makes
it of the file PATH.in, and both that and "read" leave what it reads as in PATH.out.
"""

import json
import sys

import adios2
import numpy as np

for case in json.load(sys.stdin):
    path, count = case["path"], case["count"]
    if sys.argv[1] == "write":
        values = np.fromfile(path + ".in", case["dtype"]).reshape(count)
        with adios2.Stream(path, "w") as s:
            s.write("v", values, count, [0] * len(count), count, operations=[("zfp", case["parameters"])])
    with adios2.FileReader(path) as r:
        values = np.empty(count, case["dtype"])  # r.read does not know complex64
        r.engine.get(r.inquire_variable("v"), values)
        values.tofile(path + ".out")
