//go:build cgo && linux

package main

import "strings"

// ioName is that of the IO which each dataset has to itself. A C caller knows nothing of it.
const ioName = "paso.h"

// inTermsOfC rewords the parts of the engine's messages that name things of the Go API. Each is
// long enough not to occur in a path or a name. The programs in tests/testdata provoke them all.
var inTermsOfC = strings.NewReplacer(
	`: IO "`+ioName+`": `, ": ",
	"pass engine.Fill to read around them", "set skip_unwritten to read around them",
	"blocks; choose one with BlockID", "blocks; select one of them",
	"the slice has ", "the memory has ",
	"cut the slice, or describe its ghost cells with InMemory", "give their exact size, or select them with a memory_shape",
	"strings are read only as strings or values", "strings are read by paso_get_strings",
	"strings are put only as strings or values", "a string is put with no selection",
	"SetShape needs a global array from DefineVariable", "only a global array has a shape to set",
	"strides, axis orders, fill values, and block and step selections are for Get", "stride, by_block, step_count and skip_unwritten are for a get",
)
