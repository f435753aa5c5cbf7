package lattice

import (
	"context"
	"encoding/binary"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/variable"
)

// requestFor returns a request for a file with these bytes, which only a registered store can find.
func requestFor(t *testing.T, content []byte) backend.Request {
	t.Helper()
	path := filepath.Join(t.TempDir(), "field")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	store.Register("elsewhere", func(context.Context, *url.URL) (store.Location, error) {
		return store.Location{Store: store.Local(vfs.OS), Name: path}, nil
	})
	team, err := collective.Join(t.Context(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, team.Close()) })
	request := backend.Request{Path: "elsewhere://field", Team: team, Settings: backend.NewSettings()}
	request.Threads = 1
	return request
}

func TestReadsThroughAStore(t *testing.T) {
	request := requestFor(t, []byte{0, 0, 0, 1, 0, 0, 0, 2})
	require.NoError(t, RawField("n", variable.Encoding{Type: variable.Uint32}, []int{2}).ApplyTo(&request.Settings))
	source, err := engineOf(qcdfile.Raw).Open(t.Context(), request)
	require.NoError(t, err)
	_, step, err := source.Next(t.Context())
	require.NoError(t, err)
	got, err := step.Data(0).Read(t.Context(), model.Place{Size: 8}, backend.Stretch{Offset: 4, Size: 4, Target: make([]byte, 4)})
	require.NoError(t, err)
	assert.Equal(t, uint32(2), binary.NativeEndian.Uint32(got))
	assert.NoError(t, source.Close(t.Context()))
}

func TestHandsOnAFileOfAnotherFormat(t *testing.T) {
	request := requestFor(t, []byte("this is the start of some other format"))
	errNext := errors.New("the next back end was asked")
	_, err := recognise(func(context.Context, backend.Request) (backend.Source, error) { return nil, errNext })(t.Context(), request)
	assert.ErrorIs(t, err, errNext)
	_, err = recognise(nil)(t.Context(), request)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}
