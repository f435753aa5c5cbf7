// Package config turns engine names, ADIOS2's parameters and its XML and YAML config
// files into an IO's Setup. It keeps track of which entries of a file a program uses.
//
// It is stricter than ADIOS2, which passes over whatever it does not know.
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
	"unicode"
	"unicode/utf8"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/suggest"
)

const (
	maxBytes      = 1 << 20
	maxDepth      = 16
	maxNodes      = 100_000 // counting each YAML alias as all that it stands for
	maxText       = 1024    // bytes in a name or value
	maxParameters = 256     // of one engine, transport or operation
	maxMistakes   = 10      // in one report
)

// File is a config file. Its exported fields do not change once it is parsed.
type File struct {
	Path  string
	IOs   []*IO
	named map[string]*IO
	use   usage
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
	return &File{Path: path, named: map[string]*IO{}, use: usage{declared: map[*IO]*variables{}, warned: map[string]bool{}}}
}

// Load is Parse for a file on disk, but returns nil if it cannot read that.
func Load(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses the content of a file, in the language that its extension names.
// With an error it also returns what it could make out, for the caller to add its own mistakes.
func Parse(path string, data []byte) (*File, error) {
	p := parser{Report{File: Empty(path)}}
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case len(data) > maxBytes:
		p.refuse(0, "the file is larger than the limit of %d MiB", maxBytes>>20)
	case extension == ".xml":
		p.parseXML(data)
	case extension == ".yaml" || extension == ".yml":
		p.parseYAML(data)
	default:
		p.refuse(0, "a config file's name must end in .xml, .yaml or .yml")
	}
	return p.File, p.Err()
}

// At puts the file's name and a line, unless that is 0, before an error.
func (f *File) At(line int, err error) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return fmt.Errorf("%s:%d: %w", f.Path, line, err)
}

// Report collects the first few mistakes in a file.
type Report struct {
	File     *File
	mistakes []error
}

// Add notes a mistake, if err is not nil.
func (r *Report) Add(line int, err error) {
	switch {
	case err == nil || r.Full():
	case len(r.mistakes) == maxMistakes:
		r.mistakes = append(r.mistakes, r.File.At(line, errors.New("and more from here on")))
	default:
		r.mistakes = append(r.mistakes, r.File.At(line, err))
	}
}

// Full reports whether it is of no use to look for more.
func (r *Report) Full() bool { return len(r.mistakes) > maxMistakes }

// Err returns the mistakes, one to a line, or nil.
func (r *Report) Err() error { return errors.Join(r.mistakes...) }

// parser has what the two languages share.
type parser struct{ Report }

func (p *parser) refuse(line int, format string, args ...any) {
	p.Add(line, errs.Invalid(format, args...))
}

func (p *parser) unknown(line int, what, name, where string, valid []string) {
	switch {
	case p.Full() || !p.checkText(line, name):
	case len(valid) == 0:
		p.refuse(line, "unknown %s %q in %s, which takes none", what, name, where)
	default:
		p.refuse(line, "unknown %s %q in %s; the nearest is %s", what, name, where, suggest.Nearest(name, valid))
	}
}

// checkText reports whether a text can be a name or a value, and refuses it if not.
func (p *parser) checkText(line int, text string) bool {
	switch {
	case len(text) > maxText:
		p.refuse(line, "%.20q... is longer than the limit of %d bytes", text, maxText)
	case strings.ContainsRune(text, utf8.RuneError):
		p.refuse(line, "%q is not UTF-8", text)
	default:
		return true
	}
	return false
}

func (p *parser) addIO(entry *IO) {
	if first := p.File.named[entry.Name]; first != nil {
		p.refuse(entry.Line, "IO %q is already on line %d", entry.Name, first.Line)
		return
	}
	p.File.named[entry.Name] = entry
	p.File.IOs = append(p.File.IOs, entry)
}

func (p *parser) addParameter(to *Choice, key, value string, line int) {
	if !p.checkText(line, key) || !p.checkText(line, value) {
		return
	}
	key = strings.TrimSpace(key)
	i := to.Index(key)
	switch {
	case i >= 0:
		p.refuse(line, "parameter %q is already on line %d", key, to.Parameters[i].Line)
	case len(to.Parameters) == maxParameters:
		p.refuse(line, "more parameters than the limit of %d", maxParameters)
	default:
		to.Parameters = append(to.Parameters, Parameter{key, strings.TrimSpace(value), line})
	}
}

// Index returns the place of a parameter, named in any letter case, or -1.
func (c Choice) Index(key string) int {
	for i, parameter := range c.Parameters {
		if strings.EqualFold(parameter.Key, key) {
			return i
		}
	}
	return -1
}

func nearest(name string, among iter.Seq[string]) string {
	return suggest.Nearest(name, slices.Sorted(among))
}

// printable makes safe for a terminal a library's message, which may quote any part of the file.
func printable(message string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, fmt.Sprintf("%.200s", message))
}
