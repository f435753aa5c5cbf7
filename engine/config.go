package engine

import (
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
// The error gives the line of each thing that keeps the file from being read. A mistake in an IO's
// entry fails only the Open of that IO, as does an engine that paso lacks, such as HDF5. An operator
// that it lacks, such as SZ, fails only the writing of that variable.
func LoadConfig(path string) (*Config, error) {
	if path == "" {
		return &Config{config.Empty(path)}, nil
	}
	file, err := config.Load(path)
	if err == nil {
		err = file.GeneralMistakes()
	}
	if err != nil {
		return nil, err
	}
	return &Config{file}, nil
}

// UseConfig gives an IO what c says under its name. That overrides the other options
// of DeclareIO. As in ADIOS2, later calls such as [IO.SetEngine] override it in turn, and so
// do the options of Open. It is for DeclareIO only.
//
// What is ignored in the IO's entry draws a warning from slog's default logger at Open. So does an IO's name
// that looks misspelt, and a variable's when a writer closes. See also [Config.Unused].
func UseConfig(c *Config) Option {
	if c == nil || c.file == nil {
		return Option{apply: backend.Refuse("the Config is not loaded; check the error of LoadConfig")}
	}
	return Option{file: c.file}
}

// Unused returns an error for the IOs in c that have not been declared, the variables that
// declared IOs have not defined, and whatever else was ignored, each with its line and the nearest
// name. It is for a program that shares its config file with no other.
func (c *Config) Unused() error {
	if c == nil || c.file == nil {
		return nil
	}
	return c.file.Unused()
}
