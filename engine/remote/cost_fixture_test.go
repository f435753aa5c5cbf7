package remote_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	_ "github.com/paso/paso/engine/remote"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// slabRequests is the most that opening, reading one slab and closing may take.
	slabRequests = 16
)

// costSite is a folder on a web server.
type costSite struct {
	*webtest.Relay
	t      *testing.T
	folder string
}

func onCostSite(t *testing.T, test func(t *testing.T, s costSite)) {
	testenv.OnLoopback(t, func(t *testing.T) {
		folder := t.TempDir()
		test(t, costSite{Relay: webtest.Serve(t, folder), t: t, folder: folder})
	})
}

func (s costSite) path(name string) string { return filepath.Join(s.folder, name) }

func (s costSite) open(name string, mode engine.Mode, options ...engine.Option) *engine.Engine {
	s.t.Helper()
	r, err := engine.DeclareIO("reader").Open(s.t.Context(), s.URL+"/"+name, mode, options...)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = r.Abandon(context.Background()) })
	return r
}

// spent demands that the traffic since the last call was within limits.
func (s costSite) spent(what string, requests, bytes int) webtest.Traffic {
	s.t.Helper()
	traffic := s.Take()
	s.t.Logf("%s: %d requests, %d at once, %d bytes", what, len(traffic.Requests), traffic.MostAtOnce, traffic.Bytes)
	listed := strings.Join(traffic.Requests[:min(len(traffic.Requests), 60)], "\n")
	require.LessOrEqual(s.t, len(traffic.Requests), requests, "%s:\n%s", what, listed)
	require.LessOrEqual(s.t, traffic.Bytes, bytes, "%s:\n%s", what, listed)
	return traffic
}

// costRun is a dataset whose arrays "v0", "v1" and so on have one axis. Each writer has an equal part.
type costRun struct {
	steps, cells int
	// These are 1 if they are 0.
	variables, writers int
	// seed tells one run from another.
	seed        int
	options     []engine.Option
	definitions []engine.Definition
}

// values do not compress to nothing.
func (c costRun) values(step, number, start, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = math.Round(1e6*math.Sin(float64(start+i))) + float64(c.seed+step+7*number)
	}
	return values
}

func costLine(start, count int) selection.Box {
	return selection.Box{Start: []int{start}, Count: []int{count}}
}

func (c costRun) partOf(writer int) selection.Box {
	each := c.cells / max(c.writers, 1)
	return costLine(writer*each, each)
}

func (c costRun) write(t *testing.T, path string) {
	t.Helper()
	require.NoError(t, transport.Run(t.Context(), max(c.writers, 1), func(ctx context.Context, comm transport.Comm) error {
		io := engine.DeclareIO("sim", append([]engine.Option{engine.Ranks(comm)}, c.options...)...)
		part := c.partOf(comm.Rank())
		var arrays []*engine.Variable[float64]
		for number := range max(c.variables, 1) {
			definitions := append([]engine.Definition{engine.Shape(c.cells), engine.Block(part)}, c.definitions...)
			v, err := engine.DefineVariable[float64](io, fmt.Sprint("v", number), definitions...)
			if err != nil {
				return err
			}
			arrays = append(arrays, v)
		}
		w, err := io.Open(ctx, path, engine.Write)
		if err != nil {
			return err
		}
		for step := 0; step < c.steps && err == nil; step++ {
			err = w.BeginStep(ctx)
			for number, v := range arrays {
				err = errors.Join(err, v.Put(w, c.values(step, number, part.Start[0], part.Count[0])))
			}
			err = errors.Join(err, w.EndStep(ctx))
		}
		return errors.Join(err, w.Close(ctx))
	}))
}

// writeByADIOS2 writes only "v0", with a data file for each writer.
func (c costRun) writeByADIOS2(t *testing.T, path, format string) {
	t.Helper()
	var h history.History
	for step := range c.steps {
		v := history.Variable{Info: variable.Info{Name: "v0", Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{c.cells}}}
		for writer := range max(c.writers, 1) {
			part := c.partOf(writer)
			data := raw.Bytes(c.values(step, 0, part.Start[0], part.Count[0]))
			v.Blocks = append(v.Blocks, history.Block{Block: variable.Block{Box: part, Writer: writer}, Data: data})
		}
		h.Steps = append(h.Steps, history.Step{Variables: []history.Variable{v}})
	}
	judge := stock.New(t)
	judge.Ranks = c.writers
	judge.Engine = format
	judge.Parameters = map[string]string{"NumAggregators": fmt.Sprint(max(c.writers, 1))}
	judge.Write(t, path, h)
}

func costInquire(t *testing.T, r *engine.Engine, number int) *engine.Variable[float64] {
	t.Helper()
	v, err := engine.InquireVariable[float64](r, fmt.Sprint("v", number))
	require.NoError(t, err)
	return v
}

// requireCells reads some cells of "v0" in a step.
func (c costRun) requireCells(t *testing.T, r *engine.Engine, step, start, count int) {
	t.Helper()
	got, err := costInquire(t, r, 0).Read(t.Context(), r, engine.AtStep(step), engine.In(costLine(start, count)))
	require.NoError(t, err)
	require.True(t, slices.Equal(c.values(step, 0, start, count), got), "step %d, %d cells from %d on", step, count, start)
}

// requireCheapSlab reads a slab of the last step in both modes. It may cost so many bytes more than its own.
func (c costRun) requireCheapSlab(s costSite, name string, start, count, surplus int) {
	t := s.t
	t.Helper()
	for _, mode := range []engine.Mode{engine.ReadRandomAccess, engine.Read} {
		r := s.open(name, mode)
		for step := 0; mode == engine.Read && step < c.steps; step++ {
			require.NoError(t, r.BeginStep(t.Context()))
			if step < c.steps-1 {
				require.NoError(t, r.EndStep(t.Context()))
			}
		}
		c.requireCells(t, r, c.steps-1, start, count)
		require.NoError(t, r.Close(t.Context()))
		s.spent(fmt.Sprintf("%s, %v, %d cells", name, mode, count), slabRequests, 8*count+surplus)
	}
}
