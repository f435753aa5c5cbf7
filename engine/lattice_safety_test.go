package engine_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

func TestMILCDoesNotRoundUnasked(t *testing.T) {
	path := latOld(t, ".milc")
	write := func(definitions ...engine.Definition) error {
		io := engine.DeclareIO("sim")
		u := apiDefine[lattice.Gauge](t, io, "gauge", append(definitions, engine.Shape(latShape...))...)
		w, err := io.Open(t.Context(), path, engine.Write)
		require.NoError(t, err)
		return errors.Join(u.Put(w, latField(2, selection.All(latShape...))), w.Close(t.Context()))
	}
	apiRefused(t, write(), engine.ErrInvalid, "gauge", "round", "LatticePrecision")
	latHas(t, path, 1)
	require.NoError(t, write(engine.StoredAs(latGaugeCodec(32, 3))))
	latHas(t, path, 2)
}

func latAttributes(t *testing.T, path string) map[string]variable.Attribute {
	attributes, err := apiOpen(t, engine.DeclareIO("reader"), path, engine.ReadRandomAccess).Attributes()
	require.NoError(t, err)
	byName := map[string]variable.Attribute{}
	for _, a := range attributes {
		byName[a.Name] = a
	}
	return byName
}

func TestLatticeFilesKeepAProgramsAttributes(t *testing.T) {
	write := func(extension string) string {
		io := engine.DeclareIO("sim")
		require.NoError(t, errors.Join(
			engine.DefineAttribute(io, "beta", 6.0),
			engine.DefineAttribute(io, "CHECKSUM", int8(-128)),
			engine.DefineAttribute(io, "seed", uint64(math.MaxUint64)),
			engine.DefineAttribute(io, "phase", complex64(1-2i)),
			engine.DefineAttribute(io, "gauge/date", 20240229),
			engine.DefineAttribute(io, "gauge/datatype", "quenched"),
			engine.DefineAttribute(io, "run/plaquette", 0.5),
			engine.DefineAttribute(io, "empty", ""),
			engine.DefineAttribute(io, "a name; with: = in it", "END_HEADER\nEND_ HEADER <β>,"+strings.Repeat(" long", 300)),
			engine.DefineAttributeArray(io, "one", []string{"a"}),
			engine.DefineAttributeArray(io, "bytes", []uint8{2, 0, 255}),
			engine.DefineAttributeArray(io, "masses", []float32{0.1, float32(math.Inf(-1)), float32(math.NaN()), 1e-45}),
		))
		path := filepath.Join(t.TempDir(), "u"+extension)
		require.NoError(t, latWrite(t.Context(), io, path, engine.Write, 1, latPart{}))
		return path
	}
	want := latAttributes(t, write(".bp"))
	for _, extension := range []string{".nersc", ".ildg", ".scidac"} {
		path := write(extension)
		got := latAttributes(t, path)
		for name := range want {
			assert.Equal(t, want[name], got[name], extension)
		}
		changed := bytes.Replace(latBytes(t, path), []byte("beta:float64:6"), []byte("beta:float64:7"), 1)
		require.NoError(t, os.WriteFile(path, changed, 0o600))
		apiRefused(t, latTryOpen(t, path), engine.ErrDamaged, "beta")
		assert.NoError(t, latTryOpen(t, path, engine.LatticeCheck(engine.CheckNothing)))
	}
}

func TestLatticeFilesDropAttributesOnlyOnRequest(t *testing.T) {
	for extension, text := range map[string]string{".milc": "a", ".openqcd": "a", ".nersc": strings.Repeat("a", 100<<10)} {
		path := latOld(t, extension)
		write := func(drop string) error {
			io := engine.DeclareIO("sim")
			require.NoError(t, errors.Join(io.SetParameter("LatticeDropAttributes", drop), engine.DefineAttribute(io, "input", text)))
			return latWrite(t.Context(), io, path, engine.Write, 2, latPart{})
		}
		apiRefused(t, write("off"), engine.ErrInvalid, `"input"`, "LatticeDropAttributes")
		latHas(t, path, 1)
		require.NoError(t, write("on"))
		latHas(t, path, 2)
	}
}

func latOverwrite(t *testing.T, path string, offset int, b []byte) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	require.NoError(t, errors.Join(apiSecond(f.WriteAt(b, int64(offset))), f.Close()))
}

func TestLatticeGetChecksWhatItReadsOnSeveralRanks(t *testing.T) {
	all := selection.All(latShape...)
	for _, extension := range append(slices.Clone(latExtensions), ".raw") {
		path := filepath.Join(t.TempDir(), "u"+extension)
		for _, option := range []engine.Option{engine.LatticeCheck(engine.CheckAll), engine.LatticeCheck(engine.CheckSums), engine.LatticePrecision(32)} {
			require.NoError(t, latWrite(t.Context(), latIO(path, latShape), path, engine.Write, 1, latPart{}))
			ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
				r, err := latIO(path, latShape, option, ranks).Open(ctx, path, engine.ReadRandomAccess)
				if err != nil {
					return err
				}
				if rank == 0 {
					latOverwrite(t, path, len(latBytes(t, path))-1000, []byte{0x3f, 0xe1})
					u := apiInquire[lattice.Gauge](t, r, "gauge")
					apiRefused(t, apiSecond(u.Read(ctx, r)), engine.ErrDamaged, path, "changed since it was opened")
					untouched := selection.Box{Start: []int{1, 1, 1, 3}, Count: []int{2, 1, 2, 4}}
					assert.Equal(t, latField(1, untouched), apiRead[lattice.Gauge](t, r, "gauge", engine.In(untouched)))
					assert.Error(t, apiSecond(u.Read(ctx, r, engine.In(latPart{[]int{6}, 5}.box(all.Count)))))
				}
				return r.Close(ctx)
			})
		}
	}
}

func TestRawFieldsAreWrittenInTheOrderInWhichTheyAreRead(t *testing.T) {
	encoding := lattice.Codec[lattice.Real](lattice.IEEE64).Encoding()
	declare := func() *engine.IO {
		return latRawIO(engine.RawField("z", encoding, 1), engine.RawField("a", encoding, 1))
	}
	io, path := declare(), filepath.Join(t.TempDir(), "u")
	a, z := apiDefine[lattice.Real](t, io, "a", engine.Shape(1)), apiDefine[lattice.Real](t, io, "z", engine.Shape(1))
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	require.NoError(t, errors.Join(a.Put(w, []lattice.Real{1}), z.Put(w, []lattice.Real{26}), w.Close(t.Context())))
	assert.Equal(t, []lattice.Real{26}, apiRead[lattice.Real](t, apiOpen(t, declare(), path, engine.ReadRandomAccess), "z"))
}

// latGaugedField has a plaquette near 1 if roughness is small, and near 0 at 2π. Its links are diagonal, and not near 1.
func latGaugedField(roughness float64) []lattice.Gauge {
	random := rand.New(rand.NewPCG(3, 4))
	sites := make([]lattice.Gauge, selection.All(latShape...).Size())
	gauge := make([][2]float64, len(sites))
	for n := range gauge {
		gauge[n] = [2]float64{2 * math.Pi * random.Float64(), 2 * math.Pi * random.Float64()}
	}
	for n := range sites {
		stride := 1
		for mu, extent := range apiReversed(latShape) {
			x := n / stride % extent
			ahead := n + ((x+1)%extent-x)*stride
			a := gauge[n][0] - gauge[ahead][0] + roughness*random.Float64()
			b := gauge[n][1] - gauge[ahead][1] + roughness*random.Float64()
			sites[n][mu] = lattice.Link{{0: cmplx.Rect(1, a)}, {1: cmplx.Rect(1, b)}, {2: cmplx.Rect(1, -a-b)}}
			stride *= extent
		}
	}
	return sites
}

// latDDalphaAMG writes a file that states the field's plaquette, times a factor.
func latDDalphaAMG(t *testing.T, sites []lattice.Gauge, factor float64) string {
	return latDDalphaAMGOf(t, latShape, sites, factor)
}

func latDDalphaAMGOf(t *testing.T, shape []int, sites []lattice.Gauge, factor float64) string {
	plaquette, _, err := lattice.Plaquette(shape, sites)
	require.NoError(t, err)
	var file bytes.Buffer
	for _, extent := range shape {
		require.NoError(t, binary.Write(&file, binary.LittleEndian, int32(extent)))
	}
	require.NoError(t, binary.Write(&file, binary.LittleEndian, 3*plaquette*factor))
	for _, site := range sites {
		slices.Reverse(site[:])
		file.Write(raw.Bytes(site[:]))
	}
	path := filepath.Join(t.TempDir(), "conf")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

func TestDDalphaAMGFilesAreNeverScrambled(t *testing.T) {
	smooth, hot := latGaugedField(1), latGaugedField(2*math.Pi)
	// Either order of links that are so near 1 has the stated plaquette, within 1e-6.
	cold := make([]lattice.Gauge, len(hot))
	for n := range cold {
		for mu := range 4 {
			angle := 1e-4 * cmplx.Phase(smooth[n][mu][0][0])
			cold[n][mu] = lattice.Link{{0: cmplx.Rect(1, angle)}, {1: cmplx.Rect(1, -angle)}, {2: 1}}
		}
	}
	for _, check := range []engine.Check{engine.CheckAll, engine.CheckSums, engine.CheckNothing} {
		readsRight := func(path string, want []lattice.Gauge) {
			t.Helper()
			ranksSucceed(t, 2, func(ctx context.Context, _ int, ranks engine.Option) error {
				r, err := engine.DeclareIO("reader", ranks, engine.LatticeCheck(check)).Open(ctx, path, engine.ReadRandomAccess)
				if err != nil {
					return err
				}
				u := apiInquire[lattice.Gauge](t, r, "gauge")
				got, err := u.Read(ctx, r)
				assert.Equal(t, "DDalphaAMG", r.Dataset().Format)
				assert.Equal(t, latShape, u.Shape())
				assert.True(t, slices.Equal(want, got), "the links are scrambled")
				return errors.Join(err, r.Close(ctx))
			})
		}
		readsRight(latDDalphaAMG(t, smooth, 1), smooth)
		readsRight(latDDalphaAMG(t, hot, 1), hot)
		readsRight(latDDalphaAMG(t, cold, 1), cold)
		if check == engine.CheckAll {
			apiRefused(t, latTryOpen(t, latDDalphaAMG(t, smooth, 0)), engine.ErrDamaged, "plaquette")
			continue
		}
		readsRight(latDDalphaAMG(t, smooth, 0), smooth)
		apiRefused(t, latTryOpen(t, latDDalphaAMG(t, hot, 5), engine.LatticeCheck(check)), errors.ErrUnsupported, "DDalphaAMG")
	}
}

func TestLatticeDraftIsAsPrivateAsTheFile(t *testing.T) {
	path := latOld(t, ".nersc")
	require.NoError(t, os.Chmod(path, 0o600))
	want, err := os.Stat(path)
	require.NoError(t, err)
	allPrivate := func(count int) {
		names, err := filepath.Glob(path + "*")
		require.NoError(t, err)
		require.Len(t, names, count)
		for _, name := range names {
			got, err := os.Stat(name)
			require.NoError(t, err)
			assert.Equal(t, want.Mode(), got.Mode(), name)
		}
	}
	w, err := latBegin(t.Context(), engine.DeclareIO("sim"), path, engine.Write, 2, latPart{})
	require.NoError(t, err)
	allPrivate(2)
	require.NoError(t, errors.Join(w.EndStep(t.Context()), w.Close(t.Context())))
	allPrivate(1)
}

func TestLatticeWriterLeavesTheUsersFiles(t *testing.T) {
	path := latOld(t, ".ildg")
	for _, suffix := range []string{".replacing", ".replacing-notes"} {
		require.NoError(t, os.WriteFile(path+suffix, []byte("mine"), 0o600))
		require.NoError(t, latWrite(t.Context(), engine.DeclareIO("sim"), path, engine.Write, 2, latPart{}))
		assert.Equal(t, "mine", string(latBytes(t, path+suffix)))
	}
	for name, existed := range map[string]bool{"old": true, "new": false} {
		path := filepath.Join(t.TempDir(), name)
		if existed {
			require.NoError(t, os.WriteFile(path, nil, 0o600))
		}
		require.Error(t, apiOpen(t, latRawIO(engine.RawOffset(8)), path, engine.Write).Close(t.Context()))
		_, err := os.Stat(path)
		assert.Equal(t, existed, err == nil, fmt.Sprint(name, err))
	}
}
