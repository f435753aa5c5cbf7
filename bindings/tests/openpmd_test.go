package tests

import (
	"path/filepath"
	"testing"

	"github.com/paso/paso/internal/testing/testenv"
)

func TestOpenPMDRunsUnchanged(t *testing.T) {
	python := filepath.Join(testenv.OpenPMD(t), "bin", "python")
	script := testenv.Root("bindings", "tests", "openpmd", "series.py")
	theirs := asBuilt(t, python)
	theirs.words = append(theirs.words, script)
	ours := underPaso(t, python)
	ours.words = append(ours.words, script)
	for _, encoding := range []string{"file", "group", "variable"} {
		t.Run(encoding, func(t *testing.T) { agree(t, theirs, ours, encoding, 1, "*.bp") })
	}
}
