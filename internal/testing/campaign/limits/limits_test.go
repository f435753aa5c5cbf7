package limits

import (
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

const kib, mib = 1 << 10, 1 << 20

// refused checks that a call fails with a short message, having allocated less than some bytes.
func refused(t *testing.T, message string, most int, call func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := call()
	runtime.ReadMemStats(&after)
	require.Error(t, err)
	require.Less(t, len(err.Error()), 2*kib, "the length of the message")
	assert.ErrorContains(t, err, message)
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc), most, "bytes allocated")
}

// writeStep makes a dataset of one step.
func writeStep(t *testing.T, io *engine.IO, path string, put func(*engine.Engine) error) {
	t.Helper()
	ctx := t.Context()
	w, err := io.Open(ctx, path, engine.Write)
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.BeginStep(ctx), put(w), w.EndStep(ctx), w.Close(ctx)))
}
