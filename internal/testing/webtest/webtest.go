// Package webtest serves files on loopback, behind a relay that counts, delays, cuts, stalls and fails requests.
package webtest

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"testing"
)

// Serve starts Go's file server for a folder, with ETags, behind a relay.
func Serve(t testing.TB, folder string) *Relay {
	t.Helper()
	return NewRelay(t, Files(folder))
}

// Files is Go's file server with strong ETags. Without them, a reader waits
// for a second before it trusts a file that has only just been written.
func Files(folder string) http.Handler {
	files := http.FileServer(http.Dir(folder))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if info, err := os.Stat(filepath.Join(folder, filepath.FromSlash(path.Clean(r.URL.Path)))); err == nil {
			w.Header().Set("ETag", fmt.Sprintf(`"%d.%d"`, info.ModTime().UnixNano(), info.Size()))
		}
		files.ServeHTTP(w, r)
	})
}
