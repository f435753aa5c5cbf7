package lattice

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/machine/kernel"
)

// A snapshot is the CRC32C of each chunk of a field's bytes, as a pass over the file saw them.
// A format's own checksum covers the whole field; with a snapshot, any part can be checked later.
type snapshot struct {
	field *qcdfile.Field
	// chunk is the size of all chunks but the last. It is of whole sites, unless the field is one large site.
	chunk int
	sums  []byte // four for each chunk
}

// Chunks are small, so that a small Get reads little more than it asks for. They
// grow for a field that would have more than usualChunks, since every rank has all sums.
const (
	leastChunk  = 10 << 10
	mostChunk   = 64 << 10
	usualChunks = 1 << 20
)

// newSnapshot returns one that is yet to be filled, by take and then gather.
func newSnapshot(f *qcdfile.Field) *snapshot {
	s := &snapshot{field: f, chunk: leastChunk}
	if f.SiteSize() <= qcdfile.MaxSiteSize {
		s.chunk = sitesPerChunk(f) * f.SiteSize()
	}
	s.sums = make([]byte, 4*((f.Size()+s.chunk-1)/s.chunk))
	return s
}

// sitesPerChunk divides a gauge field's time slice, so that a pass can go a slice at a time.
func sitesPerChunk(f *qcdfile.Field) int {
	size := min(max(f.Size()/usualChunks, leastChunk), mostChunk)
	sites := max(size/f.SiteSize(), 1)
	for f.IsGauge() && sliceSites(f)%sites != 0 {
		sites--
	}
	return sites
}

// take records whole chunks, from an offset in the field on. Goroutines may take different ones at once.
func (s *snapshot) take(chunks []byte, offset int) {
	for chunk := range slices.Chunk(chunks, s.chunk) {
		binary.LittleEndian.PutUint32(s.sums[offset/s.chunk*4:], kernel.CRC(0, chunk))
		offset += s.chunk
	}
}

// gather gives each rank the sums of all. This one took those from start up to end, after those of the ranks before it.
func (s *snapshot) gather(ctx context.Context, ranks *collective.Team, start, end int) (err error) {
	if ranks.Alone() {
		return nil
	}
	chunksBefore := func(offset int) int { return (offset + s.chunk - 1) / s.chunk }
	mine := s.sums[4*chunksBefore(start) : 4*chunksBefore(end)]
	s.sums, err = together(ctx, ranks, mine, nil, func(parts [][]byte) ([]byte, error) { return slices.Concat(parts...), nil })
	return err
}

// read fills dst from an offset in the field, and fails if the bytes are no longer those of the snapshot.
func (s *snapshot) read(ctx context.Context, file *access, dst []byte, offset int) error {
	for len(dst) > 0 {
		n, err := s.readSome(ctx, file, dst, offset)
		if err != nil {
			return err
		}
		dst = dst[n:]
		offset += n
	}
	return nil
}

// readSome reads the whole chunks that dst starts with, or else its part of one chunk.
func (s *snapshot) readSome(ctx context.Context, file *access, dst []byte, offset int) (n int, err error) {
	within := offset % s.chunk
	n = len(dst) / s.chunk * s.chunk
	if within == 0 && n > 0 {
		return n, s.readChunks(ctx, file, dst[:n], offset)
	}
	scratch := backend.NewScratch()
	defer scratch.Free()
	start := offset - within
	chunk := scratch[:min(s.chunk, s.field.Size()-start)]
	if err := s.readChunks(ctx, file, chunk, start); err != nil {
		return 0, err
	}
	return copy(dst, chunk[within:]), nil
}

func (s *snapshot) readChunks(ctx context.Context, file *access, chunks []byte, offset int) error {
	if err := file.readAt(ctx, chunks, s.field.Offset+offset); err != nil {
		return err
	}
	for chunk := range slices.Chunk(chunks, s.chunk) {
		if kernel.CRC(0, chunk) != binary.LittleEndian.Uint32(s.sums[offset/s.chunk*4:]) {
			return errs.Damaged("the file has changed since it was opened, in the %d bytes from byte %d on", len(chunk), s.field.Offset+offset)
		}
		offset += s.chunk
	}
	return nil
}
