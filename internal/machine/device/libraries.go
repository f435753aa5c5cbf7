package device

// The names under which the makers' libraries are asked for, in order. They stand here, and not
// with the code that loads them, so that a static program can look for them too.
var (
	CUDALibraries = []string{"libcuda.so.1"}
	HIPLibraries  = []string{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"}
)
