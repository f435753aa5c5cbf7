package lattice

import (
	"context"
	"slices"

	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
)

// visitFunc is shown whole sites from number first on, in the file's form and the machine's byte order.
// Several goroutines call it at once.
type visitFunc func(first int, sites []byte) error

// call does nothing if v is nil.
func (v visitFunc) call(first int, sites []byte) error {
	if v == nil {
		return nil
	}
	return v(first, sites)
}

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
	Traces []sun.Traces
}

// passOver is collective.
func (p *payload) passOver(ctx context.Context, wanted purposes) (found findings, err error) {
	request := p.file.request
	s := pass{payload: p, purposes: wanted, threads: request.Threads, scanned: map[int]qcdfile.Sums{}}
	if wanted.snapshots {
		s.seen = newSnapshot(p.field)
	}
	total, err := s.readShare(ctx)
	p.file.favourWalks(0)
	if p.window != nil {
		p.window.forget() // it ends at slices that were read only as neighbours
	}
	if !request.Team.Alone() {
		total, err = together(ctx, request.Team, total, err, joinShares)
	}
	if err != nil {
		return found, err
	}
	found.sums = total.Sums
	found.plaquette, found.linkTrace = sun.Total(total.Traces).Means(p.field.Sites(), p.field.Colours())
	if !wanted.snapshots {
		return found, nil
	}
	p.snapshot = s.seen
	return found, s.seen.gather(ctx, request.Team, s.start*p.field.SiteSize(), s.end*p.field.SiteSize())
}

func joinShares(shares []passShare) (total passShare, _ error) {
	var traces []sun.Traces
	for _, part := range shares {
		total.Sums.Merge(part.Sums)
		traces = append(traces, part.Traces...)
	}
	total.Traces = []sun.Traces{sun.Total(traces)}
	return total, nil
}

func (p *pass) readShare(ctx context.Context) (mine passShare, err error) {
	if p.measures || p.deliver != nil && p.window != nil {
		first, end := p.takeShare(sliceSites(p.field))
		mine.Traces, err = p.readSlices(ctx, first, end)
	} else {
		p.takeShare(sitesPerChunk(p.field))
		err = p.scan(ctx, p.start, p.end-p.start, nil, p.deliver)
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
	p.file.favourWalks(p.field.Offset + p.end*p.field.SiteSize())
	return first, end
}

// scan reads count sites in the file's order, from the start of a chunk on. dst and visit may be nil.
//
// A plaquette also needs the slices after this rank's last, which may be its own first ones again. It
// checks only some of their links, so the sums and the snapshot take just the first read of the rank's share.
func (p *pass) scan(ctx context.Context, start, count int, dst []byte, visit visitFunc) error {
	_, wasScanned := p.scanned[start]
	isChecked := p.start <= start && start < p.end && !wasScanned
	f := p.field
	size := f.SiteSize()
	bufferPerSite := size
	if dst != nil {
		bufferPerSite = 0
	}
	sums, err := inPieces(ctx, count, p.sitesPerRequest(), bufferPerSite, p.threads, func(first, n int, piece []byte, sums *qcdfile.Sums) error {
		if dst != nil {
			piece = dst[first*size:]
		}
		piece = piece[:n*size]
		first += start
		if err := p.file.readAt(ctx, piece, f.Offset+first*size); err != nil {
			return err
		}
		if isChecked && p.seen != nil {
			p.seen.take(piece, first*size)
		}
		sums.FromFile(p.sums, piece, size, first, f.Swap)
		return visit.call(first, piece)
	})
	if isChecked {
		p.scanned[start] = sums
	}
	return err
}

// readSlices goes through the lexicographic time slices from first up to end, and returns the traces of each if it measures.
func (p *pass) readSlices(ctx context.Context, first, end int) (traces []sun.Traces, err error) {
	load := p.sliceLoader(ctx)
	if p.measures {
		field := sun.Field{Dims: [4]int(p.field.Dims), Colours: p.field.Colours()}
		return field.MeasureSlices(first, end, p.threads, p.keepingFirst(load))
	}
	slice := make([]byte, sliceSize(p.field))
	for t := first; err == nil && t < end; t++ {
		err = load(slice, t)
	}
	return nil, err
}

// sliceLoader returns what loads a lexicographic slice of whole links in float64, and delivers it on the way.
func (p *pass) sliceLoader(ctx context.Context) loadFunc {
	sites, form := sliceSites(p.field), p.field.Form()
	switch {
	case p.window != nil:
		p.window.forget()
		loadStored := p.keepingFirst(func(dst []byte, t int) error { return p.scan(ctx, t*sites, sites, dst, nil) })
		return func(dst []byte, t int) error {
			if err := p.window.moveTo(t, loadStored); err != nil {
				return err
			}
			return p.window.gatherSlice(dst, t, p.threads, p.deliver)
		}
	case form == form.Whole():
		return func(dst []byte, t int) error { return p.scan(ctx, t*sites, sites, dst, p.deliver) }
	}
	wholeSize := 4 * form.Whole().Unit()
	return func(dst []byte, t int) error {
		return p.scan(ctx, t*sites, sites, nil, func(first int, stored []byte) error {
			n := len(stored) / p.field.SiteSize()
			sun.Convert(dst[(first-t*sites)*wholeSize:][:n*wholeSize], form.Whole(), stored, form)
			return p.deliver.call(first, stored)
		})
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
