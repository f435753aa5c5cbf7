package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
)

// hostsVariable lists the other hosts to which a server may redirect.
const hostsVariable = "PASO_REDIRECT_HOSTS"

const mostRedirects = 10

// route is the way to one file.
type route struct {
	store *Store
	name  string
	// shortcut is where redirects have last led, or nil.
	shortcut atomic.Pointer[target]
}

// target is where a redirect leads, with the credentials that may go there.
type target struct {
	address       *url.URL
	authorization string
}

func (t *target) get(ctx context.Context, client *Client, header http.Header) (*http.Response, error) {
	request := newRequest(ctx, t.address, header)
	if t.authorization != "" {
		request.Header.Set("Authorization", t.authorization)
	}
	return client.Do(request)
}

// get returns the first answer that is not a redirect.
func (r *route) get(ctx context.Context, header http.Header) (*http.Response, error) {
	if shortcut := r.knownTarget(); shortcut != nil {
		response, err := shortcut.get(ctx, r.store.Client, header)
		if err == nil && response.StatusCode < 300 {
			return response, nil
		}
		// A signed link expires, and a mirror goes away. The site knows the way on.
		r.shortcut.CompareAndSwap(shortcut, nil)
		r.store.moved.CompareAndDelete(r.name, shortcut)
		if err != nil || isTemporaryStatus(response.StatusCode) {
			return response, err
		}
		Discard(response)
	}
	response, err := r.store.Site.Get(ctx, r.name, header)
	if err != nil {
		return nil, err
	}
	r.store.hasAnswered.Store(true)
	return r.follow(ctx, response, header)
}

func (r *route) knownTarget() *target {
	if moved, hasMoved := r.store.moved.Load(r.name); hasMoved {
		return moved.(*target)
	}
	return r.shortcut.Load()
}

func (r *route) follow(ctx context.Context, response *http.Response, header http.Header) (*http.Response, error) {
	first := response.Request
	var next *target
	isPermanent := true
	for hops := 0; isRedirect(response); hops++ {
		Discard(response)
		if hops == mostRedirects {
			return nil, fmt.Errorf("the server redirects more than %d times", mostRedirects)
		}
		isPermanent = isPermanent && (response.StatusCode == http.StatusMovedPermanently || response.StatusCode == http.StatusPermanentRedirect)
		var err error
		if next, err = redirectTarget(first, response); err != nil {
			return nil, err
		}
		if response, err = next.get(ctx, r.store.Client, header); err != nil {
			return nil, err
		}
	}
	if response.StatusCode != http.StatusPartialContent {
		return response, nil // the way to a login form is not worth keeping
	}
	r.shortcut.Store(next)
	if next != nil && isPermanent {
		r.store.moved.Store(r.name, next)
	}
	return response, nil
}

func isRedirect(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location") != ""
	}
	return false
}

// redirectTarget decides whether a redirect is followed, and with what of the first request's credentials.
func redirectTarget(first *http.Request, response *http.Response) (*target, error) {
	from := response.Request.URL
	to, err := response.Location()
	switch {
	case err != nil || to.Hostname() == "" || to.Scheme != "http" && to.Scheme != "https":
		return nil, errors.New("the server redirects to something that is not an http:// or https:// URL")
	case isSameHost(from, to) && to.Path == from.Path+"/":
		return nil, errFolder
	case from.Scheme == "https" && to.Scheme == "http":
		return nil, errors.New("the server redirects from https:// to http://, which is not followed because it is not secure")
	case !isSameHost(first.URL, to) && !isAllowed(to.Hostname()):
		return nil, fmt.Errorf("the server redirects to another host, %+.253[1]q, which was not contacted; to allow that, add the host to %[2]s",
			to.Hostname(), hostsVariable)
	}
	to.User = nil
	if !mayHaveCredentials(first.URL, to) {
		to.RawQuery = withoutParameters(to.RawQuery, first.URL.RawQuery)
		return &target{address: to}, nil
	}
	to.RawQuery = cmp.Or(to.RawQuery, first.URL.RawQuery)
	next := &target{address: to}
	// A signature of S3 is good only for the request that it was made for.
	if _, _, isBasic := first.BasicAuth(); isBasic {
		next.authorization = first.Header.Get("Authorization")
	}
	return next, nil
}

func isSameHost(a, b *url.URL) bool { return strings.EqualFold(a.Hostname(), b.Hostname()) }

// mayHaveCredentials reports whether to has the origin that the user named, or is its upgrade to https.
func mayHaveCredentials(named, to *url.URL) bool {
	isSameOrigin := named.Scheme == to.Scheme && portOf(named) == portOf(to)
	isUpgrade := named.Scheme == "http" && portOf(named) == "80" && to.Scheme == "https" && portOf(to) == "443"
	return isSameHost(named, to) && (isSameOrigin || isUpgrade)
}

func portOf(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

func isAllowed(host string) bool {
	for pattern := range strings.SplitSeq(strings.ToLower(os.Getenv(hostsVariable)), ",") {
		if matches, _ := path.Match(strings.TrimSpace(pattern), strings.ToLower(host)); matches {
			return true
		}
	}
	return false
}

// withoutParameters takes the user's parameters out of a query, into which a server
// has copied them. The others stay as they are spelled, since they may be signed.
func withoutParameters(query, users string) string {
	secrets := strings.Split(users, "&")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		return slices.ContainsFunc(secrets, func(secret string) bool { return unescape(secret) == unescape(parameter) })
	})
	return strings.Join(kept, "&")
}

func unescape(parameter string) string {
	if plain, err := url.QueryUnescape(parameter); err == nil {
		return plain
	}
	return parameter
}
