package scale

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

const module = "github.com/paso/paso"

// buildCounting builds bpls, paso and job so that they count the statements they execute, and returns their folder.
func buildCounting(t *testing.T) string {
	source := t.TempDir()
	copySource(t, testenv.Root(), source)
	// A search with slices.Contains is a loop like any other. To count in the
	// standard package would be to compile all that imports it again, so paso gets its own.
	copySource(t, goCommand(t, source, "list", "-f", "{{.Dir}}", "slices"), filepath.Join(source, "slices"))

	programs := t.TempDir()
	goCommand(t, source, "build", "-o", programs, "-buildvcs=false", "-covermode=atomic",
		"-gcflags="+module+"/...=-N -l -dwarf=false", // which halves the time to compile
		"./cmd/bpls", "./cmd/paso", "./internal/testing/campaign/scale/job")
	return programs
}

// pollCount finds how often a core looks for work before it sleeps. Those passes are a wait, and depend on the clock.
var pollCount = regexp.MustCompile(`const polls = \w+`)

// copySource copies all but tests, and turns imports of package slices to the module's own.
func copySource(t *testing.T, from, to string) {
	require.NoError(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(name, ".git") || strings.HasSuffix(name, ".bp")):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o777)
		case strings.HasSuffix(name, "_test.go") || !entry.Type().IsRegular():
			return nil
		}
		text, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		for _, before := range []string{"\n\t", "\nimport "} {
			text = bytes.Replace(text, []byte(before+`"slices"`+"\n"), []byte(before+`"`+module+`/slices"`+"\n"), 1)
		}
		text = pollCount.ReplaceAll(text, []byte("const polls = 1"))
		return os.WriteFile(filepath.Join(to, name), text, 0o666)
	}))
}

func goCommand(t *testing.T, dir string, args ...string) string {
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = dir
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s", command, &stderr)
	return strings.TrimSpace(string(output))
}

// A place is a run of statements with no branch, by its numbers in one program.
type place struct{ pkg, function, run int }

// counterHeader begins the file that a counting program leaves. After the strings
// and the arguments, each function has these as varints: its number of counters,
// its package, its own number, and the counters.
//
// The format is Go's own. Its reader, go tool covdata, takes longer than most jobs do.
type counterHeader struct {
	Magic        [4]byte
	Version      uint32
	_            [16]byte // identifies the program
	Encoding     uint8
	_            [7]byte
	Functions    uint64
	StringSize   uint32
	ArgumentSize uint32
}

// readCounters returns how often a program passed each place.
func readCounters(t *testing.T, folder string) map[place]int {
	names := must(filepath.Glob(filepath.Join(folder, "covcounters.*")))
	require.Len(t, names, 1)
	file := bytes.NewReader(must(os.ReadFile(names[0])))
	var header counterHeader
	require.NoError(t, binary.Read(file, binary.LittleEndian, &header))
	const varints = 2
	isKnown := string(header.Magic[:]) == "\x00cwm" && header.Version == 1 && header.Encoding == varints
	require.True(t, isKnown, "this Go writes coverage counters in a new format: %+v", header)

	start := binary.Size(header) + int(header.StringSize+header.ArgumentSize)
	must(file.Seek(int64(start+3)&^3, io.SeekStart))
	next := func() int { return int(must(binary.ReadUvarint(file))) }
	passes := map[place]int{}
	for range header.Functions {
		runs := next()
		pkg := next()
		function := next()
		for run := range runs {
			passes[place{pkg, function, run}] = next()
		}
	}
	require.NotEmpty(t, passes)
	return passes
}

// linesPassed names the source lines that a program passed exactly so many times.
func linesPassed(t *testing.T, folder string, times []int) (lines []string) {
	profile := filepath.Join(t.TempDir(), "profile")
	goCommand(t, testenv.Root(), "tool", "covdata", "textfmt", "-i", folder, "-o", profile)
	for line := range strings.Lines(string(must(os.ReadFile(profile)))) {
		fields := strings.Fields(line)
		count, err := strconv.Atoi(fields[len(fields)-1])
		if err == nil && slices.Contains(times, count) {
			position, _, _ := strings.Cut(strings.TrimPrefix(fields[0], module+"/"), ",")
			lines = append(lines, fmt.Sprintf("%s: %d times", position, count))
		}
	}
	return lines
}
