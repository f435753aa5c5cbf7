package engine_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestPathClimbsFromWhereALinkLeads(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows climbs from the link itself")
	}
	scratch := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(scratch, "job"), 0o700))
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink(filepath.Join(scratch, "job"), "link"))
	writeMember(t, "run.bp", 0, 1)
	writeMember(t, "link/../run.bp", 0, 3)

	for path, want := range map[string]int{
		"run.bp":                         1,
		filepath.Join(scratch, "run.bp"): 3,
		"link/../run.bp":                 3,
		"link/../r*.bp":                  3,
	} {
		r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
		assert.Equal(t, want, r.NumSteps(), path)
	}
	assert.Error(t, engine.CheckOutput("link/../run.bp", filepath.Join(scratch, "run.bp")))
	assert.Error(t, engine.CheckOutput(filepath.Join(scratch, "run.bp"), "link/../run.bp"))
	assert.NoError(t, engine.CheckOutput("link/../run.bp", "run.bp"))
}
