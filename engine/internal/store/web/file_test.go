package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

// soundServers gives a file in all the ways that RFC 9110 allows, or that S3 has.
func soundServers(body []byte) map[string]http.HandlerFunc {
	usual := serving(body, `"1"`, longAgo)
	withoutLength := func(h http.Header) { h.Del("Content-Length") }
	wholeIfCovered := func(w http.ResponseWriter, r *http.Request) {
		var last int
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=0-%d", &last); err == nil && last+1 >= len(body) {
			r.Header.Del("Range")
		}
		usual(w, r)
	}
	return map[string]http.HandlerFunc{
		"strong ETag":   usual,
		"weak ETag":     serving(body, `W/"1"`, longAgo),
		"unquoted ETag": serving(body, `1`, longAgo),
		"only a time":   serving(body, "", longAgo),
		"no validators": serving(body, "", time.Time{}),
		"chunks":        editing(usual, withoutLength),
		"all is HTML":   editing(usual, func(h http.Header) { h.Set("Content-Type", "text/html") }),
		"aws-chunked":   editing(usual, func(h http.Header) { h.Set("Content-Encoding", "aws-chunked") }),
		"cuts":          cutting(777, usual),
		"whole":         wholeIfCovered,
		"whole chunks":  editing(wholeIfCovered, withoutLength),
		"unknown size": editing(usual, func(h http.Header) {
			h.Set("Content-Range", regexp.MustCompile(`/\d+`).ReplaceAllString(h.Get("Content-Range"), "/*"))
		}),
		"short ranges": func(w http.ResponseWriter, r *http.Request) {
			var first, last int
			_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
			r.Header.Set("Range", rangeOf(first, min(last+1, first+1000)))
			usual(w, r)
		},
		"416 if empty": func(w http.ResponseWriter, r *http.Request) {
			if len(body) == 0 {
				w.WriteHeader(http.StatusRequestedRangeNotSatisfiable)
			} else {
				usual(w, r)
			}
		},
	}
}

func TestReadsAreThoseOfAReaderAt(t *testing.T) {
	for _, size := range []int{0, 1, 100, headSize, headSize + 1, 9000} {
		body := content[:size]
		for name, handler := range soundServers(body) {
			t.Run(fmt.Sprint(name, " ", size), func(t *testing.T) {
				onNetwork(t, handler, func(t *testing.T, n *network) {
					f := n.mustOpen(fileURL)
					for _, offset := range []int{0, 1, headSize - 1, headSize, size, size + 1} {
						for _, length := range []int{0, 1, 100, 10000} {
							requireReads(t, n, f, body, offset, length)
						}
					}
				})
			})
		}
	}
}

// requireReads checks ReadAt of an open file, and OpenAt.
func requireReads(t *testing.T, n *network, f store.File, body []byte, offset, length int) {
	want := body[min(offset, len(body)):min(offset+length, len(body))]
	buffer := make([]byte, length)
	count, err := f.ReadAt(t.Context(), buffer, offset)
	if len(want) < length {
		require.Equal(t, io.EOF, err)
	} else {
		require.NoError(t, err)
	}
	require.True(t, bytes.Equal(want, buffer[:count]), "ReadAt of %d at %d", length, offset)

	clear(buffer)
	again, count, err := n.locate(fileURL).OpenAt(t.Context(), buffer, offset)
	require.NoError(t, err, "OpenAt of %d at %d", length, offset)
	require.True(t, bytes.Equal(want, buffer[:count]), "OpenAt of %d at %d", length, offset)
	size, err := again.Size(t.Context())
	require.NoError(t, errors.Join(err, again.Close()))
	require.Equal(t, len(body), size)
	require.Equal(t, f.Version(), again.Version())
}

func TestEachCallIsOneRequestAtMost(t *testing.T) {
	onNetwork(t, plain, func(t *testing.T, n *network) {
		f := n.mustOpen(fileURL)
		requireReads(t, n, f, content, 10, 20)
		require.NoError(t, readFar(t, f))
		require.Equal(t, []string{"bytes=0-4095", "bytes=10-29", "bytes=10000-29999"}, n.ranges())
		require.Equal(t, `"1"`, n.seen()[2].Header.Get("If-Match"))
		require.Equal(t, "identity", n.seen()[2].Header.Get("Accept-Encoding"))
		require.Equal(t, store.Dates{Modified: longAgo, Opened: time.Now().UTC()}, store.DatesOf(f))
	})
}

func TestChangedFileIsRewound(t *testing.T) {
	later := longAgo.Add(time.Second)
	for name, c := range map[string]struct{ before, after http.HandlerFunc }{
		"If-Match":         {plain, serving(other, `"2"`, longAgo)},
		"If-Match ignored": {plain, ignoring("If-Match", serving(other, `"2"`, longAgo))},
		"ETag gone":        {plain, ignoring("If-Match", serving(other, "", longAgo))},
		"weak ETag":        {serving(content, `W/"1"`, longAgo), serving(other, `W/"2"`, longAgo)},
		"same weak ETag":   {serving(content, `W/"1"`, longAgo), serving(other, `W/"1"`, later)},
		"time":             {serving(content, "", longAgo), serving(other, "", later)},
		"size":             {serving(content, "", time.Time{}), serving(other[1:], "", time.Time{})},
		"truncated":        {serving(content, "", longAgo), serving(other[:100], "", longAgo)},
		"emptied":          {serving(content, "", longAgo), serving(nil, "", longAgo)},
		"removed":          {plain, http.NotFound},
		"removed from S3":  {plain, answering(403, []byte("<Error><Code>AccessDenied</Code></Error>"))},
		"after a cut":      {plain, inTurn(cutting(100, plain), ignoring("If-Match", serving(other, `"2"`, longAgo)))},
		"after a 503":      {plain, inTurn(answering(503, nil), serving(other, `"2"`, longAgo))},
	} {
		t.Run(name, func(t *testing.T) {
			onNetwork(t, c.before, func(t *testing.T, n *network) {
				f := n.mustOpen(fileURL)
				n.serve(c.after)
				err := readFar(t, f)
				require.ErrorIs(t, err, errs.ErrRewound)
				require.NotErrorIs(t, err, fs.ErrNotExist)
			})
		})
	}
}

func TestChangeWithinOneSecondIsSeen(t *testing.T) {
	for name, etag := range map[string]func() string{
		"none":  func() string { return "" },
		"nginx": func() string { return fmt.Sprintf(`"%x-%x"`, time.Now().Unix(), contentSize) },
	} {
		t.Run(name, func(t *testing.T) {
			onNetwork(t, nil, func(t *testing.T, n *network) {
				n.serve(serving(content, etag(), time.Now()))
				f := n.mustOpen(fileURL)
				n.serve(serving(other, etag(), time.Now()))
				require.ErrorIs(t, readFar(t, f), errs.ErrRewound)
			})
		})
	}
}

func TestVersionWithoutValidatorsFollowsTheFirstBytes(t *testing.T) {
	onNetwork(t, inTurn(serving(content, "", time.Time{}), serving(other, "", time.Time{})), func(t *testing.T, n *network) {
		require.NotEqual(t, n.mustOpen(fileURL).Version(), n.mustOpen(fileURL).Version())
	})
}

func TestWrongAnswersAreNotRead(t *testing.T) {
	partial := func(contentRange string, size int, fields ...string) http.HandlerFunc {
		return answering(206, other[:size], append(fields, "ETag", `"1"`, "Content-Range", contentRange)...)
	}
	for text, handler := range map[string]http.HandlerFunc{
		"and sends 0 to 99":      partial("bytes 0-99/30000", 100),
		"no valid Content-Range": partial("", 100),
		"sends 99 bytes for":     partial("bytes 10000-10099/30000", 99),
		"more bytes than":        partial("bytes 10000-19999/30000", 10001),
		"Content-Encoding":       partial("bytes 10000-10099/30000", 100, "Content-Encoding", "gzip"),
		"ignores range requests": ignoring("Range", plain),
		"answers 204 No Content": answering(204, nil),
		"answers 304":            answering(304, nil),
	} {
		t.Run(text, func(t *testing.T) {
			onNetwork(t, plain, func(t *testing.T, n *network) {
				f := n.mustOpen(fileURL)
				n.serve(handler)
				require.ErrorContains(t, readFar(t, f), text)
				require.Len(t, n.seen(), 1)
			})
		})
	}
}

func TestIgnoredRangeDownloadsNothing(t *testing.T) {
	for _, length := range []string{"", strconv.Itoa(1 << 40)} {
		sent := 0
		endless := func(w http.ResponseWriter, _ *http.Request) {
			if length != "" {
				w.Header().Set("Content-Length", length)
			}
			for err := error(nil); err == nil; sent += len(content) {
				_, err = w.Write(content)
			}
		}
		onNetwork(t, endless, func(t *testing.T, n *network) {
			require.ErrorIs(t, n.openError(fileURL), errors.ErrUnsupported)
			synctest.Wait()
			require.LessOrEqual(t, sent, 2*len(content))
		})
	}
}

func TestErrorsHaveTheirKindsAndNoSecrets(t *testing.T) {
	const secret = "hunter2"
	echo := []byte("<Error><Code>" + secret + "</Code>\x1b[2J")
	raw := func(answer string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := w.(http.Hijacker).Hijack()
			_, _ = io.WriteString(connection, answer)
			_ = connection.Close()
		}
	}
	for text, c := range map[string]struct {
		handler http.HandlerFunc
		kind    error
	}{
		"no such file (404":   {answering(404, echo), fs.ErrNotExist},
		"no such file (410":   {answering(410, echo), fs.ErrNotExist},
		"a folder":            {answering(301, echo, "Location", "/file/?"+secret), fs.ErrNotExist},
		"a web page":          {serving([]byte("\n<html>"+secret), "", longAgo), nil},
		"refuses access (401": {answering(401, echo), fs.ErrPermission},
		"refuses access (403": {raw("HTTP/1.1 403 " + secret + "\r\n\r\n"), fs.ErrPermission},
		"token has expired":   {answering(400, []byte("<Error><Code>ExpiredToken</Code></Error>"+secret)), fs.ErrPermission},
		"400 Bad Request":     {answering(400, echo), nil},
		"not valid HTTP":      {raw("GET /file?" + secret + " HTTP/1.1\r\n\r\n"), nil},
		"not an http":         {answering(302, nil, "Location", "http://[/?"+secret), nil},
		"another host":        {answering(302, nil, "Location", "http://"+secret+"@else.test/?"+secret), nil},
	} {
		t.Run(text, func(t *testing.T) {
			onNetwork(t, c.handler, func(t *testing.T, n *network) {
				err := n.openError("http://user:" + secret + "@example.test/file?" + secret)
				require.ErrorContains(t, err, text)
				require.NotContains(t, err.Error(), secret)
				for _, kind := range []error{fs.ErrNotExist, fs.ErrPermission} {
					require.Equal(t, errors.Is(c.kind, kind), errors.Is(err, kind), kind)
				}
			})
		})
	}
}

func TestConnectionsAreReusedAndThenClosed(t *testing.T) {
	const readers = 100
	slow := func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(20 * time.Millisecond)
		plain(w, r)
	}
	onNetwork(t, slow, func(t *testing.T, n *network) {
		f := n.mustOpen(fileURL)
		for range 3 {
			var group sync.WaitGroup
			for range readers {
				group.Go(func() {
					_, err := f.ReadAt(t.Context(), make([]byte, 100), farOffset)
					assert.NoError(t, err)
				})
			}
			group.Wait()
			time.Sleep(time.Second)
		}
		require.Len(t, n.dialed, readers)

		require.NoError(t, f.Close())
		require.ErrorIs(t, readFar(t, f), fs.ErrClosed)
		time.Sleep(linger)
		synctest.Wait()
		require.Zero(t, n.open)
	})
}

func TestPathIsSentAsItWasSpelled(t *testing.T) {
	onNetwork(t, plain, func(t *testing.T, n *network) {
		f, err := n.locate("http://example.test/a%2Fb/c+%2B%20d?k=%2f v#part").With(".dir/c++ d.0").Open(t.Context())
		require.NoError(t, err)
		require.NoError(t, f.Close())
		require.Equal(t, "/a%2Fb/c+%2B%20d.dir/c+%2B%20d.0?k=%2f%20v", n.seen()[0].RequestURI)
	})
}

func FuzzContentRange(f *testing.F) {
	for _, seed := range []string{"bytes 0-99/100", "Bytes 5-5/*", "bytes */0", "bytes 9-1/10", "bytes 0-9223372036854775807/*", "bytes +1-2/3"} {
		f.Add(seed)
	}
	form := regexp.MustCompile(`^bytes 0*(\d+)-0*(\d+)/0*(\d+|\*)$`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseContentRange(text)
		if err != nil {
			return
		}
		require.True(t, 0 <= got.start && got.start < got.end && (got.end <= got.size || got.size == unknown))
		size := strings.Replace(strconv.Itoa(got.size), "-1", "*", 1)
		parts := form.FindStringSubmatch(strings.ToLower(strings.ToUpper(text)))
		require.Equal(t, []string{strconv.Itoa(got.start), strconv.Itoa(got.end - 1), size}, parts[1:])
	})
}
