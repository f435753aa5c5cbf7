package backend

import (
	"slices"
	"sync"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/transport"
)

// Settings are the user's options and parameters. Package engine documents them.
// The fields are those of the core, or of several back ends. Each back end has the rest in a Section.
type Settings struct {
	ColumnMajor   bool
	Lenient       bool
	NoStatistics  bool
	Threads       int
	OpenTimeout   time.Duration
	MaxOpenFiles  int
	QueueLimit    int
	Flatten       bool
	IgnoreFlatten bool
	SelectSteps   string
	Comm          transport.Comm
	Async         bool

	FS vfs.FS
	// Meeting is where the two ends that one IO opens find each other.
	Meeting *sync.Map

	// sections has the value of each Section, or is nil for their defaults. Copies of Settings share it, so it is never changed.
	sections []any
}

// DefaultQueueLimit is how many steps wait for a reader if QueueLimit is 0.
const DefaultQueueLimit = 8

// NewSettings returns the defaults.
func NewSettings() Settings {
	return Settings{FS: vfs.OS, Meeting: new(sync.Map), sections: sectionDefaults}
}

// Section is one back end's own part of Settings.
type Section[T any] struct{ index int }

var sectionDefaults []any

// NewSection is for the initialiser of a package's variable.
func NewSection[T any](defaults T) Section[T] {
	sectionDefaults = append(sectionDefaults, defaults)
	return Section[T]{index: len(sectionDefaults) - 1}
}

// In returns the section's value.
func (s Section[T]) In(settings Settings) T { return settings.sectionValues()[s.index].(T) }

// Set returns an option that changes the section.
func (s Section[T]) Set(change func(*T)) Option {
	return Set(func(settings *Settings) {
		value := s.In(*settings)
		change(&value)
		settings.sections = slices.Clone(settings.sectionValues())
		settings.sections[s.index] = value
	})
}

func (s *Settings) sectionValues() []any {
	if s.sections == nil {
		return sectionDefaults
	}
	return s.sections
}

// Option changes settings, or refuses the value that it was made with. A nil Option changes nothing.
type Option func(*Settings) error

func (o Option) ApplyTo(settings *Settings) error {
	if o == nil {
		return nil
	}
	return o(settings)
}

// Set returns an option that cannot fail.
func Set(change func(*Settings)) Option {
	return func(settings *Settings) error {
		change(settings)
		return nil
	}
}

// Refuse returns an option that fails as invalid.
func Refuse(format string, args ...any) Option {
	return func(*Settings) error { return errs.Invalid(format, args...) }
}

// Setter returns the function that makes an option of a value for a section.
func Setter[T, V any](section Section[T], set func(*T, V)) func(V) Option {
	return func(value V) Option { return section.Set(func(own *T) { set(own, value) }) }
}

// CommonSetter is Setter for a field of Settings.
func CommonSetter[V any](set func(*Settings, V)) func(V) Option {
	return func(value V) Option { return Set(func(s *Settings) { set(s, value) }) }
}

// NotNegative makes a setter refuse negative values.
func NotNegative[N int | time.Duration](name string, setter func(N) Option) func(N) Option {
	return func(value N) Option {
		if value < 0 {
			return Refuse("%s is %v, but cannot be negative", name, value)
		}
		return setter(value)
	}
}

// These make the options that the presets of back ends set too.
var (
	OpenTimeout = NotNegative("OpenTimeout", CommonSetter(func(s *Settings, d time.Duration) { s.OpenTimeout = d }))
	QueueLimit  = NotNegative("QueueLimit", CommonSetter(func(s *Settings, n int) { s.QueueLimit = n }))
)
