package web

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

// server is the Site of an http:// or https:// URL. Its names are decoded paths.
type server struct {
	client  *Client
	address url.URL
}

// Locate is the store.Locator of http:// and https://. It sends nothing.
func (c *Client) Locate(_ context.Context, address *url.URL) (store.Location, error) {
	if address.Hostname() == "" {
		return store.Location{}, errs.Invalid("the URL names no host")
	}
	site := &server{client: c, address: *address}
	site.address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return store.Location{Store: &Store{Site: site, Client: c}, Name: site.address.Path}, nil
}

func (s *server) Get(ctx context.Context, name string, header http.Header) (*http.Response, error) {
	request := newRequest(ctx, s.urlOf(name), header)
	if user := s.address.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return s.client.Do(request)
}

// urlOf keeps the user's spelling of the path, since a server may tell %2F from
// a slash, and S3 tells %2B from a plus sign, which it takes for a space.
func (s *server) urlOf(name string) *url.URL {
	address := &url.URL{Scheme: s.address.Scheme, Host: s.address.Host, Path: name, RawQuery: s.address.RawQuery}
	if suffix, found := strings.CutPrefix(name, s.address.Path); found {
		// The names of BP3's data files have the dataset's name a second time.
		spelled := s.address.EscapedPath()
		address.RawPath = spelled + strings.Replace(escapePath(suffix), "/"+escapePath(path.Base(s.address.Path)), "/"+path.Base(spelled), 1)
	}
	return address
}

func escapePath(name string) string { return (&url.URL{Path: name}).EscapedPath() }

func (s *server) RefusalAdvice() string {
	if s.address.User != nil || s.address.RawQuery != "" {
		return "check the name, and the password or token in the URL"
	}
	return "check the name; if a password is needed, write the URL as https://user:password@host/path"
}
