package web

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// unknown stands for a size that the server has not told. It is what net/http has for an unknown ContentLength.
const unknown = -1

// span is the bytes from start up to end, of a file of some size.
type span struct{ start, end, size int }

var errContentRange = errors.New("the server's answer has no valid Content-Range")

// parseContentRange reads "bytes FIRST-LAST/SIZE", where the size may be "*".
func parseContentRange(text string) (span, error) {
	unit, text, _ := strings.Cut(text, " ")
	firstText, text, _ := strings.Cut(text, "-")
	lastText, sizeText, _ := strings.Cut(text, "/")
	first, firstErr := parsePosition(firstText)
	last, lastErr := parsePosition(lastText)
	if !strings.EqualFold(unit, "bytes") || firstErr != nil || lastErr != nil || last < first {
		return span{}, errContentRange
	}
	if sizeText == "*" {
		return span{start: first, end: last + 1, size: unknown}, nil
	}
	size, err := parsePosition(sizeText)
	if err != nil || size <= last {
		return span{}, errContentRange
	}
	return span{start: first, end: last + 1, size: size}, nil
}

// parsePosition takes only digits, and only numbers of which two can be added.
func parsePosition(text string) (int, error) {
	position, err := strconv.ParseUint(text, 10, strconv.IntSize-2)
	return int(position), err
}

// spanOf returns what the body of an answer holds, if that is a start of the bytes that were asked for.
func spanOf(response *http.Response, start, end int) (span, error) {
	length := int(response.ContentLength)
	if response.StatusCode == http.StatusOK {
		// A server may send the whole file for a range that covers it. The body then
		// needs a length or chunks, or a cut could not be told from its end.
		isDelimited := length != unknown || len(response.TransferEncoding) > 0
		if start > 0 || length > end || !isDelimited {
			return span{}, errNoRange
		}
		return span{end: length, size: length}, nil
	}
	got, err := parseContentRange(response.Header.Get("Content-Range"))
	switch {
	case err != nil:
		return span{}, err
	case got.start != start || got.end > end:
		return span{}, fmt.Errorf("the server was asked for bytes %d to %d, and sends %d to %d", start, end-1, got.start, got.end-1)
	case length != unknown && length != got.end-got.start:
		return span{}, fmt.Errorf("the server sends %d bytes for a range of %d", length, got.end-got.start)
	}
	return got, nil
}

// isEncoded reports whether the body is not the file's own bytes. Some
// uploaders leave "aws-chunked" on an object of S3, which stores it decoded.
func isEncoded(header http.Header) bool {
	for _, encoding := range header.Values("Content-Encoding") {
		switch strings.ToLower(encoding) {
		case "", "identity", "aws-chunked":
		default:
			return true
		}
	}
	return false
}
