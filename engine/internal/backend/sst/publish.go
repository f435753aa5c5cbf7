package sst

import (
	"bytes"
	"maps"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// publisher makes one step of what the ranks have sent to rank 0.
type publisher struct {
	ownData []byte       // rank 0's data, if that is to be pushed
	log     bpformat.Log // knows which formats the hub has
	formats bpformat.Formats

	// attributes is the whole set, and record its encoding. Any reader may be new,
	// or have missed steps, so it is sent whole whenever it differs from what that reader has.
	attributes map[string]variable.Attribute
	encoder    bpformat.Encoder
	record     []byte
}

func (p *publisher) publish(h *hub.Hub, number int, ranks [][]byte) error {
	step := &hub.Step{Number: number, Parts: make([]hub.Part, len(ranks))}
	var formats []byte
	var changes [][]byte
	for rank, message := range ranks {
		r := wire.NewReader(message)
		step.Parts[rank] = hub.DecodePart(r)
		formats = p.log.AppendFormats(formats, r.Bytes())
		if record := r.Bytes(); len(record) > 0 {
			changes = append(changes, record)
		}
		for r.More() {
			reader := r.Int()
			h.AddServed(reader, r.Int())
		}
	}
	step.Parts[0].Data = p.ownData
	p.ownData = nil
	if _, err := p.formats.Load(formats); err != nil {
		return err
	}
	if err := p.updateAttributes(slices.CompactFunc(changes, bytes.Equal)); err != nil {
		return err
	}
	step.Attributes = p.record
	h.Publish(step, p.log.AppendFormats(formats, p.encoder.NewFormats(nil)))
	return nil
}

func (p *publisher) updateAttributes(records [][]byte) error {
	changes, err := bpstep.Attributes(&p.formats, records)
	if len(changes) == 0 {
		return err
	}
	if p.attributes == nil {
		p.attributes = map[string]variable.Attribute{}
	}
	for _, a := range changes {
		p.attributes[a.Name] = a
	}
	p.record = p.encoder.AppendAttributes(nil, slices.Collect(maps.Values(p.attributes)))
	return nil
}
