package evpath

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
)

// patience turns a hang into a failure.
const patience = 20 * time.Second

// pair is a writer that has a step, and a reader that has joined it.
type pair struct {
	server *Server
	client *Client
	data   []byte
}

func newPair(t *testing.T, timeout time.Duration) (p pair) {
	settings, store := withStream(hub.Settings{PeerTimeout: timeout}), new(hub.Store)
	buffer, err := store.Take()
	require.NoError(t, err)
	p.data = bytes.Repeat([]byte("0123456"), maxRequest/3)
	require.NoError(t, buffer.Extend(len(p.data)))
	require.NoError(t, buffer.Store(p.data, 0))
	store.Keep(0, buffer)
	p.server, err = Listen(loopback, testHandle, store, settings)
	require.NoError(t, err)
	p.server.Start(hub.New(settings), []string{p.server.Address()})
	t.Cleanup(p.server.Close)

	p.client, err = NewClient(loopback, 0, timeout)
	require.NoError(t, err)
	p.client.writers = []writerRank{{p.server.Address(), testHandle + 1}}
	t.Cleanup(func() { assert.NoError(t, p.client.Close(hub.Orderly)) })
	p.works(t)
	return p
}

func (p pair) works(t *testing.T) {
	got, err := p.client.Fetch(t.Context(), &hub.Announcement{}, 0, 5, make([]byte, len(p.data)-5))
	require.NoError(t, err)
	require.True(t, bytes.Equal(p.data[5:], got))
}

func call(t *testing.T, to address, b ...[]byte) net.Conn {
	mock, err := net.Dial("tcp4", to.String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = mock.Close() })
	require.NoError(t, mock.SetDeadline(time.Now().Add(patience)))
	_, err = mock.Write(slices.Concat(b...))
	require.NoError(t, err)
	return mock
}

func assertHungUp(t *testing.T, mock net.Conn, name string) {
	_, err := io.Copy(io.Discard, mock)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, name)
}

func head(magic string, size uint32) []byte { return le.AppendUint32([]byte(magic), size) }

func request(step, offset, size int) []byte {
	return frames(readRequest.draft().number("WS_Stream", testHandle+1).number("Timestep", step).number("Offset", offset).number("Length", size))
}

// The timeout is longer than the test's patience, so it is not what closes these.
func TestMalformedFramesCloseOnlyTheirConnection(t *testing.T) {
	p := newPair(t, time.Hour)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var formats []byte
	for i := range maxFormats + 1 {
		push := frames(define(string(rune('A'+i)), "x:8").draft())
		formats = append(formats, push[:8+le.Uint32(push[4:])]...)
	}
	for _, to := range []address{p.server.self, p.client.self} {
		assertHungUp(t, call(t, to, []byte("GET / HTTP/1.1\r\nHost: x\r\n\r\n")), "no handshake")
		for name, b := range map[string][]byte{
			"big-endian":      head("CMD\x00", 16),
			"huge record":     head("\x00"+recordMagic, 1<<32-1),
			"long record":     head("\x00"+longMagic, 1),
			"huge format":     head(formatMagic, 1<<30),
			"short format":    append(head(formatMagic, 4), 2, 0, 0, 0),
			"many formats":    formats,
			"empty record":    head("\x00"+recordMagic, 0),
			"unknown format":  append(head("\x00"+recordMagic, 32), make([]byte, 32)...),
			"wrong handle":    frames(registration(testHandle - 1)),
			"not registered":  frames(release.draft().number("WSR_Stream", testHandle+1)),
			"near the handle": frames(readRequest.draft().number("WS_Stream", testHandle+hub.MaxReaderID+1)),
			"no ranks":        frames(registration(testHandle).number("ReaderCohortSize", -1)),
			"missing fields":  frames(define(readRequest.Name, "WS_Stream:8").draft().number("WS_Stream", testHandle+1)),
			"unknown step":    request(1, 0, 1),
			"negative offset": request(0, -1, 1),
			"beyond the data": request(0, 1, len(p.data)),
			"overflow":        request(0, 1<<62, 1<<62),
			"huge when known": append(request(0, 0, 1), head("\x00"+recordMagic, maxReaderMessage+1)...),
		} {
			assertHungUp(t, call(t, to, greeting(), b), name)
		}
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))
	p.works(t)
}

func TestStalledStrangersAreClosed(t *testing.T) {
	t.Parallel()
	p := newPair(t, time.Second)
	mocks := map[string]net.Conn{}
	var dripping sync.WaitGroup
	defer dripping.Wait()
	for end, to := range map[string]address{"writer: ": p.server.self, "reader: ": p.client.self} {
		mocks[end+"silent"] = call(t, to)
		mocks[end+"silent after the handshake"] = call(t, to, greeting())
		mocks[end+"within a frame"] = call(t, to, greeting(), head("\x00"+recordMagic, 100))
		mock := call(t, to, greeting())
		mocks[end+"busy, but never known"] = mock
		dripping.Go(func() {
			for err := error(nil); err == nil; time.Sleep(50 * time.Millisecond) {
				_, err = mock.Write(handshake(9))
			}
		})
	}
	for name, mock := range mocks {
		assertHungUp(t, mock, name)
	}
	p.works(t) // which has been idle for as long
}

func TestEachReleasesAnswerIsTried(t *testing.T) {
	t.Parallel()
	c := newConn(call(t, newPair(t, patience).server.self, greeting(), frames(registration(testHandle))), patience, maxWriterMessage)
	for _, want := range []*layout{response, responseNext} {
		m, err := c.receive()
		require.NoError(t, err)
		assert.Equal(t, want.uses[0].Fields, m.format.Struct("SstParams").Fields)
	}
}

// silentWriter takes connections, and reads nothing.
func silentWriter(t *testing.T) (*Client, address) {
	l, at, err := listen(loopback)
	require.NoError(t, err)
	c, err := NewClient(loopback, 0, time.Hour)
	require.NoError(t, err)
	c.writers = []writerRank{{at.encode(), 1}}
	t.Cleanup(func() { assert.NoError(t, errors.Join(c.Close(hub.Orderly), l.Close())) })
	return c, at
}

func TestSilentWriterIsNamed(t *testing.T) {
	c, at := silentWriter(t)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	err := c.Probe(ctx, contactLine(1, at))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorContains(t, err, at.String())
}

// ADIOS2 may dial the reader to answer. If that connection breaks, no answer will come.
func TestLossOfTheAnswersConnectionEndsRequests(t *testing.T) {
	c, _ := silentWriter(t)
	call(t, c.self, greeting(), frames(readReply.draft().number("RS_Stream", c.handle)), head("junk", 0))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err := c.Fetch(ctx, &hub.Announcement{}, 0, 0, make([]byte, 8))
	assert.ErrorIs(t, err, errs.ErrWriterDied)
}

// withStream returns settings that have the given ones for a stream.
func withStream(own hub.Settings) (settings backend.Settings) {
	_ = hub.Section.Set(func(s *hub.Settings) { *s = own }).ApplyTo(&settings)
	return settings
}
