package engine_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/system/shm"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/memspace"
)

func deviceNeedsSharedMemory(t *testing.T) {
	if !shm.Available {
		t.Skip("this system has no shared memory for streams")
	}
}

// deviceStep writes a streamWriter's step from a device, in two blocks.
func deviceStep(w *streamWriter, space memspace.Space, cells int) {
	w.t.Helper()
	require.NoError(w.t, errors.Join(w.BeginStep(w.ctx), w.u.SetShape(cells)))
	buffer := deviceUpload(w.t, space, apiRamp(w.CurrentStep(), cells))
	require.NoError(w.t, errors.Join(
		w.u.PutBuffer(w.Engine, buffer.Slice(0, cells/3), engine.In(apiLine(0, cells/3))),
		w.u.PutBuffer(w.Engine, buffer.Slice(cells/3, cells), engine.In(apiLine(cells/3, cells-cells/3))),
		buffer.Free(), w.EndStep(w.ctx)))
}

// deviceReceive reads the next step into a new buffer.
func deviceReceive(t *testing.T, r *engine.Engine, space memspace.Space) memspace.Buffer[float64] {
	t.Helper()
	ctx := streamContext(t)
	require.NoError(t, r.BeginStep(ctx))
	u := apiInquire[float64](t, r, "u")
	buffer := deviceUpload(t, space, make([]float64, u.Shape()[0]))
	require.NoError(t, errors.Join(u.GetBuffer(ctx, r, buffer), r.EndStep(ctx)))
	return buffer
}

func deviceExpect(t *testing.T, r *engine.Engine, space memspace.Space, steps ...int) {
	t.Helper()
	for _, step := range steps {
		buffer := deviceReceive(t, r, space)
		deviceSame(t, apiRamp(step, buffer.Len()), deviceDownload(t, buffer), step)
	}
}

// deviceSizes make a stream reuse, outgrow and keep its memory.
var deviceSizes = []int{60_000, 60_000, 60_000, 400_000, 30_000, 400_000, 700_000, 60_000}

func TestDeviceToDeviceStreamLeavesOutTheHost(t *testing.T) {
	deviceNeedsSharedMemory(t)
	writing, reading := deviceFake(t), deviceFake(t)
	w := streamShared.writer(t, apiPath(t))
	r := w.reader()
	for step, cells := range deviceSizes {
		deviceStep(w, writing, cells)
		before := reading.Counters()
		deviceExpect(t, r, reading, step)
		assert.Equal(t, 8*cells, reading.Counters().WithinDevice-before.WithinDevice)
	}
	assert.Zero(t, writing.Counters().ToHost)
	assert.EqualValues(t, reading.Counters().WithinDevice, r.Counters().Readers[0].Bytes)
	require.NoError(t, errors.Join(r.Close(w.ctx), w.Close(w.ctx)))
}

func TestASlabOutlivesItsImports(t *testing.T) {
	deviceNeedsSharedMemory(t)
	writing, reading := deviceFake(t), deviceFake(t)
	w := streamShared.writer(t, apiPath(t), "QueueLimit", "2")
	r := w.reader()
	const steps = 12
	for step := range steps {
		deviceStep(w, writing, 60_000+3000*step)
		if step < steps/2 {
			deviceExpect(t, r, reading, step)
		} else { // it keeps what it has imported
			require.NoError(t, errors.Join(r.BeginStep(w.ctx), r.EndStep(w.ctx)))
		}
	}
	require.NoError(t, w.Close(w.ctx))
	require.Positive(t, reading.Counters().Imports)
	require.Zero(t, writing.Counters().FreedInUse)
	// Only the slabs of one moment wait for the reader: two for each of two buffers.
	require.Eventually(t, func() bool { return writing.Counters().Live <= 2*2 }, time.Minute, time.Millisecond)
	require.NoError(t, r.Close(w.ctx))
}

// deviceStreamPages returns how many KiB of writers' shared memory this process has touched.
func deviceStreamPages(t *testing.T) (touched int) {
	maps, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	found := regexp.MustCompile(`(?s) r--s [^\n]*memfd:.*?\nRss: +(\d+)`).FindAllStringSubmatch(string(maps), -1)
	require.NotEmpty(t, found)
	for _, mapping := range found {
		n, err := strconv.Atoi(mapping[1])
		require.NoError(t, err)
		touched += n
	}
	return touched
}

// CUDA shares memory only between processes, so the reader is this test again.
func TestDeviceToDeviceStreamOnGPU(t *testing.T) {
	const variable = "PASO_TEST_DEVICE_STREAM"
	card := deviceGPU(t)
	if path := os.Getenv(variable); path != "" {
		r := apiOpen(t, streamShared.io(t), path, engine.Read)
		for step := range deviceSizes {
			deviceExpect(t, r, card, step)
			assert.Less(t, deviceStreamPages(t), 64, "the step came through the host")
		}
		streamEnds(t, r)
		require.NoError(t, r.Close(t.Context()))
		return
	}
	w := streamShared.writer(t, apiPath(t), "QueueLimit", "2")
	var output strings.Builder
	reader := exec.CommandContext(w.ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	reader.Env, reader.Stdout, reader.Stderr = append(os.Environ(), variable+"="+w.Name()), &output, &output
	require.NoError(t, reader.Start())
	w.awaitReaders(1)
	for _, cells := range deviceSizes {
		deviceStep(w, card, cells)
	}
	require.NoError(t, errors.Join(w.Close(w.ctx), reader.Wait()), &output)
}

// deviceMixedReaders has each kind of reader come late, to steps that are on the device, and stay for more.
func deviceMixedReaders(t *testing.T, space memspace.Space) {
	deviceNeedsSharedMemory(t)
	for name, late := range map[string]struct {
		path  streamPath
		space memspace.Space
	}{"host": {streamShared, memspace.Host}, "TCP": {streamTCP, memspace.Host}, "device by TCP": {streamTCP, space}, "device": {streamShared, space}} {
		t.Run(name, func(t *testing.T) {
			w := streamShared.writer(t, apiPath(t), "ReserveQueueLimit", "2")
			first := w.reader()
			var second *engine.Engine
			for step, cells := range deviceSizes {
				if step == 4 {
					second = apiOpen(t, late.path.io(t), w.Name(), engine.Read)
					deviceExpect(t, second, late.space, 2, 3)
				}
				if deviceStep(w, space, cells); second != nil {
					deviceExpect(t, second, late.space, step)
				}
				deviceExpect(t, first, space, step)
			}
			require.NoError(t, errors.Join(first.Close(w.ctx), second.Close(w.ctx), w.Close(w.ctx)))
		})
	}
}

func TestStreamGoesThroughTheHostWhenTheDeviceIsFull(t *testing.T) {
	deviceNeedsSharedMemory(t)
	const cells = 60_000
	writing := deviceFake(t)
	writing.SetLimit(8 * (cells + 1 + cells/3)) // the caller's buffer, and one block of one step
	w := streamShared.writer(t, apiPath(t))
	r := w.reader()
	for range 3 {
		deviceStep(w, writing, cells)
	}
	deviceExpect(t, r, deviceFake(t), 0, 1, 2)
	assert.Equal(t, 8*(3*cells-cells/3), writing.Counters().ToHost)
	require.NoError(t, errors.Join(r.Close(w.ctx), w.Close(w.ctx)))
}

func TestADroppedReaderFreesItsStepsOnTheDevice(t *testing.T) {
	deviceNeedsSharedMemory(t)
	writing, reading := deviceFake(t), deviceFake(t)
	w := streamShared.writer(t, apiPath(t), "QueueLimit", "2", "ReaderTimeoutSecs", "0.2")
	stuck := w.reader()
	for range 4 {
		deviceStep(w, writing, deviceCells)
	}
	w.awaitReaders(0)
	assert.LessOrEqual(t, writing.Counters().Live, 2*2)
	next := w.reader()
	deviceStep(w, writing, deviceCells)
	deviceExpect(t, next, reading, 4)
	_ = stuck.Close(w.ctx) // it may have heard that it was dropped
	require.NoError(t, errors.Join(next.Close(w.ctx), w.Close(w.ctx)))
}

func TestStockReadsAStreamFromADevice(t *testing.T) {
	stockStreamTest(t, func(s stockStream) {
		for _, preload := range []bool{false, true} {
			io := s.io(history.History{}, engine.Preload(preload))
			u, ramp := apiDefine[float64](s, io, "u", engine.Shape(deviceCells)), deviceUpload(s, deviceFake(s.T), apiRamp(0, deviceCells+3))
			wait := s.beside(1, func(ctx context.Context, _ int, _ engine.Option) error {
				w, err := io.Open(ctx, s.path, engine.Write)
				if err != nil {
					return err
				}
				return apiSteps(ctx, w, 3, func(w *engine.Engine, step int) error { return u.PutBuffer(w, ramp.Slice(step, step+deviceCells)) })
			})
			got := s.on(1).Read(s.T, s.path)
			wait()
			require.Len(s, got.Steps, 3)
			for n, step := range got.Steps {
				deviceSame(s, raw.Bytes(apiRamp(n, deviceCells)), step.Variables[0].Blocks[0].Data, n)
			}
		}
	})
}
