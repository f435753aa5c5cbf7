package engine

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/wire"
	"github.com/paso/paso/variable"
)

// agree starts a collective call of a writer. It returns an error on all ranks
// if any has made a mistake in this step, or has failed for good.
func (w *writer) agree(ctx context.Context, report team.Report, decide team.Decide) ([]byte, error) {
	if failure := w.failure(); failure != nil {
		report.Err, report.Fatal = failure, true
	}
	reply, err := w.team.Round(ctx, report, decide)
	if w.team.Broken() != nil {
		w.err = err
	}
	return reply, err
}

// manifest is what one rank has put in the open step, by name. It is kept only if there are others.
type manifest map[string]declaration

type declaration struct {
	backend.Definition
	// shape has -1 on the axis of a joined array.
	shape []int
	rank  int
}

func (m manifest) add(info *variable.Info, block *backend.Block) {
	d := declaration{Definition: backend.DefinitionOf(info, block), shape: info.Shape}
	if info.Kind == variable.JoinedArray {
		d.shape = slices.Clone(d.shape)
		d.shape[info.JoinedAxis] = -1
	}
	m[info.Name] = d
}

func (m manifest) encode() (w wire.Writer) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		d := m[name]
		w.String(name)
		d.Encode(&w)
		w.Ints(d.shape)
	}
	return w
}

// rememberedNames bounds what rank 0 keeps of earlier steps.
const rememberedNames = 1 << 17

// compareManifests runs on rank 0. Ranks must agree on a variable's shape in
// each step, and on its definition in all.
func (w *writer) compareManifests(manifests [][]byte) ([]byte, error) {
	step := manifest{}
	for rank, encoded := range manifests {
		if rank > 0 && bytes.Equal(encoded, manifests[rank-1]) {
			continue
		}
		for r := wire.NewReader(encoded); r.More(); {
			name, d := r.Text(), declaration{backend.DecodeDefinition(r), r.Ints(), rank}
			if err := w.compare(step, name, d); err != nil {
				return nil, ofVariable(name, err)
			}
		}
	}
	if w.declared == nil || len(w.declared) > rememberedNames {
		w.declared = step
	}
	maps.Copy(w.declared, step)
	return nil, nil
}

func (w *writer) compare(step manifest, name string, d declaration) error {
	first, inStep := step[name]
	if !inStep {
		step[name] = d
	}
	switch o, before := order(w.request.ColumnMajor), w.declared[name]; {
	case cmp.Or(first.Definition, before.Definition, d.Definition) != d.Definition:
		if !inStep {
			first = before
		}
		return errs.Invalid("rank %d has it as %v, but rank %d as %v", d.rank, d.Definition, first.rank, first.Definition)
	case inStep && !slices.Equal(d.shape, first.shape):
		return errs.Invalid("rank %d gives it shape %v, but rank %d %v", d.rank, o.dims(d.shape), first.rank, o.dims(first.shape))
	}
	return nil
}
