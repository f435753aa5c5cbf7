package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// localValueOf returns a local value of four ranks, to which each of the writers gives ten times its rank.
func localValueOf(name string, writers ...int) history.Variable {
	v := history.Variable{Info: variable.Info{Name: name, Type: variable.Uint8, Kind: variable.LocalValue, Shape: []int{4}}}
	for _, writer := range writers {
		cell := selection.Box{Start: []int{writer}, Count: []int{1}}
		v.Blocks = append(v.Blocks, history.Block{Block: variable.Block{Writer: writer, Box: cell}, Data: []byte{byte(10 * writer)}})
	}
	return v
}

func TestLocalValueOfSomeRanksGainsNoCells(t *testing.T) {
	written := func(format string, writers ...int) string {
		judge := stock.New(t)
		judge.Engine = format
		judge.Ranks = 4
		path := filepath.Join(t.TempDir(), "in.bp")
		judge.Write(t, path, history.History{Steps: []history.Step{
			{Variables: []history.Variable{localValueOf("all", 0, 1, 2, 3), localValueOf("some", 0, 1, 2, 3)}},
			{Variables: []history.Variable{localValueOf("all", 0, 1, 2, 3), localValueOf("some", writers...)}},
		}})
		return path
	}
	withPlaces := written("BP5", 1, 3)
	for _, format := range []string{"BP4", "BP3"} {
		in := written(format, 1, 3)
		repaired := filepath.Join(t.TempDir(), "repaired.bp")
		require.Zero(t, paso(t.Context(), "repair", in, repaired).status)
		for _, out := range []string{converted(t, in), repaired} {
			r, err := engine.DeclareIO("reader").Open(t.Context(), out, engine.ReadRandomAccess)
			require.NoError(t, err)
			some, err := engine.InquireVariable[uint8](r, "some")
			require.NoError(t, err)
			cells, err := some.Read(t.Context(), r, engine.AtStep(1))
			require.NoError(t, err)
			require.Equal(t, []uint8{10, 30}, cells)
			require.NoError(t, r.Close(t.Context()))
			require.Equal(t, result{}, paso(t.Context(), "diff", in, out))

			byStock, _ := stock.New(t).Read(t, out).Steps[1].Variable("some")
			require.Equal(t, []int{2}, byStock.Shape)
		}
		require.Equal(t, exitNo, paso(t.Context(), "diff", in, withPlaces).status)
	}
}
