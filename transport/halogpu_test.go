package transport_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

func openGPU(t *testing.T) gpu.Device {
	d, err := cuda.Open(0)
	if err != nil {
		t.Skip(err)
	}
	return d
}

// Under an MPI launcher this runs on its ranks, and says which path that took.
func TestHaloOnAGPU(t *testing.T) {
	d := openGPU(t)
	rank := func(ctx context.Context, comm transport.Comm) error {
		direct, ok := comm.(transport.DeviceComm)
		t.Logf("%s, device pointers go to the Comm: %v", d.Model(), ok && direct.Reaches(d))
		stream, err := memspace.NewStream(d)
		return errors.Join(err, checkSeededHalos(ctx, comm, d, stream), checkSeededHalos(ctx, comm, d, nil), stream.Close())
	}
	if mpi.Launched() {
		require.NoError(t, mpi.Run(t.Context(), rank))
		return
	}
	for ranks := 1; ranks <= 4; ranks++ {
		require.NoError(t, transport.Run(t.Context(), ranks, rank))
	}
}

// gatePTX has a kernel that runs until the host sets a flag.
const gatePTX = `.version 7.0
.target sm_60
.address_size 64
.visible .entry gate(.param .u64 flag) {
	.reg .pred closed;
	.reg .u32 value;
	.reg .u64 at;
	ld.param.u64 at, [flag];
again:
	ld.volatile.u32 value, [at];
	setp.eq.u32 closed, value, 0;
	@closed bra again;
	ret;
}`

func TestHaloOnAGPUWaitsForEarlierWorkAlone(t *testing.T) {
	ctx, d := t.Context(), openGPU(t)
	module, err := d.Load(gpu.Code{PTX: gatePTX})
	require.NoError(t, err)
	stream, err := memspace.NewStream(d)
	require.NoError(t, err)
	flags, err := gpu.NewPinned[int32](d, 2)
	require.NoError(t, err)
	both, err := memspace.New[int32](d, 8)
	require.NoError(t, err)
	halo, err := transport.NewHalo[int32](ctx, transport.Self(), transport.HaloSpec{
		Shape: []int{2}, Width: []int{1}, Periodic: []bool{true}, Space: d, Stream: stream,
	})
	require.NoError(t, err)
	u, computed := both.Slice(0, 4), both.Slice(4, 8)
	require.NoError(t, errors.Join(memspace.Copy(nil, computed, memspace.Wrap([]int32{0, 1, 2, 0})), halo.Start(ctx, u), halo.Wait(ctx)))

	gates, _ := flags.Host()
	gate := func(i int) error { return module.Launch(stream, "gate", gpu.Shape{}, gpu.Pointer(flags.Slice(i, i+1))) }
	open := func(i int) { atomic.StoreInt32(&gates[i], 1) }
	rescue := time.AfterFunc(10*time.Second, func() { open(0); open(1) })
	assert.NoError(t, errors.Join(gate(0), memspace.Copy(stream, u, computed), halo.Start(ctx, u), gate(1)))
	time.Sleep(20 * time.Millisecond) // for an exchange that did not wait to copy the old cells
	open(0)
	assert.NoError(t, halo.Wait(ctx))
	assert.True(t, rescue.Stop(), "the host waited for the caller's stream")
	open(1)
	got, err := download(u)
	assert.Equal(t, []int32{2, 1, 2, 1}, got)
	assert.NoError(t, errors.Join(err, halo.Close(), stream.Close(), module.Close(), both.Free(), flags.Free()))
}
