package engine_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/variable/lattice"
)

// latCluster is an NFS server, and a node for each rank.
type latCluster struct {
	server *vfstest.FS
	nodes  []*vfstest.FS
}

func newLatCluster(ranks, pageSize int) latCluster {
	c := latCluster{server: vfstest.New()}
	for range ranks {
		c.nodes = append(c.nodes, c.server.Client(pageSize))
	}
	return c
}

// latNFSShape gives a field of some twenty pages of 64 KiB.
var latNFSShape = []int{4, 6, 8, 12}

// write has each node write its box of some gauge fields, and then read another box of them.
func (c latCluster) write(t *testing.T, name string, l latLayout, seed int, options ...engine.Option) []byte {
	fields := []string{"gauge"}
	if name == "SciDAC" {
		fields = append(fields, "smeared")
	}
	ranksSucceed(t, l.ranks, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("sim", slices.Concat(options, []engine.Option{ranks, engine.OnFS(c.nodes[rank]), engine.LatticeRanks(l.openers)})...)
		require.NoError(t, io.SetEngine(name))
		w, err := io.Open(ctx, "/cfg", engine.Write)
		if err != nil {
			return err
		}
		box := latPart{l.grid, rank}.box(latNFSShape)
		for _, field := range fields {
			u := apiDefine[lattice.Gauge](t, io, field, engine.Shape(latNFSShape...))
			err = errors.Join(err, u.Put(w, latField(seed, box), engine.In(box)))
			if name == "SciDAC" { // so that the file states each plaquette
				err = errors.Join(err, engine.DefineAttribute(io, field+"/record-xml", "<usqcdInfo><plaq>0</plaq></usqcdInfo>"))
			}
		}
		if err := errors.Join(err, w.Close(ctx)); err != nil {
			return err
		}
		r, err := io.Open(ctx, "/cfg", engine.ReadRandomAccess, engine.RawField("gauge", latGaugeCodec(64, 3).Encoding(), latNFSShape...))
		if err != nil {
			return err
		}
		box = latPart{[]int{1, l.ranks}, rank}.box(latNFSShape)
		sites, err := apiInquire[lattice.Gauge](t, r, "gauge").Read(ctx, r, engine.In(box))
		assert.True(t, slices.Equal(latField(seed, box), sites), "rank %d of %v read other links", rank, l)
		return errors.Join(err, r.Close(ctx))
	})
	file, err := c.server.ReadFile("/cfg")
	require.NoError(t, err)
	return file
}

func TestLatticeFilesFromSeveralNFSNodes(t *testing.T) {
	layouts := []latLayout{{3, []int{3}, 0}, {3, []int{1, 1, 1, 3}, 0}, {3, []int{1, 3}, 2}}
	for _, c := range []struct {
		engine string
		option engine.Option
	}{
		{"NERSC", engine.LatticeRows(2)}, {"ILDG", engine.AsyncWrite(true)}, {"SciDAC", engine.LatticeReadBack(true)},
		{"MILC", engine.LatticePrecision(32)}, {"openQCD", engine.LatticeReadBack(true)}, {"Raw", engine.Threads(2)}, {"Raw", engine.RawOffset(13)},
	} {
		t.Run(c.engine, func(t *testing.T) {
			alone, clusters := newLatCluster(1, 4<<10), []latCluster{newLatCluster(3, 4<<10), newLatCluster(3, 64<<10)}
			// Each checkpoint follows the last while the nodes still remember its names.
			for seed, l := range layouts {
				want := alone.write(t, c.engine, latLayout{ranks: 1}, seed, c.option)
				for _, cluster := range clusters {
					require.True(t, bytes.Equal(want, cluster.write(t, c.engine, l, seed, c.option)), "%v differs from what one rank writes", l)
					names, err := cluster.server.ReadDir("/")
					require.NoError(t, err)
					require.Equal(t, []string{"cfg"}, names)
				}
			}
		})
	}
}

// One rank has several batches of shared pages, and the other is done after one.
func TestLatticeRanksWithUnequalShares(t *testing.T) {
	const width = 4096
	shape, cluster := []int{600, width}, newLatCluster(2, 64<<10)
	ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("sim", ranks, engine.OnFS(cluster.nodes[rank]))
		box := latPart{}.box(shape)
		box.Start[1] = rank * (width - 1)
		box.Count[1] = []int{width - 1, 1}[rank]
		sites := make([]lattice.Real, box.Size())
		for i := range sites {
			sites[i] = lattice.Real(i/box.Count[1]*width + box.Start[1] + i%box.Count[1])
		}
		u := apiDefine[lattice.Real](t, io, "phi", engine.Shape(shape...), engine.Block(box))
		w, err := io.Open(ctx, "/phi.scidac", engine.Write)
		if err != nil {
			return err
		}
		return errors.Join(u.PutDeferred(w, sites), w.Close(ctx))
	})
	r := apiOpen(t, engine.DeclareIO("reader", engine.OnFS(cluster.server)), "/phi.scidac", engine.ReadRandomAccess)
	for i, x := range apiRead[lattice.Real](t, r, "phi") {
		if x != lattice.Real(i) {
			t.Fatalf("site %d is %v", i, x)
		}
	}
}
