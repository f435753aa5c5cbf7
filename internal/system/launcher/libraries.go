package launcher

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// LibraryVariable has the user's own choice of library.
const LibraryVariable = "PASO_MPI_LIBRARY"

// family is libraries that suit the same launchers.
type family struct {
	names []string
	// installed returns those that a site's modules point to. It may be nil.
	installed func() []string
}

var (
	// Intel MPI has MPICH's name, and MVAPICH 4.1 the second.
	mpich       = family{names: []string{"libmpi.so.12", "libmpi.so.0"}}
	debianMPICH = family{names: []string{"libmpich.so.12"}}
	spectrum    = family{names: []string{"libmpi_ibm.so.3", "libmpi_ibm.so"}}
	openMPI     = family{names: append([]string{"libmpi.so.40"}, spectrum.names...)}
	standard    = family{names: []string{"libmpi_abi.so.1"}}
	cray        = family{installed: crayLibraries}
	// lastResort has the names that say nothing of the launcher, or of the module that the user has loaded.
	lastResort = family{names: slices.Concat(crayNames, []string{"libmpi.so"})}
)

// Names returns the names under which a process may have loaded MPI already.
func Names() []string {
	var names []string
	for _, f := range slices.Concat(forAny, []family{lastResort}) {
		names = append(names, f.names...)
	}
	return append(names, crayLibraries()...)
}

// Candidates returns what to ask the dynamic loader for, in order: each family on
// the loader's own path, and then beside the launcher, where a conda environment
// or a private build keeps it.
func (l Launcher) Candidates() []string {
	if chosen := os.Getenv(LibraryVariable); chosen != "" {
		return []string{chosen}
	}
	folders := append([]string{""}, launcherFolders()...)
	var paths []string
	for _, f := range slices.Concat(l.libraries, []family{lastResort}) {
		if f.installed != nil {
			paths = append(paths, f.installed()...)
		}
		paths = append(paths, joinAll(folders, f.names)...)
	}
	return paths
}

// joinAll returns each name in the first folder, then each in the second, and so on.
func joinAll(folders, names []string) []string {
	var paths []string
	for _, folder := range folders {
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// launcherFolders returns the library folders of the installations that the launcher may belong to.
func launcherFolders() []string {
	var prefixes []string
	for _, program := range launcherPrograms() {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(program)))
	}
	if prefix := os.Getenv("MPI_ROOT"); prefix != "" { // Spectrum MPI's, of which jsrun is no part
		prefixes = append(prefixes, prefix)
	}
	var folders []string
	for _, folder := range joinAll(prefixes, []string{"lib", "lib64", "lib/release"}) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// launcherPrograms returns the programs that may be the launcher: the parent and,
// as a script may stand in between, its ancestors, and then the mpiexec on the path.
func launcherPrograms() []string {
	var programs []string
	for id := strconv.Itoa(os.Getppid()); id != "0"; {
		program, err := os.Readlink("/proc/" + id + "/exe")
		status, _ := os.ReadFile("/proc/" + id + "/status")
		parent := parentLine.FindSubmatch(status)
		if err != nil || parent == nil {
			break
		}
		programs = append(programs, program)
		id = string(parent[1])
	}
	if program, err := exec.LookPath("mpiexec"); err == nil {
		programs = append(programs, program)
	}
	return programs
}

var parentLine = regexp.MustCompile(`(?m)^PPid:\s*(\d+)$`)
