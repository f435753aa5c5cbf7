package config

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/stepfilter"
)

// These make the options that no one back end owns. Package engine documents them.
var (
	Threads            = backend.NotNegative("Threads", backend.CommonSetter(func(s *backend.Settings, n int) { s.Threads = n }))
	MaxOpenFiles       = backend.NotNegative("MaxOpenFiles", backend.CommonSetter(func(s *backend.Settings, n int) { s.MaxOpenFiles = n }))
	AsyncWrite         = backend.CommonSetter(func(s *backend.Settings, on bool) { s.Async = on })
	Statistics         = backend.CommonSetter(func(s *backend.Settings, keep bool) { s.NoStatistics = !keep })
	FlattenSteps       = backend.CommonSetter(func(s *backend.Settings, flatten bool) { s.Flatten = flatten })
	IgnoreFlattenSteps = backend.CommonSetter(func(s *backend.Settings, ignore bool) { s.IgnoreFlatten = ignore })
)

// SelectSteps sets backend.Settings.SelectSteps.
func SelectSteps(ranges string) backend.Option {
	return func(s *backend.Settings) error {
		s.SelectSteps = ranges
		_, err := stepfilter.Parse(ranges)
		return err
	}
}
