package lattice

import (
	"context"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/lattice/qcdfile"
)

// openQCD and DDalphaAMG write the same header, and then the links in different orders. Read in the
// wrong one, a field is scrambled: its plaquette is not the stated one, and is usually near 0.
const (
	// clearLead is by how much one order's sampled plaquette must beat the other's: over six standard errors.
	clearLead = 0.2
	// nearStated is how far a sampled plaquette may be from the stated one: about five standard errors.
	nearStated = 0.1
	// roundingError is by how much two sums of the same plaquettes may differ.
	roundingError = 1e-13
)

// settleLinkOrder makes s.file, which was parsed as openQCD's, what it is. It does so whatever
// LatticeCheck says.
func (s *source) settleLinkOrder(ctx context.Context) error {
	candidates := []qcdfile.File{s.file, s.file.AsDDalphaAMG()}
	readAt := func(b []byte, offset int) error { return s.access.readAt(ctx, b, offset) }
	sampled, err := byFirstRank(ctx, s.request.Team, func() (means [2]float64, err error) {
		for i := 0; err == nil && i < len(means); i++ {
			if s.isRemote {
				means[i], err = candidates[i].SamplePlaquetteInOneRead(readAt)
			} else {
				means[i], err = candidates[i].SamplePlaquette(readAt)
			}
		}
		return means, err
	})
	if err != nil {
		return err
	}
	best := 0
	if sampled[1] > sampled[0] {
		best = 1
	}
	isClear := sampled[best]-sampled[1-best] > clearLead
	// A remote sample is of one plane, whose plaquette need not be near the mean of all six.
	if isClear && (s.isRemote || math.Abs(sampled[best]-s.statedPlaquette()) < nearStated) {
		s.file = candidates[best]
		return nil
	}
	namedOpenQCD := s.request.format == qcdfile.OpenQCD || strings.EqualFold(filepath.Ext(urls.Redact(s.request.Path)), openQCDExtension)
	if !isClear && namedOpenQCD && s.checksLater {
		s.presumesOrder = true
		return nil
	}
	misses := [2]float64{math.Inf(1), math.Inf(1)}
	// In a field of nearly equal links, both orders may agree with the header, and the closer one is right.
	for i := 0; i < len(candidates) && misses[0] > roundingError; i++ {
		if misses[i], err = s.measureMiss(ctx, &candidates[i]); err != nil {
			return err
		}
	}
	switch {
	case misses[1] < misses[0]:
		s.file = candidates[1]
	case misses[0] < math.Inf(1):
	case isClear:
		s.file = candidates[best]
	case !namedOpenQCD && s.request.check != CheckAll: // which goes on to call it damaged
		return errs.Unsupported("neither the stated plaquette nor the links tell whether openQCD or DDalphaAMG wrote the file; " +
			`if you know that openQCD did, set the engine to "openQCD"`)
	}
	return nil
}

// confirmLinkOrder is given the plaquette of a file that was presumed to be openQCD's.
func (s *source) confirmLinkOrder(ctx context.Context, plaquette float64) error {
	miss := s.missOf(plaquette)
	if miss <= roundingError {
		return nil
	}
	other := s.file.AsDDalphaAMG()
	otherMiss, err := s.measureMiss(ctx, &other)
	if err == nil && otherMiss < miss {
		return errs.Unsupported(`the file was opened as openQCD's, but its links are in DDalphaAMG's order; `+
			`open it with the engine "File", under a name that does not end in %s`, openQCDExtension)
	}
	return err
}

// measureMiss is missOf for the file, taken as the candidate. It is collective.
func (s *source) measureMiss(ctx context.Context, candidate *qcdfile.File) (float64, error) {
	found, err := newPayload(s.access, candidate.Format, &candidate.Fields[0]).passOver(ctx, purposes{measures: true})
	return s.missOf(found.plaquette), err
}

// missOf returns how far a plaquette is from the stated one, which is infinitely far unless they agree.
func (s *source) missOf(plaquette float64) float64 {
	if !qcdfile.Agrees(s.file.Fields[0].Plaquette, plaquette) {
		return math.Inf(1)
	}
	return math.Abs(plaquette - s.statedPlaquette())
}

func (s *source) statedPlaquette() float64 {
	stated, _ := strconv.ParseFloat(s.file.Fields[0].Plaquette, 64) // which is qcdfile's own text
	return stated
}
