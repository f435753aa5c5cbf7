package file

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
)

// foreignFormat is a format that Open does not write, though a name may ask for it.
type foreignFormat struct {
	name       string
	extensions []string
	advice     advice
}

var foreignFormats = []foreignFormat{
	{"HDF5", []string{".h5", ".hdf5", ".hdf", ".he5"}, byXarray},
	{"NetCDF", []string{".nc", ".nc4", ".cdf", ".netcdf"}, byXarray},
	{"Zarr", []string{".zarr"}, byExportCommand},
	{"Parquet", []string{".parquet"}, byPython},
	{"FITS", []string{".fits"}, byPython},
	{"MATLAB", []string{".mat"}, byPython},
	{"VTK", []string{".vtk", ".vti", ".vtu", ".vtr", ".vts", ".vtp", ".vtkhdf"}, byPython},
	{"NumPy", []string{".npy", ".npz"}, byExport},
	{"Arrow", []string{".arrow", ".arrows", ".feather", ".ipc"}, byExport},
	{"CSV", []string{".csv", ".tsv"}, byExport},
}

// ForeignFormat returns the format that the name of an output asks for, and how to make that from
// the dataset at in. Both are empty unless Open refuses the name.
func ForeignFormat(out, in string) (name, advice string) {
	for _, format := range foreignFormats {
		if slices.Contains(format.extensions, extensionOf(out)) {
			return format.name, format.advice(urls.Redact(in), urls.Redact(out))
		}
	}
	return "", ""
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(filepath.Clean(path))) }

// checkExtension refuses a name that promises something other than what would be written.
func checkExtension(request *backend.Request) error {
	if request.Lenient && extensionOf(request.Path) != ".h5" { // ADIOS2 writes BP5 under every other name
		return nil
	}
	out := filepath.Clean(request.Path)
	format, advice := ForeignFormat(out, strings.TrimSuffix(out, filepath.Ext(out))+".bp")
	if format == "" || appendsToDataset(request) {
		return nil
	}
	return errs.Unsupported("the name asks for %s, which Open does not write; write BP5 under a name that ends in .bp, and %s", format, advice)
}

func appendsToDataset(request *backend.Request) bool {
	if !request.Append {
		return false
	}
	names, _ := request.FS.ReadDir(request.Path) // what cannot be listed is no dataset
	return slices.Contains(names, disk.IndexFile)
}
