package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// deviceTwin puts the same blocks from the host and from a device, as two variables that must not differ.
type deviceTwin struct {
	put   func(w *engine.Engine, rank int) error
	check func(t *testing.T, r *engine.Engine)
}

// newDeviceTwin has blocks of about the given size, as they lie and out of ghost cells, small ones and an empty one.
func newDeviceTwin[T memspace.Number](t *testing.T, space memspace.Space, size int, ios ...*engine.IO) deviceTwin {
	const columns = 67
	var zero T
	name := fmt.Sprintf("%T", zero)
	cells := deviceNoise[T](1, size/raw.Size[T]())
	rows, buffer := len(cells)/(5*(columns+3))-2, deviceUpload(t, space, cells)
	ghosts := engine.InMemory(selection.Box{Start: []int{1, 1, 2}, Count: []int{rows + 2, 5, columns + 3}})
	withGhosts := (rows + 2) * 5 * (columns + 3)
	blocks := []struct {
		rows, length int
		memory       engine.Selector
	}{
		{rows: rows, length: rows * 4 * columns},
		{rows: rows, length: withGhosts, memory: ghosts},
		{rows: 1, length: 4 * columns},
		{rows: 0},
		{rows: 2, length: withGhosts, memory: ghosts},
	}
	shape := engine.Shape(len(ios)*(2*rows+3), 4, columns)
	var onHost, onDevice []*engine.Variable[T]
	for _, io := range ios {
		onHost, onDevice = append(onHost, apiDefine[T](t, io, "host "+name, shape)), append(onDevice, apiDefine[T](t, io, name, shape))
	}
	return deviceTwin{
		put: func(w *engine.Engine, rank int) (err error) {
			start := rank * (2*rows + 3)
			for _, b := range blocks {
				in := engine.In(selection.Box{Start: []int{start, 0, 0}, Count: []int{b.rows, 4, columns}})
				err = errors.Join(err, onHost[rank].Put(w, cells[:b.length], in, b.memory), onDevice[rank].PutBuffer(w, buffer.Slice(0, b.length), in, b.memory))
				start += b.rows
			}
			return err
		},
		check: func(t *testing.T, r *engine.Engine) {
			want, u := apiRead[T](t, r, "host "+name), apiInquire[T](t, r, name)
			deviceSame(t, cells[:rows*4*columns], want[:rows*4*columns], name)
			deviceSameBlocks(t, apiInquire[T](t, r, "host "+name), u)
			out := deviceUpload(t, space, make([]T, len(want)))
			require.NoError(t, u.GetBuffer(t.Context(), r, out))
			deviceSame(t, want, deviceDownload(t, out), name)
			deviceSame(t, want, apiRead[T](t, r, name), name)
		},
	}
}

func deviceSameBlocks[T any](t *testing.T, want, got *engine.Variable[T]) {
	t.Helper()
	wantBlocks, wantErr := want.Blocks()
	gotBlocks, gotErr := got.Blocks()
	require.NoError(t, errors.Join(wantErr, gotErr))
	require.Equal(t, wantBlocks, gotBlocks, got.Name())
}

func deviceVerify(t *testing.T, path string) {
	t.Helper()
	report, err := engine.DeclareIO("verify").Verify(t.Context(), path)
	require.NoError(t, err)
	require.Empty(t, report.Damage)
	require.Empty(t, report.Unchecked)
}

func deviceAllTypes(t *testing.T, space memspace.Space, size int, io *engine.IO) (all []deviceTwin) {
	for _, twin := range []func(*testing.T, memspace.Space, int, ...*engine.IO) deviceTwin{
		newDeviceTwin[int8], newDeviceTwin[int16], newDeviceTwin[int32], newDeviceTwin[int64], newDeviceTwin[int],
		newDeviceTwin[uint8], newDeviceTwin[uint16], newDeviceTwin[uint32], newDeviceTwin[uint64], newDeviceTwin[uint],
		newDeviceTwin[float32], newDeviceTwin[float64], newDeviceTwin[complex64], newDeviceTwin[complex128],
	} {
		all = append(all, twin(t, space, size, io))
	}
	return all
}

func devicePutAll(twins []deviceTwin) func(*engine.Engine, int) error {
	return func(w *engine.Engine, _ int) (err error) {
		for _, twin := range twins {
			err = errors.Join(err, twin.put(w, 0))
		}
		return err
	}
}

func deviceEveryType(t *testing.T, space memspace.Space) {
	io := engine.DeclareIO("sim")
	twins := deviceAllTypes(t, space, 700<<10, io)
	r := apiFile(t, io, 1, devicePutAll(twins))
	for _, twin := range twins {
		twin.check(t, r)
	}
	deviceVerify(t, r.Name())

	nan, inf := math.NaN(), math.Inf(1)
	for _, pattern := range [][]float64{{nan}, {nan, 3, -2}, {math.Copysign(0, -1)}, {inf, nan}, {-inf, 1}} {
		io := engine.DeclareIO("sim")
		cells := slices.Repeat(pattern, 60_000/len(pattern))
		onHost, onDevice := apiDefine[float64](t, io, "h", engine.Shape(len(cells))), apiDefine[float64](t, io, "d", engine.Shape(len(cells)))
		r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
			return errors.Join(onHost.Put(w, cells), onDevice.PutBuffer(w, deviceUpload(t, space, cells)))
		})
		deviceSameBlocks(t, apiInquire[float64](t, r, "h"), apiInquire[float64](t, r, "d"))
	}
}

func deviceEveryEngine(t *testing.T, space memspace.Space) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		twins := append(deviceAllTypes(t, space, 120<<10, l.io), newDeviceTwin[deviceKelvin](t, space, 700<<10, l.io))
		l.steps(t, 2, devicePutAll(twins), func(r *engine.Engine, _ int) {
			for _, twin := range twins {
				twin.check(t, r)
			}
		})
	})
}

type deviceKelvin float32

func deviceFilesOfRanks(t *testing.T, space memspace.Space) {
	for name, options := range map[string][]engine.Option{
		"own": nil, "shared": {engine.DataFiles(1)}, "shared async": {engine.DataFiles(1), engine.AsyncWrite(true)},
		"spread": {engine.SpreadFiles(2)}, "spread async": {engine.SpreadFiles(2), engine.AsyncWrite(true)},
		"no statistics": {engine.Statistics(false)},
	} {
		t.Run(name, func(t *testing.T) {
			path, ios := apiPath(t), []*engine.IO{engine.DeclareIO("sim", options...), engine.DeclareIO("sim", options...)}
			twin := newDeviceTwin[float32](t, space, 3<<20, ios...)
			ranksSucceed(t, len(ios), func(ctx context.Context, rank int, ranks engine.Option) error {
				w, err := ios[rank].Open(ctx, path, engine.Write, ranks)
				if err != nil {
					return err
				}
				return apiSteps(ctx, w, 1, func(w *engine.Engine, _ int) error { return twin.put(w, rank) })
			})
			twin.check(t, apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess))
			deviceVerify(t, path)
		})
	}
}

func deviceValues(t *testing.T, space memspace.Space) {
	io, ctx := engine.DeclareIO("sim"), t.Context()
	global, local := apiDefine[float64](t, io, "global"), apiDefine[float64](t, io, "local", engine.LocalValue())
	list, joined := apiDefine[float64](t, io, "list", engine.LocalArray(3)), apiDefine[float64](t, io, "joined", engine.JoinedArray(0, 2, 2))
	ramp := deviceUpload(t, space, apiRamp(10, 8))
	r := apiFile(t, io, 3, func(w *engine.Engine, step int) error {
		apiRefused(t, global.PutBuffer(w, ramp), engine.ErrInvalid, "8 elements")
		apiRefused(t, joined.PutBuffer(w, ramp.Slice(0, 3)), engine.ErrInvalid, "whole rows of 2")
		apiStartOver(t, w)
		return errors.Join(global.PutBuffer(w, ramp.Slice(step, step+1)), local.PutBuffer(w, ramp.Slice(7, 8)),
			list.PutBuffer(w, ramp.Slice(step, step+3)), joined.PutBuffer(w, ramp.Slice(4, 8)), joined.PutBuffer(w, ramp.Slice(0, 4)))
	})
	for name, want := range map[string][]float64{
		"global": {11, 12}, "local": {17, 17}, "list": {11, 12, 13, 12, 13, 14}, "joined": slices.Repeat([]float64{14, 15, 16, 17, 10, 11, 12, 13}, 2),
	} {
		out, v := deviceUpload(t, space, make([]float64, len(want)+1)), apiInquire[float64](t, r, name)
		require.NoError(t, v.GetBuffer(ctx, r, out, engine.StepRange(1, 2)))
		assert.Equal(t, append(want, 0), deviceDownload(t, out), name)
		apiRefused(t, v.GetBuffer(ctx, r, out.Slice(0, len(want)-1), engine.StepRange(1, 2)), engine.ErrInvalid, name)
	}
}

func deviceBehindSpans(t *testing.T, space memspace.Space) {
	const n = 50_000
	io := engine.DeclareIO("sim")
	u, buffer := apiDefine[float64](t, io, "u", engine.Shape(n+2)), deviceUpload(t, space, apiRamp(1, n+1))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		span, err := u.Span(w, engine.In(apiLine(0, 4)))
		err = errors.Join(err, u.PutBuffer(w, buffer, engine.In(apiLine(2, n)), engine.InMemory(apiLine(1, n+1))))
		copy(span, []float64{0, 1, -1, -1})
		return errors.Join(err, memspace.Copy(nil, buffer, memspace.Wrap(make([]float64, n+1))))
	})
	deviceSame(t, apiRamp(0, n+2), apiRead[float64](t, r, "u"))
	assert.Equal(t, []float64{-1, n + 1}, apiMinMax(t, apiInquire[float64](t, r, "u")))
}
