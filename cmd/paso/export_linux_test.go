package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
