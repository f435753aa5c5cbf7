package disk

import (
	"bytes"
	"context"
	"slices"

	"github.com/paso/paso/internal/base/errs"
)

// signatures has the first bytes of files that people mistake for datasets.
var signatures = []struct{ start, what string }{
	{"CDF\x01", "a NetCDF file (classic)"},
	{"CDF\x02", "a NetCDF file (64-bit offsets)"},
	{"CDF\x05", "a NetCDF file (CDF-5)"},
	{"\x0e\x03\x13\x01", "an HDF4 file"},
	{"\x93NUMPY", "a NumPy file"},
	{"ARROW1", "an Arrow file"},
	{"PAR1", "a Parquet file"},
	{"SIMPLE  =", "a FITS file"},
	{"PK\x03\x04", "a ZIP archive, such as a zipped Zarr store or an .npz"},
	{"\x1f\x8b\x08", "a gzip file"},
	{"version https://git-lfs", "a Git LFS pointer, in the place of the data"},
}

// zarrMarks has the files at the top of a Zarr store.
var zarrMarks = []struct{ file, what string }{
	{"zarr.json", "a Zarr store (version 3)"},
	{".zgroup", "a Zarr store (version 2)"},
	{".zarray", "a Zarr store (version 2)"},
}

const (
	hdf5Signature = "\x89HDF\r\n\x1a\n"
	// HDF5's signature is at the start, or behind a user block of this size times a power of two.
	leastUserBlock = 512
	// foreignHeadSize is how much of a file is looked at.
	foreignHeadSize = 16 << 10
)

func errForeign(what string) error {
	return errs.Unsupported("it is %s; paso reads only BP datasets and the files of lattice QCD", what)
}

// CheckNotForeign says what a plain file is, if it has a well-known format that paso does not read.
func (f *Files) CheckNotForeign(ctx context.Context) error {
	head := make([]byte, foreignHeadSize)
	n, err := Present(f.Index.ReadAt(ctx, head, 0))
	if err != nil {
		return err
	}
	if what := foreignFile(head[:n]); what != "" {
		return errForeign(what)
	}
	return nil
}

// foreignFile returns "" if it does not know the file.
func foreignFile(head []byte) string {
	for _, signature := range signatures {
		if bytes.HasPrefix(head, []byte(signature.start)) {
			return signature.what
		}
	}
	switch {
	case !isHDF5(head):
		return ""
	case bytes.Contains(head, []byte("_NCProperties")), bytes.Contains(head, []byte("_Netcdf4")):
		return "a NetCDF-4 file, which is a kind of HDF5"
	}
	return "an HDF5 file"
}

func isHDF5(head []byte) bool {
	for at := 0; at < len(head); at = max(2*at, leastUserBlock) {
		if bytes.HasPrefix(head[at:], []byte(hdf5Signature)) {
			return true
		}
	}
	return false
}

// foreignDirectory is foreignFile for a directory with these names in it.
func foreignDirectory(names []string) string {
	for _, mark := range zarrMarks {
		if slices.Contains(names, mark.file) {
			return mark.what
		}
	}
	return ""
}
