package engine

import (
	"context"

	"github.com/paso/paso/engine/internal/tools"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
)

// IsURL reports whether Open takes a path for a URL.
//
// It is for paso's own commands, and may change.
func IsURL(path string) bool { return urls.Scheme(path) != "" }

// Redact returns a path as errors show it: a URL is without its user, password and query.
//
// It is for paso's own commands, and may change.
func Redact(path string) string { return urls.Redact(path) }

// Fingerprint returns a number that changes when the dataset at a URL does. It takes two requests.
//
// It is for paso's own commands, and may change.
func Fingerprint(ctx context.Context, url string) (uint64, error) {
	fingerprint, err := tools.Fingerprint(ctx, url)
	return fingerprint, errs.In(url, err)
}
