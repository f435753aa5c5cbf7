package vfs

import "context"

type contextKey struct{}

// NewContext returns a context under which datasets are opened on files. It lets
// tests in any package choose the file system, which the public API does not.
func NewContext(ctx context.Context, files FS) context.Context {
	return context.WithValue(ctx, contextKey{}, files)
}

// FromContext returns the file system that NewContext chose, or else usual.
func FromContext(ctx context.Context, usual FS) FS {
	if files, ok := ctx.Value(contextKey{}).(FS); ok {
		return files
	}
	return usual
}
