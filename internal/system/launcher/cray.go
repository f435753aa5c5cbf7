package launcher

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// GPUSupportVariable makes Cray's MPI_Init abort, if it is set and no GPU transport is loaded.
// Sites set it for everybody.
const GPUSupportVariable = "MPICH_GPU_SUPPORT_ENABLED"

// Cray names its MPICH after the compiler that built it, and sometimes that compiler's version.
var (
	crayName = regexp.MustCompile(`^libmpi_(cray|gnu|amd|aocc|intel|nvidia)(_\d+)?\.so(\.\d+)?$`)
	// crayNames is for the loader's cache, which cannot be searched by a pattern.
	crayNames = []string{"libmpi_cray.so.12", "libmpi_gnu.so.12", "libmpi_gnu_123.so.12", "libmpi_gnu_91.so.12"}
)

// crayFolders returns where the loaded cray-mpich module may have its libraries.
func crayFolders() []string {
	var folders []string
	for _, variable := range []string{"CRAY_MPICH_DIR", "MPICH_DIR"} {
		if prefix := os.Getenv(variable); prefix != "" {
			folders = append(folders, filepath.Join(prefix, "lib"))
		}
	}
	folders = append(folders, filepath.SplitList(os.Getenv("CRAY_LD_LIBRARY_PATH"))...)
	return append(folders, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
}

// crayLibraries returns the paths of Cray's MPICH in the first folder that has it.
func crayLibraries() []string {
	for _, folder := range crayFolders() {
		entries, _ := os.ReadDir(folder) // the loader too passes over what it cannot read
		var paths []string
		for _, entry := range slices.Backward(entries) { // so that .so.12 comes before .so
			if crayName.MatchString(entry.Name()) {
				paths = append(paths, folder+"/"+entry.Name())
			}
		}
		if paths != nil {
			return paths
		}
	}
	return nil
}

// IsCray reports whether a library is Cray's MPICH, or may be that under MPICH's own name.
func IsCray(library string) bool {
	return crayName.MatchString(filepath.Base(library)) || os.Getenv("CRAY_MPICH_DIR") != ""
}

// GPUTransports returns what to ask the dynamic loader for, in order, to get the library
// that GPUSupportVariable calls for. It returns nothing if that is off.
func GPUTransports() []string {
	if enabled, _ := environmentInt(GPUSupportVariable); enabled == 0 {
		return nil
	}
	target := os.Getenv("CRAY_ACCEL_TARGET")
	var paths []string
	for _, kind := range transportKinds(target) {
		name := "libmpi_gtl_" + kind + ".so"
		paths = append(paths, joinAll(transportFolders(target), []string{name + ".0", name})...)
	}
	return paths
}

// transportKinds goes by the craype-accel module, which names a target such as nvidia80, or else by the node.
func transportKinds(target string) []string {
	_, err := os.Stat("/dev/kfd") // AMD's driver
	switch {
	case strings.HasPrefix(target, "nvidia"):
		return []string{"cuda"}
	case strings.HasPrefix(target, "amd"):
		return []string{"hsa"}
	case err == nil:
		return []string{"hsa", "cuda"}
	}
	return []string{"cuda", "hsa"}
}

// transportFolders has the loader's own path last, since that may lead to another release's transport.
func transportFolders(target string) []string {
	var folders []string
	if flag := os.Getenv("PE_MPICH_GTL_DIR_" + target); flag != "" {
		folders = append(folders, strings.TrimPrefix(flag, "-L"))
	}
	if root := os.Getenv("CRAY_MPICH_ROOTDIR"); root != "" {
		folders = append(folders, filepath.Join(root, "gtl", "lib"))
	}
	for _, library := range append([]string{os.Getenv(LibraryVariable)}, crayLibraries()...) {
		if filepath.IsAbs(library) {
			// MPI is in ROOT/ofi/gnu/12.3/lib, and the transports are in ROOT/gtl/lib.
			folder := filepath.Dir(library)
			folders = append(folders, filepath.Join(folder, "../../../../gtl/lib"), folder)
		}
	}
	return append(folders, "")
}
