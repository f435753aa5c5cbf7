package config

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/stepfilter"
)

// These make the options that no one back end owns. Package engine documents them.

// Threads sets backend.Settings.Threads.
func Threads(n int) backend.Option {
	return backend.NotNegative("Threads", n, backend.Set(func(s *backend.Settings) { s.Threads = n }))
}

// MaxOpenFiles sets backend.Settings.MaxOpenFiles.
func MaxOpenFiles(n int) backend.Option {
	return backend.NotNegative("MaxOpenFiles", n, backend.Set(func(s *backend.Settings) { s.MaxOpenFiles = n }))
}

// AsyncWrite sets backend.Settings.Async.
func AsyncWrite(on bool) backend.Option {
	return backend.Set(func(s *backend.Settings) { s.Async = on })
}

// Statistics sets backend.Settings.NoStatistics.
func Statistics(keep bool) backend.Option {
	return backend.Set(func(s *backend.Settings) { s.NoStatistics = !keep })
}

// FlattenSteps sets backend.Settings.Flatten.
func FlattenSteps(flatten bool) backend.Option {
	return backend.Set(func(s *backend.Settings) { s.Flatten = flatten })
}

// IgnoreFlattenSteps sets backend.Settings.IgnoreFlatten.
func IgnoreFlattenSteps(ignore bool) backend.Option {
	return backend.Set(func(s *backend.Settings) { s.IgnoreFlatten = ignore })
}

// SelectSteps sets backend.Settings.SelectSteps.
func SelectSteps(ranges string) backend.Option {
	return func(s *backend.Settings) error {
		s.SelectSteps = ranges
		_, err := stepfilter.Parse(ranges)
		return err
	}
}
