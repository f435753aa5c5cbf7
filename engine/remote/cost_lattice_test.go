package remote_test

import (
	"errors"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/lattice"
)

const (
	costExtent, costSlices = 8, 32
	costSlice              = costExtent * costExtent * costExtent
	costSiteSize           = 576
)

// writeCostField writes a pure gauge, whose plaquettes are 1 only if its links are taken in the right order.
func writeCostField(t *testing.T, path string) []lattice.Gauge {
	random := rand.New(rand.NewPCG(1, 2))
	sites := make([]lattice.Gauge, costSlices*costSlice)
	phases := make([]float64, len(sites))
	for i := range phases {
		phases[i] = 6 * random.Float64()
	}
	for i := range sites {
		stride := 1
		for mu, extent := range []int{costExtent, costExtent, costExtent, costSlices} {
			position := i / stride % extent
			angle := phases[i] - phases[i+((position+1)%extent-position)*stride]
			sites[i][mu][0][0] = cmplx.Rect(1, angle)
			sites[i][mu][1][1] = cmplx.Rect(1, angle)
			sites[i][mu][2][2] = cmplx.Rect(1, -2*angle)
			stride *= extent
		}
	}
	io := engine.DeclareIO("hmc")
	u, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(costSlices, costExtent, costExtent, costExtent))
	require.NoError(t, err)
	var options []engine.Option
	if filepath.Ext(path) == ".milc" {
		options = append(options, engine.LatticePrecision(32))
	}
	w, err := io.Open(t.Context(), path, engine.Write, options...)
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.BeginStep(t.Context()), u.Put(w, sites), w.EndStep(t.Context()), w.Close(t.Context())))
	return sites
}

func readCostSlices(t *testing.T, r *engine.Engine, first, count int) ([]lattice.Gauge, error) {
	u, err := engine.InquireVariable[lattice.Gauge](r, "gauge")
	require.NoError(t, err)
	return u.Read(t.Context(), r, engine.In(selection.Box{Start: []int{first, 0, 0, 0}, Count: []int{count, costExtent, costExtent, costExtent}}))
}

func TestCostOfALatticeSlab(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		for _, name := range []string{"cfg.nersc", "cfg.ildg", "cfg.milc", "cfg.openqcd"} {
			writeCostField(t, s.path(name))
			local, err := engine.DeclareIO("reader").Open(t.Context(), s.path(name), engine.ReadRandomAccess)
			require.NoError(t, err)
			want, err := readCostSlices(t, local, 0, costSlices)
			require.NoError(t, errors.Join(err, local.Close(t.Context())))
			for _, mode := range []engine.Mode{engine.ReadRandomAccess, engine.Read} {
				r := s.open(name, mode, engine.LatticeCheck(engine.CheckNothing))
				if mode == engine.Read {
					require.NoError(t, r.BeginStep(t.Context()))
				}
				got, err := readCostSlices(t, r, 5, 2)
				require.NoError(t, errors.Join(err, r.Close(t.Context())))
				require.True(t, slices.Equal(want[5*costSlice:7*costSlice], got), name)
				s.spent(name+", a slab unchecked", slabRequests, 3*costSlice*costSiteSize+256*kib)
			}
			r := s.open(name, engine.ReadRandomAccess)
			got, err := readCostSlices(t, r, 5, 2)
			require.NoError(t, errors.Join(err, r.Close(t.Context())))
			require.True(t, slices.Equal(want[5*costSlice:7*costSlice], got), name)
			s.spent(name+", a slab", slabRequests, s.sizeOf(name)+3*costSlice*costSiteSize+256*kib)

			r = s.open(name, engine.ReadRandomAccess)
			got, err = readCostSlices(t, r, 0, costSlices)
			require.NoError(t, errors.Join(err, r.Close(t.Context())))
			require.True(t, slices.Equal(want, got), name)
			s.spent(name+", whole", slabRequests, s.sizeOf(name)+256*kib)
		}
	})
}

func TestRemoteLatticeIsCheckedBeforeAnyOfItIsReturned(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		writeCostField(t, s.path("cfg.ildg"))
		content, err := os.ReadFile(s.path("cfg.ildg"))
		require.NoError(t, err)
		content[len(content)/3] ^= 1
		require.NoError(t, os.WriteFile(s.path("cfg.ildg"), content, 0o600))

		_, err = readCostSlices(t, s.open("cfg.ildg", engine.ReadRandomAccess), 0, costSlices)
		require.ErrorIs(t, err, engine.ErrDamaged)
		require.ErrorIs(t, s.open("cfg.ildg", engine.ReadRandomAccess).Damage(), engine.ErrDamaged)

		for _, slice := range []int{0, costSlices / 3} {
			_, err = readCostSlices(t, s.open("cfg.ildg", engine.ReadRandomAccess), slice, 1)
			require.ErrorIs(t, err, engine.ErrDamaged, "slice %d", slice)
		}
	})
}
