package core

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// agree starts a collective call of a writer. It returns an error on all ranks
// if any has made a mistake in this step, or has failed for good.
func (w *Writer) agree(ctx context.Context, report collective.Report, decide collective.Decide) ([]byte, error) {
	if failure := w.Failure(); failure != nil {
		report.Err = failure
		report.Fatal = true
	}
	reply, err := w.team.Round(ctx, report, decide)
	if w.team.Broken() != nil {
		w.err = err
	}
	return reply, err
}

// agreeToEnd is agree for a step that brings the given attributes.
func (w *Writer) agreeToEnd(ctx context.Context, mistake error, changes []variable.Attribute) error {
	report := collective.Report{Call: "EndStep", Err: mistake}
	if w.team.Alone() {
		_, err := w.agree(ctx, report, nil)
		return err
	}
	report.Data = w.manifest.encode(w.formNotice, changes)
	_, err := w.agree(ctx, report, w.compareManifests)
	if err != nil || w.async == nil {
		return err
	}
	// A rank whose context ended may have left after it agreed. The others must learn that now, and
	// not in the background once they have called the step ended. All are here, so nobody waits for this.
	_, err = w.agree(context.WithoutCancel(ctx), collective.Report{Call: "EndStep"}, nil)
	return err
}

// manifest is what one rank has put in the open step, by name. It is kept only if there are others.
type manifest map[string]declaration

type declaration struct {
	model.Definition
	// shape has -1 on the axis of a joined array.
	shape []int
	rank  int
}

func (m manifest) add(info *variable.Info, definition model.Definition) {
	d := declaration{Definition: definition, shape: info.Shape}
	if info.Kind == variable.JoinedArray {
		d.shape = slices.Clone(d.shape)
		d.shape[info.JoinedAxis] = -1
	}
	m[info.Name] = d
}

func (m manifest) encode(formNotice string, changes []variable.Attribute) []byte {
	var w wire.Writer
	w.String(formNotice)
	w.Int(len(changes))
	for _, a := range changes {
		w.String(a.Name)
		w.Int(int(a.Type))
	}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		d := m[name]
		w.String(name)
		d.Encode(&w)
		w.Ints(d.shape)
	}
	return w
}

// compareManifests runs on rank 0, and adds the names of all ranks to its schema.
func (w *Writer) compareManifests(manifests [][]byte) ([]byte, error) {
	step := manifest{}
	for rank, encoded := range manifests {
		if rank > 0 && bytes.Equal(encoded, manifests[rank-1]) {
			continue
		}
		r := wire.NewReader(encoded)
		w.warnOfForm(r.Text())
		for range r.Count() {
			name := r.Text()
			if err := w.schema.AdmitAttribute(name, variable.Type(r.Int()), rank); err != nil {
				return nil, errs.OfAttribute(name, err)
			}
		}
		for r.More() {
			name := r.Text()
			d := declaration{Definition: model.DecodeDefinition(r), shape: r.Ints(), rank: rank}
			if err := w.addToStep(step, name, d); err != nil {
				return nil, errs.OfVariable(name, err)
			}
		}
	}
	return nil, nil
}

// addToStep adds one rank's variable to the step, in which it has one shape.
func (w *Writer) addToStep(step manifest, name string, d declaration) error {
	if err := w.schema.AdmitVariable(name, d.Definition, d.rank); err != nil {
		return err
	}
	first, inStep := step[name]
	if !inStep {
		step[name] = d
		return nil
	}
	if slices.Equal(d.shape, first.shape) {
		return nil
	}
	order := axisOrderOf(w.request.ColumnMajor)
	conflict := errs.Invalid("rank %d gives it shape %v, but rank %d %v", d.rank, order.Dims(d.shape), first.rank, order.Dims(first.shape))
	if !w.request.Lenient || d.Kind != variable.GlobalArray {
		return conflict
	}
	w.warnOfShape(name, fmt.Sprintf("%v; readers take that of rank %d", conflict, first.rank))
	return nil
}
