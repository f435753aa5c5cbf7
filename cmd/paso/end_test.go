package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEndsGoByWhatAnEngineNameStandsFor(t *testing.T) {
	assert.True(t, end{engine: "insituviz"}.live())
	assert.False(t, end{engine: "NullCore"}.stored())
	assert.True(t, end{engine: " openqcd"}.lattice())
	assert.True(t, end{engine: "file", path: "cfg.ILDG"}.lattice())
	assert.False(t, end{engine: "BP", path: "cfg.ildg"}.lattice())
}
