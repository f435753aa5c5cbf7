// Package web reads files by the range requests of HTTP (RFC 9110, section 14).
//
// It has the rules for retries, redirects, ranges and versions, which hold for
// a web server and for S3 alike. Its errors repeat nothing that could be a
// credential: no URL, and no text that a server has sent.
package web

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/store"
)

// Site is the place that the user has named.
type Site interface {
	// Get sends a GET for a file through a [Client], with these header fields and
	// the user's credentials. It follows no redirect. Goroutines may call it at the same time.
	Get(ctx context.Context, name string, header http.Header) (*http.Response, error)
	// RefusalAdvice says what the user can do if the site denies access.
	RefusalAdvice() string
}

// Store is the store.Store of a site.
type Store struct {
	Site Site
	// Client is the one that Site uses.
	Client *Client

	hasAnswered atomic.Bool
	// moved has, by name, the *target of each file that has moved for good.
	moved sync.Map
}

func (*Store) Traits() store.Traits { return store.Traits{Remote: true} }
