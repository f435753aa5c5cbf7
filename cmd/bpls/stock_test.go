package main

import (
	"fmt"
	"math"
	"math/rand/v2"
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
	"github.com/paso/paso/selection"
)

// stockFaults lists where stock is wrong. With all of the flags, in a dataset
// that matches, the names that match are not compared.
var stockFaults = []struct{ dataset, flags, names, fault string }{
	{"blosc", "d", ".*", "is built without Blosc"},
	{"struct", "", "p", "no shape and no end of line"},
	{"nostats", "l", ".*", "invents statistics"},
	{"shapes", "l", "zero|allzero", "statistics of empty blocks"},
	{"types", "lD", "a_c64|a_c128|a_char", "invents statistics"},
	{"local", "lD", "lstr", "(null) statistics"},
	{"local", "", "joined", "gives every step the shape of the last"},
	{"shapes", "dD", "holes", "values of another block"},
	{"flatten", "dD", "field|one_rank", "values of another block"},
	{"flatten", "t", ".*", "crashes"},
	{"local", "tD", "lv|lv_odd|lstr", "crashes"},
	{"local|colmajor|uneven", "td", "la|loc|local", "crashes"},
	{"bp[34]_local", "dD", "lv|lv_odd|lstr", "values of the first block"},
	{"bp4_local", "l", "gv", "counts every rank's value, except in the first step"},
	{"bp3", "t", ".*", "cannot open it"},
	{"bp4_attrs", "t", ".*", "shows the attributes of later steps"},
	{"types", "dS", "a_u8", "reads before a row of zeros"},
}

// item is a name in a dataset.
type item struct{ name, typeName, shape string }

var listedLine = regexp.MustCompile(`(?m)^  (\S+(?: complex| double)?) +(.+?)  +(\S.*)$`)

func (i item) isWrongInStock(dataset, flags string) bool {
	has := func(all string) bool { return strings.Trim(all, flags) == "" }
	for _, f := range stockFaults {
		if has(f.flags) && regexp.MustCompile(f.dataset).MatchString(dataset) && regexp.MustCompile("^("+f.names+")$").MatchString(i.name) {
			return true
		}
	}
	return has("tdD") && strings.HasSuffix(i.shape, "scalar") // prints an address
}

// randomFormat returns a format that C can apply to the type, and the types that it suits.
func randomFormat(pick func(...string) string) (format, types string) {
	switch pick("real", "integer", "complex") {
	case "real":
		return pick("%8.3f", "%+e", "<%-#10.4G>", "%a"), "^(float|double)$"
	case "integer":
		return pick("%5d", "%#x", "%04o", "%u%%"), "^(u?int8_t|u?int16_t|int32_t)$"
	}
	return pick("%.1f%+.1fi", "%g"), "complex"
}

// randomArguments returns flags and masks, or nil if no name is left to compare.
func randomArguments(random *rand.Rand, dataset string, items []item) []string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var flags, types string
	for _, flag := range "lldddaAmtDDySve" {
		if random.IntN(4) == 0 {
			flags += string(flag)
		}
	}
	flags = string(slices.Compact([]byte(flags)))
	var args, masks []string
	if flags != "" {
		args = append(args, "-"+flags)
	}
	if random.IntN(3) == 0 {
		args = append(args, "-n", pick("0", "1", "4", "11"))
	}
	if random.IntN(4) == 0 {
		var format string
		format, types = randomFormat(pick)
		args = append(args, "-f", format)
	}
	if random.IntN(2) == 0 {
		args = append(args, "-s", pick("0", "1", "-1", "1,1", "0,-2,1", "1 0 1 1"))
	}
	if random.IntN(2) == 0 {
		args = append(args, "-c", pick("1", "-1,1", "1,2", "1,-1,2", "2x1x1"))
	}
	right := slices.DeleteFunc(slices.Clone(items), func(i item) bool {
		return i.isWrongInStock(dataset, flags) || !regexp.MustCompile(types).MatchString(i.typeName)
	})
	if len(right) == len(items) && random.IntN(2) == 0 {
		return append(args, dataset)
	}
	// Stock takes at most ten masks, and fails to match one with a leading slash after one without.
	for _, n := range random.Perm(len(right))[:min(len(right), 1+random.IntN(10))] {
		masks = append(masks, strings.TrimPrefix(right[n].name, "/"))
	}
	if masks == nil {
		return nil
	}
	return slices.Concat(args, []string{dataset}, masks)
}

func stock(t *testing.T, args ...string) (stdout string, status int) {
	// With more threads, stock reads overlapping blocks in any order.
	args = append([]string{"-P", "Threads=1"}, args...)
	cmd := exec.CommandContext(t.Context(), filepath.Join(testenv.ADIOS2(t), "bin", "bpls"), args...)
	out, err := cmd.Output()
	require.NotNil(t, cmd.ProcessState, err)
	return string(out), cmd.ProcessState.ExitCode()
}

// compareWithStock runs both programs on seeded combinations of options.
func compareWithStock(t *testing.T, dataset string, seed uint64, runs int) {
	var items []item
	for _, m := range listedLine.FindAllStringSubmatch(succeeds(t, "-a", dataset), -1) {
		items = append(items, item{m[2], m[1], m[3]})
	}
	random, compared := rand.New(rand.NewPCG(seed, 0)), 0
	for tries := 0; compared < runs && tries < 20*runs; tries++ {
		args := randomArguments(random, dataset, items)
		if args == nil {
			continue
		}
		got := bpls(t, args...)
		if refused.MatchString(got.stderr) {
			continue
		}
		want, status := stock(t, args...)
		// Stock refuses even those steps of such a variable that have one shape.
		if strings.Contains(want, "ERROR: This variable has a changing shape") {
			continue
		}
		require.Equal(t, unwrapped(want), got.stdout, "bpls %q", args)
		require.Equal(t, status, got.status, "bpls %q: %s", args, got.stderr)
		compared++
	}
	assert.Equal(t, runs, compared)
}

// unwrapped mends the negative indices in stock's slice lines.
func unwrapped(output string) string {
	signed := strings.NewReplacer("18446744073709551615", "-1", "18446744073709551614", "-2")
	return regexp.MustCompile(`slice \(.*`).ReplaceAllStringFunc(output, signed.Replace)
}

// refused matches the requests that paso turns down: a selection that does not
// fit, which stock answers with zeros.
var refused = regexp.MustCompile(`-s and -c`)

func TestAgainstStock(t *testing.T) {
	testenv.ADIOS2(t)
	for release, tries := range map[string]int{"2.8.3": 2, "2.9.2": 2, "2.10.2": 2, "2.11.0": 2, "2.12.1": 8} {
		datasets, err := filepath.Glob(testenv.Fixture(release + "/bp[345]_*.bp"))
		require.NoError(t, err)
		require.NotEmpty(t, datasets)
		for seed, dataset := range datasets {
			if strings.HasSuffix(dataset, filepath.Join("2.8.3", "bp5_basic.bp")) {
				continue
			}
			t.Run(fmt.Sprint(release, "/", filepath.Base(dataset)), func(t *testing.T) {
				t.Parallel()
				compareWithStock(t, dataset, uint64(seed)+uint64(release[3])<<8, tries)
			})
		}
	}
}

func TestOperatorsAgainstStock(t *testing.T) {
	for _, name := range []string{"2.12.1/bp5_bzip2.bp", "2.12.1/bp5_zfp.bp", "2.12.1/bp5_png.bp", "2.11.0/bp5_blosc.bp"} {
		args := []string{"-lD", "--list_operators", testenv.Fixture(name)}
		want, _ := stock(t, args...)
		assert.Equal(t, want, succeeds(t, args...), name)
	}
}

func TestOutputFileAgainstStock(t *testing.T) {
	ours, theirs := filepath.Join(t.TempDir(), "ours"), filepath.Join(t.TempDir(), "theirs")
	want, _ := stock(t, "-tlavmd", "-o", theirs, fixture("basic"))
	assert.Equal(t, want, succeeds(t, "-tlavmd", "-o", ours, fixture("basic")))
	wantFile, err := os.ReadFile(theirs)
	require.NoError(t, err)
	gotFile, err := os.ReadFile(ours)
	require.NoError(t, err)
	assert.Equal(t, string(wantFile), string(gotFile))
}

// The fixtures are too small to show column widths, and too tame for the rest.
func TestAgainstStockOnUnevenData(t *testing.T) {
	testenv.ADIOS2(t)
	path, io := filepath.Join(t.TempDir(), "uneven.bp"), engine.DeclareIO("test")
	require.NoError(t, engine.DefineAttribute(io, "vtk.xml", "<?xml version='1.0'?><V a='1\n2'>\n<D/><D> t </D></V>"))
	require.NoError(t, engine.DefineAttributeArray(io, "odd", []float64{math.NaN(), math.Inf(-1), 1e-5, 99999.9, -1e4, 1e5}))
	global, err := engine.DefineVariable[float64](io, "/größe/u", engine.Shape(3, 120))
	require.NoError(t, err)
	local, err := engine.DefineVariable[int32](io, "local", engine.LocalArray(1, 1))
	require.NoError(t, err)
	words, err := engine.DefineVariable[int8](io, "words", engine.Shape(3, 4))
	require.NoError(t, err)
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(3, 4))
	for range 12 {
		require.NoError(t, w.BeginStep(t.Context()))
		for start := 0; start < 120; start += 10 {
			cells := make([]float64, 30)
			for i := range cells {
				cells[i] = random.NormFloat64() * math.Pow10(random.IntN(14)-7)
			}
			require.NoError(t, global.Put(w, cells, engine.In(selection.Box{Start: []int{0, start}, Count: []int{3, 10}})))
		}
		for range 2 {
			box := selection.All(2+random.IntN(20), 2+random.IntN(20))
			require.NoError(t, local.Put(w, make([]int32, box.Size()), engine.In(box)))
		}
		require.NoError(t, words.Put(w, []int8{'a', 'b', ' ', ' ', 'c', 'd', 'e', 0, 'f', 'g', 'h', 'i'}))
		require.NoError(t, w.EndStep(t.Context()))
	}
	require.NoError(t, w.Close(t.Context()))
	compareWithStock(t, path, 1, 40)
}
