package engine_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestStreamHasOneWriter(t *testing.T) {
	for range 50 {
		name := apiPath(t)
		writers, failures := make([]*engine.Engine, 4), make([]error, 4)
		var opening sync.WaitGroup
		for i := range writers {
			io := streamTCP.io(t, "RendezvousReaderCount", "0")
			opening.Go(func() { writers[i], failures[i] = io.Open(t.Context(), name, engine.Write) })
		}
		opening.Wait()
		opened := 0
		for i, w := range writers {
			if failures[i] != nil {
				apiRefused(t, failures[i], engine.ErrLocked, "another writer")
				continue
			}
			opened++
			require.NoError(t, errors.Join(apiOpen(t, streamTCP.io(t), name, engine.Read).Close(t.Context()), w.Close(t.Context())))
		}
		require.Equal(t, 1, opened)
		left, err := os.ReadDir(filepath.Dir(name))
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestStreamContactFileIsOwnerOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	name := apiPath(t)
	require.NoError(t, os.WriteFile(name+".sst", []byte("stale"), 0o666))
	streamTLS.writer(t, name)
	info, err := os.Stat(name + ".sst")
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestStreamSilentPeerTimesOut(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0") // the system accepts for it
	require.NoError(t, err)
	defer func() { assert.NoError(t, silent.Close()) }()
	name, io := apiPath(t), streamTCP.io(t, "OpenTimeoutSecs", "0.5")
	require.NoError(t, os.WriteFile(name+".sst", fmt.Appendf(nil, "#ADIOS2-SST v0\nnone\npaso {\"address\":%q}\n", silent.Addr()), 0o600))
	apiRefused(t, apiSecond(io.Open(t.Context(), name, engine.Read)), engine.ErrNotFound, "no writer after waiting", silent.Addr().String())
	assert.ErrorContains(t, apiSecond(io.Open(t.Context(), name, engine.Write)), "waiting for 1 of 1 readers")
}

func TestStreamSecureReaderWaitsOutAPlainContactFile(t *testing.T) {
	name := apiPath(t)
	require.NoError(t, os.WriteFile(name+".sst", streamContact(t, streamTCP.writer(t, apiPath(t))), 0o600))
	err := apiSecond(streamTLS.io(t, "OpenTimeoutSecs", "0.05").Open(t.Context(), name, engine.Read))
	apiRefused(t, err, engine.ErrNotFound, "no writer after waiting", "not secure")
}

func streamContact(t *testing.T, w *streamWriter) []byte {
	contact, err := os.ReadFile(w.Name() + ".sst")
	require.NoError(t, err)
	return contact
}

func TestStreamAdmitsOnlyWhoHasTheContactFile(t *testing.T) {
	secret, certificate := regexp.MustCompile(`"secret":"[^"]*"`), regexp.MustCompile(`,"certificate":"[^"]*"`)
	other := streamContact(t, streamTLS.writer(t, apiPath(t)))
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		contact := streamContact(t, w)
		wrong := [][]byte{secret.ReplaceAll(contact, secret.Find(other)), secret.ReplaceAll(contact, []byte(`"secret":""`))}
		if p == streamTLS {
			wrong = append(wrong, certificate.ReplaceAll(contact, certificate.Find(other)), certificate.ReplaceAll(contact, nil))
		}
		for _, text := range wrong {
			name := apiPath(t)
			require.NoError(t, os.WriteFile(name+".sst", text, 0o600))
			_, err := p.io(t, "OpenTimeoutSecs", "0.1", "SecureStream", "off").Open(w.ctx, name, engine.Read)
			require.ErrorIs(t, err, engine.ErrNotFound)
		}
		require.Empty(t, w.Counters().Readers)
		if p != streamTLS {
			apiRefused(t, apiSecond(streamTLS.io(t).Open(w.ctx, w.Name(), engine.Read)), errors.ErrUnsupported, "not secure")
		}
		r := w.reader("SecureStream", "off")
		w.steps(1)
		streamExpect(t, r, 0)
		assert.Equal(t, string(p), r.Counters().Readers[0].Path)
	})
}
