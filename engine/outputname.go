package engine

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
)

var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)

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

// checkOutputName refuses a name that promises something other than what the engine would write.
func checkOutputName(engine string, request *backend.Request) error {
	if engine == "Inline" || engine == "Null" {
		return nil // which make no file
	}
	if urlScheme.MatchString(request.Path) {
		return errs.Unsupported("paso does not write to a URL; write to a path on a file system, and upload the result")
	}
	if engine != defaultEngine {
		return nil // the program has said what it wants
	}
	extension := strings.ToLower(filepath.Ext(filepath.Clean(request.Path)))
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
	return slices.Contains(names, "md.idx")
}
