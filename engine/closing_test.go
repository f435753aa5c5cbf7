package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
)

// checkpointer writes the value "state" to a path that has a checkpoint of state 1.
type checkpointer struct {
	io    *engine.IO
	state *engine.Variable[int]
	path  string
}

func newCheckpointer(t *testing.T) checkpointer {
	c := checkpointer{io: engine.DeclareIO("sim")}
	c.state = apiDefine[int](t, c.io, "state")
	require.NoError(t, engine.DefineAttribute(c.io, "code", "heat"))
	c.path = apiFile(t, c.io, 1, func(w *engine.Engine, _ int) error { return c.state.PutValue(w, 1) }).Name()
	return c
}

func (c checkpointer) step(ctx context.Context, w *engine.Engine) error {
	return errors.Join(w.BeginStep(ctx), c.state.PutValue(w, 2), w.EndStep(ctx))
}

func (c checkpointer) has(t *testing.T, state int) {
	t.Helper()
	r := apiOpen(t, c.io, c.path, engine.ReadRandomAccess)
	require.Equal(t, 1, r.NumSteps())
	assert.Equal(t, []int{state}, apiRead[int](t, r, "state"))
}

func TestEarlyCloseKeepsTheCheckpoint(t *testing.T) {
	ctx, c := t.Context(), newCheckpointer(t)
	for why, before := range map[string]func(w *engine.Engine) error{
		"no step was written": func(*engine.Engine) error { return nil },
		"no step was":         func(w *engine.Engine) error { return errors.Join(c.state.PutValue(w, 2), w.AbortStep(ctx)) },
		"between steps":       func(w *engine.Engine) error { return errors.Join(c.step(ctx, w), c.state.PutValue(w, 2)) },
		"canceled":            func(w *engine.Engine) error { return errors.Join(c.step(ctx, w), w.BeginStep(crewCancelled(ctx))) },
		"no step open":        func(w *engine.Engine) error { return errors.Join(c.step(ctx, w), w.EndStep(ctx)) },
	} {
		w := apiOpen(t, c.io, c.path, engine.Replace)
		t.Log(before(w))
		err := w.Close(ctx)
		assert.ErrorContains(t, err, "not replaced")
		assert.ErrorContains(t, err, why)
		c.has(t, 1)
	}
}

func TestPanicPublishesNothingByADeferredClose(t *testing.T) {
	ctx, c := t.Context(), newCheckpointer(t)
	assert.PanicsWithValue(t, "solver", func() {
		w := apiOpen(t, c.io, c.path, engine.Replace)
		defer w.Close(ctx) //nolint:errcheck // the idiom under test
		require.NoError(t, c.step(ctx, w))
		panic("solver")
	})
	c.has(t, 1)

	assert.PanicsWithValue(t, "solver", func() {
		w := apiOpen(t, c.io, c.path, engine.Append)
		defer func() { assert.ErrorContains(t, w.Close(ctx), "panic") }()
		require.NoError(t, c.state.PutValue(w, 2)) // half of the implicit step
		panic("solver")
	})
	c.has(t, 1)

	assert.PanicsWithValue(t, "solver", func() {
		defer func() { // a checkpoint that is written on the way out is meant
			w := apiOpen(t, c.io, c.path, engine.Replace)
			assert.NoError(t, errors.Join(c.step(ctx, w), w.Close(ctx)))
		}()
		panic("solver")
	})
	c.has(t, 2)
}

func TestCloseReportsALateAttributeAndKeepsTheSteps(t *testing.T) {
	ctx := t.Context()
	for _, mode := range []engine.Mode{engine.Write, engine.Replace} {
		c := newCheckpointer(t)
		w := apiOpen(t, c.io, c.path, mode)
		require.NoError(t, errors.Join(c.step(ctx, w), engine.DefineAttribute(c.io, "status", "complete")))
		apiRefused(t, w.Close(ctx), engine.ErrInvalid, `"status"`, "not stored")
		c.has(t, 2)
		assert.False(t, apiOpen(t, c.io, c.path, engine.ReadRandomAccess).Dataset().Unfinished)
	}
}

func TestCloseIsSilentOfAttributesThatAreNotMissed(t *testing.T) {
	ctx, c := t.Context(), newCheckpointer(t)
	w := apiOpen(t, c.io, c.path, engine.Append) // as a job does that finds its work done
	apiDefine[bool](t, c.io, "mask")
	require.NoError(t, w.Close(ctx))

	require.NoError(t, engine.DefineAttribute(c.io, "code", "wave"))
	require.ErrorContains(t, apiOpen(t, c.io, c.path, engine.Append).Close(ctx), `"code"`)
}

func TestCancellationLosesNoEndedStep(t *testing.T) {
	const ended = 2
	for name, call := range map[string]func(crewWriter, context.Context) error{
		"Close": crewWriter.Close, "Abandon": crewWriter.Abandon, "Sync": crewWriter.Sync, "EndStep": crewWriter.EndStep,
	} {
		for _, l := range ranksLayouts[3:] {
			t.Run(fmt.Sprint(name, l), func(t *testing.T) {
				files := vfstest.New()
				ranksSucceed(t, crewRanks, func(ctx context.Context, rank int, ranks engine.Option) error {
					limited, cancel := context.WithCancel(ctx)
					defer cancel()
					// No data is written until the context has ended.
					slow := crewDisk{files, func(op vfstest.Op) error {
						if op.Kind == vfstest.OpWrite && strings.HasPrefix(filepath.Base(op.Name), "data.") {
							<-limited.Done()
						}
						return nil
					}}
					w, err := crewOpen(limited, rank, engine.Write, l.options(ranks, engine.OnFS(slow))...)
					if err != nil {
						return err
					}
					err = w.steps(limited, ended)
					cancel()
					t.Log(call(w, limited), w.Close(limited))
					return err
				})
				crewGoesOn(t, files, l, ended)
			})
		}
	}
}
