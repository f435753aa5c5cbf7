package native

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/system/serve"
	"github.com/paso/paso/variable"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience is a limit that only a hang reaches.
const patience = 30 * time.Second

var stepData = bytes.Repeat([]byte("paso"), 1000)

// realWriter keeps step 0 for every reader.
func realWriter(t *testing.T, secure bool, timeout time.Duration) (Contact, *hub.Hub) {
	credentials, err := NewCredentials(hub.Settings{Secure: secure})
	require.NoError(t, err)
	store, h := new(hub.Store), hub.New(withStream(hub.Settings{FirstStepPrecious: true}))
	s, err := Listen(netip.MustParseAddr("127.0.0.1"), credentials, store, timeout)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close(); assert.NoError(t, store.Close()) })
	buffer, err := store.Take()
	require.NoError(t, err)
	require.NoError(t, errors.Join(buffer.Extend(len(stepData)), buffer.Store(stepData, 0)))
	h.Publish(&hub.Step{Parts: []hub.Part{store.Keep(0, buffer)}}, nil)
	s.Start(h, Welcome{Endpoints: []Endpoint{s.Endpoint}})
	return Contact{s.Endpoint, credentials.Secret, credentials.Certificate}, h
}

func join(t *testing.T, contact Contact, timeout time.Duration) (context.Context, *Client, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c, err := Join(ctx, contact, hub.Settings{PeerTimeout: timeout})
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, c.Close(hub.Orderly)) })
	}
	return ctx, c, err
}

// send returns a connection of a mock reader that has said something.
func send(t *testing.T, contact Contact, messages ...[]byte) net.Conn {
	conn, err := contact.dialRemote(t.Context(), contact.Endpoint, patience)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	_, _ = conn.Write(slices.Concat(messages...)) // the writer may hang up before the end
	return conn
}

func requireHangUp(t *testing.T, conn net.Conn, name string) {
	got, err := io.ReadAll(conn)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded, name)
	require.NotContains(t, string(got), "pasopaso", name)
}

func flipLast(message []byte) []byte {
	message[len(message)-1] ^= 1
	return message
}

func TestBadReaderLosesOnlyItsConnection(t *testing.T) {
	for _, secure := range []bool{false, true} {
		contact, h := realWriter(t, secure, time.Hour)
		ctx, good, err := join(t, contact, time.Hour)
		require.NoError(t, err)
		control, data, stranger := contact.helloFrame(0), contact.helloFrame(1), &Contact{Secret: "guess"}
		for name, messages := range map[string][][]byte{
			"noise":             {bytes.Repeat([]byte("GET / HTTP/1.1\r\n"), 100)},
			"no hello":          {numbersFrame(fetch, 0, 0, 100)},
			"empty hello":       {numbersFrame(hello)},
			"damaged hello":     {flipLast(contact.helloFrame(0))},
			"huge hello":        {claim(hello, maxRequest+1)},
			"wrong secret":      {stranger.helloFrame(1), numbersFrame(fetch, 0, 0, 100)},
			"wrong version":     {encoded(hello, func(w *wire.Writer) { w.Int(version + 1); w.String(contact.Secret); w.Int(0) })},
			"huge control":      {control, claim(ping, math.MaxUint32)},
			"unknown kind":      {control, numbersFrame(200)},
			"release unknown":   {control, numbersFrame(release, 5, 0)},
			"release twice":     {control, numbersFrame(release, 0, 0), numbersFrame(release, 0, 0)},
			"huge request":      {data, claim(fetch, maxRequest+1)},
			"short request":     {data, numbersFrame(fetch, 0)},
			"negative size":     {data, numbersFrame(fetch, 0, 0, -1)},
			"huge size":         {data, numbersFrame(fetch, 0, 0, 1<<40)},
			"backward loop":     {data, numbersFrame(fetch, 0, 100, 8, 5, -8)},
			"overflowing loops": {data, numbersFrame(fetch, 0, 0, 8, 1<<32, 0, 1<<32, 0)},
			"amplifying loops":  {data, numbersFrame(fetch, 0, 0, 4000, 4000, 0)},
		} {
			requireHangUp(t, send(t, contact, messages...), name)
		}
		for _, request := range [][]int{{1, 0, 8}, {-1, 0, 8}, {0, -8, 8}, {0, 3999, 2}, {0, math.MaxInt, 8}, {0, 0, 8, 2, 4000}} {
			_, err := readAnswer(send(t, contact, data, numbersFrame(fetch, request...)))
			require.Regexp(t, "no longer has step|are outside", err, request)
		}
		require.Len(t, h.Counters().Readers, 1)
		a, err := good.Next(ctx)
		require.NoError(t, err)
		got, err := good.Fetch(ctx, a, 0, 0, make([]byte, len(stepData)))
		require.NoError(t, err)
		require.Equal(t, stepData, got)
	}
}

func TestStalledStrangerIsHungUpOn(t *testing.T) {
	for _, secure := range []bool{false, true} {
		contact, h := realWriter(t, secure, 500*time.Millisecond)
		for name, conn := range map[string]net.Conn{
			"silent":       send(t, Contact{Endpoint: contact.Endpoint}),
			"half a hello": send(t, contact, contact.helloFrame(0)[:9]),
		} {
			requireHangUp(t, conn, name)
		}
		require.Zero(t, h.Counters().Queued)
	}
}

// mockWriter says the same to every reader and to every request for data, and then nothing.
// hungUp gets a token when a reader closes its control connection.
func mockWriter(t *testing.T, greet bool, control, data []byte) (_ Contact, hungUp chan struct{}) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	contact, group := Contact{Endpoint: Endpoint{Address: netip.MustParseAddrPort(l.Addr().String())}}, new(serve.Group)
	if hungUp = make(chan struct{}, 1); greet {
		control = append(encoded(welcome, (&Welcome{Reader: 1, Endpoints: []Endpoint{contact.Endpoint}}).Encode), control...)
	}
	t.Cleanup(func() { group.Close(0) })
	group.Accept(l, func(conn *serve.Conn) {
		r, err := expect(conn, hello, maxRequest)
		if !assert.NoError(t, err) {
			return
		}
		answer := data
		if _, _, reader := r.Int(), r.Text(), r.Int(); reader == 0 {
			answer = control
			defer func() { hungUp <- struct{}{} }()
		}
		_, _ = conn.Write(answer) // the reader may hang up at any time
		_, _ = io.Copy(io.Discard, conn)
	})
	return contact, hungUp
}

func TestBadWelcomeIsRefused(t *testing.T) {
	for name, message := range map[string][]byte{
		"huge": claim(welcome, maxWelcome+1), "empty": numbersFrame(welcome), "no ranks": numbersFrame(welcome, 1, 0, 0, 0),
		"too many ranks": numbersFrame(welcome, 1, 0, 0, 1<<40), "reader 0": numbersFrame(welcome, 0, 0, 0, 1, 0, 0),
	} {
		contact, _ := mockWriter(t, false, message, nil)
		_, _, err := join(t, contact, time.Hour)
		require.ErrorIs(t, err, errs.ErrDamaged, name)
	}
}

func TestBadWriterEndsTheStream(t *testing.T) {
	for name, message := range map[string][]byte{
		"huge": claim(announce, maxAnnouncement+1), "damaged": flipLast(announcement(1, 1, 1)), "unknown kind": numbersFrame(200),
		"cut short": numbersFrame(announce, 1, 1), "skipped": announcement(2, 1, 1), "repeated": announcement(0, 1, 1),
		"no parts": announcement(1, 1, 0), "too many parts": announcement(1, 1, 2),
		"step repeated": announcement(1, 0, 1), "step negative": announcement(1, -1, 1),
		"end too soon": numbersFrame(end, 0), "end too late": numbersFrame(end, 2), "end empty": numbersFrame(end),
	} {
		t.Run(name, func(t *testing.T) {
			contact, hungUp := mockWriter(t, true, append(announcement(0, 0, 1), message...), nil)
			ctx, c, err := join(t, contact, time.Hour)
			require.NoError(t, err)
			_, err = c.Next(ctx)
			require.NoError(t, err)
			for range 2 {
				_, err = c.Next(ctx)
				require.ErrorIs(t, err, errs.ErrWriterDied)
				require.NotErrorIs(t, err, errs.ErrDamaged, "a loop over steps would go on")
			}
			select {
			case <-hungUp:
			case <-ctx.Done():
				t.Fatal("the reader kept its connection")
			}
		})
	}
}

func TestBadDataIsNotReturned(t *testing.T) {
	answer := numbersFrame(fetched, 0, int(kernel.CRC(0, stepData)))
	for name, c := range map[string]struct {
		message []byte
		want    error
	}{
		"good":    {slices.Concat(answer, stepData), nil},
		"damaged": {flipLast(slices.Concat(answer, stepData)), errs.ErrDamaged},
		"huge":    {claim(fetched, maxRequest+1), errs.ErrWriterDied},
		"empty":   {numbersFrame(fetched), errs.ErrWriterDied},
	} {
		contact, _ := mockWriter(t, true, nil, c.message)
		ctx, client, err := join(t, contact, time.Hour)
		require.NoError(t, err)
		_, err = client.Fetch(ctx, &hub.Announcement{Parts: make([]hub.Part, 1)}, 0, 0, make([]byte, len(stepData)))
		require.ErrorIs(t, err, c.want, name)
	}
}

// withStream returns settings that have the given ones for a stream.
func withStream(own hub.Settings) (settings backend.Settings) {
	_ = hub.Section.Set(func(s *hub.Settings) { *s = own }).ApplyTo(&settings)
	return settings
}

// The mock answers no request, so a step that needed one would never be read.
func TestSmallStepsNeedNoRequestAndKeepTheirRecords(t *testing.T) {
	const steps = 3 * maxSpares
	var control []byte
	for step := range steps {
		mark := bytes.Repeat([]byte{byte(step)}, 20_000)
		control = append(control, encoded(announce, func(w *wire.Writer) {
			w.Int(step)
			(&hub.Announcement{Step: step, Parts: []hub.Part{{Record: mark[:8], Data: mark}}}).Encode(w, hub.Pushed)
		})...)
	}
	contact, _ := mockWriter(t, true, control, nil)
	ctx, c, err := join(t, contact, time.Hour)
	require.NoError(t, err)
	var records [][]byte
	for step := range steps {
		a, err := c.Next(ctx)
		require.NoError(t, err)
		got, err := c.Fetch(ctx, a, 0, 0, make([]byte, 20_000))
		require.NoError(t, err)
		require.Equal(t, len(got), bytes.Count(got, []byte{byte(step)}))
		records = append(records, a.Parts[0].Record)
	}
	for step, record := range records {
		require.Equal(t, bytes.Repeat([]byte{byte(step)}, 8), record)
	}
}

func TestReaderOfAnEarlierReleaseIsSentWholeSetsOfAttributes(t *testing.T) {
	contact, h := realWriter(t, false, time.Hour)
	earlier := send(t, contact, encoded(hello, func(w *wire.Writer) { w.Int(version); w.String(contact.Secret); w.Int(0) }))
	present := send(t, contact, contact.helloFrame(0))
	require.NoError(t, h.AwaitReaders(t.Context(), 2))
	var attributes hub.Attributes
	for i, name := range []string{"older", "newer"} {
		attributes = attributes.With([]variable.Attribute{{Name: name, Type: variable.Uint8, Data: []byte{1}}})
		h.Publish(&hub.Step{Number: i + 1, Attributes: attributes}, nil)
	}
	for conn, wantsOlder := range map[net.Conn]bool{earlier: true, present: false} {
		var body []byte
		for !bytes.Contains(body, []byte("newer")) {
			var err error
			_, body, err = readFrame(conn, maxAnnouncement)
			require.NoError(t, err)
		}
		require.Equal(t, wantsOlder, bytes.Contains(body, []byte("older")))
	}
}

// Both ends wait all the time, so they poll their sockets, sleep and wake in every order.
func TestEndsThatWaitForEachOtherLoseNothing(t *testing.T) {
	const steps = 2000
	contact, h := realWriter(t, false, time.Hour)
	ctx, c, err := join(t, contact, time.Hour)
	require.NoError(t, err)
	written := make(chan error, 1)
	go func() {
		var err error
		for step := 1; step < steps && err == nil; step++ {
			err = h.AwaitRoom(ctx)
			h.Publish(&hub.Step{Number: step, Parts: []hub.Part{{Data: stepData[:step]}}}, nil)
		}
		h.End()
		written <- errors.Join(err, h.AwaitDrained(ctx))
	}()
	for step := range steps {
		a, err := c.Next(ctx)
		require.NoError(t, err)
		require.True(t, a.Step == step && bytes.Equal(stepData[:step], a.Parts[0].Data), "step %d", step)
		require.NoError(t, c.Release(step, 0))
	}
	_, err = c.Next(ctx)
	require.ErrorIs(t, err, errs.ErrEndOfStream)
	require.NoError(t, <-written)
}
