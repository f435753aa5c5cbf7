// Package zarr writes a store of Zarr version 3 into a folder. It knows nothing of datasets.
//
//	zarr.json        the root group, with a copy of the metadata of all other nodes
//	E/zarr.json      a group
//	E/x/zarr.json    an array
//	E/x/c.0.1.0      the shard at that position of the array's grid
//
// An array of one chunk has that chunk in place of a shard, and one without cells has neither.
package zarr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/paso/paso/selection"
)

// MetadataFile is the name of the file that describes a node.
const MetadataFile = "zarr.json"

// ReservedPrefix starts no name of a node.
const ReservedPrefix = "__"

const (
	// longestName is what file systems allow.
	longestName = 255
	// longestPath leaves room for a prefix and a shard's name in a key of S3, which has 1024 bytes.
	longestPath = 768
)

// A Node is a group or an array.
type Node struct {
	// Path has the names from the root down, with slashes between them. The root's is empty.
	Path       string
	Attributes Attributes
	// Array is nil for a group.
	Array *Array
}

// Attributes has each value as JSON.
type Attributes map[string]json.RawMessage

// An Array says what cells there are, and how to get them.
type Array struct {
	Type       DataType
	Shape      []int
	Dimensions []string
	// OuterAxes is the number of leading axes, such as that of time, that a chunk
	// spans only if it has room to spare for all of the others.
	OuterAxes int
	// LongestString is in bytes.
	LongestString int
	// Read fills out with the cells of a box that is not empty. Several goroutines call it at once.
	Read func(ctx context.Context, box selection.Box, out Cells) error
}

// Cells are in row-major order: little-endian elements, or else strings of UTF-8.
type Cells struct {
	Data    []byte
	Strings []string
}

// A DataType is one of Zarr's, by its name there.
type DataType string

const (
	Bool       DataType = "bool"
	Int8       DataType = "int8"
	Int16      DataType = "int16"
	Int32      DataType = "int32"
	Int64      DataType = "int64"
	Uint8      DataType = "uint8"
	Uint16     DataType = "uint16"
	Uint32     DataType = "uint32"
	Uint64     DataType = "uint64"
	Float32    DataType = "float32"
	Float64    DataType = "float64"
	Complex64  DataType = "complex64"
	Complex128 DataType = "complex128"
	// String is an extension, which zarr-python has and TensorStore lacks.
	String DataType = "string"
)

// A fillValue is what a reader gets for the cells of a missing file. Where the type has a NaN, that cannot pass for data.
type fillValue struct {
	json    string
	element string
}

// The NaNs that Zarr means by "NaN".
const (
	nan32 = "\x00\x00\xc0\x7f"
	nan64 = "\x00\x00\x00\x00\x00\x00\xf8\x7f"
)

func zeroOf(size int) fillValue { return fillValue{"0", strings.Repeat("\x00", size)} }

var fillValues = map[DataType]fillValue{
	Bool:       {"false", "\x00"},
	Int8:       zeroOf(1),
	Int16:      zeroOf(2),
	Int32:      zeroOf(4),
	Int64:      zeroOf(8),
	Uint8:      zeroOf(1),
	Uint16:     zeroOf(2),
	Uint32:     zeroOf(4),
	Uint64:     zeroOf(8),
	Float32:    {`"NaN"`, nan32},
	Float64:    {`"NaN"`, nan64},
	Complex64:  {`["NaN","NaN"]`, nan32 + nan32},
	Complex128: {`["NaN","NaN"]`, nan64 + nan64},
	String:     {`""`, ""},
}

// Size returns the bytes of an element, or 0 for a string.
func (t DataType) Size() int { return len(fillValues[t].element) }

// CellBytes returns about how much memory a cell takes, at most.
func (a *Array) CellBytes() int {
	const stringHeader = 16
	if a.Type == String {
		return stringHeader + a.LongestString
	}
	return a.Type.Size()
}

// NewCells returns room for so many cells.
func (t DataType) NewCells(count int) Cells {
	if t == String {
		return Cells{Strings: make([]string, count)}
	}
	return Cells{Data: make([]byte, count*t.Size())}
}

// CheckPath returns an error unless a node below the root can have this path.
func CheckPath(path string) error {
	if len(path) > longestPath {
		return fmt.Errorf("its path is longer than %d bytes", longestPath)
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case strings.Trim(name, ".") == "", strings.HasPrefix(name, ReservedPrefix), name == MetadataFile, strings.ContainsAny(name, "\\\x00"):
			return fmt.Errorf("a node cannot be named %q", name)
		case len(name) > longestName:
			return errors.New("its name is too long for a file")
		}
	}
	return nil
}
