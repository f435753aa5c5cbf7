package salvage

import (
	"cmp"
	"context"

	"github.com/paso/paso/engine/internal/backend/disk"
)

// sieve reads a file that is searched in small pieces, mostly forwards. To it, what the disk cannot read is absent.
type sieve struct {
	size int
	// err is the first failure that is no loss. After one, all is absent.
	err error

	ctx    context.Context
	readAt readAtFunc
	// window is the bytes from start on.
	start  int
	window []byte
	// Up to carefulUntil there is a bad sector, so reads are small. badPage is the last that failed.
	carefulUntil, badPage int
}

const (
	page       = 4096
	windowSize = 256 << 10
)

func indexSieve(ctx context.Context, files *disk.Files) *sieve {
	size, err := disk.Present(files.Index.Size(ctx))
	return newSieve(ctx, files.Index.ReadAt, size, cmp.Or(err, files.CheckClaim(files.IndexName(), size)))
}

func metaSieve(ctx context.Context, files *disk.Files, file int) *sieve {
	size, err := disk.Present(files.Meta.Size(ctx, file))
	readAt := func(ctx context.Context, buffer []byte, offset int) (int, error) {
		return files.Meta.ReadAt(ctx, file, buffer, offset)
	}
	return newSieve(ctx, readAt, size, cmp.Or(err, files.CheckClaim(files.MetaName(file), size)))
}

func newSieve(ctx context.Context, readAt readAtFunc, size int, err error) *sieve {
	if err != nil {
		size = 0
	}
	return &sieve{size: size, err: err, ctx: ctx, readAt: readAt, badPage: -1}
}

type readAtFunc func(ctx context.Context, buffer []byte, offset int) (int, error)

// read is a bpformat.ReadFunc.
func (s *sieve) read(position, size int) []byte {
	size = min(size, s.size-position)
	if size <= 0 || position < 0 || s.err != nil {
		return nil
	}
	end := position + size
	isInWindow := s.start <= position && end <= s.start+len(s.window)
	if !isInWindow && !s.moveWindow(position, end) {
		return nil
	}
	rest := s.window[min(position-s.start, len(s.window)):]
	return rest[:min(size, len(rest))]
}

// readAll leaves zeros for a page that the disk cannot read.
func (s *sieve) readAll() []byte {
	if all := s.read(0, s.size); len(all) == s.size {
		return all
	}
	all := make([]byte, s.size)
	for at := 0; at < s.size; at += page {
		copy(all[at:], s.read(at, page))
	}
	return all
}

// moveWindow reports whether a range could be read.
func (s *sieve) moveWindow(start, end int) bool {
	if start/page == s.badPage {
		return false
	}
	if start >= s.carefulUntil {
		if s.fill(max(start-windowSize/4, 0), end+windowSize) {
			return true
		}
		s.carefulUntil = end + windowSize
	}
	if s.fill(start, alignUp(end, page)) {
		return true
	}
	s.badPage = (end - 1) / page
	return false
}

func (s *sieve) fill(start, end int) bool {
	window := make([]byte, min(end, s.size)-start)
	n, err := disk.Present(s.readAt(s.ctx, window, start))
	s.err = s.ctx.Err()
	if err == nil {
		s.start = start
		s.window = window[:n]
	} else if !IsLoss(err) {
		s.err = err
	}
	return err == nil
}
