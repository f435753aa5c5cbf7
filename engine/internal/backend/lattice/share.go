package lattice

import (
	"context"
	"sync"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/lattice/qcdfile"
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
// Each has a buffer with bufferPerSite bytes for every site of a piece.
func inPieces(ctx context.Context, sites, sitesPerPiece, bufferPerSite, threads int, do pieceFunc) (total qcdfile.Sums, err error) {
	var mutex sync.Mutex
	each := max(min(sitesPerPiece, sites), 1)
	err = parallel.Do((sites+each-1)/each, threads, func(tasks *parallel.Tasks) (err error) {
		var sums qcdfile.Sums
		buffer := make([]byte, each*bufferPerSite)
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
