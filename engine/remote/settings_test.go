package remote_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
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

// mockURL leads to the basic dataset on a mock of S3.
const mockURL = "s3://bucket/bp5_basic.bp"

var mockBucket = http.StripPrefix("/bucket", webtest.Files(fixtures))

// useMock makes a handler the endpoint, and returns its relay and the path of the config file.
func useMock(t *testing.T, handler http.HandlerFunc) (*webtest.Relay, string) {
	config := webtest.ClearAWS(t)
	server := webtest.NewRelay(t, handler)
	t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
	return server, config
}

// signedBy serves only requests that have an access key, or with "" only anonymous ones.
func signedBy(key string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		if got, _, _ := strings.Cut(credential, "/"); got != key {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mockBucket.ServeHTTP(w, r)
	}
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
}

// mockInstance is an instance metadata service, and the service that gives roles.
func mockInstance(w http.ResponseWriter, r *http.Request) {
	const expiry = "2100-01-01T00:00:00Z"
	w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
	switch {
	case r.Method == http.MethodPost:
		_, _ = io.WriteString(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId>"+
			"<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>"+expiry+"</Expiration>"+
			"</Credentials></AssumeRoleResult></AssumeRoleResponse>")
	case strings.HasSuffix(r.URL.Path, "/name"):
		_, _ = io.WriteString(w, `{"Code": "Success", "AccessKeyId": "INSTANCE", "SecretAccessKey": "s", "Token": "t", "Expiration": "`+expiry+`"}`)
	default:
		_, _ = io.WriteString(w, "name")
	}
}

func TestInstanceMetadataIsAskedOnlyOnRequest(t *testing.T) {
	const role = "role_arn = arn:aws:iam::123456789012:role/reader\n"
	testenv.OnLoopback(t, func(t *testing.T) {
		for name, c := range map[string]struct{ variable, value, profile, key string }{
			"nothing set":       {},
			"disabled":          {variable: "AWS_EC2_METADATA_DISABLED", value: "true"},
			"auto mode":         {variable: "AWS_DEFAULTS_MODE", value: "auto"},
			"auto in a profile": {profile: "defaults_mode = auto"},
			"role of nobody":    {profile: role},
			"enabled":           {variable: "AWS_EC2_METADATA_DISABLED", value: "false", key: "INSTANCE"},
			"credential_source": {profile: role + "credential_source = Ec2InstanceMetadata", key: "ROLE"},
		} {
			t.Run(name, func(t *testing.T) {
				_, config := useMock(t, signedBy(c.key))
				instance := webtest.NewRelay(t, http.HandlerFunc(mockInstance))
				t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", instance.URL)
				t.Setenv("AWS_ENDPOINT_URL_STS", instance.URL)
				if c.variable != "" {
					t.Setenv(c.variable, c.value)
				}
				writeFile(t, config, "[default]\n"+c.profile+"\n")
				requireSame(t, basic, mockURL)
				require.Equal(t, c.key != "", instance.Take().Connections > 0)
			})
		}
	})
}

func TestATokenWithALineBreak(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		useMock(t, signedBy(webtest.AccessKey))
		webtest.SignIn(t)
		t.Setenv("AWS_SESSION_TOKEN", "hunter2\r")
		require.NotContains(t, requireFailure(t, mockURL, fs.ErrPermission, "line break"), "hunter2")
	})
}

func TestCredentialProcessRunsOnceAndIsNotQuoted(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		_, config := useMock(t, signedBy("PROCESS"))
		useProcess := func(output string) string {
			script := filepath.Join(t.TempDir(), "keys")
			writeFile(t, script, fmt.Sprintf("#!/bin/sh\necho ran >> $0.log\necho '%s'\n", output))
			writeFile(t, config, "[default]\ncredential_process = "+script+"\n")
			return script + ".log"
		}
		runs := useProcess(`{"Version": 1, "AccessKeyId": "PROCESS", "SecretAccessKey": "hunter2"}`)
		requireSame(t, basic, mockURL)
		logged, err := os.ReadFile(runs)
		require.NoError(t, err)
		require.Equal(t, "ran\n", string(logged))

		useProcess(`{"Version": 1, "SecretAccessKey": "hunter2",`)
		require.NotContains(t, requireFailure(t, mockURL, fs.ErrPermission, "credential_process"), "hunter2")
	})
}

func TestBucketInAnotherRegionIsFoundOnce(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		for _, status := range []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest} {
			misses := make(chan string, 100)
			useMock(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/s3/") {
					mockBucket.ServeHTTP(w, r)
					return
				}
				misses <- r.URL.Path
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
				w.WriteHeader(status)
			})
			webtest.SignIn(t)
			requireSame(t, basic, mockURL)
			require.NotEmpty(t, misses)
			for len(misses) > 0 {
				<-misses
			}
			requireSame(t, basic, mockURL)
			require.Empty(t, misses)
		}
	})
}

func TestSignatureFollowsNoRedirect(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		mirror := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.NotRegexp(t, "(?i)amz|authorization|session-secret", fmt.Sprint(r.Header, r.URL))
			mockBucket.ServeHTTP(w, r)
		}))
		useMock(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, strings.Replace(mirror.URL, "127.0.0.1", "localhost", 1)+r.URL.Path, http.StatusTemporaryRedirect)
		})
		webtest.SignIn(t)
		t.Setenv("AWS_SESSION_TOKEN", "session-secret")
		requireFailure(t, mockURL, nil, `another host, "localhost"`)
		require.Zero(t, mirror.Take().Connections)

		t.Setenv("PASO_REDIRECT_HOSTS", "localhost")
		requireSame(t, basic, mockURL)
	})
}

func TestMistakesInS3Settings(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		server, _ := useMock(t, signedBy(""))
		require.NotContains(t, requireFailure(t, "s3://key:hunter2@bucket/run.bp", engine.ErrInvalid, "takes no credentials"), "hunter2")
		requireFailure(t, "s3:///run.bp", engine.ErrInvalid, "names no bucket")
		requireFailure(t, "s3://localhost:9000/bucket/run.bp", engine.ErrInvalid, "AWS_ENDPOINT_URL")
		for _, endpoint := range []string{"key:hunter2@localhost:9000", "localhost", "localhost:9000", "ftp://localhost"} {
			t.Setenv("AWS_ENDPOINT_URL_S3", endpoint)
			require.NotContains(t, requireFailure(t, mockURL, engine.ErrInvalid, "AWS_ENDPOINT_URL"), "hunter2")
		}
		require.Zero(t, server.Take().Connections)
	})
}

// Go reads SSL_CERT_FILE and the proxy variables once, so each case has a process of its own.
func TestCertificatesAndProxies(t *testing.T) {
	// secure returns the server's URL and the path of its certificate.
	secure := func(t *testing.T) (string, string) {
		server := httptest.NewUnstartedServer(mockBucket)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		path := filepath.Join(t.TempDir(), "ca.pem")
		writeFile(t, path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		return server.URL, path
	}
	for name, test := range map[string]func(*testing.T){
		"untrusted": func(t *testing.T) {
			url, _ := secure(t)
			require.NotContains(t, requireFailure(t, url+"/run.bp", nil, "certificate is not accepted"), "attempts")
			requireFailure(t, strings.Replace(webtest.Serve(t, fixtures).URL, "http", "https", 1)+"/run.bp", nil, "does not speak TLS")
		},
		"SSL_CERT_FILE": func(t *testing.T) {
			url, certificate := secure(t)
			t.Setenv("SSL_CERT_FILE", certificate)
			requireSame(t, basic, url+"/bucket/bp5_basic.bp")
		},
		"AWS_CA_BUNDLE": func(t *testing.T) {
			url, certificate := secure(t)
			webtest.ClearAWS(t)
			t.Setenv("AWS_ENDPOINT_URL", url)
			t.Setenv("AWS_CA_BUNDLE", certificate)
			requireSame(t, basic, mockURL)
		},
		"proxy": func(t *testing.T) {
			tunnels := make(chan string, 100)
			proxy := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodConnect {
					tunnels <- r.Host
					w.WriteHeader(http.StatusForbidden)
					return
				}
				mockBucket.ServeHTTP(w, r)
			}))
			t.Setenv("HTTP_PROXY", proxy.URL)
			t.Setenv("HTTPS_PROXY", proxy.URL)
			t.Setenv("NO_PROXY", "elsewhere.test") // in place of the user's
			requireSame(t, basic, "http://example.test/bucket/bp5_basic.bp")

			webtest.ClearAWS(t)
			requireFailure(t, mockURL, nil, "the proxy answers 403 Forbidden")
			require.Equal(t, "bucket.s3.us-east-1.amazonaws.com:443", <-tunnels)
		},
	} {
		t.Run(name, func(t *testing.T) { testenv.OnLoopback(t, test) })
	}
}
