package bp5

import (
	"context"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/variable"
)

// schema returns what the first steps define, of which last is the last. It reads
// their metadata once. A step that no reader can decode defines nothing.
func (d *dataset) schema(ctx context.Context, last *step) (*model.Schema, error) {
	// In a dataset that contradicts itself, the definitions that were in use last count.
	var survey bpformat.Survey
	survey.Add(last.Records)

	schema := new(model.Schema)
	for n := range last.number + 1 {
		attributes, err := d.survey(ctx, n, &survey)
		if err != nil && !disk.IsAboutBytes(err) {
			return nil, err
		}
		for _, a := range attributes {
			schema.KeepAttribute(a)
		}
	}
	for name, v := range survey.Found {
		schema.KeepVariable(name, model.DefinitionOf(&v.Info, v.Axes, model.Form{Operator: v.Operator, Statistics: v.Statistics}))
	}
	return schema, nil
}

// survey adds the variables of step n, and returns the attributes that it changed.
func (d *dataset) survey(ctx context.Context, n int, variables *bpformat.Survey) ([]variable.Attribute, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	entry := d.index.Entry(n)
	extent, _, err := d.extent(ctx, n, &entry, disk.Glance)
	if err != nil {
		return nil, err
	}
	records, err := d.records(ctx, &entry, &extent)
	if err != nil {
		return nil, err
	}
	variables.Add(records)
	return bpstep.Attributes(d.formats, extent.Attributes())
}
