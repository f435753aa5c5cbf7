package tests

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
)

// agree has both write a scenario, and then each read the files of both. All
// must print what stock prints of its own files. The datasets, which are patterns,
// must have checksums where ours wrote them, which shows that paso did.
func agree(t *testing.T, theirs, ours runner, scenario string, ranks int, datasets ...string) {
	t.Helper()
	theirDir := t.TempDir()
	ourDir := t.TempDir()
	run := func(r runner, dir, role string) string {
		t.Helper()
		return r.run(t, dir, ranks, scenario, role)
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
		output, err := bindingtest.Command(t, bindingtest.MPICH(t).Paso(), "verify", "--json", path).Output()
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
