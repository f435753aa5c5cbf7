package agree_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// mostRanks is how many writers a history is made for.
const mostRanks = 4

// setting is one way from a writer's memory to a reader's.
type setting struct {
	Engine                  string
	SharedMemory            bool
	Operator                string
	Writers, Readers, Files int
	Async                   bool
	FromDevice, ToDevice    bool
}

// settings returns every engine with every operator, number of writers, timing and memory space.
// The readers' side and the number of files are drawn at random.
func settings(random *rand.Rand) (all []setting) {
	for _, s := range []setting{{Engine: "BP5"}, {Engine: "Inline"}, {Engine: "SST", SharedMemory: true}, {Engine: "SST"}} {
		for _, s.Operator = range []string{"", "none", "lz4", "zstd", "zlib", "blosc", "bzip2"} {
			for _, s.Writers = range []int{1, 3, mostRanks} {
				for choice := range 4 {
					s.Async, s.FromDevice, s.ToDevice = choice&1 != 0, choice&2 != 0, random.IntN(2) == 0
					s.Readers, s.Files = 1+random.IntN(2), random.IntN(s.Writers)
					if s.Engine != "Inline" || s.Writers == 1 { // which joins one writer to one reader
						all = append(all, s)
					}
				}
			}
		}
	}
	return all
}

// share gives the blocks of h to fewer ranks, in the same order. Of a value, each rank keeps its first.
func share(h history.History, ranks int) history.History {
	h.Steps = slices.Clone(h.Steps)
	for i := range h.Steps {
		variables := slices.Clone(h.Steps[i].Variables)
		for k, v := range variables {
			var blocks []history.Block
			for _, b := range v.Blocks {
				b.Writer = b.Writer * ranks / mostRanks
				if last := len(blocks) - 1; last >= 0 && blocks[last].Writer == b.Writer {
					if v.Kind.IsValue() {
						continue
					}
					b.Piece = max(b.Piece, blocks[last].Piece)
				}
				if v.Kind == variable.LocalValue {
					variables[k].Shape, b.Box.Start = []int{ranks}, []int{b.Writer}
				}
				blocks = append(blocks, b)
			}
			variables[k].Blocks = blocks
		}
		h.Steps[i].Variables = variables
	}
	return h
}

// probe is a box of an array, and the cells that the model has there. It is the same for any number of ranks.
type probe struct {
	name  string
	typ   variable.Type
	box   selection.Box
	cells []byte
}

// hole is each byte of a cell that no block covers.
const hole = byte(0xa5)

// probes returns, for each step, all of each array that has a shape and a random part of it.
func probes(h history.History, random *rand.Rand) [][]probe {
	all := make([][]probe, len(h.Steps))
	for step, s := range h.Steps {
		for _, v := range s.Variables {
			if v.Kind != variable.GlobalArray && v.Kind != variable.JoinedArray || slices.Contains(v.Shape, 0) {
				continue
			}
			part := selection.All(v.Shape...).Clone()
			for axis, n := range v.Shape {
				part.Start[axis] = random.IntN(n)
				part.Count[axis] = 1 + random.IntN(n-part.Start[axis])
			}
			for _, box := range []selection.Box{selection.All(v.Shape...), part} {
				p := probe{name: v.Name, typ: v.Type, box: box}
				for _, cell := range h.Read(step, v.Name, box) {
					if cell.IsValid() {
						p.cells = append(p.cells, cell.Bytes()...)
					} else {
						p.cells = append(p.cells, slices.Repeat([]byte{hole}, v.Type.Size())...)
					}
				}
				all[step] = append(all[step], p)
			}
		}
	}
	return all
}

// trip is one history on its way through one setting.
type trip struct {
	setting
	path   string
	h      history.History
	probes [][]probe
	device *devicetest.Device
}

func (p trip) space(onDevice bool) memspace.Space {
	if onDevice {
		return p.device
	}
	return nil
}

func (p trip) declare(comm transport.Comm) *engine.IO {
	io := engine.DeclareIO("agree", engine.Ranks(comm), engine.AsyncWrite(p.Async), engine.DataFiles(p.Files),
		engine.NetworkInterface("127.0.0.1"), engine.SharedMemory(p.SharedMemory), engine.OpenTimeout(time.Minute))
	_ = io.SetEngine(p.Engine) // Open reports any error again
	_ = play.Compress(io, p.h, operator.Operator{Name: p.Operator})
	return io
}

func (p trip) write(ctx context.Context, io *engine.IO, rank int) error {
	w, err := io.Open(ctx, p.path, engine.Write)
	if err != nil {
		return err
	}
	for step := range p.h.Steps {
		if err := w.BeginStep(ctx); err != nil {
			return errors.Join(err, w.Abandon(ctx))
		}
		if err := errors.Join(play.PutStepFrom(ctx, p.space(p.FromDevice), io, w, p.h, step, rank), w.EndStep(ctx)); err != nil {
			return errors.Join(err, w.Abandon(ctx))
		}
	}
	return w.Close(ctx)
}

func (p trip) read(ctx context.Context, r *engine.Engine) (err error) {
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	var got history.History
	for n, err := range r.Steps(ctx) {
		if err != nil {
			return err
		}
		step, err := play.ReadStep(ctx, r)
		if err != nil {
			return err
		}
		got.Steps = append(got.Steps, step)
		for _, want := range p.probes[n] {
			cells := make([]byte, len(want.cells))
			err := play.GetThrough(ctx, p.space(p.ToDevice), r, want.name, cells, engine.In(want.box), engine.Fill(hole))
			if err = errors.Join(err, history.DiffData(want.typ, cells, want.cells)); err != nil {
				return fmt.Errorf("step %d, %v of %q: %w", n, want.box, want.name, err)
			}
		}
	}
	return p.h.Diff(got)
}

// run has the readers follow the writers while those are at work.
func (p trip) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	written := make(chan error, 1)
	if p.Engine == "Inline" {
		io := p.declare(transport.Self())
		r, err := io.Open(ctx, p.path, engine.Read)
		if err != nil {
			return err
		}
		go func() { written <- p.write(ctx, io, 0) }()
		return errors.Join(p.read(ctx, r), <-written)
	}
	go func() {
		written <- transport.Run(ctx, p.Writers, func(ctx context.Context, comm transport.Comm) error {
			return p.write(ctx, p.declare(comm), comm.Rank())
		})
	}()
	return errors.Join(transport.Run(ctx, p.Readers, func(ctx context.Context, comm transport.Comm) error {
		r, err := p.declare(comm).Open(ctx, p.path, engine.Read)
		if err != nil {
			return err
		}
		return p.read(ctx, r)
	}), <-written)
}

func TestOneHistoryGivesOneAnswer(t *testing.T) {
	random, dir, trips := rand.New(rand.NewPCG(campaign.Seed(), 0)), t.TempDir(), 0
	histories := campaign.Size(4, 12)
	for i := range histories {
		options := history.Options{Ranks: mostRanks, Steps: 3, Variables: 8}
		all := settings(random)
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		all = all[:campaign.Size(40, len(all))]
		if i%4 == 3 { // blocks of many pieces, which cost more
			options.Steps, options.Variables, options.Cells = 2, 3, 100_000
			all = all[:len(all)/8]
		}
		h := history.Generate(random.Uint64(), options)
		want := probes(h, random)
		for _, s := range all {
			trips++
			p := trip{s, filepath.Join(dir, fmt.Sprint(trips, ".bp")), share(h, s.Writers), want, devicetest.New()}
			require.NoError(t, p.run(t.Context()), "seed %d, history %d, %+v", campaign.Seed(), i, s)
			c := p.device.Counters()
			require.Zero(t, c.Live+c.Pinned+c.Pins+c.Imports+c.Queues, "%+v left on the device: %+v", s, c)
			require.NoError(t, os.RemoveAll(p.path))
		}
	}
	t.Logf("seed %d: %d histories, %d trips", campaign.Seed(), histories, trips)
}
