package salvage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
)

// salvager finds the steps of a damaged dataset. It goes by md.0, in which paso's
// extents carry their own index, and needs md.idx only for the data of ADIOS2's.
type salvager struct {
	ctx      context.Context
	files    *disk.Files
	metadata *disk.Sieve
	formats  *bpformat.Formats
	index    remains
	result   disk.Salvage
	steps    []found
	// dataFiles is how many the directory has.
	dataFiles int
	// knowsOrder is set once a trailer has given the order of axes, and unlisted if md.idx lacks a step.
	knowsOrder, unlisted bool
}

// found is one step that the dataset had.
type found struct {
	position int
	// lost is set if its extent is.
	lost   error
	sealed bool
	// listed is its record in md.idx, if it has one.
	listed *listing
	// place has the data of a step that is not sealed. If it is nil, doubt says why.
	place locator
	doubt error
}

// Salvage finds the steps of a BP5 dataset. columnMajor is the order of axes if the dataset no longer says.
func Salvage(ctx context.Context, files *disk.Files, columnMajor bool) (*disk.Salvage, error) {
	names, err := files.FS.ReadDir(files.Path)
	if err != nil {
		return nil, err
	}
	s := &salvager{ctx: ctx, files: files, metadata: files.SieveMeta(ctx, disk.MetadataNumber)}
	s.dataFiles = len(slices.DeleteFunc(names, func(name string) bool { return !isDataFile(name) }))
	index, formats := files.SieveIndex(ctx), files.SieveMeta(ctx, disk.FormatsNumber)
	s.index = salvageIndex(index, s.dataFiles)
	if s.formats, err = salvageFormats(formats); err != nil {
		s.note("%s: %v; the formats that are left in it were used", formatsFile, err)
	}
	s.walk()
	s.describe(index, columnMajor)
	if err := cmp.Or(s.placeData(), index.Err, formats.Err, s.metadata.Err); err != nil {
		return nil, err
	}
	s.result.Len, s.result.Step = len(s.steps), s.step
	return &s.result, nil
}

func (s *salvager) note(format string, args ...any) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}

// describe takes from the header what no trailer has said.
func (s *salvager) describe(index *disk.Sieve, columnMajor bool) {
	var header bpformat.Header
	copy(header[:], index.Read(0, len(header)))
	about, err := &s.result.Dataset, header.Check()
	switch about.Format = "BP5"; {
	case index.Size < len(header):
		s.note("%s is missing, or too short for its header", indexFile)
	case err != nil:
		s.note("%s: %v", indexFile, err)
	default:
		about.Release = header.Release()
		about.Unfinished, _ = header.Writer()
	}
	if s.unlisted && index.Size >= len(header) {
		s.note("%s does not list every step as %s has it", indexFile, metadataFile)
	}
	switch order := header[orderByte]; {
	case s.knowsOrder:
	case order == 'n' || order == 'y':
		about.ColumnMajor, about.Flatten = header.ColumnMajor(), header.Flatten()
	default:
		about.ColumnMajor = columnMajor
		s.note("the order of axes was lost with the header, and is taken to be %s; if the writer's was not, every array's axes are reversed",
			map[bool]string{false: "row-major (C, Python)", true: "column-major (Fortran)"}[columnMajor])
	}
}

// orderByte is the byte of the header that bpformat.Header.ColumnMajor reads.
const orderByte = 40

// walk goes from each extent to the next, and searches for one after damage.
func (s *salvager) walk() {
	// next is the first extent after the damage at hand, and gap the step that stands for an unknown number.
	next, gap := 0, -1
	for at := 0; s.metadata.Err == nil && (at < s.metadata.Size || s.index.byStart[at] != nil); {
		r, ok := bpformat.DecodeRemnant(at, s.metadata.Read)
		listed := s.index.byStart[at]
		if ok {
			if s.add(at, &r) {
				gap = -1
			}
			if r.Damage == nil {
				at += r.Size
				continue
			}
		} else {
			s.steps = append(s.steps, found{position: at, lost: s.explain(at), listed: listed})
		}
		if next <= at {
			next = s.nextExtent(at + 8)
		}
		switch {
		case listed != nil && (listed.end <= next || next >= s.metadata.Size):
			at = listed.end
		case next >= s.metadata.Size:
			at = max(at+8, s.metadata.Size)
		case gap < 0 && (!ok || next != at+r.Size):
			gap = len(s.steps) - 1
			fallthrough
		default:
			at = next
		}
	}
	if gap >= 0 {
		s.note("the damage at step %d may have held more steps than one, so the old numbers after it may be too low", gap)
	}
}

func (s *salvager) explain(at int) error {
	if listed := s.index.byStart[at]; listed != nil && listed.end > s.metadata.Size {
		return disk.At(metadataFile, at, errs.Damaged("the step needs %d bytes, and the file has %d left", listed.end-at, max(s.metadata.Size-at, 0)))
	}
	return disk.At(metadataFile, at, errs.Damaged("the step's metadata is cut short, or its sizes do not add up"))
}

// leastExtent is less than any extent takes.
const leastExtent = 48

// add reports whether the step knows its own number.
func (s *salvager) add(at int, r *bpformat.Remnant) (numbered bool) {
	f := found{position: at, sealed: r.Sealed, listed: cmp.Or(s.index.byStart[at], s.index.byEnd[at+r.Size])}
	s.unlisted = s.unlisted || f.listed == nil
	if f.listed != nil && (f.listed.entry == nil || f.listed.entry.Writers() != r.Writers) {
		f.listed = nil
	}
	if numbered = r.Sealed && r.Damage == nil; numbered {
		s.knowsOrder, s.result.Dataset.ColumnMajor, s.result.Dataset.Flatten = true, r.ColumnMajor, r.Flatten
		for len(s.steps) < min(r.Step, at/leastExtent) {
			s.steps = append(s.steps, found{lost: disk.In(metadataFile, errs.Damaged("the step's metadata, before byte %d, is gone", at))})
		}
	} else if !r.Sealed && f.listed != nil {
		if f.place = f.listed.entry; f.listed.end == at+r.Size+f.listed.trailer {
			f.lost = disk.At(metadataFile, at, errs.Damaged("the step's checksums are gone"))
			r.Size += f.listed.trailer
		}
	}
	s.steps = append(s.steps, f)
	return numbered
}

// nextExtent returns where the first extent from a position on starts, or the end of the file.
//
// An extent's sizes are multiples of 8, and its first record starts with a 2. The search goes back
// from each such byte only through multiples of 8, so it sees no word more than twice.
func (s *salvager) nextExtent(from int) int {
	word := func(at int) int { return numberAt(s.metadata.Read(at, 8), 0) }
	for record := from; record < s.metadata.Size && s.metadata.Err == nil; record += 8 {
		if first := s.metadata.Read(record, 1); len(first) == 0 || first[0] != 2 {
			continue
		}
		for at, sum := record-8, 0; at >= from && sum < s.metadata.Size && word(at)%8 == 0; at -= 8 {
			if word(at) == sum && sum > record-at && (record-at)%16 == 8 {
				if _, ok := bpformat.DecodeRemnant(at, s.metadata.Read); ok {
					return at
				}
				break
			}
			sum += 8 + word(at)
		}
	}
	return s.metadata.Size
}

// open decodes a step's variable records. With an error, it may still return the extent.
func (s *salvager) open(f *found) (*bpformat.Remnant, *salvagedStep, error) {
	if f.lost != nil {
		return nil, nil, f.lost
	}
	r, ok := bpformat.DecodeRemnant(f.position, s.metadata.Read)
	if !ok {
		return nil, nil, cmp.Or(s.metadata.Err, s.explain(f.position))
	}
	step := &salvagedStep{files: s.files, place: f.place}
	step.Step = bpstep.Step{Seal: r.Seal, Data: step, ByPaso: r.Sealed}
	switch {
	case r.Damage != nil && r.Entry == nil:
		return &r, nil, disk.At(metadataFile, f.position, r.Damage)
	case r.Damage != nil && f.listed != nil:
		step.place = f.listed.entry
	case r.Sealed:
		step.place = r.Entry
	}
	records, err := r.Variables(nil)
	if err == nil {
		step.Records, err = s.formats.Records(records, s.result.Dataset.ColumnMajor)
	}
	return &r, step, disk.At(metadataFile, f.position, err)
}

func (s *salvager) step(n int) (left disk.Salvaged) {
	f := &s.steps[n]
	r, step, err := s.open(f)
	if r == nil {
		return disk.Salvaged{Err: err, ChangesErr: err}
	}
	if left.ChangesErr = r.Damage; r.Damage == nil {
		left.Changes, left.ChangesErr = bpstep.Attributes(s.formats, r.Attributes())
	}
	left.ChangesErr = disk.At(metadataFile, f.position, left.ChangesErr)
	if left.Err = err; err == nil && step.place == nil {
		left.Err = f.doubt
	}
	if left.Err == nil {
		_, left.Inferred = f.place.(*inferred)
		left.Step, left.Doubt = step, f.doubt
	}
	return left
}

// locator is as bpformat.Entry.
type locator interface {
	Locate(writer, offset int) (file, position, room int)
}

// salvagedStep is a backend.Step whose data is where a locator says.
type salvagedStep struct {
	bpstep.Step
	files *disk.Files
	place locator
}

// Stored implements backend.Step.
func (s *salvagedStep) Stored(block *backend.Block) error {
	if worked, ok := s.place.(*inferred); ok && block.Size > 0 {
		if err := worked.doubtAt(block.Writer, block.Location); err != nil {
			return err
		}
	}
	return s.Step.Stored(block)
}

// Fetch implements bpstep.Data.
func (s *salvagedStep) Fetch(_ context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	file, position, _ := s.place.Locate(writer, offset)
	n, err := disk.Present(s.files.Data.ReadAt(file, buffer, int64(position)))
	if err == nil && n < len(buffer) {
		err = s.Blame(writer, offset, errs.Damaged("the block needs %d bytes, and the file has %d left", len(buffer), n))
	}
	return buffer, err
}

// Holds implements bpstep.Data.
func (s *salvagedStep) Holds(writer, offset, size int) error {
	file, position, _ := s.place.Locate(writer, offset)
	return s.files.Holds(file, position+size)
}

// Blame implements bpstep.Data.
func (s *salvagedStep) Blame(writer, offset int, damage error) error {
	file, position, _ := s.place.Locate(writer, offset)
	return disk.At(disk.DataFile(file), position, damage)
}
