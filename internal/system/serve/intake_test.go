package serve

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// connected returns one end of a TCP connection, and the intake of the other.
func connected(t *testing.T) (net.Conn, *Intake) {
	listener, address, err := Listen(netip.MustParseAddr("127.0.0.1"))
	require.NoError(t, err)
	peer, err := Dial(t.Context(), address.String(), time.Minute)
	require.NoError(t, err)
	conn, err := listener.Accept()
	require.NoError(t, errors.Join(err, listener.Close()))
	t.Cleanup(func() {
		HangUp(peer)
		HangUp(conn)
	})
	return peer, NewIntake(conn)
}

// A message of these tests is one byte, 1 + n*n*n times if it is n.
func sizeOf(first byte) int { return 1 + int(first)*int(first)*int(first) }

func message(first byte) []byte { return bytes.Repeat([]byte{first}, sizeOf(first)) }

func start(in *Intake, handle func(message []byte) error) (ended chan error) {
	ended = make(chan error, 1)
	go func() {
		ended <- in.Run(func(arrived []byte) (int, error) {
			if len(arrived) == 0 {
				return 1, nil
			}
			size := sizeOf(arrived[0])
			if size > len(arrived) {
				return size, nil
			}
			return size, handle(arrived[:size])
		})
	}()
	return ended
}

func TestMessagesComeWholeAndInOrderWhoeverReads(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sent := message(210) // more than the buffer that is kept
	for range 300 {
		sent = append(sent, message(byte(random.IntN(70)))...)
	}
	peer, in := connected(t)
	var got []byte
	ended := start(in, func(m []byte) error {
		got = append(got, m...)
		return nil
	})
	go func() {
		defer HangUp(peer)
		for rest := sent; len(rest) > 0; {
			n, _ := peer.Write(rest[:min(len(rest), 1+random.IntN(90_000))]) // a failure shows as missing bytes
			rest = rest[max(n, 1):]
		}
	}()
	for len(ended) == 0 {
		in.Poll()
		runtime.Gosched()
	}
	require.ErrorIs(t, <-ended, io.EOF)
	require.True(t, bytes.Equal(sent, got))
}

func TestMessagesAreHandledAfterPollingHasStopped(t *testing.T) {
	peer, in := connected(t)
	handled := make(chan bool)
	start(in, func([]byte) error {
		go func() { handled <- true }()
		return nil
	})
	for range 10 {
		in.Poll()
		_, err := peer.Write(message(2))
		require.NoError(t, err)
		<-handled
	}
}

func TestErrorThatAPollMeetsEndsRun(t *testing.T) {
	for range 20 {
		peer, in := connected(t)
		refusal := errors.New("refused")
		ended := start(in, func([]byte) error { return refusal })
		in.Poll()
		_, err := peer.Write(message(2))
		require.NoError(t, err)
		in.Poll()
		require.ErrorIs(t, <-ended, refusal)
	}
}
