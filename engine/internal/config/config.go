// Package config turns engine names, ADIOS2's parameters and its XML and YAML config
// files into an IO's Setup. It keeps track of which entries of a file a program uses.
//
// It takes a file as ADIOS2 does. What ADIOS2 passes over in silence is kept
// as Remarks, which come out only if the program uses the IO that they are about.
package config

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/suggest"
	"github.com/paso/paso/variable/operator"
)

const (
	maxBytes      = 1 << 20
	maxDepth      = 16
	maxNodes      = 100_000 // counting each YAML alias, or use of a named operator, as all that it stands for
	maxText       = 1024    // bytes in a name or value
	maxParameters = 256     // of one engine, transport or operation
	maxMistakes   = 10      // in one report
)

// File is a config file. Its exported fields do not change once it is parsed.
type File struct {
	Path string
	IOs  []*IO
	// Operators has those that the file defines under a name.
	Operators map[string]Choice

	named   map[string]*IO
	general *Remarks            // about what belongs to no IO
	remarks map[string]*Remarks // by the IO's name, which may have no entry but a misspelt one
	use     usage
}

// IO is what a file says about one IO.
type IO struct {
	Name       string
	Line       int
	Engine     Choice // of type "" if the file names none
	Transports []Choice
	Variables  []Variable
}

// Variable is what a file says about one variable.
type Variable struct {
	Name       string
	Line       int
	Operations []Choice
}

// Choice is an engine, transport or operator, with its parameters.
type Choice struct {
	Type       string
	Line       int
	Parameters []Parameter
}

// Parameter is one setting. The keys of a Choice differ in more than letter case.
type Parameter struct {
	Key, Value string
	Line       int
}

var errTooDeep = fmt.Errorf("nesting is deeper than the limit of %d", maxDepth)

// Empty returns a file that says nothing.
func Empty(path string) *File {
	f := &File{
		Path:      path,
		Operators: map[string]Choice{},
		named:     map[string]*IO{},
		remarks:   map[string]*Remarks{},
		use:       usage{declared: map[*IO]*variables{}, warned: map[string]bool{}},
	}
	f.general = newRemarks(f)
	return f
}

// Load is Parse for a file on disk.
func Load(path string) (*File, error) {
	f, err := os.Open(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("config file %w: %w", errs.ErrNotFound, err)
	case err != nil:
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses the content of a file, in the language that its extension names.
// The error has what ADIOS2 would refuse too, and what is past a limit.
func Parse(path string, data []byte) (*File, error) {
	file := Empty(path)
	p := parser{file: file, refusals: Report{file: file}, remarks: file.general}
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case len(data) > maxBytes:
		p.refuse(0, "the file is larger than the limit of %d MiB", maxBytes>>20)
	case extension == ".xml":
		p.parseXML(data)
	case extension == ".yaml" || extension == ".yml":
		p.parseYAML(data)
	default:
		p.remarks.mistake(0, "the file is not read, since its name does not end in .xml, .yaml or .yml")
	}
	if err := p.refusals.Err(); err != nil {
		return nil, err
	}
	return file, nil
}

// Entry returns what the file says about an IO, or nil.
func (f *File) Entry(io string) *IO { return f.named[io] }

// At puts the file's name and a line, unless that is 0, before an error. A nil file puts nothing.
func (f *File) At(line int, err error) error {
	switch {
	case f == nil:
		return err
	case line == 0:
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return fmt.Errorf("%s:%d: %w", f.Path, line, err)
}

// Index returns the place of a parameter, named in any letter case, or -1.
func (c Choice) Index(key string) int {
	return slices.IndexFunc(c.Parameters, func(p Parameter) bool { return strings.EqualFold(p.Key, key) })
}

// Values returns the parameters by their keys.
func (c Choice) Values() map[string]string {
	values := map[string]string{}
	for _, p := range c.Parameters {
		values[p.Key] = p.Value
	}
	return values
}

// Operator returns the choice as one.
func (c Choice) Operator() operator.Operator {
	return operator.Operator{Name: c.Type, Parameters: c.Values()}
}

func nearest(name string, among iter.Seq[string]) string {
	return suggest.Nearest(name, slices.Sorted(among))
}
