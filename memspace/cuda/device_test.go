package cuda_test

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
)

// fill stores value + i in cells[i], once *gate is not 0. fail traps.
const testPTX = `.version 7.0
.target sm_50
.address_size 64
.visible .entry fill(.param .u64 cells, .param .u64 gate, .param .u32 value) {
	.reg .pred closed;
	.reg .u32 i, x;
	.reg .u64 at;
	ld.param.u64 at, [gate];
wait:
	ld.volatile.u32 x, [at];
	setp.eq.u32 closed, x, 0;
	@closed bra wait;
	mov.u32 i, %tid.x;
	ld.param.u64 at, [cells];
	mad.wide.u32 at, i, 4, at;
	ld.param.u32 x, [value];
	add.u32 x, x, i;
	st.u32 [at], x;
	ret;
}
.visible .entry fail() { trap; }
`

func load(t *testing.T, d gpu.Device) *gpu.Module {
	m := must(d.Load(gpu.Code{PTX: testPTX}))
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

var four = gpu.Shape{Threads: [3]int{4}}

// TestGPUOrdering holds a kernel back, so that work which did not wait for it would see zeros.
func TestGPUOrdering(t *testing.T) {
	d := open(t)
	m, first, second := load(t, d), newStream(t, d), newStream(t, d)
	adopted := must(d.AdoptStream(must(gpu.StreamHandle(first))))
	start, end := must(d.NewEvent()), must(d.NewEvent())
	cells, copies, gate := allocate[int32](t, d, onDevice, 4), allocate[int32](t, d, onDevice, 8), allocate[int32](t, d, pinned, 1)
	opened, _ := gate.Host()
	defer func() { opened[0] = 1 }()

	require.NoError(t, start.Record(first))
	require.NoError(t, m.Launch(first, "fill", four, gpu.Pointer(cells), gpu.Pointer(gate), gpu.Value[int32](7)))
	require.NoError(t, end.Record(first))
	require.NoError(t, end.Delay(second))
	require.NoError(t, memspace.Copy(second, copies.Slice(0, 4), cells))
	require.NoError(t, memspace.Copy(adopted, copies.Slice(4, 8), cells))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	for _, wait := range []func(context.Context) error{second.Flush, adopted.Flush, end.Wait} {
		assert.ErrorIs(t, wait(ctx), context.DeadlineExceeded)
	}

	opened[0] = 1
	require.NoError(t, second.Flush(t.Context()))
	require.NoError(t, adopted.Close())
	assert.Equal(t, []int32{7, 8, 9, 10, 7, 8, 9, 10}, download(t, copies))
	assert.Positive(t, must(end.Since(start)))
	assert.NoError(t, first.Flush(t.Context()), "closing the adopted stream leaves it open")
	for _, e := range []*gpu.Event{start, end, end} {
		assert.NoError(t, e.Close())
	}
	assert.Error(t, end.Wait(t.Context()))
}

func TestGPUAdopt(t *testing.T) {
	const n = 1 << 20
	d := open(t)
	for memory, space := range map[string]memspace.Space{onDevice: d, managed: d, pinned: memspace.Host, plain: memspace.Host} {
		w := newTwin[int32](t, d, memory, n, 4)
		b := must(gpu.Adopt[int32](d, gpu.Address(w.tested)+4, 100))
		assert.Equal(t, space, b.Space(), memory)
		assert.Equal(t, w.host[1:101], download(t, b), memory)
		require.NoError(t, b.Free())
		assert.Equal(t, w.host[:9], download(t, w.tested.Slice(0, 9)), "%s memory outlives its adoption", memory)
		_, err := gpu.Adopt[int32](d, gpu.Address(w.tested), 1<<44)
		assert.ErrorIs(t, err, errs.ErrInvalid, memory)
	}
	for range 4 { // some of these are neighbours
		_, err := gpu.Adopt[int32](d, gpu.Address(allocate[int32](t, d, onDevice, n)), n+1)
		assert.ErrorIs(t, err, errs.ErrInvalid)
		_, err = gpu.Adopt[int32](d, gpu.Address(allocate[int32](t, d, onDevice, 128)), 129)
		assert.ErrorIs(t, err, errs.ErrInvalid)
	}
	b := must(memspace.New[int32](d, 16*n))
	stale := gpu.Address(b)
	require.NoError(t, b.Free())
	for _, address := range []uintptr{stale, 0} {
		_, err := gpu.Adopt[int32](d, address, 1)
		assert.ErrorIs(t, err, errs.ErrInvalid)
	}
	assert.Zero(t, must(gpu.Adopt[int32](d, 0, 0)).Len())
}

func TestGPUFaults(t *testing.T) {
	d := open(t)
	_, err := cuda.Open(must(cuda.Count()))
	assert.ErrorIs(t, err, errs.ErrNotFound)
	_, err = memspace.New[byte](d, 1<<42)
	assert.Regexp(t, "memory space cuda:0.*out of memory", err)
	_, err = d.Load(gpu.Code{PTX: testPTX + ".entry bad() { frobnicate; }"})
	assert.Regexp(t, "(?s)memory space cuda:0.*frobnicate", err)
	_, err = d.Load(gpu.Code{Source: "only for HIP"})
	assert.ErrorIs(t, err, errs.ErrInvalid)

	m, cells, freed := load(t, d), allocate[int32](t, d, onDevice, 4), allocate[int32](t, d, onDevice, 4)
	require.NoError(t, freed.Free())
	assert.ErrorIs(t, memspace.Copy(nil, cells, freed), errs.ErrInvalid)
	require.NoError(t, memspace.Copy(nil, cells, memspace.Wrap([]int32{1, 1, 1, 1})))
	good, value := gpu.Pointer(cells), gpu.Value[int32](7)
	for _, bad := range []gpu.Arg{gpu.Pointer(freed), gpu.Pointer(memspace.Wrap([]int32{1})), {}, value} {
		assert.ErrorIs(t, m.Launch(nil, "fill", four, bad, good, value), errs.ErrInvalid)
	}
	assert.ErrorContains(t, m.Launch(nil, "fill", four, good), "arguments of [8 8 4] bytes, not [8]")
	assert.ErrorContains(t, m.Launch(nil, "absent", four), "kernel absent")
	assert.ErrorContains(t, m.Launch(nil, "fill", gpu.Shape{Threads: [3]int{5000}}, good, good, value), "kernel fill")

	require.NoError(t, m.Launch(nil, "fill", four, good, good, value), "the device still works")
	assert.Equal(t, []int32{7, 8, 9, 10}, download(t, cells))
	require.NoError(t, m.Close())
	assert.ErrorIs(t, m.Launch(nil, "fill", four, good, good, value), errs.ErrInvalid)
}

// TestGPUFailedKernel runs in a process of its own, for which the device is then lost.
func TestGPUFailedKernel(t *testing.T) {
	d := open(t)
	if os.Getenv("PASO_TEST_CHILD") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestGPUFailedKernel$")
		child.Env = append(os.Environ(), "PASO_TEST_CHILD=1")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	m, s, cells := must(d.Load(gpu.Code{PTX: testPTX})), must(memspace.NewStream(d)), must(memspace.New[int32](d, 4))
	require.NoError(t, m.Launch(s, "fail", four))
	flushErr := s.Flush(t.Context())
	_, sumErr := memspace.Sum[int64](nil, cells, []int{4}, selection.All(4))
	for _, err := range []error{flushErr, sumErr, memspace.Copy(nil, memspace.Wrap(make([]int32, 4)), cells), s.Close(), m.Close()} {
		assert.ErrorContains(t, err, "memory space cuda:0")
	}
}
