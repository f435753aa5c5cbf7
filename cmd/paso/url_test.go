package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
)

// site is a folder of datasets on a server. The working folder is another, for outputs.
type site struct {
	*webtest.Relay
	folder string
}

func newSite(t *testing.T) site {
	t.Helper()
	folder := t.TempDir()
	for _, name := range []string{"run.bp", "damaged.bp", "no-index.bp"} {
		require.NoError(t, begin(t, filepath.Join(folder, name), engine.Write, "T").Close(t.Context()))
	}
	require.NoError(t, begin(t, filepath.Join(folder, "unfinished.bp"), engine.Write, "T").Abandon(t.Context()))
	flip(t, filepath.Join(folder, "damaged.bp"), "T", 1)
	require.NoError(t, os.Remove(filepath.Join(folder, "no-index.bp", "md.idx")))
	unitGaugeFile(t, filepath.Join(folder, "cfg.nersc"))
	require.NoError(t, os.CopyFS(filepath.Join(folder, "bp4.bp"), os.DirFS(testenv.Fixture("2.12.1/bp4_basic.bp"))))
	t.Chdir(t.TempDir())
	return site{Relay: webtest.Serve(t, folder), folder: folder}
}

// signed returns the URL of a name, with every kind of credential.
func (s site) signed(name string) string {
	return strings.Replace(s.URL, "://", "://SECRET:SECRET@", 1) + "/" + name + "?sig=SECRET[SECRET]*/#SECRET"
}

// readingCommands have IN for their input.
var readingCommands = []string{
	"verify IN", "verify --json IN IN", "convert IN out.bp", "convert --steps 1: IN IN out.bp",
	"repair IN out.bp", "repair --json IN out.bp", "diff IN IN", "diff --json IN IN", "diff IN IN nothing",
	"find IN T --max 100", "find IN nothing --max 100", "plot IN T", "plot IN T -o out.svg", "plot IN nothing",
	"export IN -o out.csv", "export IN -o out.arrow", "export IN -o out.zarr", "export IN nothing -o out.csv",
}

// outputOf runs a command in an empty folder, and returns the files that it leaves too.
func outputOf(t *testing.T, command, in string) (result, map[string]string) {
	t.Chdir(t.TempDir())
	got := paso(t.Context(), strings.Fields(strings.ReplaceAll(command, "IN", in))...)
	// A dataset's checksums differ from one writing to the next, so its values stand for it.
	if _, err := os.Stat("out.bp"); err == nil {
		paso(t.Context(), "export", "out.bp", "-o", "values.arrow")
		require.NoError(t, os.RemoveAll("out.bp"))
	}
	return got, snapshot(t, ".")
}

func TestAURLDoesAsItsPathAndShowsNoCredentials(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		s := newSite(t)
		asLocal := strings.NewReplacer(s.URL+"/", s.folder+string(filepath.Separator),
			"the server has no such file (404 Not Found)", "file does not exist")
		for _, name := range []string{"run.bp", "run.bp/", "damaged.bp", "unfinished.bp", "bp4.bp", "cfg.nersc", "none.bp"} {
			for _, command := range readingCommands {
				want, wantFiles := outputOf(t, command, s.folder+string(filepath.Separator)+name)
				got, files := outputOf(t, command, s.signed(name))
				assert.NotContains(t, got.stdout+got.stderr, "SECRET", command)
				got.stdout = asLocal.Replace(got.stdout)
				got.stderr = asLocal.Replace(got.stderr)
				assert.Equal(t, want, got, "%s of %s", command, name)
				assert.Equal(t, wantFiles, files, "%s of %s", command, name)
			}
		}
	})
}

func TestRepairOfAURLThatHasLostItsIndex(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		s := newSite(t)
		got := paso(t.Context(), "repair", s.signed("no-index.bp"), "out.bp")
		assert.Contains(t, got.stdout, "kept 3 of 3 steps", got.stderr)
		assert.Equal(t, result{}, paso(t.Context(), "diff", "-q", "out.bp", strings.Replace(s.URL, "http", "HTTP", 1)+"/run.bp"))
	})
}

func TestADatasetInS3(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		in := dataset(t, "T")
		webtest.StartS3(t).Upload(t, in, "public/run.bp")
		for _, command := range []string{"plot IN T --steps -1 -o T.png", "repair IN out.bp"} {
			want, wantFiles := outputOf(t, command, in)
			got, files := outputOf(t, command, "s3://public/run.bp")
			assert.Equal(t, want, got, command)
			assert.Equal(t, wantFiles, files, command)
		}
	})
}

func TestWhatCannotBeDoneWithAURL(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		s := newSite(t)
		const copyIt = "with the site's own tool"
		for command, words := range map[string]string{
			"convert IN IN":                       copyIt,
			"convert --to-engine SST IN IN":       copyIt,
			"repair --json IN IN":                 copyIt,
			"plot IN T -o IN":                     copyIt,
			"export IN -o IN":                     copyIt,
			"convert --from-engine SST IN out.bp": "cannot read a URL",
			"export IN -o out.nc":                 "xarray",
			"doctor IN":                           "is a URL",
			"IN":                                  "unknown command",
			"find IN IN --max 1":                  "in the place of a variable",
			"export IN --block=IN":                "invalid argument",
			"export IN --var IN -o out.csv":       "has no variable",
		} {
			got, files := outputOf(t, command, s.signed("run.bp"))
			assert.Equal(t, exitUnusable, got.status, command)
			assert.Contains(t, got.stderr, words, command)
			assert.NotContains(t, got.stdout+got.stderr, "SECRET", command)
			assert.Equal(t, map[string]string{".": ""}, files, command)
		}
		s.SetFaults(func(_ int, request *http.Request) webtest.Fault {
			if strings.Contains(request.URL.Path, "private") {
				return webtest.Fault{Status: http.StatusForbidden}
			}
			return webtest.Fault{}
		})
		for in, words := range map[string]string{
			s.signed("out_*.bp"):                      "cannot be a pattern",
			s.signed("private.bp"):                    "403",
			s.signed("%zz"):                           "not a valid URL",
			"http://SECRET:SECRET/SECRET@localhost/a": "not a valid URL",
			"ftp://me:SECRET@localhost/run.bp?SECRET": "not ftp://",
		} {
			for _, command := range readingCommands {
				got, _ := outputOf(t, command, in)
				assert.Contains(t, got.stdout+got.stderr, words, command)
				assert.NotContains(t, got.stdout+got.stderr, "SECRET", command)
			}
		}
	})
}

func TestAnInterruptEndsEachRequestThatStalls(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		s := newSite(t)
		for _, name := range []string{"run.bp", "bp4.bp", "cfg.nersc"} {
			for _, command := range readingCommands {
				stalled := 0
				for !strings.Contains(command, "nothing") && interruptAt(t, s, stalled, command, name) {
					stalled++
				}
			}
		}
	})
}

// interruptAt stalls a command's requests from one on, and interrupts it there. It reports whether the command came so far.
func interruptAt(t *testing.T, s site, stalled int, command, name string) bool {
	t.Chdir(t.TempDir())
	args := strings.Fields(strings.ReplaceAll(command, "IN", s.signed(name)))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.Take()
	s.SetFaults(func(n int, _ *http.Request) webtest.Fault {
		if n >= stalled {
			interrupt()
		}
		return webtest.Fault{Stall: n >= stalled}
	})
	got := paso(ctx, args...)
	if ctx.Err() != nil && got.status != exitGood {
		assert.Equal(t, exitInterrupted, got.status, "%v at request %d: %s", args, stalled, got.stderr)
	}
	return ctx.Err() != nil
}
