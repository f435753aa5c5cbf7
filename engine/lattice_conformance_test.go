package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

// This file has the rules of conformance_test.go that apply to a file of one step and whole fields.
// BP5 in mode Replace, which also takes the old one's place at Close, must pass them too.

// latBackend is an engine, and a file of it that has latField of seed 1.
type latBackend struct {
	engine string
	mode   engine.Mode
	async  bool
	files  *vfstest.FS
}

const latPath = "/run/cfg"

func latEachBackend(t *testing.T, test func(t *testing.T, b latBackend)) {
	backends := []latBackend{{engine: "BP5", mode: engine.Replace}, {engine: "NERSC", mode: engine.Replace}, {engine: "ILDG", mode: engine.Write, async: true}}
	for _, name := range []string{"NERSC", "ILDG", "SciDAC", "MILC", "openQCD", "Raw"} {
		backends = append(backends, latBackend{engine: name, mode: engine.Write})
	}
	for _, b := range backends {
		t.Run(fmt.Sprint(b.engine, " ", b.mode, " async ", b.async), func(t *testing.T) {
			b.files = vfstest.New()
			require.NoError(t, latWrite(t.Context(), b.io(t), latPath, b.mode, 1, latPart{}))
			test(t, b)
		})
	}
}

func (b latBackend) io(t *testing.T, options ...engine.Option) *engine.IO {
	options = append(options, engine.OnFS(b.files), engine.AsyncWrite(b.async))
	switch b.engine {
	case "MILC":
		options = append(options, engine.LatticePrecision(32))
	case "Raw":
		options = append(options, engine.RawField("gauge", latGaugeCodec(64, 3).Encoding(), latShape...))
	}
	io := engine.DeclareIO("sim", options...)
	require.NoError(t, io.SetEngine(b.engine))
	return io
}

func (b latBackend) open(t *testing.T) (*engine.IO, *engine.Variable[lattice.Gauge], *engine.Engine) {
	io := b.io(t)
	u := apiDefine[lattice.Gauge](t, io, "gauge", engine.Shape(latShape...))
	w, err := io.Open(t.Context(), latPath, b.mode)
	require.NoError(t, err)
	return io, u, w
}

// seed returns which of the first few latField the file has, in its one step.
func (b latBackend) seed(t *testing.T) int {
	t.Helper()
	r := apiOpen(t, b.io(t), latPath, engine.Read)
	require.NoError(t, r.BeginStep(t.Context()))
	sites := apiRead[lattice.Gauge](t, r, "gauge")
	require.NoError(t, r.EndStep(t.Context()))
	require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrEndOfStream)
	require.NoError(t, r.Close(t.Context()))
	return slices.IndexFunc([]int{0, 1, 2, 3}, func(seed int) bool { return slices.Equal(latWhole(seed), sites) })
}

// has demands a field, and no draft.
func (b latBackend) has(t *testing.T, seed int) {
	t.Helper()
	require.Equal(t, seed, b.seed(t))
	names, err := b.files.ReadDir(filepath.Dir(latPath))
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Base(latPath)}, names)
}

func latWhole(seed int) []lattice.Gauge { return latField(seed, selection.All(latShape...)) }

func TestLatticeOnlyWholeStepsArrive(t *testing.T) {
	latEachBackend(t, func(t *testing.T, b latBackend) {
		ctx := t.Context()
		_, u, w := b.open(t)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, latWhole(2)), w.PerformDataWrite(ctx)))
		require.ErrorContains(t, w.Close(ctx), "step 0 was discarded")
		b.has(t, 1)

		_, u, w = b.open(t)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, latWhole(2)), w.PerformDataWrite(ctx), w.AbortStep(ctx)))
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, latWhole(3)), w.EndStep(ctx), w.Close(ctx)))
		b.has(t, 3)
	})
}

func TestLatticeCloseWithNoStepKeepsTheOldFile(t *testing.T) {
	latEachBackend(t, func(t *testing.T, b latBackend) {
		ctx := t.Context()
		_, _, w := b.open(t)
		require.ErrorIs(t, w.Close(ctx), engine.ErrInvalid)
		b.has(t, 1)

		_, u, w := b.open(t)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, latWhole(2)), w.AbortStep(ctx)))
		require.ErrorIs(t, w.Close(ctx), engine.ErrInvalid)
		b.has(t, 1)
	})
}

func TestLatticePutOfAnotherLengthSpoilsItsStep(t *testing.T) {
	latEachBackend(t, func(t *testing.T, b latBackend) {
		for _, wrong := range [][]lattice.Gauge{latWhole(2)[1:], append(latWhole(2), lattice.Gauge{})} {
			_, u, w := b.open(t)
			require.NoError(t, w.BeginStep(t.Context()))
			require.ErrorIs(t, u.Put(w, wrong), engine.ErrInvalid)
			require.NoError(t, u.Put(w, latWhole(2)))
			require.ErrorContains(t, w.EndStep(t.Context()), "a Put failed")
			require.Error(t, w.Close(t.Context()))
			b.has(t, 1)
		}
	})
}

func TestLatticeGhostsStayOutOfTheOneStep(t *testing.T) {
	latEachBackend(t, func(t *testing.T, b latBackend) {
		_, u, w := b.open(t)
		ghosts := latField(3, latPart{grid: latShape[:1]}.box(latShape))
		memory := selection.Box{Start: []int{1, 0, 0, 0}, Count: slices.Concat([]int{latShape[0] + 2}, latShape[1:])}
		require.NoError(t, u.PutDeferred(w, slices.Concat(ghosts, latWhole(2), ghosts), engine.InMemory(memory)))
		require.NoError(t, w.Close(t.Context()))
		b.has(t, 2)
	})
}

func TestLatticeLateAttributeIsNotLostInSilence(t *testing.T) {
	latEachBackend(t, func(t *testing.T, b latBackend) {
		ctx := t.Context()
		io, u, w := b.open(t)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, latWhole(2)), w.EndStep(ctx), engine.DefineAttribute(io, "late", 1)))
		require.ErrorContains(t, w.Close(ctx), "late")
		b.has(t, 2)
	})
}

func TestLatticeEndedStepOutlivesTheContext(t *testing.T) {
	latEachBackend(t, func(t *testing.T, b latBackend) {
		results := ranksRun(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
			w, err := latBegin(ctx, b.io(t, ranks), latPath, b.mode, 2, latPart{[]int{2}, rank})
			require.NoError(t, errors.Join(err, w.EndStep(ctx)))
			return w.Close(crewCancelled(ctx))
		})
		if b.mode == engine.Write {
			b.has(t, 2)
			return
		}
		assert.Error(t, errors.Join(results...), "a cancelled Close replaces nothing")
		b.has(t, 1)
	})
}

// The disk fails at its first operation, then at its second, and so on until the write succeeds.
func TestLatticeFailureDestroysNothing(t *testing.T) {
	latEachBackend(t, func(t *testing.T, b latBackend) {
		if b.engine == "BP5" {
			return // replace_test.go has its operations
		}
		for failAt := int32(1); ; failAt++ {
			var count atomic.Int32
			b.files.Fail(func(vfstest.Op) error {
				if count.Add(1) != failAt {
					return nil
				}
				return syscall.ENOSPC
			})
			err := latWrite(t.Context(), b.io(t), latPath, b.mode, 2, latPart{})
			b.files.Fail(nil)
			switch {
			case err == nil:
				b.has(t, 2)
			case strings.Contains(err.Error(), "the new file is"): // only the move failed, and both stay
				require.Equal(t, 1, b.seed(t))
			case b.seed(t) != 2: // as it is if the failure came after the move
				b.has(t, 1)
			}
			if count.Load() < failAt {
				require.NoError(t, err)
				return
			}
			require.NoError(t, latWrite(t.Context(), b.io(t), latPath, b.mode, 1, latPart{}))
		}
	})
}

func TestLatticeSitesOfAGoType(t *testing.T) {
	want := []rand.PCG{*rand.NewPCG(1, 2), *rand.NewPCG(3, 4)}
	for _, name := range []string{"SciDAC", "Raw"} {
		io := engine.DeclareIO("sim", engine.OnFS(vfstest.New()), engine.RawField("rng", variable.CodecsOf[rand.PCG]()[0].Encoding(), 2))
		require.NoError(t, io.SetEngine(name))
		u := apiDefine[rand.PCG](t, io, "rng", engine.Shape(2))
		w := apiOpen(t, io, latPath, engine.Write)
		require.NoError(t, errors.Join(u.Put(w, want), w.Close(t.Context())))
		assert.Equal(t, want, apiRead[rand.PCG](t, apiOpen(t, io, latPath, engine.ReadRandomAccess), "rng"), name)
	}
}
