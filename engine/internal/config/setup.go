package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
)

// Setup is what a program and its config file have chosen for one IO.
type Setup struct {
	io       string
	engine   string
	defaults backend.Settings
	applied  []backend.Option // to the defaults, which gave the settings
	settings backend.Settings

	file  *File // or nil
	lacks []lack
	// badValues has what is wrong with parameters that ADIOS2 would judge only at Open, by their names.
	badValues map[string]error
	warnings  warnings
	// mistake is the first. Open reports it again, so that a setting is never ignored for want of an error check.
	mistake error
}

// NewSetup returns that of an IO for which nothing was chosen yet.
func NewSetup(io, defaultEngine string) *Setup {
	defaults := backend.NewSettings()
	return &Setup{io: io, engine: defaultEngine, defaults: defaults, settings: defaults, badValues: map[string]error{}}
}

// Settings returns what Open starts from.
func (s *Setup) Settings() backend.Settings { return s.settings }

// EngineName returns the name of the chosen engine. A config file may have chosen one that paso lacks.
func (s *Setup) EngineName() string { return s.engine }

// File returns the config file in use, or nil.
func (s *Setup) File() *File { return s.file }

// Refuse puts the IO's name before an error, if there is one, and makes Open fail too.
func (s *Setup) Refuse(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("IO %q: %w", s.io, err)
	if s.mistake == nil {
		s.mistake = err
	}
	return err
}

// Apply applies an option. Open reports a mistake in it.
func (s *Setup) Apply(option backend.Option) { _ = s.Refuse(s.apply(option)) }

func (s *Setup) apply(option backend.Option) error {
	s.applied = append(s.applied, option)
	return option.ApplyTo(&s.settings)
}

// SetEngine chooses an engine. The defaults of a preset count as if they had come before all other options.
func (s *Setup) SetEngine(name string) error {
	chosen, err := findEngine(name)
	if err != nil {
		return s.Refuse(err)
	}
	s.engine = chosen.Engine
	s.applied = slices.Concat(chosen.Defaults, s.applied)
	s.settings = s.defaults
	for _, option := range s.applied {
		_ = option.ApplyTo(&s.settings) // a mistake was reported the first time
	}
	return nil
}

// SetParameter sets one of ADIOS2's engine parameters.
func (s *Setup) SetParameter(name, value string) error {
	if s.settings.Lenient {
		remarks := newRemarks(nil)
		s.takeParameter(Parameter{Key: name, Value: value}, remarks)
		return s.heed(remarks)
	}
	known, err := lookUp("parameter", name, allParameters())
	if err == nil {
		err = s.setKnown(known, value)
	}
	return s.Refuse(err)
}

// Direction tells a reader's Open from a writer's.
type Direction uint8

const (
	Reading Direction = iota
	Writing
)

// Engine returns the engine that opens a request, or the first thing in the way of that.
func (s *Setup) Engine(request *backend.Request, direction Direction) (backend.Engine, error) {
	engine, _ := backend.EngineNamed(s.engine) // one that is not there is a lack
	err := errors.Join(s.mistake, s.obstacle(direction), s.judgeValues())
	switch {
	case err != nil:
		return engine, err
	case request.Path == "":
		return engine, errs.Invalid("the dataset's name is empty")
	case request.ColumnMajor != s.settings.ColumnMajor:
		return engine, errs.Invalid("ColumnMajor is an option of DeclareIO, not of Open")
	case request.Lenient != s.settings.Lenient:
		return engine, errs.Invalid("Lenient is an option of DeclareIO, not of Open")
	case direction == Writing:
		if engine.WriterWarning != "" {
			s.warn(errors.New(engine.WriterWarning))
		}
		return engine, checkOutput(engine, request)
	case !engine.HasDatasets() && !engine.MakesNoFile && urls.Scheme(request.Path) != "":
		return engine, errs.Unsupported("engine %s cannot read a URL: a stream is found by its contact file, on a file system", engine.Name)
	}
	return engine, nil
}
