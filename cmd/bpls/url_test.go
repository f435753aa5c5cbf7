package main

import (
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
	"github.com/paso/paso/variable/lattice"
)

func signed(server *webtest.Relay, name string) string {
	return strings.Replace(server.URL, "://", "://SECRET:SECRET@", 1) + "/" + name + "?sig=SECRET"
}

func TestAURLListsAsItsPath(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		server := webtest.Serve(t, testenv.Fixture("2.12.1"))
		for _, name := range []string{"bp5_basic.bp", "bp4_basic.bp/", "bp3_basic.bp"} {
			for _, flags := range []string{"-lav", "-dD", "-tl", "-V", "--json -lad", "--list_operators", "-t --timeout 60"} {
				want := succeeds(t, append(strings.Fields(flags), testenv.Fixture("2.12.1/"+name))...)
				assert.Equal(t, want, succeeds(t, append(strings.Fields(flags), signed(server, name))...), "%s %s", flags, name)
			}
		}
	})
}

func TestATimeoutIsNotForAStepThatTheServerHas(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		server := webtest.Serve(t, testenv.Fixture("2.12.1"))
		server.SetFaults(func(int, *http.Request) webtest.Fault { return webtest.Fault{Delay: 20 * time.Millisecond} })
		assert.Equal(t, succeeds(t, "-t", fixture("basic")), succeeds(t, "-t", "--timeout", "0.001", signed(server, "bp5_basic.bp")))
	})
}

func TestALatticeFileIsListedWithoutADownload(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		folder := t.TempDir()
		io := engine.DeclareIO("hmc")
		u, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(16, 8, 8, 8))
		require.NoError(t, err)
		w, err := io.Open(t.Context(), filepath.Join(folder, "cfg.ildg"), engine.Write)
		require.NoError(t, err)
		sites := make([]lattice.Gauge, 16*8*8*8)
		require.NoError(t, errors.Join(w.BeginStep(t.Context()), u.Put(w, sites), w.EndStep(t.Context()), w.Close(t.Context())))

		server := webtest.Serve(t, folder)
		assert.Equal(t, succeeds(t, filepath.Join(folder, "cfg.ildg")), succeeds(t, server.URL+"/cfg.ildg"))
		assert.Less(t, server.Take().Bytes, 256<<10)
	})
}

func TestAFailedServerEndsTheListing(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		folder := t.TempDir()
		io := engine.DeclareIO("sim")
		v, err := engine.DefineVariable[float64](io, "v", engine.Shape(1))
		require.NoError(t, err)
		w, err := io.Open(t.Context(), filepath.Join(folder, "run.bp"), engine.Write)
		require.NoError(t, err)
		for range 2000 {
			require.NoError(t, errors.Join(w.BeginStep(t.Context()), v.Put(w, []float64{1}), w.EndStep(t.Context())))
		}
		require.NoError(t, w.Close(t.Context()))

		server := webtest.Serve(t, folder)
		for file, commands := range map[string][]string{"md.0": {"-la", "-t", "--json"}, "data.0": {"-dD", "-td", "-td --timeout 60"}} {
			server.SetFaults(func(n int, request *http.Request) (fault webtest.Fault) {
				if n >= 4 && strings.HasSuffix(request.URL.Path, file) {
					fault.Status = http.StatusBadRequest
				}
				return fault
			})
			for _, flags := range commands {
				got := bpls(t, append(strings.Fields(flags), server.URL+"/run.bp")...)
				assert.Equal(t, 1, strings.Count(got.stderr, "400 Bad Request"), flags)
				assert.Less(t, len(server.Take().Requests), 32, flags)
			}
		}
	})
}

func TestComplaintsHaveNoCredentials(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		t.Chdir(t.TempDir())
		server := webtest.Serve(t, testenv.Fixture("2.12.1"))
		url := signed(server, "bp5_basic.bp")
		for words, args := range map[string][]string{
			"no such dataset":     {signed(server, "none.bp")},
			"cannot be a pattern": {signed(server, "bp5_*.bp")},
			"site's own tool":     {"-o", url, url},
			"cannot read a URL":   {"-E", "SST", url},
			"cannot dump":         {"-d", "-s", "99,99,99", url},
			"invalid argument":    {"-n", url},
		} {
			got := bpls(t, args...)
			assert.Contains(t, got.stderr, words)
			assert.NotContains(t, got.stdout+got.stderr, "SECRET", words)
		}
	})
}
