package lattice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// A checksum covers a whole field, so no Get returns before a pass over all of it. That pass is made
//
//   - by Open on several ranks, which share it. A Get is not collective, so each would have to read all.
//   - by Open for a small file, which it keeps.
//   - else by the first call that needs it. A Get of the whole field takes its sites from that pass.

// The most bytes of payloads that Open keeps.
const (
	maxKept       = 8 << 20
	maxKeptRemote = 1 << 20
)

// verdict is what the check of one field has shown.
type verdict struct {
	wasSought bool
	// isFinal is set last. A failure to read is not final.
	isFinal atomic.Bool
	damage  error
	// means has the attributes of a gauge field's plaquette and link trace, if they were checked.
	means []variable.Attribute
}

// chooseWhenToCheck sets s.checksLater, or else may keep the payloads.
func (s *source) chooseWhenToCheck(ctx context.Context) error {
	if !s.request.Team.Alone() || s.request.check == CheckNothing || len(s.file.Fields) == 0 {
		return nil
	}
	last := &s.file.Fields[len(s.file.Fields)-1]
	payloads := byteRange{start: s.file.Fields[0].Offset, end: last.Offset + last.Size()}
	limit := maxKept
	if s.isRemote {
		limit = maxKeptRemote
	}
	if payloads.end-payloads.start <= limit {
		return s.access.keep(ctx, payloads)
	}
	// Where only the checksum tells the byte order, the file cannot be described before that is taken.
	// Those are also the files in which one checksum covers two fields.
	s.checksLater = !slices.ContainsFunc(s.file.Fields, func(f qcdfile.Field) bool { return f.Ambiguous || f.SumsWithNext })
	return nil
}

func (s *source) checkAll(ctx context.Context) error {
	for i := range s.payloads {
		if _, err := s.checkOnce(ctx, i, nil); err != nil {
			return err
		}
	}
	return nil
}

// Finish checks the fields that no call has needed, unless they would have to be downloaded for that.
func (s *source) Finish(ctx context.Context) error {
	if s.isRemote {
		return nil
	}
	for i := range s.payloads {
		s.checking.Lock()
		wasSought := s.verdicts[i].wasSought
		s.checking.Unlock()
		if wasSought {
			continue
		}
		if _, err := s.checkOnce(ctx, i, nil); err != nil {
			return err
		}
	}
	return nil
}

// checkOnce returns the verdict on field i. It reports whether that took a pass, which has then shown deliver the sites.
func (s *source) checkOnce(ctx context.Context, i int, deliver visitFunc) (didPass bool, err error) {
	v := &s.verdicts[i]
	if v.isFinal.Load() {
		return false, v.damage
	}
	s.checking.Lock()
	defer s.checking.Unlock()
	if v.isFinal.Load() {
		return false, v.damage
	}
	v.wasSought = true
	if err = s.checkField(ctx, i, deliver); err != nil {
		err = fmt.Errorf("field %q: %w", s.file.Fields[i].Name, err)
	}
	if err == nil || errors.Is(err, errs.ErrDamaged) {
		v.damage = err
		v.isFinal.Store(true)
	}
	return true, err
}

// checkField compares a field with what the file states, and takes the snapshot that later Gets are checked against.
func (s *source) checkField(ctx context.Context, i int, deliver visitFunc) error {
	began := time.Now()
	f := &s.file.Fields[i]
	checksMeans := f.IsGauge() && s.request.check == CheckAll
	found, err := s.checkSums(ctx, i, purposes{sums: f.Has, snapshots: true, measures: checksMeans || s.presumesOrder, deliver: deliver})
	if err == nil && s.checksLater && f.Has == 0 { // a checksum would have shown a change
		err = s.access.checkUnmodified()
	}
	if err == nil && s.presumesOrder {
		err = s.confirmLinkOrder(ctx, found.plaquette)
	}
	if err == nil && checksMeans {
		s.verdicts[i].means, err = s.checkMeans(f, found)
	}
	if err == nil && s.request.check != CheckNothing {
		logRate(ctx, s.request, "checked", f, began)
	}
	return err
}

// checkSums also settles the byte order of a field that does not say.
func (s *source) checkSums(ctx context.Context, i int, wanted purposes) (findings, error) {
	f := s.payloads[i].field
	if i > 0 && s.file.Fields[i-1].SumsWithNext {
		return findings{}, nil
	}
	covered := s.payloads[i : i+1]
	if f.SumsWithNext {
		covered = s.payloads[i : i+2]
	}
	likely, other := f.Swap, 0
	if f.Ambiguous {
		if s.request.order != nil && swapFor(f, s.request.order) == 0 {
			likely, other = other, likely
		}
		setSwap(covered, likely)
	}
	lenient := s.request.check == CheckNothing
	if lenient && (f.Has == 0 || !f.Ambiguous) {
		return findings{}, nil
	}
	found, err := passOverAll(ctx, covered, wanted)
	if err != nil || found.sums == f.Sums {
		return found, err
	}
	if f.Ambiguous {
		setSwap(covered, other)
		if found, err := passOverAll(ctx, covered, wanted); err != nil || found.sums == f.Sums {
			return found, err
		}
		setSwap(covered, likely)
	}
	if lenient {
		return found, nil
	}
	return found, errs.Damaged("the file states the checksum %s, and its payload has %s", f.Sums.Text(f.Has), found.sums.Text(f.Has))
}

func setSwap(payloads []*payload, swap int) {
	for _, p := range payloads {
		p.field.Swap = swap
	}
}

// passOverAll returns the sums of all payloads, and the means of the last.
func passOverAll(ctx context.Context, payloads []*payload, wanted purposes) (found findings, err error) {
	for _, p := range payloads {
		earlier := found.sums
		if found, err = p.passOver(ctx, wanted); err != nil {
			return found, err
		}
		found.sums.Merge(earlier)
	}
	return found, nil
}

// otherCauses says why a sound file may state another plaquette than that of a periodic lattice.
var otherCauses = map[qcdfile.Format]string{
	qcdfile.OpenQCD: "; with SF or open-SF boundaries that is expected, and LatticeCheck=Sums reads the file unchecked",
}

// checkMeans returns the means as attributes.
func (s *source) checkMeans(f *qcdfile.Field, found findings) (attributes []variable.Attribute, _ error) {
	for _, mean := range []struct {
		name, stated string
		found        float64
	}{{plaquetteAttribute, f.Plaquette, found.plaquette}, {linkTraceAttribute, f.LinkTrace, found.linkTrace}} {
		if mean.stated != "" && !qcdfile.Agrees(mean.stated, mean.found) {
			return nil, errs.Damaged("the file states the %s %.40q, and its payload has %.12g%s", mean.name[1:], mean.stated, mean.found, otherCauses[s.file.Format])
		}
		attributes = append(attributes, variable.Attribute{Name: f.Name + mean.name, Type: variable.Float64, Data: raw.Bytes([]float64{mean.found})})
	}
	return attributes, nil
}
