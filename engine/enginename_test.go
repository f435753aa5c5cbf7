package engine_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestSetEngineTakesVirtualEngines(t *testing.T) {
	for name, want := range map[string]struct {
		engine  string
		options []engine.Option
	}{
		"insituanalysis": {"SST", []engine.Option{engine.QueueLimit(1)}},
		"CodeCoupling":   {"SST", []engine.Option{engine.QueueLimit(1)}},
		"InSituViz": {"SST", []engine.Option{
			engine.RendezvousReaders(0), engine.QueueLimit(3), engine.DiscardWhenFull(true), engine.FirstStepPrecious(true),
		}},
		"FileStream": {"FileStream", []engine.Option{engine.OpenTimeout(time.Hour)}},
		"NullCore":   {engine: "Null"},
		"bp":         {engine: "BPFile"},
	} {
		io := engine.DeclareIO("sim")
		require.NoError(t, io.SetEngine(name))
		assert.Equal(t, want.engine, io.EngineType())
		assert.Equal(t, engine.DeclareIO("sim", want.options...).Settings(), io.Settings(), name)
	}
	assert.ErrorIs(t, engine.DeclareIO("sim").SetEngine("HDF5"), errors.ErrUnsupported)
	assert.ErrorContains(t, engine.DeclareIO("sim").SetEngine("InSituVis"), "nearest is InSituViz")
}

func TestVirtualEngineLeavesEarlierSettings(t *testing.T) {
	io := engine.DeclareIO("sim", engine.RendezvousReaders(1))
	require.NoError(t, io.SetParameter("QueueFullPolicy", "Block"))
	require.NoError(t, io.SetEngine("InSituViz"))
	assert.Equal(t, engine.DeclareIO("sim", engine.QueueLimit(3), engine.FirstStepPrecious(true)).Settings(), io.Settings())
}
