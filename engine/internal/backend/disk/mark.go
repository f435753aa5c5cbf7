package disk

import (
	"context"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/wire"
)

// Mark implements backend.Marker. It reads the few bytes by which the last step is known.
func (d *dataset) Mark(ctx context.Context) ([]byte, error) {
	stamp, err := d.indexStamp()
	var w wire.Writer
	w.Int(d.Len())
	w.String(stamp)
	w.Bool(d.Unfinished())
	var probes []probe
	if d.Len() > 0 {
		probes = indexProbes(d.Reader, d.Len()-1)
		// Metadata that cannot be read is reported to whoever asks for it.
		if end, err := d.guard.sample(ctx, endOf(d.Reader, d.Len()-1)); err == nil {
			probes = append(probes, end)
		}
	}
	if witness := d.guard.witness; witness != nil {
		probes = append(probes, witness.metadata...)
		probes = append(probes, witness.data...)
	}
	encodeProbes(&w, probes)
	return w, err
}

// CheckMark implements backend.Marker.
func (d *dataset) CheckMark(ctx context.Context, mark []byte) error {
	r := wire.NewReader(mark)
	steps := r.Int()
	stampThen := r.Text()
	wasUnfinished := r.Bool()
	if d.Len() < steps {
		return errDropped
	}
	found, err := d.files.examine(ctx, decodeProbes(r)...)
	if err != nil {
		return err
	}
	if found != inPlace {
		return errDropped
	}
	// A step of paso's has a random salt. Two runs of ADIOS2 can leave the same metadata, so the time must tell them apart.
	stamp, err := d.indexStamp()
	if err == nil && stamp != stampThen && steps > 0 && !wasUnfinished && !d.Sealed(ctx, steps-1) {
		return errDropped
	}
	return err
}

// indexStamp returns a text that changes whenever the index is written.
func (d *dataset) indexStamp() (string, error) { return store.Stamp(d.files.Index) }
