package web

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

// requestSize takes about as long to arrive as a request takes to be answered, at 20 ms and 200 MB/s.
const requestSize = 4 << 20

// file is one version of a file. Only its route changes once it is open.
type file struct {
	route
	snapshot
	isClosed atomic.Bool
	// announcements has each *announcement that no read has taken, by its range.
	announcements sync.Map
}

// snapshot is what the first answer has told.
type snapshot struct {
	validators validators
	dates      store.Dates
	size       int
	// head is the first bytes, if Open has asked for them.
	head []byte
}

func (f *file) Size(context.Context) (int, error) { return f.size, nil }
func (*file) RequestSize() int                    { return requestSize }
func (f *file) Dates() store.Dates                { return f.dates }
func (*file) Live() store.Live                    { return nil }

func (f *file) Version() string {
	switch {
	case f.size == 0:
		return "empty" // S3 gives such a file no validators
	case f.validators.areAbsent():
		return fmt.Sprintf("%d %08x", f.size, crc32.ChecksumIEEE(f.head))
	}
	return fmt.Sprintf("%d %q %q", f.size, f.validators.etag, f.validators.modified)
}

func (f *file) Close() error {
	if !f.isClosed.Swap(true) {
		f.store.Client.release()
	}
	return nil
}

func (f *file) ReadAt(ctx context.Context, buffer []byte, offset int) (int, error) {
	if f.isClosed.Load() {
		return 0, fs.ErrClosed
	}
	n, err := f.readPresent(ctx, buffer, offset)
	if err == nil && n < len(buffer) {
		return n, io.EOF
	}
	return n, blameServer(ctx, err)
}

// readPresent fills as much of a buffer as the file has bytes for.
func (f *file) readPresent(ctx context.Context, buffer []byte, offset int) (int, error) {
	if offset < 0 {
		return 0, errs.Invalid("byte %d is before the start of the file", offset)
	}
	present := buffer[:min(len(buffer), max(f.size-offset, 0))]
	done := copy(present, f.head[min(offset, len(f.head)):])
	n, err := f.fetch(ctx, present[done:], offset+done)
	return done + n, err
}

// fetch fills a buffer with bytes that the file has. After a short or broken answer it asks for the rest.
func (f *file) fetch(ctx context.Context, buffer []byte, offset int) (done int, err error) {
	for done < len(buffer) && err == nil {
		err = f.store.retry(ctx, func(ctx context.Context, a *attempt) error {
			n, err := f.fetchOnce(ctx, a, buffer[done:], offset+done)
			done += n
			a.hasAdvanced = n > 0
			if done == len(buffer) {
				return nil // whatever became of the connection afterwards
			}
			return err
		})
	}
	return done, err
}

func (f *file) fetchOnce(ctx context.Context, a *attempt, buffer []byte, offset int) (int, error) {
	end := offset + len(buffer)
	response, err := f.askUnlessAnnounced(ctx, a, rangeOf(offset, end))
	if err != nil {
		return 0, err
	}
	defer closeBody(response)
	got, err := spanOf(response, offset, end)
	switch {
	case errors.Is(err, errNoRange) && response.ContentLength != unknown && int(response.ContentLength) != f.size:
		return 0, errChanged
	case err != nil:
		return 0, err
	case got.size != unknown && got.size != f.size:
		return 0, errChanged
	case got.end == unknown:
		return 0, errNoRange
	}
	return a.readSpan(response.Body, buffer, got)
}

func rangeOf(start, end int) string { return fmt.Sprintf("bytes=%d-%d", start, end-1) }

// ask returns an answer whose body has bytes of the file.
func (f *file) ask(ctx context.Context, a *attempt, byteRange string) (*http.Response, error) {
	header := http.Header{"Range": {byteRange}, "Accept-Encoding": {"identity"}}
	if f.validators.isStrong() {
		header.Set("If-Match", f.validators.etag)
	}
	response, err := f.get(ctx, header)
	if err != nil {
		return nil, err
	}
	a.noteActivity()
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		if isEncoded(response.Header) {
			closeBody(response)
			return nil, errEncoded
		}
		return response, nil
	case http.StatusRequestedRangeNotSatisfiable:
		Discard(response)
		return nil, errBeyondEnd
	}
	return nil, f.store.explainStatus(response)
}

var errBeyondEnd = errors.New("the server says that the file ends before the range")

// askSameVersion is ask for a range that the file is known to have. It
// compares the validators itself, since a server or cache may ignore If-Match.
func (f *file) askSameVersion(ctx context.Context, a *attempt, byteRange string) (*http.Response, error) {
	response, err := f.ask(ctx, a, byteRange)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, errBeyondEnd):
		return nil, errChanged
	case errors.Is(err, errDeniedOrMissing):
		return nil, errs.New(errs.ErrRewound, "the file was removed or closed to this reader while it was being read: %w", err)
	case err != nil:
		return nil, err
	case validatorsOf(response.Header) == f.validators:
		return response, nil
	}
	defer closeBody(response)
	if isLabelledPage(response) && startsLikePage(bufio.NewReader(response.Body)) {
		return nil, store.ErrWebPage
	}
	return nil, errChanged
}
