package web

import (
	"errors"
	"io"
	"net/http"
)

// longestNotice is how much is read of a body that is not the file. Reading it keeps the connection usable.
const longestNotice = 8 << 10

// readNotice returns the start of such a body, and closes it.
func readNotice(response *http.Response) []byte {
	defer closeBody(response)
	notice, _ := io.ReadAll(io.LimitReader(response.Body, longestNotice)) // the status says enough without it
	return notice
}

// Discard ends an answer whose body is of no use.
func Discard(response *http.Response) { readNotice(response) }

// closeBody downloads nothing more. If some of the body is left, the connection is closed.
func closeBody(response *http.Response) { _ = response.Body.Close() }

var errOverlong = errors.New("the server sends more bytes than its Content-Range has")

// readSpan reads a body straight into the start of a buffer, which has room for it.
// The count is of bytes that can be trusted, even if there is an error.
func (a *attempt) readSpan(body io.Reader, buffer []byte, got span) (int, error) {
	if got.end != unknown {
		buffer = buffer[:got.end-got.start]
	}
	done := 0
	for done < len(buffer) {
		n, err := body.Read(buffer[done:])
		done += n
		switch {
		case errors.Is(err, io.EOF) && (got.end == unknown || done == len(buffer)):
			return done, nil
		case err != nil:
			return done, explainNetwork(err)
		}
		a.noteActivity()
	}
	// A body in chunks must also be read to its end for the connection to be used again.
	extra, err := io.ReadFull(body, make([]byte, 1))
	switch {
	case extra > 0 && got.end == unknown:
		return 0, errNoRange
	case extra > 0:
		return 0, errOverlong
	case got.end == unknown && !errors.Is(err, io.EOF):
		return done, explainNetwork(err)
	}
	return done, nil
}
