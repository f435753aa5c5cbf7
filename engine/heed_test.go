package engine_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestMinMaxHeedsItsSelectors(t *testing.T) {
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(6))
	r := apiFile(t, io, 2, func(w *engine.Engine, step int) (err error) {
		for start := 0; start < 6; start += 2 {
			err = errors.Join(err, u.Put(w, apiRamp(10*step+start, 2), engine.In(apiLine(start, 2))))
		}
		return err
	})
	u = apiInquire[float64](t, r, "u")
	assert.Equal(t, []float64{2, 13}, apiMinMax(t, u, engine.BlockID(1)))
	assert.Equal(t, []float64{12, 15}, apiMinMax(t, u, engine.In(apiLine(2, 4)), engine.AtStep(1)))
	_, _, err := u.MinMax(engine.In(apiLine(1, 3)))
	apiRefused(t, err, engine.ErrInvalid, `"u"`, "whole blocks")
	_, _, err = u.MinMax(engine.BlockID(3))
	apiRefused(t, err, engine.ErrOutOfRange, "block 3")
	u.SetBlockSelection(2)
	assert.Equal(t, []float64{4, 5}, apiMinMax(t, u, engine.AtStep(0)))

	blocks, err := u.Blocks(engine.BlockID(1))
	require.NoError(t, err)
	require.Len(t, blocks, 1)
	assert.Equal(t, apiLine(2, 2), blocks[0].Box)
}

func TestACallRefusesASelectorThatItCannotHeed(t *testing.T) {
	r := apiRamps(t, 1)
	u := apiInquire[float64](t, r, "u")
	_, _, err := u.MinMax(engine.Stride(2))
	apiRefused(t, err, engine.ErrInvalid, "MinMax", "Stride")
	apiRefused(t, apiSecond(u.Info(engine.BlockID(0))), engine.ErrInvalid, "Info", "BlockID")
	apiRefused(t, apiSecond(u.Blocks(engine.In(apiLine(0, 1)))), engine.ErrInvalid, "Blocks", "In")
	apiRefused(t, apiSecond(r.Variables(engine.BlockID(0))), engine.ErrInvalid, "BlockID")
	apiRefused(t, apiSecond(r.Attributes(engine.Fill(1.0))), engine.ErrInvalid, "Fill")
}

// damageStep spoils the metadata of one step, by the salt behind its mark.
func damageStep(t *testing.T, path string, step int) {
	t.Helper()
	name := filepath.Join(path, "md.0")
	metadata, err := os.ReadFile(name)
	require.NoError(t, err)
	at := -1
	for range step + 1 {
		at += 1 + bytes.Index(metadata[at+1:], []byte("pasoCRC"))
	}
	metadata[at+16] ^= 1
	require.NoError(t, os.WriteFile(name, metadata, 0o666))
}

func TestDamageStaysInItsStep(t *testing.T) {
	for damaged := range 2 {
		path := apiPath(t)
		io := engine.DeclareIO("sim")
		mask := apiDefine[bool](t, io, "mask", engine.Shape(2))
		require.NoError(t, engine.DefineAttribute(io, "unit", "K"))
		require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), 3, func(w *engine.Engine, step int) error {
			return errors.Join(mask.Put(w, []bool{true, false}), engine.DefineAttribute(io, "time", step))
		}))
		damageStep(t, path, damaged)

		r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.Read)
		for step, err := range r.Steps(t.Context()) {
			if step == damaged {
				require.ErrorIs(t, err, engine.ErrDamaged)
				continue
			}
			require.NoError(t, err)
			assert.Equal(t, []bool{true, false}, apiRead[bool](t, r, "mask"))
			time, err := engine.InquireAttribute[int](r, "time")
			require.NoError(t, err)
			assert.Equal(t, step, time)
			if step > damaged { // which may have changed it
				apiRefused(t, apiSecond(engine.InquireAttribute[string](r, "unit")), engine.ErrDamaged)
			}
		}
		assert.Equal(t, 2, r.CurrentStep())
	}
}
