package backend

import (
	"path/filepath"
	"slices"
	"strings"
)

// Backend is all that the rest of paso knows of a back end.
type Backend struct {
	Engines []Engine
	// Presets has other names of engines, or an engine's own if it has defaults of its own.
	Presets map[string]Preset
	// Parameters has the back end's own. An IO takes those of all back ends, whatever its engine.
	Parameters map[string]Parameter
	// UnusedParameters tune parts of ADIOS2's engine that paso does not have.
	// Ignoring them changes neither what is stored nor what is read.
	UnusedParameters []string
	// Recognise, if not nil, returns an Opener that reads the files whose content is the
	// back end's, and hands any other to next. If next is nil, it refuses them.
	Recognise func(next Opener) Opener
}

// Engine opens the two ends of one kind of dataset.
type Engine struct {
	Name   string
	Create Creator
	Open   Opener
	// WriterWarning, if not empty, tells that Create writes another format than the name promises.
	WriterWarning string
	// Extensions, in lower case, are those of the paths that the engine "File" writes with this one.
	Extensions []string
	// MakesNoFile is set if a dataset's name is no path.
	MakesNoFile bool
	// IsStream is set if the files that it makes only lead a reader to a writer.
	IsStream bool
	// CheckOutputName, if not nil, refuses a name before any rank calls Create.
	CheckOutputName func(*Request) error
}

// HasDatasets reports whether the engine keeps datasets at paths, so that many can be opened as one.
func (e Engine) HasDatasets() bool { return !e.MakesNoFile && !e.IsStream }

// Preset is one of ADIOS2's virtual engines: an engine, with other defaults.
type Preset struct {
	Engine   string
	Defaults []Option
}

var registered []Backend

// Register adds a back end. Its package calls it from init.
func Register(b Backend) { registered = append(registered, b) }

// Registered returns the back ends, which must not be changed.
func Registered() []Backend { return registered }

// EngineNamed returns the engine of exactly that name.
func EngineNamed(name string) (_ Engine, found bool) {
	return findEngine(func(e Engine) bool { return e.Name == name })
}

// EngineForPath returns the engine that a path's extension asks for.
func EngineForPath(path string) (_ Engine, found bool) {
	extension := strings.ToLower(filepath.Ext(path))
	return findEngine(func(e Engine) bool { return slices.Contains(e.Extensions, extension) })
}

func findEngine(matches func(Engine) bool) (_ Engine, found bool) {
	for _, b := range registered {
		if i := slices.IndexFunc(b.Engines, matches); i >= 0 {
			return b.Engines[i], true
		}
	}
	return Engine{}, false
}
