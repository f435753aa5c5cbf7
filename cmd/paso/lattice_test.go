package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable/lattice"
)

// Samples of one gauge field. The first has three rows of 32 bits, which every format can hold.
const (
	milcSample = "milc_4x4x4x4.milc"
	cpsSample  = "cps_4x4x4x8_ieee64little.nersc"
	gridSample = "grid-written/gauge_2x4x2x6.nersc"
)

func sample(t *testing.T, name string) string { return testenv.Shared(t, "data", "lattice", name) }

// known is what another program has computed of a sample.
type known struct {
	Format    string
	Dims      []int
	Plaquette *struct{ Recomputed float64 }
	LinkTrace *struct{ Recomputed float64 } `json:"link_trace"`
}

// eachSample leaves out raw binary, whose layout the commands must be told.
func eachSample(t *testing.T, test func(t *testing.T, path string, want known)) {
	var expected struct{ Files map[string]known }
	require.NoError(t, json.Unmarshal(contentOf(t, sample(t, "expected.json")), &expected))
	require.NotEmpty(t, expected.Files)
	for name, want := range expected.Files {
		if want.Format != "grid-raw" {
			t.Run(name, func(t *testing.T) { test(t, sample(t, name), want) })
		}
	}
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// convertedTo returns the path of a copy of in with the given extension.
func convertedTo(t *testing.T, in, extension string, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out"+extension)
	require.Equal(t, result{}, paso(t.Context(), append([]string{"convert", in, out}, flags...)...))
	return out
}

func linksOf(t *testing.T, path string) []lattice.Gauge {
	t.Helper()
	links, _, err := engine.Load[lattice.Gauge](t.Context(), path, "gauge")
	require.NoError(t, err)
	return links
}

// restated matches the plaquettes and link traces, which a writer states afresh with all their digits.
var restated = regexp.MustCompile(`/(plaquette|link_trace)$|<(plaq|linktr|plaquette|link_trace)>[^<]*`)

// stored is a file's format, its attributes, and each variable's layout and bytes.
type stored struct {
	format     string
	attributes map[string][]string
	layouts    map[string]string
	payloads   map[string]string
}

func storedIn(t *testing.T, path string) stored {
	t.Helper()
	r, err := engine.DeclareIO("test").Open(t.Context(), path, engine.ReadRandomAccess)
	require.NoError(t, err)
	defer func() { assert.NoError(t, r.Close(t.Context())) }()
	s := stored{r.Dataset().Format, map[string][]string{}, map[string]string{}, map[string]string{}}
	attributes, err := r.Attributes()
	require.NoError(t, err)
	for _, a := range attributes {
		for i := range a.Len() {
			if !restated.MatchString(a.Name) {
				s.attributes[a.Name] = append(s.attributes[a.Name], restated.ReplaceAllString(a.At(i).String(), ""))
			}
		}
	}
	variables, err := r.Summaries()
	require.NoError(t, err)
	for _, summary := range variables {
		v, err := engine.InquireBytes(r, summary.Name)
		require.NoError(t, err)
		payload, err := v.Read(t.Context(), r)
		require.NoError(t, err)
		s.layouts[summary.Name] = fmt.Sprint(summary.Type, summary.Shape)
		s.payloads[summary.Name] = fmt.Sprintf("%x", sha256.Sum256(payload))
	}
	return s
}

func TestVerifyGivesEachSampleItsKnownValues(t *testing.T) {
	eachSample(t, func(t *testing.T, path string, want known) {
		for _, path := range []string{path, convertedTo(t, path, ".bp")} {
			got := paso(t.Context(), "verify", "--json", path)
			require.Equal(t, exitGood, got.status, got)
			var v struct {
				OK        bool
				Dims      []int
				Plaquette float64
				LinkTrace float64 `json:"link_trace"`
			}
			require.NoError(t, json.Unmarshal([]byte(got.stdout), &v))
			assert.True(t, v.OK)
			if want.Plaquette != nil {
				assert.Equal(t, want.Dims, v.Dims, path)
				assert.InDelta(t, want.Plaquette.Recomputed, v.Plaquette, 1e-12, path)
				assert.InDelta(t, want.LinkTrace.Recomputed, v.LinkTrace, 1e-12, path)
			}
		}
	})
	assert.Contains(t, paso(t.Context(), "verify", sample(t, cpsSample)).stdout, "gauge: dims [4 4 4 8], plaquette 0.598545559083, link trace -0.000774184637607\n")
}

func TestEachSampleComesBackFromBP5(t *testing.T) {
	eachSample(t, func(t *testing.T, path string, _ known) {
		want, got := storedIn(t, path), storedIn(t, convertedTo(t, convertedTo(t, path, ".bp"), filepath.Ext(path)))
		assert.Equal(t, want.layouts, got.layouts)
		assert.Equal(t, want.payloads, got.payloads)
		for name, values := range want.attributes {
			assert.Subset(t, got.attributes[name], values, name)
		}
	})
	milc := sample(t, milcSample)
	assert.True(t, bytes.Equal(contentOf(t, milc), contentOf(t, convertedTo(t, convertedTo(t, milc, ".bp"), ".milc"))))
}

func TestConvertBetweenAllFormats(t *testing.T) {
	formats := []string{"NERSC", "ILDG", "SciDAC", "MILC", "openQCD", "BP5"}
	extension := func(format string) string { return "." + strings.TrimSuffix(strings.ToLower(format), "5") }
	want := linksOf(t, sample(t, milcSample))
	for _, from := range formats {
		in := convertedTo(t, sample(t, milcSample), extension(from))
		for _, to := range formats {
			var flags []string
			if from == "openQCD" && to == "MILC" {
				flags = []string{"--precision=32"}
			}
			out := convertedTo(t, in, extension(to), flags...)
			assert.Equal(t, to, storedIn(t, out).format)
			assert.True(t, slices.Equal(want, linksOf(t, out)), "%s to %s", from, to)
		}
	}
}

func TestPrecisionAndRows(t *testing.T) {
	// Grid wrote this from the same field.
	want := storedIn(t, sample(t, "grid-written/gauge_2x4x2x6_rows2_f32.ildg"))
	in := sample(t, gridSample)
	for _, ends := range [][2]string{{in, ".nersc"}, {in, ".ildg"}, {in, ".bp"}, {convertedTo(t, in, ".bp"), ".nersc"}} {
		got := storedIn(t, convertedTo(t, ends[0], ends[1], "--precision", "32", "--rows", "2"))
		assert.Equal(t, want.layouts, got.layouts, ends)
		assert.Equal(t, want.payloads, got.payloads, ends)
	}
}

func TestRefusedPrecisionAndRowsWriteNothing(t *testing.T) {
	gauge := sample(t, gridSample)
	for _, c := range []struct{ in, out, flag, message string }{
		{gauge, "out.nersc", "--precision=16", "32 or 64"},
		{gauge, "out.nersc", "--rows=1", "2 or 3"},
		{gauge, "out.milc", "--precision=64", "MILC"},
		{gauge, "out.milc", "--rows=2", "MILC"},
		{gauge, "out.milc", "--rows=3", "--precision 32"},
		{gauge, "out.bp", "--drop-attributes", "needs a lattice file"},
		{gauge, "out.scidac", "--rows=2", "SciDAC"},
		{gauge, "out.openqcd", "--precision=32", "openQCD"},
		{gauge, "out.openqcd", "--rows=2", "openQCD"},
		{dataset(t, "u"), "out.bp", "--precision=32", "need a lattice file"},
	} {
		dir := t.TempDir()
		got := paso(t.Context(), "convert", c.flag, c.in, filepath.Join(dir, c.out))
		assert.Equal(t, exitUnusable, got.status, c)
		assert.Contains(t, got.stderr, c.message, c)
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left, c)
	}
}

func TestDamagedLatticeFileIsConvertedOnlyOnRequest(t *testing.T) {
	for _, name := range []string{cpsSample, milcSample, "milc_4x4x4x4.ildg", "openqcd_8x8x4x12.openqcd"} {
		t.Run(name, func(t *testing.T) {
			in, out := filepath.Join(t.TempDir(), name), filepath.Join(t.TempDir(), "out.nersc")
			content := contentOf(t, sample(t, name))
			clear(content[len(content)/2:][:16])
			require.NoError(t, os.WriteFile(in, content, 0o644))

			assert.Equal(t, exitDamaged, paso(t.Context(), "verify", in).status)
			assert.NotEmpty(t, verifyJSON(t, in, exitDamaged).Damage)
			assert.Equal(t, exitDamaged, paso(t.Context(), "convert", in, out).status)
			assert.NoFileExists(t, out)

			want, differing := linksOf(t, sample(t, name)), 0
			for i, site := range linksOf(t, convertedTo(t, in, ".nersc", "--from-param", "LatticeCheck=Nothing")) {
				if site != want[i] {
					differing++
				}
			}
			assert.Contains(t, []int{1, 2}, differing)

			require.NoError(t, os.Truncate(in, int64(len(content)/2)))
			assert.NotEmpty(t, verifyJSON(t, in, exitDamaged).Damage)
		})
	}
}

func TestStockReadsAConvertedField(t *testing.T) {
	bpls, path := filepath.Join(testenv.ADIOS2(t), "bin", "bpls"), convertedTo(t, sample(t, cpsSample), ".bp")
	printed, err := exec.CommandContext(t.Context(), bpls, "-P", "Threads=1", "-ad", "-f", "%.17g", "-s", "3,1,2,1,0,0,1,0", "-c", "1,1,1,1,1,1,1,2", path).CombinedOutput()
	require.NoError(t, err, string(printed))
	// The number is from expected.json: row 0, column 1 of the x link at site 1, 2, 1, 3.
	for _, want := range []string{"{8, 4, 4, 4, 4, 2, 3, 2}", "-0.010604322663272906 -0.026710968540027906", "lattice.Gauge", "ENSEMBLE_ID = 4x4x4x8x4_rjt"} {
		assert.Contains(t, string(printed), want)
	}
}

func TestACompressedCopyBecomesALatticeFileAgain(t *testing.T) {
	in := sample(t, milcSample)
	packed := convertedTo(t, in, ".bp", "--compress", "zstd")
	assert.Equal(t, contentOf(t, convertedTo(t, convertedTo(t, in, ".bp"), ".openqcd")), contentOf(t, convertedTo(t, packed, ".openqcd")))
}

func TestTwoRowsGoFromNERSCToILDGOnlyOnRequest(t *testing.T) {
	in := sample(t, cpsSample)
	for _, from := range []string{in, convertedTo(t, in, ".bp")} {
		out := convertedTo(t, from, ".ildg")
		assert.Equal(t, "float64 [8 4 4 4 4 3 3 2]", storedIn(t, out).layouts["gauge"])
		assert.True(t, slices.Equal(linksOf(t, in), linksOf(t, out)))
	}
	assert.Equal(t, storedIn(t, in).payloads, storedIn(t, convertedTo(t, in, ".ildg", "--rows=2")).payloads)
}

func TestConvertDropsAttributesOnlyOnRequest(t *testing.T) {
	io := engine.DeclareIO("hmc")
	require.NoError(t, engine.DefineAttribute(io, "beta", 5.7))
	u, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(2, 2, 2, 2))
	require.NoError(t, err)
	in := filepath.Join(t.TempDir(), "in.nersc")
	w, err := io.Open(t.Context(), in, engine.Write)
	require.NoError(t, err)
	require.NoError(t, u.Put(w, make([]lattice.Gauge, 16)))
	require.NoError(t, w.Close(t.Context()))

	for _, extension := range []string{".ildg", ".bp", ".scidac", ".nersc"} {
		in = convertedTo(t, in, extension)
		assert.Equal(t, []string{"5.7"}, storedIn(t, in).attributes["beta"], extension)
	}
	got := paso(t.Context(), "convert", in, filepath.Join(t.TempDir(), "out.openqcd"))
	assert.Equal(t, exitUnusable, got.status)
	assert.Contains(t, got.stderr, "--drop-attributes")
	assert.NotContains(t, storedIn(t, convertedTo(t, in, ".openqcd", "--drop-attributes")).attributes, "beta")
}

func TestAHeaderSurvivesAnotherFormat(t *testing.T) {
	in := sample(t, "milc_4x4x4x4.ildg")
	back := convertedTo(t, convertedTo(t, in, ".nersc"), ".ildg")
	for _, name := range []string{"ildg/lfn", "scidac/file-xml", "gauge/record-xml", "gauge/date"} {
		require.NotEmpty(t, storedIn(t, in).attributes[name], name)
		assert.Equal(t, storedIn(t, in).attributes[name], storedIn(t, back).attributes[name], name)
	}
}

func TestDDalphaAMGFileIsConvertedRight(t *testing.T) {
	in := testenv.Shared(t, "data", "others", "ddalphaamg_4x4x4x4.cfg")
	for _, path := range []string{
		in, convertedTo(t, in, ".bp", "--rows=3"), convertedTo(t, in, ".openqcd"),
		convertedTo(t, in, ".nersc", "--from-param=LatticeCheck=Sums"), convertedTo(t, in, ".ildg", "--from-param=LatticeCheck=Nothing"),
	} {
		assert.Contains(t, paso(t.Context(), "verify", path).stdout, "plaquette 0.595565289", path)
	}
	assert.Equal(t, "DDalphaAMG", storedIn(t, in).format)
}
