package tests

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A runner is a program with the side that runs it.
type runner struct {
	side
	program string
}

// agree demands that a program that was built against stock does the same under "paso run".
func agree(t *testing.T, program, scenario string, ranks int, datasets ...string) {
	t.Helper()
	agreeOn(t, runner{onStock(t), program}, runner{onPaso(t), program}, scenario, ranks, datasets...)
}

// agreeOn has both write a scenario, and then each read the files of both. All
// must print what stock prints of its own files. The datasets, which are patterns,
// must have checksums where ours wrote them, which shows that paso did.
func agreeOn(t *testing.T, theirs, ours runner, scenario string, ranks int, datasets ...string) {
	t.Helper()
	theirDir := t.TempDir()
	ourDir := t.TempDir()
	run := func(r runner, dir, role string) string {
		t.Helper()
		return r.run(t, dir, ranks, r.program, scenario, role)
	}

	written := run(theirs, theirDir, "write")
	assert.Equal(t, written, run(ours, ourDir, "write"), "paso writes")
	for _, pattern := range datasets {
		requireChecksums(t, filepath.Join(ourDir, pattern))
	}

	read := run(theirs, theirDir, "read")
	require.NotEmpty(t, written+read, "the scenario prints nothing")
	assert.Equal(t, read, run(theirs, ourDir, "read"), "stock reads paso's files")
	assert.Equal(t, read, run(ours, theirDir, "read"), "paso reads stock's files")
	assert.Equal(t, read, run(ours, ourDir, "read"), "paso reads its own files")
}

// requireChecksums demands that every step of the datasets that match is sound and has checksums.
func requireChecksums(t *testing.T, pattern string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no dataset is named %s", pattern)
	for _, path := range paths {
		output, err := exec.CommandContext(t.Context(), pasoCommand(t), "verify", "--json", path).Output()
		require.NoError(t, err, "%s", output)
		var report struct {
			Steps     int
			Unchecked []json.RawMessage
		}
		require.NoError(t, json.Unmarshal(output, &report))
		require.Positive(t, report.Steps, path)
		require.Empty(t, report.Unchecked, "paso did not write %s", path)
	}
}
