package bindingtest

import (
	"debug/elf"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exported returns the names that a library defines for others.
func exported(t *testing.T, path ...string) []string {
	t.Helper()
	file, err := elf.Open(filepath.Join(path...))
	require.NoError(t, err)
	defer file.Close() //nolint:errcheck // it was only read
	symbols, err := file.DynamicSymbols()
	require.NoError(t, err)
	var names []string
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF {
			names = append(names, symbol.Name)
		}
	}
	return names
}

var (
	interfaceSymbol = regexp.MustCompile(`^(adios2_|_ZNK?6adios2)`)
	// Stock's libraries also export what they instantiate of its internal templates.
	internalSymbol = regexp.MustCompile(`^_ZNK?6adios2(4core|6helper)`)
)

func TestEverySymbolOfTheInterfacesIsDefined(t *testing.T) {
	ours := MPICH(t).ADIOS2()
	for _, library := range []string{"libadios2_c.so", "libadios2_c_mpi.so", "libadios2_cxx.so", "libadios2_cxx_mpi.so"} {
		defined := exported(t, ours.Root, "lib", library)
		wanted := 0
		var missing []string
		for _, name := range exported(t, Stock(t).Root, "lib", library) {
			if !interfaceSymbol.MatchString(name) || internalSymbol.MatchString(name) {
				continue
			}
			wanted++
			if !slices.Contains(defined, name) {
				missing = append(missing, name)
			}
		}
		assert.Positive(t, wanted, library)
		assert.Zero(t, len(missing), "%s lacks:\n%s", library, strings.Join(missing, "\n"))
	}
}

func TestLibrariesExportOnlyTheirInterface(t *testing.T) {
	paso := MPICH(t)
	for library, allowed := range map[string]string{
		"libpaso.so":                           `^paso_`,
		"libpaso-engine.so":                    `^paso_`,
		"paso/adios2/lib/libpaso_run.so":       `^la_`,
		"paso/adios2/lib/libpaso_adios2.so":    `^_Z(NK?|T[ISV]N)4paso`,
		"paso/adios2/lib/libadios2_c.so":       `^(adios2_|_ZN6adios26helper16ExceptionToError)`,
		"paso/adios2/lib/libadios2_c_mpi.so":   `^adios2_`,
		"paso/adios2/lib/libadios2_cxx.so":     `^_Z(NK?|T[ISV]N)6adios2`,
		"paso/adios2/lib/libadios2_cxx_mpi.so": `^_Z(NK?|T[ISV]N)6adios2`,
	} {
		names := exported(t, paso.Prefix, "lib", library)
		assert.NotEmpty(t, names, library)
		assert.Empty(t, slices.DeleteFunc(names, regexp.MustCompile(allowed).MatchString), library)
	}
}
