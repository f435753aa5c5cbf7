package remote_test

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
)

func TestFileServerGivesEveryFormat(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		requireAllSame(t, fixtures, fixtureNames, webtest.NewRelay(t, http.FileServer(http.Dir(fixtures))).URL)
	})
}

func TestFileServerGivesLatticeFiles(t *testing.T) {
	folder := testenv.Shared(t, "data", "lattice")
	testenv.OnLoopback(t, func(t *testing.T) {
		requireAllSame(t, folder, latticeNames, webtest.Serve(t, folder).URL)
	})
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestAnyAnswerForAFolderOrMissingFile(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			other http.HandlerFunc
			kind  error
			text  string
		}{
			"not found": {http.NotFound, fs.ErrNotExist, "no such dataset"},
			"page":      {answering(200, "<!DOCTYPE html><a href=md.idx>"+strings.Repeat(" ", 100000)), fs.ErrNotExist, "web page"},
			"forbidden": {answering(403, ""), fs.ErrPermission, "refuses access (403 Forbidden)"},
			"S3":        {answering(403, "<Error><Code>AccessDenied</Code></Error>"), fs.ErrPermission, "missing object"},
		} {
			t.Run(name, func(t *testing.T) {
				files := webtest.Files(fixtures)
				server := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if info, err := os.Stat(fixtures + r.URL.Path); err == nil && !info.IsDir() && r.Method == http.MethodGet {
						files.ServeHTTP(w, r)
					} else {
						c.other(w, r)
					}
				}))
				requireAllSame(t, fixtures, fixtureNames, server.URL)
				requireFailure(t, server.URL+"/absent.bp", c.kind, c.text)
				requireFailure(t, server.URL+"/absent.ildg", c.kind, "absent.ildg")
			})
		}
	})
}

// oddNames need escapes in a URL, or in a signature.
var oddNames = []string{"a b.bp", "100%.bp", "a%20b.bp", "a+b=c&d.bp", "run#1.bp", "é時.bp", "a:b@c,d;(e)'~$.bp"}

func TestOddNamesOnAWebServer(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		for _, name := range append([]string{"why?.bp"}, oddNames...) {
			requireSame(t, basic, webtest.Serve(t, copyOfBasic(t, name)).URL+"/"+url.PathEscape(name))
		}
		requireSame(t, basic, webtest.Serve(t, copyOfBasic(t, "é b.bp")).URL+"/é b.bp/")
	})
}

func TestPasswordAndTokenGoWithEveryRequest(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		files := webtest.Files(fixtures)
		server := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			if user != "ada" || password != "s3cr@t" || r.URL.RawQuery != "token=s3cr%2Ft" {
				http.Error(w, password+r.URL.RawQuery, http.StatusUnauthorized)
				return
			}
			files.ServeHTTP(w, r)
		}))
		signedIn := strings.Replace(server.URL, "//", "//ada:s3cr%40t@", 1)
		for _, name := range []string{"bp3_agg2.bp", "bp5_agg4.bp"} {
			requireSame(t, filepath.Join(fixtures, name), signedIn+"/"+name+"?token=s3cr%2Ft")
		}
		message := requireFailure(t, signedIn+"/bp5_agg4.bp?token=s3cr3t", fs.ErrPermission, "401 Unauthorized")
		require.NotContains(t, message, "s3cr")
	})
}

func TestServerThatIgnoresRangesIsNamed(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		files := webtest.Files(fixtures)
		server := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			files.ServeHTTP(w, r)
		}))
		for _, name := range []string{"bp3_basic.bp", "bp4_basic.bp", "bp5_basic.bp"} {
			requireFailure(t, server.URL+"/"+name, errors.ErrUnsupported, "ignores range requests")
		}
	})
}

// everyFewth breaks one request in five, each in another way.
func everyFewth(n int, _ *http.Request) webtest.Fault {
	faults := []webtest.Fault{{Status: 503}, {Cut: true, After: 100}, {Status: 429, RetryAfter: "0"}, {Cut: true}}
	if n%5 == 0 {
		return faults[n/5%len(faults)]
	}
	return webtest.Fault{}
}

func TestFaultsOnTheWayChangeNothing(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		server := webtest.Serve(t, fixtures)
		server.SetFaults(everyFewth)
		requireAllSame(t, fixtures, []string{"bp3_agg2.bp", "bp4_agg4.bp", "bp5_agg4.bp"}, server.URL)
	})
}

// Go's file server tells versions apart only by their time, in seconds, and both runs have the same sizes.
func TestRunReplacedAtOnceIsRewound(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		folder := t.TempDir()
		path := filepath.Join(folder, "run.bp")
		writeRun(t, path, 1)
		server := webtest.NewRelay(t, http.FileServer(http.Dir(folder)))
		requireRewound(t, server.URL+"/run.bp", func() { writeRun(t, path, 2) })
	})
}

func TestWritingIsRefusedUnasked(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		server := webtest.Serve(t, t.TempDir())
		_, err := engine.DeclareIO("sim").Open(t.Context(), server.URL+"/run.bp", engine.Write)
		require.ErrorContains(t, err, "the site's own tool")
		require.Empty(t, server.Take().Requests)
	})
}
