// Package remote lets package engine read from http://, https:// and s3:// URLs.
// Import it for its effect:
//
//	import _ "github.com/paso/paso/engine/remote"
//
// A URL then works wherever a path to read does. Only the bytes that a read
// needs are fetched, by range requests. A missing dataset matches fs.ErrNotExist,
// and one that changes under the reader engine.ErrRewound. Any failure of the server
// matches engine.ErrServer: a refusal also fs.ErrPermission, and ignored ranges errors.ErrUnsupported.
//
// docs/remote.md describes credentials, redirects and retries.
package remote

import (
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/store/bucket"
	"github.com/paso/paso/engine/internal/store/web"
)

func init() {
	client := web.NewClient(web.NewTransport(), web.DefaultPolicy)
	store.Register("http", client.Locate)
	store.Register("https", client.Locate)
	buckets := &bucket.Access{Policy: web.DefaultPolicy}
	store.Register("s3", buckets.Locate)
}
