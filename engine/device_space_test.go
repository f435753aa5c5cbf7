package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/memspace"
)

const deviceCells = 50_000 // two pieces

func deviceWaits(t *testing.T, space memspace.Space) {
	io, ctx := engine.DeclareIO("sim"), t.Context()
	u := apiDefine[float64](t, io, "u", engine.Shape(deviceCells))
	ramp, buffer := deviceUpload(t, space, apiRamp(0, deviceCells+9)), deviceUpload(t, space, make([]float64, deviceCells))
	pinned, _ := deviceReachable(t, space, deviceCells)
	slice, _ := pinned.Host()
	stream, err := memspace.NewStream(space)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stream.Close()) })
	after := engine.After(stream)
	// start queues a good deal of work, the last of which makes a ramp.
	start := func(to memspace.Buffer[float64], first int) {
		for i := range 100 {
			from := (first + 99 - i) % 10
			require.NoError(t, memspace.Copy(stream, to, ramp.Slice(from, from+deviceCells)))
		}
	}
	var r *engine.Engine
	var v *engine.Variable[float64]
	ways := []struct {
		memory memspace.Buffer[float64]
		put    func(*engine.Engine) error
		get    func(engine.Selector) error
	}{
		{buffer, func(w *engine.Engine) error { return u.PutBuffer(w, buffer) }, func(s engine.Selector) error { return v.GetBuffer(ctx, r, buffer, s) }},
		{buffer, func(w *engine.Engine) error { return u.PutBuffer(w, buffer, after) }, func(s engine.Selector) error { return v.GetBuffer(ctx, r, buffer, s, after) }},
		{pinned, func(w *engine.Engine) error { return u.PutBuffer(w, pinned) }, func(s engine.Selector) error { return v.GetBuffer(ctx, r, pinned, s) }},
		{pinned, func(w *engine.Engine) error { return u.Put(w, slice, after) }, func(s engine.Selector) error { return v.Get(ctx, r, slice, s, after) }},
		{pinned, func(w *engine.Engine) error { return u.PutDeferred(w, slice, after) }, func(s engine.Selector) error {
			return errors.Join(v.GetDeferred(r, slice, s, after), r.PerformGets(ctx))
		}},
	}
	r = apiFile(t, io, len(ways), func(w *engine.Engine, step int) error {
		require.Error(t, memspace.Copy(stream, buffer, ramp))
		apiRefused(t, u.PutBuffer(w, buffer, after), engine.ErrInvalid, `"u"`, "memspace: Copy")
		apiStartOver(t, w)
		start(ways[step].memory, step)
		return ways[step].put(w)
	})
	v = apiInquire[float64](t, r, "u")
	for step, way := range ways {
		start(way.memory, 9)
		require.NoError(t, errors.Join(way.get(engine.AtStep(step)), stream.Flush(ctx)))
		deviceSame(t, apiRamp(step, deviceCells), deviceDownload(t, way.memory), step)
	}
}

func TestAfterLeavesOtherStreamsAlone(t *testing.T) {
	fake, io := deviceFake(t), engine.DeclareIO("sim")
	u, buffer := apiDefine[float64](t, io, "u", engine.Shape(8)), deviceUpload(t, fake, apiRamp(0, 8))
	stream, err := memspace.NewStream(fake)
	require.NoError(t, err)
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.PutBuffer(w, buffer, engine.After(stream)) })
	require.NoError(t, apiInquire[float64](t, r, "u").GetBuffer(t.Context(), r, buffer, engine.After(stream)))
	assert.Zero(t, fake.Counters().Synchronizations)
	require.NoError(t, stream.Close())
}

func deviceMemorySpace(t *testing.T, space memspace.Space) {
	want, other := apiRamp(3, deviceCells), devicetest.New()
	pinned, managed := deviceReachable(t, space, deviceCells)
	fake, _ := space.(*devicetest.Device)
	for _, c := range []struct {
		buffer memspace.Buffer[float64]
		// readers has the spaces that may be set, and whether the device then does the work.
		readers map[memspace.Space]bool
	}{
		{memspace.Wrap(slices.Clone(want)), map[memspace.Space]bool{nil: false, memspace.Host: false}},
		{deviceUpload(t, memspace.Host, want), map[memspace.Space]bool{nil: false, memspace.Host: false}},
		{deviceUpload(t, space, want), map[memspace.Space]bool{nil: true, space: true}},
		{pinned, map[memspace.Space]bool{nil: false, memspace.Host: false, space: true}},
		{managed, map[memspace.Space]bool{nil: true, memspace.Host: false, space: true}},
	} {
		for _, set := range []memspace.Space{nil, memspace.Host, space, other} {
			require.NoError(t, memspace.Copy(nil, c.buffer, memspace.Wrap(want)))
			byDevice, allowed := c.readers[set]
			io, before := engine.DeclareIO("sim"), 0
			u := apiDefine[float64](t, io, "u", engine.Shape(deviceCells))
			if fake != nil {
				before = fake.Counters().Reductions
			}
			r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
				if u.SetMemorySpace(set); !allowed {
					apiRefused(t, u.PutBuffer(w, c.buffer), engine.ErrInvalid, `"u"`, set.String(), c.buffer.Space().String())
					apiStartOver(t, w)
					u.SetMemorySpace(memspace.Host)
					return u.Put(w, want)
				}
				return u.PutBuffer(w, c.buffer)
			})
			if fake != nil {
				assert.Equal(t, byDevice, fake.Counters().Reductions > before)
			}
			require.NoError(t, memspace.Copy(nil, c.buffer, memspace.Wrap(make([]float64, deviceCells))))
			v := apiInquire[float64](t, r, "u")
			if v.SetMemorySpace(set); allowed {
				require.NoError(t, v.GetBuffer(t.Context(), r, c.buffer))
				deviceSame(t, want, deviceDownload(t, c.buffer))
			} else {
				apiRefused(t, v.GetBuffer(t.Context(), r, c.buffer), engine.ErrInvalid, `"u"`, set.String())
			}
		}
	}
}

func TestMemorySpaceIsAboutTheCallersMemory(t *testing.T) {
	fake, io, ctx := deviceFake(t), engine.DeclareIO("sim"), t.Context()
	energy := apiDefine[float64](t, io, "energy")
	energy.SetMemorySpace(fake)
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		apiRefused(t, energy.Put(w, []float64{1}), engine.ErrInvalid, "memory space")
		apiStartOver(t, w)
		return energy.PutValue(w, 7)
	})
	v := apiInquire[float64](t, r, "energy")
	v.SetMemorySpace(fake)
	apiRefused(t, v.Get(ctx, r, []float64{0}), engine.ErrInvalid, "memory space")
	apiRefused(t, v.GetDeferred(r, []float64{0}), engine.ErrInvalid, "memory space")
	value, valueErr := v.GetValue(ctx, r)
	cells, readErr := v.Read(ctx, r)
	view, viewErr := v.View(ctx, r)
	require.NoError(t, errors.Join(valueErr, readErr, viewErr))
	assert.Equal(t, []float64{7, 7, 7}, slices.Concat([]float64{value}, cells, view))
}

func deviceFreedBuffer(t *testing.T, space memspace.Space) {
	io, ctx, path := engine.DeclareIO("sim"), t.Context(), apiPath(t)
	u, buffer := apiDefine[float64](t, io, "u", engine.Shape(8)), deviceUpload(t, space, apiRamp(0, 8))
	w := apiOpen(t, io, path, engine.Write)
	require.NoError(t, errors.Join(w.BeginStep(ctx), u.PutBuffer(w, buffer), buffer.Free(), w.EndStep(ctx), w.BeginStep(ctx)))
	apiRefused(t, u.PutBuffer(w, buffer), engine.ErrInvalid, `"u"`, "freed", space.String())
	apiRefused(t, w.EndStep(ctx), engine.ErrInvalid, "step 1 was discarded")
	require.NoError(t, w.Close(ctx))
	apiRefused(t, u.PutBuffer(w, buffer), engine.ErrInvalid, "PutBuffer after Close")

	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	assert.Equal(t, 1, r.NumSteps())
	assert.Equal(t, apiRamp(0, 8), apiRead[float64](t, r, "u"))
	apiRefused(t, apiInquire[float64](t, r, "u").GetBuffer(ctx, r, buffer), engine.ErrInvalid, `"u"`, "freed", space.String())
}

func deviceDamage(t *testing.T, space memspace.Space) {
	io := engine.DeclareIO("sim")
	u, buffer := apiDefine[float64](t, io, "u", engine.Shape(deviceCells)), deviceUpload(t, space, apiRamp(0, deviceCells))
	path := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.PutBuffer(w, buffer) }).Name()
	data, err := os.ReadFile(filepath.Join(path, "data.0"))
	require.NoError(t, err)
	data[len(data)-20_000] ^= 1
	require.NoError(t, os.WriteFile(filepath.Join(path, "data.0"), data, 0o600))
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	apiRefused(t, apiInquire[float64](t, r, "u").GetBuffer(t.Context(), r, buffer), engine.ErrDamaged, `"u"`)
	deviceSame(t, apiRamp(0, deviceCells), deviceDownload(t, buffer), "damaged bytes reached the device")
}
