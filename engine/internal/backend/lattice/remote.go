package lattice

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/store/prefetch"
	"github.com/paso/paso/internal/lattice/qcdfile"
)

// remoteFile is a store.File with a cache of its own.
type remoteFile struct {
	*prefetch.File
	cache *prefetch.Cache
}

// newRemoteFile makes no request.
func newRemoteFile(location store.Location) *remoteFile {
	cache := prefetch.NewCache()
	return &remoteFile{File: cache.File(location), cache: cache}
}

func (f *remoteFile) Close() error { return f.cache.Close() }

func openForHeader(ctx context.Context, location store.Location) (store.File, error) {
	if !location.Store.Traits().Remote {
		return location.Open(ctx)
	}
	file := newRemoteFile(location)
	if err := file.Open(ctx, qcdfile.UsualHeader); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// favourWalks says where a pass will end, or with 0 that it has.
func (a *access) favourWalks(end int) {
	if a.remote != nil {
		a.remote.FavourWalks(end)
	}
}

// AppendRanges implements backend.Ranges.
func (s *source) AppendRanges(ranges []prefetch.Range, block model.Place, offset, size int) []prefetch.Range {
	p := s.payloads[block.Location]
	shownSite, storedSite := s.shown[block.Location].SiteSize(), p.field.SiteSize()
	start, end := offset, offset+size
	if shownSite != storedSite || p.window != nil {
		start = start / shownSite * storedSite
		end = (end + shownSite - 1) / shownSite * storedSite
	}
	add := func(start, end int) {
		ranges = append(ranges, prefetch.Range{File: s.access.remote.File, Start: p.field.Offset + start, Size: end - start})
	}
	s.checking.RLock()
	defer s.checking.RUnlock()
	switch {
	case p.window != nil:
		slice := sliceSize(p.field)
		for _, t := range p.window.lacking(start/slice, (end-1)/slice) {
			add(t*slice, (t+1)*slice)
		}
	case p.snapshot != nil:
		chunk := p.snapshot.chunk
		add(start/chunk*chunk, min((end+chunk-1)/chunk*chunk, p.field.Size()))
	default:
		add(start, end)
	}
	return ranges
}

// lacking returns the stored slices that the window must load for the lexicographic ones from first to last.
func (w *window) lacking(first, last int) (stored []int) {
	w.mutex.RLock()
	defer w.mutex.RUnlock()
	for t := first; t < last+len(w.slots); t++ {
		if _, isThere := w.slotOf(t); !isThere {
			stored = append(stored, t%w.field.Dims[3])
		}
	}
	return stored
}
