package salvage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// bp5Search finds the steps of a BP5 dataset. It goes by md.0, in which paso's
// extents carry their own index, and needs md.idx only for the data of ADIOS2's.
type bp5Search struct {
	*Remains
	// mutex guards metadata once the search is over.
	mutex    sync.Mutex
	metadata *sieve
	formats  *bpformat.Formats
	// byStart and byEnd have the step records that are left in md.idx, by their extents in md.0.
	byStart, byEnd map[int]*bpformat.Listing
	found          []foundStep
	// dataFiles is how many the directory has.
	dataFiles int
	// knowsOrder is set once a trailer has given the order of axes, and unlisted if md.idx lacks a step.
	knowsOrder, unlisted bool
}

// foundStep is one step that the dataset had.
type foundStep struct {
	position int
	// lost is set if its extent is.
	lost   error
	sealed bool
	// listed is its record in md.idx, if it has one.
	listed *bpformat.Listing
	// locator has the data of a step that is not sealed. If it is nil, doubt says why.
	locator locator
	// inferred is the locator, if that was worked out.
	inferred *inferred
	doubt    error
}

func (r *Remains) searchBP5(ctx context.Context, request *backend.Request) error {
	dataFiles, err := countDataFiles(ctx, r.files)
	if err != nil {
		return err
	}
	index := indexSieve(ctx, r.files)
	formats := metaSieve(ctx, r.files, disk.FormatsNumber)
	s := &bp5Search{Remains: r, metadata: metaSieve(ctx, r.files, disk.MetadataNumber), dataFiles: dataFiles}
	r.steps = s
	r.dataset = backend.Dataset{Format: "BP5", ColumnMajor: request.ColumnMajor}
	s.readIndex(index)
	s.formats, err = bpformat.FindFormats(formats.readAll())
	if err != nil {
		r.note("%s: %v; the formats that are left in it were used", disk.FormatsFile, err)
	}
	s.walk()
	s.readHeader(index)
	return cmp.Or(s.placeData(ctx), index.err, formats.err, s.metadata.err)
}

func (r *Remains) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (s *bp5Search) readIndex(index *sieve) {
	s.byStart = map[int]*bpformat.Listing{}
	s.byEnd = map[int]*bpformat.Listing{}
	// Of several records for one place, the first counts.
	for _, listing := range slices.Backward(bpformat.FindListings(index.read, index.size, s.dataFiles)) {
		if listing.End > listing.Start {
			s.byStart[listing.Start] = listing
		}
		s.byEnd[listing.End] = listing
	}
}

// readHeader takes from the header what no trailer has said.
func (s *bp5Search) readHeader(index *sieve) {
	var header bpformat.Header
	copy(header[:], index.read(0, len(header)))
	err := header.Check()
	switch {
	case index.size < len(header):
		s.note("%s is missing, or too short for its header", disk.IndexFile)
	case err != nil:
		s.note("%s: %v", disk.IndexFile, err)
	default:
		s.dataset.Release = header.Release()
		s.dataset.Unfinished, _ = header.Writer()
	}
	if s.unlisted && index.size >= len(header) {
		s.note("%s does not list every step as %s has it", disk.IndexFile, disk.MetadataFile)
	}
	switch {
	case s.knowsOrder:
	case header.HasOrder():
		s.dataset.ColumnMajor = header.ColumnMajor()
		s.dataset.Flatten = header.Flatten()
	default:
		order := "row-major (C, Python)"
		if s.dataset.ColumnMajor {
			order = "column-major (Fortran)"
		}
		s.note("the order of axes was lost with the header, and is taken to be %s; if the writer's was not, every array's axes are reversed", order)
	}
}

// walk goes from each extent to the next, and searches for one after damage.
func (s *bp5Search) walk() {
	size := s.metadata.size
	next := 0 // the first extent after the damage at hand
	gap := -1 // the step that stands for an unknown number of them
	for at := 0; s.metadata.err == nil && (at < size || s.byStart[at] != nil); {
		listed := s.byStart[at]
		remnant, ok := bpformat.DecodeRemnant(at, s.metadata.read)
		if ok {
			s.addStep(at, &remnant)
		} else {
			s.found = append(s.found, foundStep{position: at, lost: s.explainLoss(at), listed: listed})
		}
		if ok && remnant.Damage == nil {
			if remnant.Sealed { // so it knows its own number
				gap = -1
			}
			at += remnant.Size
			continue
		}
		if next <= at {
			next = bpformat.FindExtent(at+8, size, s.metadata.read)
		}
		switch {
		case listed != nil && (listed.End <= next || next >= size):
			at = listed.End
		case next >= size:
			at = max(at+8, size)
		default:
			if gap < 0 && (!ok || next != at+remnant.Size) {
				gap = len(s.found) - 1
			}
			at = next
		}
	}
	if gap >= 0 {
		s.note("the damage at step %d may have held more steps than one, so the old numbers after it may be too low", gap)
	}
}

func (s *bp5Search) explainLoss(at int) error {
	if listed := s.byStart[at]; listed != nil && listed.End > s.metadata.size {
		left := max(s.metadata.size-at, 0)
		return disk.At(disk.MetadataFile, at, errs.Damaged("the step needs %d bytes, and the file has %d left", listed.End-at, left))
	}
	return disk.At(disk.MetadataFile, at, errs.Damaged("the step's metadata is cut short, or its sizes do not add up"))
}

// addStep also takes into the remnant's Size a trailer that only the index still knows of.
func (s *bp5Search) addStep(at int, remnant *bpformat.Remnant) {
	step := foundStep{position: at, sealed: remnant.Sealed}
	listed := cmp.Or(s.byStart[at], s.byEnd[at+remnant.Size])
	switch {
	case listed == nil:
		s.unlisted = true
	case listed.Entry != nil && listed.Entry.Writers() == remnant.Writers:
		step.listed = listed
	}
	switch {
	case remnant.Sealed && remnant.Damage == nil:
		s.knowsOrder = true
		s.dataset.ColumnMajor = remnant.ColumnMajor
		s.dataset.Flatten = remnant.Flatten
		for len(s.found) < min(remnant.Step, at/bpformat.LeastExtent) {
			lost := errs.Damaged("the step's metadata, before byte %d, is gone", at)
			s.found = append(s.found, foundStep{lost: errs.In(disk.MetadataFile, lost)})
		}
	case !remnant.Sealed && step.listed != nil:
		step.locator = step.listed.Entry
		if step.listed.End == at+remnant.Size+step.listed.TrailerSize {
			step.lost = disk.At(disk.MetadataFile, at, errs.Damaged("the step's checksums are gone"))
			remnant.Size += step.listed.TrailerSize
		}
	}
	s.found = append(s.found, step)
}

func (s *bp5Search) readRemnant(ctx context.Context, found *foundStep) (*bpformat.Remnant, error) {
	if found.lost != nil {
		return nil, found.lost
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.metadata.ctx = ctx
	remnant, ok := bpformat.DecodeRemnant(found.position, s.metadata.read)
	if !ok {
		return nil, cmp.Or(s.metadata.err, s.explainLoss(found.position))
	}
	return &remnant, nil
}

// openStep decodes a step's variable records. The result may lack a locator.
func (s *bp5Search) openStep(ctx context.Context, found *foundStep) (*bp5Step, error) {
	remnant, err := s.readRemnant(ctx, found)
	if err != nil {
		return nil, err
	}
	step := newStep(s.files, found.locator)
	step.Seal = remnant.Seal
	step.ByPaso = remnant.Sealed
	step.writers = remnant.Writers
	step.inferred = found.inferred
	switch {
	case remnant.Damage != nil && remnant.Entry == nil:
		return nil, disk.At(disk.MetadataFile, found.position, remnant.Damage)
	case remnant.Damage != nil && found.listed != nil:
		step.locator = found.listed.Entry
	case remnant.Sealed:
		step.locator = remnant.Entry
	}
	records, err := remnant.Variables(nil)
	if err == nil {
		step.Records, err = s.formats.Records(records, s.dataset.ColumnMajor)
	}
	return step, disk.At(disk.MetadataFile, found.position, err)
}

func (s *bp5Search) Len() int { return len(s.found) }

func (s *bp5Search) At(ctx context.Context, n int) (backend.Step, error) {
	step, err := s.openStep(ctx, &s.found[n])
	switch {
	case err != nil:
		return nil, err
	case step.locator == nil:
		return nil, s.found[n].doubt
	}
	return step, nil
}

func (s *bp5Search) Changes(ctx context.Context, n int) ([]variable.Attribute, error) {
	found := &s.found[n]
	remnant, err := s.readRemnant(ctx, found)
	if err != nil {
		return nil, err
	}
	if remnant.Damage != nil {
		return nil, disk.At(disk.MetadataFile, found.position, remnant.Damage)
	}
	changes, err := bpstep.Attributes(s.formats, remnant.Attributes())
	return changes, disk.At(disk.MetadataFile, found.position, err)
}

func (s *bp5Search) Placement(n int) Placement {
	found := &s.found[n]
	if found.locator == nil { // At gives any doubt as its error
		return Placement{}
	}
	return Placement{Doubt: found.doubt, Inferred: found.inferred != nil}
}
