package web

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/system/vfs"
)

// headSize is how much of a file Open asks for. That costs no more than one byte would, and is all of many an index.
const headSize = 4 << 10

// Open costs one request, which also brings the first bytes of the file.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	f := s.newFile(name)
	if err := f.openAtStart(ctx); err != nil {
		return nil, errors.Join(blameServer(ctx, err), f.Close())
	}
	return f, nil
}

// OpenAt opens a file and reads from it in one request. A short read is no error.
func (s *Store) OpenAt(ctx context.Context, name string, buffer []byte, offset int) (store.File, int, error) {
	f := s.newFile(name)
	n, err := f.open(ctx, buffer, offset)
	// Without validators, the version is made from the head.
	if errors.Is(err, errAskForStart) || err == nil && f.validators.areAbsent() {
		if err = f.openAtStart(ctx); err == nil {
			n, err = f.readPresent(ctx, buffer, offset)
		}
	}
	if err != nil {
		return nil, 0, errors.Join(blameServer(ctx, err), f.Close())
	}
	return f, n, nil
}

func (s *Store) newFile(name string) *file {
	s.Client.hold()
	return &file{route: route{store: s, name: name}}
}

func (f *file) openAtStart(ctx context.Context) error {
	head := make([]byte, headSize)
	n, err := f.open(ctx, head, 0)
	f.head = head[:n]
	return err
}

var (
	errAskForStart = errors.New("only a request for the start of the file tells what it is")
	errTooFresh    = errors.New("the file may yet change within this second")
)

// open finds the file's version and size, and fills as much of the buffer as the file has bytes for.
func (f *file) open(ctx context.Context, buffer []byte, offset int) (int, error) {
	if len(buffer) == 0 || offset < 0 {
		return 0, errAskForStart
	}
	f.snapshot = snapshot{}
	first := opening{file: f, buffer: buffer, offset: offset}
	err := f.store.retry(ctx, first.try)
	if errors.Is(err, errTooFresh) {
		if err := vfs.Sleep(ctx, time.Second); err != nil {
			return 0, err
		}
		first.hasWaited = true
		err = f.store.retry(ctx, first.try)
	}
	if err != nil {
		return 0, err
	}
	if err := first.settleSize(ctx); err != nil {
		return 0, err
	}
	n, err := f.readPresent(ctx, buffer[first.done:], offset+first.done)
	return first.done + n, err
}

// opening is the first request for a file.
type opening struct {
	file      *file
	buffer    []byte
	offset    int
	hasWaited bool

	// done is how many bytes have come, and wasWhole whether they came as a whole file and not as a range.
	done     int
	wasWhole bool
}

func (o *opening) try(ctx context.Context, a *attempt) error {
	end := o.offset + len(o.buffer)
	response, err := o.file.ask(ctx, a, rangeOf(o.offset, end))
	switch {
	case errors.Is(err, errBeyondEnd) && o.offset == 0:
		return nil // only an empty file has no byte 0
	case errors.Is(err, errBeyondEnd):
		return errAskForStart
	case err != nil:
		return err
	}
	defer closeBody(response)
	isWhole := response.StatusCode == http.StatusOK
	var body io.Reader = response.Body
	switch {
	case o.offset > 0 && (isWhole || isLabelledPage(response)):
		return errAskForStart
	case isLabelledPage(response):
		page := bufio.NewReader(body)
		if startsLikePage(page) {
			return store.ErrWebPage
		}
		body = page
	}
	got, err := spanOf(response, o.offset, end)
	if err != nil {
		return err
	}
	if !o.hasWaited && mayChangeUnseen(response.Header) {
		return errTooFresh
	}
	n, err := a.readSpan(body, o.buffer, got)
	// If a range breaks off, what has come is kept, and the rest is asked for like any other.
	if err != nil && (n == 0 || isWhole) {
		return err
	}
	if isWhole {
		got.size = n
	}
	o.done = n
	o.wasWhole = isWhole
	o.file.snapshot = snapshot{validators: validatorsOf(response.Header), dates: datesOf(response.Header), size: got.size}
	return nil
}

func isLabelledPage(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
}

// pageStart asks for more than a "<", with which one data file in 256 starts.
var pageStart = regexp.MustCompile(`(?i)^[\s\x{feff}]*<(?:!doctype|!--|\?xml|html|head|meta|title|script|body|pre>|div|h1>)`)

// startsLikePage is needed because some servers give the label to every file.
func startsLikePage(body *bufio.Reader) bool {
	start, _ := body.Peek(256) // a failure shows again when the body is read
	return pageStart.Match(start)
}

// settleSize makes the further request that an unusual first answer calls for.
func (o *opening) settleSize(ctx context.Context) error {
	f := o.file
	switch {
	case o.wasWhole && f.size > 1:
		// A server that ignores ranges is refused at its first file, and not hours later at the first large one.
		_, err := f.fetch(ctx, make([]byte, 1), f.size-1)
		return err
	case f.size != unknown:
		return nil
	}
	return f.store.retry(ctx, func(ctx context.Context, a *attempt) error {
		// Content-Range had "*" for the size, so the place of the last byte must tell it.
		response, err := f.askSameVersion(ctx, a, "bytes=-1")
		if err != nil {
			return err
		}
		Discard(response)
		last, err := parseContentRange(response.Header.Get("Content-Range"))
		if err != nil || last.end-last.start != 1 || last.end < o.offset+o.done {
			return errors.New("the server does not tell the size of the file")
		}
		f.size = last.end
		return nil
	})
}
