package engine

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/system/vfs"
)

// OnFS keeps datasets on the given file system.
func OnFS(files vfs.FS) Option {
	return set(func(s *backend.Settings) { s.FS = files })
}

// Settings returns what Open starts from.
func (io *IO) Settings() backend.Settings { return io.setup.Settings() }
