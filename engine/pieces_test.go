package engine_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/vfstest"
)

func TestAFailedWriteOfSmallBlocksCostsItsStep(t *testing.T) {
	const blocks, cells = 300, 400 // nearly four pieces
	for n, more := 0, true; more; n++ {
		files := vfstest.New()
		io := engine.DeclareIO("sim", engine.OnFS(files), engine.Threads(2))
		u, w := apiDefine[float64](t, io, "u", engine.JoinedArray(0, cells)), apiOpen(t, io, diskPath, engine.Write)
		struck, ended := diskFailNth(files, n, 0.5), 0
		var err error
		for step := 0; step < 3 && err == nil; step++ {
			err = w.BeginStep(t.Context())
			for i := 0; i < blocks && err == nil; i++ {
				err = u.Put(w, apiRamp(ended+i*cells, cells))
			}
			if step == 1 && err == nil { // with some of it written
				err = w.AbortStep(t.Context())
			} else if err = errors.Join(err, w.EndStep(t.Context())); err == nil {
				ended++
			}
		}
		if err != nil {
			require.ErrorIs(t, err, syscall.ENOSPC)
		}
		more = struck()
		files.Fail(nil)
		_ = w.Close(t.Context()) // repeats the failure
		r := apiOpen(t, engine.DeclareIO("analysis", engine.OnFS(files)), diskPath, engine.ReadRandomAccess)
		require.Equal(t, ended, r.NumSteps(), "operation %d", n)
		for step := range ended {
			codecSame(t, apiRamp(step, blocks*cells), apiRead[float64](t, r, "u", engine.AtStep(step)), n)
		}
	}
}

func TestALongSeriesNamesItsFirstDamage(t *testing.T) {
	const steps = 1000
	files := vfstest.New()
	io := engine.DeclareIO("sim", engine.OnFS(files), engine.Threads(2))
	u := apiDefine[float64](t, io, "u", engine.Shape(2))
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, diskPath, engine.Write), steps, func(w *engine.Engine, step int) error {
		return u.Put(w, apiRamp(2*step, 2))
	}))
	r := apiOpen(t, io, diskPath, engine.ReadRandomAccess)
	require.Equal(t, apiRamp(0, 2*steps), apiRead[float64](t, r, "u", engine.StepRange(0, steps)))

	name := filepath.Join(diskPath, "data.0")
	data, err := files.ReadFile(name)
	require.NoError(t, err)
	for _, step := range []int{300, 600} {
		data[bytes.Index(data, raw.Bytes(apiRamp(2*step, 2)))] ^= 1
	}
	require.NoError(t, files.WriteFile(name, data))
	r = apiOpen(t, io, diskPath, engine.ReadRandomAccess)
	series := apiInquire[float64](t, r, "u")
	apiRefused(t, series.Get(t.Context(), r, make([]float64, 2*steps), engine.StepRange(0, steps)), engine.ErrDamaged, "step 300")
	assert.Equal(t, apiRamp(0, 600), apiRead[float64](t, r, "u", engine.StepRange(0, 300)))
}
