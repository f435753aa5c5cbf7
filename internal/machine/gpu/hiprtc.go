package gpu

import (
	"bytes"
	"fmt"
	"unsafe"
)

// hipMajor returns the major version of the HIP runtime, or 0.
func hipMajor(library uintptr) int {
	version := new(int32)
	if address, err := lookUp(library, "hipRuntimeGetVersion"); err == nil {
		invoke(address, uintptr(unsafe.Pointer(version)))
	}
	return int(*version) / 10_000_000
}

// hiprtcFunctions is the compiler's functions, each without "hiprtc" before it.
var hiprtcFunctions = []string{"CreateProgram", "CompileProgram", "GetProgramLogSize", "GetProgramLog", "GetCodeSize", "GetCode", "DestroyProgram"}

// compileHIP turns source into a code object for the current device. AMD's devices have nothing like PTX.
// With the option --offload-arch it needs no device.
func compileHIP(runtime uintptr, source string, options ...string) ([]byte, error) {
	library := runtime // which had the compiler until ROCm 5.3
	if own, err := openLibrary([]string{fmt.Sprintf("libhiprtc.so.%d", hipMajor(runtime)), "libhiprtc.so"}); err == nil {
		library = own
	}
	rtc := map[string]uintptr{}
	for _, name := range hiprtcFunctions {
		address, err := lookUp(library, "hiprtc"+name)
		if err != nil {
			return nil, fmt.Errorf("no HIP compiler: %w", err)
		}
		rtc[name] = address
	}
	program := new(uintptr)
	if status := int32(invoke(rtc["CreateProgram"], uintptr(unsafe.Pointer(program)),
		uintptr(unsafe.Pointer(newCString(source))), uintptr(unsafe.Pointer(newCString("kernels.hip"))), 0, 0, 0)); status != 0 {
		return nil, fmt.Errorf("hiprtcCreateProgram: status %d", status)
	}
	defer func() { invoke(rtc["DestroyProgram"], uintptr(unsafe.Pointer(program))) }()
	get := func(what string) []byte {
		size := new(uint64)
		invoke(rtc[what+"Size"], *program, uintptr(unsafe.Pointer(size)))
		b := make([]byte, *size+1)
		invoke(rtc[what], *program, uintptr(unsafe.Pointer(&b[0])))
		return b[:*size]
	}
	arguments := make([]*byte, len(options)+1)
	for i, option := range options {
		arguments[i] = newCString(option)
	}
	if status := int32(invoke(rtc["CompileProgram"], *program, uintptr(len(options)), uintptr(unsafe.Pointer(&arguments[0])))); status != 0 {
		return nil, fmt.Errorf("hiprtcCompileProgram: status %d: %s", status, bytes.TrimRight(get("GetProgramLog"), "\x00\n"))
	}
	return get("GetCode"), nil
}

func newCString(s string) *byte { return &append([]byte(s), 0)[0] }

// foreignBytes views memory that is not Go's.
func foreignBytes(address uintptr, size int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}
