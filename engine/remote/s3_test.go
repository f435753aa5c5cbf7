package remote_test

import (
	"io/fs"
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

// The cases share one server, which is slow to start.
func TestSeaweedFS(t *testing.T) {
	testenv.SeaweedFS(t)
	testenv.OnLoopback(t, func(t *testing.T) {
		server := webtest.StartS3(t)
		server.Upload(t, basic, "public/run.bp")
		server.Upload(t, basic, "private/run.bp")
		for name, test := range map[string]func(*testing.T, *webtest.S3){
			"every format": s3GivesEveryFormat,
			"lattice":      s3GivesLatticeFiles,
			"anonymous":    s3Anonymous,
			"refusals":     s3Refusals,
			"profile":      s3Profile,
			"missing":      s3Missing,
			"odd names":    s3OddNames,
			"faults":       s3Faults,
			"changes":      s3Changes,
		} {
			t.Run(name, func(t *testing.T) { test(t, server) })
		}
	})
}

func s3GivesLatticeFiles(t *testing.T, server *webtest.S3) {
	folder := testenv.Shared(t, "data", "lattice")
	for _, name := range latticeNames {
		server.Upload(t, filepath.Join(folder, name), "public/"+name)
	}
	requireAllSame(t, folder, latticeNames, "s3://public")
}

func s3GivesEveryFormat(t *testing.T, server *webtest.S3) {
	names := []string{"bp3_agg2.bp", "bp4_agg4.bp", "bp5_agg4.bp", "bp5_empty.bp"}
	for _, name := range append([]string{"bp3_agg2.bp.dir"}, names...) {
		server.Upload(t, filepath.Join(fixtures, name), "private/"+name)
	}
	webtest.SignIn(t)
	requireAllSame(t, fixtures, names, "s3://private")
}

func s3Anonymous(t *testing.T, server *webtest.S3) {
	requireSame(t, basic, "s3://public/run.bp")
	requireSame(t, basic, server.URL+"/public/run.bp")

	webtest.SignIn(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "UNKNOWNKEY")
	message := requireFailure(t, "s3://public/run.bp", fs.ErrPermission, "does not know the access key")
	require.NotContains(t, message, "UNKNOWNKEY")

	t.Setenv("AWS_NO_SIGN_REQUEST", "YES")
	requireSame(t, basic, "s3://public/run.bp")
}

func s3Refusals(t *testing.T, _ *webtest.S3) {
	requireFailure(t, "s3://private/run.bp", fs.ErrPermission, "the request was anonymous")

	webtest.SignIn(t)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
	message := requireFailure(t, "s3://private/run.bp", fs.ErrPermission, "check the secret key")
	require.NotContains(t, message, "wrong-secret")
	require.NotContains(t, message, webtest.AccessKey)
}

func s3Profile(t *testing.T, server *webtest.S3) {
	config := webtest.ClearAWS(t)
	keys := "[lab]\naws_access_key_id = " + webtest.AccessKey + "\naws_secret_access_key = " + webtest.SecretKey + "\n"
	require.NoError(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte(keys), 0o600))
	// With a host name, and not an address, the library would by itself put the bucket before it.
	endpoint := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	require.NoError(t, os.WriteFile(config, []byte("[profile lab]\nregion = eu-west-1\nendpoint_url = "+endpoint+"\n"), 0o600))
	t.Setenv("AWS_PROFILE", "lab")
	requireSame(t, basic, "s3://private/run.bp")

	t.Setenv("AWS_PROFILE", "mistyped")
	requireFailure(t, "s3://private/run.bp", engine.ErrInvalid, "mistyped")
}

func s3Missing(t *testing.T, _ *webtest.S3) {
	webtest.SignIn(t)
	requireFailure(t, "s3://private/absent.bp", fs.ErrNotExist, "no such dataset")
	requireFailure(t, "s3://private", fs.ErrNotExist, "no such dataset")
	requireFailure(t, "s3://absent/run.bp", fs.ErrNotExist, "no such bucket")
}

func s3OddNames(t *testing.T, server *webtest.S3) {
	webtest.SignIn(t)
	for _, name := range oddNames {
		server.Upload(t, basic, "public/"+name)
		requireSame(t, basic, "s3://public/"+url.PathEscape(name))
		requireSame(t, basic, server.URL+"/public/"+url.PathEscape(name))
	}
	requireSame(t, basic, "s3://public/run#1.bp/")
	requireSame(t, basic, "s3://public/a b.bp")
}

func s3Faults(t *testing.T, server *webtest.S3) {
	webtest.SignIn(t)
	server.SetFaults(everyFewth)
	defer server.SetFaults(nil)
	for range 3 {
		requireSame(t, basic, "s3://private/run.bp")
	}
}

func s3Changes(t *testing.T, server *webtest.S3) {
	webtest.SignIn(t)
	path := filepath.Join(t.TempDir(), "run.bp")
	upload := func(value float64) {
		writeRun(t, path, value)
		server.Upload(t, path, "private/changing.bp")
	}
	upload(1)
	requireRewound(t, "s3://private/changing.bp", func() { upload(2) })
	requireRewound(t, "s3://private/changing.bp", func() { server.Remove(t, "private/changing.bp/data.0") })
}
