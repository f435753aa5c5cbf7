package web

import (
	"context"
	"net"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
func hangingUp(http.ResponseWriter, *http.Request)  { panic(http.ErrAbortHandler) }

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"408": answering(408, nil), "429": answering(429, nil), "500": answering(500, nil), "503": answering(503, nil),
		"RequestTimeout": answering(400, []byte("<Error><Code>RequestTimeout</Code></Error>")),
		"no answer":      hangingUp,
		"silence":        silent,
		"no body":        cutting(0, plain),
		"cut":            cutting(100, plain),
		"stall":          stalling(100, plain),
	} {
		t.Run(name, func(t *testing.T) {
			onNetwork(t, inTurn(fault, fault, plain), func(t *testing.T, n *network) {
				f := n.mustOpen(fileURL)
				requireReads(t, n, f, content, 0, 1000)
				n.serve(inTurn(fault, fault, plain))
				require.NoError(t, readFar(t, f))
			})
		})
	}
}

func TestBrokenTransferIsResumed(t *testing.T) {
	onNetwork(t, plain, func(t *testing.T, n *network) {
		f := n.mustOpen(fileURL)
		n.serve(inTurn(cutting(100, plain), stalling(200, plain), plain))
		require.NoError(t, readFar(t, f))
		require.Equal(t, []string{"bytes=10000-29999", "bytes=10100-29999", "bytes=10300-29999"}, n.ranges())
	})
}

func TestSlowTransferIsNotCut(t *testing.T) {
	onNetwork(t, plain, func(t *testing.T, n *network) {
		f := n.mustOpen(fileURL)
		n.serve(func(w http.ResponseWriter, r *http.Request) {
			for piece := range slices.Chunk(recorded(plain, w, r, nil), 100) {
				time.Sleep(DefaultPolicy.Stall - time.Second)
				_, _ = w.Write(piece)
				w.(http.Flusher).Flush()
			}
		})
		require.NoError(t, readFar(t, f))
		require.Len(t, n.seen(), 1)
	})
}

func TestLastingFaultsAreGivenUp(t *testing.T) {
	for text, c := range map[string]struct {
		fault       http.HandlerFunc
		requests    int
		least, most time.Duration
	}{
		"8 attempts: the server answers 503":    {answering(503, nil), 8, 6 * time.Second, 13 * time.Second},
		"8 attempts: the connection was closed": {hangingUp, 8, 6 * time.Second, 13 * time.Second},
		"3 attempts: the server has stalled":    {silent, 3, 70 * time.Second, 71 * time.Second},
		"asks to wait for 1h":                   {answering(429, nil, "Retry-After", "3600"), 1, 0, 0},
		"501 Not Implemented":                   {answering(501, nil), 1, 0, 0},
	} {
		t.Run(text, func(t *testing.T) {
			onNetwork(t, c.fault, func(t *testing.T, n *network) {
				start := time.Now()
				require.ErrorContains(t, n.openError(fileURL), text)
				require.Len(t, n.seen(), c.requests)
				require.WithinRange(t, time.Now(), start.Add(c.least), start.Add(c.most))
			})
		})
	}
}

func TestRetryAfterIsHeeded(t *testing.T) {
	for _, fields := range [][]string{
		{"Retry-After", "30"},
		{"Retry-After", longAgo.Add(30 * time.Second).Format(http.TimeFormat), "Date", longAgo.Format(http.TimeFormat)},
	} {
		onNetwork(t, inTurn(answering(429, nil, fields...), plain), func(t *testing.T, n *network) {
			start := time.Now()
			n.mustOpen(fileURL)
			require.Equal(t, 30*time.Second, time.Since(start).Truncate(time.Second))
		})
	}
}

func TestContextEndsAnyWait(t *testing.T) {
	for _, fault := range []http.HandlerFunc{silent, stalling(100, plain), answering(503, nil, "Retry-After", "30")} {
		onNetwork(t, fault, func(t *testing.T, n *network) {
			start := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := n.locate(fileURL).Open(ctx)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			require.Equal(t, time.Second, time.Since(start))
		})
	}
}

func TestUnreachableServerIsRetriedOnlyIfItHasAnswered(t *testing.T) {
	for text, failure := range map[string]error{
		"cannot connect":                    syscall.ECONNREFUSED,
		"cannot find the host example.test": &net.DNSError{Name: "example.test", Err: "no such host", IsNotFound: true},
	} {
		onNetwork(t, cutting(contentSize, plain), func(t *testing.T, n *network) {
			f := n.mustOpen(fileURL)
			time.Sleep(time.Second) // for the connection to close
			n.locked(func() {
				n.dialErr = failure
				n.dialed = nil
			})
			require.ErrorContains(t, n.openError(fileURL), text)
			require.Len(t, n.dialed, 1)

			time.AfterFunc(3*time.Second, func() { n.locked(func() { n.dialErr = nil }) })
			require.NoError(t, readFar(t, f))
		})
	}
}
