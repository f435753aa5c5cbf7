package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/internal/testing/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type result struct {
	stdout, stderr string
	status         int
}

func bpls(t *testing.T, args ...string) result {
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), args, &stdout, &stderr)
	return result{stdout.String(), stderr.String(), status}
}

// succeeds returns the output of a run that has nothing to complain about.
func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	got := bpls(t, args...)
	require.Empty(t, got.stderr, args)
	require.Zero(t, got.status, args)
	return got.stdout
}

func fixture(name string) string { return testenv.Fixture("2.12.1/bp5_" + name + ".bp") }

// corrections turns stock's wrong lines in the golden files into the right ones.
var corrections = strings.NewReplacer(
	" = (0,i0) / (0,i0)\n", " = N/A / N/A\n",
	" = \xff / \x00\n", " = N/A / N/A\n",
	"4*{4} = -3.402823e+38 / 3.402823e+38\n", "4*{4} = 0 / 43\n",
	" = -3.402823e+38 / 3.402823e+38\n", " = N/A / N/A\n",
	`[0:0] = "(null)" / "(null)"`, `[0:0] = "rank0" / "rank0"`,
	`[1:1] = "(null)" / "(null)"`, `[1:1] = "rank1" / "rank1"`,
	`[2:2] = "(null)" / "(null)"`, `[2:2] = "rank2" / "rank2"`,
	`[3:3] = "(null)" / "(null)"`, `[3:3] = "rank3" / "rank3"`,
	"joined  2*{8, 2}", "joined  2*{__, 2}",
	"(0)    10 11 20 \n", "(0)    10 11 12 \n",
	"= 6 / 11\n    (0,0)    106 107 108 109 110 111\n", "= 6 / 11\n    (0,0)    6 7 8 9 10 11\n",
	"[0:1] = 0 / 1\n    (0)    1 2 \n", "[0:1] = 0 / 1\n    (0)    0 1 \n",
	"  struct   p    ", "  struct   p      {2}\n        step 0: \n          block 0: [0:1] = N/A / N/A\n    (0)    {1, 1, 2, 3, 0.5} {2, 4, 5, 6, 1.5} \n",
)

func TestGolden(t *testing.T) {
	files, err := filepath.Glob(testenv.Fixture("2.12.1/bp5_*.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			golden, err := os.ReadFile(file)
			require.NoError(t, err)
			got := succeeds(t, "-la", "-D", "-d", strings.TrimSuffix(file, ".txt")+".bp")
			assert.Equal(t, corrections.Replace(string(golden)), got)
		})
	}
}

// olderCorrections is corrections for BP4 and BP3.
var olderCorrections = strings.NewReplacer(
	"(0)    10 11 20 \n", "(0)    10 11 12 \n",
	"2*scalar = 0 / 103\n", "2*scalar = 0 / 100\n",
	"{__, 3} = 0 / 0\n", "{__, 3} = N/A / N/A\n",
)

var (
	emptyBlock = regexp.MustCompile(`(\[null.*\]) = 0 / 0\n`)
	// Stock dumps the first block of a local value in the place of each.
	localValue = regexp.MustCompile(`(\[(?:1:1|2:2|3:3)\] = (\S+) / \S+\n    \(0\)    )\S+ \n`)
)

func TestGoldenOfOlderFormats(t *testing.T) {
	files, err := filepath.Glob(testenv.Fixture("*/bp[34]_*.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		golden, err := os.ReadFile(file)
		require.NoError(t, err)
		want := emptyBlock.ReplaceAllString(olderCorrections.Replace(string(golden)), "$1 = N/A / N/A\n")
		if strings.HasSuffix(file, "_local.txt") {
			want = localValue.ReplaceAllString(want, "$1$2 \n")
		}
		assert.Equal(t, want, succeeds(t, "-la", "-D", "-d", strings.TrimSuffix(file, ".txt")+".bp"), file)
	}
}

func TestListOperators(t *testing.T) {
	const heading = "Operators used in this file:\n"
	assert.Equal(t, succeeds(t, fixture("basic"))+heading, succeeds(t, "-t", "--list_operators", fixture("basic")))
	assert.Equal(t, "  double   z     2*{16, 12}\n"+heading+" * bzip2\n", succeeds(t, "--list_operators", testenv.Fixture("2.12.1/bp4_bzip2.bp")))
}

func TestVersionOfOlderFormats(t *testing.T) {
	assert.Equal(t, "ADIOS-BP Version 3 Little Endian - ADIOS v2.12.1\n", succeeds(t, "-V", testenv.Fixture("2.12.1/bp3_basic.bp")))
	assert.Equal(t, "ADIOS-BP Version 4 Little Endian - ADIOS v2.12.1 \n", succeeds(t, "-V", testenv.Fixture("2.12.1/bp4_basic.bp")))
}

func TestOlderRelease(t *testing.T) {
	assert.Equal(t, succeeds(t, "-laDd", fixture("types")), succeeds(t, "-laDd", testenv.Fixture("2.9.2/bp5_types.bp")))
}

func TestOutput(t *testing.T) {
	for _, c := range []struct{ dataset, args, want string }{
		{"basic", "-lav", "File info:\n  of variables:  2\n  of attributes: 1\n  statistics:    Min / Max \n\n" +
			"  float    T       3*{4, 3} = 0 / 211\n  string   T/unit  attr   = \"K\"\n  int32_t  step    3*scalar = 0 / 2\n"},
		{"basic", "-d T -s 1,1,1 -c 2,2,2", "  float    T     3*{4, 3}\n    slice (1:2, 1:2, 1:2)\n" +
			"    (1,1,1)    104 105 107 108 204 205\n    (2,2,1)    207 208 \n\n"},
		{"basic", "-dy -n 2 -f %03x step", "; int32_t  step  3*scalar\n000 001\n002 \n\n"},
		{"basic", "-V", "ADIOS-BP Version 5.2 Little Endian - ADIOS v2.12.1 \n"},
		{"types", "-dS a_char -s -1", "  char            a_char               2*{2, 3}\n    slice (1:1, 0:1, 0:2)\n" +
			"    (1,0,0)    \"klm\"\n    (1,1,0)    \"nop\"\n\n"},
		{"shapes", "-d holes", "  int32_t  holes    {8}\n    (0)    0 10 11 20 21 0\n    (6)    0 0 \n\n"},
		{"shapes", "-d grow -s 3", "  double   grow     4*{__}\n    slice (3:3, 0:5)\n    (3,0)    40 41 42 43 44 45\n\n"},

		// Stock is wrong from here on.
		{"local", "-tdD gv", "Step 0:\n  int32_t  gv      scalar\n    (0)    0 1 2 3\nStep 1:\n  int32_t  gv      scalar\n    (0)    100 101 102 103\n"},
		{"local", "-tD lv_odd", "Step 0:\n  double   lv_odd  {4}\n          block 0: [1:1]\n          block 1: [3:3]\n" +
			"Step 1:\n  double   lv_odd  {4}\n          block 0: [1:1]\n          block 1: [3:3]\n"},
		{"basic", "-d -f %4.1f step", "  int32_t  step  3*scalar\n    (0)     0.0  1.0  2.0 \n\n"},
		{"basic", "-d -c 0 step", "  int32_t  step  3*scalar\n    slice (0:-1)\n\n"},
	} {
		assert.Equal(t, c.want, succeeds(t, append([]string{fixture(c.dataset)}, strings.Fields(c.args)...)...), c.args)
	}
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct {
		args, message string
		status        int
	}{
		{"--frobnicate", "frobnicate", exitFailed},
		{"-d -f %n", "-f:", exitFailed},
		{"-d -s 1,two", `"two"`, exitFailed},
		{"-d -c 9223372036854775807", "-c:", exitFailed},
		{"-d T -s 0,4 -c 1,1", `"T"`, exitFailed},
		{"-d T -s 2 -c 2", `"T"`, exitFailed},
		{"-d T -s -4", `"T"`, exitFailed},
		{"--timeout 1", "-t", exitFailed},
		{"-P Threads", "key=value", exitFailed},
		{"-E Steam", "Steam", exitFailed},
		{"-e a)(b", "mask", exitBadMask},
		{"nothing", "matches", exitNotFound},
		{"-o " + filepath.Join(t.TempDir(), "no", "out"), "out", exitNoOutput},
	} {
		got := bpls(t, append([]string{fixture("basic")}, strings.Fields(c.args)...)...)
		assert.Equal(t, c.status, got.status, c.args)
		assert.Contains(t, got.stderr, c.message, c.args)
	}
	missing := bpls(t, filepath.Join(t.TempDir(), "missing.bp"))
	assert.Equal(t, exitNotFound, missing.status)
	assert.Contains(t, missing.stderr, "missing.bp")
}

func TestOneBadVariableSparesTheRest(t *testing.T) {
	got := bpls(t, "-d", fixture("shapes"))
	assert.Equal(t, exitFailed, got.status)
	assert.Contains(t, got.stderr, `"grow"`)
	assert.Contains(t, got.stdout, "(3,0)    40 41 42 43 \n")
}

func copyFixture(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name+".bp")
	require.NoError(t, os.CopyFS(path, os.DirFS(fixture(name))))
	return path
}

func TestOutputFile(t *testing.T) {
	path, out := copyFixture(t, "basic"), filepath.Join(t.TempDir(), "out")
	assert.Equal(t, exitNoOutput, bpls(t, path, "-o", filepath.Join(path, "data.0")).status)
	assert.Empty(t, succeeds(t, "-ld", path, "-o", out))
	written, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Equal(t, succeeds(t, "-ld", fixture("basic")), string(written))
}
