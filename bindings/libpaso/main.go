// Command libpaso is the Go half of paso's C interface, which paso.h documents. It is built with
// -buildmode=c-shared as libpaso-engine.so, and the C code in loader calls it.
//
// For each function paso_NAME of the header it exports paso_go_NAME, which returns a failure or nil.
// The files export_*.go have those, and with the files c_*.go convert between C's types and Go's.
// What a handle stands for, and how threads share it, is plain Go: handles.go, dataset.go and array.go.
package main

import "log"

func main() {
	log.Fatal("libpaso is a library for C programs, not a command; docs/bindings.md says how to build it")
}
