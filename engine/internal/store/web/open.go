package web

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/paso/paso/internal/system/vfs"
)

// headSize is how much of a file its first request asks for. That costs no more
// than one byte would, and is all of many an index.
const headSize = 4 << 10

// open finds the file's version, size and first bytes.
func (f *file) open(ctx context.Context) error {
	header, err := f.fetchHead(ctx)
	if err == nil && mayChangeUnseen(header) {
		if err := vfs.Sleep(ctx, time.Second); err != nil {
			return err
		}
		_, err = f.fetchHead(ctx)
	}
	return err
}

// fetchHead returns the header of the answer, which is nil for some empty files.
func (f *file) fetchHead(ctx context.Context) (header http.Header, err error) {
	f.validators = validators{}
	f.head = nil
	f.size = 0
	err = f.store.retry(ctx, func(ctx context.Context, a *attempt) error {
		response, err := f.ask(ctx, a, rangeOf(0, headSize))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		header = response.Header
		return f.takeHead(a, response)
	})
	if errors.Is(err, errBeyondEnd) {
		return nil, nil // only an empty file has no byte 0
	}
	if err != nil {
		return nil, err
	}
	f.validators = validatorsOf(header)
	if f.size == unknown {
		if err := f.store.retry(ctx, f.findSize); err != nil {
			return nil, err
		}
	}
	return header, f.completeHead(ctx)
}

// takeHead reads the first answer. If that breaks off, it keeps what has come.
func (f *file) takeHead(a *attempt, response *http.Response) error {
	got, spanErr := spanOf(response, 0, headSize)
	isLabelledPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	if spanErr != nil && !isLabelledPage {
		return spanErr
	}
	buffer := make([]byte, headSize+1)
	n, err := a.read(response.Body, buffer)
	switch {
	// Some servers label every file so, but none of paso's starts like a page.
	case isLabelledPage && bytes.HasPrefix(bytes.TrimLeft(buffer[:n], " \t\r\n\ufeff"), []byte("<")):
		return errWebPage
	case spanErr != nil:
		return spanErr
	case err != nil && (n == 0 || got.end == unknown):
		return err
	case got.end == unknown && n > headSize:
		return errNoRange
	case got.end == unknown:
		got.size = n
	case n > got.end:
		return errOverlong
	case n < got.end && response.StatusCode == http.StatusOK:
		return &temporary{error: errCut} // such a server may not send the rest by itself
	}
	f.head = buffer[:n]
	f.size = got.size
	return nil
}

// completeHead gives the head the same length however the first answer ended, since the version depends on it.
func (f *file) completeHead(ctx context.Context) error {
	have := len(f.head)
	if have > f.size {
		return errChanged
	}
	f.head = f.head[:min(f.size, headSize)]
	_, err := f.fetch(ctx, f.head[have:], have)
	return err
}

// findSize asks for the last byte, of a server that has "*" for the size in Content-Range.
func (f *file) findSize(ctx context.Context, a *attempt) error {
	response, err := f.askSameVersion(ctx, a, "bytes=-1")
	if err != nil {
		return err
	}
	Discard(response)
	last, err := parseContentRange(response.Header.Get("Content-Range"))
	if err != nil || last.end-last.start != 1 {
		return errors.New("the server does not tell the size of the file")
	}
	f.size = last.end
	return nil
}
