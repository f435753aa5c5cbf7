package gpu

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// parameters is what this package passes to each function. After a bar comes HIP's list, where it differs.
var parameters = [functions]string{
	fnInit:              "unsigned",
	fnDeviceCount:       "int*",
	fnDeviceGet:         "int*, int",
	fnDeviceName:        "char*, int, int",
	fnRetainContext:     "CUcontext*, int",
	fnGetCurrent:        "CUcontext* | int*",
	fnSetCurrent:        "CUcontext | int",
	fnSynchronize:       "void",
	fnErrorString:       "Status, const char** | Status",
	fnAlloc:             "Address*, size_t",
	fnFree:              "Address",
	fnAllocPinned:       "void**, size_t, unsigned",
	fnFreePinned:        "void*",
	fnAllocManaged:      "Address*, size_t, unsigned",
	fnRegister:          "void*, size_t, unsigned",
	fnUnregister:        "void*",
	fnPointerAttribute:  "void*, Attribute, Address",
	fnAddressRange:      "Address*, size_t*, Address",
	fnMemset:            "Address, unsigned char, size_t, Stream",
	fnMemcpy:            "Address, Address, size_t, Stream | void*, const void*, size_t, hipMemcpyKind, Stream",
	fnStreamCreate:      "Stream*, unsigned",
	fnStreamDestroy:     "Stream",
	fnStreamSynchronize: "Stream",
	fnStreamQuery:       "Stream",
	fnStreamWaitEvent:   "Stream, Event, unsigned",
	fnEventCreate:       "Event*, unsigned",
	fnEventDestroy:      "Event",
	fnEventRecord:       "Event, Stream",
	fnEventQuery:        "Event",
	fnEventSynchronize:  "Event",
	fnEventElapsed:      "float*, Event, Event",
	fnModuleLoad:        "Module*, const void*, unsigned, CUjit_option*, void** | Module*, const void*",
	fnModuleUnload:      "Module",
	fnModuleFunction:    "Kernel*, Module, const char*",
	fnLaunch:            "Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, void**",
	fnExport:            "Handle*, Address",
	fnImport:            "Address*, Handle, unsigned",
	fnUnimport:          "Address",
}

var hiprtcParameters = map[string]string{
	"CreateProgram":     "hiprtcProgram*, const char*, const char*, int, const char**, const char**",
	"CompileProgram":    "hiprtcProgram, int, const char**",
	"GetProgramLogSize": "hiprtcProgram, size_t*",
	"GetProgramLog":     "hiprtcProgram, char*",
	"GetCodeSize":       "hiprtcProgram, size_t*",
	"GetCode":           "hiprtcProgram, char*",
	"DestroyProgram":    "hiprtcProgram*",
}

// typeNames has, for each name in parameters, CUDA's type and HIP's.
var typeNames = map[string][2]string{
	"Status":    {"CUresult", "hipError_t"},
	"Address":   {"CUdeviceptr", "hipDeviceptr_t"},
	"Attribute": {"CUpointer_attribute", "hipPointer_attribute"},
	"Stream":    {"CUstream", "hipStream_t"},
	"Event":     {"CUevent", "hipEvent_t"},
	"Module":    {"CUmodule", "hipModule_t"},
	"Kernel":    {"CUfunction", "hipFunction_t"},
	"Handle":    {"CUipcMemHandle", "hipIpcMemHandle_t"},
}

// constants has each value that this package relies on, and how CUDA and HIP spell it.
var constants = []struct {
	value int
	names [2]string
}{
	{0, [2]string{"CUDA_SUCCESS", "hipSuccess | HIPRTC_SUCCESS"}},
	{0, [2]string{"CU_EVENT_DEFAULT", "hipEventDefault"}},
	{statusInvalidValue, [2]string{"CUDA_ERROR_INVALID_VALUE", "hipErrorInvalidValue"}},
	{statusNoDevice, [2]string{"CUDA_ERROR_NO_DEVICE", "hipErrorNoDevice"}},
	{statusNotReady, [2]string{"CUDA_ERROR_NOT_READY", "hipErrorNotReady"}},
	{nonBlockingStream, [2]string{"CU_STREAM_NON_BLOCKING", "hipStreamNonBlocking"}},
	{portableAndMapped, [2]string{"CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP", "hipHostMallocPortable | hipHostMallocMapped"}},
	{portableAndMapped, [2]string{"CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP", "hipHostRegisterPortable | hipHostRegisterMapped"}},
	{attachGlobal, [2]string{"CU_MEM_ATTACH_GLOBAL", "hipMemAttachGlobal"}},
	{attributeMemoryType, [2]string{"CU_POINTER_ATTRIBUTE_MEMORY_TYPE", "HIP_POINTER_ATTRIBUTE_MEMORY_TYPE"}},
	{attributeIsManaged, [2]string{"CU_POINTER_ATTRIBUTE_IS_MANAGED", "HIP_POINTER_ATTRIBUTE_IS_MANAGED"}},
	{attributeOrdinal, [2]string{"CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL", "HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL"}},
	{attributeRangeStart, [2]string{"CU_POINTER_ATTRIBUTE_RANGE_START_ADDR", "HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR"}},
	{optionErrorLog, [2]string{"CU_JIT_ERROR_LOG_BUFFER", ""}},
	{optionErrorLogSize, [2]string{"CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES", ""}},
	{hipMemcpyDefault, [2]string{"", "hipMemcpyDefault"}},
	{handleSize, [2]string{"sizeof(Handle)", "sizeof(Handle)"}},
	{4, [2]string{"sizeof(Status)", "sizeof(Status)"}},
	{8, [2]string{"sizeof(Address)", "sizeof(Address)"}},
}

// declares returns C++ that compiles only if a function has exactly this type, and no macro leads to a newer one.
func declares(result, name, parameters string) string {
	return fmt.Sprintf("#ifdef %[2]s\n#error %[2]s is a macro\n#endif\nstatic_assert(sizeof(static_cast<%[1]s (*)(%[3]s)>(&%[2]s)));\n", result, name, parameters)
}

// assumptions returns what this package assumes of a vendor's header, in C++.
func assumptions(v *Vendor) (text string) {
	for name, types := range typeNames {
		text += fmt.Sprintf("using %s = %s;\n", name, types[v.column])
	}
	for f, names := range symbols {
		lists, result := strings.Split(parameters[f], "|"), "Status"
		if v == HIP && function(f) == fnErrorString {
			result = "const char*"
		}
		if name := names[v.column]; name != "" {
			text += declares(result, name, lists[min(v.column, len(lists)-1)])
		}
	}
	for _, c := range constants {
		if name := c.names[v.column]; name != "" {
			text += fmt.Sprintf("static_assert((%s) == %d);\n", name, c.value)
		}
	}
	return text
}

func (r renumbered) asserted(deviceMemory, lazyPeerAccess string) string {
	return fmt.Sprintf("static_assert(%s == %d);\nstatic_assert(%s == %d);\n", deviceMemory, r.deviceMemory, lazyPeerAccess, r.lazyPeerAccess)
}

func requireCompiles(t *testing.T, include, source string) {
	t.Helper()
	compiler := exec.CommandContext(t.Context(), "g++", "-std=c++17", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-I"+include, "-xc++", "-")
	compiler.Stdin = strings.NewReader(source)
	output, err := compiler.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestHIPHeadersAgree(t *testing.T) {
	const deviceMemory, lazyPeerAccess = "hipMemoryTypeDevice", "hipIpcMemLazyEnablePeerAccess"
	prefix := testenv.Prefix(t, "PASO_HIP", "HIP's headers and library")
	source := "#include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>\n" + assumptions(HIP) +
		declares("Status", "hipRuntimeGetVersion", "int*") +
		"static_assert(HIP_VERSION / 10000000 == HIP_VERSION_MAJOR);\n" +
		"#if HIP_VERSION_MAJOR < 6\n" + asInHIP5.asserted(deviceMemory, lazyPeerAccess) +
		"#else\n" + asInCUDA.asserted(deviceMemory, lazyPeerAccess) + "#endif\n"
	for _, name := range hiprtcFunctions {
		source += declares("hiprtcResult", "hiprtc"+name, hiprtcParameters[name])
	}
	requireCompiles(t, filepath.Join(prefix, "include"), source)
}

func TestCUDAHeaderAgrees(t *testing.T) {
	prefix := testenv.Prefix(t, "PASO_CUDA", "cuda.h of CUDA 12.4 or later")
	requireCompiles(t, filepath.Join(prefix, "include"), "#include <cuda.h>\n"+assumptions(CUDA)+
		declares("Status", "cuFuncGetParamInfo", "Kernel, size_t, size_t*, size_t*")+
		asInCUDA.asserted("CU_MEMORYTYPE_DEVICE", "CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS"))
}
