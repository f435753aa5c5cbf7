package urls_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/internal/base/urls"
)

func TestRedact(t *testing.T) {
	for name, want := range map[string]string{
		"https://me:secret@host:8443/run.bp?sig=secret#secret": "https://host:8443/run.bp",
		"HTTPS://secret@[::1]:80/run.bp/":                      "HTTPS://[::1]:80/run.bp/",
		"https://host?secret":                                  "https://host",
		"https://me:sec@ret@host/%zz":                          "https://host/%zz",
		"s3://me:sec/ret@bucket/run.bp?secret":                 "s3://...bucket/run.bp",
		"https://me:12/secret@host/run.bp":                     "https://...host/run.bp",
		"https://me:sec?ret@host/run.bp":                       "https://...",
		"https://host:80/run.bp?to=a@b&sig=secret":             "https://...",
		"https://host/run@2.bp?to=a@b&sig=secret":              "https://host/run@2.bp",
		"https:/me:secret@host/run.bp?secret":                  "https:/host/run.bp",
		" unknown://me:secret@host/run.bp":                     " unknown://host/run.bp",
		"me@host:/runs/out_?.bp":                               "me@host:/runs/out_?.bp",
		"C:/runs/#1/a@b?.bp":                                   "C:/runs/#1/a@b?.bp",
	} {
		assert.Equal(t, want, urls.Redact(name), name)
		assert.Equal(t, want, urls.Redact(want), "a second time")
	}
}

// People paste passwords without escaping them, so any byte may stand around the secret.
func FuzzRedact(f *testing.F) {
	const secret = "\x00secret\x00"
	f.Add("me", "a/", "?b", "/run.bp", "token=")
	f.Add("me@lab", "", "#", "/a@b/run.bp", "mail=a@b&key=")
	f.Fuzz(func(t *testing.T, user, before, after, path, query string) {
		if strings.Contains(user+before+after+path+query, "\x00") {
			return
		}
		login := url.User(user).String() + ":" + before + secret + after + "@"
		for _, address := range []string{
			"https://" + login + "host" + path,
			"https://host/" + path + "?" + query + secret,
			"https://" + login + "host/" + path + "?" + query + secret,
		} {
			assert.NotContains(t, urls.Redact(address), secret, "%q", address)
		}
	})
}
