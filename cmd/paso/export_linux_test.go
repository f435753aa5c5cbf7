package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

func TestExportWritesNoBinaryToATerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		testenv.Missing(t, "a pseudo-terminal: "+err.Error())
	}
	var stderr strings.Builder
	assert.Equal(t, exitUnusable, run(t.Context(), []string{"export", dataset(t, "u"), "-o", "-"}, terminal, &stderr))
	assert.Contains(t, stderr.String(), "pipe it to a program")
	require.NoError(t, terminal.Close())
}

func TestZarrOfManyVariablesNeedsFewOpenFiles(t *testing.T) {
	in := writtenSteps(t, 1, func(s stepWriter, _ int) {
		for i := range 300 {
			putCells(s, fmt.Sprint("u", i), []int8{1})
		}
	})
	limited := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 32 && exec "$0" export "$1" -o "$1.zarr"`, builtPaso(t), in)
	bindingtest.Output(t, limited)
	assert.Len(t, nodesOf(t, in+".zarr"), 301)
}
