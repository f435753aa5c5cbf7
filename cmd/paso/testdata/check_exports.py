"""Compares exports with what stock ADIOS2 read from the same dataset.

Arguments come in fours: stock's .json, a variable, a layout, and the exported file.
"""

import csv
import json
import sys

import numpy as np
import pyarrow as pa

TYPES = {
    "i8": "i1",
    "i16": "i2",
    "i32": "i4",
    "i64": "i8",
    "u8": "u1",
    "u16": "u2",
    "u32": "u4",
    "u64": "u8",
    "f32": "f4",
    "f64": "f8",
    "f80": "g",
    "c64": "c8",
    "c128": "c16",
    "char": "i1",
    "string": "O",
}
FILL = 7


def cells(values, dtype):
    return np.array([complex(*v) for v in values] if dtype.kind == "c" else values, dtype)


def arrays(v):
    """One array, or one for each block of a local array."""
    dtype = np.dtype(TYPES[v["type"]])
    if "value" in v:
        return [cells([v["value"]], dtype).reshape(())]
    if "local_values" in v:
        return [cells(v["local_values"], dtype)]
    blocks = [cells(b["values"], dtype).reshape(b["count"]) for b in v["blocks"]]
    if "shape" not in v:
        return blocks
    whole = np.full(v["shape"], FILL, dtype)
    for b, block in zip(v["blocks"], blocks):
        whole[tuple(slice(s, s + n) for s, n in zip(b["start"], b["count"]))] = block
    return [whole]


def same(got, want):
    assert got.dtype == want.dtype and got.shape == want.shape and (got == want).all(), (got, want)


def as_reals(a):
    return np.stack([a.real, a.imag], -1) if a.dtype.kind == "c" else a


def from_arrow(column, like):
    if isinstance(column.type, pa.FixedShapeTensorType):
        return column.to_numpy_ndarray()
    if like.dtype.kind == "O" or like.size == 0:
        return np.array(column.to_pylist(), like.dtype).reshape(like.shape)
    return column.to_numpy()


def check_metadata(table, steps):
    metadata = {k.decode(): v.decode() for k, v in (table.schema.metadata or {}).items()}
    assert metadata.keys() == steps[-1]["attrs"].keys()
    for name, a in steps[-1]["attrs"].items():
        got = metadata[name] if isinstance(a["value"], str) else json.loads(metadata[name])
        dtype = {"f32": "f4", "c64": "f4"}.get(a["type"], "O")
        same(np.array(got, dtype), np.array(a["value"], dtype))


def check(steps, name, layout, path):
    pieces = [(n, a) for n, step in enumerate(steps) if name in step["vars"] for a in arrays(step["vars"][name])]
    if layout == "table":
        numbers = [n for n, a in pieces for _ in np.atleast_1d(a)]
        want = np.concatenate([np.atleast_1d(a) for _, a in pieces])
    elif not path.endswith(".csv"):
        numbers, want = [n for n, _ in pieces], np.stack([a for _, a in pieces])
    step = "_step" if name == "step" else "step"

    if path.endswith(".arrow"):
        table = pa.ipc.open_file(path).read_all()
        table.validate(full=True)
        check_metadata(table, steps)
        assert layout == "table" or table[step].to_pylist() == list(range(len(steps)))
        table = table.filter(table[name].is_valid())
        assert table[step].to_pylist() == numbers
        if numbers:
            same(from_arrow(table[name].combine_chunks(), as_reals(want)), as_reals(want))
    elif path.endswith(".npy"):
        got = np.load(path, mmap_mode="r" if want.size else None)
        assert layout != "table" or got[step].tolist() == numbers
        same(got[name] if layout == "table" else got, want)
    else:
        with open(path, newline="") as file:
            header, *rows = csv.reader(file)
        dtype = as_reals(pieces[0][1]).dtype
        first = next(i for i, h in enumerate(header) if h.startswith(name) and h not in ("block", step))
        got = np.array([[dtype.type(x) for x in row[first:]] for row in rows], dtype)
        same(got.ravel(), np.concatenate([as_reals(a).ravel() for _, a in pieces]))
        lead = (
            [[n] for n in numbers] if layout == "table" else [[n, *i] for n, a in pieces for i in np.ndindex(a.shape)]
        )
        assert [[int(x) for h, x in zip(header, row[:first]) if h != "block"] for row in rows] == lead


for at in range(1, len(sys.argv), 4):
    try:
        with open(sys.argv[at]) as described:
            check(json.load(described), *sys.argv[at + 1 : at + 4])
    except Exception as e:
        raise AssertionError(sys.argv[at : at + 4]) from e
print(len(sys.argv) // 4)
