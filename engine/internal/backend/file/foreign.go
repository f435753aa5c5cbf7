package file

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
)

// foreignFormat is a format that Open does not write, though a name may ask for it.
type foreignFormat struct {
	name       string
	extensions []string
	advice     string
}

const (
	byExport = "make one from that with `paso export`"
	byPython = "convert that in Python, by way of `paso export`"
)

var foreignFormats = []foreignFormat{
	{"HDF5", []string{".h5", ".hdf5", ".hdf", ".he5"}, byPython},
	{"NetCDF", []string{".nc", ".nc4", ".cdf", ".netcdf"}, byPython},
	{"Zarr", []string{".zarr"}, byPython},
	{"Parquet", []string{".parquet"}, byPython},
	{"FITS", []string{".fits"}, byPython},
	{"MATLAB", []string{".mat"}, byPython},
	{"VTK", []string{".vtk", ".vti", ".vtu", ".vtr", ".vts", ".vtp", ".vtkhdf"}, byPython},
	{"NumPy", []string{".npy", ".npz"}, byExport},
	{"Arrow", []string{".arrow", ".arrows", ".feather", ".ipc"}, byExport},
	{"CSV", []string{".csv", ".tsv"}, byExport},
}

// checkExtension refuses a name that promises something other than what would be written.
func checkExtension(request *backend.Request) error {
	extension := strings.ToLower(filepath.Ext(filepath.Clean(request.Path)))
	if request.Lenient && extension != ".h5" { // ADIOS2 writes BP5 under every other name
		return nil
	}
	for _, format := range foreignFormats {
		if slices.Contains(format.extensions, extension) && !appendsToDataset(request) {
			return errs.Unsupported("the name asks for %s, which Open does not write; write BP5 under a name that ends in .bp, and %s",
				format.name, format.advice)
		}
	}
	return nil
}

func appendsToDataset(request *backend.Request) bool {
	if !request.Append {
		return false
	}
	names, _ := request.FS.ReadDir(request.Path) // what cannot be listed is no dataset
	return slices.Contains(names, disk.IndexFile)
}
