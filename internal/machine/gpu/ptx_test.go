package gpu

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// The assembler refuses an instruction that is newer than the version and target which a file states.
func TestAllPTXSuitsOldDriversAndCards(t *testing.T) {
	files := []string{"kernels.ptx"}
	for _, pattern := range []string{"examples/*/*.ptx", "cmd/*/*/*.ptx"} {
		more, err := filepath.Glob(testenv.Root(pattern))
		require.NoError(t, err)
		require.NotEmpty(t, more)
		files = append(files, more...)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Regexp(t, `\.version 6\.0\s+\.target sm_60\s`, string(text[:min(len(text), 400)]), file)
	}
	ptxas := filepath.Join(testenv.Prefix(t, "PASO_PTXAS", "ptxas of CUDA 12"), "bin", "ptxas")
	for _, file := range files {
		for _, card := range []string{"sm_60", "sm_70"} {
			output, err := exec.Command(ptxas, "-arch", card, "-o", filepath.Join(t.TempDir(), "cubin"), file).CombinedOutput()
			assert.NoError(t, err, "%s for %s: %s", file, card, output)
		}
	}
}
