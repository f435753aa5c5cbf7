package lattice

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/lattice/qcdfile"
)

// An openQCD file has a time slice's links in that slice and the next, so its order is changed a slice at a time.

// The bytes of a link and of a site, in the form sun.WholeSU3.
const (
	linkSize = 18 * 8
	siteSize = 4 * linkSize
)

// eachPiece has all cores call visit with the pieces of a file's slice t, and the number of each one's first link.
func eachPiece(f *qcdfile.Field, t, threads int, visit func(piece []byte, link, offset int) error) error {
	const most = backend.PieceSize / linkSize * linkSize
	size := sliceSize(f)
	return parallel.Do((size+most-1)/most, threads, func(tasks *parallel.Tasks) (err error) {
		scratch := backend.NewScratch()
		defer scratch.Free()
		for i, ok := tasks.Next(); ok && err == nil; i, ok = tasks.Next() {
			at := i * most
			err = visit(scratch[:min(most, size-at)], at/linkSize, f.Offset+t*size+at)
		}
		return err
	})
}

// scatter writes the time slices from first up to end of an openQCD field, from a lexicographic one.
func scatter(ctx context.Context, pages *pageWriter, to *qcdfile.Field, from *payload, first, end int) error {
	if first == end {
		return nil
	}
	size := sliceSize(to)
	run := byteRange{start: to.Offset + first*size, end: to.Offset + end*size}
	before, slice := make([]byte, size), make([]byte, size)
	err := from.readOrdered(ctx, slice, (first+to.Dims[3]-1)%to.Dims[3]*size)
	for t := first; err == nil && t < end; t++ {
		before, slice = slice, before
		if err = from.readOrdered(ctx, slice, t*size); err != nil {
			break
		}
		err = eachPiece(to, t, from.file.request.Threads, func(piece []byte, link, offset int) error {
			for at := 0; at < len(piece); at += linkSize {
				site, mu, earlier := qcdfile.OpenQCDLink(to.Dims, t, link+at/linkSize)
				source := slice
				if earlier {
					source = before
				}
				copy(piece[at:at+linkSize], source[(4*site+mu)*linkSize:])
			}
			return pages.write(piece, offset, run)
		})
	}
	return err
}
