package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
)

// compileC builds the program of the C scenarios, as strict C99.
func compileC(t *testing.T, against bindingtest.ADIOS2) string {
	t.Helper()
	sources, err := filepath.Glob("c/*.c")
	require.NoError(t, err)
	return against.Compile(t, sources[0], append(sources[1:], "-std=c99", "-pedantic")...)
}

func TestCProgramsDoAsOnStock(t *testing.T) {
	stock := bindingtest.Stock(t)
	sanitized := bindingtest.Sanitized(t).ADIOS2()
	for _, build := range []struct {
		ranks            int
		stock, sanitized bindingtest.ADIOS2
	}{
		{ranks: 1, stock: stock.WithoutMPI(), sanitized: sanitized.WithoutMPI()},
		{ranks: 2, stock: stock, sanitized: sanitized},
	} {
		program := compileC(t, build.stock)
		theirs := asBuilt(t, program)
		rebuilt := asBuilt(t, compileC(t, build.sanitized))
		for name, ours := range map[string]runner{"switched": underPaso(t, program), "rebuilt": rebuilt} {
			for _, scenario := range []string{"types", "blocks", "settings", "groups"} {
				t.Run(fmt.Sprintf("%s on %d/%s", name, build.ranks, scenario), func(t *testing.T) {
					agree(t, theirs, ours, scenario, build.ranks, "a.bp")
				})
			}
		}
	}
}

func TestCFaultsGiveACodeAndAMessage(t *testing.T) {
	program := bindingtest.Sanitized(t).ADIOS2().WithoutMPI().Compile(t, "c/faults/faults.c", "-std=c99", "-pedantic")
	faults := asBuilt(t, program)
	dir := t.TempDir()
	faults.run(t, dir, 1, "write")

	// The program judges the codes, and prints how many calls failed.
	messagesOf := func(scenario string) []string {
		process := faults.start(t, dir, 1, scenario)
		failures := process.finish(t)
		messages := strings.Split(strings.TrimSuffix(process.stderr.String(), "\n"), "\n")
		require.Equal(t, failures, fmt.Sprintln(len(messages)), "%s", &process.stderr)
		return messages
	}

	for _, message := range messagesOf("handles") {
		assert.Regexp(t, `^paso: adios2_\w+: .* is (null|no longer valid)`, message)
	}
	for _, message := range messagesOf("pointers") {
		assert.Regexp(t, `^paso: adios2_\w+: .*(null|is not an adios2_|no such variable)`, message)
		assert.NotContains(t, message, "\x1b", "a name's escape reaches the terminal")
	}
	flipMiddleBit(t, filepath.Join(dir, "a.bp", "data.0"))
	for _, message := range messagesOf("damage") {
		assert.Regexp(t, `step 1\b.*pressure`, message)
	}
}
