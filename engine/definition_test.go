package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// redefine gives the name "u" a new definition, and puts four cells.
func redefine[T any](io *engine.IO, w *engine.Engine, definitions ...engine.Definition) error {
	io.RemoveVariable("u")
	u, err := engine.DefineVariable[T](io, "u", definitions...)
	if err != nil {
		return err
	}
	return u.Put(w, make([]T, 4))
}

func putFirstDefinition(io *engine.IO, w *engine.Engine) error {
	return redefine[float64](io, w, engine.Shape(4))
}

var otherDefinitions = map[string]func(*engine.IO, *engine.Engine) error{
	"type": func(io *engine.IO, w *engine.Engine) error { return redefine[int64](io, w, engine.Shape(4)) },
	"axes": func(io *engine.IO, w *engine.Engine) error { return redefine[float64](io, w, engine.Shape(2, 2)) },
	"kind": func(io *engine.IO, w *engine.Engine) error { return redefine[float64](io, w, engine.LocalArray(4)) },
}

func oneStep(ctx context.Context, io *engine.IO, w *engine.Engine, put func(*engine.IO, *engine.Engine) error) error {
	return errors.Join(w.BeginStep(ctx), put(io, w), w.EndStep(ctx))
}

func putNothing(*engine.IO, *engine.Engine) error { return nil }

func stepsAt(t *testing.T, path string) int {
	t.Helper()
	return apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess).NumSteps()
}

func TestChangedDefinitionLosesOnlyItsStep(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		ctx := t.Context()
		l.run(t, 1+len(otherDefinitions), func(w *engine.Engine) error {
			assert.NoError(t, errors.Join(w.BeginStep(ctx), otherDefinitions["type"](l.io, w), w.AbortStep(ctx)))
			assert.NoError(t, oneStep(ctx, l.io, w, putFirstDefinition), "a discarded step defines nothing")
			for name, change := range otherDefinitions {
				assert.NoError(t, w.BeginStep(ctx))
				assert.ErrorIs(t, change(l.io, w), engine.ErrInvalid, name)
				assert.ErrorContains(t, w.EndStep(ctx), "discarded", name)
				assert.NoError(t, oneStep(ctx, l.io, w, putFirstDefinition), name)
			}
			return nil
		}, func(r *engine.Engine, _ int) { assert.Len(t, apiRead[float64](t, r, "u"), 4) })
	})
}

func TestAttributesOfADiscardedStepAreNotSet(t *testing.T) {
	text := func(name, value string) variable.Attribute {
		return variable.Attribute{Name: name, Type: variable.String, Strings: []string{value}}
	}
	path := apiPath(t)
	ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
		w, err := engine.DeclareIO("sim", ranks).Open(ctx, path, engine.Write)
		if err != nil {
			return err
		}
		assert.NoError(t, errors.Join(w.BeginStep(ctx), w.EndStepWith(ctx, text("phase", "whole")), w.BeginStep(ctx)))
		if rank == 0 {
			assert.ErrorContains(t, w.EndStepWith(ctx, text("phase", "half"), text("more", "half")), "discarded")
		} else {
			assert.NoError(t, w.AbortStep(ctx))
		}
		return errors.Join(w.BeginStep(ctx), w.EndStep(ctx), w.Close(ctx))
	})
	stored, err := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess).Attributes()
	require.NoError(t, err)
	require.Len(t, stored, 1)
	assert.Equal(t, []string{"whole"}, stored[0].Strings)
}

func TestEndStepWithIsCollectiveAlsoForARankWithNoOpenStep(t *testing.T) {
	phase := variable.Attribute{Name: "phase", Type: variable.String, Strings: []string{"solid"}}
	path := apiPath(t)
	ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("sim", ranks)
		w, err := io.Open(ctx, path, engine.Write)
		if err != nil {
			return err
		}
		if rank == 0 {
			assert.NoError(t, putFirstDefinition(io, w))
		}
		assert.NoError(t, w.EndStepWith(ctx, phase), "a rank that has put nothing joins the step")

		if rank == 0 {
			assert.NoError(t, w.BeginStep(ctx))
		}
		assert.ErrorContains(t, w.EndStepWith(ctx, phase), "rank 1: EndStep with no step open")
		return errors.Join(oneStep(ctx, io, w, putNothing), w.Close(ctx))
	})
	assert.Equal(t, 2, stepsAt(t, path))
}

func TestDefinitionHoldsForEveryRankAndEveryKeptStep(t *testing.T) {
	ranksEachLayout(t, func(t *testing.T, l ranksLayout) {
		path := apiPath(t)
		for _, mode := range []engine.Mode{engine.Write, engine.Append} {
			ranksSucceed(t, 3, func(ctx context.Context, rank int, ranks engine.Option) error {
				io := engine.DeclareIO("sim", l.options(ranks)...)
				w, err := io.Open(ctx, path, mode)
				if err != nil {
					return err
				}
				stepOf := func(writer int, put func(*engine.IO, *engine.Engine) error) error {
					if rank != writer {
						put = putNothing
					}
					return oneStep(ctx, io, w, put)
				}
				if mode == engine.Write {
					assert.NoError(t, stepOf(1, putFirstDefinition))
				}
				for _, name := range []string{"type", "axes", "kind"} {
					for writer := range 3 {
						assert.ErrorIs(t, stepOf(writer, otherDefinitions[name]), engine.ErrInvalid, name)
					}
				}
				return errors.Join(oneStep(ctx, io, w, putNothing), w.Close(ctx))
			})
		}
		assert.Equal(t, 3, stepsAt(t, path))
	})
}

func TestDroppedStepsDefineNothing(t *testing.T) {
	ctx, path := t.Context(), apiPath(t)
	io := engine.DeclareIO("sim")
	w := apiOpen(t, io, path, engine.Write)
	require.NoError(t, oneStep(ctx, io, w, putNothing))
	require.NoError(t, errors.Join(engine.DefineAttribute(io, "dt", 1), oneStep(ctx, io, w, putFirstDefinition), w.Close(ctx)))

	io = engine.DeclareIO("restart")
	require.NoError(t, engine.DefineAttribute(io, "dt", 0.5))
	w = apiOpen(t, io, path, engine.Append, engine.AppendAfterSteps(1))
	require.NoError(t, errors.Join(oneStep(ctx, io, w, otherDefinitions["type"]), w.Close(ctx)))
}

func TestAttributeKeepsItsTypeAcrossAppendAndCopy(t *testing.T) {
	ctx := t.Context()
	whole := engine.DeclareIO("whole")
	require.NoError(t, engine.DefineAttribute(whole, "dt", 1))
	path := apiFile(t, whole, 3, func(*engine.Engine, int) error { return nil }).Name()

	half := engine.DeclareIO("half")
	w := apiOpen(t, half, path, engine.Append)
	require.NoError(t, engine.DefineAttribute(half, "dt", 0.5))
	apiRefused(t, oneStep(ctx, half, w, putNothing), engine.ErrInvalid, `"dt"`, "int64", "float64")
	require.NoError(t, w.Close(ctx))

	apiRefused(t, apiSecond(half.Open(ctx, path, engine.Append, engine.AppendAfterSteps(1))), engine.ErrInvalid, `"dt"`, "int64", "float64")

	w = apiOpen(t, engine.DeclareIO("copy"), path, engine.Append)
	other := apiFile(t, half, 1, func(*engine.Engine, int) error { return nil })
	apiRefused(t, engine.Copy(ctx, w, other), engine.ErrInvalid, `"dt"`)
	require.NoError(t, w.Close(ctx))
	assert.Equal(t, 3, stepsAt(t, path))
}

func TestAttributeHasOneTypeOnAllRanks(t *testing.T) {
	path := apiPath(t)
	for _, err := range ranksRun(t, 3, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("sim", ranks)
		w, err := io.Open(ctx, path, engine.Write)
		if err != nil {
			return err
		}
		if rank == 1 {
			assert.NoError(t, engine.DefineAttribute(io, "dt", 1))
		}
		assert.NoError(t, oneStep(ctx, io, w, putNothing))
		if rank == 2 {
			assert.NoError(t, engine.DefineAttribute(io, "dt", 0.5))
		}
		return errors.Join(oneStep(ctx, io, w, putNothing), w.Close(ctx))
	}) {
		apiRefused(t, err, engine.ErrInvalid, `"dt"`, "rank 2 has it as float64, but rank 1 as int64")
	}
	assert.Equal(t, 1, stepsAt(t, path))
}

// storedForm is the settings that decide how the blocks of an array are stored.
type storedForm struct{ statistics, compressed bool }

var storedForms = []storedForm{{true, false}, {true, true}, {false, false}, {false, true}}

const formCells = 1000

// write adds a step in which only the last of two ranks has the array "u", a ramp that starts at the step's number.
func (f storedForm) write(t *testing.T, path string) {
	ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("sim", ranks, engine.Statistics(f.statistics), engine.AsyncWrite(f.compressed))
		u := apiDefine[float64](t, io, "u", engine.Shape(formCells))
		if f.compressed {
			assert.NoError(t, u.AddOperation(operator.Bzip2()))
		}
		w, err := io.Open(ctx, path, engine.Append)
		if err != nil {
			return err
		}
		first := w.CurrentStep()
		return apiSteps(ctx, w, 2, func(w *engine.Engine, step int) error {
			if rank == 0 {
				return nil
			}
			return u.Put(w, apiRamp(first+step, formCells))
		})
	})
}

func (f storedForm) check(t *testing.T, path string, ramps ...int) {
	t.Helper()
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	require.Equal(t, len(ramps), r.NumSteps())
	for step, first := range ramps {
		assert.Equal(t, apiRamp(first, formCells), apiRead[float64](t, r, "u", engine.AtStep(step)))
		blocks, err := apiInquire[float64](t, r, "u").Blocks(engine.AtStep(step))
		require.NoError(t, err)
		assert.Equal(t, f, storedForm{blocks[0].Min.IsValid(), blocks[0].Compressed})
		if f.statistics {
			assert.EqualValues(t, first, blocks[0].Min.Float64())
		}
	}
}

func TestAppendWithOtherSettingsKeepsTheDatasetsForm(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	for _, first := range storedForms {
		for _, second := range storedForms {
			t.Log(first, second)
			log.Reset()
			path := apiPath(t)
			first.write(t, path)
			second.write(t, path)
			if first == second {
				assert.Empty(t, log.String())
			} else {
				assert.Equal(t, 1, strings.Count(log.String(), "level=WARN"))
			}

			source := apiPath(t)
			second.write(t, source)
			io := engine.DeclareIO("copy")
			w := apiOpen(t, io, path, engine.Append)
			require.NoError(t, errors.Join(engine.Copy(t.Context(), w, apiOpen(t, io, source, engine.ReadRandomAccess)), w.Close(t.Context())))
			first.check(t, path, 0, 1, 2, 3, 0, 1)
		}
	}
}

func TestStockReadsAnAppendWithOtherSettings(t *testing.T) {
	judge := stock.New(t)
	for _, first := range storedForms {
		t.Run(fmt.Sprintf("%+v", first), func(t *testing.T) {
			path := apiPath(t)
			for _, f := range []storedForm{first, {!first.statistics, !first.compressed}} {
				f.write(t, path)
			}
			for _, got := range []history.History{judge.Read(t, path), judge.ReadRandomAccess(t, path)} {
				require.Len(t, got.Steps, 4)
				for n, step := range got.Steps {
					assert.Equal(t, raw.Bytes(apiRamp(n, formCells)), step.Variables[0].Blocks[0].Data)
				}
			}
		})
	}
}

func TestAsyncWriteRefusesWhatItsSinkWould(t *testing.T) {
	ctx := t.Context()
	for path, option := range map[string]engine.Option{
		filepath.Join(t.TempDir(), "a.nersc"): {},
		apiPath(t):                            engine.SpreadFiles(2),
	} {
		io := engine.DeclareIO("sim", engine.AsyncWrite(true), option)
		mine := apiDefine[int](t, io, "mine", engine.LocalValue())
		w := apiOpen(t, io, path, engine.Write)
		require.ErrorIs(t, mine.PutValue(w, 1), engine.ErrInvalid)
		require.ErrorContains(t, w.EndStep(ctx), "discarded")
		require.NoError(t, w.BeginStep(ctx))
	}
}
