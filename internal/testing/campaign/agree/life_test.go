package agree_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/variable"
)

const (
	runsInALife     = 5
	mostStepsInARun = 3
)

// life is a dataset that one random run after another writes, and the model of what it holds.
type life struct {
	random *rand.Rand
	path   string
	// operators are those that a run may choose.
	operators []string
	// supply has the steps that runs draw on, of which used are taken.
	supply history.History
	used   int

	want history.History
	// bare has, for each step of want, the arrays that have no statistics.
	bare []map[string]bool
	// ending is that of the last run that changed the dataset.
	ending ending
}

func newLife(t *testing.T, number uint64, operators ...string) *life {
	random := rand.New(rand.NewPCG(campaign.Seed(), number))
	options := history.Options{
		Ranks: mostRanks, Steps: runsInALife * mostStepsInARun, Variables: 12, Cells: 40,
		ColumnMajor: number%2 == 1, ForStock: true, Sparse: true,
	}
	return &life{
		random:    random,
		path:      filepath.Join(t.TempDir(), "run.bp"),
		operators: append([]string{"", ""}, operators...),
		supply:    history.Generate(random.Uint64(), options),
	}
}

func (l *life) drawSettings() runSettings {
	random, steps := l.random, len(l.want.Steps)
	s := runSettings{
		Mode:       pick(random, engine.Append, engine.Append, engine.Append, engine.Append, engine.Append, engine.Write, engine.Replace),
		Keep:       pick(random, steps, random.IntN(steps+1)),
		Ranks:      1 + random.IntN(mostRanks),
		Async:      random.IntN(2) == 0,
		Statistics: random.IntN(3) > 0,
		Checksums:  random.IntN(3) > 0,
		Operator:   pick(random, l.operators...),
		Ending:     pick(random, closes, closes, closes, abandons, abandonsInStep, closesInStep, closesCancelled, endsCancelled, retypes),
	}
	s.Files = random.IntN(s.Ranks)
	if steps == 0 {
		s.Mode = engine.Write
	}
	if s.Mode != engine.Append {
		s.Keep = 0
	}
	// The first run sets the dataset's order, which must be one that ADIOS2 can read the supply in.
	s.ColumnMajor = (s.Keep > 0 || l.supply.ColumnMajor) && random.IntN(2) == 0
	return s
}

func (l *life) drawRun() run {
	r := run{runSettings: l.drawSettings(), endedAnyway: new(atomic.Bool)}
	supply := share(l.supply, r.Ranks)
	// decoy returns a step that must never be stored. It has no attributes, which would outlast it.
	decoy := func() history.History {
		step := pick(l.random, supply.Steps...)
		step.Attributes = nil
		return history.History{ColumnMajor: r.ColumnMajor, Steps: []history.Step{step}}
	}
	steps := 1 + l.random.IntN(mostStepsInARun)
	r.h = history.History{ColumnMajor: r.ColumnMajor, Steps: supply.Steps[l.used:][:steps]}
	l.used += steps

	whole := l.want.First(r.Keep).Then(r.h)
	r.falseStarts = make([][]falseStart, steps)
	for step := range steps {
		var stored []history.Variable
		for _, earlier := range whole.Steps[:r.Keep+step] {
			stored = append(stored, earlier.Variables...)
		}
		for l.random.IntN(3) == 0 {
			attempt := falseStart{step: decoy(), culprit: l.random.IntN(r.Ranks)}
			if len(stored) > 0 && l.random.IntN(4) > 0 {
				attempt.mistake = pick(l.random, play.Mistakes...)
				attempt.stored = pick(l.random, stored...)
			}
			r.falseStarts[step] = append(r.falseStarts[step], attempt)
		}
	}
	r.unfinished = decoy()
	if attributes := whole.Attributes(len(whole.Steps) - 1); len(attributes) > 0 {
		r.attribute = pick(l.random, attributes...)
	} else if r.Ending == retypes {
		r.Ending = abandons
	}
	return r
}

// record brings the model up to date with a run.
func (l *life) record(r run) {
	if r.Mode == engine.Replace && !r.succeeds() {
		return
	}
	if r.endedAnyway.Load() {
		r.h = r.h.Then(r.unfinished)
	}
	l.ending = r.Ending
	l.want = l.want.First(r.Keep).Then(r.h)
	l.bare = l.bare[:r.Keep]
	for _, step := range r.h.Steps {
		bare := map[string]bool{}
		for _, v := range step.Variables {
			bare[v.Name] = !v.Kind.IsValue() && !r.Statistics
			for _, earlier := range l.bare {
				if was, ok := earlier[v.Name]; ok {
					bare[v.Name] = was // a variable keeps the form that the dataset gave it
				}
			}
		}
		l.bare = append(l.bare, bare)
	}
	l.want = l.withoutUnstoredStatistics(l.want)
}

func (l *life) withoutUnstoredStatistics(h history.History) history.History {
	h.Steps = slices.Clone(h.Steps)
	for n := range min(len(h.Steps), len(l.bare)) {
		variables := slices.Clone(h.Steps[n].Variables)
		for i, v := range variables {
			if !l.bare[n][v.Name] {
				continue
			}
			variables[i].Blocks = slices.Clone(v.Blocks)
			for k := range v.Blocks {
				block := &variables[i].Blocks[k]
				block.Min, block.Max = variable.Value{}, variable.Value{}
			}
		}
		h.Steps[n].Variables = variables
	}
	return h
}

// check reads and verifies the whole dataset.
func (l *life) check(ctx context.Context) error {
	io := engine.DeclareIO("check")
	got, err := play.Read(ctx, io, l.path, engine.ReadRandomAccess)
	if err = errors.Join(err, l.want.Diff(got)); err != nil {
		return fmt.Errorf("random access: %w", err)
	}
	got, err = play.Read(ctx, io, l.path, engine.Read)
	switch died := errors.Is(err, engine.ErrWriterDied); {
	case died && l.ending != closes:
		err = nil
	case err == nil && (l.ending == abandons || l.ending == abandonsInStep || l.ending == retypes):
		err = errors.New("an abandoned dataset ends like a finished one")
	}
	if err = errors.Join(err, l.want.Diff(got)); err != nil {
		return fmt.Errorf("step by step: %w", err)
	}
	return play.Verify(ctx, io, l.path)
}

// witnesses are readers that stay open while a run changes the dataset.
type witnesses struct {
	saw history.History
	// stepper is inside step number at.
	random, stepper *engine.Engine
	at              int
}

func (l *life) openWitnesses(t *testing.T) witnesses {
	ctx := t.Context()
	w := witnesses{saw: l.want, at: l.random.IntN(len(l.want.Steps))}
	var err error
	w.random, err = engine.DeclareIO("random").Open(ctx, l.path, engine.ReadRandomAccess)
	require.NoError(t, err)
	_, err = play.ReadStep(ctx, w.random, engine.AtStep(l.random.IntN(len(l.want.Steps)))) // to fill its caches
	require.NoError(t, err)

	w.stepper, err = engine.DeclareIO("stepper").Open(ctx, l.path, engine.Read)
	require.NoError(t, err)
	for range w.at {
		require.NoError(t, errors.Join(w.stepper.BeginStep(ctx), w.stepper.EndStep(ctx)))
	}
	require.NoError(t, w.stepper.BeginStep(ctx))
	return w
}

// testify demands the values of Open or, if steps were dropped, ErrRewound. It closes the readers.
func (w witnesses) testify(ctx context.Context, dropped bool) error {
	read := func(r *engine.Engine, n int, at ...engine.Selector) error {
		got, err := play.ReadStep(ctx, r, at...)
		if err == nil {
			want := history.Step{Variables: w.saw.Steps[n].Variables, Attributes: w.saw.Attributes(n)}
			err = history.History{Steps: []history.Step{want}}.Diff(history.History{Steps: []history.Step{got}})
		}
		if err == nil || dropped && errors.Is(err, engine.ErrRewound) {
			return nil
		}
		return fmt.Errorf("an open reader in mode %v, at step %d: %w", r.Mode(), n, err)
	}
	err := read(w.stepper, w.at)
	for n := range w.saw.Steps {
		err = errors.Join(err, read(w.random, n, engine.AtStep(n)))
	}
	return errors.Join(err, w.stepper.Abandon(ctx), w.random.Close(ctx))
}

// live makes all the runs, and holds paso's readers to the model after each.
func (l *life) live(t *testing.T) {
	ctx := t.Context()
	for number := range runsInALife {
		r, before := l.drawRun(), len(l.want.Steps)
		about := fmt.Sprintf("seed %d, run %d after %d steps, %+v", campaign.Seed(), number, before, r.runSettings)
		var open witnesses
		if before > 0 {
			open = l.openWitnesses(t)
		}
		err := r.write(ctx, l.path, l.supply)
		if before > 0 {
			err = errors.Join(err, open.testify(ctx, r.Keep < before))
		}
		require.NoError(t, err, about)
		l.record(r)
		require.NoError(t, l.check(ctx), about)
	}
}

func TestATroubledLifeLeavesWhatTheModelSays(t *testing.T) {
	for number := range campaign.Size[uint64](40, 2000) {
		t.Run(fmt.Sprint("life ", number), func(t *testing.T) { newLife(t, number, "zstd", "lz4", "bzip2").live(t) })
	}
}

func TestStockReadsWhatATroubledLifeLeaves(t *testing.T) {
	judge := stock.New(t)
	for number := range campaign.Size[uint64](12, 300) {
		t.Run(fmt.Sprint("life ", number), func(t *testing.T) {
			l := newLife(t, 1<<32+number, "none", "bzip2") // which every build of ADIOS2 has
			l.live(t)
			require.NoError(t, stock.Diff(l.want, l.withoutUnstoredStatistics(judge.Read(t, l.path))))
			require.NoError(t, stock.DiffRandomAccess(l.want, l.withoutUnstoredStatistics(judge.ReadRandomAccess(t, l.path))))
		})
	}
}
