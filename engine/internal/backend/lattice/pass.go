package lattice

import (
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/su3"
	"github.com/paso/paso/internal/machine/raw"
)

// visitFunc is shown whole sites from number first on, in the file's form and the machine's byte order.
// Several goroutines call it at once.
type visitFunc func(first int, sites []byte) error

// purposes are what a pass does with a field.
type purposes struct {
	// sums are the kinds of checksum to take.
	sums qcdfile.Sum
	// snapshots has the pass leave a snapshot with the payload.
	snapshots bool
	// measures has it take the plaquette and the link trace of a gauge field.
	measures bool
	// deliver, if not nil, is shown each site once, under its lexicographic number. It is for a rank that is alone.
	deliver visitFunc
}

// findings are what a pass returns.
type findings struct {
	sums                 qcdfile.Sums
	plaquette, linkTrace float64
}

// A pass has the ranks read a field between them, and serves all its purposes while a piece is in cache.
type pass struct {
	*payload
	purposes
	threads int
	// seen is nil unless a snapshot is wanted.
	seen *snapshot
	// This rank's share is the file's sites from start up to end.
	start, end int
	// scanned has the sums of each range of that share, by its first site.
	scanned map[int]qcdfile.Sums
}

// passShare is what one rank, or all, have found.
type passShare struct {
	Sums qcdfile.Sums
	// Traces has those of each time slice. They are added in order, so the result does not depend on the ranks.
	Traces []su3.Traces
}

// passOver is collective.
func (p *payload) passOver(ctx context.Context, wanted purposes) (found findings, err error) {
	request := p.file.request
	s := pass{payload: p, purposes: wanted, threads: request.Threads, scanned: map[int]qcdfile.Sums{}}
	if wanted.snapshots {
		s.seen = newSnapshot(p.field)
	}
	total, err := s.readShare(ctx)
	if !request.Team.Alone() {
		total, err = together(ctx, request.Team, total, err, joinShares)
	}
	if err != nil {
		return found, err
	}
	found.sums = total.Sums
	found.plaquette, found.linkTrace = su3.Total(total.Traces).Means(p.field.Sites())
	if !wanted.snapshots {
		return found, nil
	}
	p.snapshot = s.seen
	return found, s.seen.gather(ctx, request.Team, s.start*p.field.SiteSize(), s.end*p.field.SiteSize())
}

func joinShares(shares []passShare) (total passShare, _ error) {
	var traces []su3.Traces
	for _, part := range shares {
		total.Sums.Merge(part.Sums)
		traces = append(traces, part.Traces...)
	}
	total.Traces = []su3.Traces{su3.Total(traces)}
	return total, nil
}

func (p *pass) readShare(ctx context.Context) (mine passShare, err error) {
	if p.measures || p.deliver != nil && p.window != nil {
		first, end := p.takeShare(sliceSites(p.field))
		mine.Traces, err = p.readSlices(ctx, first, end)
	} else {
		p.takeShare(sitesPerChunk(p.field))
		err = p.scan(ctx, p.start, p.end-p.start, p.deliver)
	}
	for _, sums := range p.scanned {
		mine.Sums.Merge(sums)
	}
	return mine, err
}

// takeShare divides the field between the ranks in units of so many sites, and returns this rank's.
func (p *pass) takeShare(unit int) (first, end int) {
	sites := p.field.Sites()
	first, end = share(p.file.request.Team, (sites+unit-1)/unit)
	p.start = min(first*unit, sites)
	p.end = min(end*unit, sites)
	return first, end
}

// scan reads count sites in the file's order, from the start of a chunk on. visit may be nil.
func (p *pass) scan(ctx context.Context, start, count int, visit visitFunc) error {
	f := p.field
	size := f.SiteSize()
	sums, err := inPieces(ctx, count, p.sitesPerRequest(), size, p.threads, func(first, n int, piece []byte, sums *qcdfile.Sums) error {
		first += start
		piece = piece[:n*size]
		if err := p.file.readAt(ctx, piece, f.Offset+first*size); err != nil {
			return err
		}
		if p.seen != nil {
			p.seen.take(piece, first*size)
		}
		sums.FromFile(p.sums, piece, size, first, f.Swap)
		if visit == nil {
			return nil
		}
		return visit(first, piece)
	})
	if p.start <= start && start < p.end { // a plaquette also needs the next rank's first slice
		p.scanned[start] = sums
	}
	return err
}

// readSlices goes through the lexicographic time slices from first up to end, and returns the traces of each if it measures.
func (p *pass) readSlices(ctx context.Context, first, end int) (traces []su3.Traces, err error) {
	visitSlice := p.sliceVisitor(ctx)
	if !p.measures {
		for t := first; err == nil && t < end; t++ {
			err = visitSlice(t, p.deliver)
		}
		return nil, err
	}
	form, size := p.field.Form(), p.field.SiteSize()
	load := p.keepingFirst(func(dst []byte, t int) error {
		slice := raw.Slice[su3.Site](dst)
		return visitSlice(t, func(first int, sites []byte) error {
			whole := slice[first-t*len(slice):][:len(sites)/size]
			su3.Convert(raw.Bytes(whole), su3.Whole, sites, form)
			if p.deliver == nil {
				return nil
			}
			return p.deliver(first, sites)
		})
	})
	return su3.MeasureSlices([4]int(p.field.Dims), first, end, p.threads, func(dst []su3.Site, t int) error { return load(raw.Bytes(dst), t) })
}

// sliceVisitor returns what shows visit the sites of lexicographic slice t.
func (p *pass) sliceVisitor(ctx context.Context) func(t int, visit visitFunc) error {
	sites, size := sliceSites(p.field), p.field.SiteSize()
	if p.window == nil {
		return func(t int, visit visitFunc) error { return p.scan(ctx, t*sites, sites, visit) }
	}
	p.window.forget()
	loadStored := p.keepingFirst(func(dst []byte, t int) error {
		return p.scan(ctx, t*sites, sites, func(first int, piece []byte) error {
			copy(dst[(first-t*sites)*size:], piece)
			return nil
		})
	})
	return func(t int, visit visitFunc) error {
		if err := p.window.moveTo(t, loadStored); err != nil {
			return err
		}
		_, err := inPieces(ctx, sites, backend.PieceSize/size, size, p.threads, func(first, n int, piece []byte, _ *qcdfile.Sums) error {
			first += t * sites
			p.window.gather(piece[:n*size], first*size)
			return visit(first, piece[:n*size])
		})
		return err
	}
}

// keepingFirst keeps time slice 0, which follows the last, so that a pass that delivers reads nothing twice.
// Any other pass saves the memory.
func (p *pass) keepingFirst(load loadFunc) loadFunc {
	if p.deliver == nil {
		return load
	}
	var kept []byte
	return func(dst []byte, t int) error {
		if t == 0 && kept != nil {
			copy(dst, kept)
			return nil
		}
		err := load(dst, t)
		if t == 0 {
			kept = slices.Clone(dst)
		}
		return err
	}
}
