package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/testenv"
)

// bareStore is a remote store in memory, with no locks, watching or listing.
type bareStore struct {
	mutex    sync.Mutex
	files    map[string]*bareFile
	requests atomic.Int64
	// onRequest may be set while no reader is at work.
	onRequest func() error
}

type bareFile struct {
	store         *bareStore
	name, version string
	bytes         []byte
}

const (
	bareURL         = "bare://host/"
	bareRequestSize = 1 << 20
)

// newBareStore returns what bareURL leads to, with a copy of a folder.
func newBareStore(t *testing.T, folder string) *bareStore {
	s := new(bareStore)
	s.upload(t, folder)
	store.Register("bare", func(_ context.Context, address *url.URL) (store.Location, error) {
		return store.Location{Store: s, Name: strings.TrimPrefix(address.Path, "/")}, nil
	})
	return s
}

// upload replaces all files at once.
func (s *bareStore) upload(t *testing.T, folder string) {
	files := map[string]*bareFile{}
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, name))
		files[name] = &bareFile{store: s, name: name, version: fmt.Sprint(crc32.ChecksumIEEE(content)), bytes: content}
		return err
	}))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files = files
}

func (s *bareStore) request(ctx context.Context, name string) (*bareFile, error) {
	s.requests.Add(1)
	if s.onRequest != nil {
		if err := s.onRequest(); err != nil {
			return nil, err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.files[name], ctx.Err()
}

func (*bareStore) Traits() store.Traits { return store.Traits{Remote: true} }

func (s *bareStore) Open(ctx context.Context, name string) (store.File, error) {
	file, err := s.request(ctx, name)
	if err == nil && file == nil {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f *bareFile) ReadAt(ctx context.Context, buffer []byte, offset int) (int, error) {
	now, err := f.store.request(ctx, f.name)
	if err != nil {
		return 0, err
	}
	if now == nil || now.version != f.version {
		return 0, errs.ErrRewound
	}
	return bytes.NewReader(f.bytes).ReadAt(buffer, int64(offset))
}

func (f *bareFile) Size(context.Context) (int, error) { return len(f.bytes), nil }
func (f *bareFile) Version() string                   { return f.version }
func (*bareFile) RequestSize() int                    { return bareRequestSize }
func (*bareFile) Live() store.Live                    { return nil }
func (*bareFile) Close() error                        { return nil }

// bareRun writes a closed dataset whose array "u" counts up from first plus the step, and returns its folder.
func bareRun(t *testing.T, steps, first int) string {
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(8))
	path := apiPath(t)
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), steps, func(w *engine.Engine, step int) error {
		return u.Put(w, apiRamp(first+step, 8))
	}))
	return filepath.Dir(path)
}

func TestBareStoreGivesEveryFormat(t *testing.T) {
	folder := testenv.Fixture("2.12.1")
	newBareStore(t, folder)
	for _, name := range []string{
		"bp3_basic.bp", "bp3_agg2.bp", "bp3_attrs.bp", "bp4_basic.bp", "bp4_agg4.bp", "bp4_append.bp", "bp4_colmajor.bp",
		"bp5_basic.bp", "bp5_agg4.bp", "bp5_attrs.bp", "bp5_flush.bp", "bp5_bzip2.bp", "bp5_empty.bp",
	} {
		t.Run(name, func(t *testing.T) {
			for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
				want, err := play.Read(t.Context(), engine.DeclareIO("reader"), filepath.Join(folder, name), mode)
				require.NoError(t, err)
				for _, n := range []int{1, 3} {
					ranksSucceed(t, n, func(ctx context.Context, _ int, ranks engine.Option) error {
						got, err := play.Read(ctx, engine.DeclareIO("reader", ranks), bareURL+name, mode)
						return errors.Join(err, want.Diff(got))
					})
				}
			}
			require.NoError(t, play.Verify(t.Context(), engine.DeclareIO("reader"), bareURL+name))
		})
	}
}

func TestBareStoreIsAskedLittle(t *testing.T) {
	const steps = 5000
	s := newBareStore(t, bareRun(t, steps, 0))
	r := apiOpen(t, engine.DeclareIO("reader"), bareURL+"run.bp", engine.ReadRandomAccess)
	require.Equal(t, apiRamp(0, 8), apiRead[float64](t, r, "u", engine.AtStep(0)))
	t.Log(s.requests.Load())
	require.LessOrEqual(t, s.requests.Swap(0), int64(16))

	h, err := play.Read(t.Context(), engine.DeclareIO("reader"), bareURL+"run.bp", engine.Read)
	require.NoError(t, err)
	require.Len(t, h.Steps, steps)
	t.Log(s.requests.Load())
	require.LessOrEqual(t, s.requests.Load(), int64(steps/100))
}

func TestBareStoreNeverMixesVersions(t *testing.T) {
	for _, dataIsOpen := range []bool{false, true} {
		s := newBareStore(t, bareRun(t, 3, 0))
		r := apiOpen(t, engine.DeclareIO("reader"), bareURL+"run.bp", engine.Read)
		require.NoError(t, r.BeginStep(t.Context()))
		if dataIsOpen {
			apiRead[float64](t, r, "u")
		}
		s.upload(t, bareRun(t, 4, 100))
		require.ErrorIs(t, apiSecond(apiInquire[float64](t, r, "u").Read(t.Context(), r)), engine.ErrRewound)
		require.NoError(t, r.EndStep(t.Context()))
		require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrRewound)
		require.NoError(t, r.BeginStep(t.Context()))
		require.Equal(t, apiRamp(100, 8), apiRead[float64](t, r, "u"))
	}
}

func TestBareStoreIsPolled(t *testing.T) {
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(8))
	path := apiPath(t)
	w := apiOpen(t, io, path, engine.Write)
	s := newBareStore(t, filepath.Dir(path))
	r := apiOpen(t, engine.DeclareIO("reader"), bareURL+"run.bp", engine.Read)
	for step := range 3 {
		require.NoError(t, errors.Join(w.BeginStep(t.Context()), u.Put(w, apiRamp(step, 8)), w.EndStep(t.Context())))
		s.requests.Store(0)
		s.onRequest = func() error {
			if s.requests.Load() == 3 { // so the reader has had to wait
				s.upload(t, filepath.Dir(path))
			}
			return nil
		}
		require.NoError(t, r.BeginStep(t.Context()))
		require.Equal(t, apiRamp(step, 8), apiRead[float64](t, r, "u"))
		require.NoError(t, r.EndStep(t.Context()))
	}
	require.NoError(t, w.Close(t.Context()))
	s.upload(t, filepath.Dir(path))
	require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrEndOfStream)
}

func TestBareStoreFailsAnyRequest(t *testing.T) {
	folder := testenv.Fixture("2.12.1")
	s := newBareStore(t, folder)
	broken := errors.New("connection lost")
	for _, name := range []string{"bp3_colmajor.bp", "bp4_colmajor.bp", "bp5_colmajor.bp"} {
		for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
			s.onRequest = nil
			s.requests.Store(0)
			want, err := play.Read(t.Context(), engine.DeclareIO("reader"), bareURL+name, mode)
			require.NoError(t, err)
			for failing := range s.requests.Load() {
				var made atomic.Int64
				s.onRequest = func() error {
					if made.Add(1) == failing+1 {
						return broken
					}
					return nil
				}
				got, err := play.Read(t.Context(), engine.DeclareIO("reader"), bareURL+name, mode)
				if !errors.Is(err, broken) {
					require.NoError(t, errors.Join(err, want.Diff(got)), "%s, mode %v, request %d", name, mode, failing)
				}
			}
		}
	}
}

func TestURLsThatLeadNowhere(t *testing.T) {
	t.Chdir(t.TempDir())
	newBareStore(t, ".")
	io := engine.DeclareIO("reader")
	apiRefused(t, apiSecond(io.Open(t.Context(), bareURL+"run.bp", engine.Read)), fs.ErrNotExist, "no such dataset")
	apiRefused(t, apiSecond(io.Open(t.Context(), "unknown://host/run.bp", engine.Read)), errors.ErrUnsupported, "unknown://")
	for _, pattern := range []string{"out_*.bp", "out_?.bp", "out_[12].bp"} {
		apiRefused(t, apiSecond(io.Open(t.Context(), bareURL+pattern, engine.Read)), fs.ErrNotExist, "cannot be a pattern")
	}
	for _, mode := range []engine.Mode{engine.Write, engine.Append, engine.Replace} {
		apiRefused(t, apiSecond(io.Open(t.Context(), bareURL+"run.bp", mode)), errors.ErrUnsupported, "does not write to a URL")
	}
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Empty(t, left)
}
