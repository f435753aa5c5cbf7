package webtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// The one user of an S3 server, who may read both buckets. Anybody may read PublicBucket.
const (
	AccessKey     = "PASOTESTACCESSKEY"
	SecretKey     = "paso/test+secret"
	PublicBucket  = "public"
	PrivateBucket = "private"
)

const identities = `{"identities": [
	{"name": "anonymous", "actions": ["Read:` + PublicBucket + `"]},
	{"name": "user", "actions": ["Admin"], "credentials": [{"accessKey": "` + AccessKey + `", "secretKey": "` + SecretKey + `"}]}
]}`

// S3 is SeaweedFS behind a relay. Uploads do not go through the relay.
type S3 struct {
	*Relay
	direct *url.URL
}

// StartS3 must be called under testenv.OnLoopback. The server takes uploads only after some 20 seconds.
// It sets the environment so that s3:// leads to the relay, with no credentials.
func StartS3(t *testing.T) *S3 {
	t.Helper()
	weed := testenv.SeaweedFS(t)
	ClearAWS(t)
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "s3.json"), []byte(identities), 0o600))
	port := reservePorts(t)
	server := exec.CommandContext(t.Context(), weed, "server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false",
		"-master.port="+strconv.Itoa(port), "-master.volumeSizeLimitMB=1024", "-master.electionTimeout=500ms",
		"-volume.port="+strconv.Itoa(port+1), "-volume.max=40", "-volume.minFreeSpace=0",
		"-filer.port="+strconv.Itoa(port+2), "-filer.localSocket=filer.sock",
		"-s3", "-s3.port="+strconv.Itoa(port+3), "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", "-s3.config=s3.json")
	server.Dir = folder
	var output bytes.Buffer
	server.Stdout = &output
	server.Stderr = &output
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Wait() // the end of the test has killed it
		if t.Failed() {
			t.Logf("the end of SeaweedFS's log:\n%s", output.Bytes()[max(output.Len()-2000, 0):])
		}
	})

	s := &S3{direct: &url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", port+3)}}
	for _, bucket := range []string{PublicBucket, PrivateBucket} {
		isMade := func() bool { return s.send(t.Context(), http.MethodPut, bucket, nil) == nil }
		require.Eventually(t, isMade, 2*time.Minute, 50*time.Millisecond, "SeaweedFS has not started")
	}
	proxy := httputil.NewSingleHostReverseProxy(s.direct) // which keeps the Host that was signed
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	s.Relay = NewRelay(t, proxy)
	t.Setenv("AWS_ENDPOINT_URL", s.URL)
	return s
}

// reservePorts returns the first of four ports. SeaweedFS names sockets in /tmp after its ports
// plus 10000, so servers with the same ports would meet even from different network namespaces.
func reservePorts(t *testing.T) int {
	for {
		port := 10000 + 4*rand.N(2000)
		var sockets []string
		for i, service := range []string{"master", "volume", "filer", "s3"} {
			sockets = append(sockets, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port+i+10000))
		}
		if _, err := os.Stat(sockets[0]); err == nil {
			continue
		}
		t.Cleanup(func() {
			for _, socket := range sockets {
				_ = os.Remove(socket) // it may never have been made
			}
		})
		return port
	}
}

// ClearAWS hides the user's settings for S3 from a test, which must run under testenv.OnLoopback.
// It returns the path of the config file, which does not exist yet.
func ClearAWS(t *testing.T) string {
	t.Helper()
	require.True(t, testenv.Confined(), "a client of S3 could reach other hosts")
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // so that it is put back afterwards
			require.NoError(t, os.Unsetenv(name))
		}
	}
	folder := t.TempDir()
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(folder, "credentials"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(folder, "config"))
	return filepath.Join(folder, "config")
}

// SignIn puts the user's keys into the environment.
func SignIn(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", SecretKey)
}

// Upload copies a file, or the files in a folder, to a place such as "public/run.bp".
func (s *S3) Upload(t *testing.T, source, place string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(source, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		return s.send(t.Context(), http.MethodPut, path.Join(place, filepath.ToSlash(strings.TrimPrefix(name, source))), content)
	}))
}

// Remove deletes one object.
func (s *S3) Remove(t *testing.T, place string) {
	t.Helper()
	require.NoError(t, s.send(t.Context(), http.MethodDelete, place, nil))
}

func (s *S3) send(ctx context.Context, method, place string, content []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, s.direct.String()+"/"+httpbinding.EscapePath(place, false), bytes.NewReader(content))
	if err != nil {
		return err
	}
	const payloadHash = "UNSIGNED-PAYLOAD"
	request.Header.Set("X-Amz-Content-Sha256", payloadHash)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	keys := aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}
	if err := signer.SignHTTP(ctx, keys, request, payloadHash, "s3", "us-east-1", time.Now()); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, place, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
