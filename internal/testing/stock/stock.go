// Package stock lets tests write and read a history with stock ADIOS2.
//
// The work is done by a C++ program, the judge, on any number of MPI ranks.
// Whatever goes wrong with it fails the test.
package stock

import (
	"cmp"
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/testenv"
)

//go:embed judge
var sources embed.FS

// building keeps parallel tests from all compiling the same judge.
var building sync.Mutex

// Judge is one way to run stock ADIOS2. Set the fields of a copy for another.
type Judge struct {
	Ranks      int    // default 1; a writer needs one for each writer in its history
	Engine     string // default "BP5"; "SST" only under testenv.OnLoopback
	Parameters map[string]string

	prefix, program string
	env             []string
}

// With returns the judge with more settings of the form NAME=value in its environment.
func (j Judge) With(env ...string) Judge {
	j.env = slices.Concat(j.env, env)
	return j
}

// New returns the judge of the ADIOS2 that testenv.ADIOS2 finds.
func New(t testing.TB) Judge {
	t.Helper()
	return At(t, testenv.ADIOS2(t))
}

// At returns the judge of the ADIOS2, 2.11 or later, that is installed in prefix.
func At(t testing.TB, prefix string) Judge {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	program, err := cxx.Build(t.Context(), prefix, sources, "judge/main.cpp")
	require.NoError(t, err)
	return Judge{prefix: prefix, program: program}
}

// Write makes a new dataset of h.
func (j Judge) Write(t testing.TB, path string, h history.History) {
	t.Helper()
	j.StartWriter(t, path, h).Finish()
}

// Append adds h to a dataset.
func (j Judge) Append(t testing.TB, path string, h history.History) {
	t.Helper()
	j.startWriter(t, "append", path, h).Finish()
}

// Read reads a dataset step by step. Compare the result with Diff.
func (j Judge) Read(t testing.TB, path string) history.History {
	t.Helper()
	return j.StartReader(t, path).Finish()
}

// ReadRandomAccess reads a dataset in that mode. Compare the result with
// DiffRandomAccess.
func (j Judge) ReadRandomAccess(t testing.TB, path string) history.History {
	t.Helper()
	return j.startReader(t, "random", path).Finish()
}

// StartWriter starts a writer that takes the steps of h one at a time.
func (j Judge) StartWriter(t testing.TB, path string, h history.History) *Process {
	t.Helper()
	return j.startWriter(t, "write", path, h)
}

// StartReader starts a reader that takes the steps of a dataset one at a time.
func (j Judge) StartReader(t testing.TB, path string) Reader {
	t.Helper()
	return j.startReader(t, "read", path)
}

func (j Judge) startWriter(t testing.TB, mode, path string, h history.History) *Process {
	t.Helper()
	file := filepath.Join(t.TempDir(), "history")
	require.NoError(t, os.WriteFile(file, encode(h), 0o644))
	return start(t, j.env, j.command(t, mode, path, file))
}

func (j Judge) startReader(t testing.TB, mode, path string) Reader {
	t.Helper()
	file := filepath.Join(t.TempDir(), "history")
	return Reader{start(t, j.env, j.command(t, mode, path, file)), file, j.ranks()}
}

func (j Judge) ranks() int { return cmp.Or(j.Ranks, 1) }

// confined refuses to let stock SST loose: it listens on every interface, and calls outside hosts.
func confined(t testing.TB) {
	t.Helper()
	require.True(t, testenv.Confined(), "stock SST may run only under testenv.OnLoopback")
}

// StartPython starts a script that streams with the Python beside the judge's ADIOS2.
func (j Judge) StartPython(t testing.TB, script string, args ...string) *Process {
	t.Helper()
	confined(t)
	return start(t, j.env, append([]string{filepath.Join(j.prefix, "bin", "python"), "-c", script}, args...))
}

func (j Judge) command(t testing.TB, mode, path, file string) (command []string) {
	t.Helper()
	if strings.EqualFold(j.Engine, "SST") {
		confined(t)
	}
	if j.ranks() > 1 { // one rank needs no launcher, and so can be killed
		command = []string{filepath.Join(j.prefix, "bin", "mpirun"), "-n", strconv.Itoa(j.ranks())}
	}
	command = append(command, j.program, mode, path, file, cmp.Or(j.Engine, "BP5"))
	for key, value := range j.Parameters {
		command = append(command, key+"="+value)
	}
	return command
}

// Reader is a running judge that reads.
type Reader struct {
	*Process
	file  string
	ranks int
}

// Finish reads to the end and returns every step. All ranks must have seen the same.
func (r Reader) Finish() history.History {
	r.t.Helper()
	r.Process.Finish()
	seen := make([]history.History, r.ranks)
	for rank := range seen {
		data, err := os.ReadFile(r.file + "." + strconv.Itoa(rank))
		require.NoError(r.t, err)
		seen[rank], err = decode(data)
		require.NoError(r.t, err)
		require.NoError(r.t, seen[0].Diff(seen[rank]), "reader rank %d against rank 0", rank)
	}
	return seen[0]
}
