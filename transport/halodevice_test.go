package transport_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// awareComm reaches into a device as a CUDA-aware MPI does: with no regard for its streams.
type awareComm struct{ transport.Comm }

func (c awareComm) Split(ctx context.Context, colour, key int) (transport.Comm, error) {
	comm, err := c.Comm.Split(ctx, colour, key)
	return awareComm{comm}, err
}

func (awareComm) Reaches(memspace.Space) bool { return true }

func deviceBytes(m device.Memory) memspace.Buffer[byte] {
	return memspace.Buffer[byte](device.BufferOf[byte](m))
}

type waitFunc func(context.Context) (int, error)

func (f waitFunc) Wait(ctx context.Context) (int, error) { return f(ctx) }

func failedRequest(err error) transport.Request {
	return waitFunc(func(context.Context) (int, error) { return 0, err })
}

// checkCurrent demands what MPI does: that the memory's device is the thread's.
func checkCurrent(m device.Memory) error {
	if fake, ok := m.Driver().(*devicetest.Device); !ok || fake.Counters().Entered == 0 {
		return errors.New("the memory is not on the thread's device")
	}
	return nil
}

func (c awareComm) SendDevice(to, tag int, data device.Memory) transport.Request {
	bytes, err := download(deviceBytes(data))
	if err := cmp.Or(err, checkCurrent(data)); err != nil {
		return failedRequest(err)
	}
	return c.Send(to, tag, bytes)
}

func (c awareComm) ReceiveDevice(from, tag int, into device.Memory) transport.Request {
	bytes := make([]byte, into.Size())
	request := c.Receive(from, tag, bytes)
	startErr := checkCurrent(into)
	return waitFunc(func(ctx context.Context) (int, error) {
		n, err := request.Wait(ctx)
		return n, cmp.Or(err, startErr, checkCurrent(into), memspace.Copy(nil, deviceBytes(into).Slice(0, n), memspace.Wrap(bytes[:n])))
	})
}

func TestHaloOnDevicesMatchesTheGlobalArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axes := rapid.IntRange(1, 3).Draw(t, "axes")
		grid := selection.Grid(rapid.SliceOfN(rapid.IntRange(1, 3), axes, axes).Draw(t, "grid"))
		spec, check := drawHalo(t, grid), haloChecks[rapid.IntRange(0, len(haloChecks)-1).Draw(t, "type")]
		kinds := rapid.SliceOfN(rapid.SampledFrom([]string{"pinned", "direct", "no stream", "host"}), grid.Size(), grid.Size()).Draw(t, "kinds")
		require.NoError(t, transport.Run(t.Context(), grid.Size(), func(ctx context.Context, comm transport.Comm) (err error) {
			spec, fake, kind := spec, devicetest.New(), kinds[comm.Rank()]
			if kind != "host" {
				spec.Space = fake
			}
			if kind == "direct" {
				comm = awareComm{comm}
			}
			if kind == "pinned" || kind == "direct" {
				spec.Stream, err = memspace.NewStream(fake)
			}
			err = errors.Join(err, check(ctx, comm, spec), spec.Stream.Close())
			left := fake.Counters()
			assert.Zero(t, left.Live+left.Pinned+left.Queues+left.Entered, "%+v", left)
			assert.Equal(t, kind == "no stream", left.Synchronizations > 0)
			return err
		}))
	})
}

func TestHaloIsPinnedOnlyIfTheCommNeedsIt(t *testing.T) {
	require.NoError(t, transport.Run(t.Context(), 3, func(ctx context.Context, comm transport.Comm) error {
		spec, fake, want := ringHalo(), devicetest.New(), 4
		spec.Space = fake
		if comm.Rank() == 1 {
			comm, want = awareComm{comm}, 0
		}
		halo, err := transport.NewHalo[float32](ctx, comm, spec)
		if err != nil {
			return err
		}
		assert.Equal(t, want, fake.Counters().Pinned)
		return halo.Close()
	}))
}

func TestHaloSurvivesEveryDeviceFailure(t *testing.T) {
	for n, failed := 0, true; failed; n++ {
		fake := devicetest.New()
		results := haloErrors(t, 3, func(ctx context.Context, comm transport.Comm) error {
			spec := ringHalo()
			u, err := memspace.New[int32](memspace.Host, 4*6)
			if comm.Rank() == 1 {
				spec.Space = fake
				u, err = memspace.New[int32](fake, 4*6)
				fake.Fail(n, 1)
			}
			assert.NoError(t, err)
			halo, err := transport.NewHalo[int32](ctx, comm, spec)
			if err != nil {
				return err
			}
			if err = halo.Start(ctx, u); err == nil {
				err = halo.Wait(ctx)
			}
			return errors.Join(err, halo.Close())
		})
		left := fake.Counters()
		if failed = left.Failures > 0; failed {
			assert.ErrorContains(t, results[1], fake.String(), "operation %d", n)
		}
		assert.NotErrorIs(t, errors.Join(results...), context.DeadlineExceeded)
		assert.Equal(t, [4]int{1, 0, 0, 0}, [4]int{left.Live, left.Pinned, left.Queues, left.Entered}, "operation %d", n)
	}
}

func TestHaloRefusesAnotherSpace(t *testing.T) {
	ctx, fake := t.Context(), devicetest.New()
	spec := transport.HaloSpec{Shape: []int{2}, Width: []int{1}, Space: fake}
	halo, err := transport.NewHalo[int32](ctx, transport.Self(), spec)
	require.NoError(t, err)
	freed, err := memspace.New[int32](fake, 4)
	require.NoError(t, errors.Join(err, freed.Free()))
	foreign, err := memspace.New[int32](devicetest.New(), 4)
	require.NoError(t, err)
	for _, u := range []memspace.Buffer[int32]{freed, foreign, memspace.Wrap(make([]int32, 4))} {
		assert.ErrorContains(t, halo.Start(ctx, u), "memory space, "+fake.String())
	}
	require.NoError(t, halo.Close())

	spec.Stream, err = memspace.NewStream(memspace.Host)
	require.NoError(t, err)
	_, err = transport.NewHalo[int32](ctx, transport.Self(), spec)
	assert.ErrorIs(t, err, errs.ErrInvalid)
}
