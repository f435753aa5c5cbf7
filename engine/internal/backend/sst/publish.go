package sst

import (
	"bytes"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/wire"
)

// publisher makes one step of what the ranks have sent to rank 0.
type publisher struct {
	ownData    []byte       // rank 0's data, if that is to be pushed
	log        bpformat.Log // knows which formats the hub has
	formats    bpformat.Formats
	attributes hub.Attributes
}

func (p *publisher) publish(h *hub.Hub, number int, ranks [][]byte) error {
	step := h.NewStep(number)
	var formats []byte
	var attributeRecords [][]byte
	for _, message := range ranks {
		r := wire.NewReader(message)
		step.Parts = append(step.Parts, hub.DecodePart(r))
		formats = p.log.AppendFormats(formats, r.Bytes())
		if record := r.Bytes(); len(record) > 0 {
			attributeRecords = append(attributeRecords, record)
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
	changes, err := bpstep.Attributes(&p.formats, slices.CompactFunc(attributeRecords, bytes.Equal))
	if err != nil {
		return err
	}
	p.attributes = p.attributes.With(changes)
	step.Attributes = p.attributes
	h.Publish(step, formats)
	return nil
}
