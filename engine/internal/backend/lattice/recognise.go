package lattice

import (
	"context"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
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
	sampled, err := byFirstRank(ctx, s.request.Team, func() (means [2]float64, err error) {
		for i := 0; err == nil && i < len(means); i++ {
			means[i], err = candidates[i].SamplePlaquette(readerAt{ctx, s.access.file})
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
	stated := s.file.Fields[0].Plaquette
	statedValue, _ := strconv.ParseFloat(stated, 64) // which is qcdfile's own text
	if isClear && math.Abs(sampled[best]-statedValue) < nearStated {
		s.file = candidates[best]
		return nil
	}
	misses := [2]float64{math.Inf(1), math.Inf(1)}
	// In a field of nearly equal links, both orders may agree with the header, and the closer one is right.
	for i := 0; i < len(candidates) && misses[0] > roundingError; i++ {
		plaquette, _, err := newPayload(s.access, candidates[i].Format, &candidates[i].Fields[0]).means(ctx)
		if err != nil {
			return err
		}
		if qcdfile.Agrees(stated, plaquette) {
			misses[i] = math.Abs(plaquette - statedValue)
		}
	}
	namedOpenQCD := s.request.format == qcdfile.OpenQCD || strings.EqualFold(filepath.Ext(s.request.Path), openQCDExtension)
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
