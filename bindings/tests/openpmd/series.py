"""Writes or reads a series through openPMD-api, and prints what it sees.

Usage: series.py file|group|variable write|read
"""

import sys

import numpy as np
import openpmd_api as pmd

ENCODINGS = {
    "file": pmd.Iteration_Encoding.file_based,
    "group": pmd.Iteration_Encoding.group_based,
    "variable": pmd.Iteration_Encoding.variable_based,
}


def open_series(encoding, access):
    return pmd.Series("series_%03T.bp" if encoding == "file" else "series.bp", access)


def write_iteration(iteration, number):
    iteration.time = 0.5 * number
    iteration.set_attribute("note", f"iteration {number}")

    field = iteration.meshes["E"]
    field.axis_labels = ["y", "x"]
    field.grid_spacing = [0.1, 0.2]
    field.unit_dimension = {pmd.Unit_Dimension.M: 1, pmd.Unit_Dimension.T: -3}
    cells = np.arange(6.0).reshape(2, 3) + number
    for name in "xyz":
        field[name].reset_dataset(pmd.Dataset(cells.dtype, [4, 3]))
    for row in (0, 2):
        field["x"].store_chunk(cells + row, [row, 0], [2, 3])
        span = field["y"].store_chunk([row, 0], [2, 3])
        np.asarray(span.current_buffer())[:] = row - cells
    field["z"].make_constant(1.5)

    # The number of particles changes with the iteration.
    count = 2 + number // 10
    electrons = iteration.particles["electrons"]
    for record, dtype in {"position": "float32", "positionOffset": "int64"}.items():
        component = electrons[record]["x"]
        component.reset_dataset(pmd.Dataset(np.dtype(dtype), [count]))
        component.store_chunk(np.arange(count, dtype=dtype))


def write(encoding):
    for access, numbers in [(pmd.Access.create, [0, 10]), (pmd.Access.append, [20])]:
        series = open_series(encoding, access)
        series.iteration_encoding = ENCODINGS[encoding]
        series.date = "2000-01-01 00:00:00 +0000"
        series.set_attribute("flag", True)
        series.set_attribute("impedance", 1 + 2j)
        for number in numbers:
            iteration = series.write_iterations()[number]
            write_iteration(iteration, number)
            iteration.close()
        series.close()


def attributes(item):
    return {name: item.get_attribute(name) for name in item.attributes}


def say_iteration(series, iteration, number):
    print(number, attributes(iteration))
    records = dict(iteration.meshes.items()) | dict(iteration.particles["electrons"].items())
    for name, record in records.items():
        print(name, attributes(record))
        for axis, component in record.items():
            cells = component.load_chunk()
            series.flush()
            chunks = [(chunk.offset, chunk.extent) for chunk in component.available_chunks()]
            print(axis, attributes(component), component.dtype, chunks, cells.tolist())


def read(encoding):
    series = open_series(encoding, pmd.Access.read_linear)
    for iteration in series.read_iterations():
        say_iteration(series, iteration, iteration.iteration_index)
    print(attributes(series))
    series.close()

    series = open_series(encoding, pmd.Access.read_only)
    for number, iteration in series.snapshots().items():
        iteration.open()
        say_iteration(series, iteration, number)
        iteration.close()
    series.close()


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[2]](sys.argv[1])
