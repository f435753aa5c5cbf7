package salvage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
)

// Salvage finds the steps of a BP4 or BP3 dataset. It returns nil for one that is neither.
func Salvage(ctx context.Context, files *disk.Files) (*disk.Salvage, error) {
	if files.Plain {
		if !BP3.Recognizes(files) {
			return nil, errs.Unsupported("it is a plain file, but not of format BP3; only BP datasets can be repaired")
		}
		r := BP3.New(files)
		if err := r.Refresh(); err != nil {
			return nil, err
		}
		return salvageOf(r, nil), nil
	}
	s := search{index: files.SieveIndex(ctx), metadata: files.SieveMeta(ctx, disk.MetadataNumber)}
	header, ok := s.header()
	if ok {
		s.readIndex()
		s.walk()
	}
	if err := errors.Join(s.index.Err, s.metadata.Err); err != nil || !ok {
		return nil, err
	}
	d := BP4.New(files).(*directory)
	d.index.Header = header
	records, lost := s.records()
	d.index.Extend(records)
	for n := range d.Len() {
		if position, size := d.Extent(n); size > 0 {
			d.columnMajor = format.ColumnMajor(s.metadata.Read(position, min(size, format.OrderSize)))
			break
		}
	}
	salvage := salvageOf(d, lost)
	if s.unlisted {
		salvage.Notes = append(salvage.Notes, "md.idx does not list every step as md.0 has it, so the index was rebuilt from md.0")
	}
	return salvage, nil
}

func salvageOf(r disk.Reader, lost map[int]error) *disk.Salvage {
	return &disk.Salvage{Dataset: r.Dataset(), Len: r.Len(), Step: func(n int) (s disk.Salvaged) {
		if err := lost[n]; err != nil {
			return disk.Salvaged{Err: err, ChangesErr: err}
		}
		s.Step, _, s.Err = r.Load(n)
		s.Changes, s.ChangesErr = r.Changes(n)
		return s
	}}
}

// search goes through md.0, which says all that md.idx does. Each covers for damage to the other.
type search struct {
	index, metadata *disk.Sieve
	listed          map[int]format.Part // by where they start
	parts           []part
	unlisted        bool
}

type part struct {
	format.Part
	lost error
}

// header returns one of the two copies, and whether the dataset is BP4.
func (s *search) header() (header format.Header, ok bool) {
	var ofIndex format.Header
	copy(header[:], s.metadata.Read(0, len(header)))
	copy(ofIndex[:], s.index.Read(0, len(header)))
	hasText := string(header[:8]) == "ADIOS-BP" // which BP5's md.0 has not
	if ofIndex.Check() == nil && (!hasText || header.Check() != nil || header.Release() != ofIndex.Release() && !namesRelease(header)) {
		header = ofIndex
	}
	_, ok = format.FindPart(len(header), s.metadata.Read)
	return header, ok || hasText || header.Check() == nil && s.index.Size%format.RecordSize == 0 && s.startsWithRecord()
}

// namesRelease reports whether a header's text, "ADIOS-BP v2.9.1", agrees with its release.
func namesRelease(h format.Header) bool { return h[10] == h[32] && h[12] == h[33] && h[14] == h[34] }

func (s *search) startsWithRecord() bool {
	first := s.index.Read(disk.HeaderSize, format.RecordSize)
	if len(first) < format.RecordSize {
		return false
	}
	_, ok := format.ParseRecord(first)
	return ok
}

func (s *search) readIndex() {
	s.listed = map[int]format.Part{}
	for at := disk.HeaderSize; at < s.index.Size; at += format.RecordSize {
		if record := s.index.Read(at, format.RecordSize); len(record) == format.RecordSize {
			if p, ok := format.ParseRecord(record); ok {
				start, _ := p.Extent()
				s.listed[start] = p
			}
		}
	}
}

func (s *search) walk() {
	for at := disk.HeaderSize; s.metadata.Err == nil; {
		p, whole := format.FindPart(at, s.metadata.Read)
		listed, isListed := s.listed[at]
		switch p.Step = cmp.Or(p.Step, listed.Step); {
		case whole:
			s.unlisted = s.unlisted || p != listed
		case isListed: // decoding will show how much of it is there
			listed.Step, p = p.Step, listed
		case at >= s.metadata.Size:
			return
		default:
			at = s.skipDamage(at, p)
			continue
		}
		s.parts = append(s.parts, part{Part: p})
		_, at = p.Extent()
	}
}

// skipDamage returns where the next part starts.
func (s *search) skipDamage(from int, p format.Part) (at int) {
	for at = from + 1; at < s.metadata.Size && s.metadata.Err == nil; at++ {
		_, isListed := s.listed[at]
		if next, whole := format.FindPart(at, s.metadata.Read); isListed || whole || next.Step > 0 {
			break
		}
	}
	if !format.IsEmptyPart(from, at-from, s.metadata.Read) {
		lost := errs.Damaged("the %d bytes from here on are not a step's metadata", at-from)
		s.parts = append(s.parts, part{p, disk.At(disk.MetadataFile, from, lost)})
	}
	return at
}

// maxJump is the most steps in a row that are believed to have left no metadata.
const maxJump = 1 << 10

// records returns a sound index, and what is wrong with the steps that it has no good record of.
func (s *search) records() (records []byte, lost map[int]error) {
	lost = map[int]error{}
	last := 0
	for i := range s.parts {
		p := &s.parts[i]
		// Damage that leaves no room for a step of its own was a flush of one beside it.
		if p.lost != nil && p.Step == 0 && last > 0 && i+1 < len(s.parts) {
			if next := s.parts[i+1].Step; next == last || next == last+1 {
				lost[last-1], p.Step = p.lost, next
			}
		}
		if p.Step < max(last, 1) || p.Step > last+maxJump {
			p.Step = last + 1
		}
		// Damage hides how many steps it held, and whether one was flushed inside it.
		for n := last + 1; n < p.Step && (p.lost != nil || i > 0 && s.parts[i-1].lost != nil); n++ {
			lost[n-1] = cmp.Or(p.lost, s.parts[max(i-1, 0)].lost)
		}
		if last = p.Step; p.lost != nil {
			lost[last-1] = p.lost
		}
	}
	last = 0
	for _, p := range s.parts {
		switch {
		case lost[p.Step-1] == nil:
			records = p.AppendRecord(records)
		case p.Step > last:
			records = append(records, slices.Repeat([]byte{0}, (p.Step-last)*format.RecordSize)...)
		}
		last = p.Step
	}
	return records, lost
}
