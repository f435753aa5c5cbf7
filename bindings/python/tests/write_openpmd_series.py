"""Has openPMD-api write a series in each encoding, into the folder that is the argument."""

import sys

import numpy as np
import openpmd_api


def store(component, cells):
    component.reset_dataset(openpmd_api.Dataset(cells.dtype, cells.shape))
    component.store_chunk(cells)


def mesh_of(iteration, name, labels, offset):
    mesh = iteration.meshes[name]
    mesh.axis_labels = labels
    mesh.grid_spacing = [0.5, 2.0]
    mesh.grid_global_offset = offset
    mesh.grid_unit_SI = 1e-6
    return mesh


def write_series(path, encoding):
    series = openpmd_api.Series(path, openpmd_api.Access.create, {"iteration_encoding": encoding})
    for number in (50, 100, 150):
        iteration = series.write_iterations()[number]
        cells = np.arange(12.0).reshape(3, 4) + number
        field = mesh_of(iteration, "E", ["y", "x"], [1.0, 0.0])
        store(field["x"], cells)
        store(field["y"], -cells)
        store(mesh_of(iteration, "rho", ["y", "x"], [1.0, 0.0]), cells)
        store(mesh_of(iteration, "window", ["y", "x"], [1.0, float(number == 100)]), cells)
        fortran = mesh_of(iteration, "fortran", ["u", "v"], [1.0, 0.0])
        fortran.data_order = "F"
        store(fortran, cells)
        cylinder = mesh_of(iteration, "cylinder", ["r", "z"], [0.0, 0.0])
        cylinder.geometry = openpmd_api.Geometry.thetaMode
        store(cylinder, cells.reshape(1, 3, 4))
        store(iteration.particles["e"]["position"]["x"], np.arange(5.0))
        iteration.close()
    series.close()


if __name__ == "__main__":
    write_series(f"{sys.argv[1]}/file_%T.bp", "file_based")
    write_series(f"{sys.argv[1]}/group.bp", "group_based")
    write_series(f"{sys.argv[1]}/variable.bp", "variable_based")
