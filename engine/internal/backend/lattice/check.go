package lattice

import (
	"context"
	"fmt"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// checkFields compares each field with what the file states. A checksum covers a whole
// field, so this is done before any Get, which may then take any box.
// The same pass takes the snapshot that a Get is checked against.
func (s *source) checkFields(ctx context.Context) error {
	for i, p := range s.payloads {
		began := time.Now()
		err := s.checkSums(ctx, i)
		if err == nil && p.field.IsGauge() && s.request.check == CheckAll {
			err = s.checkMeans(ctx, p)
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", p.field.Name, err)
		}
		if s.request.check != CheckNothing {
			logRate(ctx, s.request, "checked", p.field, began)
		}
	}
	return nil
}

// checkSums also settles the byte order of a field that does not say.
func (s *source) checkSums(ctx context.Context, i int) error {
	f := s.payloads[i].field
	covered := s.payloads[i : i+1]
	if f.SumsWithNext {
		covered = s.payloads[i : i+2]
	}
	likely, other := f.Swap, 0
	if f.Ambiguous && s.request.order != nil && swapFor(f, s.request.order) == 0 {
		likely, other = other, likely
	}
	setSwap(covered, likely)
	lenient := s.request.check == CheckNothing
	wasCovered := s.payloads[i].snapshot != nil
	if wasCovered || lenient && (f.Has == 0 || !f.Ambiguous) {
		return nil
	}
	found, err := scanAll(ctx, covered, f.Has)
	if err != nil || found == f.Sums {
		return err
	}
	if f.Ambiguous {
		setSwap(covered, other)
		if found, err := scanAll(ctx, covered, f.Has); err != nil || found == f.Sums {
			return err
		}
		setSwap(covered, likely)
	}
	if lenient {
		return nil
	}
	return errs.Damaged("the file states the checksum %s, and its payload has %s", f.Sums.Text(f.Has), found.Text(f.Has))
}

func setSwap(payloads []*payload, swap int) {
	for _, p := range payloads {
		p.field.Swap = swap
	}
}

func scanAll(ctx context.Context, payloads []*payload, want qcdfile.Sum) (total qcdfile.Sums, _ error) {
	for _, p := range payloads {
		sums, err := p.scan(ctx, want)
		if err != nil {
			return total, err
		}
		total.Merge(sums)
	}
	return total, nil
}

// otherCauses says why a sound file may state another plaquette than that of a periodic lattice.
var otherCauses = map[qcdfile.Format]string{
	qcdfile.OpenQCD: "; with SF or open-SF boundaries that is expected, and LatticeCheck=Sums reads the file unchecked",
}

// checkMeans leaves what it finds in attributes.
func (s *source) checkMeans(ctx context.Context, p *payload) error {
	plaquette, linkTrace, err := p.means(ctx)
	if err != nil {
		return err
	}
	for _, mean := range []struct {
		name, stated string
		found        float64
	}{{plaquetteAttribute, p.field.Plaquette, plaquette}, {linkTraceAttribute, p.field.LinkTrace, linkTrace}} {
		if mean.stated != "" && !qcdfile.Agrees(mean.stated, mean.found) {
			return errs.Damaged("the file states the %s %.40q, and its payload has %.12g%s", mean.name[1:], mean.stated, mean.found, otherCauses[s.file.Format])
		}
		s.attributes = append(s.attributes,
			variable.Attribute{Name: p.field.Name + mean.name, Type: variable.Float64, Data: raw.Bytes([]float64{mean.found})})
	}
	return nil
}
