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

// pieceFunc deals with n sites from first on, and adds what it likes to sums.
type pieceFunc func(first, n int, buffer []byte, sums *qcdfile.Sums) error

// inPieces has all cores go through so many sites, and merges the sums that they take.
// Each has a buffer with siteSize bytes for every site of a piece.
func inPieces(ctx context.Context, sites, sitesPerPiece, siteSize, threads int, do pieceFunc) (total qcdfile.Sums, err error) {
	var mutex sync.Mutex
	each := max(min(sitesPerPiece, sites), 1)
	err = parallel.Do((sites+each-1)/each, threads, func(tasks *parallel.Tasks) (err error) {
		var sums qcdfile.Sums
		buffer := make([]byte, each*siteSize)
		for i, ok := tasks.Next(); ok && err == nil; i, ok = tasks.Next() {
			err = ctx.Err()
			if err == nil {
				err = do(i*each, min(each, sites-i*each), buffer, &sums)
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
func (p *payload) scan(ctx context.Context, want qcdfile.Sum) (qcdfile.Sums, error) {
	request := p.file.request
	f := p.field
	size := f.SiteSize()
	seen := newSnapshot(f)
	unit := seen.sitesPerChunk()
	firstUnit, endUnit := share(request.Team, (f.Sites()+unit-1)/unit)
	start, end := min(firstUnit*unit, f.Sites()), min(endUnit*unit, f.Sites())
	sitesPerPiece := max(p.file.requestSize/size/unit, 1) * unit
	mine, err := inPieces(ctx, end-start, sitesPerPiece, size, request.Threads, func(first, n int, piece []byte, sums *qcdfile.Sums) error {
		first += start
		piece = piece[:n*size]
		if err := p.file.readAt(ctx, piece, f.Offset+first*size); err != nil {
			return err
		}
		seen.take(piece, first*size)
		sums.FromFile(want, piece, size, first, f.Swap)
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
func (p *payload) means(ctx context.Context) (plaquette, linkTrace float64, err error) {
	request := p.file.request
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
		_, err := inPieces(ctx, len(dst), backend.PieceSize/whole.SiteSize(), 0, threads, func(first, n int, _ []byte, _ *qcdfile.Sums) error {
			return p.readAs(ctx, &whole, raw.Bytes(dst[first:first+n]), t*sliceSize(&whole)+first*whole.SiteSize())
		})
		return err
	})
}
