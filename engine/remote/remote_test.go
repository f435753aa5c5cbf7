package remote_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	_ "github.com/paso/paso/engine/remote"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
)

var (
	fixtures     = testenv.Fixture("2.12.1")
	fixtureNames = []string{
		"bp3_basic.bp", "bp3_agg2.bp", "bp4_basic.bp", "bp4_agg4.bp", "bp4_append.bp",
		"bp5_basic.bp", "bp5_agg4.bp", "bp5_attrs.bp", "bp5_bzip2.bp", "bp5_empty.bp",
	}
)

// requireSame reads a dataset from a path and from a URL, in both modes.
func requireSame(t *testing.T, path, url string) {
	t.Helper()
	for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
		want, err := play.Read(t.Context(), engine.DeclareIO("reader"), path, mode)
		require.NoError(t, err)
		got, err := play.Read(t.Context(), engine.DeclareIO("reader"), url, mode)
		require.NoError(t, err, url)
		require.NoError(t, want.Diff(got), url)
	}
}

func TestFileServerGivesEveryFormat(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		server := webtest.NewRelay(t, http.FileServer(http.Dir(fixtures)))
		for _, name := range fixtureNames {
			requireSame(t, filepath.Join(fixtures, name), server.URL+"/"+name)
		}
	})
}
