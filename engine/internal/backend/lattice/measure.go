package lattice

import (
	"context"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/su3"
	"github.com/paso/paso/internal/machine/raw"
)

// share returns a rank's part of n things.
func share(ranks *collective.Team, n int) (first, end int) {
	each, extra := n/ranks.Size(), n%ranks.Size()
	first = ranks.Rank()*each + min(ranks.Rank(), extra)
	if ranks.Rank() < extra {
		each++
	}
	return first, first + each
}

// inPieces has all cores go through so many sites, in pieces of a multiple of unit sites, and
// merges the sums that they take. Each has two buffers of a piece's size.
func inPieces(ctx context.Context, sites, siteSize, unit, threads int, do func(first, n int, a, b []byte, sums *qcdfile.Sums) error) (total qcdfile.Sums, err error) {
	var mutex sync.Mutex
	each := min(max(backend.PieceSize/siteSize/unit, 1)*unit, max(sites, 1))
	err = parallel.Do((sites+each-1)/each, threads, func(tasks *parallel.Tasks) (err error) {
		var sums qcdfile.Sums
		a, b := make([]byte, each*siteSize), make([]byte, each*siteSize)
		for i, ok := tasks.Next(); ok && err == nil; i, ok = tasks.Next() {
			if err = ctx.Err(); err == nil {
				err = do(i*each, min(each, sites-i*each), a, b, &sums)
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		total.Merge(sums)
		return err
	})
	return total, err
}

func mergeSums(parts []qcdfile.Sums) (total qcdfile.Sums, _ error) {
	for _, part := range parts {
		total.Merge(part)
	}
	return total, nil
}

// scan has the ranks read a field between them. It returns its checksums, and leaves a snapshot of the same bytes.
func (p *payload) scan(ctx context.Context, request *request, want qcdfile.Sum) (qcdfile.Sums, error) {
	f := p.field
	size := f.SiteSize()
	seen := newSnapshot(f)
	unit := seen.sitesPerChunk()
	firstUnit, endUnit := share(request.Team, (f.Sites()+unit-1)/unit)
	start, end := min(firstUnit*unit, f.Sites()), min(endUnit*unit, f.Sites())
	mine, err := inPieces(ctx, end-start, size, unit, request.Threads, func(first, n int, piece, _ []byte, sums *qcdfile.Sums) error {
		first += start
		piece = piece[:n*size]
		if err := p.file.do(read, piece, f.Offset+first*size); err != nil {
			return err
		}
		seen.take(piece, first*size)
		sums.Recode(want, piece, size, first, f.Swap, false)
		return nil
	})
	total, err := together(ctx, request.Team, mine, err, mergeSums)
	if err != nil {
		return total, err
	}
	p.snapshot = seen
	return total, seen.gather(ctx, request.Team, start*size, end*size)
}

// means has the ranks measure a gauge field between them, two time slices at a
// time. The slices are added in order, so the result does not depend on the ranks.
func (p *payload) means(ctx context.Context, request *request) (plaquette, linkTrace float64, err error) {
	first, end := share(request.Team, p.field.Dims[3])
	mine, err := p.traces(ctx, first, end, request.Threads)
	total, err := together(ctx, request.Team, mine, err, func(parts [][]su3.Traces) (su3.Traces, error) {
		return su3.Total(slices.Concat(parts...)), nil
	})
	plaquette, linkTrace = total.Means(p.field.Sites())
	return plaquette, linkTrace, err
}

func (p *payload) traces(ctx context.Context, first, end, threads int) ([]su3.Traces, error) {
	whole := p.field.In(su3.Whole)
	return su3.MeasureSlices([4]int(whole.Dims), first, end, threads, func(dst []su3.Site, t int) error {
		_, err := inPieces(ctx, len(dst), whole.SiteSize(), 1, threads, func(first, n int, _, _ []byte, _ *qcdfile.Sums) error {
			return p.as(&whole, raw.Bytes(dst[first:first+n]), t*sliceSize(&whole)+first*whole.SiteSize())
		})
		return err
	})
}
