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

// check compares each field with what the file states. A checksum covers a whole
// field, so this is done before any Get, which may then take any box.
// The same pass takes the snapshot that a Get is checked against.
func (s *source) check(ctx context.Context) error {
	if err := s.file.CheckAttributes(); err != nil && s.request.check != CheckNothing {
		return err
	}
	for i := range s.payloads {
		f, began := s.payloads[i].field, time.Now()
		err := s.checkSums(ctx, i)
		if err == nil && f.IsGauge() && s.request.check == CheckAll {
			err = s.checkMeans(ctx, s.payloads[i])
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", f.Name, err)
		}
		if s.request.check != CheckNothing {
			logRate(ctx, s.request, "checked", f, began)
		}
	}
	return nil
}

// checkSums also settles the byte order of a field that does not say.
func (s *source) checkSums(ctx context.Context, i int) error {
	f, covered := s.payloads[i].field, s.payloads[i:i+1]
	lenient := s.request.check == CheckNothing
	if f.SumsWithNext {
		covered = s.payloads[i : i+2]
	}
	likely, other := f.Swap, 0
	if order := s.request.order; f.Ambiguous && order != nil && swapFor(f, order) == 0 {
		likely, other = other, likely
	}
	take := func(swap int) {
		for _, p := range covered {
			p.field.Swap = swap
		}
	}
	take(likely)
	if wasCovered := s.payloads[i].snapshot != nil; wasCovered || lenient && (f.Has == 0 || !f.Ambiguous) {
		return nil
	}
	sum := func() (total qcdfile.Sums, err error) {
		for _, p := range covered {
			sums, err := p.scan(ctx, s.request, f.Has)
			if total.Merge(sums); err != nil {
				return total, err
			}
		}
		return total, nil
	}
	found, err := sum()
	if err == nil && found != f.Sums && f.Ambiguous {
		take(other)
		if found, err := sum(); err != nil || found == f.Sums {
			return err
		}
		take(likely)
	}
	if err == nil && found != f.Sums && !lenient {
		return errs.Damaged("the file states the checksum %s, and its payload has %s", describe(f.Sums, f.Has), describe(found, f.Has))
	}
	return err
}

func describe(s qcdfile.Sums, kind qcdfile.Sum) string {
	switch kind {
	case qcdfile.NERSCSum:
		return fmt.Sprintf("%08x", s.NERSC)
	case qcdfile.MILCSum:
		return fmt.Sprintf("%08x %08x", s.MILC[0], s.MILC[1])
	}
	return fmt.Sprintf("%08x %08x", s.SciDAC[0], s.SciDAC[1])
}

// otherCauses says why a sound file may state another plaquette than that of a periodic lattice.
var otherCauses = map[qcdfile.Format]string{
	qcdfile.OpenQCD: "; with SF or open-SF boundaries that is expected, and LatticeCheck=Sums reads the file unchecked",
}

// checkMeans leaves what it finds in attributes.
func (s *source) checkMeans(ctx context.Context, p *payload) error {
	plaquette, linkTrace, err := p.means(ctx, s.request)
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
