package engine

import (
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/config"
)

// Config is one of ADIOS2's config files, which chooses engines, parameters and
// operators by the names of IOs. Goroutines may share it. See docs/config.md.
type Config struct {
	file *config.File
}

// LoadConfig reads a file whose name ends in .xml, .yaml or .yml. The path "" gives
// a Config that sets nothing, which suits an optional flag. With MPI, each rank calls it.
//
// The error gives the line of each mistake. What paso lacks, such as engine HDF5
// or operator SZ, is no mistake here: it fails the Open that would need it.
func LoadConfig(path string) (*Config, error) {
	if path == "" {
		return &Config{config.Empty(path)}, nil
	}
	file, err := config.Load(path)
	if file == nil {
		return nil, err
	}
	mistakes := file.Check(func(name string) (*config.Setup, config.AddOperation) {
		io := DeclareIO(name)
		return io.setup, io.AddOperation
	})
	if err := errors.Join(err, mistakes); err != nil {
		return nil, err
	}
	return &Config{file}, nil
}

// UseConfig gives an IO what c says under its name. That overrides the other options
// of DeclareIO. As in ADIOS2, later calls such as [IO.SetEngine] override it in turn, and so
// do the options of Open. It is for DeclareIO only.
//
// A name in c that looks misspelt draws a warning from slog's default logger: an
// IO's at Open, and a variable's when a writer closes. See also [Config.Unused].
func UseConfig(c *Config) Option {
	if c == nil || c.file == nil {
		return Option{apply: backend.Refuse("the Config is not loaded; check the error of LoadConfig")}
	}
	return Option{file: c.file}
}

// Unused returns an error for the IOs in c that have not been declared, and the
// variables that declared IOs have not defined, each with its line and the nearest
// name in the program. It is for a program that shares its config file with no other.
func (c *Config) Unused() error {
	if c == nil || c.file == nil {
		return nil
	}
	return c.file.Unused()
}
