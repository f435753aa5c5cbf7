package doctor

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCardsOfBothMakers(t *testing.T) {
	folder := t.TempDir()
	script := "#!/bin/sh\necho 'Tesla V100-SXM2-16GB, 470.57.02'\n"
	require.NoError(t, os.WriteFile(filepath.Join(folder, "nvidia-smi"), []byte(script), 0o777))
	t.Setenv("PATH", folder)
	root := fstest.MapFS{
		"sys/module/amdgpu/version":                     {Data: []byte("6.8.5\n")},
		"sys/class/kfd/kfd/topology/nodes/0/properties": {Data: []byte("cpu_cores_count 64\ngfx_target_version 0\n")},
		"sys/class/kfd/kfd/topology/nodes/1/properties": {Data: []byte("cpu_cores_count 0\ngfx_target_version 90010\n")},
	}
	assert.Equal(t, []Finding{
		{"CUDA library", "none, so paso cannot use these GPUs"},
		{"CUDA GPU", "Tesla V100-SXM2-16GB, driver 470.57.02"},
		{"HIP library", "none, so paso cannot use these GPUs"},
		{"HIP GPU", "AMD gfx90a, driver 6.8.5"},
	}, examineGPUs(t.Context(), root, loader{}))
}
