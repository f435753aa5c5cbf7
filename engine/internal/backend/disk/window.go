package disk

import (
	"context"
	"errors"
	"io/fs"

	"github.com/paso/paso/internal/system/pages"
)

// window is a part of a file that is in memory.
type window struct {
	start, end int    // the range that can be served
	bytes      []byte // which may go on behind end, for the lookahead
}

func windowOf(start int, bytes []byte) window {
	return window{start: start, end: start + len(bytes), bytes: bytes}
}

func (w *window) has(position int) bool { return w.covers(position, 1) }
func (w *window) covers(position, size int) bool {
	return w.start <= position && position+size <= w.end
}
func (w *window) from(position int) []byte { return w.bytes[position-w.start:] }

// clear empties w and keeps its memory.
func (w *window) clear() { *w = windowOf(w.start, w.bytes[:0]) }

// Use says how long the bytes of metadata are needed.
type Use int

const (
	// Keep is for bytes that a step refers to. They never change.
	Keep Use = iota
	// Glance is for bytes that need last only until the next call.
	Glance
)

// Metadata returns the metadata file from the extent of r's step n on, or as much as there is of it.
// For a reader that goes in order it reads ahead, up to a request's size. Calls must not overlap.
func (f *Files) Metadata(ctx context.Context, r Reader, n int, use Use) ([]byte, error) {
	position, size := r.Extent(n)
	for _, w := range f.given {
		if w.covers(position, size) {
			return w.from(position), nil
		}
	}
	w := &f.windows[use]
	if w.covers(position, size) {
		return w.from(position), nil
	}
	want := size
	if w.covers(position, 0) {
		want = max(size, min(4*(w.end-w.start), f.RequestSize, MetadataEnd(r, r.Len())-position))
	}
	var spare []byte
	if use == Glance {
		spare = w.bytes
		w.clear()
	}
	bytes, err := f.ReadMeta(ctx, spare, MetadataNumber, position, want+f.Lookahead)
	if err != nil {
		return nil, err
	}
	if len(bytes) == 0 && size > 0 {
		if _, err := f.Meta.Size(ctx, MetadataNumber); errors.Is(err, fs.ErrNotExist) {
			return nil, errMissing(f.MetaName(MetadataNumber), size)
		}
	}
	allInPlace := true
	if !f.guard.needsNoConfirming(ctx, n) {
		if allInPlace, err = f.guard.checkStep(ctx, n, quick); err != nil {
			return nil, err
		}
	}
	if !allInPlace {
		want = size
	}
	*w = window{start: position, end: position + min(want, len(bytes)), bytes: bytes}
	return bytes, nil
}

// ForgetMetadata makes Metadata read the file again. It must not overlap with that.
func (f *Files) ForgetMetadata() {
	clear(f.windows[:])
	f.given = nil
}

// ReadMeta returns as many of the bytes as a file of Meta has, in spare if that is large enough.
func (f *Files) ReadMeta(ctx context.Context, spare []byte, file, position, size int) ([]byte, error) {
	if size > 2*f.RequestSize { // a claim from the index is not allocated on trust
		has, err := Present(f.Meta.Size(ctx, file))
		if err != nil {
			return nil, err
		}
		size = max(min(size, has-position), 0)
		if err := f.CheckClaim(f.MetaName(file), size); err != nil {
			return nil, err
		}
	}
	bytes := spare[:min(size, cap(spare))]
	if len(bytes) < size {
		bytes = pages.Make(size)
	}
	n, err := Present(f.Meta.ReadAt(ctx, file, bytes, position))
	return bytes[:n], err
}
