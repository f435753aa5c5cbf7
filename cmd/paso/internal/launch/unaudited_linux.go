package launch

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
)

// checkUnaudited refuses a program that uses ADIOS2 and for which the loader ignores LD_AUDIT.
func checkUnaudited(program string) error {
	file, err := elf.Open(program)
	if err != nil {
		return nil // a script, or something for exec to refuse
	}
	defer file.Close() //nolint:errcheck // it was only read

	isDynamic := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if !isDynamic && hasADIOS2Inside(file) {
		return fmt.Errorf("%s has ADIOS2 linked in statically, where paso cannot replace it. "+
			"Link it to ADIOS2's shared libraries, or to paso's", program)
	}
	if changesUser(program) && linksADIOS2(file) {
		return fmt.Errorf("%s is set-user-ID or set-group-ID, so the loader will not replace its ADIOS2", program)
	}
	return nil
}

func hasADIOS2Inside(file *elf.File) bool {
	section := file.Section(".rodata")
	if section == nil {
		return false
	}
	constants, err := section.Data()
	// The name of the class adios2::core::Engine. It is put together here so that paso itself does not have it.
	className := fmt.Appendf(nil, "N6adios24core6%sE\x00", "Engine")
	return err == nil && bytes.Contains(constants, className)
}

func linksADIOS2(file *elf.File) bool {
	libraries, _ := file.ImportedLibraries()
	return slices.ContainsFunc(libraries, func(name string) bool { return strings.HasPrefix(name, "libadios2") })
}

func changesUser(program string) bool {
	var info syscall.Stat_t
	if syscall.Stat(program, &info) != nil {
		return false
	}
	return info.Mode&syscall.S_ISUID != 0 && int(info.Uid) != os.Getuid() ||
		info.Mode&syscall.S_ISGID != 0 && int(info.Gid) != os.Getgid()
}
