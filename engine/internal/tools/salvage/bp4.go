package salvage

import (
	"cmp"
	"context"
	"errors"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bp4"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// bp4Steps is the steps of a BP4 or BP3 dataset.
type bp4Steps struct {
	disk.Reader
	// lost has what is wrong with the steps that the index has no good record of.
	lost map[int]error
}

func (s bp4Steps) At(ctx context.Context, n int) (backend.Step, error) {
	if err := s.lost[n]; err != nil {
		return nil, err
	}
	step, _, err := s.Load(ctx, n)
	return step, err
}

func (s bp4Steps) Changes(ctx context.Context, n int) ([]variable.Attribute, error) {
	if err := s.lost[n]; err != nil {
		return nil, err
	}
	return s.Reader.Changes(ctx, n)
}

func (bp4Steps) Placement(int) Placement { return Placement{} }

func (r *Remains) openBP3(ctx context.Context) error {
	isBP3, err := bp4.BP3.Recognizes(ctx, r.files)
	if !isBP3 {
		return cmp.Or(err, ctx.Err(), r.files.CheckNotForeign(ctx), errs.Unsupported("it is a plain file, but not of format BP3; only BP datasets can be repaired"))
	}
	return r.readAs(ctx, bp4.BP3, nil)
}

func (r *Remains) readAs(ctx context.Context, format disk.Format, lost map[int]error) error {
	reader := format.New(r.files)
	if err := reader.Refresh(ctx); err != nil {
		return err
	}
	r.steps = bp4Steps{reader, lost}
	r.dataset = reader.Dataset()
	return nil
}

func (r *Remains) searchBP4(ctx context.Context) (isBP4 bool, err error) {
	s := bp4Search{index: indexSieve(ctx, r.files), metadata: metaSieve(ctx, r.files, disk.MetadataNumber)}
	header, isBP4 := format.FindHeader(s.index.read, s.metadata.read, s.index.size)
	if isBP4 {
		s.readIndex()
		s.walk()
	}
	if err := errors.Join(s.index.err, s.metadata.err); err != nil || !isBP4 {
		return false, err
	}
	if s.unlisted {
		r.note("md.idx does not list every step as md.0 has it, so the index was rebuilt from md.0")
	}
	lost := s.numberParts()
	sound := header.Sound()
	r.files.Index = rebuiltIndex{append(sound[:], s.records(lost)...), r.files.Index}
	err = r.readAs(ctx, bp4.BP4, lost)
	r.dataset.Unfinished = header.Active()
	return true, err
}

// bp4Search goes through md.0, which says all that md.idx does. Each covers for damage to the other.
type bp4Search struct {
	index, metadata *sieve
	listed          map[int]format.Part // by where they start
	parts           []part
	unlisted        bool
}

type part struct {
	format.Part
	lost error
}

func (s *bp4Search) readIndex() {
	s.listed = map[int]format.Part{}
	for at := disk.HeaderSize; at < s.index.size; at += format.RecordSize {
		if p, ok := format.ParseRecord(s.index.read(at, format.RecordSize)); ok {
			start, _ := p.Extent()
			s.listed[start] = p
		}
	}
}

func (s *bp4Search) walk() {
	for at := disk.HeaderSize; s.metadata.err == nil; {
		p, whole := format.FindPart(at, s.metadata.read)
		listed, isListed := s.listed[at]
		p.Step = cmp.Or(p.Step, listed.Step)
		switch {
		case whole:
			s.unlisted = s.unlisted || p != listed
		case isListed: // decoding will show how much of it is there
			listed.Step = p.Step
			p = listed
		case at >= s.metadata.size:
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
func (s *bp4Search) skipDamage(from int, p format.Part) (at int) {
	for at = from + 1; at < s.metadata.size && s.metadata.err == nil; at++ {
		_, isListed := s.listed[at]
		if next, whole := format.FindPart(at, s.metadata.read); isListed || whole || next.Step > 0 {
			break
		}
	}
	if !format.IsEmptyPart(from, at-from, s.metadata.read) {
		lost := errs.Damaged("the %d bytes from here on are not a step's metadata", at-from)
		s.parts = append(s.parts, part{p, disk.At(disk.MetadataFile, from, lost)})
	}
	return at
}

// maxJump is the most steps in a row that are believed to have left no metadata.
const maxJump = 1 << 10

// numberParts gives each part a Step that is in order, and returns what is wrong with the steps that are not whole.
func (s *bp4Search) numberParts() (lost map[int]error) {
	lost = map[int]error{}
	last := 0
	for i := range s.parts {
		p := &s.parts[i]
		// Damage that leaves no room for a step of its own was a flush of one beside it.
		if p.lost != nil && p.Step == 0 && last > 0 && i+1 < len(s.parts) {
			if next := s.parts[i+1].Step; next == last || next == last+1 {
				lost[last-1] = p.lost
				p.Step = next
			}
		}
		if p.Step < max(last, 1) || p.Step > last+maxJump {
			p.Step = last + 1
		}
		// Damage hides how many steps it held, and whether one was flushed inside it.
		for n := last + 1; n < p.Step && (p.lost != nil || i > 0 && s.parts[i-1].lost != nil); n++ {
			lost[n-1] = cmp.Or(p.lost, s.parts[max(i-1, 0)].lost)
		}
		last = p.Step
		if p.lost != nil {
			lost[last-1] = p.lost
		}
	}
	return lost
}

// records returns a sound index, with zeros for the steps that are lost.
func (s *bp4Search) records(lost map[int]error) (records []byte) {
	last := 0
	for _, p := range s.parts {
		switch {
		case lost[p.Step-1] == nil:
			records = p.AppendRecord(records)
		case p.Step > last:
			records = append(records, make([]byte, (p.Step-last)*format.RecordSize)...)
		}
		last = p.Step
	}
	return records
}
