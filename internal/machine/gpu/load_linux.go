package gpu

import (
	"cmp"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// openLibrary opens the first of the names that it can, unless the process has loaded one of them already.
func openLibrary(names []string) (library uintptr, failure error) {
	const noLoad = 4 // RTLD_NOLOAD
	for _, name := range names {
		if library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL|noLoad); err == nil {
			return library, nil
		}
	}
	for _, name := range names {
		library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL)
		if err == nil {
			return library, nil
		}
		failure = cmp.Or(failure, err)
	}
	return 0, failure
}

func lookUp(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

//go:uintptrescapes
func invoke(address uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

func goString(address uintptr) string {
	return unix.BytePtrToString(unsafe.SliceData(foreignBytes(address, 0)))
}
