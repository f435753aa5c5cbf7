package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

type (
	latVectorSU5 [5]complex128
	latLinkSU5   [5][5]complex128
)

// latPermutations returns a field of latShape whose links permute the colours, and change signs: in SU(N), and exact in float32.
func latPermutations[L any](colours int) [][4]L {
	random := rand.New(rand.NewPCG(1, 2))
	sites := make([][4]L, selection.All(latShape...).Size())
	for link := range slices.Chunk(raw.Slice[complex128](raw.Bytes(sites)), colours*colours) {
		for i := range colours {
			link[i*colours+i] = 1
		}
		for range random.IntN(2 * colours) {
			rows := link[random.IntN(colours-1)*colours:]
			for k := range colours {
				rows[k], rows[colours+k] = 1i*rows[colours+k], 1i*rows[k]
			}
		}
	}
	return sites
}

func latSave[T any](ctx context.Context, path string, sites []T, definitions []engine.Definition, options ...engine.Option) error {
	io := engine.DeclareIO("colours", options...)
	v, err := engine.DefineVariable[T](io, "gauge", append(definitions, engine.Shape(latShape...))...)
	if err != nil {
		return err
	}
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	return errors.Join(w.BeginStep(ctx), v.Put(w, sites), w.EndStep(ctx), w.Close(ctx))
}

func latTestColours[V, L comparable](t *testing.T, colours int) {
	sites := latPermutations[L](colours)
	plaquette, _, err := lattice.Plaquette(latShape, sites)
	require.NoError(t, err)
	reduced := []engine.Definition{engine.StoredAs(lattice.ReducedRows[[4]L](lattice.IEEE32))}
	for _, extension := range []string{".bp", ".nersc", ".ildg", ".scidac"} {
		for _, definitions := range [][]engine.Definition{nil, reduced} {
			path := filepath.Join(t.TempDir(), "u"+extension)
			require.NoError(t, latSave(t.Context(), path, sites, definitions))
			got, _, err := engine.Load[[4]L](t.Context(), path, "gauge")
			require.NoError(t, err)
			assert.True(t, slices.Equal(sites, got), path)
			report, err := engine.DeclareIO("verify").Verify(t.Context(), path)
			require.NoError(t, err)
			require.Len(t, report.Gauge, 1)
			assert.Equal(t, colours, report.Gauge[0].Colours)
			assert.InDelta(t, plaquette, report.Gauge[0].Plaquette, 1e-15)
			_, _, err = engine.Load[lattice.Gauge](t.Context(), path, "gauge")
			assert.ErrorIs(t, err, engine.ErrInvalid, "it is not SU(3)")
		}
	}
	latTestSites[V](t)
	latTestSites[L](t)
	latTestSites[[4]V](t)
	latTestSites[[4][4]L](t)
	for _, extension := range []string{".milc", ".openqcd"} {
		assert.ErrorContains(t, latSave(t.Context(), filepath.Join(t.TempDir(), "u"+extension), sites, nil), "holds only SU(3)")
	}
	err = latSave(t.Context(), filepath.Join(t.TempDir(), "u.nersc"), sites, nil, engine.LatticeRows(colours+1))
	assert.ErrorContains(t, err, fmt.Sprintf("must be %d or %d", colours-1, colours))
}

// latTestSites takes a field through a SciDAC file, in both orders of records.
func latTestSites[T comparable](t *testing.T) {
	sites := make([]T, selection.All(latShape...).Size())
	numbers := raw.Slice[float64](raw.Bytes(sites))
	for i := range numbers {
		numbers[i] = float64(i)
	}
	for _, order := range []engine.RecordOrder{engine.QIOOrder, engine.GridOrder} {
		path := filepath.Join(t.TempDir(), "f.scidac")
		require.NoError(t, latSave(t.Context(), path, sites, nil, engine.LatticeRecordOrder(order)))
		assert.Equal(t, order == engine.GridOrder, bytes.Contains(latBytes(t, path), []byte("grid-format")))
		got, _, err := engine.Load[T](t.Context(), path, "gauge")
		require.NoError(t, err)
		assert.True(t, slices.Equal(sites, got), "%T", got)
	}
}

func TestLatticeFieldsHaveAnyNumberOfColours(t *testing.T) {
	require.NoError(t, lattice.RegisterColours[latVectorSU5, latLinkSU5]())
	t.Run("SU(2)", func(t *testing.T) { latTestColours[lattice.ColourVectorSU2, lattice.LinkSU2](t, 2) })
	t.Run("SU(4)", func(t *testing.T) { latTestColours[lattice.ColourVectorSU4, lattice.LinkSU4](t, 4) })
	t.Run("SU(5)", func(t *testing.T) { latTestColours[latVectorSU5, latLinkSU5](t, 5) })
}

// latColoursOnRanks has each rank write a slab of x, and read back a slab of t.
func latColoursOnRanks[L comparable](ctx context.Context, t *testing.T, comm transport.Comm, dir string, colours int) error {
	t.Helper()
	sites := latPermutations[L](colours)
	slab := func(axis int) (box selection.Box, cells [][4]L) {
		box = selection.All(latShape...).Clone()
		box.Count[axis] /= comm.Size()
		box.Start[axis] = comm.Rank() * box.Count[axis]
		stride := selection.All(latShape[axis+1:]...).Size()
		for i, site := range sites {
			if i/stride%latShape[axis]/box.Count[axis] == comm.Rank() {
				cells = append(cells, site)
			}
		}
		return box, cells
	}
	for _, extension := range []string{".bp", ".nersc", ".ildg", ".scidac"} {
		for i, codec := range []variable.Codec[[4]L]{lattice.Codec[[4]L](lattice.IEEE64), lattice.ReducedRows[[4]L](lattice.IEEE32)} {
			path := filepath.Join(dir, fmt.Sprint("su", colours, "-", i, extension))
			box, cells := slab(len(latShape) - 1)
			if err := latSave(ctx, path, cells, []engine.Definition{engine.Block(box), engine.StoredAs(codec)}, engine.Ranks(comm)); err != nil {
				return err
			}
			r, err := engine.DeclareIO("reader", engine.Ranks(comm)).Open(ctx, path, engine.ReadRandomAccess)
			if err != nil {
				return err
			}
			u, err := engine.InquireVariable[[4]L](r, "gauge")
			if err != nil {
				return err
			}
			box, cells = slab(0)
			got, err := u.Read(ctx, r, engine.In(box))
			assert.True(t, slices.Equal(cells, got), path)
			report, alone := engine.DeclareIO("verify").Verify(ctx, path) // which checks the plaquette that the ranks have stated
			if err := errors.Join(err, alone, r.Close(ctx)); err != nil {
				return err
			}
			assert.Empty(t, report.Damage, path)
		}
	}
	return nil
}

func TestLatticeColoursOnMPIRanks(t *testing.T) {
	dir := mpitest.Dir(t)
	mpitest.MPICH(t).Run(t, 2, func(ctx context.Context, comm transport.Comm) error {
		return errors.Join(latColoursOnRanks[lattice.LinkSU2](ctx, t, comm, dir, 2), latColoursOnRanks[lattice.LinkSU4](ctx, t, comm, dir, 4))
	})
}

func TestLatticeRefusesWhatIsNoSiteType(t *testing.T) {
	assert.ErrorIs(t, lattice.RegisterColours[latVectorSU5, lattice.LinkSU4](), engine.ErrInvalid)
	assert.ErrorIs(t, lattice.RegisterColours[[6]complex128, [6][6]complex128](), engine.ErrInvalid)
	stored := engine.StoredAs(lattice.ReducedRows[lattice.Spinor](lattice.IEEE64))
	_, err := engine.DefineVariable[lattice.Spinor](engine.DeclareIO("io"), "psi", engine.Shape(2), stored)
	assert.ErrorIs(t, err, engine.ErrInvalid)
}
