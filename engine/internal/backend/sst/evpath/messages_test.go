package evpath

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var loopback = netip.MustParseAddr("127.0.0.1")

// The files hold the descriptions that a stock writer and reader sent each other, end to end.
func TestLayoutsAreThoseOfADIOS2(t *testing.T) {
	for version, answer := range map[string]*layout{"2.12.1": response, "2.10.2": response210} {
		b, err := os.ReadFile("testdata/" + version + ".formats")
		require.NoError(t, err)
		golden := map[string]*ffs.Format{}
		for len(b) > 0 {
			description, err := ffs.Trim(b)
			require.NoError(t, err)
			format, err := ffs.Parse(description)
			require.NoError(t, err)
			golden[format.Top().Name], b = format, b[len(description):]
		}
		layouts := []*layout{planeQuery, planeAnswer, register, answer, activate, requestStep, readRequest, readReply, readerClose}
		if answer != response210 { // 2.10 has step numbers of 4 bytes in these, and converts
			layouts = append(layouts, release, timestep, writerClose)
		}
		for _, l := range layouts {
			require.Contains(t, golden, l.Name, version)
			for _, used := range append([]*layout{l}, l.uses...) {
				assert.Equal(t, golden[l.Name].Struct(used.Name), &used.Struct, "%s in %s", used.Name, version)
			}
		}
	}
}

// attributeList returns an address of integers, as atom and value, and at most one string.
func attributeList(atom uint32, text string, integers ...uint32) string {
	b := []byte{0, byte(len(integers) / 2), 0, 0}
	for _, word := range integers {
		b = le.AppendUint32(b, word)
	}
	if atom != 0 {
		b[2] = 1
		b = append(le.AppendUint16(le.AppendUint32(le.AppendUint32(b, atom), 3), uint16(len(text)+1)), text+"\x00"...)
		b = append(b, make([]byte, -len(b)&3)...)
	}
	return base64.StdEncoding.EncodeToString(b)
}

func TestAddresses(t *testing.T) {
	plain := []uint32{portAtom, 26000, ipAtom, 0x7f000001}
	for text, want := range map[string]string{
		attributeList(0, "", plain...):                        "127.0.0.1:26000",
		attributeList(transportAtom, "sockets", plain...):     "127.0.0.1:26000",
		attributeList(0x1234, "unknown", plain...):            "127.0.0.1:26000",
		attributeList(hostAtom, "localhost", plain...):        "127.0.0.1:26000",
		attributeList(hostAtom, "localhost", portAtom, 26000): "localhost:26000",
	} {
		a, err := parseAddress(text)
		require.NoError(t, err)
		assert.Equal(t, want, a.String())
	}
	for text, want := range map[string]error{
		"":         errs.ErrDamaged,
		"!":        errs.ErrDamaged,
		"AAkAAA==": errs.ErrDamaged,
		"AAAJAA==": errs.ErrDamaged,
		"AQAAAA==": errors.ErrUnsupported,
		attributeList(transportAtom, "enet", plain...):            errors.ErrUnsupported,
		attributeList(tunnelAtom, "group", plain...):              errors.ErrUnsupported,
		attributeList(0, "", portAtom, 26000):                     errors.ErrUnsupported,
		attributeList(hostAtom, "\x1b[2J", portAtom, 26000):       errors.ErrUnsupported,
		attributeList(0, "", portAtom, 1<<16, ipAtom, 0x7f000001): errors.ErrUnsupported,
	} {
		_, err := parseAddress(text)
		assert.ErrorIs(t, err, want, text)
	}
}

func FuzzContactLine(f *testing.F) {
	f.Add(contactLine(NewHandle(), address{AddrPort: netip.AddrPortFrom(loopback, 26000), process: 7}))
	f.Add("0x55e2d1e67af0:" + attributeList(hostAtom, "localhost", portAtom, 26000))
	f.Add(ClosedContactLine())
	f.Fuzz(func(t *testing.T, line string) {
		if _, a, err := parseContactLine(line); err == nil && a.host == "" {
			again, err := parseAddress(a.encode())
			require.NoError(t, err)
			require.Equal(t, a, again)
		}
	})
}

// tape is a connection that replays what was written to it.
type tape struct {
	net.Conn
	bytes bytes.Buffer
}

func (t *tape) Read(b []byte) (int, error)     { return t.bytes.Read(b) }
func (t *tape) Write(b []byte) (int, error)    { return t.bytes.Write(b) }
func (*tape) Close() error                     { return nil }
func (*tape) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*tape) SetReadDeadline(time.Time) error  { return nil }
func (*tape) SetWriteDeadline(time.Time) error { return nil }

// frames returns what a new connection carries for the messages.
func frames(messages ...draft) []byte {
	var t tape
	c := newConn(&t, time.Minute, 0)
	for _, d := range messages {
		_ = c.send(d)
	}
	return t.bytes.Bytes()
}

const testHandle = 1 << 61

func sampleStep(number int) *hub.Announcement {
	return &hub.Announcement{
		Step: number, Formats: append(le.AppendUint64(le.AppendUint64(nil, 2), 3), "iddes"...),
		Attributes: [][]byte{[]byte("attributes")}, Parts: []hub.Part{{Record: []byte("first")}, {Record: []byte("second")}},
	}
}

// hear returns a reader of two writer ranks that was sent the bytes, and why it stopped listening.
func hear(b []byte) (*Client, error) {
	c := &Client{handle: testHandle, writers: make([]writerRank, 2)}
	return c, c.listen(newConn(&tape{bytes: *bytes.NewBuffer(b)}, time.Minute, maxWriterMessage), controlPlane, func() {})
}

func TestStepsComeThrough(t *testing.T) {
	c, _ := hear(frames(response.draft(), draftStep(sampleStep(3), testHandle), responseNext.draft(), draftStep(sampleStep(5), testHandle)))
	assert.Equal(t, sampleStep(3), c.inbox.Take())
	assert.Equal(t, sampleStep(5), c.inbox.Take())
}

func TestChecksums(t *testing.T) {
	b := frames(writerClose.draft().number("RS_Stream", testHandle))
	frame := b[bytes.LastIndex(b, []byte(recordMagic))-1:]
	frame[0] = sumOf(frame[4:])
	require.NotZero(t, frame[0])
	c, _ := hear(b)
	assert.ErrorIs(t, c.err, errs.ErrEndOfStream)
	frame[len(frame)-1]++
	_, err := hear(b)
	assert.ErrorContains(t, err, "checksum")
}

func TestMalformedSteps(t *testing.T) {
	empty := func() draft { return timestep.draft().number("RS_Stream", testHandle).number("cohort_size", 2) }
	circle, overlap, outside := empty(), empty(), empty()
	first := circle.list("formats", 1)[0]
	first.number("Next", first.at)
	for _, rank := range overlap.list("metadata", 2) {
		rank.number("BlockData", 8).number("BlockSize", 1000)
	}
	overlap.record.Reserve(1000)
	outside.list("metadata", 2)[1].number("BlockData", 8).number("BlockSize", 1<<62)
	narrow := define(timestep.Name, "RS_Stream:8 timestep:2 cohort_size:4").draft().number("RS_Stream", testHandle)
	for want, b := range map[string][]byte{
		"field Format":    frames(circle),
		"field BlockData": frames(overlap),
		"BlockData of":    frames(outside),
		"field timestep":  frames(narrow),
		"cohort_size":     frames(empty().number("cohort_size", 1<<30)),
		"step -1 came":    frames(draftStep(sampleStep(-1), testHandle)),
		"step 4 came":     frames(draftStep(sampleStep(4), testHandle), draftStep(sampleStep(4), testHandle)),
	} {
		_, err := hear(b)
		assert.ErrorIs(t, err, errs.ErrDamaged, want)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzMessagesToReader(f *testing.F) {
	f.Add(frames(draftStep(sampleStep(0), testHandle), writerClose.draft().number("RS_Stream", testHandle)))
	f.Add(frames(readReply.draft().number("RS_Stream", testHandle).bytes("Data", "DataLength", []byte("data"))))
	f.Fuzz(func(t *testing.T, b []byte) {
		c, _ := hear(b)
		size := 0
		for a := c.inbox.Take(); a != nil; a = c.inbox.Take() {
			size += len(a.Formats) + len(bytes.Join(a.Attributes, nil))
			for _, part := range a.Parts {
				size += len(part.Record)
			}
		}
		require.LessOrEqual(t, size, len(b))
	})
}

func registration(handle int) draft {
	d := register.draft().number("writer_ID", handle).number("ReaderCohortSize", 1)
	d.list("CP_ReaderInfo", 1)[0].text("ContactInfo", attributeList(0, "", portAtom, 1, ipAtom, 0x7f000001, processAtom, 9)).number("reader_ID", testHandle)
	return d
}

func FuzzMessagesToWriter(f *testing.F) {
	about := func(l *layout) draft { return l.draft().number("WSR_Stream", testHandle+1) }
	f.Add(frames(planeQuery.draft().number("writer_ID", testHandle), registration(testHandle), about(activate), about(requestStep), about(release), about(readerClose)))
	f.Add(frames(readRequest.draft().number("WS_Stream", testHandle+1).number("Length", 8)))
	f.Fuzz(func(t *testing.T, b []byte) {
		settings := withStream(hub.Settings{PeerTimeout: time.Minute})
		s := &Server{handle: testHandle, settings: hub.Section.In(settings), store: new(hub.Store), hub: hub.New(settings), ranks: []string{""}}
		s.group.Go(deaf{&tape{bytes: *bytes.NewBuffer(append(greeting(), b...))}}, s.serve)
		s.group.Close(0)
		require.Empty(t, s.hub.Counters().Readers, "a reader outlived its connection")
	})
}

// deaf is a tape that cannot be written to.
type deaf struct{ *tape }

func (deaf) Write(b []byte) (int, error) { return len(b), nil }

func greeting() []byte { return append(make([]byte, 4), handshake(9)...) }
