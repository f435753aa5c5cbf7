package web

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

// redirecting sends requests for /file elsewhere, and answers all others.
func redirecting(status int, location string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/file" {
			answering(status, nil, "Location", location, "Set-Cookie", "session=1")(w, r)
		} else {
			plain(w, r)
		}
	}
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	t.Setenv(hostsVariable, "cdn.test, *.Mirror.test")
	for _, c := range []struct {
		location, query string
		hasPassword     bool
	}{
		{"/moved", "token=a%2Fb", true},
		{"http://EXAMPLE.test:80/moved?own=1", "own=1", true},
		{"https://example.test/moved?token=a%2Fb", "token=a%2Fb", true},
		{"http://example.test:8080/moved?token=a%2Fb", "", false},
		{"https://cdn.test/moved?sig=%2b&token=a/b&z", "sig=%2b&z", false},
		{"http://user:password@eu.mirror.test/moved", "", false},
	} {
		t.Run(c.location, func(t *testing.T) {
			onNetwork(t, redirecting(302, c.location), func(t *testing.T, n *network) {
				require.NoError(t, readFar(t, n.mustOpen("http://user:password@example.test/file?token=a%2Fb")))
				require.Len(t, n.seen(), 3, "only the first request is redirected")
				for _, request := range n.seen()[1:] {
					require.Equal(t, c.query, request.URL.RawQuery)
					require.Equal(t, c.hasPassword, request.Header.Get("Authorization") != "")
					require.Empty(t, request.Referer())
					require.Empty(t, request.Cookies())
				}
			})
		})
	}
}

func TestRedirectsThatAreNotFollowed(t *testing.T) {
	t.Setenv(hostsVariable, "*.mirror.test")
	for location, text := range map[string]string{
		"https://cdn.test/moved":         `another host, "cdn.test", which was not contacted; to allow that, add the host to PASO_REDIRECT_HOSTS`,
		"https://cdn.test/file/":         "another host",
		"//sub.example.test/moved":       "another host",
		"https://notmirror.test/moved":   "another host",
		"http://example.test/moved":      "not secure",
		"http://eu.mirror.test/moved":    "not secure",
		"file://example.test/etc/passwd": "not an http:// or https:// URL",
		"/file":                          "more than 10 times",
	} {
		t.Run(location, func(t *testing.T) {
			onNetwork(t, redirecting(307, location), func(t *testing.T, n *network) {
				require.ErrorContains(t, n.openError("https://example.test/file"), text)
				require.Equal(t, []string{"example.test:443"}, n.dialed)
			})
		})
	}
}

func TestOnlyAPermanentRedirectOutlastsTheOpenFile(t *testing.T) {
	for status, requests := range map[int]int{301: 3, 308: 3, 302: 4, 307: 4} {
		onNetwork(t, redirecting(status, "/moved"), func(t *testing.T, n *network) {
			location := n.locate(fileURL)
			for range 2 {
				f, err := location.Open(t.Context())
				require.NoError(t, err)
				require.NoError(t, f.Close())
			}
			require.Len(t, n.seen(), requests, status)
		})
	}
}

func TestExpiredLinkIsRenewed(t *testing.T) {
	onNetwork(t, redirecting(302, "/signed/1"), func(t *testing.T, n *network) {
		f := n.mustOpen(fileURL)
		n.serve(inTurn(answering(403, nil), redirecting(302, "/signed/2")))
		require.NoError(t, readFar(t, f))
		require.Equal(t, "/signed/2", n.seen()[2].URL.Path)
	})
}
