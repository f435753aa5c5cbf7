package engine_test

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/memspace"
)

// deviceEachFault runs a test with the nth operation failing, once and for good, until n is never reached.
// The test calls arm when it is ready.
func deviceEachFault(t *testing.T, test func(t *testing.T, fake *devicetest.Device, arm func())) {
	for _, count := range []int{1, math.MaxInt32} {
		for n, reached := 0, true; reached && !t.Failed(); n++ {
			t.Run(fmt.Sprint(count, " from ", n), func(t *testing.T) {
				fake := deviceFake(t)
				test(t, fake, func() { fake.Fail(n, count) })
				reached = fake.Counters().Failures > 0
				require.True(t, reached || n > 0)
				fake.Fail(0, 0)
			})
		}
	}
}

// deviceFaultWriter writes two steps whatever happens. It returns those that EndStep took, and all errors.
func deviceFaultWriter(t *testing.T, io *engine.IO, space memspace.Space, cells int) func(*engine.Engine) ([]int, error) {
	u, first := apiDefine[float64](t, io, "u", engine.Shape(cells)), apiDefine[float64](t, io, "first")
	ramp := deviceUpload(t, space, apiRamp(0, cells+1))
	return func(w *engine.Engine) (ended []int, err error) {
		for step := range 2 {
			err = errors.Join(err, w.BeginStep(t.Context()), first.PutBuffer(w, ramp.Slice(step, step+1)),
				u.PutBuffer(w, ramp.Slice(step, step+5), engine.In(apiLine(0, 5))),
				u.PutBuffer(w, ramp.Slice(step+5, step+cells), engine.In(apiLine(5, cells-5))))
			endErr := w.EndStep(t.Context())
			if endErr == nil {
				ended = append(ended, step)
			}
			err = errors.Join(err, endErr)
		}
		return ended, err
	}
}

func deviceBlamed(t *testing.T, fake *devicetest.Device, err error) {
	t.Helper()
	if err != nil {
		apiRefused(t, err, devicetest.ErrInjected, fake.String())
	}
}

func deviceWholeStep(t *testing.T, r *engine.Engine, step, cells int) {
	t.Helper()
	require.NoError(t, r.BeginStep(streamContext(t)))
	assert.Equal(t, []float64{float64(step)}, apiRead[float64](t, r, "first"))
	deviceSame(t, apiRamp(step, cells), apiRead[float64](t, r, "u"))
	assert.Equal(t, []float64{float64(step), float64(step + cells - 1)}, apiMinMax(t, apiInquire[float64](t, r, "u")))
	require.NoError(t, r.EndStep(t.Context()))
}

func TestAFailingDeviceLeavesOnlyWholeStepsInAFile(t *testing.T) {
	for name, c := range map[string]struct {
		option engine.Option
		cells  int
	}{"plain": {engine.Threads(2), deviceCells}, "async": {engine.AsyncWrite(true), deviceCells}, "spread": {engine.SpreadFiles(2), 1<<18 + 5}} {
		t.Run(name, func(t *testing.T) {
			deviceEachFault(t, func(t *testing.T, fake *devicetest.Device, arm func()) {
				io := engine.DeclareIO("sim", c.option)
				write, w := deviceFaultWriter(t, io, fake, c.cells), apiOpen(t, io, apiPath(t), engine.Write)
				arm()
				ended, err := write(w)
				err = errors.Join(err, w.Close(t.Context()))
				deviceBlamed(t, fake, err)
				require.Equal(t, fake.Counters().Failures > 0, err != nil, "a failure went unreported")
				r := apiOpen(t, engine.DeclareIO("analysis"), w.Name(), engine.Read)
				for _, step := range ended {
					deviceWholeStep(t, r, step, c.cells)
				}
				require.Error(t, r.BeginStep(t.Context()))
				require.Equal(t, len(ended), r.NumSteps())
			})
		})
	}
}

func TestAStepWhosePutFailedOnTheDeviceIsNotPublished(t *testing.T) {
	deviceEachFault(t, func(t *testing.T, fake *devicetest.Device, arm func()) {
		io, ctx := engine.DeclareIO("sim"), t.Context()
		u, ramp := apiDefine[float64](t, io, "u", engine.Shape(deviceCells)), deviceUpload(t, fake, apiRamp(0, deviceCells))
		w := apiOpen(t, io, apiPath(t), engine.Write)
		require.NoError(t, w.BeginStep(ctx))
		arm()
		if err := u.PutBuffer(w, ramp); err != nil {
			apiRefused(t, err, devicetest.ErrInjected, "step 0", `"u"`)
			deviceBlamed(t, fake, errors.Join(w.EndStep(ctx), w.Close(ctx)))
			require.Zero(t, apiOpen(t, engine.DeclareIO("analysis"), w.Name(), engine.ReadRandomAccess).NumSteps())
		}
	})
}

func TestAFailingDeviceLeavesOnlyWholeStepsInAStream(t *testing.T) {
	deviceNeedsSharedMemory(t)
	deviceEachFault(t, func(t *testing.T, fake *devicetest.Device, arm func()) {
		io, ctx := streamShared.io(t, "RendezvousReaderCount", "0"), streamContext(t)
		write, w := deviceFaultWriter(t, io, fake, deviceCells), apiOpen(t, io, apiPath(t), engine.Write)
		r := apiOpen(t, streamShared.io(t), w.Name(), engine.Read)
		arm()
		ended, err := write(w)
		deviceBlamed(t, fake, err)
		for _, step := range ended { // the host's reader has the writer use its device again
			require.NoError(t, r.BeginStep(ctx))
			if cells, err := apiInquire[float64](t, r, "u").Read(ctx, r); err != nil {
				require.ErrorContains(t, err, fake.String())
			} else {
				deviceSame(t, apiRamp(step, deviceCells), cells)
			}
			require.NoError(t, r.EndStep(ctx))
		}
		require.ErrorIs(t, r.BeginStepWithin(ctx, 0), engine.ErrNotReady)
		require.NoError(t, r.Close(ctx))
		deviceBlamed(t, fake, w.Close(ctx))
	})
}

func TestGetFromAFailingDeviceIsRightOrAnError(t *testing.T) {
	for _, backend := range []apiBackend{{engine: "BP5"}, {engine: "SST", path: streamShared}} {
		deviceEachFault(t, func(t *testing.T, fake *devicetest.Device, arm func()) {
			l, ctx := backend.link(t, engine.RendezvousReaders(0)), streamContext(t)
			write, w := deviceFaultWriter(t, l.io, deviceFake(t), deviceCells), apiOpen(t, l.io, apiPath(t), engine.Write)
			r, out := apiOpen(t, backend.link(t).io, w.Name(), engine.Read), deviceUpload(t, fake, make([]float64, deviceCells))
			require.NoError(t, errors.Join(apiSecond(write(w)), r.BeginStep(ctx)))
			u := apiInquire[float64](t, r, "u")
			arm()
			err := u.GetBuffer(ctx, r, out)
			if fake.Fail(0, 0); err != nil {
				apiRefused(t, err, devicetest.ErrInjected, fake.String(), `"u"`)
				require.NoError(t, u.GetBuffer(ctx, r, out))
			}
			deviceSame(t, apiRamp(0, deviceCells), deviceDownload(t, out))
			require.NoError(t, errors.Join(r.Close(ctx), w.Close(ctx)))
		})
	}
}

// With more readers than the pinned pool has slots, the writer must not need one to answer them.
func TestManyGetsOnTheWritersOwnDevice(t *testing.T) {
	deviceNeedsSharedMemory(t)
	fake := deviceFake(t)
	w := streamShared.writer(t, apiPath(t))
	r := apiOpen(t, streamTCP.io(t), w.Name(), engine.Read)
	deviceStep(w, fake, deviceCells)
	require.NoError(t, r.BeginStep(w.ctx))
	u, outs := apiInquire[float64](t, r, "u"), make([]memspace.Buffer[float64], 100)
	for i := range outs {
		outs[i] = deviceUpload(t, fake, make([]float64, 10))
	}
	var all sync.WaitGroup
	for i, out := range outs {
		all.Go(func() { assert.NoError(t, u.GetBuffer(w.ctx, r, out, engine.In(apiLine(i, 10)))) })
	}
	all.Wait()
	assert.LessOrEqual(t, fake.Counters().Pinned, 64)
	for i, out := range outs {
		assert.Equal(t, apiRamp(i, 10), deviceDownload(t, out))
	}
	require.NoError(t, errors.Join(r.Close(w.ctx), w.Close(w.ctx)))
}
