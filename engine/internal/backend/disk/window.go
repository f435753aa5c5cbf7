package disk

import "slices"

// maxWindow is the most of the metadata that is read ahead for a reader that goes in order.
const maxWindow = 256 << 10

// window is a stretch of the metadata file.
type window struct {
	start, end int    // the extents in this range can be served
	bytes      []byte // with the lookahead, as far as the file went
}

// Metadata returns the metadata file from the extent of r's step n on, or as much as there
// is of it. Unless keep is set, the bytes last only until the next call. Calls must not overlap.
func (f *Files) Metadata(r Reader, n int, keep bool) ([]byte, error) {
	position, size := r.Extent(n)
	for i := range f.given {
		if g := &f.given[i]; g.start <= position && position+size <= g.end {
			return g.bytes[position-g.start:], nil
		}
	}
	w := &f.scan
	if keep {
		w = &f.steps
	}
	if position < w.start || position+size > w.end {
		want := size
		if w.start <= position && position <= w.end {
			want = max(size, min(4*(w.end-w.start), maxWindow, MetadataEnd(r, r.Len())-position))
		}
		var spare []byte
		if !keep {
			spare, *w = w.bytes, window{}
		}
		bytes, err := f.ReadMeta(spare, MetadataNumber, position, want+f.Lookahead)
		if err != nil {
			return nil, err
		}
		all, err := f.run.check(n, false)
		if err != nil {
			return nil, err
		}
		if !all {
			want = size
		}
		*w = window{start: position, end: position + min(want, len(bytes)), bytes: bytes}
	}
	return w.bytes[position-w.start:], nil
}

// ForgetMetadata makes Metadata read the file again. It must not overlap with that.
func (f *Files) ForgetMetadata() {
	f.steps = window{}
	f.scan = window{}
	f.given = nil
}

// ReadMeta returns as many of the bytes as a file of Meta has, in spare if that is large enough.
func (f *Files) ReadMeta(spare []byte, file, position, size int) ([]byte, error) {
	if size > 2*maxWindow { // a claim from the index is not allocated on trust
		has, err := PresentSize(f.Meta.Size(file))
		if err != nil {
			return nil, err
		}
		size = max(min(size, has-position), 0)
	}
	bytes := slices.Grow(spare[:0], size)[:size]
	n, err := Present(f.Meta.ReadAt(file, bytes, int64(position)))
	return bytes[:n], err
}
