// Package gpu drives NVIDIA and AMD devices, through libraries that are loaded at run time.
//
// The CUDA driver API and the HIP runtime have nearly the same calls, with the
// same arguments and constants. A Vendor has their names, and what differs.
package gpu

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
)

// nvcc marks PTX with its own version, which older drivers refuse though the instructions are theirs too.
//go:generate nvcc -ptx -arch=compute_60 -o kernels.ptx kernels.cu
//go:generate sed -i "s/^.version .*/.version 6.0/" kernels.ptx

// KernelSource is paso's kernels, and kernelPTX is what nvcc makes of them.
var (
	//go:embed kernels.cu
	KernelSource string
	//go:embed kernels.ptx
	kernelPTX string
)

type function int

const (
	fnInit function = iota
	fnDeviceCount
	fnDeviceGet
	fnDeviceName
	fnRetainContext
	fnGetCurrent
	fnSetCurrent
	fnSynchronize
	fnErrorString
	fnAlloc
	fnFree
	fnAllocPinned
	fnFreePinned
	fnAllocManaged
	fnRegister
	fnUnregister
	fnPointerAttribute
	fnAddressRange
	fnMemset
	fnMemcpy
	fnStreamCreate
	fnStreamDestroy
	fnStreamSynchronize
	fnStreamQuery
	fnStreamWaitEvent
	fnEventCreate
	fnEventDestroy
	fnEventRecord
	fnEventQuery
	fnEventSynchronize
	fnEventElapsed
	fnModuleLoad
	fnModuleUnload
	fnModuleFunction
	fnLaunch
	fnExport
	fnImport
	fnUnimport
	functions
)

// symbols has each function's name in CUDA and in HIP.
var symbols = [functions][2]string{
	fnInit:              {"cuInit", "hipInit"},
	fnDeviceCount:       {"cuDeviceGetCount", "hipGetDeviceCount"},
	fnDeviceGet:         {"cuDeviceGet", "hipDeviceGet"},
	fnDeviceName:        {"cuDeviceGetName", "hipDeviceGetName"},
	fnRetainContext:     {"cuDevicePrimaryCtxRetain", ""},
	fnGetCurrent:        {"cuCtxGetCurrent", "hipGetDevice"},
	fnSetCurrent:        {"cuCtxSetCurrent", "hipSetDevice"},
	fnSynchronize:       {"cuCtxSynchronize", "hipDeviceSynchronize"},
	fnErrorString:       {"cuGetErrorString", "hipGetErrorString"},
	fnAlloc:             {"cuMemAlloc_v2", "hipMalloc"},
	fnFree:              {"cuMemFree_v2", "hipFree"},
	fnAllocPinned:       {"cuMemHostAlloc", "hipHostMalloc"},
	fnFreePinned:        {"cuMemFreeHost", "hipHostFree"},
	fnAllocManaged:      {"cuMemAllocManaged", "hipMallocManaged"},
	fnRegister:          {"cuMemHostRegister_v2", "hipHostRegister"},
	fnUnregister:        {"cuMemHostUnregister", "hipHostUnregister"},
	fnPointerAttribute:  {"cuPointerGetAttribute", "hipPointerGetAttribute"},
	fnAddressRange:      {"cuMemGetAddressRange_v2", "hipMemGetAddressRange"},
	fnMemset:            {"cuMemsetD8Async", "hipMemsetD8Async"},
	fnMemcpy:            {"cuMemcpyAsync", "hipMemcpyAsync"},
	fnStreamCreate:      {"cuStreamCreate", "hipStreamCreateWithFlags"},
	fnStreamDestroy:     {"cuStreamDestroy_v2", "hipStreamDestroy"},
	fnStreamSynchronize: {"cuStreamSynchronize", "hipStreamSynchronize"},
	fnStreamQuery:       {"cuStreamQuery", "hipStreamQuery"},
	fnStreamWaitEvent:   {"cuStreamWaitEvent", "hipStreamWaitEvent"},
	fnEventCreate:       {"cuEventCreate", "hipEventCreateWithFlags"},
	fnEventDestroy:      {"cuEventDestroy_v2", "hipEventDestroy"},
	fnEventRecord:       {"cuEventRecord", "hipEventRecord"},
	fnEventQuery:        {"cuEventQuery", "hipEventQuery"},
	fnEventSynchronize:  {"cuEventSynchronize", "hipEventSynchronize"},
	fnEventElapsed:      {"cuEventElapsedTime", "hipEventElapsedTime"},
	fnModuleLoad:        {"cuModuleLoadDataEx", "hipModuleLoadData"},
	fnModuleUnload:      {"cuModuleUnload", "hipModuleUnload"},
	fnModuleFunction:    {"cuModuleGetFunction", "hipModuleGetFunction"},
	fnLaunch:            {"cuLaunchKernel", "hipModuleLaunchKernel"},
	fnExport:            {"cuIpcGetMemHandle", "hipIpcGetMemHandle"},
	fnImport:            {"cuIpcOpenMemHandle_v2", "hipIpcOpenMemHandle"},
	fnUnimport:          {"cuIpcCloseMemHandle", "hipIpcCloseMemHandle"},
}

// Constants that are the same in both.
const (
	statusInvalidValue = 1
	statusNoDevice     = 100
	statusNotReady     = 600

	nonBlockingStream = 1
	portableAndMapped = 3
	attachGlobal      = 1

	attributeMemoryType = 2
	attributeIsManaged  = 8
	attributeOrdinal    = 9
	attributeRangeStart = 11

	handleSize = 64
)

// hipMemcpyDefault has HIP tell the direction from the pointers.
const hipMemcpyDefault = 4

// renumbered is the constants to which HIP 6 gave CUDA's values.
type renumbered struct {
	deviceMemory   uint32  // the value of attributeMemoryType that says so
	lazyPeerAccess uintptr // the only flag that an import takes
}

var asInCUDA, asInHIP5 = renumbered{2, 1}, renumbered{1, 0}

// Vendor is one maker's library.
type Vendor struct {
	name      string
	column    int // of symbols
	libraries []string

	once      sync.Once
	library   uintptr
	addresses [functions]uintptr
	count     int
	err       error
	renumbered

	mutex   sync.Mutex
	devices map[int]*Device
}

var (
	CUDA = &Vendor{name: "cuda", column: 0, libraries: device.CUDALibraries}
	HIP  = &Vendor{name: "hip", column: 1, libraries: device.HIPLibraries}
)

// Count returns the number of devices, which is at least 1 if there is no error.
func (v *Vendor) Count() (int, error) {
	v.once.Do(func() {
		if err := v.load(); err != nil {
			v.err = fmt.Errorf("memory space %s: %w", v.name, err)
		}
	})
	return v.count, v.err
}

func (v *Vendor) load() (err error) {
	if v.library, err = openLibrary(v.libraries); err != nil {
		return errs.New(errs.ErrNotFound, "no driver: %w", err)
	}
	for f, names := range symbols {
		if names[v.column] == "" {
			continue
		}
		if v.addresses[f], err = lookUp(v.library, names[v.column]); err != nil {
			return errs.Unsupported("the driver is too old: %w", err)
		}
	}
	count := new(int32)
	err = v.call(fnInit, 0)
	if err == nil {
		err = v.call(fnDeviceCount, uintptr(unsafe.Pointer(count)))
	}
	if err != nil || *count == 0 {
		return errs.New(errs.ErrNotFound, "no device: %w", cmp.Or(err, v.statusError(fnDeviceCount, statusNoDevice)))
	}
	v.count = int(*count)
	v.renumbered = asInCUDA
	if v == HIP && hipMajor(v.library) < 6 {
		v.renumbered = asInHIP5
	}
	return nil
}

// failure is a status other than success.
type failure struct {
	status  int32
	message string
}

func (f *failure) Error() string { return f.message }

func hasStatus(err error, status int32) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == status
}

// call makes a call that needs no device.
//
//go:uintptrescapes
func (v *Vendor) call(f function, args ...uintptr) error {
	if status := int32(invoke(v.addresses[f], args...)); status != 0 {
		return v.statusError(f, status)
	}
	return nil
}

func (v *Vendor) statusError(f function, status int32) error {
	text := new(uintptr)
	if v == HIP {
		*text = invoke(v.addresses[fnErrorString], uintptr(status))
	} else {
		invoke(v.addresses[fnErrorString], uintptr(status), uintptr(unsafe.Pointer(text)))
	}
	return &failure{status, fmt.Sprintf("%s: %s (%d)", symbols[f][v.column], goString(*text), status)}
}
