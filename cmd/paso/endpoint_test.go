package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEndsGoByWhatAnEngineNameStandsFor(t *testing.T) {
	assert.True(t, endpoint{engine: "insituviz"}.isLive())
	assert.False(t, endpoint{engine: "NullCore"}.isStored())
	assert.True(t, endpoint{engine: " openqcd"}.writesLattice())
	assert.True(t, endpoint{engine: "file", path: "cfg.ILDG"}.writesLattice())
	assert.False(t, endpoint{engine: "BP", path: "cfg.ildg"}.writesLattice())
}
