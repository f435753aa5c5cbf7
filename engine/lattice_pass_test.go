package engine_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/lattice"
)

// latLargeShape is that of a field which even in 32 bits is over the 8 MiB that Open keeps.
var latLargeShape = []int{4, 18, 20, 22}

var latLarge = sync.OnceValue(func() []lattice.Gauge { return latField(1, selection.All(latLargeShape...)) })

// latIO returns an IO for a gauge field's file, which may be raw binary.
func latIO(path string, shape []int, options ...engine.Option) *engine.IO {
	if filepath.Ext(path) == ".raw" {
		return latRawIO(append(options, engine.RawField("gauge", latGaugeCodec(64, 3).Encoding(), shape...))...)
	}
	return engine.DeclareIO("sim", options...)
}

func latWriteLarge(t *testing.T, path string, options ...engine.Option) {
	io := latIO(path, latLargeShape, options...)
	u := apiDefine[lattice.Gauge](t, io, "gauge", engine.Shape(latLargeShape...))
	w, err := io.Open(t.Context(), path, engine.Write, latRounding(path)...)
	require.NoError(t, err)
	require.NoError(t, errors.Join(u.PutDeferred(w, latLarge()), w.Close(t.Context())))
}

func latLargeFile(t *testing.T, extension string) string {
	path := filepath.Join(t.TempDir(), "u"+extension)
	latWriteLarge(t, path)
	return path
}

func TestAWholeFieldIsReadInOnePass(t *testing.T) {
	// A header is looked for in the first bytes, and openQCD's order of links in a sample.
	const besides = 512 << 10
	wantPlaquette, _, err := lattice.Plaquette(latLargeShape, latLarge())
	require.NoError(t, err)
	got := make([]lattice.Gauge, len(latLarge()))
	for _, extension := range append(slices.Clone(latExtensions), ".raw") {
		files, path := vfstest.New(), "/u"+extension
		latWriteLarge(t, path, engine.OnFS(files))
		content, err := files.ReadFile(path)
		require.NoError(t, err)
		for _, check := range []engine.Check{engine.CheckAll, engine.CheckSums} {
			clear(got)
			before := files.BytesRead()
			r := apiOpen(t, latIO(path, latLargeShape, engine.OnFS(files), engine.LatticeCheck(check)), path, engine.ReadRandomAccess)
			require.NoError(t, apiInquire[lattice.Gauge](t, r, "gauge").Get(t.Context(), r, got))
			assert.True(t, slices.Equal(latLarge(), got), extension)
			plaquette, err := engine.InquireAttribute[float64](r, "gauge/plaquette")
			if check == engine.CheckAll {
				assert.InDelta(t, wantPlaquette, plaquette, 1e-14)
			} else {
				assert.ErrorIs(t, err, engine.ErrNotFound)
			}
			require.NoError(t, r.Close(t.Context()))
			assert.InDelta(t, len(content), files.BytesRead()-before, besides, extension)
		}
	}
}

func TestASmallLatticeFileIsKeptFromOpen(t *testing.T) {
	for _, extension := range latExtensions {
		path := latOld(t, extension)
		r := apiOpen(t, engine.DeclareIO("reader"), path, engine.ReadRandomAccess)
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		assert.Equal(t, latField(1, selection.All(latShape...)), apiRead[lattice.Gauge](t, r, "gauge"))
	}
}

func TestTheFirstPassFillsAnyMemory(t *testing.T) {
	all := selection.All(latLargeShape...)
	evenOdd, err := lattice.EvenOdd(all)
	require.NoError(t, err)
	for _, extension := range []string{".milc", ".openqcd"} {
		path := latLargeFile(t, extension)
		open := func(options ...engine.Option) *engine.Engine {
			return apiOpen(t, engine.DeclareIO("reader", options...), path, engine.ReadRandomAccess)
		}
		unchecked := open(engine.LatticeCheck(engine.CheckNothing))
		padded := selection.Box{Start: []int{0, 1, 0, 1}, Count: []int{4, 20, 20, 24}}
		for _, c := range []struct {
			selector engine.Selector
			sites    int
		}{{engine.Reordered(evenOdd), all.Size()}, {engine.InMemory(padded), padded.Size()}} {
			want, got := make([]lattice.Gauge, c.sites), make([]lattice.Gauge, c.sites)
			require.NoError(t, apiInquire[lattice.Gauge](t, unchecked, "gauge").Get(t.Context(), unchecked, want, c.selector))
			r := open()
			require.NoError(t, apiInquire[lattice.Gauge](t, r, "gauge").Get(t.Context(), r, got, c.selector))
			assert.True(t, slices.Equal(want, got), extension)
		}
		r := open(engine.LatticePrecision(32), engine.LatticeRows(2))
		assert.True(t, slices.Equal(latLarge(), apiRead[lattice.Gauge](t, r, "gauge")), extension)
	}
}

func TestGoroutinesShareTheFirstPass(t *testing.T) {
	r := apiOpen(t, engine.DeclareIO("reader"), latLargeFile(t, ".openqcd"), engine.ReadRandomAccess)
	u := apiInquire[lattice.Gauge](t, r, "gauge")
	var group sync.WaitGroup
	for _, part := range []latPart{{}, {[]int{2, 3}, 1}, {[]int{1, 1, 2}, 1}} {
		group.Go(func() {
			box := part.box(latLargeShape)
			got, err := u.Read(t.Context(), r, engine.In(box))
			assert.NoError(t, err)
			assert.True(t, slices.Equal(latField(1, box), got), part)
		})
	}
	group.Wait()
}

func TestWhateverNeedsALargeFieldFindsItsDamage(t *testing.T) {
	ctx := t.Context()
	get := func(selectors ...engine.Selector) func(*engine.Engine) error {
		return func(r *engine.Engine) error {
			return apiSecond(apiInquire[lattice.Gauge](t, r, "gauge").Read(ctx, r, selectors...))
		}
	}
	corner := get(engine.In(selection.All(1, 1, 1, 1)))
	for extension, message := range map[string]string{".ildg": "checksum", ".openqcd": "plaquette"} {
		path := latLargeFile(t, extension)
		latOverwrite(t, path, 8<<20, slices.Repeat([]byte{0x41}, 1000))
		for _, call := range []func(*engine.Engine) error{
			get(), corner, (*engine.Engine).Damage,
			func(r *engine.Engine) error { return apiSecond(engine.InquireAttribute[float64](r, "gauge/plaquette")) },
			func(r *engine.Engine) error { return apiSecond(r.Attributes()) },
		} {
			r := apiOpen(t, engine.DeclareIO("reader"), path, engine.ReadRandomAccess)
			apiRefused(t, call(r), engine.ErrDamaged, path, message)
			apiRefused(t, corner(r), engine.ErrDamaged, path, message)
			assert.NoError(t, r.Close(ctx))
		}
		apiRefused(t, latTryOpen(t, path), engine.ErrDamaged, path, message)
		apiRefused(t, apiSecond(engine.DeclareIO("verify").Verify(ctx, path)), engine.ErrDamaged, path, message)
		assert.NoError(t, apiOpen(t, engine.DeclareIO("reader"), path, engine.Read).Abandon(ctx))
	}
}

func TestALargeFieldMustNotChangeAfterOpen(t *testing.T) {
	for _, extension := range []string{".nersc", ".openqcd", ".raw"} {
		path := latLargeFile(t, extension)
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))) // for a file system with a coarse clock
		io := latIO(path, latLargeShape, engine.LatticeCheck(engine.CheckSums))
		checked, fresh := apiOpen(t, io, path, engine.ReadRandomAccess), apiOpen(t, io, path, engine.ReadRandomAccess)
		apiRead[lattice.Gauge](t, checked, "gauge")
		latOverwrite(t, path, 8<<20, []byte{0x3f, 0xe1})
		for _, r := range []*engine.Engine{checked, fresh} {
			apiRefused(t, apiSecond(apiInquire[lattice.Gauge](t, r, "gauge").Read(t.Context(), r)), engine.ErrDamaged, path)
		}
	}
}

func TestAFirstPassThatFailedToReadIsMadeAgain(t *testing.T) {
	r := apiOpen(t, engine.DeclareIO("reader"), latLargeFile(t, ".openqcd"), engine.ReadRandomAccess)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, apiSecond(apiInquire[lattice.Gauge](t, r, "gauge").Read(ended, r)), context.Canceled)
	assert.True(t, slices.Equal(latLarge(), apiRead[lattice.Gauge](t, r, "gauge")))
}

func TestALargeDDalphaAMGFileIsNeverScrambled(t *testing.T) {
	path := latDDalphaAMGOf(t, latLargeShape, latLarge(), 1)
	io := engine.DeclareIO("reader", engine.LatticeCheck(engine.CheckSums))
	assert.True(t, slices.Equal(latLarge(), apiRead[lattice.Gauge](t, apiOpen(t, io, path, engine.ReadRandomAccess), "gauge")))

	require.NoError(t, os.Rename(path, path+".openqcd"))
	r := apiOpen(t, io, path+".openqcd", engine.ReadRandomAccess)
	apiRefused(t, apiSecond(apiInquire[lattice.Gauge](t, r, "gauge").Read(t.Context(), r)), errors.ErrUnsupported, "DDalphaAMG")
}

// latGarblingFS gives wrong bytes for time slice 1 of a large openQCD file, once each part has had its sound reads.
type latGarblingFS struct {
	vfs.FS
	soundReads int

	mutex    sync.Mutex
	reads    map[int64]int // by offset
	isMended bool
}

type latGarblingFile struct {
	vfs.File
	files *latGarblingFS
}

func (g *latGarblingFS) Open(name string, flag int) (vfs.File, error) {
	file, err := g.FS.Open(name, flag)
	if err != nil {
		return nil, err
	}
	return latGarblingFile{file, g}, nil
}

func (f latGarblingFile) ReadAt(dst []byte, offset int64) (int, error) {
	const headerSize, siteSize = 24, 576
	n, err := f.File.ReadAt(dst, offset)
	sliceSize := int64(len(latLarge()) / latLargeShape[0] * siteSize)
	g := f.files
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.isMended || n < siteSize || (offset-headerSize)/sliceSize != 1 {
		return n, err
	}
	g.reads[offset]++
	if g.reads[offset] > g.soundReads {
		clear(dst[:n])
	}
	return n, err
}

func TestWhatAPassReadsOnlyAsANeighbourIsNotTakenAsChecked(t *testing.T) {
	const path = "/u.openqcd"
	files := vfstest.New()
	latWriteLarge(t, path, engine.OnFS(files))
	// A rank that is alone comes to slice 1 a second time, and the second of two ranks comes to it last.
	for _, soundReads := range [][]int{{1}, {math.MaxInt, 0}} {
		ranksSucceed(t, len(soundReads), func(ctx context.Context, rank int, ranks engine.Option) error {
			garbling := &latGarblingFS{FS: files, soundReads: soundReads[rank], reads: map[int64]int{}}
			r, err := engine.DeclareIO("reader", engine.OnFS(garbling), ranks).Open(ctx, path, engine.ReadRandomAccess)
			if err != nil {
				return err
			}
			assert.NoError(t, r.Damage())
			garbling.isMended = true
			got, err := apiInquire[lattice.Gauge](t, r, "gauge").Read(ctx, r)
			assert.True(t, slices.Equal(latLarge(), got), "rank %d of %d", rank, len(soundReads))
			return errors.Join(err, r.Close(ctx))
		})
	}
}
